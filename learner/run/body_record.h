// The stick figure of a run whose model has a skeleton.
#pragma once

#include <optional>

#include "learner/run/run_file.h"
#include "learner/run/run_setup.h"
#include "punctuate/v1/skeleton.pb.h"

namespace punctuate {

// With an episode of the champion on the model, if there is one. A failure is only logged, since
// the run's results do not depend on it.
void WriteBody(const RunSetup& setup, const v1::Champion& champion, const std::stop_token& stop,
               RunFile& file);

absl::StatusOr<std::optional<v1::BodyRecord>> ReadBody(RunFile& file);

}  // namespace punctuate
