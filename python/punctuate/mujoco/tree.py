"""Which parts of a compiled model are the robot, and what each joint is to it."""

from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array

FREE, BALL, SLIDE, HINGE = (
    int(getattr(mujoco.mjtJoint, "mjJNT_" + name)) for name in ("FREE", "BALL", "SLIDE", "HINGE")
)


def driven_joints(model: Any) -> Array:
    """For each actuator, the hinge or slide that it drives, or -1."""
    joints = np.where(
        model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT, model.actuator_trnid[:, 0], -1
    )
    return np.where((joints >= 0) & np.isin(model.jnt_type[joints], (SLIDE, HINGE)), joints, -1)


def trunk_of(model: Any) -> int:
    """The robot's first body. A scene may also hold objects, which have fewer joints."""
    return int(np.bincount(model.body_rootid[model.jnt_bodyid]).argmax())


def root_joints(model: Any) -> Array:
    """Those by which the robot moves about: a free joint, or a plane's slides and hinge."""
    joints = np.flatnonzero(model.jnt_bodyid == trunk_of(model))
    kinds = model.jnt_type[joints]
    axes = abs(posed(model, model.qpos0).xaxis[joints])
    planar = (
        len(joints) >= 2
        and SLIDE in kinds
        and BALL not in kinds
        and (axes.max(1) > 0.9999).all()
        and not np.isin(joints, driven_joints(model)).any()
    )
    return joints if FREE in kinds or planar else joints[:0]


def limb_joints(model: Any) -> Array:
    """The robot's other joints."""
    own = np.flatnonzero(model.body_rootid[model.jnt_bodyid] == trunk_of(model))
    return np.setdiff1d(own, root_joints(model))


def has_legs(model: Any) -> bool:
    """Three or more chains of joints begin at the trunk, or two that have two joints or more."""
    chains: dict[int, int] = {}
    for dof in np.flatnonzero(np.isin(model.dof_jntid, limb_joints(model))):
        first = dof
        while model.dof_parentid[first] >= 0:
            first = model.dof_parentid[first]
        chains[first] = chains.get(first, 0) + 1
    return len(chains) >= 3 or sum(length >= 2 for length in chains.values()) >= 2


def is_wheel(model: Any, joint: int) -> bool:
    """It turns freely under a robot that moves about, and carries only what is centred on it."""
    if len(root_joints(model)) == 0 or model.jnt_limited[joint]:
        return False
    if model.jnt_dofadr[joint] in model.dof_parentid:
        return False
    data = posed(model, model.qpos0)
    arm = data.subtree_com[model.jnt_bodyid[joint]] - data.xanchor[joint]
    return bool(np.linalg.norm(np.cross(arm, data.xaxis[joint])) < 0.02 * size_of(model))


def has_weight(model: Any) -> bool:
    """It is not in space, or in a fluid much denser than air."""
    return bool(model.opt.gravity.any() and model.opt.density < 100)


def solid_geoms(model: Any) -> Array:
    """For each geom, whether it can collide."""
    solid = (model.geom_contype | model.geom_conaffinity) > 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    return solid


def posed(model: Any, qpos: Array) -> Any:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_forward(model, data)
    return data


def size_of(model: Any) -> float:
    """About how long the robot is, in metres."""
    data, trunk = posed(model, model.qpos0), trunk_of(model)
    geoms = model.body_rootid[model.geom_bodyid] == trunk
    centres, radii = data.geom_xpos[geoms], model.geom_rbound[geoms, None]
    points = np.vstack([data.xpos[model.body_rootid == trunk], centres - radii, centres + radii])
    return max(float(np.ptp(points, axis=0).max()), 0.01)
