"""Batches of ticks, through MuJoCo's threaded rollout."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout

from punctuate.dynamics import Array
from punctuate.mujoco import tree
from punctuate.mujoco.layout import Layout
from punctuate.mujoco.parameters import Group, with_values

# Rollout returns the state after every timestep, so a batch goes in pieces of so many numbers.
_MOST_NUMBERS = 4_000_000
# MuJoCo puts a row that diverges back at time 0, and rollout then stops it.
_FIRST_TIME = 1.0


def step_seconds(model: Any) -> float:
    """Roughly what a timestep takes. It is not measured, since a seed must give the same run."""
    # These collide by a general method, which is slow.
    kinds = [int(mujoco.mjtGeom.mjGEOM_MESH), int(mujoco.mjtGeom.mjGEOM_CYLINDER)]
    shapes = np.isin(model.geom_type[tree.solid_geoms(model)], kinds).sum()
    stages = 4 if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4 else 1
    return float(1e-6 * stages * (0.65 * model.nv + 0.01 * model.nv**2 + 0.3 * shapes))


class Physics:
    def __init__(
        self, model: Any, layout: Layout, groups: Sequence[Group], steps: int, threads: int
    ) -> None:
        """A tick is `steps` of the model's timesteps."""
        self._model, self._layout, self._groups, self._steps = model, layout, groups, steps
        self._pool = rollout.Rollout(nthread=threads if threads > 1 else 0)
        self._data = [mujoco.MjData(model) for _ in range(threads)]
        self._variant = lru_cache(maxsize=512)(self._make_variant)

    def step(self, states: Array, commands: Array, parameters: Mapping[str, Array]) -> Array:
        return self.rollout(states, commands[None], parameters)[0]

    def rollout(self, states: Array, commands: Array, parameters: Mapping[str, Array]) -> Array:
        ticks, rows, _ = commands.shape
        values = np.reshape([parameters[each.parameter.name] for each in self._groups], (-1, rows))
        models = [self._variant(row.tobytes()) for row in values.T]
        starts = np.hstack([np.full((rows, 1), _FIRST_TIME), self._layout.to_physics(states)])
        starts = np.ascontiguousarray(starts)
        ends = np.empty((ticks, *starts.shape))
        most = max(_MOST_NUMBERS // (ticks * self._steps * starts.shape[1]), len(self._data))
        for first in range(0, rows, most):
            piece = slice(first, first + most)
            ends[:, piece] = self._run(models[piece], starts[piece], commands[:, piece])
        timestep = self._model.opt.timestep
        due = _FIRST_TIME + timestep * (self._steps * np.arange(1, ticks + 1)[:, None] - 0.5)
        ends[ends[:, :, 0] < due] = np.nan
        physics = ends.reshape(ticks * rows, -1)[:, 1:]
        return self._layout.from_physics(physics).reshape(ticks, rows, -1)

    def _run(self, models: list[Any], starts: Array, commands: Array) -> Array:
        controls = np.repeat(commands.swapaxes(0, 1), self._steps, 1)
        rows, steps, _ = controls.shape
        path = np.empty((rows, steps, starts.shape[1]))
        self._pool.rollout(
            models, self._data, starts, controls, skip_checks=True, nstep=steps, state=path
        )
        return path[:, slice(self._steps - 1, None, self._steps)].swapaxes(0, 1)

    def _make_variant(self, values: bytes) -> Any:
        return with_values(self._model, self._groups, np.frombuffer(values).tolist())
