#pragma once

#include <deque>

#include "executor/robots/arduino/devices.h"
#include "executor/robots/arduino/referee.h"
#include "tasks/box_push/pilot.h"

namespace punctuate::arduino {

// Runs a network on the host, where the camera's poses are. The board plays a script, which is
// written a fixed number of ticks ahead. So the delay is the model's, however quick the camera is.
class Steering {
 public:
  // `start` shows the arena at rest before the first tick.
  Steering(const Arena& arena, const v1::Policy& policy, const Sighting& start);

  // Decides for each tick whose poses have come, or can be waited for no longer.
  void Follow(const Devices::News& news, double now, Board& board);

  // The share of the ticks that were decided before their own poses had come.
  double LateShare() const { return decided_ == 0 ? 0 : static_cast<double>(late_) / decided_; }

 private:
  const int delay_;
  box_push::Pilot pilot_;
  Trail robot_;
  Trail box_;
  std::deque<BoardTick> waiting_;
  // When the poses of the last decision were taken.
  double used_until_ = -1e9;
  int decided_ = 0;
  int late_ = 0;
};

}  // namespace punctuate::arduino
