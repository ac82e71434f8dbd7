// The reset's own pushing as a hand-written controller for the task, on the robots of the physics
// gaps. It has a network's camera and delay. It may also reverse and drive arcs, which a network
// may not.
//   pushing_benchmark [EPISODES [FIRST_SEED]]
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <deque>

#include "core/statistics.h"
#include "executor/robots/arduino/reset/reset.h"
#include "tasks/box_push/gaps.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/rigid_arena.h"
#include "tasks/box_push/rigid_simulator.h"
#include "tests/support/matchers.h"

namespace punctuate::arduino {
namespace {

using box_push::kTickSeconds;
using box_push::Verdict;

// The wheels give the healthy robot's speed and its turn rate.
constexpr Drivetrain kDrivetrain{.top_speed = 0.17F, .track = 2 * 0.17F / 1.2F};

// A robot's flaws at full speed, in proportion at less.
Twist Driven(const v1::BoxPushRobot& robot, WheelSpeeds wheels, Random& random) {
  const double forward = (wheels.left + wheels.right) / (2 * kDrivetrain.top_speed);
  const double left = (wheels.right - wheels.left) / (2 * kDrivetrain.top_speed);
  const double turn_rate = left > 0 ? robot.left_turn_rate() : robot.right_turn_rate();
  const double turn_noise = robot.forward_turn_noise() * (std::abs(forward) + std::abs(left));
  return {static_cast<float>(
              forward * (robot.forward_speed() + robot.forward_speed_noise() * random.Normal())),
          static_cast<float>(left * turn_rate + forward * robot.forward_veer() +
                             turn_noise * random.Normal())};
}

// `depth` is how far inside the nearest corner section it aims.
bool Completes(const Arena& arena, const v1::BoxPushRobot& robot, float depth, uint64_t seed) {
  // A reset keeps the box out of the goal.
  Arena without_goal = arena;
  without_goal.goal.left = without_goal.goal.right = 9;
  Random random(seed);
  box_push::RigidArena bodies(arena, arena.Place(random), {});
  std::deque<std::optional<Scene>> frames(arena.sight.delay);
  Sighting newest{.time = -1e9};
  std::optional<Reset> reset;
  WheelSpeeds lagging;
  for (int tick = 0; tick < arena.episode_ticks; ++tick, frames.pop_front()) {
    frames.push_back(box_push::SeeThroughCamera(arena.sight, bodies.scene(), random));
    if (frames.front())
      newest = {(tick - arena.sight.delay) * double{kTickSeconds}, *frames.front()};
    if (newest.time >= 0 && (!reset || reset->state() != Reset::State::kWorking)) {
      Scene wanted = newest.scene;
      wanted.box.x = std::copysign(arena.goal.left + depth, wanted.box.x);
      wanted.box.y = std::copysign(arena.goal.bottom + depth, wanted.box.y);
      reset.emplace(without_goal, kDrivetrain, wanted, Reset::Precision::kExact, random.Bits(),
                    arena.sight.delay * kTickSeconds);
    }
    const auto [speed, turn_rate] = Driven(robot, lagging, random);
    if (reset) lagging = reset->Step(tick * double{kTickSeconds}, newest);
    bodies.Drive(speed, turn_rate, kTickSeconds);
    if (const Verdict verdict = arena.Judge(bodies.scene().box); verdict != Verdict::kPlaying) {
      return verdict == Verdict::kCompleted;
    }
  }
  return false;
}

void Measure(int episodes, uint64_t first_seed) {
  const Arena arena = Must(box_push::MakeArena({}));
  for (const char* gap : {"physics", "physics_damaged"}) {
    for (const float depth : {0.03F, 0.06F, 0.09F, 0.12F}) {
      Sample completed;
      for (uint64_t seed = first_seed; seed < first_seed + episodes; ++seed) {
        const v1::BoxPushRobot robot = Must(box_push::MakeGap(gap, {}, seed)).robot;
        completed.Add(Completes(arena, robot, depth, seed) ? 1 : 0);
      }
      const Bounds interval = *completed.Interval(/*binary=*/true);
      absl::PrintF("%-16s aiming %.2f m inside: %.1f%% completed (95%% interval %.1f to %.1f)\n",
                   gap, depth, 100 * completed.mean(), 100 * interval.low, 100 * interval.high);
    }
  }
}

}  // namespace
}  // namespace punctuate::arduino

int main(int argc, char** argv) {
  int episodes = 1000;
  uint64_t first_seed = 1001;
  if ((argc > 1 && !(absl::SimpleAtoi(argv[1], &episodes) && episodes > 1)) ||
      (argc > 2 && !absl::SimpleAtoi(argv[2], &first_seed))) {
    absl::FPrintF(stderr, "Usage: pushing_benchmark [EPISODES [FIRST_SEED]]\n");
    return 2;
  }
  punctuate::arduino::Measure(episodes, first_seed);
}
