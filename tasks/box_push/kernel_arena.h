#pragma once

#include <cmath>

#include "tasks/box_push/play.h"

namespace punctuate::box_push {

// The least number whose rounded root is `length`. A square is below it exactly when its root is
// below `length`.
inline float LeastSquareOf(float length) {
  float square = length * length;
  while (std::sqrt(std::nextafter(square, 0.0F)) >= length) square = std::nextafter(square, 0.0F);
  return square;
}

// An arena, with limits on the squared distance from the robot's centre to the box. They spare a
// square root wherever the robot keeps clear.
struct KernelArena : Arena {
  explicit KernelArena(const Arena& arena) : Arena(arena) {}

  float overlapping_squared = LeastSquareOf(robot_half_side);
  float slipping_squared = LeastSquareOf(robot_half_side + 0.002F);
  float near_squared = LeastSquareOf(robot_half_side + kNearBoxMargin);
};

}  // namespace punctuate::box_push
