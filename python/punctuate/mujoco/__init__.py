"""An MJCF or URDF file as a Dynamics. docs/mujoco.md is the manual."""

try:
    import mujoco  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "punctuate.mujoco needs MuJoCo 3: install this package's extra, as in "
        "pip install './python[mujoco]'"
    ) from error

from punctuate.mujoco.bridge import Bridge
from punctuate.mujoco.goals import Rows
from punctuate.mujoco.stand_in import StandIn

__all__ = ["Bridge", "Rows", "StandIn"]
