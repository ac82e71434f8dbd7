"""The bridge's Dynamics and its stand-in, held to what MuJoCo itself does."""

import unittest

import mujoco
import numpy as np
from mujoco_bodies import ARM, CRAB, GYMNASIUM, Bodies
from punctuate.mujoco import Bridge, StandIn
from punctuate.mujoco.parameters import KINDS

# Its trunk is turned at home, and it has a ball joint, a tendon, a filtered motor and a loose ball.
ODD = """<mujoco>
  <option timestep="0.01" density="1.2" integrator="implicitfast"/>
  <default><geom size="0.05"/></default>
  <worldbody><geom type="plane" size="0 0 1"/>
    <body pos="1 1 0.05"><freejoint/><geom/></body>
    <body name="trunk" pos="0 0 0.3" euler="90 0 30"><freejoint/><geom type="box" size=".1 .05 .1"/>
      <body name="tail" pos="0.2 0 0" euler="0 20 40"><joint type="ball" damping="0.1"/><geom/>
        <body name="tip" pos="0.12 0 0">
          <joint name="wag" range="-60 60" pos="-.06 0 0" stiffness="1" frictionloss="0.01"/>
          <geom type="capsule" size="0.02 0.05"/></body>
      </body></body></worldbody>
  <tendon><fixed name="cord"><joint joint="wag" coef="2"/></fixed></tendon>
  <actuator><general name="pull" tendon="cord" ctrlrange="-1 1" forcerange="-.02 .02" gainprm="0.2"
    dyntype="filter" dynprm="0.05"/></actuator>
</mujoco>"""


def own_values(model, rows, **changed):
    return {p.name: np.full(rows, float(changed.get(p.name, p.value))) for p in model.parameters}


def random_commands(model, ticks, rows):
    low, high = np.transpose([command.limits for command in model.commands])
    return np.random.default_rng(1).uniform(low, high, (ticks, rows, len(low)))


def data_at(bridge, state, model=None):
    model = model or bridge.physics
    data, physics = mujoco.MjData(model), bridge.layout.to_physics(state[None])[0]
    data.qpos[:], data.qvel[:], data.act[:] = np.split(physics, [model.nq, model.nq + model.nv])
    mujoco.mj_forward(model, data)
    return data


class Steps(Bodies):
    def test_ticks_are_those_of_the_file_itself(self):
        files = [GYMNASIUM / f"{name}.xml" for name in ("ant", "hopper", "half_cheetah", "swimmer")]
        for path in [*files, self.file("odd.xml", ODD)]:
            with self.subTest(path.name):
                bridge = Bridge(path, "forward", motors="torque", threads=2)
                model, whole = bridge.model, mujoco.MjModel.from_xml_path(str(path))
                start, commands = (
                    model.start(np.random.default_rng(0)),
                    random_commands(model, 8, 3),
                )
                states = model.rollout(np.tile(start, (3, 1)), commands, own_values(model, 3))
                data = data_at(bridge, start, whole)
                for command in commands[:, 2]:
                    data.ctrl = command
                    mujoco.mj_step(whole, data, round(model.tick / whole.opt.timestep))
                found = bridge.layout.to_physics(states[-1])[2]
                np.testing.assert_allclose(found, np.r_[data.qpos, data.qvel, data.act], atol=1e-4)
                mujoco.mj_forward(whole, data)
                trunk = data.body("trunk" if "odd" in path.name else "torso").xpos
                for name in {"x", "y", "z"} & {*bridge.layout.pose}:
                    place = states[-1, 2, bridge.layout.index[name]]
                    self.assertAlmostEqual(place, trunk["xyz".index(name)], delta=1e-4)

    def test_any_state_survives_the_round_trip(self):
        layout, random = self.bridge(ODD).layout, np.random.default_rng(0)
        states = random.uniform(-1.5, 1.5, (200, len(layout.channels)))
        np.testing.assert_allclose(
            layout.from_physics(layout.to_physics(states)), states, atol=1e-9
        )
        # Here roll and heading are one, and only the rotation itself can be kept.
        states[:, layout.index["pitch"]] = np.pi / 2
        again = layout.from_physics(layout.to_physics(states))
        points = [layout.points(each, "tip") for each in (states, again)]
        np.testing.assert_allclose(*points, atol=1e-9)

    def test_each_speed_is_the_rate_of_its_channel_about_home(self):
        bridge = self.bridge(ODD.replace('timestep="0.01"', 'timestep="1e-4"'), tick=1e-4)
        size, state = bridge.physics.nv, bridge.stance.state.copy()
        state[:size] = 0
        state[[2, bridge.layout.index["z"]]] = 3, 1
        state[size:-1] = np.random.default_rng(0).normal(size=size)
        after = bridge.model.step(state[None], np.zeros((1, 1)), own_values(bridge.model, 1))[0]
        np.testing.assert_allclose((after - state)[:size] / 1e-4, after[size:-1], atol=1e-3)

    def test_a_row_that_diverges_is_not_finite_and_spares_the_others(self):
        model = self.bridge(ARM, tick=0.01).model
        states = np.array([[0, 0, 0, 0], [0, 0, 1e12, 0], [np.nan, 0, 0, 0], [0, 0, 0, 0]])
        for ticks in (1, 3):
            after = model.rollout(states, np.ones((ticks, 4, 2)), own_values(model, 4))[-1]
            self.assertEqual(list(np.isfinite(after).all(1)), [True, False, False, True])
            np.testing.assert_array_equal(after[0], after[3])

    def test_the_skeleton_ends_where_mujoco_has_the_geom(self):
        bridge = self.bridge(ODD)
        skeleton, index = bridge.model.skeleton, bridge.layout.index
        for state in np.random.default_rng(0).uniform(-1, 1, (5, len(index))):
            point, number = np.array(skeleton.sticks[-1].end), skeleton.sticks[-1].joint
            while number:
                joint = skeleton.joints[number - 1]
                amount, turn = state[index[joint.channel]] - joint.rest, np.empty(4)
                if joint.slides:
                    point += amount * np.array(joint.axis)
                else:
                    mujoco.mju_axisAngle2Quat(turn, np.array(joint.axis), amount)
                    mujoco.mju_rotVecQuat(point, point - joint.anchor, turn)
                    point += joint.anchor
                number = joint.parent
            data = data_at(bridge, state)
            np.testing.assert_allclose(
                point, data.geom_xpos[-1] + 0.05 * data.geom_xmat[-1, 2::3], atol=1e-4
            )


