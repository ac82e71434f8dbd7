// Where a robot of each shape touches the box. The rest of the kernel is written once for both.
// Each shape has:
// - Extent: how far the robot reaches from its centre, along x or y;
// - FindContact: flags the lanes in which robot and box overlap;
// - DescribeContact: then gives kNormalX, the two levers, kDepth and kSlide;
// - Slipping: the robot was against the box when the last tick ended;
// - OverlapWith: the way out of a box that has not given way.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_SHAPES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_SHAPES_INL_H
#undef PUNCTUATE_BOX_PUSH_SHAPES_INL_H
#else
#define PUNCTUATE_BOX_PUSH_SHAPES_INL_H
#endif

#include <hwy/highway.h>

#include "tasks/box_push/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

// Of a square with this axis, along x or y.
HWY_INLINE Reals SquareExtent(float half_side, Points axis) {
  return All(half_side) * (Abs(axis.x) + Abs(axis.y));
}

HWY_INLINE Reals Farthest(Points point) { return Max(Abs(point.x), Abs(point.y)); }

// The unit vector along x or y that is closest to `way`.
HWY_INLINE Points ClosestAxis(Points way) {
  const Flags along_x = Abs(way.x) >= Abs(way.y);
  return {IfThenElseZero(along_x, FlipBy(All(1), way.x)),
          IfThenZeroElse(along_x, FlipBy(All(1), way.y))};
}

// Never 0, so that its root can divide.
HWY_INLINE Reals LengthSquared(Points a) { return MulAdd(a.x, a.x, MulAdd(a.y, a.y, All(1e-12F))); }

// In the box's frame: the nearest point of the box, and the way there from the robot.
struct Nearest {
  Points point;
  Points to_box;
};

HWY_INLINE Nearest FindNearest(const Arena& arena, Points robot) {
  const Points point = Within(robot, All(arena.box_half_side));
  return {point, point - robot};
}

// The robot is `depth` into the box, in the direction of `inward`, which is `length` long.
struct Overlap {
  Points inward;
  Reals length;
  Reals depth;
};

struct Disc {
  static constexpr bool kHasCorners = false;

  static HWY_INLINE Reals Extent(const Arena& arena, Points /*facing*/) {
    return All(arena.robot_half_side);
  }

  static HWY_INLINE Reals Depth(const Arena& arena, Reals distance) {
    return Max(All(arena.robot_half_side) - distance, Zero(kReal));
  }

  // The normal and the levers are left multiplied by the distance.
  static HWY_INLINE Flags FindContact(const KernelArena& arena, Slice s) {
    const Nearest nearest = FindNearest(arena, s.Pair(kLocalX));
    const Points normal = OutOf(s.Pair(kBoxCos), nearest.to_box);
    const Reals distance_squared = LengthSquared(normal);
    s.Put(kNormalX, normal);
    s.Put(kNormalLever, {Cross(nearest.point, nearest.to_box), Dot(nearest.point, nearest.to_box)});
    s.Put(kBoxDistanceSquared, distance_squared);
    return distance_squared < All(arena.overlapping_squared);
  }

  static HWY_INLINE void DescribeContact(const Arena& arena, Slice s) {
    const Reals distance = Sqrt(s[kBoxDistanceSquared]);
    const Reals inverse = All(1) / distance;
    s.Put(kDepth, Depth(arena, distance));
    s.Put(kSlide, Cross(s.Pair(kNormalX), s.Pair(kMovedX)) * inverse);
    s.Put(kNormalX, s.Pair(kNormalX) * inverse);
    s.Put(kNormalLever, s.Pair(kNormalLever) * inverse);
  }

  static HWY_INLINE Flags Slipping(const KernelArena& arena, Slice s) {
    return s[kBoxDistanceSquared] < All(arena.slipping_squared);
  }

  static HWY_INLINE Overlap OverlapWith(const Arena& arena, Slice s, Points box, Points axis) {
    const Points to_box = FindNearest(arena, Into(axis, s.Pair(kRobotX) - box)).to_box;
    const Reals distance = Sqrt(LengthSquared(to_box));
    return {OutOf(axis, to_box), distance, Depth(arena, distance)};
  }
};

struct Square {
  static constexpr bool kHasCorners = true;

  // Two squares are apart if a side of either has the other wholly beyond it.
  struct Gaps {
    // Beyond the box's nearest side, and beyond the robot's. Negative for an overlap.
    Reals box_side;
    Reals robot_side;
    // From the robot to the box's centre, in the box's frame and in the robot's.
    Points in_box;
    Points in_robot;
    // The robot's heading in the box's frame.
    Points facing;

