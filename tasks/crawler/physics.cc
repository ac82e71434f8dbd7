#include "tasks/crawler/physics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace punctuate::crawler {
namespace {

// A servo gives its motor full power once it is this many radians from its target.
constexpr double kProportionalBand = 0.25;
// How long its motor takes to come up to speed. No step is longer, which keeps the servos stable.
constexpr double kSpinUpSeconds = 0.02;
// The cable is tied this far behind the hub's centre, so it also turns the robot.
constexpr double kCableArm = 0.04;

}  // namespace

void SetServoInertia(const Body& body, const v1::CrawlerRobot& robot, mjModel& model) {
  for (const int joint : body.servo_joints) {
    model.dof_armature[model.jnt_dofadr[joint]] =
        kSpinUpSeconds * robot.servo_torque() / robot.servo_speed();
  }
}

Physics::Physics(const Body& body, const v1::CrawlerRobot& robot, const Room& room)
    : body_(body),
      room_(room),
      model_(mj_copyModel(nullptr, body.model.get())),
      data_(mj_makeData(model_.get())) {
  SetRobot(robot);
  Place({});
}

void Physics::SetRobot(const v1::CrawlerRobot& robot) {
  robot_ = robot;
  SetServoInertia(body_, robot, *model_);
  for (const Body::Foot& foot : body_.feet) SetFriction(foot, robot.friction());
}

void Physics::Reset() {
  mj_resetData(model_.get(), data_.get());
  targets_ = {};
  travel_ = {};
  winding_ = 0;
}

void Physics::Place(const Pose& pose) {
  Reset();
  std::ranges::copy(body_.rest, data_->qpos);
  data_->qpos[0] = pose.x;
  data_->qpos[1] = pose.y;
  const double turn[] = {std::cos(pose.heading / 2), 0, 0, std::sin(pose.heading / 2)};
  mju_mulQuat(data_->qpos + 3, turn, &body_.rest[3]);
  pose_ = FindPose();
}

std::vector<double> Physics::State() const {
  std::vector<double> state(data_->qpos, data_->qpos + model_->nq);
  state.insert(state.end(), data_->qvel, data_->qvel + model_->nv);
  state.push_back(winding_);
  state.insert(state.end(), targets_.begin(), targets_.end());
  return state;
}

void Physics::Restore(std::span<const double> state) {
  Reset();
  std::ranges::copy(state.first(model_->nq), data_->qpos);
  std::ranges::copy(state.subspan(model_->nq, model_->nv), data_->qvel);
  winding_ = state[model_->nq + model_->nv];
  std::ranges::copy(state.last(kServos), targets_.begin());
  pose_ = FindPose();
}

void Physics::Step() {
  DriveServos();
  if (room_.grain > 0) BrushPile();
  if (std::isfinite(room_.cable_length)) PullCable();
  mj_step(model_.get(), data_.get());
  const Pose before = std::exchange(pose_, FindPose());
  travel_.Add(before, pose_);
  winding_ += Turn(before, pose_);
}

bool Physics::BlewUp() const {
  // MuJoCo notices only speeds that are astronomical. These are in m/s and rad/s.
  constexpr double kFastestMove = 10;
  constexpr double kFastestTurn = 500;
  for (int i = 0; i < model_->nv; ++i) {
    if (!(std::abs(data_->qvel[i]) < (i < 3 ? kFastestMove : kFastestTurn))) return true;
  }
  return std::ranges::any_of(data_->warning, [](const auto& kind) { return kind.number > 0; });
}

bool Physics::IsOverturned() const {
  double up[3];
  mju_rotVecQuat(up, body_.up.data(), data_->qpos + 3);
  return up[2] < 0;
}

Pose Physics::FindPose() const {
  double ahead[3];
  mju_rotVecQuat(ahead, body_.ahead.data(), data_->qpos + 3);
  return {data_->qpos[0], data_->qpos[1], std::atan2(ahead[1], ahead[0])};
}

void Physics::SetFriction(const Body::Foot& foot, double friction) {
  model_->geom_friction[ptrdiff_t{3} * foot.geom] = friction;
  if (foot.pair != Body::kNoPair) {
    std::fill_n(model_->pair_friction + ptrdiff_t{5} * foot.pair, 2, friction);
  }
}

// A DC motor: its torque falls in a straight line with its speed.
void Physics::DriveServos() {
  for (int servo = 0; servo < kServos; ++servo) {
    const int position = model_->jnt_qposadr[body_.servo_joints[servo]];
    const int freedom = model_->jnt_dofadr[body_.servo_joints[servo]];
    const double target = model_->qpos0[position] + targets_[servo] * (std::numbers::pi / 180);
    const double power =
        std::clamp((target - data_->qpos[position]) / kProportionalBand, -1.0, 1.0);
    data_->qfrc_applied[freedom] =
        robot_.servo_torque() * (power - data_->qvel[freedom] / robot_.servo_speed());
  }
}

// MuJoCo's friction can differ between two axes, but not between the two ways along one. So each
// foot's is set from the way that it slid in the step before.
void Physics::BrushPile() {
  constexpr double kCreep = 0.005;
  const double* const centre = data_->subtree_com + ptrdiff_t{3} * model_->jnt_bodyid[0];
  for (const Body::Foot& foot : body_.feet) {
    // A rotation, and then the velocity that the foot's body has at `centre`.
    const double* const motion = data_->cvel + ptrdiff_t{6} * model_->geom_bodyid[foot.geom];
    const double* const place = data_->geom_xpos + ptrdiff_t{3} * foot.geom;
    const double to_sole[] = {place[0] - centre[0], place[1] - centre[1], -centre[2]};
    double slide[3];
    mju_cross(slide, motion, to_sole);
    mju_addTo3(slide, motion + 3);
    const double with_pile =
        slide[0] / std::sqrt(slide[0] * slide[0] + slide[1] * slide[1] + kCreep * kCreep);
    SetFriction(foot, robot_.friction() * (1 - room_.grain * with_pile));
  }
}

void Physics::PullCable() {
  const double weight = -model_->opt.gravity[2] * model_->body_subtreemass[model_->jnt_bodyid[0]];
  const double pull_per_metre =
      weight / 4 * std::hypot(pose_.x, pose_.y) / (room_.cable_length * room_.cable_length);
  // A free joint takes its force in the room's frame, and its torque in the hub's.
  double* const force = data_->qfrc_applied;
  force[0] = -pull_per_metre * pose_.x;
  force[1] = -pull_per_metre * pose_.y;
  double arm[3];
  mju_rotVecQuat(arm, body_.ahead.data(), data_->qpos + 3);
  mju_scl3(arm, arm, -kCableArm);
  double torque[3];
  mju_cross(torque, arm, force);
  torque[2] -= room_.cable_twist * winding_;
  double to_hub[4];
  mju_negQuat(to_hub, data_->qpos + 3);
  mju_rotVecQuat(data_->qfrc_applied + 3, torque, to_hub);
}

}  // namespace punctuate::crawler
