// The geometry and the rule of the game, shared by the model and by every robot. Lengths are metres
// in the arena frame: origin at the centre, x to the right and y upward as seen from above.
// Headings are radians anticlockwise from +x.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/pose.h"
#include "core/random.h"

namespace punctuate::box_push {

constexpr float kTickSeconds = 0.1F;

using Pose = FloorPose;

// A pose with its heading's cosine and sine, for a caller that asks several things of one.
struct Frame : Pose {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Frame(const Pose& pose) : Pose(pose), cos(std::cos(heading)), sin(std::sin(heading)) {}

  float cos;
  float sin;
};

struct Scene {
  Pose robot;
  Pose box;
};

enum class Verdict : uint8_t { kPlaying, kCompleted, kFailed };

struct Goal {
  bool IsWall() const { return left > right; }

  // The box's centre must enter this rectangle, which is empty if the goal is a wall.
  float left = 0;
  float right = 0;
  float bottom = 0;
  float top = 0;
  // The rectangle stands in all four quadrants.
  bool mirrored = false;
  // The episode is complete once the box reaches this far from the centre along x or y.
  float reach = 0;
};

// How a network sees the scene.
struct Sight {
  // Ticks from a scene to the action that it leads to.
  int delay = 0;
  // In simulation: standard deviations, and the share of ticks that have no poses.
  float position_noise = 0;
  float heading_noise = 0;
  float dropout_rate = 0;
};

struct Arena {
  int SectionOf(const Pose& robot) const;
  // How far the box's corners reach from the centre, along x or y.
  float Reach(const Frame& box) const;
  // From a point to the box's edge; 0 inside it.
  float DistanceToBox(const Pose& point, const Frame& box) const;
  // How far the box must still go; 0 at the goal.
  float DistanceToGoal(const Pose& box) const;
  // The clearance wins over the goal: a box that has broken it has failed wherever its centre is.
  Verdict Judge(const Frame& box) const;
  // A start with the episode undecided, and the robot free to turn on the spot.
  Scene Place(Random& random) const;
  // Whether Place finds starts readily.
  bool HasRoom() const;

  float half_side = 0;
  float box_half_side = 0;
  float robot_half_side = 0;
  // A disc of that radius, in place of the square.
  bool round_robot = false;
  // Between a wall and the robot or the box, in simulation.
  float wall_friction = 0;
  // The kernel takes the box's limit surface for an ellipsoid.
  bool ellipsoid = false;
  // The episode fails once Reach exceeds this.
  float reach_limit = 0;
  Goal goal;
  // The box's centre starts within this of the arena's centre, along x and y.
  float start_half_side = 0;
  int episode_ticks = 0;
  // Controllers are networks, and not rule tables.
  bool networks = false;
  Sight sight;
};

}  // namespace punctuate::box_push
