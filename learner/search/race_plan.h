#pragma once

#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// How a race shares out its generations and its population. It follows from the experiment and from
// the size of the world's vectors.
class RacePlan {
 public:
  static constexpr int kMostRuns = 8;

  // With `chaotic` scores, more individuals do more against noise than many episodes for each.
  RacePlan(const v1::Experiment& experiment, const v1::WorldDescription& world, bool chaotic);

  // Sets the population and the generations with which a race plays at most so many episodes.
  // The population is at least `batch`.
  static void Fill(double episodes, int numbers, int batch, v1::Experiment& experiment);

  bool restarts() const { return restarts_; }
  // Of the first heat.
  int runs() const { return runs_; }
  int population() const { return population_; }
  uint32_t episodes() const { return episodes_; }
  // Once so few runs are left, their individuals have so many times the episodes.
  uint32_t Repeats(int runs) const;

  // Too short to learn a controller from nothing.
  bool IsShort() const;
  bool HasRoomForRound(uint32_t generation) const;
  // The length of the first heat of a round that begins now. Each later heat is half as long.
  uint32_t FirstHeat(uint32_t generation, int runs) const;

 private:
  const bool restarts_;
  const int most_repeats_;
  const uint32_t generations_;
  const uint32_t episodes_;
  // The generations of a round that is long enough.
  const uint32_t round_;
  int population_;
  int runs_;
};

}  // namespace punctuate
