"""What the robot measures, and what its controller reads of that."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from punctuate.dynamics import Array, Channel
from punctuate.mujoco import tree
from punctuate.mujoco.layout import PLACES, Layout


def _sets(model: Any, layout: Layout) -> dict[str, list[str]]:
    dofs = np.flatnonzero(np.isin(model.dof_jntid, tree.limb_joints(model)))
    joints = [layout.channels[dof].name for dof in dofs]
    rates = {channel.rate_of: channel.name for channel in layout.channels}
    tilt = [name for name in layout.pose if name in ("roll", "pitch")]
    return {
        "joints": joints,
        "pose": layout.pose,
        "marker": [name for name in layout.pose if name in ("x", "y", "heading")],
        "tilt": tilt,
        "gyro": [rates[name] for name in layout.pose if name not in PLACES],
        "speeds": [rates[name] for name in joints],
    }


class Sensors:
    def __init__(self, model: Any, layout: Layout, choices: Sequence[str]) -> None:
        """A choice is a set's name, a pattern of channels' names, or point:SITE."""
        self._layout = layout
        sets, chosen = _sets(model, layout), set()
        self._points = list(dict.fromkeys(c[6:] for c in choices if c.startswith("point:")))
        for choice in choices:
            names = sets.get(choice, [name for name in layout.index if fnmatchcase(name, choice)])
            if not names and not choice.startswith("point:"):
                known = [*filter(sets.get, sets), "point:SITE", *layout.index]
                raise ValueError(f"it cannot measure {choice}; it has {', '.join(known)}")
            chosen.update(names)
        # The names of the state's channels that are measured.
        self.states = [name for name in layout.index if name in chosen]
        self._columns = [layout.index[name] for name in self.states]
        self.channels = [layout.channels[i] for i in self._columns] + [
            Channel(layout.names.new(f"{point}_{axis}"), "m")
            for point in self._points
            for axis in PLACES
        ]
        self.has_points = bool(self._points)
        # Where a robot is on the floor must not change how it walks.
        read = [i for i, c in enumerate(self.channels) if c.name not in {"x", "y"} & {*layout.pose}]
        self._plain = [i for i in read if not self.channels[i].angle]
        self._turning = [i for i in read if self.channels[i].angle]

    def observe(self, states: Array) -> Array:
        points = [self._layout.points(states, name) for name in self._points]
        return np.hstack([states[:, self._columns], *points])

    def sense(self, states: Array) -> Array:
        seen = self.observe(states)
        angles = seen[:, self._turning]
        return np.hstack([seen[:, self._plain], np.sin(angles), np.cos(angles)])
