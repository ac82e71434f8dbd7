#include "learner/run/robot_pool.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "core/controller.h"
#include "core/evaluation.h"
#include "learner/run/timeout.h"

namespace punctuate {
namespace {

using RobotStatus = v1::RobotStatus;

constexpr int kMostVoidsInARow = 5;
constexpr double kRetrySeconds = 0.1;
// Short enough for a stop to end the process within two seconds.
constexpr double kLastRestSeconds = 1;

v1::Batch MakeBatch(const std::vector<RobotPool::Order>& orders) {
  v1::Batch batch;
  v1::Trial* trial = nullptr;
  for (const RobotPool::Order& order : orders) {
    if (trial == nullptr || trial->id() != order.trial->id() ||
        trial->first_episode() + trial->episodes() != order.index) {
      trial = &(*batch.add_trials() = *order.trial);
      trial->set_first_episode(order.index);
      trial->set_episodes(0);
    }
    trial->set_episodes(trial->episodes() + 1);
  }
  return batch;
}

}  // namespace

void RobotPool::Add(const std::string& address, std::unique_ptr<World> world) {
  if (members_.empty()) description_ = world->Describe();
  description_.set_longest_episode_seconds(std::max(description_.longest_episode_seconds(),
                                                    world->Describe().longest_episode_seconds()));
  description_.set_restore_seconds(
      std::min(description_.restore_seconds(), world->Describe().restore_seconds()));
  Member& member = members_.emplace_back();
  member.status.set_address(address);
  member.status.set_name(world->Describe().name());
  member.status.set_state(RobotStatus::READY);
  member.world = std::move(world);
}

void RobotPool::Wrap(std::unique_ptr<World> (*wrap)(std::unique_ptr<World>)) {
  for (Member& member : std::exchange(members_, {})) {
    Add(member.status.address(), wrap(std::move(member.world)));
  }
}

std::vector<RobotStatus> RobotPool::Statuses() const {
  const std::lock_guard lock(mutex_);
  std::vector<RobotStatus> statuses(members_.size());
  for (size_t i = 0; i < members_.size(); ++i) {
    statuses[i] = members_[i].status;
    if (members_[i].may_be_moving.empty()) continue;
    statuses[i].set_state(RobotStatus::MAY_BE_MOVING);
    statuses[i].set_reason(members_[i].may_be_moving);
  }
  return statuses;
}

std::vector<std::string> RobotPool::states() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> states(members_.size());
  for (size_t i = 0; i < members_.size(); ++i) states[i] = members_[i].state;
  return states;
}

void RobotPool::RestoreStates(const std::vector<std::string>& states) {
  for (size_t i = 0; i < std::min(states.size(), members_.size()); ++i)
    members_[i].state = states[i];
}

bool RobotPool::AwaitRest(const std::function<void()>& on_change, const std::stop_token& stop) {
  if (description_.simulated()) return true;
  const auto note = [&](Member& member, const std::string& why) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(member.may_be_moving, why) != why) on_change();
  };
  const auto ask = [&](Member& member) {
    const std::string unconfirmed = "it has not confirmed that it is at rest";
    note(member, unconfirmed);
    do {
      const auto ignore = [](const v1::Event&) { return absl::OkStatus(); };
      const absl::Status answer = member.world->Run({}, ignore, stop);
      if (answer.ok()) return note(member, "");
      if (!stop.stop_requested()) note(member, absl::StrCat(unconfirmed, ": ", answer.message()));
    } while (Sleep(kRetrySeconds, stop));
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(members_.size());
    for (Member& member : members_) threads.emplace_back(ask, std::ref(member));
  }
  return std::ranges::all_of(members_, [](const Member& m) { return m.may_be_moving.empty(); });
}

void RobotPool::AwaitRestBriefly() {
  const Timeout timeout(kLastRestSeconds);
  if (AwaitRest([] {}, timeout.token())) return;
  for (const Member& member : members_) {
    if (member.may_be_moving.empty()) continue;
    spdlog::error("ROBOT {} MAY STILL BE MOVING: {}", member.status.address(),
                  member.may_be_moving);
  }
}

bool RobotPool::CheckConnections(const std::stop_token& stop) {
  bool changed = false;
  for (Member& member : members_) {
    const absl::Status answer = member.world->CheckConnection(stop);
    const std::lock_guard lock(mutex_);
    const RobotStatus::State state = member.status.state();
    if (stop.stop_requested() || state == RobotStatus::FAULT) continue;
    if (answer.ok() != (state == RobotStatus::LOST)) continue;
    member.since_lost = {};
    SetState(member, answer.ok() ? RobotStatus::READY : RobotStatus::LOST, answer.message());
    changed = true;
  }
  return changed;
}

