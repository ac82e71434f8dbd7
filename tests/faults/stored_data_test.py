"""Runs and a study of release 0.1.0 open, export the same values, make a report and resume."""

import csv
import io
import json
import shutil
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path
from typing import Any

from processes import Process, call
from punctuate import load_run

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures/version1"
RUNS = ("adaptive", "adaptive_stopped", "crawler", "crawler_stopped", "vector_stopped")
# As the changelog gives them.
RELEASED_ROBOT = ("robot_shape=round", "wall_friction=0", "ellipsoidal_pushing=true",
                  "robot.steepest_echo=1.57", "robot.box_as_wall_rate=0", "robot.response_lag=0",
                  "simulation.square_in_physics=true")


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


class StoredData(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def unpack(self, name: str) -> Path:
        with tarfile.open(FIXTURES / f"{name}.tar.gz") as archive:
            archive.extractall(self.folder)
        return self.folder / name / "run"

    def assert_includes(self, now: Any, stored: Any) -> None:
        """A later release may add fields."""
        if isinstance(stored, dict):
            for key, value in stored.items():
                self.assert_includes(now[key], value)
        elif isinstance(stored, list):
            for item, stored_item in zip(now, stored, strict=True):
                self.assert_includes(item, stored_item)
        else:
            self.assertEqual(now, stored)

    def resume(self, name: str, *flags: object) -> dict[str, Any]:
        """Runs to the end, and checks that all that was stored is still there."""
        run = self.unpack(name)
        before = load_run(run)
        self.assertEqual(bool(before.finished), not name.endswith("stopped"))
        output = call("punctuate", "resume", run, "--listen", 0, "--dashboard", "off", "--json",
                      *flags)
        after = load_run(run)
        self.assertTrue(after.finished)
        self.assertEqual(after.generations[:len(before.generations)], before.generations)
        self.assertGreater(len(after.generations), len(before.generations))
        for old, new in zip(before.trials, after.trials):
            # As bytes, since a trace holds NaN.
            kept = {episode.SerializeToString() for episode in new.episodes}
            self.assertTrue(all(episode.SerializeToString() in kept for episode in old.episodes))
        return dict(json.loads(output))

    def test_runs_export_the_same_values_and_make_a_report(self) -> None:
        for name in RUNS:
            with self.subTest(name):
                run = self.unpack(name)
                for table in ("generations", "trials", "episodes", "traces", "readings"):
                    self.assert_includes(rows(call("punctuate", "export", run, "--table", table)),
                                         rows(run.with_name(f"{table}.csv").read_text()))
                report = run.with_name("report.html")
                call("punctuate", "report", run, "-o", report)
                self.assertIn(load_run(run).champion.controller, report.read_text())

    def test_a_finished_run_gives_its_champion_again(self) -> None:
        run = self.unpack("adaptive")
        stored = load_run(run).champion
        summary = json.loads(call("punctuate", "resume", run, "--json"))
        self.assertEqual(summary["champion"], stored.controller)
        self.assertEqual(summary["estimated_fitness"], stored.estimated_fitness)
        # As that release measured it, on its round robot.
        self.assertAlmostEqual(summary["true_fitness"], 0.349)

    def test_adaptive_is_rebuilt_from_all_its_stored_trials(self) -> None:
        for name, budget in (("adaptive_stopped", "8m"), ("crawler", "150s")):
            with self.subTest(name):
                summary = self.resume(name, "--budget", budget)
                self.assertIn(f" {summary['robot_episodes']} robot episodes", summary["basis"])

    def test_a_run_with_references_resumes(self) -> None:
        self.assertEqual(self.resume("crawler_stopped")["generations"], 60)

    def test_a_search_on_vectors_resumes(self) -> None:
        command = [sys.executable, "-B", FIXTURES / "thrower.py", "--listen", 0]
        model = self.enterContext(Process("model", command, self.folder))
        summary = self.resume("vector_stopped", "--model", model.address())
        self.assertLess(summary["estimated_fitness"], 1e-6)

    def test_a_study_reuses_every_result_and_runs_only_new_cells(self) -> None:
        results = shutil.copytree(FIXTURES / "results", self.folder / "results")
        study = ("punctuate", "study", FIXTURES / "study.yaml", "--results", results, "--json",
                 *(f"--set=options.box_push.{setting}" for setting in RELEASED_ROBOT))
        stored = (results / "study.jsonl").read_text()
        self.assert_includes(json.loads(call(*study)),
                             json.loads((FIXTURES / "study.json").read_text()))
        self.assertTrue((results / "study.jsonl").read_text() == stored)
        # The default robot is another, so none of its results is the release's.
        call(*study[:6], "--arm", "no robot")
        self.assertEqual((results / "study.jsonl").read_text().removeprefix(stored)
                         .count('"about":"no robot, '), 4)
        stored = (results / "study.jsonl").read_text()
        # An option that the release did not have still tells two cells apart.
        call(*study, "--arm", "no robot", "--set", "options.fit.starts=2")
        added = (results / "study.jsonl").read_text().removeprefix(stored)
        self.assertEqual(added.count('"about":"no robot, '), 4)


if __name__ == "__main__":
    unittest.main()
