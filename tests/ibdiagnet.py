"""Runs `ibvet ibdiagnet` and reads its output as operators' scripts do."""

import csv
import re
import signal
from dataclasses import dataclass
from pathlib import Path

from built import IBVET
from harness import checked, run_ibvet

BRIEFLY = ("--pm_pause_time", "0.05")
IMPATIENTLY = ("--mads_timeout", "100", "--mads_retries", "1")


def port_number(row):
    return int(row.get("PortNum") or row.get("PortNumber") or row["LocalPortNum"])


@dataclass
class Diagnosis:
    out: str
    wire: dict
    folder: Path

    def path(self, suffix):
        return self.folder / f"ibdiagnet2.{suffix}"

    def text(self, suffix):
        return self.path(suffix).read_text()

    @property
    def suffixes(self):
        return {path.name.removeprefix("ibdiagnet2.") for path in self.folder.iterdir()}

    @property
    def summary(self):
        """The warnings and errors of each stage."""
        rows = re.findall(r"(?m)^-I- (.{35}) (\d+) +(\d+)", self.out.split("\nSummary\n")[1])
        return {stage.strip(): (int(warnings), int(errors)) for stage, warnings, errors in rows}

    @property
    def alarms(self):
        return {stage: counts for stage, counts in self.summary.items() if any(counts)}

    @property
    def sections(self):
        found = re.findall(r"(?ms)^START_(\S+)\n(.*?)^END_\1$", self.text("db_csv"))
        return {name: list(csv.DictReader(body.splitlines())) for name, body in found}

    def events(self, section):
        return [row["EventName"] for row in self.sections[section]]

    def rows(self, section, node, port=None):
        """Those about a node, or one of its ports."""
        return [
            row
            for row in self.sections[section]
            if int(row.get("NodeGUID") or row["NodeGuid"], 16) == node.guid
            and (port is None or port == port_number(row))
        ]


def diagnose(fabric, *flags, **options):
    """A run that must complete. Later flags win over the folder and the short pause."""
    run = run_ibvet(fabric, "ibdiagnet", "-o", "out", *BRIEFLY, *flags, **options)
    # Progress is shown after two seconds, which any run may take on a busy machine.
    assert (run.status, re.sub(r"(?m)^scanning: .*\n", "", run.err)) == (0, "")
    return Diagnosis(run.out, run.wire, fabric.dir / "out")


def start_pause(fabric, *flags):
    """Returns once the first sample is taken. The pause lasts until a signal ends it."""
    process = fabric.start(IBVET, "ibdiagnet", "-o", "out", "--pm_pause_time", "3600", *flags)
    process.wait_until(lambda process: "Going to sleep" in process.out)
    return process


def end_pause(fabric, process):
    process.send_signal(signal.SIGINT)
    run = checked(process.wait())
    assert run.status == 3 and "interrupted" in run.err
    return Diagnosis(run.out, run.wire, fabric.dir / "out")
