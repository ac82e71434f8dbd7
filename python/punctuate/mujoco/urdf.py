"""Reads a URDF file, with what MuJoCo would refuse or ignore put right."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

_TIMESTEP = 0.005
_MESH_SUFFIXES = ".stl", ".obj", ".STL", ".OBJ"


@dataclass
class Urdf:
    """A URDF file's model, and what the file says that the model does not hold."""

    spec: Any = None
    # By joint, where the file gives them: the most torque or force, and the top speed.
    efforts: dict[str, float] = field(default_factory=dict)
    speeds: dict[str, float] = field(default_factory=dict)
    # Joints that mimic another.
    followers: set[str] = field(default_factory=set)
    # It has a link named world.
    anchored: bool = False


def _numbers(element: Element | None, name: str, otherwise: str = "0") -> list[float]:
    text = otherwise if element is None else element.get(name, otherwise)
    try:
        return [float(word) for word in (text.strip() or otherwise).split()]
    except ValueError:
        raise ValueError(f'{name}="{text}" must hold numbers, with decimal points') from None


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def _find_mesh(name: str, folder: Path) -> Path | None:
    """A ROS package's folder is unknown, so ever shorter ends of the path are tried nearby."""
    path = Path(re.sub(r"^\w+://", "", name).replace("\\", "/"))
    ends = [Path(*path.parts[i:]) for i in range(len(path.parts))]
    for end in ends:
        for base in (folder, folder / "meshes", *folder.parents[:3]):
            # Packages often keep an STL beside a COLLADA file, which MuJoCo cannot read.
            for suffix in sorted(_MESH_SUFFIXES, key=lambda each: each != end.suffix):
                if (found := (base / end).with_suffix(suffix)).is_file():
                    return found
    return None


def _add_stand_in_shapes(robot: Element, link: Element) -> None:
    """Capsules from the link's own joint to the next ones, or through its centre of mass."""
    joints = robot.findall("joint")
    own = [j for j in joints if any(p.get("link") == link.get("name") for p in j.iter("parent"))]
    ends = [np.array(_numbers(joint.find("origin"), "xyz", "0 0 0")) for joint in own]
    ends = [end for end in ends if end.any()]
    for end in ends or [2 * np.array(_numbers(link.find("inertial/origin"), "xyz", "0 0 0"))]:
        length = max(float(np.linalg.norm(end)), 0.01)
        pitch, heading = np.arctan2(np.hypot(*end[:2]), end[2]), np.arctan2(end[1], end[0])
        shape = SubElement(link, "collision")
        SubElement(shape, "origin", xyz=" ".join(map(str, end / 2)), rpy=f"0 {pitch} {heading}")
        geometry = SubElement(shape, "geometry")
        SubElement(geometry, "capsule", radius=str(length / 10), length=str(length))


def _mend_shapes(robot: Element, folder: Path, notes: list[str]) -> None:
    links = robot.findall("link")
    if robot.find("link/collision") is None and robot.find("link/visual") is not None:
        notes.append("collision shapes: the visual ones")
        for shape in robot.findall("link/visual"):
            shape.tag = "collision"
    lost = []
    for link in links:
        for shape in link.findall("visual"):
            link.remove(shape)
        shapes = link.findall("collision")
        for shape in shapes:
            shape.attrib.pop("name", None)
            if (mesh := shape.find("geometry/mesh")) is None:
                continue
            if found := _find_mesh(name := mesh.get("filename", ""), folder):
                mesh.set("filename", str(found))
            else:
                lost.append(Path(name).name)
                link.remove(shape)
        if shapes and link.find("collision") is None:
            _add_stand_in_shapes(robot, link)
    if lost:
        notes.append(
            f"thin capsules in place of the meshes {_listed(lost)}, of which there is no STL or "
            "OBJ file near the URDF"
        )


