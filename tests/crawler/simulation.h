#pragma once

#include <string>
#include <vector>

#include "core/config.h"
#include "tasks/crawler/task.h"
#include "tests/crawler/gaits.h"
#include "tests/support/matchers.h"

namespace punctuate::crawler {

// The crawler on the walker's body, with these options changed.
inline v1::Experiment CrawlerExperiment(const std::vector<std::string>& assignments = {}) {
  v1::Experiment experiment;
  experiment.set_task(kTaskName);
  experiment.set_seed(kWalkerBody);
  for (const std::string& assignment : assignments) {
    EXPECT_OK(ConfigReader(&experiment).Assign(assignment));
  }
  return experiment;
}

inline v1::Batch BatchOf(const std::vector<std::string>& programs, int episodes = 1) {
  v1::Batch batch;
  for (const std::string& program : programs) {
    v1::Trial& trial = *batch.add_trials();
    trial.set_id(batch.trials_size());
    trial.set_seed(trial.id());
    trial.set_episodes(episodes);
    trial.mutable_controller()->set_program(program);
  }
  return batch;
}

inline absl::StatusOr<std::vector<v1::Episode>> EpisodesOf(World& world, const v1::Batch& batch) {
  std::vector<v1::Episode> episodes;
  const auto keep = [&](const v1::Event& event) {
    if (event.has_episode()) episodes.push_back(event.episode());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(world.Run(batch, keep, {}));
  return episodes;
}

// One channel of an episode's trace.
inline std::vector<float> Channel(const World& world, const v1::Episode& episode,
                                  const std::string& name) {
  const auto& channels = world.Describe().trace_channels();
  std::vector<float> values;
  for (int i = 0; i < episode.trace().values_size(); ++i) {
    if (channels[i % channels.size()].name() == name) values.push_back(episode.trace().values(i));
  }
  return values;
}

}  // namespace punctuate::crawler
