"""Puts the parts together as a Dynamics."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array, Channel, Dynamics
from punctuate.mujoco import goals, tree
from punctuate.mujoco.commands import command_channels
from punctuate.mujoco.layout import Layout
from punctuate.mujoco.loading import load
from punctuate.mujoco.parameters import choose_groups, default_choices
from punctuate.mujoco.physics import Physics, step_seconds
from punctuate.mujoco.sensors import Sensors
from punctuate.mujoco.skeleton import skeleton_of
from punctuate.mujoco.slimming import slim_model
from punctuate.mujoco.stance import find_stance

_log = logging.getLogger("punctuate")

# In seconds: of a walker or a balancer, and of an arm.
_TICK, _ARM_TICK = 0.02, 0.04
_EPISODE, _ARM_EPISODE = 4.0, 2.0
# How far a hinge is from home at the start, in radians.
_WALKER_SCATTER, _SCATTER = 0.01, 0.05


class Bridge:
    """`model` is the file as a Dynamics. The arguments are the command's flags, in docs/mujoco.md.

    `goal` may be a reward function. With none, the model can only be fitted. Raises ValueError.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        goal: str | goals.Reward | None = None,
        *,
        task: str | None = None,
        site: str | None = None,
        point: Sequence[float] | None = None,
        direction: float = 0.0,
        measure: Sequence[str] | None = None,
        parameters: Sequence[str] | None = None,
        base: str | None = None,
        motors: str | None = None,
        pose: Mapping[str, float] | None = None,
        passive: Sequence[str] | None = None,
        may_fall: bool = False,
        tick: float | None = None,
        seconds: float | None = None,
        threads: int | None = None,
    ) -> None:
        # Otherwise each row that diverges in a fit is printed, and written to MUJOCO_LOG.TXT.
        mujoco.set_mju_user_warning(_log.debug)
        travels, balances = goal in ("forward", "turn"), goal == "upright"
        free = base == "free" if base else travels or None
        servo = motors == "servo" if motors else None if balances else True
        loaded = load(Path(path), free, servo, pose or {}, passive or ())
        # The file with all that was supplied, the words for that, and what is stepped.
        self.spec, self.supplied, self.physics = (
            loaded.spec,
            loaded.supplied,
            slim_model(loaded.spec),
        )
        physics = self.physics
        self.layout = layout = Layout(physics, loaded.home)
        commands = command_channels(physics, layout, loaded.home)
        self.stance = find_stance(
            physics, layout, loaded.home, np.array([c.rest for c in commands])
        )
        arm = not layout.pose and not balances
        self.sensors = Sensors(physics, layout, measure or self._usual_sensors(balances))
        self.groups = choose_groups(physics, parameters or default_choices(physics))
        # A tick's timesteps.
        self.steps = self._steps(tick, _ARM_TICK if arm else _TICK)
        tick = round(self.steps * float(physics.opt.timestep), 12)
        seconds = (_ARM_EPISODE if arm else _EPISODE) if seconds is None else seconds
        if not tick <= seconds <= 3600:
            raise ValueError(f"an episode must last from a tick, {tick} s, to an hour")
        threads = os.cpu_count() or 1 if threads is None else threads
        if not 1 <= threads <= 256:
            raise ValueError(f"there can be from 1 to 256 threads, and not {threads}")
        stepper = Physics(physics, layout, self.groups, self.steps, threads)
        walks = bool(layout.pose) and not balances
        self._scatter = self._scatter_of(_WALKER_SCATTER if walks else _SCATTER)
        self.goal = self._goal(goal, commands, tick, site, point, direction)
        ticks, limits = round(seconds / tick), {} if may_fall else self.stance.limits
        seen = self.sensors
        self.model = Dynamics(
            task or Path(path).stem,
            tick=tick,
            ticks=ticks,
            state=[
                replace(c, measured=c.name in seen.states, limits=limits.get(c.name))
                for c in layout.channels
            ],
            commands=commands,
            parameters=[group.parameter for group in self.groups],
            observe=seen.observe if seen.has_points else None,
            observations=[replace(c, rate_of="") for c in seen.channels] if seen.has_points else (),
            step=stepper.step,
            rollout=stepper.rollout,
            start=self._start,
            reward=goals.as_mean(self.goal.reward, layout, commands, ticks) if self.goal else None,
            goal=self.goal.words if self.goal else "",
            sense=seen.sense,
            compute_seconds=self.steps * step_seconds(physics),
            gait_frequency=self._gait_frequency(tick) if walks else 0,
            skeleton=skeleton_of(physics, layout, loaded.home, commands),
        )
        self._try_functions()

    def check_robot_can_score(self) -> None:
        needs = self.goal.needs if self.goal else ()
        if missing := [name for name in needs if name not in self.sensors.states]:
            raise ValueError(f"to be scored, a robot must measure {', '.join(missing)}")

    def _usual_sensors(self, balances: bool) -> list[str]:
        """A controller has no memory, so it needs speeds to balance."""
        pose = self.layout.pose
        return ["joints", *["pose"] * bool(pose), *["gyro" if pose else "speeds"] * balances]

    def _steps(self, tick: float | None, usual: float) -> int:
        timestep = self.physics.opt.timestep
        if tick is None:
            return max(round(usual / timestep), 1)
        if not 0 < tick <= 10:
            raise ValueError(f"the tick is in seconds, above 0 and up to 10, and cannot be {tick}")
        if abs(tick / timestep - round(tick / timestep)) > 1e-6 * tick / timestep:
            raise ValueError(f"the tick must be a multiple of the file's timestep, {timestep} s")
        return round(tick / timestep)

    def _goal(
        self,
        goal: str | goals.Reward | None,
        commands: Sequence[Channel],
        tick: float,
        site: str | None,
        point: Sequence[float] | None,
        direction: float,
    ) -> goals.Goal | None:
        if goal != "reach" and (site is not None or point is not None):
            raise ValueError("--site and --point are for --goal reach")
        if goal != "forward" and direction != 0:
            raise ValueError("--direction is for --goal forward")
        match goal:
            case "forward":
                return goals.forward(self.layout, tick, direction)
            case "turn":
                return goals.turn(self.layout, tick)
            case "reach":
                return goals.reach(self.physics, site, point)
            case "upright":
                return goals.upright(self.physics, self.layout, self.stance)
            case str():
                raise ValueError(f"there is no goal {goal}; there are {', '.join(goals.GOALS)}")
        return goal and goals.own(goal, self.layout, commands)

    def _gait_frequency(self, tick: float) -> float:
        """Strides scale as a pendulum's swing does, and need ten ticks."""
        return round(min(0.8 * np.sqrt(9.81 / tree.size_of(self.physics)), 3, 0.1 / tick), 3)

    def _scatter_of(self, radians: float) -> Array:
        model, scatter = self.physics, np.zeros(len(self.layout.channels))
        joints = tree.limb_joints(model)
        scatter[model.jnt_dofadr[joints[model.jnt_type[joints] == tree.HINGE]]] = radians
        for name in {"roll", "pitch", "heading"} & {*self.layout.pose}:
            scatter[self.layout.index[name]] = radians / 2
        return scatter

    def _start(self, random: Any) -> Array:
        return self.stance.state + self._scatter * random.uniform(-1, 1, len(self._scatter))

    def _try_functions(self) -> None:
        """A wrong name should be refused now, and not at a learner's first call."""
        states = np.tile(self.stance.state, (2, 1))
        self.sensors.sense(states)
        if self.model.reward is not None:
            rests = np.tile([command.rest for command in self.model.commands], (2, 1))
            if np.shape(self.model.reward(states, rests, states)) != (2,):
                raise ValueError("the reward must return a value for each row")
