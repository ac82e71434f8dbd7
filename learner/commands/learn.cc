// `punctuate learn` and `punctuate resume`.
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <iostream>
#include <thread>

#include "core/config_value.h"
#include "core/controller.h"
#include "learner/commands/commands.h"
#include "learner/commands/terminal.h"
#include "learner/remote_world.h"
#include "learner/report/dashboard.h"
#include "learner/runner.h"
#include "learner/service.h"
#include "learner/transfer/landscape.h"
#include "punctuate/v1/summary.pb.h"

namespace punctuate {
namespace {

using OpenRunFile = std::function<absl::StatusOr<std::unique_ptr<RunFile>>()>;

std::string TlsFlag(const Flags& flags) {
  return flags.tls_dir.empty() ? "" : " --tls " + ShellWord(flags.tls_dir);
}

std::string ResumeCommand(const Flags& flags, const std::string& path) {
  return "punctuate resume " + ShellWord(path) + TlsFlag(flags);
}

absl::StatusOr<v1::RunSummary> SummariseRun(const Task* task, const RunHeader& header,
                                            const v1::Checkpoint& checkpoint) {
  const v1::Ledger& ledger = checkpoint.ledger();
  v1::RunSummary summary;
  summary.set_finished(!checkpoint.finished().empty());
  summary.set_reason(summary.finished() ? checkpoint.finished() : "stopped on request");
  summary.set_generations(ledger.generations());
  summary.set_alarms(ledger.alarms());
  summary.set_robot_trials(ledger.robot_trials());
  summary.set_robot_episodes(ledger.robot_episodes());
  summary.set_robot_minutes(static_cast<double>(ledger.robot_microseconds()) / 60e6);
  summary.set_aborted_minutes(static_cast<double>(ledger.aborted_microseconds()) / 60e6);
  summary.set_steps(static_cast<double>(ledger.model_steps() + ledger.robot_steps()));
  const v1::Champion& champion = checkpoint.champion();
  if (champion.controller().empty()) return summary;
  summary.set_champion(champion.controller());
  summary.set_estimated_fitness(champion.estimated_fitness());
  summary.set_basis(champion.basis());
  *summary.mutable_findings() = champion.findings();
  if (champion.has_interval()) *summary.mutable_interval() = champion.interval();
  if (!header.robot_addresses.empty() || checkpoint.robot_states().empty()) return summary;
  ASSIGN_OR_RETURN(const auto controller,
                   ParseController(header.robot.encoding(), summary.champion()));
  ASSIGN_OR_RETURN(const double fitness, task->TrueFitness(controller, checkpoint.robot_states(0)));
  summary.set_true_fitness(fitness);
  return summary;
}

absl::Status PrintOutcome(const Flags& flags, const Task* task, const RunHeader& header,
                          const v1::Checkpoint& checkpoint, const std::string& path) {
  ASSIGN_OR_RETURN(v1::RunSummary summary, SummariseRun(task, header, checkpoint));
  summary.set_run_file(path);
  if (!summary.finished()) spdlog::info("Stopped. To go on: {}", ResumeCommand(flags, path));
  if (SameName(header.experiment.strategy(), kLandscapeStrategy))
    return PrintLandscape(path, flags.json);
  if (flags.json) {
    std::cout << JsonLine(summary);
    return absl::OkStatus();
  }
  const auto line = [](const char* label, const auto&... parts) {
    std::cout << absl::StrFormat("%-19s%s\n", label, absl::StrCat(parts...));
  };
  if (summary.has_champion()) {
    ASSIGN_OR_RETURN(const auto controller,
                     ParseController(header.robot.encoding(), summary.champion()));
    if (task != nullptr) std::cout << '\n' << task->Explain(controller) << '\n';
    line("Champion", summary.champion());
    line("Estimated fitness", FitnessText(summary.estimated_fitness(),
                                          summary.has_interval() ? &summary.interval() : nullptr));
    line("  from", summary.basis());
    const char* label = "The robot";
    for (const std::string& finding : summary.findings()) line(std::exchange(label, ""), finding);
  }
  if (summary.has_true_fitness()) {
    line("True fitness", FitnessText(summary.true_fitness(), nullptr), " on the ",
         header.robot.name());
  }
  line("Robot time", RobotTime(summary.robot_minutes() * 60),
       header.robot.simulated() ? " (simulated)" : "", " for ", summary.robot_episodes(),
       " episodes in ", summary.robot_trials(), " trials");
  if (summary.aborted_minutes() > 0)
    line("Aborted episodes", RobotTime(summary.aborted_minutes() * 60));
  line("Ended", "after ", summary.generations(), " generations: ", summary.reason());
  line("Run file", path);
  line("Figures", "punctuate report ", ShellWord(path), " -o report.html");
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<RpcServer>> Listen(const Flags& flags, LearnerService& service,
                                                  LearnerService& spare) {
  if (!flags.address.empty()) return RpcServer::Start({flags.address, flags.tls_dir}, &service);
  auto server = RpcServer::Start({kDefaultLearnerAddress, flags.tls_dir}, &service);
  // Another run has the default port. gRPC cannot use a service again after a failed start.
  return server.ok() ? std::move(server) : RpcServer::Start({"0", flags.tls_dir}, &spare);
}

absl::StatusOr<std::optional<int>> DashboardPort(const std::string& flag) {
  int port = report::kDefaultDashboardPort;
  if (SameName(flag, "off")) return std::nullopt;
  if (flag.empty() || (absl::SimpleAtoi(flag, &port) && port >= 0 && port <= 65535)) return port;
  return BadInput("--dashboard ", flag, ": must be a port from 0 to 65535, or off");
}

// Null if there can be none, which is no reason to lose a run.
std::unique_ptr<report::Dashboard> StartDashboard(int port, StatusBoard& board) {
  auto dashboard = report::Dashboard::Start(port, board);
  if (!dashboard.ok()) {
    spdlog::warn("There is no dashboard: {}", std::string(dashboard.status().message()));
    return nullptr;
  }
  const bool moved = port != 0 && port != (*dashboard)->port();
  spdlog::info("Dashboard at {}{}", (*dashboard)->url(),
               moved ? absl::StrCat(" (port ", port, " is taken)") : "");
  return *std::move(dashboard);
}

// The file is opened only once nothing else can refuse the run.
absl::Status Conduct(const Flags& flags, Lab& lab, const RunHeader& header, const std::string& path,
                     const OpenRunFile& open, const std::stop_token& interrupted) {
  ASSIGN_OR_RETURN(const std::optional<int> port, DashboardPort(flags.dashboard));
  RunControl control;
  StatusBoard board;
  const std::vector<v1::RobotStatus> robots = lab.robots->Statuses();
  board.Update([&](v1::RunStatus& status) {
    status.set_state(v1::RunStatus::SEARCHING);
    status.set_run_file(path);
    status.set_task(header.robot.task());
    status.set_strategy(lab.experiment.strategy());
    if (lab.transfer->EndsWithGenerations())
      status.set_generation_limit(lab.experiment.generations());
    status.mutable_robots()->Assign(robots.begin(), robots.end());
  });
  LearnerService service(control, board, *lab.robots);
  LearnerService spare(control, board, *lab.robots);
  ASSIGN_OR_RETURN(std::unique_ptr<RpcServer> server, Listen(flags, service, spare));
  ASSIGN_OR_RETURN(std::unique_ptr<RunFile> file, open());
  spdlog::info("Learning {} with {} on the {}, into {}", header.robot.task(),
               lab.experiment.strategy(), header.robot.name(), path);
  spdlog::info("Learner listening on {0}; to follow it: punctuate watch {0}{1}", server->address(),
               TlsFlag(flags));
  auto dashboard = port ? StartDashboard(*port, board) : nullptr;

  const std::stop_callback stop(interrupted, [&] { control.Set(RunControl::Wish::kStop); });
  std::thread progress([&] {
    ProgressLine line(stderr);
    for (v1::RunStatus status; !HasEnded(status);) line.Show(status = board.After(0.1));
  });
  const absl::StatusOr<v1::Checkpoint> checkpoint = Runner(lab, file.get(), control, board).Run();
  progress.join();
  server.reset();
  dashboard.reset();
  file.reset();
  if (checkpoint.ok()) return PrintOutcome(flags, lab.task.get(), header, *checkpoint, path);
  if (absl::IsInvalidArgument(checkpoint.status())) return checkpoint.status();
  return absl::AbortedError(absl::StrCat(
      checkpoint.status().message(),
      ". Earlier results are safe. To go on: ", ResumeCommand(flags, path),
      lab.experiment.model().empty() ? "" : " (with --model if its address has changed)"));
}

struct EarlierRun {
  v1::WorldDescription robot;
  // The latest, back to when the robot last changed.
  std::vector<RobotTrial> trials;
};

absl::StatusOr<EarlierRun> ReadEarlierRun(const std::string& path) {
  constexpr uint64_t kMostTrials = 200;
  if (path.empty()) return EarlierRun();
  ASSIGN_OR_RETURN(const auto file, RunFile::Open(path, Database::Access::kRead));
  ASSIGN_OR_RETURN(const RunHeader header, file->ReadHeader());
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file->ReadCheckpoint());
  const uint64_t after = std::max(checkpoint.last_trial_id(), kMostTrials) - kMostTrials;
  ASSIGN_OR_RETURN(auto trials,
                   file->ReadRobotTrials(std::max(after, checkpoint.outdated_trials())));
  if (trials.empty() || checkpoint.ledger().robot_episodes() == 0) {
    return BadInput("--from ", path, " holds no robot data");
  }
  return EarlierRun{header.robot, std::move(trials)};
}

std::string NewRunPath(const std::string& task) {
  // The process id keeps apart runs that start in the same second.
  const std::string time = absl::FormatTime("%Y%m%d-%H%M%S", absl::Now(), absl::LocalTimeZone());
  return absl::StrCat(absl::StrReplaceAll(task, {{"/", "-"}}), "-", time, "-", getpid(), ".run");
}

}  // namespace

absl::Status Learn(const Flags& flags, const std::stop_token& interrupted) {
  RunHeader header{.id = NewRunId(), .robot_addresses = flags.robots};
  ConfigReader reader(&header.experiment);
  RETURN_IF_ERROR(flags.experiment.ReadWith(reader));
  if (std::error_code error; std::filesystem::exists(flags.run_file, error)) {
    return BadInput(flags.run_file,
                    " already exists, and is never overwritten; name another file, ",
                    "or go on with: ", ResumeCommand(flags, flags.run_file));
  }
  ASSIGN_OR_RETURN(const EarlierRun earlier, ReadEarlierRun(flags.earlier_run));
  const auto lab = Lab::SetUp(header.experiment, {flags.robots, flags.tls_dir, header.id},
                              interrupted, earlier.trials);
  RETURN_IF_ERROR(reader.Locate(lab.status()));
  header.robot = (*lab)->robots->Describe();
  header.model = (*lab)->model->Describe();
  RETURN_IF_ERROR(flags.experiment.CheckGapApplies(header.robot.simulated()));
  if (!earlier.trials.empty() && !SameKindOfRobot(earlier.robot, header.robot)) {
    return BadInput("--from ", flags.earlier_run, " holds results from the ", earlier.robot.name(),
                    ", which cannot stand for the ", header.robot.name());
  }
  if (!earlier.trials.empty() && earlier.robot.rules() != header.robot.rules()) {
    return BadInput("--from ", flags.earlier_run, " was run in another arena or by other rules");
  }
  const std::string path =
      flags.run_file.empty() ? NewRunPath(header.robot.task()) : flags.run_file;
  return Conduct(
      flags, **lab, header, path,
      [&] { return RunFile::Create(path, header, (*lab)->transfer->Save()); }, interrupted);
}

absl::Status Resume(const Flags& flags, const std::stop_token& interrupted) {
  const std::string& path = flags.run_file;
  ASSIGN_OR_RETURN(std::unique_ptr<RunFile> file, RunFile::Open(path, Database::Access::kWrite));
  ASSIGN_OR_RETURN(RunHeader header, file->ReadHeader());
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file->ReadCheckpoint());
  if (!CheckRules(header.experiment).ok()) return file->Damaged();
  if (!checkpoint.finished().empty() && !flags.experiment.budget) {
    ASSIGN_OR_RETURN(const std::unique_ptr<Task> task,
                     FindTask(header.experiment, header.robot_addresses));
    spdlog::info("This run has already finished");
    return PrintOutcome(flags, task.get(), header, checkpoint, path);
  }

