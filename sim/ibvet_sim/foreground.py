"""Running the user's command as if the shell had started it."""

from __future__ import annotations

import signal
import subprocess
import sys
from collections.abc import Sequence
from types import FrameType

ENDING_SIGNALS = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP}
GRACE_SECONDS = 10
CANNOT_EXECUTE, NOT_FOUND = 126, 127


def exit_on_signals() -> None:
    """While the fabric comes up, a signal unwinds the stack so that clean-up runs."""

    def leave(number: int, _: FrameType | None) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        sys.exit(128 + number)

    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, leave)


def run_in_foreground(argv: Sequence[str], env: dict[str, str]) -> int:
    """Returns a shell's exit status. Signals stay blocked, so that none interrupts the clean-up."""
    awaited = {*ENDING_SIGNALS, signal.SIGCHLD, signal.SIGALRM}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        child = subprocess.Popen(
            argv,
            env=env,
            close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask),
        )
    except OSError as error:
        print(f"ibvet-sim: {argv[0]}: {error.strerror}", file=sys.stderr)
        return NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_EXECUTE
    while child.poll() is None:
        received = signal.sigwaitinfo(awaited)
        if received.si_signo == signal.SIGALRM:
            child.kill()
        # A key press has no sender, and the terminal has signalled the command as well.
        elif received.si_signo in ENDING_SIGNALS and received.si_pid:
            child.send_signal(received.si_signo)
        if received.si_signo == signal.SIGTERM:
            signal.alarm(GRACE_SECONDS)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
