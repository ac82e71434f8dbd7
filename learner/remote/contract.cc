#include "learner/remote/contract.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/config.h"
#include "core/controller.h"
#include "core/evaluation.h"
#include "core/number_text.h"
#include "core/policy_text.h"

namespace punctuate {
namespace {

using Quantities = google::protobuf::RepeatedPtrField<v1::Quantity>;

// A controller then fits in a request that gRPC's default limit of 4 MiB lets through.
constexpr uint32_t kMostBits = 1'000'000;
constexpr uint32_t kMostVectorSize = 100'000;
constexpr uint32_t kMostProgramNodes = 10'000;
constexpr int kMostQuantities = 1000;
constexpr size_t kMostEpisodeBytes = 16 << 20;

template <typename... Parts>
absl::Status Breach(const Parts&... parts) {
  return absl::DataLossError(absl::StrCat(parts...));
}

absl::Status CheckCount(absl::string_view field, uint64_t count, uint64_t most) {
  if (count >= 1 && count <= most) return absl::OkStatus();
  return Breach(field, " is ", count, "; it must be from 1 to ", most);
}

absl::Status CheckRange(absl::string_view field, double min, double max) {
  if (min < max && std::isfinite(max - min)) return absl::OkStatus();
  return Breach(field, " has the range ", min, " to ", max, "; it needs finite ends, lowest first");
}

absl::Status CheckLabel(absl::string_view field, const std::string& text, bool needed = true) {
  if (needed && text.empty()) return Breach(field, " is empty");
  if (Quoted(text) == text) return absl::OkStatus();
  return Breach(field, " is too long, or holds a control character");
}

absl::Status CheckGenes(const v1::Encoding& encoding) {
  std::vector<bool> taken(encoding.bits());
  for (const v1::Gene& gene : encoding.genes()) {
    RETURN_IF_ERROR(CheckCount("the number of a gene's alleles", gene.alleles_size(), 65535));
    for (const uint32_t position : gene.positions()) {
      if (position >= taken.size() || taken[position]) {
        return Breach("a gene has the position ", position, ", which is no bit or is in two genes");
      }
      taken[position] = true;
    }
    for (const std::string& allele : gene.alleles()) {
      if (std::ssize(allele) == gene.positions_size() &&
          allele.find_first_not_of("01") == std::string::npos) {
        continue;
      }
      return Breach("the allele '", Quoted(allele), "' is not a 0 or 1 for each of its positions");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckProgramEncoding(const v1::ProgramEncoding& program) {
  RETURN_IF_ERROR(CheckCount("the number of functions", program.functions_size(), kMostQuantities));
  std::set<std::string> names;
  for (const v1::ProgramEncoding::Function& function : program.functions()) {
    const std::string& name = function.name();
    const auto plain = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
    if (name.empty() || !absl::ascii_isalpha(name[0]) || !std::ranges::all_of(name, plain) ||
        !names.insert(absl::AsciiStrToLower(name)).second) {
      return Breach("the function '", Quoted(name),
                    "' needs a name of its own: a letter, and then ", "letters, digits or _");
    }
    RETURN_IF_ERROR(CheckCount("the arity of " + name, function.arity(), 100));
  }
  RETURN_IF_ERROR(CheckRange("encoding.program's constants", program.least_constant(),
                             program.greatest_constant()));
  RETURN_IF_ERROR(CheckCount("encoding.program.max_nodes", program.max_nodes(), kMostProgramNodes));
  return CheckCount("encoding.program.max_depth", program.max_depth(), 1000);
}

absl::Status CheckNames(const std::string& kind, const Quantities& quantities) {
  if (quantities.size() > kMostQuantities) {
    return Breach("it has ", quantities.size(), " ", kind, "s; the limit is ", kMostQuantities);
  }
  std::set<std::string> names;
  for (const v1::Quantity& quantity : quantities) {
    RETURN_IF_ERROR(CheckLabel("a " + kind + "'s name", quantity.name()));
    RETURN_IF_ERROR(CheckLabel("the unit or phrase of " + quantity.name(),
                               quantity.unit() + quantity.phrase(), /*needed=*/false));
    if (!names.insert(quantity.name()).second) {
      return Breach("two ", kind, "s are named ", quantity.name());
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPolicyEncoding(const v1::PolicyEncoding& policy) {
  if (!(policy.tick() >= 1e-6 && policy.tick() <= 3600)) {
    return Breach("encoding.policy.tick is ", policy.tick(),
                  "; it must be from a microsecond to an hour");
  }
  if (policy.inputs() > kMostPolicyWidth) {
    return Breach("encoding.policy.inputs is ", policy.inputs(), "; the limit is ",
                  kMostPolicyWidth);
  }
  RETURN_IF_ERROR(CheckCount("the number of commands", policy.commands_size(), kMostPolicyWidth));
  RETURN_IF_ERROR(CheckNames("command", policy.commands()));
  for (const v1::Quantity& command : policy.commands()) {
    RETURN_IF_ERROR(CheckRange("the command " + command.name(), command.min(), command.max()));
  }
  return absl::OkStatus();
}

absl::Status CheckEncoding(const v1::Encoding& encoding) {
  if (encoding.has_bits()) {
    RETURN_IF_ERROR(CheckCount("encoding.bits", encoding.bits(), kMostBits));
    return CheckGenes(encoding);
  }
  if (!encoding.genes().empty()) return Breach("only an encoding of bits may have genes");
  if (encoding.has_program()) return CheckProgramEncoding(encoding.program());
  if (encoding.has_policy()) return CheckPolicyEncoding(encoding.policy());
  if (!encoding.has_vector()) return Breach("encoding is not set");
  RETURN_IF_ERROR(CheckCount("encoding.vector.size", encoding.vector().size(), kMostVectorSize));
  return CheckRange("encoding.vector", encoding.vector().min(), encoding.vector().max());
}

absl::Status CheckParameter(const v1::Quantity& parameter) {
  const std::string field = "the parameter " + parameter.name();
  RETURN_IF_ERROR(CheckRange(field, parameter.min(), parameter.max()));
  if (!(parameter.value() >= parameter.min() && parameter.value() <= parameter.max())) {
    return Breach(field, " has the value ", parameter.value(), ", which is outside its range");
  }
  if (parameter.uncertainty() >= 0 && std::isfinite(parameter.uncertainty())) {
    return absl::OkStatus();
  }
  return Breach(field, " has the uncertainty ", parameter.uncertainty(), "; it must be 0 or more");
}

std::string NamesOf(const Quantities& quantities) {
  const auto append = [](std::string* out, const v1::Quantity& q) { out->append(q.name()); };
  return absl::StrCat("(", absl::StrJoin(quantities, ", ", append), ")");
}

// The rest of the encoding is for the search alone.
std::string PoliciesText(const v1::PolicyEncoding& policies) {
  const auto append = [](std::string* out, const v1::Quantity& command) {
    absl::StrAppend(out, command.name(), " from ", NumberText(command.min()), " to ",
                    NumberText(command.max()), command.unit().empty() ? "" : " ", command.unit());
  };
  return absl::StrCat(policies.inputs(), " inputs every ", NumberText(policies.tick()), " s for (",
                      absl::StrJoin(policies.commands(), ", ", append), ")");
}

std::string EncodingText(const v1::Encoding& encoding) {
  if (encoding.has_policy()) return PoliciesText(encoding.policy());
  v1::Encoding shape = encoding;
  shape.clear_genes();
  return shape.ShortDebugString();
}

absl::Status CheckTrace(const v1::WorldDescription& world, const v1::Trace& trace) {
  const int channels = world.trace_channels_size();
  if (!trace.values().empty() && (channels == 0 || trace.values_size() % channels != 0)) {
    return Breach("it gave a trace of ", trace.values_size(), " values, which are not rows of its ",
                  channels, " trace_channels");
  }
  const auto infinite = [](float value) { return std::isinf(value); };
  if (std::ranges::any_of(trace.values(), infinite)) return Breach("it gave an infinite trace");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDescription(const v1::WorldDescription& world) {
  constexpr double kLongestSeconds = 7 * 24 * 3600;
  RETURN_IF_ERROR(CheckLabel("task", world.task()));
  RETURN_IF_ERROR(CheckLabel("name", world.name()));
  RETURN_IF_ERROR(CheckEncoding(world.encoding()));
  RETURN_IF_ERROR(CheckCount("episodes_per_fitness", world.episodes_per_fitness(), 10'000));
  if (!(world.longest_episode_seconds() >= 0 &&
        world.longest_episode_seconds() <= kLongestSeconds && world.compute_seconds() >= 0 &&
        world.compute_seconds() <= kLongestSeconds)) {
    return Breach("longest_episode_seconds and compute_seconds must be from 0 to a week");
  }
  if (world.restore_seconds() != 0 &&
      !(world.restore_seconds() > 0 && world.restore_seconds() < world.longest_episode_seconds())) {
    return Breach("restore_seconds must be 0, or a part of longest_episode_seconds");
  }
  RETURN_IF_ERROR(CheckNames("measurement", world.measurements()));
  // Episodes of policies are read by position.
  if (world.encoding().has_policy() &&
      (world.measurements().empty() || world.measurements(0).name() != "passed_limit")) {
    return Breach("a world of policies must have passed_limit as its first measurement");
  }
  RETURN_IF_ERROR(CheckNames("parameter", world.parameters()));
  RETURN_IF_ERROR(CheckNames("trace channel", world.trace_channels()));
  for (const v1::Quantity& measurement : world.measurements()) {
    if (!measurement.behaviour()) continue;
    RETURN_IF_ERROR(
        CheckRange("the behaviour " + measurement.name(), measurement.min(), measurement.max()));
  }
  for (const v1::Quantity& parameter : world.parameters()) {
    RETURN_IF_ERROR(CheckParameter(parameter));
  }
  return absl::OkStatus();
}

std::string DifferenceBetween(const v1::WorldDescription& a, const v1::WorldDescription& b) {
  std::string difference;
  const auto compare = [&](const char* field, const std::string& left, const std::string& right) {
    if (difference.empty() && left != right) {
      difference = absl::StrCat(field, ": ", left, " against ", right);
    }
  };
  const auto flag = [](bool value) { return value ? "true" : "false"; };
  if (!SameName(a.task(), b.task())) compare("task", a.task(), b.task());
  if (!a.goal().empty() && !b.goal().empty()) compare("goal", Quoted(a.goal()), Quoted(b.goal()));
  compare("encoding", EncodingText(a.encoding()), EncodingText(b.encoding()));
  compare("episodes_per_fitness", absl::StrCat(a.episodes_per_fitness()),
          absl::StrCat(b.episodes_per_fitness()));
  compare("minimise", flag(a.minimise()), flag(b.minimise()));
  compare("signed_score", flag(a.signed_score()), flag(b.signed_score()));
  compare("measurements", NamesOf(a.measurements()), NamesOf(b.measurements()));
  if (!a.trace_channels().empty() && !b.trace_channels().empty()) {
    compare("trace_channels", NamesOf(a.trace_channels()), NamesOf(b.trace_channels()));
  }
  return difference;
}

std::string RobotChange(const v1::WorldDescription& a, const v1::WorldDescription& b) {
  if (a.simulated() == b.simulated()) return DifferenceBetween(a, b);
  return a.simulated() ? "simulated: true against false" : "simulated: false against true";
}

std::string ModelChange(const v1::WorldDescription& a, const v1::WorldDescription& b) {
  if (NamesOf(a.parameters()) == NamesOf(b.parameters())) return RobotChange(a, b);
  return absl::StrCat("parameters: ", NamesOf(a.parameters()), " against ",
                      NamesOf(b.parameters()));
}

std::string Quoted(absl::string_view text) {
  size_t length = std::min<size_t>(text.size(), 1000);
  // Never in the middle of a UTF-8 character.
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string quoted(text.substr(0, length));
  std::ranges::replace_if(quoted, absl::ascii_iscntrl, ' ');
  return length < text.size() ? quoted + "..." : quoted;
}

absl::Status ReplyChecker::Check(const v1::Event& event) {
  if (event.has_live() && event.live().values_size() != world_.trace_channels_size()) {
    return Breach("it gave a live row of ", event.live().values_size(), " values for ",
                  world_.trace_channels_size(), " trace_channels");
  }
  if (!event.has_episode()) return CheckTrace(world_, event.live());
  if (trial_ == batch_.trials_size()) return Breach("it gave too many episodes");
  const v1::Trial& trial = batch_.trials(trial_);
  const v1::Episode& episode = event.episode();
  if (episode.trial_id() != trial.id() || episode.index() != trial.first_episode() + episode_) {
    return Breach("it gave episode ", episode.index(), " of trial ", episode.trial_id(),
                  " in place of episode ", trial.first_episode() + episode_, " of trial ",
                  trial.id());
  }
  const bool unscored = episode.outcome() == v1::Episode::VOID ||
                        episode.outcome() == v1::Episode::FAULT ||
                        episode.outcome() == v1::Episode::REFUSED;
  if (unscored && !as_model_) {
    may_end_early_ = true;
  } else {
    RETURN_IF_ERROR(CheckScored(episode));
  }
  if (++episode_ == trial.episodes()) {
    ++trial_;
    episode_ = 0;
  }
  return absl::OkStatus();
}

absl::Status ReplyChecker::CheckEnd() const {
  if (trial_ == batch_.trials_size() || may_end_early_) return absl::OkStatus();
  return Breach("it gave too few episodes: it ended before episode ",
                batch_.trials(trial_).first_episode() + episode_, " of trial ",
                batch_.trials(trial_).id());
}

absl::Status ReplyChecker::CheckScored(const v1::Episode& episode) const {
  RETURN_IF_ERROR(CheckEpisode(world_, episode));
  // The budget would never be spent.
  if (!as_model_ && episode.robot_seconds() < 1e-6) {
    return Breach("it gave an episode that took no robot_seconds");
  }
  if (const size_t bytes = episode.ByteSizeLong(); bytes > kMostEpisodeBytes) {
    return Breach("it gave an episode of ", bytes >> 20, " MiB; the limit is ",
                  kMostEpisodeBytes >> 20);
  }
  // These come back in requests.
  if (episode.robot_state().size() + sizeof(double) * episode.start_size() > 1 << 19) {
    return Breach("it gave a robot_state and start of more than 512 KiB");
  }
  if (!std::ranges::all_of(episode.start(), [](double value) { return std::isfinite(value); })) {
    return Breach("it gave a start that is not finite");
  }
  return CheckTrace(world_, episode.trace());
}

}  // namespace punctuate
