#pragma once

#include <optional>
#include <string>
#include <utility>

#include "executor/robots/crawler/odometer.h"

namespace punctuate::crawler {

// A call for a person to carry the robot back to its start.
class Relocation {
 public:
  // `left_at` is where the camera last had the robot, if it did.
  Relocation(std::string reason, const std::optional<Pose>& left_at)
      : reason_(std::move(reason)), left_at_(left_at) {}

  const std::string& reason() const { return reason_; }

  // Takes the newest reading. True once someone has clicked the mouse or been seen to move the
  // robot, it has room, and it has been still for long enough that their hands are out of the way.
  bool IsDone(const Reading& reading);

 private:
  std::string reason_;
  std::optional<Pose> left_at_;
  bool visited_ = false;
  // The first of an unbroken run of readings in which nothing moved, and the time of the last.
  Reading still_since_;
  double last_read_ = -1e9;
};

}  // namespace punctuate::crawler
