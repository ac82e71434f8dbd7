// How every crawler world reads a trial and reports an episode.
#pragma once

#include <optional>

#include "core/status.h"
#include "punctuate/v1/experiment.pb.h"
#include "tasks/crawler/interpreter.h"
#include "tasks/crawler/travel.h"

namespace punctuate::crawler {

constexpr char kTaskName[] = "crawler";

// The time from one row of a trace to the next.
constexpr Microseconds kTracePeriod = 50'000;

// The experiment's options, with the seed of a random body filled in.
v1::Crawler RulesOf(const v1::Experiment& experiment);

// What the model and the robots have in common.
v1::WorldDescription DescribeTask(const v1::Crawler& rules);

// Fails with the cause, and for a program with its line and column, if the trial cannot be run.
absl::StatusOr<Schedule> ReadTrial(const v1::Crawler& rules, const v1::Trial& trial);

// The same for all of a robot's trials, so that a bad one is refused before anything moves.
absl::Status CheckRobotTrials(const v1::Crawler& rules, const v1::Batch& batch);

// Steps 5 to 7 of the paper's evalFit, in centimetres and seconds.
double Fitness(const Schedule& schedule, const Travel& measured);

// Sets the outcome, the score, the measurements and the robot time.
void Score(const Schedule& schedule, const Travel& measured, v1::Episode* episode);

struct TraceRow {
  Microseconds time;
  // Since the trial began.
  Travel travel;
  std::optional<Pose> pose;
  Targets targets;
};

void AppendRow(const Schedule& schedule, const TraceRow& row, v1::Trace* trace);

}  // namespace punctuate::crawler
