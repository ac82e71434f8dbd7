// What trials cost of the budget, on a robot that may have to be restored between episodes.
#pragma once

#include <span>

#include "learner/run/robot_pool.h"
#include "learner/strategy/strategy.h"

namespace punctuate {

// In the episodes of Situation::episodes_left.
int64_t CostInEpisodes(std::span<const RobotTrial> trials, const v1::WorldDescription& robot);

// How many of the first orders may each begin by restoring the robot, with `seconds` still sure to
// pay for all the orders.
int64_t OrdersThatMayRestore(std::span<const RobotPool::Order> orders, double seconds,
                             const v1::WorldDescription& robot);

}  // namespace punctuate
