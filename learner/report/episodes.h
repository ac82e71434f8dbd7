// Reads a run's episodes a few at a time, so that no run is too large, and none is held up.
#pragma once

#include <functional>
#include <optional>

#include "learner/run/run_file.h"

namespace punctuate::report {

// In the order of trials, for as long as `visit` returns true.
absl::Status VisitEpisodes(RunFile& file, const std::function<bool(const v1::Episode&)>& visit,
                           uint64_t first_trial = 1);

absl::StatusOr<std::optional<v1::Trial>> FindTrial(RunFile& file, uint64_t id);

absl::StatusOr<std::optional<v1::Episode>> FindEpisode(RunFile& file, uint64_t trial,
                                                       uint32_t index);

// The one that the same robot ran before it.
absl::StatusOr<std::optional<v1::Episode>> FindEpisodeBefore(RunFile& file,
                                                             const v1::Episode& episode);

// The last one of that trial or an earlier one.
absl::StatusOr<std::optional<v1::Episode>> FindEpisodeUpTo(RunFile& file, uint64_t trial);

}  // namespace punctuate::report
