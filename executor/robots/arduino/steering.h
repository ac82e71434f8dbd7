#pragma once

#include <deque>
#include <span>

#include "executor/robots/arduino/referee.h"
#include "tasks/box_push/pilot.h"

namespace punctuate::arduino {

// Runs a network on the host, where the camera's poses are. The board plays a script, which is
// written a fixed number of ticks ahead. So the delay is the model's, however quick the camera is.
class Steering {
 public:
  Steering(const Arena& arena, const v1::Policy& policy)
      : delay_(arena.sight.delay), pilot_(arena, policy) {}

  // Decides for each tick whose poses the referee has, or can be waited for no longer.
  void Follow(std::span<const BoardTick> ticks, const Referee& referee, double now, Board& board);

  // The share of the ticks that were decided before their own poses had come.
  double LateShare() const { return decided_ == 0 ? 0 : static_cast<double>(late_) / decided_; }

 private:
  const int delay_;
  box_push::Pilot pilot_;
  std::deque<BoardTick> waiting_;
  // When the poses of the last decision were taken.
  double used_until_ = -1e9;
  int decided_ = 0;
  int late_ = 0;
};

}  // namespace punctuate::arduino
