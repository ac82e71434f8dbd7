#include "tasks/box_push/kernel.h"

#include "tasks/box_push/lane_pool.h"

// SSE lacks fused multiply-add, and vectors of unknown size cannot be members of a struct.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/box_push/kernel.cc"
#include <hwy/foreach_target.h>

#include "tasks/box_push/drive-inl.h"
#include "tasks/box_push/push-inl.h"
#include "tasks/box_push/sense-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

// NOLINTBEGIN(misc-definitions-in-headers)
// The arena is a copy, so that the compiler knows that no store to the lanes can change it.
void RunLanes(const KernelArena arena, LanePool& pool) {
  Lanes& lanes = pool.lanes();
  while (pool.busy() > 0) {
    const int busy = pool.busy();
    SenseAndDecide(arena, lanes, busy);
    pool.AfterDeciding();
    Drive(arena, lanes, busy);
    // About half of the robots are clear of their boxes, and stay so for many ticks.
    const int pushing = pool.Gather(Which<FindContact>(arena, lanes, busy), kWidth);
    LaneSet over = PushAndJudge(arena, lanes, pushing);
    over |= Which<CountDown>(arena, lanes, busy);
    if (over != 0) pool.Retire(over);
  }
}

const char* TargetName() { return hwy::TargetName(HWY_TARGET); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace punctuate::box_push {

HWY_EXPORT(RunLanes);
HWY_EXPORT(TargetName);

void RunKernel(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
               std::atomic<size_t>& next_job) {
  LanePool pool(arena, jobs, plays, next_job);
  HWY_DYNAMIC_DISPATCH(RunLanes)(KernelArena(arena), pool);
}

const char* KernelTarget() { return HWY_DYNAMIC_DISPATCH(TargetName)(); }

}  // namespace punctuate::box_push
#endif
