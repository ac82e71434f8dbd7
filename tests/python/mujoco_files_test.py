"""Files as they are found: what is supplied, what is refused, and what is written back."""

import re
import struct
import unittest
from itertools import product

import mujoco
import numpy as np
from mujoco_bodies import ARM, CRAB, GYMNASIUM, SHARED, Bodies, joint, link, urdf
from punctuate.mujoco import Bridge

CORNERS = np.array(list(product([-0.05, 0.05], [-0.01, 0.01], [-0.02, 0.02])))
FACES = [CORNERS[list(face)] for face in ((0, 1, 2), (1, 3, 2), (4, 6, 5), (5, 6, 7), (0, 4, 1))]
INERTIAL = '<inertial><mass value="{}"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>'
INERTIAL += "</inertial>"


def binary_stl():
    faces = (struct.pack("<12fH", 0, 0, 1, *face.ravel(), 0) for face in FACES)
    return bytes(80) + struct.pack("<I", len(FACES)) + b"".join(faces)


def one_arm(shape):
    return urdf(link("base"), link("arm", shape), joint("base", "arm"))


def names(channels):
    return [each.name for each in channels]


def held(bridge, commands, ticks=100):
    """The state after so many ticks of these commands."""
    model = bridge.model
    own = {each.name: np.full(1, float(each.value)) for each in model.parameters}
    sent = np.tile(np.array(commands, float), (ticks, 1, 1))
    return dict(zip(names(model.state), model.rollout(bridge.stance.state[None], sent, own)[-1, 0]))


class Urdf(Bodies):
    def test_a_bare_sketch_gets_all_that_it_lacks_and_stands(self):
        bridge = Bridge(CRAB, "forward", threads=1)
        for words in ("masses of trunk", "free joint", "floor", "8 servos of 0.3 to 0.3 N m"):
            self.assertIn(words, "\n".join(bridge.supplied))
        self.assertAlmostEqual(bridge.physics.body("trunk").mass[0], 1000 * 0.14 * 0.08 * 0.02)
        after = held(bridge, [0] * 8)
        self.assertAlmostEqual(after["z"], 0.062, delta=0.004)
        self.assertAlmostEqual(after["x"], 0, delta=0.002)

    def test_legs_make_the_base_free_unless_the_file_or_the_user_fixes_it(self):
        self.assertTrue(Bridge(CRAB, threads=1).layout.pose)
        self.assertFalse(Bridge(CRAB, base="fixed", threads=1).layout.pose)
        bolt = link("world", "") + joint("world", "trunk", "fixed", "") + "</robot>"
        self.assertFalse(self.bridge(CRAB.read_text().replace("</robot>", bolt)).layout.pose)
        self.assertFalse(self.bridge(one_arm('<sphere radius="0.02"/>')).layout.pose)

    def test_an_inertia_of_zero_comes_from_the_shape_and_the_mass(self):
        parts = link("base"), link("arm", more=INERTIAL.format(3)), joint("base", "arm")
        arm = self.bridge(urdf(*parts)).physics.body("arm")
        self.assertEqual(arm.mass[0], 3)
        np.testing.assert_allclose(arm.ipos, [0.05, 0, 0], atol=1e-9)
        np.testing.assert_allclose(sorted(arm.inertia), [2e-4, 2.6e-3, 2.6e-3])

    def test_a_link_with_no_shape_and_no_mass_can_carry_a_joint(self):
        parts = link("base"), link("gimbal", ""), link("arm")
        bridge = self.bridge(urdf(*parts, joint("base", "gimbal"), joint("gimbal", "arm")))
        after = held(bridge, [0.4, -0.6])
        np.testing.assert_allclose([after["to_gimbal"], after["to_arm"]], [0.4, -0.6], atol=0.12)

    def test_meshes_are_found_however_the_file_names_them(self):
        (self.folder / "meshes").mkdir()
        (self.folder / "meshes/part.stl").write_bytes(binary_stl())
        facets = "".join("vertex %g %g %g\n" % tuple(corner) for corner in CORNERS)
        self.file("meshes/text.stl", f"solid part\n{facets}endsolid")
        for name in (
            "package://some_description/meshes/part.stl",
            "package://some_description/meshes/part.dae",
            f"file://{self.folder}/meshes/part.stl",
            "..\\meshes\\part.stl",
            "../meshes/text.stl",
        ):
            with self.subTest(name):
                path = self.file(
                    "urdf/arm.urdf", one_arm(f'<mesh filename="{name}" scale="2 2 2"/>')
                )
                bridge = Bridge(path, threads=1)
                self.assertNotIn("capsules", str(bridge.supplied))
                sizes = sorted(np.ptp(bridge.physics.mesh_vert, axis=0))
                np.testing.assert_allclose(sizes, [0.04, 0.08, 0.2], rtol=1e-3)

    def test_a_missing_mesh_is_named_and_a_capsule_reaches_the_next_joint(self):
        lost = link("upper", '<mesh filename="package://gone/upper.dae"/>')
        joints = joint("base", "upper"), joint("upper", "lower", at="0 0.3 0")
        bridge = self.bridge(urdf(link("base"), lost, link("lower"), *joints))
        self.assertIn("capsules in place of the meshes upper.dae", str(bridge.supplied))
        capsule = bridge.physics.geom(bridge.physics.body("upper").geomadr[0])
        np.testing.assert_allclose([*capsule.pos, capsule.size[1]], [0, 0.15, 0, 0.15], atol=1e-9)

    def test_a_mimic_joint_follows_and_has_no_command(self):
        mimic = '<limit lower="-2" upper="2"/><mimic joint="to_left" multiplier="-2" offset="0.1"/>'
        joints = joint("base", "left"), joint("base", "right", more=mimic, at="0.1 0.1 0")
        bridge = self.bridge(urdf(link("base"), link("left"), link("right"), *joints))
        self.assertEqual(names(bridge.model.commands), ["to_left_target"])
        after = held(bridge, [0.5])
        self.assertGreater(after["to_left"], 0.3)
        self.assertAlmostEqual(after["to_right"], 0.1 - 2 * after["to_left"], delta=0.02)

    def test_wheels_take_a_speed_and_roll(self):
        ball = '<collision><geometry><sphere radius="0.03"/></geometry></collision>'
        parts = [link("base")]
        for i, (x, y) in enumerate(product([-0.03, 0.13], [-0.06, 0.06])):
            parts += link(i, "", ball), joint("base", i, "continuous", "", f"{x} {y} 0")
        after = held(self.bridge(urdf(*parts), "forward"), [5] * 4)
        self.assertAlmostEqual(after["x_speed"], 0.03 * after["to_0_speed"], delta=0.005)
        self.assertAlmostEqual(after["to_0_speed"], 5, delta=1.1)

    def test_legs_with_no_limits_are_not_wheels(self):
        text = re.sub(r"<limit[^>]*>", "", CRAB.read_text().replace("revolute", "continuous"))
        commands = names(self.bridge(text, "forward").model.commands)
        self.assertEqual([name.rpartition("_")[2] for name in commands], ["target"] * 8)

    def test_any_version_of_xml_is_read(self):
        text = '<?xml version="0.0" ?>' + one_arm('<sphere radius="0.02"/>')
        self.assertEqual(names(self.bridge(text).model.commands), ["to_arm_target"])

    def test_a_passive_joint_swings_freely(self):
        joints = joint("base", "arm"), joint("arm", "pole", "continuous", "")
        text = urdf(link("base"), link("arm"), link("pole"), *joints)
        bridge = self.bridge(text, passive=["*pole"])
        self.assertEqual(names(bridge.model.commands), ["to_arm_target"])
        self.assertGreater(held(bridge, [0], 5)["to_pole"], 1)

    def test_a_pose_can_turn_the_base_over(self):
        bridge = Bridge(CRAB, pose={"roll": np.pi}, threads=1)
        after = held(bridge, [0] * 8)
        self.assertAlmostEqual(after["z"], 0.015, delta=0.002)
        self.assertAlmostEqual(after["roll"], 0, 2)

    def test_links_that_overlap_at_rest_do_not_push_each_other(self):
        joints = joint("base", "one"), joint("base", "other", at="0.1 0.01 0")
        bridge = self.bridge(urdf(link("base"), link("one"), link("other"), *joints))
        after = held(bridge, [0.5, -0.5])
        np.testing.assert_allclose([after["to_one"], after["to_other"]], [0.5, -0.5], atol=0.1)


