#include "learner/report/task_views.h"

#include <algorithm>
#include <cmath>

#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/crawler/episode.h"

namespace punctuate::report {

bool IsBoxPush(const v1::WorldDescription& world) {
  return world.task() == box_push::kTaskName &&
         world.encoding().bits() == box_push::kControllerBits;
}

absl::StatusOr<v1::ArenaView> ViewArena(const v1::BoxPush& options) {
  ASSIGN_OR_RETURN(const box_push::Arena arena, box_push::MakeArena(options));
  v1::ArenaView view;
  view.set_half_side(arena.half_side);
  view.set_box_half_side(arena.box_half_side);
  view.set_robot_half_side(arena.robot_half_side);
  view.set_reach_limit(std::min(arena.reach_limit, arena.half_side));
  const auto add_goal = [&](std::pair<float, float> x, std::pair<float, float> y) {
    v1::ArenaView::Rectangle& goal = *view.add_goals();
    goal.set_left(std::min(x.first, x.second));
    goal.set_right(std::max(x.first, x.second));
    goal.set_bottom(std::min(y.first, y.second));
    goal.set_top(std::max(y.first, y.second));
  };
  const box_push::Goal& goal = arena.goal;
  for (const float side : {1.0F, -1.0F}) {
    if (goal.left > goal.right) {
      const std::pair strip(side * goal.reach, side * arena.half_side);
      add_goal({-arena.half_side, arena.half_side}, strip);
      add_goal(strip, {-goal.reach, goal.reach});
    } else if (goal.mirrored || side > 0) {
      add_goal({side * goal.left, side * goal.right}, {goal.bottom, goal.top});
      if (goal.mirrored) add_goal({side * goal.left, side * goal.right}, {-goal.bottom, -goal.top});
    }
  }
  return view;
}

std::vector<uint32_t> ActionsOf(const v1::Controller& controller) {
  const box_push::Rules rules = box_push::RulesFromText(controller.bits().data());
  std::vector<uint32_t> actions;
  for (uint8_t section = 0; section < box_push::kSections; ++section) {
    for (const auto& [box, wall] :
         {std::pair(true, false), {false, true}, {true, true}, {false, false}}) {
      actions.push_back(static_cast<uint32_t>(rules.Decide(section, box, wall)));
    }
  }
  return actions;
}

std::vector<double> StartOf(const v1::Trace& trace) {
  for (const box_push::Tick& tick : box_push::ReadTicks(trace)) {
    const auto& [robot, box] = tick.scene;
    if (std::isnan(robot.x + box.x)) continue;
    return {robot.x, robot.y, robot.heading, box.x, box.y, box.heading};
  }
  return {};
}

bool IsCrawler(const v1::WorldDescription& world) {
  return world.task() == crawler::kTaskName && world.encoding().has_program();
}

absl::StatusOr<v1::Gait> GaitOf(const v1::Crawler& rules, const v1::Controller& controller) {
  ASSIGN_OR_RETURN(const Tree tree, ParseTree(crawler::Language(), controller.program()));
  const crawler::Schedule execution = crawler::Execute(rules, tree);
  v1::Gait gait;
  gait.set_servos(crawler::kServos);
  gait.set_range(rules.servo_range());
  // No trial runs an execution beyond the longer of its phases.
  gait.set_seconds(std::min(crawler::ToSeconds(execution.end),
                            std::max(rules.warm_up_time(), rules.measured_time())));
  for (const crawler::Command& given : execution.commands) {
    if (crawler::ToSeconds(given.time) > gait.seconds()) break;
    v1::Gait::Command& command = *gait.add_commands();
    command.set_seconds(crawler::ToSeconds(given.time));
    command.set_servo(given.servo);
    command.set_degrees(given.angle);
  }
  return gait;
}

}  // namespace punctuate::report
