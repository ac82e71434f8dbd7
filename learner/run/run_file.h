#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/database.h"
#include "learner/strategy/strategy.h"

namespace punctuate {

// What a run is of.
struct RunHeader {
  std::string id;
  v1::Experiment experiment;
  // Empty for a simulated robot in the learner's process.
  std::vector<std::string> robot_addresses;
  v1::WorldDescription robot;
  v1::WorldDescription model;
};

// Null unless the robot refused that trial.
const v1::Refusal* FindRefusal(const v1::Checkpoint& checkpoint, uint64_t trial_id);

// An event at the point that the run has reached.
v1::RunEvent EventAt(const v1::Checkpoint& checkpoint, v1::RunEvent::Kind kind);

// A run on disk. See docs/reports.md. Records gather until Commit, which stores them together with
// the checkpoint that they belong to. One thread at a time may use it.
class RunFile {
 public:
  static absl::StatusOr<std::unique_ptr<RunFile>> Create(const std::string& path,
                                                         const RunHeader& header,
                                                         const std::string& strategy_state);
  // With whatever `fill` adds, and without opening it.
  static absl::Status CreateWith(const std::string& path, const RunHeader& header,
                                 const v1::Checkpoint& first,
                                 const std::function<absl::Status(Database&)>& fill);
  static absl::StatusOr<std::unique_ptr<RunFile>> Open(const std::string& path,
                                                       Database::Access access);

  const std::string& path() const { return database_->path(); }
  Database& database() { return *database_; }

  absl::Status SetHeader(const RunHeader& header);
  absl::Status AddGeneration(const v1::Generation& generation);
  absl::Status AddTrial(uint32_t punctuation, const RobotTrial& trial);
  absl::Status AddEpisode(const v1::Episode& episode);
  absl::Status AddReading(const v1::Reading& reading);
  absl::Status AddChampion(const v1::ChampionRecord& record);
  absl::Status AddEvent(const v1::RunEvent& event);
  absl::Status SetReferenceFitness(uint64_t trial, double fitness);
  absl::Status Commit(const v1::Checkpoint& checkpoint);

  absl::StatusOr<RunHeader> ReadHeader();

  absl::StatusOr<v1::Checkpoint> ReadCheckpoint();
  // The trials with ids above `after`, and up to `last`. An episode that has not been scored has no
  // outcome.
  absl::StatusOr<std::vector<RobotTrial>> ReadRobotTrials(uint64_t after,
                                                          uint64_t last = INT64_MAX);
  absl::StatusOr<std::vector<v1::Generation>> ReadGenerations(uint64_t after, int limit);
  absl::StatusOr<std::vector<v1::TrialRecord>> ReadTrials(uint64_t after, int limit);
  absl::StatusOr<std::vector<v1::Reading>> ReadReadings(uint64_t after, int limit);
  // These two find nothing in a run of release 0.1.0.
  absl::StatusOr<std::vector<v1::ChampionRecord>> ReadChampions(uint64_t after, int limit);
  absl::StatusOr<std::vector<v1::RunEvent>> ReadEvents();
  absl::StatusOr<bool> HasTable(const std::string& name);

  // The messages in the first column of a query's rows. `sql` must be a literal.
  template <typename Message, typename... Values>
  absl::StatusOr<std::vector<Message>> Select(const char* sql, const Values&... values) {
    std::vector<Message> messages;
    bool whole = true;
    const auto add = [&](const Row& row) {
      whole &= messages.emplace_back().ParseFromString(row.Bytes(0));
    };
    RETURN_IF_ERROR(database_->Read(sql, add, values...));
    if (!whole) return Damaged();
    return messages;
  }
  template <typename Message, typename... Values>
  absl::StatusOr<std::optional<Message>> SelectOne(const char* sql, const Values&... values) {
    ASSIGN_OR_RETURN(std::vector<Message> found, Select<Message>(sql, values...));
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
  }

  absl::Status Damaged() const { return BadInput("the run file ", path(), " is damaged"); }

 private:
  explicit RunFile(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  std::unique_ptr<Database> database_;
};

}  // namespace punctuate
