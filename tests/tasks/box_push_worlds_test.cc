// The gaps, and the model and simulated robot as worlds.
#include <rapidcheck.h>

#include <cmath>

#include "core/evaluation.h"
#include "core/statistics.h"
#include "tasks/box_push/gaps.h"
#include "tasks/box_push/task.h"
#include "tests/support/matchers.h"

namespace punctuate::box_push {
namespace {

TEST(Gaps, SkewTheModelWithinTheirRanges) {
  EXPECT_TRUE(rc::check([](uint64_t seed, bool large) {
    const Gap gap = Must(MakeGap(large ? "large" : "worn", {}, seed));
    for (const double ratio : {gap.model.forward_speed() / 0.17, gap.model.left_turn_rate() / 1.2,
                               gap.model.box_range() / 1.2, gap.model.wall_range() / 0.45}) {
      RC_ASSERT(std::abs(ratio - 1) >= (large ? 0.25 : 0.1) &&
                std::abs(ratio - 1) <= (large ? 0.75 : 0.3));
    }
    RC_ASSERT(gap.model.right_turn_rate() == gap.model.left_turn_rate());
  }));
  EXPECT_EQ(Must(MakeGap("none", {}, 1)).model.forward_speed(), 0.17);
}

TEST(Gaps, HarmTheRobotAsNamed) {
  const v1::BoxPushRobot worn = Must(MakeGap("worn", {}, 1)).RobotAt(0);
  EXPECT_EQ(std::abs(worn.forward_veer()), 0.15);
  EXPECT_DOUBLE_EQ(worn.right_turn_rate(), 0.72);
  EXPECT_EQ(worn.box_miss_rate(), 0.15);
  EXPECT_GT(worn.push_slip(), 0);
  const v1::BoxPushRobot damaged = Must(MakeGap("Damaged", {}, 1)).RobotAt(0);
  EXPECT_EQ(std::abs(damaged.forward_veer()), 0.3);
  EXPECT_DOUBLE_EQ(damaged.right_turn_rate(), 0.36);
  EXPECT_EQ(damaged.box_range(), 0.4);

  const Gap breaks = Must(MakeGap("breaks", {}, 1));
  EXPECT_EQ(breaks.RobotAt(1799).box_range(), 1.2);
  EXPECT_EQ(breaks.RobotAt(1800).SerializeAsString(), damaged.SerializeAsString());
  const Gap battery = Must(MakeGap("battery", {}, 1));
  EXPECT_NEAR(battery.RobotAt(7199).forward_speed(), 0.17 * 0.6, 1e-4);
  EXPECT_DOUBLE_EQ(battery.RobotAt(7200 + 3600).left_turn_rate(), 1.2 * 0.8);
}

class WorldsTest : public testing::Test {
 protected:
  WorldsTest() {
    std::string bits;
    for (int section = 0; section < kSections; ++section) bits += "100000";
    trial.mutable_controller()->set_bits(bits + "0000000000");
    trial.set_episodes(1);
  }

  std::unique_ptr<Task> TaskWith(const std::string& gap) {
    experiment.set_gap(gap);
    return Must(box_push::MakeTask(experiment));
  }
  std::vector<v1::Episode> EpisodesOn(World& world) const {
    std::vector<v1::Episode> episodes;
    const auto keep = [&](const v1::Event& event) {
      episodes.push_back(event.episode());
      return absl::OkStatus();
    };
    EXPECT_OK(world.Run(batch, keep, {}));
    return episodes;
  }

