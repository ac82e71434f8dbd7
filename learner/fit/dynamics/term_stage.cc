#include "learner/fit/dynamics/term_stage.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/batches.h"
#include "core/model/command_path.h"
#include "core/model/term_residual.h"
#include "learner/fit/dynamics/term_selection.h"
#include "learner/fit/dynamics/trajectory.h"

namespace punctuate::fit {
namespace {

constexpr int kFewestTicks = 10;
// The latest episodes that hold so many are used.
constexpr int kMostTransitions = 20'000;
// Beyond the data by this share of its range, a variable or an offset grows no further.
constexpr double kMargin = 0.25;
// Of a channel's usual change in a tick: an error that is not worth a term.
constexpr double kNegligible = 0.005;
// Most of what is left comes from the quickest motion, and would be too much at rest.
constexpr double kDisturbanceShare = 0.5;
// A smoother spreads one reading over about so many.
constexpr double kSmoothedTicks = 3;
// Neighbouring ticks have alike errors, and so share a weight in a draw.
constexpr int kTicksPerWeight = 5;

// A row for each tick, as one corrected model has it.
struct Transitions {
  Rows states;
  TermResidual::Commands commands;
  Eigen::ArrayXd continues;
  // What the model's step does, and what the robot did beyond that.
  Rows changes;
  Rows errors;
};

absl::StatusOr<Transitions> TransitionsOf(Dynamics& dynamics, const v1::CorrectedModel& corrected,
                                          std::span<const Segment> segments,
                                          std::span<const Rows> trajectories,
                                          const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  const int size = model.state_size();
  const int commands = model.commands_size();
  // For each tick: whether it continues, the states before and after, and the three commands.
  std::vector<double> table;
  const size_t width = 1 + 2 * size + 3 * commands;
  for (size_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    const Rows& states = trajectories[index];
    const auto through = [&](const v1::CommandPath& path) {
      return ActingCommands(model, path, segment.commands, -1, segment.ticks() + 1, true);
    };
    const Rows acting = through(corrected.path());
    const Rows timed = through(TimingOf(corrected.path()));
    for (int tick = 0, last = -2; tick < segment.ticks(); ++tick) {
      if (!states.middleRows(tick, 2).allFinite()) continue;
      table.push_back(std::exchange(last, tick) == tick - 1 ? 1 : 0);
      for (const auto& row : {states.row(tick), states.row(tick + 1), acting.row(tick + 1),
                              timed.row(tick + 1), timed.row(tick)}) {
        table.insert(table.end(), row.begin(), row.end());
      }
    }
  }
  const auto all = Rows::Map(table.data(), static_cast<Eigen::Index>(table.size() / width),
                             static_cast<Eigen::Index>(width));
  const auto group = [&](int index) {
    return all.middleCols(1 + 2 * size + index * commands, commands);
  };
  Transitions made{all.middleCols(1, size), {group(0), group(1), group(2)}, all.col(0)};
  if (all.rows() == 0) return made;
  StepBatch batch{
      .parameter_sets = Rows::Map(corrected.parameters().data(), 1, corrected.parameters_size()),
      .sets = std::vector<uint32_t>(all.rows()),
      .states = made.states,
      .commands = made.commands.acting};
  ASSIGN_OR_RETURN(const StepResult result, dynamics.Step(batch, stop));
  made.changes = result.states - made.states;
  made.errors = all.middleCols(1 + size, size) - result.states;
  for (int i = 0; i < size; ++i) {
    const auto tame = [period = PeriodOf(model.state(i))](double value) {
      return std::abs(value) < 1e100 ? Wrapped(value, period) : 0;
    };
    made.changes.col(i) = made.changes.col(i).unaryExpr(tame);
    made.errors.col(i) = made.errors.col(i).unaryExpr(tame);
  }
  return made;
}

// Sets all but the terms themselves, and returns the variables.
Eigen::MatrixXd SetVariables(const v1::DynamicsDescription& model, const Transitions& ticks,
                             v1::ResidualTerms& terms) {
  Eigen::MatrixXd plain = TermResidual::PlainVariables(model, ticks.states, ticks.commands.acting);
  const Eigen::RowVectorXd means = plain.colwise().mean();
  plain.rowwise() -= means;
  const Eigen::VectorXd lengths = plain.colwise().norm().array() + 1e-100;
  plain *= lengths.cwiseInverse().asDiagonal();
  Eigen::MatrixXd gram = plain.transpose() * plain;
  gram.diagonal().array() += 1e-6;
  Rows changes = ticks.changes;
  for (int i = 0; i < model.state_size(); ++i) {
    if (model.state(i).angle()) changes.col(i) += ticks.errors.col(i);
  }
  Eigen::MatrixXd slopes = gram.ldlt().solve(plain.transpose() * changes);
  for (int i = 0; i < slopes.cols(); ++i) {
    // Most are all but 0, and are then skipped.
    auto own = slopes.col(i).array();
    own = (own.abs() > 0.01 * own.abs().maxCoeff()).select(own / lengths.array(), 0);
    terms.add_change_slopes(changes.col(i).mean() - means.dot(slopes.col(i)));
    terms.mutable_change_slopes()->Add(slopes.col(i).begin(), slopes.col(i).end());
  }
  Eigen::MatrixXd variables = TermResidual(model, terms).Variables(ticks.states, ticks.commands);
  for (const auto& values : variables.colwise()) {
    const double margin = kMargin * (values.maxCoeff() - values.minCoeff());
    terms.add_lows(values.minCoeff() - margin);
    terms.add_highs(values.maxCoeff() + margin);
  }
  for (const auto& errors : ticks.errors.colwise()) {
    terms.add_largest((1 + kMargin) * errors.lpNorm<Eigen::Infinity>());
  }
  return variables;
}

// One channel's errors, as a sensor's noise and a disturbance.
struct Leftover {
  Leftover(const Eigen::ArrayXd& errors, const Eigen::ArrayXd& continues)
      : variance(errors.square().mean() + 1e-300) {
    const auto count = errors.size() - 1;
    correlation = (errors.head(count) * errors.tail(count) * continues.tail(count)).sum() /
                  std::max(continues.sum(), 1.0) / variance;
  }

