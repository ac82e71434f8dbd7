#pragma once

#include <memory>
#include <optional>

#include "core/task.h"
#include "learner/run/run_file.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

// Plays a run's episodes again, in worlds of its own. It never reaches an executor, so with an
// outside model there are no predictions. One thread at a time may use it.
class Replayer {
 public:
  // All three must outlive it.
  Replayer(RunFile& file, const RunHeader& header, const v1::Checkpoint& checkpoint);

  // An episode that the run lacks is no failure: the replay's note says so.
  absl::StatusOr<v1::Replay> Replay(uint64_t trial, uint32_t index);

  // Either may be null.
  const Task* task() const { return task_.get(); }
  World* model() const { return model_.get(); }

 private:
  absl::StatusOr<std::optional<v1::Episode>> Recompute(v1::Trial trial, const v1::Episode& episode);
  absl::Status Predict(v1::Trial trial, const v1::Episode& episode, v1::Replay& replay);

  RunFile& file_;
  const RunHeader& header_;
  const v1::Checkpoint& checkpoint_;
  std::unique_ptr<Task> task_;
  std::unique_ptr<World> model_;
};

}  // namespace punctuate::report
