"""Injects faults into many runs, side by side, and audits each run. See docs/operations.md."""

import argparse
import itertools
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import audit
from colony import Colony
from kinds import FullDisk
from deployment import Deployment
from machines import enter_private_network
from processes import PATIENCE, Finding, require, within
from punctuate import Run, load_run
from punctuate.v1.learner_pb2 import RobotStatus, RunStatus
from scenarios import EPISODE_SECONDS, IN_COLONY, SIMULATED, Scenario
from tally import Order, Tally

DOUBLE_FAULT_CHANCE = 0.25
MOST_FAULTS_IN_A_RUN = 25


class Injector:
    """The faults of one run."""

    def __init__(self, deployment: Deployment, rig: str, tally: Tally, random: Random) -> None:
        self.deployment, self.rig, self.tally, self.random = deployment, rig, tally, random
        self.colony = deployment.colony
        self.now = deployment.colony.now if deployment.colony else time.monotonic
        # When each was in force, by the rig's clock.
        self.spans: list[tuple[float, float]] = []

    def carry_out(self, double_chance: float) -> None:
        while len(self.spans) < MOST_FAULTS_IN_A_RUN and (
            orders := self.tally.take(self.rig, self.random.random() < double_chance)
        ):
            if not (status := self._await_moment(orders)):
                return self.tally.give_back(orders)
            self._inject(orders, status)

    def _await_moment(self, orders: list[Order]) -> RunStatus | None:
        """Waits until the run has got over the last fault and gone on a little."""
        if self.colony:
            return self._await_moment_in(self.colony, any(o.kind is FullDisk for o in orders))
        if not (first := self.deployment.await_status(lambda _: True)):
            return None
        episodes = first.robot_episodes
        self.deployment.await_status(lambda status: status.robot_episodes > episodes)
        time.sleep(1.5 * self.random.random() ** 2)
        return self.deployment.await_status(lambda status: bool(_ready_robots(status)))

    def _await_moment_in(self, colony: Colony, before_a_write: bool) -> RunStatus | None:
        moment = "episode" if before_a_write else self.random.choice(["reset", "episode", "score"])
        if moment == "reset":
            earliest = colony.now() + self.random.uniform(0.5, 2)
            return self.deployment.await_status(
                lambda status: bool(_ready_robots(status)) and colony.turns_after(earliest)
            )
        end = EPISODE_SECONDS
        span = (0, end - 1) if moment == "episode" else (end - 0.4, end + 0.6)
        return self.deployment.hurry(colony, self.random.uniform(*span))

    def _inject(self, orders: list[Order], status: RunStatus) -> None:
        idle = {robot.address for robot in status.robots} - _ready_robots(status)
        begun = []
        began = self.now()
        # A full disk takes a while to tell, so it goes last.
        for order in sorted(orders, key=lambda order: order.kind is FullDisk):
            parts = [part for part in self.deployment.parts if part.role == order.role]
            part = self.random.choice([part for part in parts if part.address not in idle] or parts)
            fault = order.kind(self.deployment, part, self.random)
            fault.begin()
            begun.append((order, fault, self.now()))
        due = self.now() + max(order.seconds for order in orders)
        require(within(PATIENCE, lambda: self.now() > due, pause=0.1), "the colony's time stands")
        ended = self.now()
        for order, fault, since in begun:
            if fault.end():
                self.tally.count(order, self._time_wheels(order, since, ended))
            else:
                self.tally.give_back([order])
        self.spans.append((began, self.now()))

    def _time_wheels(self, order: Order, since: float, until: float) -> float | None:
        """How long the wheels went on, if they turned and the fault outlasted their limit."""
        if not self.colony or order.stop_seconds is None or until - since <= order.stop_seconds:
            return None
        if (stopped := self.colony.last_motion(since, until)) is None:
            return None
        complaint = f"a motor ran for {stopped - since:.2f} s after {order}, at {since} s"
        require(stopped - since <= order.stop_seconds, complaint)
        return stopped - since


def _ready_robots(status: RunStatus) -> set[str]:
    return {robot.address for robot in status.robots if robot.state == RobotStatus.READY}


class Campaign:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.tally = Tally(Random(options.seed), None if options.each_once else options.faults)
        self._runs = itertools.count(1)
        self._scenarios = itertools.cycle(SIMULATED)
        self._calm: dict[Scenario, Run] = {}
        self._calm_lock = threading.Lock()

    def work(self, worker: int) -> None:
        rig = None
        while not self.tally.findings and (rig := self.tally.next_rig(worker, rig)):
            scenario = IN_COLONY if rig == "colony" else next(self._scenarios)
            folder = self.folder / f"run{next(self._runs)}"
            try:
                self._disturb(worker, rig, scenario, folder)
                shutil.rmtree(folder)
            except Exception as error:
                self.tally.findings.append(f"{folder}, {scenario}: {error!r}")
                if not isinstance(error, Finding):
                    raise

    def _undisturbed(self, worker: int, scenario: Scenario, folder: Path) -> Run:
        with self._calm_lock:
            if scenario not in self._calm:
                with Deployment(worker, folder, scenario, self.options.seed) as deployment:
                    deployment.finish()
                    self._calm[scenario] = load_run(deployment.learner.file)
            return self._calm[scenario]

    def _disturb(self, worker: int, rig: str, scenario: Scenario, folder: Path) -> None:
        random = Random(f"{self.options.seed} {folder.name}")
        calm, seed, speed = None, random.randrange(1, 10**6), 0.0
        if rig == "simulated":
            calm = self._undisturbed(worker, scenario, folder.with_suffix(".calm"))
            seconds = 12 if self.options.each_once else 25
            speed = calm.ledger.robot_microseconds / 1e6 / scenario.executors / seconds
            seed = self.options.seed
        with Deployment(worker, folder, scenario, seed, speed) as deployment:
            injector = Injector(deployment, rig, self.tally, random)
            injector.carry_out(0 if self.options.each_once else DOUBLE_FAULT_CHANCE)
            summary = deployment.finish()
            result = load_run(deployment.learner.file)
            if calm:
                audit.check_same(result, calm)
            audit.check_books(deployment, result, summary)
            if deployment.colony:
                audit.check_scored_once(deployment, result)
                audit.check_ground_truth(deployment.colony, result, injector.spans)
            self.tally.count_run(rig, summary["robot_episodes"], deployment.continues)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/faults.sh campaign", description=__doc__)
    parser.add_argument("--faults", type=int, default=1000, help="how many must land")
    parser.add_argument("--each-once", action="store_true", help="one of each kind on each part")
    parser.add_argument("--workers", type=int, default=12, help="how many run side by side")
    parser.add_argument("--seed", type=int, default=1, help="fixes the faults and the experiments")
    options = parser.parse_args()
    if options.faults < 1 or options.seed < 0 or not 2 <= options.workers <= 200:
        parser.error("--faults must be at least 1, --seed at least 0, and --workers from 2 to 200")
    enter_private_network()
    campaign = Campaign(options, Path(tempfile.mkdtemp(prefix="faults-")))
    with ThreadPoolExecutor(options.workers) as pool:
        list(pool.map(campaign.work, range(1, options.workers + 1)))
    print(campaign.tally.report())
    if campaign.tally.findings:
        return 1
    shutil.rmtree(campaign.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
