"""What a server tells the learner about itself."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from punctuate.encoding import Bits, Policies, Program, Vector
from punctuate.v1 import world_pb2


@dataclass(frozen=True)
class Measurement:
    """A number that every episode gives beside its score."""

    name: str
    unit: str = ""
    # Its lowest and highest values, if it tells one way of behaving from another.
    behaviour: tuple[float, float] | None = None

    def describe(self) -> world_pb2.Quantity:
        low, high = self.behaviour or (0, 0)
        return world_pb2.Quantity(
            name=self.name, unit=self.unit, min=low, max=high, behaviour=bool(self.behaviour)
        )


@dataclass(frozen=True)
class Parameter:
    """Something in a model that the learner may fit to the robot."""

    name: str
    value: float
    low: float
    high: float
    # The standard deviation of the true value about `value`. None means a quarter of the range.
    uncertainty: float | None = None
    unit: str = ""
    # Words that a value completes, as in "has a mass of".
    phrase: str = ""

    def describe(self) -> world_pb2.Quantity:
        quarter = (self.high - self.low) / 4
        return world_pb2.Quantity(
            name=self.name,
            unit=self.unit,
            min=self.low,
            max=self.high,
            value=self.value,
            uncertainty=quarter if self.uncertainty is None else self.uncertainty,
            phrase=self.phrase or f"has {self.name} =",
        )


@dataclass(frozen=True)
class World:
    """A robot or a model. The two of one task must agree on the fields above `name`."""

    task: str
    encoding: Bits | Vector | Program | Policies
    _: KW_ONLY
    # The most robot time that one episode takes, with its reset.
    episode_seconds: float
    minimise: bool = False
    # Scores can be negative.
    signed: bool = True
    # Fitness is the mean score times this. It is also the episodes that a search gives a trial.
    episodes_per_fitness: int = 1
    measurements: Sequence[Measurement] = ()
    # The names of a trace's columns. Either side may have none.
    trace_channels: Sequence[str] = ()
    # For people, as in "arm in room 2".
    name: str = ""
    # A result follows from the trial alone. A model must be simulated.
    simulated: bool = False
    parameters: Sequence[Parameter] = ()
    # Roughly how long a simulated episode takes to compute. Strategies scale their effort by it.
    compute_seconds: float = 0.0
    # A result does not depend on the trial's seed.
    deterministic: bool = False
    # Brings the robot to rest. It is called after every episode, however that ends, and from
    # another thread if the function goes on after a cancellation. A model's is never called.
    stop: Callable[[], object] | None = None
    # What the score rewards, if the server can be given several goals. A run keeps to one.
    goal: str = ""

    def __post_init__(self) -> None:
        if self.parameters and not self.simulated:
            raise ValueError("only a world with simulated=True can have parameters")

    def describe(self) -> world_pb2.WorldDescription:
        kind = "model" if self.parameters else "simulation" if self.simulated else "robot"
        return world_pb2.WorldDescription(
            task=self.task,
            name=self.name or f"{self.task} {kind}",
            encoding=self.encoding.describe(),
            episodes_per_fitness=self.episodes_per_fitness,
            signed_score=self.signed,
            minimise=self.minimise,
            measurements=[measurement.describe() for measurement in self.measurements],
            parameters=[parameter.describe() for parameter in self.parameters],
            trace_channels=[world_pb2.Quantity(name=name) for name in self.trace_channels],
            simulated=self.simulated,
            longest_episode_seconds=self.episode_seconds,
            compute_seconds=self.compute_seconds,
            deterministic=self.deterministic,
            goal=self.goal,
        )
