"""Rewards. Each is a mean over the episode, so a score does not grow with the episode's length."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from punctuate.dynamics import Array, Channel
from punctuate.mujoco import tree
from punctuate.mujoco.layout import Layout, wrapped
from punctuate.mujoco.stance import Stance

GOALS = "forward", "turn", "reach", "upright"
# Of the robot's size: the distance from its point at which `reach` earns a half.
_NEAR = 0.02


class Rows:
    """States or commands, with a row for each episode. `rows["x"]` is the channel x."""

    def __init__(self, values: Array, index: Mapping[str, int], layout: Layout | None) -> None:
        self.values = values
        self._index, self._layout = index, layout

    def __getitem__(self, name: str) -> Array:
        if name not in self._index:
            raise ValueError(f"there is no channel {name}; there are {', '.join(self._index)}")
        return self.values[:, self._index[name]]

    def point(self, name: str) -> Array:
        """Of states: x, y and z of the site or body of this name."""
        if self._layout is None:
            raise ValueError("a command has no points")
        return self._layout.points(self.values, name)


# (state, command, next state) -> a value for each row.
Reward = Callable[[Rows, Rows, Rows], Array]


@dataclass(frozen=True)
class Goal:
    reward: Reward
    # As Dynamics.goal.
    words: str
    # The channels that a robot must measure to be scored.
    needs: Sequence[str] = ()


def _demand(layout: Layout, goal: str, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in layout.pose]:
        free = ", ".join(layout.pose) or "nothing"
        raise ValueError(
            f"{goal} needs a base that is free in {missing[0]}, and it is free in {free}"
        )


def forward(layout: Layout, tick: float, degrees: float) -> Goal:
    """Metres a second in this direction, counted anticlockwise from the x axis."""
    parts = {"x": np.cos(np.radians(degrees)), "y": np.sin(np.radians(degrees))}
    parts = {name: share for name, share in parts.items() if abs(share) > 1e-9}
    _demand(layout, "forward", list(parts))

    def reward(state: Rows, command: Rows, after: Rows) -> Array:
        return sum(share * (after[name] - state[name]) for name, share in parts.items()) / tick

    return Goal(reward, f"forward at {degrees % 360:g} degrees", list(parts))


def turn(layout: Layout, tick: float) -> Goal:
    """Radians a second, anticlockwise."""
    _demand(layout, "turn", ["heading"])

    def reward(state: Rows, command: Rows, after: Rows) -> Array:
        return wrapped(after["heading"] - state["heading"]) / tick

    return Goal(reward, "turn", ["heading"])


def reach(model: Any, site: str | None, point: Sequence[float] | None) -> Goal:
    """1 at the point, falling with the distance from it."""
    if site is None or point is None or not np.isfinite(point).all():
        raise ValueError("reach needs --site NAME, which may be a body's, and --point X Y Z")
    size = tree.size_of(model)
    near, name = _NEAR * size, site
    away = np.linalg.norm(tree.posed(model, model.qpos0).xpos[tree.trunk_of(model)] - point)
    if away > 10 * size and not np.isin(model.jnt_type, (tree.FREE, tree.SLIDE)).any():
        raise ValueError(f"--point is {away:.3g} m from a body of {size:.2g} m; give it in metres")

    def reward(state: Rows, command: Rows, after: Rows) -> Array:
        return near / (near + np.linalg.norm(after.point(name) - point, axis=1))

    return Goal(reward, f"reach {' '.join(f'{each:g}' for each in point)} with {site}")


def upright(model: Any, layout: Layout, stance: Stance) -> Goal:
    """The cosine of the tilt: of a free base, or else of the links that no motor holds."""
    if layout.pose:
        tilts = [name for name in ("roll", "pitch") if name in layout.pose]
        _demand(layout, "upright", tilts or ["pitch"])

        def level(state: Rows, command: Rows, after: Rows) -> Array:
            cosine = np.prod([np.cos(after[name]) for name in tilts], 0)
            if stance.height == 0:
                return cosine
            drop = np.maximum(stance.state[layout.index["z"]] - after["z"], 0)
            return cosine - drop / stance.height

        return Goal(level, "upright", tilts + ["z"] * (stance.height > 0))
    joints = tree.limb_joints(model)
    joints = joints[model.jnt_type[joints] != tree.SLIDE]
    if len(joints) == 0:
        raise ValueError("upright needs a free base, or a link on a hinge")
    passive = np.setdiff1d(joints, tree.driven_joints(model))
    joints = passive if len(passive) else joints

    def raised(state: Rows, command: Rows, after: Rows) -> Array:
        centres = layout.kinematics(after.values, "xipos", model.jnt_bodyid[joints])
        links = centres - layout.kinematics(after.values, "xanchor", joints)
        return (links[..., 2] / (np.linalg.norm(links, axis=2) + 1e-12)).mean(1)

    return Goal(raised, "upright")


class _Samples(Rows):
    """Made-up values, which depend on a channel's name and on nothing in the body's file."""

    _COUNT = 4096

    def __init__(self, role: str, width: int) -> None:
        self._role = role
        self.values = np.column_stack([self[str(column)] for column in range(width)])

    def __getitem__(self, name: str) -> Array:
        step = zlib.crc32(f"{self._role} {name}".encode()) / 2**24
        # Within 10 of 0, and denser near it.
        return np.sinh(3 * np.sin(step * np.arange(self._COUNT)))

    def point(self, name: str) -> Array:
        return np.column_stack([self[f"{name} {axis}"] for axis in "xyz"])


def own(reward: Reward, layout: Layout, commands: Sequence[Channel]) -> Goal:
    """It is known by what it pays, so that a comment may be edited and a weight may not."""

    def paid() -> str:
        size = len(layout.channels)
        given = _Samples("state", size), _Samples("command", len(commands)), _Samples("after", size)
        with np.errstate(all="ignore"):
            values = np.asarray(reward(*given), float)
        # The squash keeps one huge value from hiding the others.
        return f"{np.arcsinh(values[np.isfinite(values)]).sum():.6g}"

    # A reward with noise of its own cannot be known again.
    mark = f" (checksum {first})" if (first := paid()) == paid() else ""
    return Goal(reward, f"your own reward{mark}")


def as_mean(
    reward: Reward, layout: Layout, commands: Sequence[Channel], ticks: int
) -> Callable[[Array, Array, Array], Array]:
    """As Dynamics takes it."""
    index = {channel.name: i for i, channel in enumerate(commands)}

    def share(state: Array, command: Array, after: Array) -> Array:
        before, later = (Rows(each, layout.index, layout) for each in (state, after))
        return np.asarray(reward(before, Rows(command, index, None), later), float) / ticks

    return share
