"""How the robot stands at the start of an episode, and what counts as a fall."""

from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array
from punctuate.mujoco import tree
from punctuate.mujoco.layout import Layout

_SETTLING_SECONDS = 1.0
# In radians. A body that tilts further as it settles is falling, and so starts as it was put down.
_SETTLED_TILT = 0.15
_FALLEN_TILT = 1.0
# Of the height of its centre of mass.
_FALLEN_DROP = 0.6


@dataclass
class Stance:
    state: Array
    # Of the centre of mass above the ground. 0 if it does not stand on any.
    height: float = 0.0
    # By channel. Outside them it has fallen.
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)


def _ground_contacts(model: Any, data: Any) -> Array:
    """The heights at which the robot presses on something that is fixed."""
    bodies = model.geom_bodyid[data.contact.geom]
    fixed = (model.body_weldid[bodies] == 0).any(1)
    own = (model.body_rootid[bodies] == tree.trunk_of(model)).any(1)
    return data.contact.pos[fixed & own & (data.contact.dist <= 0), 2]


def _put_down(model: Any, layout: Layout, data: Any) -> Array:
    """Moves the robot up or down until it just touches, and returns the heights where it does."""
    state, size = layout.state_of(data), tree.size_of(model)

    def touches(shift: float) -> Array:
        moved = state.copy()
        moved[layout.index["z"]] += shift
        data.qpos[:] = layout.qpos(moved[None])[0]
        mujoco.mj_fwdPosition(model, data)
        return _ground_contacts(model, data)

    sunk = len(touches(0)) > 0
    step = size / 400 if sunk else -size / 400
    # A file may hang its robot metres above the floor.
    for count in range(1, 8000):
        if (len(touches(count * step)) > 0) != sunk:
            return touches((count - sunk) * step)
    touches(0)
    return np.empty(0)


def find_stance(model: Any, layout: Layout, home: Array, rest: Array) -> Stance:
    data = tree.posed(model, home)
    data.ctrl[:] = rest
    # A servo that filters its target begins there.
    for index in np.flatnonzero(model.actuator_actadr >= 0):
        integrates = model.actuator_dyntype[index] == mujoco.mjtDyn.mjDYN_INTEGRATOR
        data.act[model.actuator_actadr[index]] = (data.actuator_length if integrates else rest)[
            index
        ]
    if "z" not in layout.pose or not tree.has_weight(model):
        return Stance(layout.state_of(data))
    ground = _put_down(model, layout, data)
    if len(ground) == 0:
        raise ValueError("it never touches the ground; check its geoms' contype and conaffinity")
    state, centre = layout.state_of(data), data.subtree_com[tree.trunk_of(model), 2]
    mujoco.mj_step(model, data, round(_SETTLING_SECONDS / model.opt.timestep))
    if data.time < _SETTLING_SECONDS / 2:
        raise ValueError("MuJoCo finds it unstable as it stands; shorten its <option timestep>")
    settled, tilts = layout.state_of(data), [n for n in ("roll", "pitch") if n in layout.pose]
    if all(abs(settled[layout.index[name]]) < _SETTLED_TILT for name in tilts):
        state, centre = settled, data.subtree_com[tree.trunk_of(model), 2]
        state[model.nv + np.arange(model.nv)] = 0
    height = float(centre - ground.min())
    limits = {name: (-_FALLEN_TILT, _FALLEN_TILT) for name in tilts}
    limits["z"] = float(state[layout.index["z"]] - _FALLEN_DROP * height), np.inf
    return Stance(state, height, limits)
