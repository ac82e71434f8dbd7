#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/world.h"

namespace punctuate {

// For an episode of a policy, whose first measurement says so.
inline bool PassedLimit(const v1::Episode& episode) { return episode.measurements(0) != 0; }

// What a trial's episodes come to.
struct Evaluation {
  // Adds a scored episode.
  void Add(const v1::WorldDescription& world, const v1::Episode& episode);

  double fitness = 0;
  // The mean of each measurement.
  std::vector<double> measurements;
  uint64_t episodes = 0;
  uint64_t steps = 0;
  // Episodes in which a policy passed a limit.
  uint64_t passed_limit = 0;
  // The mean of the world's shaped score, if it has one, on the scale of a fitness.
  std::optional<double> shaped_fitness;

 private:
  double total_score_ = 0;
};

// Fails unless a scored episode is one that the world's description allows. Every result passes
// through here before a strategy sees it, so a NaN can never win.
absl::Status CheckEpisode(const v1::WorldDescription& world, const v1::Episode& episode);

// Runs a batch on a world that scores every episode, and gives one evaluation for each trial.
absl::StatusOr<std::vector<Evaluation>> Evaluate(World& world, const v1::Batch& batch,
                                                 std::stop_token stop = {});

}  // namespace punctuate
