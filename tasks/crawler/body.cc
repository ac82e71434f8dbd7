#include "tasks/crawler/body.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "core/config.h"
#include "tasks/crawler/mjcf.h"
#include "tasks/crawler/physics.h"
#include "tasks/crawler/random_body.h"

namespace punctuate::crawler {
namespace {

constexpr int kMostGeoms = 100;
constexpr int kMostFreedoms = 30;

// As in "joint 'knee'", or "joint number 3" if it has no name.
std::string Named(const mjModel& model, mjtObj type, int id) {
  const char* const name = mj_id2name(&model, type, id);
  return name != nullptr ? absl::StrCat(mju_type2Str(type), " '", name, "'")
                         : absl::StrCat(mju_type2Str(type), " number ", id + 1);
}

absl::Status CheckShape(const mjModel& model) {
  if (model.ngeom - 1 > kMostGeoms || model.nv > kMostFreedoms) {
    return BadInput("it has ", model.ngeom - 1, " geoms and ", model.nv,
                    " degrees of freedom; the limits are ", kMostGeoms, " and ", kMostFreedoms);
  }
  if (model.njnt == 0 || model.jnt_type[0] != mjJNT_FREE) {
    return BadInput("its first moving body needs a <freejoint/>, or it cannot crawl");
  }
  for (int joint = 1; joint < model.njnt; ++joint) {
    if (model.body_rootid[model.jnt_bodyid[joint]] != model.jnt_bodyid[0]) {
      return BadInput(Named(model, mjOBJ_JOINT, joint), " is not part of the first moving body");
    }
  }
  return absl::OkStatus();
}

// The joints of the actuators or, with none, the hinges, in the file's order.
absl::StatusOr<std::vector<int>> ListServoJoints(const mjModel& model) {
  std::vector<int> joints;
  for (ptrdiff_t actuator = 0; actuator < model.nu; ++actuator) {
    const int joint = model.actuator_trnid[2 * actuator];
    if (model.actuator_trntype[actuator] != mjTRN_JOINT || model.jnt_type[joint] != mjJNT_HINGE ||
        std::ranges::count(joints, joint) > 0) {
      return BadInput(Named(model, mjOBJ_ACTUATOR, static_cast<int>(actuator)),
                      " must drive a hinge joint of its own");
    }
    joints.push_back(joint);
  }
  for (int joint = 0; model.nu == 0 && joint < model.njnt; ++joint) {
    if (model.jnt_type[joint] == mjJNT_HINGE) joints.push_back(joint);
  }
  if (joints.size() == kServos) return joints;
  return BadInput("it has ", joints.size(), model.nu > 0 ? " actuators" : " hinge joints",
                  "; a crawler has ", kServos, " servos");
}

absl::Status FindServos(double range, Body& body) {
  const mjModel& model = *body.model;
  ASSIGN_OR_RETURN(const std::vector<int> joints, ListServoJoints(model));
  std::ranges::copy(joints, body.servo_joints.begin());
  for (const ptrdiff_t joint : joints) {
    const double centre = model.qpos0[model.jnt_qposadr[joint]];
    const double room =
        std::min(centre - model.jnt_range[2 * joint], model.jnt_range[2 * joint + 1] - centre) *
        180 / std::numbers::pi;
    if (model.jnt_limited[joint] != 0 && room < range - 0.01) {
      return BadInput(Named(model, mjOBJ_JOINT, static_cast<int>(joint)), " stops at ", room,
                      " degrees, short of the crawler.servo_range of ", range);
    }
  }
  return absl::OkStatus();
}

// Also takes the file's own floor and furniture out of play.
absl::Status FindFeet(Body& body) {
  mjModel& model = *body.model;
  const int carpet = mj_name2id(&model, mjOBJ_GEOM, kCarpet);
  const auto is_fixed = [&](int geom) { return model.body_weldid[model.geom_bodyid[geom]] == 0; };
  std::vector<int> pairs(model.ngeom, Body::kNoPair);
  for (int pair = 0; pair < model.npair; ++pair) {
    const int first = model.pair_geom1[pair];
    const int second = model.pair_geom2[pair];
    if (first == carpet || second == carpet) {
      pairs[first == carpet ? second : first] = pair;
    } else if (is_fixed(first) || is_fixed(second)) {
      return BadInput(Named(model, mjOBJ_PAIR, pair), " has a fixed geom; the only one is '",
                      kCarpet, "', which Punctuate adds");
    }
  }
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (geom == carpet) continue;
    if (is_fixed(geom)) {
      model.geom_contype[geom] = model.geom_conaffinity[geom] = 0;
      continue;
    }
    bool listed = pairs[geom] != Body::kNoPair;
    bool found = (model.geom_contype[geom] | model.geom_conaffinity[geom]) != 0;
#if mjVERSION_HEADER < 300
    listed &= model.opt.collision != mjCOL_DYNAMIC;
    found &= model.opt.collision != mjCOL_PAIR;
#endif
    if (listed || found) body.feet.push_back({geom, pairs[geom]});
  }
  return body.feet.empty() ? BadInput("none of its geoms can touch the floor") : absl::OkStatus();
}

// docs/crawler.md gives the speed and the accuracy of these choices.
void ChooseSolver(double time_step, mjOption& options) {
  mjOption defaults;
  mj_defaultOption(&defaults);
#if mjVERSION_HEADER < 300
  defaults.collision = options.collision;
#endif
  options = defaults;
  options.timestep = time_step;
  // A pyramid would give the model a grain of its own, along the room's axes.
  options.cone = mjCONE_ELLIPTIC;
  options.solver = mjSOL_PGS;
  options.iterations = 20;
  options.tolerance = 1e-3;
  options.disableflags = mjDSBL_ACTUATION | mjDSBL_SENSOR;
}

// Whatever the file says. MuJoCo's own override would, from version 3, replace friction too.
void SoftenContacts(mjModel& model) {
  // Carpet's time constant is two of the longest steps, so no step changes it.
  constexpr double kSpring[mjNREF] = {0.04, 1};
  const auto soften = [&](ptrdiff_t count, double* springs, double* impedances, double* margins) {
    for (ptrdiff_t i = 0; i < count; ++i) {
      std::ranges::copy(kSpring, springs + mjNREF * i);
      std::ranges::copy(model.opt.o_solimp, impedances + mjNIMP * i);
      margins[i] = 0;
    }
  };
  soften(model.ngeom, model.geom_solref, model.geom_solimp, model.geom_margin);
  soften(model.npair, model.pair_solref, model.pair_solimp, model.pair_margin);
}

// Stands the body just above the origin, with servos whose inertia the contacts know of.
void Stand(const v1::CrawlerRobot& robot, Body& body) {
  mjModel& model = *body.model;
  const DataPointer data(mj_makeData(&model));
  SetServoInertia(body, robot, model);
  mj_setConst(&model, data.get());
  mj_kinematics(&model, data.get());
  double lowest = std::numeric_limits<double>::infinity();
  for (const Body::Foot& foot : body.feet) {
    lowest = std::min(lowest, data->geom_xpos[3 * foot.geom + 2] - model.geom_rbound[foot.geom]);
  }
  body.rest.assign(model.qpos0, model.qpos0 + model.nq);
  body.rest[2] -= lowest;
}

absl::Status Settle(const v1::CrawlerRobot& robot, Body& body) {
  constexpr double kSettlingSeconds = 3;
  Physics physics(body, robot, {});
  while (physics.data().time < kSettlingSeconds) {
    physics.Step();
    if (physics.BlewUp()) {
      return BadInput(
          "its simulation blows up as it stands still; look for parts that overlap, "
          "stiff springs and tiny masses");
    }
  }
  body.rest.assign(physics.data().qpos, physics.data().qpos + body.model->nq);
  body.rest[0] = body.rest[1] = 0;
  std::array<double, 4> to_hub{};
  mju_negQuat(to_hub.data(), &body.rest[3]);
  mju_rotVecQuat(body.ahead.data(), std::array{1.0, 0.0, 0.0}.data(), to_hub.data());
  mju_rotVecQuat(body.up.data(), std::array{0.0, 0.0, 1.0}.data(), to_hub.data());
  return absl::OkStatus();
}

absl::Status Build(const v1::Crawler& rules, Body& body) {
  ASSIGN_OR_RETURN(
      body.model, CompileMjcf(rules.body().empty() ? RandomBody(rules.body_seed()) : rules.body()));
  RETURN_IF_ERROR(CheckShape(*body.model));
  RETURN_IF_ERROR(FindServos(rules.servo_range(), body));
  RETURN_IF_ERROR(FindFeet(body));
  ChooseSolver(rules.simulation().time_step(), body.model->opt);
  SoftenContacts(*body.model);
  Stand(rules.robot(), body);
  return Settle(rules.robot(), body);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Body>> MakeBody(const v1::Crawler& rules) {
  auto body = std::make_shared<Body>();
  const absl::Status built = Build(rules, *body);
  if (built.ok()) return body;
  return BadOptionStatus("crawler.body", absl::StrCat("crawler.body: ", built.message()));
}

}  // namespace punctuate::crawler
