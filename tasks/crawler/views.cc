#include "tasks/crawler/views.h"

#include <absl/strings/str_format.h>

#include <utility>

#include "core/picture.h"
#include "tasks/crawler/episode.h"

namespace punctuate::crawler {
namespace {

float Milliseconds(Microseconds time) { return static_cast<float>(time) / 1000; }

// One servo's angle over two executions, about the height of its number.
v1::Picture::Series DrawLane(const Schedule& gait, int servo, double range) {
  std::vector<Command> commands = gait.commands;
  std::erase_if(commands, [&](const Command& command) { return command.servo != servo; });
  v1::Picture::Series lane;
  *lane.mutable_pen() = picture::Pen(commands.empty() ? picture::kGrey : picture::kBlue);
  double angle = commands.empty() ? 0 : commands.back().angle;
  const auto add_point = [&](Microseconds time) {
    v1::Picture::Point& point = *lane.add_points();
    point.set_x(Milliseconds(time));
    point.set_y(static_cast<float>(servo - 0.4 * angle / range));
    point.set_note(absl::StrFormat("Servo %d: %.3g° at %.0f ms", servo, angle, point.x()));
  };
  add_point(0);
  for (const Microseconds start : {Microseconds{0}, gait.end}) {
    for (const Command& command : commands) {
      add_point(start + command.time);
      angle = command.angle;
      add_point(start + command.time);
    }
  }
  add_point(2 * gait.end);
  return lane;
}

v1::Polygon DrawPole(const double* from, const double* to) {
  v1::Polygon pole;
  for (const double* end : {from, to}) {
    pole.add_x(static_cast<float>(end[0]));
    pole.add_y(static_cast<float>(end[1]));
  }
  return pole;
}

}  // namespace

v1::Picture Views::DrawController(const v1::Controller& controller) const {
  const Schedule gait = GaitOf(rules_, controller);
  const float length = Milliseconds(gait.end);
  v1::Picture drawing;
  drawing.set_title("Gait");
  drawing.set_caption(absl::StrFormat("Two executions, of %.0f ms each.", length));
  *drawing.mutable_x() = picture::Axis("Time (ms)", 0, 2 * length);
  drawing.mutable_y()->set_title(
      absl::StrCat("Angle asked for (±", rules_.servo_range(), "° in each lane)"));
  for (int servo = 0; servo < kServos; ++servo) {
    drawing.mutable_y()->add_names(absl::StrCat("Servo ", servo));
    *drawing.add_series() = DrawLane(gait, servo, rules_.servo_range());
  }
  v1::Picture::Mark& again = *drawing.add_marks();
  again.set_x(length);
  again.set_label("The program starts again");
  *again.mutable_pen() = picture::Pen(picture::kGrey, 1, {3, 3});
  return drawing;
}

// The body as it stands with its servos centred, at the origin and facing +x.
v1::Scene Views::DrawScene() const {
  constexpr double kHubRadius = 0.025;
  const mjModel& model = *body_.model;
  const DataPointer data(mj_makeData(&model));
  std::ranges::copy(body_.rest, data->qpos);
  mj_kinematics(&model, data.get());
  const auto origin_of = [&](ptrdiff_t part) { return data->xpos + 3 * part; };
  const int hub = model.jnt_bodyid[0];
  v1::Scene scene;
  *scene.mutable_robot() = picture::Disc(0, 0, kHubRadius);
  for (int part = hub + 1; part < model.nbody; ++part) {
    if (model.body_rootid[part] != hub) continue;
    *scene.add_limbs() = DrawPole(origin_of(model.body_parentid[part]), origin_of(part));
  }
  for (const Body::Foot& foot : body_.feet) {
    const ptrdiff_t geom = foot.geom;
    const double* const centre = data->geom_xpos + 3 * geom;
    *scene.add_limbs() = DrawPole(origin_of(model.geom_bodyid[geom]), centre);
    // The first size of a sphere, a capsule or a cylinder is its radius.
    *scene.add_limbs() = picture::Disc(centre[0], centre[1], model.geom_size[3 * geom]);
  }
  return scene;
}

std::optional<std::vector<double>> Views::StartOf(const v1::Trace& trace) const {
  // A mouse gives no pose, and its path begins at the origin.
  const Pose pose = FirstPose(trace).value_or(Pose());
  return std::vector{pose.x, pose.y, pose.heading};
}

std::string GaitTable(const v1::Crawler& rules, const v1::Controller& controller) {
  constexpr int kMostShown = 6;
  const Schedule execution = Execute(rules, *ParseTree(Language(), controller.program()));
  std::string text = absl::StrFormat("One execution takes %.0f ms. Degrees, at ms:\n",
                                     1000 * ToSeconds(execution.end));
  for (int servo = 0; servo < kServos; ++servo) {
    absl::StrAppend(&text, "  Servo ", servo);
    std::optional<double> angle;
    int changes = 0;
    for (const Command& command : execution.commands) {
      if (command.servo != servo || std::exchange(angle, command.angle) == command.angle) continue;
      if (++changes > kMostShown) continue;
      absl::StrAppendFormat(&text, "  %+3.0f at %.0f", command.angle,
                            1000 * ToSeconds(command.time));
    }
    if (changes == 0) text += "  unused";
    if (changes > kMostShown) absl::StrAppend(&text, "  and ", changes - kMostShown, " more");
    text += '\n';
  }
  return text;
}

}  // namespace punctuate::crawler
