// Between the task's own types and the messages that every world speaks.
#pragma once

#include "core/episode_world.h"
#include "tasks/box_push/play.h"

namespace punctuate::box_push {

constexpr char kTaskName[] = "box_push";
// The paper's fitness is the completions in six episodes.
constexpr int kEpisodesPerFitness = 6;

// What every box-pushing world has in common.
v1::WorldDescription DescribeTask(const Arena& arena);

// A start is the x, y and heading of the robot, and then of the box.
constexpr TrialLimits kTrialLimits = {
    .start_size = 6, .script_actions = kActions, .least_seconds = 0.1, .most_seconds = 3600};

std::array<double, 6> StartValues(const Scene& scene);

// Fails if the trial's start is one that the bodies cannot be in, or its policy cannot steer.
absl::Status CheckPlayable(const Arena& arena, const v1::Trial& trial);

// How many ticks a valid trial may run for.
int TicksOf(const Arena& arena, const v1::Trial& trial);

// For a valid trial. The plan points into it.
Plan MakePlan(const Arena& arena, const v1::Trial& trial);

// Sets the outcome, the score, the measurements and the steps.
void Score(const Arena& arena, const Play& play, v1::Episode* episode);

void SetStart(const Play& play, v1::Episode* episode);

// Sets the trace if the play has one, and clears it if not.
void SetTrace(const Play& play, v1::Episode* episode);

// The inverse of SetTrace, without the last row. Empty if the trace is malformed.
std::vector<Tick> ReadTicks(const v1::Trace& trace);

// Adds the row of tick number `index`.
void AppendRow(int index, const Tick& tick, v1::Trace* trace);

}  // namespace punctuate::box_push
