#include "tasks/crawler/interpreter.h"

#include <rapidcheck.h>

#include <cmath>

#include "tasks/crawler/stuck.h"
#include "tests/crawler/simulation.h"

namespace punctuate::crawler {
namespace {

using testing::ElementsAre;

Schedule Once(const std::string& program) {
  v1::Crawler rules;
  rules.set_servo_range(150);
  return Execute(rules, Must(ParseTree(Language(), program)));
}

Schedule Whole(const std::string& program) {
  v1::Crawler rules;
  rules.set_centre_unused_servos(false);
  return MakeSchedule(rules, Must(ParseTree(Language(), program)));
}

double ValueOf(const std::string& expression) {
  return Once("(SETSERVO0 " + expression + ")").commands.back().angle;
}

TEST(CrawlerInterpreter, ArithmeticIsTotal) {
  EXPECT_EQ(ValueOf("(ADD (MUL 3 4) (SUB 2 (DIV 9 2)))"), 9.5);
  EXPECT_EQ(ValueOf("(DIV 7 0)"), 1);
  const std::string e152 = "(MUL (MUL 1e38 1e38) (MUL 1e38 1e38))";
  EXPECT_EQ(ValueOf("(ADD 5 (MUL " + e152 + " (MUL " + e152 + " " + e152 + ")))"), 5);
  EXPECT_EQ(ValueOf("(DELAY -20)"), -20);
  EXPECT_EQ(ValueOf("(DIV (SETSERVO1 1000) 10)"), 100);
}

TEST(CrawlerInterpreter, CommandsAndDelaysTakeTheirTimeFromLeftToRight) {
  const Schedule execution =
      Once(InTurn({"(SETSERVO3 10)", "(DELAY -50)", "(DELAY 300)", "(SETSERVO6 -999)"}));
  EXPECT_THAT(execution.commands, ElementsAre(Command{4200, 3, 10}, Command{308400, 6, -150}));
  EXPECT_EQ(execution.end, 308400);
  EXPECT_EQ(Once("0").end, 200'000);
}

TEST(CrawlerInterpreter, PhasesEndAtTheirCountOrTheirTime) {
  const auto phases = [](const std::string& program) {
    const Schedule trial = Whole(program);
    return std::tuple(ToSeconds(trial.measured_from), trial.MeasuredSeconds(), trial.executions);
  };
  EXPECT_EQ(phases("(DELAY 250)"), std::tuple(1.0, 5.0, 20));
  EXPECT_EQ(phases("(DELAY 500)"), std::tuple(2.0, 8.0, 16));
  // The last execution is cut short, and counts as one.
  EXPECT_EQ(phases("(DELAY 1500)"), std::tuple(3.0, 8.0, 6));
  EXPECT_EQ(phases("(DELAY 3e38)"), std::tuple(3.0, 8.0, 1));
  // The warm-up never reaches this command, and the measured phase starts from the top.
  EXPECT_THAT(Whole(InTurn({"(DELAY 5000)", "(SETSERVO2 9)"})).commands,
              ElementsAre(Command{8'004'200, 2, 9}));
}

TEST(CrawlerInterpreter, UnusedServosAreCentredFirst) {
  const Schedule trial =
      MakeSchedule({}, Must(ParseTree(Language(), "(SETSERVO0 (SETSERVO5 20))")));
  EXPECT_THAT(std::vector(trial.commands.begin(), trial.commands.begin() + 6),
              ElementsAre(Command{4200, 1, 0}, Command{8400, 2, 0}, Command{12600, 3, 0},
                          Command{16800, 4, 0}, Command{21000, 6, 0}, Command{25200, 5, 20}));
  EXPECT_EQ(trial.MeasuredSeconds(), 4);
}

TEST(CrawlerInterpreter, FitnessIsThePapers) {
  // 16 executions of 0.5 s, each 3 cm forward and 1.5 cm to the right.
  EXPECT_NEAR(Fitness(Whole("(DELAY 500)"), {.forward = 0.48, .left = -0.24}),
              (3 / 3.0 + 6) + (-1.5 / 3 - 3) / 8, 1e-12);
}

Tree WildTree(Random& random) {
  constexpr float kWild[] = {0, 1e-38F, 3e38F, -3e38F, 1e5F};
  const size_t size = random.Below(250);
  Tree tree;
  for (int lacking = 1; lacking > 0; lacking += ArityOf(Language(), tree.back()) - 1) {
    Node& node = tree.emplace_back();
    node.constant =
        random.Chance(0.1) ? kWild[random.Below(5)] : static_cast<float>(random.Uniform(-150, 150));
    if (tree.size() < size && random.Chance(0.75)) node.function = random.Below(12);
  }
  return tree;
}

TEST(CrawlerInterpreter, NoProgramHangsOverdrivesOrFloods) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Random random(seed);
    const Schedule trial = MakeSchedule({}, WildTree(random));
    RC_ASSERT(ToSeconds(trial.end) <= 11.03 && trial.MeasuredSeconds() >= 4);
    RC_ASSERT(trial.executions >= 1 && trial.executions <= 20);
    Microseconds before = 0;
    const auto is_safe = [&](const Command& command) {
      return command.time - std::exchange(before, command.time) >= 4200 &&
             command.time <= trial.end && std::abs(command.angle) <= 45;
    };
    RC_ASSERT(std::ranges::all_of(trial.commands, is_safe));
  }));
}

// The number of trials, at these speeds in cm/s and then at the last one, until the robot is stuck.
int TrialsUntilStuck(const std::vector<double>& speeds, const std::string& program = Walk()) {
  const Schedule schedule = Whole(program);
  Progress progress;
  int trials = 0;
  for (; !progress.IsStuck({}) && trials < 1000; ++trials) {
    const double speed = speeds[std::min<size_t>(trials, speeds.size() - 1)] / 100;
    progress.Note({}, schedule, {speed * 10}, {speed * schedule.MeasuredSeconds()});
  }
  return trials;
}

TEST(CrawlerStuck, NeedsARunOfPoorTrialsFarFromHomeOrALongOneAnywhere) {
  EXPECT_EQ(TrialsUntilStuck({5, 5, 5, 5, 5, 1}), 5 + 10);
  EXPECT_EQ(TrialsUntilStuck({5, 5, 5, 5, 5, 0, 0, 0, 2, 0}), 9 + 10);
  EXPECT_EQ(TrialsUntilStuck({5, 0}), 1 + 60);
  EXPECT_EQ(TrialsUntilStuck({0}), 60);
  EXPECT_EQ(TrialsUntilStuck({5, 2}), 1000);
  EXPECT_EQ(TrialsUntilStuck({0}, "(SETSERVO0 30)"), 1000);
}

}  // namespace
}  // namespace punctuate::crawler
