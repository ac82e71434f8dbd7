// The kernel's working memory: one episode in each lane, and one array for each quantity.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace punctuate::box_push {

// Seven vectors even with AVX-512, so that the processor has independent work while each waits for
// its own results.
constexpr int kLanes = 112;

// A bit for each lane.
using LaneSet = __uint128_t;

constexpr LaneSet FirstLanes(int count) { return (LaneSet{1} << count) - 1; }

constexpr int CountOf(LaneSet lanes) {
  return std::popcount(static_cast<uint64_t>(lanes)) +
         std::popcount(static_cast<uint64_t>(lanes >> 64));
}

// Of a set that is not empty.
constexpr int LowestOf(LaneSet lanes) {
  const auto low = static_cast<uint64_t>(lanes);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<uint64_t>(lanes >> 64));
}
constexpr int HighestOf(LaneSet lanes) {
  const auto high = static_cast<uint64_t>(lanes >> 64);
  return high != 0 ? 127 - std::countl_zero(high)
                   : 63 - std::countl_zero(static_cast<uint64_t>(lanes));
}

// The signed 32-bit value that a uniform draw falls below with this chance.
constexpr int32_t Threshold(double chance) {
  return static_cast<int32_t>(std::min(chance * 0x1p32 - 0x1p31, 0x1p31 - 1));
}

enum RealRow : uint8_t {
  // Headings are kept as cosine and sine.
  kRobotX,
  kRobotY,
  kRobotCos,
  kRobotSin,
  kBoxX,
  kBoxY,
  kBoxCos,
  kBoxSin,
  // From the robot's centre, as the last move left it.
  kBoxDistanceSquared,
  // Between a square robot and the box, at the same moment.
  kGap,
  // What the last tick asked of the wheels, and the one before it.
  kLastStep,
  kLastTurn,
  kEarlierStep,
  kEarlierTurn,

  // Abilities. The first four have a row for each action, scaled to one tick.
  kStep,
  kTurn = kStep + 3,
  kStepNoise = kTurn + 3,
  kTurnNoise = kStepNoise + 3,
  kBoxRangeSquared = kTurnNoise + 3,
  // Half of the left edge of the box sonar's beam, in the robot's frame.
  kBoxEdgeAhead,
  kBoxEdgeAside,
  kWallRange,
  kBeamCos,
  kBeamSin,
  // The cosine of the most that the robot may face off a surface's normal and still hear it.
  kSquareness,
  // The share of a tick for which the wheels still obey the tick before, and the one before that.
  kLag,
  kLongerLag,
  kGrip,
  kFriction,
  kLastingRealRows,

  // Handed from driving to pushing, so they go along when an episode changes lanes.
  kMovedX = kLastingRealRows,
  kMovedY,
  kTurned,
  kNormalX,
  kNormalY,
  kNormalLever,
  kTangentLever,
  kCarriedRealRows,

  // Handed from one stage to the next.
  // The sonar, and later the robot's centre, in the box's frame.
  kLocalX = kCarriedRealRows,
  kLocalY,
  kLocalCos,
  kLocalSin,
  // The box's nearest point, in the sonar's frame.
  kBoxAhead,
  kBoxAside,
  kStepNow,
  kTurnNow,
  kDepth,
  kSlide,
  kNormalPush,
  kTangentPush,
  kBoxTurn,
  kOldBoxX,
  kOldBoxY,
  kOldBoxCos,
  kOldBoxSin,
  kRealRows
};

// Flags are all ones or all zeros.
enum WholeRow : uint8_t {
  kJob,
  kRandom,
  kTicksLeft,
  kForwardTicks,
  kRightTicks,
  kNearBoxTicks,
  kCompleted,
  // The next tick may move the box, or decide the episode, even if the robot keeps clear.
  kBoxMayChange,
  // A sonar misses when its draw is below these.
  kBoxMiss,
  kWallMiss,
  // A near box is taken for a wall when its draw is above this.
  kBoxAsWall,
  // A network's latest actions, two bits each, with the newest lowest.
  kDecisions,
  // Two bits for each section. There is a row for each of: nothing, box, wall, both.
  kActionTable,
  kLastingWholeRows = kActionTable + 4,

  // Handed from one stage to the next.
  kBoxSeen = kLastingWholeRows,
  kWallSeen,
  kAction,
  kWholeRows
};

// Parts of the model that many robots lack. Each has no effect on such a robot, so a tick leaves it
// out until some lane needs it.
struct Effects {
  // A box can be too slanted to hear.
  bool slant = false;
  // The wall sonar reaches across the arena's centre.
  bool far_walls = false;
  // A near box can pass for a wall.
  bool mistakes = false;
  bool lag_or_slip = false;
};

// The networks of all lanes, which have one shape.
struct LaneNetworks {
  // A number for each lane of a group. A group's rows lie together, and stream through the cache.
  static constexpr int kGroup = 16;
  struct alignas(64) Row {
    float lanes[kGroup];
  };

  // The rows of a lane's group.
  Row* RowsOf(ptrdiff_t lane) { return &numbers[lane / kGroup * size]; }
  float& Number(int lane, ptrdiff_t index) { return RowsOf(lane)[index].lanes[lane % kGroup]; }

  // As in Network. Empty if the controllers are rule tables.
  std::vector<int> units;
  // The numbers in one network.
  ptrdiff_t size = 0;
  std::vector<Row> numbers;
  // Room for one vector's values in two layers.
  std::vector<Row> values;
};

struct alignas(64) Lanes {
  float real[kRealRows][kLanes];
  int32_t whole[kWholeRows][kLanes];
  Effects effects;
};

}  // namespace punctuate::box_push
