#include "executor/robots/robots.h"

#include "core/registry.h"
#include "executor/robots/arduino/arduino_robot.h"
#include "executor/robots/crawler/crawler_robot.h"
#include "executor/robots/simulated/simulated_rig.h"

namespace punctuate {
namespace {

struct RobotEntry {
  const char* name;
  decltype(&OpenRobot) open;
};

constexpr RobotEntry kRobots[] = {
    {"simulated", [](const v1::Rig& rig, const std::string&, v1::Experiment*,
                     const std::stop_token&) { return OpenSimulatedRig(rig); }},
    {"arduino", OpenArduinoRobot},
    {"crawler", OpenCrawlerRobot},
};

}  // namespace

absl::StatusOr<std::unique_ptr<Robot>> OpenRobot(const v1::Rig& rig, const std::string& tls_dir,
                                                 v1::Experiment* defaults,
                                                 const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const RobotEntry* entry, FindByName(kRobots, "robot", rig.robot()));
  return entry->open(rig, tls_dir, defaults, stop);
}

}  // namespace punctuate
