"""A virtual colony, and its ground truth as colony-witness tells it."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

from processes import Process, require


@dataclass
class Performance:
    """An episode as the board played it, to its end or not."""

    began: float
    ended: float = 0
    actions: list[int] = field(default_factory=list)
    places: list[tuple[float, float]] = field(default_factory=list)


class Colony:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder / "colony"
        self.witness = Process("colony", ["colony-witness", self.folder, seed], folder)
        require(self.witness.await_log("Colony ready"), self.witness.ending)
        self._arrivals = 0

    def now(self) -> float:
        return float(struct.unpack("d", (self.folder / "time").read_bytes())[0])

    def hurry(self, seconds: float) -> None:
        """Lets time leap until that long after the next episode begins."""
        self._arrivals = self.witness.out.count("ready")
        assert self.witness.stdin
        self.witness.stdin.write(f"{seconds}\n".encode())
        self.witness.stdin.flush()

    def has_arrived(self) -> bool:
        return self.witness.out.count("ready") > self._arrivals

    def _events(self, kind: str) -> list[list[float]]:
        lines = [line.split() for line in self.witness.out.split("\n")[:-1]]
        return [[float(word) for word in (line[0], *line[2:])] for line in lines if line[1] == kind]

    def last_motion(self, since: float, until: float) -> float | None:
        """The latest time in that span at which the wheels turned."""
        turning, stopped = False, -1.0
        for time, turns in self._events("wheels"):
            if time <= until:
                turning, stopped = bool(turns), time
        return until if turning else stopped if stopped > since else None

    def turns_after(self, time: float) -> bool:
        """Whether it is later than that, and the wheels are turning."""
        now = self.now()
        return now > time and self.last_motion(time, now) == now

    def performances(self) -> list[Performance]:
        played: dict[float, Performance] = {}
        for time, episode, action, x, y in self._events("tick"):
            performance = played.setdefault(episode, Performance(time))
            performance.ended = time
            performance.actions.append(int(action))
            performance.places.append((x, y))
        return list(played.values())
