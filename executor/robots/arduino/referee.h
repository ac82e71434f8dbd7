#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "executor/robots/arduino/link/board.h"
#include "executor/robots/arduino/reset/motion.h"
#include "executor/robots/shared/frame.h"
#include "tasks/box_push/play.h"

namespace punctuate::arduino {

// One body's poses over time.
class Trail {
 public:
  // Ignores a pose that is not later than the last.
  void Add(double time, const Pose& pose);

  // Between the two poses around `time`, or else the nearest. The trail must not be empty.
  Pose At(double time) const;
  // The same, but NaN if no frame was taken close to `time`.
  Pose SeenAt(double time) const;

  double last_time() const { return points_.back().time; }

 private:
  struct Entry {
    double time;
    Pose pose;
  };
  std::vector<Entry>::const_iterator After(double time) const;

  std::vector<Entry> points_;
};

// Judges one episode from the board's ticks and the camera's frames, which arrive apart and late.
// It only computes.
class Referee {
 public:
  // `start` shows the arena at rest before the first tick. `longest_gap` and `stall_time` are as in
  // the rig file.
  Referee(const Arena& arena, int ticks, const Sighting& start, double longest_gap,
          double stall_time);

  // Each fails with the cause, if the episode has become void.
  absl::Status Add(const Frame& frame);
  absl::Status Add(const BoardTick& tick);

  // Nothing that the robot does from now on counts.
  bool over() const { return verdict_ != box_push::Verdict::kPlaying || ended_; }
  // The episode ended with the robot not moving as told. Either it is blocked or its wheels are
  // dead.
  bool stalled() const;
  // The ticks whose poses are known.
  int seen_ticks() const { return static_cast<int>(judged_); }
  box_push::Tick TickAt(int index) const;
  // The time up to which both bodies have been seen, and the best guess of the scene at any time.
  double seen_until() const { return std::min(robot_.last_time(), box_.last_time()); }
  Scene SceneAt(double time) const { return {robot_.At(time), box_.At(time)}; }

  // Call it once the episode is over and a frame of the robot at rest has been added. Fails if that
  // frame belies the verdict.
  absl::StatusOr<box_push::Play> Finish(bool want_trace) const;

 private:
  absl::Status Judge();
  void WatchForStall(size_t index);

  const Arena arena_;
  const size_t length_;
  const double longest_gap_;
  const double stall_time_;
  Trail robot_;
  Trail box_;
  std::string problem_;
  std::vector<BoardTick> ticks_;
  // Ticks that have been judged, which are all that count once the episode is over.
  size_t judged_ = 0;
  box_push::Verdict verdict_ = box_push::Verdict::kPlaying;
  bool ended_ = false;
  // The ticks at which the robot last moved, and at which its action last changed.
  size_t moved_ = 0;
  size_t changed_ = 0;
};

}  // namespace punctuate::arduino
