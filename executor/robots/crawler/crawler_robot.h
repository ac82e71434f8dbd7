#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "executor/robot.h"
#include "punctuate/v1/rig.pb.h"

namespace punctuate {

// The crawler's hardware. See OpenRobot.
absl::StatusOr<std::unique_ptr<Robot>> OpenCrawlerRobot(const v1::Rig& rig,
                                                        const std::string& tls_dir,
                                                        v1::Experiment* defaults,
                                                        const std::stop_token& stop);

}  // namespace punctuate
