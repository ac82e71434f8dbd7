// `punctuate learn` and `punctuate resume`.
#include "learner/commands/learn.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <thread>

#include "core/config_value.h"
#include "core/perfect_fitness.h"
#include "learner/commands/outcome.h"
#include "learner/commands/terminal.h"
#include "learner/remote/remote_world.h"
#include "learner/report/dashboard.h"
#include "learner/report/stored_task.h"
#include "learner/run/body_record.h"
#include "learner/run/fit_file.h"
#include "learner/run/landscape.h"
#include "learner/run/runner.h"
#include "learner/run/service.h"

namespace punctuate {
namespace {

constexpr RunKind kLearningRun = {RunSetup::Make, PrintOutcome};

using OpenRunFile = std::function<absl::StatusOr<std::unique_ptr<RunFile>>()>;

absl::StatusOr<std::unique_ptr<RpcServer>> Listen(const Flags& flags, LearnerService& service,
                                                  LearnerService& spare) {
  if (!flags.address.empty()) return RpcServer::Start({flags.address, flags.tls_dir}, &service);
  auto server = RpcServer::Start({kDefaultLearnerAddress, flags.tls_dir}, &service);
  // Another run has the default port. gRPC cannot use a service again after a failed start.
  return server.ok() ? std::move(server) : RpcServer::Start({"0", flags.tls_dir}, &spare);
}

// What a client on this machine calls it. No certificate names a wildcard address.
std::string LocalAddress(const RpcServer& server) {
  const bool wildcard =
      server.address().starts_with("0.0.0.0:") || server.address().starts_with("[::]:");
  return wildcard ? absl::StrCat("127.0.0.1:", server.port()) : ShellWord(server.address());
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

// They are shown on pages and in other terminals, so they do not depend on this one's folder.
void SetCommands(const Flags& flags, const RpcServer& server, v1::RunStatus& status) {
  const auto from_anywhere = [](const std::string& path) {
    std::error_code error;
    return path.empty() ? path : std::filesystem::absolute(path, error).string();
  };
  Flags absolute = flags;
  absolute.tls_dir = from_anywhere(flags.tls_dir);
  const std::string path = from_anywhere(status.run_file());
  status.set_continue_command(
      absl::StrCat("punctuate continue ", LocalAddress(server), TlsFlag(absolute)));
  status.set_resume_command(ResumeCommand(absolute, path));
  status.set_report_command(ReportCommand(path));
}

absl::Status RecordStart(RunFile& file, const report::Dashboard* dashboard) {
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file.ReadCheckpoint());
  v1::RunEvent event = EventAt(checkpoint, v1::RunEvent::STARTED);
  event.set_detail(Build());
  event.set_time(absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::Now(), absl::UTCTimeZone()));
  if (dashboard != nullptr) event.set_dashboard_port(dashboard->port());
  RETURN_IF_ERROR(file.AddEvent(event));
  return file.Commit(checkpoint);
}

// Unless another is asked for, a resumed run has its last dashboard's port, where pages wait for
// it.
absl::StatusOr<Flags> WithLastDashboard(Flags flags, RunFile& file) {
  if (!flags.dashboard.empty()) return flags;
  ASSIGN_OR_RETURN(const std::vector<v1::RunEvent> events, file.ReadEvents());
  for (const v1::RunEvent& event : events) {
    if (event.dashboard_port() != 0) flags.dashboard = absl::StrCat(event.dashboard_port());
  }
  return flags;
}

// The file is opened only once nothing else can refuse the run.
absl::Status ServeRun(const RunKind& kind, const Flags& flags, RunSetup& setup,
                      const RunHeader& header, const std::string& path, const OpenRunFile& open,
                      const std::stop_token& interrupted) {
  ASSIGN_OR_RETURN(const std::optional<int> port, DashboardPort(flags.dashboard));
  RunControl control;
  StatusBoard board;
  const std::vector<v1::RobotStatus> robots = setup.robots->Statuses();
  board.Update([&](v1::RunStatus& status) {
    status.set_state(v1::RunStatus::SEARCHING);
    status.set_run_file(path);
    status.set_task(header.robot.task());
    status.set_perfect_fitness(PerfectFitness(header.robot));
    status.set_strategy(setup.experiment.strategy());
    status.set_generation_limit(setup.generation_limit);
    status.mutable_robots()->Assign(robots.begin(), robots.end());
  });
  LearnerService service(control, board, *setup.robots);
  LearnerService spare(control, board, *setup.robots);
  ASSIGN_OR_RETURN(std::unique_ptr<RpcServer> server, Listen(flags, service, spare));
  board.Update([&](v1::RunStatus& status) { SetCommands(flags, *server, status); });
  ASSIGN_OR_RETURN(std::unique_ptr<RunFile> file, open());
  WriteBody(setup, {}, interrupted, *file);
  spdlog::info("Learning {} with {} on the {}, into {}", header.robot.task(),
               setup.experiment.strategy(), header.robot.name(), path);
  spdlog::info("Learner listening on {}; to follow it: punctuate watch {}{}", server->address(),
               LocalAddress(*server), TlsFlag(flags));
  auto dashboard = port ? StartDashboard(*port, board) : nullptr;
  RETURN_IF_ERROR(RecordStart(*file, dashboard.get()));

  const std::stop_callback stop(interrupted, [&] { control.Set(RunControl::Mode::kStop); });
  std::thread progress([&] {
    ProgressLine line(stderr);
    for (v1::RunStatus status; !HasEnded(status);) line.Show(status = board.After(0.1));
  });
  const absl::StatusOr<v1::Checkpoint> checkpoint = Runner(setup, file.get(), control, board).Run();
  progress.join();
  server.reset();
  dashboard.reset();
  if (checkpoint.ok()) WriteBody(setup, checkpoint->champion(), interrupted, *file);
  file.reset();
  if (checkpoint.ok()) {
    if (checkpoint->finished().empty())
      spdlog::info("Stopped. To go on: {}", ResumeCommand(flags, path));
    return kind.print(flags, setup.task.get(), header, *checkpoint, path, interrupted);
  }
  if (absl::IsInvalidArgument(checkpoint.status())) return checkpoint.status();
  return absl::AbortedError(absl::StrCat(
      checkpoint.status().message(),
      ". Earlier results are safe. To go on: ", ResumeCommand(flags, path),
      setup.experiment.model().empty() ? "" : " (with --model if its address has changed)"));
}

absl::StatusOr<std::vector<RobotTrial>> LatestTrials(RunFile& file,
                                                     const v1::Checkpoint& checkpoint) {
  constexpr uint64_t kMostTrials = 200;
  const uint64_t after = std::max(checkpoint.last_trial_id(), kMostTrials) - kMostTrials;
  return file.ReadRobotTrials(std::max(after, checkpoint.outdated_trials()));
}

// What a strategy is rebuilt from, should its checkpoint be of an older layout.
absl::StatusOr<std::vector<RobotTrial>> TrialsToRebuildFrom(RunFile& file, const RunHeader& header,
                                                            const v1::Checkpoint& checkpoint) {
  const auto kind = FindStrategy(header.experiment);
  if (!kind.ok() || !(*kind)->uses_earlier_run) return std::vector<RobotTrial>();
  ASSIGN_OR_RETURN(std::vector<RobotTrial> trials, LatestTrials(file, checkpoint));
  trials.resize(trials.size() - std::min<size_t>(checkpoint.open_trials(), trials.size()));
  return trials;
}

absl::StatusOr<EarlierRun> ReadEarlierRun(const std::string& path) {
  if (path.empty()) return EarlierRun();
  ASSIGN_OR_RETURN(const auto file, RunFile::Open(path, Database::Access::kRead));
  ASSIGN_OR_RETURN(const RunHeader header, file->ReadHeader());
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file->ReadCheckpoint());
  ASSIGN_OR_RETURN(std::optional<v1::FitRecord> fit, ReadFit(*file));
  if (fit) return EarlierRun{.fit = std::move(fit)};
  ASSIGN_OR_RETURN(auto trials, LatestTrials(*file, checkpoint));
  if (trials.empty() || checkpoint.ledger().robot_episodes() == 0) {
    return BadInput("--from ", path, " holds no robot data");
  }
  return EarlierRun{header.robot, std::move(trials)};
}

}  // namespace

