"""Runs ibvet on files alone, and writes the dumps and plans for it."""

import json
import subprocess
from pathlib import Path

from built import IBVET
from harness import DEFECT, TIMEOUT, Result
from ibvet_sim import format_topology

# One small fabric in each format. The fuzzers start from the same files.
SAMPLES = Path(__file__).parent / "fuzz" / "seeds"
HEADER = "StartDevice,StartPort,EndDevice,EndPort"


def sample(kind):
    return (SAMPLES / kind / "sample").read_text()


def cables(topology):
    """Each once, as (name, port, name, port)."""
    return [
        (node.name, port, link.peer.name, link.peer_port)
        for node in topology.nodes
        for port, link in node.links.items()
        if node.guid < link.peer.guid
    ]


def csv_plan(rows, header=HEADER):
    return "".join(f"{','.join(map(str, row))}\n" for row in [(header,), *rows])


def dump(topology):
    """In ibnetdiscover's format, with the LIDs that a subnet manager would give."""
    ends = [(node, port) for node in topology.nodes for port in node.end_ports]
    for lid, (node, port) in enumerate(ends, 1):
        node.lids[port] = lid
    return format_topology(topology)


def replug(topology, node, moves):
    """Moves the plugs of one node, as {old port: new port}."""
    links = {old: topology[node].link(old) for old in moves}
    for old in moves:
        topology.cut(node, old)
    for old, (peer, peer_port, rate) in links.items():
        topology.connect(node, moves[old], peer, peer_port, str(rate))


class Desk:
    """A folder with no fabric behind it."""

    def __init__(self, folder):
        self.dir = folder

    def write(self, name, content):
        (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *args, under=(), **options):
        argv = [*under, IBVET, *args]
        run = subprocess.run(
            argv, cwd=self.dir, capture_output=True, text=True, timeout=TIMEOUT, **options
        )
        assert not DEFECT.search(run.stderr), run.stderr
        return run

    def _scan(self, text, plans, options):
        args = ["--from", self.write("dump", text), *options]
        for number, plan in enumerate(plans, 1):
            args += ["--plan", self.write(f"plan{number}", plan)]
        return self.run("scan", *args, "--format", "json", "-o", "out")

    def scan(self, text, *plans, options=()):
        """Checks a dump, in the file "dump", against plans in "plan1" and up."""
        run = self._scan(text, plans, options)
        assert run.stdout, run.stderr
        return Result(run.returncode, json.loads(run.stdout), {}, run.stderr, self.dir / "out")

    def refusal(self, text, *plans, options=()):
        run = self._scan(text, plans, options)
        assert (run.returncode, run.stdout) == (3, ""), run.stderr
        return run.stderr
