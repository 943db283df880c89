"""ibvet-sim as a user runs it."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import diags
import pytest
from built import BUILD, IBVET_SIM, SIM_LIBRARY

NOBODY = 65534
TO_LEAF, TO_HOST, TO_OTHER = "0,1,6,2", "0,1,6,2,2", "0,1,6,3,2"
WAITER = """
import signal, sys, time
count = 0
def note(*_):
    global count
    count += 1
signal.signal(signal.SIGINT, note)
print("ready", flush=True)
while not count:
    time.sleep(0.01)
time.sleep(0.2)
print("interrupts:", count)
sys.exit(7)
"""
# Gets SIGTERM in the instant after it has started the program argv[2], then looks for children.
SIGNALLED_AT_A_START = """
import os, signal, subprocess, sys
sys.path.insert(0, sys.argv[1])
from ibvet_sim.cli import main
class Popen(subprocess.Popen):
    def __init__(self, argv, **options):
        super().__init__(argv, **options)
        if sys.argv[2] in map(os.path.basename, argv):
            signal.raise_signal(signal.SIGTERM)
subprocess.Popen = Popen
try:
    main(sys.argv[3:])
finally:
    try:
        print("a child is left:", os.waitpid(-1, os.WNOHANG))
    except ChildProcessError:
        print("no child is left")
