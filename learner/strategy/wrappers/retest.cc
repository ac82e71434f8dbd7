#include "learner/strategy/wrappers/retest.h"

#include <algorithm>

#include "core/controller.h"
#include "core/counted.h"
#include "core/random.h"
#include "core/statistics.h"
#include "learner/strategy/evolution.h"
#include "learner/strategy/near_start.h"
#include "learner/strategy/refusals.h"

namespace punctuate {
namespace {

class Retest : public Strategy {
 public:
  Retest(const Setting& setting, int64_t episodes, std::unique_ptr<Strategy> inner)
      : setting_(setting), episodes_(episodes), inner_(std::move(inner)) {}

  absl::StatusOr<Decision> Step(const Situation& situation) override {
    if (state_.waiting()) {
      state_.set_waiting(false);
      state_.set_controller(ControllerText(situation.results[0].trial.controller()));
      state_.clear_scores();
      for (const v1::Episode& episode : situation.results[0].episodes) {
        state_.add_scores(episode.score());
      }
      return Decision();
    }
    const int64_t left = situation.episodes_left - RestoreEpisodes(setting_.robot);
    Situation less = situation;
    less.episodes_left = std::max<int64_t>(left - episodes_, 0);
    ASSIGN_OR_RETURN(Decision decision, inner_->Step(less));
    const int64_t episodes = std::min(episodes_, left);
    if (decision.finished.empty() || episodes <= 0) return decision;
    ASSIGN_OR_RETURN(const v1::Champion champion, inner_->Champion(situation.stop));
    if (champion.controller().empty()) return decision;
    ASSIGN_OR_RETURN(v1::Controller controller,
                     ParseController(setting_.robot.encoding(), champion.controller()));
    if (IsRefused(controller) && uses_model_) {
      if (HasSubstitute()) return decision;
      ASSIGN_OR_RETURN(controller, SearchForSubstitute(situation, decision));
    } else if (champion.controller() == state_.controller()) {
      return decision;
    }

    v1::Trial& trial = decision.trials.emplace_back().trial;
    *trial.mutable_controller() = controller;
    trial.set_seed(Derive(setting_.experiment.seed(), "retest " + ControllerText(controller)));
    trial.set_episodes(episodes);
    // Its fitness is that near the start.
    trial.set_restore(setting_.robot.keeps_position());
    decision.finished.clear();
    decision.retest = true;
    state_.set_waiting(true);
    return decision;
  }

  absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(v1::Champion champion, inner_->Champion(stop));
    if (const auto own = ParseController(setting_.robot.encoding(), champion.controller());
        own.ok() && IsRefused(*own) && HasSubstitute()) {
      champion.set_controller(state_.controller());
    }
    if (state_.scores().empty() || champion.controller() != state_.controller()) return champion;
    Sample scores;
    for (const double score : state_.scores()) scores.Add(score);
    std::optional<Bounds> bounds = scores.Interval(setting_.robot.binary_score());
    if (!bounds) return champion;
    double mean = scores.mean();
    if (setting_.robot.keeps_position() && !setting_.robot.binary_score()) {
      NearStartScore near_start;
      for (int i = 0; i < state_.scores_size(); ++i) near_start.Add(state_.scores(i), i);
      const double margin =
          std::hypot(bounds->high - mean, 1.96 * std::sqrt(near_start.Variance()));
      mean = near_start.mean();
      bounds = {mean - margin, mean + margin};
    }
    const double scale = setting_.robot.episodes_per_fitness();
    champion.mutable_interval()->set_low(bounds->low * scale);
    champion.mutable_interval()->set_high(bounds->high * scale);
    const bool binary = setting_.robot.binary_score();
    // A handful of 0s and 1s is a poor estimate alone, so the strategy's counts as one more trial.
    const auto count = static_cast<double>(scores.count());
    const double blend = (scores.mean() * count + champion.estimated_fitness()) / (count + scale);
    champion.set_estimated_fitness(scale *
                                   (binary ? std::clamp(blend, bounds->low, bounds->high) : mean));
    champion.set_basis(absl::StrCat(Counted(scores.count(), "fresh robot episode"),
                                    DriftWarning(setting_.robot),
                                    binary ? ", and " + champion.basis() : ""));
    return champion;
  }

  std::string Save() const override {
    v1::RetestState state = state_;
    state.set_inner(inner_->Save());
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    return state_.ParseFromString(saved) && inner_->Restore(state_.inner());
  }

 private:
  bool IsRefused(const v1::Controller& controller) const {
    return setting_.refusals != nullptr && setting_.refusals->Reason(controller) != nullptr;
  }

  // The robot accepted the latest retest.
  bool HasSubstitute() const { return !state_.scores().empty(); }

  // The strategy has ended, so it cannot move away from a refusal itself. A new search can.
  absl::StatusOr<v1::Controller> SearchForSubstitute(const Situation& situation,
                                                     Decision& decision) const {
    v1::Experiment experiment = WithEffort(setting_.experiment, setting_.model.Describe(), 0.1);
    experiment.set_seed(Derive(experiment.seed(), "in place of " + state_.controller()));
    Setting setting{experiment, setting_.model, setting_.robot};
    setting.refusals = setting_.refusals;
    ASSIGN_OR_RETURN(Evolution evolution, Evolution::Start(setting));
    while (evolution.generations_left() > 0) {
      ASSIGN_OR_RETURN(const auto evaluations,
                       RunOnModel(setting_.model, evolution.Ask().batch, situation, decision));
      evolution.Tell(ShapedFitnessOf(evaluations));
    }
    return evolution.best();
  }

  const Setting setting_;
  const bool uses_model_ = FindStrategy(setting_.experiment).value()->uses_model;
  const int64_t episodes_;
  const std::unique_ptr<Strategy> inner_;
  v1::RetestState state_;
};

}  // namespace

std::unique_ptr<Strategy> WithRetest(const Setting& setting, int64_t episodes,
                                     std::unique_ptr<Strategy> strategy) {
  if (episodes == 0) return strategy;
  return std::make_unique<Retest>(setting, episodes, std::move(strategy));
}

}  // namespace punctuate
