"""Memory, open files and threads over a simulated week of robot time. See docs/operations.md."""

import argparse
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPException
from pathlib import Path
from statistics import median

import grpc
from processes import Process, call, learn_command, require, simulated_executor, within
from punctuate import Learner
from visitors import Visitors

DAYS = 7
DAY = 86400
EXPERIMENTS = {
    "adaptive": "gap=slight generations=10 islands.effort=0.05",
    "fitness_biasing": "gap=battery generations=1100 search=genetic fitness_biasing.every=10 "
    "fitness_biasing.episodes=20",
    "robot_only": "gap=battery generations=1000 search=genetic genetic.population=10",
}
# The most that the last day may stand above the second and third. On the first, caches fill.
ALLOWED = {"MB": 5, "files": 2, "threads": 5}

Samples = dict[tuple[str, str], dict[int, list[float]]]


def usage(process: Process) -> dict[tuple[str, str], float]:
    folder = Path(f"/proc/{process.pid}")
    status = dict(re.findall(r"(\w+):\s*(\d+)", (folder / "status").read_text()))
    return {
        (process.name, "MB"): int(status["RssAnon"]) / 1024,
        (process.name, "files"): len(list((folder / "fd").iterdir())),
        (process.name, "threads"): int(status["Threads"]),
    }


def soak(strategy: str, seconds: float) -> tuple[Samples, str]:
    """Each figure of each program, by day, taken whenever a party of visitors has left."""
    samples: Samples = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        call("punctuate", "keys", keys := folder / "keys")
        flags = ["--listen", "0", "--tls", keys]
        rig = simulated_executor("box_push", DAYS * DAY / seconds)
        executor = stack.enter_context(Process("executor", rig + flags, folder))
        # Some of the budget may go unspent.
        options = f"strategy={strategy} budget={DAYS * 24 + 2}h {EXPERIMENTS[strategy]}"
        flags += ["--robot", executor.address(), "--dashboard", "0", "--json"]
        command = learn_command("box_push", options) + flags
        learner = stack.enter_context(Process("learner", command, folder))
        dashboard = learner.await_log(r"Dashboard at http://[0-9.]+:(\d+)")
        assert dashboard, learner.ending
        client = stack.enter_context(Learner(learner.address(), str(keys)))
        visitors = Visitors(learner.address(), executor.address(), int(dashboard[1]), keys)
        stack.enter_context(visitors.deaf())
        try:
            while True:
                visitors.come_and_go()
                time.sleep(0.3)
                now = usage(learner) | usage(executor)
                day = min(int(client.status().robot_seconds_used / DAY) + 1, DAYS)
                for figure, value in now.items():
                    samples[figure][day].append(value)
        except (grpc.RpcError, HTTPException, OSError, StopIteration, KeyError):
            if not within(10, lambda: learner.poll() is not None):
                raise
        summary = learner.summary()
    days = summary["robot_minutes"] * 60 / DAY
    require(days > DAYS - 0.5, f"{strategy} ended after {days:.1f} days")
    episodes, connections = summary["robot_episodes"], visitors.connections
    return samples, f"{strategy}: {days:.1f} days, {episodes} episodes, {connections} connections"


def report(samples: Samples) -> bool:
    """Prints each day's median, and says whether all stayed flat."""
    flat = True
    print(f"  {'day':18}" + "".join(f"{day:7}" for day in range(1, DAYS + 1)))
    for (program, figure), by_day in samples.items():
        daily = [median(by_day[day] or [float("nan")]) for day in range(1, DAYS + 1)]
        # By count, since a busy machine may leave a day without a sample.
        values = [value for day in sorted(by_day) for value in by_day[day]]
        each_day = len(values) // DAYS
        growth = median(values[-each_day - 1:]) - median(values[each_day:3 * each_day + 1])
        verdict = "" if growth <= ALLOWED[figure] else "  GROWS"
        print(f"  {program:9}{figure:9}" + "".join(f"{value:7.1f}" for value in daily) + verdict)
        flat &= not verdict
    return flat


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/faults.sh soak", description=__doc__)
    parser.add_argument("--strategy", choices=EXPERIMENTS, help="one strategy, and not all three")
    parser.add_argument("--seconds", type=float, default=120, help="real time for the robot's week")
    options = parser.parse_args()
    strategies = [options.strategy] if options.strategy else list(EXPERIMENTS)
    flat = True
    with ThreadPoolExecutor() as pool:
        for samples, title in pool.map(lambda name: soak(name, options.seconds), strategies):
            print(title)
            flat &= report(samples)
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main())
