#include "core/evaluation.h"

#include <algorithm>
#include <cmath>

namespace punctuate {

void Evaluation::Add(const v1::WorldDescription& world, const v1::Episode& episode) {
  const double weight = 1.0 / static_cast<double>(++episodes);
  steps += episode.steps();
  if (world.encoding().has_policy() && PassedLimit(episode)) ++passed_limit;
  total_score_ += episode.score();
  fitness = total_score_ * world.episodes_per_fitness() / static_cast<double>(episodes);
  measurements.resize(episode.measurements_size());
  for (int i = 0; i < episode.measurements_size(); ++i) {
    measurements[i] += (episode.measurements(i) - measurements[i]) * weight;
    if (i < world.measurements_size() && world.measurements(i).shaped_score()) {
      shaped_fitness = measurements[i] * world.episodes_per_fitness();
    }
  }
}

absl::Status CheckEpisode(const v1::WorldDescription& world, const v1::Episode& episode) {
  const auto broken = [&](const auto&... what) {
    return absl::DataLossError(absl::StrCat("the ", world.name(), " gave ", what...));
  };
  if (episode.outcome() != v1::Episode::SCORED) {
    return broken("no score: ", episode.reason().empty() ? "the outcome is not SCORED" : "",
                  episode.reason());
  }
  const double score = episode.score();
  // Sums of squares of these must stay finite.
  const auto sane = [](double value) { return std::abs(value) <= 1e100; };
  if (!sane(score) || (score < 0 && !world.signed_score()) ||
      (world.binary_score() && score != 0 && score != 1)) {
    return broken("the impossible score ", score,
                  sane(score) && !world.binary_score() ? ", without declaring signed_score" : "");
  }
  constexpr double kOneWeek = 7 * 24 * 3600;
  if (!(episode.robot_seconds() >= 0 && episode.robot_seconds() <= kOneWeek)) {
    return broken("an episode of ", episode.robot_seconds(), " robot seconds");
  }
  if (episode.measurements_size() != world.measurements_size()) {
    return broken(episode.measurements_size(), " measurements in place of ",
                  world.measurements_size());
  }
  for (int i = 0; i < episode.measurements_size(); ++i) {
    if (!sane(episode.measurements(i))) {
      return broken(episode.measurements(i), " for ", world.measurements(i).name());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Evaluation>> Evaluate(World& world, const v1::Batch& batch,
                                                 std::stop_token stop) {
  const v1::WorldDescription& description = world.Describe();
  std::vector<Evaluation> evaluations(batch.trials_size());
  int next = 0;
  const auto collect = [&](const v1::Event& event) {
    if (!event.has_episode()) return absl::OkStatus();
    if (next == batch.trials_size()) {
      return absl::DataLossError(
          absl::StrCat("the ", description.name(), " gave too many episodes"));
    }
    RETURN_IF_ERROR(CheckEpisode(description, event.episode()));
    evaluations[next].Add(description, event.episode());
    if (evaluations[next].episodes == batch.trials(next).episodes()) ++next;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(world.Run(batch, collect, std::move(stop)));
  if (next != batch.trials_size()) {
    return absl::DataLossError(absl::StrCat("the ", description.name(), " gave too few episodes"));
  }
  return evaluations;
}

}  // namespace punctuate
