"""Runs `ibvet probe` with simulated agents."""

import json
import shlex

from harness import Result
from sim_agents import AGENTS

# Runs ibvet in a simulated fabric as a user who cannot send MADs.
WITHOUT_ACCESS = "env", "-u", "LD_PRELOAD"


def launcher(*options):
    return "--launcher", shlex.join(map(str, [AGENTS, *options])) + " {hosts}"


def hosts(count):
    return f"node[00001-{count:05}]"


def probe(desk, count, *args, agents=(), endpoints=None):
    """On `count` hosts around one ideal switch."""
    run = desk.run(
        "probe",
        *(endpoints or [hosts(count)]),
        *launcher("--ideal", count, *agents),
        *args,
        *("--format", "json", "-o", "out"),
    )
    assert run.stdout, run.stderr
    return Result(run.returncode, json.loads(run.stdout), {}, run.stderr, desk.dir / "out")


def measured(result, test="write_bw", retest=0):
    return [m for m in result.report["measurements"] if (m["test"], m["retest"]) == (test, retest)]


def named(finding):
    return [end["description"] for end in finding["ends"]]


def blamed(result):
    return [(finding["check"], *named(finding)) for finding in result.alarms]
