"""Other ways to a controller for a stand-in: a lab's own script, and a search on it directly.

SCRIPT has learn(model, robot, episodes, seed, restarts, generations), which yields its best weights
after each episode, and plays them with its act(model, weights, inputs). It is given the model, the
form of controller and the scales that Punctuate has. Both ways need pycma.
"""

import runpy
import time
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import cma
import numpy as np
from public_bodies import Body, chosen_bodies, command_line, served

import punctuate
from punctuate.dynamics import Array
from punctuate.mujoco import Bridge, StandIn

# Of Punctuate's first step, in swings.
_STEP = 1.6
_HIDDEN = 6


class Form:
    """Oscillators, or a network, as a function of a vector that begins at 0 with steps of 1."""

    def __init__(self, bridge: Bridge) -> None:
        self.model = model = bridge.model
        self.low, self.high = np.array([each.limits for each in model.commands]).T
        self._rest = np.array([each.rest for each in model.commands])
        self._swing = _STEP * np.array([each.swing for each in model.commands])
        self.gait = model.gait_frequency > 0
        self.inputs = 0 if self.gait else len(bridge.sensors.sense(bridge.stance.state[None])[0])

    def parts(self, weights: Array) -> tuple[Array, Array, Array]:
        """Each row's frequency, hidden layer, and last layer in the commands' units."""
        units = 2 if self.gait else _HIDDEN
        first, last = np.split(weights, [units * (self.inputs + 1)], 1)
        last = last.reshape(len(weights), len(self._rest), units + 1) * self._swing[:, None]
        last[..., :-1] /= 1 if self.gait else 2 * np.sqrt(units + 1)
        last[..., -1] += self._rest
        frequency = self.model.gait_frequency * 3 ** (_STEP * first[:, 0] / 8).clip(-1, 1)
        return frequency, first.reshape(len(weights), units, -1), last

    def act(self, weights: Array, inputs: Array, seconds: Array) -> Array:
        frequency, first, last = self.parts(weights)
        phase = 2 * np.pi * frequency * seconds
        units = np.c_[np.sin(phase), np.cos(phase)]
        if not self.gait:
            units = np.tanh(np.einsum("rhi,ri->rh", first[..., :-1], inputs) + first[..., -1])
        sums = np.einsum("rch,rh->rc", last[..., :-1], units) + last[..., -1]
        return sums.clip(self.low, self.high)

    def text(self, weights: Array) -> str:
        def layer(units: Array) -> str:
            return " layer " + " / ".join(" ".join(map(str, unit)) for unit in units)

        frequency, first, last = (each[0] for each in self.parts(weights[None]))
        last[:, -1] -= (self.low + self.high) / 2
        head = f"frequencies {frequency}" if self.gait else layer(first)
        return head + layer(last / (self.high - self.low)[:, None] * 2)


def has_fallen(model: punctuate.Dynamics, states: Array) -> Array:
    low, high = np.array([each.limits or (-np.inf, np.inf) for each in model.state]).T
    return ((states < low) | (states > high)).any(1)


def run_script(path: str, bridge: Bridge, stand_in: int, seed: int, flags: Any) -> str:
    """The state gains the time. A script that knows of no limits is told of a fall by a cost."""
    model: Any = bridge.model
    form, robot, clock = Form(bridge), StandIn(bridge, stand_in), SimpleNamespace()

    def sense(states: Array) -> Array:
        clock.seconds = states[:, -1]
        return model.sense(states[:, :-1])[:, : form.inputs]

    def step(states: Array, commands: Array, parameters: Mapping[str, Array]) -> Array:
        return np.c_[model.step(states[:, :-1], commands, parameters), states[:, -1] + model.tick]

    def reward(states: Array, commands: Array, after: Array) -> Array:
        earned = model.reward(states[:, :-1], commands, after[:, :-1])
        return np.where(has_fallen(model, after[:, :-1]), -1 / model.ticks, earned)

    def reset(episode_seed: int) -> None:
        clock.ticks = 0
        robot.reset(episode_seed)

    def write(command: Array) -> None:
        clock.ticks += 1
        robot.write(command)

    timed = SimpleNamespace(**vars(model))
    vars(timed).update(sense=sense, step=step, reward=reward)
    timed.state = [*model.state, punctuate.Channel("clock")]
    timed.start = lambda random: np.r_[model.start(random), 0]
    timed_robot = SimpleNamespace(reset=reset, write=write, stop=robot.stop)
    timed_robot.read = lambda: np.r_[robot.read(), clock.ticks * model.tick]
    learn = runpy.run_path(path)["learn"]
    script = learn.__globals__
    script["act"] = lambda _, weights, inputs: form.act(weights, inputs, clock.seconds)
    # With a costly model, its own 192 episodes a generation would leave it a few generations.
    script.update(HIDDEN=2 if form.gait else _HIDDEN, POPULATION=32, STARTS=1)
    fit, solve = script["fit"], script["least_squares"]

    # The clock's changes have no spread to scale its errors by.
    def fit_latest(_: Any, episodes: list[Any], values: Array) -> Array:
        kept = episodes[slice(-flags.fitted_episodes, None)]
        return fit(model, [(score, s[:, :-1], c) for score, s, c in kept], values)

    script["fit"] = fit_latest
    script["least_squares"] = lambda *given, **more: solve(*given, max_nfev=flags.fit_steps, **more)
    *_, best = learn(timed, timed_robot, 40, seed, restarts=2, generations=flags.generations)
    return form.text(best)


