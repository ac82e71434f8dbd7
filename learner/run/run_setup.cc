#include "learner/run/run_setup.h"

#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "core/config.h"
#include "learner/control/dynamics_world.h"
#include "learner/control/policy_form.h"
#include "learner/remote/executor_client.h"
#include "learner/remote/remote_dynamics.h"
#include "learner/remote/remote_world.h"
#include "learner/search/search.h"
#include "tasks/tasks.h"

namespace punctuate {
namespace {

// Stands in for the model of a task that has only a robot.
class NoModel : public World {
 public:
  explicit NoModel(v1::WorldDescription robot) : description_(std::move(robot)) {}

  const v1::WorldDescription& Describe() const override { return description_; }
  absl::Status Run(const v1::Batch&, const EventSink&, std::stop_token) override {
    return absl::InternalError("the strategy asked for a model, and there is none");
  }

 private:
  const v1::WorldDescription description_;
};

absl::Status CheckStrategyHasItsWorlds(const StrategyKind& kind, const RunSetup& setup) {
  const v1::Experiment& experiment = setup.experiment;
  const std::string& strategy = experiment.strategy();
  if (kind.uses_model && experiment.model().empty() && setup.dynamics == nullptr) {
    return BadOption("strategy", strategy, "needs a model of ", experiment.task(),
                     "; give one with --model, or use --strategy robot_only");
  }
  if (kind.uses_robot && !setup.remote && (setup.dynamics == nullptr || experiment.budget() > 0)) {
    return BadOption("strategy", strategy, "needs a robot for ", experiment.task(),
                     "; give one with --robot, or use --strategy model_only or randomized");
  }
  if (!setup.remote && !experiment.references().controllers().empty()) {
    return BadInput("reference individuals need a robot; give one with --robot");
  }
  return absl::OkStatus();
}

// Several addresses have commas between them.
absl::StatusOr<std::unique_ptr<World>> ConnectOutsideModel(const v1::Experiment& experiment,
                                                           const std::string& addresses,
                                                           const std::string& tls_dir,
                                                           const std::stop_token& stop) {
  const std::vector<Endpoint> endpoints = ModelEndpoints(addresses, tls_dir);
  ASSIGN_OR_RETURN(const auto channel, OpenChannel(endpoints[0]));
  const auto described = ExecutorClient(channel).AwaitDescription(stop);
  if (!absl::IsUnimplemented(described.status())) {
    RETURN_IF_ERROR(CheckExecutorIsThere(endpoints[0], described.status()));
    if (!described.ok() || !described->encoding().has_policy()) {
      if (endpoints.size() > 1)
        return BadInput("only a model given as Dynamics can have several servers");
      v1::LeaseRequest request = NewLeaseRequest(experiment, NewRunId());
      request.set_as_model(true);
      return ConnectToExecutor(endpoints[0], request, stop);
    }
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Dynamics> dynamics, ConnectToDynamics(endpoints, stop));
  if (const std::string& task = dynamics->Describe().task(); !SameName(task, experiment.task())) {
    return BadInput("the model at ", addresses, " is for the task ", task, ", not ",
                    experiment.task());
  }
  return DynamicsWorld::Make(std::move(dynamics), experiment.controller(), stop);
}

absl::Status StartFromFit(const v1::FitRecord& fit, const StrategyKind& kind, RunSetup& setup) {
  if (!kind.uses_earlier_run)
    return BadOption("strategy", kind.name, "cannot use --from; adaptive can");
  if (setup.dynamics == nullptr) return BadInput("--from a fit needs the model as Dynamics");
  const auto form = [](v1::DynamicsDescription model) {
    // These may have been added to learn on it, and the fit does not depend on them.
    model.clear_ticks();
    model.clear_goal();
    model.clear_compute_seconds();
    model.clear_gait_frequency();
    for (v1::Channel& channel : *model.mutable_state()) channel.clear_limits();
    return model.SerializeAsString();
  };
  if (form(fit.model()) != form(setup.dynamics->dynamics().Describe())) {
    return BadInput("--from holds a fit of a model with another tick, channels or parameters");
  }
  setup.dynamics->SetFit(fit.fitted());
  return absl::OkStatus();
}

}  // namespace

std::string NewRunId() {
  std::random_device device;
  return absl::StrFormat("%08x%08x%08x%08x", device(), device(), device(), device());
}

v1::LeaseRequest NewLeaseRequest(const v1::Experiment& experiment, const std::string& run_id) {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  v1::LeaseRequest request;
  request.set_token(NewRunId());
  request.set_holder(absl::StrCat("learner process ", getpid(), " on ", host));
  request.set_run_id(run_id);
  *request.mutable_experiment() = experiment;
  return request;
}

absl::StatusOr<std::unique_ptr<Task>> FindTask(const v1::Experiment& experiment,
                                               const std::vector<std::string>& robots) {
  const bool served = !robots.empty() || !experiment.model().empty();
  if (IsOwnTask(experiment.task())) return MakeTask(experiment);
  if (served) return nullptr;
  return BadOptionStatus("task", absl::StrCat(MakeTask(experiment).status().message(),
                                              ", or be served by --robot or --model"));
}

bool PlaysTask(const v1::WorldDescription& world, const Task& task) {
  return DifferenceBetween(task.MakeModel(world.simulated())->Describe(), world).empty();
}

absl::StatusOr<std::unique_ptr<RobotPool>> ConnectRobots(const v1::Experiment& experiment,
                                                         const Task* task,
                                                         const RobotAccess& access,
                                                         const std::stop_token& stop) {
  auto pool = std::make_unique<RobotPool>(
      RobotPool::Options{experiment.executor_patience(), access.persist});
  if (access.addresses.empty()) {
    if (task == nullptr) return BadInput("give a robot for ", experiment.task(), " with --robot");
    pool->Add("in process", task->MakeSimulatedRobot());
  }
  for (const std::string& address : access.addresses) {
    if (std::count(access.addresses.begin(), access.addresses.end(), address) > 1) {
      return BadInput("--robot ", address, " is given twice");
    }
    ASSIGN_OR_RETURN(std::unique_ptr<World> world,
                     ConnectToExecutor({address, access.tls_dir},
                                       NewLeaseRequest(experiment, access.run_id), stop));
    const v1::WorldDescription& robot = world->Describe();
    if (const std::string change = RobotChange(pool->Describe(), robot);
        address != access.addresses[0] && !change.empty()) {
      return BadInput("the robots at ", access.addresses[0], " (", pool->Describe().name(),
                      ") and ", address, " (", robot.name(),
                      ") cannot share a run: they differ in ", change);
    }
    pool->Add(address, std::move(world));
  }
  return pool;
}

absl::StatusOr<std::unique_ptr<World>> ConnectModel(const v1::Experiment& experiment,
                                                    const Task* task, bool robot_is_simulated,
                                                    const std::string& tls_dir,
                                                    const std::stop_token& stop) {
  if (experiment.model().empty()) {
    if (task == nullptr) return BadInput("give a model of ", experiment.task(), " with --model");
    if (std::shared_ptr<Dynamics> dynamics = task->MakeDynamics()) {
      return DynamicsWorld::Make(std::move(dynamics), experiment.controller(), stop);
    }
    return task->MakeModel(robot_is_simulated);
  }
  return ConnectOutsideModel(experiment, experiment.model(), tls_dir, stop);
}

absl::StatusOr<std::unique_ptr<RunSetup>> RunSetup::Connect(const v1::Experiment& experiment,
                                                            const RobotAccess& access,
                                                            const std::stop_token& stop) {
  auto setup = std::make_unique<RunSetup>();
  setup->experiment = experiment;
  setup->remote = !access.addresses.empty();
  std::unique_ptr<Task>& task = setup->task;
  ASSIGN_OR_RETURN(task, FindTask(experiment, access.addresses));
  if (task || setup->remote) {
    ASSIGN_OR_RETURN(setup->robots, ConnectRobots(experiment, task.get(), access, stop));
  }
  if (task && setup->remote && !PlaysTask(setup->robots->Describe(), *task)) task.reset();
  if (task || !experiment.model().empty()) {
    const bool simulated = setup->robots && setup->robots->Describe().simulated();
    ASSIGN_OR_RETURN(setup->model,
                     ConnectModel(experiment, task.get(), simulated, access.tls_dir, stop));
  }
  if (task && !setup->remote && !experiment.model().empty() &&
      !PlaysTask(setup->model->Describe(), *task)) {
    setup->robots.reset();
    task.reset();
  }
  if (!setup->model && setup->robots->Describe().encoding().has_policy()) {
    // Such a robot serves its model too.
    ASSIGN_OR_RETURN(setup->model,
                     ConnectOutsideModel(experiment, access.addresses[0], access.tls_dir, stop));
  }
  setup->dynamics = dynamic_cast<DynamicsWorld*>(setup->model.get());
  if (!setup->model) setup->model = std::make_unique<NoModel>(setup->robots->Describe());

  const v1::WorldDescription& model = setup->declared_model = setup->model->Describe();
  const v1::WorldDescription& robot = setup->declared_robot =
      setup->robots ? setup->robots->Describe() : model;
  std::string difference = DifferenceBetween(model, robot);
  if (!experiment.model().empty() && !model.rules().empty() && !robot.rules().empty() &&
      model.rules() != robot.rules()) {
    difference = "rules";
  }
  if (!difference.empty()) return BadInput("the model and the robot differ in ", difference);

  setup->model = AsMaximising(std::move(setup->model));
  if (!setup->robots) setup->robots = std::make_unique<RobotPool>(setup->model->Describe());
  setup->robots->Wrap(AsMaximising);
  return setup;
}

absl::Status RunSetup::ChooseSearch() {
  ASSIGN_OR_RETURN(const StrategyKind* kind, FindStrategy(experiment));
  if (dynamics != nullptr) {
    *experiment.mutable_controller() =
        WithDefaults(dynamics->dynamics().Describe(), experiment.controller());
  }
  // A few generations would find no policy, whatever the strategy.
  if (kind->races || (kind->uses_model && model->Describe().encoding().has_policy())) {
    ChooseRace(model->Describe(), experiment);
    if (!kind->races) experiment.mutable_cma()->clear_restarts();
  }
  return absl::OkStatus();
}

Setting RunSetup::MakeSetting() {
  Setting setting{experiment, *model, robots->Describe()};
  setting.robots = static_cast<int>(robots->Statuses().size());
  setting.reference_log = &reference_log;
  setting.refusals = &refusals;
  setting.dynamics = dynamics;
  if (task != nullptr && experiment.model().empty() && !setting.robot.trace_channels().empty() &&
      !model->Describe().trace_channels().empty() && task->ReadTraces({}) != nullptr) {
    setting.read_traces = std::bind_front(&Task::ReadTraces, task.get());
  }
  return setting;
}

absl::StatusOr<std::unique_ptr<RunSetup>> RunSetup::Make(const v1::Experiment& experiment,
                                                         const RobotAccess& access,
                                                         const std::stop_token& stop,
                                                         const EarlierRun& earlier, bool resumed) {
  ASSIGN_OR_RETURN(const StrategyKind* kind, FindStrategy(experiment));
  ASSIGN_OR_RETURN(auto setup, Connect(experiment, access, stop));
  if (!setup->task) RETURN_IF_ERROR(CheckStrategyHasItsWorlds(*kind, *setup));
  if (!resumed) RETURN_IF_ERROR(setup->ChooseSearch());
  if (setup->dynamics != nullptr) setup->dynamics->SetCautious(true);
  if (earlier.fit) RETURN_IF_ERROR(StartFromFit(*earlier.fit, *kind, *setup));
  std::vector<RobotTrial> converted;
  converted.reserve(earlier.trials.size());
  for (const RobotTrial& trial : earlier.trials) converted.push_back(setup->ConvertSign(trial));
  Setting setting = setup->MakeSetting();
  setting.earlier = converted;
  setting.resumed = resumed;
  ASSIGN_OR_RETURN(setup->strategy, MakeStrategy(setting));
  if (kind->ends_with_generations) setup->generation_limit = setup->experiment.generations();
  return setup;
}

}  // namespace punctuate