  v1::Experiment experiment;
  v1::Batch batch;
  v1::Trial& trial = *batch.add_trials();
};

// Progress toward a wall depends on the box's last heading, which other goals can do without.
TEST_F(WorldsTest, ATraceChangesNoMeasurementOfTheModel) {
  trial.set_episodes(20);
  for (const v1::BoxPush::Goal goal : {v1::BoxPush::ANY_WALL, v1::BoxPush::ANY_CORNER}) {
    experiment.MutableExtension(v1::box_push)->set_goal(goal);
    const std::unique_ptr<World> model = TaskWith("none")->MakeModel(true);
    trial.set_want_trace(false);
    const std::vector<v1::Episode> plain = EpisodesOn(*model);
    trial.set_want_trace(true);
    std::vector<v1::Episode> traced = EpisodesOn(*model);
    for (size_t i = 0; i < plain.size(); ++i) {
      traced[i].clear_trace();
      traced[i].clear_start();
      EXPECT_EQ(traced[i].DebugString(), plain[i].DebugString());
    }
  }
}

TEST_F(WorldsTest, AGapSkewsTheModelOnlyBesideASimulatedRobot) {
  EXPECT_NE(TaskWith("large")->MakeModel(true)->Describe().parameters(0).value(), 0.17);
  EXPECT_EQ(TaskWith("large")->MakeModel(false)->Describe().parameters(0).value(), 0.17);
}

TEST_F(WorldsTest, WithNoGapTheRobotIsTheModelAndChargesItsTime) {
  trial.set_episodes(50);
  const auto model = EpisodesOn(*TaskWith("none")->MakeModel(true));
  const auto robot = EpisodesOn(*TaskWith("none")->MakeSimulatedRobot());
  const double reset = experiment.GetExtension(v1::box_push).simulation().reset_time();
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(robot[i].start_size(), 6);
    EXPECT_EQ(robot[i].score(), model[i].score());
    EXPECT_DOUBLE_EQ(robot[i].robot_seconds(), model[i].steps() * 0.1 + reset);
  }
}

TEST_F(WorldsTest, ARobotOnABatterySlowsWithItsClock) {
  const v1::Episode fresh = EpisodesOn(*TaskWith("battery")->MakeSimulatedRobot())[0];
  batch.set_robot_state("3600000");
  EXPECT_NE(EpisodesOn(*TaskWith("battery")->MakeSimulatedRobot())[0].measurements(3),
            fresh.measurements(3));
}

TEST_F(WorldsTest, ARobotsTraceIsTheTruthThroughACamera) {
  trial.set_want_trace(true);
  trial.set_episodes(10);
  const auto truth = EpisodesOn(*TaskWith("none")->MakeModel(true));
  const auto seen = EpisodesOn(*TaskWith("none")->MakeSimulatedRobot());
  Sample error;
  Sample dropouts;
  for (int i = 0; i < 10; ++i) {
    const auto& values = seen[i].trace().values();
    ASSERT_EQ(values.size(), (seen[i].steps() + 1) * 11);
    for (int row = 0; row < values.size() - 11; row += 11) {
      dropouts.Add(std::isnan(values[row + 1]) ? 1 : 0);
      if (!std::isnan(values[row + 1]))
        error.Add(values[row + 1] - truth[i].trace().values(row + 1));
      ASSERT_EQ(values[row + 10], truth[i].trace().values(row + 10));
    }
  }
  EXPECT_NEAR(dropouts.mean(), 0.02, 0.01);
  // 2 mm of noise, and 20 ms of lag at up to 0.17 m/s.
  EXPECT_NEAR(error.Deviation(), 0.003, 0.0007);
}

TEST_F(WorldsTest, TheModelReplaysAScriptFromAStartWithOtherParameters) {
  const auto model = TaskWith("none")->MakeModel(true);
  for (const v1::Quantity& parameter : model->Describe().parameters()) {
    trial.add_parameters(parameter.name() == "forward_speed" ? 0.3 : parameter.value());
  }
  for (const double value : {-1.0, -1.0, 0.0, 0.0, 0.0, 0.0}) trial.add_start(value);
  trial.mutable_script()->Resize(50, 0);
  trial.set_seconds(2);
  trial.set_want_trace(true);
  const v1::Episode episode = EpisodesOn(*model)[0];
  EXPECT_EQ(episode.steps(), 20);
  // The first tick goes to the lag.
  EXPECT_NEAR(episode.trace().values(20 * 11 + 1), -1 + 0.3 * 1.9, 0.02);

  trial.set_script(0, 3);
  EXPECT_THAT(Evaluate(*model, batch), FailsWith("a script's actions"));
  trial.set_script(0, 0);
  trial.set_start(0, -1.3);
  EXPECT_THAT(Evaluate(*model, batch), FailsWith("in a wall"));
}

}  // namespace
}  // namespace punctuate::box_push
