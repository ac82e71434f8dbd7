#include "learner/fit/dynamics/shooting.h"

#include <algorithm>
#include <numbers>

#include "core/batches.h"
#include "learner/fit/dynamics/first_guess.h"
#include "learner/fit/dynamics/observer.h"

namespace punctuate::fit {
namespace {

// The finite difference of a start, and the width of its prior, in units of the state's scale.
constexpr double kStateStep = 1e-4;
constexpr double kStartPrior = 30;
// A rollout that strays further than this many times the robot's own motion has diverged.
constexpr double kDiverged = 1e3;
// An error below this share of the motion is rounding.
constexpr double kSmallestError = 1e-4;
// The measured values in one reply. More would save few calls, and miss the processor's cache.
constexpr size_t kBatchValues = 1 << 19;

std::vector<Window> WindowsOf(std::span<const Shot> shots) {
  std::vector<Window> windows;
  windows.reserve(shots.size());
  for (const Shot& shot : shots) windows.push_back(shot.window);
  return windows;
}

}  // namespace

std::vector<Window> Estimate::Windows() const { return WindowsOf(shots); }

// One call to the model. Each shot has a row for each variant, and then one for each step of its
// start.
class Shooting::Rollouts {
 public:
  Rollouts(const Shooting& shooting, std::span<const Variant> variants, bool step_starts)
      : shooting_(shooting),
        variants_(variants),
        copies_(std::ssize(variants) + (step_starts ? shooting.free_starts_ : 0)) {}

  size_t MostShots() const {
    return std::max<size_t>(
        kBatchValues / (copies_ * (shooting_.ticks_ + 1) * shooting_.periods_.size()), 1);
  }

  absl::Status Run(std::span<const Shot> shots, int ticks) {
    const v1::DynamicsDescription& model = shooting_.model();
    const int count = static_cast<int>(shots.size());
    StepBatch batch{.parameter_sets = Rows(variants_.size(), model.parameters_size()),
                    .states = Rows(count * copies_, model.state_size()),
                    .ticks = ticks,
                    .want_measured = true};
    const std::vector<int> paths = AddCommands(WindowsOf(shots), batch);
    for (int i = 0; i < std::ssize(variants_); ++i) {
      std::ranges::copy(variants_[i].model.parameters(), batch.parameter_sets.row(i).begin());
    }
    for (int row = 0; row < batch.states.rows(); ++row) {
      const int copy = row % copies_;
      const int stepped = copy - static_cast<int>(variants_.size());
      const int variant = stepped < 0 ? copy : 0;
      batch.sets.push_back(variant);
      batch.sequences.push_back(paths[variant] * count + row / copies_);
      batch.states.row(row) = shots[row / copies_].start;
      if (stepped >= 0) batch.states(row, stepped) += kStateStep * shooting_.scales_.state[stepped];
    }
    ASSIGN_OR_RETURN(result_, shooting_.dynamics_.Step(batch, shooting_.stop_));
    return absl::OkStatus();
  }

  // What each of a shot's rows predicts, less the reading.
  void Errors(int shot, const Window& window, int channel, const Reading& reading,
              Eigen::VectorXd& errors) const {
    const double period = shooting_.periods_[channel];
    const double tick = shooting_.model().tick();
    const auto rows = result_.states.rows();
    errors.resize(copies_);
    for (int copy = 0; copy < copies_; ++copy) {
      const Variant& variant = variants_[copy < std::ssize(variants_) ? copy : 0];
      const double late = variant.model.path().sensor_delays(channel);
      const double time = reading.tick - window.first - (late == 0 ? 0 : late / tick);
      // A late reading from before the window is extrapolated.
      const int whole = std::clamp(static_cast<int>(time), 0, shooting_.ticks_ - 1);
      const auto row = whole * rows + shot * copies_ + copy;
      const double before = result_.measured(row, channel);
      const double change = Wrapped(result_.measured(row + rows, channel) - before, period);
      errors[copy] = Wrapped(before + (time - whole) * change - reading.value, period);
    }
  }

  const Rows& ends() const { return result_.states; }

 private:
  // Variants with the first one's commands share its sequences. Returns each variant's group.
  std::vector<int> AddCommands(std::span<const Window> windows, StepBatch& batch) const {
    const auto commands_of = [](const Variant& variant) {
      std::string bytes;
      for (const auto& command : variant.model.path().commands()) {
        absl::StrAppend(&bytes, command.ByteSizeLong(), command.SerializeAsString());
      }
      return bytes;
    };
    std::vector<int> groups;
    std::vector<Rows> acting;
    const std::string first = commands_of(variants_[0]);
    for (const Variant& variant : variants_) {
      const bool own = acting.empty() || commands_of(variant) != first;
      groups.push_back(own ? static_cast<int>(acting.size()) : 0);
      if (!own) continue;
      acting.push_back(
          ActingInWindows(shooting_.model(), variant.model.path(), windows, 0, batch.ticks));
    }
    const auto count = std::ssize(windows);
    batch.commands.resize(std::ssize(acting) * acting[0].rows(), acting[0].cols());
    for (int tick = 0, row = 0; tick < batch.ticks; ++tick) {
      for (const Rows& group : acting) {
        batch.commands.middleRows(row++ * count, count) = group.middleRows(tick * count, count);
      }
    }
    return groups;
  }

