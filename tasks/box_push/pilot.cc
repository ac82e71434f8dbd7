#include "tasks/box_push/pilot.h"

#include <algorithm>

namespace punctuate::box_push {

v1::PolicyEncoding NetworkEncoding() {
  v1::PolicyEncoding encoding;
  encoding.set_tick(0.1);
  encoding.set_inputs(kNetworkInputs);
  v1::Quantity& steer = *encoding.add_commands();
  steer.set_name("steer");
  steer.set_unit("left above 1/3, right below -1/3, and else forward");
  steer.set_min(-1);
  steer.set_max(1);
  return encoding;
}

absl::Status CheckNetwork(const v1::Policy& policy) {
  constexpr size_t kMostWeights = 20'000;
  if (!policy.frequencies().empty() || policy.scales().empty()) {
    return BadInput("a policy for box pushing must read the inputs, and have no frequencies");
  }
  const std::vector<double> weights = NumbersOf(policy);
  if (weights.size() > kMostWeights) {
    return BadInput("a policy for box pushing has at most ", kMostWeights, " weights, not ",
                    weights.size());
  }
  // The kernel's sums are floats.
  const auto is_large = [](double number) { return std::abs(number) > 1e9; };
  if (std::ranges::any_of(weights, is_large) || std::ranges::any_of(policy.scales(), is_large) ||
      std::ranges::any_of(policy.offsets(), is_large)) {
    return BadInput("the numbers of a policy for box pushing must be within 1e9");
  }
  if (policy.lows(0) != -1 || policy.highs(0) != 1) {
    return BadInput("a policy for box pushing must steer from -1 to 1");
  }
  return absl::OkStatus();
}

Network MakeNetwork(const v1::Policy& policy) {
  Network network;
  for (const v1::Policy::Layer& layer : policy.layers()) {
    network.units.push_back(static_cast<int>(layer.units()));
    network.numbers.insert(network.numbers.end(), layer.weights().begin(), layer.weights().end());
  }
  for (ptrdiff_t unit = 0; unit < network.units[0]; ++unit) {
    float* weights = network.numbers.data() + unit * (kNetworkInputs + 1);
    for (int i = 0; i < kNetworkInputs; ++i) {
      weights[i] *= static_cast<float>(policy.scales(i));
      weights[kNetworkInputs] -= weights[i] * static_cast<float>(policy.offsets(i));
    }
  }
  return network;
}

Pilot::Pilot(const Arena& arena, const v1::Policy& policy)
    : arena_(arena), player_(std::array{&policy}) {}

Action Pilot::Decide(const std::optional<Scene>& scene, bool box_seen, bool wall_seen) {
  auto action = static_cast<Action>(decisions_ & 3);
  if (scene) {
    const std::array inputs = NetworkInputs(arena_, *scene, box_seen, wall_seen, decisions_);
    Rows steer(1, 1);
    player_.Play(0, Eigen::RowVectorXf::Map(inputs.data(), kNetworkInputs).cast<double>(), steer);
    action = steer(0) > kSteeringBand    ? Action::kLeft
             : steer(0) < -kSteeringBand ? Action::kRight
                                         : Action::kForward;
  }
  decisions_ = decisions_ << 2 | static_cast<uint32_t>(action);
  return action;
}

}  // namespace punctuate::box_push
