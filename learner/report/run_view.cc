#include "learner/report/run_view.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>

#include "core/config_value.h"
#include "core/config_writer.h"
#include "core/controller.h"
#include "core/perfect_fitness.h"
#include "core/random.h"
#include "core/task_views.h"
#include "learner/report/episodes.h"
#include "learner/report/history.h"
#include "learner/report/replayer.h"
#include "learner/run/body_record.h"
#include "learner/run/fit_file.h"
#include "learner/run/landscape.h"
#include "learner/strategy/strategy.h"

namespace punctuate::report {
namespace {

// Readings are few for their robot time, and a window on them should be whole.
constexpr uint64_t kMostViewReadings = 20'000;
constexpr uint64_t kMostViewChampions = 1000;
constexpr int kMostLegs = 10'000;

struct OpenedRun {
  std::unique_ptr<RunFile> file;
  RunHeader header;
  v1::Checkpoint checkpoint;
};

absl::StatusOr<OpenedRun> OpenRun(const std::string& path) {
  OpenedRun run;
  ASSIGN_OR_RETURN(run.file, RunFile::Open(path, Database::Access::kRead));
  ASSIGN_OR_RETURN(run.header, run.file->ReadHeader());
  ASSIGN_OR_RETURN(run.checkpoint, run.file->ReadCheckpoint());
  if (!CheckRules(run.header.experiment).ok()) return run.file->Damaged();
  return run;
}

// All `count` rows, or else a short block from each of many equal parts of them. A block's place in
// its part is random, so that it cannot keep step with the punctuations.
template <typename Item>
absl::Status ReadSpread(RunFile& file,
                        absl::StatusOr<std::vector<Item>> (RunFile::*read)(uint64_t, int),
                        uint64_t count, uint64_t most,
                        google::protobuf::RepeatedPtrField<Item>* items) {
  const uint64_t parts = count <= most ? 1 : 200;
  const uint64_t block = std::min(count, most) / parts;
  Random random(0);
  for (uint64_t part = 0; part < parts; ++part) {
    const uint64_t first = count * part / parts;
    const uint64_t room = count * (part + 1) / parts - first - block;
    const uint64_t skip = part == 0 ? 0 : part + 1 == parts ? room : random.Below(room + 1);
    ASSIGN_OR_RETURN(std::vector<Item> found, (file.*read)(first + skip, static_cast<int>(block)));
    for (Item& item : found) items->Add(std::move(item));
  }
  return absl::OkStatus();
}

v1::RunStatus StoredStatus(const OpenedRun& run) {
  const v1::Ledger& ledger = run.checkpoint.ledger();
  v1::RunStatus status;
  if (!run.checkpoint.finished().empty()) status.set_state(v1::RunStatus::FINISHED);
  status.set_reason(run.checkpoint.finished());
  status.set_run_file(run.file->path());
  status.set_task(run.header.robot.task());
  status.set_perfect_fitness(PerfectFitness(run.header.robot));
  status.set_strategy(
      absl::StrReplaceAll(absl::AsciiStrToLower(run.header.experiment.strategy()), {{"-", "_"}}));
  status.set_generation(ledger.generations());
  status.set_punctuations(ledger.punctuations());
  status.set_robot_trials(ledger.robot_trials());
  status.set_robot_episodes(ledger.robot_episodes());
  status.set_robot_seconds_used(static_cast<double>(ledger.robot_microseconds()) / 1e6);
  status.set_robot_seconds_left(
      std::max(run.header.experiment.budget() - status.robot_seconds_used(), 0.0));
  status.set_aborted_seconds(static_cast<double>(ledger.aborted_microseconds()) / 1e6);
  status.set_gate(run.checkpoint.gate());
  *status.mutable_champion() = run.checkpoint.champion();
  return status;
}

absl::Status AddHistory(const OpenedRun& run, v1::RunView& view) {
  uint64_t readings = 0;
  RETURN_IF_ERROR(run.file->database().Read(
      "SELECT punctuate_version, created, experiment_yaml, (SELECT max(number) FROM readings) "
      "FROM run",
      [&](const Row& row) {
        view.set_version(row.Bytes(0));
        view.set_created(row.Bytes(1));
        view.set_experiment_yaml(row.Bytes(2));
        readings = row.Integer(3);
      }));
  view.set_last_trial(run.checkpoint.last_trial_id());
  RETURN_IF_ERROR(ReadSpread(*run.file, &RunFile::ReadGenerations, view.status().generation(),
                             kMostViewRows, view.mutable_generations()));
  RETURN_IF_ERROR(ReadSpread(*run.file, &RunFile::ReadTrials, view.last_trial(), kMostViewRows,
                             view.mutable_trials()));
  for (v1::Generation& item : *view.mutable_generations()) item.clear_best_controller();
  for (v1::TrialRecord& item : *view.mutable_trials()) item.clear_controller();
  return ReadSpread(*run.file, &RunFile::ReadReadings, readings, kMostViewReadings,
                    view.mutable_readings());
}

absl::Status AddProgress(const OpenedRun& run, World* model, v1::RunView& view) {
  ASSIGN_OR_RETURN(const bool recorded, run.file->HasTable("champions"));
  uint64_t champions = 0;
  if (recorded) {
    RETURN_IF_ERROR(run.file->database().Read("SELECT max(number) FROM champions",
                                              [&](const Row& row) { champions = row.Integer(0); }));
  }
  RETURN_IF_ERROR(ReadSpread(*run.file, &RunFile::ReadChampions, champions, kMostViewChampions,
                             view.mutable_champions()));
  for (v1::ChampionRecord& record : *view.mutable_champions()) {
    v1::Champion brief;
    brief.set_estimated_fitness(record.champion().estimated_fitness());
    if (record.champion().has_interval()) *brief.mutable_interval() = record.champion().interval();
    *record.mutable_champion() = std::move(brief);
  }
  ASSIGN_OR_RETURN(const auto events, EventsOf(*run.file, run.checkpoint));
  view.mutable_events()->Assign(events.begin(), events.end());
  ASSIGN_OR_RETURN(const auto levels, NoRobotLevels(*run.file, run.header, run.checkpoint, model));
  view.mutable_no_robot()->Assign(levels.begin(), levels.end());
  return absl::OkStatus();
}

void AddOptions(const google::protobuf::Message& section, const std::string& prefix,
                v1::RunView& view) {
  const auto* reflection = section.GetReflection();
  for (const auto* field : FieldsOf(*section.GetDescriptor())) {
    const std::string name = absl::StrCat(prefix, field->name());
    if (field->is_repeated()) {
      std::vector<std::string> items(reflection->FieldSize(section, field));
      for (int i = 0; i < std::ssize(items); ++i) {
        items[i] = field->message_type() != nullptr
                       ? ToYaml(reflection->GetRepeatedMessage(section, field, i))
                       : ValueText(section, *field, i);
      }
      (*view.mutable_options())[name] = "[" + absl::StrJoin(items, ", ") + "]";
    } else if (field->message_type() != nullptr) {
      AddOptions(reflection->GetMessage(section, field), name + ".", view);
    } else {
      (*view.mutable_options())[name] = ValueText(section, *field);
    }
  }
}

int ColumnOf(const v1::WorldDescription& world, const std::string& axis) {
  for (int i = 0; i < world.trace_channels_size(); ++i) {
    const std::string& name = world.trace_channels(i).name();
    if (name == axis || name == "robot_" + axis) return i;
  }
  return -1;
}

absl::Status AddPath(RunFile& file, v1::RunView& view) {
  constexpr int kStepsInLeg = 4;
  const int columns = view.robot().trace_channels_size();
  const int x = ColumnOf(view.robot(), "x");
  const int y = ColumnOf(view.robot(), "y");
  if (x < 0 || y < 0) return absl::OkStatus();
  double seconds = 0;
  int visited = 0;
  auto round = view.readings().begin();
  return VisitEpisodes(file, [&](const v1::Episode& episode) {
    const double middle = seconds + episode.robot_seconds() / 2;
    seconds += episode.robot_seconds();
    // The robots' readings of one round share the robot time at its end.
    while (round != view.readings().end() && round->robot_seconds() < middle) ++round;
    const auto reading = std::find_if(round, view.readings().end(), [&](const v1::Reading& item) {
      return item.robot() == episode.robot();
    });
    v1::Leg leg;
    const auto& values = episode.trace().values();
    const int rows = values.size() / columns;
    for (int step = 0; rows > 0 && step <= kStepsInLeg; ++step) {
      const int row = (rows - 1) * step / kStepsInLeg * columns;
      if (!std::isfinite(values[row + x] + values[row + y])) continue;
      leg.add_x(values[row + x]);
      leg.add_y(values[row + y]);
    }
    if (reading != view.readings().end() && !leg.x().empty()) {
      leg.set_reading(reading->number());
      leg.set_restored(episode.restored());
      *view.add_path() = std::move(leg);
    }
    return ++visited < kMostLegs;
  });
}

absl::Status AddChampion(const OpenedRun& run, const ViewOptions& options, const Task* task,
                         v1::RunView& view) {
  const std::string& text = view.status().champion().controller();
  if (text.empty()) return absl::OkStatus();
  const auto controller = ParseController(view.robot().encoding(), text);
  if (!controller.ok()) return run.file->Damaged();
  if (task != nullptr && task->views() != nullptr) {
    if (!controller->has_policy()) {
      *view.mutable_champion_picture() = task->views()->DrawController(*controller);
    }
  }
  const auto& states = run.checkpoint.robot_states();
  if (options.true_fitness && task != nullptr && run.header.robot_addresses.empty() &&
      !states.empty()) {
    ASSIGN_OR_RETURN(const double fitness,
                     task->TrueFitness(*controller, states[0], {}, options.stop));
    view.set_true_fitness(fitness);
  }
  return absl::OkStatus();
}

absl::Status AddReplays(const OpenedRun& run, const ViewOptions& options, Replayer& replayer,
                        v1::RunView& view) {
  std::vector<std::pair<uint64_t, uint32_t>> chosen;
  const uint64_t first = options.replayed.first;
  const uint64_t last = std::min<uint64_t>(options.replayed.last, view.last_trial());
  const auto choose = [&](const v1::Episode& episode) {
    const std::pair key(episode.trial_id(), episode.index());
    if (key.first < first || key.first > last) return false;
    if (chosen.empty() || chosen.back() != key) chosen.push_back(key);
    return chosen.size() <= options.replays;
  };
  if (options.replays == 0) return absl::OkStatus();
  RETURN_IF_ERROR(VisitEpisodes(*run.file, choose, first));
  if (chosen.size() > options.replays) {
    chosen.clear();
    for (uint64_t i = 1; i <= options.replays; ++i) {
      ASSIGN_OR_RETURN(
          const auto episode,
          FindEpisodeUpTo(*run.file, first - 1 + (last - first + 1) * i / options.replays));
      if (episode) choose(*episode);
    }
  }
  for (const auto& [trial, index] : chosen) {
    if (options.stop.stop_requested()) return absl::CancelledError("interrupted");
    ASSIGN_OR_RETURN(*view.add_replays(), replayer.Replay(trial, index));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::RunView> ViewRun(const std::string& path, const ViewOptions& options) {
  ASSIGN_OR_RETURN(const OpenedRun run, OpenRun(path));
  v1::RunView view;
  v1::RunStatus& status = *view.mutable_status() = StoredStatus(run);
  if (options.live != nullptr) *status.mutable_champion() = options.live->champion();
  view.set_seed(run.header.experiment.seed());
  *view.mutable_robot() = run.header.robot;
  Replayer replayer(*run.file, run.header, run.checkpoint);
  if (replayer.model() != nullptr) *view.mutable_model() = replayer.model()->Describe();
  if (replayer.task() != nullptr && replayer.task()->views() != nullptr) {
    *view.mutable_scene() = replayer.task()->views()->DrawScene();
  }
  ASSIGN_OR_RETURN(const std::optional<v1::BodyRecord> body, ReadBody(*run.file));
  if (body) *view.mutable_body() = *body;
  RETURN_IF_ERROR(AddHistory(run, view));
  RETURN_IF_ERROR(AddProgress(run, replayer.model(), view));
  AddOptions(run.header.experiment, "", view);
  if (IsLandscape(run.header.experiment)) RETURN_IF_ERROR(AddPath(*run.file, view));
  RETURN_IF_ERROR(AddChampion(run, options, replayer.task(), view));
  RETURN_IF_ERROR(AddReplays(run, options, replayer, view));
  return view;
}

absl::StatusOr<std::optional<v1::FitView>> ViewFit(const std::string& path) {
  ASSIGN_OR_RETURN(const auto file, RunFile::Open(path, Database::Access::kRead));
  ASSIGN_OR_RETURN(std::optional<v1::FitRecord> record, ReadFit(*file));
  if (!record) return std::nullopt;
  ASSIGN_OR_RETURN(const RunHeader header, file->ReadHeader());
  v1::FitView view;
  view.set_run_file(path);
  view.set_experiment_yaml(absl::StrCat("# Under fit:, with the seed ", header.experiment.seed(),
                                        "\n", ToYaml(header.experiment.fit())));
  *view.mutable_record() = *std::move(record);
  return view;
}

absl::StatusOr<v1::Replay> ViewEpisode(const std::string& path, uint64_t trial, uint32_t index) {
  ASSIGN_OR_RETURN(const OpenedRun run, OpenRun(path));
  return Replayer(*run.file, run.header, run.checkpoint).Replay(trial, index);
}

}  // namespace punctuate::report