  const Shooting& shooting_;
  const std::span<const Variant> variants_;
  const int copies_;
  StepResult result_;
};

Shooting::Shooting(Dynamics& dynamics, int ticks, Scales scales, std::stop_token stop)
    : dynamics_(dynamics),
      ticks_(ticks),
      free_starts_(UsesObserver(model()) ? 0 : model().state_size()),
      scales_(std::move(scales)),
      stop_(std::move(stop)) {
  for (const v1::Channel& each : MeasuredChannels(model())) periods_.push_back(PeriodOf(each));
}

absl::StatusOr<std::vector<Shot>> Shooting::Aim(std::span<const Window> windows) const {
  ASSIGN_OR_RETURN(const Rows states,
                   GuessStates(dynamics_, windows, 0, ticks_, scales_.typical, stop_));
  std::vector<Shot> shots;
  shots.reserve(windows.size());
  for (int i = 0; i < states.rows(); ++i) {
    shots.push_back({windows[i], states.row(i), states.row(i)});
  }
  return shots;
}

std::vector<Shooting::Variant> Shooting::VariantsOf(const Estimate& estimate) const {
  std::vector<Variant> variants = {{ModelOf(model(), estimate.unknowns), 0}};
  std::vector<Unknown> moved = estimate.unknowns;
  for (Unknown& unknown : moved) {
    const double step = free_starts_ > 0 ? unknown.Step() : unknown.WideStep();
    const double value = std::exchange(unknown.value, unknown.value + step);
    variants.push_back({ModelOf(model(), moved), step == 0 ? HUGE_VAL : step / unknown.Range()});
    unknown.value = value;
  }
  return variants;
}

Gram Shooting::GramOf(const Rollouts& rollouts, int index, const Shot& shot,
                      std::span<const Variant> variants) const {
  const int states = free_starts_;
  const int others = static_cast<int>(variants.size()) - 1;
  const int last = states + others;
  size_t readings = 0;
  for (int i = 0; i < std::ssize(periods_); ++i) readings += shot.window.Readings(i).size();
  Eigen::MatrixXd table = Eigen::MatrixXd::Zero(last + 1, readings + states);
  Eigen::VectorXd errors;
  double remainder = 0;
  int filled = 0;
  for (int channel = 0; channel < std::ssize(periods_); ++channel) {
    const double diverged = kDiverged * scales_.motion[channel];
    const double scale = scales_.error[channel];
    for (const Reading& reading : shot.window.Readings(channel)) {
      rollouts.Errors(index, shot.window, channel, reading, errors);
      const bool sound = std::abs(errors[0]) < diverged;
      const double error = (sound ? errors[0] : diverged) / scale;
      const RobustError robust(error);
      remainder += robust.remainder;
      auto column = table.col(filled++);
      column[last] = robust.root_weight * error;
      const auto change = [&](int copy) {
        const double difference = Wrapped(errors[copy] - errors[0], periods_[channel]);
        return std::abs(difference) < diverged ? difference * robust.root_weight / scale : 0;
      };
      for (int i = 0; sound && i < states; ++i) column[i] = change(1 + others + i) / kStateStep;
      for (int i = 1; sound && i <= others; ++i) {
        column[states + i - 1] = change(i) / variants[i].step;
      }
    }
  }
  for (int i = 0; i < states; ++i, ++filled) {
    table(i, filled) = 1 / kStartPrior;
    table(last, filled) = (shot.start[i] - shot.guess[i]) / scales_.state[i] / kStartPrior;
  }
  Gram gram = table * table.transpose();
  gram(last, last) += remainder;
  return gram;
}

absl::StatusOr<std::vector<Gram>> Shooting::Grams(std::span<const Shot> shots,
                                                  std::span<const Variant> variants) const {
  std::vector<Gram> grams(shots.size());
  const size_t most = Rollouts(*this, variants, true).MostShots();
  RETURN_IF_ERROR(ForEachBatch(shots.size(), most, [&](size_t first, size_t count) {
    Rollouts rollouts(*this, variants, true);
    RETURN_IF_ERROR(rollouts.Run(shots.subspan(first, count), ticks_));
    for (size_t i = 0; i < count; ++i) {
      grams[first + i] = GramOf(rollouts, static_cast<int>(i), shots[first + i], variants);
    }
    return absl::OkStatus();
  }));
  return grams;
}

absl::StatusOr<double> Shooting::Solve(Estimate& estimate, int evaluations) const {
  LeastSquares problem;
  const auto count = std::ssize(estimate.unknowns);
  for (auto* each : {&problem.shared, &problem.low, &problem.high, &problem.prior_mean,
                     &problem.prior_deviation}) {
    each->resize(count);
  }
  for (int i = 0; i < count; ++i) {
    const Unknown& unknown = estimate.unknowns[i];
    problem.low[i] = 0;
    problem.high[i] = unknown.high > unknown.low ? 1 : 0;
    problem.shared[i] = (unknown.value - unknown.low) / unknown.Range();
    problem.prior_mean[i] = (unknown.prior_mean - unknown.low) / unknown.Range();
    problem.prior_deviation[i] = unknown.prior_deviation / unknown.Range();
  }
  problem.own.resize(model().state_size(), std::ssize(estimate.shots));
  for (int i = 0; i < problem.own.cols(); ++i) {
    problem.own.col(i) = estimate.shots[i].start.cwiseQuotient(scales_.state);
  }
  const auto take = [&] {
    for (int i = 0; i < count; ++i) {
      Unknown& unknown = estimate.unknowns[i];
      unknown.value = std::lerp(unknown.low, unknown.high, problem.shared[i]);
    }
    for (int i = 0; i < problem.own.cols(); ++i) {
      estimate.shots[i].start = problem.own.col(i).cwiseProduct(scales_.state);
    }
  };
  problem.evaluate = [&] {
    take();
    return Grams(estimate.shots, VariantsOf(estimate));
  };
  // A change of 1 is what moving an unknown by its own uncertainty makes.
  const double tolerance = 0.1 + 1e-3 * static_cast<double>(estimate.shots.size());
  ASSIGN_OR_RETURN(const double loss, problem.Solve(evaluations, tolerance));
  take();
  return loss;
}

absl::StatusOr<std::vector<Gram>> Shooting::Linearise(const Estimate& estimate,
                                                      std::span<const Unknown> additions) const {
  std::vector<Variant> variants = VariantsOf(estimate);
  for (const Unknown& addition : additions) {
    std::vector<Unknown> unknowns = estimate.unknowns;
    unknowns.push_back(addition);
    variants.push_back({ModelOf(model(), unknowns), 1});
  }
  ASSIGN_OR_RETURN(std::vector<Gram> grams, Grams(estimate.shots, variants));
  for (Gram& gram : grams) gram = Eliminate(gram, free_starts_);
  return grams;
}

absl::StatusOr<Eigen::VectorXd> Shooting::Losses(const Estimate& estimate) const {
  const Variant only{ModelOf(model(), estimate.unknowns), 0};
  ASSIGN_OR_RETURN(const std::vector<Gram> grams, Grams(estimate.shots, {&only, 1}));
  Eigen::VectorXd losses(grams.size());
  for (int i = 0; i < losses.size(); ++i) {
    losses[i] = Eliminate(grams[i], free_starts_)(0, 0);
  }
  return losses;
}

absl::Status Shooting::Rescale(const Estimate& estimate) {
  const Variant only{ModelOf(model(), estimate.unknowns), 0};
  Rollouts rollouts(*this, {&only, 1}, false);
  const std::vector<Shot> shots = Thinned(estimate.shots, rollouts.MostShots());
  RETURN_IF_ERROR(rollouts.Run(shots, ticks_));
  const std::vector<v1::Channel> channels = MeasuredChannels(model());
  for (int channel = 0; channel < std::ssize(channels); ++channel) {
    std::vector<double> errors;
    // What a model misses changes slowly, and noise from one reading to the next.
    std::vector<double> jumps;
    Eigen::VectorXd error;
    for (int i = 0; i < std::ssize(shots); ++i) {
      const size_t first = errors.size();
      for (const Reading& reading : shots[i].window.Readings(channel)) {
        rollouts.Errors(i, shots[i].window, channel, reading, error);
        if (errors.size() > first) jumps.push_back(error[0] - errors.back());
        errors.push_back(error[0]);
      }
    }
    const double least = kSmallestError * scales_.motion[channel];
    const double noise =
        jumps.size() < 10 ? channels[channel].noise() : RobustScale(jumps) / std::numbers::sqrt2;
    scales_.noise[channel] = std::clamp(noise, least, kDiverged * scales_.motion[channel]);
    scales_.error[channel] = std::clamp(RobustScale(errors), scales_.noise[channel],
                                        kDiverged * scales_.motion[channel]);
  }
  return absl::OkStatus();
}

absl::StatusOr<Eigen::VectorXd> Shooting::Travel(const Estimate& estimate, int ticks) const {
  const Variant only{ModelOf(model(), estimate.unknowns), 0};
  Rollouts rollouts(*this, {&only, 1}, false);
  const std::vector<Shot> shots = Thinned(estimate.shots, rollouts.MostShots());
  RETURN_IF_ERROR(rollouts.Run(shots, ticks));
  Eigen::VectorXd travel(model().state_size());
  for (int channel = 0; channel < travel.size(); ++channel) {
    const double period = PeriodOf(model().state(channel));
    std::vector<double> moves(shots.size());
    for (int i = 0; i < std::ssize(shots); ++i) {
      moves[i] = Wrapped(rollouts.ends()(i, channel) - shots[i].start[channel], period);
    }
    travel[channel] = RobustScale(std::move(moves));
  }
  return travel;
}

}  // namespace punctuate::fit
