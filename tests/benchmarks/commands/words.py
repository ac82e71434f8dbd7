"""What the rows of the benchmark share."""

import itertools
from collections.abc import Callable
from pathlib import Path

from timing import Cost, run

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
# No test, study or tuning uses this seed.
SEED = ["--seed", "70177"]

# Takes 1 or 10.
Case = Callable[[int], Cost]
_numbers = itertools.count()


def new_name(suffix: str) -> str:
    return f"{next(_numbers)}.{suffix}"


def options(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def conduct(verb: str, *flags: str) -> Cost:
    return run("punctuate", verb, *flags, "--listen", "0", "--run", new_name("run"))
