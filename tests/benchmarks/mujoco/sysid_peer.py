"""Fits logs of a stand-in with `punctuate fit` and with mujoco.sysid, and compares them.

Both get the same parameters and bounds, and the same model without its visual meshes. An error is
the root mean square over the joints, on a log that neither has seen.
"""

import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout, sysid
from public_bodies import chosen_bodies, command_line, served

from punctuate.mujoco import Bridge, StandIn
from punctuate.mujoco.parameters import with_values
from punctuate.mujoco.slimming import slim_model

_SECONDS = {"fit.csv": 30, "test.csv": 15}
_LONGEST_DELAY = 0.2


class Peer:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge, self._spec = bridge, bridge.spec.copy()
        kinds = dict(type=mujoco.mjtSensor.mjSENS_JOINTPOS, objtype=mujoco.mjtObj.mjOBJ_JOINT)
        for joint in self._spec.joints:
            self._spec.add_sensor(name=joint.name, objname=joint.name, **kinds)
        self._model = slim_model(self._spec)

    def _read(self, log: Path) -> tuple[Any, Any, Any, Any]:
        """The first state, the commands at each timestep, and the readings' times and values."""
        times, commands, angles = np.split(
            np.loadtxt(log, delimiter=",", skiprows=1), [1, 1 + self._model.nu], 1
        )
        start = np.r_[0, angles[0], np.zeros(self._model.nv)]
        return start, np.repeat(commands, self._bridge.steps, 0), times[:, 0], angles

    def _built(self, parameters: Any, spec: Any = None) -> Any:
        values = [parameters[each.name].value[0] for each in self._bridge.model.parameters]
        return with_values(self._model, self._bridge.groups, values)

    def fit(self, log: Path, with_delay: bool) -> Any:
        parameters = sysid.ParameterDict()
        for each in self._bridge.model.parameters:
            parameters.add(sysid.Parameter(each.name, float(each.value), each.low, each.high))
        if with_delay:
            parameters.add(sysid.Parameter("delay", 0.02, 0.0, _LONGEST_DELAY))
        start, controls, times, angles = self._read(log)
        sent = sysid.TimeSeries(np.arange(len(controls)) * self._model.opt.timestep, controls)
        later = times > _LONGEST_DELAY + 0.01
        seen = sysid.TimeSeries.from_names(times[later][:-1], angles[later][:-1], self._model)

        def delayed(given: Any, predicted: Any, measured: Any, *_: Any, **__: Any) -> Any:
            late = sysid.apply_resample_and_delay(
                predicted, measured.times, given["delay"].value[0]
            )
            return measured.data - late.data, late, measured

        residual = sysid.build_residual_fn(
            models_sequences=[sysid.ModelSequences("arm", self._spec, "log", start, sent, seen)],
            build_model=self._built,
            modify_residual=delayed if with_delay else None,
            n_threads=1,
        )
        # With its default step for derivatives, it stalls on servos that saturate.
        with redirect_stdout(sys.stderr):
            return sysid.optimize(parameters, residual, eps=1e-2)[0]

    def error(self, parameters: Any, log: Path) -> float:
        """Servos forget their start within half a second, so one rollout does for all windows."""
        model, (start, controls, times, angles) = self._built(parameters), self._read(log)
        states = rollout.rollout(model, mujoco.MjData(model), start, controls)[0][0]
        when = times - (parameters["delay"].value[0] if "delay" in parameters else 0)
        predicted = [np.interp(when, states[:, 0], states[:, 1 + i]) for i in range(model.nq)]
        return float(np.sqrt(np.mean((np.transpose(predicted) - angles)[times > 0.5] ** 2)))


def main() -> None:
    flags = command_line(__doc__).parse_args()
    print("body,stand_in,method,error,cpu_seconds")
    for body in chosen_bodies(flags):
        bridge = Bridge(body.path, threads=1)
        peer = Peer(bridge)
        with served(body, flags.threads) as server:
            for seed in flags.seeds:
                for motion, (name, seconds) in enumerate(_SECONDS.items()):
                    with open(server.folder / name, "w") as log:
                        StandIn(bridge, seed).write_log(log, seconds, motion)
                results = {}
                for stage, column in (("parameters", "fitted"), ("residual", "corrected")):
                    used, words = server.processor_seconds(), ["fit.csv", "--test", "test.csv"]
                    words += ["--model", server.address, "--set", f"fit.stage={stage}"]
                    errors = [each[column] for each in server.punctuate("fit", *words)["errors"]]
                    used = server.processor_seconds() - used
                    results[f"punctuate {column}"] = np.sqrt(np.mean(np.square(errors))), used
                for name, with_delay in (("sysid", False), ("sysid with a delay", True)):
                    used = time.process_time()
                    found = peer.fit(server.folder / "fit.csv", with_delay)
                    used = time.process_time() - used
                    results[name] = peer.error(found, server.folder / "test.csv"), used
                for name, (error, used) in results.items():
                    print(body.name, seed, name, f"{error:.4f}", f"{used:.1f}", sep=",", flush=True)


if __name__ == "__main__":
    main()
