#pragma once

#include "core/status.h"
#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// The policy whose numbers a search varies: the first start, or else a blank one of the form asked
// for.
absl::StatusOr<v1::Policy> FormFor(const v1::PolicyEncoding& encoding,
                                   const v1::ControllerOptions& options);

}  // namespace punctuate
