#include "learner/strategy/adaptive/model_search.h"

#include <algorithm>
#include <map>

#include "core/random.h"

namespace punctuate {
namespace {

// Programs that the model rates alike can differ widely on the robot, so the best few go forward.
void AddRunnersUp(const v1::Batch& generation, std::span<const double> fitness,
                  std::vector<v1::Controller>& finalists) {
  constexpr int kRunnersUp = 3;
  // Equal fitnesses are all but surely those of one behaviour.
  std::map<double, int, std::greater<>> ranking;
  for (int i = 0; i < generation.trials_size(); ++i) ranking.emplace(fitness[i], i);
  int added = 0;
  for (const auto& [value, index] : ranking) {
    if (added++ == kRunnersUp) break;
    finalists.push_back(generation.trials(index).controller());
  }
}

}  // namespace

absl::Status ModelSearch::Start(double effort, uint32_t number, const std::string& start) {
  v1::Experiment experiment = WithEffort(setting_.experiment, setting_.model.Describe(), effort);
  experiment.set_seed(Derive(experiment.seed(), number));
  if (!start.empty()) {
    experiment.mutable_cma()->clear_start();
    experiment.mutable_controller()->clear_start();
    experiment.mutable_controller()->add_start(start);
  }
  Setting setting{experiment, setting_.model, setting_.robot};
  setting.refusals = setting_.refusals;
  ASSIGN_OR_RETURN(evolution_, Evolution::Start(setting));
  effort_ = effort;
  start_ = start;
  generations_ = experiment.generations();
  return absl::OkStatus();
}

absl::StatusOr<ModelSearch::Progress> ModelSearch::Step(const v1::FittedModel& fitted,
                                                        const Bias& bias, uint32_t number,
                                                        const Situation& situation,
                                                        Decision& decision) {
  v1::Batch batch = evolution_->Ask().batch;
  // The finalists are rated on whole episodes later.
  if (const double seconds = setting_.model.Describe().screening_seconds(); seconds > 0) {
    for (v1::Trial& trial : *batch.mutable_trials()) trial.set_seconds(seconds);
  }
  // Trials of fewer episodes than the ensemble has members meet others in each generation.
  auto& members = *batch.mutable_ensemble() = fitted.ensemble();
  std::rotate(members.pointer_begin(), members.pointer_begin() + (number - 1) % members.size(),
              members.pointer_end());
  ASSIGN_OR_RETURN(const auto evaluations, RunOnModel(setting_.model, batch, situation, decision));
  std::vector<double> on_model = FitnessOf(evaluations);
  std::vector<double> corrected(on_model.size());
  std::vector<double> shaped = ShapedFitnessOf(evaluations);
  for (size_t i = 0; i < corrected.size(); ++i) {
    corrected[i] =
        bias.Correct(on_model[i], BehaviourOf(setting_.model.Describe(), evaluations[i]));
    shaped[i] = corrected[i] + (shaped[i] - on_model[i]);
  }
  v1::Generation& record = decision.generations.emplace_back(evolution_->Tell(shaped));
  record.set_number(number);
  *record.mutable_model() = Summarise(on_model);
  *record.mutable_corrected() = Summarise(corrected);

  std::ranges::sort(on_model);
  Progress progress{evolution_->best(), on_model[on_model.size() / 2]};
  // Leaders from along the way differ from the last, which gives the robot a choice.
  const uint32_t left = evolution_->generations_left();
  decision.planned_steps = evolution_->StepsLeft(decision);
  if (left == 0 || left == generations_ / 8 || left == generations_ / 4 ||
      left == generations_ / 2) {
    progress.finalists.push_back(progress.best);
    if (setting_.robot.encoding().has_program()) AddRunnersUp(batch, corrected, progress.finalists);
  }
  if (left > 0) return progress;
  for (const v1::Contender& contender : evolution_->Contenders()) {
    progress.finalists.push_back(contender.controller());
  }
  evolution_.reset();
  return progress;
}

v1::ModelSearchState ModelSearch::Save() const {
  v1::ModelSearchState state;
  if (!running()) return state;
  state.set_effort(effort_);
  state.set_start(start_);
  state.set_evolution(evolution_->Save());
  return state;
}

bool ModelSearch::Restore(const v1::ModelSearchState& state, uint32_t number) {
  evolution_.reset();
  return state.effort() == 0 || (Start(state.effort(), number, state.start()).ok() &&
                                 evolution_->Restore(state.evolution()));
}

}  // namespace punctuate