"""


def command(*args):
    return [sys.executable, IBVET_SIM, *args]


def sim(*args, **options):
    return subprocess.run(command(*args), capture_output=True, text=True, timeout=120, **options)


def shell(options, script):
    run = sim(*options.split(), "--", "sh", "-ec", script)
    assert run.returncode == 0, run.stderr
    return run.stdout


def values(name, text):
    return re.findall(rf"(?m)^{name}:\.*(.*)$", text)


def test_rails_with_adaptive_routing():
    text = shell("rails --adaptive all", "smpquery -D nodedesc 0; smpdump -D 0,1 0xff20")
    description, _, adaptive = text.partition("\n")
    assert description.endswith("admin mlx5_0")
    assert bytes.fromhex(adaptive.split("SMP")[0])[3] == 1


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd").startswith(str(folder)):
                found.append(process.name)
        except OSError:
            pass  # ended meanwhile, or another user's
    return found


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder in which ibvet-sim makes its own."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def start_waiter():
    argv = command("--", sys.executable, "-c", WAITER)
    process = subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


class TestTheCommand:
    def test_has_the_folder_streams_and_status(self, tmp_path, scratch):
        script = "pwd; cat; sminfo >/dev/null; echo oops >&2; exit 42"
        run = sim("--", "sh", "-c", script, input="typed\n", cwd=tmp_path)
        assert (run.returncode, run.stdout, run.stderr) == (42, f"{tmp_path}\ntyped\n", "oops\n")
        assert list(tmp_path.rglob("*")) == [scratch]
        assert processes_in(scratch) == []

    @pytest.mark.parametrize(
        "argv, status",
        [(["no-such-program"], 127), (["/"], 126), (["sh", "-c", "kill -9 $$"], 137)],
    )
    def test_that_fails(self, argv, status):
        assert sim("--", *argv).returncode == status

    def test_gets_ctrl_c_once_and_may_finish(self):
        terminal, its_end = pty.openpty()
        argv = ["setsid", "--ctty", "--wait", *command("--", sys.executable, "-c", WAITER)]
        with subprocess.Popen(argv, stdin=its_end, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout.readline() == "ready\n"
            os.write(terminal, b"\x03")
            assert process.stdout.read() == "interrupts: 1\n"
        os.close(terminal)
        os.close(its_end)
        assert process.returncode == 7

    @pytest.mark.parametrize("number, status", [(signal.SIGINT, 7), (signal.SIGTERM, 143)])
    def test_gets_signals_sent_to_the_simulator(self, scratch, number, status):
        with start_waiter() as process:
            assert len(processes_in(scratch)) == 2
            process.send_signal(number)
            process.communicate()
        assert process.returncode == status
        assert list(scratch.iterdir()) == processes_in(scratch) == []


def test_sigterm_while_starting_cleans_up(scratch):
    with subprocess.Popen(command("medium", "--", "sleep", "600")) as process:
        while not list(scratch.glob("*/opensm-*/log")) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 143
    assert list(scratch.iterdir()) == processes_in(scratch) == []


@pytest.mark.parametrize("program", ["ibsim", "opensm", "ibportstate"])
def test_sigterm_as_a_program_starts_ends_that_program(scratch, program):
    options = ["--stuck-init", "leaf0-1:5", "--", "true"]
    argv = [sys.executable, "-c", SIGNALLED_AT_A_START, SIM_LIBRARY, program, *options]
    run = subprocess.run(argv, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stdout, run.stderr) == (143, "no child is left\n", "")
    assert list(scratch.iterdir()) == []


def test_daemons_end_even_after_sigkill(scratch):
    assert sim("--", "sh", "-c", "kill -9 $PPID").returncode == -signal.SIGKILL
    deadline = time.monotonic() + 60
    while processes_in(scratch) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert processes_in(scratch) == []


def test_moved_installation_works_unprivileged_in_a_read_only_folder():
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)
        install = ["cmake", "--install", BUILD, "--component", "sim", "--prefix", f"{top}/first"]
        subprocess.run(install, check=True, capture_output=True, umask=0o022)
        moved = Path(shutil.move(f"{top}/first", f"{top}/moved here"))
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        run = subprocess.run(
            [moved / "bin/ibvet-sim", "--stuck-init", "leaf0-1:5", "--", "sminfo"],
            cwd="/",
            env={"PATH": "/usr/bin:/bin"},
            capture_output=True,
            text=True,
            **user,
        )
        assert "SMINFO_MASTER" in run.stdout, run.stderr
        assert list(moved.rglob("ibvet-sim.1"))


def test_without_a_command_it_prints_the_topology():
    nodes, links = diags.parse_ibnetdiscover(sim("--speed", "NDR", "--unplug", "leaf0-1:5").stdout)
    assert (len(nodes), len(links)) == (24, 31)
    assert {link.speed for link in links} == {"NDR"}


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("no-such-file", "no-such-file: No such file"),
        ("--frobnicate", "unrecognized arguments"),
        ("tniy", "did you mean 'tiny'"),
        ("--slowlink leaf0-1:5 50", "did you mean '--slow-link'"),
        ("--unplug laef0-1:5", "did you mean 'leaf0-1'"),
        ("--speed warp", "'warp' is not a width"),
        ("--rtt -5", "--rtt"),
        ("--dead nobody", "no node is called 'nobody'"),
        ("--unplug leaf0-1", "is not NODE:PORT"),
        ("--unplug leaf0-1:9", "leaf0-1 has no port 9"),
        ("--stuck-init spine0-0:8", "no cable on port 8"),
        ("--trained-low leaf0-1:5 NDR", "4xNDR is not below"),
        ("--counter leaf0-1:5 typos=1", "no counter is called 'typos'"),
        ("--counter leaf0-1:5 symbol_errors=-1", "does not fit"),
        ("--counter leaf0-1:5 qp1_dropped=1", "64-bit error counters"),
        ("--loss leaf0-1:5 101", "not a percentage"),
        ("--sm none --duplicate-lid node00010:1 node00006:1", "has no LID"),
        ("--standby node00001", "a node of its own"),
        ("--m-key 0", "other than 0"),
        ("--console Frobnicate", "ibsim refused"),
    ],
)
def test_mistakes_end_with_status_125(scratch, options, complaint):
    run = sim(*options.split(), "--", "echo", "ran")
    assert (run.returncode, run.stdout) == (125, "")
    assert run.stderr.startswith("ibvet-sim: ") and complaint in run.stderr
    assert list(scratch.iterdir()) == []


def test_nothing_starts_where_the_preload_would_be_skipped(tmp_path):
    (tmp_path / "a space").mkdir()
    run = sim("--", "echo", "ran", env={**os.environ, "TMPDIR": str(tmp_path / "a space")})
    assert (run.returncode, run.stdout) == (125, "")
    assert "set TMPDIR" in run.stderr


def test_missing_ibsim_names_its_package(tmp_path):
    run = sim("--", "true", env={"PATH": str(tmp_path)})
    assert run.returncode == 125
    assert "ibsim-utils" in run.stderr


class TestOptions:
    def test_stats(self):
        run = sim("--stats", "--", "smpquery", "-D", "nodeinfo", "0")
        assert run.stderr == (
            "ibvet-sim: mads=1 smp=1 perf=0 vendor=0 sets=0 lost=0 violations=0 peak_smp=1 peak=1\n"
        )

    def test_at_and_lmc(self):
        out = shell("--at node00006 --lmc 3", "smpquery -D nodedesc 0; smpquery -D portinfo 0")
        assert "node00006 mlx5_0" in out
        assert values("LMC", out) == ["3"]

    @pytest.mark.parametrize("mode, state", [("once", "Active"), ("none", "Initialize")])
    def test_without_a_live_sm(self, mode, state):
        out = shell(f"--sm {mode}", "smpquery -D portinfo 0")
        assert values("LinkState", out) == [state]
        assert "IsSM\n" not in out

    def test_standby(self):
        out = shell("--standby node00006", f"sminfo; sminfo -D {TO_HOST}")
        assert re.findall(r"SMINFO_(\w+)", out) == ["MASTER", "STANDBY"]

    def test_m_key(self, tmp_path):
        script = "! smpquery -t 10 -D nodedesc 0 && smpquery -y 0xbeef -D nodedesc 0"
        assert "node00001" in shell(f"--m-key 0xbeef --m-key-dir {tmp_path}", script)
        assert set((tmp_path / "guid2mkey").read_text().split()[1::2]) == {"0x000000000000beef"}


class TestFaults:
    def test_rates(self):
        out = shell("--trained-low leaf0-1:5 1x --capped leaf0-1:6 FDR", "iblinkinfo --line")
        assert re.search(r'"\s*leaf0-1"\s+\d+\s+5\[.*1X\s+53.125 Gbps', out)
        assert re.search(r'"\s*leaf0-1"\s+\d+\s+6\[.*4X\s+14.0625 Gbps', out)

    def test_counters(self):
        options = "--counter node00001:1 symbol_errors=70000 --rising node00001:1 link_downed=1000"
        out = shell(f"--wide-errors {options}", "sleep 0.01; perfquery --extended")
        assert values("SymbolErrorCounter", out) == ["70000"]
        assert int(values("LinkDownedCounter", out)[0]) >= 10

    @pytest.mark.parametrize("fault", ["--dead node00006", "--loss node00006:1 100"])
    def test_silence(self, fault):
        script = f"! smpquery -t 10 -D nodedesc {TO_HOST} && smpquery -D nodedesc {TO_OTHER}"
        assert "node00010" in shell(fault, script)

    @pytest.mark.parametrize("mode", ["live", "once"])
    def test_link_states(self, mode):
        options = f"--sm {mode} --stuck-init leaf0-1:5 --stuck-init node00006:1 --unplug leaf0-1:7"
        out = shell(options, f"for p in 2 5 7 8; do smpquery -D portinfo {TO_LEAF} $p; done")
        assert values("LinkState", out) == ["Initialize", "Initialize", "Down", "Active"]

    @pytest.mark.parametrize(
        "fault, attribute, field",
        [
            ("--clone-guid node00010 node00006", "nodeinfo", "Guid"),
            ("--duplicate-lid node00010:1 node00006:1", "portinfo", "Lid"),
        ],
    )
    def test_duplicates(self, fault, attribute, field):
        out = shell(fault, f"for to in {TO_HOST} {TO_OTHER}; do smpquery -D {attribute} $to; done")
        first, second = values(field, out)
        assert first == second
