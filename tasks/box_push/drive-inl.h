// The second part of a tick: the robot's own movement.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_DRIVE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_DRIVE_INL_H
#undef PUNCTUATE_BOX_PUSH_DRIVE_INL_H
#else
#define PUNCTUATE_BOX_PUSH_DRIVE_INL_H
#endif

#include <hwy/highway.h>

#include "tasks/box_push/walls-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

HWY_INLINE Flags Takes(Slice s, Action action) {
  return RebindMask(kReal, s[kAction] == Set(kWhole, static_cast<int32_t>(action)));
}

HWY_INLINE Reals ByAction(Slice s, RealRow row) {
  return IfThenElse(Takes(s, Action::kForward), s[row],
                    IfThenElse(Takes(s, Action::kRight), s[RealRow(row + 2)], s[RealRow(row + 1)]));
}

// Noise is uniform for each tick. Over the ticks of any movement it sums to a near Gaussian.
HWY_INLINE void Command(const Arena& /*arena*/, Slice s) {
  s.Put(kStepNow,
        {MulAdd(ConvertTo(kReal, s.Draw<2>()), ByAction(s, kStepNoise), ByAction(s, kStep)),
         MulAdd(ConvertTo(kReal, s.Draw<3>()), ByAction(s, kTurnNoise), ByAction(s, kTurn))});
}

template <typename Shape>
HWY_INLINE void LagAndSlip(const KernelArena& arena, Slice s) {
  const Points asked = s.Pair(kStepNow);
  const Points last = s.Pair(kLastStep);
  const auto late = [&](Reals now, Reals before, Reals earlier) HWY_ATTR {
    return MulAdd(earlier - before, s[kLongerLag], MulAdd(before - now, s[kLag], now));
  };
  const Reals step = late(asked.x, last.x, s[kEarlierStep]);
  const Reals turn = late(asked.y, last.y, s[kEarlierTurn]);
  s.Put(kEarlierStep, last);
  s.Put(kLastStep, asked);
  s.Put(kStepNow, {IfThenElse(Shape::Slipping(arena, s), step * s[kGrip], step), turn});
}

template <typename Shape>
HWY_INLINE void Turn(const KernelArena& arena, Slice s) {
  const Points from = s.Pair(kRobotCos);
  const Points to = Rotated(from, Rotation(s[kTurnNow]));
  if constexpr (Shape::kHasCorners) {
    Flags jammed = JamsOnWall(arena, s, from, to);
    if (arena.box_meets_walls) jammed = Or(jammed, JamsOnBox(arena, s, from, to));
    s.Put(kRobotCos, Choose(jammed, from, to));
    s.Put(kTurned, IfThenZeroElse(jammed, s[kTurnNow]));
  } else {
    s.Put(kRobotCos, to);
  }
}

template <typename Shape, bool kRoughWalls>
HWY_INLINE void Move(const Arena& arena, Slice s) {
  const Points facing = s.Pair(kRobotCos);
  const Points from = s.Pair(kRobotX);
  const Reals limit = All(arena.half_side) - Shape::Extent(arena, facing);
  Points to{MulAdd(facing.x, s[kStepNow], from.x), MulAdd(facing.y, s[kStepNow], from.y)};
  if constexpr (kRoughWalls) to = DraggedByWalls(arena, from, to, limit);
  to = Within(to, limit);
  s.Put(kRobotX, to);
  s.Put(kMovedX, to - from);
  if constexpr (!Shape::kHasCorners) s.Put(kLocalX, Into(s.Pair(kBoxCos), to - s.Pair(kBoxX)));
}

// Play::Record, for a vector.
HWY_INLINE void Record(const KernelArena& arena, Slice s) {
  const Flags near = s[kBoxDistanceSquared] < All(arena.near_squared);
  s.Put(kForwardTicks, s[kForwardTicks] - AsWholes(Takes(s, Action::kForward)));
  s.Put(kRightTicks, s[kRightTicks] - AsWholes(Takes(s, Action::kRight)));
  s.Put(kNearBoxTicks, s[kNearBoxTicks] - AsWholes(near));
}

// Flags the lanes whose time is up.
HWY_INLINE Flags CountDown(const Arena& /*arena*/, Slice s) {
  s.Put(kTicksLeft, s[kTicksLeft] - Set(kWhole, 1));
  return RebindMask(kReal, s[kTicksLeft] == Zero(kWhole));
}

// Carries out kAction for the first `count` lanes, as if there were no box.
template <typename Shape>
HWY_INLINE void Drive(const KernelArena& arena, Lanes& lanes, int count) {
  if (lanes.effects.lag_or_slip) {
    ForAll<Command, LagAndSlip<Shape>>(arena, lanes, count);
  } else {
    ForAll<Command>(arena, lanes, count);
  }
  ForAll<Turn<Shape>, Record>(arena, lanes, count);
  if (arena.wall_friction > 0) {
    ForAll<Move<Shape, true>>(arena, lanes, count);
  } else {
    ForAll<Move<Shape, false>>(arena, lanes, count);
  }
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
