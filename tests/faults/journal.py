"""An executor's start-up and replies, with an empty or a long journal. See docs/operations.md."""

import argparse
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from processes import Process, require, simulated_executor
from punctuate import rpc
from punctuate.v1.executor_pb2 import LeaseRequest, RunRequest

_SERVICE = "/punctuate.v1.Executor/"
_FILL = """
WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n + 1 < ?)
INSERT INTO episodes SELECT run, 1000000 + n / 6, n % 6, fingerprint, message
FROM counted, (SELECT * FROM episodes LIMIT 1)
"""


def time_one_life(journal: Path, trials: range) -> dict[str, float]:
    """Starts an executor, asks for each trial twice, and kills it. Gives milliseconds."""
    with ExitStack() as stack:
        command = simulated_executor("box_push", 0)
        command += ["--listen", "0", "--set", f"journal={journal}"]
        began = time.perf_counter()
        executor = stack.enter_context(Process("executor", command, journal.parent))
        while "listening" not in executor.log and executor.poll() is None:
            time.sleep(0.001)
        times = {"start-up": [time.perf_counter() - began]}
        channel = stack.enter_context(rpc.open_channel(executor.address(), None))
        holder = LeaseRequest(token="token", run_id="run")
        lease = channel.unary_stream(_SERVICE + "Lease")(holder.SerializeToString())
        next(lease)
        run = channel.unary_stream(_SERVICE + "Run", RunRequest.SerializeToString)
        for kind in ("new episode", "journalled episode"):
            for number in trials:
                request = RunRequest(token=holder.token)
                request.batch.trials.add(id=number, episodes=1).controller.bits = "0" * 64
                began = time.perf_counter()
                require(list(run(request)), "the executor gave no episode")
                times.setdefault(kind, []).append(time.perf_counter() - began)
        # The end of a lease syncs the journal.
        lease.cancel()
        executor.await_log("Released")
    return {kind: 1000 * median(each) for kind, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/faults.sh journal", description=__doc__)
    parser.add_argument("--episodes", type=int, default=1_000_000, help="in the long journal")
    options = parser.parse_args()
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short"), Path(folder, "long")
        time_one_life(long, range(1, 2))
        with closing(sqlite3.connect(long)) as database, database:
            database.execute(_FILL, [options.episodes])
        print(f"{'':20}{'empty':>10}{long.stat().st_size / 1e6:7.0f} MB")
        for life in range(1, 10):
            for journal in (short, long):
                for kind, ms in time_one_life(journal, range(100 * life, 100 * life + 50)).items():
                    times[kind, journal].append(ms)
    for kind in dict.fromkeys(kind for kind, _ in times):
        print(f"{kind:20}" + "".join(f"{median(times[kind, j]):7.2f} ms" for j in (short, long)))


if __name__ == "__main__":
    main()
