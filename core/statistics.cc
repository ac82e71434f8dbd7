#include "core/statistics.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace punctuate {

double StudentsQuantile(double probability, double degrees_of_freedom) {
  return quantile(boost::math::students_t(degrees_of_freedom), probability);
}

double Sample::Deviation() const {
  return count_ < 2 ? 0 : std::sqrt(squares_ / static_cast<double>(count_ - 1));
}

std::optional<Bounds> Sample::Interval(bool binary) const {
  if (count_ < (binary ? 1 : 2)) return std::nullopt;
  const auto n = static_cast<double>(count_);
  if (!binary) {
    const double half = StudentsQuantile(0.975, n - 1) * Deviation() / std::sqrt(n);
    return Bounds{mean_ - half, mean_ + half};
  }
  constexpr double kZ = 1.959964;
  const double weight = kZ * kZ / n;
  const double centre = (mean_ + weight / 2) / (1 + weight);
  const double half = kZ * std::sqrt((mean_ * (1 - mean_) + weight / 4) / n) / (1 + weight);
  return Bounds{std::clamp(centre - half, 0.0, mean_), std::clamp(centre + half, mean_, 1.0)};
}

}  // namespace punctuate
