// The `punctuate` command line.
#include <tbb/global_control.h>
#include <CLI/CLI.hpp>

#include "core/program.h"
#include "learner/commands/certificates.h"
#include "learner/commands/commands.h"

namespace punctuate {
namespace {

class CommandLine {
 public:
  CommandLine() {
    // None is allowed here, so that a mistyped one is named as an unexpected word.
    app_.require_subcommand(0, 1);
    AddLearn();
    AddResume();
    AddEvaluate();
    AddPlay();
    AddFit();
    AddStudy();
    AddLandscape();
    AddReport();
    AddExport();
    AddClient("status", "Show the state of a running learner", ShowStatus);
    AddClient("watch", "Follow a running learner until it ends", WatchRun);
    AddClient("pause", "Stop the robots and hold the run", PauseRun);
    AddClient("continue", "Go on after a pause or a rig fault", ContinueRun);
    AddClient("stop", "End a run, ready to be resumed", StopRun);
    AddCheck();
    AddKeys();
  }

  int Run(int argc, char** argv) {
    return RunProgram(app_, argc, argv, [&](const std::stop_token& interrupted) {
      if (work_ == nullptr) return BadInput("name a command\n", app_.help());
      std::optional<tbb::global_control> limit;
      if (threads_ > 0) limit.emplace(tbb::global_control::max_allowed_parallelism, threads_);
      return work_(flags_, interrupted);
    });
  }

 private:
  using Work = absl::Status (*)(const Flags&, const std::stop_token&);

  CLI::App& AddCommand(const char* name, const char* purpose, Work work) {
    return *app_.add_subcommand(name, purpose)->callback([this, work] { work_ = work; });
  }

  // A flag that may be repeated, with one value each time.
  static CLI::Option* AddList(CLI::App& command, const char* name, std::vector<std::string>& list,
                              const char* purpose, const char* type) {
    return command.add_option(name, list, purpose)->type_name(type)->allow_extra_args(false);
  }

  void AddJsonAndTls(CLI::App& command) {
    command.add_flag("--json", flags_.json, "Print JSON");
    command.add_option("--tls", flags_.tls_dir, "Certificates for mutual TLS")->type_name("DIR");
  }

  void AddThreads(CLI::App& command) {
    command.add_option("--threads", threads_, "Threads for simulation (default: all cores)")
        ->check(CLI::Range(1, 4096));
  }

  void AddExperimentFile(CLI::App& command) {
    ExperimentFlags& experiment = flags_.experiment;
    command.add_option("experiment", experiment.file, "The experiment file")
        ->required()
        ->check(CLI::ExistingPath.description(""))
        ->type_name("EXPERIMENT.yaml");
    command.add_option("--seed", experiment.seed, "Fixes everything random")->type_name("N");
    AddList(command, "--set", experiment.assignments, "Change an option of the experiment",
            "KEY=VALUE");
  }

  void AddExperiment(CLI::App& command) {
    AddExperimentFile(command);
    command
        .add_option("--gap", flags_.experiment.gap,
                    "How the simulated robot differs from the model")
        ->type_name("NAME");
  }

  void AddModel(CLI::App& command) {
    command
        .add_option("--model", flags_.experiment.model,
                    "A server of the model; repeat it for a Dynamics")
        ->type_name("ADDRESS")
        ->multi_option_policy(CLI::MultiOptionPolicy::Join)
        ->delimiter(',');
  }

  void AddRobots(CLI::App& command) {
    command.add_option("--robot", flags_.robots, "An executor; repeat it to share the trials")
        ->type_name("ADDRESS")
        ->allow_extra_args(false);
    AddModel(command);
    AddThreads(command);
    AddJsonAndTls(command);
  }

  void AddServing(CLI::App& command) {
    command.add_option("--budget", flags_.experiment.budget, "Robot time in all, as in 60m or 2h")
        ->type_name("TIME");
    command.add_option("--listen", flags_.address, "Serve the Learner API on this address")
        ->type_name("ADDRESS");
    command.add_option("--dashboard", flags_.dashboard, "The dashboard's port on loopback, or off")
        ->type_name("PORT");
    AddRobots(command);
  }