class Parameters(Bodies):
    def test_every_kind_changes_the_motion_of_its_own_row(self):
        model = self.bridge(ODD, parameters=list(KINDS)).model
        rows = len(KINDS) + 1
        values = own_values(model, rows)
        for row, each in enumerate(model.parameters, 1):
            values[each.name][row] = (each.value + each.high) / 2
        states = np.tile(model.start(np.random.default_rng(0)), (rows, 1))
        states[:, [bool(each.rate_of) for each in model.state]] = 0.4
        commands = np.repeat(random_commands(model, 20, 1), rows, 1)
        ends = model.rollout(states, commands, values)[-1]
        for each, change in zip(model.parameters, abs(ends[1:] - ends[0]).max(1)):
            self.assertGreater(change, 1e-7, each.name)

    def test_a_range_can_be_given(self):
        given = self.bridge(ARM, parameters=["gain:each=0.01..3", "mass"]).model.parameters
        self.assertEqual([(p.low, p.high) for p in given], [(0.01, 3), (0.01, 3), (0.5, 2)])

    def test_a_factor_is_the_same_as_editing_the_file(self):
        model = self.bridge(ARM, parameters=["gain:each", "damping:el*", "dry_friction"]).model
        names = ["gain:shoulder", "gain:elbow", "damping:el*", "dry_friction"]
        self.assertEqual([each.name for each in model.parameters], names)
        text = ARM.replace('"elbow"/><geom', '"elbow" damping="0.6"/><geom')
        text = text.replace('joint="shoulder"', 'joint="shoulder" kp="10" kv="0.15"')
        edited = self.bridge(text.replace("armature", 'frictionloss="0.05" armature')).model
        given = np.zeros((1, 4)), random_commands(model, 10, 1)
        found = model.rollout(*given, own_values(model, 1, **dict(zip(names, [0.5, 1, 3, 0.05]))))
        np.testing.assert_allclose(found, edited.rollout(*given, own_values(edited, 1)), atol=1e-9)


