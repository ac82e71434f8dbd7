// From the commands that were sent to those that act.
#pragma once

#include <optional>

#include "core/model/dynamics.h"
#include "punctuate/v1/corrections.pb.h"

namespace punctuate {

// The command that does nothing: its rest, or else 0, or the middle of limits that leave 0 out.
double NeutralOf(const v1::Channel& command);

// A path that changes nothing.
v1::CommandPath DirectPath(const v1::DynamicsDescription& model);

// One command's path after its delay. It begins as if its first command had always been given.
class Actuator {
 public:
  // `correction` must outlive it.
  Actuator(const v1::CommandCorrection& correction, double neutral, double tick);
  double Next(double command);
  // The latest command as it was after the lag, and before the curve.
  double lagged() const { return *lagged_; }

 private:
  double Curve(double command) const;

  const v1::CommandCorrection* correction_;
  double neutral_;
  double response_;
  std::optional<double> lagged_;
  std::optional<double> output_;
};

// With its delays and lags alone.
v1::CommandPath TimingOf(v1::CommandPath path);

// What acts in `count` ticks from `first` on. `sent` has a row for each tick. Its last row holds
// after it, and before it either neutral or its first row. Begin well before the ticks that matter.
Rows ActingCommands(const v1::DynamicsDescription& model, const v1::CommandPath& path,
                    const Rows& sent, int first, int count, bool from_rest = false);

// The paths of many rows under a controller, from rest. A late sensor delays the loop as a late
// command does, and nothing acts before it is sent.
class LivePath {
 public:
  // `path` must outlive it.
  LivePath(const v1::DynamicsDescription& model, const v1::CommandPath& path, int rows);
  // What acts in the tick in which these are sent. Valid until the next call.
  const Rows& Next(const Rows& sent);
  // The same by TimingOf the path.
  const Rows& timed() const { return timed_; }

 private:
  // In ticks.
  std::vector<double> delays_;
  // Newest first.
  std::vector<Rows> history_;
  std::vector<Actuator> actuators_;
  Rows acting_;
  Rows timed_;
};

}  // namespace punctuate
