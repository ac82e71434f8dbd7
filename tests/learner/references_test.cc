// Reference individuals and the gate, on robots whose drift a test decides.
#include <thread>

#include "core/random.h"
#include "learner/run/runner.h"
#include "learner/strategy/wrappers/references.h"
#include "learner/strategy/wrappers/references/rounds.h"
#include "tests/support/fake_world.h"
#include "tests/support/matchers.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

class TrackTest : public testing::Test {
 protected:
  void Add(int rounds, double first, double second, double noise = 0.1) {
    for (int i = 0; i < rounds; ++i) {
      const double gauges[] = {first + noise * random.Normal(), second + noise * random.Normal()};
      AddRound(gauges, /*gated=*/true, track);
    }
  }

  Random random{1};
  Tracks tracks;
  v1::ReferenceTrack& track = *tracks.Add();
};

TEST_F(TrackTest, TheGateShutsOnACollapseAndOpensWhenTheySeparate) {
  Add(10, 4, 1);
  EXPECT_EQ(LandscapeOf(track), v1::Reading::DISCRIMINATING);
  Add(1, 0.2, 0.2);
  EXPECT_EQ(track.gate(), "");
  Add(1, 0.2, 0.2);
  EXPECT_THAT(track.gate(), HasSubstr("references 1 and 2 no longer separate"));
  Add(1, 4, 1);
  EXPECT_NE(track.gate(), "");
  Add(1, 4, 1);
  EXPECT_EQ(track.gate(), "");
}

TEST_F(TrackTest, TheGateShutsWhenTheOrderKeepsFlipping) {
  Add(10, 1, 4);
  for (int flip = 0; flip < 2; ++flip) {
    Add(1, 4, 1);
    Add(1, 1, 4);
  }
  EXPECT_EQ(track.gate(), "the order of references 2 and 1 keeps flipping");
  EXPECT_EQ(LandscapeOf(track), v1::Reading::OSCILLATING);
}

TEST_F(TrackTest, TooLittleDataIsNoEvidence) {
  Add(3, 4, 1);
  EXPECT_EQ(LandscapeOf(track), v1::Reading::LANDSCAPE_UNSPECIFIED);
  Add(10, 0, 0);
  EXPECT_EQ(track.gate(), "");
  EXPECT_EQ(LandscapeOf(track), v1::Reading::FLAT);
}

TEST_F(TrackTest, NoiseAloneSeldomShutsTheGate) {
  for (const double second : {3.0, 2.0, 0.0}) {
    int shut = 0;
    for (int run = 0; run < 40; ++run) {
      track.Clear();
      for (int round = 0; round < 50 && track.gate().empty(); ++round) Add(1, 3, second, 1);
      shut += track.gate().empty() ? 0 : 1;
    }
    EXPECT_LE(shut, 6) << second;
  }
}

TEST_F(TrackTest, AReferenceAtOrBelowZeroGivesNoRatio) {
  Add(10, 4, 3, 0);
  Add(10, 2, 1, 0);
  EXPECT_NEAR(LevelOf(tracks, 0), 0.8, 0.06);
  Add(1, 0, -1, 0);
  EXPECT_EQ(LevelOf(tracks, 0), 1);
  track.Clear();
  Add(10, -4, -5);
  Add(1, 1, 0);
  EXPECT_EQ(LevelOf(tracks, 0), 1);
}

// Asks for four trials of one controller at a time, and keeps what it is told.
struct Asker : Strategy {
  absl::StatusOr<Decision> Step(const Situation& situation) override {
    for (const RobotTrial& result : situation.results) told.push_back(result.evaluation.fitness);
    if (situation.episodes_left < 4) return Decision{.finished = "spent"};
    Decision decision{.trials = std::vector<RobotTrial>(4)};
    for (RobotTrial& added : decision.trials) {
      added.trial.mutable_controller()->set_bits("11110000");
      added.trial.set_episodes(1);
    }
    return decision;
  }
  absl::StatusOr<v1::Champion> Champion(const std::stop_token&) override { return v1::Champion(); }
  std::string Save() const override { return ""; }
  bool Restore(const std::string&) override { return true; }

  std::vector<double> told;
};

class ReferencesTest : public testing::Test {
 protected:
  ReferencesTest() {
    setup.experiment.set_budget(200 * 60);
    options.add_controllers("11111111");
    options.add_controllers("1000 0000");
    options.set_every(4);
    setup.model = std::make_unique<FakeWorld>();
    setup.robots = std::make_unique<RobotPool>(RobotPool::Options());
  }

