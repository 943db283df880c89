"""Starting many agents, through stand-ins for srun and ssh."""

import json
import os

import launch_hub
from probing import hosts, named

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


def test_agents_behind_more_ssh_commands_than_start_at_once_all_take_part(desk):
    assert len(probe_through(desk, "ssh", 20).launches) == 20


def probe_with_ssh(desk, script, count, *options):
    """Returns the only finding."""
    (desk.dir / desk.write("ssh", f"#!/bin/sh\n{script}\n")).chmod(0o755)
    env = {"PATH": f"{desk.dir}:{os.defpath}"}
    run = desk.run("probe", hosts(count), *options, *BRIEF, env=env)
    (finding,) = json.loads(run.stdout)["findings"]
    return finding


def test_fewer_logins_are_under_way_than_a_jump_host_allows(desk):
    script = "mkdir login.$$; set -- login.*; echo $# >>counts; sleep 0.3; rmdir login.$$"
    probe_with_ssh(desk, script, 24)
    counts = [int(count) for count in (desk.dir / "counts").read_text().split()]
    assert len(counts) == 24 and 1 < max(counts) < 10


def test_dead_hosts_do_not_hold_up_the_others_and_each_gets_its_own_time(desk):
    """More than the first eight start before one is given up, which is then ended."""
    script = "trap 'echo ended >>events; exit' TERM; echo started >>events; sleep 60 & wait"
    finding = probe_with_ssh(desk, script, 64, "--agent-timeout=1s")
    assert len(named(finding)) == 64 and "did not start within 1.0 s" in finding["message"]
    events = (desk.dir / "events").read_text().split()
    assert events.count("started") == events.count("ended") == 64
    assert 8 < events.index("ended") < 64
