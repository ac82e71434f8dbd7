"""A simulated robot that differs from its file as a cheap real one would."""

import csv
from collections import deque
from typing import TextIO

import mujoco
import numpy as np

from punctuate.dynamics import Array
from punctuate.mujoco import tree
from punctuate.mujoco.bridge import Bridge
from punctuate.mujoco.parameters import choose_groups, default_choices, with_values

# A kind of parameter is off by a factor whose logarithm is this far from 0, and each of its members
# by a further share. Masses are known better.
_ERROR, _MASS_ERROR, _MEMBER_ERROR = (0.15, 0.4), (0.05, 0.2), 0.08
_DELAY_SECONDS = 0.03, 0.08
# From side to side, in radians.
_BACKLASH = 0.01, 0.04
# With no load, in rad/s.
_TOP_SPEED = 5.0, 9.0
# Of the range of a command that is no servo's angle.
_DEAD_BAND = 0.015
# Standard deviations, by unit.
_NOISE = {"rad": 0.003, "m": 0.001, "rad/s": 0.05, "m/s": 0.02}


class StandIn:
    """A robot for `bridge.model`. The seed chooses its faults."""

    simulated = True

    def __init__(self, bridge: Bridge, seed: int = 1) -> None:
        self._bridge, random = bridge, np.random.default_rng(seed)
        groups = choose_groups(bridge.physics, default_choices(bridge.physics))
        values = []
        for group in groups:
            error = random.choice([-1, 1]) * random.uniform(
                *_MASS_ERROR if group.kind == "mass" else _ERROR
            )
            factors = np.exp(error + _MEMBER_ERROR * random.standard_normal(len(group.members)))
            # What the file leaves out altogether is a small part of the most that it could be.
            values.append(factors * (group.parameter.high / 20 if group.parameter.unit else 1))
        self._model = model = with_values(bridge.physics, groups, values)
        self._data = mujoco.MjData(model)
        self._delay_steps = round(random.uniform(*_DELAY_SECONDS) / model.opt.timestep)
        commands = bridge.model.commands
        self._rest = np.array([command.rest for command in commands])
        self._servos = np.array([command.unit == "rad" for command in commands])
        joints = tree.driven_joints(model)
        self._positions, self._dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        dead_bands = _DEAD_BAND * np.ptp(np.array([each.limits for each in commands]), axis=1)
        self._play = np.where(self._servos, random.uniform(*_BACKLASH, model.nu) / 2, dead_bands)
        top_speeds = random.uniform(*_TOP_SPEED) * random.uniform(0.9, 1.1, model.nu)
        self._slowness = self._servos / top_speeds
        self._torques = model.actuator_forcerange.copy()
        self._noise = np.array([_NOISE.get(each.unit, 0) for each in bridge.sensors.channels])
        self.reset(0)

    def reset(self, seed: int) -> None:
        assert self._bridge.model.start is not None
        self._random = np.random.default_rng(seed)
        start = np.array([self._bridge.model.start(self._random)])
        mujoco.mj_resetData(self._model, self._data)
        physics = self._bridge.layout.to_physics(start)[0]
        data, counts = self._data, [self._model.nq, self._model.nq + self._model.nv]
        data.qpos[:], data.qvel[:], data.act[:] = np.split(physics, counts)
        self._on_the_way = deque([self._rest] * self._delay_steps)

    def read(self) -> Array:
        state = self._bridge.layout.state_of(self._data)
        if any(warning.number for warning in self._data.warning):
            state[:] = np.nan
        return self._bridge.sensors.observe(state[None])[0] + self._random.normal(0, self._noise)

    def write(self, command: Array) -> None:
        model, data = self._model, self._data
        self._on_the_way.extend([np.array(command, float)] * self._bridge.steps)
        for _ in range(self._bridge.steps):
            target = self._on_the_way.popleft()
            # Within the play of its gears, a servo does not push.
            idle = np.where(self._servos, data.qpos[self._positions], self._rest)
            data.ctrl[:] = target - (target - idle).clip(-self._play, self._play)
            # A motor's torque falls to nothing at its top speed.
            speeds = np.outer(data.qvel[self._dofs] * self._slowness, [1, -1])
            model.actuator_forcerange[:] = self._torques * (1 + speeds).clip(0, 1)
            mujoco.mj_step(model, data)

    def stop(self) -> None:
        pass

    def write_log(self, file: TextIO, seconds: float, seed: int) -> None:
        """Moves about its rest at random, by waves and by steps, and logs that as CSV."""
        model, random = self._bridge.model, np.random.default_rng([seed, 1])
        low, high = np.transpose([command.limits for command in model.commands])
        swings = np.array([command.swing for command in model.commands])
        swings = np.where(swings > 0, swings, (high - low) / 8)
        hertz, phases = random.uniform(0.1, 1.5, (3, len(low))), random.uniform(0, 7, (3, len(low)))
        channels = [*model.commands, *self._bridge.sensors.channels]
        log = csv.writer(file, lineterminator="\n")
        log.writerow(["time", *(channel.name for channel in channels)])
        self.reset(seed)
        steps = np.zeros(len(low))
        for tick in range(round(seconds / model.tick)):
            time = tick * model.tick
            steps = np.where(
                random.random(len(low)) < model.tick, random.normal(size=len(low)), steps
            )
            waves = np.sin(2 * np.pi * hertz * time + phases).sum(0) / 2
            command = (self._rest + swings * (waves + steps)).clip(low, high)
            log.writerow([f"{value:.7g}" for value in (time, *command, *self.read())])
            self.write(command)
