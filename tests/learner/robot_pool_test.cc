#include "learner/run/robot_pool.h"

#include <cmath>

#include "core/wait.h"
#include "learner/run/budget.h"
#include "tests/support/fake_world.h"
#include "tests/support/matchers.h"

namespace punctuate {
namespace {

// A robot that waits for a person who never comes.
class StuckWorld : public FakeWorld {
  absl::Status Run(const v1::Batch&, const EventSink& sink, std::stop_token stop) override {
    v1::Event event;
    event.set_help("the box is against a wall");
    RETURN_IF_ERROR(sink(event));
    WaitForStop(stop);
    return absl::CancelledError("stopped");
  }
};

// A robot whose link fails just after its first batch, and again at the next call.
class FalteringWorld : public FakeWorld {
  absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) override {
    if (++calls_ != 2) RETURN_IF_ERROR(FakeWorld::Run(batch, sink, std::move(stop)));
    return calls_ <= 2 ? absl::UnavailableError("gone") : absl::OkStatus();
  }

  int calls_ = 0;
};

class RobotPoolTest : public testing::Test {
 protected:
  void Add(FakeWorld::Script script = nullptr) {
    pool.Add("robot", std::make_unique<FakeWorld>(std::move(script)));
  }

  absl::Status RunEpisodes(uint32_t count) {
    std::vector<RobotPool::Order> orders(count);
    for (uint32_t i = 0; i < count; ++i) orders[i] = {&trial, i, i};
    robot_of.assign(count, -1);
    const RobotPool::Listener listener = {
        .on_scored =
            [&](const RobotPool::Order& order, int robot, const v1::Episode&) {
              EXPECT_EQ(std::exchange(robot_of[order.index], robot), -1) << "counted twice";
              return absl::OkStatus();
            },
        .on_aborted = [&](double seconds) { aborted += seconds; },
        .on_status = [] {}};
    return pool.Run(orders, listener, {});
  }

  RobotPool pool{{.patience_seconds = 0.25, .persist = false}};
  v1::Trial trial;
  std::vector<int> robot_of;
  double aborted = 0;
  int calls = 0;
};

TEST_F(RobotPoolTest, DealsEpisodesInTurn) {
  for (int i = 0; i < 3; ++i) Add();
  ASSERT_OK(RunEpisodes(5));
  EXPECT_THAT(robot_of, testing::ElementsAre(0, 1, 2, 0, 1));
}

TEST_F(RobotPoolTest, RepeatsAVoidEpisodeAndReportsItsTimeApart) {
  Add([&](const v1::Trial&, v1::Episode& episode) {
    if (++calls == 2) episode.set_outcome(v1::Episode::VOID);
    return absl::OkStatus();
  });
  ASSERT_OK(RunEpisodes(3));
  EXPECT_THAT(robot_of, testing::Each(0));
  EXPECT_EQ(calls, 4);
  EXPECT_EQ(aborted, 60);
}

TEST_F(RobotPoolTest, EndlessVoidsAreAFaultThatLastsUntilARetry) {
  Add([&](const v1::Trial&, v1::Episode& episode) {
    if (++calls <= 5) episode.set_outcome(v1::Episode::VOID);
    episode.set_reason("tracking lost");
    return absl::OkStatus();
  });
  EXPECT_THAT(RunEpisodes(1), FailsWith("5 void episodes in a row: tracking lost"));
  EXPECT_THAT(RunEpisodes(1), FailsWith("tracking lost"));
  EXPECT_EQ(calls, 5);
  pool.RetryFaulted();
  EXPECT_OK(RunEpisodes(1));
}

TEST_F(RobotPoolTest, BadResultsAreNamedAndNeverCounted) {
  const std::pair<void (*)(v1::Episode&), const char*> cases[] = {
      {[](v1::Episode& episode) { episode.set_score(std::nan("")); }, "impossible score nan"},
      {[](v1::Episode& episode) { episode.set_trial_id(9); }, "of trial 9 in place of"},
      {[](v1::Episode& episode) { episode.set_robot_seconds(-1); }, "-1 robot seconds"},
      {[](v1::Episode& episode) { episode.clear_measurements(); }, "0 measurements"}};
  Add([&](const v1::Trial&, v1::Episode& episode) {
    cases[calls++].first(episode);
    return absl::OkStatus();
  });
  for (const auto& [spoil, message] : cases) {
    EXPECT_THAT(RunEpisodes(1), FailsWith(message));
    EXPECT_EQ(robot_of[0], -1);
    pool.RetryFaulted();
  }
}

TEST(RobotPool, WaitsForARobotThatWasLostAtTheEndOfThePunctuationBefore) {
  RobotPool pool{{.patience_seconds = 600}};
  pool.Add("steady", std::make_unique<FakeWorld>());
  pool.Add("faltering", std::make_unique<FalteringWorld>());
  std::vector<int> scored(2);
  const RobotPool::Listener listener = {
      .on_scored =
          [&](const RobotPool::Order&, int robot, const v1::Episode&) {
            ++scored[robot];
            return absl::OkStatus();
          },
      .on_status = [] {}};
  const v1::Trial trial;
  for (int punctuation = 0; punctuation < 2; ++punctuation) {
    ASSERT_OK(pool.Run({{&trial, 0, 0}, {&trial, 1, 1}}, listener, {}));
  }
  EXPECT_THAT(scored, testing::ElementsAre(2, 2));
}

TEST_F(RobotPoolTest, WaitsForARealRobotThatIsBrieflyLost) {
  Add();
  Add([&](const v1::Trial&, v1::Episode&) {
    return ++calls == 1 ? absl::UnavailableError("gone") : absl::OkStatus();
  });
  ASSERT_OK(RunEpisodes(4));
  EXPECT_THAT(robot_of, testing::ElementsAre(0, 1, 0, 1));
}

TEST_F(RobotPoolTest, CarriesOnWithoutRobotsThatAreLostOrNeedHelp) {
  Add([](const v1::Trial&, v1::Episode&) { return absl::UnavailableError("gone"); });
  pool.Add("stuck", std::make_unique<StuckWorld>());
  Add();
  ASSERT_OK(RunEpisodes(6));
  EXPECT_THAT(robot_of, testing::Each(2));
  EXPECT_EQ(pool.Statuses()[0].state(), v1::RobotStatus::LOST);
  EXPECT_EQ(pool.Statuses()[1].reason(), "the box is against a wall");
}

TEST(Budget, LetsARobotRestoreOnlyWhatTheOtherOrdersLeave) {
  v1::WorldDescription robot;
  robot.set_longest_episode_seconds(70);
  robot.set_restore_seconds(60);
  v1::Trial plain;
  v1::Trial restoring;
  restoring.set_restore(true);
  restoring.set_episodes(2);
  const std::vector<RobotPool::Order> orders = {
      {&restoring, 0, 0}, {&restoring, 1, 1}, {&plain, 0, 2}};
  // Three episodes and the restore that is asked for take 90 s.
  EXPECT_EQ(OrdersThatMayRestore(orders, 149, robot), 1);
  EXPECT_EQ(OrdersThatMayRestore(orders, 150, robot), 2);
  EXPECT_EQ(OrdersThatMayRestore(orders, 210, robot), 3);
  EXPECT_EQ(OrdersThatMayRestore(std::span(orders).subspan(1), 79, robot), 0);
  EXPECT_EQ(CostInEpisodes(std::vector<RobotTrial>{{restoring}}, robot), 8);
}

}  // namespace
}  // namespace punctuate
