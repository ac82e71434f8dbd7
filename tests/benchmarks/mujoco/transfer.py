"""Learns with twenty episodes on a body's stand-in, and rates the champion there."""

import sys

from public_bodies import chosen_bodies, command_line, served

EPISODES = 20


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--set", action="append", default=[], help="as for punctuate learn")
    parser.add_argument("--stand-in", type=int, default=101, metavar="SEED")
    flags = parser.parse_args()
    print("body,seed,fitness,fell,episodes,cpu_seconds,controller")
    for body in chosen_bodies(flags):
        with served(body, flags.threads, "--stand-in", flags.stand_in) as bridge:
            budget = EPISODES * (2 if body.name == "so101" else 4)
            for seed in flags.seeds:
                words = ["--robot", bridge.address, "--budget", f"{budget}s", "--seed", seed]
                words += [word for each in flags.set for word in ("--set", each)]
                used = bridge.processor_seconds()
                run = bridge.punctuate("learn", *words, "--threads", 1, "--run", f"{seed}.run")
                used = bridge.processor_seconds() - used
                print(*run.get("findings", ()), sep="; ", file=sys.stderr)
                rated = bridge.evaluate(run["champion"], "robot", 16)
                cells = f"{rated['fitness']:.4f}", rated["measurements"]["passed_limit"]
                print(
                    body.name,
                    seed,
                    *cells,
                    run["robot_trials"],
                    round(used),
                    run["champion"],
                    sep=",",
                    flush=True,
                )


if __name__ == "__main__":
    main()
