#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <csignal>
#include <filesystem>

#include "punctuate/v1/study_results.pb.h"
#include "tests/end_to_end/programs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

// Twelve cells that run, six that are refused, and three true robots.
constexpr char kSmallStudy[] = R"(
options: {generations: 20, retest_episodes: 30, genetic: {population: 20}}
gaps: [slight, damaged]
budgets: [5m, 6h]
seeds: 3
strategies: [fitness_biasing]
baseline: no robot
arms:
  - label: no robot
    curve_every: 10
    # With no play-off, its champion is the last point of its curve.
    options: {strategy: model_only, budget: 0s, retest_episodes: 0}
oracles:
  - {searches: 1, champions: 2, choosing: 1, measuring: 2, options: {search: genetic, generations: 20}}
)";

class Studies : public Programs {
 protected:
  Command Study(const Command& flags = {}, const std::string& yaml = kSmallStudy) const {
    const std::string file = scratch.Write("s.yaml", "experiment: '" + Paper() + "'" + yaml);
    return Punctuate({"study", file}) + flags;
  }
  v1::StudyReport Report(const Command& command) const {
    const Finished finished = Run(command + Command{"--json"});
    if (finished.status != 0) throw std::runtime_error(finished.err);
    return FromJson<v1::StudyReport>(finished.out);
  }
  static Command AsInTheStudy(const std::string& run) {
    return Learn(Paper(), run) + Command{"--set", "generations=20",
                                         "--set", "retest_episodes=30",
                                         "--set", "genetic.population=20"};
  }
};

TEST_F(Studies, ACellIsTheRunThatLearnGives) {
  const v1::StudyReport report = Report(Study());
  const v1::RunSummary run =
      Summary(AsInTheStudy("a.run") + Command{"--gap", "damaged", "--budget", "6h", "--seed", "2"});
  ASSERT_EQ(report.rows_size(), 6);
  EXPECT_THAT(report.rows(2).refused(), HasSubstr("too small for one punctuation"));
  const v1::StudyRow& row = report.rows(3);
  EXPECT_EQ(row.true_fitnesses(1), run.true_fitness());
  EXPECT_DOUBLE_EQ(row.robot_minutes(), run.robot_minutes());
  EXPECT_EQ(row.intervals(), 3);
  EXPECT_THAT(Run(Study()).out,
              testing::AllOf(HasSubstr("| % completed"),
                             HasSubstr(absl::StrFormat("| %.1f ± ",
                                                       row.true_fitness().value() * (100.0 / 6)))));
  EXPECT_NEAR(row.difference().value(),
              row.true_fitness().value() - report.rows(5).true_fitness().value(), 1e-9);
  EXPECT_FALSE(row.has_cpu_share());
  EXPECT_GT(Report(Study({"--timing"})).rows(3).cpu_share(), 0);

  // Every seed of slight has the same true robot; a damaged one veers left or right.
  EXPECT_THAT(report.oracles_size(), testing::AnyOf(2, 3));
  EXPECT_EQ(report.oracles(0).runs(), 6);
  EXPECT_NEAR(report.rows(1).share_of_oracle().value(),
              report.rows(1).true_fitness().value() / report.oracles(0).true_fitness().value(),
              1e-9);

  const std::vector<std::string> curve =
      absl::StrSplit(ReadFile(scratch.Path("s.results/curves.csv")), '\n', absl::SkipEmpty());
  ASSERT_EQ(curve.size(), 5);
  const std::vector<std::string> last = absl::StrSplit(curve[4], ',');
  EXPECT_THAT(curve[4], testing::StartsWith("no robot,damaged,0,20,3,0,0,"));
  EXPECT_NEAR(std::stod(last[7]), report.rows(5).true_fitness().value(), 1e-4);
}

