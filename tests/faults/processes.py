"""The built programs as child processes, and waiting for them."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PATIENCE = 180.0

Command = Sequence[object]


class Finding(Exception):
    """The product broke a promise."""


def require(kept: object, complaint: str) -> None:
    if not kept:
        raise Finding(complaint)


def within(seconds: float, condition: Callable[[], object], pause: float = 0.02) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def call(*command: object, typed: str = "") -> str:
    """Runs a command that must succeed, and returns its output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=typed, capture_output=True, text=True)
    if done.returncode != 0:
        raise OSError(f"{' '.join(words)}: {done.stderr.strip()}")
    return done.stdout


class Process(subprocess.Popen[bytes]):
    """Keeps its output in `folder`. It is killed when its `with` block or its thread ends."""

    def __init__(self, name: str, command: Command, folder: Path) -> None:
        self.name = name
        prefix = f"{time.strftime('%H%M%S')}-{name}-"
        self._logs = Path(tempfile.mkdtemp(prefix=prefix, dir=folder))
        words = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
        with open(self._logs / "out", "w") as out, open(self._logs / "err", "w") as err:
            super().__init__(words, cwd=folder, stdin=subprocess.PIPE, stdout=out, stderr=err)

    def __exit__(self, *exception: Any) -> None:
        self.kill()
        super().__exit__(*exception)

    @property
    def out(self) -> str:
        return (self._logs / "out").read_text()

    @property
    def log(self) -> str:
        return (self._logs / "err").read_text()

    @property
    def ending(self) -> str:
        return f"the {self.name} ended with status {self.poll()}: {self.log[-300:].strip()}"

    def await_log(self, pattern: str) -> re.Match[str] | None:
        """Gives None if the process ends first."""
        heard = within(PATIENCE, lambda: self.poll() is not None or re.search(pattern, self.log))
        require(heard, f"the {self.name} never said '{pattern}'")
        return re.search(pattern, self.log)

    def address(self) -> str:
        if match := self.await_log(r"listening on ([0-9.:]+)"):
            return match[1]
        raise Finding(self.ending)

    def summary(self) -> dict[str, Any]:
        """What a learner prints with --json, once it has ended."""
        require(self.wait(PATIENCE) == 0, self.ending)
        return dict(json.loads(self.out))


def settings(assignments: str) -> list[str]:
    return [word for assignment in assignments.split() for word in ("--set", assignment)]


def learn_command(task: str, assignments: str) -> list[object]:
    return ["punctuate", "learn", EXAMPLES / f"{task}.yaml", *settings(assignments)]


def simulated_executor(task: str, speed: float) -> list[object]:
    """`speed` is in robot seconds for each real second."""
    rig = EXAMPLES / "rigs/simulated.yaml"
    return ["punctuate-executor", rig, *settings(f"task={task} simulated.speed={speed}")]
