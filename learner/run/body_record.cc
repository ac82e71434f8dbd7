#include "learner/run/body_record.h"

#include <spdlog/spdlog.h>

#include "core/controller.h"
#include "learner/control/dynamics_world.h"
#include "learner/control/policy_rollout.h"

namespace punctuate {
namespace {

absl::Status AddEpisode(const DynamicsWorld& world, const std::string& text,
                        const std::stop_token& stop, v1::BodyRecord& record) {
  ASSIGN_OR_RETURN(const v1::Controller champion,
                   ParseController(world.Describe().encoding(), text));
  std::vector<float> rows;
  PolicyEpisode episode{&champion.policy(), 0, 0};
  const auto keep = [&](const Eigen::RowVectorXd& state, const Eigen::RowVectorXd& /*inputs*/) {
    rows.push_back(static_cast<float>(episode.ticks * champion.policy().tick()));
    for (const double value : state) rows.push_back(static_cast<float>(value));
  };
  RETURN_IF_ERROR(PlayPolicies(world.dynamics(), world.fitted(), {&episode, 1}, stop, keep));
  record.set_champion(rows.data(), rows.size() * sizeof(float));
  record.set_score(episode.score);
  return absl::OkStatus();
}

absl::Status StoreBody(const DynamicsWorld& world, const v1::Champion& champion,
                       const std::stop_token& stop, Database& database) {
  const v1::DynamicsDescription& model = world.dynamics().Describe();
  v1::BodyRecord record;
  *record.mutable_skeleton() = model.skeleton();
  record.add_channels("time");
  for (const v1::Channel& channel : model.state()) record.add_channels(channel.name());
  if (!champion.controller().empty()) {
    RETURN_IF_ERROR(AddEpisode(world, champion.controller(), stop, record));
  }
  RETURN_IF_ERROR(database.Write(
      "CREATE TABLE IF NOT EXISTS body (id INTEGER PRIMARY KEY, message BLOB NOT NULL)"));
  RETURN_IF_ERROR(
      database.Write("REPLACE INTO body VALUES (1, ?)", Blob{record.SerializeAsString()}));
  return database.Commit();
}

}  // namespace

void WriteBody(const RunSetup& setup, const v1::Champion& champion, const std::stop_token& stop,
               RunFile& file) {
  if (setup.dynamics == nullptr || !setup.dynamics->dynamics().Describe().has_skeleton()) return;
  const absl::Status status = StoreBody(*setup.dynamics, champion, stop, file.database());
  if (!status.ok() && !stop.stop_requested()) {
    spdlog::warn("Reports will not draw the body: {}", std::string(status.message()));
  }
}

absl::StatusOr<std::optional<v1::BodyRecord>> ReadBody(RunFile& file) {
  ASSIGN_OR_RETURN(const bool present, file.HasTable("body"));
  if (!present) return std::nullopt;
  return file.SelectOne<v1::BodyRecord>("SELECT message FROM body");
}

}  // namespace punctuate
