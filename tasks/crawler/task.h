#pragma once

#include <memory>

#include "core/task.h"
#include "tasks/crawler/episode.h"

namespace punctuate::crawler {

// Dittrich, Skusa, Banzhaf and Kantschik's random morphology robot.
absl::StatusOr<std::unique_ptr<Task>> MakeTask(const v1::Experiment& experiment);

}  // namespace punctuate::crawler