TEST_F(Studies, ShardsMergeToWhatOneMachineGives) {
  const Finished alone = Run(Study({"--results", "alone", "--threads", "1", "--json"}));
  ASSERT_EQ(alone.status, 0) << alone.err;
  for (const char* shard : {"3/3", "1/3"}) ASSERT_EQ(Run(Study({"--shard", shard})).status, 0);
  const Finished early = Run(Study({"--merge", "3"}));
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.err, HasSubstr("unfinished shards: 2 of 3"));
  EXPECT_EQ(early.out, "");

  ASSERT_EQ(Run(Study({"--shard", "2/3"})).status, 0);
  EXPECT_EQ(Run(Study({"--merge", "3", "--json"})).out, alone.out);
  EXPECT_EQ(ReadFile(scratch.Path("s.results/curves.csv")),
            ReadFile(scratch.Path("alone/curves.csv")));
  EXPECT_THAT(Run(Study({"--merge", "3"})).out,
              testing::ContainsRegex("fitness_biasing +\\| 5m +\\| +\\| too small"));
}

TEST_F(Studies, GoesOnAfterAStopOrAKill) {
  const Command more = {"--set", "seeds=10", "--set", "gaps=damaged"};
  const std::string whole = Run(Study(more + Command{"--results", "whole"})).out;
  const std::string file = scratch.Path("s.results/study.jsonl");
  for (const int signal : {SIGINT, SIGKILL}) {
    const size_t before = ReadFile(file).size();
    const auto study = Start(Study(more + Command{"--threads", "1"}));
    ASSERT_TRUE(Eventually([&] { return ReadFile(file).size() > before; }));
    study->Signal(signal);
    EXPECT_EQ(study->Wait(), signal == SIGINT ? 1 : 128 + SIGKILL);
  }
  scratch.Write("s.results/study.jsonl", "not JSON\n" + ReadFile(file) + "{\"format\":1,\"ke");
  const Finished resumed = Run(Study(more));
  EXPECT_THAT(resumed.err, HasSubstr("study.jsonl:1: not a result"));
  EXPECT_THAT(resumed.err, testing::ContainsRegex("Runs: .*, [1-9][0-9]* stored"));
  EXPECT_THAT(whole, HasSubstr("Gap damaged, against no robot"));
  EXPECT_EQ(resumed.out, whole);
}

TEST_F(Studies, AnEditedStudyRunsOnlyWhatChanged) {
  const auto log = [&](const Command& flags, const std::string& arms) {
    return Run(Study(flags,
                     "\noptions: {generations: 5}\nseeds: 2\noracles: [{enabled: no}]\n" + arms))
        .err;
  };
  const std::string first = "strategies: [model_only]\n";
  EXPECT_THAT(log({}, first), HasSubstr("Runs: 2 to run"));
  EXPECT_THAT(log({"--set", "seeds=3"}, first), HasSubstr("Runs: 1 to run"));
  EXPECT_THAT(log({}, "arms: [{label: renamed, options: {strategy: model_only, generations: 5}}]"),
              testing::Not(HasSubstr("to run")));
  EXPECT_THAT(log({"--set", "options.box_push.robot.push_slip=0.1"}, first),
              HasSubstr("Runs: 2 to run"));
  EXPECT_THAT(log({"--redo", "model_only"}, first), HasSubstr("Runs: 2 to run"));
  EXPECT_THAT(log({"--arm", "model_only"}, "strategies: [robot_only, model_only]"),
              testing::Not(HasSubstr("to run")));
}

TEST_F(Studies, ARobotThatBrokeIsJudgedAsItEnded) {
  const Command one = {"--set", "seeds=1", "--set", "budgets=6h", "--set"};
  const v1::StudyReport report = Report(Study(one + Command{"gaps=damaged,breaks"}));
  const v1::StudyRow& breaks = report.rows(1);
  const double on_broken = report.rows(2).true_fitness().value();
  EXPECT_NEAR(breaks.difference().value(), breaks.true_fitness().value() - on_broken, 1e-9);
  EXPECT_NE(report.rows(3).true_fitness().value(), on_broken);
  // The baseline's robot never broke, but it breaks under any search.
  ASSERT_EQ(report.oracles_size(), 1);
  EXPECT_THAT(report.oracles(0).gaps(), testing::ElementsAre("damaged", "breaks"));
  EXPECT_FALSE(report.rows(3).has_share_of_oracle());
  EXPECT_TRUE(Report(Study(one + Command{"gaps=breaks"})).rows(0).has_share_of_oracle());
}

