"""Times each command as users call it, at one size and at ten times that.

The programs are taken from the PATH. Arguments choose the rows whose names contain one of them.
"""

import contextlib
import functools
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator

import dynamics
from timing import Cost, median, run, serving
from words import EXAMPLES, SEED, Case, conduct, new_name, options

BOX = [str(EXAMPLES / "box_push.yaml"), "--gap", "worn", *SEED]
PAPER = [str(EXAMPLES / "box_push_paper.yaml"), "--gap", "worn", *SEED]
NETWORK = [str(EXAMPLES / "box_push_network.yaml"), "--gap", "worn", *SEED]
CRAWLER = [str(EXAMPLES / "crawler.yaml"), *SEED]
PUSHER = "100000" * 9 + "0" * 10
GAITS = [
    "(ADD (SETSERVO0 40) (ADD (DELAY 30) (ADD (SETSERVO0 -40) (DELAY 30))))",
    "(ADD (SETSERVO3 -30) (ADD (DELAY 60) (ADD (SETSERVO3 45) (DELAY 20))))",
]
LINKS = ["in process", "gRPC", "TLS"]
RIVALS = ["coevolved_model", "transferability"]


@contextlib.contextmanager
def robots(
    link: str, task: str = "box_push", count: int = 1, speed: int = 0
) -> Iterator[list[str]]:
    """Gives the flags that reach them."""
    tls = ["--tls", "keys"] if link == "TLS" else []
    flags = list(tls)
    with contextlib.ExitStack() as servers:
        for _ in range(0 if link == "in process" else count):
            rig = options(
                f"task={task}", f"simulated.speed={speed}", f"journal={new_name('journal')}"
            )
            command = ["punctuate-executor", str(EXAMPLES / "rigs/simulated.yaml"), *rig, *tls]
            flags += ["--robot", servers.enter_context(serving(*command))]
        yield flags


def learn(flags: Callable[[int], list[str]], link: str, task: str, scale: int) -> Cost:
    with robots(link, task) as reach:
        return conduct("learn", *flags(scale), *reach)


def learning() -> Iterator[tuple[str, Case]]:
    def paper(strategy: str, key: str, usual: int, scale: int) -> list[str]:
        sized = options(f"{key}={usual * scale}")
        return [*PAPER, "--strategy", strategy, "--budget", f"{2000 * scale}h", *sized]

    def box(strategy: str, scale: int) -> list[str]:
        return [*BOX, "--strategy", strategy, "--budget", f"{scale}h"]

    def network(scale: int) -> list[str]:
        return [*NETWORK, *options(f"controller.computing={scale}s")]

    def crawl(strategy: str, scale: int) -> list[str]:
        sized = options(f"generations={2 * scale}", "tree_gp.population=20")
        return [*CRAWLER, "--strategy", strategy, "--budget", f"{scale}h", *sized]

    def rows(
        name: str, flags: Callable[[int], list[str]], links: list[str]
    ) -> Iterator[tuple[str, Case]]:
        for link in links:
            case = functools.partial(learn, flags, link, name.split()[0])
            yield f"`learn` {name}; {link}", case

    for strategy in ["adaptive", *RIVALS, "trial_and_error"]:
        yield from rows(f"box_push {strategy}, 1 h", functools.partial(box, strategy), LINKS)
    yield from rows("box_push network, searches of 1 s", network, LINKS[:2])
    for strategy in ["fitness_biasing", "robot_only"]:
        longer = functools.partial(paper, strategy, "generations", 200)
        yield from rows(f"box_push {strategy}, 200 generations", longer, LINKS)
    for strategy, key, usual in [
        ("fitness_biasing", "population", 100),
        ("model_only", "episodes", 6),
        ("randomized", "episodes", 6),
    ]:
        wider = functools.partial(paper, strategy, f"genetic.{key}", usual)
        yield from rows(f"box_push {strategy}, {key} {usual}", wider, LINKS[:1])
    no_robot = ["model_only", "randomized"]
    for strategy in ["adaptive", "fitness_biasing", "robot_only", *RIVALS, *no_robot]:
        # adaptive computes for so long here that its few calls could not show.
        links = LINKS[:1] if strategy in ["adaptive", *no_robot] else LINKS
        name = f"crawler {strategy}, 2 generations and 1 h"
        yield from rows(name, functools.partial(crawl, strategy), links)


