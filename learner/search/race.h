#pragma once

#include "learner/search/search.h"

namespace punctuate {

// The race, for vectors whose scores chance moves as much as a step does, as a gait's contacts do.
absl::StatusOr<std::unique_ptr<Search>> MakeChaoticRace(const v1::Experiment& experiment,
                                                        const v1::WorldDescription& world);

}  // namespace punctuate
