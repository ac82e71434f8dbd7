"""The built programs and Python servers, as a user starts them."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Process:
    def __init__(self, command, folder):
        self._logs = tempfile.mkdtemp(dir=folder)
        with open(f"{self._logs}/out", "w") as out, open(f"{self._logs}/err", "w") as err:
            self.popen = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=out, stderr=err
            )

    @property
    def out(self):
        return Path(self._logs, "out").read_text()

    @property
    def err(self):
        return Path(self._logs, "err").read_text()

    @property
    def address(self):
        return self.await_log(r"listening on ([0-9.:]+)[,;]")[1]

    def await_log(self, pattern):
        eventually(lambda: re.search(pattern, self.err) or self.popen.poll() is not None)
        assert (match := re.search(pattern, self.err)), self.err
        return match

    def wait(self, typed=""):
        self.popen.communicate(typed.encode(), timeout=120)
        return self.popen.returncode

    def summary(self):
        assert self.wait() == 0, self.err
        return json.loads(self.out)

    def kill(self):
        self.popen.kill()
        self.popen.wait()
        self.popen.stdin.close()


class Programs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "task.yaml").write_text("task: test\n")

    def start(self, *command):
        process = Process([str(word) for word in command], self.folder)
        self.addCleanup(process.kill)
        return process

    def serve(self, program, *flags, listen="0"):
        """`program` defines `world` and `run`."""
        text = "from punctuate import *\n" + textwrap.dedent(program) + "\nmain(world, run)"
        return self.start(sys.executable, "-c", text, "--listen", listen, *flags)

    def learn(self, *flags, run="run", experiment="task.yaml"):
        return self.start(
            "punctuate", "learn", experiment, "--run", run, "--listen", "0", "--json", *flags
        )

    def resume(self, *flags):
        return self.start("punctuate", "resume", "run", "--listen", "0", "--json", *flags)

    def follow(self, name, begin="", end=None):
        """Writes the files of a stretch of a page, runs its commands, and returns their output."""
        page = (SOURCE / "docs" / name).read_text()
        page = page[slice(page.index(begin), end and page.index(end))]
        for port in ("7421", "7431"):
            # Bound and not listening, so that no other test is given it meanwhile.
            held = self.enterContext(socket.socket())
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind(("127.0.0.1", 0))
            page = page.replace(port, str(held.getsockname()[1]))
        printed = ""
        blocks = re.findall(r"^```(\w+)\n(.*?)```", page, re.DOTALL | re.MULTILINE)
        for language, block in blocks:
            if language != "sh":
                (self.folder / block.split()[1]).write_text(block)
                continue
            for line in block.splitlines():
                process = self.start("bash", "-c", "exec " + line.rstrip("&"))
                if line.endswith("&"):
                    process.await_log("listening")
                else:
                    self.assertEqual(process.wait(), 0, process.out + process.err)
                    printed += process.out
        return printed

    def assert_fails(self, process, status, message):
        self.assertEqual(process.wait(), status, process.err)
        self.assertIn(message, process.err)
