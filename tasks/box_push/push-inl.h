// The last part of a tick: the robot pushes the box, and the episode is judged.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_PUSH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_PUSH_INL_H
#undef PUNCTUATE_BOX_PUSH_PUSH_INL_H
#else
#define PUNCTUATE_BOX_PUSH_PUSH_INL_H
#endif

#include <hwy/highway.h>

#include "tasks/box_push/shapes-inl.h"
#include "tasks/box_push/walls-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

// Flags the lanes in which the rest of the tick can change anything.
template <typename Shape>
HWY_INLINE Flags FindContact(const KernelArena& arena, Slice s) {
  return Or(Shape::FindContact(arena, s), AsFlags(s[kBoxMayChange]));
}

// Finds the push that makes the contact stick, then limits it to the friction cone. The box moves
// by kNormalPush, and turns by kBoxTurn.
template <bool kEllipsoid>
HWY_INLINE void SolvePush(const KernelArena& arena, Slice s) {
  const Points levers = s.Pair(kNormalLever);
  Reals spin = All(arena.spin_per_lever);
  const Reals nn = MulAdd(levers.x * spin, levers.x, All(1));
  const Reals nt = levers.x * spin * levers.y;
  const Reals tt = MulAdd(levers.y * spin, levers.y, All(1));
  const Reals sticking_normal = Max(NegMulAdd(nt, s[kSlide], tt * s[kDepth]), All(1e-12F));
  const Reals sticking_tangent = NegMulAdd(nt, s[kDepth], nn * s[kSlide]);
  const Reals ratio = Within(sticking_tangent / sticking_normal, s[kFriction]);
  Reals giving = MulAdd(ratio, nt, nn);
  if constexpr (!kEllipsoid) {
    // Summing friction over a square's base shows that c^2 grows with the push's arm: to within 5%,
    // by its own size for each half side.
    const Reals arm = MulAdd(ratio, levers.y, levers.x);
    spin = spin / MulAdd(Abs(arm), All(1 / arena.box_half_side), All(1));
    giving = MulAdd(levers.x * spin, arm, All(1));
  }
  // With high friction near a corner, the divisor tends to 0 as the depth does.
  const Reals normal_push = s[kDepth] / Max(giving, All(0.1F));
  const Points push{normal_push, normal_push * ratio};
  s.Put(kNormalPush, push);
  s.Put(kBoxTurn, Dot(levers, push) * spin);
}

HWY_INLINE void RememberBox(const Arena& /*arena*/, Slice s) {
  s.Put(kOldBoxX, s.Pair(kBoxX));
  s.Put(kOldBoxCos, s.Pair(kBoxCos));
}

HWY_INLINE void Push(const Arena& /*arena*/, Slice s) {
  const Points push = s.Pair(kNormalPush);
  const Points box = s.Pair(kBoxX);
  const Points axis = s.Pair(kBoxCos);
  s.Put(kBoxX, box + OutOf(s.Pair(kNormalX), push));
  s.Put(kBoxCos, Rotated(axis, Rotation(s[kBoxTurn])));
}

// Arena::Judge, for a vector. Flags the lanes whose episode is decided.
HWY_INLINE Flags Judge(const Arena& arena, Slice s) {
  const Goal& goal = arena.goal;
  const Reals reach = Farthest(s.Pair(kBoxX)) + SquareExtent(arena.box_half_side, s.Pair(kBoxCos));
  const Reals fold = All(goal.mirrored ? -0.0F : 0.0F);
  const Reals x = AndNot(fold, s[kBoxX]);
  const Reals y = AndNot(fold, s[kBoxY]);
  const Flags arrived = Or(And(And(x >= All(goal.left), x <= All(goal.right)),
                               And(y >= All(goal.bottom), y <= All(goal.top))),
                           reach >= All(goal.reach));
  const Flags failed = reach > All(arena.reach_limit);
  s.Put(kCompleted, AsWholes(AndNot(failed, arrived)));
  // Left alone, a box changes only if its axis has yet to reach unit length, or it is in a wall.
  s.Put(kBoxMayChange,
        AsWholes(Or(Rescaling(s.Pair(kBoxCos)) != All(1), reach > All(arena.half_side))));
  return Or(arrived, failed);
}

// Goes on from FindContact for the first `count` lanes. Returns those whose episode is decided.
template <typename Shape>
HWY_INLINE LaneSet PushAndJudge(const KernelArena& arena, Lanes& lanes, int count) {
  ForAll<Shape::DescribeContact>(arena, lanes, count);
  if (arena.ellipsoid) {
    ForAll<SolvePush<true>>(arena, lanes, count);
  } else {
    ForAll<SolvePush<false>>(arena, lanes, count);
  }
  if (arena.box_meets_walls) {
    ForAll<RememberBox, Push>(arena, lanes, count);
    ForAll<StopAtWalls<Shape>>(arena, lanes, count);
  } else {
    ForAll<Push>(arena, lanes, count);
  }
  return Which<Judge>(arena, lanes, count);
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
