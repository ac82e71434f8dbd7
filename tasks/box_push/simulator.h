#pragma once

#include <vector>

#include "core/episode_world.h"
#include "tasks/box_push/kernel.h"

namespace punctuate::box_push {

// RunKernel or RunRigidBodies.
using Physics = decltype(&RunKernel);

// Plays episodes in simulation on all threads. As it stands it is the model, and the simulated
// robot adds to it.
class Simulator : public BatchWorld {
 public:
  Simulator(const Arena& arena, const Abilities& abilities, Physics physics,
            v1::WorldDescription description);

 protected:
  absl::Status PlayAll(std::span<const EpisodeRequest> requests, const EventSink& sink,
                       const std::stop_token& stop) override;
  // Turns a play into an episode. Called in order.
  virtual void Report(uint64_t seed, Play& play, v1::Episode* episode);

  const Arena arena_;
  // For requests that give no parameters.
  Abilities abilities_;

 private:
  absl::Status CheckTrial(const v1::Trial& trial) const override;
  double EpisodesPerThread(const v1::Trial& trial) const override;
  // Plays the jobs from `first` on, as far as their controllers have one shape. Returns their end.
  size_t PlayAlike(size_t first);

  const Physics physics_;
  // Kept from call to call, to save allocating them.
  std::vector<Plan> plans_;
  std::vector<Job> jobs_;
  std::vector<Play> plays_;
};

}  // namespace punctuate::box_push
