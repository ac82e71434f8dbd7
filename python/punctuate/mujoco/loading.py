"""From a file as it is found to a model that has all that a robot needs."""

import re
from collections.abc import Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np

from punctuate.dynamics import Array
from punctuate.mujoco import servos, tree
from punctuate.mujoco.layout import TURNS
from punctuate.mujoco.urdf import Urdf, read_urdf

# What to change, by words in MuJoCo's message.
_ADVICE = {
    "opening file": "Copy the files that it names too, or correct `meshdir` or the path",
    "ASCII": "Save the mesh as a binary STL or as an OBJ file",
    "decoder": "Convert the mesh to a binary STL or an OBJ file",
    "mass and inertia": "Give that body a geom, or an <inertial> with a mass",
    "inertia must": 'Correct that <inertial>, or add <compiler balanceinertia="true"/>',
    "global coordinates": "Load and save it once with MuJoCo 2.3.3, which converts it",
    "plugin": "Remove the plugin, or use MuJoCo's own elements in its place",
    "Schema violation": "Correct or remove it; MuJoCo's XML reference lists what is allowed",
}
# Many URDFs declare XML's version as 0.0, which ROS and MuJoCo allow.
_VERSION = re.compile(rb"""(<\?xml\s+version\s*=\s*)["'].*?["']""")


@dataclass
class Loaded:
    spec: Any
    # The joints' positions at which the robot is held between episodes.
    home: Array
    # What the file lacked.
    supplied: list[str]


def _read(path: Path, notes: list[str]) -> tuple[Any, Urdf | None]:
    try:
        # MuJoCo's own parser allows more, and so has the last word on all but a URDF.
        root = ElementTree.fromstring(_VERSION.sub(rb"\1'1.0'", path.read_bytes().lstrip(), 1))
    except ElementTree.ParseError as error:
        if path.suffix.lower() != ".xml":
            raise ValueError(f"it is not XML: {error}") from None
        return mujoco.MjSpec.from_file(str(path)), None
    if root.tag == "robot":
        urdf = read_urdf(root, path.parent, notes)
        return urdf.spec, urdf
    if root.tag != "mujoco":
        raise ValueError(f"it begins with <{root.tag}>, and MJCF has <mujoco> and URDF <robot>")
    if path.suffix == ".xml":
        return mujoco.MjSpec.from_file(str(path)), None
    # With another suffix MuJoCo takes only the text, and looks for includes in the working folder.
    with chdir(path.parent):
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, "unicode"))
    spec.modelfiledir = f"{path.parent}/"
    return spec, None


def _prepare(spec: Any, notes: list[str]) -> Any:
    """Makes each element of the spec that of the same number in the model, and names the joints."""
    spec.compiler.fusestatic = spec.compiler.alignfree = False
    taken = {joint.name for joint in spec.joints}
    for index, joint in enumerate(spec.joints):
        if not joint.name and f"joint_{index}" not in taken:
            joint.name = f"joint_{index}"
    model = spec.compile()
    if model.njnt == 0:
        raise ValueError("it has no joints; a robot needs one that moves")
    if model.npluginstate or model.nflex:
        raise ValueError(
            "it has a flex or a plugin with a state; remove that, to learn on the rest"
        )
    # Geoms may then be simplified, and masses fitted.
    for index, body in enumerate(spec.bodies[1:], 1):
        found = model.body(index)
        body.explicitinertial, body.mass, body.inertia = True, found.mass[0], found.inertia
        body.ipos, body.iquat, body.fullinertia[0] = found.ipos, found.iquat, np.nan
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    spec.compiler.settotalmass = -1
    if any(actuator.nsample for actuator in spec.actuators):
        notes.append("actuators with no delay, since a fit finds that for itself")
        for actuator in spec.actuators:
            actuator.nsample = actuator.delay = 0
    return model


def _home_by_joint(model: Any) -> dict[str, Array]:
    names = [model.key(index).name.lower() for index in range(model.nkey)]
    key = next((names.index(each) for each in ("home", "stand") if each in names), None)
    qpos = model.qpos0 if key is None else model.key_qpos[key]
    parts = np.split(qpos.copy(), model.jnt_qposadr[1:])
    return {model.joint(index).name: part for index, part in enumerate(parts)}


def _home(model: Any, by_joint: Mapping[str, Array], pose: Mapping[str, float]) -> Array:
    home = model.qpos0.copy()
    simple = [j for j in tree.limb_joints(model) if model.jnt_type[j] in (tree.SLIDE, tree.HINGE)]
    for name, values in by_joint.items():
        home[model.joint(name).qposadr[0] + np.arange(len(values))] = values
    for joint in simple:
        (low, high), place = model.jnt_range[joint], model.jnt_qposadr[joint]
        if model.jnt_limited[joint]:
            # As far inside its range as it was outside, up to the middle.
            nearest, half = np.clip(home[place], low, high), (high - low) / 2
            home[place] = nearest + np.clip(nearest - home[place], -half, half)
    turns = {name: pose[name] for name in TURNS if name in pose}
    if turns and tree.FREE in model.jnt_type[roots := tree.root_joints(model)]:
        quaternion = np.empty(4)
        mujoco.mju_euler2Quat(quaternion, [turns.get(name, 0) for name in TURNS], "XYZ")
        home[model.jnt_qposadr[roots[0]] + np.arange(3, 7)] = quaternion
        pose = {name: value for name, value in pose.items() if name not in turns}
    for pattern, value in pose.items():
        chosen = [joint for joint in simple if fnmatchcase(model.joint(joint).name, pattern)]
        if not chosen:
            names = ", ".join(model.joint(joint).name for joint in simple)
            raise ValueError(f"--pose {pattern} matches none of the joints {names}")
        for joint in chosen:
            low, high = model.jnt_range[joint] if model.jnt_limited[joint] else (-1e6, 1e6)
            if not low <= value <= high:
                name = model.joint(joint).name
                raise ValueError(f"--pose puts {name} at {value}, outside {low:.3g} to {high:.3g}")
            home[model.jnt_qposadr[joint]] = value
    return home


