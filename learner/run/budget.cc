#include "learner/run/budget.h"

#include <algorithm>

namespace punctuate {
namespace {

bool AsksToRestore(const RobotPool::Order& order) {
  return order.trial->restore() && order.index == 0;
}

}  // namespace

int64_t CostInEpisodes(std::span<const RobotTrial> trials, const v1::WorldDescription& robot) {
  int64_t episodes = 0;
  for (const RobotTrial& each : trials) {
    episodes += each.trial.episodes() + (each.trial.restore() ? RestoreEpisodes(robot) : 0);
  }
  return episodes;
}

int64_t OrdersThatMayRestore(std::span<const RobotPool::Order> orders, double seconds,
                             const v1::WorldDescription& robot) {
  const double restore = robot.restore_seconds();
  if (restore == 0) return std::ssize(orders);
  double spare = seconds - static_cast<double>(orders.size()) * EpisodeSeconds(robot) -
                 static_cast<double>(std::ranges::count_if(orders, AsksToRestore)) * restore;
  int64_t count = 0;
  for (const RobotPool::Order& order : orders) {
    if (!AsksToRestore(order)) {
      if (spare < restore) break;
      spare -= restore;
    }
    ++count;
  }
  return count;
}

}  // namespace punctuate
