#include "learner/report/history.h"

#include <algorithm>

#include "core/controller.h"
#include "core/counted.h"
#include "core/effort.h"
#include "core/random.h"

namespace punctuate::report {
namespace {

// The trials between two changes of the robot: those with ids above `after`, and up to `last`.
struct Stretch {
  uint64_t after = 0;
  uint64_t last = INT64_MAX;
  double from_seconds = 0;
};

bool IsChange(const v1::RunEvent& event) { return event.kind() == v1::RunEvent::ROBOT_CHANGED; }

absl::StatusOr<std::vector<Stretch>> StretchesOf(RunFile& file, const v1::Checkpoint& checkpoint) {
  ASSIGN_OR_RETURN(const std::vector<v1::RunEvent> events, EventsOf(file, checkpoint));
  std::vector<Stretch> stretches(1);
  for (const v1::RunEvent& event : events) {
    if (!IsChange(event)) continue;
    stretches.back().last = event.trials();
    stretches.push_back({.after = event.trials(), .from_seconds = event.robot_seconds()});
  }
  return stretches;
}

// A record made at a change belongs to the stretch after it.
absl::StatusOr<std::optional<v1::ChampionRecord>> FitWithin(RunFile& file,
                                                            const v1::Checkpoint& checkpoint,
                                                            const Stretch& stretch,
                                                            uint64_t trial) {
  std::optional<v1::ChampionRecord> fit;
  ASSIGN_OR_RETURN(const bool recorded, file.HasTable("champions"));
  if (recorded) {
    ASSIGN_OR_RETURN(
        fit,
        file.SelectOne<v1::ChampionRecord>(
            "SELECT message FROM champions WHERE number = (SELECT coalesce(max(iif(trials < ?1, "
            "number, NULL)), min(number)) FROM champions WHERE fitted AND trials >= ?2 AND trials "
            "< ?3)",
            trial, stretch.after, stretch.last));
  }
  if (fit || stretch.last != Stretch().last || checkpoint.champion().parameters().empty())
    return fit;
  fit.emplace().set_trials(checkpoint.last_trial_id());
  *fit->mutable_champion() = checkpoint.champion();
  return fit;
}

absl::StatusOr<double> RateOnModel(World& model, const RunHeader& header, const std::string& text,
                                   const std::vector<double>& parameters) {
  v1::Batch batch;
  v1::Trial& trial = *batch.add_trials();
  ASSIGN_OR_RETURN(*trial.mutable_controller(), ParseController(header.robot.encoding(), text));
  trial.set_seed(Derive(header.experiment.seed(), "no robot"));
  trial.set_episodes(model.Describe().deterministic() ? 1
                                                      : Affordable(model.Describe(), 0.02, 3000));
  trial.mutable_parameters()->Assign(parameters.begin(), parameters.end());
  ASSIGN_OR_RETURN(const std::vector<Evaluation> evaluations, Evaluate(model, batch));
  return evaluations[0].fitness;
}

}  // namespace

absl::StatusOr<std::vector<v1::RunEvent>> EventsOf(RunFile& file,
                                                   const v1::Checkpoint& checkpoint) {
  ASSIGN_OR_RETURN(std::vector<v1::RunEvent> events, file.ReadEvents());
  if (checkpoint.ledger().alarms() == 0 || std::ranges::any_of(events, IsChange)) return events;
  v1::RunEvent& change = *events.emplace(events.begin());
  change.set_kind(v1::RunEvent::ROBOT_CHANGED);
  change.set_trials(checkpoint.outdated_trials());
  RETURN_IF_ERROR(file.database().Read(
      "SELECT total(robot_seconds) FROM episodes WHERE trial <= ?",
      [&](const Row& row) { change.set_robot_seconds(row.Real(0)); }, change.trials()));
  return events;
}

absl::StatusOr<std::optional<v1::ChampionRecord>> FitAtTrial(RunFile& file,
                                                             const v1::Checkpoint& checkpoint,
                                                             uint64_t trial) {
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, StretchesOf(file, checkpoint));
  const auto stretch = std::find_if(stretches.begin(), stretches.end() - 1,
                                    [&](const Stretch& each) { return trial <= each.last; });
  return FitWithin(file, checkpoint, *stretch, trial);
}

std::vector<double> ParametersOf(const v1::Champion& champion, const v1::WorldDescription& model) {
  if (champion.parameters_size() != model.parameters_size()) return {};
  std::vector<double> values(model.parameters_size());
  for (int i = 0; i < model.parameters_size(); ++i) {
    // Rounding can put a mean just outside the range of its values.
    values[i] = std::clamp(champion.parameters(i).mean(), model.parameters(i).min(),
                           model.parameters(i).max());
  }
  return values;
}

absl::StatusOr<std::vector<v1::NoRobotLevel>> NoRobotLevels(RunFile& file, const RunHeader& header,
                                                            const v1::Checkpoint& checkpoint,
                                                            World* model) {
  std::vector<v1::NoRobotLevel> levels;
  const auto kind = FindStrategy(header.experiment);
  ASSIGN_OR_RETURN(const std::vector<v1::ChampionRecord> records, file.ReadChampions(0, 1));
  // The other strategies first visit the robot in the middle of their search.
  if (!kind.ok() || !(*kind)->stores_champion || records.empty() || records[0].trials() > 0)
    return levels;
  const v1::Champion& first = records[0].champion();
  // It rests on the robot data of an earlier run.
  if (first.has_interval() || !first.parameters().empty()) return levels;

  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, StretchesOf(file, checkpoint));
  for (const Stretch& stretch : stretches) {
    v1::NoRobotLevel level;
    level.set_from_seconds(stretch.from_seconds);
    int64_t episodes = 0;
    RETURN_IF_ERROR(file.database().Read(
        "SELECT count(*), avg(score) FROM trials JOIN episodes ON trial = id WHERE controller = ? "
        "AND id > ? AND id <= ?",
        [&](const Row& row) {
          episodes = row.Integer(0);
          level.set_fitness(row.Real(1) * header.robot.episodes_per_fitness());
        },
        first.controller(), stretch.after, stretch.last));
    ASSIGN_OR_RETURN(const auto fit, FitWithin(file, checkpoint, stretch, stretch.last));
    const std::vector<double> parameters = fit && model != nullptr
                                               ? ParametersOf(fit->champion(), model->Describe())
                                               : std::vector<double>();
    // A few successes and failures say less than the fitted model does.
    if (!parameters.empty() && (episodes == 0 || header.robot.binary_score())) {
      ASSIGN_OR_RETURN(const double fitness,
                       RateOnModel(*model, header, first.controller(), parameters));
      level.set_fitness(fitness);
      level.set_basis("the fitted model");
    } else if (episodes > 0) {
      level.set_basis(Counted(episodes, "robot episode"));
    } else {
      level.set_fitness(first.estimated_fitness());
      level.set_basis("the model alone, which may flatter it");
    }
    levels.push_back(std::move(level));
  }
  return levels;
}

}  // namespace punctuate::report