def _set_base(spec: Any, model: Any, free: bool, notes: list[str]) -> None:
    trunk, roots = spec.bodies[tree.trunk_of(model)], tree.root_joints(model)
    if free and len(roots) == 0:
        if trunk.joints:
            raise ValueError(
                f"its first body, {trunk.name}, is jointed to the world, so it cannot move about; "
                "give that body a <freejoint/> in place of its joints"
            )
        trunk.add_freejoint(name="free base")
        notes.append(f"a free joint for {trunk.name} (--base fixed bolts it down)")
    elif not free:
        for joint in [spec.joints[index] for index in roots]:
            spec.delete(joint)


def _supply_floor(spec: Any, notes: list[str]) -> None:
    model = spec.compile()
    roots = tree.root_joints(model)
    rises = abs(tree.posed(model, model.qpos0).xaxis[roots, 2]) > 0.5
    falls = (model.jnt_type[roots] == tree.FREE) | (model.jnt_type[roots] == tree.SLIDE) & rises
    if not falls.any() or not tree.has_weight(model):
        return
    solid = tree.solid_geoms(model)
    if not solid[model.body_rootid[model.geom_bodyid] == tree.trunk_of(model)].any():
        raise ValueError("nothing of it can touch a floor; give its feet collision shapes")
    if not solid[model.body_weldid[model.geom_bodyid] == 0].any():
        floor = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
        floor.contype = floor.conaffinity = 2**31 - 1
        floor.condim, floor.pos, floor.quat = 3, [0, 0, 0], [1, 0, 0, 0]
        notes.append("a level floor")


def _allow_overlaps(spec: Any, home: Array, notes: list[str]) -> None:
    """A URDF's links often overlap at rest, which its own simulator lets them do."""
    model = spec.compile()
    bodies = model.geom_bodyid[tree.posed(model, home).contact.geom]
    pairs = {(min(pair), max(pair)) for pair in bodies.tolist() if min(pair) > 0}
    # MuJoCo spares a link its parent, but not if that is fixed to the world.
    fixed = np.flatnonzero(model.body_weldid == 0)[1:]
    nearest = np.flatnonzero(model.body_weldid[model.body_parentid[model.body_weldid]] == 0)
    neighbours = {
        (int(min(a, b)), int(max(a, b))) for a in fixed for b in nearest if model.body_weldid[b]
    }
    for first, second in sorted(pairs | neighbours):
        spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)
    if others := pairs - neighbours:
        notes.append(f"no collisions between {len(others)} pairs of links that overlap at rest")


def _explained(error: Exception) -> str:
    reason = " ".join(str(error).split()).removeprefix("XML ").removeprefix("Error: ").rstrip(".")
    advice = next((text for words, text in _ADVICE.items() if words in reason), None)
    return f"{reason}. {advice}" if advice else reason


def load(
    path: Path,
    free: bool | None,
    servo: bool | None,
    pose: Mapping[str, float],
    passive: Sequence[str],
) -> Loaded:
    """Raises ValueError with what is wrong.

    `free` says whether the base moves about, and None leaves that to the file. `servo` says whether
    torque motors get a position loop, and None gives them one if the base moves.
    """
    notes: list[str] = []
    try:
        spec, urdf = _read(path.resolve(), notes)
        model = _prepare(spec, notes)
        by_joint = _home_by_joint(model)
        for each in [*spec.keys, *spec.sensors]:
            spec.delete(each)
        if free is None:
            legged = urdf is not None and not urdf.anchored and tree.has_legs(model)
            free = legged or len(tree.root_joints(model)) > 0
        _set_base(spec, model, free, notes)
        by_joint = {name: each for name, each in by_joint.items() if spec.joint(name)}
        _supply_floor(spec, notes)
        if spec.actuators and passive:
            raise ValueError("--passive is for a file with no actuators; remove theirs instead")
        if spec.actuators:
            servos.gather_torque_limits(spec)
            if free if servo is None else servo:
                servos.wrap_motors(spec, notes)
        else:
            servos.supply_servos(spec, urdf, passive, notes)
        home = _home(spec.compile(), by_joint, pose)
        if urdf:
            _allow_overlaps(spec, home, notes)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, mujoco.FatalError) as error:
        raise ValueError(f"{path} cannot be used: {_explained(error)}") from None
    return Loaded(spec, home, notes)
