#include "executor/robots/crawler/relocation.h"

#include <cmath>

namespace punctuate::crawler {

bool Relocation::IsDone(const Reading& reading) {
  constexpr double kHandsOffSeconds = 5;
  constexpr double kLongestBlink = 0.5;
  // In metres.
  constexpr double kStill = 0.01;
  constexpr double kCarried = 0.1;
  const std::optional<Pose>& pose = reading.pose;
  const bool carried =
      pose && (!left_at_ || std::hypot(pose->x - left_at_->x, pose->y - left_at_->y) > kCarried);
  visited_ = visited_ || reading.clicked || carried;
  const Travel moved = reading.travel - still_since_.travel;
  if (reading.clicked || reading.time - last_read_ > kLongestBlink ||
      std::hypot(moved.forward, moved.left) > kStill) {
    still_since_ = reading;
  }
  last_read_ = reading.time;
  return visited_ && !reading.near_edge && reading.time - still_since_.time >= kHandsOffSeconds;
}

}  // namespace punctuate::crawler
