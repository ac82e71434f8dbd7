#include <absl/strings/str_join.h>

#include <filesystem>
#include <regex>

#include "tests/end_to_end/programs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

class BadInputs : public Programs {
 protected:
  void ExpectRefused(const Command& command, const std::string& message, int status = 2) {
    const Finished finished = Run(command);
    EXPECT_EQ(finished.status, status) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr(message));
    EXPECT_EQ(finished.out, "");
    EXPECT_FALSE(std::filesystem::exists(scratch.Path("run")));
  }
};

TEST_F(BadInputs, OptionsAreCheckedBeforeAnyWork) {
  ExpectRefused(Learn(scratch.Write("e.yaml", "seed: 1\nbudjet: 1h\n"), "run"),
                "e.yaml:2: unknown key 'budjet'");
  ExpectRefused(Learn(scratch.Write("e.yaml", "\nstrategy: luck\n"), "run"),
                "e.yaml:2: strategy: luck: must be one of");
  ExpectRefused(Learn(scratch.Write("e.yaml", "\r\n"), "run"), "e.yaml is empty");
  ExpectRefused(Learn(scratch.Write("e.yaml", "{seed: 1},\n"), "run"),
                "e.yaml:1: not valid YAML: a stray comma");
  ExpectRefused(Learn("absent.yaml", "run"), "absent.yaml");
  ExpectRefused(Learn(scratch.Path(), "run"), "Is a directory");
  ExpectRefused(Learn(Paper(), "run") + Command{"--set", "genetic.mutation_rate=2"},
                "must be a number from 0 to 1");
  ExpectRefused(Learn(Paper(), "run") + Command{"--seed", "-3"}, "--seed");
  ExpectRefused(Learn(Paper(), "no/such/folder"), "cannot create the run file");
  ExpectRefused(Punctuate({"learn", Paper(), "--run", "run", "--listen", "0.0.0.0:0"}),
                "needs mutual TLS");
  ExpectRefused(
      Punctuate({"evaluate", Paper(), "--controller", "0101", "--on", "model", "--episodes", "1"}),
      "--controller: the controller has 4 bits");
  ExpectRefused(Executor() + Command{"--set", "robot=spaceship"},
                "robot: spaceship: must be one of simulated");
}

TEST_F(BadInputs, WhatIsPastALimitIsRefusedWithTheLimit) {
  const auto refused = [&](const std::string& yaml, const std::string& message) {
    ExpectRefused(Learn(scratch.Write("e.yaml", yaml), "run"), message);
  };
  refused("seed: 1\n#" + std::string(1 << 20, 'x'), "at most 1 MiB");
  for (const size_t depth : {21, 100'000}) {
    refused("seed: " + std::string(depth, '[') + std::string(depth, ']'), "the limit is 20 levels");
  }
  refused("references: &again {controllers: *again}", "the limit is 20 levels");
  std::string tenfold = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    const std::vector<std::string> items(10, absl::StrCat("*a", i - 1));
    absl::StrAppend(&tenfold, "a", i, ": &a", i, " [", absl::StrJoin(items, ", "), "]\n");
  }
  refused(tenfold, "its aliases expand to more than 4 MiB");
  refused("genetic: {population: 100001}", "from 2 to 100000");
  std::string program = "1";
  for (int depth = 1; depth <= 50; ++depth) program = absl::StrCat("(ADD 1 ", program, ")");
  ExpectRefused(Punctuate({"evaluate", SourcePath("examples/crawler.yaml"), "--controller", program,
                           "--on", "model", "--episodes", "1"}),
                "deeper than the limit of 50");
}

TEST_F(BadInputs, TheSettingsOfferedForASmallBudgetWork) {
  for (const std::string strategy : {"fitness_biasing", "robot_only"}) {
    const Command flags = {"--strategy", strategy, "--set", "generations=10"};
    const Finished refused = Run(Learn(Paper(), "run") + flags + Command{"--budget", "1h"});
    EXPECT_EQ(refused.status, 2);
    std::smatch match;
    ASSERT_TRUE(std::regex_search(refused.err, match, std::regex("use --budget (10h), or (.*)")))
        << refused.err;
    EXPECT_EQ(
        Summary(Learn(Paper(), strategy + "-longer") + flags + Command{"--budget", match.str(1)})
            .robot_minutes(),
        600);
    Command smaller = flags + Command{"--budget", "1h"};
    std::istringstream words(match.str(2));
    for (std::string word; words >> word;) smaller.push_back(word);
    EXPECT_EQ(Summary(Learn(Paper(), strategy + "-smaller") + smaller).robot_minutes(), 60);
  }
}

TEST_F(BadInputs, NoFileIsHarmed) {
  for (const std::string contents : {"", "my thesis\n"}) {
    const std::string file = scratch.Write("precious", contents);
    ExpectRefused(Learn(Paper(), file), "never overwritten");
    ExpectRefused(Resume(file), "is not a Punctuate run file");
    ExpectRefused(Executor() + Command{"--set", "journal=" + file}, "is not a Punctuate journal");
    EXPECT_EQ(ReadFile(file), contents);
  }
  ExpectRefused(Resume("run"), "No such file");
}

TEST_F(BadInputs, AnExecutorThatIsAbsentOrBusyIsNamed) {
  auto executor = Start(Executor(1));
  const std::string address = AwaitAddress(*executor);
  const Command learn = LearnSmall("run") + Command{"--robot", address};
  {
    const auto holder = Start(LearnSmall("held") + Command{"--robot", address});
    ExpectRefused(LearnSmall("run") + Command{"--robot", AwaitAddress(*holder)},
                  "is not an executor");
    ExpectRefused(learn, absl::StrCat("held by learner process ", holder->pid()), 1);
    ExpectRefused(Resume("held"), "in use by another process");
  }
  executor.reset();
  ExpectRefused(learn, "no executor answers at " + address + ": nothing listens there", 1);
  ExpectRefused(LearnSmall("run") + Command{"--robot", "robot-lab"}, "is not an address");
}

TEST_F(BadInputs, ASecondServerOnAPortExitsBeforeItTouchesAnything) {
  const auto first = Start(Executor());
  const Finished second =
      Run(Executor(0, AwaitAddress(*first)) + Command{"--set", "journal=second"});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("the port is in use"));
  EXPECT_FALSE(std::filesystem::exists(scratch.Path("second")));
}

}  // namespace
}  // namespace punctuate
