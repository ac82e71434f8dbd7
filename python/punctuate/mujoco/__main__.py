"""python -m punctuate.mujoco BODY.xml --goal forward: serves an MJCF or URDF file as Dynamics."""

import argparse
import inspect
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

import punctuate
from punctuate.mujoco.bridge import Bridge
from punctuate.mujoco.fitted_file import write_mjcf
from punctuate.mujoco.goals import GOALS
from punctuate.mujoco.parameters import KINDS
from punctuate.mujoco.stand_in import StandIn

_LOG_SECONDS = 60


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _pose(text: str) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in (word.split("=") for word in _words(text))}
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not like knee*=0.5,hip=-0.2") from None


def _parser() -> argparse.ArgumentParser:
    parser = punctuate.command_line("an MJCF or URDF file")
    parser.prog = "python -m punctuate.mujoco"
    parser.add_argument("body", metavar="BODY", help="the MJCF or URDF file")
    parser.add_argument("--task", metavar="NAME", help="default: the file's name, less the suffix")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each processor")

    group = parser.add_argument_group("the goal (with none, the model can only be fitted)")
    goal = group.add_mutually_exclusive_group().add_argument
    goal("--goal", choices=GOALS)
    goal("--reward", metavar="FILE", help="Python that defines reward(state, command, after)")
    add = group.add_argument
    add("--direction", type=float, default=0, metavar="DEGREES", help="of forward, from the x axis")
    add("--site", metavar="NAME", help="the site or body that is to reach")
    add("--point", type=float, nargs=3, metavar=("X", "Y", "Z"), help="to reach, in metres")
    add("--seconds", type=float, help="of an episode; default: 4, or 2 for an arm")
    add("--may-fall", action="store_true", help="a fall does not end the episode")

    add = parser.add_argument_group("the body").add_argument
    sets = "joints, pose, marker, tilt, gyro, speeds, point:SITE, or channels' names"
    add("--measure", type=_words, metavar="LIST", help=f"what the robot measures, of {sets}")
    kinds = ", ".join(KINDS)
    choice = "KIND[:PATTERN|each][=LOW..HIGH]"
    add("--parameters", type=_words, metavar="LIST", help=f"{choice}, of {kinds}")
    add("--base", choices=("free", "fixed"), help="default: by the goal and the file")
    add("--motors", choices=("servo", "torque"), help="whether torque motors get a position loop")
    add("--pose", type=_pose, metavar="JOINT=VALUE,...", help="at rest, in radians or metres")
    add("--passive", type=_words, metavar="LIST", help="joints that are to get no servo")
    add("--tick", type=float, metavar="SECONDS", help="default: 0.02, or 0.04 for an arm")

    group = parser.add_argument_group("a robot to serve with the model")
    robot = group.add_mutually_exclusive_group().add_argument
    robot("--robot", metavar="FILE", help="Python that defines the class Robot")
    robot("--stand-in", type=int, nargs="?", const=1, metavar="SEED", help="a simulated robot")

    group = parser.add_argument_group("in place of serving")
    action = group.add_mutually_exclusive_group().add_argument
    action("--describe", action="store_true", help="list the channels and parameters")
    action("--log", metavar="FILE", help="log the stand-in as it moves at random, as CSV")
    action("--write", metavar="FILE", help="write the body as MJCF")
    group.add_argument("--from", dest="run", metavar="RUN", help="with the values that it fitted")
    return parser


def _defined_in(path: str, name: str) -> Any:
    # As when it is run itself, it may import the modules beside it.
    sys.path.insert(0, str(Path(path).resolve().parent))
    if not callable(found := runpy.run_path(path).get(name)):
        raise ValueError(f"{path} must define {name}")
    return found


def _own_robot(path: str) -> Any:
    kind = _defined_in(path, "Robot")
    try:
        inspect.signature(kind).bind()
    except TypeError:
        raise ValueError(f"{path}: Robot() gets no arguments; give each a default") from None
    return kind()


def _describe(bridge: Bridge) -> None:
    model = bridge.model
    print(f"Task {model.task}: episodes of {model.ticks} ticks of {model.tick} s")
    print("\nwrite() is given, in this order:")
    for each in model.commands:
        low, high = each.limits or (0, 0)
        print(
            f"  {each.name}: {low:.4g} to {high:.4g} {each.unit}".rstrip()
            + f", at rest {each.rest:.4g}"
        )
    print("\nread() returns, in this order:")
    starts = bridge.sensors.observe(bridge.stance.state[None])[0]
    for each, start in zip(bridge.sensors.channels, starts):
        print(f"  {each.name}: {round(start, 4) + 0:g} {each.unit} at the start")
    print("\nNot measured:", ", ".join(each.name for each in model.state if not each.measured))
    for each in model.state:
        if each.limits:
            low, high = each.limits
            print(f"An episode ends if {each.name} leaves {low:.3g} to {high:.3g}")
    print("\nParameters:")
    for p in model.parameters:
        print(f"  {p.name}: {p.low:g} to {p.high:g} {p.unit or 'times the values in the file'}")


def _run(flags: argparse.Namespace) -> None:
    if flags.run and not flags.write:
        raise ValueError("--from goes with --write")
    if (flags.stand_in or 0) < 0:
        raise ValueError("the stand-in's seed must be 0 or more")
    goal = _defined_in(flags.reward, "reward") if flags.reward else flags.goal
    names = "site point direction measure parameters base motors pose passive may_fall tick threads"
    options = {name: getattr(flags, name) for name in names.split()}
    bridge = Bridge(flags.body, goal, task=flags.task, seconds=flags.seconds, **options)
    for note in bridge.supplied:
        print("Supplied", note, file=sys.stderr)
    if flags.describe:
        _describe(bridge)
        return bridge.check_robot_can_score()
    if flags.write:
        for term in write_mjcf(bridge, Path(flags.write), flags.run):
            print("Left out, since MJCF has no place for it:", term, file=sys.stderr)
        return
    if flags.log:
        with open(flags.log, "x", encoding="utf-8") as file:
            stand_in = StandIn(bridge, 1 if flags.stand_in is None else flags.stand_in)
            return stand_in.write_log(file, flags.seconds or _LOG_SECONDS, 0)
    robot = None
    if flags.robot or flags.stand_in is not None:
        if goal is None:
            raise ValueError("a robot needs --goal or --reward")
        bridge.check_robot_can_score()
        robot = _own_robot(flags.robot) if flags.robot else StandIn(bridge, flags.stand_in)
    elif goal is None:
        print("With no --goal or --reward, this model can only be fitted", file=sys.stderr)
    punctuate.main(bridge.model, robot, flags)


def main() -> None:
    flags = _parser().parse_args()
    try:
        return _run(flags)
    except FileExistsError as error:
        message = f"{error.filename} already exists, and is never overwritten"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception as error:
        own = {str(path) for path in (flags.reward, flags.robot) if path}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own]
        if frames:
            message = f"{frames[-1].filename}, line {frames[-1].lineno}: {error!r}"
        elif isinstance(error, ValueError | SyntaxError):
            message = str(error)
        else:
            raise
    print(f"punctuate.mujoco: {message}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
