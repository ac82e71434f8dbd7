"""Gives a body the position servos that gaits and cheap robots are made of."""

import fnmatch
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from punctuate.mujoco import tree
from punctuate.mujoco.urdf import Urdf

# A servo gives its whole torque this far from its target, in radians.
_STALL_ERROR = 0.25
# Of a hobby servo: its speed with no load in rad/s, and its gears' inertia for each N m of torque.
_TOP_SPEED = 10.0
_ARMATURE = 0.003
_GRAVITY = 9.81


def is_servo(model: Any, actuator: int) -> bool:
    affine = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    # An integrator's command is a speed.
    direct = model.actuator_dyntype[actuator] != mujoco.mjtDyn.mjDYN_INTEGRATOR
    return bool(affine and direct and model.actuator_biasprm[actuator, 1] < 0)


def _is_motor(model: Any, actuator: int) -> bool:
    return bool(
        model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
        and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_NONE
    )


def _radian(model: Any, joint: int) -> float:
    """What stands for a radian on a slide."""
    if model.jnt_type[joint] == tree.HINGE:
        return 1.0
    travel = np.ptp(model.jnt_range[joint]) if model.jnt_limited[joint] else tree.size_of(model)
    return float(travel / 3)


def _set_actuator(actuator: Any, gains: list[float], limits: Any, torques: Any) -> None:
    """`gains` are those of the command, the position and the speed."""
    actuator.gear[0], actuator.gainprm[0] = 1, gains[0]
    actuator.biastype = mujoco.mjtBias.mjBIAS_AFFINE
    actuator.biasprm[:3] = 0, -gains[1], -gains[2]
    actuator.ctrlrange, actuator.forcerange = limits, torques
    actuator.ctrllimited = actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE


def _make_servo(model: Any, joint: int, actuator: Any, torques: Any) -> None:
    step, inertia = model.opt.timestep, 1 / model.dof_invweight0[model.jnt_dofadr[joint]]
    # Each gain is kept to what an explicit integrator can follow at this timestep.
    stiffness = max(np.abs(torques)) / (_STALL_ERROR * _radian(model, joint))
    stiffness = min(stiffness, 0.35 * inertia / step**2)
    damping = min(max(0.03 * stiffness, 1.4 * np.sqrt(stiffness * inertia)), 0.7 * inertia / step)
    around = model.qpos0[model.jnt_qposadr[joint]] + np.pi * _radian(model, joint) * np.r_[-1, 1]
    limits = model.jnt_range[joint] if model.jnt_limited[joint] else around
    _set_actuator(actuator, [stiffness, stiffness, damping], limits, torques)


def _needed_torque(model: Any, joint: int) -> float:
    """Enough to hold the whole robot's weight at the far end of what the joint carries."""
    data, body = tree.posed(model, model.qpos0), model.jnt_bodyid[joint]
    weight = _GRAVITY * model.body_subtreemass[tree.trunk_of(model)]
    if model.jnt_type[joint] == tree.SLIDE:
        return float(2 * weight)
    carried = np.arange(model.nbody) == body
    for each in range(body + 1, model.nbody):
        carried[each] = carried[model.body_parentid[each]]
    reach = np.linalg.norm(data.xipos[carried] - data.xanchor[joint], axis=1).max()
    return float(weight * max(reach, tree.size_of(model) / 3))


def supply_servos(spec: Any, urdf: Urdf | None, passive: Sequence[str], notes: list[str]) -> None:
    """For a file with no actuators. A wheel gets a motor that holds a speed."""
    model, given = spec.compile(), urdf or Urdf()
    names = {each: model.joint(each).name for each in tree.limb_joints(model)}
    spared = set(given.followers)
    for pattern in passive:
        if not (matches := fnmatch.filter(names.values(), pattern)):
            raise ValueError(f"--passive {pattern} matches none of {', '.join(names.values())}")
        spared.update(matches)
    joints = [j for j in names if model.jnt_type[j] != tree.BALL and names[j] not in spared]
    if not joints:
        raise ValueError("it has no actuators, and no hinge or slide to put a servo on")
    sizes = {}
    for index in joints:
        joint, needed = spec.joints[index], _needed_torque(model, index)
        radian = _radian(model, index)
        # Many files have a placeholder such as 1000.
        torque = min(given.efforts.get(joint.name, needed), 20 * needed)
        speed = given.speeds.get(joint.name, _TOP_SPEED * radian)
        sizes[index] = torque, speed
        joint.armature = joint.armature or _ARMATURE * torque / radian
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        if urdf and not np.any(joint.damping):
            # A motor's torque falls to nothing at its top speed.
            joint.damping[0] = torque / speed
    model, wheels = spec.compile(), 0
    for index, (torque, speed) in sizes.items():
        name = spec.joints[index].name
        actuator = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        if tree.is_wheel(model, index):
            wheels += 1
            gain = 4 * torque / speed
            _set_actuator(actuator, [gain, 0, gain], [-speed, speed], [-torque, torque])
        else:
            _make_servo(model, index, actuator, [-torque, torque])
    torques = sorted(float(f"{torque:.2g}") for torque, _ in sizes.values())
    guessed = sum(spec.joints[index].name not in given.efforts for index in sizes)
    notes.append(
        f"{len(sizes)} servos of {torques[0]:g} to {torques[-1]:g} N m, with their gears' inertia"
        + (f"; the strength of {guessed} is guessed from the robot's weight" if guessed else "")
        + (f"; {wheels} turn wheels, and take a speed" if wheels else "")
    )


def wrap_motors(spec: Any, notes: list[str]) -> None:
    """A clock alone cannot hold a body up by torques, but it can by the angles to aim for."""
    model, count = spec.compile(), 0
    for index, joint in enumerate(tree.driven_joints(model)):
        if joint < 0 or not _is_motor(model, index) or tree.is_wheel(model, joint):
            continue
        forces = model.actuator_forcerange[index]
        if model.actuator_ctrllimited[index]:
            asked = model.actuator_gainprm[index, 0] * model.actuator_ctrlrange[index]
            forces = asked.clip(*forces) if model.actuator_forcelimited[index] else asked
        elif not model.actuator_forcelimited[index]:
            continue
        torques = sorted(forces * model.actuator_gear[index, 0])
        _make_servo(model, joint, spec.actuators[index], torques)
        count += 1
    if count:
        notes.append(
            f"a position loop around {count} torque motors, within their own limits "
            "(--motors torque commands them directly)"
        )


def gather_torque_limits(spec: Any) -> None:
    """Moves a joint's limit on torque to its one actuator, where the rest of the bridge looks."""
    model = spec.compile()
    joints = tree.driven_joints(model)
    for index, joint in enumerate(joints):
        alone = joint >= 0 and (joints == joint).sum() == 1
        if alone and model.jnt_actfrclimited[joint] and not model.actuator_forcelimited[index]:
            actuator = spec.actuators[index]
            actuator.forcerange = sorted(model.jnt_actfrcrange[joint] / actuator.gear[0])
            actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
            spec.joints[joint].actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
