#include "learner/run/run_file.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "core/config_writer.h"
#include "core/controller.h"
#include "core/program.h"

namespace punctuate {
namespace {

constexpr FileFormat kRunFormat = {"run file", 0x504E4352, 1, R"(
  CREATE TABLE run (
    id TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,  -- UTC
    punctuate_version TEXT NOT NULL,
    experiment_yaml TEXT,
    experiment BLOB,  -- punctuate.v1.Experiment
    robot_addresses TEXT,
    robot BLOB,       -- punctuate.v1.WorldDescription
    model BLOB);      -- punctuate.v1.WorldDescription
  CREATE TABLE checkpoint (message BLOB NOT NULL);  -- punctuate.v1.Checkpoint
  CREATE TABLE generations (
    number INTEGER PRIMARY KEY,
    model_best REAL, model_mean REAL,
    corrected_best REAL, corrected_mean REAL,
    robot_best REAL, robot_mean REAL,
    best_controller TEXT NOT NULL,
    robot_seconds REAL NOT NULL);
  CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    punctuation INTEGER NOT NULL,
    controller TEXT NOT NULL,
    episodes INTEGER NOT NULL,
    model_fitness REAL,
    reference INTEGER,
    reference_fitness REAL,
    message BLOB NOT NULL);  -- punctuate.v1.Trial
  CREATE TABLE episodes (
    trial INTEGER NOT NULL REFERENCES trials,
    episode INTEGER NOT NULL,
    robot INTEGER NOT NULL,
    score REAL NOT NULL,
    robot_seconds REAL NOT NULL,
    message BLOB NOT NULL,  -- punctuate.v1.Episode
    PRIMARY KEY (trial, episode)) WITHOUT ROWID;
  CREATE TABLE readings (
    number INTEGER PRIMARY KEY,
    message BLOB NOT NULL);  -- punctuate.v1.Reading
)"};

// Runs of release 0.1.0 lack these, so each is made when it is first needed.
constexpr char kChampionsTable[] = R"(
  CREATE TABLE IF NOT EXISTS champions (
    number INTEGER PRIMARY KEY,
    trials INTEGER NOT NULL,
    fitted INTEGER NOT NULL,
    message BLOB NOT NULL  -- punctuate.v1.ChampionRecord
  ))";
constexpr char kEventsTable[] = R"(
  CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY,
    message BLOB NOT NULL  -- punctuate.v1.RunEvent
  ))";

absl::Status WriteHeader(Database& database, const RunHeader& header) {
  v1::Experiment experiment = header.experiment;
  PinDefaults(&experiment);
  return database.Write(
      "UPDATE run SET experiment_yaml = ?, experiment = ?, robot_addresses = ?, robot = ?, model = "
      "?",
      ToYaml(experiment), Blob{experiment.SerializeAsString()},
      absl::StrJoin(header.robot_addresses, " "), Blob{header.robot.SerializeAsString()},
      Blob{header.model.SerializeAsString()});
}

std::optional<double> RealIf(bool present, double value) {
  return present ? std::optional(value) : std::nullopt;
}

}  // namespace

const v1::Refusal* FindRefusal(const v1::Checkpoint& checkpoint, uint64_t trial_id) {
  const auto& refusals = checkpoint.refusals();
  const auto found = std::partition_point(refusals.begin(), refusals.end(), [&](const auto& each) {
    return each.trial_id() < trial_id;
  });
  return found != refusals.end() && found->trial_id() == trial_id ? &*found : nullptr;
}

v1::RunEvent EventAt(const v1::Checkpoint& checkpoint, v1::RunEvent::Kind kind) {
  v1::RunEvent event;
  event.set_kind(kind);
  event.set_trials(checkpoint.last_trial_id());
  event.set_robot_seconds(static_cast<double>(checkpoint.ledger().robot_microseconds()) / 1e6);
  return event;
}

absl::StatusOr<std::unique_ptr<RunFile>> RunFile::Create(const std::string& path,
                                                         const RunHeader& header,
                                                         const std::string& strategy_state) {
  v1::Checkpoint first;
  first.set_strategy(strategy_state);
  if (!header.robot.simulated()) first.set_boot_id(BootId());
  RETURN_IF_ERROR(CreateWith(path, header, first, [](Database&) { return absl::OkStatus(); }));
  return Open(path, Database::Access::kWrite);
}

absl::Status RunFile::CreateWith(const std::string& path, const RunHeader& header,
                                 const v1::Checkpoint& first,
                                 const std::function<absl::Status(Database&)>& fill) {
  return Database::Create(path, kRunFormat, [&](Database& database) {
    RETURN_IF_ERROR(database.Write("INSERT INTO run (id, punctuate_version) VALUES (?, ?)",
                                   header.id, Build()));
    RETURN_IF_ERROR(
        database.Write("INSERT INTO checkpoint VALUES (?)", Blob{first.SerializeAsString()}));
    RETURN_IF_ERROR(WriteHeader(database, header));
    return fill(database);
  });
}

