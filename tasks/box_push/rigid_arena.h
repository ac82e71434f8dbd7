#pragma once

#include <memory>
#include <optional>

#include "tasks/box_push/arena.h"

class b2Body;        // NOLINT(readability-identifier-naming)
class b2MotorJoint;  // NOLINT(readability-identifier-naming)
class b2World;       // NOLINT(readability-identifier-naming)

namespace punctuate::box_push {

// The arena as rigid bodies in Box2D. It shares no physics with the model.
class RigidArena {
 public:
  struct Options {
    // Between the robot and the box.
    float push_friction = 0.4F;
    // Between a wall and either of them.
    float wall_friction = 0.4F;
  };

  // The nearest echo from each kind of surface, in metres from the robot's front.
  struct Echoes {
    std::optional<float> box;
    // As a sonar above the box hears it.
    std::optional<float> wall;
  };

  RigidArena(const Arena& arena, const Scene& start, const Options& options);
  ~RigidArena();

  // Lets time pass while the wheels try to hold a speed (m/s) and a turn rate (rad/s).
  void Drive(float speed, float turn_rate, float seconds);

  Scene scene() const;

  // A surface gives no echo if the beam meets it more than `steepest` radians off its normal.
  Echoes Ping(float beam_width, float steepest) const;

 private:
  Arena arena_;
  std::unique_ptr<b2World> world_;
  b2Body* robot_;
  b2Body* box_;
  b2MotorJoint* wheels_;
};

}  // namespace punctuate::box_push
