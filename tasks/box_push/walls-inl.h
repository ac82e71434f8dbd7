// What the walls do to the robot and to the box.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_WALLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_WALLS_INL_H
#undef PUNCTUATE_BOX_PUSH_WALLS_INL_H
#else
#define PUNCTUATE_BOX_PUSH_WALLS_INL_H
#endif

#include <hwy/highway.h>

#include "tasks/box_push/shapes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

// A square robot's wheels can turn it against a lever of half its side. A corner that digs into a
// surface with more than that, friction included, jams. So a robot that has met a wall squarely is
// stuck. The headings are in the surface's frame, and `distance` is from the robot's centre.
HWY_INLINE Flags Jams(const Arena& arena, Points from, Points to, Reals distance, Reals friction) {
  const Reals width = Abs(to.x) + Abs(to.y);
  const Flags digs_in =
      And(width > Abs(from.x) + Abs(from.y), All(arena.robot_half_side) * width > distance);
  const Reals lever = MulAdd(friction, width, Abs(Abs(to.x) - Abs(to.y)));
  return And(digs_in, lever * lever > MulAdd(friction, friction, All(1)));
}

HWY_INLINE Flags JamsOnWall(const Arena& arena, Slice s, Points from, Points to) {
  return Jams(arena, from, to, All(arena.half_side) - Farthest(s.Pair(kRobotX)),
              All(arena.wall_friction));
}

// A box that lies flat on a wall is as firm as one, to a robot on its inner side.
HWY_INLINE Flags JamsOnBox(const Arena& arena, Slice s, Points from, Points to) {
  const Points box = s.Pair(kBoxX);
  const Points robot = Into(ClosestAxis(box), s.Pair(kRobotX) - box);
  const Reals half = All(arena.box_half_side);
  // The corner that the turn swings toward the box may be past its end.
  const Reals corner = robot.y - FlipBy(All(arena.robot_half_side), Cross(from, to));
  const Flags pinned = And(Farthest(box) + half > All(arena.half_side - kSlippingGap),
                           Abs(corner) < Min(Neg(robot.x), half));
  return And(pinned, Jams(arena, from, to, Neg(robot.x) - half, s[kFriction]));
}

// Where a move ends, if a wall that it enters takes back some of the way along it. `limit` is the
// farthest that the robot's centre can go.
HWY_INLINE Points DraggedByWalls(const Arena& arena, Points from, Points to, Reals limit) {
  const auto drag = [&](Reals across, Reals along) HWY_ATTR {
    return Within(along, Max(Abs(across) - limit, Zero(kReal)) * All(arena.wall_friction));
  };
  return to - Points{drag(to.y, to.x - from.x), drag(to.x, to.y - from.y)};
}

// A push within a wall's friction cone cannot slide the box along it. Any other push slides it at
// the robot's own speed, since the wheels grip far harder than the box does. `box` and `axis` are
// as the wall has left them.
template <typename Shape>
HWY_INLINE Points SlidAlongWall(const Arena& arena, Slice s, Points box, Points axis) {
  const Points outward = ClosestAxis(box);
  const Points along{Neg(outward.y), outward.x};
  const Points push = Into(outward, s.Pair(kBoxX) - s.Pair(kOldBoxX));
  // With a margin for rounding, since the two frictions may be equal.
  const Flags locked = Abs(push.y) <= MulAdd(push.x, All(arena.wall_friction), All(1e-6F));
  const Overlap inside = Shape::OverlapWith(arena, s, box, axis);
  const Reals share = Dot(inside.inward, along) / inside.length;
  // A side that is nearly parallel to the wall would have to go far to clear the robot.
  const Reals clearing = inside.depth * share / Max(share * share, All(0.25F));
  return box + along * IfThenElse(locked, Neg(push.y), clearing);
}

// A wall turns the box toward lying flat and stops it, and the box in turn stops the robot.
template <typename Shape>
HWY_INLINE void StopAtWalls(const KernelArena& arena, Slice s) {
  const Reals wall = All(arena.half_side);
  const Points axis = s.Pair(kBoxCos);
  const Reals overlap = Farthest(s.Pair(kBoxX)) + SquareExtent(arena.box_half_side, axis) - wall;
  const Flags blocked = overlap > All(1e-5F);
  if (AllFalse(kReal, blocked)) return;

  // The rate at which the extent grows as the box turns.
  const Reals lever =
      FlipBy(All(arena.box_half_side) * (Abs(axis.x) - Abs(axis.y)), axis.x * axis.y);
  const Reals spin = lever * All(arena.spin_per_lever);
  const Reals to_flat = Min(Abs(axis.x), Abs(axis.y));
  const bool rough = arena.wall_friction > 0;
  // Friction holds the box to the robot, so that it mostly turns and hardly backs off.
  const Reals backing = All(rough ? 0.1F : 1);
  const Points new_axis =
      Rotated(axis, Rotation(Within(Neg(overlap) * spin / MulAdd(spin, lever, backing), to_flat)));
  const Reals limit = wall - SquareExtent(arena.box_half_side, new_axis);
  Points box = Within(s.Pair(kBoxX), limit);
  if (rough) box = Within(SlidAlongWall<Shape>(arena, s, box, new_axis), limit);

  const Overlap inside = Shape::OverlapWith(arena, s, box, new_axis);
  Points robot = s.Pair(kRobotX) - inside.inward * (inside.depth / inside.length);
  if (rough) {
    const Points normal = inside.inward * (All(1) / inside.length);
    const Reals slid = Cross(normal, s.Pair(kMovedX) - (box - s.Pair(kOldBoxX)));
    robot = robot + Points{normal.y, Neg(normal.x)} * Within(slid, inside.depth * s[kFriction]);
  }

  // Wedged between the box and a wall, the robot stalls and nothing moves.
  const Reals room = wall - Shape::Extent(arena, s.Pair(kRobotCos)) + All(1e-5F);
  const Flags wedged =
      Or(Farthest(robot) > room, inside.length < All(0.01F * arena.robot_half_side));
  const Points old_robot = s.Pair(kRobotX) - s.Pair(kMovedX);
  s.Put(kRobotX, Choose(blocked, Choose(wedged, old_robot, robot), s.Pair(kRobotX)));
  s.Put(kBoxX, Choose(blocked, Choose(wedged, s.Pair(kOldBoxX), box), s.Pair(kBoxX)));
  s.Put(kBoxCos, Choose(blocked, Choose(wedged, s.Pair(kOldBoxCos), new_axis), axis));
  if constexpr (Shape::kHasCorners) {
    const Points facing = s.Pair(kRobotCos);
    s.Put(kRobotCos,
          Choose(And(blocked, wedged), Rotated(facing, Rotation(Neg(s[kTurned]))), facing));
  }
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
