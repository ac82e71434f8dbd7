#include "learner/fit/dynamics/unknowns.h"

#include <algorithm>

#include "core/model/command_path.h"

namespace punctuate::fit {
namespace {

void SetTerm(Term::Kind kind, double value, v1::CommandCorrection& command) {
  using Correction = v1::CommandCorrection;
  // In the order of Term::Kind.
  constexpr void (Correction::*kSetters[])(double) = {
      &Correction::set_delay,     &Correction::set_lag,        &Correction::set_dead_band,
      &Correction::set_threshold, &Correction::set_saturation, &Correction::set_backlash,
      &Correction::set_offset};
  (command.*kSetters[kind])(value);
}

void AddTries(Term term, double low, double high, const std::vector<double>& values,
              std::vector<Unknown>& tries) {
  for (const double value : values) {
    // The prior is centred where the term has no effect.
    tries.push_back(
        {value, low, high, term.kind == Term::kSaturation ? high : 0, high - low, term});
  }
}

std::vector<double> Progression(double first, double ratio, double most) {
  std::vector<double> values;
  for (double value = first; std::abs(value) <= most; value *= ratio) values.push_back(value);
  return values;
}

void AddTimes(int channel, double shortest, double window, std::vector<Unknown>& tries) {
  for (const auto& values : {Progression(shortest, 1.5, window),  //
                             Progression(-shortest, 2, window / 2)}) {
    AddTries({Term::kDelay, channel}, -window, 2 * window, values, tries);
  }
  AddTries({Term::kLag, channel}, 0, 2 * window, Progression(shortest, 2.5, window), tries);
}

// `reach` is the furthest from neutral that the command was sent.
void AddSizes(int channel, double reach, std::vector<Unknown>& tries) {
  if (reach == 0) return;
  for (const Term::Kind kind : {Term::kDeadBand, Term::kThreshold, Term::kBacklash}) {
    const double ratio = kind == Term::kThreshold ? 1.5 : 2.5;
    AddTries({kind, channel}, 0, reach, Progression(0.02 * reach, ratio, reach / 2), tries);
  }
  AddTries({Term::kSaturation, channel}, 0.05 * reach, reach,
           {0.9 * reach, 0.75 * reach, 0.55 * reach, 0.35 * reach}, tries);
  AddTries({Term::kOffset, channel}, -reach, reach,
           {-0.1 * reach, -0.01 * reach, 0.01 * reach, 0.1 * reach}, tries);
}

}  // namespace

double Unknown::Step() const {
  // Large enough for a model that computes in single precision, and to bridge a term's corners.
  const double size =
      term ? 2e-4 * (high - low)
           : std::min(1e-4 * std::max(std::abs(value), 0.01 * (high - low)), 0.01 * (high - low));
  return value + size <= high ? size : -size;
}

double Unknown::WideStep() const {
  const double size = 0.02 * (high - low);
  return value + size <= high ? size : -size;
}

std::vector<Unknown> ParametersOf(const v1::DynamicsDescription& model) {
  std::vector<Unknown> unknowns;
  for (const v1::Quantity& p : model.parameters()) {
    const bool fixed = p.uncertainty() == 0 || p.min() == p.max();
    unknowns.push_back(fixed ? Unknown{p.value(), p.value(), p.value(), p.value(), 1}
                             : Unknown{p.value(), p.min(), p.max(), p.value(), p.uncertainty()});
  }
  return unknowns;
}

std::vector<Unknown> CandidateTerms(const v1::DynamicsDescription& model,
                                    std::span<const Window> windows, int window_ticks) {
  const double window = window_ticks * model.tick();
  const double shortest = std::max(model.tick() / 3, window / 100);
  std::vector<Unknown> tries;
  std::vector<double> reaches;
  const std::string* unit = nullptr;
  bool alike = true;
  for (int channel = 0; channel < model.commands_size(); ++channel) {
    const v1::Channel& command = model.commands(channel);
    if (command.setting()) continue;
    double& reach = reaches.emplace_back();
    for (const Window& each : windows) {
      const auto sent =
          each.segment->commands.col(channel).segment(each.first, each.end - each.first);
      reach = std::max(reach, (sent.array() - NeutralOf(command)).abs().maxCoeff());
    }
    if (unit == nullptr) unit = &command.unit();
    alike &= *unit == command.unit();
    AddTimes(channel, shortest, window, tries);
    AddSizes(channel, reach, tries);
  }
  // A robot's motors often share a link, and are often of one make.
  if (reaches.size() > 1) {
    AddTimes(Term::kAllCommands, shortest, window, tries);
    if (alike) AddSizes(Term::kAllCommands, std::ranges::max(reaches), tries);
  }
  // What all the sensors share shows as a delay of the commands.
  // In a robot's episodes, the readings of a whole state are what is controlled and scored, however
  // late they are.
  const bool as_read = windows[0].segment->from_rest && IsFullyMeasured(model);
  const int sensors = as_read ? 0 : static_cast<int>(MeasuredChannels(model).size());
  for (int channel = 0; sensors > 1 && channel < sensors; ++channel) {
    AddTries({Term::kSensorDelay, channel}, 0, window / 2, Progression(shortest / 2, 2, window / 3),
             tries);
  }
  return tries;
}

v1::CorrectedModel ModelOf(const v1::DynamicsDescription& model,
                           std::span<const Unknown> unknowns) {
  v1::CorrectedModel corrected;
  v1::CommandPath& path = *corrected.mutable_path() = DirectPath(model);
  for (const Unknown& unknown : unknowns) {
    if (!unknown.term) corrected.add_parameters(unknown.value);
    if (!unknown.term || unknown.term->channel != Term::kAllCommands) continue;
    for (int i = 0; i < model.commands_size(); ++i) {
      if (model.commands(i).setting()) continue;
      SetTerm(unknown.term->kind, unknown.before_step.value_or(unknown.value),
              *path.mutable_commands(i));
    }
    if (unknown.before_step) {
      std::ranges::fill(*path.mutable_sensor_delays(), unknown.value - *unknown.before_step);
    }
  }
  for (const Unknown& unknown : unknowns) {
    if (!unknown.term || unknown.term->channel == Term::kAllCommands) continue;
    const auto [kind, channel] = *unknown.term;
    if (kind == Term::kSensorDelay) {
      path.set_sensor_delays(channel, unknown.value);
    } else {
      SetTerm(kind, unknown.value, *path.mutable_commands(channel));
    }
  }
  return corrected;
}

}  // namespace punctuate::fit
