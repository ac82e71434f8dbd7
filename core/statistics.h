#pragma once

#include <cstdint>
#include <optional>

namespace punctuate {

struct Bounds {
  double low = 0;
  double high = 0;
};

// Of Student's t distribution.
double StudentsQuantile(double probability, double degrees_of_freedom);

// The mean and spread of a stream of numbers, by Welford's method.
class Sample {
 public:
  void Add(double value) {
    const double surprise = value - mean_;
    mean_ += surprise / static_cast<double>(++count_);
    squares_ += surprise * (value - mean_);
  }

  int64_t count() const { return count_; }
  double mean() const { return mean_; }
  double Deviation() const;

  // A 95% interval for the mean: Wilson's if every value is 0 or 1 by nature, and otherwise
  // Student's, which needs two values.
  std::optional<Bounds> Interval(bool binary = false) const;

 private:
  int64_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace punctuate
