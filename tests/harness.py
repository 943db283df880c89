"""Runs ibvet in a simulated fabric and reads what it wrote."""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path

from built import IBVET

# AddressSanitizer, LeakSanitizer, UndefinedBehaviorSanitizer, and GLib's failed preconditions.
DEFECT = re.compile(r"\w+Sanitizer|runtime error:|CRITICAL \*\*")
TIMEOUT = 120


@dataclass
class Result:
    status: int
    report: dict
    wire: dict
    err: str
    folder: Path

    @property
    def alarms(self):
        """Warnings and errors, in ibvet's order."""
        return [finding for finding in self.report["findings"] if finding["severity"] != "info"]

    def csv(self, name):
        with open(self.folder / f"{name}.csv", newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


def checked(run):
    assert not DEFECT.search(run.err), run.err
    return run


def run_ibvet(fabric, *args, timeout=TIMEOUT, **options):
    """Runs ibvet with just these arguments. Its default output folder is inside the fabric's."""
    env = {"XDG_STATE_HOME": str(fabric.dir / "state"), **options.pop("env", {})}
    return checked(fabric.run(IBVET, *args, timeout=timeout, env=env, **options))


def start_ibvet(fabric, *args, **options):
    """Starts `ibvet ARGS --format json -o out` in the background, for finish_ibvet()."""
    return fabric.start(IBVET, *args, "--format", "json", "-o", "out", **options)


def finish_ibvet(fabric, process, timeout=TIMEOUT):
    run = checked(process.wait(timeout))
    assert run.out, f"no report; exit status {run.status}: {run.err}"
    return Result(run.status, json.loads(run.out), run.wire, run.err, fabric.dir / "out")


def ibvet(fabric, *args, timeout=TIMEOUT, **options):
    """Runs `ibvet ARGS --format json -o out` to its end."""
    return finish_ibvet(fabric, start_ibvet(fabric, *args, **options), timeout)


def ends_of(finding):
    return {(end["description"], end["port"]) for end in finding["ends"]}
