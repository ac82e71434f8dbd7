#include "learner/study/oracle_search.h"

#include "core/config_writer.h"
#include "core/controller.h"
#include "core/random.h"
#include "learner/study/cell.h"
#include "learner/study/experiment_key.h"
#include "learner/study/options.h"
#include "tasks/tasks.h"

namespace punctuate::study {
namespace {

// The most that the budget option allows.
constexpr double kVastBudgetSeconds = 3.6e9;

// Whether the search needs the world's model or its form of controller. If not, it follows from the
// robot alone, and so is shared by every study that has this robot.
bool NeedsWorldsOptions(const TrueRobot& robot, const v1::StudyOracle& oracle) {
  return oracle.options().has_gap() || robot.world->outside_robot ||
         robot.description.encoding().has_policy();
}

// The world's experiment, without what an arm changes but for the task and its robot.
v1::Experiment WorldsOptions(const TrueRobot& robot) {
  v1::Experiment task = robot.experiment;
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::Experiment::GetReflection()->ListFields(task, &given);
  for (const auto* field : given) {
    if (!field->is_extension()) v1::Experiment::GetReflection()->ClearField(&task, field);
  }
  task.set_task(robot.experiment.task());
  task.set_gap(robot.experiment.gap());
  v1::Experiment experiment = robot.world->experiment;
  Overlay(task, &experiment);
  return experiment;
}

v1::Experiment SearchSettings(const TrueRobot& robot, const v1::StudyOracle& oracle,
                              uint32_t number) {
  v1::Experiment settings;
  if (NeedsWorldsOptions(robot, oracle)) settings = WorldsOptions(robot);
  settings.set_strategy("robot_only");
  settings.set_budget(kVastBudgetSeconds);
  settings.set_retest_episodes(0);
  settings.set_seed(Derive(number, "oracle's search"));
  Overlay(oracle.options(), &settings);
  return settings;
}

// The worlds follow the robot's seed, and the strategy its own. One seed fixes both in an ordinary
// run, where a second search would meet another robot.
absl::StatusOr<std::unique_ptr<RunSetup>> SetUpSearch(const TrueRobot& robot,
                                                      const v1::StudyOracle& oracle,
                                                      uint32_t number, const Connection& connection,
                                                      const std::stop_token& stop) {
  const v1::Experiment settings = SearchSettings(robot, oracle, number);
  auto setup = std::make_unique<RunSetup>();
  if (NeedsWorldsOptions(robot, oracle)) {
    v1::Experiment experiment = settings;
    experiment.set_seed(robot.experiment.seed());
    ASSIGN_OR_RETURN(setup, SetUpRun(experiment, connection, stop));
    setup->experiment.set_seed(settings.seed());
  } else {
    setup->experiment = settings;
    ASSIGN_OR_RETURN(setup->task, MakeTask(robot.experiment));
    ASSIGN_OR_RETURN(setup->robots, ConnectRobots(settings, setup->task.get(), {}, stop));
    // No gap skews this model, so the result is the same for every seed that has this robot.
    ASSIGN_OR_RETURN(setup->model, ConnectModel(settings, setup->task.get(),
                                                /*robot_is_simulated=*/false, "", stop));
  }
  RETURN_IF_ERROR(setup->ChooseSearch());
  ASSIGN_OR_RETURN(setup->strategy, MakeStrategy(setup->MakeSetting()));
  return setup;
}

// A search with a gap of its own never meets the robot.
bool MayDrift(const TrueRobot& robot, const v1::StudyOracle& oracle) {
  return robot.drifts() && !oracle.options().has_gap();
}

absl::StatusOr<v1::StudyResult> RunSearch(const TrueRobot& robot, const v1::StudyOracle& oracle,
                                          uint32_t number, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto connection, robot.world->servers->Borrow(stop));
  ASSIGN_OR_RETURN(const auto setup, SetUpSearch(robot, oracle, number, *connection, stop));
  if (!MayDrift(robot, oracle)) return RunToEnd(*setup, nullptr, stop);
  setup->robots->RestoreStates({robot.state});
  bool changed = false;
  const auto watch = [&](const v1::Ledger&, const Decision&) -> absl::Status {
    ASSIGN_OR_RETURN(const std::string key, RobotKey(*setup->task, setup->robots->states()[0]));
    changed = key != robot.key;
    return changed ? absl::AbortedError("the robot changed") : absl::OkStatus();
  };
  absl::StatusOr<v1::StudyResult> result = RunToEnd(*setup, watch, stop);
  if (changed) return Refused(result.status().message());
  return result;
}

}  // namespace

absl::Status CheckOracle(const TrueRobot& robot, const v1::StudyOracle& oracle,
                         const std::stop_token& stop) {
  for (const std::string& text : oracle.controllers()) {
    RETURN_IF_ERROR(ParseController(robot.description.encoding(), text).status());
  }
  if (oracle.searches() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const StrategyKind* kind, FindStrategy(SearchSettings(robot, oracle, 0)));
  if (oracle.options().has_gap() && kind->uses_robot) {
    return BadOption("options.gap", oracle.options().gap(),
                     "is only for a search that uses no robot, such as model_only");
  }
  ASSIGN_OR_RETURN(const auto connection, robot.world->servers->Borrow(stop));
  return SetUpSearch(robot, oracle, 0, *connection, stop).status();
}

Job SearchJob(const TrueRobot& robot, const v1::StudyOracle& oracle, uint32_t number) {
  const v1::Experiment settings = SearchSettings(robot, oracle, number);
  // The robot's key stands for the task's options here, so their defaults must not change this one.
  v1::Experiment without_task = settings;
  FillEarlierValues(&without_task);
  const std::string run = NeedsWorldsOptions(robot, oracle) ? RunKey(*robot.world, settings)
                                                            : ExperimentKey(without_task);
  const std::string drift =
      MayDrift(robot, oracle) ? ExperimentKey(robot.experiment) + robot.state : "";
  return {
      Digest(absl::StrCat("search ", robot.key, "\n", run, drift)),
      absl::StrCat("oracle's search ", number + 1, ", ", PlaceText(*robot.world, robot.experiment)),
      [=](const std::stop_token& stop) { return RunSearch(robot, oracle, number, stop); }};
}

}  // namespace punctuate::study
