#include "learner/strategy/evolution.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/config.h"
#include "core/config_value.h"
#include "core/controller.h"
#include "core/counted.h"
#include "core/effort.h"
#include "core/random.h"
#include "core/statistics.h"
#include "learner/strategy/refusals.h"

namespace punctuate {
namespace {

template <typename Contenders>
bool IsAmong(const v1::Contender& contender, const Contenders& others) {
  const std::string bytes = contender.controller().SerializeAsString();
  return std::ranges::any_of(others, [&](const v1::Contender& other) {
    return other.controller().SerializeAsString() == bytes;
  });
}

}  // namespace

absl::StatusOr<Evolution> Evolution::Start(const Setting& setting) {
  // Only a model gives a policy its form.
  return Start(setting.experiment,
               setting.robot.encoding().has_policy() ? setting.model.Describe() : setting.robot,
               setting.refusals);
}

absl::StatusOr<Evolution> Evolution::Start(const v1::Experiment& experiment,
                                           const v1::WorldDescription& world,
                                           const Refusals* refusals) {
  ASSIGN_OR_RETURN(auto search, MakeSearch(experiment, world));
  ASSIGN_OR_RETURN(auto starts, StartsOf(experiment, world.encoding()));
  return Evolution(std::move(search), experiment.generations(), std::move(starts), refusals);
}

Evolution::Evolution(std::unique_ptr<Search> search, uint32_t generations,
                     std::vector<v1::Controller> starts, const Refusals* refusals)
    : search_(std::move(search)),
      generations_(generations),
      starts_(std::move(starts)),
      refusals_(refusals) {
  if (const auto& start = Ask().start) *state_.mutable_start()->mutable_controller() = *start;
}

void Evolution::NoteLeader(std::span<const double> fitness, std::span<const double> corrections) {
  constexpr int kLeaders = 2;
  const auto top = static_cast<int>(std::ranges::max_element(fitness) - fitness.begin());
  v1::Contender& leader = *state_.mutable_latest_leader();
  *leader.mutable_controller() = Ask().batch.trials(top).controller();
  leader.set_fitness(fitness[top]);
  leader.set_correction(corrections[top]);
  auto& leaders = *state_.mutable_leaders();
  if (!IsAmong(leader, leaders)) {
    *leaders.Add() = leader;
    std::stable_sort(leaders.pointer_begin(), leaders.pointer_end(),
                     [](const auto* a, const auto* b) { return a->fitness() > b->fitness(); });
    if (leaders.size() > kLeaders) leaders.RemoveLast();
  }
  // Nothing is known of a start's own correction, so it takes the generation's lowest.
  state_.mutable_start()->set_correction(std::ranges::min(corrections));
  state_.clear_concluded();
  state_.clear_winner_fitness();
}

v1::Generation Evolution::Tell(std::span<const double> fitness, std::span<const double> on_model) {
  std::vector<double> told(fitness.begin(), fitness.end());
  if (refusals_ != nullptr) refusals_->Demote(search_->Ask().batch, told);
  std::vector<double> corrections(fitness.size());
  for (size_t i = 0; i < on_model.size(); ++i) corrections[i] = fitness[i] - on_model[i];
  NoteLeader(told, corrections);
  *state_.mutable_best() = search_->Tell(told);
  state_.set_generation(state_.generation() + 1);
  std::vector<double> allowed;
  for (size_t i = 0; i < told.size(); ++i) {
    if (told[i] == fitness[i]) allowed.push_back(told[i]);
  }
  if (!allowed.empty()) state_.set_mean_fitness(Summarise(allowed).mean());
  v1::Generation record;
  record.set_number(state_.generation());
  record.set_best_controller(ControllerText(state_.best()));
  return record;
}

std::vector<v1::Contender> Evolution::Contenders() const {
  if (generation() == 0 || state_.concluded()) return {};
  // The best may be unmeasured, so it takes the correction of the generation that it came from.
  std::vector<v1::Contender> contenders = {state_.latest_leader()};
  *contenders[0].mutable_controller() = best();
  const auto add = [&](const v1::Contender& contender) {
    if (!contender.has_controller() || IsAmong(contender, contenders)) return;
    if (refusals_ == nullptr || !refusals_->Excludes(contender.controller()))
      contenders.push_back(contender);
  };
  if (highest() != nullptr) add(*highest());
  for (v1::Contender given = state_.start(); const v1::Controller& start : starts_) {
    *given.mutable_controller() = start;
    add(given);
  }
  add(state_.start());
  add(state_.latest_leader());
  for (const v1::Contender& leader : state_.leaders()) add(leader);
  return contenders;
}

void Evolution::NoteTests(const v1::WorldDescription& robot, std::span<const RobotTrial> results) {
  state_.clear_leaders();
  for (const RobotTrial& result : results) {
    Sample scores;
    for (const v1::Episode& episode : result.episodes) scores.Add(episode.score());
    std::optional<Bounds> bounds = scores.Interval(robot.binary_score());
    if (robot.deterministic() && scores.count() > 0) bounds = {scores.mean(), scores.mean()};
    if (!bounds) continue;
    const double least = bounds->low * robot.episodes_per_fitness();
    if (proven() != nullptr && least <= proven()->fitness()) continue;
    *state_.mutable_proven()->mutable_controller() = result.trial.controller();
    state_.mutable_proven()->set_fitness(least);
  }
}

void Evolution::Conclude(const v1::Controller& winner, std::optional<double> robot_fitness) {
  *state_.mutable_best() = winner;
  state_.set_concluded(true);
  if (robot_fitness) state_.set_winner_fitness(*robot_fitness);
}

std::string Evolution::Save() const {
  v1::EvolutionState state = state_;
  state.set_search(search_->Save());
  return state.SerializeAsString();
}

bool Evolution::Restore(const std::string& saved) {
  return state_.ParseFromString(saved) && search_->Restore(state_.search());
}

absl::StatusOr<std::vector<Evaluation>> RunOnModel(World& model, const v1::Batch& batch,
                                                   const Situation& situation, Decision& decision) {
  ASSIGN_OR_RETURN(std::vector<Evaluation> evaluations, Evaluate(model, batch, situation.stop));
  for (const Evaluation& evaluation : evaluations) decision.model_steps += evaluation.steps;
  return evaluations;
}

v1::Batch FreshBatch(const Setting& setting, const v1::Controller& controller) {
  v1::Batch batch;
  v1::Trial& trial = *batch.add_trials();
  *trial.mutable_controller() = controller;
  trial.set_seed(Derive(setting.experiment.seed(), "estimate"));
  const v1::WorldDescription& model = setting.model.Describe();
  const int64_t per_fitness = setting.robot.episodes_per_fitness();
  trial.set_episodes(model.deterministic()
                         ? 1
                         : std::max(Affordable(model, 0.02, 200 * per_fitness), per_fitness));
  return batch;
}

absl::StatusOr<double> FreshModelFitness(const Setting& setting, const v1::Controller& controller,
                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::vector<Evaluation> evaluations,
                   Evaluate(setting.model, FreshBatch(setting, controller), stop));
  return evaluations[0].fitness;
}

