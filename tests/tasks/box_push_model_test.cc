// The kernel: its physics, its sonars, and its agreement with Box2D.
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <complex>
#include <tuple>

#include "core/statistics.h"
#include "learner/search/bit_strings.h"
#include "tasks/box_push/kernel.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/rigid_arena.h"
#include "tasks/box_push/rigid_simulator.h"
#include "tests/support/matchers.h"

namespace punctuate::box_push {
namespace {

std::array<Pose, 4> CornersOf(const Pose& square, float half_side) {
  const float along = half_side * (std::cos(square.heading) - std::sin(square.heading));
  const float across = half_side * (std::cos(square.heading) + std::sin(square.heading));
  return {{{square.x + along, square.y + across},
           {square.x - across, square.y + along},
           {square.x - along, square.y - across},
           {square.x + across, square.y - along}}};
}

// Negative outside the square.
float DepthIn(const Pose& point, const Pose& square, float half_side) {
  const std::complex<float> local =
      std::complex(point.x - square.x, point.y - square.y) * std::polar(1.0F, -square.heading);
  return half_side - std::max(std::abs(local.real()), std::abs(local.imag()));
}

class KernelTest : public testing::Test {
 protected:
  KernelTest() {
    // Out of reach, so that episodes go on against the walls.
    arena.reach_limit = HUGE_VALF;
    arena.goal.left = arena.goal.right = 9;
    // Each test brings in the flaws that it is about.
    abilities.steepest_echo = 1.57F;
    abilities.box_as_wall_rate = abilities.response_lag = 0;
  }

  void Quieten() {
    for (Motion& motion : abilities.motions) motion.speed_noise = motion.turn_noise = 0;
    abilities.box_miss_rate = abilities.wall_miss_rate = 0;
  }

  std::vector<Play> PlayAll(const Plan& plan, int episodes, uint64_t seed = 0,
                            decltype(&RunKernel) physics = RunKernel) const {
    std::vector<Job> jobs(episodes);
    for (int i = 0; i < episodes; ++i) jobs[i] = {&plan, &abilities, Derive(seed, i)};
    std::vector<Play> plays(episodes);
    std::atomic<size_t> next = 0;
    physics(arena, jobs, plays, next);
    return plays;
  }

  Play Repeat(Action action, int ticks, const Scene& start, uint64_t seed = 0) const {
    const std::vector<uint32_t> script(ticks, static_cast<uint32_t>(action));
    return PlayAll({.script = script, .start = start, .ticks = ticks, .want_trace = true}, 1,
                   seed)[0];
  }

  // A random controller that mostly heads for the box.
  static Plan Pusher(Random& random) {
    std::string bits = RandomBits(kControllerBits, random);
    for (int section = 0; section < kSections; ++section) {
      if (random.Chance(0.9)) bits[section * 6] = '1';
    }
    return {.rules = RulesFromText(bits.c_str()), .ticks = 600, .want_trace = true};
  }

  // The deepest that anything is inside anything else during a play.
  float DeepestOverlap(const Play& play) const {
    float deepest = 0;
    for (const Tick& tick : play.trace) {
      const auto& [robot, box] = tick.scene;
      if (!std::isfinite(robot.x + robot.y + robot.heading + box.x + box.y + box.heading)) return 9;
      const float robot_reach =
          std::max(std::abs(robot.x), std::abs(robot.y)) + arena.robot_half_side;
      deepest =
          std::max({deepest, robot_reach - arena.half_side, arena.Reach(box) - arena.half_side,
                    arena.robot_half_side - arena.DistanceToBox(robot, box)});
      if (arena.round_robot) continue;
      for (const Pose& corner : CornersOf(robot, arena.robot_half_side)) {
        deepest = std::max({deepest, DepthIn(corner, box, arena.box_half_side),
                            -DepthIn(corner, {}, arena.half_side)});
      }
      for (const Pose& corner : CornersOf(box, arena.box_half_side)) {
        deepest = std::max(deepest, DepthIn(corner, robot, arena.robot_half_side));
      }
    }
    return deepest;
  }