  void AddLearn() {
    CLI::App& command = AddCommand("learn", "Evolve a controller", Learn);
    AddExperiment(command);
    command.add_option("--strategy", flags_.experiment.strategy, "How to combine model and robot")
        ->type_name("NAME");
    command.add_option("--from", flags_.earlier_run, "Start from an earlier run's robot data")
        ->type_name("RUN");
    command.add_option("--run", flags_.run_file, "The run file to create")->type_name("FILE");
    AddServing(command);
  }

  void AddResume() {
    CLI::App& command = AddCommand("resume", "Go on with a stopped or killed run", Resume);
    command.add_option("run", flags_.run_file, "The run file")->required()->type_name("RUN");
    command.add_flag("--unattended", flags_.unattended,
                     "For services: move a real robot only if the run last ran in this boot");
    AddServing(command);
  }

  void AddLandscape() {
    CLI::App& command = AddCommand(
        "landscape", "Run controllers in turn, to see how the robot drifts", MeasureLandscape);
    AddExperiment(command);
    command
        .add_option("--controller", flags_.experiment.references,
                    "As learn prints it; give two or more")
        ->type_name("TEXT")
        ->allow_extra_args(false);
    command.add_option("--run", flags_.run_file, "The run file to create")->type_name("FILE");
    AddServing(command);
  }

