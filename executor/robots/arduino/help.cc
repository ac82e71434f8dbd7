#include "executor/robots/arduino/help.h"

#include <algorithm>

#include "executor/robots/arduino/reset/reset.h"

namespace punctuate::arduino {
namespace {

constexpr double kHandsOffSeconds = 5;
constexpr double kLongestBlink = 0.5;

// The larger of the two bodies' moves.
float Change(const Arena& arena, const Scene& from, const Scene& to) {
  return std::max(Displacement(from.robot, to.robot, arena.robot_half_side),
                  Displacement(from.box, to.box, arena.box_half_side));
}

}  // namespace

bool HelpRequest::IsAnswered(const Arena& arena, const Sighting& sighting) {
  constexpr float kStill = 0.03F;
  constexpr float kHandled = 0.06F;
  // A robot with a flat battery may stand in an arena that looks right.
  if (left_ && Change(arena, *left_, sighting.scene) > kHandled) left_.reset();
  if (sighting.time - last_seen_ > kLongestBlink ||
      Change(arena, still_since_.scene, sighting.scene) > kStill) {
    still_since_ = sighting;
  }
  last_seen_ = sighting.time;
  return !left_ && sighting.time - still_since_.time >= kHandsOffSeconds &&
         IsFitStart(arena, sighting.scene, arena.start_half_side);
}

}  // namespace punctuate::arduino
