"""A server in the test's own process, which is correct until the test spoils a part of it."""

import dataclasses
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import punctuate
from punctuate import rpc
from punctuate.journal import Journal
from punctuate.service import ExecutorService
from punctuate.v1.executor_pb2 import RunReply

WORLD = punctuate.World(
    "test",
    punctuate.Vector(2),
    episode_seconds=1,
    simulated=True,
    measurements=[punctuate.Measurement("x")],
    trace_channels=["a", "b"],
    parameters=[punctuate.Parameter("gain", 1, 0, 3)],
)
REAL = dataclasses.replace(WORLD, simulated=False, parameters=())


def play(trial):
    score = trial.parameters.get("gain", 1) * sum(trial.vector) + random.Random(trial.seed).random()
    return punctuate.Result(score, {"x": 0}, [[1, 2]], seconds=1)


class Rogue(ExecutorService):
    def __init__(self, test, world=WORLD, function=play, options=rpc.OPTIONS):
        super().__init__(world)
        self.ended = threading.Event()
        self._server = grpc.server(ThreadPoolExecutor(16), [self.handler()], options=options)
        self.address = "{}:{}".format(*rpc.add_port(self._server, "0", None))
        self._server.start()
        threading.Thread(target=self._work, args=[function], daemon=True).start()
        test.addCleanup(lambda: (self.ended.set(), self._server.stop(0).wait()))

    def spoil_request(self, request):
        pass

    # If set, it is given each call's events, and changes them in place.
    spoil_events = None

    def _work(self, function):
        journal = Journal("")
        while True:
            self.jobs.get().run(function, journal)

    def _run(self, request, context):
        self.spoil_request(request)
        replies = super()._run(request, context)
        if self.spoil_events is None:
            yield from replies
        elif events := [event for reply in replies for event in reply.events]:
            self.spoil_events(events)
            yield RunReply(events=events)