    HWY_INLINE Reals Widest() const { return Max(box_side, robot_side); }
    HWY_INLINE Flags OnBoxSide() const { return box_side >= robot_side; }
    // Into the box, from the side with the widest gap.
    HWY_INLINE Points Normal(Points axis, Points robot_axis) const {
      return OutOf(Choose(OnBoxSide(), axis, robot_axis),
                   ClosestAxis(Choose(OnBoxSide(), in_box, in_robot)));
    }
  };

  static HWY_INLINE Gaps FindGaps(const Arena& arena, Slice s, Points box, Points axis) {
    const Points to_box = box - s.Pair(kRobotX);
    const Points in_box = Into(axis, to_box);
    const Points in_robot = Into(s.Pair(kRobotCos), to_box);
    const Points facing = Into(axis, s.Pair(kRobotCos));
    const Reals width = Abs(facing.x) + Abs(facing.y);
    const Reals box_half = All(arena.box_half_side);
    const Reals robot_half = All(arena.robot_half_side);
    return {Farthest(in_box) - MulAdd(robot_half, width, box_half),
            Farthest(in_robot) - MulAdd(box_half, width, robot_half), in_box, in_robot, facing};
  }

  static HWY_INLINE Reals Extent(const Arena& arena, Points facing) {
    return SquareExtent(arena.robot_half_side, facing);
  }

  static HWY_INLINE Flags FindContact(const KernelArena& arena, Slice s) {
    const Gaps gaps = FindGaps(arena, s, s.Pair(kBoxX), s.Pair(kBoxCos));
    s.Put(kBoxDistanceSquared, LengthSquared(FindNearest(arena, gaps.in_box).to_box));
    s.Put(kGap, gaps.Widest());
    return gaps.Widest() < Zero(kReal);
  }

  // The side with the widest gap is met by the other body's nearest edge, along a stretch. A push
  // along that stretch acts as one at its centre of pressure. That lies where the box turns just
  // enough to lie flat on the robot, or else at the end that is nearest to doing so. Positions here
  // are from the box's centre, along the normal and across it.
  static HWY_INLINE void DescribeContact(const KernelArena& arena, Slice s) {
    const Gaps gaps = FindGaps(arena, s, s.Pair(kBoxX), s.Pair(kBoxCos));
    const Flags on_box = gaps.OnBoxSide();
    const Points normal = gaps.Normal(s.Pair(kBoxCos), s.Pair(kRobotCos));
    const Points robot = Into(normal, s.Pair(kRobotX) - s.Pair(kBoxX));
    // The robot's heading from the box's nearest axis, which is within an eighth of a turn.
    const Points skew = Into(ClosestAxis(gaps.facing), gaps.facing);
    const Reals slope = Neg(skew.y) / skew.x;

    const Reals box_half = All(arena.box_half_side);
    const Reals robot_half = All(arena.robot_half_side);
    const Reals side_middle = IfThenZeroElse(on_box, robot.y);
    const Reals side_half = IfThenElse(on_box, box_half, robot_half);
    const Reals edge_half = IfThenElse(on_box, robot_half, box_half);
    const Reals edge_middle = MulAdd(edge_half, skew.y, IfThenElseZero(on_box, robot.y));
    const Reals low = Max(side_middle - side_half, NegMulAdd(edge_half, skew.x, edge_middle));
    const Reals high = Min(side_middle + side_half, MulAdd(edge_half, skew.x, edge_middle));
    // The depth that the edge would have in line with the box's centre.
    const Reals central_depth =
        Neg(MulAdd(slope, edge_middle, MulAdd(edge_half, Abs(skew.y), gaps.Widest())));

    const Reals along = IfThenElse(on_box, Neg(box_half), robot.x + robot_half);
    const Reals slide = MulAdd(s[kTurned], along - robot.x, Cross(normal, s.Pair(kMovedX)));
    const Reals push = Max(central_depth, All(1e-9F));
    const Reals drag = Within(MulAdd(slope, along, slide), s[kFriction] * push);
    const Reals balanced =
        MulAdd(along * drag, All(arena.spin_per_lever), slope) / (push * All(arena.spin_per_lever));
    const Reals across = Min(Max(balanced, low), high);
    s.Put(kNormalX, normal);
    s.Put(kNormalLever, {Neg(across), along});
    s.Put(kDepth, IfThenElseZero(gaps.Widest() < Zero(kReal),
                                 Max(MulAdd(slope, across, central_depth), Zero(kReal))));
    s.Put(kSlide, slide);
  }

  static HWY_INLINE Flags Slipping(const KernelArena& /*arena*/, Slice s) {
    return s[kGap] < All(kSlippingGap);
  }

  static HWY_INLINE Overlap OverlapWith(const Arena& arena, Slice s, Points box, Points axis) {
    const Gaps gaps = FindGaps(arena, s, box, axis);
    return {gaps.Normal(axis, s.Pair(kRobotCos)), All(1), Max(Neg(gaps.Widest()), Zero(kReal))};
  }
};

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
