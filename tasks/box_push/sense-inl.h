// The first part of a tick: what the sonars hear, and what the controller makes of it.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_SENSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_SENSE_INL_H
#undef PUNCTUATE_BOX_PUSH_SENSE_INL_H
#else
#define PUNCTUATE_BOX_PUSH_SENSE_INL_H
#endif

#include <hwy/highway.h>

#include "tasks/box_push/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

// Marsaglia's xorshift32.
HWY_INLINE void NextRandom(const Arena& /*arena*/, Slice s) {
  auto random = BitCast(kUnsigned, s[kRandom]);
  random = Xor(random, hn::ShiftLeft<13>(random));
  random = Xor(random, hn::ShiftRight<17>(random));
  random = Xor(random, hn::ShiftLeft<5>(random));
  s.Put(kRandom, BitCast(kWhole, random));
}

// Both sonars are at the front of the robot.
HWY_INLINE Points SonarOf(const Arena& arena, Slice s) {
  const Reals front = All(arena.robot_half_side);
  return {MulAdd(s[kRobotCos], front, s[kRobotX]), MulAdd(s[kRobotSin], front, s[kRobotY])};
}

HWY_INLINE void LocateBox(const Arena& arena, Slice s) {
  const Points axis = s.Pair(kBoxCos);
  const Points sonar = Into(axis, SonarOf(arena, s) - s.Pair(kBoxX));
  const Points facing = Into(axis, s.Pair(kRobotCos));
  s.Put(kLocalX, sonar);
  s.Put(kLocalCos, facing);
  s.Put(kBoxAhead, Into(facing, Within(sonar, All(arena.box_half_side)) - sonar));
}

// The box is seen if any part of it lies in the beam, which is a sector. The box is convex, so
// either its nearest point is in the sector, or the beam's edge on that side crosses it.
HWY_INLINE void SenseBox(const Arena& arena, Slice s) {
  const Reals half = All(arena.box_half_side);
  const Points sonar = s.Pair(kLocalX);
  const Points nearest = s.Pair(kBoxAhead);
  const Reals distance_squared = Dot(nearest, nearest);
  const Flags nearest_in_beam = And(Abs(nearest.y) * s[kBeamCos] <= nearest.x * s[kBeamSin],
                                    distance_squared <= s[kBoxRangeSquared]);

  // Separating axes, for a segment given by its middle and its half.
  const Points edge =
      OutOf(s.Pair(kLocalCos), {s[kBoxEdgeAhead], FlipBy(s[kBoxEdgeAside], nearest.y)});
  const Points middle = sonar + edge;
  const Points size{Abs(edge.x), Abs(edge.y)};
  const Flags edge_crosses = And(Max(Abs(middle.x) - size.x, Abs(middle.y) - size.y) <= half,
                                 Abs(Cross(sonar, edge)) <= half * (size.x + size.y));
  s.Put(kBoxSeen, AsWholes(Or(nearest_in_beam, edge_crosses)));
}

HWY_INLINE void LoseSlantedBox(const Arena& arena, Slice s) {
  // Off a corner, two faces show, and the beam meets the one on its side of the corner.
  const Points sonar = s.Pair(kLocalX);
  const Points out{Abs(sonar.x), Abs(sonar.y)};
  const Reals for_y_face = IfThenElse(Min(out.x, out.y) > All(arena.box_half_side),
                                      sonar.x * sonar.y * s[kBoxAside], out.y - out.x);
  const Reals squareness = Abs(IfThenElse(for_y_face > Zero(kReal), s[kLocalSin], s[kLocalCos]));
  s.Put(kBoxSeen, And(s[kBoxSeen], AsWholes(squareness >= s[kSquareness])));
}

