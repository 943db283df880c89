"""Measures what a default probe costs the controller and the hosts' input as a cluster grows."""

import argparse
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import launch_hub
from built import IBVET

RAILS = 8


def own_cpu_seconds(pid: int) -> float:
    """Of a process that has exited but is not yet reaped, without its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_probe(count: int, env: dict[str, str]) -> tuple[float, float]:
    """Returns the controller's CPU seconds and its peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        # The one process that plays all hosts is slower than they would be.
        argv = [str(IBVET), "probe", f"node[00001-{count:05}]", "--agent-timeout=2m", "--quiet"]
        probe = subprocess.Popen([*argv, "-o", folder], env=env, stdout=subprocess.DEVNULL)
        os.waitid(os.P_PID, probe.pid, os.WEXITED | os.WNOWAIT)
        seconds = own_cpu_seconds(probe.pid)
        _, probe.returncode, usage = os.wait4(probe.pid, 0)
    if probe.returncode:
        raise SystemExit(f"the probe of {count} hosts did not pass")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def bench(launcher: str, counts: list[int]) -> None:
    received = []
    for count in counts:
        with launch_hub.cluster(count, RAILS, launcher) as (hub, env):
            seconds, megabytes = run_probe(count, env)
        received.append(hub.received_bytes)
        print(
            f"{launcher:<10}{count:>6}{len(hub.launches):>11}{received[-1] / 1e6:>13.1f}"
            f"{received[-1] / received[0]:>7.1f}{seconds:>8.1f}{megabytes:>9.0f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench launch", description=__doc__)
    parser.add_argument("hosts", nargs="*", type=int, default=[200, 2000], help="(200 2000)")
    parser.add_argument("--launcher", choices=("srun", "ssh"), help="by default both")
    args = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print(f"Simulated hosts of {RAILS} adapters. CPU and memory are the controller's own.")
    print("launcher   hosts  launchers  MB received  ratio   CPU s  peak MB")
    for launcher in [args.launcher] if args.launcher else ["srun", "ssh"]:
        bench(launcher, args.hosts)


if __name__ == "__main__":
    main()
