// The crawler in simulation, through the programs.
#include <filesystem>

#include "tests/end_to_end/programs.h"

namespace punctuate {
namespace {

class CrawlerRuns : public Programs {
 protected:
  static Command LearnOnRobot(const std::string& run, const std::string& budget) {
    return Learn(SourcePath("examples/crawler.yaml"), run) +
           Command{"--strategy", "robot_only",
                   "--budget",   budget,
                   "--set",      "tree_gp.steady_state=true",
                   "--set",      "generations=5",
                   "--set",      "retest_episodes=0",
                   "--set",      "crawler.body=star.xml"};
  }
};

TEST_F(CrawlerRuns, AUsersBodyNeedsNoFileToResumeOrToReachAnExecutor) {
  scratch.Write("star.xml", ReadFile(SourcePath("examples/bodies/star.xml")));
  const v1::RunSummary whole = Summary(LearnOnRobot("whole.run", "1h"));
  EXPECT_EQ(whole.robot_trials(), 20);

  const Scratch elsewhere;
  Process executor(Executor() + Command{"--set", "task=crawler"}, elsewhere.Path());
  const Command remote = {"--robot", AwaitAddress(executor)};
  EXPECT_EQ(Outcome(Summary(LearnOnRobot("remote.run", "1h") + remote)), Outcome(whole));

  EXPECT_LT(Summary(LearnOnRobot("resumed.run", "90s")).robot_trials(), 20);
  std::filesystem::remove(scratch.Path("star.xml"));
  EXPECT_EQ(Outcome(Summary(Resume("resumed.run") + Command{"--budget", "1h"})), Outcome(whole));
}

// With no patience, the robot wants a relocation of 60 s after nearly every episode.
TEST_F(CrawlerRuns, ASmallBudgetIsSpentButNeverOverspent) {
  int number = 0;
  for (const char* patience : {"1", "60"}) {
    for (const int seconds : {30, 75, 200}) {
      const v1::RunSummary run =
          Summary(Learn(SourcePath("examples/crawler.yaml"), absl::StrCat(++number, ".run")) +
                  Command{"--budget", absl::StrCat(seconds, "s"), "--set", "generations=1", "--set",
                          "tree_gp.population=4", "--set", "crawler.stuck.share=1", "--set",
                          absl::StrCat("crawler.stuck.patience=", patience)});
      EXPECT_LE(run.robot_minutes() * 60, seconds);
      EXPECT_GT(run.robot_minutes() * 60, seconds - 11.1);
    }
  }
}

TEST_F(CrawlerRuns, ABadBodyIsRefusedBeforeAnythingIsWritten) {
  scratch.Write("star.xml", "<mujoco>\n<worldbody>\n<bdoy/>\n</worldbody>\n</mujoco>\n");
  const Finished learner = Run(LearnOnRobot("bad.run", "1h"));
  EXPECT_EQ(learner.status, 2);
  EXPECT_THAT(learner.err, testing::ContainsRegex("crawler.body: .*'bdoy', line 3"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.Path()), {}), 1);
}

}  // namespace
}  // namespace punctuate
