#pragma once

#include <deque>
#include <vector>

#include "core/world.h"
#include "tasks/box_push/kernel.h"

namespace punctuate::box_push {

// RunKernel or RunRigidBodies.
using Physics = decltype(&RunKernel);

// Runs batches in simulation on all threads, in memory that does not grow with their episodes.
// As it stands it is the model; the simulated robot overrides its hooks.
class Simulator : public World {
 public:
  Simulator(const Arena& arena, const Abilities& abilities, Physics physics,
            v1::WorldDescription description);

  const v1::WorldDescription& Describe() const override { return description_; }
  absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) override;

 protected:
  // Called for a trial that asks for the robot to be restored, before its first episode.
  virtual void Restore() {}
  // Turns a play into an episode. Called in order. If the description has state, it may change
  // `abilities_` for the episodes that follow.
  virtual void Report(uint64_t seed, Play& play, v1::Episode* episode);

  const Arena arena_;
  Abilities abilities_;

 private:
  struct Origin {
    uint64_t trial_id;
    uint32_t index;
  };

  absl::StatusOr<const Abilities*> Decode(
      const google::protobuf::RepeatedField<double>& parameters);
  absl::Status RunQueued(const EventSink& sink);

  const Physics physics_;
  const v1::WorldDescription description_;
  // The episodes queued for the next pass. Jobs point into the two deques.
  std::deque<Plan> plans_;
  std::deque<Abilities> decoded_;
  std::vector<Job> jobs_;
  std::vector<Origin> origins_;
  std::vector<Play> plays_;
};

}  // namespace punctuate::box_push
