// Runs for the tests of reports and exports.
#pragma once

#include <absl/strings/str_split.h>

#include <cmath>
#include <filesystem>

#include "tests/end_to_end/programs.h"
#include "tests/report/browser.h"

namespace punctuate {

// What a careless name would do to a page, and to a spreadsheet.
constexpr char kMarkup[] = "</script><img src=x onerror=\"window.ran=1\"><!--";
constexpr char kFormula[] = "=SUM(1,\"2\")";

constexpr char kWalker[] =
    "(ADD (DELAY (ADD 200 (SETSERVO0 (SETSERVO3 40)))) (DELAY (ADD 300 (SETSERVO0 (SETSERVO3 "
    "-40)))))";
constexpr char kWriggler[] =
    "(ADD (DELAY (ADD 99 (SETSERVO1 45))) (DELAY (ADD 200 (SETSERVO1 -45))))";

// A run of a task that Punctuate does not know. Trial i scores i in its one episode, and the model
// said 2i. Of its ten readings, the gate is shut at 4 and 5, and 6 follows a relocation.
inline void WriteOutsideRun(const std::string& path, int trials) {
  RunHeader header{.id = "outside", .robot_addresses = {"127.0.0.1:1"}};
  header.experiment.set_task("pendulum");
  header.experiment.set_model("127.0.0.1:2");
  header.experiment.set_seed(77);
  v1::WorldDescription& world = header.robot;
  world.set_task("pendulum");
  world.set_name(kMarkup);
  world.set_minimise(true);
  world.set_episodes_per_fitness(1);
  v1::VectorEncoding& vector = *world.mutable_encoding()->mutable_vector();
  vector.set_size(2);
  vector.set_min(-1);
  vector.set_max(1);
  world.add_measurements()->set_name("score");
  for (const char* name : {"angle", kFormula}) world.add_trace_channels()->set_name(name);
  const auto file = Must(RunFile::Create(path, header, ""));

  for (int id = 1; id <= trials; ++id) {
    RobotTrial trial{.model_fitness = 2 * id};
    trial.trial.set_id(id);
    trial.trial.set_episodes(1);
    for (const double value : {-0.5, 0.25})
      trial.trial.mutable_controller()->mutable_vector()->add_values(value);
    v1::Episode episode;
    episode.set_trial_id(id);
    episode.set_score(id);
    episode.set_robot_seconds(6);
    episode.add_measurements(0.5);
    for (const float value : {0.1F, 1.0F, NAN, -2.0F, 0.3F, 3.0F})
      episode.mutable_trace()->add_values(value);
    ASSERT_OK(file->AddTrial(id, trial));
    ASSERT_OK(file->AddEpisode(episode));
  }
  for (int number = 1; number <= 10; ++number) {
    v1::Reading reading;
    reading.set_number(number);
    reading.set_robot_seconds(6 * number);
    reading.add_fitness(number);
    reading.add_fitness(1);
    reading.set_gate_shut(number == 4 || number == 5);
    reading.set_restored(number == 6);
    ASSERT_OK(file->AddReading(reading));
  }
  v1::Checkpoint checkpoint;
  checkpoint.set_last_trial_id(trials);
  checkpoint.mutable_ledger()->set_robot_trials(trials);
  checkpoint.mutable_ledger()->set_robot_episodes(trials);
  checkpoint.mutable_ledger()->set_robot_microseconds(trials * int64_t{6'000'000});
  checkpoint.mutable_champion()->set_controller("-0.5,0.25");
  checkpoint.mutable_champion()->add_findings(kMarkup);
  ASSERT_OK(file->Commit(checkpoint));
}

inline void OpenTab(Browser& browser, const std::string& name) {
  browser.Click("shown('nav button').find((tab) => tab.textContent === '" + name + "')");
}

// At a phone's width, nothing reaches beyond the screen or beyond its card.
inline void AwaitFitOnPhone(Browser& browser) {
  browser.SetWidth(360);
  browser.Await(
      "document.documentElement.scrollWidth <= 360 && "
      "shown('table').every((table) => table.scrollWidth <= table.parentElement.clientWidth + 1)");
}

class Reports : public Programs {
 protected:
  // Standard output, or a failed test.
  std::string Output(const Command& command) const {
    const Finished finished = Run(command);
    if (finished.status != 0) throw std::runtime_error(finished.err);
    return finished.out;
  }
  std::vector<std::string> Export(const std::string& run, const Command& flags) const {
    return absl::StrSplit(Output(Punctuate({"export", run}) + flags), '\n', absl::SkipEmpty());
  }
  // The report's address.
  std::string Report(const Command& inputs) const {
    Output(Punctuate({"report", "-o", "report.html"}) + inputs);
    return "file://" + scratch.Path("report.html");
  }
  static Command Crawler(const std::string& verb, const std::string& run) {
    return Punctuate({verb, SourcePath("examples/crawler.yaml"), "--run", run, "--listen", "0"});
  }
  // As if it were pasted into a shell in another folder.
  static Command Pasted(const std::string& command) {
    const std::string folder = std::filesystem::path(ProgramPath("punctuate")).parent_path();
    return {"env", "-C", "/", "PATH=" + folder, "/bin/sh", "-c", "exec " + command};
  }
  // The same run, had it found this controller.
  void SetChampion(const std::string& run, const std::string& controller) const {
    const auto file = Must(RunFile::Open(scratch.Path(run), Database::Access::kWrite));
    v1::Checkpoint checkpoint = Must(file->ReadCheckpoint());
    checkpoint.mutable_champion()->set_controller(controller);
    ASSERT_OK(file->Commit(checkpoint));
  }
};

}  // namespace punctuate
