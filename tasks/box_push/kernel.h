#pragma once

#include <atomic>
#include <span>

#include "tasks/box_push/play.h"

namespace punctuate::box_push {

// One episode to simulate.
struct Job {
  const Plan* plan = nullptr;
  const Abilities* abilities = nullptr;
  uint64_t seed = 0;
};

// The model. Takes jobs from `next_job` on until none is left, and writes each result to the same
// index of `plays`. Any number of threads may share the three. A result depends on its job alone,
// and is the same on every processor with fused multiply-add. Either no plan has a network, or all
// have networks of one shape.
void RunKernel(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
               std::atomic<size_t>& next_job);

// The instruction set that RunKernel uses now.
const char* KernelTarget();

// The robot must move less than this share of its radius in a tick, or it could enter the box.
constexpr float kLongestStep = 0.8F;

}  // namespace punctuate::box_push
