// Predicting a log from its own past.
#pragma once

#include <optional>
#include <span>

#include "learner/fit/dynamics/shooting.h"
#include "punctuate/v1/fitted_model.pb.h"

namespace punctuate::fit {

// The state at the first tick of each window, by an extended Kalman filter over the `warm_up` ticks
// before it, or by the observer if the model UsesObserver. No later reading is used. `member` is of
// the residual.
absl::StatusOr<Rows> FilteredStarts(Dynamics& dynamics, const v1::CorrectedModel& model,
                                    std::span<const Window> windows, int warm_up,
                                    std::optional<int> member, const std::stop_token& stop);

// One channel at the end of one window.
struct Forecast {
  int log;
  // Since the log's first row.
  double seconds;
  double measured;
  // For an angle, the turn that is nearest to what was measured.
  double predicted;
  // What was measured as the window began.
  double before;
};

// Windows of `horizon` seconds that begin every 0.1 s.
std::vector<Window> ForecastWindows(const v1::DynamicsDescription& model,
                                    std::span<const Segment> segments, double horizon);

// For each measured channel, at the reading nearest to the end of each window that has one there
// and one before it.
using Forecasts = std::vector<std::vector<Forecast>>;
absl::StatusOr<Forecasts> ForecastWith(Dynamics& dynamics, const v1::CorrectedModel& model,
                                       std::span<const Window> windows, double horizon,
                                       const std::stop_token& stop);

// The same by the corrected model, or by parameters alone at settings that the fit never had.
absl::StatusOr<Forecasts> ForecastWith(Dynamics& dynamics, const v1::FittedModel& fitted,
                                       std::span<const Window> windows, double horizon,
                                       const std::stop_token& stop);

// Infinite if a prediction is not finite, and NaN if there are none.
double RootMeanSquare(std::span<const Forecast> forecasts);

// Gives the model the filter with which it predicts these windows best. The sizes of things come
// from the estimate.
absl::Status TuneFilter(const Shooting& shooting, const Estimate& estimate,
                        std::span<const Window> windows, double horizon, v1::CorrectedModel& model);

// How far each state channel moves in a tick, by the model or by the logs. Above 0.
absl::StatusOr<Eigen::VectorXd> ChangePerTick(const Shooting& shooting, const Estimate& estimate);

}  // namespace punctuate::fit
