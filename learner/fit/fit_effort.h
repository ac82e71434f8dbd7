// How much computing a fit gets. It follows from what the model declares.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/effort.h"

namespace punctuate {

// A fit first finds its way on a sample of the data, whose cost is fixed, and then draws the
// ensemble from all of it.
struct FitEffort {
  // The episodes to replay, or the controllers whose scores to compare.
  size_t sample = SIZE_MAX;
  // Generations of the search for the most probable parameters, from which sampling then starts.
  int mode_generations = 0;
  // Sweeps of the sampler: those that it discards, and those that each give a member of the
  // ensemble. A fit that goes on from a good one discards half as many.
  int warm_up = 7;
  int draws = 6;
  // Of the sampler, while there is no good fit to go on from.
  int chains = 1;
  // If above 0, the sampler runs on a response surface and not on the model. The surface is made
  // so many times, each around the last one's draws, or once after a good fit.
  int surfaces = 0;
};

struct FitEfforts {
  FitEfforts(const v1::WorldDescription& model, bool reads_traces)
      : prior_draws(IsCheap(model) ? 16 : 8) {
    const int parameters = std::max(model.parameters_size(), 1);
    // Parameters often trade off, as a mass does with a length. Sweeps move one at a time, and
    // stall on such a ridge.
    const int mode_generations = parameters > 1 ? std::min(10 + 10 * parameters, 100) : 0;
    if (reads_traces) {
      from_traces.chains = 4;
    } else {
      from_traces.sample = std::max<size_t>(Affordable(model, 0.02, 6), 3);
      from_traces.mode_generations = mode_generations;
    }
    if (IsCheap(model)) {
      from_scores.sample = from_scores.draws = 16;
    } else {
      from_scores.sample = 5;
      // Each sweep runs the model for every parameter, so there are fewer unless those are few.
      from_scores.warm_up = std::clamp(12 / parameters, 3, 12);
    }
    // Scores say too little to be worth a long search, or to find the mode of many parameters.
    if (ComputeSeconds(model) <= 0.005 && parameters <= 16) {
      from_scores.mode_generations = mode_generations;
    }
    if (ComputeSeconds(model) > 0.005 && model.deterministic()) {
      // Sweeps of a surface cost nothing, but every candidate is rated on every draw.
      from_scores = {.sample = 12, .warm_up = 40, .draws = 3, .surfaces = 3};
      prior_draws = 4;
    }
  }

  int prior_draws;
  FitEffort from_traces;
  FitEffort from_scores;
};

}  // namespace punctuate
