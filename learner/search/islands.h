#pragma once

#include "learner/search/search.h"

namespace punctuate {

// Over the whole search at an effort of 1, in trials of episodes_per_fitness episodes.
inline constexpr int64_t kIslandsTrials = 80'000;

// The default search, for noisy fitness with local optima.
//  - Four populations climb apart. The weakest is dropped in turn, and leaves its best to the rest.
//  - A generation shares its placements, and is compared only with itself, so the fitness may
//    change from one to the next.
//  - Episodes grow as the contenders draw closer, and the last generations are a knock-out.
//  - It works on genes, so an island never holds two controllers that behave alike by construction.
std::unique_ptr<Search> MakeIslands(const v1::Experiment& experiment,
                                    const v1::WorldDescription& world);

}  // namespace punctuate
