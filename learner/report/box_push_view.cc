#include "learner/report/box_push_view.h"

#include <cmath>

#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"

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

}  // namespace punctuate::report
