"""Searches each body's model, with the default computing or with more, and rates the champion."""

import subprocess
import time

from public_bodies import chosen_bodies, command_line, served


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--set", action="append", default=[], help="as for punctuate learn")
    flags = parser.parse_args()
    print("body,seed,fitness,fell,seconds,cpu_seconds,controller")
    for body in chosen_bodies(flags):
        with served(body, flags.threads) as bridge:
            subprocess.run(["punctuate", "check", bridge.address], check=True, capture_output=True)
            for seed in flags.seeds:
                words = [
                    "--model",
                    bridge.address,
                    "--budget",
                    "0s",
                    "--threads",
                    1,
                    "--seed",
                    seed,
                ]
                words += [word for each in flags.set for word in ("--set", each)]
                began, used = time.monotonic(), bridge.processor_seconds()
                champion = bridge.punctuate("learn", *words)["champion"]
                took = time.monotonic() - began, bridge.processor_seconds() - used
                rated = bridge.evaluate(champion, "model", 32)
                cells = f"{rated['fitness']:.4f}", rated["measurements"]["passed_limit"]
                print(
                    body.name,
                    seed,
                    *cells,
                    *(round(t) for t in took),
                    champion,
                    sep=",",
                    flush=True,
                )


if __name__ == "__main__":
    main()
