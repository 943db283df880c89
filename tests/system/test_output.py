"""The verdict on a screen, and reports that are the same from run to run."""

import contextlib
import os
import pty
import re
import struct
import subprocess
from fcntl import ioctl
from termios import TIOCSWINSZ

import pytest
from built import IBVET
from days import faked_clock
from harness import DEFECT, ibvet, run_ibvet, unwrapped
from ibvet_sim import fat_tree
from topologies import HOME, LEAF, SPINE

COLOUR = re.compile(r"\x1b\[[\d;]*m")
BAD_HOSTS = [f"node{number:05} mlx5_0" for number in range(2, 17)]


def on_terminal(fabric, *args, rows=24, columns=80, **env):
    """What ibvet writes to a terminal."""
    screen, terminal = pty.openpty()
    ioctl(terminal, TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    env = fabric.attach().environment({"TERM": "xterm", "NO_COLOR": "", **env})
    argv, data = [IBVET, *args, "-o", "out"], b""
    with subprocess.Popen(argv, cwd=fabric.dir, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while chunk := os.read(screen, 4096):
                data += chunk
    os.close(screen)
    text = data.decode().replace("\r\n", "\n")
    assert not DEFECT.search(text), text
    return text


def faulty_tree():
    topology = fat_tree("tiny")
    topology.train_low(LEAF, 5, "1x")
    return topology


@pytest.fixture
def wrecked(start_fabric):
    topology = faulty_tree()
    topology.train_low("leaf0-2", 6, "EDR")
    topology.connect(SPINE, 7, SPINE, 8)
    fabric = start_fabric(topology)
    for count, host in enumerate(BAD_HOSTS, 100):
        fabric.set_counter(host, 1, "symbol_errors", count)
    return fabric


def test_verdict_says_what_where_and_what_to_do(start_fabric):
    lines = run_ibvet(start_fabric(faulty_tree()), "scan").out.splitlines()
    assert lines[0] == "ERROR: 1 error in 8 switches, 16 adapters, 32 links"
    assert lines[1].startswith(f"Master SM: {HOME} port 1 (LID 1,")
    assert lines[2].startswith("Shape: a tree of 2 tiers, with 4 + 4 switches")
    assert lines[4] == f"error link.width: {LEAF} port 5 <-> {SPINE} port 2"
    assert lines[5] == "    runs at 1x; both ends enable 4x"
    assert lines[6].startswith("    Do: ") and "cable" in lines[6]
    assert any(line.startswith("Not checked: routing") for line in lines)


def test_csv_format_prints_the_violations(wrecked):
    run = run_ibvet(wrecked, "scan", "--format", "csv", "-o", "out")
    assert run.out == (wrecked.dir / "out" / "violations.csv").read_text()


def test_colour_is_only_for_a_terminal(wrecked):
    assert on_terminal(wrecked, "scan").startswith("\x1b[1;31mERROR\x1b[0m")
    assert "\x1b" not in (wrecked.dir / "out" / "report.txt").read_text()
    assert "\x1b" not in run_ibvet(wrecked, "scan", env={"TERM": "xterm"}).out
    assert "\x1b" not in on_terminal(wrecked, "scan", NO_COLOR="1")
    assert "\x1b" not in on_terminal(wrecked, "scan", TERM="dumb")
    assert "\x1b" not in on_terminal(wrecked, "scan", "--format", "json")


def test_progress_on_a_terminal_counts_errors_in_place_and_is_wiped(fabric):
    fabric.set_rising(LEAF, 5, "symbol_errors", 100)
    text = on_terminal(fabric, "soak", "--duration", "2s", "--interval", "100ms")
    progress, verdict = text.rsplit("\r\x1b[K", 1)
    assert "\n" not in progress
    assert re.search(r"left, [1-9]\d* errors so far on 1 link", progress)
    assert COLOUR.sub("", verdict).startswith("ERROR")


@pytest.mark.parametrize("options", ["", "--speed NDR", "--interval 50ms"])
def test_many_faults_get_a_line_each(wrecked, options):
    text = on_terminal(wrecked, "scan", *options.split()).rsplit("\r\x1b[K", 1)[-1]
    lines = COLOUR.sub("", text).splitlines()
    alarms = sum(map(int, re.findall(r"(\d+) (?:error|warning)", lines[0])))
    assert sum(line.startswith(("error ", "warning ")) for line in lines) == alarms
    assert len(lines) <= alarms + 12
    assert max(map(len, lines)) <= 80
    assert "--all" in text


def test_long_names_fit_one_screen(start_fabric):
    topology = faulty_tree()
    for node in topology.nodes:
        node.name = f"hall-b-row-12-rack-07-unit-33.cluster.example.org-{node.name}"[-64:]
    lines = on_terminal(start_fabric(topology), "scan", "--speed", "NDR", NO_COLOR="1").splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80


def test_findings_left_off_the_screen_are_counted(wrecked):
    findings = ibvet(wrecked, "scan").report["findings"]
    text = run_ibvet(wrecked, "scan").out
    shown = re.findall(r"(?m)^(error|warning) (\S+):", text)
    assert shown == [(finding["severity"], finding["check"]) for finding in findings[: len(shown)]]
    assert shown[0][0] == "error"
    left = len(findings) - len(shown)
    assert (f"And {left} more" if left else "--all gives each in full") in text


def test_all_and_the_report_file_leave_nothing_out(wrecked):
    text = run_ibvet(wrecked, "scan", "--all", "-o", "out").out
    for report in (text, (wrecked.dir / "out" / "report.txt").read_text()):
        assert not re.search(r"\d more", report)
        assert all(f"{host} port 1" in unwrapped(report) for host in BAD_HOSTS)


def test_reports_do_not_depend_on_the_order_of_replies(wrecked):
    # The page has times inside its packed data, where no pattern could mask them.
    stopped = faked_clock("2026-03-02 08:00:00")

    def reports(folder, *options, **wire):
        run_ibvet(wrecked, "scan", "-o", folder, "-t", "200", *options, env=stopped, **wire)
        texts = {}
        for path in (wrecked.dir / folder).glob("[!.]*"):
            if not path.name.startswith("ibvet.db"):
                changing = r'"(seconds|activity)": [^,]*|Read from .*'
                texts[path.name] = re.sub(changing, "", path.read_text())
        rows = [line.split(",") for line in texts["counters.csv"].splitlines()]
        texts["counters.csv"] = [row[: rows[0].index("xmit_bytes")] for row in rows]
        return texts

    expected = reports("usual")
    assert "report.html" in expected
    assert reports("serial", "--smp-window", "1", "--gmp-window", "1") == expected
    assert reports("wide", "--smp-window", "32", "--device-window", "16", rtt_us=500) == expected
    assert reports("retried", lose_mad=20) == expected


def test_nodes_are_numbered_alike_from_any_host(fabric):
    here, there = (
        run_ibvet(fabric, "topology", "--format", "csv", host=host).out
        for host in (HOME, "node00016")
    )
    assert here == there
