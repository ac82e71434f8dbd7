#pragma once

#include <memory>

#include "core/world.h"
#include "tasks/crawler/gaps.h"

namespace punctuate::crawler {

// A stand-in for the real robot. Each trial begins where the last one left it, until it is stuck or
// overturned, or a trial asks for it to be restored; then it is relocated to the start.
std::unique_ptr<World> MakeSimulatedRobot(const v1::Crawler& rules,
                                          std::shared_ptr<const Body> body, const Gap& gap);

}  // namespace punctuate::crawler
