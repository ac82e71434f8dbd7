#pragma once

#include <optional>

#include "core/model/residual.h"

namespace punctuate {

// Rows of a fitted model, moved on together a tick at a time.
class CorrectedRollout {
 public:
  struct Options {
    // Of the residual. Without one, the ensemble's mean.
    std::optional<int> member;
    // A small change for each state channel, by which to differentiate. Empty for no derivatives.
    Eigen::VectorXd steps;
    // In place of both: for each row its own parameters, and a number that chooses its member. It
    // also chooses an error as large as the residual, which is added where that is not trusted.
    Rows parameters;
    std::vector<uint32_t> draws;
    // Asks for the controller's inputs and the reward, and not for what is measured.
    bool control = false;
  };

  // The first two must outlive it. A residual with no centres is trusted everywhere.
  CorrectedRollout(Dynamics& dynamics, const v1::CorrectedModel& model, Rows starts,
                   Options options);

  // `commands` have been through the command path. `offsets` are added in place of a network's.
  absl::Status Step(const Rows& commands, const std::stop_token& stop, Rows offsets = {});

  // A filter may move them between ticks.
  Rows& states() { return states_; }
  const Rows& parameters() const { return batch_.parameter_sets; }
  // Null if the model has none.
  const Residual* residual() const { return residual_ ? &*residual_ : nullptr; }

  // The rest are about the latest tick.
  const StepResult& result() const { return result_; }
  const Rows& inputs() const { return inputs_; }
  // What the model's own step did to the states. With draws, only a network needs it.
  const Rows& changes() const { return changes_; }
  double MeasuredBefore(int row, int channel) const {
    return result_.measured(row * copies_, channel);
  }
  double MeasuredAfter(int row, int channel) const {
    return result_.measured((states_.rows() + row) * copies_, channel);
  }
  // The derivatives by the state before the tick: of the model's own step, and of what was measured
  // before it.
  void Differentiate(int row, Rows& transition, Rows& sensors) const;

 private:
  Rows DrawnOffsets(const Eigen::VectorXd& trust) const;
  absl::Status Advance(const Rows& commands, const Rows& offsets, const std::stop_token& stop);

  Dynamics& dynamics_;
  const v1::CorrectedModel& model_;
  const Options options_;
  // Each row is sent with a copy for each derivative.
  const int copies_;
  std::optional<Residual> residual_;
  std::vector<double> state_periods_;
  std::vector<double> measured_periods_;
  // With draws: the rows of each member, and each row's error.
  std::vector<std::vector<int>> rows_by_member_;
  Rows errors_;
  StepBatch batch_;
  StepResult result_;
  Rows states_;
  Rows changes_;
  Rows inputs_;
};

}  // namespace punctuate
