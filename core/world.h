#pragma once

#include <functional>
#include <stop_token>

#include "core/status.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// Takes a world's events. The event is valid only during the call. A failure ends the run.
using EventSink = std::function<absl::Status(const v1::Event&)>;

// Somewhere that controllers can be tried: a model, a robot, or an Executor's address.
// One thread at a time may call Run.
class World {
 public:
  virtual ~World() = default;

  virtual const v1::WorldDescription& Describe() const = 0;

  // Runs the batch's episodes in order, and gives each to `sink` on the calling thread. It may
  // return OK early after a void episode or a fault. Fails with INVALID_ARGUMENT for a trial that
  // it cannot run, CANCELLED soon after `stop`, and UNAVAILABLE if it cannot be reached. Whenever
  // it returns, the robot is at rest.
  virtual absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) = 0;

  // Between runs: fails with UNAVAILABLE if the world cannot be reached. It moves no robot.
  virtual absl::Status CheckConnection(const std::stop_token& /*stop*/) { return absl::OkStatus(); }
};

}  // namespace punctuate
