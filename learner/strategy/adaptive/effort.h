// How much computing and robot time each piece of adaptive's work gets. It follows from what the
// worlds declare.
#pragma once

#include <array>

#include "core/effort.h"

namespace punctuate {

// The first robot episodes are chosen for what they show of the model.
inline constexpr uint64_t kProbeEpisodes = 6;
// The latest episodes stand for the present condition of a robot that may drift.
inline constexpr uint64_t kRecentEpisodes = 6;

struct AdaptiveEffort {
  // A round of the knock-out among the leading finalists.
  struct Round {
    int leaders;
    int64_t episodes;
  };

  AdaptiveEffort(const v1::WorldDescription& model, const v1::WorldDescription& robot,
                 bool reads_traces)
      : fits_between_searches(IsCheap(model) || reads_traces),
        second_early_search(IsCheap(model)),
        // Graded scores let the robot choose among more, but each is rated again after each fit.
        finalists(robot.binary_score()            ? 8
                  : ComputeSeconds(model) > 0.005 ? 12
                                                  : 24) {
    const auto episodes = [&](int64_t fitnesses, double seconds) {
      return Affordable(model, seconds, fitnesses * model.episodes_per_fitness());
    };
    probe_rating = episodes(40, 0.02);
    finalist_rating = episodes(250, 0.05);
    knock_out = {{{4, episodes(1500, 0.1)}, {2, episodes(6000, 0.3)}}};
  }

  // Otherwise a fit is made only for a full search.
  bool fits_between_searches;
  bool second_early_search;
  int finalists;
  // Model episodes that rate one candidate.
  int64_t probe_rating;
  int64_t finalist_rating;
  std::array<Round, 2> knock_out;
};

}  // namespace punctuate
