#pragma once

#include <optional>

#include "punctuate/v1/world.pb.h"
#include "tasks/crawler/physics.h"

namespace punctuate::crawler {

// The score of a trial whose simulation blew up. The model must score every trial, and standing
// still scores 0, so this never wins; yet it is near enough to real scores to spoil no average.
constexpr double kBlownUpScore = -20;

// Runs the schedule from wherever the robot is, and gives the travel of the measured phase, or
// nothing if the simulation blew up. Sets the episode's steps, and its trace if that is wanted.
std::optional<Travel> Play(const Schedule& schedule, bool want_trace, Physics& physics,
                           v1::Episode* episode);

// Score, for what Play gave.
void ScorePlay(const Schedule& schedule, const std::optional<Travel>& measured,
               v1::Episode* episode);

}  // namespace punctuate::crawler
