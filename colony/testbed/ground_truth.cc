#include "colony/testbed/ground_truth.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "executor/robots/arduino/link/messages.h"
#include "tasks/box_push/episode.h"

namespace punctuate::colony {
namespace {

using box_push::kTickSeconds;
using box_push::Pose;
using box_push::Verdict;

constexpr size_t kRememberedSteps = static_cast<size_t>(300 / EmulatedRig::kStepSeconds);
// Twice the camera's promised accuracy. A box this near a line may be judged either way.
constexpr float kMarginMetres = 0.01F;
constexpr int kTicksPerFit = 50;

double Turn(double from, double to) { return std::remainder(to - from, 2 * std::numbers::pi); }

// The dot product of two moves from `origin`, with a turn counted as the travel of a wheel.
double Dot(const Pose& origin, const Pose& a, const Pose& b) {
  constexpr double kLever = 0.1;
  return (a.x - origin.x) * (b.x - origin.x) + (a.y - origin.y) * (b.y - origin.y) +
         kLever * kLever * Turn(origin.heading, a.heading) * Turn(origin.heading, b.heading);
}

// How many of four places around the box's own get this verdict.
int CountVerdicts(const box_push::Arena& arena, const Pose& box, Verdict verdict) {
  int count = 0;
  for (const float dx : {-kMarginMetres, kMarginMetres}) {
    for (const float dy : {-kMarginMetres, kMarginMetres}) {
      count += arena.Judge(Pose{box.x + dx, box.y + dy, box.heading}) == verdict ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

GroundTruth::GroundTruth(EmulatedRig* rig) : rig_(rig) {
  rig->WatchBoardOutput([this](uint8_t byte, double time) { TakeBoardByte(byte, time); });
}

void GroundTruth::Record() {
  if (std::exchange(recorded_until_, rig_->now()) == rig_->now()) return;
  scenes_.push_back(rig_->scene());
  if (scenes_.size() > kRememberedSteps) scenes_.pop_front();
}

void GroundTruth::TakeBoardByte(uint8_t byte, double time) {
  wire::Report report{};
  if (reader_.Take(byte) && reader_.Holds(&report) && report.tick_count > 0) {
    if (const std::pair<int, int> order(+report.session, +report.order); order != order_) {
      order_ = order;
      ++episodes_;
      tick_times_.clear();
      actions_.clear();
    }
    for (int i = ticks() - report.first_tick; i < report.tick_count; ++i) {
      const uint16_t age_ms = report.time_ms - report.ticks[i].time_ms;
      tick_times_.push_back(frame_began_ - age_ms / 1000.0);
      actions_.push_back(+report.ticks[i].action);
    }
  }
  if (byte == wire::kFlag) frame_began_ = time;
}

box_push::Scene GroundTruth::SceneAt(double time) const {
  const auto steps_ago = std::lround((recorded_until_ - time) / EmulatedRig::kStepSeconds);
  return scenes_.at(scenes_.size() - 1 - std::max(steps_ago, 0L));
}

Audit GroundTruth::Check(const v1::Episode& episode, int length) const {
  if (episode.steps() == 0 || static_cast<int>(episode.steps()) > ticks()) {
    return {.wrong = absl::StrCat("it claims ", episode.steps(), " ticks of ", ticks())};
  }
  Audit audit{.wrong = CheckScore(episode, length), .worst_lag_seconds = WorstLag(episode)};
  const box_push::Arena& arena = rig_->arena();
  const auto [robot, box] = SceneAt(tick_times_.front());
  audit.fair_start =
      std::max(std::abs(box.x), std::abs(box.y)) <= arena.start_half_side + kMarginMetres &&
      arena.DistanceToBox(robot, box) > arena.robot_half_side;
  const Pose end = SceneAt(tick_times_.back()).box;
  audit.box_travel = std::hypot(end.x - box.x, end.y - box.y);
  for (int i = 1; i < ticks(); ++i) {
    const double error = std::remainder(tick_times_[i] - tick_times_[0], 0.1);
    audit.worst_tick_error_seconds = std::max(audit.worst_tick_error_seconds, std::abs(error));
    audit.holds += tick_times_[i] - tick_times_[i - 1] > 1.5 * kTickSeconds ? 1 : 0;
  }
  return audit;
}

std::string GroundTruth::CheckScore(const v1::Episode& episode, int length) const {
  const box_push::Arena& arena = rig_->arena();
  const int steps = static_cast<int>(episode.steps());
  const auto after = [&](int tick) { return SceneAt(tick_times_[tick] + kTickSeconds); };
  const auto votes = [&](int tick, Verdict verdict) {
    return CountVerdicts(arena, after(tick).box, verdict);
  };
  const bool completed = episode.score() == 1;
  for (int tick = 0; tick < steps; ++tick) {
    if (votes(tick, completed ? Verdict::kFailed : Verdict::kCompleted) == 4) {
      return absl::StrCat("scored ", episode.score(), ", but tick ", tick, " decided otherwise");
    }
    if (votes(tick, completed ? Verdict::kCompleted : Verdict::kFailed) > 0) return "";
  }
  if (completed) return "scored 1, but the box never reached the goal";
  if (steps == length) return "";
  // The executor may spare the servos of a robot that has long been stuck.
  const Pose last = after(steps - 1).robot;
  const Pose earlier = after(std::max(steps - 1 - kTicksPerFit, 0)).robot;
  const bool stuck = steps > kTicksPerFit && Dot(last, earlier, earlier) < 0.03 * 0.03;
  return stuck ? "" : absl::StrCat("scored 0 after ", steps, " ticks, while still undecided");
}

// The lag is the least-squares fit of each pose's error to the robot's true velocity.
double GroundTruth::WorstLag(const v1::Episode& episode) const {
  constexpr double kSpan = 0.02;
  // A tenth of what a robot at full speed gathers.
  constexpr double kLeastMotion = 0.1 * kTicksPerFit * 0.17 * 0.17;
  const int columns = box_push::DescribeTask(rig_->arena()).trace_channels_size();
  double worst = 0;
  for (int first = 0; first + kTicksPerFit <= static_cast<int>(episode.steps());
       first += kTicksPerFit) {
    double along = 0;
    double motion = 0;
    for (int tick = first; tick < first + kTicksPerFit; ++tick) {
      const float* row = &episode.trace().values().at(tick * columns);
      const Pose traced = {row[1], row[2], row[3]};
      if (std::isnan(traced.x)) continue;
      const Pose truth = SceneAt(tick_times_[tick]).robot;
      const Pose before = SceneAt(tick_times_[tick] - kSpan / 2).robot;
      const Pose after = SceneAt(tick_times_[tick] + kSpan / 2).robot;
      along += (Dot(truth, traced, after) - Dot(truth, traced, before)) / kSpan;
      motion += Dot(before, after, after) / (kSpan * kSpan);
    }
    if (motion >= kLeastMotion) worst = std::max(worst, std::abs(along / motion));
  }
  return worst;
}

}  // namespace punctuate::colony