// Whether the beam hears the wall across one axis, on the side that has the sign of `side`.
HWY_INLINE Flags HearsWall(const Arena& arena, Slice s, Reals side, Reals position, Points facing) {
  const Reals toward = FlipBy(facing.x, side);
  const Reals by_edge = toward * s[kBeamCos] + Abs(facing.y) * s[kBeamSin];
  const Reals share_of_range = IfThenElse(toward >= s[kBeamCos], All(1), by_edge);
  return And(MulAdd(share_of_range, s[kWallRange], FlipBy(position, side)) >= All(arena.half_side),
             toward >= s[kSquareness]);
}

HWY_INLINE Wholes HearsWalls(const Arena& arena, Slice s, Points sonar, Points sides) {
  return AsWholes(Or(HearsWall(arena, s, sides.x, sonar.x, {s[kRobotCos], s[kRobotSin]}),
                     HearsWall(arena, s, sides.y, sonar.y, {s[kRobotSin], s[kRobotCos]})));
}

HWY_INLINE void SenseNearWalls(const Arena& arena, Slice s) {
  const Points sonar = SonarOf(arena, s);
  s.Put(kWallSeen, HearsWalls(arena, s, sonar, sonar));
}

HWY_INLINE void SenseFarWalls(const Arena& arena, Slice s) {
  const Points sonar = SonarOf(arena, s);
  s.Put(kWallSeen, Or(s[kWallSeen], HearsWalls(arena, s, sonar, {Neg(sonar.x), Neg(sonar.y)})));
}

template <bool kMistakes>
HWY_INLINE void Decide(const Arena& arena, Slice s) {
  auto box_seen = AndNot(s.Draw<0>() < s[kBoxMiss], MaskFromVec(s[kBoxSeen]));
  auto wall_seen = AndNot(s.Draw<1>() < s[kWallMiss], MaskFromVec(s[kWallSeen]));
  if constexpr (kMistakes) {
    const Points nearest = s.Pair(kBoxAhead);
    const Wholes near = AsWholes(Dot(nearest, nearest) <= s[kWallRange] * s[kWallRange]);
    const auto mistaken = And(s.Draw<0>() > s[kBoxAsWall], MaskFromVec(And(s[kBoxSeen], near)));
    box_seen = AndNot(mistaken, box_seen);
    wall_seen = Or(mistaken, wall_seen);
  }
  const Wholes table = IfThenElse(
      wall_seen, IfThenElse(box_seen, s[WholeRow(kActionTable + 3)], s[WholeRow(kActionTable + 2)]),
      IfThenElse(box_seen, s[WholeRow(kActionTable + 1)], s[kActionTable]));

  const Reals line = All(arena.half_side / 3);
  const Wholes columns = AsWholes(s[kRobotX] > Neg(line)) + AsWholes(s[kRobotX] > line);
  const Wholes rows = AsWholes(s[kRobotY] < line) + AsWholes(s[kRobotY] < Neg(line));
  const Wholes section = Neg(rows + rows + rows + columns);
  const auto action = BitCast(kUnsigned, table) >> BitCast(kUnsigned, section + section);

  s.Put(kBoxSeen, VecFromMask(kWhole, box_seen));
  s.Put(kWallSeen, VecFromMask(kWhole, wall_seen));
  s.Put(kAction, And(BitCast(kWhole, action), Set(kWhole, 3)));
}

// Fills kBoxSeen, kWallSeen and kAction for the first `count` lanes.
HWY_INLINE void SenseAndDecide(const KernelArena& arena, Lanes& lanes, int count) {
  ForAll<SenseNearWalls, LocateBox>(arena, lanes, count);
  ForAll<SenseBox, NextRandom>(arena, lanes, count);
  if (lanes.effects.slant) ForAll<LoseSlantedBox>(arena, lanes, count);
  if (lanes.effects.far_walls) ForAll<SenseFarWalls>(arena, lanes, count);
  if (lanes.effects.mistakes) {
    ForAll<Decide<true>>(arena, lanes, count);
  } else {
    ForAll<Decide<false>>(arena, lanes, count);
  }
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