absl::StatusOr<std::unique_ptr<RunFile>> RunFile::Open(const std::string& path,
                                                       Database::Access access) {
  ASSIGN_OR_RETURN(auto database, Database::Open(path, kRunFormat, access));
  return std::unique_ptr<RunFile>(new RunFile(std::move(database)));
}

absl::Status RunFile::SetHeader(const RunHeader& header) { return WriteHeader(*database_, header); }

absl::Status RunFile::AddGeneration(const v1::Generation& generation) {
  const v1::Generation& g = generation;
  return database_->Write(
      "INSERT INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", g.number(),
      RealIf(g.has_model(), g.model().best()), RealIf(g.has_model(), g.model().mean()),
      RealIf(g.has_corrected(), g.corrected().best()),
      RealIf(g.has_corrected(), g.corrected().mean()), RealIf(g.has_robot(), g.robot().best()),
      RealIf(g.has_robot(), g.robot().mean()), g.best_controller(), g.robot_seconds());
}

absl::Status RunFile::AddTrial(uint32_t punctuation, const RobotTrial& trial) {
  return database_->Write(
      "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, NULL, ?)", trial.trial.id(), punctuation,
      ControllerText(trial.trial.controller()), trial.trial.episodes(), trial.model_fitness,
      std::optional<double>(trial.reference), Blob{trial.trial.SerializeAsString()});
}

absl::Status RunFile::AddEpisode(const v1::Episode& episode) {
  return database_->Write("INSERT INTO episodes VALUES (?, ?, ?, ?, ?, ?)", episode.trial_id(),
                          episode.index(), episode.robot(), episode.score(),
                          episode.robot_seconds(), Blob{episode.SerializeAsString()});
}

absl::Status RunFile::AddReading(const v1::Reading& reading) {
  return database_->Write("INSERT INTO readings VALUES (?, ?)", reading.number(),
                          Blob{reading.SerializeAsString()});
}

absl::Status RunFile::AddChampion(const v1::ChampionRecord& record) {
  RETURN_IF_ERROR(database_->Write(kChampionsTable));
  return database_->Write("INSERT INTO champions VALUES (NULL, ?, ?, ?)", record.trials(),
                          !record.champion().parameters().empty(),
                          Blob{record.SerializeAsString()});
}

absl::Status RunFile::AddEvent(const v1::RunEvent& event) {
  RETURN_IF_ERROR(database_->Write(kEventsTable));
  return database_->Write("INSERT INTO events VALUES (NULL, ?)", Blob{event.SerializeAsString()});
}

absl::Status RunFile::SetReferenceFitness(uint64_t trial, double fitness) {
  return database_->Write("UPDATE trials SET reference_fitness = ? WHERE id = ?", fitness, trial);
}

absl::Status RunFile::Commit(const v1::Checkpoint& checkpoint) {
  RETURN_IF_ERROR(
      database_->Write("UPDATE checkpoint SET message = ?", Blob{checkpoint.SerializeAsString()}));
  return database_->Commit();
}

absl::StatusOr<RunHeader> RunFile::ReadHeader() {
  RunHeader header;
  bool whole = false;
  RETURN_IF_ERROR(database_->Read(
      "SELECT id, experiment, robot_addresses, robot, model FROM run", [&](const Row& row) {
        header.id = row.Bytes(0);
        header.robot_addresses = absl::StrSplit(row.Bytes(2), ' ', absl::SkipEmpty());
        whole = header.experiment.ParseFromString(row.Bytes(1)) &&
                header.robot.ParseFromString(row.Bytes(3)) &&
                header.model.ParseFromString(row.Bytes(4));
      }));
  if (!whole) return Damaged();
  FillEarlierValues(&header.experiment);
  return header;
}

absl::StatusOr<v1::Checkpoint> RunFile::ReadCheckpoint() {
  v1::Checkpoint checkpoint;
  bool whole = false;
  RETURN_IF_ERROR(database_->Read("SELECT message FROM checkpoint", [&](const Row& row) {
    whole = checkpoint.ParseFromString(row.Bytes(0));
  }));
  if (!whole) return Damaged();
  return checkpoint;
}

