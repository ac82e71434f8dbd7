"""The actuators as commands."""

from typing import Any

import numpy as np

from punctuate.dynamics import Array, Channel
from punctuate.mujoco import tree
from punctuate.mujoco.layout import Layout
from punctuate.mujoco.servos import is_servo

# In radians. A first search that swings a leg much further only falls over.
_WIDEST_SWING = 0.2


def _limits(model: Any, index: int, joint: int, name: str) -> tuple[float, float]:
    gain, gear = model.actuator_gainprm[index, 0], model.actuator_gear[index, 0]
    if model.actuator_ctrllimited[index]:
        limits = model.actuator_ctrlrange[index]
    elif is_servo(model, index) and joint >= 0:
        limits = gear * (
            model.jnt_range[joint] if model.jnt_limited[joint] else np.r_[-1, 1] * np.pi
        )
    elif model.actuator_forcelimited[index] and not model.actuator_biasprm[index].any():
        limits = model.actuator_forcerange[index] / gain
    else:
        raise ValueError(f'the actuator {name} has no limits; give it a ctrlrange="LOW HIGH"')
    return float(min(limits)), float(max(limits))


def command_channels(model: Any, layout: Layout, home: Array) -> list[Channel]:
    if model.nu != len(model.actuator_trntype):
        raise ValueError("an actuator has several controls; give each its own actuator")
    lengths, channels = tree.posed(model, home).actuator_length, []
    for index, joint in enumerate(tree.driven_joints(model)):
        moved = (
            layout.channels[model.jnt_dofadr[joint]] if joint >= 0 else Channel(f"actuator_{index}")
        )
        name = model.actuator(index).name or moved.name
        low, high = limits = _limits(model, index, joint, name)
        unit, rest, swing = "", 0.0, (high - low) / 8
        if servo := is_servo(model, index):
            gain, (bias, slope) = (
                model.actuator_gainprm[index, 0],
                model.actuator_biasprm[index, :2],
            )
            rest = -(bias + slope * lengths[index]) / gain
            if np.isclose(-slope * model.actuator_gear[index, 0], gain):
                unit = moved.unit
            if unit == "rad":
                swing = min(swing, _WIDEST_SWING)
        elif not layout.pose:
            # Balancing and swinging up may need all of a motor's range.
            swing = 0.0
        name = layout.names.new(name + ("_target" if servo else "_drive"))
        rest = float(np.clip(round(rest, 9), low, high)) + 0
        channels.append(Channel(name, unit, limits=limits, rest=rest, swing=swing))
    return channels
