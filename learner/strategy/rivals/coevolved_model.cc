#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/statistics.h"
#include "learner/strategy/evolution.h"
#include "learner/strategy/model_parameters.h"
#include "learner/strategy/play_off.h"
#include "learner/strategy/robot_tests.h"
#include "learner/strategy/strategy.h"
#include "punctuate/v1/rivals_state.pb.h"

namespace punctuate {
namespace {

class CoevolvedModel : public Strategy {
 public:
  CoevolvedModel(const Setting& setting, Evolution evolution)
      : setting_(setting),
        options_(setting.experiment.coevolved_model()),
        model_(setting.model.Describe()),
        schedule_(options_.punctuations(), options_.testing_share(),
                  setting.experiment.generations()),
        evolution_(std::move(evolution)) {}

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (!situation.results.empty()) return Remember(situation.results);
    if (state_.model_generations_due() > 0) return EvolveModels(situation);
    if (evolution_.generation() >= setting_.experiment.generations()) {
      return FinishWithPlayOff(setting_, evolution_, situation, AllGenerationsDone(),
                               OnBestModels({}).ensemble());
    }
    return EvolveControllers(situation);
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) override {
    if (evolution_.generation() == 0) return v1::Champion();
    ASSIGN_OR_RETURN(
        const auto evaluations,
        Evaluate(setting_.model, OnBestModels(FreshBatch(setting_, evolution_.best())), stop));
    return MakeChampion(evolution_.best(), evaluations[0].fitness,
                        state_.models().empty() ? "the model alone" : "the best evolved models");
  }

  std::string Save() const override {
    v1::CoevolutionState state = state_;
    state.set_evolution(evolution_.Save());
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    const auto whole = [&](const v1::ParameterSet& set) {
      return set.values_size() == model_.parameters_size();
    };
    return state_.ParseFromString(saved) && evolution_.Restore(state_.evolution()) &&
           std::all_of(state_.models().begin(), state_.models().end(), whole);
  }

 private:
  v1::Batch OnBestModels(v1::Batch batch) const {
    const int used = std::min(state_.models_size(), static_cast<int>(options_.models_used()));
    for (int i = 0; i < used; ++i) *batch.add_ensemble() = state_.models(i);
    return batch;
  }

  absl::StatusOr<Decision> EvolveControllers(const Situation& situation) {
    Decision decision;
    const v1::Batch batch = OnBestModels(evolution_.Ask().batch);
    ASSIGN_OR_RETURN(const auto evaluations,
                     RunOnModel(setting_.model, batch, situation, decision));
    const std::vector<double> fitness = FitnessOf(evaluations);
    *decision.generations.emplace_back(evolution_.Tell(ShapedFitnessOf(evaluations)))
         .mutable_model() = Summarise(fitness);

    // Controllers that behave differently tell the causes of a poor score apart.
    const int64_t episodes =
        schedule_.EpisodesAfter(evolution_.generation(), situation.episodes_left);
    const int64_t count = std::min<int64_t>(options_.individuals(), episodes);
    const std::vector<Behaviour> behaviours = BehavioursOf(model_, evaluations);
    std::vector<Behaviour> chosen;
    for (int64_t k = 0; k < count; ++k) {
      const int next = MostNovel(fitness, behaviours, chosen);
      chosen.push_back(behaviours[next]);
      decision.trials.push_back(MakeRobotTrial(setting_, state_.tests_size() + k,
                                               batch.trials(next).controller(),
                                               (episodes + k) / count, fitness[next]));
    }
    return decision;
  }

  Decision Remember(std::span<const RobotTrial> results) {
    for (const RobotTrial& result : results) {
      if (result.refused()) continue;
      v1::CoevolutionState::Test& test = *state_.add_tests();
      *test.mutable_controller() = result.trial.controller();
      for (const v1::Episode& episode : result.episodes) test.add_scores(episode.score());
    }
    evolution_.NoteTests(setting_.robot, results);
    if (!state_.tests().empty()) state_.set_model_generations_due(options_.model_generations());
    return {};
  }

  absl::StatusOr<Decision> EvolveModels(const Situation& situation) {
    Random random(Derive(Derive(setting_.experiment.seed(), "models"), state_.model_generation()));
    const std::vector<v1::ParameterSet> models = BreedModels(random);
    Decision decision;
    ASSIGN_OR_RETURN(const auto predictions,
                     RunOnModel(setting_.model, Predict(models, random), situation, decision));
    const size_t tests = state_.tests_size();
    const double variance = ScoreVariance(predictions);
    std::vector<std::pair<double, size_t>> ranking;
    for (size_t i = 0; i < models.size(); ++i) {
      const double error = Error(std::span(predictions).subspan(i * tests, tests)) / variance;
      ranking.emplace_back(error + options_.prior_weight() * PriorPenalty(models[i]), i);
    }
    std::sort(ranking.begin(), ranking.end());
    state_.clear_models();
    for (const auto& [cost, i] : ranking) *state_.add_models() = models[i];
    state_.set_model_generation(state_.model_generation() + 1);
    state_.set_model_generations_due(state_.model_generations_due() - 1);
    return decision;
  }

