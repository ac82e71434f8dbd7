"""Plays policies on a robot that has reset, read, write and stop."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from punctuate.brake import Brake
from punctuate.dynamics import Array, Dynamics, Robot
from punctuate.dynamics_service import call
from punctuate.encoding import Policies
from punctuate.readings import StateReader
from punctuate.trial import Fault, Refused, Result, Trial, Void
from punctuate.v1 import world_pb2
from punctuate.watchdog import Watchdog
from punctuate.world import Measurement, World

_log = logging.getLogger("punctuate")

_RESET_SECONDS = 5.0
# A robot that keeps one command this long past its tick is stopped.
_STALL_SECONDS = 1.0
_SHOW_SECONDS = 0.1
# A trace holds floats.
_LARGEST = 1e30


@dataclass
class _Record:
    """There is one more reading than there are commands."""

    times: list[float] = field(default_factory=list)
    readings: list[Array] = field(default_factory=list)
    states: list[Array] = field(default_factory=list)
    commands: list[list[float]] = field(default_factory=list)
    # With `scored_step`, what each write gave.
    rewards: list[float] = field(default_factory=list)
    # The name of the channel that ended the episode.
    passed_limit: str = ""
    late_ticks: int = 0


def _encoding(model: Dynamics, inputs: int) -> Policies:
    commands = []
    for channel in model.commands:
        low, high = channel.limits or (-math.inf, math.inf)
        if not 0 < high - low < math.inf:
            raise ValueError(f"the command {channel.name} needs finite limits=(low, high)")
        commands.append(world_pb2.Quantity(name=channel.name, unit=channel.unit, min=low, max=high))
    if not commands:
        raise ValueError("a robot's model needs commands=")
    return Policies(model.tick, inputs, commands)


class RobotLoop:
    """The World of a model's robot, and its function. Raises ValueError if either is incomplete."""

    def __init__(self, model: Dynamics, robot: Robot, model_lock: threading.Lock) -> None:
        if isinstance(robot, type):
            raise ValueError(f"give a robot, {robot.__name__}(), and not its class")
        for method in ("reset", "read", "write", "stop"):
            if not callable(getattr(robot, method, None)):
                raise ValueError(f"a robot needs reset, read, write and stop, and lacks {method}")
        if not model.has_episodes:
            raise ValueError("a robot's model needs ticks=, start= and reward=")
        self._model, self._robot, self._model_lock = model, robot, model_lock
        self._simulated = bool(getattr(robot, "simulated", False))
        sample = self._start(0) + np.random.default_rng(0).uniform(0.01, 0.02, len(model.state))
        self._reader = StateReader(model, sample)
        measured = self._reader.channels
        known = [c if fixed else None for c, fixed in zip(model.state, self._reader.known)]
        # Over a reading and then the state.
        watched = enumerate([*measured, *known])
        self._limits = [(i, c.name, c.limits) for i, c in watched if c and c.limits]
        encoding = _encoding(model, len(self._inputs(np.zeros(len(measured)), sample)))
        self._warn_of_unknown_channels(sample)
        reset = 0.0 if self._simulated else getattr(robot, "reset_seconds", _RESET_SECONDS)
        self.world = World(
            model.task,
            encoding,
            episode_seconds=model.tick * model.ticks + reset,
            measurements=[Measurement("passed_limit"), Measurement("late_ticks")],
            trace_channels=["time", *(channel.name for channel in [*model.commands, *measured])],
            simulated=self._simulated,
            stop=robot.stop,
            goal=model.goal,
        )

    def play(self, brake: Brake, trial: Trial) -> Result:
        model = self._model
        ticks = model.ticks
        if trial.seconds > 0:
            ticks = max(round(min(trial.seconds / model.tick, ticks)), 1)
        seconds = model.tick * ticks if self._simulated else None
        record = _Record()
        with self._model_to_itself(trial):
            try:
                if self._simulated:
                    self._drive(trial, ticks, None, record)
                else:
                    with Watchdog(trial, brake) as watchdog:
                        self._drive(trial, ticks, watchdog, record)
            except Refused as refusal:
                # Once the robot has moved, this costs what any episode that ends early does.
                if record.commands and refusal.seconds is None:
                    refusal.seconds = seconds
                raise
            brake.finish()
            score = self._score(record)
        if record.passed_limit and not self._simulated:
            _log.warning("%s passed its limit, at %.2f s", record.passed_limit, record.times[-1])
        if record.late_ticks:
            _log.warning("%d of %d ticks were late", record.late_ticks, len(record.commands))
        commands = [*record.commands, [math.nan] * len(model.commands)]
        return Result(
            score,
            {"passed_limit": bool(record.passed_limit), "late_ticks": record.late_ticks},
            np.column_stack([record.times, commands, record.readings]),
            seconds=seconds,
            steps=len(record.commands),
        )

    @contextmanager
    def _model_to_itself(self, trial: Trial) -> Iterator[None]:
        """Calls of the Dynamics service wait meanwhile, since they would make ticks late."""
        while not self._model_lock.acquire(timeout=0.05):
            trial.sleep()
        try:
            yield
        finally:
            self._model_lock.release()

    def _drive(self, trial: Trial, ticks: int, watchdog: Watchdog | None, record: _Record) -> None:
        """A simulated robot has no watchdog."""
        tick = self._model.tick
        state, done = self._start(trial.seed), False
        self._robot.reset(trial.seed)
        began = shown = time.monotonic()
        for k in range(ticks + 1):
            # Every tick is timed from the first, so that lateness does not add up.
            trial.sleep(began + k * tick - time.monotonic() if watchdog else 0)
            now = time.monotonic()
            reading = self._read()
            if k == 0:
                # The clock starts after a first read that takes a whole tick: a sensor was waking.
                began = now = now if time.monotonic() < now + tick else time.monotonic()
            record.times.append(now - began if watchdog else k * tick)
            record.readings.append(reading)
            if np.isnan(reading).any():
                return self._lose_track(record)
            record.states.append(state := self._reader.state(reading, state))
            record.passed_limit = self._channel_past_limit(reading, state)
            if record.passed_limit and k == 0:
                raise Void(f"reset() left {record.passed_limit} past its limit")
            if record.passed_limit or k == ticks or done or (k > 0 and self._is_done(state)):
                break
            command = trial.policy(self._inputs(reading, state), k)
            trial.sleep()
            if watchdog:
                watchdog.check()
                watchdog.deadline = time.monotonic() + 2 * tick + _STALL_SECONDS
            written: Any = self._robot.write(np.array(command))
            record.commands.append(command)
            if self._model.scored_step:
                reward, done = written
                record.rewards.append(float(reward))
            if watchdog:
                record.late_ticks += time.monotonic() > began + (k + 1) * tick
                if now >= shown:
                    trial.show([record.times[-1], *command, *reading])
                    shown = now + _SHOW_SECONDS

    def _read(self) -> Array:
        """A value that is not finite becomes NaN."""
        given = self._robot.read()
        reading = np.array([] if isinstance(given, Mapping | None) else given, float).ravel()
        if len(reading) != len(self._reader.channels):
            names = ", ".join(channel.name for channel in self._reader.channels)
            raise Fault(f"read() must give {names} as a list, and gave {given}")
        return np.where(abs(reading) < _LARGEST, reading, math.nan)

    def _lose_track(self, record: _Record) -> None:
        name = self._reader.channels[np.isnan(record.readings[-1]).argmax()].name
        # A simulation that has diverged would do so again, and a sensor may not.
        if not self._simulated or not record.commands:
            raise Void(f"read() gave no finite value for {name}, so the robot was stopped")
        record.passed_limit = name

    def _channel_past_limit(self, reading: Array, state: Array) -> str:
        values = [*reading, *state]
        passed = (name for i, name, (low, high) in self._limits if not low <= values[i] <= high)
        return next(passed, "")

    def _start(self, seed: int) -> Array:
        assert self._model.start is not None
        size = len(self._model.state)
        return call("start", self._model.start, (size,), np.random.default_rng(seed))

    def _inputs(self, reading: Array, state: Array) -> Array:
        sense = self._model.sense
        return reading if sense is None else call("sense", sense, (1, -1), np.array([state]))[0]

    def _is_done(self, state: Array) -> bool:
        done = self._model.done
        return done is not None and bool(call("done", done, (1,), np.array([state]))[0])

    def _score(self, record: _Record) -> float:
        rows = len(record.states) - 1
        if rows == 0 or self._model.reward is None:
            return float(sum(record.rewards[:rows]))
        given = map(np.array, (record.states[:-1], record.commands[:rows], record.states[1:]))
        return float(call("reward", self._model.reward, (rows,), *given).sum())

    def _warn_of_unknown_channels(self, sample: Array) -> None:
        def results(state: Array) -> list[Array]:
            command = [sum(channel.limits or ()) / 2 for channel in self._model.commands]
            score = self._score(_Record(states=[state, state], commands=[command]))
            return [score, self._is_done(state), *self._inputs(np.zeros(0), state)]

        def follows_from_reading(channel: int) -> bool:
            """Many joints may leave a tip where it is, and a reward may use only the tip."""
            if (observe := self._model.observe) is None:
                return False
            moved = sample + 0.05 * np.eye(len(sample))[channel]
            reading = call("observe", observe, (1, -1), np.array([moved]))[0]
            return bool(np.allclose(results(moved), results(self._reader.state(reading, sample))))

        for i in np.flatnonzero(~self._reader.known):
            channel, moved = self._model.state[i], sample.copy()
            moved[i] += 0.5
            matters = not np.array_equal(results(sample), results(moved), equal_nan=True)
            if matters and not follows_from_reading(i):
                _log.warning("reward, sense or done uses %s, which is not measured", channel.name)
            if channel.limits:
                _log.warning("%s is not measured, so its limits are not watched", channel.name)
