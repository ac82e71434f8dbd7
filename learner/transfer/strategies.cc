#include <cmath>

#include "core/registry.h"
#include "learner/transfer/adaptive.h"
#include "learner/transfer/coevolved_model.h"
#include "learner/transfer/controls.h"
#include "learner/transfer/fitness_biasing.h"
#include "learner/transfer/landscape.h"
#include "learner/transfer/randomized.h"
#include "learner/transfer/references.h"
#include "learner/transfer/retest.h"
#include "learner/transfer/transfer.h"
#include "learner/transfer/transferability.h"
#include "learner/transfer/trial_and_error.h"

namespace punctuate {
namespace {

struct StrategyEntry {
  const char* name;
  // `episodes` is the strategy's share of the budget.
  absl::StatusOr<std::unique_ptr<Transfer>> (*make)(const Setting& setting, int64_t episodes);
  bool retest;
};

constexpr StrategyEntry kStrategies[] = {
    {"adaptive", MakeAdaptive, false},
    // The paper's.
    {"model_only", MakeModelOnly, false},
    {"robot_only", MakeRobotOnly, true},
    {"fitness_biasing", MakeFitnessBiasing, true},
    // Other published methods.
    {"randomized", MakeRandomized, false},
    {"coevolved_model", MakeCoevolvedModel, true},
    {"transferability", MakeTransferability, true},
    {"trial_and_error", MakeTrialAndError, true},
    // Measures and does not learn.
    {kLandscapeStrategy, MakeLandscape, false},
};

}  // namespace

int64_t EpisodesWithin(double seconds, const v1::WorldDescription& robot) {
  const double episodes = seconds / std::max(robot.longest_episode_seconds(), 1e-3);
  // A budget of exactly n episodes must not round down to n - 1.
  return std::max<int64_t>(std::llround(std::floor(episodes + 1e-9)), 0);
}

absl::StatusOr<std::unique_ptr<Transfer>> MakeTransfer(const Setting& setting) {
  const v1::Experiment& experiment = setting.experiment;
  ASSIGN_OR_RETURN(const StrategyEntry* entry,
                   FindByName(kStrategies, "strategy", experiment.strategy()));
  if (!setting.earlier.empty() && entry->make != MakeAdaptive) {
    return BadOption("strategy", entry->name, "cannot use --from; adaptive can");
  }
  const int64_t episodes = EpisodesWithin(experiment.budget(), setting.robot);
  if (entry->make == MakeLandscape) return entry->make(setting, episodes);
  const int64_t retests =
      entry->retest ? std::min<int64_t>(experiment.retest_episodes(), episodes / 5) : 0;
  ASSIGN_OR_RETURN(std::unique_ptr<Transfer> strategy,
                   entry->make(setting, EpisodesBesideReferences(setting, episodes - retests)));
  ASSIGN_OR_RETURN(strategy, WithReferences(setting, std::move(strategy)));
  return WithRetest(setting, retests, std::move(strategy));
}

}  // namespace punctuate
