#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <memory>
#include <vector>

#include "core/status.h"
#include "tasks/crawler/interpreter.h"

namespace punctuate::crawler {

struct MujocoDeleter {
  void operator()(mjModel* model) const { mj_deleteModel(model); }
  void operator()(mjData* data) const { mj_deleteData(data); }
};
using ModelPointer = std::unique_ptr<mjModel, MujocoDeleter>;
using DataPointer = std::unique_ptr<mjData, MujocoDeleter>;

// A crawler on the carpet, compiled. Its first joint is the free one of its hub.
struct Body {
  static constexpr int kNoPair = -1;

  // A geom that can touch the carpet, and the contact pair that lists the two, if any does.
  struct Foot {
    int geom;
    int pair;
  };

  ModelPointer model;
  std::array<int, kServos> servo_joints{};
  std::vector<Foot> feet;
  // MuJoCo's qpos at the start: settled over the origin, facing +x, with the servos centred.
  std::vector<double> rest;
  // The directions of +x and +z at the start, in the hub's frame.
  std::array<double, 3> ahead{};
  std::array<double, 3> up{};
};

// The user's body or the random one. Fails, with the place and the cause, if it is unusable.
absl::StatusOr<std::shared_ptr<const Body>> MakeBody(const v1::Crawler& rules);

}  // namespace punctuate::crawler