  double Noise() const { return std::sqrt(variance * std::clamp(-correlation, 0.0, 0.5)); }
  double Disturbance() const { return std::sqrt(std::max(variance - 2 * Noise() * Noise(), 0.0)); }
  // The weight of a moving average that has this correlation.
  double Memory() const {
    const double size = std::clamp(-correlation, 0.0, 0.49);
    return 2 * size / (1 + std::sqrt(1 - 4 * size * size));
  }

  double variance = 0;
  double correlation = 0;
};

std::vector<Leftover> ErrorsOf(const Transitions& ticks) {
  std::vector<Leftover> errors;
  for (const auto& each : ticks.errors.colwise()) errors.emplace_back(each, ticks.continues);
  return errors;
}

// `resampled` weighs the ticks at random: a Bayesian bootstrap. `leftovers` are what an earlier fit
// left, and become what this one does.
void FitTerms(const v1::DynamicsDescription& model, const Transitions& ticks, bool resampled,
              Random random, std::vector<Leftover>& leftovers, v1::ResidualTerms& terms) {
  terms.Clear();
  const Dictionary dictionary(SetVariables(model, ticks, terms), random);
  Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(ticks.states.rows());
  for (int row = 0; resampled && row < weights.size(); ++row) {
    weights[row] = row % kTicksPerWeight > 0
                       ? weights[row - 1]
                       : std::sqrt(0.5 - 0.5 * std::log(1 - random.Uniform()));
  }
  std::vector<Selection> selections(model.state_size());
  InParallel(selections.size(), [&](size_t index) {
    const auto i = static_cast<int>(index);
    if (model.state(i).uncorrected()) return;
    const double motion =
        (ticks.changes.col(i) + ticks.errors.col(i)).norm() / std::sqrt(weights.size());
    selections[i] = SelectTerms(
        dictionary, {ticks.errors.col(i), weights, ticks.continues, leftovers[i].Memory(),
                     IsFullyMeasured(model) ? 1 : kSmoothedTicks, kNegligible * motion});
    leftovers[i] = Leftover(selections[i].left, ticks.continues);
  });
  for (int i = 0; i < model.state_size(); ++i) {
    for (v1::ResidualTerms::Term& term : selections[i].terms) {
      term.set_channel(i);
      *terms.add_terms() = std::move(term);
    }
  }
}

absl::Status SetNoise(Dynamics& dynamics, const Rows& states, std::span<const Leftover> leftovers,
                      Random& random, const std::stop_token& stop, v1::FittedModel& fitted) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  Eigen::VectorXd noise(states.cols());
  for (int i = 0; i < states.cols(); ++i) {
    fitted.add_disturbances(
        model.state(i).uncorrected() ? 0 : kDisturbanceShare * leftovers[i].Disturbance());
    noise[i] = std::max(leftovers[i].Noise(), model.state(i).noise());
  }
  return SetInputNoise(dynamics, states, noise, random, stop, fitted);
}

}  // namespace

