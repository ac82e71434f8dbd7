"""The body as a stick figure, for replays."""

from collections.abc import Iterator, Sequence
from typing import Any

import mujoco
import numpy as np

from punctuate.dynamics import Array, Channel
from punctuate.mujoco import tree
from punctuate.mujoco.layout import Layout
from punctuate.v1.skeleton_pb2 import Skeleton

_RODS = int(mujoco.mjtGeom.mjGEOM_CAPSULE), int(mujoco.mjtGeom.mjGEOM_CYLINDER)


def _axes(model: Any, data: Any, layout: Layout, joint: int) -> Iterator[tuple[int, bool, Array]]:
    """Each degree of freedom, whether it slides, and its axis, in the order in which they nest."""
    kind, first = model.jnt_type[joint], model.jnt_dofadr[joint]
    if kind in (tree.SLIDE, tree.HINGE):
        axis = data.xaxis[joint]
        yield (
            first,
            kind == tree.SLIDE,
            abs(axis) if layout.channels[first].name in layout.pose else axis,
        )
        return
    frame, body = np.eye(3), model.jnt_bodyid[joint]
    if kind == tree.FREE:
        yield from ((first + i, True, frame[i]) for i in range(3))
        first += 3
    else:
        own = np.empty(9)
        mujoco.mju_quat2Mat(own, model.body_quat[body])
        frame = (data.xmat[model.body_parentid[body]].reshape(3, 3) @ own.reshape(3, 3)).T
    yield from ((first + i, False, frame[i]) for i in (2, 1, 0))


def _sticks(model: Any, data: Any, body: int) -> list[tuple[Array, Array]]:
    """Along its rods, or else from its joint to the next ones, or else through its centre."""

    def origin(each: int) -> Array:
        return data.xanchor[model.body_jntadr[each]] if model.body_jntnum[each] else data.xpos[each]

    sticks = []
    for geom in np.flatnonzero((model.geom_bodyid == body) & np.isin(model.geom_type, _RODS)):
        half = data.geom_xmat[geom].reshape(3, 3)[:, 2] * model.geom_size[geom, 1]
        sticks.append((data.geom_xpos[geom] - half, data.geom_xpos[geom] + half))
    ends = [origin(child) for child in np.flatnonzero(model.body_parentid == body)]
    ends = ends or [2 * data.xipos[body] - origin(body)]
    return sticks or [(origin(body), end) for end in ends]


def skeleton_of(model: Any, layout: Layout, home: Array, commands: Sequence[Channel]) -> Skeleton:
    data, skeleton = tree.posed(model, home), Skeleton()
    rests = layout.state_of(data)
    targets = {j: c.name for j, c in zip(tree.driven_joints(model), commands) if c.unit}
    # For each body, the last of the skeleton's joints that carries it.
    carriers = [0] * model.nbody
    for body in range(1, model.nbody):
        carriers[body] = carriers[model.body_parentid[body]]
        for joint in np.flatnonzero(model.jnt_bodyid == body):
            for dof, slides, axis in _axes(model, data, layout, joint):
                skeleton.joints.add(
                    parent=carriers[body],
                    slides=bool(slides),
                    axis=axis.round(6),
                    anchor=data.xanchor[joint].round(6),
                    channel=layout.channels[dof].name,
                    command=targets.get(joint, ""),
                    rest=round(rests[dof], 6),
                )
                carriers[body] = len(skeleton.joints)
        for start, end in _sticks(model, data, body):
            if not np.allclose(start, end):
                skeleton.sticks.add(joint=carriers[body], start=start.round(6), end=end.round(6))
    return skeleton
