"""The ibsim process and its console."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import threading
from pathlib import Path

from .errors import SimError
from .netfile import LAST_UNICAST_LID, format_topology
from .programs import daemon_command
from .topology import Topology

LONGEST_LINE = 126
PROMPT = "sim> "
END_MARK = "#end"
REFUSAL = re.compile(
    r"not found|unknown - skipped|bad |does not match|can't|cannot|missing|is not |must be|# no "
)


class Ibsim:
    def __init__(self, folder: Path, topology: Topology) -> None:
        (folder / "ibsim.net").write_text(format_topology(topology, for_ibsim=True))
        limits = {
            "-N": len(topology.nodes),
            "-S": sum(node.is_switch for node in topology.nodes) + 1,
            "-P": sum(node.ports + 1 for node in topology.nodes),
            "-L": LAST_UNICAST_LID + 1,
        }
        options = [f"{option}{limit}" for option, limit in limits.items()]
        self._log = folder / "ibsim.log"
        self._console_lock = threading.Lock()
        with open(self._log, "wb") as log:
            self._process = subprocess.Popen(
                [*daemon_command("ibsim"), "--start", "--Ignoredups", *options, "ibsim.net"],
                cwd=folder,
                env={"IBSIM_SOCKNAME": folder.name},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        self._exchange("")

    def stop(self) -> None:
        with self._process:
            self._process.kill()

    def command(self, line: str) -> str:
        if len(line.encode()) > LONGEST_LINE or "\n" in line:
            raise SimError(f"an ibsim command is one line of at most {LONGEST_LINE} bytes")
        answer = self._exchange(line)
        if REFUSAL.search(answer):
            raise SimError(f"ibsim refused {line!r}: {answer.lstrip('# ')}")
        return answer

    def _exchange(self, line: str) -> str:
        """ibsim echoes comments, so one after the command marks the end of its answer."""
        assert self._process.stdin and self._process.stdout
        answer, end = bytearray(), (END_MARK + PROMPT).encode()
        with self._console_lock:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n{END_MARK}\n".encode())
            while not answer.endswith(end):
                chunk = os.read(self._process.stdout.fileno(), 65536)
                if not chunk:
                    last_words = self._log.read_text(errors="replace").splitlines()[-2:]
                    raise SimError("\n".join(["ibsim ended", *last_words]))
                answer += chunk
        return answer[: -len(end)].decode(errors="replace").replace(PROMPT, "").strip()
