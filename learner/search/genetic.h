#pragma once

#include "learner/search/search.h"

namespace punctuate {

// Parker and O'Connor's genetic algorithm: roulette selection, one-point crossover, mutation of
// each bit, and no elite. Every individual meets its own placements.
std::unique_ptr<Search> MakeGenetic(const v1::Experiment& experiment,
                                    const v1::WorldDescription& world);

}  // namespace punctuate
