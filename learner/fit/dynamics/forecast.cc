#include "learner/fit/dynamics/forecast.h"

#include <algorithm>

#include "core/batches.h"
#include "core/model/corrected_rollout.h"
#include "learner/fit/dynamics/first_guess.h"
#include "learner/fit/dynamics/observer.h"

namespace punctuate::fit {
namespace {

constexpr double kStrideSeconds = 0.1;
constexpr size_t kBatchRows = 8192;

Eigen::VectorXd VectorOf(const google::protobuf::RepeatedField<double>& values) {
  return Eigen::VectorXd::Map(values.data(), values.size());
}

// The filters of a batch of windows, which share each call to the model.
class Filters {
 public:
  Filters(Dynamics& dynamics, const v1::CorrectedModel& model, std::span<const Window> windows,
          Rows guesses, std::optional<int> member)
      : model_(model),
        tick_(dynamics.Describe().tick()),
        channels_(MeasuredChannels(dynamics.Describe())),
        windows_(windows),
        guesses_(std::move(guesses)),
        rollout_(dynamics, model, guesses_, {member, 1e-4 * VectorOf(model.filter().spread())}),
        ignorance_((3 * VectorOf(model.filter().spread())).cwiseAbs2().asDiagonal()),
        disturbance_(VectorOf(model.filter().disturbance()).cwiseAbs2()),
        covariances_(windows.size(), ignorance_) {}

  // Moves each from `shift` ticks after its window's first to the tick after that.
  absl::Status Step(int shift, const Rows& commands, const std::stop_token& stop) {
    RETURN_IF_ERROR(rollout_.Step(commands, stop));
    for (int row = 0; row < std::ssize(windows_); ++row) {
      const int tick = windows_[row].first + shift + 1;
      if (tick > 0) Correct(row, tick);
      if (tick <= 0 || !rollout_.states().row(row).allFinite() || !covariances_[row].allFinite()) {
        rollout_.states().row(row) = guesses_.row(row);
        covariances_[row] = ignorance_;
      }
    }
    return absl::OkStatus();
  }

  const Rows& states() { return rollout_.states(); }

 private:
  void Correct(int row, int tick) {
    Rows& covariance = covariances_[row];
    rollout_.Differentiate(row, transition_, sensors_);
    half_.noalias() = transition_.lazyProduct(covariance);
    covariance.noalias() = half_.lazyProduct(transition_.transpose());
    covariance.diagonal() += disturbance_;
    correction_.setZero(covariance.rows());
    for (int channel = 0; channel < std::ssize(channels_); ++channel) {
      const double period = PeriodOf(channels_[channel]);
      const double after = rollout_.MeasuredAfter(row, channel);
      const double change = Wrapped(after - rollout_.MeasuredBefore(row, channel), period);
      const double late = model_.path().sensor_delays(channel) / tick_;
      const auto sensor = sensors_.row(channel);
      for (const Reading& reading : windows_[row].segment->Between(
               channel, std::nextafter(tick - 1, HUGE_VAL), std::nextafter(tick, HUGE_VAL))) {
        const double expected = after - (tick - reading.tick + late) * change;
        const double surprise = Wrapped(reading.value - expected, period) - sensor.dot(correction_);
        across_.noalias() = covariance.lazyProduct(sensor.transpose());
        const double variance = sensor.dot(across_) + std::pow(model_.filter().noise(channel), 2);
        correction_ += across_ * (surprise / variance);
        covariance.noalias() -= across_.lazyProduct(across_.transpose()) / variance;
      }
    }
    rollout_.states().row(row) += correction_;
  }

