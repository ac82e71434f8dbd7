#include "tasks/box_push/lane_pool.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace punctuate::box_push {
namespace {

// Claiming a few jobs at once keeps threads off each other's cache lines.
constexpr size_t kJobsPerClaim = 6;

bool IsWatched(const Plan& plan) { return plan.want_trace || !plan.script.empty(); }

}  // namespace

LanePool::LanePool(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
                   std::atomic<size_t>& next_job)
    : arena_(arena), jobs_(jobs), plays_(plays), next_job_(next_job) {
  if (!jobs.empty() && !jobs[0].plan->network.units.empty()) {
    const Network& first = jobs[0].plan->network;
    networks_.units = first.units;
    networks_.size = std::ssize(first.numbers);
    networks_.numbers.resize(first.numbers.size() * kLanes / LaneNetworks::kGroup);
    networks_.values.resize(size_t{2} * std::ranges::max(first.units));
  }
  whole_[kDecisions] = kFirstDecisions;
  // More networks than this would overflow the first cache.
  const int lanes = networks_.units.empty() ? kLanes : 64;
  while (busy_ < lanes && Load(busy_)) ++busy_;
}

void LanePool::LoadTrial(const Job& job) {
  if (job.plan != loaded_.plan) {
    whole_[kTicksLeft] = job.plan->ticks;
    std::fill_n(&whole_[kActionTable], 4, 0);
#pragma GCC unroll 9
    for (uint8_t section = 0; section < kSections; ++section) {
      const uint8_t rules_on = job.plan->rules.RulesOn(section);
#pragma GCC unroll 4
      for (int seen = 0; seen < 4; ++seen) {
        const Action action = Rules::FirstToFire(rules_on, (seen & 1) != 0, (seen & 2) != 0);
        whole_[kActionTable + seen] |= static_cast<int32_t>(action) << 2 * section;
      }
    }
  }
  if (job.abilities != loaded_.abilities) {
    const Abilities& abilities = *job.abilities;
    // A signed 32-bit draw times this has a standard deviation of one tick.
    constexpr float kNoiseScale = std::numbers::sqrt3_v<float> * 0x1p-31F * kTickSeconds;
    for (int action = 0; action < kActions; ++action) {
      const Motion& motion = abilities.motions[action];
      real_[kStep + action] = motion.speed * kTickSeconds;
      real_[kTurn + action] = motion.turn_rate * kTickSeconds;
      real_[kStepNoise + action] = motion.speed_noise * kNoiseScale;
      real_[kTurnNoise + action] = motion.turn_noise * kNoiseScale;
    }

    real_[kWallRange] = abilities.wall_range;
    real_[kBeamCos] = std::cos(abilities.beam_width / 2);
    // Above 0, or a beam of no width would also look straight behind.
    real_[kBeamSin] = std::max(std::sin(abilities.beam_width / 2), 1e-9F);
    const float box_range = abilities.box_range;
    real_[kBoxRangeSquared] = box_range * box_range;
    real_[kBoxEdgeAhead] = real_[kBeamCos] * box_range / 2;
    real_[kBoxEdgeAside] = real_[kBeamSin] * box_range / 2;
    real_[kSquareness] = std::cos(abilities.steepest_echo + abilities.beam_width / 2);
    whole_[kBoxAsWall] = Threshold(1 - abilities.box_as_wall_rate);
    real_[kLag] = std::min(abilities.response_lag / kTickSeconds, 1.0F);
    real_[kLongerLag] = abilities.response_lag / kTickSeconds - real_[kLag];
    real_[kGrip] = 1 - abilities.push_slip;
    real_[kFriction] = abilities.push_friction;
    whole_[kBoxMiss] = Threshold(abilities.box_miss_rate);
    whole_[kWallMiss] = Threshold(abilities.wall_miss_rate);

    Effects& effects = lanes_.effects;
    effects.slant |= real_[kSquareness] > 0;
    // With a margin for rounding.
    effects.far_walls |= abilities.wall_range > 0.99F * arena_.half_side;
    effects.mistakes |= abilities.box_as_wall_rate > 0;
    effects.lag_or_slip |= abilities.response_lag > 0 || abilities.push_slip > 0;
  }
  loaded_ = job;
}

