#include "tasks/box_push/kernel.h"

#include "tasks/box_push/lane_pool.h"

// SSE lacks fused multiply-add, and vectors of unknown size cannot be members of a struct.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tasks/box_push/kernel.cc"
#include <hwy/foreach_target.h>

#include "tasks/box_push/drive-inl.h"
#include "tasks/box_push/network-inl.h"
#include "tasks/box_push/push-inl.h"
#include "tasks/box_push/sense-inl.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

template <typename Shape>
HWY_INLINE void RunTicks(const KernelArena& arena, LanePool& pool) {
  Lanes& lanes = pool.lanes();
  const bool networks = !pool.networks().units.empty();
  while (pool.busy() > 0) {
    const int busy = pool.busy();
    SenseAndDecide(arena, lanes, busy);
    if (networks) DecideByNetwork(arena, lanes, pool.networks(), busy);
    pool.AfterDeciding();
    Drive<Shape>(arena, lanes, busy);
    // About half of the robots are clear of their boxes, and stay so for many ticks. A network is
    // too large to be worth moving.
    const LaneSet touching = Which<FindContact<Shape>>(arena, lanes, busy);
    LaneSet over =
        PushAndJudge<Shape>(arena, lanes, networks ? busy : pool.Gather(touching, kWidth));
    over |= Which<CountDown>(arena, lanes, busy);
    if (over != 0) pool.Retire(over);
  }
}

// NOLINTBEGIN(misc-definitions-in-headers)
// The arena is a copy, so that the compiler knows that no store to the lanes can change it.
void RunLanes(const KernelArena arena, LanePool& pool) {
  arena.round_robot ? RunTicks<Disc>(arena, pool) : RunTicks<Square>(arena, pool);
}

void InputsOfOne(const KernelArena& arena, const Scene& scene, bool box_seen, bool wall_seen,
                 uint32_t decisions, float* inputs) {
  const auto& [robot, box] = scene;
  const Scenes seen{{All(robot.x), All(robot.y)},
                    {All(std::cos(robot.heading)), All(std::sin(robot.heading))},
                    {All(box.x), All(box.y)},
                    {All(std::cos(box.heading)), All(std::sin(box.heading))}};
  const Inputs made =
      MakeInputs(arena, seen, FirstN(kReal, box_seen ? 1 : 0), FirstN(kReal, wall_seen ? 1 : 0),
                 Set(kWhole, static_cast<int32_t>(decisions)));
  for (const Reals& value : made.values) *inputs++ = GetLane(value);
}

const char* TargetName() { return hwy::TargetName(HWY_TARGET); }
// NOLINTEND(misc-definitions-in-headers)

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace punctuate::box_push {

HWY_EXPORT(RunLanes);
HWY_EXPORT(InputsOfOne);
HWY_EXPORT(TargetName);

void RunKernel(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
               std::atomic<size_t>& next_job) {
  LanePool pool(arena, jobs, plays, next_job);
  HWY_DYNAMIC_DISPATCH(RunLanes)(KernelArena(arena), pool);
}

std::array<float, kNetworkInputs> NetworkInputs(const Arena& arena, const Scene& scene,
                                                bool box_seen, bool wall_seen, uint32_t decisions) {
  std::array<float, kNetworkInputs> inputs{};
  HWY_DYNAMIC_DISPATCH(InputsOfOne)
  (KernelArena(arena), scene, box_seen, wall_seen, decisions, inputs.data());
  return inputs;
}

const char* KernelTarget() { return HWY_DYNAMIC_DISPATCH(TargetName)(); }

}  // namespace punctuate::box_push
#endif
