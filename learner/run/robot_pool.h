#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "core/wait.h"
#include "core/world.h"
#include "punctuate/v1/learner.pb.h"

namespace punctuate {

// The robots of a run. It deals episodes out among them, repeats void ones, checks every result,
// and carries on without a robot that is lost or needs help.
class RobotPool {
 public:
  // One episode to run.
  struct Order {
    const v1::Trial* trial;
    uint32_t index;
    // Robot number `position` modulo the pool's size gets it if it can. So an episode goes to the
    // same robot, and finds the same journal and state, after any interruption.
    size_t position;
  };

  // Called one at a time, but not always on Run's thread.
  struct Listener {
    // Once for each order that is not refused. A failure ends the run.
    std::function<absl::Status(const Order&, int robot, const v1::Episode&)> on_scored;
    // The pool drops this order, and any other with the same controller. `seconds` is the robot
    // time that it took before it was refused. A failure ends the run.
    std::function<absl::Status(const Order&, const std::string& reason, double seconds)> on_refused;
    // Robot time spent on a void or interrupted episode.
    std::function<void(double seconds)> on_aborted;
    // A robot's status has changed.
    std::function<void()> on_status;
    // The newest row of an episode in progress. Optional.
    std::function<void(int robot, const v1::Trace&)> on_live;
  };

  struct Options {
    // How long a lost robot is waited for before its episodes go to others.
    double patience_seconds = 0;
    // When no robot is left, wait for one to come back and do not fail.
    bool persist = true;
  };

  explicit RobotPool(const Options& options) : options_(options) {}
  // With no robots, for a run on this model alone.
  explicit RobotPool(v1::WorldDescription model) : options_{}, description_(std::move(model)) {}

  void Add(const std::string& address, std::unique_ptr<World> world);
  // Puts a wrapper around each robot.
  void Wrap(std::unique_ptr<World> (*wrap)(std::unique_ptr<World>));

  // The first robot's description, with the longest episode of any.
  const v1::WorldDescription& Describe() const { return description_; }
  std::vector<v1::RobotStatus> Statuses() const;

  // Each robot's robot_state, after the last episode that the listener was given.
  std::vector<std::string> states() const;
  void RestoreStates(const std::vector<std::string>& states);

  // Returns once every order is scored or refused, or CANCELLED after `stop`.
  absl::Status Run(std::vector<Order> orders, const Listener& listener,
                   const std::stop_token& stop);

  // Waits until every real robot has confirmed that it is at rest, and returns false if `stop`
  // comes first. Until it has, a robot's status is MAY_BE_MOVING. `on_change` hears of each answer.
  bool AwaitRest(const std::function<void()>& on_change, const std::stop_token& stop);
  // The same, for a process that is about to end: it waits briefly, and then logs a warning.
  void AwaitRestBriefly();

  // Between runs: notes which robots have been lost or have come back. Returns whether any has.
  bool CheckConnections(const std::stop_token& stop);

  // Gives robots that are resting after a fault another try. Safe from any thread.
  void RetryFaulted();

 private:
  struct Member {
    std::unique_ptr<World> world;
    v1::RobotStatus status;
    std::string state;
    // Why it is not known to be at rest, or empty.
    std::string may_be_moving;
    int voids_in_a_row = 0;
    // Kept across punctuations, since a robot can be lost just after its last episode.
    Stopwatch since_lost;
    // The orders dealt to it and not yet scored, and the means to cancel them.
    std::vector<Order> share;
    std::stop_source cancel;
  };

  std::vector<int> Available(bool ready_only) const;
  void RunRound(const std::vector<int>& robots, const std::stop_token& stop);
  void RunShare(int robot);
  absl::Status RunOnce(int robot);
  // Returns false if the order must be run again.
  absl::StatusOr<bool> Accept(int robot, const Order& order, const v1::Episode& episode);
  void DropRefused(std::vector<Order>& orders) const;
  void SetState(Member& member, v1::RobotStatus::State state, absl::string_view reason = "");

  const Options options_;
  v1::WorldDescription description_;
  std::vector<Member> members_;

  // Guards the members' statuses and states, the failure, and calls to the listener.
  mutable std::recursive_mutex mutex_;
  const Listener* listener_ = nullptr;
  absl::Status failure_;
  // The texts of the controllers that were refused during this Run.
  std::set<std::string> refused_;
};

}  // namespace punctuate
