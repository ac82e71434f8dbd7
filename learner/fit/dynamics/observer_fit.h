// The fit of a model that UsesObserver. Multiple shooting steps a row for each channel of each
// start, and tests each term on folds, which for a rigid body with contacts would take hours.
#pragma once

#include "learner/fit/dynamics/dynamics_fitter.h"
#include "learner/fit/dynamics/shooting.h"

namespace punctuate::fit {

// Fits the parameters, and a delay, a lag and a backlash that all the commands share, on windows
// whose starts come from the observer. There is no residual.
absl::StatusOr<v1::FittedModel> FitWithObserver(Shooting& shooting,
                                                const std::vector<Window>& windows,
                                                v1::FitOptions::Stage stage,
                                                const v1::FittedModel& start, uint64_t seed,
                                                const FitProgress& progress);

}  // namespace punctuate::fit