  void AddEvaluate() {
    CLI::App& command = AddCommand("evaluate", "Measure one controller", EvaluateController);
    AddExperiment(command);
    command.add_option("--controller", flags_.controller, "As learn prints it")->required();
    command.add_option("--on", flags_.world, "Where to run it")
        ->required()
        ->transform(CLI::IsMember({"model", "robot"}, CLI::ignore_case));
    command.add_option("--episodes", flags_.episodes, "How many episodes")
        ->required()
        ->check(CLI::Range(1, 1'000'000'000));
    AddRobots(command);
  }

  void AddPlay() {
    CLI::App& command = AddCommand("play", "Run a run's champion on a robot", PlayChampion);
    command.add_option("run", flags_.run_file, "The run file")->required()->type_name("RUN");
    AddList(command, "--robot", flags_.robots, "An executor", "ADDRESS")->required();
    command.add_option("--episodes", flags_.episodes, "How many episodes (default: 1)")
        ->check(CLI::Range(1, 1'000'000'000));
    command.add_option("--seed", flags_.experiment.seed, "Fixes the starts")->type_name("N");
    AddJsonAndTls(command);
  }

  void AddFit() {
    CLI::App& command = AddCommand("fit", "Fit a model to a robot's logs", FitLogs);
    FitFlags& fit = flags_.fit;
    AddExperimentFile(command);
    command.add_option("logs", fit.logs, "CSV files")->required()->type_name("LOG");
    AddModel(command);
    command
        .add_option("--test", fit.tests, "Logs to report the errors on (default: each log's end)")
        ->type_name("LOG");
    command.add_option("--run", flags_.run_file, "The run file to create")->type_name("FILE");
    AddThreads(command);
    AddJsonAndTls(command);
  }

  void AddStudy() {
    CLI::App& command = AddCommand("study", "Compare strategies over many runs", RunStudy);
    StudyFlags& study = flags_.study;
    command.add_option("study", study.file, "The study file")->required()->type_name("STUDY.yaml");
    AddList(command, "--set", study.assignments, "Change an option of the study", "KEY=VALUE");
    AddList(command, "--arm", study.arms, "Only this arm, with its baseline; may be repeated",
            "LABEL");
    AddList(command, "--world", study.worlds, "Only this world or group; may be repeated", "LABEL");
    auto* redo = AddList(command, "--redo", study.redo, "Run this arm's cells again", "LABEL");
    command
        .add_option("--results", study.results, "Where results are kept (default: STUDY.results)")
        ->type_name("DIR");
    auto* shard =
        command.add_option("--shard", study.shard, "Run only part I of N, counting from 1")
            ->type_name("I/N")
            ->excludes(redo);
    command.add_option("--merge", study.merge, "Report on N shards, or name those not finished")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000).description(""))
        ->excludes(shard, redo);
    command.add_flag("--check", study.check, "Check the study and count its cells; run nothing");
    command.add_flag("--timing", study.timing, "Add CPU time, which differs from run to run");
    AddJsonAndTls(command);
    AddThreads(command);
  }

  void AddReport() {
    CLI::App& command = AddCommand("report", "Draw runs and studies in one HTML file", WriteReport);
    ReportFlags& report = flags_.report;
    command.add_option("inputs", report.inputs, "Run files, and studies' results folders")
        ->required()
        ->type_name("RUN");
    command.add_option("-o,--output", report.output, "The file to write")
        ->required()
        ->type_name("FILE.html");
    command.add_option("--replays", report.replays, "Episodes to hold, shared among the runs")
        ->check(CLI::Range(0, 2000))
        ->capture_default_str();
    command.add_option("--trials", report.trials, "Take the replays from these trials alone")
        ->type_name("FIRST[-LAST]");
  }

  void AddExport() {
    CLI::App& command = AddCommand("export", "Write a run's records or its champion", ExportRun);
    ReportFlags& report = flags_.report;
    command.add_option("run", flags_.run_file, "The run file")->required()->type_name("RUN");
    auto* table = command
                      .add_option("--table", report.table,
                                  "generations, trials, episodes, traces, readings or parameters")
                      ->type_name("NAME");
    command.add_option("--format", report.format, "The default is csv, unless FILE ends in .jsonl")
        ->transform(CLI::IsMember({"csv", "jsonl"}, CLI::ignore_case))
        ->needs(table);
    command.add_option("--champion", report.champion, "As text, or as code for an Arduino")
        ->transform(CLI::IsMember({"text", "sketch", "header"}, CLI::ignore_case))
        ->excludes(table);
    command.add_option("--rig", report.rig, "Gives the sketch the robot's own settings")
        ->type_name("RIG.yaml");
    command.add_option("-o,--output", report.output, "A new file, in place of standard output")
        ->type_name("FILE");
  }

  void AddClient(const char* name, const char* purpose, Work work) {
    CLI::App& command = AddCommand(name, purpose, work);
    command.add_option("address", flags_.address, "The learner (default: 127.0.0.1:7420)")
        ->type_name("ADDRESS");
    AddJsonAndTls(command);
  }

  void AddCheck() {
    CLI::App& command =
        AddCommand("check", "Test a robot's or model's server against the contract", CheckServer);
    command.add_option("address", flags_.address, "The server")->required()->type_name("ADDRESS");
    command.add_option("--experiment", flags_.experiment.file, "The rules to lease it under")
        ->type_name("EXPERIMENT.yaml");
    command.add_flag("--yes", flags_.yes, "Move a real robot without asking");
    command.add_flag("--quick", flags_.quick, "Leave out the rule that takes half a minute");
    command.add_option("--tls", flags_.tls_dir, "Certificates for mutual TLS")->type_name("DIR");
  }

  void AddKeys() {
    CLI::App& command = AddCommand("keys", "Make a lab's certificates for --tls", MakeKeys);
    KeysFlags& keys = flags_.keys;
    command.add_option("folder", keys.folder, "The lab's folder")->required()->type_name("DIR");
    AddList(command, "--machine", keys.machines, "Also make DIR/NAME for another machine",
            "NAME[,ADDRESS...]");
    AddList(command, "--watcher", keys.watchers,
            "Also make DIR/NAME, which can read but not control", "NAME");
    AddList(command, "--host", keys.hosts, "A further name or address of this machine", "NAME");
    command
        .add_option("--days", keys.days,
                    "How long the certificates last (default: ten years, or as before)")
        ->check(CLI::Range(1, kLongestDays));
    command.add_flag(
        "--renew", keys.renew,
        "Renew every machine in DIR and any watcher named, adding any addresses given");
  }

  CLI::App app_{"Evolves robot controllers on a model, and corrects them on the robot.",
                "punctuate"};
  Flags flags_;
  int threads_ = 0;
  Work work_ = nullptr;
};

}  // namespace
}  // namespace punctuate

int main(int argc, char** argv) { return punctuate::CommandLine().Run(argc, argv); }