v1::Champion MakeChampion(const v1::Controller& controller, double fitness, std::string basis) {
  v1::Champion champion;
  champion.set_controller(ControllerText(controller));
  champion.set_estimated_fitness(fitness);
  champion.set_basis(std::move(basis));
  return champion;
}

std::vector<double> FitnessOf(std::span<const Evaluation> evaluations) {
  std::vector<double> fitness;
  if (evaluations.empty()) return fitness;
  const auto [worst, best] = std::ranges::minmax_element(evaluations, {}, &Evaluation::fitness);
  const double spread = best->fitness > worst->fitness ? best->fitness - worst->fitness : 1;
  const auto longest = std::ranges::max_element(evaluations, {}, &Evaluation::steps)->steps;
  for (const Evaluation& each : evaluations) {
    fitness.push_back(each.fitness);
    // A world that shapes its score has its own idea of what a limit costs.
    if (each.passed_limit == 0 || each.shaped_fitness) continue;
    // Among those that pass one, the later is better. Ending early may have saved it a cost.
    const double early = 1 - static_cast<double>(each.steps) / static_cast<double>(longest + 1);
    fitness.back() -= spread * (static_cast<double>(each.passed_limit) + 2 * early);
  }
  return fitness;
}

std::vector<double> ShapedFitnessOf(std::span<const Evaluation> evaluations) {
  std::vector<double> fitness = FitnessOf(evaluations);
  for (size_t i = 0; i < fitness.size(); ++i) {
    fitness[i] = evaluations[i].shaped_fitness.value_or(fitness[i]);
  }
  return fitness;
}

std::vector<double> FitnessOf(std::span<const RobotTrial> results) {
  std::vector<Evaluation> evaluations;
  evaluations.reserve(results.size());
  for (const RobotTrial& result : results) evaluations.push_back(result.evaluation);
  return FitnessOf(evaluations);
}

v1::FitnessSummary Summarise(std::span<const Evaluation> evaluations) {
  std::vector<double> fitness(evaluations.size());
  std::ranges::transform(evaluations, fitness.begin(), &Evaluation::fitness);
  return Summarise(fitness);
}

v1::FitnessSummary Summarise(std::span<const double> fitness) {
  v1::FitnessSummary summary;
  summary.set_best(*std::max_element(fitness.begin(), fitness.end()));
  summary.set_mean(std::accumulate(fitness.begin(), fitness.end(), 0.0) /
                   static_cast<double>(fitness.size()));
  return summary;
}

void AddRobotSummary(std::span<const RobotTrial> results, v1::Generation& record) {
  std::vector<double> fitness;
  for (const RobotTrial& result : results) {
    if (!result.refused()) fitness.push_back(result.evaluation.fitness);
  }
  if (!fitness.empty()) *record.mutable_robot() = Summarise(fitness);
}

int64_t EpisodesIn(const v1::Batch& batch) {
  int64_t episodes = 0;
  for (const v1::Trial& trial : batch.trials()) episodes += trial.episodes();
  return episodes;
}

absl::Status BudgetTooSmall(const Setting& setting, int64_t needed, absl::string_view what,
                            absl::string_view smaller) {
  const auto time = [&](int64_t episodes) {
    const double seconds = static_cast<double>(episodes) * EpisodeSeconds(setting.robot);
    return DurationText(60 * std::ceil(seconds / 60));
  };
  const int64_t retests = std::min<int64_t>(setting.experiment.retest_episodes(), needed / 4);
  return BadOption("budget", DurationText(setting.experiment.budget()), "too small for ", what,
                   " of ", Counted(needed, "episode"), "; use --budget ",
                   time(needed + retests + RestoreEpisodes(setting.robot)),
                   smaller.empty() ? "" : ", or ", smaller);
}

}  // namespace punctuate
