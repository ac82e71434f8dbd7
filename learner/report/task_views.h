// What reports and exports know of Punctuate's own tasks.
#pragma once

#include <vector>

#include "core/status.h"
#include "punctuate/v1/box_push.pb.h"
#include "punctuate/v1/crawler.pb.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

bool IsBoxPush(const v1::WorldDescription& world);

absl::StatusOr<v1::ArenaView> ViewArena(const v1::BoxPush& options);

// As RunView.actions, for a valid controller.
std::vector<uint32_t> ActionsOf(const v1::Controller& controller);

// The first poses that the camera saw, as Trial.start takes them. Empty if it saw none.
std::vector<double> StartOf(const v1::Trace& trace);

bool IsCrawler(const v1::WorldDescription& world);

absl::StatusOr<v1::Gait> GaitOf(const v1::Crawler& rules, const v1::Controller& controller);

}  // namespace punctuate::report
