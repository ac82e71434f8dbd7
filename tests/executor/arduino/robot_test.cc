// The hardware robot, as a program, in the virtual colony.
#include <atomic>
#include <fstream>

#include "colony/testbed/testbed.h"
#include "core/config.h"
#include "executor/robots/arduino/arduino_robot.h"
#include "learner/remote/remote_world.h"
#include "punctuate/v1/rig.pb.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/pilot.h"
#include "tests/executor/arduino/testbed_helpers.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"
#include "tests/support/world_contract.h"

namespace punctuate::arduino {
namespace {

using testing::HasSubstr;

constexpr int kTraceColumns = 11;
constexpr char kAlwaysForward[] =
    "0000000000000000000000000000000000000000000000000000001111111110";

absl::StatusOr<std::unique_ptr<World>> Lease(const Testbed& testbed,
                                             const v1::Experiment& experiment = {}) {
  v1::LeaseRequest request;
  request.set_token("test");
  request.set_run_id("test");
  *request.mutable_experiment() = experiment;
  return ConnectToExecutor({testbed.executor_address()}, request, {});
}

v1::Batch OneEpisode(const char* controller, const std::vector<double>& start = {}) {
  v1::Batch batch;
  v1::Trial& trial = *batch.add_trials();
  trial.set_episodes(1);
  trial.set_want_trace(true);
  trial.mutable_controller()->set_bits(controller);
  trial.mutable_start()->Add(start.begin(), start.end());
  return batch;
}

std::vector<v1::Event> EventsOf(World& robot, const v1::Batch& batch,
                                const std::function<void(const v1::Event&)>& react = nullptr,
                                const std::stop_token& stop = {}) {
  std::vector<v1::Event> events;
  const auto keep = [&](const v1::Event& event) {
    if (react) react(event);
    events.push_back(event);
    return absl::OkStatus();
  };
  const absl::Status status = robot.Run(batch, keep, stop);
  EXPECT_TRUE(status.ok() || stop.stop_requested()) << status;
  return events;
}

TEST(ArduinoRobotTest, KeepsTheExecutorContract) {
  Testbed testbed;
  const std::string experiment = testbed.folder() + "/short.yaml";
  std::ofstream(experiment) << "box_push: {episode_time: 2s, wall_clearance: 0.25}\n";
  const Finished check = RunToEnd({ProgramPath("punctuate"), "check", testbed.executor_address(),
                                   "--experiment", experiment, "--quick", "--yes"},
                                  testbed.folder());
  EXPECT_EQ(check.status, 0) << check.out << check.err;
}

TEST(ArduinoRobotTest, SteersByANetworkWithTheModelsDelay) {
  v1::Experiment experiment;
  v1::BoxPush& task = *experiment.MutableExtension(v1::box_push);
  task.set_controller(v1::BoxPush::NETWORK);
  // It heads for the box, whose bearing to the left is the second input.
  v1::Policy chaser = BlankNetwork(box_push::NetworkEncoding(), 0);
  chaser.mutable_layers(0)->set_weights(1, 2);
  v1::Batch batch = OneEpisode("", {-0.8, 0.3, -1.5, 0, 0, 0});
  *batch.mutable_trials(0)->mutable_controller()->mutable_policy() = chaser;
  batch.mutable_trials(0)->set_seconds(8);
  Testbed testbed;
  const v1::Episode episode = EventsOf(*Must(Lease(testbed, experiment)), batch).back().episode();
  ASSERT_EQ(episode.outcome(), v1::Episode::SCORED) << episode.reason();
  EXPECT_GT(episode.measurements(4), 0.15) << "the box's travel";

  box_push::Pilot pilot(Must(box_push::MakeArena(task)), chaser);
  int changes = 0;
  auto last = box_push::kFirstAction;
  for (const box_push::Tick& tick : box_push::ReadTicks(episode.trace())) {
    pilot.Decide(tick.scene, tick.box_seen, tick.wall_seen);
    EXPECT_EQ(pilot.Due(), tick.action);
    changes += std::exchange(last, tick.action) != tick.action ? 1 : 0;
  }
  EXPECT_GE(changes, 2);
}

TEST(ArduinoRobotTest, RunsAProbeFromAGivenStartAndTracesIt) {
  Testbed testbed;
  v1::Batch batch = OneEpisode("", {-0.8, 0.6, 0, 0.1, -0.1, 0.3});
  for (int tick = 0; tick < 30; ++tick) batch.mutable_trials(0)->add_script(tick / 10);
  const std::vector<v1::Event> events = EventsOf(*Must(Lease(testbed)), batch);
  ASSERT_EQ(events.size(), 31);
  const v1::Episode& episode = events.back().episode();
  ASSERT_EQ(episode.outcome(), v1::Episode::SCORED) << episode.reason();
  EXPECT_GT(episode.robot_seconds(), 3 + 5) << "the reset counts";
  ASSERT_EQ(episode.trace().values_size(), 31 * kTraceColumns);
  const auto value = [&](int row, int column) {
    return episode.trace().values(row * kTraceColumns + column);
  };
  for (const int column : {1, 2, 4, 5}) {
    EXPECT_NEAR(value(0, column), batch.trials(0).start(column - 1), 0.04);
  }
  ASSERT_EQ(episode.start_size(), 6);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(episode.start(i), value(0, i + 1));
  for (int row = 0; row < 30; ++row) {
    EXPECT_EQ(value(row, 10), row / 10);
    EXPECT_EQ(events[row].live().values(10), row / 10);
    EXPECT_EQ(value(row, 7), 0) << "the top left section";
  }
  EXPECT_NEAR(value(10, 1) - value(0, 1), 0.17, 0.025);
  EXPECT_NEAR(value(20, 3) - value(10, 3), 1.2, 0.2);
  EXPECT_NEAR(value(30, 3) - value(20, 3), -1.2, 0.3);
}

TEST(ArduinoRobotTest, AWallEndsTheEpisodeEarlyButDeadWheelsVoidIt) {
  Testbed testbed;
  const std::unique_ptr<World> robot = Must(Lease(testbed));
  v1::Batch batch = OneEpisode(kAlwaysForward, {0.9, 0.9, 0.7, 0, 0, 0});
  const v1::Episode blocked = EventsOf(*robot, batch).back().episode();
  EXPECT_EQ(blocked.outcome(), v1::Episode::SCORED) << blocked.reason();
  EXPECT_EQ(blocked.score(), 0);
  // It may slide along a wall for a while before it jams. The whole episode is 600 ticks.
  EXPECT_THAT(blocked.steps(), testing::AllOf(testing::Gt(100), testing::Lt(600)));

  testbed.Watch([](EmulatedRig& rig, const GroundTruth& truth) {
    rig.faults().set_stuck_robot(truth.ticks() == 3);
    return truth.ticks() == 3;
  });
  batch.mutable_trials(0)->set_id(1);
  const v1::Episode dead = EventsOf(*robot, batch).back().episode();
  EXPECT_EQ(dead.outcome(), v1::Episode::VOID);
  EXPECT_THAT(dead.reason(), HasSubstr("the wheels do not turn"));
}

TEST(ArduinoRobotTest, AsksForHelpOnceAndWaitsWithoutMovingOrCharging) {
  Testbed testbed;
  testbed.StartExecutor({"--set", "arduino.help_command=cat >>notified"});
  testbed.Inject("corner_box=true");
  const std::shared_ptr<std::atomic<bool>> turned = WatchWheels(testbed);
  const std::unique_ptr<World> robot = Must(Lease(testbed));
  v1::Batch batch = OneEpisode(colony::kSeekAndPush);
  batch.mutable_trials(0)->set_seconds(1);

  const std::stop_source stop;
  const std::string reason =
      EventsOf(
          *robot, batch, [&](const v1::Event&) { stop.request_stop(); }, stop.get_token())
          .front()
          .help();
  EXPECT_THAT(reason, HasSubstr("cannot get behind the box"));

  const auto help_after_a_minute = [&](const v1::Event& event) {
    if (event.help().empty()) return;
    testbed.Watch(
        [&, asked = std::optional<double>()](EmulatedRig& rig, const GroundTruth&) mutable {
          if (!asked) asked = rig.now();
          if (rig.now() < *asked + 60) return false;
          EXPECT_FALSE(*turned);
          rig.faults().set_tidy(true);
          return true;
        });
  };
  const std::vector<v1::Event> events = EventsOf(*robot, batch, help_after_a_minute);
  ASSERT_GT(events.size(), 2);
  EXPECT_EQ(events[0].help(), reason);
  EXPECT_TRUE(events[1].has_help() && events[1].help().empty());
  EXPECT_EQ(events.back().episode().outcome(), v1::Episode::SCORED);
  EXPECT_LT(events.back().episode().robot_seconds(), 60);
  const std::string notified = testbed.folder() + "/notified";
  EXPECT_TRUE(Eventually([&] { return !ReadFile(notified).empty(); }));
  EXPECT_EQ(ReadFile(notified), reason + "\n");
}

// In this process, so that the colony's time cannot run on while the stop is on its way.
TEST(ArduinoRobotTest, AStopOrAFailedSinkHaltsTheWheelsAtOnce) {
  Testbed testbed;
  testbed.executor.reset();
  v1::Rig rig;
  ASSERT_OK(ConfigReader(&rig).ReadFile(testbed.folder() + "/rig.yaml"));
  rig.mutable_arduino()->set_camera(testbed.camera->AwaitLog(kListeningOn));
  v1::Experiment experiment;
  const std::unique_ptr<Robot> robot = Must(OpenArduinoRobot(rig, "", &experiment, {}));
  const std::unique_ptr<World> world = Must(robot->Prepare(experiment));
  for (const absl::Status& reply : {absl::OkStatus(), absl::DataLossError("disk full")}) {
    const std::stop_source stop;
    double asked = 0;
    const auto sink = [&](const v1::Event& event) {
      EXPECT_TRUE(event.has_live());
      WithRig(testbed, [&](EmulatedRig& emulated) {
        EXPECT_TRUE(emulated.WheelsTurn());
        asked = emulated.now();
      });
      if (reply.ok()) stop.request_stop();
      return reply;
    };
    EXPECT_EQ(world->Run(OneEpisode(colony::kSeekAndPush), sink, stop.get_token()).code(),
              reply.ok() ? absl::StatusCode::kCancelled : reply.code());
    WithRig(testbed, [&](EmulatedRig& emulated) {
      EXPECT_FALSE(emulated.WheelsTurn());
      EXPECT_LT(emulated.now() - asked, 0.25);
    });
  }
  contract::ExpectItStops(*world);
}

TEST(ArduinoRobotTest, RefusesWhatDoesNotFitAndDoesNotMove) {
  Testbed testbed;
  const std::shared_ptr<std::atomic<bool>> turned = WatchWheels(testbed);
  v1::Experiment larger;
  larger.MutableExtension(v1::box_push)->set_arena_side(3);
  EXPECT_THAT(Lease(testbed, larger), FailsWith("is set up for an arena of 2.4384 m"));

  contract::ExpectBadTrialsAreRefused(*Must(Lease(testbed)));

  const auto refusal = [&](const std::string& setting) {
    const Finished finished = RunExecutor(testbed, {"--set", setting});
    EXPECT_NE(finished.status, 0);
    return finished.err;
  };
  EXPECT_THAT(refusal("arduino.board.port=no-such-port"), HasSubstr("no-such-port is missing"));
  EXPECT_THAT(refusal("task=crawler"), HasSubstr("can only do box_push"));
  // A service of the wrong kind.
  Process other({ProgramPath("punctuate-executor"), SourcePath("examples/rigs/simulated.yaml"),
                 "--listen", "127.0.0.1:0"},
                testbed.folder());
  const std::string address = other.AwaitLog(kListeningOn);
  EXPECT_THAT(refusal("arduino.camera=" + address),
              HasSubstr("cannot reach the camera at " + address));
  EXPECT_FALSE(*turned);
}

TEST(ArduinoRobotTest, TheExampleRigHoldsTheDefaults) {
  v1::Rig rig;
  ASSERT_OK(ConfigReader(&rig).ReadFile(SourcePath("examples/rigs/arduino.yaml")));
  EXPECT_EQ(rig.robot(), "arduino");
  EXPECT_EQ(rig.arduino().reset().track(), v1::ArduinoReset().track());
}

TEST(ArduinoRobotTest, PlaysUnderACameraThatIsASecondLate) {
  v1::ColonyConfig config = colony::FastConfig();
  config.set_frame_delay(1);
  Testbed testbed(config);
  const Testbed::Result result = Must(testbed.RunEpisode(colony::kSeekAndPush, 1, 3));
  EXPECT_EQ(result.episode.outcome(), v1::Episode::SCORED) << result.episode.reason();
  EXPECT_EQ(result.help, "");
  EXPECT_EQ(result.audit.wrong, "");
}

}  // namespace
}  // namespace punctuate::arduino
