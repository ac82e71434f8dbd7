// How reports and the dashboard scale, and what watching costs. See docs/reports.md.
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "learner/report/dashboard.h"
#include "tests/report/browser.h"

namespace punctuate {
namespace {

constexpr double kWatchSeconds = 33;

double CpuSecondsOf(const std::string& stat) {
  const std::vector<std::string> fields = absl::StrSplit(stat.substr(stat.rfind(')')), ' ');
  return (std::stod(fields[12]) + std::stod(fields[13])) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

// Of the processes or threads under `folder` whose `file` holds `mark`.
double CpuSeconds(const std::string& folder, const char* file, const std::string& mark) {
  double seconds = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!absl::StrContains(ReadFile(entry.path() / file), mark)) continue;
    const std::string stat = ReadFile(entry.path() / "stat");
    if (!stat.empty()) seconds += CpuSecondsOf(stat);
  }
  return seconds;
}

Command LearnPaper(const std::string& run, int scale) {
  return {ProgramPath("punctuate"),
          "learn",
          SourcePath("examples/box_push_paper.yaml"),
          "--run",
          run,
          "--listen",
          "0",
          "--dashboard",
          "0",
          "--budget",
          "1000000h",
          "--set",
          absl::StrCat("generations=", 200 * scale)};
}

// CPU seconds.
double Cost(const Command& command, const Scratch& scratch) {
  const auto children = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  };
  const double before = children();
  const Finished finished = RunToEnd(command, scratch.Path());
  if (finished.status != 0) throw std::runtime_error(finished.err);
  return children() - before;
}

// CPU seconds in the browser and in this process, until the last figure is on the screen.
double CostOfOpening(Browser& browser, const std::string& url) {
  const auto spent = [&] {
    return CpuSeconds("/proc", "cmdline", browser.folder()) +
           CpuSeconds("/proc/self/task", "comm", "dashboard");
  };
  const double before = spent();
  browser.Open(url);
  browser.Await("Boolean(chart('Trace'))");
  browser.Value("requestAnimationFrame(() => setTimeout(() => (window.painted = true)))");
  browser.Await("window.painted");
  return spent() - before;
}

void MeasureScale(Browser& browser, const Scratch& scratch, int scale) {
  const std::string run = scratch.Path(absl::StrCat(scale, ".run"));
  for (Process learner(LearnPaper(run, scale), scratch.Path()); learner.Running();) Sleep(0.1, {});
  const std::string punctuate = ProgramPath("punctuate");
  const double making = Cost({punctuate, "report", run, "-o", run + ".html"}, scratch);
  const double exporting =
      Cost({punctuate, "export", run, "--table", "episodes", "-o", run + ".csv"}, scratch);
  // A page of the same kind goes first. Otherwise a process would end, and take its CPU time along.
  const auto again = [&](const std::string& url) {
    CostOfOpening(browser, url);
    return CostOfOpening(browser, url);
  };
  const double opening = again("file://" + run + ".html");
  StatusBoard board;
  board.Update([&](v1::RunStatus& status) { status.set_run_file(run); });
  const auto dashboard = *report::Dashboard::Start(0, board);
  const auto megabytes = [](const std::string& path) {
    return static_cast<double>(std::filesystem::file_size(path)) / 1e6;
  };
  absl::PrintF("| %d | %.1f MB | %.2f s | %.1f MB | %.2f s | %.2f s | %.2f s |\n", 2000 * scale,
               megabytes(run), making, megabytes(run + ".html"), opening, again(dashboard->url()),
               exporting);
}

// With a punctuation in every generation, the page soon has as much to draw as it ever will.
void MeasureWatching(Browser& browser, const Scratch& scratch) {
  Process learner(LearnPaper("watched.run", 500) + Command{"--set", "fitness_biasing.every=1"},
                  scratch.Path());
  const std::string url = learner.AwaitLog(R"(Dashboard at (\S+/))");
  Sleep(3, {});
  CostOfOpening(browser, url);
  Sleep(3, {});
  const std::string threads = absl::StrCat("/proc/", learner.pid(), "/task");
  const double server = CpuSeconds(threads, "comm", "dashboard");
  const double page = CpuSeconds("/proc", "cmdline", browser.folder());
  Sleep(kWatchSeconds, {});
  absl::PrintF(
      "\nWatching for %.0f s took %.1f%% of a core in the learner, and %.1f%% in the browser.\n",
      kWatchSeconds, 100 * (CpuSeconds(threads, "comm", "dashboard") - server) / kWatchSeconds,
      100 * (CpuSeconds("/proc", "cmdline", browser.folder()) - page) / kWatchSeconds);
}

}  // namespace
}  // namespace punctuate

// The arguments are multiples of the paper's run.
int main(int argc, char** argv) {
  const punctuate::Scratch scratch;
  punctuate::Browser browser;
  absl::PrintF(
      "| Trials | Run file | Making the report | Its size | Opening it | Opening the dashboard | "
      "Exporting every episode |\n|---|---|---|---|---|---|---|\n");
  for (int i = 1; i < argc; ++i) punctuate::MeasureScale(browser, scratch, std::stoi(argv[i]));
  punctuate::MeasureWatching(browser, scratch);
}