absl::Status SetInputNoise(Dynamics& dynamics, const Rows& states, const Eigen::VectorXd& noise,
                           Random& random, const std::stop_token& stop, v1::FittedModel& fitted) {
  StepBatch batch = StillBatch(dynamics.Describe(), 2 * static_cast<int>(states.rows()));
  batch.states = states.replicate(2, 1);
  batch.want_control = true;
  for (int i = 0; i < states.cols(); ++i) {
    for (double& value : batch.states.col(i).head(states.rows()))
      value += noise[i] * random.Normal();
  }
  ASSIGN_OR_RETURN(const StepResult result, dynamics.Step(batch, stop));
  const Rows apart = result.inputs.topRows(states.rows()) - result.inputs.bottomRows(states.rows());
  for (const auto& values : apart.colwise()) {
    fitted.add_input_noise(RobustScale({values.begin(), values.end()}));
  }
  return absl::OkStatus();
}

absl::StatusOr<TermStage> TermStage::Make(Dynamics& dynamics, const v1::CorrectedModel& corrected,
                                          std::span<const Segment> segments,
                                          const std::stop_token& stop) {
  size_t latest = 0;
  for (int total = 0; latest < segments.size() && total < kMostTransitions; ++latest) {
    total += segments[segments.size() - 1 - latest].ticks();
  }
  TermStage stage(dynamics, segments.last(latest), stop);
  RETURN_IF_ERROR(ForEachIndex(latest, [&](size_t i) {
    ASSIGN_OR_RETURN(stage.trajectories_[i],
                     TrajectoryOf(dynamics, corrected, stage.segments_[i], stop));
    return absl::OkStatus();
  }));
  return stage;
}

absl::StatusOr<double> TermStage::Cost(const v1::CorrectedModel& corrected, uint64_t seed) const {
  // About what a term must gain to be chosen.
  constexpr double kTermCost = 12;
  ASSIGN_OR_RETURN(const Transitions ticks,
                   TransitionsOf(dynamics_, corrected, segments_, trajectories_, stop_));
  if (ticks.states.rows() < kFewestTicks) return 0;
  std::vector<Leftover> leftovers = ErrorsOf(ticks);
  v1::ResidualTerms terms;
  FitTerms(dynamics_.Describe(), ticks, false, Random(seed), leftovers, terms);
  double cost = kTermCost * terms.terms_size() / static_cast<double>(ticks.states.rows());
  for (const Leftover& each : leftovers) cost += std::log(each.variance);
  return cost;
}

absl::StatusOr<double> TermStage::AddTerms(bool noise_alone, Random& random,
                                           v1::FittedModel& fitted) const {
  const v1::DynamicsDescription& model = dynamics_.Describe();
  ASSIGN_OR_RETURN(const Transitions ticks,
                   TransitionsOf(dynamics_, fitted.corrected(), segments_, trajectories_, stop_));
  if (ticks.states.rows() < kFewestTicks) return 0;
  const std::vector<Leftover> before = ErrorsOf(ticks);
  std::vector<Leftover> after = before;
  if (!noise_alone) {
    // It tells the draws how much of the error is noise.
    FitTerms(model, ticks, false, Random(random.Bits()), after,
             *fitted.mutable_corrected()->mutable_terms());
    const uint64_t seed = random.Bits();
    RETURN_IF_ERROR(ForEachIndex(fitted.draws_size(), [&](size_t i) {
      v1::CorrectedModel& draw = *fitted.mutable_draws(static_cast<int>(i));
      ASSIGN_OR_RETURN(const Transitions own,
                       TransitionsOf(dynamics_, draw, segments_, trajectories_, stop_));
      std::vector<Leftover> leftovers = after;
      if (own.states.rows() > 0) {
        FitTerms(model, own, true, Random(Derive(seed, i)), leftovers, *draw.mutable_terms());
      }
      return absl::OkStatus();
    }));
  }
  RETURN_IF_ERROR(SetNoise(dynamics_, ticks.states, after, random, stop_, fitted));
  double gain = 0;
  for (size_t i = 0; i < after.size(); ++i) {
    // The rest may be mostly noise, which nothing could remove.
    gain = std::max(gain, 1 - std::sqrt(after[i].variance / before[i].variance));
  }
  return gain < 0.05 ? 0 : gain;
}

}  // namespace punctuate::fit
