#include <cmath>

#include "core/registry.h"
#include "learner/strategy/strategy.h"
#include "learner/strategy/wrappers/references.h"
#include "learner/strategy/wrappers/retest.h"

namespace punctuate {

std::span<const StrategyKind> Strategies() {
  static const StrategyKind kinds[] = {
      PUNCTUATE_LISTED(StrategyKind, kAdaptive),
      // The paper's.
      PUNCTUATE_LISTED(StrategyKind, kModelOnly),
      PUNCTUATE_LISTED(StrategyKind, kRobotOnly),
      PUNCTUATE_LISTED(StrategyKind, kFitnessBiasing),
      // Our variant of it.
      PUNCTUATE_LISTED(StrategyKind, kShrunkBiasing),
      // Other published methods.
      PUNCTUATE_LISTED(StrategyKind, kRandomized),
      PUNCTUATE_LISTED(StrategyKind, kCoevolvedModel),
      PUNCTUATE_LISTED(StrategyKind, kTransferability),
      PUNCTUATE_LISTED(StrategyKind, kTrialAndError),
  };
  return kinds;
}

absl::StatusOr<const StrategyKind*> FindStrategy(const v1::Experiment& experiment) {
  return FindByName(Strategies(), "strategy", experiment.strategy());
}

double EpisodeSeconds(const v1::WorldDescription& robot) {
  return std::max(robot.longest_episode_seconds() - robot.restore_seconds(), 1e-3);
}

int64_t RestoreEpisodes(const v1::WorldDescription& robot) {
  return std::llround(std::ceil(robot.restore_seconds() / EpisodeSeconds(robot)));
}

int64_t EpisodesWithin(double seconds, const v1::WorldDescription& robot) {
  const double episodes = seconds / EpisodeSeconds(robot);
  // A budget of exactly n episodes must not round down to n - 1.
  return std::max<int64_t>(std::llround(std::floor(episodes + 1e-9)), 0);
}

absl::StatusOr<std::unique_ptr<Strategy>> MakeStrategy(const Setting& setting) {
  const v1::Experiment& experiment = setting.experiment;
  ASSIGN_OR_RETURN(const StrategyKind* kind, FindStrategy(experiment));
  if (!setting.earlier.empty() && !kind->uses_earlier_run) {
    return BadOption("strategy", kind->name, "cannot use --from; adaptive can");
  }
  const int64_t episodes = EpisodesWithin(experiment.budget(), setting.robot);
  const int64_t restore = RestoreEpisodes(setting.robot);
  const int64_t retests =
      kind->retest ? std::clamp<int64_t>(episodes / 5 - restore, 0, experiment.retest_episodes())
                   : 0;
  const int64_t share = episodes - (retests > 0 ? retests + restore : 0);
  ASSIGN_OR_RETURN(std::unique_ptr<Strategy> strategy,
                   kind->make(setting, EpisodesBesideReferences(setting, share)));
  ASSIGN_OR_RETURN(strategy, WithReferences(setting, std::move(strategy)));
  return WithRetest(setting, retests, std::move(strategy));
}

}  // namespace punctuate
