"""Groups of a model's numbers as parameters. Each multiplies the file's own values."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array
from punctuate.mujoco import tree
from punctuate.world import Parameter


@dataclass(frozen=True)
class _Kind:
    # What has it: body, geom, joint, actuator or option.
    owner: str
    # Arrays of the model, with the columns that change. The first shows whether the file has any.
    arrays: dict[str, Any]
    low: float
    high: float
    uncertainty: float | None = None
    # Where the file has none, it is the value itself: its unit, and its most for each N m.
    unit: str = ""
    most: float = 0.0


_ALL = slice(None)
KINDS = {
    # Scaling every kind alike changes no motion, so the mass, which is best known, is held closest.
    "mass": _Kind("body", {"body_mass": ..., "body_inertia": _ALL}, 0.5, 2, 0.1),
    "friction": _Kind("geom", {"geom_friction": 0}, 0.2, 2.5),
    # As much as holds a motor to 3 rad/s.
    "damping": _Kind("joint", {"dof_damping": ...}, 0.1, 4, unit="N m s/rad", most=1 / 3),
    "armature": _Kind("joint", {"dof_armature": ...}, 0.3, 3, unit="kg m2", most=0.02),
    "dry_friction": _Kind("joint", {"dof_frictionloss": ...}, 0, 5, unit="N m", most=0.2),
    "stiffness": _Kind("joint", {"jnt_stiffness": ...}, 0.3, 3, unit="N m/rad", most=1),
    "gain": _Kind("actuator", {"actuator_gainprm": 0, "actuator_biasprm": slice(3)}, 0.2, 2.5),
    "strength": _Kind("actuator", {"actuator_forcerange": _ALL}, 0.2, 2),
    "drag": _Kind("option", {}, 0.3, 3),
}


@dataclass(frozen=True)
class Group:
    parameter: Parameter
    kind: str
    # Numbers of bodies, geoms, joints or actuators.
    members: Array

    def apply(self, value: Any, model: Any) -> None:
        """`value` is a number, or one for each member."""
        kind = KINDS[self.kind]
        if self.kind == "drag":
            model.opt.density *= np.mean(value)
            model.opt.viscosity *= np.mean(value)
        for member, each in zip(self.members, np.broadcast_to(value, len(self.members))):
            for name, columns in kind.arrays.items():
                place = _rows(model, name, member), columns
                if self.parameter.unit:
                    getattr(model, name)[place] += each
                else:
                    getattr(model, name)[place] *= each
        if self.kind == "friction" and len(self.members) == tree.solid_geoms(model).sum():
            model.pair_friction[:, :2] *= np.mean(value)


def _rows(model: Any, array: str, member: int) -> Array:
    return np.flatnonzero(model.dof_jntid == member) if array.startswith("dof") else [member]


def _candidates(model: Any, name: str) -> dict[int, str]:
    """What can have this kind of parameter, by number, with the names that a pattern matches."""
    owner = KINDS[name].owner
    if owner == "body":
        moving = np.flatnonzero((model.body_weldid > 0) & (model.body_mass > 0))
        return {i: model.body(i).name or f"body_{i}" for i in moving}
    if owner == "geom":
        solid = np.flatnonzero(tree.solid_geoms(model))
        return {i: model.geom(i).name or model.body(model.geom_bodyid[i]).name for i in solid}
    if owner == "joint":
        return {i: model.joint(i).name for i in tree.limb_joints(model)}
    if owner == "option":
        return {0: "fluid"} if model.opt.density or model.opt.viscosity else {}
    plain = model.actuator_gaintype == mujoco.mjtGain.mjGAIN_FIXED
    usable = np.flatnonzero(model.actuator_forcelimited if name == "strength" else plain)
    joints = tree.driven_joints(model)
    return {
        i: model.actuator(i).name or (model.joint(joints[i]).name if joints[i] >= 0 else str(i))
        for i in usable
    }


def _usual_size(model: Any, kind: str, members: Sequence[int]) -> float:
    """Of the file's values that are not 0. It is 0 if all are."""
    for name, columns in KINDS[kind].arrays.items():
        values = [abs(getattr(model, name)[_rows(model, name, i), columns]).max() for i in members]
        return float(np.median([each for each in values if each] or [0]))
    return 1.0


def _usual_torque(model: Any) -> float:
    limited = model.actuator_forcelimited.astype(bool)
    asked = abs(model.actuator_ctrlrange).max(1) * model.actuator_gainprm[:, 0]
    forces = np.where(limited, abs(model.actuator_forcerange).max(1), asked)
    return float(np.median(abs(forces * model.actuator_gear[:, 0]))) or 1.0


def _group(model: Any, name: str, kind_name: str, members: Sequence[int]) -> Group:
    kind, size = KINDS[kind_name], _usual_size(model, kind_name, members)
    most = float(f"{kind.most * _usual_torque(model):.2g}")
    parameter = Parameter(name, 1, kind.low, kind.high, kind.uncertainty)
    if size == 0 and kind.unit:
        parameter = Parameter(name, 0, 0, most, unit=kind.unit)
    elif kind_name == "damping" and model.actuator_forcelimited.all():
        # Files often leave out how a motor's torque falls with speed, which acts as damping does.
        parameter = replace(parameter, high=max(kind.high, float(round(most / size))))
    return Group(parameter, kind_name, np.array(members))


def default_choices(model: Any) -> list[str]:
    """One of each kind that the body has."""
    walks = len(tree.root_joints(model)) > 0 and tree.has_weight(model)
    chosen = []
    for kind in KINDS:
        members = list(_candidates(model, kind))
        always = kind in ("damping", "armature")
        if members and (always or _usual_size(model, kind, members)):
            chosen += [kind] if walks or kind != "friction" else []
    return chosen


def _within(group: Group, bounds: str) -> Group:
    parameter = group.parameter
    try:
        low, high = map(float, bounds.split(".."))
    except ValueError:
        raise ValueError(f"the range of {parameter.name} is not like 0.05..2") from None
    if not (0 <= low <= parameter.value <= high < np.inf and low < high):
        raise ValueError(
            f"the range of {parameter.name} must hold {parameter.value}, and nothing below 0"
        )
    return replace(group, parameter=replace(parameter, low=low, high=high))


def choose_groups(model: Any, choices: Sequence[str]) -> list[Group]:
    """A choice is KIND, KIND:PATTERN for those whose names match, or KIND:each for one apiece.

    It may end with its range, as =LOW..HIGH.
    """
    groups: dict[str, Group] = {}
    for given in choices:
        choice, _, bounds = given.partition("=")
        kind, _, pattern = choice.partition(":")
        if kind not in KINDS:
            raise ValueError(f"there is no parameter {kind}; there are {', '.join(KINDS)}")
        names = _candidates(model, kind)
        if not names:
            raise ValueError(f"nothing in this body has a {kind} to fit")
        for each in dict.fromkeys(names.values()) if pattern == "each" else [pattern]:
            members = [i for i, name in names.items() if name == each]
            members = members or [i for i, name in names.items() if fnmatchcase(name, each or "*")]
            if not members:
                raise ValueError(f"{choice} matches none of {', '.join(names.values())}")
            name = f"{kind}:{each}" if each else kind
            group = _group(model, name, kind, members)
            groups[name] = _within(group, bounds) if bounds else group
    return list(groups.values())


def with_values(model: Any, groups: Sequence[Group], values: Sequence[Any]) -> Any:
    """A copy of the model."""
    changed = copy.copy(model)
    for group, value in zip(groups, values):
        group.apply(value, changed)
    mujoco.mj_setConst(changed, mujoco.MjData(changed))
    return changed
