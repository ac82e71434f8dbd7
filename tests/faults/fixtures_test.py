"""Files of format version 1 stay usable, and newer or damaged ones are refused untouched."""

import csv
import io
import shutil
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from processes import PATIENCE, Command, Process, call, learn_command, simulated_executor, within
from punctuate import Learner, load_run
from punctuate.v1.world_pb2 import Episode

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
RUN, JOURNAL = "version1.run", "version1.journal"
# What the fixtures held when they were made.
ROWS = {"generations": 11, "trials": 12, "episodes": 34, "readings": 2}
JOURNALLED = 37
CHAMPION = "0000010010101001111110111111101000110111010100010111110101000001"


def executor(speed: float = 0) -> Command:
    return simulated_executor("box_push", speed) + ["--listen", "0", "--set", f"journal={JOURNAL}"]


OPENERS: dict[str, list[Command]] = {
    RUN: [
        ["punctuate", "resume", RUN],
        ["punctuate", "resume", RUN, "--budget", "9h"],
        ["punctuate", "report", RUN, "-o", "report.html"],
        ["punctuate", "export", RUN, "--table", "trials"],
        ["punctuate", "export", RUN, "--champion", "sketch"],
        learn_command("box_push", "") + ["--from", RUN],
    ],
    JOURNAL: [executor()],
}


class Fixtures(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in (RUN, JOURNAL):
            shutil.copyfile(FIXTURES / name, self.folder / name)

    def start(self, command: Command) -> Process:
        return self.enterContext(Process("program", command, self.folder))

    def resume(self, speed: float) -> Process:
        robot = self.start(executor(speed)).address()
        return self.start(["punctuate", "resume", RUN, "--robot", robot, "--listen", "0", "--json"])

    def assert_refused_untouched(self, name: str, cause: str) -> None:
        files = [self.folder / name, *self.folder.glob(f"{name}-wal")]
        before = [path.read_bytes() for path in files]
        for command in OPENERS[name]:
            with self.subTest(command=command):
                program = self.start(command)
                self.assertEqual(program.wait(PATIENCE), 2, program.log)
                self.assertRegex(program.log, f"{name}.*({cause})")
                self.assertTrue([path.read_bytes() for path in files] == before)

    def test_the_run_is_exported_and_reported_whole(self) -> None:
        run = self.folder / RUN
        for table, count in ROWS.items():
            exported = call("punctuate", "export", run, "--table", table)
            self.assertEqual(len(list(csv.DictReader(io.StringIO(exported)))), count, table)
        self.assertEqual(load_run(run).champion.controller, CHAMPION)
        call("punctuate", "report", run, "-o", self.folder / "report.html")
        self.assertIn(CHAMPION, (self.folder / "report.html").read_text())
        self.assertTrue(run.read_bytes() == (FIXTURES / RUN).read_bytes())

    def test_the_run_takes_from_the_journal_what_it_lacks(self) -> None:
        with closing(sqlite3.connect(self.folder / JOURNAL)) as journal:
            rows = list(journal.execute("SELECT message FROM episodes ORDER BY trial, episode"))
        self.assertEqual(len(rows), JOURNALLED)
        self.assertGreater(JOURNALLED, ROWS["episodes"])
        # At this speed, no episode can come from the robot.
        learner = self.resume(speed=1e-6)
        with Learner(learner.address()) as client:
            self.assertTrue(within(PATIENCE, lambda: client.status().robot_episodes == JOURNALLED))
            client.stop()
        learner.summary()
        stored = [each for trial in load_run(self.folder / RUN).trials for each in trial.episodes]
        self.assertEqual(stored, [Episode.FromString(message) for (message,) in rows])

    def test_the_run_is_resumed_to_its_end(self) -> None:
        before = load_run(self.folder / RUN)
        self.assertFalse(before.finished)
        self.assertTrue(self.resume(speed=0).summary()["finished"])
        after = load_run(self.folder / RUN)
        self.assertEqual(after.generations[:ROWS["generations"]], before.generations)
        self.assertGreater(len(after.generations), len(before.generations))

    def test_a_newer_file_is_refused(self) -> None:
        for name in OPENERS:
            with closing(sqlite3.connect(self.folder / name)) as database:
                database.execute("PRAGMA user_version = 2")
            self.assert_refused_untouched(name, "has format version 2")
        with self.assertRaisesRegex(ValueError, "another version"):
            load_run(self.folder / RUN)

    def test_a_newer_file_is_refused_with_the_log_that_a_crash_left(self) -> None:
        for name in OPENERS:
            live = shutil.copyfile(FIXTURES / name, self.folder / "live")
            with closing(sqlite3.connect(live)) as database:
                database.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 2")
                for suffix in ("", "-wal"):
                    shutil.copyfile(f"{live}{suffix}", self.folder / f"{name}{suffix}")
            self.assert_refused_untouched(name, "has format version 2")

    def test_a_file_that_is_cut_short_is_refused(self) -> None:
        for name in OPENERS:
            for missing in (1, 20_000):
                (self.folder / name).write_bytes((FIXTURES / name).read_bytes()[:-missing])
                self.assert_refused_untouched(name, "damaged|malformed")


if __name__ == "__main__":
    unittest.main()
