#include "tasks/box_push/rigid_arena.h"

#include <box2d/box2d.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace punctuate::box_push {
namespace {

// Box2D lets bodies overlap by 0.005 units, so a unit is 10 cm and not a metre.
constexpr float kUnitsPerMetre = 10;
constexpr float kLongestSubstep = 0.05F;
constexpr float kGravity = 9.81F * kUnitsPerMetre;
constexpr float kBoxKilograms = 0.3F;
constexpr float kRobotKilograms = 0.8F;
constexpr float kBoxOnCarpet = 0.5F;
constexpr float kWheelsOnCarpet = 0.8F;
constexpr int kRaysPerBeam = 5;

b2Body* AddBody(b2World& world, const Pose& pose, const b2Shape& shape, float kilograms,
                float friction) {
  b2BodyDef body_definition;
  body_definition.type = b2_dynamicBody;
  body_definition.position = kUnitsPerMetre * b2Vec2(pose.x, pose.y);
  body_definition.angle = pose.heading;
  b2Body* body = world.CreateBody(&body_definition);
  b2MassData at_unit_density;
  shape.ComputeMass(&at_unit_density, 1);
  body->CreateFixture(&shape, kilograms / at_unit_density.mass)->SetFriction(friction);
  return body;
}

// Box2D keeps a skin around every polygon.
b2PolygonShape SquareShape(float half_side_metres) {
  b2PolygonShape shape;
  const float half = half_side_metres * kUnitsPerMetre - b2_polygonRadius;
  shape.SetAsBox(half, half);
  return shape;
}

Pose PoseOf(const b2Body& body) {
  return {body.GetPosition().x / kUnitsPerMetre, body.GetPosition().y / kUnitsPerMetre,
          std::remainder(body.GetAngle(), 2 * std::numbers::pi_v<float>)};
}

}  // namespace

RigidArena::RigidArena(const Arena& arena, const Scene& start, const Options& options)
    : arena_(arena), world_(std::make_unique<b2World>(b2Vec2(0, 0))) {
  // Nothing here is fast enough to tunnel.
  world_->SetContinuousPhysics(false);
  const b2BodyDef fixed;
  b2Body* walls = world_->CreateBody(&fixed);
  b2Body* floor = world_->CreateBody(&fixed);

  // Box2D takes the geometric mean of two bodies' frictions.
  const float friction = std::max(options.push_friction, 1e-6F);
  const float half = arena.half_side * kUnitsPerMetre;
  const float middle = 2 * half + b2_polygonRadius;
  for (const b2Vec2 centre :
       {b2Vec2(middle, 0), b2Vec2(-middle, 0), b2Vec2(0, middle), b2Vec2(0, -middle)}) {
    b2PolygonShape wall;
    wall.SetAsBox(half, half, centre, 0);
    walls->CreateFixture(&wall, 0)->SetFriction(options.wall_friction * options.wall_friction /
                                                friction);
  }

  box_ = AddBody(*world_, start.box, SquareShape(arena.box_half_side), kBoxKilograms, friction);
  // The carpet drags on the middle of each quarter of the box, moved out to its mean radius.
  const float foot = 0.541F * arena.box_half_side * kUnitsPerMetre;
  for (const b2Vec2 at :
       {b2Vec2(foot, foot), b2Vec2(-foot, foot), b2Vec2(foot, -foot), b2Vec2(-foot, -foot)}) {
    b2FrictionJointDef drag;
    drag.Initialize(floor, box_, box_->GetWorldPoint(at));
    drag.maxForce = kBoxOnCarpet * kBoxKilograms * kGravity / 4;
    world_->CreateJoint(&drag);
  }

  b2CircleShape disc;
  disc.m_radius = arena.robot_half_side * kUnitsPerMetre;
  robot_ = arena.round_robot ? AddBody(*world_, start.robot, disc, kRobotKilograms, friction)
                             : AddBody(*world_, start.robot, SquareShape(arena.robot_half_side),
                                       kRobotKilograms, friction);
  b2MotorJointDef wheels;
  wheels.Initialize(floor, robot_);
  wheels.maxForce = kWheelsOnCarpet * kRobotKilograms * kGravity;
  wheels.maxTorque = wheels.maxForce * disc.m_radius;
  wheels.correctionFactor = 1;
  wheels_ = static_cast<b2MotorJoint*>(world_->CreateJoint(&wheels));
}

RigidArena::~RigidArena() = default;

void RigidArena::Drive(float speed, float turn_rate, float seconds) {
  const int substeps = static_cast<int>(std::ceil(seconds / kLongestSubstep - 1e-3F));
  for (int i = 0; i < substeps; ++i) {
    // The joint pulls the robot, with the wheels' grip at most, to where they would carry it.
    const float substep = seconds / static_cast<float>(substeps);
    wheels_->SetLinearOffset(robot_->GetWorldPoint({speed * substep * kUnitsPerMetre, 0}));
    wheels_->SetAngularOffset(robot_->GetAngle() + turn_rate * substep);
    world_->Step(substep, /*velocityIterations=*/8, /*positionIterations=*/3);
  }
}

Scene RigidArena::scene() const { return {PoseOf(*robot_), PoseOf(*box_)}; }

RigidArena::Echoes RigidArena::Ping(float beam_width, float steepest) const {
  const float half = arena_.half_side * kUnitsPerMetre;
  const float far = 3 * half;
  // Just behind the front panel, so that a ray never starts inside what the robot is touching.
  const float inset = 4 * b2_polygonRadius;
  const b2Vec2 front = robot_->GetWorldPoint({arena_.robot_half_side * kUnitsPerMetre - inset, 0});
  const float squarest = std::cos(steepest);
  const auto hear = [&](std::optional<float>& nearest, float units, float squareness) {
    const float metres = std::max(units - inset, 0.0F) / kUnitsPerMetre;
    if (squareness >= squarest && (!nearest || metres < *nearest)) nearest = metres;
  };
  Echoes echoes;
  for (int ray = 0; ray < kRaysPerBeam; ++ray) {
    const float offset = static_cast<float>(ray) / (kRaysPerBeam - 1) - 0.5F;
    const b2Vec2 way = b2Rot(robot_->GetAngle() + offset * beam_width).GetXAxis();
    b2RayCastOutput hit;
    if (box_->GetFixtureList()->RayCast(&hit, {front, front + far * way, 1}, 0)) {
      hear(echoes.box, hit.fraction * far, -b2Dot(hit.normal, way));
    }
    const float to_side = (std::copysign(half, way.x) - front.x) / way.x;
    const float to_end = (std::copysign(half, way.y) - front.y) / way.y;
    hear(echoes.wall, std::min(to_side, to_end), std::abs(to_side < to_end ? way.x : way.y));
  }
  return echoes;
}

}  // namespace punctuate::box_push
