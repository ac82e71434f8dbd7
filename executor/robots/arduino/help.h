#pragma once

#include <optional>
#include <string>

#include "executor/robots/arduino/reset/motion.h"

namespace punctuate::arduino {

// A call for a person, which stands until the camera has seen the arena put right.
class HelpRequest {
 public:
  // `scene` is how the robot left things, if the camera could see them.
  HelpRequest(std::string reason, const std::optional<Scene>& scene)
      : reason_(std::move(reason)), left_(scene) {}

  const std::string& reason() const { return reason_; }

  // Takes the newest sighting. True once someone has been, an episode could start, and nothing has
  // moved for long enough that their hands are out of the way.
  bool IsAnswered(const Arena& arena, const Sighting& sighting);

 private:
  std::string reason_;
  std::optional<Scene> left_;
  // The first of an unbroken run of sightings in which nothing moved, and the time of the last.
  Sighting still_since_;
  double last_seen_ = -1e9;
};

}  // namespace punctuate::arduino
