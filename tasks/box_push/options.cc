#include "tasks/box_push/options.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "core/config.h"
#include "core/parameters.h"
#include "tasks/box_push/kernel.h"

namespace punctuate::box_push {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();

// What is believed of each field of BoxPushRobot before any robot data: its standard deviation is
// a share of its value plus a constant. The noises also soak up whatever else is amiss, so they
// have no phrase and are not reported.
struct Prior {
  const char* phrase;
  double share;
  double constant;
};

constexpr Prior kPriors[] = {
    {"moves forward at", 0.5, 0.02},
    {"veers left by", 0, 0.2},
    {"", 0.5, 0.005},
    {"", 0.5, 0.03},
    {"creeps forward when turning left at", 0, 0.015},
    {"turns left at", 0.5, 0.1},
    {"", 0.5, 0.004},
    {"", 0.5, 0.03},
    {"creeps forward when turning right at", 0, 0.015},
    {"turns right at", 0.5, 0.1},
    {"", 0.5, 0.004},
    {"", 0.5, 0.03},
    {"sees the box within", 0.5, 0.15},
    {"sees walls within", 0.5, 0.05},
    {"has a sonar beam of", 0.5, 0.02},
    {"misses box echoes at a rate of", 0, 0.1},
    {"misses wall echoes at a rate of", 0, 0.1},
    {"slips when pushing, by a share of", 0, 0.2},
    {"grips the box with a friction of", 0, 0.2},
    {"hears surfaces slanted by up to", 0, 0.4},
    {"takes a near box for a wall at a rate of", 0, 0.05},
    {"acts late by", 0, 0.05},
};

float TopSpeed(const Arena& arena) { return kLongestStep * arena.robot_half_side / kTickSeconds; }

Goal MakeGoal(const v1::BoxPush& options, float half_side) {
  const float line = half_side / 3;
  const auto corner = [&](bool right, bool top, bool mirrored = false) {
    return Goal{right ? line : -half_side,
                right ? half_side : -line,
                top ? line : -half_side,
                top ? half_side : -line,
                mirrored,
                kNever};
  };
  const v1::BoxPushRectangle& rectangle = options.goal_rectangle();
  switch (options.goal()) {
    case v1::BoxPush::ANY_CORNER:
      return corner(true, true, true);
    case v1::BoxPush::TOP_LEFT:
      return corner(false, true);
    case v1::BoxPush::TOP_RIGHT:
      return corner(true, true);
    case v1::BoxPush::BOTTOM_LEFT:
      return corner(false, false);
    case v1::BoxPush::BOTTOM_RIGHT:
      return corner(true, false);
    case v1::BoxPush::RECTANGLE:
      return {static_cast<float>(rectangle.left()),
              static_cast<float>(rectangle.right()),
              static_cast<float>(rectangle.bottom()),
              static_cast<float>(rectangle.top()),
              false,
              kNever};
    case v1::BoxPush::ANY_WALL:
      break;
  }
  // A box against a wall may be measured a little short of it.
  constexpr double kTouching = 0.005;
  return {.left = kNever,
          .right = -kNever,
          .reach = static_cast<float>(half_side - options.wall_clearance() - kTouching)};
}

absl::Status CheckGoal(const v1::BoxPush& options, const Arena& arena) {
  if (options.goal() == v1::BoxPush::ANY_WALL) return absl::OkStatus();
  const Goal& goal = arena.goal;
  if (goal.left >= goal.right) {
    return BadOption("box_push.goal_rectangle.left", goal.left, "must be less than right");
  }
  if (goal.bottom >= goal.top) {
    return BadOption("box_push.goal_rectangle.bottom", goal.bottom, "must be less than top");
  }
  const float farthest = std::min(arena.reach_limit, arena.half_side) - arena.box_half_side;
  if (std::max({goal.left, -goal.right, goal.bottom, -goal.top}) < farthest) {
    return absl::OkStatus();
  }
  return BadOption("box_push.wall_clearance", options.wall_clearance(), "a box of side ",
                   options.box_side(), " m cannot keep that far from the walls of a ",
                   options.arena_side(), " m arena and reach the goal");
}

}  // namespace

