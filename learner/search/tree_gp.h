#pragma once

#include "learner/search/search.h"

namespace punctuate {

// Dittrich et al.'s genetic programming. In a tournament, four individuals are rated afresh, and
// the worse two are replaced by the offspring of the better two. With `steady_state`, as published,
// a generation is one tournament. Otherwise it is the whole population dealt into tournaments,
// which a model can rate in parallel.
std::unique_ptr<Search> MakeTreeGp(const v1::Experiment& experiment,
                                   const v1::WorldDescription& world);

}  // namespace punctuate