TEST_F(Studies, TheOracleIsMeasuredOnEpisodesThatDidNotChooseIt) {
  const v1::StudyReport report = Report(Study({}, R"(
options: {generations: 5}
strategies: [model_only]
seeds: 1
oracles: [{searches: 0, choosing: 2, measuring: 3, controllers: [')" +
                                                      std::string(64, '0') + "']}]"));
  EXPECT_EQ(report.oracles(0).source(), "arm model_only");
  std::vector<double> measured;
  const std::string lines = ReadFile(scratch.Path("s.results/study.jsonl"));
  for (const auto line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    const auto result = FromJson<v1::StudyResult>(std::string(line));
    if (result.about().find(report.oracles(0).controller()) == std::string::npos) continue;
    measured.push_back(result.true_fitness());
  }
  ASSERT_EQ(measured.size(), 5);
  EXPECT_NEAR(report.oracles(0).true_fitness().value(),
              (measured[2] + measured[3] + measured[4]) / 3, 1e-9);
  EXPECT_GT(report.oracles(0).true_fitness().margin(), 0);
}

TEST_F(Studies, EachWorldHasItsOwnBudgetBaselineAndOracle) {
  const Command study = Study({}, R"(
options: {generations: 5, retest_episodes: 10, genetic: {population: 10}}
seeds: 2
baseline: no robot
arms:
  - {label: biased, champion_curve: true, options: {fitness_biasing: {every: 2, individuals: 2}}}
  - {label: no robot, options: {strategy: model_only, budget: 0s}}
worlds:
  - {label: near, groups: [both], options: {budget: 2h}}
  - {label: far, groups: [both], options: {budget: 3h, box_push: {arena_side: 3}}}
oracles:
  - {searches: 1, champions: 1, choosing: 1, measuring: 2, options: {strategy: model_only, gap: none}}
  - {worlds: [far], searches: 0})");
  const v1::StudyReport report = Report(study);
  ASSERT_EQ(report.rows_size(), 4);
  const v1::StudyRow& near = report.rows(0);
  const v1::StudyRow& far = report.rows(2);
  EXPECT_EQ(far.world(), "far");
  EXPECT_EQ(far.budget_minutes(), 180);
  EXPECT_NEAR(far.difference().value(),
              far.true_fitness().value() - report.rows(3).true_fitness().value(), 1e-9);
  ASSERT_EQ(report.oracles_size(), 2);
  EXPECT_NEAR(far.share_of_oracle().value(),
              far.true_fitness().value() / report.oracles(1).true_fitness().value(), 1e-9);
  EXPECT_NEAR(report.groups(0).share_of_oracle().value(),
              (near.share_of_oracle().value() + far.share_of_oracle().value()) / 2, 1e-9);
  EXPECT_EQ(report.groups(0).intervals(), 4);
  EXPECT_EQ(report.groups(0).intervals_held(), near.intervals_held() + far.intervals_held());
  const std::string stored = ReadFile(scratch.Path("s.results/study.jsonl"));
  EXPECT_THAT(stored, HasSubstr("search 1, world near"));
  EXPECT_THAT(stored, testing::Not(HasSubstr("search 1, world far")));
  EXPECT_THAT(Run(study).out, HasSubstr("| Group: both | "));
}

TEST_F(Studies, BadFlagsAreRefusedBeforeAnythingIsWritten) {
  const std::pair<Command, std::string> cases[] = {
      {{"--shard", "0/3"}, "I from 1 to N"},
      {{"--shard", "4/3"}, "I from 1 to N"},
      {{"--shard", "2"}, "I from 1 to N"},
      {{"--shard", "1/2", "--merge", "2"}, "excludes"},
      {{"--arm", "nobody"}, "--arm: nobody: must be one of the arms"},
      {{"--world", "mars"}, "--world: mars: the study has no worlds"},
      {{"--redo", "nobody"}, "--redo: nobody: must be one of the arms"},
      {{"--set", "seeds=0"}, "seeds: 0: must be"},
      {{"--results", "s.yaml"}, "cannot make the folder"},
  };
  for (const auto& [flags, message] : cases) {
    const Finished finished = Run(Study(flags));
    EXPECT_EQ(finished.status, 2) << flags[0];
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_THAT(Run(Study({"--check"})).err, HasSubstr("a valid study of 18 cells"));
  EXPECT_FALSE(std::filesystem::exists(scratch.Path("s.results")));
}

}  // namespace
}  // namespace punctuate
