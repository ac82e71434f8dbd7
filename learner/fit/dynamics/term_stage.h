// The residual for a few robot episodes. A regression of each tick's error finds what it depends on
// from far less data and computing than a network needs.
#pragma once

#include <span>

#include "core/random.h"
#include "learner/fit/dynamics/segments.h"
#include "punctuate/v1/fitted_model.pb.h"

namespace punctuate::fit {

// What this noise in each state channel does to the controller's inputs, over these states.
absl::Status SetInputNoise(Dynamics& dynamics, const Rows& states, const Eigen::VectorXd& noise,
                           Random& random, const std::stop_token& stop, v1::FittedModel& fitted);

class TermStage {
 public:
  // `corrected` has a filter, for what is not measured. The model and the segments must outlive it.
  static absl::StatusOr<TermStage> Make(Dynamics& dynamics, const v1::CorrectedModel& corrected,
                                        std::span<const Segment> segments,
                                        const std::stop_token& stop);

  // How badly these parameters and this path do once they have terms: minus twice the logarithm of
  // a tick's likelihood, with a charge for each term. Costs with one seed can be compared.
  absl::StatusOr<double> Cost(const v1::CorrectedModel& corrected, uint64_t seed) const;

  // Gives terms to the corrected model and to each of its draws, unless `noise_alone`, and sets the
  // noise that they leave. Returns the largest share of a channel's error that they remove.
  absl::StatusOr<double> AddTerms(bool noise_alone, Random& random, v1::FittedModel& fitted) const;

 private:
  TermStage(Dynamics& dynamics, std::span<const Segment> segments, std::stop_token stop)
      : dynamics_(dynamics),
        segments_(segments),
        trajectories_(segments.size()),
        stop_(std::move(stop)) {}

  Dynamics& dynamics_;
  std::span<const Segment> segments_;
  std::vector<Rows> trajectories_;
  std::stop_token stop_;
};

}  // namespace punctuate::fit