absl::StatusOr<Arena> MakeArena(const v1::BoxPush& options) {
  Arena arena;
  arena.half_side = static_cast<float>(options.arena_side() / 2);
  arena.box_half_side = static_cast<float>(options.box_side() / 2);
  arena.robot_half_side = static_cast<float>(options.robot_side() / 2);
  arena.round_robot = options.robot_shape() == v1::BoxPush::ROUND;
  arena.wall_friction = static_cast<float>(options.wall_friction());
  arena.ellipsoid = options.ellipsoidal_pushing();
  arena.networks = options.controller() == v1::BoxPush::NETWORK;
  const v1::BoxPushSimulation& simulation = options.simulation();
  arena.sight = {static_cast<int>(options.network_delay()),
                 static_cast<float>(simulation.camera_position_noise()),
                 static_cast<float>(simulation.camera_heading_noise()),
                 static_cast<float>(simulation.camera_dropout_rate())};
  const bool may_touch = options.wall_clearance() == 0 || options.goal() == v1::BoxPush::ANY_WALL;
  arena.reach_limit =
      may_touch ? kNever : static_cast<float>(arena.half_side - options.wall_clearance());
  arena.goal = MakeGoal(options, arena.half_side);
  arena.start_half_side = options.placement() == v1::BoxPush::MIDDLE
                              ? arena.half_side / 3
                              : arena.half_side - arena.box_half_side;
  arena.episode_ticks = static_cast<int>(std::lround(options.episode_time() / kTickSeconds));
  RETURN_IF_ERROR(CheckGoal(options, arena));
  if (!arena.HasRoom()) {
    return BadOption("box_push.arena_side", options.arena_side(),
                     "leaves no room to start the robot, and the box short of the goal; check "
                     "box_side, robot_side, wall_clearance and goal");
  }
  return arena;
}

absl::StatusOr<Abilities> MakeAbilities(const Arena& arena, const v1::BoxPushRobot& robot) {
  const auto motion = [](auto... values) { return Motion{static_cast<float>(values)...}; };
  Abilities abilities;
  abilities.motions = {motion(robot.forward_speed(), robot.forward_veer(),
                              robot.forward_speed_noise(), robot.forward_turn_noise()),
                       motion(robot.left_speed(), robot.left_turn_rate(), robot.left_speed_noise(),
                              robot.left_turn_noise()),
                       motion(robot.right_speed(), -robot.right_turn_rate(),
                              robot.right_speed_noise(), robot.right_turn_noise())};
  abilities.box_range = static_cast<float>(robot.box_range());
  abilities.wall_range = static_cast<float>(robot.wall_range());
  abilities.beam_width = static_cast<float>(robot.beam_width());
  abilities.box_miss_rate = static_cast<float>(robot.box_miss_rate());
  abilities.wall_miss_rate = static_cast<float>(robot.wall_miss_rate());
  abilities.push_slip = static_cast<float>(robot.push_slip());
  abilities.push_friction = static_cast<float>(robot.push_friction());
  abilities.response_lag = static_cast<float>(robot.response_lag());
  abilities.steepest_echo = static_cast<float>(robot.steepest_echo());
  abilities.box_as_wall_rate = static_cast<float>(robot.box_as_wall_rate());

  const float top_speed = TopSpeed(arena);
  const char* const keys[] = {"forward_speed", "left_speed", "right_speed"};
  for (int action = 0; action < kActions; ++action) {
    const Motion& m = abilities.motions[action];
    if (std::abs(m.speed) + std::numbers::sqrt3 * m.speed_noise > top_speed) {
      return BadOption(absl::StrCat("box_push.robot.", keys[action]), m.speed,
                       "with its noise and any gap, this must stay under ", top_speed,
                       " m/s for a robot of this size");
    }
  }
  return abilities;
}

void DescribeParameters(const Arena& arena, const v1::BoxPushRobot& robot,
                        v1::WorldDescription* description) {
  AddParameters(robot, description);
  for (int i = 0; i < description->parameters_size(); ++i) {
    v1::Quantity& parameter = *description->mutable_parameters(i);
    parameter.set_phrase(kPriors[i].phrase);
    parameter.set_uncertainty(kPriors[i].share * std::abs(parameter.value()) + kPriors[i].constant);
  }
  // Each action has four fields. Its speed and its speed noise share what the top speed allows.
  for (int action = 0; action < kActions; ++action) {
    v1::Quantity& speed = *description->mutable_parameters(4 * action);
    v1::Quantity& noise = *description->mutable_parameters(4 * action + 2);
    const double now = std::abs(speed.value());
    const double spare =
        0.99 * std::max(TopSpeed(arena) - now - std::numbers::sqrt3 * noise.value(), 0.0);
    speed.set_max(std::min(speed.max(), now + 0.8 * spare));
    speed.set_min(std::max(speed.min(), -speed.max()));
    noise.set_max(std::min(noise.max(), noise.value() + 0.2 * spare / std::numbers::sqrt3));
  }
}

absl::StatusOr<Abilities> AbilitiesFromParameters(const Arena& arena,
                                                  std::span<const double> values) {
  v1::BoxPushRobot robot;
  SetParameters(values, &robot);
  return MakeAbilities(arena, robot);
}

}  // namespace punctuate::box_push
