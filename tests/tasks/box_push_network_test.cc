// Networks as box-pushing controllers.
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <cmath>
#include <numbers>

#include "core/evaluation.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/pilot.h"
#include "tasks/box_push/task.h"
#include "tests/support/matchers.h"

namespace punctuate::box_push {
namespace {

class NetworkTest : public testing::Test {
 protected:
  NetworkTest() {
    experiment.set_gap("none");
    options.set_controller(v1::BoxPush::NETWORK);
  }

  // Of any shape that the encoding allows.
  static v1::Policy AnyPolicy(Random& random) {
    v1::Policy policy;
    policy.set_tick(0.1);
    const bool reads = random.Chance(0.8);
    for (int i = 0; reads && i < kNetworkInputs; ++i) {
      policy.add_offsets(random.Uniform(-0.3, 0.3));
      policy.add_scales(random.Uniform(0.5, 2));
    }
    for (int i = reads ? random.Below(5) / 3 : 2; i > 0; --i) {
      policy.add_frequencies(random.Uniform(0.05, 2));
    }
    int inputs = policy.scales_size() + 2 * policy.frequencies_size();
    for (int layers = 1 + random.Below(3); layers > 0; --layers) {
      const int units = layers == 1 ? 1 : 1 + random.Below(24);
      v1::Policy::Layer& layer = *policy.add_layers();
      layer.set_units(units);
      for (int i = 0; i < units * (inputs + 1); ++i)
        layer.add_weights(random.Normal() / std::sqrt(inputs));
      inputs = units;
    }
    policy.add_lows(random.Chance(0.7) ? -1 : random.Uniform(-1, 0.5));
    policy.add_highs(random.Chance(0.7) ? 1 : random.Uniform(policy.lows(0), 1));
    return policy;
  }

  static v1::Trial TrialOf(const v1::Policy& policy, uint64_t seed, int episodes) {
    v1::Trial trial;
    *trial.mutable_controller()->mutable_policy() = policy;
    trial.set_seed(seed);
    trial.set_episodes(episodes);
    trial.set_seconds(15);
    return trial;
  }

  std::vector<v1::Episode> OnTheModel(std::span<const v1::Trial> trials) const {
    v1::Batch batch;
    batch.mutable_trials()->Add(trials.begin(), trials.end());
    std::vector<v1::Episode> episodes;
    const auto keep = [&](const v1::Event& event) {
      episodes.push_back(event.episode());
      return absl::OkStatus();
    };
    EXPECT_OK(Must(box_push::MakeTask(experiment))->MakeModel(true)->Run(batch, keep, {}));
    return episodes;
  }

