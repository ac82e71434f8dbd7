#include "learner/control/policy_form.h"

#include <algorithm>

#include "core/config.h"
#include "core/model/policy.h"
#include "core/model/policy_options.h"
#include "core/policy_text.h"
#include "core/random.h"
#include "core/statistics.h"
#include "learner/control/drawn_model.h"

namespace punctuate {
namespace {

// A mistake in the model must not wait to be found on the robot.
absl::Status CheckFirstTick(Dynamics& dynamics, const v1::Policy& policy,
                            const std::stop_token& stop) {
  std::vector<PolicyEpisode> episodes;
  episodes.reserve(16);
  for (uint32_t seed = 0; seed < 16; ++seed) episodes.push_back({&policy, seed, 0});
  RETURN_IF_ERROR(PlayPolicies(dynamics, {}, episodes, stop));
  const auto fails = [](const PolicyEpisode& each) { return each.passed_limit && each.ticks == 1; };
  if (!std::ranges::all_of(episodes, fails)) return absl::OkStatus();
  return BadInput("on the model, every episode ends at its first tick: the start is outside a ",
                  "channel's limits, or the state or the reward is not finite");
}

absl::StatusOr<v1::Policy> FormOn(const v1::DynamicsDescription& model,
                                  const v1::PolicyEncoding& encoding,
                                  const v1::ControllerOptions& options) {
  ASSIGN_OR_RETURN(v1::Policy form, FormFor(encoding, WithDefaults(model, options)));
  if (model.gait_frequency() > 0 && options.start().empty()) {
    std::ranges::fill(*form.mutable_frequencies(), model.gait_frequency());
  }
  return form;
}

}  // namespace

v1::ControllerOptions WithDefaults(const v1::DynamicsDescription& model,
                                   v1::ControllerOptions options) {
  if (model.gait_frequency() > 0 && !options.has_form()) {
    options.set_form(v1::ControllerOptions::OSCILLATORS);
  }
  // A minute would give a costly model too few generations.
  constexpr double kEpisodes = 8000;
  constexpr double kMostSeconds = 240;
  const double wanted = std::round(kEpisodes * model.ticks() * model.compute_seconds());
  if (model.plays_ahead() && !options.has_computing()) {
    options.set_computing(std::clamp(wanted, options.computing(), kMostSeconds));
  }
  return options;
}

v1::Policy Dithered(v1::Policy policy, double seconds, double size, uint64_t seed) {
  constexpr int kWaves = 4;
  Random random(seed);
  // From one cycle in an episode to one in six ticks.
  const double ratio = std::max(seconds / policy.tick() / 6, 1.0);
  for (int i = 0; i < kWaves; ++i) {
    policy.add_frequencies(std::pow(ratio, (i + random.Uniform()) / kWaves) / seconds);
  }
  v1::Policy::Layer& layer = *policy.mutable_layers(0);
  const auto before =
      Rows::Map(layer.weights().data(), layer.units(), layer.weights_size() / layer.units());
  Rows waves(before.rows(), 2 * kWaves);
  for (double& weight : waves.reshaped<Eigen::RowMajor>()) weight = size / 2 * random.Normal();
  Rows after(before.rows(), before.cols() + waves.cols());
  after << before.leftCols(before.cols() - 1), waves, before.rightCols(1);
  layer.mutable_weights()->Assign(after.data(), after.data() + after.size());
  return policy;
}

v1::Policy RandomMotion(const v1::PolicyEncoding& encoding, double seconds, uint64_t seed) {
  return Dithered(BlankOscillators(encoding, 0), seconds, 0.6, seed);
}

absl::StatusOr<bool> Responds(Dynamics& dynamics, const v1::FittedModel& fitted,
                              const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  // Three episodes that differ only in their commands.
  const std::vector<PolicyEpisode> episodes(3);
  Rows commands(3, model.commands_size());
  for (int i = 0; i < commands.cols(); ++i) {
    const v1::Channel::Limits& limits = model.commands(i).limits();
    commands.col(i).setLinSpaced(limits.low(), limits.high());
  }
  ASSIGN_OR_RETURN(StepResult starts, StartsOf(dynamics, {0, 0, 0}, stop));
  DrawnModel rollout(dynamics, fitted, episodes, std::move(starts));
  for (uint32_t tick = 0; tick < model.ticks(); ++tick) {
    RETURN_IF_ERROR(rollout.Step(commands, stop));
    if (rollout.states().topRows(2) != rollout.states().bottomRows(2)) return true;
  }
  return false;
}

absl::StatusOr<v1::Policy> WithInputsScaled(Dynamics& dynamics, const v1::FittedModel& fitted,
                                            const v1::PolicyEncoding& encoding,
                                            const v1::Policy& policy, const std::stop_token& stop) {
  constexpr uint32_t kRollouts = 32;
  if (policy.scales().empty()) return policy;
  std::vector<v1::Policy> motions(kRollouts, policy);
  std::vector<PolicyEpisode> episodes;
  for (uint32_t i = 0; i < kRollouts; ++i) {
    if (i % 4 != 0)
      motions[i] = RandomMotion(encoding, dynamics.Describe().ticks() * policy.tick(), i);
    episodes.push_back({&motions[i], i, i});
  }
  std::vector<Eigen::RowVectorXd> seen;
  const auto keep = [&](const auto& /*state*/, const auto& inputs) { seen.push_back(inputs); };
  RETURN_IF_ERROR(PlayPolicies(dynamics, fitted, episodes, stop, keep));

  v1::Policy scaled = policy;
  for (int i = 0; i < policy.scales_size(); ++i) {
    Sample values;
    for (const Eigen::RowVectorXd& inputs : seen) {
      if (std::abs(inputs[i]) < 1e30) values.Add(inputs[i]);
    }
    if (values.count() < 2 || !(values.Deviation() > 1e-9 * std::abs(values.mean()))) continue;
    scaled.set_offsets(i, values.mean());
    scaled.set_scales(i, 1 / values.Deviation());
  }
  return WithScalesOf(scaled, policy);
}

absl::StatusOr<v1::PolicyEncoding> EncodingFor(Dynamics& dynamics,
                                               const v1::ControllerOptions& options,
                                               const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  if (model.ticks() == 0 || model.commands().empty()) {
    return BadInput("the model of ", model.task(), " can only be fitted; to learn on it, give it ",
                    "commands, ticks, start and reward");
  }
  v1::PolicyEncoding encoding;
  encoding.set_tick(model.tick());
  for (const v1::Channel& channel : model.commands()) {
    if (!channel.has_limits() || !std::isfinite(channel.limits().high() - channel.limits().low())) {
      return BadInput("the command ", channel.name(), " needs finite limits");
    }
    v1::Quantity& command = *encoding.add_commands();
    command.set_name(channel.name());
    command.set_unit(channel.unit());
    command.set_min(channel.limits().low());
    command.set_max(channel.limits().high());
    command.set_value(channel.rest());
    command.set_uncertainty(channel.swing());
  }
  ASSIGN_OR_RETURN(const StepResult start, StartsOf(dynamics, {0}, stop));
  encoding.set_inputs(start.inputs.cols());
  ASSIGN_OR_RETURN(const v1::Policy form, FormOn(model, encoding, options));
  RETURN_IF_ERROR(CheckPolicy(encoding, form));
  RETURN_IF_ERROR(CheckFirstTick(dynamics, form, stop));
  ASSIGN_OR_RETURN(*encoding.mutable_form(), WithInputsScaled(dynamics, {}, encoding, form, stop));
  return encoding;
}

}  // namespace punctuate
