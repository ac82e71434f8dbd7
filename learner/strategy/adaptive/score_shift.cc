#include "learner/strategy/adaptive/score_shift.h"

#include <boost/math/distributions/fisher_f.hpp>

#include <algorithm>
#include <cmath>

#include "learner/fit/episode_groups.h"
#include "learner/fit/outcomes.h"

namespace punctuate {
namespace {

// Each visit tests a few windows of every outcome, and a false alarm throws away all the data.
constexpr double kSignificance = 1e-6;
// A smaller shift, in standard deviations of all the earlier episodes, is not worth that.
constexpr double kLeastShift = 0.2;
// Left out of each window, so that a fall or two raise no alarm.
constexpr size_t kOutliers = 2;
// The mean of fewer episodes may be one outlier.
constexpr double kLeastEpisodes = 3;

struct Group {
  void Add(double value) {
    sample.Add(value);
    values.push_back(value);
  }
  double count() const { return static_cast<double>(values.size()); }
  double Median() {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  }

  Sample sample;
  std::vector<double> values;
};

// Of values that are all 0 or 1, were there no shift; and otherwise 0. Two streaks of such values
// have no spread within them, though chance gives streaks readily.
double BernoulliVariance(std::span<const Group> before, std::span<const Group> after) {
  double squares = 0;
  double count = 0;
  for (size_t k = 0; k < before.size(); ++k) {
    if (after[k].values.empty()) continue;
    double ones = 0;
    for (const Group* group : {&before[k], &after[k]}) {
      for (const double value : group->values) {
        if (value != 0 && value != 1) return 0;
        ones += value;
      }
    }
    const double episodes = before[k].count() + after[k].count();
    squares += ones * (1 - ones / episodes);
    count += episodes;
  }
  return squares / count;
}

// An F-test of one outcome: do the controllers' means differ before and after `first_recent`?
bool HasShifted(std::span<const EpisodeGroup> controllers, const RobotEpisode* first_recent,
                int outcome) {
  struct Recent {
    double distance;
    size_t controller;
    double value;
  };
  std::vector<Recent> recent;
  std::vector<Group> before(controllers.size());
  Sample all_before;
  for (size_t k = 0; k < controllers.size(); ++k) {
    for (const RobotEpisode* each : controllers[k]) {
      const double value = OutcomeOf(each->episode, outcome);
      if (each < first_recent) {
        before[k].Add(value);
        all_before.Add(value);
      } else if (before[k].count() > 0) {
        recent.push_back({std::abs(value - before[k].sample.mean()), k, value});
      }
    }
  }
  if (recent.size() < kEpisodesToShowShift) return false;
  std::ranges::stable_sort(recent, {}, &Recent::distance);
  recent.resize(recent.size() - kOutliers);
  std::vector<Group> after(controllers.size());
  for (const Recent& each : recent) after[each.controller].Add(each.value);

  double within = 0;
  double repeats = 0;
  for (const auto* groups : {&before, &after}) {
    for (const Group& group : *groups) {
      const double freedom = std::max(group.count() - 1, 0.0);
      within += freedom * std::pow(group.sample.Deviation(), 2);
      repeats += freedom;
    }
  }
  if (repeats < 2) return false;
  const double noise = std::max(within / repeats, BernoulliVariance(before, after));
  // Outliers cannot explain that most of the window is far off.
  const bool most_are_far = recent[recent.size() / 2].distance > 3 * std::sqrt(noise);
  double between = 0;
  double compared = 0;
  double shifts = 0;
  for (size_t k = 0; k < controllers.size(); ++k) {
    const double earlier = before[k].count();
    const double later = after[k].count();
    if (std::min(earlier, later) < (most_are_far ? 1 : kLeastEpisodes)) continue;
    // Outliers move the mean but not the median.
    const double square = std::min(std::pow(after[k].sample.mean() - before[k].sample.mean(), 2),
                                   std::pow(after[k].Median() - before[k].Median(), 2));
    // One controller may be far less steady than the rest.
    const double own_noise =
        std::pow(std::max(before[k].sample.Deviation(), after[k].sample.Deviation()), 2);
    between +=
        square * earlier * later / (earlier + later) * (own_noise > noise ? noise / own_noise : 1);
    shifts += square * later;
    ++compared;
  }
  const double shift = std::sqrt(shifts / static_cast<double>(recent.size()));
  if (shift <= kLeastShift * all_before.Deviation()) return false;
  const double limit =
      quantile(complement(boost::math::fisher_f(compared, repeats), kSignificance));
  return between / compared > limit * noise;
}

}  // namespace

std::string FindShift(const v1::WorldDescription& robot, std::span<const RobotEpisode> episodes) {
  const std::vector<EpisodeGroup> controllers = GroupByController(episodes);
  // A long window finds a small shift, and a short one finds a large shift soon.
  for (size_t window = kEpisodesToShowShift; window < episodes.size(); window *= 2) {
    for (int outcome = robot.measurements_size(); outcome >= 0; --outcome) {
      if (!HasShifted(controllers, &episodes[episodes.size() - window], outcome)) continue;
      const bool score = outcome == robot.measurements_size();
      return absl::StrCat("in its latest ", window, " episodes, the same controllers give another ",
                          score ? "score" : robot.measurements(outcome).name());
    }
  }
  return "";
}

}  // namespace punctuate
