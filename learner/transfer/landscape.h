#pragma once

#include "learner/transfer/transfer.h"

namespace punctuate {

inline constexpr char kLandscapeStrategy[] = "landscape";

// Dittrich et al.'s measureFit: runs the experiment's references in turn until the budget is spent.
// It learns nothing, and has no champion.
absl::StatusOr<std::unique_ptr<Transfer>> MakeLandscape(const Setting& setting, int64_t episodes);

}  // namespace punctuate
