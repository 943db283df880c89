"""How agents are started, and what a probe makes of those that fail."""

import json
import os
import signal
import subprocess
import time

import pytest
from built import IBVET, IBVET_AGENT
from probing import blamed, hosts, launcher, measured, named, probe

IMPATIENT = ("--agent-timeout", "3s")


def assert_the_rest_went_on(result, count, victim):
    done = {(m["from"], m["to"]) for m in measured(result) if m["status"] == "ok"}
    assert len({pair for pair in done if victim not in pair}) == (count - 1) * (count - 2)


@pytest.mark.parametrize(
    "fault, words",
    [
        (("--hang", "node00003", "hello"), "did not start within"),
        (("--hang", "node00003", "open"), "no answer to 'open'"),
        (("--hang", "node00003", "connect"), "no answer to 'connect'"),
        (("--hang", "node00003", "run"), "node00003"),
        (("--other-version", "node00003", "0.0.9"), "another version of ibvet, 0.0.9"),
        (("--fail-open", "node00003"), "errno 12"),
        (("--lose-cable", "node00003", 4), "fails with every partner"),
    ],
)
def test_a_bad_host_is_one_finding_and_the_rest_go_on(desk, fault, words):
    result = probe(desk, 6, *IMPATIENT, agents=fault)
    assert (result.status, blamed(result)) == (2, [("probe.failed", "node00003")])
    assert words in json.dumps(result.alarms[0])
    assert result.alarms[0]["evidence"]["host"] == "node00003"
    assert len([m for m in result.report["measurements"] if m["status"] == "failed"]) <= 3
    assert_the_rest_went_on(result, 6, "node00003")


def test_a_failed_call_is_named_with_its_errno_and_cure(desk):
    finding = probe(desk, 3, agents=("--fail-open", "node00001")).finding("probe.failed")
    assert finding["evidence"] == {"call": "ibv_reg_mr", "errno": 12, "host": "node00001"}
    assert "ibv_reg_mr" in finding["message"] and "ibvet scan" not in finding["action"]


def test_hosts_that_lose_their_cables_together_do_not_take_their_partners_along(desk):
    lost = [f"node{number:05}" for number in range(1, 6)]
    result = probe(desk, 12, agents=[w for name in lost for w in ("--lose-cable", name, 2)])
    assert [sorted(named(finding)) for finding in result.alarms] == [lost]


def test_two_endpoints_that_fail_are_blamed_together(desk):
    result = probe(desk, 2, agents=("--lose-cable", "node00002", 0))
    assert blamed(result) == [("probe.failed", "node00001", "node00002")]
    assert len(result.report["measurements"]) == 1


def test_a_missing_device_is_named_beside_those_that_are_there(desk):
    result = probe(desk, 3, endpoints=["node0000[1-2]/mlx5_0", "node00003/mlx4_0"])
    assert blamed(result) == [("probe.failed", "node00003/mlx4_0")]
    assert "mlx5_0/1" in result.alarms[0]["message"] and len(measured(result)) == 2


@pytest.fixture
def recorder(desk):
    """A launcher, also under the name ssh, that notes its arguments and fails."""
    script = '#!/bin/sh\nprintf "%s|" "$@" >"args.$$"\necho "no route to $*" >&2\nexit 255\n'
    (desk.dir / desk.write("ssh", script)).chmod(0o755)

    def run(*args):
        env = {**os.environ, "PATH": f"{desk.dir}:/usr/bin:/bin"}
        run = desk.run("probe", *args, "--format", "json", "-o", "out", env=env)
        calls = sorted(path.read_text().split("|")[:-1] for path in desk.dir.glob("args.*"))
        for path in desk.dir.glob("args.*"):
            path.unlink()
        return run, calls

    return run


@pytest.mark.parametrize(
    "complaint", ["srun: error: $1: task ${1#a}: Killed", "Connection closed by 192.0.2.${1#a}"]
)
def test_hosts_that_are_out_for_one_reason_are_one_finding(desk, complaint):
    script = desk.write("failing", f'echo "{complaint}" >&2')
    options = ("--launcher", f"sh {script}", "--agent-path", "/opt/ibvet", "--format", "json")
    (finding,) = json.loads(desk.run("probe", "a[1-3]", *options, "-o", "out").stdout)["findings"]
    assert named(finding) == ["a1", "a2", "a3"] and "/opt/ibvet" in finding["action"]


def test_a_host_with_two_names_is_not_its_own_partner(desk):
    agents = launcher("--ideal", 1)[1].replace("{hosts}", "node00001")
    script = desk.write("aliased", f"exec {agents}")
    options = ("--launcher", f"sh {script}", "--format", "json", "-o", "out")
    report = json.loads(desk.run("probe", "node00001", "alias", *options).stdout)
    assert [finding["check"] for finding in report["findings"]] == ["probe.untested"]
    assert len(report["endpoints"]) == 1


@pytest.mark.parametrize("short, is_odd", [("node00003", True), ("node0000[34]", False)])
def test_a_host_that_lacks_an_adapter_stands_out(desk, short, is_odd):
    agents = launcher("--ideal", 6)[1].replace("{hosts}", "--rails $rails $1")
    script = desk.write("uneven", f"case $1 in {short}) rails=1;; *) rails=2;; esac; exec {agents}")
    options = ("--launcher", f"sh {script}", "--format", "json", "-o", "out")
    findings = json.loads(desk.run("probe", hosts(6), *options).stdout)["findings"]
    found = [(each["check"], each["severity"], *named(each)) for each in findings]
    # Each host is simulated on its own, so no traffic arrives.
    found = [each for each in found if each[0] != "probe.failed"]
    assert found == [("host.port", "warning", "node00003")] * is_odd


