#include "learner/lab.h"

#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "learner/remote_world.h"
#include "tasks/tasks.h"

namespace punctuate {

std::string NewRunId() {
  std::random_device device;
  return absl::StrFormat("%08x%08x%08x%08x", device(), device(), device(), device());
}

absl::StatusOr<std::unique_ptr<RobotPool>> ConnectRobots(const v1::Experiment& experiment,
                                                         const Task& task,
                                                         const RobotAccess& access,
                                                         const std::stop_token& stop) {
  auto pool = std::make_unique<RobotPool>(
      RobotPool::Options{experiment.executor_patience(), access.persist});
  if (access.addresses.empty()) pool->Add("in process", task.MakeSimulatedRobot());

  char host[256] = {};
  gethostname(host, sizeof host - 1);
  for (const std::string& address : access.addresses) {
    if (std::count(access.addresses.begin(), access.addresses.end(), address) > 1) {
      return BadInput("--robot ", address, " is given twice");
    }
    v1::LeaseRequest request;
    request.set_token(NewRunId());
    request.set_holder(absl::StrCat("learner process ", getpid(), " on ", host));
    request.set_run_id(access.run_id);
    *request.mutable_experiment() = experiment;
    ASSIGN_OR_RETURN(std::unique_ptr<World> world,
                     ConnectToExecutor({address, access.tls_dir}, request, stop));
    const v1::WorldDescription& robot = world->Describe();
    if (address != access.addresses[0] && !SameKindOfRobot(pool->Describe(), robot)) {
      return BadInput("the robots at ", access.addresses[0], " (", pool->Describe().name(),
                      ") and ", address, " (", robot.name(), ") cannot share a run");
    }
    pool->Add(address, std::move(world));
  }
  return pool;
}

absl::StatusOr<std::unique_ptr<Lab>> Lab::SetUp(const v1::Experiment& experiment,
                                                const RobotAccess& access,
                                                const std::stop_token& stop,
                                                std::span<const RobotTrial> earlier) {
  auto lab = std::make_unique<Lab>();
  lab->experiment = experiment;
  lab->remote = !access.addresses.empty();
  ASSIGN_OR_RETURN(lab->task, MakeTask(experiment));
  ASSIGN_OR_RETURN(lab->robots, ConnectRobots(experiment, *lab->task, access, stop));
  const v1::WorldDescription& robot = lab->robots->Describe();
  lab->model = lab->task->MakeModel(robot.simulated());
  if (robot.task() != lab->model->Describe().task()) {
    return BadInput("the robot's task is ", robot.task(), ", not ", lab->model->Describe().task());
  }
  const auto read_traces = std::bind_front(&Task::ReadTraces, lab->task.get());
  ASSIGN_OR_RETURN(lab->transfer,
                   MakeTransfer({lab->experiment, *lab->model, robot, read_traces, earlier,
                                 static_cast<int>(lab->robots->Statuses().size())}));
  return lab;
}

}  // namespace punctuate
