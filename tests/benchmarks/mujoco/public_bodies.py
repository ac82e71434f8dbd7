"""The bodies that are measured, and the programs that are run on them."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium

GYMNASIUM = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
_FOUND = {"bittle": "bittle/bittle_esp32.urdf", "so101": "so101/scene.xml"}
_POINT = 0.2, 0.15, 0.1


@dataclass(frozen=True)
class Body:
    name: str
    path: Path

    @property
    def goal(self) -> dict[str, Any]:
        """As Bridge takes it."""
        if self.name == "so101":
            return {"goal": "reach", "site": "gripperframe", "point": _POINT}
        return {"goal": "forward"}

    @property
    def flags(self) -> list[Any]:
        pairs = [(f"--{name}", value) for name, value in self.goal.items()]
        return [w for flag, v in pairs for w in (flag, *(v if isinstance(v, tuple) else [v]))]


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("bodies", nargs="+", help="bittle, so101, one of Gymnasium's, or a file")
    parser.add_argument("--folder", type=Path, default=Path(), help="holds bittle/ and so101/")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(101, 106))
    parser.add_argument("--threads", type=int, default=1)
    return parser


def chosen_bodies(flags: argparse.Namespace) -> Iterator[Body]:
    for name in flags.bodies:
        path = flags.folder / _FOUND[name] if name in _FOUND else GYMNASIUM / f"{name}.xml"
        path = Path(name) if Path(name).is_file() else path
        if path.is_file():
            yield Body(Path(name).stem, path.resolve())
        else:
            print(f"Skipped {name}: there is no {path}", file=sys.stderr)


class Served:
    """A bridge, and `punctuate` on it."""

    def __init__(self, body: Body, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder, self._process = folder, process
        (folder / "task.yaml").write_text(f"task: {body.path.stem}\n")
        while not (
            found := re.search(r"listening on ([\d.:]+)", log := (folder / "log").read_text())
        ):
            assert process.poll() is None, log
            time.sleep(0.05)
        self.address = found[1]

    def processor_seconds(self) -> float:
        """Of the bridge, and of the programs that have ended."""
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") + sum(os.times()[2:4])

    def punctuate(self, command: str, *flags: Any) -> Any:
        words = ["punctuate", command, "task.yaml", "--json", *map(str, flags)]
        words += ["--listen", "0", "--dashboard", "off"] if command == "learn" else []
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def evaluate(self, controller: str, on: str, episodes: int) -> Any:
        where = "--on", on, f"--{on}", self.address
        more = "--episodes", episodes, "--seed", 999, "--threads", 1
        return self.punctuate("evaluate", "--controller", controller, *where, *more)


@contextmanager
def served(body: Body, threads: int, *flags: Any) -> Iterator[Served]:
    words = [sys.executable, "-m", "punctuate.mujoco", body.path, *body.flags, *flags]
    words += ["--threads", threads, "--listen", 0]
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        with subprocess.Popen(map(str, words), cwd=folder, stderr=log) as process:  # type: ignore
            try:
                yield Served(body, Path(folder), process)
            finally:
                process.terminate()
