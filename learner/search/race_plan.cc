#include "learner/search/race_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace punctuate {
namespace {

// A run needs many generations more than it needs many individuals.
uint32_t FewestGenerations(int numbers) { return std::min(60 + 14 * numbers, 1200); }
int FewestIndividuals(int numbers) { return numbers < 8 ? 8 : 16; }

}  // namespace

RacePlan::RacePlan(const v1::Experiment& experiment, const v1::WorldDescription& world,
                   bool chaotic)
    : restarts_(experiment.cma().restarts()),
      most_repeats_(world.deterministic() || experiment.cma().episodes() > 0 ? 1
                    : chaotic                                                ? 2
                                                                             : 4),
      generations_(experiment.generations()),
      episodes_(experiment.cma().episodes() > 0 ? experiment.cma().episodes()
                                                : world.episodes_per_fitness()),
      round_(2 * FewestGenerations(static_cast<int>(world.encoding().vector().size()))),
      population_(static_cast<int>(experiment.cma().population())) {
  const int fewest = FewestIndividuals(static_cast<int>(world.encoding().vector().size()));
  if (population_ == 0) population_ = 2 * kMostRuns * fewest;
  runs_ =
      static_cast<int>(std::bit_floor<unsigned>(std::clamp(population_ / fewest, 1, kMostRuns)));
  // Few runs have the time to get somewhere.
  if (IsShort()) runs_ = std::min(runs_, 4);
  if (IsShort() && chaotic && !experiment.controller().start().empty()) runs_ = 1;
  while (population_ % runs_ != 0) runs_ /= 2;
}

void RacePlan::Fill(double episodes, int numbers, int batch, v1::Experiment& experiment) {
  const int fewest = FewestIndividuals(numbers);
  const auto affordable = static_cast<int>(std::min(episodes / FewestGenerations(numbers), 1e6));
  const int population =
      std::max(std::clamp(affordable / fewest, 1, 2 * kMostRuns) * fewest, batch);
  experiment.mutable_cma()->set_population(std::bit_floor<unsigned>(population));
  experiment.set_generations(
      static_cast<uint32_t>(std::clamp(episodes / experiment.cma().population(), 10.0, 1e6)));
}

uint32_t RacePlan::Repeats(int runs) const {
  // A run keeps at least the population that it began with.
  const int most = runs_ / runs;
  return std::clamp(population_ % (most_repeats_ * runs) == 0 ? most_repeats_ / runs : 1, 1, most);
}

bool RacePlan::IsShort() const { return generations_ < round_ / 5; }

bool RacePlan::HasRoomForRound(uint32_t generation) const {
  return restarts_ && generation + round_ / 2 <= generations_;
}

uint32_t RacePlan::FirstHeat(uint32_t generation, int runs) const {
  const uint32_t length = HasRoomForRound(generation + round_) ? round_ : generations_ - generation;
  return std::max(2 * length / (2 + std::countr_zero<unsigned>(runs)), 1U);
}

}  // namespace punctuate
