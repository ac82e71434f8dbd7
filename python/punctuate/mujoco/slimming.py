"""A model with only what moves it. Each set of parameters needs a copy, and meshes are large."""

from typing import Any

import mujoco
import numpy as np

from punctuate.mujoco import tree

_MOST_CORNERS = 256
_FEW_GEOMS = 10


def _hull_of(model: Any, mesh: int) -> Any:
    """The corners of the convex hull, which is all that collides, in the mesh file's frame."""
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + np.arange(model.mesh_vertnum[mesh])]
    if (graph := model.mesh_graphadr[mesh]) >= 0:
        # The graph has two counts, then each corner's edges, and then each corner's number.
        count = model.mesh_graph[graph]
        corners = corners[model.mesh_graph[graph + 2 + count + np.arange(count)]]
    if len(corners) > _MOST_CORNERS:
        # The furthest corner in each of so many directions, on a Fibonacci spiral.
        steps = np.arange(_MOST_CORNERS)
        z, turns = 1 - (2 * steps + 1) / _MOST_CORNERS, steps * np.pi * (3 - np.sqrt(5))
        directions = [np.sqrt(1 - z**2) * np.cos(turns), np.sqrt(1 - z**2) * np.sin(turns), z]
        corners = corners[np.unique((corners / np.ptp(corners, axis=0) @ directions).argmax(0))]
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, model.mesh_quat[mesh])
    return model.mesh_pos[mesh] + corners @ rotation.reshape(3, 3).T


def slim_model(whole: Any) -> Any:
    """From a spec with explicit inertias. All but the meshes keep their numbers."""
    model, spec = whole.compile(), whole.copy()
    for texture in spec.textures:
        texture.file, texture.cubefiles, texture.width, texture.height = "", [""] * 6, 1, 6
        texture.builtin, texture.nchannel = mujoco.mjtBuiltin.mjBUILTIN_FLAT, 3
    for geom, collides in zip(spec.geoms, tree.solid_geoms(model)):
        if geom.type == mujoco.mjtGeom.mjGEOM_MESH and not collides:
            geom.type, geom.meshname, geom.size = mujoco.mjtGeom.mjGEOM_SPHERE, "", [1e-4, 0, 0]
    # A primitive may be fitted to a mesh, and then needs all of it.
    fitted = {geom.meshname for geom in spec.geoms if geom.type != mujoco.mjtGeom.mjGEOM_MESH}
    used = {geom.meshname for geom in spec.geoms}
    for index, mesh in enumerate(list(spec.meshes)):
        if (name := mesh.name) not in fitted:
            spec.delete(mesh)
            if name in used:
                hull = spec.add_mesh(name=name, uservert=_hull_of(model, index).ravel())
                hull.scale = [1, 1, 1]
    bits = mujoco.mjtDisableBit
    # A step must follow from the state alone.
    spec.option.disableflags |= int(bits.mjDSBL_WARMSTART)
    # These only pay in a scene of several objects, or of bodies with many shapes.
    if model.ntree == 1 and model.body_geomnum.max() <= _FEW_GEOMS:
        spec.option.disableflags |= int(bits.mjDSBL_ISLAND) | int(bits.mjDSBL_MIDPHASE)
    spec.option.disableflags &= ~int(bits.mjDSBL_AUTORESET)
    spec.option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    return spec.compile()
