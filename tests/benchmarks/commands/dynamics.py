"""The rows for models that are given as one step: in C++, in NumPy, and as a MuJoCo body."""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import Cost, run, serving
from words import EXAMPLES, ROOT, SEED, Case, conduct, new_name, options

PYTHON_WITH_MUJOCO = ROOT / "build/gym/bin/python3"
CRANE = [sys.executable, "-B", str(EXAMPLES / "dynamics/crane.py")]
BRIDGE = [str(PYTHON_WITH_MUJOCO), "-B", "-m", "punctuate.mujoco"]
CRAB = [*BRIDGE, str(EXAMPLES / "mujoco/crab.urdf"), "--goal", "forward", "--stand-in", SEED[1]]


def experiment(task: str) -> str:
    Path(name := new_name("yaml")).write_text(f"task: {task}\n")
    return name


def searches(scale: int) -> list[str]:
    return [*SEED, *options(f"controller.computing={2 * scale}s")]


def learn_in_process(scale: int) -> Cost:
    return conduct("learn", str(EXAMPLES / "rough.yaml"), *searches(scale))


def learn(server: list[str], task: str, budget: str, tls: list[str], scale: int) -> Cost:
    with serving(*server, *tls) as address:
        flags = ["--robot", address, "--budget", budget, *tls]
        return conduct("learn", experiment(task), *searches(scale), *flags)


def play(server: list[str], task: str, episodes: int, scale: int) -> Cost:
    with serving(*server) as address:
        flags = ["--model", address, "--budget", "0s", "--listen", "0", *searches(1)]
        run("punctuate", "learn", experiment(task), *flags, "--run", path := new_name("run"))
        return run("punctuate", "play", path, "--robot", address, f"--episodes={episodes * scale}")


def write_wheels_log(rows: int) -> str:
    """A differential drive whose wheels slip at speed, in the layout of wheels.yaml."""
    random = np.random.default_rng(rows)
    ticks = random.uniform(-40, 120, (rows // 10, 2)).repeat(10, 0).round()
    travel = np.roll(ticks, 2, 0) * np.pi * 0.086 / 2796.8
    travel *= 1 - 10 * np.abs(travel)
    turn = (travel[:, 0] - travel[:, 1]) / 0.21
    course = turn.cumsum() - turn / 2
    moves = np.c_[travel.mean(1) * np.cos(course), travel.mean(1) * np.sin(course), turn]
    pose = moves.cumsum(0) - moves + random.normal(0, 5e-4, moves.shape)
    np.savetxt(path := new_name("csv"), np.c_[0.05 * np.arange(rows), pose, ticks], "%.5f", ",")
    return path


def fit(server: list[str], file: str, log: str) -> Cost:
    with serving(*server) as address:
        return run("punctuate", "fit", file, log, "--model", address, "--run", new_name("run"))


def fit_wheels(scale: int) -> Cost:
    server = [sys.executable, "-B", str(EXAMPLES / "fit/wheels.py")]
    return fit(server, str(EXAMPLES / "fit/wheels.yaml"), write_wheels_log(100_000 * scale))


def fit_crab(scale: int) -> Cost:
    run(*CRAB, "--seconds", str(60 * scale), "--log", log := new_name("csv"))
    return fit(CRAB, experiment("crab"), log)


def load_body(scale: int) -> Cost:
    """A row of segments, each with a leg to either side."""
    leg = (
        '<body pos="0 {0} 0"><joint axis="0 1 0" range="-40 40"/>'
        '<geom type="capsule" size=".01" fromto="0 0 0 0 {0} -.08"/></body>'
    )
    segment = '<body pos=".1 0 0"><geom size=".03"/>' + leg.format(0.04) + leg.format(-0.04)
    body = segment * 4 * scale + "</body>" * 4 * scale
    Path(path := new_name("xml")).write_text(f"<mujoco><worldbody>{body}</worldbody></mujoco>")
    return run(*BRIDGE, path, "--goal", "forward", "--describe")


def cases() -> Iterator[tuple[str, Case]]:
    name = "`learn` a crane, 10 episodes and searches of 2 s"
    yield f"{name}; in process", learn_in_process
    for link, tls in ("gRPC", []), ("TLS", ["--tls", "keys"]):
        yield f"{name}; NumPy over {link}", functools.partial(learn, CRANE, "crane", "50s", tls)
    yield "`play` a crane in NumPy, 20 episodes", functools.partial(play, CRANE, "crane", 20)
    yield "`fit` a differential drive in NumPy, 100,000 rows", fit_wheels
    if not PYTHON_WITH_MUJOCO.exists():
        print(f"MuJoCo's rows are skipped: there is no {PYTHON_WITH_MUJOCO}", file=sys.stderr)
        return
    yield "MuJoCo: load a body of 8 legs", load_body
    name = "MuJoCo: `learn` a crab, 4 episodes and searches of 2 s"
    yield name, functools.partial(learn, CRAB, "crab", "16s", [])
    yield "MuJoCo: `play` a crab, 20 episodes", functools.partial(play, CRAB, "crab", 20)
    yield "MuJoCo: `fit` a crab, 60 s of logs", fit_crab