bool LanePool::Load(int lane) {
  if (claimed_begin_ == claimed_end_) {
    claimed_begin_ = std::min(next_job_.fetch_add(kJobsPerClaim), jobs_.size());
    claimed_end_ = std::min(claimed_begin_ + kJobsPerClaim, jobs_.size());
    if (claimed_begin_ == claimed_end_) return false;
  }
  const size_t index = claimed_begin_++;
  const Job& job = jobs_[index];
  LoadTrial(job);
  watched_ += IsWatched(*job.plan) ? 1 : 0;

  Random random(job.seed);
  Play& play = plays_[index];
  play.start = job.plan->start ? *job.plan->start : arena_.Place(random);
  play.trace.clear();
  const auto put = [&](RealRow row, const Frame& frame) {
    real_[row] = frame.x;
    real_[row + 1] = frame.y;
    real_[row + 2] = frame.cos;
    real_[row + 3] = frame.sin;
  };
  const Frame box = play.start.box;
  put(kRobotX, play.start.robot);
  put(kBoxX, box);
  const float distance = arena_.DistanceToBox(play.start.robot, box);
  real_[kBoxDistanceSquared] = distance * distance;
  real_[kGap] = distance - arena_.robot_half_side;
  whole_[kBoxMayChange] = -1;
  whole_[kJob] = static_cast<int32_t>(index);
  // Xorshift never leaves 0.
  whole_[kRandom] = static_cast<int32_t>(random.Bits() | 1);
#pragma GCC unroll 64
  for (int row = 0; row < kLastingRealRows; ++row) lanes_.real[row][lane] = real_[row];
#pragma GCC unroll 64
  for (int row = 0; row < kLastingWholeRows; ++row) lanes_.whole[row][lane] = whole_[row];
  for (ptrdiff_t i = 0; i < networks_.size; ++i) {
    networks_.Number(lane, i) = job.plan->network.numbers[i];
  }
  return true;
}

void LanePool::Retire(LaneSet over) {
  // From the top down, so that a lane moved down to close a hole is never itself over.
  while (over != 0) {
    const int lane = HighestOf(over);
    over ^= LaneSet{1} << lane;
    const int index = lanes_.whole[kJob][lane];
    const Plan& plan = *jobs_[index].plan;
    Play& play = plays_[index];
    play.completed = lanes_.whole[kCompleted][lane] != 0;
    play.ticks = plan.ticks - lanes_.whole[kTicksLeft][lane];
    play.forward_ticks = lanes_.whole[kForwardTicks][lane];
    play.right_ticks = lanes_.whole[kRightTicks][lane];
    play.near_box_ticks = lanes_.whole[kNearBoxTicks][lane];
    play.end = SceneOf(lane, plan.want_end_headings);
    watched_ -= IsWatched(plan) ? 1 : 0;
    if (!Load(lane)) Swap(lane, --busy_);
  }
}

void LanePool::Exchange(LaneSet these, LaneSet those) {
  for (; these != 0; these &= these - 1, those &= those - 1) {
    Swap(LowestOf(these), LowestOf(those));
  }
}

void LanePool::Swap(int one, int other) {
#pragma GCC unroll 64
  for (int row = 0; row < kCarriedRealRows; ++row)
    std::swap(lanes_.real[row][one], lanes_.real[row][other]);
#pragma GCC unroll 64
  for (int row = 0; row < kLastingWholeRows; ++row)
    std::swap(lanes_.whole[row][one], lanes_.whole[row][other]);
  for (ptrdiff_t i = 0; i < networks_.size; ++i) {
    std::swap(networks_.Number(one, i), networks_.Number(other, i));
  }
}

void LanePool::WatchLanes() {
  for (int lane = 0; lane < busy_; ++lane) {
    const int index = lanes_.whole[kJob][lane];
    const Plan& plan = *jobs_[index].plan;
    int32_t& action = lanes_.whole[kAction][lane];
    if (!plan.script.empty()) {
      action = static_cast<int32_t>(plan.script[plan.ticks - lanes_.whole[kTicksLeft][lane]]);
    }
    if (!plan.want_trace) continue;
    const Scene scene = SceneOf(lane, true);
    plays_[index].trace.push_back(
        {scene, arena_.SectionOf(scene.robot), lanes_.whole[kBoxSeen][lane] != 0,
         lanes_.whole[kWallSeen][lane] != 0, static_cast<Action>(action)});
  }
}

Scene LanePool::SceneOf(int lane, bool with_headings) const {
  const auto pose = [&](int row) {
    return Pose{
        lanes_.real[row][lane], lanes_.real[row + 1][lane],
        with_headings ? std::atan2(lanes_.real[row + 3][lane], lanes_.real[row + 2][lane]) : 0};
  };
  return {pose(kRobotX), pose(kBoxX)};
}

}  // namespace punctuate::box_push
