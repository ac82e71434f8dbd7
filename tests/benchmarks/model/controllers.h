// What the model's benchmarks play.
#pragma once

#include <string>

#include "core/random.h"
#include "tasks/box_push/box_push.pb.h"

namespace punctuate::box_push {

// Forward if the box is seen, else left.
constexpr char kSeeker[] = "1000001000001000001000001000001000001000001000001000000000000000";

inline std::string Flipped(std::string bits, double rate, Random& random) {
  for (char& bit : bits) bit ^= random.Chance(rate) ? 1 : 0;
  return bits;
}

// A round robot at smooth walls, with no lag, and sonars that hear any slant.
inline v1::BoxPush IdealDisc(v1::BoxPush options) {
  options.set_robot_shape(v1::BoxPush::ROUND);
  options.set_wall_friction(0);
  options.set_ellipsoidal_pushing(true);
  options.mutable_robot()->set_steepest_echo(1.57);
  options.mutable_robot()->set_box_as_wall_rate(0);
  options.mutable_robot()->set_response_lag(0);
  return options;
}

}  // namespace punctuate::box_push
