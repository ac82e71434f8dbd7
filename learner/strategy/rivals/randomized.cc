#include <algorithm>

#include "learner/strategy/evolution.h"
#include "learner/strategy/model_parameters.h"
#include "learner/strategy/play_off.h"
#include "learner/strategy/strategy.h"

namespace punctuate {
namespace {

class Randomized : public Strategy {
 public:
  Randomized(const Setting& setting, Evolution evolution)
      : setting_(setting), evolution_(std::move(evolution)) {}

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (evolution_.generations_left() == 0) {
      v1::Batch models = FreshBatch(setting_, {});
      // Even a model without noise must meet several draws.
      models.mutable_trials(0)->set_episodes(std::max(models.trials(0).episodes(), 32U));
      return FinishWithPlayOff(setting_, evolution_, situation, AllGenerationsDone(),
                               Randomize(models, evolution_.generation() + 1).ensemble());
    }
    Decision decision;
    const v1::Batch batch = Randomize(evolution_.Ask().batch, evolution_.generation() + 1);
    ASSIGN_OR_RETURN(const auto evaluations,
                     RunOnModel(setting_.model, batch, situation, decision));
    *decision.generations.emplace_back(evolution_.Tell(ShapedFitnessOf(evaluations)))
         .mutable_model() = Summarise(evaluations);
    decision.planned_steps = evolution_.StepsLeft(decision);
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) override {
    if (evolution_.generation() == 0) return v1::Champion();
    ASSIGN_OR_RETURN(
        const auto evaluations,
        Evaluate(setting_.model, Randomize(FreshBatch(setting_, evolution_.best()), 0), stop));
    return MakeChampion(evolution_.best(), evaluations[0].fitness, "randomised models alone");
  }

  std::string Save() const override { return evolution_.Save(); }
  bool Restore(const std::string& saved) override { return evolution_.Restore(saved); }

 private:
  // All individuals meet the same models, so that the draw favours none of them.
  v1::Batch Randomize(v1::Batch batch, uint32_t draw) const {
    Random random(Derive(Derive(setting_.experiment.seed(), "randomized"), draw));
    const double spread = setting_.experiment.randomized().spread();
    uint32_t episodes = 0;
    for (const v1::Trial& trial : batch.trials()) episodes = std::max(episodes, trial.episodes());
    for (uint32_t i = 0; i < episodes; ++i) {
      v1::ParameterSet& set = *batch.add_ensemble();
      for (const v1::Quantity& parameter : setting_.model.Describe().parameters()) {
        set.add_values(Perturb(parameter, parameter.value(), spread, random));
      }
    }
    return batch;
  }

  const Setting setting_;
  Evolution evolution_;
};

absl::StatusOr<std::unique_ptr<Strategy>> MakeRandomized(const Setting& setting,
                                                         int64_t /*episodes*/) {
  RETURN_IF_ERROR(CheckUncertainParameters(setting));
  ASSIGN_OR_RETURN(Evolution evolution, Evolution::Start(setting));
  return std::make_unique<Randomized>(setting, std::move(evolution));
}

}  // namespace

// Domain randomisation, after Peng et al. 2018: every model episode has parameters of its own, and
// the robot is never used.
extern const StrategyKind kRandomized = {
    .name = "randomized", .make = MakeRandomized, .uses_robot = false, .races = true};

}  // namespace punctuate
