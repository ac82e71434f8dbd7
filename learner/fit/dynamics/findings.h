// A fit in plain words.
#pragma once

#include <string>
#include <vector>

#include "learner/fit/dynamics/parameter_stage.h"
#include "punctuate/v1/run.pb.h"

namespace punctuate::fit {

// Sets the fit's parameters, its terms, and in words those terms, the parameters that should not be
// trusted, and what is left of each channel's error. `residual_gain` is the share of the error that
// the residual removes.
void AddFindings(const Shooting& shooting, const Estimate& estimate, const Uncertainty& uncertainty,
                 double residual_gain, v1::FittedModel& fitted);

// Empty if the logs cover all that the setting can be.
std::string SettingFinding(const v1::DynamicsDescription& model, const v1::SettingRange& range);

}  // namespace punctuate::fit
