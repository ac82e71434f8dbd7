"""The learner on the MuJoCo bridge, through the built programs."""

import json
import re
import sys
import unittest

import mujoco
import numpy as np
import punctuate
from mujoco_bodies import ARM, CRAB, GYMNASIUM, SHARED
from programs import SOURCE, Programs

REACH = "--goal", "reach", "--site", "tip", "--point", 0.2, 0, 0.7


class Learning(Programs):
    def setUp(self):
        super().setUp()
        (self.folder / "test.xml").write_text(ARM)

    def bridge(self, *flags, body="test.xml"):
        words = "-m", "punctuate.mujoco", body, "--listen", 0, "--threads", 1
        return self.start(sys.executable, *words, *flags)

    def evaluate(self, controller, on, address, experiment="task.yaml"):
        words = "--controller", controller, "--on", on, f"--{on}", address, "--episodes", 8
        return self.start("punctuate", "evaluate", experiment, *words, "--json").summary()

    def check(self, body, *flags):
        checking = self.start("punctuate", "check", self.bridge(*flags, body=body).address)
        self.assertEqual(checking.wait(), 0, checking.out + checking.err)
        self.assertIn("Many ticks of an episode", checking.out)

    def test_a_file_becomes_a_gait_as_the_page_says(self):
        (self.folder / "examples").symlink_to(SOURCE / "examples")
        printed = self.follow("mujoco.md")
        self.assertIn("keeps the contract", printed)
        late = int(re.search(r"commands act (\d+) ms late", printed)[1])
        self.assertTrue(25 <= late <= 85, late)
        run = punctuate.load_run(self.folder / "crab.run")
        self.assertIn("form: oscillators", run.experiment_yaml)
        scores = [trial.episodes[0].score for trial in run.trials]
        self.assertGreater(max(scores), 0.05)
        # The first forecast is the file's, and the others the fitted model's.
        first, *later = (abs(t.model_fitness - score) for t, score in zip(run.trials, scores))
        self.assertLess(min(later), first / 2)
        self.assertIn('"sticks"', (self.folder / "crab.html").read_text())
        self.assertEqual(mujoco.MjModel.from_xml_path(str(self.folder / "fitted.xml")).nu, 8)

    def test_gymnasium_s_bodies_keep_the_contract(self):
        for name in ("ant", "half_cheetah", "hopper", "swimmer", "walker2d"):
            with self.subTest(name):
                self.check(GYMNASIUM / f"{name}.xml", "--goal", "forward")

    @unittest.skipUnless(SHARED.is_dir(), "there is no shared/data")
    def test_the_real_robots_keep_the_contract(self):
        self.check(SHARED / "bittle/bittle_esp32.urdf", "--goal", "turn")
        self.check(SHARED / "so101/scene.xml", *REACH[:3], "gripperframe", *REACH[4:])

    def test_a_gait_scores_the_same_however_it_is_played(self):
        (self.folder / "crab.yaml").write_text("task: crab\n")
        address = self.bridge("--goal", "forward", "--seconds", 3, body=CRAB).address
        gait = np.random.default_rng(0).normal(0, 0.3, (8, 3))
        # Some of the last one's episodes end in a fall.
        for size, falls in ((1, False), (5, True)):
            results = []
            for inputs in (0, 15):
                units = np.c_[np.zeros((8, inputs)), size * gait]
                text = "frequencies 2 layer " + " / ".join(" ".join(map(str, u)) for u in units)
                results.append(self.evaluate(text, "model", address, "crab.yaml"))
            ahead, by_tick = results
            self.assertAlmostEqual(ahead["fitness"], by_tick["fitness"], 4)
            self.assertEqual(ahead["steps"], by_tick["steps"])
            self.assertEqual(ahead["steps"] < 8 * 150, falls)

    def test_a_gait_s_search_goes_on_from_fit_to_fit_and_across_a_resume(self):
        (self.folder / "crab.yaml").write_text("task: crab\ncontroller: {computing: 0.5s}\n")
        bridge = self.bridge("--goal", "forward", "--seconds", 0.5, "--stand-in", body=CRAB)

        def learn(budget, run):
            flags = "--robot", bridge.address, "--budget", budget
            return self.learn(*flags, experiment="crab.yaml", run=run).summary()

        straight, shorter = learn("2s", "straight"), learn("1.5s", "run")
        resumed = self.resume("--budget", "2s").summary()
        self.assertEqual((shorter["robot_trials"], resumed["robot_trials"]), (3, 4))
        self.assertEqual(resumed["champion"], straight["champion"])
        runs = self.folder / "run", self.folder / "straight"
        ours, theirs = (punctuate.load_run(each).generations for each in runs)
        self.assertGreater(len(ours), shorter["generations"])
        self.assertEqual(ours[-1]["best_controller"], theirs[-1]["best_controller"])

    def test_a_run_keeps_to_its_goal_and_its_motors(self):
        (self.folder / "test.xml").write_text((GYMNASIUM / "hopper.xml").read_text())
        common = "--seconds", 0.2, "--stand-in", "--motors", "torque", "--goal", "forward"
        ahead, back = self.bridge(*common), self.bridge(*common, "--direction", 180)
        flags = "--robot", ahead.address, "--budget", "0.2s", "--set", "controller.computing=0.1s"
        self.learn(*flags).summary()
        goals = "goal: forward at 0 degrees against forward at 180 degrees"
        self.assert_fails(self.resume("--robot", back.address, "--budget", "1s"), 2, goals)
        self.assert_fails(self.learn(*flags, "--model", back.address, run="other"), 2, "in goal")
        writing = self.bridge("--write", "fitted.xml", "--from", "run")
        self.assert_fails(writing, 2, "commands thigh_joint_drive")

    def test_an_arm_with_only_a_marker_on_its_tip_learns_to_reach(self):
        # With a third joint, the marker does not fix the state.
        tip = '<site name="tip" pos="0.2 0 0"/>'
        text = ARM.replace(tip, f'<body pos="0.2 0 0"><joint name="wrist"/><geom/>{tip}</body>')
        (self.folder / "test.xml").write_text(
            text.replace("</actuator>", '<position joint="wrist"/></actuator>')
        )
        bridge = self.bridge(*REACH, "--measure", "point:tip", "--stand-in", "--seconds", 1.2)
        flags = "--robot", bridge.address, "--budget", "4s", "--set", "controller.computing=2s"
        champion = self.learn(*flags).summary()["champion"]
        # Standing still earns 0.03.
        self.assertGreater(self.evaluate(champion, "robot", bridge.address)["fitness"], 0.12)
        self.assertNotIn("not measured", bridge.err)

    def test_a_fit_finds_known_errors_and_is_written_back(self):
        true = ARM.replace('damping="0.2"', 'damping="0.5"').replace(
            '"20" kv="0.3"', '"12" kv="0.18"'
        )
        model, random = mujoco.MjModel.from_xml_string(true), np.random.default_rng(0)
        data, sent = mujoco.MjData(model), np.repeat(random.uniform(-0.4, 0.4, (50, 2)), 8, 0)
        rows = []
        for tick, command in enumerate(sent):
            rows.append([0.04 * tick, *command, *data.qpos + random.normal(0, 0.002, 2)])
            data.ctrl = sent[max(tick - 2, 0)] + [0, 0.05]
            mujoco.mj_step(model, data, 4)
        header = "time,shoulder_target,elbow_target,shoulder,elbow"
        np.savetxt(self.folder / "log.csv", rows, delimiter=",", header=header, comments="")
        address = self.bridge("--parameters", "damping,gain").address
        words = "task.yaml", "log.csv", "--model", address, "--run", "fit.run", "--json"
        fit = self.start("punctuate", "fit", *words).summary()
        found = {each["name"]: each["mean"] for each in fit["parameters"] + fit["corrections"]}
        expected = {"damping": 2.5, "gain": 0.6, "commands.delay": 0.08}
        expected["elbow_target.offset"] = 0.05
        for name, value in expected.items():
            self.assertAlmostEqual(found[name], value, delta=0.05 * value, msg=json.dumps(found))
        for error in fit["errors"]:
            self.assertLess(error["corrected"], min(0.003, error["fitted"] / 5))

        other = self.bridge("--task", "other", "--write", "fitted.xml", "--from", "fit.run")
        self.assert_fails(other, 2, "a run of test, not other")
        writing = self.bridge("--write", "fitted.xml", "--from", "fit.run")
        self.assertEqual(writing.wait(), 0, writing.err)
        self.assertIn("commands.delay = 0.0", (self.folder / "fitted.xml").read_text())
        fitted = mujoco.MjModel.from_xml_path(str(self.folder / "fitted.xml"))
        for name in ("dof_damping", "actuator_gainprm", "actuator_biasprm", "body_inertia"):
            np.testing.assert_allclose(getattr(fitted, name), getattr(model, name), 0.05)
        self.assert_fails(self.bridge("--write", "fitted.xml"), 2, "never overwritten")

    def test_a_user_s_reward_and_robot_are_files(self):
        (self.folder / "reward.py").write_text("def reward(s, c, after): return after['elbow']\n")
        (self.folder / "robot.py").write_text(
            "class Robot:\n"
            "    simulated = True\n"
            "    def reset(self, seed): self.angles = [0, 0]\n"
            "    def read(self): return self.angles\n"
            "    def write(self, command): self.angles = command\n"
            "    def stop(self): pass\n"
        )
        address = self.bridge("--reward", "reward.py", "--robot", "robot.py").address
        self.assertAlmostEqual(
            self.evaluate("layer 0 0 0 / 0 0 0.25", "robot", address)["fitness"], 0.5
        )

    def test_a_mistake_is_refused_before_anything_is_served(self):
        (self.folder / "bad.py").write_text(
            "def reward(state, command, after):\n    return nothing\n"
        )
        (self.folder / "port.py").write_text("class Robot:\n    def __init__(self, port): pass\n")
        for flags, message in (
            (("--robot", "port.py", *REACH), "Robot() gets no arguments"),
            (("--reward", "bad.py"), "bad.py, line 2: NameError"),
            (("--robot", "bad.py", *REACH), "bad.py must define Robot"),
            (("--stand-in",), "a robot needs --goal"),
        ):
            self.assert_fails(self.bridge(*flags), 2, message)


if __name__ == "__main__":
    unittest.main()