def test_ssh_asks_nothing_and_sets_aside_the_settings_for_logins(desk, recorder):
    """With -G, ssh prints the settings that it would use, and connects to nothing."""
    config = desk.write("config", "RequestTTY force\nRemoteCommand tmux\nLocalForward 8888 a:80\n")
    (words,) = recorder("a1")[1]
    said = subprocess.check_output(["ssh", "-G", "-F", desk.dir / config, *words], text=True)
    settings = dict(line.split(" ", 1) for line in said.splitlines())
    assert (settings["batchmode"], settings["requesttty"]) == ("yes", "false")
    assert not {"remotecommand", "localforward"} & set(settings)


def test_the_forms_of_a_launcher(recorder):
    path = ("--agent-path", "/opt/my tools/ibvet")
    run, calls = recorder("a[1-2]", *path)
    assert [call[-3:] for call in calls] == [
        [host, "'/opt/my tools/ibvet'", "agent"] for host in ("a1", "a2")
    ]
    report = json.loads(run.stdout)
    assert (run.returncode, report["coverage"]["complete"]) == (2, False)
    assert [named(finding) for finding in report["findings"]] == [["a1", "a2"]]
    assert "no route to" in report["findings"][0]["message"]

    assert recorder("a1", "--launcher", "./ssh -l 'x y'")[1] == [
        ["-l", "x y", "a1", str(IBVET_AGENT.resolve()), "agent"]
    ]
    assert recorder("a[1-2]", "--launcher", "./ssh -w={host}", *path)[1] == [
        [f"-w={host}", path[1], "agent"] for host in ("a1", "a2")
    ]
    assert recorder("a[1-2]", "--launcher", "./ssh {hosts}", *path)[1] == [
        ["a1,a2", path[1], "agent"]
    ]


@pytest.mark.parametrize(
    "name", ["a;touch x", "$(id)", "-oProxyCommand=id", "a/b/c", "a/`id`", "a//1", "@a", "a/b/0"]
)
def test_a_name_that_is_not_plain_reaches_no_launcher(recorder, name):
    run, calls = recorder("--", "good", name)
    assert (run.returncode, calls) == (3, []) and "HOST[/DEVICE[/PORT]]" in run.stderr


@pytest.mark.parametrize(
    "text",
    [
        "a1\na2\na3",
        "\ufeffa1\r\na2 \r\n\r\na3\r\n",
        "# rack 1\na1 slots=8 max_slots=8\na2:8\na3 8  # spare\n",
        "a1\na1\nA1\na2\na3\n",
        '"a1",\na[2-3]\n',
    ],
)
def test_host_files_as_people_keep_them(desk, recorder, text):
    run, calls = recorder("--hostfile", desk.write("hosts", text), "--launcher", "./ssh {hosts}")
    assert [call[0] for call in calls] == ["a1,a2,a3"], run.stderr


@pytest.mark.parametrize(
    "args, words",
    [
        ((), "name the hosts"),
        (("a[1-"), "bracket"),
        (("a", "--size", "0"), "from 1 B to 1 GiB"),
        (("a", "--size", "2G"), "from 1 B to 1 GiB"),
        (("a", "--size", "1,048,576"), "'048'"),
        (("a", "--size", "1M-4K"), "smaller size to a larger"),
        (("a", "--test", "write"), "write_bw, read_bw"),
        (("a", "--expect", "24GB/s"), "gigabits"),
        (("a", "--pkey", "1"), "in hex"),
        (("a", "--mtu", "1500"), "2048 or 4096"),
        (("a", "--duration", "2h"), "an hour at most"),
        (("a", "--launcher", "ssh 'x"), "--launcher"),
        (("localhost/nothing0", "localhost/nothing1"), "localhost/nothing0"),
    ],
)
def test_bad_usage_starts_no_launcher(recorder, args, words):
    run, calls = recorder(*args)
    assert (run.returncode, run.stdout, calls) == (3, "", []) and words in run.stderr


def test_a_launcher_may_label_its_lines_and_chatter(desk):
    agents = launcher("--ideal", 3)[1].replace("{hosts}", "$1")
    script = desk.write("noisy", f"echo Welcome; {agents} | sed -u 's/^/7: /; s/$/\\r/'")
    run = desk.run("probe", hosts(3), "--launcher", f"sh {script} {{hosts}}", "-o", "out")
    assert run.returncode == 0 and "9 tests" in run.stdout


def start_endless_probe(desk):
    agents = launcher("--ideal", 4, "--real-time", "--log", "rounds")[1].replace("{hosts}", "$1")
    script = desk.write("noting", f"echo $$ >pid; exec {agents}")
    argv = [IBVET, "probe", hosts(4), "--launcher", f"sh {script} {{hosts}}", "--sweep"]
    process = subprocess.Popen(
        [*argv, "--format", "json", "-o", "out"], cwd=desk.dir, stdout=subprocess.PIPE
    )
    log = desk.dir / "rounds"
    wait_until(lambda: log.exists() and log.read_text().count("\n") >= 2)
    return process, int((desk.dir / "pid").read_text())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_an_interrupted_probe_reports_what_it_has_and_does_not_pass(desk):
    process, agents = start_endless_probe(desk)
    process.send_signal(signal.SIGINT)
    report = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, report["coverage"]["complete"]) == (1, False)
    assert [finding["check"] for finding in report["findings"]] == ["scan.incomplete"]
    assert report["measurements"][0]["gbps"] > 0 and has_ended(agents)


def test_no_launcher_outlives_a_killed_controller(desk):
    process, agents = start_endless_probe(desk)
    assert not has_ended(agents)
    process.kill()
    process.communicate()
    wait_until(lambda: has_ended(agents))