  // The robot scores the controller's ones, times `strength` of its episodes since it was restored.
  void AddRobot(const std::function<double(int)>& strength, bool simulated = true) {
    auto robot =
        std::make_unique<FakeWorld>([this, strength](const v1::Trial& trial, v1::Episode& episode) {
          if (trial.restore()) age = 0;
          episode.set_restored(trial.restore());
          restores += trial.restore() ? 1 : 0;
          episode.set_score(FakeWorld::Ones(trial) * strength(age++));
          return absl::OkStatus();
        });
    robot->description.set_simulated(simulated);
    setup.robots->Add(absl::StrCat(robots++), std::move(robot));
  }

  const std::vector<double>& Learn() {
    auto asker = std::make_unique<Asker>();
    const std::vector<double>& told = asker->told;
    setup.strategy = Must(WithReferences(setup.MakeSetting(), std::move(asker)));
    const v1::Checkpoint end = Must(Runner(setup, nullptr, control, board).Run());
    EXPECT_LE(end.ledger().robot_episodes(), 200);
    return told;
  }

  RunSetup setup;
  v1::References& options = *setup.experiment.mutable_references();
  RunControl control;
  StatusBoard board;
  int robots = 0;
  std::atomic<int> age = 0;
  std::atomic<int> restores = 0;
};

TEST_F(ReferencesTest, ScoresAreCorrectedForDifferencesBetweenRobots) {
  AddRobot([](int) { return 0.5; });
  AddRobot([](int) { return 1.5; });
  const std::vector<double>& told = Learn();
  EXPECT_THAT(std::vector(told.begin(), told.begin() + 2), testing::UnorderedElementsAre(2, 6));
  EXPECT_THAT(std::vector(told.begin() + 16, told.end()),
              testing::Each(testing::DoubleNear(4, 1e-9)));
}

TEST_F(ReferencesTest, ScoresAreCorrectedForDrift) {
  options.set_gate(false);
  AddRobot([](int episodes) { return episodes / 42 % 2 == 0 ? 1.4 : 0.6; });
  const std::vector<double>& told = Learn();
  const auto [least, greatest] = std::minmax_element(told.end() - 50, told.end());
  // Uncorrected, they are 2.4 and 5.6.
  EXPECT_GT(*least, 3);
  EXPECT_LT(*greatest, 5);
}

TEST_F(ReferencesTest, NothingMeasuredInAFlatStretchIsSelectedOnAndASimulatedRobotIsRestored) {
  AddRobot([](int episodes) { return episodes < 50 ? 1 : 0; });
  const std::vector<double>& told = Learn();
  EXPECT_GE(told.size(), 90);
  EXPECT_THAT(told, testing::Each(testing::Gt(3)));
  EXPECT_EQ(restores, 3);
}

TEST_F(ReferencesTest, AGateThatStaysShutPausesARealRobotUntilAPersonHasHelped) {
  AddRobot([](int episodes) { return episodes < 150 ? 1 : 0; }, /*simulated=*/false);
  board.Update([](v1::RunStatus& status) { status.set_continue_command("punctuate continue 9"); });
  const std::jthread person([&] {
    const v1::RunStatus status = board.Await(
        60, [](const v1::RunStatus& now) { return now.state() == v1::RunStatus::PAUSED; });
    EXPECT_THAT(status.gate(), HasSubstr("no longer separate"));
    EXPECT_EQ(status.help(), "relocate or recharge the robot, then run: punctuate continue 9");
    EXPECT_LE(status.robot_episodes(), 150 + 4 + 4 * 2);
    age = 0;
    control.Set(RunControl::Mode::kRun);
  });
  EXPECT_THAT(Learn(), testing::Each(testing::Gt(3)));
  EXPECT_EQ(board.Get().gate() + board.Get().help(), "");
}

TEST_F(ReferencesTest, ARobotThatStaysFlatWhenRestoredIsNotRestoredForEver) {
  int episodes = 0;
  AddRobot([&](int) { return ++episodes < 50 ? 1 : 0; });
  EXPECT_GE(Learn().size(), 100);
  EXPECT_EQ(restores, 2);
}

TEST_F(ReferencesTest, ARelocationWithinARoundIsMarkedOnTheNext) {
  AddRobot([](int) { return 1; });
  const Setting setting = setup.MakeSetting();
  v1::RoundsState state = Must(StartRounds(setting));
  for (const int restored_before : {1, -1}) {
    std::vector<RobotTrial> results(2);
    for (const int reference : {0, 1}) {
      results[reference].reference = reference;
      results[reference].episodes.emplace_back().set_restored(reference == restored_before);
    }
    ReadRound(setting, results, /*gated=*/true, state);
  }
  EXPECT_FALSE(setup.reference_log.readings.at(0).restored());
  EXPECT_TRUE(setup.reference_log.readings.at(1).restored());
  EXPECT_EQ(state.tracks(0).level().count(), 1);
}

TEST_F(ReferencesTest, RoundsThinOutOnASteadyRobot) {
  options.clear_every();
  AddRobot([](int) { return 1; });
  EXPECT_GE(Learn().size(), 176);
}

}  // namespace
}  // namespace punctuate
