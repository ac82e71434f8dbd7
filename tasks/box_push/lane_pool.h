#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "tasks/box_push/kernel.h"
#include "tasks/box_push/lanes.h"

namespace punctuate::box_push {

// Keeps one thread's lanes full: loads jobs into them, and takes finished episodes out. The busy
// lanes are always the first ones.
class LanePool {
 public:
  LanePool(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
           std::atomic<size_t>& next_job);

  Lanes& lanes() { return lanes_; }
  LaneNetworks& networks() { return networks_; }
  int busy() const { return busy_; }

  // Between deciding and acting: applies scripts, and records traces.
  void AfterDeciding() {
    if (watched_ > 0) WatchLanes();
  }
  // Between driving and pushing: moves these episodes into as few of the first vectors as will hold
  // them. Returns the number of busy lanes in those vectors.
  int Gather(LaneSet wanted, int vector_width) {
    const int front = (CountOf(wanted) + vector_width - 1) / vector_width * vector_width;
    const LaneSet strays = wanted & ~FirstLanes(front);
    if (strays != 0) Exchange(strays, ~wanted);
    return std::min(front, busy_);
  }
  // Takes the results of these lanes, and refills them.
  void Retire(LaneSet over);

 private:
  bool Load(int lane);
  void LoadTrial(const Job& job);
  // Swaps each of `these` with one of the first of `those`.
  void Exchange(LaneSet these, LaneSet those);
  void Swap(int one, int other);
  void WatchLanes();
  Scene SceneOf(int lane, bool with_headings) const;

  Lanes lanes_{};
  LaneNetworks networks_;
  const Arena& arena_;
  std::span<const Job> jobs_;
  std::span<Play> plays_;
  std::atomic<size_t>& next_job_;
  // The jobs that this thread has claimed and not yet loaded.
  size_t claimed_begin_ = 0;
  size_t claimed_end_ = 0;
  int busy_ = 0;
  // Busy lanes with a script or a trace.
  int watched_ = 0;

  // A lane's starting values. Those that come from the plan and the abilities are worked out again
  // only when these change.
  Job loaded_;
  float real_[kRealRows] = {};
  int32_t whole_[kWholeRows] = {};
};

}  // namespace punctuate::box_push