class Mjcf(Bodies):
    def test_includes_meshes_and_the_home_keyframe_are_used(self):
        (self.folder / "parts").mkdir()
        (self.folder / "parts/part.stl").write_bytes(binary_stl())
        text = ARM.replace(
            'type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"', 'type="mesh" mesh="part"'
        )
        self.file("arm.xml", text)
        bridge = self.bridge(
            '<mujoco><include file="arm.xml"/><compiler meshdir="parts"/>'
            '<asset><mesh file="part.stl"/></asset>'
            '<keyframe><key name="up" qpos="-1 0"/><key name="home" qpos="0.3 -0.4"/></keyframe>'
            '<sensor><jointpos joint="elbow"/></sensor></mujoco>'
        )
        self.assertEqual(bridge.supplied, [])
        renamed = Bridge((self.folder / "body.xml").rename(self.folder / "body.MJCF"), threads=1)
        self.assertEqual(renamed.model.describe(), bridge.model.describe())
        self.assertEqual([each.rest for each in bridge.model.commands], [0.3, -0.4])
        self.assertEqual([each.limits for each in bridge.model.commands], [(-2, 2)] * 2)

    def test_a_pose_overrides_the_file(self):
        bridge = self.bridge(ARM, pose={"el*": 0.7})
        self.assertEqual(list(bridge.stance.state), [0, 0.7, 0, 0])

    def test_a_joint_outside_its_range_starts_inside(self):
        bridge = Bridge(GYMNASIUM / "ant.xml", "forward", threads=1)
        self.assertAlmostEqual(bridge.model.commands[1].rest, np.radians(50), 6)

    def test_a_position_loop_keeps_the_motor_s_torque(self):
        bridge = Bridge(GYMNASIUM / "hopper.xml", "forward", threads=1)
        self.assertIn("position loop around 3 torque motors", bridge.supplied[0])
        np.testing.assert_allclose(bridge.physics.actuator_forcerange, [[-200, 200]] * 3)
        direct = Bridge(GYMNASIUM / "hopper.xml", "forward", motors="torque", threads=1)
        self.assertEqual((direct.supplied, direct.model.commands[0].limits), ([], (-1, 1)))

    def test_names_that_clash_are_told_apart(self):
        bridge = self.bridge(ARM.replace("elbow", "Shoulder").replace('"shoulder"', '"time"'))
        self.assertEqual(names(bridge.model.state)[:2], ["time_2", "Shoulder"])
        bridge = self.bridge(ARM.replace("elbow", "Shoulder"))
        self.assertEqual(names(bridge.model.state)[:2], ["shoulder", "Shoulder_2"])