std::string NewRunPath(const std::string& task) {
  // The process id keeps apart runs that start in the same second.
  const std::string time = absl::FormatTime("%Y%m%d-%H%M%S", absl::Now(), absl::LocalTimeZone());
  return absl::StrCat(absl::StrReplaceAll(task, {{"/", "-"}}), "-", time, "-", getpid(), ".run");
}

absl::Status CheckRunFileIsNew(const std::string& path, const std::string& more_advice) {
  if (std::error_code error; !std::filesystem::exists(path, error)) return absl::OkStatus();
  return BadInput(path, " already exists, and is never overwritten; name another file",
                  more_advice);
}

absl::Status StartRun(const RunKind& kind, const Flags& flags, const std::stop_token& interrupted) {
  RunHeader header{.id = NewRunId(), .robot_addresses = flags.robots};
  ConfigReader reader(&header.experiment);
  RETURN_IF_ERROR(flags.experiment.ReadWith(reader));
  RETURN_IF_ERROR(CheckRunFileIsNew(flags.run_file,
                                    ", or go on with: " + ResumeCommand(flags, flags.run_file)));
  ASSIGN_OR_RETURN(const EarlierRun earlier, ReadEarlierRun(flags.earlier_run));
  const auto setup = kind.set_up(header.experiment, {flags.robots, flags.tls_dir, header.id},
                                 interrupted, earlier, /*resumed=*/false);
  RETURN_IF_ERROR(reader.Locate(setup.status()));
  header.experiment = (*setup)->experiment;
  header.robot = (*setup)->declared_robot;
  header.model = (*setup)->declared_model;
  RETURN_IF_ERROR(flags.experiment.CheckGapApplies(header.robot.simulated()));
  if (const std::string change = RobotChange(earlier.robot, header.robot);
      !earlier.trials.empty() && !change.empty()) {
    return BadInput("--from ", flags.earlier_run, " holds results from the ", earlier.robot.name(),
                    ", which cannot stand for the ", header.robot.name(), ": they differ in ",
                    change);
  }
  if (!earlier.trials.empty() && earlier.robot.rules() != header.robot.rules()) {
    return BadInput("--from ", flags.earlier_run, " was run in another arena or by other rules");
  }
  const std::string path =
      flags.run_file.empty() ? NewRunPath(header.robot.task()) : flags.run_file;
  return ServeRun(
      kind, flags, **setup, header, path,
      [&] { return RunFile::Create(path, header, (*setup)->strategy->Save()); }, interrupted);
}

