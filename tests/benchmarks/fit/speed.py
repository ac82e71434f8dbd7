"""Times the first stage of `punctuate fit` beside SciPy."""

import argparse
import json
import os
import runpy
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import grpc
import numpy as np
from scipy.optimize import least_squares
from servers import EXAMPLES, fit, fit_command, serving

import punctuate
from punctuate import dynamics_service
from punctuate.dynamics import Array

WINDOW = 100
FIRST_STAGE = ("--set", "fit.stage=parameters")


def load_model(path: Path) -> punctuate.Dynamics:
    with mock.patch("punctuate.main") as served:
        runpy.run_path(str(path), run_name="__main__")
    return served.call_args.args[0]


def starts_of_fit(model: punctuate.Dynamics, logs: list[Path], tests: list[Path]) -> list[Array]:
    """The parameters with which the fit plays its first window from an unimproved state."""
    seen: list[tuple[bytes, bytes]] = []

    def step(state: Array, command: Array, p: Any) -> Array:
        seen.append((state[0].tobytes(), np.array([x[0] for x in p.values()]).tobytes()))
        return model.step(state, command, p)

    spy = replace(model, step=step)
    server = grpc.server(ThreadPoolExecutor(8), [dynamics_service.DynamicsService(spy).handler()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    fit("servo", str(port), logs, *FIRST_STAGE, "--threads", 1, "--test", *tests)
    server.stop(0)
    starts = dict.fromkeys(values for state, values in seen if state == seen[0][0])
    return [np.frombuffer(values) for values in starts][:8]


class Windows:
    """The logs on the model's tick, cut as the fit cuts them. Each starts from its first row."""

    def __init__(self, model: punctuate.Dynamics, logs: list[Path]) -> None:
        self.model = model
        states, commands = [], []
        for path in logs:
            log: Array = np.genfromtxt(path, delimiter=",", names=True)
            clock = log["timestamp"]
            ticks = np.arange(clock[0], clock[-1], model.tick)
            measured = np.stack([np.interp(ticks, clock, log[x.name]) for x in model.state], 1)
            held = np.searchsorted(clock, ticks, "right") - 1
            sent = np.stack([log[x.name][held] for x in model.commands], 1)
            for first in range(WINDOW // 2, len(ticks) - WINDOW, WINDOW):
                states.append(measured[first:first + WINDOW + 1])
                commands.append(sent[first:first + WINDOW])
        self.states, self.commands = np.stack(states, 1), np.stack(commands, 1)
        self.scale = (self.states - self.states[0]).std((0, 1)) / 4

    def errors(self, values: Array) -> Array:
        state = self.states[0]
        p = {x.name: np.full(len(state), value) for x, value in zip(self.model.parameters, values)}
        played = []
        for command in self.commands:
            played.append(state := self.model.step(state, command, p))
        return np.nan_to_num((np.array(played) - self.states[1:]) / self.scale, nan=1e3).ravel()

    def error(self, values: Array) -> float:
        return float(np.sqrt(np.mean(self.errors(values) ** 2)))


def time_scipy(windows: Windows, starts: list[Array], tolerance: float) -> tuple[float, Array]:
    low, high = np.array([(x.low, x.high) for x in windows.model.parameters]).T
    options = {"loss": "huber", "f_scale": 2.5, "x_scale": high - low, "ftol": tolerance}
    began = time.perf_counter()
    with np.errstate(all="ignore"):
        found = [least_squares(windows.errors, x, bounds=(low, high), **options) for x in starts]
    return time.perf_counter() - began, min(found, key=lambda result: result.cost).x


def time_first_stage(address: str, logs: list[Path], tests: list[Path]) -> tuple[float, Array]:
    with fit_command("servo", address, logs, *FIRST_STAGE, "--test", *tests) as command:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout is not None and process.stderr is not None
            began = {line.split()[-1]: time.perf_counter() for line in process.stderr}
            found = json.load(process.stdout)["parameters"]
    return began[b"filter"] - began[b"parameters"], np.array([each["mean"] for each in found])


def compare_with_scipy(folder: Path, model_path: Path) -> None:
    logs, tests = sorted(folder.glob("servo/kp[14]00_*")), sorted(folder.glob("servo/kp200_*"))
    model = load_model(model_path)
    windows, starts = Windows(model, logs), starts_of_fit(model, logs, tests)
    rows: dict[str, list[tuple[float, Array]]] = {}
    with serving(model_path) as address:
        for _ in range(3):
            rows.setdefault("Punctuate", []).append(time_first_stage(address, logs, tests))
            for tolerance in (1e-8, 1e-2):
                name = f"SciPy, ftol {tolerance:g}"
                rows.setdefault(name, []).append(time_scipy(windows, starts, tolerance))
    print(f"| From {len(starts)} starts | Seconds | Error, fitted logs | Error, held out |")
    print("|---|---|---|---|")
    for name, runs in rows.items():
        errors = [f"{each.error(runs[0][1]):.3f}" for each in (windows, Windows(model, tests))]
        print(f"| {name} | {median(seconds for seconds, _ in runs):.2f} |", " | ".join(errors), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds servo/")
    parser.add_argument("--servo-model", type=Path, default=EXAMPLES / "servo.py")
    flags = parser.parse_args()
    if os.path.isdir(flags.folder / "servo"):
        compare_with_scipy(flags.folder, flags.servo_model)
    else:
        print(f"The comparison with SciPy is skipped: there is no {flags.folder / 'servo'}")


if __name__ == "__main__":
    main()
