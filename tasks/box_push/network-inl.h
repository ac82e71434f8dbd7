// A network as the controller: what it is told of the scene, and what it makes of that.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_NETWORK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_NETWORK_INL_H
#undef PUNCTUATE_BOX_PUSH_NETWORK_INL_H
#else
#define PUNCTUATE_BOX_PUSH_NETWORK_INL_H
#endif

#include <hwy/highway.h>

#include <numbers>
#include <type_traits>
#include <utility>

#include "tasks/box_push/network.h"
#include "tasks/box_push/sense-inl.h"
#include "tasks/box_push/shapes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

struct Scenes {
  Points robot;
  Points facing;
  Points box;
  Points axis;
};

// From the box's centre to where it is wanted.
HWY_INLINE Points WayToGoal(const KernelArena& arena, Points box) {
  const Goal& aim = arena.aim;
  if (aim.IsWall()) return ClosestAxis(box) * Max(All(aim.reach) - Farthest(box), All(1e-3F));
  const auto way = [&](Reals at, float low, float high) HWY_ATTR {
    const Reals side = aim.mirrored ? at : All(1);
    return FlipBy(Min(Max(FlipBy(at, side), All(low)), All(high)), side) - at;
  };
  return {way(box.x, aim.left, aim.right), way(box.y, aim.bottom, aim.top)};
}

// The turning that has been decided and that the scene does not show yet, from -1 (all right) to 1.
HWY_INLINE Reals PendingTurn(const Arena& arena, Wholes decisions) {
  // One more for the wheels' lag.
  const int pending = arena.sight.delay + 1;
  const auto count = [&](Action action) HWY_ATTR {
    const uint32_t bits = (0x55555555U >> (32 - 2 * pending)) * static_cast<uint32_t>(action);
    return BitCast(kWhole,
                   PopulationCount(And(BitCast(kUnsigned, decisions), Set(kUnsigned, bits))));
  };
  return ConvertTo(kReal, count(Action::kLeft) - count(Action::kRight)) *
         All(1.0F / static_cast<float>(pending));
}

struct Inputs {
  Reals values[kNetworkInputs];
};

// Lengths are in sides of the box, so that one network suits any scale.
HWY_INLINE Inputs MakeInputs(const KernelArena& arena, const Scenes& seen, Flags box_seen,
                             Flags wall_seen, Wholes decisions) {
  const Reals per_side = All(0.5F / arena.box_half_side);
  const Points to_box = (seen.box - seen.robot) * per_side;
  const Points to_goal = WayToGoal(arena, seen.box) * per_side;
  const Reals goal_distance = Sqrt(LengthSquared(to_goal));
  const Points goal_way = to_goal * (All(1) / goal_distance);
  const Reals box_distance = Sqrt(LengthSquared(to_box));
  const Points box_way = to_box * (All(1) / box_distance);
  // The way in which a square push on the best side moves the box.
  const Points push_way = OutOf(seen.axis, ClosestAxis(Into(seen.axis, goal_way)));
  // To the nearest wall, and 0 from half a side away.
  const Reals wall_gap = (All(arena.half_side) - Farthest(seen.robot)) * per_side;
  const Points wall_way =
      ClosestAxis(seen.robot) * Max(NegMulAdd(wall_gap, All(4), All(2)), Zero(kReal));
  const Points box = Into(seen.facing, box_way);
  const Points goal = Into(seen.facing, goal_way);
  const Points push = Into(seen.facing, push_way);
  const Points wall = Into(seen.facing, wall_way);
  const Points behind = Into(goal_way, box_way);
  const Reals reach = Farthest(seen.box) + SquareExtent(arena.box_half_side, seen.axis);
  const Reals leeway = (All(std::min(arena.reach_limit, arena.half_side)) - reach) * per_side;
  return {{box.x, box.y, goal.x, goal.y, push.x, push.y, wall.x, wall.y, behind.x, behind.y,
           Cross(push_way, to_box), Cross(push_way, goal_way), box_distance - All(1),
           goal_distance - All(0.5F), NegMulAdd(leeway, All(2), All(1)),
           IfThenElseZero(box_seen, All(1)), IfThenElseZero(wall_seen, All(1)),
           PendingTurn(arena, decisions)}};
}

// The Pade approximant of degrees 7 and 6, which is within 1e-4.
HWY_INLINE Reals Tanh(Reals value) {
  const Reals x = Within(value, All(4.97F));
  const Reals square = x * x;
  const Reals above = MulAdd(MulAdd(square + All(378), square, All(17325)), square, All(135135));
  const Reals below =
      MulAdd(MulAdd(MulAdd(square, All(28), All(3150)), square, All(62370)), square, All(135135));
  return x * above / below;
}

struct Turns {
  Flags left;
  Flags right;
};

