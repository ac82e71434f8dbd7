#include "learner/report/episodes.h"

#include <vector>

namespace punctuate::report {

absl::Status VisitEpisodes(RunFile& file, const std::function<bool(const v1::Episode&)>& visit,
                           uint64_t first_trial) {
  v1::Episode last;
  last.set_trial_id(first_trial - 1);
  last.set_index(UINT32_MAX);
  for (;;) {
    ASSIGN_OR_RETURN(
        std::vector<v1::Episode> page,
        file.Select<v1::Episode>("SELECT message FROM episodes WHERE (trial, episode) > "
                                 "(?, ?) ORDER BY trial, episode LIMIT 256",
                                 last.trial_id(), last.index()));
    for (const v1::Episode& episode : page) {
      // Paging on from an episode that is out of order might never end.
      if (std::pair(episode.trial_id(), episode.index()) <=
          std::pair(last.trial_id(), last.index()))
        return file.Damaged();
      if (!visit(episode)) return absl::OkStatus();
    }
    if (page.empty()) return absl::OkStatus();
    last = std::move(page.back());
  }
}

absl::StatusOr<std::optional<v1::Trial>> FindTrial(RunFile& file, uint64_t id) {
  return file.SelectOne<v1::Trial>("SELECT message FROM trials WHERE id = ?", id);
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisode(RunFile& file, uint64_t trial,
                                                       uint32_t index) {
  return file.SelectOne<v1::Episode>("SELECT message FROM episodes WHERE trial = ? AND episode = ?",
                                     trial, index);
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisodeBefore(RunFile& file,
                                                             const v1::Episode& episode) {
  return file.SelectOne<v1::Episode>(
      "SELECT message FROM episodes WHERE (trial, episode) < (?, ?) AND "
      "robot = ? ORDER BY trial DESC, episode DESC LIMIT 1",
      episode.trial_id(), episode.index(), episode.robot());
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisodeUpTo(RunFile& file, uint64_t trial) {
  return file.SelectOne<v1::Episode>(
      "SELECT message FROM episodes WHERE trial <= ? ORDER BY trial DESC, episode DESC LIMIT 1",
      trial);
}

}  // namespace punctuate::report
