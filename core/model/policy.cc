#include "core/model/policy.h"

#include <algorithm>
#include <numbers>

namespace punctuate {
namespace {

void AddLayer(int inputs, int units, v1::Policy& policy) {
  v1::Policy::Layer& layer = *policy.add_layers();
  layer.set_units(units);
  layer.mutable_weights()->Resize(units * (inputs + 1), 0);
}

void AddLastLayer(int inputs, const v1::PolicyEncoding& encoding, v1::Policy& policy) {
  AddLayer(inputs, encoding.commands_size(), policy);
  v1::Policy::Layer& layer = *policy.mutable_layers()->rbegin();
  for (int i = 0; i < encoding.commands_size(); ++i) {
    layer.set_weights(i * (inputs + 1) + inputs, RestingSum(encoding.commands(i)));
  }
}

v1::Policy WithoutLayers(const v1::PolicyEncoding& encoding) {
  v1::Policy policy;
  policy.set_tick(encoding.tick());
  for (const v1::Quantity& command : encoding.commands()) {
    policy.add_lows(command.min());
    policy.add_highs(command.max());
  }
  return policy;
}

// Calls `use` with each, in the order in which a block is played.
template <typename Use>
void ForEachNumber(const v1::Policy& policy, const Use& use) {
  for (int i = 0; i < policy.scales_size(); ++i) {
    use(policy.offsets(i));
    use(policy.scales(i));
  }
  for (const double frequency : policy.frequencies()) {
    use(2 * std::numbers::pi * frequency * policy.tick());
  }
  for (const v1::Policy::Layer& layer : policy.layers())
    std::ranges::for_each(layer.weights(), use);
  for (int i = 0; i < policy.lows_size(); ++i) {
    use(policy.lows(i));
    use(policy.highs(i));
  }
}

}  // namespace

PolicyPlayer::PolicyPlayer(std::span<const v1::Policy* const> policies) {
  int widest = 0;
  for (int row = 0; row < std::ssize(policies); ++row) {
    const v1::Policy& policy = *policies[row];
    if (row > 0 && blocks_.back().rows < Lanes::SizeAtCompileTime &&
        SameShape(policy, *policies[row - 1])) {
      auto number = blocks_.back().numbers.begin();
      const int lane = blocks_.back().rows++;
      ForEachNumber(policy, [&](double value) { (*number++)[lane] = value; });
      continue;
    }
    Block& block =
        blocks_.emplace_back(Block{row, 1, policy.scales_size(), policy.frequencies_size()});
    for (const auto& layer : policy.layers())
      block.units.push_back(static_cast<int>(layer.units()));
    ForEachNumber(policy,
                  [&](double value) { block.numbers.emplace_back(Lanes::Constant(value)); });
    widest =
        std::max({widest, block.sensed + 2 * block.frequencies, std::ranges::max(block.units)});
  }
  values_.resize(widest);
  sums_.resize(widest);
}

void PolicyPlayer::Play(int64_t tick, const Rows& inputs, Rows& commands) {
  for (const Block& block : blocks_) PlayBlock(block, tick, inputs, commands);
}

void PolicyPlayer::PlayBlock(const Block& block, int64_t tick, const Rows& inputs, Rows& commands) {
  const Lanes* next = block.numbers.data();
  Lanes* values = values_.data();
  Lanes* sums = sums_.data();
  int reads = 0;
  for (; reads < block.sensed; ++reads, next += 2) {
    const auto input = [&](int lane) {
      return inputs(block.first + std::min(lane, block.rows - 1), reads);
    };
    values[reads] = (Lanes(input(0), input(1), input(2), input(3)) - next[0]) * next[1];
  }
  for (int i = 0; i < block.frequencies; ++i, ++next, reads += 2) {
    for (int lane = 0; lane < Lanes::SizeAtCompileTime; ++lane) {
      const double phase = (*next)[lane] * static_cast<double>(tick);
      values[reads][lane] = std::sin(phase);
      values[reads + 1][lane] = std::cos(phase);
    }
  }
  for (const int& units : block.units) {
    for (int unit = 0; unit < units; ++unit, next += reads + 1) {
      Lanes sum = next[reads];
      for (int i = 0; i < reads; ++i) sum += next[i] * values[i];
      sums[unit] = sum;
    }
    // Eigen has a vector exp for doubles, but no vector tanh.
    for (int unit = 0; unit < units && &units != &block.units.back(); ++unit) {
      sums[unit] = 1 - 2 / ((2 * sums[unit]).exp() + 1);
    }
    std::swap(values, sums);
    reads = units;
  }
  for (int i = 0; i < reads; ++i, next += 2) {
    const Lanes spread = (next[0] + next[1]) / 2 + (next[1] - next[0]) / 2 * values[i];
    for (int lane = 0; lane < block.rows; ++lane) {
      commands(block.first + lane, i) = std::clamp(spread[lane], next[0][lane], next[1][lane]);
    }
  }
}

double RestingSum(const v1::Quantity& command) {
  if (command.uncertainty() == 0) return 0;
  return (2 * command.value() - command.min() - command.max()) / (command.max() - command.min());
}

v1::Policy BlankNetwork(const v1::PolicyEncoding& encoding, int hidden_units) {
  v1::Policy policy = WithoutLayers(encoding);
  int width = static_cast<int>(encoding.inputs());
  policy.mutable_offsets()->Resize(width, 0);
  policy.mutable_scales()->Resize(width, 1);
  if (hidden_units > 0) AddLayer(std::exchange(width, hidden_units), hidden_units, policy);
  AddLastLayer(width, encoding, policy);
  return policy;
}

v1::Policy BlankOscillators(const v1::PolicyEncoding& encoding, int frequencies) {
  v1::Policy policy = WithoutLayers(encoding);
  // A stride of about a second, or of ten ticks if those are slow.
  policy.mutable_frequencies()->Resize(frequencies, std::min(1.0, 0.1 / encoding.tick()));
  AddLastLayer(2 * frequencies, encoding, policy);
  return policy;
}

bool SameShape(const v1::Policy& a, const v1::Policy& b) {
  const auto units = &v1::Policy::Layer::units;
  return a.scales_size() == b.scales_size() && a.frequencies_size() == b.frequencies_size() &&
         std::ranges::equal(a.layers(), b.layers(), {}, units, units);
}

v1::Policy WithScalesOf(const v1::Policy& form, v1::Policy policy) {
  v1::Policy::Layer& layer = *policy.mutable_layers(0);
  Eigen::Map<Rows> weights(layer.mutable_weights()->mutable_data(), layer.units(),
                           layer.weights_size() / layer.units());
  for (int i = 0; i < policy.scales_size(); ++i) {
    if (policy.scales(i) == form.scales(i) && policy.offsets(i) == form.offsets(i)) continue;
    weights.rightCols(1) +=
        weights.col(i) * policy.scales(i) * (form.offsets(i) - policy.offsets(i));
    weights.col(i) *= form.scales(i) == 0 ? 0 : policy.scales(i) / form.scales(i);
  }
  *policy.mutable_offsets() = form.offsets();
  *policy.mutable_scales() = form.scales();
  return policy;
}

std::vector<double> NumbersOf(const v1::Policy& policy) {
  std::vector<double> numbers(policy.frequencies().begin(), policy.frequencies().end());
  for (const v1::Policy::Layer& layer : policy.layers()) {
    numbers.insert(numbers.end(), layer.weights().begin(), layer.weights().end());
  }
  return numbers;
}

v1::Policy WithNumbers(const v1::Policy& form, std::span<const double> numbers) {
  v1::Policy policy = form;
  auto next = numbers.begin();
  for (double& frequency : *policy.mutable_frequencies()) frequency = *next++;
  for (v1::Policy::Layer& layer : *policy.mutable_layers()) {
    for (double& weight : *layer.mutable_weights()) weight = *next++;
  }
  return policy;
}

}  // namespace punctuate