def search_directly(bridge: Bridge, stand_in: int, seed: int, start: str, episodes: int) -> str:
    """CMA-ES on the stand-in, over the start's frequency and its last layer."""
    model: Any = bridge.model
    robot, columns = StandIn(bridge, stand_in), [c.measured for c in model.state]
    words = start.split()
    last = len(words) - words[::-1].index("layer")
    places = [i for i in range(last, words.index("lows")) if words[i] != "/"]
    places += [i + 1 for i, word in enumerate(words) if word == "frequencies"]
    shares = [2 * each.swing / np.ptp(each.limits) for each in model.commands]
    each = len(places) // len(shares)
    scales = np.r_[np.repeat(shares, each) / (1 if model.gait_frequency else each), 0.3]

    def text(change: Array) -> str:
        changed = words.copy()
        for place, amount in zip(places, change * scales[: len(change)]):
            changed[place] = str(float(words[place]) + amount)
        return " ".join(changed)

    def score(change: Array, episode_seed: int) -> float:
        policy, total = punctuate.load_policy(text(change)), 0.0
        robot.reset(episode_seed)
        state = np.zeros((1, len(columns)))
        state[0, columns] = robot.read()
        for tick in range(model.ticks):
            command, before = np.array([policy(model.sense(state)[0], tick)]), state.copy()
            robot.write(command[0])
            state[0, columns] = robot.read()
            if has_fallen(model, state)[0]:
                return total - 100
            total += model.reward(before, command, state)[0]
        return total

    options = {"popsize": 16, "verbose": -9, "seed": seed}
    strategy = cma.CMAEvolutionStrategy(np.zeros(len(places)), 0.3, options)
    for generation in range(episodes // 16):
        asked = strategy.ask()
        strategy.tell(asked, [-score(change, generation) for change in asked])
    return text(strategy.mean)


def rate(body: Body, stand_in: int, controller: str) -> tuple[str, float]:
    with served(body, 1, "--stand-in", stand_in) as server:
        rated = server.evaluate(controller, "robot", 16)
    return f"{rated['fitness']:.4f}", rated["measurements"]["passed_limit"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--stand-in", type=int, default=101, metavar="SEED")
    parser.add_argument("--script", metavar="SCRIPT")
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--fitted-episodes", type=int, default=40, help="the latest so many")
    parser.add_argument("--fit-steps", type=int, help="default: until it converges")
    parser.add_argument(
        "--start", metavar="TEXT", help="a controller to search from, or only to rate"
    )
    parser.add_argument("--episodes", type=int, default=0, help="of the search on the stand-in")
    flags = parser.parse_args()
    print("body,seed,fitness,fell,cpu_seconds,controller")
    for body in chosen_bodies(flags):
        bridge = Bridge(body.path, threads=flags.threads, **body.goal)
        for seed in flags.seeds:
            used = time.process_time()
            if flags.script:
                found = run_script(flags.script, bridge, flags.stand_in, seed, flags)
            else:
                found = search_directly(bridge, flags.stand_in, seed, flags.start, flags.episodes)
            used = time.process_time() - used
            cells = rate(body, flags.stand_in, found)
            print(body.name, seed, *cells, round(used), found, sep=",", flush=True)


if __name__ == "__main__":
    main()
