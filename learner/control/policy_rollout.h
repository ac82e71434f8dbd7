#pragma once

#include <functional>
#include <span>

#include "core/model/dynamics.h"
#include "punctuate/v1/fitted_model.pb.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// One episode of a policy on a fitted Dynamics.
struct PolicyEpisode {
  const v1::Policy* policy;
  uint64_t seed;
  // Which draw from the fit's uncertainty it meets: parameters, a command path and a residual.
  uint32_t draw;
  // In place of the draw's, unless it is empty.
  std::span<const double> parameters;
  // It ends once a channel is within this share of the way from a limit to its start.
  double margin = 0;

  // The results.
  double score = 0;
  uint32_t ticks = 0;
  // The state passed a limit, or was not finite.
  bool passed_limit = false;
};

// Is given the state and the controller's inputs of each episode, before each of its ticks.
using TickWatcher =
    std::function<void(const Eigen::RowVectorXd& state, const Eigen::RowVectorXd& inputs)>;

// Plays them together, in calls to the model that they share. An empty `fitted` means the model as
// it is.
absl::Status PlayPolicies(Dynamics& dynamics, const v1::FittedModel& fitted,
                          std::span<PolicyEpisode> episodes, const std::stop_token& stop,
                          const TickWatcher& watch = {});

// The starts that these seeds give, and the controller's inputs there.
absl::StatusOr<StepResult> StartsOf(Dynamics& dynamics, std::vector<uint64_t> seeds,
                                    const std::stop_token& stop);

}  // namespace punctuate