  const v1::CorrectedModel& model_;
  const double tick_;
  const std::vector<v1::Channel> channels_;
  const std::span<const Window> windows_;
  const Rows guesses_;
  CorrectedRollout rollout_;
  const Rows ignorance_;
  const Eigen::VectorXd disturbance_;
  std::vector<Rows> covariances_;
  // Scratch.
  Rows transition_, sensors_, half_;
  Eigen::VectorXd correction_, across_;
};

// The reading nearest to a tick, of those within `reach` of it.
const Reading* NearestReading(const Segment& segment, int channel, double tick, double reach) {
  const auto near = segment.Between(channel, tick - reach, tick + reach);
  const auto distance = [tick](const Reading& reading) { return std::abs(reading.tick - tick); };
  return near.empty() ? nullptr : &*std::ranges::min_element(near, {}, distance);
}

// `forecasts` has an element for each window and channel.
absl::Status ForecastBatch(Dynamics& dynamics, const v1::CorrectedModel& model,
                           std::span<const Window> windows, const Rows& starts, double horizon,
                           std::span<std::optional<Forecast>> forecasts,
                           const std::stop_token& stop) {
  const v1::DynamicsDescription& description = dynamics.Describe();
  const std::vector<v1::Channel> channels = MeasuredChannels(description);
  const double tick = description.tick();
  struct Target {
    int row;
    int channel;
    // Of the state that it shows, in ticks from the window's first.
    double time;
  };
  std::vector<std::vector<Target>> by_tick;
  for (int row = 0; row < std::ssize(windows); ++row) {
    const Window& window = windows[row];
    const Segment& segment = *window.segment;
    for (int channel = 0; channel < std::ssize(channels); ++channel) {
      const Reading* reading =
          NearestReading(segment, channel, window.first + horizon / tick, horizon / tick / 2);
      const auto past = segment.Between(channel, 0, window.first + 1e-6);
      if (reading == nullptr || past.empty()) continue;
      forecasts[row * channels.size() + channel] = {segment.log,
                                                    segment.start_seconds + reading->tick * tick,
                                                    reading->value, NAN, past.back().value};
      const double time = reading->tick - window.first - model.path().sensor_delays(channel) / tick;
      const auto step = static_cast<size_t>(std::max(std::ceil(time) - 1, 0.0));
      by_tick.resize(std::max(by_tick.size(), step + 1));
      by_tick[step].push_back({row, channel, time});
    }
  }
  const int ticks = static_cast<int>(by_tick.size());
  const Rows commands = ActingInWindows(description, model.path(), windows, 0, ticks);
  CorrectedRollout rollout(dynamics, model, starts, {});
  for (int step = 0; step < ticks; ++step) {
    RETURN_IF_ERROR(rollout.Step(commands.middleRows(step * starts.rows(), starts.rows()), stop));
    for (const auto& [row, channel, time] : by_tick[step]) {
      const double period = PeriodOf(channels[channel]);
      const double before = rollout.MeasuredBefore(row, channel);
      const double change = Wrapped(rollout.MeasuredAfter(row, channel) - before, period);
      Forecast& forecast = *forecasts[row * channels.size() + channel];
      forecast.predicted =
          forecast.measured + Wrapped(before + (time - step) * change - forecast.measured, period);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Rows> FilteredStarts(Dynamics& dynamics, const v1::CorrectedModel& model,
                                    std::span<const Window> windows, int warm_up,
                                    std::optional<int> member, const std::stop_token& stop) {
  const v1::DynamicsDescription& description = dynamics.Describe();
  if (UsesObserver(description)) return ObservedStarts(dynamics, model, windows, stop);
  Rows starts(windows.size(), description.state_size());
  const size_t most = std::max<size_t>(kBatchRows / (starts.cols() + 1), 1);
  RETURN_IF_ERROR(ForEachBatch(windows.size(), most, [&](size_t first, size_t count) {
    const auto batch = windows.subspan(first, count);
    const auto rows = std::ssize(batch);
    ASSIGN_OR_RETURN(Rows guesses, GuessStates(dynamics, batch, -warm_up, 0,
                                               VectorOf(model.filter().typical()), stop));
    Filters filters(dynamics, model, batch, std::move(guesses), member);
    const Rows commands = ActingInWindows(description, model.path(), batch, -warm_up, warm_up);
    for (int step = 0; step < warm_up; ++step) {
      RETURN_IF_ERROR(filters.Step(step - warm_up, commands.middleRows(step * rows, rows), stop));
    }
    starts.middleRows(static_cast<Eigen::Index>(first), rows) = filters.states();
    return absl::OkStatus();
  }));
  return starts;
}

std::vector<Window> ForecastWindows(const v1::DynamicsDescription& model,
                                    std::span<const Segment> segments, double horizon) {
  const double stride = std::max(kStrideSeconds / model.tick(), 1.0);
  const int ticks = static_cast<int>(std::ceil(horizon / model.tick() - 1e-6));
  std::vector<Window> windows;
  for (const Segment& segment : segments) {
    for (int i = 1; std::lround(i * stride) + ticks <= segment.ticks(); ++i) {
      const int first = static_cast<int>(std::lround(i * stride));
      windows.push_back({&segment, first, first + ticks});
    }
  }
  return windows;
}

absl::StatusOr<Forecasts> ForecastWith(Dynamics& dynamics, const v1::CorrectedModel& model,
                                       std::span<const Window> windows, double horizon,
                                       const std::stop_token& stop) {
  constexpr int kWarmUpReadings = 20;
  Forecasts forecasts(model.filter().noise_size());
  if (windows.empty()) return forecasts;
  const int warm_up = std::max(windows[0].end - windows[0].first,
                               TicksToRead({windows[0].segment, 1}, kWarmUpReadings, 3));
  const size_t channels = forecasts.size();
  std::vector<std::optional<Forecast>> all(windows.size() * channels);
  RETURN_IF_ERROR(ForEachBatch(windows.size(), kBatchRows / 4, [&](size_t first, size_t count) {
    const auto batch = windows.subspan(first, count);
    ASSIGN_OR_RETURN(const Rows starts, FilteredStarts(dynamics, model, batch, warm_up, {}, stop));
    return ForecastBatch(dynamics, model, batch, starts, horizon,
                         std::span(all).subspan(first * channels, count * channels), stop);
  }));
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i]) forecasts[i % channels].push_back(*all[i]);
  }
  return forecasts;
}

absl::StatusOr<Forecasts> ForecastWith(Dynamics& dynamics, const v1::FittedModel& fitted,
                                       std::span<const Window> windows, double horizon,
                                       const std::stop_token& stop) {
  const auto is_known = [&](const Window& window) {
    return std::ranges::all_of(fitted.settings(), [&](const v1::SettingRange& range) {
      const auto values = window.segment->commands.col(range.command())
                              .segment(window.first, window.end - window.first);
      // A setting that is measured, such as a voltage, wanders a little.
      const double margin = 0.02 * std::max(std::abs(range.low()), range.high() - range.low());
      return values.minCoeff() >= range.low() - margin &&
             values.maxCoeff() <= range.high() + margin;
    });
  };
  std::vector<Window> known;
  std::vector<Window> unknown;
  std::ranges::partition_copy(windows, std::back_inserter(known), std::back_inserter(unknown),
                              is_known);
  ASSIGN_OR_RETURN(Forecasts all, ForecastWith(dynamics, fitted.corrected(), known, horizon, stop));
  ASSIGN_OR_RETURN(const Forecasts rest,
                   ForecastWith(dynamics, fitted.parameters_alone(), unknown, horizon, stop));
  for (size_t i = 0; i < all.size(); ++i) {
    const auto middle = all[i].insert(all[i].end(), rest[i].begin(), rest[i].end());
    std::ranges::inplace_merge(
        all[i], middle, {}, [](const Forecast& each) { return std::pair(each.log, each.seconds); });
  }
  return all;
}

double RootMeanSquare(std::span<const Forecast> forecasts) {
  double sum = 0;
  for (const Forecast& each : forecasts) sum += std::pow(each.predicted - each.measured, 2);
  return std::isnan(sum) ? HUGE_VAL : std::sqrt(sum / static_cast<double>(forecasts.size()));
}

absl::StatusOr<Eigen::VectorXd> ChangePerTick(const Shooting& shooting, const Estimate& estimate) {
  ASSIGN_OR_RETURN(const Eigen::VectorXd modelled, shooting.Travel(estimate, 1));
  return Eigen::VectorXd(modelled.cwiseMax(shooting.scales().state / shooting.ticks()));
}

absl::Status TuneFilter(const Shooting& shooting, const Estimate& estimate,
                        std::span<const Window> windows, double horizon,
                        v1::CorrectedModel& model) {
  // Of a tick's change. The first suits a model that is right, and the last ignores the model.
  constexpr double kDisturbances[] = {0.003, 0.03, 0.3, 3};
  const Scales& scales = shooting.scales();
  ASSIGN_OR_RETURN(const Eigen::VectorXd change, ChangePerTick(shooting, estimate));
  v1::StateFilter& filter = *model.mutable_filter();
  filter.mutable_typical()->Assign(scales.typical.begin(), scales.typical.end());
  filter.mutable_spread()->Assign(scales.state.begin(), scales.state.end());
  filter.mutable_noise()->Assign(scales.noise.begin(), scales.noise.end());
  std::vector<v1::CorrectedModel> tried(std::size(kDisturbances), model);
  std::vector<double> losses(tried.size());
  RETURN_IF_ERROR(ForEachIndex(tried.size(), [&](size_t i) {
    const Eigen::VectorXd disturbance = kDisturbances[i] * change;
    tried[i].mutable_filter()->mutable_disturbance()->Assign(disturbance.begin(),
                                                             disturbance.end());
    ASSIGN_OR_RETURN(const Forecasts forecasts, ForecastWith(shooting.dynamics(), tried[i], windows,
                                                             horizon, shooting.stop()));
    for (const std::vector<Forecast>& channel : forecasts) {
      if (!channel.empty()) losses[i] += std::log(RootMeanSquare(channel) + 1e-300);
    }
    return absl::OkStatus();
  }));
  model = std::move(tried[std::ranges::min_element(losses) - losses.begin()]);
  return absl::OkStatus();
}

}  // namespace punctuate::fit
