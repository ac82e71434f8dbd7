#pragma once

#include <span>

#include "learner/fit/dynamics/segments.h"

namespace punctuate::fit {

// Each channel's reading at the tick `first + shift` of each window, or the next up to the tick
// `first + latest`, or else the last before. NaN for a channel that has no reading yet.
Rows FirstReadings(std::span<const Window> windows, int shift, int latest);

// A state for each window that roughly agrees with the readings at its tick `first + shift`, for a
// solver or a filter to improve. It uses no reading after the tick `first + latest`. What the
// readings do not show is taken from `typical`.
absl::StatusOr<Rows> GuessStates(Dynamics& dynamics, std::span<const Window> windows, int shift,
                                 int latest, const Eigen::VectorXd& typical,
                                 const std::stop_token& stop);

// A state that the model can be in, knowing nothing of the robot.
absl::StatusOr<Eigen::VectorXd> PlainState(Dynamics& dynamics, const std::stop_token& stop);

}  // namespace punctuate::fit
