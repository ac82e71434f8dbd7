"""The state as named channels, and its conversion to and from MuJoCo's.

There is a position for each degree of freedom, then a speed for each, then the actuators' own
states. A rotation is three angles from its home, so that each can be measured alone.
"""

import re
from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array, Channel
from punctuate.mujoco import tree

PLACES = "x", "y", "z"
TURNS = "roll", "pitch", "heading"


class Names:
    """Makes names that can head a log's column, and that differ in more than letter case."""

    def __init__(self) -> None:
        self._taken = {"time"}

    def new(self, wanted: str) -> str:
        name = stem = re.sub(r"[\s,;|]+", "_", wanted)[:40]
        number = 1
        while (folded := name.lower().replace("-", "_")) in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(folded)
        return name


def _quaternions(angles: Array) -> Array:
    (cr, cp, ch), (sr, sp, sh) = np.cos(angles.T / 2), np.sin(angles.T / 2)
    parts = (
        cr * cp * ch + sr * sp * sh,
        sr * cp * ch - cr * sp * sh,
        cr * sp * ch + sr * cp * sh,
        cr * cp * sh - sr * sp * ch,
    )
    return np.stack(parts, 1)


def wrapped(angles: Array) -> Array:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _angles(quaternions: Array) -> Array:
    """By half sums and half differences, which stay exact at a pitch of a quarter turn."""
    w, x, y, z = quaternions.T
    apart, together = np.arctan2(z - x, w + y), np.arctan2(z + x, w - y)
    pitch = 2 * np.arctan2(np.hypot(w + y, z - x), np.hypot(w - y, z + x)) - np.pi / 2
    return np.stack([wrapped(together - apart), pitch, wrapped(together + apart)], 1)


class _Rotation:
    """The three degrees of freedom of a ball joint, or the last three of a free joint."""

    def __init__(self, position: int, dof: int, home: Array) -> None:
        self.positions, self.dofs = slice(position, position + 4), slice(dof, dof + 3)
        # Multiplying a quaternion by the home's is linear.
        self.product, turn = np.empty((4, 4)), np.empty(9)
        unit = home[self.positions] / np.linalg.norm(home[self.positions])
        for row, each in zip(self.product, np.eye(4)):
            mujoco.mju_mulQuat(row, each, unit)
        mujoco.mju_quat2Mat(turn, unit)
        self.turn = turn.reshape(3, 3)


class Layout:
    def __init__(self, model: Any, home: Array) -> None:
        self._model = model
        self.names = Names()
        # A position is its offset plus its sign times the number at its place in qpos.
        self._places = np.zeros(model.nv, int)
        self._signs, self._offsets = np.ones(model.nv), np.zeros(model.nv)
        self._rotations: list[_Rotation] = []
        positions: list[Channel] = [Channel("")] * model.nv
        roots = tree.root_joints(model)
        self._data = tree.posed(model, model.qpos0)
        # The robot's own pose gets the plain names.
        for joint in [*roots, *np.setdiff1d(np.arange(model.njnt), roots)]:
            for dof, channel in enumerate(self._add_joint(joint, joint in roots, home)):
                positions[model.jnt_dofadr[joint] + dof] = channel
        speeds = [
            Channel(self.names.new(each.name + "_speed"), each.unit + "/s", rate_of=each.name)
            for each in positions
        ]
        inner = [Channel(self.names.new(f"activation_{i}")) for i in range(model.na)]
        self.channels = [*positions, *speeds, *inner]
        self.index = {channel.name: i for i, channel in enumerate(self.channels)}
        # The names of the channels of the robot's own pose.
        self.pose = [positions[dof].name for dof in np.flatnonzero(np.isin(model.dof_jntid, roots))]

    def _add_joint(self, joint: int, root: bool, home: Array) -> list[Channel]:
        model = self._model
        kind, place, dof = model.jnt_type[joint], model.jnt_qposadr[joint], model.jnt_dofadr[joint]
        name = model.joint(joint).name
        if kind in (tree.FREE, tree.BALL):
            prefix, slides = "" if root else name + "_", PLACES if kind == tree.FREE else ()
            self._places[dof + np.arange(len(slides))] = place + np.arange(len(slides))
            self._rotations.append(_Rotation(place + len(slides), dof + len(slides), home))
            return [Channel(self.names.new(prefix + each), "m") for each in slides] + [
                Channel(self.names.new(prefix + each), "rad", angle=True) for each in TURNS
            ]
        self._places[dof] = place
        if root:
            axis = abs(self._data.xaxis[joint]).argmax()
            name = (PLACES if kind == tree.SLIDE else TURNS)[axis]
            self._signs[dof] = np.sign(self._data.xaxis[joint, axis])
            there = self._data.xpos[model.jnt_bodyid[joint], axis] if kind == tree.SLIDE else 0
            self._offsets[dof] = there - self._signs[dof] * model.qpos0[place]
        if kind == tree.SLIDE:
            return [Channel(self.names.new(name), "m")]
        return [Channel(self.names.new(name), "rad", angle=not model.jnt_limited[joint])]

    def qpos(self, states: Array) -> Array:
        qpos = np.empty((len(states), self._model.nq))
        simple = np.ones(self._model.nv, bool)
        for each in self._rotations:
            qpos[:, each.positions] = _quaternions(states[:, each.dofs]) @ each.product
            simple[each.dofs] = False
        values = (states[:, : self._model.nv] - self._offsets) * self._signs
        qpos[:, self._places[simple]] = values[:, simple]
        return qpos

    def to_physics(self, states: Array) -> Array:
        """Rows of qpos, qvel and act."""
        _, speeds, inner = np.split(states, [self._model.nv, 2 * self._model.nv], 1)
        qvel = speeds * self._signs
        for each in self._rotations:
            qvel[:, each.dofs] = speeds[:, each.dofs] @ each.turn
        return np.hstack([self.qpos(states), qvel, inner])

    def from_physics(self, physics: Array) -> Array:
        qpos, qvel, inner = np.split(physics, [self._model.nq, self._model.nq + self._model.nv], 1)
        positions, speeds = qpos[:, self._places] * self._signs + self._offsets, qvel * self._signs
        for each in self._rotations:
            positions[:, each.dofs] = _angles(qpos[:, each.positions] @ each.product.T)
            speeds[:, each.dofs] = qvel[:, each.dofs] @ each.turn.T
        return np.hstack([positions, speeds, inner])

    def state_of(self, data: Any) -> Array:
        return self.from_physics(np.r_[data.qpos, data.qvel, data.act][None])[0]

    def kinematics(self, states: Array, field: str, index: Any) -> Array:
        """For each state, those rows of an array of mjData such as site_xpos."""
        model, data = self._model, self._data
        qpos, source = data.qpos, getattr(data, field)
        values = np.empty((len(states), *source[index].shape))
        for row, positions in enumerate(self.qpos(states)):
            qpos[:] = positions
            mujoco.mj_kinematics(model, data)
            values[row] = source[index]
        return values

    def points(self, states: Array, name: str) -> Array:
        """Where the site, or else the body, of this name is."""
        model = self._model
        for kind, field in (("SITE", "site_xpos"), ("BODY", "xpos")):
            index = mujoco.mj_name2id(model, getattr(mujoco.mjtObj, "mjOBJ_" + kind), name)
            if index >= 0:
                return self.kinematics(states, field, index)
        names = [model.site(i).name for i in range(model.nsite)]
        names += [model.body(i).name for i in range(1, model.nbody)]
        raise ValueError(
            f"there is no site or body {name!r}; it has {', '.join(filter(None, names))}"
        )