def _remove_bad_inertias(robot: Element) -> dict[str, tuple[float, list[float]]]:
    """Returns the mass and its centre, or zeros, of each link whose inertia is to be supplied."""
    wanting = {}
    for link in robot.findall("link"):
        mass = _numbers(link.find("inertial/mass"), "value")[0]
        inertia = link.find("inertial/inertia")
        names = [["i" + "".join(sorted(a + b)) for a in "xyz"] for b in "xyz"]
        moments = np.linalg.eigvalsh([[_numbers(inertia, n)[0] for n in row] for row in names])
        if mass > 0 and moments[0] > 1e-14:
            continue
        centre = _numbers(link.find("inertial/origin"), "xyz", "0 0 0")
        wanting[link.get("name", "")] = mass, centre
        for inertial in link.findall("inertial"):
            link.remove(inertial)
    wanting.pop("world", None)
    return wanting


def _supply_inertias(
    spec: Any, wanting: dict[str, tuple[float, list[float]]], notes: list[str]
) -> None:
    # MuJoCo works them out from the shapes, and gives a speck of mass to a link that has none.
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-5, 1e-12
    model = spec.compile()
    shaped = [name for name in wanting if model.body(name).geomnum[0] > 0]
    for name, (mass, centre) in wanting.items():
        if mass <= 0:
            continue
        body, found = spec.body(name), model.body(name)
        body.explicitinertial, body.mass, body.iquat = True, mass, found.iquat
        body.ipos = centre if any(centre) else found.ipos
        # With no shape, a ball as dense as water.
        ball = 0.4 * (mass / 4190) ** (2 / 3)
        body.inertia = mass * (
            found.inertia / found.mass[0] if name in shaped else np.full(3, ball)
        )
    if weighed := [name for name, (mass, _) in wanting.items() if mass > 0]:
        notes.append(f"inertias of {_listed(weighed)}, from their masses and shapes")
    if unweighed := [name for name in shaped if name not in weighed]:
        notes.append(f"masses of {_listed(unweighed)}, from their shapes at the density of water")


def _read_text_meshes(spec: Any) -> None:
    """MuJoCo reads only binary STL. A hull of the vertices is all that a collision needs."""
    for mesh in spec.meshes:
        data = Path(mesh.file).read_bytes()
        if data.lstrip().startswith(b"solid") and data.isascii():
            corners = re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", data)
            mesh.file, mesh.uservert = "", np.array(corners, float).ravel()


def _read_joints(robot: Element, urdf: Urdf) -> None:
    for joint in robot.findall("joint"):
        name, limit = joint.get("name", ""), joint.find("limit")
        for attribute, values in (("effort", urdf.efforts), ("velocity", urdf.speeds)):
            if (value := _numbers(limit, attribute)[0]) > 0:
                values[name] = value
        if (mimic := joint.find("mimic")) is not None and joint.get("type") != "fixed":
            urdf.followers.add(name)
            tie = urdf.spec.add_equality(
                type=mujoco.mjtEq.mjEQ_JOINT,
                objtype=mujoco.mjtObj.mjOBJ_JOINT,
                name1=name,
                name2=mimic.get("joint", ""),
            )
            tie.data[:5] = _numbers(mimic, "offset") + _numbers(mimic, "multiplier", "1") + [0] * 3


def read_urdf(robot: Element, folder: Path, notes: list[str]) -> Urdf:
    """Changes `robot`, and adds to `notes` what it supplies."""
    if any("xacro" in each.tag or re.search(r"\$[{(]", str(each.attrib)) for each in robot.iter()):
        raise ValueError("it still has xacro's macros; expand them with `xacro FILE > robot.urdf`")
    for each in list(robot):
        if each.tag not in ("link", "joint"):
            robot.remove(each)
    _mend_shapes(robot, folder, notes)
    wanting = _remove_bad_inertias(robot)
    options = dict(fusestatic="false", strippath="false", balanceinertia="true")
    SubElement(SubElement(robot, "mujoco"), "compiler", options)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"))
    spec.option.timestep = _TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    urdf = Urdf(spec, anchored=robot.find("link[@name='world']") is not None)
    _read_text_meshes(spec)
    _read_joints(robot, urdf)
    _supply_inertias(spec, wanting, notes)
    return urdf
