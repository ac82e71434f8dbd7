// Reads a run for drawing. It may be going, stopped or killed, and is never changed.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "core/status.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

// Of a run with more generations or trials than this, a view holds about this many.
inline constexpr uint64_t kMostViewRows = 4000;

struct TrialRange {
  int64_t first = 1;
  int64_t last = INT64_MAX;
};

struct ViewOptions {
  // How many episodes to replay, spread over these trials and ending with their last.
  uint32_t replays = 0;
  TrialRange replayed;
  // For a simulated robot in the learner's own process.
  bool true_fitness = false;
  // From a running learner, whose champion can be newer than the file's.
  const v1::RunStatus* live = nullptr;
  std::stop_token stop;
};

absl::StatusOr<v1::RunView> ViewRun(const std::string& path, const ViewOptions& options);

// Absent unless the run file is of a fit.
absl::StatusOr<std::optional<v1::FitView>> ViewFit(const std::string& path);

absl::StatusOr<v1::Replay> ViewEpisode(const std::string& path, uint64_t trial, uint32_t index);

}  // namespace punctuate::report
