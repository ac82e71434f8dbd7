// Multiple shooting: each short window is played from a start of its own, which is fitted too. So
// neither the noise of a first reading nor a channel that has none biases the parameters. For a
// model that UsesObserver, the starts stay as they are given, and Solve cannot be used.
#pragma once

#include <algorithm>
#include <ranges>
#include <span>

#include "learner/fit/dynamics/least_squares.h"
#include "learner/fit/dynamics/unknowns.h"

namespace punctuate::fit {

struct Shot {
  Window window;
  Eigen::VectorXd start;
  // A wide prior keeps near this what the window does not show of its start.
  Eigen::VectorXd guess;
};

struct Estimate {
  std::vector<Window> Windows() const;

  std::vector<Unknown> unknowns;
  std::vector<Shot> shots;
};

// What is large and small for each channel. All are above 0, and no result depends on a unit.
struct Scales {
  // What a fit misses of a measured channel, beyond its noise, and whether that can be told from 0.
  double Missed(int channel) const {
    return std::sqrt(std::pow(error[channel], 2) - std::pow(noise[channel], 2));
  }
  bool IsWithinNoise(int channel) const { return Missed(channel) < noise[channel] / 2; }
  bool AreWithinNoise() const {
    return std::ranges::all_of(std::views::iota(0, static_cast<int>(noise.size())),
                               [this](int channel) { return IsWithinNoise(channel); });
  }

  // For each state channel: its usual value, and how far it strays from that.
  Eigen::VectorXd typical;
  Eigen::VectorXd state;
  // For each measured channel: how far it moves within a window, the size of a fit's errors, and
  // the part of that which is the sensor's noise.
  Eigen::VectorXd motion;
  Eigen::VectorXd error;
  Eigen::VectorXd noise;
};

// Its const methods are thread-safe.
class Shooting {
 public:
  // Windows have at most `ticks`. `dynamics` must outlive it.
  Shooting(Dynamics& dynamics, int ticks, Scales scales, std::stop_token stop);

  Dynamics& dynamics() const { return dynamics_; }
  const v1::DynamicsDescription& model() const { return dynamics_.Describe(); }
  int ticks() const { return ticks_; }
  const Scales& scales() const { return scales_; }
  const std::stop_token& stop() const { return stop_; }

  // With starts guessed from the readings.
  absl::StatusOr<std::vector<Shot>> Aim(std::span<const Window> windows) const;

  // Improves the unknowns and the starts, and returns the loss, in which an error counts about 1.
  absl::StatusOr<double> Solve(Estimate& estimate, int evaluations) const;

  // For each shot, with its start at its best: the Gram matrix of the unknowns, each in units of
  // its range, and then of adding each of `additions` as it is.
  absl::StatusOr<std::vector<Gram>> Linearise(const Estimate& estimate,
                                              std::span<const Unknown> additions = {}) const;

  // Each shot's loss with these unknowns, and its start at its best.
  absl::StatusOr<Eigen::VectorXd> Losses(const Estimate& estimate) const;

  // Takes the sizes of error and noise from this estimate.
  absl::Status Rescale(const Estimate& estimate);

  // How far the model moves each state channel in so many ticks from the shots' starts.
  absl::StatusOr<Eigen::VectorXd> Travel(const Estimate& estimate, int ticks) const;

 private:
  // A model, and the change of an unknown that made it from the first.
  struct Variant {
    v1::CorrectedModel model;
    double step;
  };
  class Rollouts;

  std::vector<Variant> VariantsOf(const Estimate& estimate) const;
  absl::StatusOr<std::vector<Gram>> Grams(std::span<const Shot> shots,
                                          std::span<const Variant> variants) const;
  Gram GramOf(const Rollouts& rollouts, int index, const Shot& shot,
              std::span<const Variant> variants) const;

  Dynamics& dynamics_;
  const int ticks_;
  // How many channels of a start are fitted: all, or none.
  const int free_starts_;
  Scales scales_;
  const std::stop_token stop_;
  std::vector<double> periods_;
};

}  // namespace punctuate::fit
