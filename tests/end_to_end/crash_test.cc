#include <csignal>
#include <filesystem>

#include "core/random.h"
#include "core/wait.h"
#include "tests/end_to_end/programs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

class Crashes : public Programs, public testing::WithParamInterface<const char*> {};

// Both sides commit once a second, so kills fall before, between and after commits.
TEST_P(Crashes, KillingEitherSideAtRandomChangesNothing) {
  const Command gap = {"--gap", GetParam()};
  const std::string expected = Outcome(Summary(LearnSmall("calm") + gap));
  constexpr double kSpeed = 12 * 3600 / 6.0;
  auto executor = Start(Executor(kSpeed));
  const std::string address = AwaitAddress(*executor);
  const auto start_learner = [&] {
    const bool begun = std::filesystem::exists(scratch.Path("run"));
    return Start(begun ? Resume("run") : LearnSmall("run") + gap + Command{"--robot", address});
  };
  auto learner = start_learner();
  Random random(Derive(1, GetParam()));
  int kills = 0;
  for (; kills < 14 && Sleep(1.5 * std::pow(random.Uniform(), 2), {}) && learner->Running();
       ++kills) {
    if (kills % 3 != 0) learner.reset();
    if (kills % 3 != 1) {
      executor.reset();
      executor = Start(Executor(kSpeed, address));
      AwaitAddress(*executor);
    }
    if (!learner) learner = start_learner();
  }
  EXPECT_GE(kills, 6);
  EXPECT_EQ(Outcome(SummaryOf(*learner)), expected);
}

// The second robot has state: its battery follows its clock.
INSTANTIATE_TEST_SUITE_P(Gaps, Crashes, testing::Values("slight", "battery"));

using Losses = Programs;

TEST_F(Losses, TheRunCarriesOnWhenOneExecutorIsLostForGood) {
  const auto survivor = Start(Executor());
  const auto victim = Start(Executor(600));
  const auto learner = Start(LearnSmall("run") + Command{"--robot", AwaitAddress(*survivor),
                                                         "--robot", AwaitAddress(*victim)});
  const std::string address = AwaitAddress(*learner);
  ASSERT_TRUE(Eventually([&] { return Ask("status", address).robot_episodes() > 60; }));
  victim->Signal(SIGKILL);
  EXPECT_EQ(Outcome(SummaryOf(*learner)), Outcome(Summary(LearnSmall("calm"))));
  EXPECT_THAT(learner->err(), HasSubstr(AwaitAddress(*victim) + " is lost"));
}

TEST_F(Losses, AFullDiskStopsTheRunWithEarlierResultsIntact) {
  const v1::RunSummary part = Summary(LearnSmall("run") + Command{"--budget", "2h"});
  // A limit on file size makes writes fail as a full disk does, and needs no privileges.
  const Command limit = {"prlimit", "--fsize=70000"};
  const Finished full = Run(limit + Resume("run") + Command{"--budget", "12h"});
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err,
              HasSubstr("full. Earlier results are safe. To go on: punctuate resume run"));
  // On a slow machine, a commit may have fitted before the one that failed.
  const auto kept =
      Must(Must(RunFile::Open(scratch.Path("run"), Database::Access::kRead))->ReadCheckpoint());
  EXPECT_GE(kept.ledger().robot_episodes(), part.robot_episodes());
  EXPECT_EQ(Outcome(Summary(Resume("run"))), Outcome(Summary(LearnSmall("calm"))));
}

}  // namespace
}  // namespace punctuate
