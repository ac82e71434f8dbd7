"""Writes the body as an MJCF file, with what was supplied and what a run has fitted."""

import os
from pathlib import Path
from typing import Any

from punctuate.client import Run, load_run
from punctuate.mujoco.bridge import Bridge
from punctuate.mujoco.parameters import KINDS, choose_groups, with_values


def _copy_values(model: Any, spec: Any) -> None:
    for index, body in enumerate(spec.bodies[1:], 1):
        body.mass, body.inertia = model.body_mass[index], model.body_inertia[index]
    for index, geom in enumerate(spec.geoms):
        geom.friction = model.geom_friction[index]
    for pair in spec.pairs:
        pair.friction = model.pair_friction[pair.id]
    for index, joint in enumerate(spec.joints):
        dof = model.jnt_dofadr[index]
        joint.damping[0], joint.stiffness[0] = model.dof_damping[dof], model.jnt_stiffness[index]
        joint.armature, joint.frictionloss = model.dof_armature[dof], model.dof_frictionloss[dof]
        joint.springdamper = [0, 0]
    for index, actuator in enumerate(spec.actuators):
        actuator.gainprm = model.actuator_gainprm[index]
        actuator.biasprm = model.actuator_biasprm[index]
        actuator.forcerange = model.actuator_forcerange[index]
    spec.option.density, spec.option.viscosity = model.opt.density, model.opt.viscosity


def _check_same_body(bridge: Bridge, run: Run, run_file: str) -> None:
    if run.robot.task != bridge.model.task:
        raise ValueError(f"{run_file} is a run of {run.robot.task}, not {bridge.model.task}")
    theirs = [each.name for each in run.robot.encoding.policy.commands]
    if theirs != (ours := [each.name for each in bridge.model.commands]):
        raise ValueError(
            f"{run_file} commands {', '.join(theirs)}, and this model {', '.join(ours)}; "
            "give the --goal, --motors and --passive that the run's model had"
        )


def write_mjcf(bridge: Bridge, path: Path, run_file: str | None) -> list[str]:
    """Returns what the run found that MJCF cannot hold, which the file has as a comment."""
    spec, left_out = bridge.spec.copy(), []
    spec.compile()
    if run_file is not None:
        run = load_run(run_file)
        _check_same_body(bridge, run, run_file)
        found = {each.name: each for each in run.champion.parameters}
        names = [name for name in found if name.partition(":")[0] in KINDS]
        if not names:
            raise ValueError(f"{run_file} has no fitted parameters: it had no robot's data, or "
                             "stopped before its first fit and must be resumed")
        groups = choose_groups(bridge.physics, names)
        _copy_values(with_values(bridge.physics, groups, [found[n].mean for n in names]), spec)
        left_out = [f"{n} = {e.mean:.3g} {e.unit}" for n, e in found.items() if n not in names]
    if left_out:
        spec.comment = " Also fitted, but not in this file: " + ", ".join(left_out) + " "
    stance = bridge.layout.qpos(bridge.stance.state[None])[0]
    spec.add_key(name="home", qpos=stance, ctrl=[each.rest for each in bridge.model.commands])
    # The meshes and textures stay where they are.
    folder = os.path.abspath(spec.modelfiledir)
    spec.meshdir = os.path.join(folder, spec.meshdir) if spec.meshes else ""
    spec.texturedir = os.path.join(folder, spec.texturedir) if spec.textures else ""
    text = spec.to_xml()
    with open(path, "x", encoding="utf-8") as file:
        file.write(text)
    return left_out
