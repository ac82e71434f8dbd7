#pragma once

#include <cmath>
#include <numbers>

namespace punctuate::crawler {

// A place in the room, in metres, and a heading in radians anticlockwise from +x.
struct Pose {
  double x = 0;
  double y = 0;
  double heading = 0;
};

// The shorter way round.
inline double Turn(const Pose& from, const Pose& to) {
  return std::remainder(to.heading - from.heading, 2 * std::numbers::pi);
}

// Distance covered in the robot's own frame, in metres, as a mouse that it drags would count it.
struct Travel {
  Travel operator-(const Travel& other) const {
    return {forward - other.forward, left - other.left};
  }

  // Adds a short move between two poses.
  void Add(const Pose& from, const Pose& to) {
    const double heading = from.heading + Turn(from, to) / 2;
    const double cos = std::cos(heading);
    const double sin = std::sin(heading);
    forward += (to.x - from.x) * cos + (to.y - from.y) * sin;
    left += (to.y - from.y) * cos - (to.x - from.x) * sin;
  }

  double forward = 0;
  double left = 0;
};

}  // namespace punctuate::crawler
