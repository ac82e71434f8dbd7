#pragma once

#include <limits>
#include <span>
#include <vector>

#include "tasks/crawler/body.h"
#include "tasks/crawler/travel.h"

namespace punctuate::crawler {

// What the model leaves out. The pile leans toward +x, and the cable comes from the origin.
struct Room {
  double grain = 0;
  double cable_length = std::numeric_limits<double>::infinity();
  double cable_twist = 0;
};

// One crawler in MuJoCo. It begins at rest at the start. One thread at a time may use it.
class Physics {
 public:
  // `body` must outlive it.
  Physics(const Body& body, const v1::CrawlerRobot& robot, const Room& room);

  void SetRobot(const v1::CrawlerRobot& robot);
  // Puts the robot down, at rest and with its servos centred.
  void Place(const Pose& pose);

  // All that the next steps depend on. After Restore they are the same, bit for bit, whatever came
  // before it.
  std::vector<double> State() const;
  void Restore(std::span<const double> state);

  void SetTarget(int servo, double degrees) { targets_[servo] = degrees; }
  void Step();

  // Since it was placed or restored, something has happened that no robot could do.
  bool BlewUp() const;
  bool IsOverturned() const;

  const Pose& pose() const { return pose_; }
  // Since it was placed or restored.
  const Travel& travel() const { return travel_; }
  const Targets& targets() const { return targets_; }
  const mjModel& model() const { return *model_; }
  const mjData& data() const { return *data_; }

 private:
  void Reset();
  Pose FindPose() const;
  void SetFriction(const Body::Foot& foot, double friction);
  void DriveServos();
  void BrushPile();
  void PullCable();

  const Body& body_;
  const Room room_;
  // A copy, since friction and the servos' inertia are part of it.
  const ModelPointer model_;
  const DataPointer data_;
  v1::CrawlerRobot robot_;
  Targets targets_{};
  Pose pose_;
  Travel travel_;
  // How far the robot has turned since it was put down, in radians.
  double winding_ = 0;
};

// Gives each servo's joint the inertia of its motor and gears.
void SetServoInertia(const Body& body, const v1::CrawlerRobot& robot, mjModel& model);

}  // namespace punctuate::crawler
