#pragma once

#include <memory>

#include "core/task.h"
#include "learner/fit/episode_groups.h"
#include "learner/fit/model_runs.h"
#include "learner/fit/response_surface.h"

namespace punctuate {

// For a robot that gives no traces: a synthetic likelihood (Wood 2010). It runs the tested
// controllers on the model, and asks how far the robot's mean score and measurements lie from the
// model's, in the model's own standard deviations. `model` must outlive it.
std::unique_ptr<Evidence> MakeScoreEvidence(ModelRuns& model,
                                            std::span<const EpisodeGroup> controllers,
                                            uint64_t seed);

// The same for a slow, deterministic model, through a response surface over this region. After
// it is made, it runs the model no more.
std::unique_ptr<Evidence> MakeSurfaceEvidence(ModelRuns& model,
                                              std::span<const EpisodeGroup> controllers,
                                              const ResponseSurface::Region& region);

}  // namespace punctuate
