// What was believed of the robot as a run went.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "learner/run/run_file.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

// The run's events. Of the changes in a run of release 0.1.0, only the last is known.
absl::StatusOr<std::vector<v1::RunEvent>> EventsOf(RunFile& file, const v1::Checkpoint& checkpoint);

// The fit that stood when this trial was run, or if there was none yet the next one. It is never
// one from the other side of a change in the robot.
absl::StatusOr<std::optional<v1::ChampionRecord>> FitAtTrial(RunFile& file,
                                                             const v1::Checkpoint& checkpoint,
                                                             uint64_t trial);

// The fitted parameters as a trial on this model takes them. Empty if they are another model's.
std::vector<double> ParametersOf(const v1::Champion& champion, const v1::WorldDescription& model);

// One for each stretch between changes, or none unless the run recorded a champion before it had
// any robot data. `model` may be null.
absl::StatusOr<std::vector<v1::NoRobotLevel>> NoRobotLevels(RunFile& file, const RunHeader& header,
                                                            const v1::Checkpoint& checkpoint,
                                                            World* model);

}  // namespace punctuate::report
