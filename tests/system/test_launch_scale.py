"""Starting many agents, through stand-ins for srun and ssh."""

import json

import launch_hub
from probing import hosts

BRIEF = ("--pattern", "ring", "--test", "write_lat", "--format", "json", "-o", "out")


def probe_through(desk, launcher, count):
    with launch_hub.cluster(count, 1, launcher) as (hub, env):
        run = desk.run("probe", hosts(count), *BRIEF, env=env)
    assert run.returncode == 0, run.stdout + run.stderr
    assert len(json.loads(run.stdout)["measurements"]) >= count
    return hub


def test_what_slurm_nodes_receive_grows_in_proportion_to_their_number(desk):
    few, many = (probe_through(desk, "srun", count) for count in (50, 500))
    assert [len(nodes) for nodes in sorted(few.launches)] == [48, 2]
    assert many.received_bytes < 12 * few.received_bytes
