#include "executor/robots/arduino/referee.h"

#include <absl/strings/str_format.h>

#include <limits>

namespace punctuate::arduino {
namespace {

using box_push::kTickSeconds;
using box_push::Verdict;

// Over half the time between frames at 10 Hz, and under the whole.
constexpr double kCloseFrameSeconds = 0.075;
constexpr float kVisibleMove = 0.015F;
// How far the box at rest may be from the line that it was seen to cross.
constexpr float kVerdictSlack = 0.02F;

}  // namespace

void Trail::Add(double time, const Pose& pose) {
  if (points_.empty() || time > last_time()) points_.push_back({time, pose});
}

std::vector<Trail::Entry>::const_iterator Trail::After(double time) const {
  return std::ranges::upper_bound(points_, time, {}, &Entry::time);
}

Pose Trail::At(double time) const {
  const auto after = After(time);
  if (after == points_.begin()) return points_.front().pose;
  if (after == points_.end()) return points_.back().pose;
  const Entry& before = *(after - 1);
  const auto share = static_cast<float>((time - before.time) / (after->time - before.time));
  const Pose& from = before.pose;
  const Pose& to = after->pose;
  return {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share),
          Wrap(from.heading + share * Wrap(to.heading - from.heading))};
}

Pose Trail::SeenAt(double time) const {
  constexpr float kUnseen = std::numeric_limits<float>::quiet_NaN();
  const auto next = After(time - kCloseFrameSeconds);
  const bool seen = next != points_.end() && next->time < time + kCloseFrameSeconds;
  return seen ? At(time) : Pose{kUnseen, kUnseen, kUnseen};
}

Referee::Referee(const Arena& arena, int ticks, const Sighting& start, double longest_gap,
                 double stall_time)
    : arena_(arena), length_(ticks), longest_gap_(longest_gap), stall_time_(stall_time) {
  robot_.Add(start.time, start.scene.robot);
  box_.Add(start.time, start.scene.box);
}

absl::Status Referee::Add(const Frame& frame) {
  if (!frame.problem.empty()) problem_ = frame.problem;
  const double gap = frame.time - seen_until();
  if (gap > longest_gap_ && !over()) {
    return absl::AbortedError(absl::StrFormat("the camera lost track for %.1f s: %s", gap,
                                              problem_.empty() ? "it sent no frames" : problem_));
  }
  if (frame.robot) robot_.Add(frame.time, *frame.robot);
  if (frame.box) box_.Add(frame.time, *frame.box);
  if (frame.robot && frame.box) problem_.clear();
  return Judge();
}

absl::Status Referee::Add(const BoardTick& tick) {
  ticks_.push_back(tick);
  return Judge();
}

// Like the model, it judges the box as it stands at the end of each tick.
absl::Status Referee::Judge() {
  while (!over() && judged_ < ticks_.size()) {
    const double start = ticks_[judged_].time;
    const double end = start + kTickSeconds;
    if (seen_until() <= start) break;
    if (judged_ == 0 && arena_.Judge(box_.At(start)) != Verdict::kPlaying) {
      return absl::AbortedError("the box was moved just before the episode began");
    }
    // A box that is already over a line need not wait for the tick's end, so the robot stops
    // sooner.
    verdict_ = arena_.Judge(box_.At(end));
    if (seen_until() < end && verdict_ == Verdict::kPlaying) break;
    WatchForStall(judged_++);
    ended_ = ended_ || judged_ == length_;
  }
  return absl::OkStatus();
}

void Referee::WatchForStall(size_t index) {
  const BoardTick& tick = ticks_[index];
  if (Displacement(robot_.At(ticks_[moved_].time), robot_.At(tick.time + kTickSeconds),
                   arena_.robot_half_side) > kVisibleMove) {
    moved_ = index;
  }
  if (tick.action != ticks_[changed_].action) changed_ = index;
  const double still = static_cast<double>(index - std::max(moved_, changed_)) * kTickSeconds;
  ended_ = stall_time_ > 0 && still >= stall_time_;
}

bool Referee::stalled() const {
  constexpr size_t kStillTicks = 8;
  return verdict_ == Verdict::kPlaying && (judged_ < length_ || judged_ > moved_ + kStillTicks);
}

box_push::Tick Referee::TickAt(int index) const {
  const BoardTick& tick = ticks_[index];
  return {{robot_.SeenAt(tick.time), box_.SeenAt(tick.time)},
          tick.section,
          tick.box_seen,
          tick.wall_seen,
          tick.action};
}

absl::StatusOr<box_push::Play> Referee::Finish(bool want_trace) const {
  const Pose at_rest = box_.At(box_.last_time());
  if ((verdict_ == Verdict::kCompleted && arena_.DistanceToGoal(at_rest) > kVerdictSlack) ||
      (verdict_ == Verdict::kFailed &&
       arena_.Reach(at_rest) < arena_.reach_limit - kVerdictSlack)) {
    return absl::AbortedError("the camera saw the box end the episode, and then elsewhere");
  }
  box_push::Play play;
  play.completed = verdict_ == Verdict::kCompleted;
  play.start = SceneAt(ticks_.front().time);
  play.end = SceneAt(ticks_[judged_ - 1].time + kTickSeconds);
  for (int i = 0; i < seen_ticks(); ++i) {
    box_push::Tick tick = TickAt(i);
    if (want_trace) play.trace.push_back(tick);
    // The measurements go by the best guess, also where the trace has no pose.
    tick.scene = SceneAt(ticks_[i].time);
    play.Record(arena_, tick, /*keep_trace=*/false);
  }
  // The robot stood still before the first tick, so the start is always known.
  if (want_trace) play.trace.front().scene = play.start;
  return play;
}

}  // namespace punctuate::arduino