absl::StatusOr<std::vector<RobotTrial>> RunFile::ReadRobotTrials(uint64_t after, uint64_t last) {
  std::vector<RobotTrial> trials;
  bool whole = true;
  const auto add_trial = [&](const Row& row) {
    RobotTrial& trial = trials.emplace_back();
    whole &= trial.trial.ParseFromString(row.Bytes(0));
    trial.model_fitness = RealIf(!row.IsNull(1), row.Real(1));
    if (!row.IsNull(2)) trial.reference = row.Integer(2);
    trial.episodes.resize(trial.trial.episodes());
  };
  const auto add_episode = [&](const Row& row) {
    const uint64_t trial = row.Integer(0) - after - 1;
    const uint64_t index = row.Integer(1);
    whole = whole && trial < trials.size() && index < trials[trial].episodes.size() &&
            trials[trial].episodes[index].ParseFromString(row.Bytes(2));
  };
  RETURN_IF_ERROR(database_->Read(
      "SELECT message, model_fitness, reference FROM trials WHERE id > ? AND id <= ? ORDER BY id",
      add_trial, after, last));
  RETURN_IF_ERROR(
      database_->Read("SELECT trial, episode, message FROM episodes WHERE trial > ? AND trial <= ?",
                      add_episode, after, last));
  if (!whole) return Damaged();
  return trials;
}

absl::StatusOr<std::vector<v1::Generation>> RunFile::ReadGenerations(uint64_t after, int limit) {
  std::vector<v1::Generation> generations;
  const auto add = [&](const Row& row) {
    v1::Generation& generation = generations.emplace_back();
    const auto read = [&](int column, v1::FitnessSummary* summary) {
      summary->set_best(row.Real(column));
      summary->set_mean(row.Real(column + 1));
    };
    generation.set_number(row.Integer(0));
    if (!row.IsNull(1)) read(1, generation.mutable_model());
    if (!row.IsNull(3)) read(3, generation.mutable_corrected());
    if (!row.IsNull(5)) read(5, generation.mutable_robot());
    generation.set_best_controller(row.Bytes(7));
    generation.set_robot_seconds(row.Real(8));
  };
  RETURN_IF_ERROR(database_->Read(
      "SELECT * FROM generations WHERE number > ? ORDER BY number LIMIT ?", add, after, limit));
  return generations;
}

absl::StatusOr<std::vector<v1::TrialRecord>> RunFile::ReadTrials(uint64_t after, int limit) {
  ASSIGN_OR_RETURN(const RunHeader header, ReadHeader());
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, ReadCheckpoint());
  std::vector<v1::TrialRecord> trials;
  const auto add = [&](const Row& row) {
    v1::TrialRecord& trial = trials.emplace_back();
    trial.set_id(row.Integer(0));
    trial.set_punctuation(row.Integer(1));
    trial.set_controller(row.Bytes(2));
    if (!row.IsNull(3)) trial.set_model_fitness(row.Real(3));
    trial.set_episodes_planned(row.Integer(4));
    trial.set_episodes_scored(row.Integer(5));
    if (trial.episodes_scored() == trial.episodes_planned()) {
      trial.set_robot_fitness(row.Real(6) * header.robot.episodes_per_fitness() / row.Real(5));
    }
    trial.set_robot_seconds(row.Real(7));
    if (!row.IsNull(8)) trial.set_reference(row.Integer(8));
    if (!row.IsNull(9)) trial.set_reference_fitness(row.Real(9));
    if (const v1::Refusal* refusal = FindRefusal(checkpoint, trial.id())) {
      trial.set_refused(refusal->reason());
    }
    if (trial.has_robot_fitness() && trial.reference_fitness() > 0) {
      trial.set_relative_fitness(trial.robot_fitness() / trial.reference_fitness());
    }
  };
  RETURN_IF_ERROR(database_->Read(
      "SELECT id, punctuation, controller, model_fitness, t.episodes, count(score), total(score), "
      "total(robot_seconds), reference, reference_fitness FROM trials t LEFT JOIN episodes ON "
      "trial = id "
      "WHERE id > ? GROUP BY id ORDER BY id LIMIT ?",
      add, after, limit));
  return trials;
}

absl::StatusOr<std::vector<v1::Reading>> RunFile::ReadReadings(uint64_t after, int limit) {
  return Select<v1::Reading>(
      "SELECT message FROM readings WHERE number > ? ORDER BY number LIMIT ?", after, limit);
}

absl::StatusOr<std::vector<v1::ChampionRecord>> RunFile::ReadChampions(uint64_t after, int limit) {
  ASSIGN_OR_RETURN(const bool present, HasTable("champions"));
  if (!present) return std::vector<v1::ChampionRecord>();
  return Select<v1::ChampionRecord>(
      "SELECT message FROM champions WHERE number > ? ORDER BY number LIMIT ?", after, limit);
}

absl::StatusOr<std::vector<v1::RunEvent>> RunFile::ReadEvents() {
  ASSIGN_OR_RETURN(const bool present, HasTable("events"));
  if (!present) return std::vector<v1::RunEvent>();
  return Select<v1::RunEvent>("SELECT message FROM events ORDER BY number");
}

absl::StatusOr<bool> RunFile::HasTable(const std::string& name) {
  bool present = false;
  RETURN_IF_ERROR(database_->Read(
      "SELECT 1 FROM sqlite_schema WHERE name = ?", [&](const Row&) { present = true; }, name));
  return present;
}

}  // namespace punctuate
