#include "learner/fit/dynamics/findings.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include <algorithm>

namespace punctuate::fit {
namespace {

struct TermWords {
  const char* name;
  // $0 is the subject, $1 the ending of its verb and $2 the amount.
  const char* sentence;
};

// In the order of Term::Kind.
constexpr TermWords kTermWords[] = {
    {"delay", "$0 act$1 $2 late"},
    {"lag", "$0 lag$1 with a time constant of $2"},
    {"dead_band", "$0 meet$1 a dead band of $2 to either side of neutral"},
    {"threshold",
     "$0 meet$1 a dead band of $2 to either side of neutral, and act$1 in full beyond it"},
    {"saturation", "$0 saturate$1 at $2 from neutral"},
    {"backlash", "$0 meet$1 a backlash of $2 from side to side"},
    {"offset", "$0 act$1 with an offset of $2"},
    {"delay", "the sensor of $0 is $2 late"},
};

v1::Channel ChannelOf(const v1::DynamicsDescription& model, const Term& term) {
  if (term.kind == Term::kSensorDelay) return MeasuredChannels(model)[term.channel];
  if (term.channel != Term::kAllCommands) return model.commands(term.channel);
  v1::Channel all = *std::ranges::find(model.commands(), false, &v1::Channel::setting);
  all.set_name("commands");
  return all;
}

// Two significant figures, or all that are before the point.
std::string Amount(double value, const std::string& unit) {
  const std::string number =
      std::abs(value) >= 10 ? absl::StrFormat("%.0f", value) : absl::StrFormat("%.2g", value);
  return absl::StrCat(number, unit.empty() ? "" : " ", unit);
}

std::string TermFinding(const v1::DynamicsDescription& model, const Estimate& estimate,
                        const Unknown& unknown) {
  const Term& term = *unknown.term;
  const v1::Channel channel = ChannelOf(model, term);
  const bool only = std::ranges::count(model.commands(), false, &v1::Channel::setting) == 1;
  const bool all = term.kind != Term::kSensorDelay && (only || term.channel == Term::kAllCommands);
  const bool early = term.kind == Term::kDelay && unknown.value < 0;
  const bool alone = std::ranges::count_if(estimate.unknowns, [&](const Unknown& each) {
                       return each.term && each.term->kind == term.kind;
                     }) == 1;
  const double size = std::abs(unknown.value);
  const std::string time = size < 2 ? Amount(1000 * size, "ms") : Amount(size, "s");
  return absl::Substitute(
      early ? "$0 act$1 $2 before the log shows it" : kTermWords[term.kind].sentence,
      !all    ? channel.name()
      : alone ? "commands"
              : "the other commands",
      all ? "" : "s", term.IsTime() ? time : Amount(unknown.value, channel.unit()));
}

std::string NameOf(const v1::DynamicsDescription& model, const Estimate& estimate, int index) {
  const std::optional<Term>& term = estimate.unknowns[index].term;
  if (!term) return model.parameters(index).name();
  return absl::StrCat(ChannelOf(model, *term).name(), ".", kTermWords[term->kind].name);
}

v1::FittedParameter Fitted(const v1::DynamicsDescription& model, const Estimate& estimate,
                           const Uncertainty& uncertainty, int index) {
  const Unknown& unknown = estimate.unknowns[index];
  v1::FittedParameter fitted;
  fitted.set_name(NameOf(model, estimate, index));
  fitted.set_mean(unknown.value);
  fitted.set_deviation(std::sqrt(uncertainty.covariance(index, index)) * unknown.Range());
  if (unknown.term) {
    fitted.set_unit(unknown.term->IsTime() ? "s" : ChannelOf(model, *unknown.term).unit());
  } else {
    fitted.set_unit(model.parameters(index).unit());
    fitted.set_modelled(model.parameters(index).value());
    fitted.set_prior_deviation(model.parameters(index).uncertainty());
  }
  return fitted;
}

std::string ListOf(std::vector<std::string> names) {
  const std::string last = std::move(names.back());
  names.pop_back();
  return absl::StrCat(absl::StrJoin(names, ", "), " and ", last);
}

// Groups of unknowns, each of which would be well known if the others were, and is not.
void AddConfusions(const v1::DynamicsDescription& model, const Estimate& estimate,
                   const Uncertainty& uncertainty, std::vector<std::string>& findings) {
  const Eigen::ArrayXd deviations = uncertainty.covariance.diagonal().cwiseSqrt();
  const Eigen::ArrayXd priors = PriorPrecision(estimate.unknowns).cwiseSqrt().cwiseInverse();
  Eigen::Array<bool, Eigen::Dynamic, 1> loose =
      deviations > 10 * uncertainty.alone.array() && deviations > 0.1 * priors;
  for (int first = 0; first < loose.size(); ++first) {
    if (!loose[first]) continue;
    loose[first] = false;
    std::vector<int> group = {first};
    for (size_t next = 0; next < group.size(); ++next) {
      const int member = group[next];
      for (int i = 0; i < loose.size(); ++i) {
        const double correlation =
            std::abs(uncertainty.covariance(member, i)) / (deviations[member] * deviations[i]);
        if (std::ranges::count(group, i) > 0 || !(correlation > (loose[i] ? 0.45 : 0.99))) continue;
        loose[i] = false;
        group.push_back(i);
      }
    }
    if (group.size() < 2) continue;
    std::ranges::sort(group);
    std::vector<std::string> names;
    names.reserve(group.size());
    for (const int member : group) names.push_back(NameOf(model, estimate, member));
    findings.push_back(absl::StrCat("the logs cannot tell ", ListOf(std::move(names)),
                                    " apart; measure one of them, and fix it"));
  }
}

void AddBoundWarning(const std::string& name, const Unknown& unknown,
                     std::vector<std::string>& findings) {
  const double place = (unknown.value - unknown.low) / unknown.Range();
  if (unknown.low == unknown.high || (place >= 1e-4 && place <= 1 - 1e-4)) return;
  findings.push_back(absl::StrFormat(
      "%s ends on its %s bound, %g; widen its range, or look for what it stands in for", name,
      place < 0.5 ? "lower" : "upper", place < 0.5 ? unknown.low : unknown.high));
}

void AddParameterWarnings(const v1::DynamicsDescription& model, const Estimate& estimate,
                          const Uncertainty& uncertainty, std::vector<std::string>& findings) {
  for (int i = 0; i < model.parameters_size(); ++i) {
    const Unknown& unknown = estimate.unknowns[i];
    const v1::Quantity& parameter = model.parameters(i);
    if (unknown.low == unknown.high) continue;
    if (uncertainty.alone[i] > 1) {
      findings.push_back(absl::StrCat(parameter.name(), " has no effect that these logs can show"));
    } else {
      AddBoundWarning(parameter.name(), unknown, findings);
    }
  }
  AddConfusions(model, estimate, uncertainty, findings);
}

// A run's summary has no table of parameters, and no room for a line on each channel.
void AddEpisodeFindings(std::span<const v1::FittedParameter> parameters, double residual_gain,
                        std::vector<std::string>& findings) {
  for (const v1::FittedParameter& each : parameters) {
    const double change = std::abs(each.mean() - each.modelled());
    if (change <= std::max(4 * each.deviation(), 0.1 * std::abs(each.modelled()))) continue;
    findings.push_back(absl::StrCat(each.name(), " is ", Amount(each.mean(), each.unit()),
                                    ", against the modelled ", each.modelled()));
  }
  if (residual_gain == 0) return;
  findings.push_back(
      absl::StrFormat("the model leaves something out: a learned residual removes up to %.0f%% of "
                      "a channel's error",
                      100 * residual_gain));
}

std::vector<v1::FittedParameter> FittedParameters(const v1::DynamicsDescription& model,
                                                  const Estimate& estimate,
                                                  const Uncertainty& uncertainty) {
  std::vector<v1::FittedParameter> parameters;
  parameters.reserve(model.parameters_size());
  for (int i = 0; i < model.parameters_size(); ++i) {
    parameters.push_back(Fitted(model, estimate, uncertainty, i));
  }
  return parameters;
}

// Named as in "drive.delay".
std::vector<v1::FittedParameter> FittedTerms(const v1::DynamicsDescription& model,
                                             const Estimate& estimate,
                                             const Uncertainty& uncertainty) {
  std::vector<v1::FittedParameter> terms;
  for (int i = model.parameters_size(); i < std::ssize(estimate.unknowns); ++i) {
    terms.push_back(Fitted(model, estimate, uncertainty, i));
  }
  return terms;
}

std::vector<std::string> Findings(const Shooting& shooting, const Estimate& estimate,
                                  const Uncertainty& uncertainty, double residual_gain) {
  const v1::DynamicsDescription& model = shooting.model();
  std::vector<std::string> findings;
  for (const Unknown& unknown : estimate.unknowns) {
    if (unknown.term) findings.push_back(TermFinding(model, estimate, unknown));
  }
  if (estimate.shots[0].window.segment->from_rest) {
    AddEpisodeFindings(FittedParameters(model, estimate, uncertainty), residual_gain, findings);
    for (int i = 0; i < model.parameters_size(); ++i) {
      AddBoundWarning(model.parameters(i).name(), estimate.unknowns[i], findings);
    }
    return findings;
  }
  const Scales& scales = shooting.scales();
  const std::vector<v1::Channel> channels = MeasuredChannels(model);
  const bool follows =
      scales.AreWithinNoise() || (scales.error.array() < scales.motion.array() / 3).any();
  if (follows) {
    AddParameterWarnings(model, estimate, uncertainty, findings);
  } else {
    findings.emplace_back(
        "the model hardly follows the logs, so its parameters mean little; check the columns' "
        "units and signs");
  }
  for (int i = 0; i < std::ssize(channels); ++i) {
    const std::string noise = Amount(scales.noise[i], channels[i].unit());
    findings.push_back(
        scales.IsWithinNoise(i)
            ? absl::StrCat(channels[i].name(), " is fitted to within its noise of ", noise)
            : absl::StrCat(channels[i].name(), " is missed by ",
                           Amount(scales.Missed(i), channels[i].unit()),
                           ", on top of its noise of ", noise,
                           residual_gain > 0 ? ", before the residual" : ""));
  }
  if (residual_gain > 0) {
    findings.push_back(absl::StrFormat(
        "the model leaves something out: a learned residual removes %.0f%% of its error",
        100 * residual_gain));
  }
  return findings;
}

}  // namespace

void AddFindings(const Shooting& shooting, const Estimate& estimate, const Uncertainty& uncertainty,
                 double residual_gain, v1::FittedModel& fitted) {
  std::ranges::move(FittedParameters(shooting.model(), estimate, uncertainty),
                    RepeatedFieldBackInserter(fitted.mutable_parameters()));
  std::ranges::move(FittedTerms(shooting.model(), estimate, uncertainty),
                    RepeatedFieldBackInserter(fitted.mutable_corrections()));
  for (std::string& finding : Findings(shooting, estimate, uncertainty, residual_gain)) {
    fitted.add_findings(std::move(finding));
  }
}

std::string SettingFinding(const v1::DynamicsDescription& model, const v1::SettingRange& range) {
  const v1::Channel& setting = model.commands(static_cast<int>(range.command()));
  const v1::Channel::Limits& limits = setting.limits();
  if (setting.has_limits() && range.low() <= limits.low() && range.high() >= limits.high())
    return "";
  return absl::StrCat(
      "the corrections hold for ", setting.name(),
      range.low() < range.high() ? absl::StrCat(" from ", range.low(), " to ") : " at ",
      range.high(), "; elsewhere, parameters alone are used");
}

}  // namespace punctuate::fit
