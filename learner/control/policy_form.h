// The layers and scales of the policies that a search varies.
#pragma once

#include "core/model/dynamics.h"
#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/fitted_model.pb.h"

namespace punctuate {

// With the form and the computing that suit the model, where the user has chosen none.
v1::ControllerOptions WithDefaults(const v1::DynamicsDescription& model,
                                   v1::ControllerOptions options);

// With a form that is the user's start, or else at rest. Fails if the model cannot play
// episodes, or if the start does not fit it.
absl::StatusOr<v1::PolicyEncoding> EncodingFor(Dynamics& dynamics,
                                               const v1::ControllerOptions& options,
                                               const std::stop_token& stop);

// The same controller, with inputs scaled to what it and random commands meet on the fitted model.
absl::StatusOr<v1::Policy> WithInputsScaled(Dynamics& dynamics, const v1::FittedModel& fitted,
                                            const v1::PolicyEncoding& encoding,
                                            const v1::Policy& policy, const std::stop_token& stop);

// Whether the state of the fitted model depends on the commands at all.
absl::StatusOr<bool> Responds(Dynamics& dynamics, const v1::FittedModel& fitted,
                              const std::stop_token& stop);

// The same controller, with smooth random noise of about this size in its first layer's sums.
v1::Policy Dithered(v1::Policy policy, double seconds, double size, uint64_t seed);

// Moves each command smoothly and at random, whatever the robot does.
v1::Policy RandomMotion(const v1::PolicyEncoding& encoding, double seconds, uint64_t seed);

}  // namespace punctuate
