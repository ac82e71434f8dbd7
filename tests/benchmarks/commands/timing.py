"""Runs the built programs, and measures them from outside."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def _text_of(log: IO[bytes]) -> str:
    return os.pread(log.fileno(), 1 << 20, 0).decode(errors="replace")


def run(*command: str) -> Cost:
    """From the start of the process to its exit. A failure ends the benchmark."""
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile() as peak:
        # A child of this process would inherit its peak memory.
        measured = ["time", "--format=%M", f"--output={peak.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(measured, stdout=subprocess.DEVNULL, stderr=log)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{_text_of(log)}")
        return Cost(seconds, int(_text_of(peak.file)) / 1024)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


@contextlib.contextmanager
def serving(*command: str) -> Iterator[str]:
    """Keeps a server running on a free port, and gives its address."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [*command, "--listen", "0"], stdout=subprocess.DEVNULL, stderr=log
        )
        try:
            while not (found := re.search(r"listening on ([0-9.:]+)[,;]", _text_of(log))):
                if process.poll() is not None:
                    sys.exit(f"{' '.join(command)} failed:\n{_text_of(log)}")
                time.sleep(0.01)
            yield found[1]
        finally:
            process.terminate()
            process.wait()