void RobotPool::RetryFaulted() {
  const std::lock_guard lock(mutex_);
  for (Member& member : members_) {
    if (member.status.state() == RobotStatus::FAULT) SetState(member, RobotStatus::READY);
  }
}

std::vector<int> RobotPool::Available(bool ready_only) const {
  const std::lock_guard lock(mutex_);
  std::vector<int> robots;
  for (int i = 0; i < std::ssize(members_); ++i) {
    const RobotStatus::State state = members_[i].status.state();
    if (ready_only ? state == RobotStatus::READY : state != RobotStatus::FAULT) robots.push_back(i);
  }
  return robots;
}

absl::Status RobotPool::Run(std::vector<Order> orders, const Listener& listener,
                            const std::stop_token& stop) {
  if (members_.empty()) return BadInput("this run needs a robot; give one with --robot");
  const auto listen = [this](const Listener* to) {
    const std::lock_guard lock(mutex_);
    listener_ = to;
  };
  for (const std::lock_guard lock(mutex_); Member & member : members_) member.may_be_moving.clear();
  listen(&listener);
  const absl::Cleanup stop_listening = [&] { listen(nullptr); };
  failure_ = absl::OkStatus();
  refused_.clear();
  // A robot that was lost or stuck gets a chance in the first round, and when no other is left.
  for (bool first = true; !orders.empty(); first = false) {
    if (stop.stop_requested()) return absl::CancelledError("stopped");
    std::vector<int> robots = Available(/*ready_only=*/!first);
    if (robots.empty()) {
      const RobotStatus robot = Statuses()[0];
      if (!options_.persist) return absl::UnavailableError(robot.address() + ": " + robot.reason());
      Sleep(kRetrySeconds, stop);
      robots = Available(/*ready_only=*/false);
      if (robots.empty()) continue;
    }
    size_t spare = 0;
    for (const Order& order : orders) {
      const int owner = static_cast<int>(order.position % members_.size());
      const bool present = std::binary_search(robots.begin(), robots.end(), owner);
      members_[present ? owner : robots[spare++ % robots.size()]].share.push_back(order);
    }
    RunRound(robots, stop);
    orders.clear();
    for (Member& member : members_) {
      orders.insert(orders.end(), member.share.begin(), member.share.end());
      member.share.clear();
    }
    RETURN_IF_ERROR(failure_);
    DropRefused(orders);
    std::sort(orders.begin(), orders.end(),
              [](const Order& a, const Order& b) { return a.position < b.position; });
  }
  return absl::OkStatus();
}

void RobotPool::RunRound(const std::vector<int>& robots, const std::stop_token& stop) {
  {
    const std::lock_guard lock(mutex_);
    for (Member& member : members_) member.cancel = {};
  }
  const auto run = [&](int robot) {
    const StopLink link(stop, members_[robot].cancel);
    RunShare(robot);
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < robots.size(); ++i) others.emplace_back(run, robots[i]);
  run(robots[0]);
}

void RobotPool::RunShare(int robot) {
  Member& member = members_[robot];
  const v1::WorldDescription& description = member.world->Describe();
  // Another robot gives the same results as one that is simulated and has no state.
  const bool replaceable = description.simulated() && !description.has_state();
  const std::stop_token cancelled = member.cancel.get_token();
  while (!member.share.empty() && !cancelled.stop_requested()) {
    const absl::Status status = RunOnce(robot);
    std::unique_lock lock(mutex_);
    DropRefused(member.share);
    if (status.ok()) continue;
    if (cancelled.stop_requested()) return;
    if (!absl::IsUnavailable(status)) return SetState(member, RobotStatus::FAULT, status.message());
    if (member.status.state() != RobotStatus::LOST) member.since_lost = {};
    SetState(member, RobotStatus::LOST, status.message());
    if (replaceable || member.since_lost.Seconds() >= options_.patience_seconds) return;
    lock.unlock();
    Sleep(kRetrySeconds, cancelled);
  }
}

