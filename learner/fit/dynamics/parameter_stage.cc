#include "learner/fit/dynamics/parameter_stage.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "core/batches.h"
#include "core/statistics.h"
#include "learner/fit/dynamics/first_guess.h"

namespace punctuate::fit {
namespace {

// The starts race on a part of the logs.
constexpr int kRaceTicks = 5000;
constexpr int kFewestRaceWindows = 32;
constexpr int kHeatEvaluations = 6;
constexpr int kFinalists = 3;
constexpr int kFinalEvaluations = 12;

double MotionOf(std::span<const Window> windows, int channel, const v1::Channel& described) {
  const double period = PeriodOf(described);
  std::vector<double> moves;
  double size = 0;
  for (const Window& window : windows) {
    const auto readings = window.Readings(channel);
    for (const Reading& reading : readings) {
      size = std::max(size, std::abs(reading.value));
      const double move = Wrapped(reading.value - readings[0].value, period);
      if (move != 0) moves.push_back(move);
    }
  }
  for (const double scale : {RobustScale(std::move(moves)), described.noise(), size}) {
    if (scale > 0) return scale;
  }
  return 1;
}

// A Latin hypercube, so that each parameter is tried over all of its range.
std::vector<Estimate> StartsAround(const Estimate& first, int count, Random& random) {
  std::vector<Estimate> starts(count, first);
  std::vector<int> strata(count - 1);
  std::iota(strata.begin(), strata.end(), 0);
  for (size_t i = 0; i < first.unknowns.size() && !first.unknowns[i].term; ++i) {
    for (int start = 0; start < count - 1; ++start) {
      std::swap(strata[start], strata[start + random.Below(count - 1 - start)]);
      Unknown& unknown = starts[start + 1].unknowns[i];
      const double place = (strata[start] + random.Uniform()) / (count - 1);
      unknown.value = std::lerp(unknown.low, unknown.high, place);
    }
  }
  return starts;
}

// Solves each, and keeps the best few, the best first.
absl::Status RunHeat(const Shooting& shooting, int evaluations, size_t kept,
                     std::vector<Estimate>& entrants) {
  std::vector<std::pair<double, size_t>> losses(entrants.size());
  RETURN_IF_ERROR(ForEachIndex(entrants.size(), [&](size_t i) {
    losses[i].second = i;
    ASSIGN_OR_RETURN(losses[i].first, shooting.Solve(entrants[i], evaluations));
    return absl::OkStatus();
  }));
  std::ranges::sort(losses);
  std::vector<Estimate> best;
  for (size_t i = 0; i < std::min(kept, losses.size()); ++i) {
    best.push_back(std::move(entrants[losses[i].second]));
  }
  entrants = std::move(best);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Scales> FirstScales(Dynamics& dynamics, std::span<const Window> windows, int ticks,
                                   const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  const std::vector<v1::Channel> measured = MeasuredChannels(model);
  Scales scales{.motion = Eigen::VectorXd(measured.size())};
  for (int i = 0; i < scales.motion.size(); ++i) {
    scales.motion[i] = MotionOf(windows, i, measured[i]);
  }
  // A model that follows the robot at all has errors well below the motion.
  scales.noise = scales.error = scales.motion / 4;
  ASSIGN_OR_RETURN(scales.typical, PlainState(dynamics, stop));

  const Shooting trial(dynamics, ticks, scales, stop);
  Estimate estimate{ParametersOf(model)};
  ASSIGN_OR_RETURN(estimate.shots, trial.Aim(windows));
  ASSIGN_OR_RETURN(scales.state, trial.Travel(estimate, ticks));
  for (int i = 0, channel = 0; i < model.state_size(); ++i) {
    const v1::Channel& state = model.state(i);
    const double range = state.limits().high() - state.limits().low();
    double& scale = scales.state[i];
    if (model.observations().empty() && !state.unmeasured()) {
      scale = scales.motion[channel++];
    } else if (range > 0 && std::isfinite(range)) {
      scale = range / 10;
    } else if (state.angle()) {
      scale = PeriodOf(state) / 10;
    } else if (!(scale > 0)) {
      scale = std::max(std::abs(scales.typical[i]), 1.0);
    }
  }
  return scales;
}

absl::Status SolveFromStarts(Shooting& shooting, int starts, Random& random, Estimate& estimate) {
  if (starts > 1 && shooting.model().parameters_size() > 0) {
    const size_t windows = std::max(kRaceTicks / shooting.ticks(), kFewestRaceWindows);
    std::vector<Estimate> entrants =
        StartsAround({estimate.unknowns, Thinned(estimate.shots, windows)}, starts, random);
    RETURN_IF_ERROR(RunHeat(shooting, kHeatEvaluations, kFinalists, entrants));
    RETURN_IF_ERROR(RunHeat(shooting, kFinalEvaluations, 1, entrants));
    estimate.unknowns = entrants[0].unknowns;
  }
  return Settle(shooting, estimate);
}

absl::Status Settle(Shooting& shooting, Estimate& estimate) {
  constexpr int kMostPasses = 5;
  constexpr int kEvaluations = 15;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    RETURN_IF_ERROR(shooting.Solve(estimate, kEvaluations).status());
    const Eigen::ArrayXd before = shooting.scales().error;
    RETURN_IF_ERROR(shooting.Rescale(estimate));
    if ((shooting.scales().error.array() / before).log().abs().maxCoeff() < 0.15) break;
  }
  return absl::OkStatus();
}

void AddDraws(const v1::DynamicsDescription& model, const Estimate& estimate,
              const Eigen::MatrixXd& covariance, Random& random, v1::FittedModel& fitted) {
  constexpr int kDraws = 8;
  const Eigen::LDLT<Eigen::MatrixXd> factors(covariance);
  for (int pair = 0; pair < kDraws / 2; ++pair) {
    Eigen::VectorXd draw = factors.vectorD().cwiseMax(0).cwiseSqrt();
    for (double& value : draw) value *= random.Normal();
    draw = factors.transpositionsP().transpose() * Eigen::VectorXd(factors.matrixL() * draw);
    for (const double sign : {1, -1}) {
      std::vector<Unknown> unknowns = estimate.unknowns;
      for (int i = 0; i < draw.size(); ++i) {
        Unknown& each = unknowns[i];
        each.value = std::clamp(each.value + sign * draw[i] * each.Range(), each.low, each.high);
      }
      const v1::CorrectedModel& drawn = *fitted.add_draws() = ModelOf(model, unknowns);
      *fitted.add_ensemble()->mutable_values() = drawn.parameters();
    }
  }
}

Eigen::VectorXd PriorPrecision(std::span<const Unknown> unknowns) {
  Eigen::VectorXd precision(unknowns.size());
  for (int i = 0; i < precision.size(); ++i) {
    precision[i] = std::pow(unknowns[i].Range() / unknowns[i].prior_deviation, 2);
  }
  return precision;
}

absl::StatusOr<Uncertainty> UncertaintyOf(const Shooting& shooting, const Estimate& estimate) {
  ASSIGN_OR_RETURN(const std::vector<Gram> grams, shooting.Linearise(estimate));
  const auto size = std::ssize(estimate.unknowns);
  Eigen::MatrixXd curvature = Eigen::MatrixXd::Zero(size, size);
  for (const Gram& gram : grams) curvature += gram.topLeftCorner(size, size);
  Uncertainty uncertainty{.alone = curvature.diagonal().cwiseMax(0).cwiseSqrt().cwiseInverse()};
  const Eigen::VectorXd prior = PriorPrecision(estimate.unknowns);
  curvature.diagonal() += prior;
  const Eigen::MatrixXd inverse = curvature.ldlt().solve(Eigen::MatrixXd::Identity(size, size));

  // The errors within a window are not independent where the model is wrong. So the covariance
  // comes from how far the answer moves as each window is left out: the jackknife.
  Eigen::MatrixXd covariance = inverse * prior.asDiagonal() * inverse;
  for (const Gram& gram : grams) {
    const Eigen::VectorXd shift =
        (curvature - gram.topLeftCorner(size, size)).ldlt().solve(gram.col(size).head(size));
    covariance += shift * shift.transpose();
  }
  // It may come out small by chance, but the noise alone sets a floor. With few windows, Student's
  // wider interval is put in the deviation.
  const double freedom = std::max(static_cast<double>(grams.size()) - 1, 1.0);
  const Eigen::VectorXd widening =
      inverse.diagonal().cwiseQuotient(covariance.diagonal()).cwiseMax(1).cwiseSqrt() *
      StudentsQuantile(0.975, freedom) / 1.96;
  uncertainty.covariance = widening.asDiagonal() * covariance * widening.asDiagonal();
  for (int i = 0; i < size; ++i) {
    if (estimate.unknowns[i].low < estimate.unknowns[i].high) continue;
    uncertainty.covariance.row(i).setZero();
    uncertainty.covariance.col(i).setZero();
  }
  return uncertainty;
}

}  // namespace punctuate::fit
