#include "tasks/box_push/views.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>

#include "core/picture.h"
#include "tasks/box_push/episode.h"

namespace punctuate::box_push {
namespace {

constexpr const char* kActionNames[] = {"forward", "left", "right"};
constexpr const char* kActionArrows[] = {"↑ ", "← ", "→ "};
constexpr const char* kActionColours[] = {picture::kGreen, picture::kBlue, picture::kOrange};

struct Echoes {
  const char* name;
  bool box;
  bool wall;
};
constexpr Echoes kEchoes[] = {
    {"Box", true, false}, {"Wall", false, true}, {"Both", true, true}, {"Nothing", false, false}};

picture::Bounds AboutOrigin(float half_side) {
  return {-half_side, half_side, -half_side, half_side};
}

std::vector<picture::Bounds> GoalAreas(const Arena& arena) {
  std::vector<picture::Bounds> areas;
  const auto add = [&](std::pair<float, float> x, std::pair<float, float> y) {
    areas.push_back({std::min(x.first, x.second), std::max(x.first, x.second),
                     std::min(y.first, y.second), std::max(y.first, y.second)});
  };
  const Goal& goal = arena.goal;
  for (const float side : {1.0F, -1.0F}) {
    if (goal.IsWall()) {
      const std::pair strip(side * goal.reach, side * arena.half_side);
      add({-arena.half_side, arena.half_side}, strip);
      add(strip, {-goal.reach, goal.reach});
    } else if (goal.mirrored || side > 0) {
      add({side * goal.left, side * goal.right}, {goal.bottom, goal.top});
      if (goal.mirrored) add({side * goal.left, side * goal.right}, {-goal.bottom, -goal.top});
    }
  }
  return areas;
}

v1::Picture DrawFloor(const Arena& arena) {
  const float half = arena.half_side;
  v1::Picture floor;
  *floor.mutable_x() = picture::Axis("x (m)", -1.02F * half, 1.02F * half);
  *floor.mutable_y() = picture::Axis("y (m)", -1.02F * half, 1.02F * half);
  *floor.add_polygons() = picture::Filled(AboutOrigin(half), "#f8f9fb");
  for (const picture::Bounds& goal : GoalAreas(arena)) {
    *floor.add_polygons() = picture::Filled(goal, picture::kGreen, 0.11F);
    *floor.add_labels() =
        picture::Label(goal.left + 0.035F * half, goal.top - 0.07F * half, "goal", "#00694d");
  }
  // The middle column and the middle row, whose edges divide the sections.
  const v1::Pen faint = picture::Pen("#dde2e8");
  *floor.add_polygons() = picture::Outlined({-half / 3, half / 3, -half, half}, faint);
  *floor.add_polygons() = picture::Outlined({-half, half, -half / 3, half / 3}, faint);
  if (arena.reach_limit < half) {
    *floor.add_polygons() =
        picture::Outlined(AboutOrigin(arena.reach_limit), picture::Pen("#a9b2bd", 1, {2, 4}));
  }
  *floor.add_polygons() = picture::Outlined(AboutOrigin(half), picture::Pen(picture::kGrey, 2));
  return floor;
}

// In a cell one unit square, with a heading and then a row for each set of echoes.
void DrawSection(const Rules& rules, uint8_t section, v1::Picture& drawing) {
  constexpr float kMargin = 0.015F;
  constexpr float kRow = 0.186F;
  const auto left = static_cast<float>(section % 3);
  const int rows_above = section / 3;
  const auto top = static_cast<float>(3 - rows_above);
  v1::Polygon& cell = *drawing.add_polygons() = picture::Filled(
      {left + kMargin, left + 1 - kMargin, top - 1 + kMargin, top - kMargin}, "#fbfcfd");
  *cell.mutable_edge() = picture::Pen("#d5dae1");
  float y = top - 0.7F * kRow;
  v1::Label& heading = *drawing.add_labels() =
      picture::Label(left + 0.05F, y, absl::StrCat("Section ", section + 1));
  heading.set_bold(true);
  for (const Echoes& heard : kEchoes) {
    y -= kRow;
    const auto action = static_cast<int>(rules.Decide(section, heard.box, heard.wall));
    *drawing.add_polygons() =
        picture::Filled({left + 0.45F, left + 0.97F, y - 0.43F * kRow, y + 0.43F * kRow},
                        kActionColours[action], 0.2F);
    *drawing.add_labels() = picture::Label(left + 0.05F, y, heard.name, picture::kGrey);
    *drawing.add_labels() =
        picture::Label(left + 0.47F, y, absl::StrCat(kActionArrows[action], kActionNames[action]));
  }
}

}  // namespace

v1::Picture Views::DrawController(const v1::Controller& controller) const {
  v1::Picture drawing;
  drawing.set_title("Rules");
  drawing.set_caption("What the robot does in each section of the arena, by what its sonars see.");
  *drawing.mutable_x() = *drawing.mutable_y() = picture::Axis("", 0, 3);
  const Rules rules = RulesFromText(controller.bits().data());
  for (uint8_t section = 0; section < kSections; ++section) DrawSection(rules, section, drawing);
  return drawing;
}

v1::Scene Views::DrawScene() const {
  v1::Scene scene;
  *scene.mutable_floor() = DrawFloor(arena_);
  *scene.mutable_robot() = picture::Outlined(AboutOrigin(arena_.robot_half_side), {});
  if (arena_.round_robot) *scene.mutable_robot() = picture::Disc(0, 0, arena_.robot_half_side);
  v1::Scene::Renumbering& section = *scene.add_renumberings();
  section.set_channel("section");
  section.set_offset(1);
  section.set_unit("1 to 9, in reading order");
  v1::Scene::Object& box = *scene.add_objects();
  box.set_name("box");
  *box.mutable_outline() = picture::Filled(AboutOrigin(arena_.box_half_side), "#c9a36b", 0.55F);
  return scene;
}

std::optional<std::vector<double>> Views::StartOf(const v1::Trace& trace) const {
  for (const Tick& tick : ReadTicks(trace)) {
    if (std::isnan(tick.scene.robot.x + tick.scene.box.x)) continue;
    const std::array start = StartValues(tick.scene);
    return std::vector(start.begin(), start.end());
  }
  return std::nullopt;
}

std::string RulesTable(const v1::Controller& controller) {
  constexpr const char* kSectionNames[] = {"top left",    "top",    "top right",
                                           "left",        "middle", "right",
                                           "bottom left", "bottom", "bottom right"};
  constexpr char kRow[] = "%-16s%-10s%-10s%-10s%s\n";
  const Rules rules = RulesFromText(controller.bits().data());
  std::string table = absl::StrFormat(kRow, "Section", "Sees box", "Wall", "Both", "Nothing");
  for (uint8_t section = 0; section < kSections; ++section) {
    const auto action = [&](bool box, bool wall) {
      return kActionNames[static_cast<int>(rules.Decide(section, box, wall))];
    };
    absl::StrAppendFormat(&table, kRow, absl::StrCat(section + 1, " ", kSectionNames[section]),
                          action(true, false), action(false, true), action(true, true),
                          action(false, false));
  }
  return table;
}

}  // namespace punctuate::box_push