absl::Status RobotPool::RunOnce(int robot) {
  Member& member = members_[robot];
  v1::Batch batch = MakeBatch(member.share);
  batch.set_robot_state(member.state);
  std::vector<Order> unscored;
  size_t answered = 0;
  // From the start of the episode in progress to its last sign of life.
  std::optional<Stopwatch> episode_clock;
  double unfinished_seconds = 0;
  const auto sink = [&](const v1::Event& event) -> absl::Status {
    const std::lock_guard lock(mutex_);
    const bool stuck = !event.help().empty();
    if (!event.has_live() || member.status.state() == RobotStatus::LOST) {
      SetState(member, stuck ? RobotStatus::NEEDS_HELP : RobotStatus::READY, event.help());
    }
    if (event.has_live()) {
      unfinished_seconds = (episode_clock ? *episode_clock : episode_clock.emplace()).Seconds();
      if (listener_->on_live) listener_->on_live(robot, event.live());
    }
    if (!event.has_episode()) return absl::OkStatus();
    episode_clock.reset();
    unfinished_seconds = 0;
    if (answered == member.share.size()) return absl::DataLossError("it gave too many episodes");
    const Order& order = member.share[answered++];
    const absl::StatusOr<bool> scored = Accept(robot, order, event.episode());
    if (!scored.value_or(false)) unscored.push_back(order);
    return scored.status();
  };
  absl::Status status = member.world->Run(batch, sink, member.cancel.get_token());
  if (status.ok() && answered == 0) status = absl::DataLossError("it gave no episodes");
  unscored.insert(unscored.end(), member.share.begin() + answered, member.share.end());
  member.share = std::move(unscored);
  const std::lock_guard lock(mutex_);
  if (unfinished_seconds > 0) listener_->on_aborted(unfinished_seconds);
  return status;
}

absl::StatusOr<bool> RobotPool::Accept(int robot, const Order& order, const v1::Episode& episode) {
  Member& member = members_[robot];
  if (episode.trial_id() != order.trial->id() || episode.index() != order.index) {
    return absl::DataLossError(absl::StrCat("it gave episode ", episode.index(), " of trial ",
                                            episode.trial_id(), " in place of episode ",
                                            order.index, " of trial ", order.trial->id()));
  }
  const double given = episode.robot_seconds();
  const double seconds = given > 0 && given < 1e6 ? given : 0;
  const bool refused = episode.outcome() == v1::Episode::REFUSED;
  if (episode.outcome() != v1::Episode::SCORED && !refused && seconds > 0) {
    listener_->on_aborted(seconds);
  }
  if (episode.outcome() == v1::Episode::FAULT) return absl::AbortedError(episode.reason());
  if (episode.outcome() == v1::Episode::VOID) {
    spdlog::warn("Robot {}: void episode: {}", member.status.address(), episode.reason());
    if (++member.voids_in_a_row < kMostVoidsInARow) return false;
    member.voids_in_a_row = 0;
    return absl::AbortedError(
        absl::StrCat(kMostVoidsInARow, " void episodes in a row: ", episode.reason()));
  }
  if (refused) {
    refused_.insert(ControllerText(order.trial->controller()));
    if (failure_.ok()) failure_ = listener_->on_refused(order, episode.reason(), seconds);
  } else {
    RETURN_IF_ERROR(CheckEpisode(member.world->Describe(), episode));
    member.state = episode.robot_state();
    if (failure_.ok()) failure_ = listener_->on_scored(order, robot, episode);
  }
  member.voids_in_a_row = 0;
  if (failure_.ok()) return true;
  for (const Member& other : members_) other.cancel.request_stop();
  return failure_;
}

void RobotPool::DropRefused(std::vector<Order>& orders) const {
  if (refused_.empty()) return;
  std::erase_if(orders, [&](const Order& order) {
    return refused_.contains(ControllerText(order.trial->controller()));
  });
}

void RobotPool::SetState(Member& member, RobotStatus::State state, absl::string_view reason) {
  if (state != member.status.state()) {
    const std::string& address = member.status.address();
    const std::string why(reason);
    if (state == RobotStatus::READY) spdlog::info("Robot {} is ready again", address);
    if (state == RobotStatus::LOST) spdlog::warn("Robot {} is lost: {}", address, why);
    if (state == RobotStatus::NEEDS_HELP) spdlog::warn("Robot {} needs help: {}", address, why);
    if (state == RobotStatus::FAULT) spdlog::error("Robot {} has a fault: {}", address, why);
  } else if (reason == member.status.reason()) {
    return;
  }
  member.status.set_state(state);
  member.status.set_reason(std::string(reason));
  if (listener_ != nullptr) listener_->on_status();
  // Robots that wait for a person hand their episodes to those that can work.
  if (Available(/*ready_only=*/true).empty()) return;
  for (const Member& other : members_) {
    if (other.status.state() == RobotStatus::NEEDS_HELP) other.cancel.request_stop();
  }
}

}  // namespace punctuate