  Arena arena = Must(MakeArena({}));
  Abilities abilities = Must(MakeAbilities(arena, {}));
};

TEST_F(KernelTest, NothingPassesThroughAWallOrTheBox) {
  int against_a_wall = 0;
  EXPECT_TRUE(rc::check([&](uint64_t seed, bool fast, bool round, bool rough) {
    Random random(seed);
    arena.round_robot = round;
    arena.wall_friction = rough ? static_cast<float>(random.Uniform(0, 1)) : 0;
    abilities.motions[0].speed = fast ? static_cast<float>(random.Uniform(0.2, 0.58)) : 0.17F;
    abilities.motions[0].turn_rate = static_cast<float>(random.Uniform(-0.3, 0.3));
    abilities.motions[1].speed = static_cast<float>(random.Uniform(-0.1, 0.1));
    abilities.push_friction = std::min(static_cast<float>(random.Uniform(0, 1.5)), 1.0F);
    abilities.push_slip = static_cast<float>(random.Uniform(0, 0.5));
    for (const Play& play : PlayAll(Pusher(random), 20, seed)) {
      RC_ASSERT(DeepestOverlap(play) < (fast ? 0.006F : 0.001F));
      against_a_wall += arena.Reach(play.end.box) > arena.half_side - 1e-4 ? 1 : 0;
    }
  }));
  EXPECT_GT(against_a_wall, 200);
}

#ifndef PUNCTUATE_NO_BOX2D
TEST_F(KernelTest, NothingPassesThroughAnythingInBox2DEither) {
  Random random(1);
  for (int i = 0; i < 20; ++i) {
    // Box2D notices a contact after one step of 50 ms.
    EXPECT_LT(DeepestOverlap(PlayAll(Pusher(random), 1, i, RunRigidBodies)[0]), 0.011);
  }
}
#endif

TEST_F(KernelTest, ItsRecordAgreesWithTheRulesAndTheJudge) {
  EXPECT_TRUE(rc::check([&](uint64_t seed, bool clearance) {
    Random random(seed);
    v1::BoxPush options;
    options.set_goal(static_cast<v1::BoxPush::Goal>(random.Below(v1::BoxPush::Goal_ARRAYSIZE)));
    options.set_wall_clearance(clearance ? 0.25 : 0);
    arena = Must(MakeArena(options));
    const Plan plan = Pusher(random);
    for (const Play& play : PlayAll(plan, 5, seed)) {
      Play recounted;
      for (const Tick& tick : play.trace) {
        RC_ASSERT(tick.action == plan.rules.Decide(tick.section, tick.box_seen, tick.wall_seen));
        RC_ASSERT(arena.Judge(tick.scene.box) == Verdict::kPlaying);
        recounted.Record(arena, tick, false);
      }
      RC_ASSERT(play.completed == (arena.Judge(play.end.box) == Verdict::kCompleted));
      RC_ASSERT(play.ticks == 600 || arena.Judge(play.end.box) != Verdict::kPlaying);
      RC_ASSERT(play.ticks == recounted.ticks && play.forward_ticks == recounted.forward_ticks);
      RC_ASSERT(play.right_ticks == recounted.right_ticks);
      RC_ASSERT(std::abs(play.near_box_ticks - recounted.near_box_ticks) <= 1);
    }
  }));
}

// Alone, an episode is spared every stage that the kernel thinks it can do without. In a crowd, its
// neighbours bring those stages in, and move it from lane to lane.
TEST_F(KernelTest, AnEpisodeDependsOnNeitherItsNeighboursNorTheInstructionSet) {
  std::vector<Abilities> robots(7, abilities);
  robots[6].response_lag = 0.13F;
  robots[1].steepest_echo = 0.6F;
  robots[2].wall_range = 1.5F;
  robots[3].box_as_wall_rate = 0.1F;
  robots[4].response_lag = 0.03F;
  robots[5].push_slip = 0.2F;
  Random random(3);
  std::vector<Plan> plans(600);
  std::vector<Job> jobs(plans.size());
  for (size_t i = 0; i < plans.size(); ++i) {
    plans[i] = Pusher(random);
    plans[i].want_trace = i % 50 == 0;
    // The box starts a little way into a wall, and cannot leave it until the robot has gone.
    if (i % 7 == 0) plans[i].start = Scene{{0.553F, 1.143F, 3}, {0.925F, 0.8F, 0}};
    jobs[i] = {&plans[i], &robots[i % robots.size()], random.Bits()};
  }
  const auto outcomes = [&](size_t crowd) {
    std::vector<Play> plays(jobs.size());
    for (size_t first = 0; first < jobs.size(); first += crowd) {
      std::atomic<size_t> next = first;
      RunKernel(arena, std::span(jobs).first(first + crowd), plays, next);
    }
    std::vector<std::tuple<bool, int, int, int, int, std::array<uint32_t, 6>>> all;
    all.reserve(plays.size());
    for (const Play& play : plays) {
      all.emplace_back(play.completed, play.ticks, play.forward_ticks, play.right_ticks,
                       play.near_box_ticks, std::bit_cast<std::array<uint32_t, 6>>(play.end));
    }
    return all;
  };

  const int64_t supported = hwy::SupportedTargets();
  Arena smooth_disc = arena;
  smooth_disc.round_robot = smooth_disc.ellipsoid = true;
  smooth_disc.wall_friction = 0;
  for (const Arena& each : {Arena(arena), smooth_disc, Must(MakeArena({}))}) {
    arena = each;
    const auto alone = outcomes(1);
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_NEON}) {
      if ((supported & target) == 0) continue;
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(outcomes(20), alone) << KernelTarget();
      EXPECT_EQ(outcomes(jobs.size()), alone) << KernelTarget();
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_F(KernelTest, EachActionHasItsOwnMotionAndNoise) {
  const Scene start{{-1, -1, 0}, {0.5F, 0.5F, 0}};
  abilities.motions[2] = {.speed = 0, .turn_rate = -0.5F, .turn_noise = 0.2F};
  Sample forward;
  Sample left;
  Sample right;
  for (int seed = 0; seed < 1000; ++seed) {
    forward.Add(Repeat(Action::kForward, 25, start, seed).end.robot.x + 1);
    left.Add(Repeat(Action::kLeft, 16, start, seed).end.robot.heading);
    right.Add(Repeat(Action::kRight, 25, start, seed).end.robot.heading);
  }
  // Noise adds up over n ticks as sqrt(n) * 0.1 s.
  EXPECT_NEAR(forward.mean(), 0.17 * 2.5, 0.001);
  EXPECT_NEAR(forward.Deviation(), 0.0085 * 0.5, 0.0004);
  EXPECT_NEAR(left.mean(), 1.2 * 1.6, 0.003);
  EXPECT_NEAR(left.Deviation(), 0.06 * 0.4, 0.002);
  EXPECT_NEAR(right.mean(), -0.5 * 2.5, 0.01);
  EXPECT_NEAR(right.Deviation(), 0.2 * 0.5, 0.008);
}

TEST_F(KernelTest, LagDelaysEachAction) {
  Quieten();
  abilities.response_lag = 0.05F;
  EXPECT_NEAR(Repeat(Action::kLeft, 10, {{-1, -1, 0}, {}}).end.robot.heading, 1.2 * 0.95, 1e-4);
  abilities.response_lag = 0.17F;
  EXPECT_NEAR(Repeat(Action::kLeft, 10, {{-1, -1, 0}, {}}).end.robot.heading, 1.2 * 0.83, 1e-4);
}

TEST_F(KernelTest, SonarsSeeWhatLiesInTheirBeams) {
  Quieten();
  // Searches a fine grid of the beam, grown or shrunk by a margin.
  const auto beam_holds = [&](Pose robot, float range, float margin, const auto& inside) {
    robot.x += arena.robot_half_side * std::cos(robot.heading);
    robot.y += arena.robot_half_side * std::sin(robot.heading);
    for (int ray = -60; ray <= 60; ++ray) {
      const float angle = robot.heading + (abilities.beam_width / 2 + margin) * ray / 60;
      for (int step = 1; step <= 200; ++step) {
        const float far = (range + margin) * step / 200;
        if (inside(Pose{robot.x + far * std::cos(angle), robot.y + far * std::sin(angle)}))
          return true;
      }
    }
    return false;
  };
  Random random(5);
  int boxes = 0;
  int walls = 0;
  for (int i = 0; i < 400; ++i) {
    abilities.beam_width = static_cast<float>(random.Uniform(0.05, 1.8));
    // Some reach the walls beyond the arena's centre.
    abilities.wall_range = i % 4 == 0 ? 1.8F : 0.45F;
    const Scene scene = arena.Place(random);
    const Tick tick = Repeat(Action::kLeft, 1, scene).trace[0];
    const auto in_box = [&](const Pose& at) { return arena.DistanceToBox(at, scene.box) == 0; };
    const auto in_wall = [&](const Pose& at) {
      return std::max(std::abs(at.x), std::abs(at.y)) >= arena.half_side;
    };
    EXPECT_EQ(beam_holds(scene.robot, 1.2F, tick.box_seen ? 0.02F : 0, in_box), tick.box_seen) << i;
    EXPECT_EQ(beam_holds(scene.robot, abilities.wall_range, tick.wall_seen ? 0.02F : 0, in_wall),
              tick.wall_seen)
        << i;
    boxes += tick.box_seen ? 1 : 0;
    walls += tick.wall_seen ? 1 : 0;
  }
  EXPECT_GT(std::min(boxes, walls), 50);
}

TEST_F(KernelTest, EchoesAreMissedAtTheirRatesAndAWallIsSeenOverTheBox) {
  abilities.motions[0] = {};
  abilities.wall_range = 1;
  abilities.box_miss_rate = 0.15F;
  abilities.wall_miss_rate = 0.4F;
  Sample box;
  Sample wall;
  for (const Tick& tick : Repeat(Action::kForward, 20000, {{0.3F, 0, 0}, {0.8F, 0, 0}}).trace) {
    box.Add(tick.box_seen ? 1 : 0);
    wall.Add(tick.wall_seen ? 1 : 0);
  }
  EXPECT_NEAR(box.mean(), 0.85, 0.01);
  EXPECT_NEAR(wall.mean(), 0.6, 0.015);
}

TEST_F(KernelTest, SlantedSurfacesGiveNoEchoAndANearBoxCanPassForAWall) {
  Quieten();
  abilities.steepest_echo = 0.5F;
  // Half of the beam adds 0.175 rad.
  const auto sees = [&](float slant) {
    return Repeat(Action::kLeft, 1, {{0.9F, -0.5F, slant}, {0, 0.5F, 0}}).trace[0];
  };
  EXPECT_TRUE(sees(0.65F).wall_seen);
  EXPECT_FALSE(sees(0.7F).wall_seen);
  const auto hears_box = [&](float slant) {
    return Repeat(Action::kLeft, 1, {{-0.45F, -0.15F, slant}, {0, 0, 0}}).trace[0].box_seen;
  };
  EXPECT_TRUE(hears_box(0.65F));
  EXPECT_FALSE(hears_box(0.7F));

  abilities.motions[0] = {};
  abilities.box_as_wall_rate = 0.25F;
  for (const auto& [x, rate] : {std::pair{-0.5F, 0.25}, {-1.0F, 0.0}}) {
    Sample mistaken;
    for (const Tick& tick : Repeat(Action::kForward, 10000, {{x, 0, 0}, {0, 0, 0}}).trace) {
      ASSERT_NE(tick.box_seen, tick.wall_seen);
      mistaken.Add(tick.wall_seen ? 1 : 0);
    }
    EXPECT_NEAR(mistaken.mean(), rate, 0.015);
  }
}

TEST_F(KernelTest, ASquarePushMovesTheBoxStraightLessItsSlipUntilTheWall) {
  Quieten();
  const Scene touching{{-0.381F, 0, 0}, {0, 0, 0}};
  EXPECT_NEAR(Repeat(Action::kForward, 20, touching).end.box.x, 0.34, 1e-3);
  const Scene end = Repeat(Action::kForward, 100, touching).end;
  EXPECT_NEAR(end.box.x, 1.2192 - 0.3048, 1e-4);
  EXPECT_NEAR(end.robot.x, end.box.x - 0.381, 1e-4);
  abilities.push_slip = 0.3F;
  EXPECT_NEAR(Repeat(Action::kForward, 20, touching).end.box.x, 0.34 * 0.7, 1e-3);
}

TEST_F(KernelTest, AFlatFrontKeepsTheBoxSquareWhereADiscLosesIt) {
  Quieten();
  const Scene off_centre{{-0.39F, 0.05F, 0}, {0, 0, 0}};
  EXPECT_NEAR(Repeat(Action::kForward, 40, off_centre).end.box.heading, 0, 1e-3);
  arena.round_robot = true;
  EXPECT_LT(Repeat(Action::kForward, 40, off_centre).end.box.heading, -0.3);
}

TEST_F(KernelTest, AWallHoldsARobotWithinItsFrictionConeAndJamsOneThatMeetsItSquarely) {
  Quieten();
  const auto slide = [&](float slant) {
    const float x = arena.half_side - arena.robot_half_side * (std::cos(slant) + std::sin(slant));
    return Repeat(Action::kForward, 10, {{x, 0, slant}, {-0.8F, 0, 0}}).end.robot.y;
  };
  EXPECT_NEAR(slide(0.3F), 0, 1e-4);
  EXPECT_NEAR(slide(0.8F), 0.17 * (std::sin(0.8) - 0.4 * std::cos(0.8)), 1e-3);
  const Scene flush{{arena.half_side - arena.robot_half_side, 0, 0}, {-0.8F, 0, 0}};
  EXPECT_EQ(Repeat(Action::kLeft, 10, flush).end.robot.heading, 0);
  arena.wall_friction = 0;
  EXPECT_NEAR(slide(0.3F), 0.17 * std::sin(0.3), 1e-3);
  EXPECT_NEAR(Repeat(Action::kLeft, 10, flush).end.robot.heading, 1.2, 1e-3);
}

// The tolerance that docs/box-pushing.md states.
#ifndef PUNCTUATE_NO_BOX2D
TEST_F(KernelTest, AgreesWithBox2DOnSimplePushes) {
  Quieten();
  const Scene starts[] = {{{-0.45F, 0, 0}, {0, 0, 0}},        {{-0.45F, 0.05F, 0}, {0, 0, 0}},
                          {{-0.45F, -0.12F, 0}, {0, 0, 0}},   {{-0.45F, 0.25F, 0}, {0, 0, 0}},
                          {{-0.45F, -0.1F, 0.3F}, {0, 0, 0}}, {{-0.5F, 0, 0}, {0, 0, 0.3F}},
                          {{0.3F, 0, 0}, {0.78F, 0, 0.15F}},  {{0.7F, -0.46F, 1.3F}, {0.9F, 0, 0}}};
  for (const bool round : {false, true}) {
    arena.round_robot = round;
    for (const Scene& start : starts) {
      RigidArena bodies(arena, start, {});
      for (int tick = 0; tick < 20; ++tick) bodies.Drive(0.17F, 0, kTickSeconds);
      const Pose theirs = bodies.scene().box;
      const Pose ours = Repeat(Action::kForward, 20, start).end.box;
      SCOPED_TRACE(testing::Message() << "start " << &start - starts << ", round " << round);
      EXPECT_GT(std::hypot(ours.x - start.box.x, ours.y - start.box.y), 0.1);
      EXPECT_LT(std::hypot(ours.x - theirs.x, ours.y - theirs.y), 0.035);
      EXPECT_NEAR(ours.heading, theirs.heading, 0.11);
    }
  }
}

TEST_F(KernelTest, ScoresAHandWrittenRuleAsBox2DDoesUnderThePapersRules) {
  v1::BoxPush options;
  options.set_wall_clearance(0);
  arena = Must(MakeArena(options));
  abilities = Must(MakeAbilities(arena, options.robot()));
  const Plan seeker{
      .rules = RulesFromText("1000001000001000001000001000001000001000001000001000000000000000"),
      .ticks = 600};
  const auto completed = [&](int episodes, decltype(&RunKernel) physics) {
    return static_cast<double>(
               std::ranges::count_if(PlayAll(seeker, episodes, 1, physics), &Play::completed)) /
           episodes;
  };
  EXPECT_NEAR(completed(10000, RunKernel) / completed(1000, RunRigidBodies), 1, 0.15);
}
#endif

}  // namespace
}  // namespace punctuate::box_push
