"""Processes that share the rows of a model's batches."""

import logging
import multiprocessing
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

import numpy as np

from punctuate.dynamics import Dynamics
from punctuate.dynamics_service import Answer, BadRequest, ModelLost, Stream, check_size
from punctuate.v1.dynamics_pb2 import StepReply, StepRequest

_log = logging.getLogger("punctuate")

# Batches are cut at multiples of this, so that vector instructions treat a row as they did uncut.
_ROWS = 16
# Sending a piece to a process costs about this much.
_PIECE_SECONDS = 2e-4


def _work(model: Dynamics, pipe: Connection, inherited: list[Connection]) -> None:
    # With these closed, the pipe ends when the server does, even if that is killed.
    for end in inherited:
        end.close()
    with suppress(EOFError, OSError, KeyboardInterrupt):
        while True:
            request = StepRequest.FromString(pipe.recv_bytes())
            try:
                pipe.send(Stream(model).answer(request).SerializeToString())
            except BadRequest as error:
                pipe.send(error)


class Workers:
    """Make it before any gRPC object, which would not survive the fork."""

    def __init__(self, model: Dynamics, count: int) -> None:
        self._model = model
        self._count = count
        # None, once every process has been lost.
        self._idle: queue.SimpleQueue[Connection | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(count)
        # A model's functions cannot be pickled, so the processes must inherit them.
        context = multiprocessing.get_context("fork")
        pipes: list[Connection] = []
        for _ in range(count):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            context.Process(target=_work, args=(model, theirs, pipes), daemon=True).start()
            theirs.close()
            self._idle.put(ours)

    def stream(self) -> Answer:
        parameter_sets = b""

        def answer(request: StepRequest) -> StepReply:
            nonlocal parameter_sets
            check_size(self._model, request)
            request.parameter_sets = parameter_sets = request.parameter_sets or parameter_sets
            return _joined(request, list(self._threads.map(self._ask, self._pieces(request))))

        return answer

    def _ask(self, request: StepRequest) -> StepReply:
        while (pipe := self._idle.get()) is not None:
            try:
                pipe.send_bytes(request.SerializeToString())
                reply = pipe.recv()
            except (EOFError, OSError):
                with self._lock:
                    self._count -= 1
                    _log.error("A worker has died, and %d are left", self._count)
                    if self._count == 0:
                        self._idle.put(None)
                continue
            self._idle.put(pipe)
            if isinstance(reply, BadRequest):
                raise reply
            return StepReply.FromString(reply)
        self._idle.put(None)
        raise ModelLost("every worker has died")

    def _pieces(self, request: StepRequest) -> list[StepRequest]:
        model, rows = self._model, len(request.sets) // 4
        blocks = rows // _ROWS
        count = min(self._count, blocks)
        if model.compute_seconds > 0:
            count = min(count, int(model.compute_seconds * rows * request.ticks / _PIECE_SECONDS))
        # The bytes that each row has of each array, or 0 where it is left out.
        state = 8 * len(model.state)
        widths = {"sets": 4, "sequences": 4, "states": state, "offsets": state}
        arrays = {name: packed for name in widths if (packed := getattr(request, name))}
        commands = np.frombuffer(request.commands, np.uint8)
        shape = request.ticks, rows, 8 * len(model.commands)
        # A request of the wrong form goes whole, so that its refusal has its own sizes.
        if (
            count < 2
            or any(len(packed) != rows * widths[name] for name, packed in arrays.items())
            or len(request.seeds) not in (0, rows)
            or (not request.sequences and commands.size != np.prod(shape))
        ):
            return [request]
        cuts = [blocks * i // count * _ROWS for i in range(count)] + [rows]
        pieces = []
        for first, end in zip(cuts, cuts[1:]):
            own = commands if request.sequences else commands.reshape(shape)[:, first:end]
            piece = StepRequest(
                parameter_sets=request.parameter_sets,
                seeds=request.seeds[first:end],
                ticks=request.ticks,
                commands=own.tobytes(),
                want_measured=request.want_measured,
                want_control=request.want_control,
            )
            for name, packed in arrays.items():
                setattr(piece, name, packed[slice(first * widths[name], end * widths[name])])
            pieces.append(piece)
        return pieces


def _joined(request: StepRequest, replies: list[StepReply]) -> StepReply:
    if len(replies) == 1:
        return replies[0]
    whole = StepReply()
    steps = max(request.ticks, 1)
    # Each array has all the rows at one tick, and then at the next.
    ticks = dict(
        states=1, inputs=1, rewards=steps, done=steps, path=steps, measured=request.ticks + 1
    )
    for name, count in ticks.items():
        parts = [np.frombuffer(getattr(reply, name), "<f8") for reply in replies]
        by_tick = [part.reshape(count, len(part) // count) for part in parts]
        setattr(whole, name, np.hstack(by_tick).tobytes())
    return whole
