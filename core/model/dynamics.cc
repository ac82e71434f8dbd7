#include "core/model/dynamics.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numbers>

#include "core/config.h"

namespace punctuate {
namespace {

constexpr int kMostChannels = 256;
constexpr int kMostParameters = 128;

// Names go into terminals, tables and pages.
absl::Status CheckText(absl::string_view what, const std::string& text) {
  if (text.size() <= 100 && std::ranges::none_of(text, absl::ascii_iscntrl)) return {};
  return BadInput(what, " must be one line of at most 100 bytes");
}

absl::Status AddName(const std::string& name, const std::string& unit,
                     std::vector<std::string>& taken) {
  RETURN_IF_ERROR(CheckText("a name", name));
  RETURN_IF_ERROR(CheckText("a unit", unit));
  if (name.empty()) return BadInput("every channel and parameter needs a name");
  for (const std::string& other : taken) {
    if (SameName(name, other)) return BadInput("the name ", name, " is taken");
  }
  taken.push_back(name);
  return absl::OkStatus();
}

absl::Status CheckChannels(const google::protobuf::RepeatedPtrField<v1::Channel>& channels,
                           std::vector<std::string>& taken) {
  if (channels.size() > kMostChannels) {
    return BadInput("there can be at most ", kMostChannels, " channels of one kind");
  }
  for (const v1::Channel& channel : channels) {
    RETURN_IF_ERROR(AddName(channel.name(), channel.unit(), taken));
    if (channel.has_limits() && !(channel.limits().low() < channel.limits().high())) {
      return BadInput("the lower limit of ", channel.name(), " must be below the upper");
    }
    if (!(channel.noise() >= 0 && std::isfinite(channel.noise()))) {
      return BadInput("the noise of ", channel.name(), " must be 0 or more");
    }
    const bool rests = channel.swing() > 0 && std::isfinite(channel.swing()) &&
                       channel.limits().low() <= channel.rest() &&
                       channel.rest() <= channel.limits().high();
    if (channel.swing() != 0 && !rests) {
      return BadInput(channel.name(), " needs a swing above 0, and a rest within its limits");
    }
    if (!channel.rate_of().empty() &&
        std::ranges::count(channels, channel.rate_of(), &v1::Channel::name) == 0) {
      return BadInput(channel.name(), " is the rate of a channel that the state does not have");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckParameters(const v1::DynamicsDescription& model) {
  if (model.parameters_size() > kMostParameters) {
    return BadInput("there can be at most ", kMostParameters, " parameters");
  }
  std::vector<std::string> taken;
  for (const v1::Quantity& p : model.parameters()) {
    RETURN_IF_ERROR(AddName(p.name(), p.unit(), taken));
    if (!(std::isfinite(p.max() - p.min()) && p.min() <= p.value() && p.value() <= p.max())) {
      return BadInput("the parameter ", p.name(), " needs a finite range that holds its value");
    }
    if (!(p.uncertainty() >= 0 && std::isfinite(p.uncertainty()))) {
      return BadInput("the uncertainty of ", p.name(), " must be 0 or more");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDescription(const v1::DynamicsDescription& model) {
  RETURN_IF_ERROR(CheckText("the task", model.task()));
  if (model.task().empty()) return BadInput("the task needs a name");
  if (!(model.tick() >= 1e-6 && model.tick() <= 3600)) {
    return BadInput("the tick must be from a microsecond to an hour, and is ", model.tick(), " s");
  }
  // A log's columns are found by these names.
  std::vector<std::string> columns = {"time"};
  RETURN_IF_ERROR(CheckChannels(model.commands(), columns));
  std::vector<std::string> unlogged;
  RETURN_IF_ERROR(CheckChannels(model.state(), model.observations().empty() ? columns : unlogged));
  RETURN_IF_ERROR(CheckChannels(model.observations(), columns));
  if (model.state().empty()) return BadInput("the state needs a channel");
  if (MeasuredChannels(model).empty()) return BadInput("no channel is measured");
  if (!(model.gait_frequency() >= 0 && model.gait_frequency() * model.tick() <= 0.5)) {
    return BadInput("the gait's frequency must be from 0 to half a cycle in a tick");
  }
  return CheckParameters(model);
}

std::vector<v1::Channel> MeasuredChannels(const v1::DynamicsDescription& model) {
  std::vector<v1::Channel> measured(model.observations().begin(), model.observations().end());
  if (!measured.empty()) return measured;
  std::ranges::remove_copy_if(model.state(), std::back_inserter(measured),
                              &v1::Channel::unmeasured);
  return measured;
}

StepBatch StillBatch(const v1::DynamicsDescription& model, int rows) {
  StepBatch batch{.parameter_sets = Rows(1, model.parameters_size()), .ticks = 0};
  for (int i = 0; i < model.parameters_size(); ++i) {
    batch.parameter_sets(0, i) = model.parameters(i).value();
  }
  batch.sets.resize(rows);
  return batch;
}

double PeriodOf(const v1::Channel& channel) {
  if (!channel.angle()) return 0;
  return absl::AsciiStrToLower(channel.unit()).starts_with("deg") ? 360 : 2 * std::numbers::pi;
}

}  // namespace punctuate
