"""How much sooner several executors finish a punctuation than one. See docs/operations.md."""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import grpc
from processes import Process, learn_command, simulated_executor
from punctuate import Learner, Run, load_run
from punctuate.v1.learner_pb2 import RunStatus
from punctuate.v1.world_pb2 import Episode

# Robot time, and options beyond the defaults.
EXPERIMENTS = [
    (10, "strategy=fitness_biasing"),
    (1, "strategy=fitness_biasing"),
    (30, "strategy=robot_only"),
    (1, "strategy=adaptive"),
    (4, "strategy=adaptive gap=battery"),
]
# The search is not timed, so it is kept short.
SHORT_SEARCH = "generations=20 islands.effort=0.05"


def time_on_robots(assignments: str, executors: int, speed: float) -> tuple[float, Run]:
    """The real seconds for which the learner's status said ON_ROBOT, and the run."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rig = [*simulated_executor("box_push", speed), "--listen", "0"]
        rigs = [stack.enter_context(Process("executor", rig, folder)) for _ in range(executors)]
        command = learn_command("box_push", f"{SHORT_SEARCH} {assignments}")
        command += ["--run", "run", "--listen", "0", "--dashboard", "off", "--json"]
        command += [word for each in rigs for word in ("--robot", each.address())]
        learner = stack.enter_context(Process("learner", command, folder))
        client = stack.enter_context(Learner(learner.address()))
        seconds, before = 0.0, time.monotonic()
        with suppress(grpc.RpcError):
            while True:
                on_robot = client.status().state == RunStatus.ON_ROBOT
                now = time.monotonic()
                seconds, before = seconds + on_robot * (now - before), now
                time.sleep(0.004)
        learner.summary()
        run = load_run(folder / "run")
    return seconds, run


def bounds(run: Run, executors: int) -> tuple[float, float]:
    """The speed-up with no overhead: as the episodes were dealt, and if dealt with hindsight."""
    visits: dict[int, list[Episode]] = defaultdict(list)
    for trial in run.trials:
        visits[trial.punctuation] += trial.episodes
    dealt = hindsight = 0.0
    for episodes in visits.values():
        loads: Counter[int] = Counter()
        even = [0.0] * executors
        for episode in sorted(episodes, key=lambda episode: -episode.robot_seconds):
            loads[episode.robot] += round(episode.robot_seconds * 1e6)
            even[even.index(min(even))] += episode.robot_seconds * 1e6
        dealt += max(loads.values())
        hindsight += max(even)
    return run.ledger.robot_microseconds / dealt, run.ledger.robot_microseconds / hindsight


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/faults.sh scaling", description=__doc__)
    parser.add_argument("--executors", type=int, default=8, choices=range(2, 65), metavar="N")
    parser.add_argument("--seconds", type=float, default=16, help="real time for one executor")
    options = parser.parse_args()
    print(f"{'':42}episodes  punctuations  speed-up  as dealt  with hindsight")
    for hours, assignments in EXPERIMENTS:
        assignments += f" budget={hours}h"
        rates = []
        for executors in (1, options.executors):
            seconds, run = time_on_robots(assignments, executors, hours * 3600 / options.seconds)
            rates.append(run.ledger.robot_microseconds / seconds)
        dealt, hindsight = bounds(run, options.executors)
        print(
            f"{assignments:42}{run.ledger.robot_episodes:8}{run.ledger.punctuations:14}"
            f"{rates[1] / rates[0]:10.2f}{dealt:10.2f}{hindsight:16.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
