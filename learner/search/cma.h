#pragma once

#include "learner/search/search.h"

namespace punctuate {

// CMA-ES, with the default constants of Hansen's tutorial (2016) and positive weights.
//  - It keeps the covariance's Cholesky factor and so needs no eigenvectors (Krause, Arbonès and
//    Igel 2016). Above 200 numbers it keeps only the diagonal (Ros and Hansen 2008).
//  - A sample beyond the encoding's range is reflected back into it.
//  - A generation shares its seed and is only ranked, so the fitness may change between two.
//  - It rates best the mean of its distribution, which noise disturbs less than any one sample.
std::unique_ptr<Search> MakeCma(const v1::Experiment& experiment,
                                const v1::WorldDescription& world);

// Refuses cma options that do not fit the encoding.
absl::Status CheckCma(const v1::Cma& options, const v1::VectorEncoding& encoding);

}  // namespace punctuate
