#pragma once

#include <memory>
#include <utility>

#include "core/episode_world.h"
#include "core/model/dynamics.h"
#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/fitted_model.pb.h"

namespace punctuate {

// Plays policies on a Dynamics. Its measurements are those of a robot that plays them.
class DynamicsWorld : public BatchWorld {
 public:
  // Fails as EncodingFor does.
  static absl::StatusOr<std::unique_ptr<DynamicsWorld>> Make(std::shared_ptr<Dynamics> dynamics,
                                                             const v1::ControllerOptions& options,
                                                             const std::stop_token& stop);

  Dynamics& dynamics() const { return *dynamics_; }

  // From now on, each episode meets a draw from this fit, which its seed chooses.
  void SetFit(v1::FittedModel fitted) { fitted_ = std::move(fitted); }
  // Empty for the model as it was given.
  const v1::FittedModel& fitted() const { return fitted_; }

  // A search drives a gait to the very edge of falling. So while this is set, a model that names a
  // gait's frequency has its motors a little misadjusted, and its limits drawn in. Returns what it
  // was.
  bool SetCautious(bool cautious) { return std::exchange(cautious_, cautious); }

 private:
  DynamicsWorld(v1::WorldDescription description, std::shared_ptr<Dynamics> dynamics)
      : BatchWorld(std::move(description), {}), dynamics_(std::move(dynamics)) {}

  double EpisodesPerThread(const v1::Trial& trial) const override;
  absl::Status PlayAll(std::span<const EpisodeRequest> requests, const EventSink& sink,
                       const std::stop_token& stop) override;

  const std::shared_ptr<Dynamics> dynamics_;
  v1::FittedModel fitted_;
  bool cautious_ = false;
};

}  // namespace punctuate
