#include <absl/strings/str_format.h>
#include <csignal>

#include <regex>

#include "tests/end_to_end/programs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;
using Learning = Programs;

TEST_F(Learning, ThePapersThreeMethodsTakeThePapersRobotTimeAndLearn) {
  for (const auto& [strategy, trials] :
       {std::pair{"model_only", 0}, {"fitness_biasing", 2000}, {"robot_only", 20000}}) {
    const auto learner = Start(Learn(Paper(), strategy) + Command{"--strategy", strategy});
    const v1::RunSummary summary = SummaryOf(*learner);
    EXPECT_EQ(summary.generations(), 200);
    EXPECT_EQ(summary.robot_trials(), trials);
    EXPECT_EQ(summary.robot_minutes(), trials * 6);
    EXPECT_THAT(summary.champion(), testing::MatchesRegex("[01]{64}"));
    const auto file = Must(RunFile::Open(scratch.Path(strategy), Database::Access::kRead));
    const v1::Generation first = Must(file->ReadGenerations(0, 1)).at(0);
    EXPECT_GT(summary.true_fitness(), 1 + first.model().mean() + first.robot().mean()) << strategy;
#ifndef __SANITIZE_ADDRESS__
    EXPECT_LT(learner->peak_megabytes(), 100);
#endif
  }
}

TEST_F(Learning, ASeedIsARunForAnyThreadsAndExecutors) {
  const std::string expected = Outcome(Summary(LearnSmall("one") + Command{"--threads", "1"}));
  EXPECT_EQ(Outcome(Summary(LearnSmall("two") + Command{"--threads", "2"})), expected);
  EXPECT_NE(Outcome(Summary(LearnSmall("other") + Command{"--seed", "2"})), expected);
  const auto first = Start(Executor());
  const auto second = Start(Executor());
  const Command robot = {"--robot", AwaitAddress(*first)};
  EXPECT_EQ(Outcome(Summary(LearnSmall("remote") + robot)), expected);
  EXPECT_EQ(
      Outcome(Summary(LearnSmall("shared") + robot + Command{"--robot", AwaitAddress(*second)})),
      expected);
}

TEST_F(Learning, EveryGapGivesTheSameRunOverGrpc) {
  const auto executor = Start(Executor());
  for (const std::string gap :
       {"none", "large", "worn", "damaged", "physics", "breaks", "battery"}) {
#ifdef PUNCTUATE_NO_BOX2D
    if (gap == "physics") continue;
#endif
    const Command flags = {"--gap",         gap,     "--set",
                           "generations=5", "--set", "fitness_biasing.every=5"};
    EXPECT_EQ(Outcome(Summary(LearnSmall(gap) + flags)),
              Outcome(Summary(LearnSmall(gap + "-remote") + flags +
                              Command{"--robot", AwaitAddress(*executor)})))
        << gap;
  }
}

TEST_F(Learning, ANetworkLearnsToPushOnADamagedRobotAndItsSeedIsARun) {
  const auto learn = [&](const std::string& run, const char* computing) {
    return Learn(SourcePath("examples/box_push_network.yaml"), run) +
           Command{"--gap",    "damaged",
                   "--budget", "6m",
                   "--set",    "cma.episodes=6",
                   "--set",    absl::StrCat("controller.computing=", computing)};
  };
  // No rule table reaches 2.
  EXPECT_GT(Summary(learn("long", "4s")).true_fitness(), 4.5);
  const auto executor = Start(Executor());
  EXPECT_EQ(
      Outcome(Summary(learn("one", "0.2s") + Command{"--threads", "1"})),
      Outcome(Summary(learn("remote", "0.2s") + Command{"--robot", AwaitAddress(*executor)})));
}

TEST_F(Learning, ASmallBudgetIsKeptAndTheChampionIsRetested) {
  const v1::RunSummary summary = Summary(
      Learn(SourcePath("examples/box_push.yaml"), "run") +
      Command{"--strategy", "fitness_biasing", "--budget", "30m", "--set", "generations=20"});
  EXPECT_GT(summary.robot_minutes(), 10);
  EXPECT_LE(summary.robot_minutes(), 30);
  EXPECT_LE(summary.interval().low(), summary.estimated_fitness());
  EXPECT_GT(summary.interval().high(), summary.estimated_fitness());
}

TEST_F(Learning, ALaterRunStartsFromAnEarlierRunsRobotData) {
  const Command flags = {"--gap", "damaged", "--set", "islands.effort=0.1", "--budget"};
  const std::string defaults = SourcePath("examples/box_push.yaml");
  Summary(Learn(defaults, "first") + flags + Command{"10m"});
  const Command from = Learn(defaults, "second") + flags + Command{"0s", "--from", "first"};
  EXPECT_THAT(Run(from + Command{"--set", "box_push.goal=any_wall"}).err,
              HasSubstr("by other rules"));
  EXPECT_THAT(Run(from + Command{"--strategy", "model_only"}).err, HasSubstr("cannot use --from"));
  const v1::RunSummary second = Summary(from);
  EXPECT_EQ(second.robot_episodes(), 0);
  EXPECT_THAT(second.findings(), testing::Contains(HasSubstr("veers left by")));
  EXPECT_THAT(Run(Learn(defaults, "third") + Command{"--from", "second"}).err,
              HasSubstr("holds no robot data"));
}

