"""Small bodies for the tests of punctuate.mujoco, and where the public ones are."""

import tempfile
import unittest
from pathlib import Path

import gymnasium
from programs import SOURCE
from punctuate.mujoco import Bridge

GYMNASIUM = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
SHARED = SOURCE.parent / "shared/data/bodies"
CRAB = SOURCE / "examples/mujoco/crab.urdf"

ARM = """<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <default><joint axis="0 1 0" range="-2 2" damping="0.2" armature="0.01"/>
    <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
    <position kp="20" kv="0.3" forcerange="-3 3"/></default>
  <worldbody><body name="upper" pos="0 0 0.5"><joint name="shoulder"/><geom/>
    <body name="lower" pos="0.2 0 0"><joint name="elbow"/><geom/><site name="tip" pos="0.2 0 0"/>
    </body></body></worldbody>
  <actuator><position joint="shoulder"/><position joint="elbow"/></actuator>
</mujoco>"""


def link(name, shape='<box size="0.1 0.02 0.02"/>', more=""):
    collision = f'<collision><origin xyz="0.05 0 0"/><geometry>{shape}</geometry></collision>'
    return f'<link name="{name}">{collision if shape else ""}{more}</link>'


def joint(parent, child, kind="revolute", more='<limit lower="-1" upper="1"/>', at="0.1 0 0"):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{at}"/><axis xyz="0 1 0"/>{more}</joint>'
    )


def urdf(*parts):
    return f'<robot name="test">{"".join(parts)}</robot>'


class Bodies(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def bridge(self, text, goal=None, **options):
        name = "body.urdf" if "<robot" in text else "body.xml"
        return Bridge(self.file(name, text), goal, threads=1, **options)