// The first layer is most of the work, so its inputs stay in registers unless it has a clock too.
HWY_INLINE Turns RunLayers(LaneNetworks& networks, const Inputs& inputs, ptrdiff_t first) {
  using Row = LaneNetworks::Row;
  const ptrdiff_t lane = first % LaneNetworks::kGroup;
  const auto at = [&](const Row* row) HWY_ATTR { return Load(kReal, row->lanes + lane); };
  const auto put = [&](Row* row, Reals value) HWY_ATTR { Store(value, kReal, row->lanes + lane); };
  Row* const edges = networks.RowsOf(first);
  Row* number = edges + 2;
  Row* values = networks.values.data();
  Row* next = values + networks.values.size() / 2;
  Reals sum = Zero(kReal);
  const auto run_layer = [&](int units, auto width, const auto& input) HWY_ATTR {
    const int count = width;
    for (int unit = 0; unit < units; ++unit, number += count + 1) {
      // Two sums, so that each product waits half as long.
      Reals sums[2] = {at(number + count), Zero(kReal)};
#pragma GCC unroll 18
      for (int i = 0; i < count; ++i) sums[i % 2] = MulAdd(at(number + i), input(i), sums[i % 2]);
      sum = sums[0] + sums[1];
      put(next + unit, Tanh(sum));
    }
    std::swap(values, next);
  };

  const std::vector<int>& units = networks.units;
  size_t layer = 1;
  if (units[0] == kNetworkInputs) {
    run_layer(units[layer++], std::integral_constant<int, kNetworkInputs>(),
              [&](int i) HWY_ATTR { return inputs.values[i]; });
  } else {
#pragma GCC unroll 18
    for (int i = 0; i < kNetworkInputs; ++i) put(values + i, inputs.values[i]);
    for (int i = kNetworkInputs; i < units[0]; i += 2, number += 4) {
      const Points phase{at(number), at(number + 1)};
      put(values + i, phase.y);
      put(values + i + 1, phase.x);
      const Points later = Rotated(phase, {at(number + 2), at(number + 3)});
      put(number, later.x);
      put(number + 1, later.y);
    }
  }
  for (; layer < units.size(); ++layer) {
    run_layer(units[layer], units[layer - 1], [&](int i) HWY_ATTR { return at(values + i); });
  }
  return {sum > at(edges), sum < at(edges + 1)};
}

// The camera's noise on the box as well as on the robot is put on the robot alone, since a network
// mostly sees their difference.
HWY_INLINE Scenes Blurred(const Arena& arena, Slice s) {
  // A signed 32-bit draw times this has a standard deviation of 1.
  constexpr float kUnit = std::numbers::sqrt3_v<float> * 0x1p-31F;
  const Reals position = All(kUnit * std::numbers::sqrt2_v<float> * arena.sight.position_noise);
  const Reals heading = All(kUnit * arena.sight.heading_noise);
  const Points shift{ConvertTo(kReal, s.Draw<1>()), ConvertTo(kReal, s.Draw<2>())};
  return {s.Pair(kRobotX) + shift * position,
          OutOf(s.Pair(kRobotCos), {All(1), ConvertTo(kReal, s.Draw<3>()) * heading}),
          s.Pair(kBoxX), s.Pair(kBoxCos)};
}

// Replaces kAction with the one that the network chose some ticks ago, as Pilot does.
HWY_INLINE void DecideByNetwork(const KernelArena& arena, Lanes& lanes, LaneNetworks& networks,
                                int count) {
  // The camera's noise follows neither the sonars' nor the wheels'.
  ForAll<NextRandom>(arena, lanes, count);
  const Wholes dropout = Set(kWhole, Threshold(arena.sight.dropout_rate));
  for (ptrdiff_t first = 0; first < count; first += kWidth) {
    const Slice s{lanes, first};
    const Wholes decisions = s[kDecisions];
    const Inputs inputs = MakeInputs(arena, Blurred(arena, s), AsFlags(s[kBoxSeen]),
                                     AsFlags(s[kWallSeen]), decisions);
    const Turns turns = RunLayers(networks, inputs, first);
    const auto where = [&](Flags flags, Action action) HWY_ATTR {
      return And(AsWholes(flags), Set(kWhole, static_cast<int32_t>(action)));
    };
    const Wholes fresh = Or(where(turns.left, Action::kLeft), where(turns.right, Action::kRight));
    const Wholes chosen = IfThenElse(s.Draw<0>() < dropout, And(decisions, Set(kWhole, 3)), fresh);
    s.Put(kDecisions, Or(hn::ShiftLeft<2>(decisions), chosen));
    s.Put(kAction, And(ShiftRightSame(s[kDecisions], 2 * arena.sight.delay), Set(kWhole, 3)));
  }
  ForAll<NextRandom>(arena, lanes, count);
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
