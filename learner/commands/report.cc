// `punctuate report` and `punctuate export`.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "core/new_file.h"
#include "core/replace_file.h"
#include "learner/commands/commands.h"
#include "learner/commands/outcome.h"
#include "learner/report/page.h"
#include "learner/report/run_view.h"
#include "learner/report/sketch.h"
#include "learner/report/study_view.h"
#include "learner/report/tables.h"

namespace punctuate {
namespace {

std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

// Empty if the input is not a study.
std::string StudyFolderOf(const std::string& input) {
  if (std::error_code error; std::filesystem::is_directory(input, error)) return input;
  const std::string extension = ExtensionOf(input);
  return extension == ".yaml" || extension == ".yml" ? DefaultResultsFolder(input) : "";
}

absl::StatusOr<report::TrialRange> ParseTrials(const std::string& text) {
  report::TrialRange range;
  if (text.empty()) return range;
  const size_t dash = text.find('-');
  if (absl::SimpleAtoi(text.substr(0, dash), &range.first) &&
      absl::SimpleAtoi(text.substr(dash + 1), &range.last) && range.first >= 1 &&
      range.first <= range.last) {
    return range;
  }
  return BadInput("--trials ", text, ": must be a trial's number from 1, or a range such as 20-35");
}

absl::Status ExportTo(std::ostream& out, const ReportFlags& flags, RunFile& file,
                      const std::stop_token& interrupted) {
  if (flags.champion.empty()) {
    const std::string extension = ExtensionOf(flags.output);
    const bool lines = flags.format.empty() ? extension == ".jsonl" || extension == ".ndjson"
                                            : flags.format == "jsonl";
    const auto format = lines ? report::TableFormat::kJsonLines : report::TableFormat::kCsv;
    return report::WriteTable(file, flags.table, format, out, interrupted);
  }
  ASSIGN_OR_RETURN(const std::string code, flags.champion == "text" ? report::ChampionText(file)
                                           : flags.champion == "header"
                                               ? report::ChampionHeader(file)
                                               : report::ChampionSketch(file, flags.rig));
  out << code;
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteReport(const Flags& flags, const std::stop_token& interrupted) {
  const ReportFlags& options = flags.report;
  const bool replacing = report::IsReportFile(options.output);
  if (std::error_code error; !replacing && std::filesystem::exists(options.output, error)) {
    return BadInput(options.output, " exists and is not a report, so it is never overwritten");
  }
  ASSIGN_OR_RETURN(const report::TrialRange trials, ParseTrials(options.trials));
  v1::Report report;
  std::vector<std::string> runs;
  for (const std::string& input : options.inputs) {
    const std::string folder = StudyFolderOf(input);
    if (!folder.empty()) {
      ASSIGN_OR_RETURN(*report.add_studies(), report::ReadStudyView(folder));
      continue;
    }
    ASSIGN_OR_RETURN(std::optional<v1::FitView> fit, report::ViewFit(input));
    if (fit) {
      *report.add_fits() = *std::move(fit);
    } else {
      runs.push_back(input);
    }
  }
  for (const std::string& run : runs) {
    const auto share = static_cast<uint32_t>((options.replays + runs.size() - 1) / runs.size());
    v1::RunView& view = *report.add_runs();
    ASSIGN_OR_RETURN(view, report::ViewRun(run, {.replays = share,
                                                 .replayed = trials,
                                                 .true_fitness = true,
                                                 .stop = interrupted}));
    view.mutable_status()->set_report_command(ReportCommand(run));
    if (std::cmp_less(view.replays_size(), view.status().robot_episodes())) {
      spdlog::info(
          "The report replays {} of the {} episodes of {}; --trials and --replays choose others",
          view.replays_size(), view.status().robot_episodes(), run);
    }
  }
  ASSIGN_OR_RETURN(const std::string html, report::ReportHtml(report));
  RETURN_IF_ERROR(replacing ? ReplaceFile(options.output, html)
                            : WriteNewFile(options.output, html));
  spdlog::info("Wrote {}", options.output);
  return absl::OkStatus();
}

absl::Status ExportRun(const Flags& flags, const std::stop_token& interrupted) {
  const ReportFlags& options = flags.report;
  if (options.table.empty() && options.champion.empty()) {
    return BadInput("say what to export, with --table or --champion");
  }
  if (!options.rig.empty() && options.champion != "sketch") {
    return BadInput("--rig needs --champion sketch");
  }
  ASSIGN_OR_RETURN(const auto file, RunFile::Open(flags.run_file, Database::Access::kRead));
  if (options.output.empty()) return ExportTo(std::cout, options, *file, interrupted);

  RETURN_IF_ERROR(WriteNewFile(options.output, ""));
  absl::Cleanup discard = [&] { unlink(options.output.c_str()); };
  std::ofstream out(options.output, std::ios::binary);
  RETURN_IF_ERROR(ExportTo(out, options, *file, interrupted));
  out.close();
  if (!out) {
    return absl::DataLossError(
        absl::StrCat("cannot write ", options.output, ": ", std::strerror(errno)));
  }
  std::move(discard).Cancel();
  return absl::OkStatus();
}

}  // namespace punctuate