  v1::Experiment experiment;
  v1::BoxPush& options = *experiment.MutableExtension(v1::box_push);
};

TEST_F(NetworkTest, TheKernelDecidesAsTheExecutorsPilotDoes) {
  options.mutable_simulation()->set_camera_position_noise(0);
  options.mutable_simulation()->set_camera_heading_noise(0);
  options.mutable_simulation()->set_camera_dropout_rate(0);
  Random random(1);
  int differing = 0;
  std::array<int, kActions> taken{};
  for (int i = 0; i < 100; ++i) {
    options.set_network_delay(1 + i % 8);
    options.set_goal(static_cast<v1::BoxPush::Goal>(i % v1::BoxPush::Goal_ARRAYSIZE));
    v1::Trial trial = TrialOf(AnyPolicy(random), i, 1);
    trial.set_want_trace(true);
    Pilot pilot(Must(MakeArena(options)), trial.controller().policy());
    for (const Tick& tick : ReadTicks(OnTheModel({&trial, 1})[0].trace())) {
      pilot.Decide(tick.scene, tick.box_seen, tick.wall_seen);
      ++taken[static_cast<int>(tick.action)];
      if (pilot.Due() == tick.action) continue;
      ++differing;
      break;
    }
  }
  // Floats and doubles may fall on two sides of a threshold.
  EXPECT_LE(differing, 3);
  EXPECT_GT(std::ranges::min(taken), 1000);
}

TEST_F(NetworkTest, AnEpisodeDependsOnNeitherItsNeighboursNorTheInstructionSet) {
  Random random(2);
  std::vector<v1::Trial> trials;
  for (int shape = 0; shape < 6; ++shape) {
    const v1::Policy form = AnyPolicy(random);
    for (int i = 0; i < 20; ++i) {
      std::vector<double> numbers = NumbersOf(form);
      for (double& number : numbers) number *= random.Uniform(0, 2);
      trials.push_back(TrialOf(WithNumbers(form, numbers), random.Bits(), 5));
      trials.back().set_seconds(random.Uniform(5, 20));
    }
  }
  std::string alone;
  for (const v1::Trial& trial : trials) {
    for (const v1::Episode& episode : OnTheModel({&trial, 1})) alone += episode.SerializeAsString();
  }
  const int64_t supported = hwy::SupportedTargets();
  for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_NEON}) {
    if ((supported & target) == 0) continue;
    hwy::SetSupportedTargetsForTest(target);
    std::string together;
    for (const v1::Episode& episode : OnTheModel(trials)) together += episode.SerializeAsString();
    EXPECT_TRUE(together == alone) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

// The order and the scales that docs/box-pushing.md states. A stored network depends on them.
TEST_F(NetworkTest, ItsInputsAreAsDocumented) {
  const Arena arena = Must(MakeArena(options));
  // The robot faces up, 0.1 m from the left wall. The box is to its right, and is wanted at
  // (0.4826, 0.4826), which is 0.4 m along and 0.3 m up.
  const Scene scene{{-1.1192F, 0.1826F, std::numbers::pi_v<float> / 2}, {0.0826F, 0.1826F, 0}};
  constexpr float kSide = 0.6096F;
  constexpr uint32_t kRightRightForward = 0b00'10'10;
  const float wall = 2 - 4 * 0.1F / kSide;
  const float leeway = 0.9692F - 0.1826F - kSide / 2;
  EXPECT_THAT(
      NetworkInputs(arena, scene, true, false, kRightRightForward),
      testing::Pointwise(testing::FloatNear(1e-3F),
                         std::vector<float>{0, -1, 0.6F, -0.8F, 0, -1, 0, wall, 0.8F, -0.6F, 0,
                                            0.6F, 1.2018F / kSide - 1, 0.5F / kSide - 0.5F,
                                            1 - 2 * leeway / kSide, 1, 0, -2.0F / 3}));
}

TEST_F(NetworkTest, ALostFrameRepeatsTheLastDecision) {
  options.mutable_simulation()->set_camera_dropout_rate(1);
  v1::Trial trial = TrialOf(BlankNetwork(NetworkEncoding(), 0), 1, 1);
  // A blank network goes forward, if it ever sees anything.
  EXPECT_EQ(OnTheModel({&trial, 1})[0].measurements(1), 0);
  options.mutable_simulation()->set_camera_dropout_rate(0);
  EXPECT_GT(OnTheModel({&trial, 1})[0].measurements(1), 0.9);
}

TEST_F(NetworkTest, ACompletionHasAHigherShapedScoreThanAnyFailure) {
  const Arena arena = Must(MakeArena(options));
  EXPECT_TRUE(rc::check([&](uint64_t seed) {
    Random random(seed);
    const auto shaped = [&](const Play& play) {
      v1::Episode episode;
      Score(arena, play, &episode);
      return *episode.measurements().rbegin();
    };
    const Play failed{.ticks = 600, .start = arena.Place(random), .end = arena.Place(random)};
    const Play barely{
        .completed = true, .ticks = 600, .start = failed.start, .end = {{}, {0.41F, 0.66F, 0}}};
    RC_ASSERT(shaped(barely) > shaped(failed));
  }));
}

TEST_F(NetworkTest, OscillatorsAreRefused) {
  experiment.mutable_controller()->set_form(v1::ControllerOptions::OSCILLATORS);
  EXPECT_THAT(std::string(box_push::MakeTask(experiment).status().message()),
              ::testing::HasSubstr("a clock alone cannot find the box"));
}

TEST_F(NetworkTest, OneThatTheKernelCannotHoldIsRefused) {
  v1::Batch batch;
  *batch.add_trials() = TrialOf(BlankNetwork(NetworkEncoding(), 1000), 1, 1);
  const auto model = Must(box_push::MakeTask(experiment))->MakeModel(true);
  EXPECT_THAT(Evaluate(*model, batch), FailsWith("at most 20000 weights"));
}

}  // namespace
}  // namespace punctuate::box_push
