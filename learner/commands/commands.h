// The work of each `punctuate` command, given its flags.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/config.h"
#include "punctuate/v1/experiment.pb.h"

namespace punctuate {

struct ExperimentFlags {
  // Reads the file into the reader's message, and then applies --set and the other flags.
  absl::Status ReadWith(ConfigReader& reader) const;
  // A gap that was asked for by flag must not be silently ignored.
  absl::Status CheckGapApplies(bool robot_is_simulated) const;

  std::string file;
  std::vector<std::string> assignments;
  std::optional<std::string> strategy;
  std::optional<std::string> gap;
  std::optional<std::string> budget;
  std::optional<std::string> seed;
  std::optional<std::string> model;
  std::vector<std::string> references;
};

struct StudyFlags {
  std::string file;
  std::vector<std::string> assignments;
  std::vector<std::string> arms;
  std::vector<std::string> worlds;
  std::vector<std::string> redo;
  std::string results;
  std::optional<std::string> shard;
  uint32_t merge = 0;
  bool check = false;
  bool timing = false;
};

struct FitFlags {
  std::vector<std::string> logs;
  std::vector<std::string> tests;
};

struct ReportFlags {
  std::vector<std::string> inputs;
  std::string output;
  uint32_t replays = 60;
  std::string trials;
  // For export.
  std::string table;
  std::string format;
  std::string champion;
  std::string rig;
};

struct KeysFlags {
  std::string folder;
  // Each entry is a list of names and addresses, with commas.
  std::vector<std::string> hosts;
  std::vector<std::string> machines;
  std::vector<std::string> watchers;
  std::optional<int> days;
  bool renew = false;
};

struct Flags {
  ExperimentFlags experiment;
  FitFlags fit;
  KeysFlags keys;
  StudyFlags study;
  ReportFlags report;
  std::vector<std::string> robots;
  std::string run_file;
  std::string earlier_run;
  // Where the learner listens, or is to be found.
  std::string address;
  std::string tls_dir;
  bool json = false;
  // A port, or "off". Empty for the default port.
  std::string dashboard;
  // For resume.
  bool unattended = false;

  // For evaluate and play.
  std::string controller;
  std::string world;
  uint32_t episodes = 1;

  // For check.
  bool yes = false;
  bool quick = false;
};

absl::Status Learn(const Flags& flags, const std::stop_token& interrupted);
absl::Status Resume(const Flags& flags, const std::stop_token& interrupted);
absl::Status EvaluateController(const Flags& flags, const std::stop_token& interrupted);
absl::Status PlayChampion(const Flags& flags, const std::stop_token& interrupted);
absl::Status FitLogs(const Flags& flags, const std::stop_token& interrupted);
// For a run without --run.
std::string NewRunPath(const std::string& task);
// Says so before any work is done, and not only when the file is made.
absl::Status CheckRunFileIsNew(const std::string& path, const std::string& more_advice = "");
absl::Status RunStudy(const Flags& flags, const std::stop_token& interrupted);
absl::Status MeasureLandscape(const Flags& flags, const std::stop_token& interrupted);

absl::Status ShowStatus(const Flags& flags, const std::stop_token& interrupted);
absl::Status WatchRun(const Flags& flags, const std::stop_token& interrupted);
absl::Status PauseRun(const Flags& flags, const std::stop_token& interrupted);
absl::Status ContinueRun(const Flags& flags, const std::stop_token& interrupted);
absl::Status StopRun(const Flags& flags, const std::stop_token& interrupted);

absl::Status WriteReport(const Flags& flags, const std::stop_token& interrupted);
absl::Status ExportRun(const Flags& flags, const std::stop_token& interrupted);
// Where a study's results are kept without --results.
std::string DefaultResultsFolder(const std::string& study_file);

absl::Status CheckServer(const Flags& flags, const std::stop_token& interrupted);
absl::Status MakeKeys(const Flags& flags, const std::stop_token& interrupted);

}  // namespace punctuate
