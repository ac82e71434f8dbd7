#include "tasks/box_push/gaps.h"

#include <cmath>

#include "core/random.h"
#include "core/registry.h"

namespace punctuate::box_push {
namespace {

constexpr double kBatterySeconds = 2 * 3600;
constexpr double kBatterySag = 0.4;

void ScaleTurns(double factor, v1::BoxPushRobot& robot) {
  robot.set_left_turn_rate(robot.left_turn_rate() * factor);
  robot.set_right_turn_rate(robot.right_turn_rate() * factor);
}

// Puts each of the paper's four parameters off by a share from `least` to `most`.
void Skew(double least, double most, Random random, v1::BoxPushRobot& model) {
  const auto factor = [&] {
    const double sign = random.Sign();
    return 1 + sign * random.Uniform(least, most);
  };
  model.set_forward_speed(model.forward_speed() * factor());
  ScaleTurns(factor(), model);
  model.set_box_range(model.box_range() * factor());
  model.set_wall_range(model.wall_range() * factor());
}

void Wear(double veer_sign, v1::BoxPushRobot& robot) {
  robot.set_forward_veer(robot.forward_veer() + 0.15 * veer_sign);
  robot.set_right_turn_rate(robot.right_turn_rate() * 0.6);
  robot.set_box_miss_rate(std::max(robot.box_miss_rate(), 0.15));
  robot.set_push_slip(std::max(robot.push_slip(), 0.3));
}

void Damage(double veer_sign, v1::BoxPushRobot& robot) {
  robot.set_forward_veer(robot.forward_veer() + 0.3 * veer_sign);
  robot.set_right_turn_rate(robot.right_turn_rate() * 0.3);
  robot.set_box_range(std::min(robot.box_range(), 0.4));
}

struct GapEntry {
  const char* name;
  double least_skew = 0.1;
  double most_skew = 0.3;
  void (*harm)(double veer_sign, v1::BoxPushRobot& robot) = nullptr;
  Gap::Drift drift = Gap::Drift::kNone;
  bool rigid_bodies = false;
};

constexpr GapEntry kGaps[] = {
    {.name = "none", .least_skew = 0, .most_skew = 0},
    {.name = "slight"},
    {.name = "large", .least_skew = 0.25, .most_skew = 0.75},
    {.name = "worn", .harm = Wear},
    {.name = "damaged", .harm = Damage},
    {.name = "physics", .rigid_bodies = true},
    {.name = "physics_damaged", .harm = Damage, .rigid_bodies = true},
    {.name = "breaks", .drift = Gap::Drift::kBreaks},
    {.name = "battery", .drift = Gap::Drift::kBattery},
};

}  // namespace

v1::BoxPushRobot Gap::RobotAt(double seconds) const {
  if (drift == Drift::kBreaks && seconds >= breaks_after) return broken;
  v1::BoxPushRobot now = robot;
  if (drift == Drift::kBattery) {
    const double charge = 1 - kBatterySag * std::fmod(seconds, kBatterySeconds) / kBatterySeconds;
    now.set_forward_speed(now.forward_speed() * charge);
    ScaleTurns(charge, now);
  }
  return now;
}

std::vector<double> Gap::TestTimes(double seconds) const {
  if (drift != Drift::kBattery) return {seconds};
  constexpr int kStates = 8;
  std::vector<double> times(kStates);
  for (int i = 0; i < kStates; ++i) times[i] = (i + 0.5) / kStates * kBatterySeconds;
  return times;
}

absl::StatusOr<Gap> MakeGap(const std::string& name, const v1::BoxPush& options, uint64_t seed) {
  ASSIGN_OR_RETURN(const GapEntry* entry, FindByName(kGaps, "gap", name));
#ifdef PUNCTUATE_NO_BOX2D
  if (entry->rigid_bodies) return BadOption("gap", name, "needs Box2D, which this build lacks");
#endif
  Gap gap{.name = entry->name,
          .model = options.robot(),
          .robot = options.robot(),
          .broken = options.robot(),
          .drift = entry->drift,
          .breaks_after = options.simulation().breaks_after(),
          .rigid_bodies = entry->rigid_bodies};
  Skew(entry->least_skew, entry->most_skew, Random(Derive(seed, "skew")), gap.model);
  const double veer_sign = Random(Derive(seed, "veer")).Sign();
  if (entry->harm != nullptr) entry->harm(veer_sign, gap.robot);
  Damage(veer_sign, gap.broken);
  return gap;
}

}  // namespace punctuate::box_push
