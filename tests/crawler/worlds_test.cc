#include <algorithm>
#include <cmath>
#include <numbers>

#include "tasks/crawler/play.h"
#include "tests/crawler/simulation.h"

namespace punctuate::crawler {
namespace {

std::vector<std::string> SomeGaits(int count) {
  std::vector<std::string> gaits(count);
  for (int i = 0; i < count; ++i) gaits[i] = RandomGait(i);
  return gaits;
}

TEST(CrawlerModel, TheTrueParametersCloseTheGapAndEachOneMatters) {
  const auto task =
      Must(MakeTask(CrawlerExperiment({"gap=steady", "crawler.simulation.mouse_noise=0"})));
  const auto model = task->MakeModel(true);
  const double truth = Must(EpisodesOf(*task->MakeSimulatedRobot(), BatchOf({Walk()})))[0].score();
  EXPECT_NE(Must(EpisodesOf(*model, BatchOf({Walk()})))[0].score(), truth);

  v1::Batch batch = BatchOf({Walk()}, 4);
  for (int wrong = -1; wrong < 3; ++wrong) {
    v1::ParameterSet& set = *batch.add_ensemble();
    for (const double value : {0.7, 0.25, 3.5}) {
      set.add_values(set.values_size() == wrong ? value / 2 : value);
    }
  }
  const std::vector<v1::Episode> episodes = Must(EpisodesOf(*model, batch));
  EXPECT_EQ(episodes[0].score(), truth);
  for (int i = 1; i < 4; ++i) EXPECT_GT(std::abs(episodes[i].score() - truth), 0.05) << i;
}

TEST(CrawlerModel, StaysStableAtEveryCornerOfItsParameters) {
  const auto model = Must(MakeTask(CrawlerExperiment()))->MakeModel(true);
  v1::Batch batch = BatchOf({Walk()}, 8);
  for (int corner = 0; corner < 8; ++corner) {
    v1::ParameterSet& set = *batch.add_ensemble();
    for (const v1::Quantity& parameter : model->Describe().parameters()) {
      set.add_values((corner >> set.values_size() & 1) != 0 ? parameter.max() : parameter.min());
    }
  }
  for (const v1::Episode& episode : Must(EpisodesOf(*model, batch)))
    EXPECT_EQ(episode.reason(), "");
}

TEST(CrawlerModel, NamesWhatIsWrongWithAProgram) {
  const auto model = Must(MakeTask(CrawlerExperiment()))->MakeModel(true);
  EXPECT_THAT(EpisodesOf(*model, BatchOf({"(ADD 1\n (SETSERVO7 2))"})),
              FailsWith("line 2, column 3"));
  EXPECT_THAT(EpisodesOf(*model, BatchOf({RandomGait(1, 168)})), FailsWith("limit of 500 nodes"));
}

TEST(CrawlerWorlds, ATraceAgreesWithItsEpisode) {
  const auto model = Must(MakeTask(CrawlerExperiment()))->MakeModel(true);
  v1::Batch batch = BatchOf({Walk()});
  batch.mutable_trials(0)->set_want_trace(true);
  const v1::Episode episode = Must(EpisodesOf(*model, batch))[0];
  const auto channel = [&](const char* name) { return Channel(*model, episode, name); };
  const std::vector<float> forward = channel("forward");
  const size_t first = std::ranges::count(channel("measured"), 0);
  EXPECT_NEAR(channel("time").back(), episode.robot_seconds(), 0.0125);
  EXPECT_NEAR(100 * (forward.back() - forward[first]) / 8, episode.measurements(0), 0.1);
  EXPECT_NEAR(channel("robot_x").back(), forward.back(), 0.05);
  EXPECT_EQ(std::ranges::minmax(channel("servo0")).min, -42);
  EXPECT_EQ(std::ranges::minmax(channel("servo0")).max, 45);
}

TEST(CrawlerModel, AScreeningTrialTakesUnderHalfTheStepsAndScoresAlike) {
  const auto model = Must(MakeTask(CrawlerExperiment()))->MakeModel(/*robot_is_simulated=*/false);
  v1::Batch batch = BatchOf({Walk(), Walk()});
  batch.mutable_trials(1)->set_seconds(model->Describe().screening_seconds());
  const std::vector<v1::Episode> episodes = Must(EpisodesOf(*model, batch));
  EXPECT_LT(2 * episodes[1].steps(), episodes[0].steps());
  EXPECT_NEAR(episodes[1].score(), episodes[0].score(), 0.15 * episodes[0].score());

  // Cut short, this one would step again at once, and seem far better than it is.
  for (v1::Trial& trial : *batch.mutable_trials()) {
    trial.mutable_controller()->set_program("(ADD " + Walk() + " (DELAY 9000))");
  }
  const std::vector<v1::Episode> slow = Must(EpisodesOf(*model, batch));
  EXPECT_EQ(slow[1].score(), slow[0].score());
}

TEST(CrawlerRobot, ItsStateHoldsTheTargetsOfServosThatATrialLeavesAlone) {
  const auto task = Must(MakeTask(CrawlerExperiment({"crawler.centre_unused_servos=false"})));
  v1::Batch batch = BatchOf({Walk(), "(SETSERVO1 30)"});
  const std::vector<v1::Episode> unbroken = Must(EpisodesOf(*task->MakeSimulatedRobot(), batch));
  batch.mutable_trials()->DeleteSubrange(0, 1);
  batch.set_robot_state(unbroken[0].robot_state());
  EXPECT_EQ(Must(EpisodesOf(*task->MakeSimulatedRobot(), batch))[0].SerializeAsString(),
            unbroken[1].SerializeAsString());
}

TEST(CrawlerRobot, FitnessFallsAsTheCableTightensAndJumpsBackAtRelocation) {
  const auto robot = Must(MakeTask(CrawlerExperiment()))->MakeSimulatedRobot();
  const std::vector<v1::Episode> episodes = Must(EpisodesOf(*robot, BatchOf({Walk()}, 50)));
  const auto relocated = std::ranges::find_if(episodes, &v1::Episode::restored);
  ASSERT_NE(relocated, episodes.end());
  EXPECT_GT(episodes[0].score(), 4);
  EXPECT_LT(episodes[15].score(), 0.7 * episodes[0].score());
  EXPECT_LT(relocated[-1].score(), 0.25 * episodes[0].score());
  EXPECT_NEAR(relocated->score(), episodes[0].score(), 0.3);
  EXPECT_DOUBLE_EQ(relocated->robot_seconds(), episodes[0].robot_seconds() + 60);
  EXPECT_LE(relocated->robot_seconds(), robot->Describe().longest_episode_seconds());
}

TEST(CrawlerRobot, ItIsHarderAgainstTheGrainAndTheModelHasNone) {
  const v1::Crawler rules = RulesOf(CrawlerExperiment());
  const auto body = Must(MakeBody(rules));
  const Schedule schedule = MakeSchedule(rules, Must(ParseTree(Language(), Walk())));
  const auto fitness = [&](double grain, double heading) {
    Physics physics(*body, rules.robot(), {.grain = grain});
    physics.Place({.heading = heading});
    v1::Episode episode;
    return Fitness(schedule, Play(schedule, false, physics, &episode).value());
  };
  EXPECT_LT(fitness(0.2, std::numbers::pi), 0.75 * fitness(0.2, 0));
  for (const double heading : {0.8, std::numbers::pi}) {
    EXPECT_NEAR(fitness(0, heading), fitness(0, 0), 0.05);
  }
}

TEST(CrawlerRobot, IsRelocatedOnceWhenATrialAsks) {
  const auto robot = Must(MakeTask(CrawlerExperiment()))->MakeSimulatedRobot();
  v1::Batch batch = BatchOf({Walk(), Walk()}, 2);
  batch.mutable_trials(1)->set_restore(true);
  std::vector<std::pair<bool, bool>> restored_and_home;
  for (v1::Trial& trial : *batch.mutable_trials()) trial.set_want_trace(true);
  for (const v1::Episode& episode : Must(EpisodesOf(*robot, batch))) {
    restored_and_home.emplace_back(episode.restored(), Channel(*robot, episode, "robot_x")[0] == 0);
  }
  EXPECT_THAT(restored_and_home,
              testing::ElementsAre(std::pair(false, true), std::pair(false, false),
                                   std::pair(true, true), std::pair(false, false)));
}

TEST(CrawlerRobot, PoorProgramsAloneSeldomRelocateIt) {
  const auto robot = Must(MakeTask(CrawlerExperiment()))->MakeSimulatedRobot();
  EXPECT_LE(std::ranges::count_if(Must(EpisodesOf(*robot, BatchOf(SomeGaits(100)))),
                                  &v1::Episode::restored),
            1);
}

TEST(CrawlerRobot, TrueFitnessLiesBetweenItsBestAndWorstPlaces) {
  const auto task = Must(MakeTask(CrawlerExperiment()));
  const v1::Batch batch = BatchOf({Walk()});
  const v1::Episode at_start = Must(EpisodesOf(*task->MakeSimulatedRobot(), batch))[0];
  const double truth = Must(task->TrueFitness(batch.trials(0).controller(), ""));
  EXPECT_LT(truth, 0.9 * at_start.score());
  EXPECT_GT(truth, 0.5 * at_start.score());
  EXPECT_EQ(Must(task->TrueFitness(batch.trials(0).controller(), at_start.robot_state(), 7)),
            truth);
}

}  // namespace
}  // namespace punctuate::crawler
