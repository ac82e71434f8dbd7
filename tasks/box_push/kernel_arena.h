#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "tasks/box_push/play.h"

namespace punctuate::box_push {

// A robot this close to the box is pushing it.
constexpr float kSlippingGap = 0.002F;

// The least number whose rounded root is `length`. A square is below it exactly when its root is
// below `length`.
inline float LeastSquareOf(float length) {
  float square = length * length;
  while (std::sqrt(std::nextafter(square, 0.0F)) >= length) square = std::nextafter(square, 0.0F);
  return square;
}

inline Goal AimOf(const Arena& arena) {
  if (arena.goal.IsWall()) return arena.goal;
  Goal aim = arena.goal;
  const float farthest = std::min(arena.reach_limit, arena.half_side) - arena.box_half_side;
  for (const auto& [low, high] : {std::pair{&aim.left, &aim.right}, {&aim.bottom, &aim.top}}) {
    *low = std::max(*low, -farthest);
    *high = std::min(*high, farthest);
    const float margin = std::min(arena.box_half_side / 4, (*high - *low) / 2);
    *low += margin;
    *high -= margin;
  }
  return aim;
}

// An arena, with what the kernel works out from it. Limits on the squared distance from the
// robot's centre to the box spare a square root wherever the robot keeps clear.
struct KernelArena : Arena {
  explicit KernelArena(const Arena& arena) : Arena(arena) {}

  float overlapping_squared = LeastSquareOf(robot_half_side);
  float slipping_squared = LeastSquareOf(robot_half_side + kSlippingGap);
  float near_squared = LeastSquareOf(robot_half_side + kNearBoxMargin);
  // Quasi-static pushing (Lynch, Maekawa and Tanie 1992): a push f at the point q moves the box by
  // f, and turns it by (q x f) / c^2. For a square with even support, c^2 = half side^2 / 3 in the
  // limit of a push through the centre. An ellipsoidal limit surface keeps that for every push.
  float spin_per_lever = 3 / (box_half_side * box_half_side);
  // With a clearance, an episode ends before the box can reach a wall.
  bool box_meets_walls = reach_limit > half_side - robot_half_side;
  // Where a network is told to bring the box's centre: far enough inside the goal that a near miss
  // still enters it.
  Goal aim = AimOf(*this);
};

}  // namespace punctuate::box_push
