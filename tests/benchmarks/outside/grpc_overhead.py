"""What a run adds to a Python model's own time, when each episode computes for 1 ms.

The overhead is all the wall time from the first episode to the last that is spent outside the
model's function: gRPC, this package, the search and the run file. Use an idle machine.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import punctuate

EPISODES = 2000


def serve():
    spans = []

    def run(trial):
        start = time.perf_counter()
        while (now := time.perf_counter()) < start + 0.001:
            pass
        spans.append((start, now))
        return trial.vector[0]

    world = punctuate.World(
        "busy", punctuate.Vector(20), episode_seconds=1, simulated=True, compute_seconds=0.001
    )
    punctuate.main(world, run, punctuate.command_line("busy").parse_args(["--listen", "0"]))
    # Time lost inside the function, as to another thread, is overhead too.
    print((spans[-1][1] - spans[0][0]) / (0.001 * len(spans)) - 1)


def measure(population, episodes):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "busy.yaml").write_text(
            f"task: busy\nstrategy: model_only\ngenerations: {EPISODES // population // episodes}\n"
            f"cma: {{population: {population}, episodes: {episodes}}}\n"
        )
        server = subprocess.Popen([sys.executable, __file__, "serve"], **pipes)
        try:
            address = server.stderr.readline().split("listening on ")[1].split(",")[0]
            command = ["punctuate", "learn", "busy.yaml", "--model", address, "--listen", "0"]
            subprocess.run(command, cwd=folder, check=True, **pipes)
        finally:
            server.terminate()
        return float(server.communicate()[0])


if sys.argv[1:] == ["serve"]:
    serve()
else:
    for shape in ((13, 1), (13, 4), (100, 1), (100, 4)):
        print("{} individuals of {} episodes:".format(*shape), f"{measure(*shape):.1%}", flush=True)
