"""A command in a fabric: its environment, what it sent, and how it ended."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from ctypes import sizeof
from dataclasses import dataclass
from pathlib import Path

from .errors import SimError
from .layout import WIRE_COUNTS, RunRecord, map_zeroed
from .programs import search_path

PRELOAD_LINK = "preload.so"


class Attachment:
    """Places a command and its children at one port, and counts their MADs."""

    def __init__(self, folder: Path, host_id: str, port_index: int) -> None:
        with tempfile.NamedTemporaryFile(prefix="run-", dir=folder, delete=False) as file:
            self.path = Path(file.name)
            self.record = RunRecord.from_buffer(map_zeroed(file, sizeof(RunRecord)))
        self.record.host, self.record.port = host_id.encode(), port_index

    @property
    def wire(self) -> dict[str, int]:
        return {name: getattr(self.record, name) for name in WIRE_COUNTS}

    def environment(self, extra: dict[str, str] | None = None) -> dict[str, str]:
        env = {**os.environ, "PATH": search_path(), **(extra or {})}
        first = {
            "LD_PRELOAD": str(self.path.with_name(PRELOAD_LINK)),
            # ASan insists on being the first library, but works as the second.
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        for name, value in first.items():
            env[name] = f"{value}:{env[name]}" if env.get(name) else value
        return {**env, "IBVET_SIM_RUN": str(self.path)}


@dataclass
class Run:
    status: int  # minus the signal's number if one ended it
    out: str
    err: str
    seconds: float
    peak_kb: int  # of the largest process that used the fabric; 0 if it was killed
    wire: dict[str, int]


class Process:
    """A command in the background, with its output kept in files."""

    def __init__(
        self, argv: Sequence[str], attachment: Attachment, cwd: Path, env: dict[str, str] | None
    ) -> None:
        self._attachment = attachment
        self._out, self._err = (attachment.path.with_suffix(name) for name in (".out", ".err"))
        self._started = self._ended = time.monotonic()
        with open(self._out, "wb") as out, open(self._err, "wb") as err:
            self._child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=attachment.environment(env),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        # Waiting with a timeout polls, which would blur the time of a short run.
        self._waiter = threading.Thread(target=self._note_end, daemon=True)
        self._waiter.start()

    def _note_end(self) -> None:
        self._child.wait()
        self._ended = time.monotonic()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._waiter.is_alive()

    @property
    def out(self) -> str:
        return self._out.read_bytes().decode(errors="surrogateescape")

    @property
    def err(self) -> str:
        return self._err.read_bytes().decode(errors="surrogateescape")

    @property
    def wire(self) -> dict[str, int]:
        return self._attachment.wire

    def send_signal(self, number: int) -> None:
        """Signals the command and its children, as a terminal does."""
        if self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self._waiter.join()

    def wait_until(self, condition: Callable[[Process], object], timeout: float = 60) -> None:
        """For acting in mid-run: `process.wait_until(lambda p: p.wire["perf"] > 10)`."""
        deadline = time.monotonic() + timeout
        while True:
            hopeless = not self.running or time.monotonic() > deadline
            if condition(self):
                return
            if hopeless:
                raise SimError(f"{self._child.args!r} never got there: {self.err[-500:]}")
            time.sleep(0.002)

    def wait(self, timeout: float = 600) -> Run:
        self._waiter.join(timeout)
        if self.running:
            self.kill()
            raise SimError(f"{self._child.args!r} still ran after {timeout} s: {self.err[-500:]}")
        seconds, peak_kb = self._ended - self._started, self._attachment.record.peak_kb
        return Run(self._child.returncode, self.out, self.err, seconds, peak_kb, self.wire)
