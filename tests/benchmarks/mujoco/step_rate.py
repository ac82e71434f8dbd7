"""Physics steps a second in a whole search, against bare open-loop rollouts of the same model."""

import time
from typing import Any

import mujoco
import numpy as np
from mujoco import rollout
from public_bodies import Body, chosen_bodies, command_line, served

import punctuate
from punctuate.mujoco import Bridge

_ROWS = 64


def bare_rates(body: Body, champion: str, threads: int) -> tuple[Any, Any]:
    """By the clock and by processor time, with the commands of one of the champion's episodes."""
    bridge, policy = Bridge(body.path, threads=1, **body.goal), punctuate.load_policy(champion)
    model, whole = bridge.model, bridge.spec.compile()
    own = {each.name: np.full(1, float(each.value)) for each in model.parameters}
    state, commands = bridge.stance.state[None], []
    start = np.r_[0, bridge.layout.to_physics(state)[0]]
    for tick in range(model.ticks):
        commands.append(policy(bridge.sensors.sense(state)[0], tick))
        state = model.step(state, np.array(commands[-1:]), own)
    controls = np.tile(np.repeat(commands, bridge.steps, 0), (_ROWS, 1, 1))
    data = [mujoco.MjData(whole) for _ in range(threads)]
    began, used = time.monotonic(), time.process_time()
    rollout.rollout(whole, data, start, controls)
    steps = controls[..., 0].size / bridge.steps
    return steps / (time.monotonic() - began), steps / (time.process_time() - used)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--computing", default="10s")
    flags = parser.parse_args()
    print("body,seed,ticks_a_second,ratio_by_clock,ratio_by_processor_time")
    for body in chosen_bodies(flags):
        with served(body, flags.threads) as bridge:
            for seed in flags.seeds:
                words = ["--model", bridge.address, "--budget", "0s", "--seed", seed]
                words += [
                    "--set",
                    f"controller.computing={flags.computing}",
                    "--run",
                    f"{seed}.run",
                ]
                began, used = time.monotonic(), bridge.processor_seconds()
                run = bridge.punctuate("learn", *words, "--threads", flags.threads)
                took = np.array([time.monotonic() - began, bridge.processor_seconds() - used])
                rates = punctuate.load_run(bridge.folder / f"{seed}.run").ledger.model_steps / took
                ratios = rates / bare_rates(body, run["champion"], flags.threads)
                print(body.name, seed, round(rates[0]), *ratios.round(2), sep=",", flush=True)


if __name__ == "__main__":
    main()
