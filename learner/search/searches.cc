#include <cmath>

#include "core/controller.h"
#include "core/effort.h"
#include "core/model/policy.h"
#include "core/registry.h"
#include "learner/search/policy_search.h"
#include "learner/search/race_plan.h"
#include "learner/search/search.h"

namespace punctuate {

// The first for each encoding is its default.
std::span<const SearchKind> Searches() {
  static const SearchKind kinds[] = {
      PUNCTUATE_LISTED(SearchKind, kIslands), PUNCTUATE_LISTED(SearchKind, kGenetic),
      PUNCTUATE_LISTED(SearchKind, kCma),     PUNCTUATE_LISTED(SearchKind, kRace),
      PUNCTUATE_LISTED(SearchKind, kTreeGp),
  };
  return kinds;
}

namespace {

absl::StatusOr<const SearchKind*> FindSearch(const v1::Experiment& experiment,
                                             const v1::WorldDescription& world) {
  const bool automatic = SameName(experiment.search(), "auto");
  const auto encoding =
      world.encoding().has_policy() ? v1::Encoding::kVector : world.encoding().kind_case();
  std::vector<std::string> suitable;
  for (const SearchKind& kind : Searches()) {
    if (kind.encoding != encoding) continue;
    if (automatic || SameName(experiment.search(), kind.name)) return &kind;
    suitable.emplace_back(kind.name);
  }
  return BadOption("search", experiment.search(), "must be one of auto, ",
                   absl::StrJoin(suitable, ", "), ", since this task's controllers are ",
                   KindOf(world.encoding()));
}

// Policies are played together, and a batch must hide the cost of its calls to the model. A costly
// model does so with fewer, and has no generations to spare.
int LeastBatch(const v1::WorldDescription& model, double episodes) {
  constexpr double kSecondsPerCall = 6e-3;
  constexpr int kUsual = 128;
  if (!model.encoding().has_policy()) return 0;
  if (!IsCostly(model)) return kUsual;
  const v1::PolicyEncoding& policies = model.encoding().policy();
  // With no inputs, a call can take many ticks. A gait is found in few generations or not at all,
  // so it gains more from several runs.
  constexpr double kGaitGenerations = 100;
  constexpr double kFewestGaits = 32;
  if (policies.form().scales().empty()) {
    const double fewest = std::min(kFewestGaits, episodes / 16);
    return static_cast<int>(std::clamp<double>(episodes / kGaitGenerations, fewest, kUsual));
  }
  const double ticks = model.longest_episode_seconds() / policies.tick();
  return static_cast<int>(
      std::min<double>(kSecondsPerCall * ticks / ComputeSeconds(model), kUsual));
}

}  // namespace

void CutShort(const v1::WorldDescription& /*world*/, double effort, v1::Experiment& experiment) {
  // By the root, since too short a search finds nothing.
  if (effort < 1)
    experiment.set_generations(std::ceil(experiment.generations() * std::sqrt(effort)));
}

v1::Experiment WithEffort(v1::Experiment experiment, const v1::WorldDescription& world,
                          double effort) {
  // MakeSearch reports a search that does not exist.
  if (const auto kind = FindSearch(experiment, world); kind.ok()) {
    (*kind)->fit_effort(world, effort, experiment);
  }
  return experiment;
}

void SizeRace(const v1::WorldDescription& model, double seconds, v1::Experiment& experiment) {
  const v1::Encoding& encoding = model.encoding();
  const auto numbers =
      static_cast<int>(encoding.has_policy() ? NumbersOf(encoding.policy().form()).size()
                                             : encoding.vector().size());
  // Drawing, sending and ranking an individual costs something too.
  const double each =
      ComputeSeconds(model) * std::max(experiment.cma().episodes(), model.episodes_per_fitness()) +
      1e-7 * numbers;
  RacePlan::Fill(seconds / each, numbers, LeastBatch(model, seconds / each), experiment);
}

void ChooseRace(const v1::WorldDescription& model, v1::Experiment& experiment) {
  const bool policies = model.encoding().has_policy();
  if (!(policies || model.encoding().has_vector()) || experiment.cma().population() > 0) return;
  if (SameName(experiment.search(), "auto") && (policies || !experiment.has_generations())) {
    experiment.set_search("race");
  }
  if (!SameName(experiment.search(), "race") || experiment.has_generations()) return;
  SizeRace(model, experiment.controller().computing(), experiment);
  if (!experiment.cma().has_restarts()) experiment.mutable_cma()->set_restarts(true);
}

absl::StatusOr<std::vector<v1::Controller>> StartsOf(const v1::Experiment& experiment,
                                                     const v1::Encoding& encoding) {
  constexpr size_t kMostStarts = 16;
  const auto refuse = [](const char* key, absl::string_view why) {
    return BadOptionStatus(key, absl::StrCat(key, ": ", why));
  };
  std::vector<std::string> texts(experiment.controller().start().begin(),
                                 experiment.controller().start().end());
  // A list of bare numbers is one vector, which its commas have cut up.
  const auto is_number = [](const std::string& text) {
    return text.find_first_of(" ,") == std::string::npos;
  };
  if (encoding.vector().size() > 1 && texts.size() > 1 && std::ranges::all_of(texts, is_number)) {
    texts = {absl::StrJoin(texts, ",")};
  }
  if (texts.size() > kMostStarts) return refuse("controller.start", "there can be at most 16");
  std::vector<v1::Controller> starts;
  if (!experiment.cma().start().empty() && (encoding.has_vector() || encoding.has_policy())) {
    *starts.emplace_back().mutable_vector()->mutable_values() = experiment.cma().start();
    const absl::Status fits = CheckController(encoding, starts[0]);
    if (!fits.ok()) return refuse("cma.start", fits.message());
  }
  for (const std::string& text : texts) {
    absl::StatusOr<v1::Controller> start = ParseController(encoding, text);
    if (!start.ok())
      return refuse("controller.start",
                    absl::StrCat(start.status().message(), " (in \"", text.substr(0, 40), "\")"));
    starts.push_back(*std::move(start));
  }
  return starts;
}

absl::StatusOr<std::unique_ptr<Search>> MakeSearch(const v1::Experiment& experiment,
                                                   const v1::WorldDescription& world) {
  ASSIGN_OR_RETURN(const SearchKind* kind, FindSearch(experiment, world));
  if (world.encoding().has_policy()) return MakePolicySearch(*kind, experiment, world);
  return kind->make(experiment, world);
}

}  // namespace punctuate
