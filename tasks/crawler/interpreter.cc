#include "tasks/crawler/interpreter.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <optional>

namespace punctuate::crawler {
namespace {

// In the order of Language().functions.
enum Function { kAdd, kSubtract, kMultiply, kDivide, kDelay, kSetServo };

class Interpreter {
 public:
  Interpreter(const v1::Crawler& rules, std::span<const Node> program)
      : rules_(rules), next_(program.begin()) {}

  Schedule Run() && {
    Evaluate();
    execution_.end = std::max(execution_.end, ToMicroseconds(rules_.shortest_execution()));
    execution_.executions = 1;
    return std::move(execution_);
  }

 private:
  // Arguments run from left to right. DELAY and SETSERVO give back their argument.
  double Evaluate() {
    const Node& node = *next_++;
    if (node.function == Node::kConstant) return node.constant;
    const double first = Evaluate();
    if (node.function < kDelay) {
      const double value = Calculate(node.function, first, Evaluate());
      return std::isfinite(value) ? value : 0;
    }
    if (node.function == kDelay) {
      // Longer than any phase, and short enough to add up without overflow.
      constexpr double kForEver = 1e6;
      execution_.end += ToMicroseconds(std::clamp(first / 1000, 0.0, kForEver));
    } else {
      execution_.end += ToMicroseconds(rules_.command_time());
      execution_.commands.push_back(
          {execution_.end, node.function - kSetServo,
           std::clamp(first, -rules_.servo_range(), rules_.servo_range())});
    }
    return first;
  }

  static double Calculate(int function, double a, double b) {
    if (function == kAdd) return a + b;
    if (function == kSubtract) return a - b;
    if (function == kMultiply) return a * b;
    return b == 0 ? 1 : a / b;
  }

  const v1::Crawler& rules_;
  std::span<const Node>::iterator next_;
  Schedule execution_;
};

// The paper's execInd, added to the end of `trial`. Returns the number of executions.
int Repeat(const Schedule& execution, double most_seconds, uint32_t most_executions,
           Schedule& trial) {
  const Microseconds limit = trial.end + ToMicroseconds(most_seconds);
  uint32_t count = 0;
  do {
    for (Command command : execution.commands) {
      command.time += trial.end;
      if (command.time <= limit) trial.commands.push_back(command);
    }
    trial.end = std::min(trial.end + execution.end, limit);
  } while (++count < most_executions && trial.end < limit);
  return static_cast<int>(count);
}

void CentreUnusedServos(Microseconds command_time, Schedule& trial) {
  std::bitset<kServos> used;
  for (const Command& command : trial.commands) used.set(command.servo);
  std::vector<Command> centring;
  Microseconds taken = 0;
  for (int servo = 0; servo < kServos; ++servo) {
    if (!used[servo]) centring.push_back({taken += command_time, servo, 0});
  }
  for (Command& command : trial.commands) command.time += taken;
  trial.commands.insert(trial.commands.begin(), centring.begin(), centring.end());
  trial.measured_from += taken;
  trial.end += taken;
}

v1::ProgramEncoding MakeLanguage() {
  v1::ProgramEncoding language;
  const auto add = [&](const std::string& name, int arity) {
    v1::ProgramEncoding::Function& function = *language.add_functions();
    function.set_name(name);
    function.set_arity(arity);
  };
  for (const char* name : {"ADD", "SUB", "MUL", "DIV"}) add(name, 2);
  add("DELAY", 1);
  for (int servo = 0; servo < kServos; ++servo) add(absl::StrCat("SETSERVO", servo), 1);
  language.set_least_constant(-150);
  language.set_greatest_constant(150);
  language.set_max_nodes(500);
  language.set_max_depth(50);
  return language;
}

}  // namespace

Microseconds ToMicroseconds(double seconds) { return std::llround(seconds * 1e6); }

const v1::ProgramEncoding& Language() {
  static const v1::ProgramEncoding language = MakeLanguage();
  return language;
}

Schedule Execute(const v1::Crawler& rules, std::span<const Node> program) {
  return Interpreter(rules, program).Run();
}

Schedule MakeSchedule(const v1::Crawler& rules, std::span<const Node> program) {
  const Schedule execution = Execute(rules, program);
  Schedule trial;
  Repeat(execution, rules.warm_up_time(), rules.warm_up_executions(), trial);
  trial.measured_from = trial.end;
  trial.executions = Repeat(execution, rules.measured_time(), rules.measured_executions(), trial);
  if (rules.centre_unused_servos()) CentreUnusedServos(ToMicroseconds(rules.command_time()), trial);
  return trial;
}

double ServoTravel(const Schedule& schedule) {
  std::array<std::optional<double>, kServos> before;
  double travel = 0;
  for (const Command& command : schedule.commands) {
    if (command.time > schedule.measured_from) {
      travel += std::abs(command.angle - before[command.servo].value_or(command.angle));
    }
    before[command.servo] = command.angle;
  }
  return travel;
}

}  // namespace punctuate::crawler
