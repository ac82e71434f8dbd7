// A network that steers the robot from the camera's poses and the sonars. docs/box-pushing.md lists
// its inputs.
#pragma once

#include <array>
#include <vector>

#include "tasks/box_push/arena.h"
#include "tasks/box_push/rules.h"

namespace punctuate::box_push {

constexpr int kNetworkInputs = 18;
// The one output turns the robot left above this, and right below its negative.
constexpr float kSteeringBand = 1.0F / 3;
// Until its first decision takes effect. Every start leaves room to turn on the spot.
constexpr Action kFirstAction = Action::kLeft;
// Two bits for each of the latest decisions, with the newest lowest.
constexpr uint32_t kFirstDecisions = 0x55555555U * static_cast<uint32_t>(kFirstAction);

// A policy as the kernel takes it.
struct Network {
  // The first layer's inputs, which end with two for each frequency, and then each layer's units.
  std::vector<int> units;
  // The last sum turns the robot left above the first of these, and right below the second. Then,
  // for each frequency, the cosine and sine of its phase and of its turn in a tick. Then, for each
  // unit, its weights and its bias, with the inputs' offsets and scales worked in.
  std::vector<float> numbers;
};

// The kernel's own inputs, for one scene.
std::array<float, kNetworkInputs> NetworkInputs(const Arena& arena, const Scene& scene,
                                                bool box_seen, bool wall_seen, uint32_t decisions);

}  // namespace punctuate::box_push
