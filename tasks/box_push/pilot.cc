#include "tasks/box_push/pilot.h"

#include <cmath>
#include <numbers>

namespace punctuate::box_push {
namespace {

// The last sum at which a policy gives this command. Infinite if its range ends short of that.
float SumAt(double command, const v1::Policy& policy) {
  const double low = policy.lows(0);
  const double high = policy.highs(0);
  if (command >= high) return HUGE_VALF;
  if (command <= low) return -HUGE_VALF;
  return static_cast<float>((2 * command - (low + high)) / (high - low));
}

void AppendFirstLayer(const v1::Policy& policy, std::vector<float>& numbers) {
  const v1::Policy::Layer& layer = policy.layers(0);
  const int width = layer.weights_size() / static_cast<int>(layer.units());
  for (auto unit = layer.weights().begin(); unit != layer.weights().end(); unit += width) {
    const size_t first = numbers.size();
    // A policy with no scales reads no inputs.
    if (policy.scales().empty()) numbers.resize(first + kNetworkInputs);
    numbers.insert(numbers.end(), unit, unit + width);
    for (int i = 0; i < policy.scales_size(); ++i) {
      numbers[first + i] *= static_cast<float>(policy.scales(i));
      numbers.back() -= numbers[first + i] * static_cast<float>(policy.offsets(i));
    }
  }
}

}  // namespace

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
  if (const size_t weights = NumbersOf(policy).size(); weights > kMostWeights) {
    return BadInput("a policy for box pushing has at most ", kMostWeights, " weights, not ",
                    weights);
  }
  return absl::OkStatus();
}

Network MakeNetwork(const v1::Policy& policy) {
  Network network{.units = {kNetworkInputs + 2 * policy.frequencies_size()}};
  std::vector<float>& numbers = network.numbers;
  for (const double edge : {kSteeringBand, -kSteeringBand}) numbers.push_back(SumAt(edge, policy));
  for (const double frequency : policy.frequencies()) {
    const double turn = 2 * std::numbers::pi * frequency * policy.tick();
    numbers.insert(numbers.end(),
                   {1, 0, static_cast<float>(std::cos(turn)), static_cast<float>(std::sin(turn))});
  }
  for (const v1::Policy::Layer& layer : policy.layers()) {
    network.units.push_back(static_cast<int>(layer.units()));
    if (&layer == &policy.layers(0)) {
      AppendFirstLayer(policy, numbers);
    } else {
      numbers.insert(numbers.end(), layer.weights().begin(), layer.weights().end());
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
    player_.Play(tick_, Eigen::RowVectorXf::Map(inputs.data(), kNetworkInputs).cast<double>(),
                 steer);
    action = steer(0) > kSteeringBand    ? Action::kLeft
             : steer(0) < -kSteeringBand ? Action::kRight
                                         : Action::kForward;
  }
  ++tick_;
  decisions_ = decisions_ << 2 | static_cast<uint32_t>(action);
  return action;
}

}  // namespace punctuate::box_push
