#pragma once

#include <string>

#include "tasks/crawler/physics.h"

namespace punctuate::crawler {

// A named reality gap, with its signs and sizes drawn from a seed.
struct Gap {
  std::string name;
  v1::CrawlerRobot model;
  Room room;
  double mouse_noise = 0;
};

// Fails, listing the names, if there is no such gap.
absl::StatusOr<Gap> MakeGap(const std::string& name, const v1::Crawler& rules, uint64_t seed);

}  // namespace punctuate::crawler
