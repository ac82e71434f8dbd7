// The first stage: the model's own parameters.
#pragma once

#include "core/random.h"
#include "learner/fit/dynamics/shooting.h"
#include "punctuate/v1/fitted_model.pb.h"

namespace punctuate::fit {

// From the readings, and a trial run of the model as it is.
absl::StatusOr<Scales> FirstScales(Dynamics& dynamics, std::span<const Window> windows, int ticks,
                                   const std::stop_token& stop);

// Races `estimate` against random values of the parameters, `starts` in all, and solves the best.
absl::Status SolveFromStarts(Shooting& shooting, int starts, Random& random, Estimate& estimate);

// Solves, with the errors weighed by their own size.
absl::Status Settle(Shooting& shooting, Estimate& estimate);

// How well the logs fix the unknowns, each in units of its range.
struct Uncertainty {
  Eigen::MatrixXd covariance;
  // Each unknown's standard deviation if all the others were known, and there were no prior.
  Eigen::VectorXd alone;
};
absl::StatusOr<Uncertainty> UncertaintyOf(const Shooting& shooting, const Estimate& estimate);

// Draws about the estimate, in opposite pairs, so that a few of them are centred.
void AddDraws(const v1::DynamicsDescription& model, const Estimate& estimate,
              const Eigen::MatrixXd& covariance, Random& random, v1::FittedModel& fitted);

// The inverse variance of each unknown's prior, in units of its range.
Eigen::VectorXd PriorPrecision(std::span<const Unknown> unknowns);

}  // namespace punctuate::fit
