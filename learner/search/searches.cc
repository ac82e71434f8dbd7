#include <absl/strings/str_join.h>

#include <cmath>

#include "core/config.h"
#include "core/controller.h"
#include "core/effort.h"
#include "learner/search/cma.h"
#include "learner/search/genetic.h"
#include "learner/search/islands.h"
#include "learner/search/search.h"
#include "learner/search/tree_gp.h"

namespace punctuate {
namespace {

struct SearchEntry {
  const char* name;
  v1::Encoding::KindCase encoding;
  std::unique_ptr<Search> (*make)(const v1::Experiment&, const v1::WorldDescription&);
};

// The first for each encoding is its default.
constexpr SearchEntry kSearches[] = {
    {"islands", v1::Encoding::kBits, MakeIslands},
    {"genetic", v1::Encoding::kBits, MakeGenetic},
    {"cma", v1::Encoding::kVector, MakeCma},
    {"tree_gp", v1::Encoding::kProgram, MakeTreeGp},
};

}  // namespace

v1::Experiment WithEffort(v1::Experiment experiment, const v1::WorldDescription& world,
                          double effort) {
  if (world.encoding().has_bits() && !SameName(experiment.search(), "genetic")) {
    if (!experiment.model().empty()) {
      // The full effort suits a model that takes microseconds. An outside one gets about 20 s.
      const int64_t episodes = kIslandsTrials * world.episodes_per_fitness();
      const int64_t affordable = world.deterministic() ? 1 : Affordable(world, 20, episodes);
      effort *= static_cast<double>(affordable) / static_cast<double>(episodes);
    }
    experiment.mutable_islands()->set_effort(experiment.islands().effort() * effort);
    return experiment;
  }
  if (world.encoding().has_vector() && !world.deterministic() && experiment.cma().episodes() == 0) {
    // On a model, noise is cheap to average out: up to 8 fitnesses each, in about 20 s a search.
    constexpr int64_t kTypicalPopulation = 14;
    const int64_t trials =
        kTypicalPopulation * experiment.generations() * world.episodes_per_fitness();
    const int64_t repeats = std::max<int64_t>(Affordable(world, 20, 8 * trials) / trials, 1);
    experiment.mutable_cma()->set_episodes(repeats * world.episodes_per_fitness());
  }
  if (effort < 1) {
    // The others can only be cut short, and too short a search finds nothing.
    experiment.set_generations(std::ceil(experiment.generations() * std::sqrt(effort)));
  }
  return experiment;
}

absl::StatusOr<std::unique_ptr<Search>> MakeSearch(const v1::Experiment& experiment,
                                                   const v1::WorldDescription& world) {
  if (world.encoding().has_vector()) {
    RETURN_IF_ERROR(CheckCma(experiment.cma(), world.encoding().vector()));
  }
  const bool automatic = SameName(experiment.search(), "auto");
  std::vector<std::string> suitable;
  for (const SearchEntry& entry : kSearches) {
    if (entry.encoding != world.encoding().kind_case()) continue;
    if (automatic || SameName(experiment.search(), entry.name))
      return entry.make(experiment, world);
    suitable.emplace_back(entry.name);
  }
  return BadOption("search", experiment.search(), "must be one of auto, ",
                   absl::StrJoin(suitable, ", "), ", since this task's controllers are ",
                   KindOf(world.encoding()));
}

}  // namespace punctuate
