#pragma once

#include "core/config.h"

namespace punctuate {

// Refuses a population that would take gigabytes. `genes` is the most that an individual has.
inline absl::Status CheckPopulation(absl::string_view key, size_t population, size_t genes) {
  constexpr size_t kMostGenes = 50'000'000;
  if (population * genes <= kMostGenes) return absl::OkStatus();
  return BadOption(key, population, "must be at most ", kMostGenes / genes,
                   " for controllers of size ", genes);
}

}  // namespace punctuate
