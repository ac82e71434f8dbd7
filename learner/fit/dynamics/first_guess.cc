#include "learner/fit/dynamics/first_guess.h"

#include <algorithm>

#include "core/random.h"

namespace punctuate::fit {

Rows FirstReadings(std::span<const Window> windows, int shift, int latest) {
  Rows readings(windows.size(), windows[0].segment->readings.size());
  for (int row = 0; row < readings.rows(); ++row) {
    const Window& window = windows[row];
    for (int channel = 0; channel < readings.cols(); ++channel) {
      const auto allowed =
          window.segment->Between(channel, 0, std::nextafter(window.first + latest, HUGE_VAL));
      const auto next = std::ranges::lower_bound(allowed, window.first + shift, {}, &Reading::tick);
      readings(row, channel) =
          allowed.empty() ? NAN : (next == allowed.end() ? allowed.back() : *next).value;
    }
  }
  return readings;
}

namespace {

// An observation need not have an inverse, so each row takes the nearest of many random states.
absl::StatusOr<Rows> NearestStates(Dynamics& dynamics, const Rows& readings,
                                   const Eigen::VectorXd& typical, const std::stop_token& stop) {
  constexpr int kStates = 256;
  const v1::DynamicsDescription& model = dynamics.Describe();
  StepBatch batch = StillBatch(model, kStates);
  batch.states = typical.transpose().replicate(kStates, 1);
  Random random(0);
  for (int i = 0; i < model.state_size(); ++i) {
    const v1::Channel& channel = model.state(i);
    const bool limited =
        channel.has_limits() && std::isfinite(channel.limits().high() - channel.limits().low());
    for (double& value : batch.states.col(i).tail(kStates - 1)) {
      value = limited ? random.Uniform(channel.limits().low(), channel.limits().high())
                      : value + PeriodOf(channel) * random.Uniform(-0.5, 0.5);
    }
  }
  batch.want_measured = true;
  ASSIGN_OR_RETURN(const StepResult result, dynamics.Step(batch, stop));
  const Rows& seen = result.measured;
  const Eigen::ArrayXd variance =
      (seen.rowwise() - seen.colwise().mean()).colwise().squaredNorm().array() + 1e-100;
  Rows states(readings.rows(), model.state_size());
  for (int row = 0; row < readings.rows(); ++row) {
    Eigen::ArrayXd distance = Eigen::ArrayXd::Zero(kStates);
    for (int i = 0; i < readings.cols(); ++i) {
      if (std::isnan(readings(row, i)) || !std::isfinite(variance[i])) continue;
      const double period = PeriodOf(model.observations(i));
      const auto apart = [&](double value) { return Wrapped(value - readings(row, i), period); };
      distance += seen.col(i).array().unaryExpr(apart).square() / variance[i];
    }
    states.row(row) = batch.states.row(std::ranges::min_element(distance) - distance.begin());
  }
  return states;
}

}  // namespace

absl::StatusOr<Rows> GuessStates(Dynamics& dynamics, std::span<const Window> windows, int shift,
                                 int latest, const Eigen::VectorXd& typical,
                                 const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  const Rows readings = FirstReadings(windows, shift, latest);
  if (!model.observations().empty()) return NearestStates(dynamics, readings, typical, stop);
  Rows states = typical.transpose().replicate(readings.rows(), 1);
  for (int i = 0, channel = 0; i < model.state_size(); ++i) {
    if (model.state(i).unmeasured()) continue;
    const auto read = readings.col(channel++).array();
    states.col(i) = read.isNaN().select(typical[i], read);
  }
  return states;
}

absl::StatusOr<Eigen::VectorXd> PlainState(Dynamics& dynamics, const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  if (model.ticks() > 0) {
    StepBatch batch = StillBatch(model, 1);
    batch.seeds = {0};
    ASSIGN_OR_RETURN(const StepResult result, dynamics.Step(batch, stop));
    return Eigen::VectorXd(result.states.transpose());
  }
  Eigen::VectorXd state(model.state_size());
  for (int i = 0; i < state.size(); ++i) {
    state[i] = std::clamp(0.0, model.state(i).limits().low(), model.state(i).limits().high());
  }
  return state;
}

}  // namespace punctuate::fit