  // The best third breed. Ratings are noisy, so their mean, which is steadier, is one child.
  std::vector<v1::ParameterSet> BreedModels(Random& random) const {
    std::vector<v1::ParameterSet> parents(state_.models().begin(),
                                          state_.models().begin() + (state_.models_size() + 2) / 3);
    if (parents.empty()) {
      v1::ParameterSet& own = parents.emplace_back();
      for (const v1::Quantity& parameter : model_.parameters()) own.add_values(parameter.value());
    }
    std::vector<v1::ParameterSet> children(options_.models(), parents[0]);
    for (int p = 0; p < model_.parameters_size(); ++p) {
      const v1::Quantity& parameter = model_.parameters(p);
      Sample values;
      for (const v1::ParameterSet& parent : parents) values.Add(parent.values(p));
      children[1].set_values(p, values.mean());
      for (size_t i = 2; i < children.size(); ++i) {
        constexpr double kMutationsPerChild = 3;
        constexpr double kMutationSpread = 0.8;
        double value = parents[random.Below(parents.size())].values(p);
        if (random.Chance(kMutationsPerChild / model_.parameters_size())) {
          value = Perturb(parameter, value, kMutationSpread, random);
        }
        children[i].set_values(p, value);
      }
    }
    return children;
  }

  // Every tested controller on every model, with the same placements for all models.
  v1::Batch Predict(std::span<const v1::ParameterSet> models, Random& random) const {
    const uint64_t seed = random.Bits();
    v1::Batch batch;
    for (const v1::ParameterSet& model : models) {
      for (int k = 0; k < state_.tests_size(); ++k) {
        v1::Trial& trial = *batch.add_trials();
        *trial.mutable_controller() = state_.tests(k).controller();
        *trial.mutable_parameters() = model.values();
        trial.set_seed(Derive(seed, k));
        // A model without noise would only repeat itself.
        trial.set_episodes(model_.deterministic()
                               ? 1
                               : std::max(options_.model_episodes() / state_.tests_size(), 1U));
      }
    }
    return batch;
  }

  // Of one episode's score. A few robot scores may all be equal, so one more stands in for the
  // spread that the models expect.
  double ScoreVariance(std::span<const Evaluation> predictions) const {
    Sample scores;
    for (const auto& test : state_.tests()) {
      for (const double score : test.scores()) scores.Add(score);
    }
    const double predicted =
        Summarise(FitnessOf(predictions)).mean() / model_.episodes_per_fitness();
    if (model_.binary_score()) {
      const double chance = (scores.mean() + predicted) / 2;
      return std::max(chance * (1 - chance), 1e-3);
    }
    scores.Add(predicted);
    return std::max(scores.Deviation() * scores.Deviation(), 1e-100);
  }

  // The squared errors in the mean scores, each weighted by the episodes behind it.
  double Error(std::span<const Evaluation> predictions) const {
    double error = 0;
    for (int k = 0; k < state_.tests_size(); ++k) {
      const auto& scores = state_.tests(k).scores();
      const double miss = std::accumulate(scores.begin(), scores.end(), 0.0) / scores.size() -
                          predictions[k].fitness / model_.episodes_per_fitness();
      error +=
          miss * miss / (1.0 / scores.size() + 1 / static_cast<double>(predictions[k].episodes));
    }
    return error;
  }

  // The squared distance from the model's own values, in uncertainties.
  double PriorPenalty(const v1::ParameterSet& model) const {
    double squares = 0;
    for (int p = 0; p < model_.parameters_size(); ++p) {
      const v1::Quantity& parameter = model_.parameters(p);
      if (parameter.uncertainty() == 0) continue;
      squares += std::pow((model.values(p) - parameter.value()) / parameter.uncertainty(), 2);
    }
    return squares;
  }

  const Setting setting_;
  const v1::CoevolvedModel options_;
  const v1::WorldDescription& model_;
  const TestSchedule schedule_;
  Evolution evolution_;
  v1::CoevolutionState state_;
};

absl::StatusOr<std::unique_ptr<Strategy>> MakeCoevolvedModel(const Setting& setting,
                                                             int64_t episodes) {
  RETURN_IF_ERROR(CheckUncertainParameters(setting));
  RETURN_IF_ERROR(CheckOneEpisodeFits(setting, episodes));
  ASSIGN_OR_RETURN(Evolution evolution, Evolution::Start(setting));
  return std::make_unique<CoevolvedModel>(setting, std::move(evolution));
}

}  // namespace

// The other kind of Punctuated Anytime Learning. A population of model parameters evolves to
// predict the robot's fitness for a few controllers, and the search runs on its best.
extern const StrategyKind kCoevolvedModel = {
    .name = "coevolved_model", .make = MakeCoevolvedModel, .retest = true};

}  // namespace punctuate
