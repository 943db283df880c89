"""An OpenSM process, kept apart from the machine's own OpenSM settings and files."""

from __future__ import annotations

import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from .errors import SimError
from .programs import daemon_command

SETTLED = ("SUBNET UP", "Entering STANDBY")


class OpenSM:
    def __init__(
        self, folder: Path, env: dict[str, str], args: Sequence[str], config: str, patience: float
    ) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="opensm-", dir=folder))
        self._log = self.dir / "log"
        self._patience = patience
        # Without periodic sweeps, a planted fault stays until something asks for a sweep.
        (self.dir / "conf").write_text(
            "sweep_interval 0\nforce_log_flush TRUE\nlog_file log\n"
            "partition_config_file partitions\nqos_policy_file qos\nprefix_routes_file routes\n"
            f"{config}\n"
        )
        self._log.touch()
        with open(self.dir / "output", "wb") as output:
            self.process = subprocess.Popen(
                [*daemon_command("opensm"), "--config", "conf", *args],
                cwd=self.dir,
                env={**env, "OSM_CACHE_DIR": str(self.dir), "OSM_TMP_DIR": str(self.dir)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def wait_until_settled(self, log_offset: int = 0) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            ended = self.process.poll() is not None
            log = self._log.read_bytes()[log_offset:].decode(errors="replace")
            if any(sign in log for sign in SETTLED):
                return
            if ended or time.monotonic() > deadline:
                said = log or (self.dir / "output").read_text(errors="replace")
                last_words = said.strip().splitlines()[-3:]
                raise SimError("\n".join(["OpenSM did not bring the subnet up", *last_words]))
            time.sleep(0.01)

    def sweep(self) -> None:
        """Has a master look at the whole fabric again, and waits until it has."""
        log_offset = self._log.stat().st_size
        self.process.send_signal(signal.SIGHUP)
        self.wait_until_settled(log_offset)

    def freeze(self) -> None:
        """Its port goes on claiming to have a subnet manager, which no longer answers."""
        self.process.send_signal(signal.SIGSTOP)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
