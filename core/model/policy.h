#pragma once

#include <span>
#include <vector>

#include "core/model/dynamics.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// Plays a policy of its own for each row. A row's commands follow from that row alone, to the last
// bit, and are NaN if its sums are.
class PolicyPlayer {
 public:
  // Each must have the shape that CheckPolicy asks for.
  explicit PolicyPlayer(std::span<const v1::Policy* const> policies);

  // Writes a row of commands for each row of inputs, at the tick of this number.
  void Play(int64_t tick, const Rows& inputs, Rows& commands);

 private:
  // A value for each of four rows. Short blocks are padded, since Eigen's vector and scalar exp
  // round differently.
  using Lanes = Eigen::Array4d;

  // Neighbouring rows whose policies have one shape.
  struct Block {
    int first;
    int rows;
    int sensed;
    int frequencies;
    // Of each layer.
    std::vector<int> units;
    // In the order in which Play uses them.
    std::vector<Lanes> numbers;
  };

  void PlayBlock(const Block& block, int64_t tick, const Rows& inputs, Rows& commands);

  std::vector<Block> blocks_;
  std::vector<Lanes> values_;
  std::vector<Lanes> sums_;
};

// A command's `value` is its rest if its `uncertainty`, which is its swing, is above 0. This is the
// sum of a policy's last layer that gives that rest, or else the middle of the range.
double RestingSum(const v1::Quantity& command);

// They hold each command at rest, with unscaled inputs. With no hidden units a network is linear.
v1::Policy BlankNetwork(const v1::PolicyEncoding& encoding, int hidden_units);
v1::Policy BlankOscillators(const v1::PolicyEncoding& encoding, int frequencies = 1);

// They differ only in their numbers.
bool SameShape(const v1::Policy& a, const v1::Policy& b);

// What a search varies: the frequencies, and then every layer's weights.
std::vector<double> NumbersOf(const v1::Policy& policy);

// `numbers` is as long as NumbersOf(form).
v1::Policy WithNumbers(const v1::Policy& form, std::span<const double> numbers);

// The same controller, with the offsets and scales of `form`, which has as many.
v1::Policy WithScalesOf(const v1::Policy& form, v1::Policy policy);

}  // namespace punctuate
