"""A model as one batched step, around which the learner can put what the model leaves out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from punctuate.v1 import dynamics_pb2, skeleton_pb2
from punctuate.world import Parameter

# A NumPy array with a row for each episode.
Array = Any


@dataclass(frozen=True)
class Channel:
    """One number of a state, a command or an observation."""

    name: str
    unit: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    # It wraps after a turn: 360 if the unit is degrees, and otherwise 2 pi.
    angle: bool = False
    measured: bool = True
    # The sensor's standard deviation, where no data has yet shown it.
    noise: float = 0.0
    # A command that is a switch or a gain. It bypasses the command path.
    setting: bool = False
    # If false, the residual leaves it alone, as it must the parts of a quaternion.
    corrected: bool = True
    # The state channel whose rate of change this is. A model that names any gets the quick fit.
    rate_of: str = ""
    # For a command: the value that holds the robot still, about which a search begins, and how far
    # from it a useful command is. With a swing of 0 there is no rest.
    rest: float = 0.0
    swing: float = 0.0

    def describe(self) -> dynamics_pb2.Channel:
        channel = dynamics_pb2.Channel(
            name=self.name,
            unit=self.unit,
            angle=self.angle,
            unmeasured=not self.measured,
            noise=self.noise,
            setting=self.setting,
            uncorrected=not self.corrected,
            rate_of=self.rate_of,
            rest=self.rest,
            swing=self.swing,
        )
        if self.limits is not None:
            channel.limits.low, channel.limits.high = self.limits
        return channel


@dataclass(frozen=True)
class Dynamics:
    """Fitting logs needs only `tick`, the channels, the parameters and `step`."""

    task: str
    _: KW_ONLY
    # The seconds of one step.
    tick: float
    state: Sequence[Channel]
    # (state, command, parameters) -> next state. Each parameter has a value for each row. A row's
    # result must follow from that row alone.
    step: Callable[[Array, Array, Mapping[str, Array]], Array]
    commands: Sequence[Channel] = ()
    parameters: Sequence[Parameter] = ()
    # (state) -> `observations`, which are then what is measured, in place of the state's channels.
    observe: Callable[[Array], Array] | None = None
    observations: Sequence[Channel] = ()
    # The length of an episode, for a model that has `start` and `reward`.
    ticks: int = 0
    # (a NumPy Generator) -> one state.
    start: Callable[[Any], Sequence[float]] | None = None
    # (state, command, next state) -> a value for each row. The score is their sum.
    reward: Callable[[Array, Array, Array], Array] | None = None
    # (state) -> the controller's inputs. By default, what is measured.
    sense: Callable[[Array], Array] | None = None
    # (state) -> for each row, whether its episode has ended.
    done: Callable[[Array], Array] | None = None
    # In place of `reward` and `done`, for a simulator that gives them as it steps: `step` returns
    # (next state, reward, done), and the robot's `write` returns (reward, done).
    scored_step: bool = False
    # Roughly how long one row takes to compute for one tick.
    compute_seconds: float = 0.0
    # (state, commands for each tick, parameters) -> the state after each tick, as `step` would give
    # them. It is used wherever the commands are known ahead.
    rollout: Callable[[Array, Array, Mapping[str, Array]], Array] | None = None
    # In Hz. If it is given, controllers are by default oscillators, which begin at this frequency.
    gait_frequency: float = 0.0
    # The stick figure that reports draw.
    skeleton: skeleton_pb2.Skeleton | None = None
    # As World.goal.
    goal: str = ""

    def __post_init__(self) -> None:
        if (self.observe is None) != (not self.observations):
            raise ValueError("observe= and observations= go together")
        if self.scored_step and (self.reward or self.done):
            raise ValueError("scored_step=True takes the place of reward= and done=")
        if self.scored_step and self.rollout:
            raise ValueError("rollout= gives no rewards, so it cannot go with scored_step=True")

    @property
    def has_episodes(self) -> bool:
        scored = self.scored_step or self.reward is not None
        return self.ticks > 0 and self.start is not None and scored

    def describe(self) -> dynamics_pb2.DynamicsDescription:
        return dynamics_pb2.DynamicsDescription(
            task=self.task,
            tick=self.tick,
            state=[channel.describe() for channel in self.state],
            commands=[channel.describe() for channel in self.commands],
            parameters=[parameter.describe() for parameter in self.parameters],
            observations=[channel.describe() for channel in self.observations],
            ticks=self.ticks if self.has_episodes else 0,
            compute_seconds=self.compute_seconds,
            plays_ahead=self.rollout is not None,
            gait_frequency=self.gait_frequency,
            skeleton=self.skeleton,
            goal=self.goal,
        )


class Robot(Protocol):
    """The robot that a Dynamics is a model of. Any object with these methods will do.

    It may also have `simulated = True`, if each `write` moves it on a tick and it need not be
    waited for, or `reset_seconds`, if a reset can take more than 5 s.
    """

    def reset(self, seed: int, /) -> object:
        """Puts the robot at a start."""

    def read(self) -> Sequence[float] | Array:
        """The measured channels, in order."""

    def write(self, command: Array, /) -> object:
        """Applies a value for each command, until the next."""

    def stop(self) -> object:
        """Returns once the motors are off."""
