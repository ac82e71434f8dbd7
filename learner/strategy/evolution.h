#pragma once

#include "learner/search/search.h"
#include "learner/strategy/strategy.h"
#include "punctuate/v1/evolution_state.pb.h"

namespace punctuate {

// A search with its count of generations and its best controller: what strategies have in common.
class Evolution {
 public:
  static absl::StatusOr<Evolution> Start(const Setting& setting);
  static absl::StatusOr<Evolution> Start(const v1::Experiment& experiment,
                                         const v1::WorldDescription& world,
                                         const Refusals* refusals);

  const Population& Ask() const { return search_->Ask(); }
  // Returns the generation's record, with the fitness summaries left to the caller. The search is
  // told that controllers which the robot refuses, or is likely to, are the worst.
  // `on_model` is what `fitness` was before a strategy corrected it, if one did.
  v1::Generation Tell(std::span<const double> fitness, std::span<const double> on_model = {});

  // The best, and then the others that may be better: the highest that the search was told of, and
  // its starts. Empty before the first generation, and from Conclude until the next.
  std::vector<v1::Contender> Contenders() const;
  // Takes in tests on the robot. They change the correction, so the earlier leaders drop out.
  void NoteTests(const v1::WorldDescription& robot, std::span<const RobotTrial> results);
  // The tested controller with the highest lower bound on its fitness, and that bound. Or null.
  const v1::Contender* proven() const { return state_.has_proven() ? &state_.proven() : nullptr; }
  // Gives it more generations, on a model that has changed. The earlier leaders drop out.
  void Lengthen(uint32_t generations) {
    generations_ += generations;
    state_.clear_leaders();
  }
  // Makes the winner of a play-off the best.
  void Conclude(const v1::Controller& winner, std::optional<double> robot_fitness = {});
  std::optional<double> winner_fitness() const {
    return state_.has_winner_fitness() ? std::optional(state_.winner_fitness()) : std::nullopt;
  }

  // The generations told so far.
  uint32_t generation() const { return state_.generation(); }
  // The most that are still to come, by the experiment's number.
  uint32_t generations_left() const {
    return search_->Converged() ? 0 : generations_ - std::min(generation(), generations_);
  }
  // The same in control ticks, if each costs what this one did.
  uint64_t StepsLeft(const Decision& latest) const {
    return generations_left() * latest.model_steps;
  }
  const v1::Controller& best() const { return state_.best(); }
  // The highest that the search was told of, or null.
  const v1::Contender* highest() const {
    return state_.leaders().empty() ? nullptr : &state_.leaders(0);
  }
  double mean_fitness() const { return state_.mean_fitness(); }

  std::string Save() const;
  bool Restore(const std::string& saved);

 private:
  Evolution(std::unique_ptr<Search> search, uint32_t generations,
            std::vector<v1::Controller> starts, const Refusals* refusals);
  void NoteLeader(std::span<const double> fitness, std::span<const double> corrections);

  std::unique_ptr<Search> search_;
  uint32_t generations_;
  std::vector<v1::Controller> starts_;
  const Refusals* refusals_;
  v1::EvolutionState state_;
};

inline Decision AllGenerationsDone() { return {.finished = "all generations are done"}; }
inline Decision BudgetSpent() { return {.finished = "the budget pays for no more robot trials"}; }

// Runs a batch on the model, and adds its ticks to the decision.
absl::StatusOr<std::vector<Evaluation>> RunOnModel(World& model, const v1::Batch& batch,
                                                   const Situation& situation, Decision& decision);

// A long trial of a controller, on episodes that no search has selected on, and its model fitness.
v1::Batch FreshBatch(const Setting& setting, const v1::Controller& controller);
absl::StatusOr<double> FreshModelFitness(const Setting& setting, const v1::Controller& controller,
                                         const std::stop_token& stop);

v1::Champion MakeChampion(const v1::Controller& controller, double fitness, std::string basis);

// A real robot may drift, whatever it declares.
inline bool MayDrift(const v1::WorldDescription& robot) {
  return robot.has_state() || !robot.simulated();
}

// For a champion's basis, after the episodes that it rests on.
inline const char* DriftWarning(const v1::WorldDescription& robot) {
  return robot.has_state() ? " (the robot drifts, and may do otherwise at other times)" : "";
}

// To rank by. A policy that passes a limit ranks below one that stays inside.
std::vector<double> FitnessOf(std::span<const Evaluation> evaluations);
std::vector<double> FitnessOf(std::span<const RobotTrial> results);
// The same for a search that is free to go by the world's shaped score, if it has one.
std::vector<double> ShapedFitnessOf(std::span<const Evaluation> evaluations);
v1::FitnessSummary Summarise(std::span<const double> fitness);
v1::FitnessSummary Summarise(std::span<const Evaluation> evaluations);
// Leaves out trials that were refused, and the summary itself if all were.
void AddRobotSummary(std::span<const RobotTrial> results, v1::Generation& record);
int64_t EpisodesIn(const v1::Batch& batch);

// Refuses a budget that does not cover the episodes `needed` for `what`. `smaller` gives settings
// that it would cover, if there are any.
absl::Status BudgetTooSmall(const Setting& setting, int64_t needed, absl::string_view what,
                            absl::string_view smaller);

}  // namespace punctuate
