// What goes into an episode of box pushing, and what comes out, in any world.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "tasks/box_push/arena.h"
#include "tasks/box_push/network.h"
#include "tasks/box_push/rules.h"

namespace punctuate::v1 {
class Policy;
}

namespace punctuate::box_push {

// The robot is near the box when its centre is within its half side plus this.
constexpr float kNearBoxMargin = 0.05F;

// In m/s and rad/s, with turns anticlockwise. The noises are standard deviations for each tick.
struct Motion {
  float speed = 0;
  float turn_rate = 0;
  float speed_noise = 0;
  float turn_noise = 0;

  bool operator==(const Motion&) const = default;
};

// What a robot can do. See BoxPushRobot in box_push.proto.
struct Abilities {
  // Indexed by Action.
  std::array<Motion, kActions> motions;
  float box_range = 0;
  float wall_range = 0;
  float beam_width = 0;
  float box_miss_rate = 0;
  float wall_miss_rate = 0;
  float push_slip = 0;
  float push_friction = 0;
  float steepest_echo = 0;
  float box_as_wall_rate = 0;
  float response_lag = 0;

  bool operator==(const Abilities&) const = default;
};

// A trial, decoded.
struct Plan {
  Rules rules{};
  // In place of the rules, if there is one: as the trial has it, and as the kernel takes it.
  const v1::Policy* policy = nullptr;
  Network network;
  // If not empty, the action of each tick, in place of either.
  std::span<const uint32_t> script;
  std::optional<Scene> start;
  int ticks = 0;
  bool want_trace = false;
  // If not, Play::end may have headings of 0, which saves time.
  bool want_end_headings = true;
};

// The poses at the start of a tick, and what the robot then saw and did. A pose that was not
// observed is NaN.
struct Tick {
  Scene scene;
  int section = 0;
  bool box_seen = false;
  bool wall_seen = false;
  Action action = Action::kForward;
};

// How an episode went.
struct Play {
  // For worlds that go one tick at a time.
  void Record(const Arena& arena, const Tick& tick, bool keep_trace) {
    ++ticks;
    forward_ticks += tick.action == Action::kForward ? 1 : 0;
    right_ticks += tick.action == Action::kRight ? 1 : 0;
    const float gap = arena.DistanceToBox(tick.scene.robot, tick.scene.box) - arena.robot_half_side;
    near_box_ticks += gap < kNearBoxMargin ? 1 : 0;
    if (keep_trace) trace.push_back(tick);
  }

  bool completed = false;
  int ticks = 0;
  int forward_ticks = 0;
  int right_ticks = 0;
  int near_box_ticks = 0;
  Scene start;
  Scene end;
  std::vector<Tick> trace;
};

}  // namespace punctuate::box_push
