#include "learner/run/runner.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "learner/run/budget.h"
#include "learner/run/refused_trials.h"
#include "learner/run/timeout.h"

namespace punctuate {
namespace {

// Simulated results can be worked out again, so they are committed this often and no more.
constexpr double kSaveSeconds = 1;
constexpr double kChampionSeconds = 0.25;
// A pause or a stop waits this long for the champion's fitness, and else keeps the last champion.
constexpr double kLastChampionSeconds = 0.3;
// How often robots that have no work are checked on.
constexpr double kConnectionSeconds = 0.5;

int64_t Microseconds(double seconds) { return std::llround(seconds * 1e6); }

void Charge(double seconds, v1::Ledger& ledger) {
  ledger.set_robot_microseconds(ledger.robot_microseconds() + Microseconds(seconds));
}

bool IsScored(const v1::Episode& episode) { return episode.outcome() == v1::Episode::SCORED; }

bool StoresChampion(const v1::Experiment& experiment) {
  const auto kind = FindStrategy(experiment);
  return kind.ok() && (*kind)->stores_champion;
}

}  // namespace

absl::StatusOr<v1::Checkpoint> Runner::Run() {
  absl::Status status = RunToEnd();
  setup_.robots->AwaitRestBriefly();
  PublishRobots();
  if (!status.ok()) {
    Publish(v1::RunStatus::FAILED, status.message());
    return status;
  }
  const std::string& finished = checkpoint_.finished();
  Publish(finished.empty() ? v1::RunStatus::STOPPED : v1::RunStatus::FINISHED, finished);
  return checkpoint_;
}

absl::Status Runner::Restore() {
  if (file_ == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(checkpoint_, file_->ReadCheckpoint());
  if (!setup_.strategy->Restore(checkpoint_.strategy())) {
    return file_->Damaged();
  }
  setup_.robots->RestoreStates(
      {checkpoint_.robot_states().begin(), checkpoint_.robot_states().end()});
  ASSIGN_OR_RETURN(open_,
                   file_->ReadRobotTrials(checkpoint_.last_trial_id() - checkpoint_.open_trials()));
  if (open_.size() != checkpoint_.open_trials()) return file_->Damaged();
  for (RobotTrial& trial : open_) trial = setup_.ConvertSign(std::move(trial));
  RETURN_IF_ERROR(RestoreRefusals(*file_, checkpoint_, setup_));
  if (checkpoint_.paused()) {
    PauseFor("it was paused when it ended; see that the robot is clear");
  } else if (!checkpoint_.boot_id().empty() && checkpoint_.boot_id() != boot_id_) {
    checkpoint_.set_paused(true);
    PauseFor("the machine has restarted; see that the robot is clear");
  }
  PublishChampion();
  return absl::OkStatus();
}

absl::Status Runner::RunToEnd() {
  RETURN_IF_ERROR(Restore());
  while (checkpoint_.finished().empty()) {
    const auto [mode, superseded] = control_.Get();
    if (mode == RunControl::Mode::kStop) break;
    const absl::Status status =
        mode == RunControl::Mode::kPause ? WaitWhilePaused(superseded) : Advance(superseded);
    if (!absl::IsCancelled(status)) RETURN_IF_ERROR(status);
  }
  RETURN_IF_ERROR(RefreshChampionBriefly());
  return Save();
}

absl::Status Runner::WaitWhilePaused(const std::stop_token& ended) {
  RETURN_IF_ERROR(Save());
  const auto show = [&] {
    PublishRobots();
    Publish(v1::RunStatus::PAUSING);
  };
  if (setup_.robots->AwaitRest(show, ended)) {
    RETURN_IF_ERROR(RefreshChampionBriefly());
    RETURN_IF_ERROR(Save());
    Publish(v1::RunStatus::PAUSED);
  }
  while (Sleep(kConnectionSeconds, ended)) CheckConnections(ended);
  board_.Update([](v1::RunStatus& shown) { shown.clear_help(); });
  return Save();
}

absl::Status Runner::Advance(const std::stop_token& interrupt) {
  RETURN_IF_ERROR(RunPunctuation(interrupt));
  Publish(v1::RunStatus::SEARCHING);
  if (since_connections_.Seconds() > kConnectionSeconds) CheckConnections(interrupt);
  const v1::WorldDescription& robot = setup_.robots->Describe();
  const int64_t episodes_left = EpisodesWithin(setup_.experiment.budget() - SecondsUsed(), robot);
  const Stopwatch thinking;
  ASSIGN_OR_RETURN(Decision decision, setup_.strategy->Step({open_, episodes_left, interrupt}));
  if (!open_.empty() && decision.trials.empty() && decision.finished.empty()) {
    decision.finished = TooManyRefusals(checkpoint_);
  }
  open_.clear();
  champion_is_stale_ = true;

  RETURN_IF_ERROR(RecordDecision(decision));
  RETURN_IF_ERROR(RecordReferences());
  if (on_step_) RETURN_IF_ERROR(on_step_(checkpoint_.ledger(), decision));

  const int64_t asked = CostInEpisodes(decision.trials, robot);
  if (asked > episodes_left) return absl::InternalError("the strategy went over the budget");
  const bool real_robot_next = asked > 0 && !robot.simulated();
  // These do not depend on the clock, so a seed gives the same records.
  const bool record_due = !decision.finished.empty() ||
                          (asked > 0 && (setup_.remote || StoresChampion(setup_.experiment)));
  const bool champion_due = record_due || checkpoint_.champion().controller().empty() ||
                            since_champion_.Seconds() > kChampionSeconds;
  RETURN_IF_ERROR(OpenPunctuation(std::move(decision.trials)));
  if (!decision.finished.empty() || (file_ != nullptr && champion_due)) {
    const absl::Status refreshed = RefreshChampion(interrupt);
    if (!absl::IsCancelled(refreshed)) RETURN_IF_ERROR(refreshed);
    // A run is not finished until it has its final champion.
    if (refreshed.ok()) checkpoint_.set_finished(decision.finished);
    if (refreshed.ok() && record_due) RETURN_IF_ERROR(RecordChampion());
  }
  const std::optional<double> seconds_left = thinking_time_.After(decision, thinking.Seconds());
  PublishThinking(open_.empty() ? seconds_left : std::nullopt);
  // A real robot's trials have their ids on disk before it moves.
  return real_robot_next ? Save() : SaveIfDue();
}

absl::Status Runner::RecordDecision(Decision& decision) {
  v1::Ledger& ledger = *checkpoint_.mutable_ledger();
  ledger.set_model_steps(ledger.model_steps() + decision.model_steps);
  for (v1::Generation& generation : decision.generations) {
    generation = setup_.ConvertSign(std::move(generation));
    generation.set_robot_seconds(SecondsUsed());
    ledger.set_generations(generation.number());
    if (file_ != nullptr) RETURN_IF_ERROR(file_->AddGeneration(generation));
  }
  if (!decision.alarm.empty()) {
    ledger.set_alarms(ledger.alarms() + 1);
    checkpoint_.set_outdated_trials(checkpoint_.last_trial_id());
    spdlog::warn("The robot has changed: {}. Learning afresh.", decision.alarm);
    RETURN_IF_ERROR(RecordEvent(v1::RunEvent::ROBOT_CHANGED, decision.alarm));
  }
  return decision.retest ? RecordEvent(v1::RunEvent::RETEST) : absl::OkStatus();
}

absl::Status Runner::RecordEvent(v1::RunEvent::Kind kind, const std::string& detail) {
  if (file_ == nullptr) return absl::OkStatus();
  v1::RunEvent event = EventAt(checkpoint_, kind);
  event.set_detail(detail);
  return file_->AddEvent(event);
}

absl::Status Runner::RecordChampion() {
  if (file_ == nullptr || checkpoint_.champion().controller().empty()) return absl::OkStatus();
  v1::ChampionRecord record;
  record.set_trials(checkpoint_.last_trial_id() - open_.size());
  record.set_robot_seconds(SecondsUsed());
  *record.mutable_champion() = checkpoint_.champion();
  return file_->AddChampion(record);
}

absl::Status Runner::RecordReferences() {
  ReferenceLog log = setup_.ConvertSign(std::exchange(setup_.reference_log, {}));
  if (log.gate.empty() != checkpoint_.gate().empty()) {
    spdlog::info("The gate is {}{}", log.gate.empty() ? "open again" : "shut: ", log.gate);
  }
  checkpoint_.set_gate(log.gate);
  if (file_ == nullptr) return absl::OkStatus();
  for (v1::Reading& reading : log.readings) {
    reading.set_robot_seconds(SecondsUsed());
    RETURN_IF_ERROR(file_->AddReading(reading));
  }
  for (const auto& [trial, fitness] : log.fitness) {
    RETURN_IF_ERROR(file_->SetReferenceFitness(trial, fitness));
  }
  return absl::OkStatus();
}

void Runner::PauseFor(const std::string& need) {
  const std::string help = need + ", then run: " + board_.Get().continue_command();
  spdlog::warn("Paused: {}", help);
  board_.Update([&](v1::RunStatus& status) { status.set_help(help); });
  control_.Set(RunControl::Mode::kPause);
}

absl::Status Runner::OpenPunctuation(std::vector<RobotTrial> trials) {
  if (trials.empty()) return absl::OkStatus();
  open_ = std::move(trials);
  v1::Ledger& ledger = *checkpoint_.mutable_ledger();
  ledger.set_punctuations(ledger.punctuations() + 1);
  for (RobotTrial& trial : open_) {
    checkpoint_.set_last_trial_id(checkpoint_.last_trial_id() + 1);
    trial.trial.set_id(checkpoint_.last_trial_id());
    if (!setup_.robots->Describe().simulated()) {
      // Real episodes are costly, so their traces are always kept.
      trial.trial.set_want_trace(true);
      // A simulated robot restores itself. Waiting for a person costs no robot time.
      if (trial.trial.restore()) PauseFor("relocate or recharge the robot");
      trial.trial.clear_restore();
    }
    trial.episodes.resize(trial.trial.episodes());
    if (file_ != nullptr)
      RETURN_IF_ERROR(file_->AddTrial(ledger.punctuations(), setup_.ConvertSign(trial)));
  }
  return absl::OkStatus();
}

absl::Status Runner::RunPunctuation(const std::stop_token& interrupt) {
  if (open_.empty()) return absl::OkStatus();
  std::vector<RobotPool::Order> orders;
  lacking_.assign(open_.size(), 0);
  // Dealing goes on from where the last punctuation left off, so small ones use every robot.
  size_t position = checkpoint_.ledger().robot_episodes();
  for (const RobotTrial& trial : open_) {
    position -= std::count_if(trial.episodes.begin(), trial.episodes.end(), IsScored);
  }
  for (size_t i = 0; i < open_.size(); ++i) {
    for (uint32_t index = 0; index < open_[i].episodes.size(); ++index, ++position) {
      if (IsScored(open_[i].episodes[index])) continue;
      orders.push_back({&open_[i].trial, index, position});
      ++lacking_[i];
    }
  }

  const auto show_robots = [&] {
    PublishRobots();
    Publish(v1::RunStatus::ON_ROBOT);
  };
  absl::Status saved;
  const RobotPool::Listener listener = {
      .on_scored = [&](const RobotPool::Order&, int robot,
                       const v1::Episode& episode) { return Record(robot, episode); },
      .on_refused =
          [&](const RobotPool::Order& order, const std::string& reason, double seconds) {
            spdlog::warn("The robot refuses the controller of trial {}: {}", order.trial->id(),
                         reason);
            setup_.refusals.Forbid(order.trial->controller(), reason);
            NoteRefusal(order.trial->id(), reason, checkpoint_);
            Charge(seconds, *checkpoint_.mutable_ledger());
            champion_is_stale_ = true;
            return setup_.robots->Describe().simulated() ? SaveIfDue() : Save();
          },
      .on_aborted =
          [&](double seconds) {
            v1::Ledger& ledger = *checkpoint_.mutable_ledger();
            ledger.set_aborted_microseconds(ledger.aborted_microseconds() + Microseconds(seconds));
            saved.Update(Save());
            Publish(v1::RunStatus::ON_ROBOT);
          },
      .on_status =
          [&] {
            // The wait for a robot can be long, and readers of the file should see every episode
            // meanwhile.
            saved.Update(Save());
            show_robots();
          },
      .on_live =
          [&](int robot, const v1::Trace& row) {
            board_.Update([&](v1::RunStatus& status) {
              *status.mutable_robots(robot)->mutable_live() = row.values();
            });
          }};
  show_robots();
  const absl::Status ran = RunWithinBudget(std::move(orders), listener, interrupt);
  RETURN_IF_ERROR(saved);
  RETURN_IF_ERROR(ran);

  for (RobotTrial& trial : open_) {
    if (!std::ranges::all_of(trial.episodes, IsScored)) {
      NoteRefusal(trial.trial.id(), *setup_.refusals.Reason(trial.trial.controller()), checkpoint_);
    }
    trial = ConcludeTrial(std::move(trial), checkpoint_, setup_);
  }
  return absl::OkStatus();
}

absl::Status Runner::RunWithinBudget(std::vector<RobotPool::Order> orders,
                                     const RobotPool::Listener& listener,
                                     const std::stop_token& interrupt) {
  const auto forbidden = [&](const RobotPool::Order& order) {
    return setup_.refusals.Reason(order.trial->controller()) != nullptr;
  };
  for (std::erase_if(orders, forbidden); !orders.empty(); std::erase_if(orders, forbidden)) {
    const int64_t covered = OrdersThatMayRestore(orders, setup_.experiment.budget() - SecondsUsed(),
                                                 setup_.robots->Describe());
    // One at a time after those, since a short episode may leave enough for the next to restore.
    std::vector<RobotPool::Order> part(orders.begin(),
                                       orders.begin() + std::max<int64_t>(covered, 1));
    orders.erase(orders.begin(), orders.begin() + std::ssize(part));
    v1::Trial unrestored;
    if (covered == 0) {
      unrestored = *part[0].trial;
      unrestored.set_skip_restore(true);
      part[0].trial = &unrestored;
    }
    RETURN_IF_ERROR(setup_.robots->Run(std::move(part), listener, interrupt));
  }
  return absl::OkStatus();
}

absl::Status Runner::Record(int robot, const v1::Episode& episode) {
  const size_t trial = episode.trial_id() - open_[0].trial.id();
  v1::Episode& kept = open_[trial].episodes[episode.index()] = episode;
  kept.set_robot(robot);
  v1::Ledger& ledger = *checkpoint_.mutable_ledger();
  ledger.set_robot_episodes(ledger.robot_episodes() + 1);
  ledger.set_robot_steps(ledger.robot_steps() + episode.steps());
  Charge(episode.robot_seconds(), ledger);
  if (--lacking_[trial] == 0) ledger.set_robot_trials(ledger.robot_trials() + 1);
  if (file_ != nullptr) RETURN_IF_ERROR(file_->AddEpisode(setup_.ConvertSign(kept)));
  RETURN_IF_ERROR(setup_.robots->Describe().simulated() ? SaveIfDue() : Save());
  Publish(v1::RunStatus::ON_ROBOT);
  return absl::OkStatus();
}

absl::Status Runner::RefreshChampion(const std::stop_token& stop) {
  if (!champion_is_stale_) return absl::OkStatus();
  ASSIGN_OR_RETURN(v1::Champion champion, setup_.strategy->Champion(stop));
  *checkpoint_.mutable_champion() = setup_.ConvertSign(setup_.refusals.Vet(std::move(champion)));
  champion_is_stale_ = false;
  since_champion_ = {};
  PublishChampion();
  return absl::OkStatus();
}

absl::Status Runner::RefreshChampionBriefly() {
  absl::Status status = RefreshChampion(Timeout(kLastChampionSeconds).token());
  if (!absl::IsCancelled(status)) return status;
  // The last champion may have been refused since.
  const v1::Champion last = setup_.ConvertSign(checkpoint_.champion());
  *checkpoint_.mutable_champion() = setup_.ConvertSign(setup_.refusals.Vet(last));
  PublishChampion();
  return absl::OkStatus();
}

absl::Status Runner::Save() {
  checkpoint_.set_strategy(setup_.strategy->Save());
  checkpoint_.set_open_trials(open_.size());
  if (!setup_.robots->Describe().simulated()) {
    const RunControl::Mode mode = control_.Get().mode;
    if (mode != RunControl::Mode::kStop) checkpoint_.set_paused(mode == RunControl::Mode::kPause);
    checkpoint_.set_boot_id(boot_id_);
  }
  const std::vector<std::string> states = setup_.robots->states();
  checkpoint_.mutable_robot_states()->Assign(states.begin(), states.end());
  if (file_ != nullptr) RETURN_IF_ERROR(file_->Commit(checkpoint_));
  since_save_ = {};
  return absl::OkStatus();
}

absl::Status Runner::SaveIfDue() {
  return since_save_.Seconds() > kSaveSeconds ? Save() : absl::OkStatus();
}

void Runner::CheckConnections(const std::stop_token& stop) {
  if (setup_.robots->CheckConnections(stop)) PublishRobots();
  since_connections_ = {};
}

void Runner::PublishChampion() {
  board_.Update([&](v1::RunStatus& status) {
    *status.mutable_champion() = checkpoint_.champion();
    if (status.champion().controller().empty()) status.clear_champion();
  });
}

void Runner::PublishThinking(std::optional<double> seconds) {
  board_.Update([&](v1::RunStatus& status) {
    status.clear_thinking_seconds();
    if (seconds) status.set_thinking_seconds(*seconds);
  });
}

void Runner::PublishRobots() {
  const std::vector<v1::RobotStatus> robots = setup_.robots->Statuses();
  board_.Update([&](v1::RunStatus& status) {
    status.mutable_robots()->Assign(robots.begin(), robots.end());
  });
}

void Runner::Publish(v1::RunStatus::State state, absl::string_view reason) {
  const v1::Ledger& ledger = checkpoint_.ledger();
  board_.Update([&](v1::RunStatus& status) {
    const auto ready = [](const auto& robot) { return robot.state() == v1::RobotStatus::READY; };
    const bool waiting = state == v1::RunStatus::ON_ROBOT &&
                         std::none_of(status.robots().begin(), status.robots().end(), ready);
    status.set_state(waiting ? v1::RunStatus::WAITING_FOR_ROBOT : state);
    if (state != v1::RunStatus::SEARCHING) status.clear_thinking_seconds();
    status.mutable_reason()->assign(reason.data(), reason.size());
    status.set_gate(checkpoint_.gate());
    status.set_generation(ledger.generations());
    status.set_punctuations(ledger.punctuations());
    status.set_robot_trials(ledger.robot_trials());
    status.set_robot_episodes(ledger.robot_episodes());
    status.set_robot_seconds_used(SecondsUsed());
    status.set_robot_seconds_left(std::max(setup_.experiment.budget() - SecondsUsed(), 0.0));
    status.set_aborted_seconds(static_cast<double>(ledger.aborted_microseconds()) / 1e6);
  });
}

double Runner::SecondsUsed() const {
  return static_cast<double>(checkpoint_.ledger().robot_microseconds()) / 1e6;
}

}  // namespace punctuate
