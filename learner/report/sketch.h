// A run's champion as text, or as source code for an Arduino.
#pragma once

#include <string>

#include "learner/run/run_file.h"

namespace punctuate::report {

// A line that --controller takes.
absl::StatusOr<std::string> ChampionText(RunFile& file);

// The controller alone, which needs only <stdint.h>. A program of an outside task has none.
absl::StatusOr<std::string> ChampionHeader(RunFile& file);

// A whole sketch, for one of Punctuate's own robots. `rig_file` may give its settings in place of
// the defaults.
absl::StatusOr<std::string> ChampionSketch(RunFile& file, const std::string& rig_file);

}  // namespace punctuate::report
