// The state of a model whose steps are too costly for a Kalman filter's derivatives.
#pragma once

#include <span>

#include "learner/fit/dynamics/segments.h"

namespace punctuate::fit {

// It names the rates among its channels.
bool UsesObserver(const v1::DynamicsDescription& model);

// For each measured channel, the number of the state channel of the same name, or -1.
std::vector<int> MeasuredStates(const v1::DynamicsDescription& model);

// The state at the first tick of each window. The model plays the ticks before it, and after each,
// an alpha-beta filter pulls the measured channels and their rates toward the readings. No later
// reading is used.
absl::StatusOr<Rows> ObservedStarts(Dynamics& dynamics, const v1::CorrectedModel& model,
                                    std::span<const Window> windows, const std::stop_token& stop);

}  // namespace punctuate::fit
