#include "tasks/box_push/arena.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace punctuate::box_push {
namespace {

Pose DrawPose(Random& random, float half_side) {
  const auto draw = [&](double limit) { return static_cast<float>(random.Uniform(-limit, limit)); };
  return {draw(half_side), draw(half_side), draw(std::numbers::pi)};
}

float TurningRadius(const Arena& arena) {
  return arena.robot_half_side * std::numbers::sqrt2_v<float>;
}

std::optional<Scene> TryPlacing(const Arena& arena, Random& random) {
  const Frame box = DrawPose(random, arena.start_half_side);
  if (arena.Reach(box) > arena.half_side || arena.Judge(box) != Verdict::kPlaying) return {};
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Pose robot = DrawPose(random, arena.half_side - TurningRadius(arena));
    if (arena.DistanceToBox(robot, box) > TurningRadius(arena)) return Scene{robot, box};
  }
  return {};
}

}  // namespace

int Arena::SectionOf(const Pose& robot) const {
  const float line = half_side / 3;
  const int column = (robot.x > -line ? 1 : 0) + (robot.x > line ? 1 : 0);
  const int row = (robot.y < line ? 1 : 0) + (robot.y < -line ? 1 : 0);
  return row * 3 + column;
}

float Arena::Reach(const Frame& box) const {
  return std::max(std::abs(box.x), std::abs(box.y)) +
         box_half_side * (std::abs(box.cos) + std::abs(box.sin));
}

float Arena::DistanceToBox(const Pose& point, const Frame& box) const {
  const float dx = point.x - box.x;
  const float dy = point.y - box.y;
  const auto outside = [&](float offset) { return offset - std::min(offset, box_half_side); };
  const float along = outside(std::abs(dx * box.cos + dy * box.sin));
  const float across = outside(std::abs(dy * box.cos - dx * box.sin));
  return std::sqrt(along * along + across * across);
}

float Arena::DistanceToGoal(const Pose& box) const {
  if (goal.IsWall()) return std::max(goal.reach - Reach(box), 0.0F);
  const float x = goal.mirrored ? std::abs(box.x) : box.x;
  const float y = goal.mirrored ? std::abs(box.y) : box.y;
  const float dx = x - std::clamp(x, goal.left, goal.right);
  const float dy = y - std::clamp(y, goal.bottom, goal.top);
  return std::sqrt(dx * dx + dy * dy);
}

Verdict Arena::Judge(const Frame& box) const {
  if (Reach(box) > reach_limit) return Verdict::kFailed;
  return DistanceToGoal(box) == 0 ? Verdict::kCompleted : Verdict::kPlaying;
}

Scene Arena::Place(Random& random) const {
  for (;;) {
    if (const std::optional<Scene> scene = TryPlacing(*this, random)) return *scene;
  }
}

bool Arena::HasRoom() const {
  if (TurningRadius(*this) >= half_side) return false;
  Random random(0);
  int placed = 0;
  for (int attempt = 0; attempt < 1000 && placed < 10; ++attempt) {
    placed += TryPlacing(*this, random) ? 1 : 0;
  }
  return placed == 10;
}

}  // namespace punctuate::box_push
