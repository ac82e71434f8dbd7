"""The Dynamics service: from packed arrays, through the model's functions, to packed arrays."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import grpc
import numpy as np

from punctuate.dynamics import Array, Dynamics
from punctuate.v1 import dynamics_pb2

_log = logging.getLogger("punctuate")

# In one reply, which gRPC limits.
_MOST_NUMBERS = 7_500_000

Answer = Callable[[dynamics_pb2.StepRequest], dynamics_pb2.StepReply]


class BadRequest(ValueError):
    """The request, or what a function returned, has the wrong form, or a function has failed."""


class ModelLost(Exception):
    """This server can do no more, though another may."""


def _unpack(name: str, packed: bytes, shape: tuple[int, ...], kind: str = "<f8") -> Array:
    try:
        return np.frombuffer(packed, kind).reshape(shape)
    except ValueError:
        raise BadRequest(f"{name} has {len(packed)} bytes, unlike an array of {shape}") from None


# Every tick of an episode sends the same ones.
@lru_cache(maxsize=8)
def _indices(name: str, packed: bytes, rows: int, count: int) -> Array:
    indices = _unpack(name, packed, (rows,), "<u4").astype(np.intp)
    if indices.max() >= count:
        raise BadRequest(f"{name} names number {indices.max()} of {count}")
    return indices


def call(name: str, function: Callable[..., Array], shape: tuple[int, ...], *given: Any) -> Array:
    """A size of -1 in `shape` allows any."""
    return _shaped(name, function(*given), shape)


def _shaped(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    result = np.asarray(values, "<f8")
    if result.shape == shape:
        return result
    if result.ndim == 1 and shape[1:] in ((1,), (-1,)):
        result = result[:, None]
    if result.ndim != len(shape) or any(n not in (m, -1) for m, n in zip(result.shape, shape)):
        wanted = str(shape).replace("-1", "any")
        raise BadRequest(f"{name} returned an array of shape {result.shape}, and not {wanted}")
    return result


def check_size(model: Dynamics, request: dynamics_pb2.StepRequest) -> tuple[int, int]:
    """Returns the numbers of rows and of measured channels."""
    rows = len(request.sets) // 4
    channels = len(model.observations) or sum(channel.measured for channel in model.state)
    path = len(model.state) if request.want_control and request.ticks > 1 else 0
    if not 0 < rows * (request.ticks + 1) * (channels + path) <= _MOST_NUMBERS:
        raise BadRequest(f"a request needs rows, and can ask for {_MOST_NUMBERS} values at most")
    return rows, channels


class Stream:
    """Functions get copies of arrays, so that they may write to them."""

    def __init__(self, model: Dynamics) -> None:
        self._model = model
        self._sets = np.array([[p.value for p in model.parameters]], float)
        # The latest request's `sets`, and each row's parameters by them.
        self._chosen: tuple[bytes, dict[str, Array]] = b"", {}
        self._measured = np.flatnonzero([channel.measured for channel in model.state])

    def answer(self, request: dynamics_pb2.StepRequest) -> dynamics_pb2.StepReply:
        try:
            # A fit tries parameters at which some rows overflow, and copes with that.
            with np.errstate(all="ignore"):
                return self._compute(request)
        except BadRequest:
            raise
        except Exception as error:
            _log.exception("The model failed")
            raise BadRequest(f"{type(error).__name__}: {error}") from None

    def _compute(self, request: dynamics_pb2.StepRequest) -> dynamics_pb2.StepReply:
        model, ticks = self._model, request.ticks
        rows, channels = check_size(model, request)
        if (request.seeds or request.want_control) and not model.has_episodes:
            raise BadRequest("the model has no episodes: it needs ticks=, start= and reward=")
        ahead = model.rollout is not None and ticks > 1 and not request.offsets
        if request.want_control and ticks > 1 and not ahead:
            raise BadRequest("want_control allows one tick at most")
        state = self._starts(request, rows)
        parameters = self._parameters(request, rows)
        commands, sequences = self._commands(request, rows)
        if ahead:
            return self._roll_out(request, state, commands.take(sequences, 1), parameters)
        offsets = _unpack("offsets", request.offsets, state.shape) if request.offsets else None

        measured = np.empty((ticks + 1 if request.want_measured else 0, rows, channels), "<f8")
        rewards = done = np.zeros(rows, "<f8")
        for tick in range(ticks + 1):
            if request.want_measured:
                measured[tick] = self._measure(state)
            if tick == ticks:
                break
            before, command = state, commands[tick].take(sequences, 0)
            after = model.step(state.copy(), command, dict(parameters))
            if model.scored_step:
                after, rewards, done = after
            state = _shaped("step", after, state.shape)
            if offsets is not None:
                state = state + offsets
            if request.want_control and model.reward is not None:
                given = before.copy(), commands[tick].take(sequences, 0), state.copy()
                rewards = model.reward(*given)
        reply = dynamics_pb2.StepReply(states=state.tobytes(), measured=measured.tobytes())
        if request.want_control:
            reply.rewards = _shaped("reward", rewards, (rows,)).tobytes()
            reply.inputs = self._sense(state).tobytes()
            if model.done is not None:
                done = model.done(state.copy())
            reply.done = _shaped("done", done, (rows,)).tobytes()
        return reply

    def _roll_out(
        self,
        request: dynamics_pb2.StepRequest,
        state: Array,
        commands: Array,
        parameters: Mapping[str, Array],
    ) -> dynamics_pb2.StepReply:
        model, (rows, size) = self._model, state.shape
        assert model.rollout is not None
        given = state.copy(), commands.copy(), dict(parameters)
        path = call("rollout", model.rollout, (request.ticks, rows, size), *given)
        # Every tick's rows go through the other functions as one batch.
        states = np.concatenate([state, path.reshape(-1, size)])
        reply = dynamics_pb2.StepReply(states=path[-1].tobytes())
        if request.want_measured:
            reply.measured = self._measure(states).tobytes()
        if request.want_control and model.reward is not None:
            shape = (request.ticks * rows,)
            reply.path = path.tobytes()
            reply.inputs = self._sense(path[-1]).tobytes()
            done = np.zeros(shape) if model.done is None else model.done(states[rows:].copy())
            reply.done = _shaped("done", done, shape).tobytes()
            steps = states[:-rows].copy(), commands.reshape(*shape, -1), states[rows:]
            reply.rewards = call("reward", model.reward, shape, *steps).tobytes()
        return reply

    def _starts(self, request: dynamics_pb2.StepRequest, rows: int) -> Array:
        start, size = self._model.start, len(self._model.state)
        if start is None or len(request.seeds) != rows:
            return _unpack("states", request.states, (rows, size))
        # Most rows share a few seeds, and a generator costs as much as a hundred ticks of a row.
        seeds, places = np.unique(np.array(request.seeds[:], np.uint64), return_inverse=True)
        starts = np.empty((len(seeds), size))
        for row, seed in enumerate(seeds.tolist()):
            starts[row] = call("start", start, (size,), np.random.default_rng(seed))
        return starts[places]

    def _parameters(self, request: dynamics_pb2.StepRequest, rows: int) -> dict[str, Array]:
        parameters, sets = self._model.parameters, request.sets
        if not parameters:
            return {}
        if packed := request.parameter_sets:
            self._sets = _unpack("parameter_sets", packed, (-1, len(parameters)))
        if packed or sets != self._chosen[0]:
            values = self._sets.T.take(_indices("sets", sets, rows, len(self._sets)), 1)
            # Every tick shares them.
            values.flags.writeable = False
            self._chosen = sets, {each.name: row for each, row in zip(parameters, values)}
        return self._chosen[1]

    def _commands(self, request: dynamics_pb2.StepRequest, rows: int) -> tuple[Array, Array]:
        ticks, size = request.ticks, len(self._model.commands)
        if ticks * size == 0 or not request.sequences:
            return _unpack("commands", request.commands, (ticks, rows, size)), np.arange(rows)
        commands = _unpack("commands", request.commands, (ticks, -1, size))
        return commands, _indices("sequences", request.sequences, rows, commands.shape[1])

    def _measure(self, state: Array) -> Array:
        model = self._model
        if model.observe is not None:
            shape = len(state), len(model.observations)
            return call("observe", model.observe, shape, state.copy())
        return state if len(self._measured) == state.shape[1] else state[:, self._measured]

    def _sense(self, state: Array) -> Array:
        if self._model.sense is None:
            return self._measure(state)
        return call("sense", self._model.sense, (len(state), -1), state.copy())


class DynamicsService:
    def __init__(self, model: Dynamics, new_stream: Callable[[], Answer] | None = None) -> None:
        self._model = model
        self._new_stream = new_stream or self._stream_in_this_process
        self._description = model.describe()
        # The model's functions need not be thread-safe.
        self.lock = threading.Lock()

    def handler(self) -> Any:
        methods = {
            "Describe": grpc.unary_unary_rpc_method_handler(
                lambda request, context: self._description,
                response_serializer=dynamics_pb2.DynamicsDescription.SerializeToString,
            ),
            "Step": grpc.stream_stream_rpc_method_handler(
                self._step,
                dynamics_pb2.StepRequest.FromString,
                dynamics_pb2.StepReply.SerializeToString,
            ),
        }
        return grpc.method_handlers_generic_handler("punctuate.v1.Dynamics", methods)

    def _step(
        self, requests: Iterator[dynamics_pb2.StepRequest], context: Any
    ) -> Iterator[dynamics_pb2.StepReply]:
        answer = self._new_stream()
        for request in requests:
            try:
                reply = answer(request)
            except BadRequest as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))
            except ModelLost as error:
                context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
            yield reply

    def _stream_in_this_process(self) -> Answer:
        stream = Stream(self._model)

        def answer(request: dynamics_pb2.StepRequest) -> dynamics_pb2.StepReply:
            with self.lock:
                return stream.answer(request)

        return answer
