#include "learner/fit/dynamics/observer.h"

#include <algorithm>

#include "core/batches.h"
#include "core/model/corrected_rollout.h"
#include "learner/fit/dynamics/first_guess.h"

namespace punctuate::fit {
namespace {

// Benedict and Bordner's pair of gains: beta = alpha^2 / (2 - alpha).
constexpr double kAlpha = 0.5;
constexpr double kBeta = kAlpha * kAlpha / (2 - kAlpha);
// With those gains, a wrong first guess of a rate has all but gone after so many readings.
constexpr double kLeadReadings = 12;
constexpr size_t kObservedTogether = 2048;

int IndexWith(const v1::DynamicsDescription& model, const std::string& text,
              const std::string& (v1::Channel::*field)() const) {
  const auto found = std::ranges::find(model.state(), text, field);
  return found == model.state().end() ? -1 : static_cast<int>(found - model.state().begin());
}

class Observer {
 public:
  Observer(Dynamics& dynamics, const v1::CorrectedModel& model, std::span<const Window> windows)
      : dynamics_(dynamics),
        description_(dynamics.Describe()),
        model_(model),
        windows_(windows),
        channels_(MeasuredChannels(description_)),
        states_(MeasuredStates(description_)) {
    for (const v1::Channel& each : channels_) {
      rates_.push_back(IndexWith(description_, each.name(), &v1::Channel::rate_of));
    }
  }

  absl::StatusOr<Rows> Run(int lead, const std::stop_token& stop) const {
    const auto rows = std::ssize(windows_);
    const Rows guesses = Guesses(lead);
    const Rows commands = ActingInWindows(description_, model_.path(), windows_, -lead, lead);
    CorrectedRollout rollout(dynamics_, model_, guesses, {});
    for (int step = 0; step < lead; ++step) {
      RETURN_IF_ERROR(rollout.Step(commands.middleRows(step * rows, rows), stop));
      for (int row = 0; row < rows; ++row) {
        const int tick = windows_[row].first - lead + step + 1;
        if (tick > 0) Pull(row, tick, rollout);
        if (tick <= 0 || !rollout.states().row(row).allFinite()) {
          rollout.states().row(row) = guesses.row(row);
        }
      }
    }
    return rollout.states();
  }

 private:
  Rows Guesses(int lead) const {
    const auto& typical = model_.filter().typical();
    const Rows readings = FirstReadings(windows_, -lead, 0);
    Rows guesses = Rows::Map(typical.data(), 1, typical.size()).replicate(readings.rows(), 1);
    for (int i = 0; i < readings.cols(); ++i) {
      if (states_[i] < 0) continue;
      const auto read = readings.col(i).array();
      guesses.col(states_[i]) = read.isNaN().select(typical[states_[i]], read);
    }
    return guesses;
  }

  void Pull(int row, int tick, CorrectedRollout& rollout) const {
    for (int i = 0; i < std::ssize(channels_); ++i) {
      const auto past = windows_[row].segment->Between(i, 0, std::nextafter(tick, HUGE_VAL));
      if (states_[i] < 0 || past.empty() || past.back().tick <= tick - 1) continue;
      const Reading& reading = past.back();
      const double period = PeriodOf(channels_[i]);
      const double after = rollout.MeasuredAfter(row, i);
      const double change = Wrapped(after - rollout.MeasuredBefore(row, i), period);
      const double late =
          tick - reading.tick + model_.path().sensor_delays(i) / description_.tick();
      const double miss = Wrapped(reading.value - after + late * change, period);
      rollout.states()(row, states_[i]) += kAlpha * miss;
      if (rates_[i] < 0 || past.size() < 2) continue;
      const double ticks = std::max(reading.tick - past[past.size() - 2].tick, 1.0);
      rollout.states()(row, rates_[i]) += kBeta * miss / (ticks * description_.tick());
    }
  }

  Dynamics& dynamics_;
  const v1::DynamicsDescription& description_;
  const v1::CorrectedModel& model_;
  const std::span<const Window> windows_;
  // For each measured channel: itself, and the numbers of its state channel and of its rate, or -1.
  const std::vector<v1::Channel> channels_;
  const std::vector<int> states_;
  std::vector<int> rates_;
};

}  // namespace

bool UsesObserver(const v1::DynamicsDescription& model) {
  return !std::ranges::all_of(model.state(), &std::string::empty, &v1::Channel::rate_of);
}

std::vector<int> MeasuredStates(const v1::DynamicsDescription& model) {
  std::vector<int> states;
  for (const v1::Channel& each : MeasuredChannels(model)) {
    states.push_back(IndexWith(model, each.name(), &v1::Channel::name));
  }
  return states;
}

absl::StatusOr<Rows> ObservedStarts(Dynamics& dynamics, const v1::CorrectedModel& model,
                                    std::span<const Window> windows, const std::stop_token& stop) {
  const int lead = TicksToRead({windows[0].segment, 1}, kLeadReadings, 3);
  Rows starts(windows.size(), dynamics.Describe().state_size());
  RETURN_IF_ERROR(ForEachBatch(windows.size(), kObservedTogether, [&](size_t first, size_t count) {
    ASSIGN_OR_RETURN(const Rows found,
                     Observer(dynamics, model, windows.subspan(first, count)).Run(lead, stop));
    starts.middleRows(static_cast<Eigen::Index>(first), found.rows()) = found;
    return absl::OkStatus();
  }));
  return starts;
}

}  // namespace punctuate::fit