class Goals(Bodies):
    def score(self, bridge, **moves):
        """Of an episode in which each tick changes these channels from the start by so much."""
        before = bridge.stance.state
        after = before + [moves.get(name, 0) for name in bridge.layout.index]
        command = np.ones((1, len(bridge.model.commands)))
        return bridge.model.ticks * bridge.model.reward(before[None], command, after[None])[0]

    def test_scores_are_in_the_units_that_the_manual_gives(self):
        def crab(goal, **options):
            return Bridge(CRAB, goal, threads=1, **options)

        self.assertAlmostEqual(self.score(crab("forward", seconds=7), x=0.01, y=1), 0.5)
        self.assertAlmostEqual(self.score(crab("forward", direction=-90), x=1, y=0.01), -0.5)
        self.assertAlmostEqual(self.score(crab("turn"), heading=0.02 - 2 * np.pi), 1)
        self.assertAlmostEqual(self.score(crab("upright"), roll=np.pi / 3), 0.5, 3)
        pole = Bridge(GYMNASIUM / "inverted_pendulum.xml", "upright", threads=1)
        self.assertAlmostEqual(self.score(pole, hinge=np.pi / 3), 0.5, 2)
        self.assertEqual(pole.model.commands[0].limits, (-3, 3))
        arm = self.bridge(ARM, "reach", site="tip", point=[0.2, 0, 0.3])
        self.assertAlmostEqual(self.score(arm, elbow=np.pi / 2), 1)
        self.assertLess(self.score(arm), 0.05)

    def test_a_user_s_reward_reads_channels_and_points_by_name(self):
        def reward(state, command, after):
            return after.point("tip")[:, 2] + 10 * state["elbow"] + command["elbow_target"]

        self.assertAlmostEqual(self.score(self.bridge(ARM, reward), elbow=-np.pi / 2), 1.7)

    def test_a_user_s_reward_is_the_same_goal_while_it_pays_the_same(self):
        def goal(reward, body=ARM):
            return self.bridge(body, reward).model.goal

        def high(weight=0.01, level=0.12, axis=2):
            return lambda s, c, after: (
                (after.point("tip")[:, axis] > level)
                + np.log(s["elbow"] + 2)
                - weight * c["elbow_target"] ** 2
            )

        longer = ARM.replace('pos="0.2 0 0"', 'pos="0.25 0 0"')
        self.assertNotEqual(longer, ARM)
        self.assertEqual(goal(high()), goal(high(), longer))
        rewards = [high(), high(weight=0.011), high(level=0.13), high(axis=0)]
        rewards += [lambda s, c, after: s["elbow"], lambda s, c, after: after["elbow"]]
        self.assertEqual(len({goal(each) for each in rewards}), len(rewards))

        def noisy(state, command, after):
            return np.random.default_rng().normal(after["elbow"])

        self.assertEqual(goal(noisy), goal(noisy))

    def test_controllers_read_only_what_is_measured_and_never_the_place(self):
        bridge = Bridge(CRAB, "forward", measure=["marker", "front_*_hip"], threads=1)
        measured = [each.name for each in bridge.model.state if each.measured]
        self.assertEqual(measured, ["x", "y", "heading", "front_left_hip", "front_right_hip"])
        self.assertEqual(len(StandIn(bridge).read()), 5)
        changes = bridge.model.sense(np.eye(28)) - bridge.model.sense(np.zeros((1, 28)))
        self.assertEqual(
            [bridge.model.state[i].name for i in np.flatnonzero(changes.any(1))], measured[2:]
        )

    def test_a_robot_must_measure_what_its_goal_needs(self):
        with self.assertRaisesRegex(ValueError, "must measure x"):
            Bridge(CRAB, "forward", measure=["joints"], threads=1).check_robot_can_score()


class StandIns(Bodies):
    def angles(self, robot, command, ticks):
        """Of the elbow, with the noise averaged out."""
        found = []
        for _ in range(ticks):
            robot.write(np.array([0, command]))
            found.append(np.mean([robot.read()[1] for _ in range(40)]))
        return np.array(found)

    def test_it_is_late_limited_loose_and_noisy(self):
        text = ARM.replace("<option ", '<option gravity="0 0 0" ').replace("-3 3", "-30 30")
        robot = StandIn(self.bridge(text, tick=0.01), 3)
        self.assertAlmostEqual(np.std([robot.read()[0] for _ in range(500)]), 0.003, delta=5e-4)
        self.angles(robot, 0, 50)
        rising = self.angles(robot, 1.8, 100)
        self.assertLess(np.ptp(rising[:3]), 0.003)
        self.assertGreater(rising[10] - rising[0], 0.02)
        # The file's own arm reaches over 30 rad/s.
        self.assertTrue(4 < np.diff(rising)[12:].max() / 0.01 < 10)
        self.assertAlmostEqual(rising[-1], 1.8, delta=0.025)
        # So slowly that only backlash parts the way down from the way up.
        lags = []
        for command in np.r_[np.linspace(1.8, 1.7, 1000), np.linspace(1.7, 1.8, 1000)]:
            robot.write(np.array([0, command]))
            lags.append(robot.read()[1] - command)
        self.assertTrue(0.009 < np.mean(lags[700:1000]) - np.mean(lags[1700:]) < 0.045)

    def test_its_seed_chooses_its_faults(self):
        bridge = self.bridge(ARM)
        one, again, other = (self.angles(StandIn(bridge, seed), 1, 5) for seed in (1, 1, 2))
        np.testing.assert_array_equal(one, again)
        self.assertGreater(abs(one - other).max(), 0.02)


if __name__ == "__main__":
    unittest.main()
