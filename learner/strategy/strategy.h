#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/evaluation.h"
#include "core/task.h"
#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/run.pb.h"

namespace punctuate {

class DynamicsWorld;
class Refusals;
struct ReferenceLog;

// One trial on the robot. The strategy fills the first three, and the runner the rest.
struct RobotTrial {
  v1::Trial trial;
  std::optional<double> model_fitness;
  // Which reference individual it is, if it is one.
  std::optional<int> reference;
  // Scored, and in the order of their indices.
  std::vector<v1::Episode> episodes;
  Evaluation evaluation;

  // In a result: the robot declined the controller, so there is no fitness.
  bool refused() const { return episodes.empty(); }
};

struct Situation {
  // The robot's answers to the previous decision, in its order.
  std::span<const RobotTrial> results;
  // How many more robot episodes the budget is sure to pay for.
  int64_t episodes_left = 0;
  std::stop_token stop;
};

// With no trials and no reason to finish, it means: go on searching on the model.
struct Decision {
  // If one has `restore` set, a real robot waits for a person before any of them runs.
  std::vector<RobotTrial> trials;
  // Why the run is over. A larger budget may bring another step.
  std::string finished;
  // The generations that this step completed, for the record.
  std::vector<v1::Generation> generations;
  // Control ticks that this step ran on the model.
  uint64_t model_steps = 0;
  // The most control ticks that the strategy still means to run on the model before it next uses
  // the robot or ends. 0 if unknown.
  uint64_t planned_steps = 0;
  // How the robot has changed, if this step found that it has.
  std::string alarm;
  // The first trial measures the champion afresh.
  bool retest = false;
};

// A transfer strategy: decides when to search on the model, what to try on the robot, and when to
// finish. It knows no task, always maximises, and sees the robot only through episodes.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Does a short piece of work. A step that fails, or is stopped, leaves the strategy as it was.
  virtual absl::StatusOr<Decision> Step(const Situation& situation) = 0;
  // The controller to use now; empty until there is one. It may run the model, and changes nothing.
  virtual absl::StatusOr<v1::Champion> Champion(const std::stop_token& stop) = 0;

  virtual std::string Save() const = 0;
  // Returns false if `saved` is damaged.
  virtual bool Restore(const std::string& saved) = 0;
};

// What a strategy works with. All of it outlives the strategy.
struct Setting {
  const v1::Experiment& experiment;
  World& model;
  const v1::WorldDescription& robot;
  // Task::ReadTraces, if the task can read this robot's. A strategy gets no more of the task, which
  // knows the simulated robot.
  std::function<std::unique_ptr<Evidence>(std::span<const v1::Episode>)> read_traces;
  // The robot trials of an earlier run from --from, or of this run when it is resumed. Valid only
  // while the strategy is being made.
  std::span<const RobotTrial> earlier;
  // How many robots share the run.
  int robots = 1;
  // Where reference individuals report. Only a run that has some needs it.
  ReferenceLog* reference_log = nullptr;
  // What the robot has refused so far, which Evolution steers every search away from. Optional.
  const Refusals* refusals = nullptr;
  // Restore will follow.
  bool resumed = false;
  // The model itself, if it is a Dynamics and so can be corrected.
  DynamicsWorld* dynamics = nullptr;
};

// What is known of a strategy before it is made. Each defines one, and strategies.cc lists them.
struct StrategyKind {
  const char* name;
  // `episodes` is the strategy's share of the budget.
  absl::StatusOr<std::unique_ptr<Strategy>> (*make)(const Setting& setting, int64_t episodes);
  bool uses_model = true;
  bool uses_robot = true;
  // The run ends with the experiment's generations at the latest.
  bool ends_with_generations = true;
  // Its own estimate flatters its champion, so part of the budget measures that afresh.
  bool retest = false;
  bool uses_earlier_run = false;
  // Its searches run on the model alone, so they can be as long as its computing allows.
  bool races = false;
  // Champion() costs nothing, so the run can record it before every visit to the robot.
  bool stores_champion = false;
};

std::span<const StrategyKind> Strategies();
absl::StatusOr<const StrategyKind*> FindStrategy(const v1::Experiment& experiment);

// How many episodes on this robot are sure to fit in so many seconds, if it is not restored.
int64_t EpisodesWithin(double seconds, const v1::WorldDescription& robot);
// The robot time to allow for each of those.
double EpisodeSeconds(const v1::WorldDescription& robot);
// How many of them a trial with `restore` costs, beyond its own.
int64_t RestoreEpisodes(const v1::WorldDescription& robot);

// The strategy that the experiment names. Fails, with settings that would fit, if the budget is too
// small for it.
absl::StatusOr<std::unique_ptr<Strategy>> MakeStrategy(const Setting& setting);

}  // namespace punctuate