  const double old_budget = header.experiment.budget();
  ConfigReader reader(&header.experiment);
  RETURN_IF_ERROR(flags.experiment.ReadWith(reader));
  if (header.experiment.budget() < old_budget) {
    return reader.Locate(BadOption("budget", DurationText(header.experiment.budget()),
                                   "is the run's new total, and must be at least its present ",
                                   DurationText(old_budget)));
  }
  if (!flags.robots.empty()) header.robot_addresses = flags.robots;
  ASSIGN_OR_RETURN(const auto lab,
                   Lab::SetUp(header.experiment, {header.robot_addresses, flags.tls_dir, header.id},
                              interrupted));
  if (!SameKindOfRobot(header.robot, lab->robots->Describe())) {
    return BadInput(path, " holds results from the ", header.robot.name(),
                    ", and cannot go on with the ", lab->robots->Describe().name());
  }
  if (!SameKindOfModel(header.model, lab->model->Describe())) {
    return BadInput(path, " was searched on the ", header.model.name(),
                    ", and cannot go on with a model that has other parameters");
  }
  const auto open = [&]() -> absl::StatusOr<std::unique_ptr<RunFile>> {
    RETURN_IF_ERROR(file->SetHeader(header));
    v1::Checkpoint unfinished = checkpoint;
    unfinished.clear_finished();
    RETURN_IF_ERROR(file->Commit(unfinished));
    return std::move(file);
  };
  return Conduct(flags, *lab, header, path, open, interrupted);
}

}  // namespace punctuate
