"""The runs that the campaign disturbs. Each is small, so that many are finished and audited."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    task: str
    assignments: str
    executors: int = 1

    def __str__(self) -> str:
        return f"{self.task} on {self.executors} with {self.assignments}"


EPISODE_SECONDS = 3
EPISODE_TICKS = 10 * EPISODE_SECONDS
# Fitness Biasing with four short episodes in each punctuation. The campaign stops it.
IN_COLONY = Scenario(
    "colony",
    "budget=100h generations=500 fitness_biasing.every=1 fitness_biasing.episodes=1 "
    f"genetic.population=20 genetic.episodes=2 box_push.episode_time={EPISODE_SECONDS}s",
)

_GENETIC = "search=genetic genetic.population=10"
_BIASING = f"strategy=fitness_biasing {_GENETIC} generations=12 fitness_biasing.every=2 budget=6h"
_ISLANDS = "generations=10 islands.effort=0.05"
_TREES = "tree_gp.population=8 generations=6"

# The robots of the gaps `battery` and `breaks` have state, as has every crawler.
SIMULATED = [
    Scenario("box_push", f"{_BIASING} gap=battery", executors=2),
    Scenario("box_push", f"strategy=robot_only {_GENETIC} budget=8h gap=slight", executors=2),
    Scenario("crawler", f"strategy=robot_only {_TREES} budget=20m"),
    Scenario("box_push", f"strategy=adaptive {_ISLANDS} budget=30m gap=battery"),
    Scenario("box_push", f"{_BIASING} gap=breaks references.pick=2"),
    Scenario("crawler", f"strategy=fitness_biasing {_TREES} fitness_biasing.every=2", executors=2),
    Scenario("box_push", f"strategy=transferability {_ISLANDS} gap=worn"),
    Scenario("box_push", f"strategy=robot_only {_GENETIC} budget=8h gap=battery"),
]
