#include "executor/robots/shared/episodes.h"

#include <spdlog/spdlog.h>

namespace punctuate {

absl::Status RunEpisodes(const v1::Batch& batch, const EventSink& sink, const std::stop_token& stop,
                         const EpisodeRunner& run, const std::function<void()>& bring_to_rest) {
  // A failure of the sink ends the run, and must not be taken for one of the rig.
  absl::Status delivery;
  const EventSink deliver = [&](const v1::Event& event) { return delivery = sink(event); };
  for (const v1::Trial& trial : batch.trials()) {
    for (uint32_t i = 0; i < trial.episodes(); ++i) {
      v1::Event event;
      v1::Episode& episode = *event.mutable_episode();
      episode.set_trial_id(trial.id());
      episode.set_index(trial.first_episode() + i);
      const absl::Status status = run(trial, deliver, &episode);
      if (status.ok() && deliver(event).ok()) continue;
      bring_to_rest();
      RETURN_IF_ERROR(delivery);
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      episode.set_reason(absl::StrCat(status.message()));
      spdlog::warn("{}: {}", episode.outcome() == v1::Episode::VOID ? "Void episode" : "Fault",
                   episode.reason());
      return sink(event);
    }
  }
  return absl::OkStatus();
}

}  // namespace punctuate
