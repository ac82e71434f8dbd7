#include "learner/commands/outcome.h"

#include <absl/strings/str_format.h>

#include <iostream>

#include "core/controller.h"
#include "core/counted.h"
#include "core/model/policy.h"
#include "core/perfect_fitness.h"
#include "learner/commands/terminal.h"
#include "learner/run/timeout.h"
#include "punctuate/v1/summary.pb.h"

namespace punctuate {
namespace {

// Longer text would push the result off the screen.
constexpr size_t kLongestPolicyText = 400;

absl::StatusOr<v1::RunSummary> SummariseRun(const Task* task, const RunHeader& header,
                                            const v1::Checkpoint& checkpoint,
                                            const std::stop_token& interrupted) {
  const v1::Ledger& ledger = checkpoint.ledger();
  v1::RunSummary summary;
  summary.set_finished(!checkpoint.finished().empty());
  summary.set_reason(summary.finished() ? checkpoint.finished() : "stopped on request");
  summary.set_generations(ledger.generations());
  summary.set_alarms(ledger.alarms());
  summary.set_robot_trials(ledger.robot_trials());
  summary.set_refused_trials(checkpoint.refusals_size());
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
  if (task == nullptr || !header.robot_addresses.empty() || checkpoint.robot_states().empty())
    return summary;
  ASSIGN_OR_RETURN(const auto controller,
                   ParseController(header.robot.encoding(), summary.champion()));
  // A stopped run must end promptly, so it goes without a true fitness that is slow to measure.
  const Timeout timeout(1);
  const auto fitness = task->TrueFitness(controller, checkpoint.robot_states(0), {},
                                         summary.finished() ? interrupted : timeout.token());
  if (!absl::IsCancelled(fitness.status())) RETURN_IF_ERROR(fitness.status());
  if (fitness.ok()) summary.set_true_fitness(*fitness);
  return summary;
}

}  // namespace

std::string TlsFlag(const Flags& flags) {
  return flags.tls_dir.empty() ? "" : " --tls " + ShellWord(flags.tls_dir);
}

std::string ResumeCommand(const Flags& flags, const std::string& path) {
  return "punctuate resume " + ShellWord(path) + TlsFlag(flags);
}

std::string ReportCommand(const std::string& path) {
  return "punctuate report " + ShellWord(path) + " -o report.html";
}

absl::Status PrintOutcome(const Flags& flags, const Task* task, const RunHeader& header,
                          const v1::Checkpoint& checkpoint, const std::string& path,
                          const std::stop_token& interrupted) {
  ASSIGN_OR_RETURN(v1::RunSummary summary, SummariseRun(task, header, checkpoint, interrupted));
  summary.set_run_file(path);
  if (flags.json) {
    std::cout << JsonLine(summary);
    return absl::OkStatus();
  }
  const auto line = [](const char* label, const auto&... parts) {
    std::cout << absl::StrFormat("%-19s%s\n", label, absl::StrCat(parts...));
  };
  const uint32_t perfect = PerfectFitness(header.robot);
  if (summary.has_champion()) {
    ASSIGN_OR_RETURN(const auto controller,
                     ParseController(header.robot.encoding(), summary.champion()));
    if (task != nullptr) std::cout << '\n' << task->Explain(controller) << '\n';
    if (controller.has_policy() && summary.champion().size() > kLongestPolicyText) {
      line("Champion", "a policy of ", NumbersOf(controller.policy()).size(),
           " numbers; for its text: punctuate export ", ShellWord(path), " --champion text");
    } else {
      line("Champion", summary.champion());
    }
    line("Estimated fitness", FitnessText(summary.estimated_fitness(), perfect,
                                          summary.has_interval() ? &summary.interval() : nullptr));
    line("  from", summary.basis());
    const char* label = "The robot";
    for (const std::string& finding : summary.findings()) line(std::exchange(label, ""), finding);
  }
  if (summary.has_true_fitness()) {
    line("True fitness", FitnessText(summary.true_fitness(), perfect), " on the ",
         header.robot.name());
  }
  line("Robot time", RobotTime(summary.robot_minutes() * 60),
       header.robot.simulated() ? " (simulated)" : "", " for ",
       Counted(summary.robot_episodes(), "episode"), " in ",
       Counted(summary.robot_trials(), "trial"));
  if (summary.aborted_minutes() > 0)
    line("Aborted episodes", RobotTime(summary.aborted_minutes() * 60));
  if (summary.refused_trials() > 0) line("Refused", Counted(summary.refused_trials(), "trial"));
  line("Ended", "after ", Counted(summary.generations(), "generation"), ": ", summary.reason());
  line("Run file", path);
  line("Figures", ReportCommand(path));
  return absl::OkStatus();
}

}  // namespace punctuate
