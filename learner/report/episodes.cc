#include "learner/report/episodes.h"

#include <vector>

namespace punctuate::report {
namespace {

template <typename Message, typename... Values>
absl::StatusOr<std::vector<Message>> Select(RunFile& file, const char* sql, Values... values) {
  std::vector<Message> messages;
  bool whole = true;
  const auto add = [&](const Row& row) {
    whole &= messages.emplace_back().ParseFromString(row.Bytes(0));
  };
  RETURN_IF_ERROR(file.database().Read(sql, add, values...));
  if (!whole) return file.Damaged();
  return messages;
}

template <typename Message, typename... Values>
absl::StatusOr<std::optional<Message>> SelectOne(RunFile& file, const char* sql, Values... values) {
  ASSIGN_OR_RETURN(std::vector<Message> found, Select<Message>(file, sql, values...));
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

}  // namespace

absl::Status VisitEpisodes(RunFile& file, const std::function<bool(const v1::Episode&)>& visit) {
  for (v1::Episode last;;) {
    ASSIGN_OR_RETURN(std::vector<v1::Episode> page,
                     Select<v1::Episode>(file,
                                         "SELECT message FROM episodes WHERE (trial, episode) > "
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
  return SelectOne<v1::Trial>(file, "SELECT message FROM trials WHERE id = ?", id);
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisode(RunFile& file, uint64_t trial,
                                                       uint32_t index) {
  return SelectOne<v1::Episode>(
      file, "SELECT message FROM episodes WHERE trial = ? AND episode = ?", trial, index);
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisodeBefore(RunFile& file,
                                                             const v1::Episode& episode) {
  return SelectOne<v1::Episode>(file,
                                "SELECT message FROM episodes WHERE (trial, episode) < (?, ?) AND "
                                "robot = ? ORDER BY trial DESC, episode DESC LIMIT 1",
                                episode.trial_id(), episode.index(), episode.robot());
}

absl::StatusOr<std::optional<v1::Episode>> FindEpisodeUpTo(RunFile& file, uint64_t trial) {
  return SelectOne<v1::Episode>(
      file,
      "SELECT message FROM episodes WHERE trial <= ? ORDER BY trial DESC, episode DESC LIMIT 1",
      trial);
}

}  // namespace punctuate::report
