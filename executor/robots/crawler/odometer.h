#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/clock.h"
#include "punctuate/v1/crawler_rig.pb.h"
#include "tasks/crawler/travel.h"

namespace punctuate::crawler {

struct Reading {
  // On the executor's clock.
  double time = 0;
  // Since some moment before the last Connect.
  Travel travel;
  // A camera alone knows these.
  std::optional<Pose> pose;
  bool near_edge = false;
  // A mouse alone has a button.
  bool clicked = false;
};

// What measures the distance. One thread at a time may use it.
class Odometer {
 public:
  virtual ~Odometer() = default;

  // Opens the device if need be, and gives a new reading. Fails with NOT_FOUND if the device works
  // but cannot find the robot.
  virtual absl::StatusOr<Reading> Connect(const std::stop_token& stop) = 0;

  // Waits until `until` at the latest, and gives any new readings, oldest first. Fails if some of
  // the way since Connect has gone unmeasured.
  virtual absl::StatusOr<std::vector<Reading>> Wait(double until, const std::stop_token& stop) = 0;

  // For people: what to do once the robot is back at the start.
  virtual std::string HowToCarryOn() const = 0;
};

// Neither touches its device yet. `clock` must outlive them.
absl::StatusOr<std::unique_ptr<Odometer>> MakeMouse(const v1::CrawlerMouse& options, Clock* clock);
absl::StatusOr<std::unique_ptr<Odometer>> MakeCameraOdometer(const v1::CrawlerCamera& options,
                                                             const std::string& tls_dir,
                                                             Clock* clock);

}  // namespace punctuate::crawler