absl::Status Learn(const Flags& flags, const std::stop_token& interrupted) {
  return StartRun(kLearningRun, flags, interrupted);
}

absl::Status Resume(const Flags& flags, const std::stop_token& interrupted) {
  const std::string& path = flags.run_file;
  ASSIGN_OR_RETURN(std::unique_ptr<RunFile> file, RunFile::Open(path, Database::Access::kWrite));
  ASSIGN_OR_RETURN(RunHeader header, file->ReadHeader());
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file->ReadCheckpoint());
  if (!CheckRules(header.experiment).ok()) return file->Damaged();
  ASSIGN_OR_RETURN(const std::optional<v1::FitRecord> fit, ReadFit(*file));
  if (fit) return BadInput(path, " holds a finished fit; see it with punctuate report or export");
  const RunKind& kind = IsLandscape(header.experiment) ? kLandscapeRun : kLearningRun;
  if (!checkpoint.finished().empty() && !flags.experiment.budget) {
    spdlog::info("This run has already finished");
    return kind.print(flags, report::TaskOf(header).get(), header, checkpoint, path, interrupted);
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
  ASSIGN_OR_RETURN(const auto stored, TrialsToRebuildFrom(*file, header, checkpoint));
  ASSIGN_OR_RETURN(
      const auto setup,
      kind.set_up(header.experiment, {header.robot_addresses, flags.tls_dir, header.id},
                  interrupted, {.trials = stored}, /*resumed=*/true));
  if (const std::string change = RobotChange(header.robot, setup->declared_robot);
      !change.empty()) {
    return BadInput(path, " holds results from the ", header.robot.name(),
                    ", and cannot go on with the ", setup->declared_robot.name(),
                    ", which differs in ", change);
  }
  if (const std::string change = ModelChange(header.model, setup->declared_model);
      !change.empty()) {
    return BadInput(path, " was searched on the ", header.model.name(),
                    ", and cannot go on with a model that differs in ", change);
  }
  const auto open = [&]() -> absl::StatusOr<std::unique_ptr<RunFile>> {
    RETURN_IF_ERROR(file->SetHeader(header));
    v1::Checkpoint unfinished = checkpoint;
    unfinished.clear_finished();
    // Release 0.1.0 did not record the boot.
    if (flags.unattended && checkpoint.boot_id().empty() && !header.robot.simulated()) {
      unfinished.set_paused(true);
    }
    RETURN_IF_ERROR(file->Commit(unfinished));
    return std::move(file);
  };
  ASSIGN_OR_RETURN(const Flags resumed, WithLastDashboard(flags, *file));
  return ServeRun(kind, resumed, *setup, header, path, open, interrupted);
}

}  // namespace punctuate
