"""`ibvet probe` inside a job of a real Slurm, whose nodes are all this machine."""

import json
import re
import shlex
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
import slurm
import stand_in_agent
from built import IBVET, SIM_LIBRARY
from harness import DEFECT, TIMEOUT


A, B, C, D = NODES = [f"node{number:05}" for number in range(1, 5)]
IMPATIENT = "--agent-timeout=5s"


@pytest.fixture(scope="module")
def cluster():
    with slurm.cluster(NODES) as started:
        yield started


@pytest.fixture
def job(cluster):
    with cluster.job() as started:
        yield started


def stand_in(folder, *faults):
    """The options that start it. Its path has a blank, which srun must keep."""
    version = subprocess.check_output([IBVET, "--version"], text=True).split()[1]
    assert len(stand_in_agent.hello(A, version)) > 2048
    words = [
        "env",
        f"PYTHONPATH={SIM_LIBRARY}",
        sys.executable,
        stand_in_agent.__file__,
        version,
        *faults,
    ]
    path = folder / "stand in"
    path.write_text(f'#!/bin/sh\n[ "$*" = agent ] && exec {shlex.join(words)}\n')
    path.chmod(0o755)
    return "--agent-path", path


def start_probe(job, folder, *args):
    argv = [IBVET, "probe", *args, "--format", "json", "-o", folder / "out"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(argv, env=job.env, text=True, **pipes)


def assert_no_task_stays(job):
    slurm.wait_until(lambda: not job.tasks(), job.tasks)


def probe(job, folder, *args, steps=1):
    """Returns the exit status and the report, if so many steps ran and nothing is left."""
    process = start_probe(job, folder, *args)
    try:
        out, err = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    assert out and not DEFECT.search(err), err
    assert_no_task_stays(job)
    assert job.steps_so_far() == steps
    return process.returncode, json.loads(out)


def only_finding(report):
    """Its hosts and its message."""
    (finding,) = report["findings"]
    return sorted({end["name"].split("/")[0] for end in finding["ends"]}), finding["message"]


def measured_pairs(report):
    hosts = {endpoint["endpoint"]: endpoint["host"] for endpoint in report["endpoints"]}
    return {
        tuple(sorted((hosts[each["from"]], hosts[each["to"]])))
        for each in report["measurements"]
        if each["status"] == "ok"
    }


@pytest.mark.skipif(any(Path("/sys/class/infiniband").glob("*")), reason="would use real adapters")
def test_real_agents_greet_from_every_node(job, tmp_path):
    status, report = probe(job, tmp_path)
    assert (status, only_finding(report)) == (2, (NODES, "4 endpoints have no RDMA device"))


def test_all_pairs_of_the_job(job, tmp_path):
    status, report = probe(job, tmp_path, *stand_in(tmp_path))
    assert (status, report["findings"]) == (0, [])
    assert len(report["endpoints"]) == len(NODES) * stand_in_agent.RAILS
    assert measured_pairs(report) == set(combinations(NODES, 2))


def test_some_nodes_of_the_job(job, tmp_path):
    status, report = probe(job, tmp_path, B, D, *stand_in(tmp_path))
    assert (status, measured_pairs(report)) == (0, {(B, D)})


def test_settings_for_the_jobs_own_tasks_do_not_reach_the_step(job, tmp_path):
    """Any one of these would keep the agents from starting, or from being heard."""
    job.env.update(
        SLURM_CPUS_PER_TASK="99",
        SRUN_CPUS_PER_TASK="99",
        SLURM_DEBUG="1",
        SLURM_NTASKS_PER_GPU="1",
        SLURM_GPUS="32",
        SLURM_MEM_PER_CPU="1",
        SLURM_MEM_PER_NODE="1",
        SLURM_STDOUTMODE=str(tmp_path / "diverted"),
    )
    with start_probe(job, tmp_path, *stand_in(tmp_path)) as process:
        report = json.loads(process.communicate(timeout=TIMEOUT)[0])
    assert report["findings"] == [] and measured_pairs(report) == set(combinations(NODES, 2))


def test_under_srun_only_one_task_probes(job, tmp_path):
    argv = [slurm.program("srun"), "--kill-on-bad-exit=0", IBVET, "probe", *stand_in(tmp_path)]
    argv += ["--format", "json", "-o", tmp_path / "out"]
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    run = subprocess.run(argv, env=job.env, timeout=TIMEOUT, **pipes)
    assert measured_pairs(json.loads(run.stdout)) == set(combinations(NODES, 2))
    assert run.stderr.count("only task 0 probes") == len(NODES) - 1


@pytest.mark.parametrize("fault", ["dies", "hangs"])
def test_the_others_go_on(job, tmp_path, fault):
    """In a new step, since srun soon stops passing on input that one task does not take."""
    status, report = probe(job, tmp_path, IMPATIENT, *stand_in(tmp_path, f"{B}={fault}"), steps=2)
    assert (status, only_finding(report)[0]) == (2, [B])
    assert measured_pairs(report) == set(combinations([A, C, D], 2))


def test_the_prolog_may_take_longer_than_the_time_limit(cluster, job, tmp_path):
    """One node greets at once, as that of a batch script does. Another never does."""
    options = ("--agent-timeout=2s", *stand_in(tmp_path, f"{D}=mute"))
    with cluster.with_prolog(f'[ "$SLURMD_NODENAME" = {A} ] || sleep 3'):
        with start_probe(job, tmp_path, "--test=write_lat", *options) as process:
            out, err = process.communicate(timeout=TIMEOUT)
    assert "to go, waiting up to 60 s for Slurm and its Prolog" in err
    nodes, message = only_finding(report := json.loads(out))
    assert nodes == [D] and re.search(r"did not start within [\d.]+ s", message)
    assert "within 60 s" not in message
    assert measured_pairs(report) == set(combinations([A, B, C], 2))


def test_a_node_whose_slurmd_is_gone(cluster, job, tmp_path):
    """srun gives up the whole step."""
    with cluster.without_slurmd(B):
        status, report = probe(job, tmp_path, *stand_in(tmp_path), steps=2)
    assert (status, only_finding(report)[0]) == (2, [B])
    assert measured_pairs(report) == set(combinations([A, C, D], 2))


def test_an_agent_path_that_no_node_has(job, tmp_path):
    status, report = probe(job, tmp_path, "--agent-path", tmp_path / "absent")
    nodes, message = only_finding(report)
    assert (status, nodes) == (2, NODES)
    assert f"the agent did not start: {tmp_path}/absent: No such file" in message


def test_no_agent_outlives_a_killed_controller(job, tmp_path):
    def is_frozen(task):
        return "State:\tT" in Path(f"/proc/{task}/status").read_text()

    with start_probe(job, tmp_path, *stand_in(tmp_path, f"{B}=hangs")) as process:
        try:
            slurm.wait_until(lambda: any(map(is_frozen, job.tasks())), job.tasks)
        finally:
            process.kill()
    assert_no_task_stays(job)