TEST_F(Learning, ALargerBudgetCarriesAFinishedRunFurther) {
  const v1::RunSummary part = Summary(LearnSmall("part") + Command{"--budget", "5h"});
  EXPECT_EQ(part.robot_minutes(), 240);
  EXPECT_EQ(Outcome(Summary(Resume("part"))), Outcome(part));
  EXPECT_THAT(Run(Resume("part") + Command{"--budget", "1h"}).err,
              HasSubstr("at least its present 5h"));
  EXPECT_EQ(Outcome(Summary(Resume("part") + Command{"--budget", "12h"})),
            Outcome(Summary(LearnSmall("whole"))));
}

TEST_F(Learning, PeopleGetARuleTableAndAChampionThatEvaluateAccepts) {
  const Finished learnt =
      Run(Punctuate({"learn", Paper(), "--set", "generations=20", "--listen", "0"}));
  std::smatch match;
  ASSERT_TRUE(
      std::regex_search(learnt.out, match,
                        std::regex("9 bottom right[^]*Champion +([01]{64})[^]*True fitness +"
                                   "([0-9.]+)[^]*Run file +(box_push-.*\\.run)")))
      << learnt.out;
  EXPECT_FALSE(ReadFile(scratch.Path(match.str(3))).empty());
  EXPECT_THAT(learnt.err, HasSubstr("robot 20.0 h used, 1980.0 h left"));

  const Command evaluate = Punctuate(
      {"evaluate", Paper(), "--controller", match.str(1), "--episodes", "5000", "--json", "--on"});
  const auto local = FromJson<v1::EvaluationSummary>(Run(evaluate + Command{"robot"}).out);
  EXPECT_NEAR(local.fitness(), std::stod(match.str(2)), 0.2);
  EXPECT_EQ(local.episodes(), 5000);
  EXPECT_LT(local.steps(), 5000 * 600);
  const auto executor = Start(Executor());
  const auto remote = FromJson<v1::EvaluationSummary>(
      Run(evaluate + Command{"robot", "--robot", AwaitAddress(*executor)}).out);
  EXPECT_EQ(remote.steps(), local.steps());
  const auto steps_on_model = [&](const char* gap) {
    return FromJson<v1::EvaluationSummary>(Run(evaluate + Command{"model", "--gap", gap}).out)
        .steps();
  };
  EXPECT_EQ(steps_on_model("none"), local.steps());
  EXPECT_NE(steps_on_model("slight"), local.steps());
}

TEST_F(Learning, CtrlCStopsCleanlyAndSaysHowToResume) {
  const auto slow = Start(Executor(600));
  const auto learner = Start(LearnSmall("my run") + Command{"--robot", AwaitAddress(*slow)});
  const std::string address = AwaitAddress(*learner);
  ASSERT_TRUE(Eventually([&] { return Ask("status", address).robot_episodes() > 0; }));
  learner->Signal(SIGINT);
  EXPECT_FALSE(SummaryOf(*learner).finished());
  EXPECT_THAT(learner->err(), HasSubstr("punctuate resume 'my run'"));
  const auto fast = Start(Executor());
  EXPECT_EQ(Outcome(Summary(Resume("my run") + Command{"--robot", AwaitAddress(*fast)})),
            Outcome(Summary(LearnSmall("whole"))));
}

TEST_F(Programs, ScoresOfZeroOrOneAreAlsoGivenAsAShareOfEpisodes) {
  const auto evaluate = [&](const std::string& episodes, const Command& more) {
    return Run(Punctuate({"evaluate", Paper(), "--on", "model", "--episodes", episodes,
                          "--controller",
                          "1000001000001000001000001000001000001000001000001000000000000000"}) +
               more)
        .out;
  };
  const double fitness = FromJson<v1::EvaluationSummary>(evaluate("100", {"--json"})).fitness();
  ASSERT_GT(fitness, 0);
  EXPECT_THAT(evaluate("100", {}),
              testing::StartsWith(absl::StrFormat(
                  "Fitness %.2f of 6 (%.0f%% of episodes completed), 95%% interval ", fitness,
                  fitness / 6 * 100)));
  // Too short to reach the box, but from the nearest starts.
  EXPECT_THAT(evaluate("2000", {"--set", "box_push.episode_time=3s"}),
              testing::ContainsRegex(R"( of 6 \(0\.[1-9]% of episodes completed\))"));

  const Finished learnt =
      Run(Punctuate({"learn", Paper(), "--set", "generations=10", "--listen", "0"}));
  for (const std::string label : {"Estimated", "True"}) {
    EXPECT_THAT(learnt.out,
                testing::ContainsRegex(
                    label + R"( fitness +[0-9.]+ of 6 \([0-9.]+% of episodes completed\))"));
  }
  EXPECT_THAT(learnt.err, testing::ContainsRegex(R"(fitness [0-9.]+ of 6 \([0-9.]+%\) \|)"));

  const Finished graded = Run(Punctuate({"evaluate", SourcePath("examples/crawler.yaml"), "--on",
                                         "model", "--episodes", "2", "--controller", "0"}));
  EXPECT_THAT(graded.out, testing::ContainsRegex(R"(^Fitness [-0-9.e]+ \(95% interval)"));
}

}  // namespace
}  // namespace punctuate
