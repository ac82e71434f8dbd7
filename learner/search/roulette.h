#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/random.h"

namespace punctuate {

// Fitness-proportionate selection. If any fitness is negative, all are first shifted so that the
// lowest is 0. If they then sum to 0, selection is uniform.
class Roulette {
 public:
  explicit Roulette(std::span<const double> fitness) {
    const double floor = std::min(*std::min_element(fitness.begin(), fitness.end()), 0.0);
    double total = 0;
    cumulative_.reserve(fitness.size());
    for (const double value : fitness) cumulative_.push_back(total += value - floor);
  }

  int Spin(Random& random) const {
    if (cumulative_.back() == 0) return random.Below(cumulative_.size());
    const double ball = random.Uniform() * cumulative_.back();
    return static_cast<int>(std::upper_bound(cumulative_.begin(), cumulative_.end() - 1, ball) -
                            cumulative_.begin());
  }

 private:
  std::vector<double> cumulative_;
};

}  // namespace punctuate