@functools.cache
def stored(strategy: str, scale: int) -> str:
    """A run that its budget ended: 20,000 trials of robot_only, or 100 h of adaptive."""
    path = new_name("run")
    flags = [*BOX, "--budget", f"{100 * scale}h"]
    if strategy == "robot_only":
        flags = [*PAPER, "--budget", f"{2000 * scale}h", *options("generations=1000000")]
    run("punctuate", "learn", *flags, "--strategy", strategy, "--listen", "0", "--run", path)
    return path


def copy_of(strategy: str, scale: int) -> str:
    copy = str(shutil.copy(stored(strategy, scale), new_name("run")))
    # Or the first commit would wait for the whole copy.
    os.sync()
    return copy


def resume(strategy: str, hours: int, more_minutes: int, scale: int) -> Cost:
    flags = ["--budget", f"{hours * scale}h{more_minutes}m", "--listen", "0"]
    return median([run("punctuate", "resume", copy_of(strategy, scale), *flags) for _ in range(3)])


def status(scale: int) -> Cost:
    with robots("gRPC", speed=3600) as reach:
        command = ["punctuate", "resume", copy_of("robot_only", scale), "--budget", "100000h"]
        with serving(*command, *reach) as address:
            return median([run("punctuate", "status", address) for _ in range(21)])


def evaluate(world: str, link: str, scale: int) -> Cost:
    flags = [*BOX, "--controller", PUSHER, "--on", world, "--episodes", str(20_000 * scale)]
    with robots(link) as reach:
        return run("punctuate", "evaluate", *flags, *reach)


def study(scale: int) -> Cost:
    sized = options(f"seeds={scale}", "first_seed=70177", "budgets=5m")
    file = str(EXAMPLES / "studies/small.yaml")
    return run("punctuate", "study", file, *sized, "--results", new_name("results"))


def landscape(scale: int) -> Cost:
    gaits = [word for gait in GAITS for word in ("--controller", gait)]
    return conduct("landscape", *CRAWLER, *gaits, "--budget", f"{2 * scale}h")


def draw(command: list[str], suffix: str, scale: int) -> Cost:
    return run("punctuate", *command, stored("robot_only", scale), "-o", new_name(suffix))


def share(count: int) -> Cost:
    sized = options("generations=1", "genetic.population=80", "genetic.episodes=1")
    with robots("gRPC", count=count, speed=400) as reach:
        return conduct("learn", *PAPER, "--strategy", "robot_only", *sized, *reach)


def colony(scale: int) -> Cost:
    return run("punctuate-colony", "soak", "--episodes", str(2 * scale), *options("seed=70177"))


def cases() -> Iterator[tuple[str, Case]]:
    yield from dynamics.cases()
    yield from learning()
    yield "`resume` for a generation, 20,000 trials stored", functools.partial(
        resume, "robot_only", 2000, 600
    )
    yield "`resume` adaptive for 5 min, 100 h stored", functools.partial(resume, "adaptive", 100, 5)
    yield "`status` during a run, 20,000 trials stored", status
    for world, link in [("model", LINKS[0]), *(("robot", link) for link in LINKS)]:
        name = f"`evaluate` on the {world}, 20,000 episodes; {link}"
        yield name, functools.partial(evaluate, world, link)
    yield "`study` small.yaml at 5 min, 1 seed", study
    yield "`landscape` crawler, 2 h", landscape
    yield "`report`, 20,000 trials", functools.partial(draw, ["report"], "html")
    for table in ["trials", "episodes"]:
        command = ["export", "--table", table]
        yield f"`export` {table}, 20,000 trials", functools.partial(draw, command, "csv")
    yield "A punctuation of 12 s on 1 executor, and on 8", lambda scale: share(min(scale, 8))
    yield "Virtual colony, 2 episodes", colony


def main() -> None:
    print("| Command, and its size at 1× | 1× | 10× | Ratio | Peak memory, MB |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run("punctuate", "keys", "keys")
        for name, case in cases():
            if sys.argv[1:] and not any(wanted in name for wanted in sys.argv[1:]):
                continue
            usual, tenfold = case(1), case(10)
            print(
                f"| {name} | {usual.seconds:.3g} s | {tenfold.seconds:.3g} s "
                f"| {tenfold.seconds / usual.seconds:.3g} "
                f"| {usual.megabytes:.0f}, {tenfold.megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
