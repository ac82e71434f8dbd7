// Networks, for the worlds that go one tick at a time, and as the kernel takes them.
#pragma once

#include <optional>

#include "core/model/policy.h"
#include "tasks/box_push/network.h"

namespace punctuate::box_push {

// The policies that can steer the robot.
v1::PolicyEncoding NetworkEncoding();

// Fails unless a policy of that encoding also suits the kernel.
absl::Status CheckNetwork(const v1::Policy& policy);

// For a policy that has passed.
Network MakeNetwork(const v1::Policy& policy);

// Plays one episode of a network.
class Pilot {
 public:
  Pilot(const Arena& arena, const v1::Policy& policy);

  // Takes each tick in turn, and gives the action for Sight::delay ticks later. A tick with no
  // poses repeats the last one.
  Action Decide(const std::optional<Scene>& scene, bool box_seen, bool wall_seen);
  // The action for the tick that was taken last.
  Action Due() const { return static_cast<Action>(decisions_ >> 2 * arena_.sight.delay & 3); }

 private:
  const Arena arena_;
  PolicyPlayer player_;
  int64_t tick_ = 0;
  uint32_t decisions_ = kFirstDecisions;
};

}  // namespace punctuate::box_push
