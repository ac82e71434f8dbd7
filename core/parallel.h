// The threads that --threads allows.
#pragma once

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <tuple>

namespace punctuate {

inline int Threads() {
  const auto allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return std::min(tbb::this_task_arena::max_concurrency(), static_cast<int>(allowed));
}

// Calls `work` with each index below `count`, as tasks of their own, and waits for all.
template <typename Work>
void InParallel(size_t count, const Work& work) {
  // TBB orders these itself, but inside its library, where ThreadSanitizer cannot see it.
  static std::atomic<unsigned> begun;
  std::atomic<size_t> ended = 0;
  const auto ordered = [&](size_t index) {
    std::ignore = begun.load(std::memory_order_acquire);
    work(index);
    ended.fetch_add(1, std::memory_order_release);
  };
  begun.fetch_add(1, std::memory_order_release);
  tbb::parallel_for(size_t{0}, count, ordered, tbb::simple_partitioner());
  std::ignore = ended.load(std::memory_order_acquire);
}

}  // namespace punctuate
