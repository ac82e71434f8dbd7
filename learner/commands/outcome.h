// What `learn` and `resume` say at the end of a run.
#pragma once

#include "learner/commands/commands.h"
#include "learner/run/run_file.h"

namespace punctuate {

// With its leading space, or empty.
std::string TlsFlag(const Flags& flags);
std::string ResumeCommand(const Flags& flags, const std::string& path);
std::string ReportCommand(const std::string& path);

// `task` is null for an outside task.
absl::Status PrintOutcome(const Flags& flags, const Task* task, const RunHeader& header,
                          const v1::Checkpoint& checkpoint, const std::string& path,
                          const std::stop_token& interrupted);

}  // namespace punctuate
