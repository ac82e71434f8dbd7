// How much of a model's time to spend. It follows from what the model declares and never from a
// clock, so that a seed is a run.
#pragma once

#include <algorithm>
#include <cstdint>

#include "punctuate/v1/world.pb.h"

namespace punctuate {

inline double ComputeSeconds(const v1::WorldDescription& model) {
  return model.compute_seconds() > 0 ? model.compute_seconds() : 1e-3;
}

// Episodes by the hundred thousand are within reach.
inline bool IsCheap(const v1::WorldDescription& model) { return ComputeSeconds(model) < 1e-4; }

// Only thousands are.
inline bool IsCostly(const v1::WorldDescription& model) { return ComputeSeconds(model) > 2e-3; }

// The episodes that the model computes in so many seconds, from 1 to `most`.
inline int64_t Affordable(const v1::WorldDescription& model, double seconds, int64_t most) {
  return static_cast<int64_t>(
      std::clamp(seconds / ComputeSeconds(model), 1.0, static_cast<double>(most)));
}

}  // namespace punctuate
