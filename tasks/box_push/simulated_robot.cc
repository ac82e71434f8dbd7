#include "tasks/box_push/simulated_robot.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/rigid_simulator.h"

namespace punctuate::box_push {
namespace {

constexpr int64_t kTickMilliseconds = 100;
constexpr double kBatteryChangeSeconds = 60;

v1::WorldDescription DescribeSimulatedRobot(const Arena& arena, const Gap& gap,
                                            const v1::BoxPushSimulation& options) {
  v1::WorldDescription description = DescribeTask(arena);
  description.set_name("simulated robot, gap " + gap.name);
  description.set_simulated(true);
  if (!options.traces()) description.clear_trace_channels();
  description.set_has_state(gap.drift != Gap::Drift::kNone);
  description.set_longest_episode_seconds(
      static_cast<double>(arena.episode_ticks * kTickMilliseconds +
                          std::llround(options.reset_time() * 1000)) /
      1000);
  return description;
}

}  // namespace

Physics PhysicsOf([[maybe_unused]] const Gap& gap) {
#ifndef PUNCTUATE_NO_BOX2D
  if (gap.rigid_bodies) return RunRigidBodies;
#endif
  return RunKernel;
}

absl::StatusOr<int64_t> ReadClock(const std::string& robot_state) {
  int64_t milliseconds = 0;
  if (robot_state.empty() || (absl::SimpleAtoi(robot_state, &milliseconds) && milliseconds >= 0)) {
    return milliseconds;
  }
  return BadInput("the robot_state did not come from this kind of robot");
}

SimulatedRobot::SimulatedRobot(const Arena& arena, const Gap& gap, v1::BoxPushSimulation options)
    : Simulator(arena, *MakeAbilities(arena, gap.robot), PhysicsOf(gap),
                DescribeSimulatedRobot(arena, gap, options)),
      gap_(gap),
      options_(std::move(options)) {}

absl::Status SimulatedRobot::Run(const v1::Batch& batch, const EventSink& sink,
                                 std::stop_token stop) {
  ASSIGN_OR_RETURN(const int64_t milliseconds, ReadClock(batch.robot_state()));
  SetClock(milliseconds);
  recharged_ = false;
  return Simulator::Run(batch, sink, std::move(stop));
}

void SimulatedRobot::Restore() {
  recharged_ = gap_.drift == Gap::Drift::kBattery;
  if (recharged_) SetClock(0);
}

void SimulatedRobot::SetClock(int64_t milliseconds) {
  clock_milliseconds_ = milliseconds;
  // Drift never makes the robot faster, so this cannot fail.
  abilities_ = *MakeAbilities(arena_, gap_.RobotAt(static_cast<double>(milliseconds) / 1000));
}

void SimulatedRobot::Report(uint64_t seed, Play& play, v1::Episode* episode) {
  // Scored first, so that asking for a trace changes no measurement.
  Score(arena_, play, episode);
  if (!play.trace.empty()) SeeThroughCamera(seed, play.trace, play.end);
  SetTrace(play, episode);
  const int ticks =
      options_.charge_whole_episodes() ? std::max(play.ticks, arena_.episode_ticks) : play.ticks;
  const int64_t busy = ticks * kTickMilliseconds + std::llround(options_.reset_time() * 1000);
  episode->set_restored(std::exchange(recharged_, false));
  episode->set_robot_seconds(static_cast<double>(busy) / 1000 +
                             (episode->restored() ? kBatteryChangeSeconds : 0));
  if (!Describe().has_state()) return;
  SetClock(clock_milliseconds_ + busy);
  episode->set_robot_state(absl::StrCat(clock_milliseconds_));
}

void SimulatedRobot::SeeThroughCamera(uint64_t seed, std::vector<Tick>& trace, Scene& end) const {
  Random random(Derive(seed, "camera"));
  const double lag = options_.camera_latency() / kTickSeconds;
  const auto see = [&](const Pose& before, const Pose& now) {
    const auto blur = [&](float value, double change, double noise) {
      return value - lag * change + noise * random.Normal();
    };
    constexpr double kCircle = 2 * std::numbers::pi;
    const double turn = std::remainder(now.heading - before.heading, kCircle);
    return Pose{static_cast<float>(blur(now.x, now.x - before.x, options_.camera_position_noise())),
                static_cast<float>(blur(now.y, now.y - before.y, options_.camera_position_noise())),
                static_cast<float>(std::remainder(
                    blur(now.heading, turn, options_.camera_heading_noise()), kCircle))};
  };
  Scene before = trace.front().scene;
  const auto observe = [&](Scene& scene) {
    constexpr float kUnseen = std::numeric_limits<float>::quiet_NaN();
    const Scene now = scene;
    scene = random.Chance(options_.camera_dropout_rate())
                ? Scene{{kUnseen, kUnseen, kUnseen}, {kUnseen, kUnseen, kUnseen}}
                : Scene{see(before.robot, now.robot), see(before.box, now.box)};
    before = now;
  };
  for (Tick& tick : trace) observe(tick.scene);
  observe(end);
}

}  // namespace punctuate::box_push
