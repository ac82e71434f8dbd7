"""Those who look in on a run, well behaved or not. Each has a connection of its own."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import grpc
from processes import PATIENCE, require
from punctuate import rpc
from punctuate.v1.learner_pb2 import PageRequest

_WATCH = "/punctuate.v1.Learner/Watch"
_HEALTH = "/grpc.health.v1.Health/Watch"
# With so small a window, the server's writes to one that never reads soon block.
_OPTIONS = rpc.OPTIONS + [
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 256),
]


class Visitors:
    def __init__(self, learner: str, executor: str, dashboard_port: int, keys: Path) -> None:
        self._learner, self._executor = learner, executor
        self._dashboard = ("127.0.0.1", dashboard_port)
        pems = [(keys / f"{name}.pem").read_bytes() for name in ("ca", "key", "cert")]
        self._credentials = grpc.ssl_channel_credentials(*pems)
        self.connections = 0

    def _connect(self, address: str, stay: ExitStack) -> Any:
        self.connections += 1
        return stay.enter_context(grpc.secure_channel(address, self._credentials, _OPTIONS))

    def _stream(self, address: str, method: str, stay: ExitStack) -> Any:
        replies = self._connect(address, stay).unary_stream(method)(b"")
        # A stream that nothing refers to is cancelled.
        stay.callback(lambda: replies)
        next(replies)
        return replies

    def _fetch(self, path: str, stay: ExitStack) -> HTTPConnection:
        self.connections += 1
        browser = HTTPConnection(*self._dashboard, timeout=PATIENCE)
        stay.callback(browser.close)
        browser.request("GET", path)
        return browser

    @contextmanager
    def deaf(self) -> Iterator[None]:
        """Watchers of both services that read once, and never again."""
        with ExitStack() as stay:
            self._stream(self._learner, _WATCH, stay)
            self._stream(self._learner, _HEALTH, stay)
            self._stream(self._executor, _HEALTH, stay)
            yield

    def come_and_go(self) -> None:
        with ExitStack() as stay:
            stay.enter_context(self.deaf())
            self._fetch("/", stay)
            self._fetch("/state", stay).close()
            stay.enter_context(socket.create_connection(self._dashboard))
            watchers = [self._stream(self._learner, _WATCH, stay) for _ in range(3)]
            self._connect(self._executor, stay).unary_unary("/punctuate.v1.Executor/Describe")(b"")
            page = PageRequest(page_size=100).SerializeToString()
            self._connect(self._learner, stay).unary_unary("/punctuate.v1.Learner/ListTrials")(page)
            for path in ("/", "/state?history", "/state?soon"):
                reply = self._fetch(path, stay).getresponse()
                require(reply.status == 200 and reply.read(), f"{path} gave {reply.status}")
            self._fetch("/replay?trial=1&episode=0", stay).getresponse().read()
            for watcher in watchers:
                next(watcher)
