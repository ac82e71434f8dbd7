#include "tasks/crawler/episode.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/measurement.h"
#include "core/random.h"

namespace punctuate::crawler {
namespace {

constexpr double kCentimetres = 100;

double LongestTrial(const v1::Crawler& rules) {
  return kServos * rules.command_time() + rules.warm_up_time() + rules.measured_time();
}

std::string RulesText(const v1::Crawler& rules) {
  const std::string body(absl::StripAsciiWhitespace(rules.body()));
  return absl::StrFormat(
      "body %s, range %g, command %g, execution %g, centring %d, phases %g %d %g %d",
      body.empty() ? absl::StrCat("seed ", rules.body_seed())
                   : absl::StrCat("file ", absl::Hex(Derive(0, body))),
      rules.servo_range(), rules.command_time(), rules.shortest_execution(),
      rules.centre_unused_servos(), rules.warm_up_time(), rules.warm_up_executions(),
      rules.measured_time(), rules.measured_executions());
}

void DescribeTrace(v1::WorldDescription* description) {
  const auto add = [&](const std::string& name, const char* unit) {
    v1::Quantity& channel = *description->add_trace_channels();
    channel.set_name(name);
    channel.set_unit(unit);
  };
  add("time", "s since the episode began, robot's clock");
  add("forward", "m since the episode began, robot's frame");
  add("sideways", "m to the left since the episode began, robot's frame");
  add("robot_x", "m, room frame");
  add("robot_y", "m, room frame");
  add("robot_heading", "rad, room frame");
  add("measured", "0 in the warm-up, then 1");
  for (int servo = 0; servo < kServos; ++servo) {
    add(absl::StrCat("servo", servo), "degrees from the centre, as commanded");
  }
}

}  // namespace

v1::Crawler RulesOf(const v1::Experiment& experiment) {
  v1::Crawler rules = experiment.GetExtension(v1::crawler);
  if (rules.body_seed() == 0) rules.set_body_seed(experiment.seed());
  return rules;
}

v1::WorldDescription DescribeTask(const v1::Crawler& rules) {
  v1::WorldDescription description;
  description.set_task(kTaskName);
  *description.mutable_encoding()->mutable_program() = Language();
  description.set_rules(RulesText(rules));
  description.set_episodes_per_fitness(1);
  description.set_signed_score(true);
  description.set_longest_episode_seconds(LongestTrial(rules) + rules.relocation_time());
  description.set_restore_seconds(rules.relocation_time());
  AddBehaviour(description, "forward_speed", "cm/s, robot's frame", -4, 8);
  AddBehaviour(description, "sideways_speed", "cm/s to the left, robot's frame", -4, 4);
  AddBehaviour(description, "execution_time", "s", 0, 2);
  AddBehaviour(description, "servo_activity", "quarter turns commanded each second, all servos", 0,
               40);
  DescribeTrace(&description);
  return description;
}

TrialLimits LimitsOf(const v1::Crawler& rules, bool is_model) {
  return {.start_size = is_model ? 3 : 0, .least_seconds = std::min(1.0, LongestTrial(rules))};
}

Schedule GaitOf(const v1::Crawler& rules, const v1::Controller& controller) {
  Schedule gait = Execute(rules, *ParseTree(Language(), controller.program()));
  const double longer_phase = std::max(rules.warm_up_time(), rules.measured_time());
  gait.end = std::min(gait.end, ToMicroseconds(longer_phase));
  std::erase_if(gait.commands, [&](const Command& command) { return command.time > gait.end; });
  return gait;
}

Schedule ScheduleOf(const v1::Crawler& rules, const v1::Trial& trial) {
  const Tree program = *ParseTree(Language(), trial.controller().program());
  if (trial.seconds() == 0 || trial.seconds() >= LongestTrial(rules)) {
    return MakeSchedule(rules, program);
  }
  v1::Crawler shorter = rules;
  const double share = trial.seconds() / LongestTrial(rules);
  shorter.set_warm_up_time(share * rules.warm_up_time());
  shorter.set_measured_time(share * rules.measured_time());
  return MakeSchedule(shorter, program);
}

double Fitness(const Schedule& schedule, const Travel& measured) {
  const double execution_time = schedule.MeasuredSeconds() / schedule.executions;
  const auto merit = [&](double metres) {
    const double distance = kCentimetres * metres / schedule.executions;
    return distance / 3 + distance / execution_time;
  };
  return merit(measured.forward) + merit(measured.left) / 8;
}

void Score(const Schedule& schedule, const Travel& measured, v1::Episode* episode) {
  const double seconds = schedule.MeasuredSeconds();
  episode->set_outcome(v1::Episode::SCORED);
  episode->set_score(Fitness(schedule, measured));
  episode->set_robot_seconds(ToSeconds(schedule.end));
  episode->clear_measurements();
  for (const double value :
       {kCentimetres * measured.forward / seconds, kCentimetres * measured.left / seconds,
        seconds / schedule.executions, ServoTravel(schedule) / 90 / seconds}) {
    episode->add_measurements(value);
  }
}

void AppendRow(const Schedule& schedule, const TraceRow& row, v1::Trace* trace) {
  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  const Pose pose = row.pose.value_or(Pose{kUnknown, kUnknown, kUnknown});
  for (const double value :
       {ToSeconds(row.time), row.travel.forward, row.travel.left, pose.x, pose.y, pose.heading,
        row.time >= schedule.measured_from ? 1.0 : 0.0}) {
    trace->add_values(static_cast<float>(value));
  }
  for (const double angle : row.targets) trace->add_values(static_cast<float>(angle));
}

std::optional<Pose> FirstPose(const v1::Trace& trace) {
  constexpr int kX = 3;
  if (trace.values_size() < kX + 3) return std::nullopt;
  const Pose pose{trace.values(kX), trace.values(kX + 1), trace.values(kX + 2)};
  return std::isfinite(pose.x + pose.y + pose.heading) ? std::optional(pose) : std::nullopt;
}

}  // namespace punctuate::crawler
