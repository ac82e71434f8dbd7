#pragma once

#include <Eigen/Core>
#include <cmath>
#include <stop_token>
#include <vector>

#include "core/status.h"
#include "punctuate/v1/dynamics.pb.h"

namespace punctuate {

// A row for each episode or window, and a column for each channel.
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The fields are those of v1::StepRequest.
struct StepBatch {
  Rows parameter_sets;
  // One for each row.
  std::vector<uint32_t> sets;
  Rows states;
  std::vector<uint64_t> seeds;
  int ticks = 1;
  // Every sequence's command for the first tick, then for the second, and so on.
  Rows commands;
  std::vector<uint32_t> sequences;
  Rows offsets;
  bool want_measured = false;
  bool want_control = false;
};

// The fields are those of v1::StepReply.
struct StepResult {
  Rows states;
  // Every row at the start, then after the first tick, and so on.
  Rows measured;
  Rows inputs;
  Rows rewards;
  Rows done;
  Rows path;
};

// A model as one batched step. Thread-safe.
class Dynamics {
 public:
  virtual ~Dynamics() = default;

  virtual const v1::DynamicsDescription& Describe() const = 0;

  // Each row of the result follows from that row of the batch alone, and may hold values that are
  // not finite. Fails with INVALID_ARGUMENT if the model's own code does, CANCELLED soon after
  // `stop`, and UNAVAILABLE if the model cannot be reached.
  virtual absl::StatusOr<StepResult> Step(const StepBatch& batch, const std::stop_token& stop) = 0;
};

// Fails with the cause unless a learner can use a model so described.
absl::Status CheckDescription(const v1::DynamicsDescription& model);

// The observations, or with none the measured channels of the state.
std::vector<v1::Channel> MeasuredChannels(const v1::DynamicsDescription& model);

// A batch of these rows with the model's own parameters, and no tick.
StepBatch StillBatch(const v1::DynamicsDescription& model, int rows);

// One turn of an angle, or 0 for a channel that does not wrap.
double PeriodOf(const v1::Channel& channel);

// The shortest way round, if there is a period.
inline double Wrapped(double difference, double period) {
  if (period == 0 || std::abs(difference) <= period / 2) return difference;
  return std::remainder(difference, period);
}

}  // namespace punctuate