class Refusals(Bodies):
    def test_each_names_its_cause(self):
        mesh = ARM.replace("<worldbody>", '<asset><mesh file="gone.stl"/></asset><worldbody>')
        velocity = ARM.replace('<position joint="elbow"', '<velocity joint="elbow"')
        xacro = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:leg/></robot>'
        for text, goal, options, words in (
            (mesh.replace("<site ", '<geom mesh="gone"/><site '), None, {}, "gone.stl.*meshdir"),
            (ARM.replace("<geom/>", "", 1), None, {}, "mass and inertia.*upper.*Give that body"),
            (ARM.replace("<geom/>", '<geom colour="1"/>'), None, {}, "colour.*XML reference"),
            (ARM[:-20], None, {}, "XML|line"),
            ("<sdf/>", None, {}, "begins with <sdf>"),
            (xacro, None, {}, "expand them with `xacro"),
            (urdf(link("base")), None, {}, "no joints"),
            (one_arm("").replace("0.1 0 0", "0,1 0 0"), None, {}, "xyz"),
            (velocity, None, {}, "elbow has no limits; give it a ctrlrange"),
            (ARM, "forward", {}, "jointed to the world.*freejoint"),
            (ARM, "reach", {}, "needs --site"),
            (ARM, "reach", dict(site="toe", point=[0, 0, 0]), "no site or body 'toe'; it has tip"),
            (ARM, None, dict(measure=["marker"]), "cannot measure marker; it has joints"),
            (ARM, None, dict(parameters=["mass:leg*"]), "matches none of upper, lower"),
            (ARM, None, dict(parameters=["weight"]), "no parameter weight; there are mass"),
            (ARM, "reach", dict(site="tip", point=[200, 0, 700]), "give it in metres"),
            (ARM, None, dict(parameters=["mass=0.5-2"]), "range of mass is not like"),
            (ARM, None, dict(parameters=["mass=2..3"]), "range of mass must hold 1"),
            (ARM, None, dict(tick=20), "tick is in seconds"),
            (ARM, None, dict(pose={"elbow": 90}), "elbow at 90, outside -2 to 2"),
            (ARM, None, dict(tick=0.025), "multiple of the file's timestep, 0.01 s"),
            (ARM, lambda state, command, after: 1, {}, "a value for each row"),
            (ARM, lambda state, command, after: after["knee"], {}, "no channel knee"),
        ):
            with self.subTest(words), self.assertRaisesRegex(ValueError, words):
                self.bridge(text, goal, **options)
        with self.assertRaisesRegex(ValueError, "cannot read .*absent.xml"):
            Bridge(self.folder / "absent.xml")
        with self.assertRaisesRegex(ValueError, "free in heading, and it is free in x, z, pitch"):
            Bridge(GYMNASIUM / "hopper.xml", "turn")


@unittest.skipUnless(SHARED.is_dir(), "there is no shared/data")
class RealRobots(unittest.TestCase):
    def test_bittle_keeps_its_masses_and_stands(self):
        bridge = Bridge(SHARED / "bittle/bittle_esp32.urdf", "forward", threads=1)
        self.assertAlmostEqual(bridge.physics.body_mass.sum(), 0.269)
        self.assertAlmostEqual(held(bridge, [0] * 8)["z"], 0.048, delta=0.002)

    def test_the_so101_moves_as_its_whole_file_does(self):
        path, targets = SHARED / "so101/scene.xml", [0.5, -0.3, 0.2, 0.4, 1, 0.5]
        bridge, whole = Bridge(path, threads=1), mujoco.MjModel.from_xml_path(str(path))
        data = mujoco.MjData(whole)
        data.ctrl = targets
        mujoco.mj_step(whole, data, 3 * bridge.steps)
        np.testing.assert_allclose(
            list(held(bridge, targets, 3).values())[:6], data.qpos, atol=1e-6
        )
        self.assertLess(bridge.physics.nbuffer, whole.nbuffer / 50)


if __name__ == "__main__":
    unittest.main()
