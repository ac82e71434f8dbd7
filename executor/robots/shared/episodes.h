#pragma once

#include <functional>
#include <stop_token>

#include "core/world.h"

namespace punctuate {

// Runs one episode on hardware. If it fails, the outcome that it leaves says whether the episode is
// void or a fault.
using EpisodeRunner = std::function<absl::Status(const v1::Trial& trial, const EventSink& sink,
                                                 v1::Episode* episode)>;

// World::Run for hardware. The first failure brings the robot to rest and ends the batch.
absl::Status RunEpisodes(const v1::Batch& batch, const EventSink& sink, const std::stop_token& stop,
                         const EpisodeRunner& run, const std::function<void()>& bring_to_rest);

}  // namespace punctuate
