#pragma once

#include <vector>

#include "core/program.h"
#include "core/wait.h"
#include "learner/run/run_control.h"
#include "learner/run/run_file.h"
#include "learner/run/run_setup.h"
#include "learner/run/thinking_time.h"

namespace punctuate {

// Carries out what the strategy decides. It alone gives trials their ids, charges the budget,
// records and resumes.
class Runner {
 public:
  // Called after each step of the strategy, for those who measure a run as it goes.
  using StepObserver = std::function<absl::Status(const v1::Ledger&, const Decision&)>;

  // All that is given must outlive the runner. With no file, nothing is stored, and the champion is
  // worked out only at the end.
  Runner(RunSetup& setup, RunFile* file, RunControl& control, StatusBoard& board,
         StepObserver on_step = nullptr)
      : setup_(setup),
        file_(file),
        control_(control),
        board_(board),
        on_step_(std::move(on_step)) {}

  // Goes on from the file's checkpoint until the run finishes or is stopped, and returns the last
  // checkpoint. After a failure, the file still holds an earlier one.
  absl::StatusOr<v1::Checkpoint> Run();

 private:
  absl::Status Restore();
  absl::Status RunToEnd();
  absl::Status WaitWhilePaused(const std::stop_token& ended);
  absl::Status Advance(const std::stop_token& interrupt);
  absl::Status RecordDecision(Decision& decision);
  absl::Status RecordReferences();
  void PauseFor(const std::string& need);
  absl::Status OpenPunctuation(std::vector<RobotTrial> trials);
  absl::Status RunPunctuation(const std::stop_token& interrupt);
  absl::Status RunWithinBudget(std::vector<RobotPool::Order> orders,
                               const RobotPool::Listener& listener,
                               const std::stop_token& interrupt);
  absl::Status Record(int robot, const v1::Episode& episode);
  absl::Status RecordEvent(v1::RunEvent::Kind kind, const std::string& detail = "");
  absl::Status RecordChampion();
  absl::Status RefreshChampion(const std::stop_token& stop);
  absl::Status RefreshChampionBriefly();
  absl::Status Save();
  absl::Status SaveIfDue();
  void CheckConnections(const std::stop_token& stop);
  void PublishChampion();
  void PublishThinking(std::optional<double> seconds);
  void PublishRobots();
  void Publish(v1::RunStatus::State state, absl::string_view reason = "");
  double SecondsUsed() const;

  RunSetup& setup_;
  RunFile* file_;
  RunControl& control_;
  StatusBoard& board_;
  StepObserver on_step_;
  const std::string boot_id_ = BootId();
  v1::Checkpoint checkpoint_;
  // The trials that the strategy is waiting for, and how many episodes each still lacks.
  std::vector<RobotTrial> open_;
  std::vector<uint32_t> lacking_;
  bool champion_is_stale_ = true;
  Stopwatch since_champion_;
  Stopwatch since_save_;
  Stopwatch since_connections_;
  ThinkingTime thinking_time_;
};

}  // namespace punctuate
