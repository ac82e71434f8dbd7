// The numbers that multiple shooting fits: the model's parameters, and terms of the command path.
#pragma once

#include <optional>
#include <span>

#include "learner/fit/dynamics/segments.h"

namespace punctuate::fit {

struct Term {
  enum Kind { kDelay, kLag, kDeadBand, kThreshold, kSaturation, kBacklash, kOffset, kSensorDelay };
  // Every command that is not a setting, unless it has such a term of its own.
  static constexpr int kAllCommands = -1;

  bool operator==(const Term&) const = default;
  bool IsTime() const { return kind == kDelay || kind == kLag || kind == kSensorDelay; }

  Kind kind;
  // Of a command, or for kSensorDelay of a measured channel.
  int channel;
};

struct Unknown {
  // What it is measured in while it is solved for, so that its own unit has no effect.
  double Range() const { return high > low ? high - low : 1; }
  // For a finite difference, within the bounds. 0 if it is fixed.
  double Step() const;
  // The same, but wide enough to see past the small jumps that contacts make.
  double WideStep() const;

  double value;
  double low;
  double high;
  // A wide Gaussian prior holds still what the logs say nothing about.
  double prior_mean;
  double prior_deviation;
  // Absent for one of the model's parameters.
  std::optional<Term> term;
  // Of a delay that all the commands share: only this much delays them, and the rest the sensors.
  std::optional<double> before_step;
};

// The model's parameters at its own values. They come first in every list of unknowns.
std::vector<Unknown> ParametersOf(const v1::DynamicsDescription& model);

// Every term that could be added, each at several values to try. Times reach up to the length of a
// window, and sizes follow the commands that were sent.
std::vector<Unknown> CandidateTerms(const v1::DynamicsDescription& model,
                                    std::span<const Window> windows, int window_ticks);

v1::CorrectedModel ModelOf(const v1::DynamicsDescription& model, std::span<const Unknown> unknowns);

}  // namespace punctuate::fit
