#include "core/model/command_path.h"

#include <algorithm>
#include <numeric>

namespace punctuate {
namespace {

// With a delay of part of a tick, two commands share the tick, and their mean over it acts.
double Between(double newer, double older, double delay) {
  return newer + (delay - std::floor(delay)) * (older - newer);
}

}  // namespace

Actuator::Actuator(const v1::CommandCorrection& correction, double neutral, double tick)
    : correction_(&correction),
      neutral_(neutral),
      response_(correction.lag() > 0 ? -std::expm1(-tick / correction.lag()) : 1) {}

double Actuator::Next(double command) {
  const double lagged = lagged_.value_or(command);
  lagged_ = response_ == 1 ? command : lagged + response_ * (command - lagged);
  const double driven = Curve(*lagged_);
  const double play = correction_->backlash() / 2;
  output_ = std::min(std::max(output_.value_or(driven), driven - play), driven + play);
  return *output_ + correction_->offset();
}

double Actuator::Curve(double command) const {
  const double sent = std::abs(command - neutral_);
  double size = std::max(sent - correction_->dead_band(), 0.0);
  if (const double threshold = correction_->threshold(); threshold > 0) {
    // A steep ramp in place of the jump gives a fit a slope to follow.
    constexpr double kSteepness = 20;
    size *= std::clamp(0.5 + kSteepness * (size / threshold - 1), 0.0, 1.0);
  }
  if (correction_->saturation() > 0) size = std::min(size, correction_->saturation());
  return size == sent ? command : neutral_ + std::copysign(size, command - neutral_);
}

LivePath::LivePath(const v1::DynamicsDescription& model, const v1::CommandPath& path, int rows)
    : acting_(rows, model.commands_size()) {
  const auto& sensors = path.sensor_delays();
  const double late = std::accumulate(sensors.begin(), sensors.end(), 0.0) / sensors.size();
  for (int channel = 0; channel < model.commands_size(); ++channel) {
    const double neutral = NeutralOf(model.commands(channel));
    const double delay =
        model.commands(channel).setting() ? 0 : path.commands(channel).delay() + late;
    delays_.push_back(std::max(delay / model.tick(), 0.0));
    Actuator actuator(path.commands(channel), neutral, model.tick());
    actuator.Next(neutral);
    actuators_.insert(actuators_.end(), rows, actuator);
    acting_.col(channel).setConstant(neutral);
  }
  timed_ = acting_;
  history_.assign(static_cast<size_t>(std::ranges::max(delays_)) + 2, acting_);
}

const Rows& LivePath::Next(const Rows& sent) {
  std::ranges::rotate(history_, history_.end() - 1);
  history_[0] = sent;
  auto actuator = actuators_.begin();
  for (int channel = 0; channel < sent.cols(); ++channel) {
    const auto whole = static_cast<size_t>(delays_[channel]);
    for (int row = 0; row < sent.rows(); ++row, ++actuator) {
      acting_(row, channel) = actuator->Next(Between(
          history_[whole](row, channel), history_[whole + 1](row, channel), delays_[channel]));
      timed_(row, channel) = actuator->lagged();
    }
  }
  return acting_;
}

double NeutralOf(const v1::Channel& command) {
  if (command.swing() > 0) return command.rest();
  const v1::Channel::Limits& limits = command.limits();
  if (limits.low() <= 0 && limits.high() >= 0) return 0;
  const double middle = (limits.low() + limits.high()) / 2;
  return std::isfinite(middle) ? middle : std::clamp(0.0, limits.low(), limits.high());
}

v1::CommandPath DirectPath(const v1::DynamicsDescription& model) {
  v1::CommandPath path;
  for (int i = 0; i < model.commands_size(); ++i) path.add_commands();
  path.mutable_sensor_delays()->Resize(static_cast<int>(MeasuredChannels(model).size()), 0);
  return path;
}

v1::CommandPath TimingOf(v1::CommandPath path) {
  for (v1::CommandCorrection& command : *path.mutable_commands()) {
    v1::CommandCorrection timing;
    timing.set_delay(command.delay());
    timing.set_lag(command.lag());
    command = timing;
  }
  return path;
}

Rows ActingCommands(const v1::DynamicsDescription& model, const v1::CommandPath& path,
                    const Rows& sent, int first, int count, bool from_rest) {
  Rows acting(count, sent.cols());
  for (int channel = 0; channel < sent.cols(); ++channel) {
    const double neutral = NeutralOf(model.commands(channel));
    const auto at = [&](int tick) {
      if (tick < 0 && from_rest) return neutral;
      return sent(std::clamp<Eigen::Index>(tick, 0, sent.rows() - 1), channel);
    };
    const v1::CommandCorrection& correction = path.commands(channel);
    const double delay = correction.delay() / model.tick();
    const int whole = static_cast<int>(std::floor(delay));
    Actuator actuator(correction, neutral, model.tick());
    if (from_rest && first <= 0) actuator.Next(neutral);
    for (int i = 0; i < count; ++i) {
      const int tick = first + i - whole;
      acting(i, channel) = actuator.Next(Between(at(tick), at(tick - 1), delay));
    }
  }
  return acting;
}

}  // namespace punctuate
