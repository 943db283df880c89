"""Finding the programs that a fabric is made of, and keeping them from outliving it."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .errors import SimError

PACKAGES = {
    "ibsim": "ibsim-utils",
    "opensm": "opensm",
    "ibportstate": "infiniband-diags",
    "setpriv": "util-linux",
}


def search_path() -> str:
    """PATH, and the folder in which distributions keep InfiniBand tools away from other users."""
    path = os.environ.get("PATH", os.defpath)
    return path if "/usr/sbin" in path.split(":") else f"{path}:/usr/sbin"


def find_program(name: str) -> str:
    found = shutil.which(name, path=search_path())
    if not found:
        raise SimError(f"{name} is not installed; it is in the package {PACKAGES[name]}")
    return os.path.abspath(found)


def daemon_command(name: str) -> list[str]:
    """Starts a program so that it ends with the calling thread, even after SIGKILL."""
    program = find_program(name)
    return [find_program("setpriv"), "--pdeathsig", "KILL", program]


def find_preload() -> Path:
    # Not resolved: in a build tree the package is a link to the sources.
    preload = Path(__file__).absolute().parent.with_name("ibvet-sim-preload.so")
    if not preload.exists():
        raise SimError(f"{preload} is missing; use ibvet_sim from a built or installed lib/ibvet")
    return preload
