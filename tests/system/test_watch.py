"""What ibvet watch tells, whom it tells, and what it outlives."""

import fcntl
import json
import re
import shlex
import signal
from pathlib import Path

import pytest
from built import IBVET
from harness import IMPATIENT, TIMEOUT, checked, ends_of, refusal, run_ibvet, sql
from topologies import HOME, HOST, OTHER
from watching import Watch

# Appends its input to a file, on one line.
RECORDER = ("--exec", "sh -c 'jq -c . >> calls; echo done'")
DAMAGE = ("symbol_errors", 5000)
STANDING = "counter.threshold"
PORT_COUNTERS = 0x12
ELSEWHERE = "node00016 mlx5_0"


def calls(fabric):
    """The checks that each run of RECORDER was given."""
    path = fabric.dir / "calls"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [[finding["check"] for finding in json.loads(line)["findings"]] for line in lines]


def once(fabric, *args):
    return run_ibvet(fabric, "watch", "-o", "out", "--count", "1", *args)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class TestChanges:
    def test_steady_fabric_gives_one_verdict(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        args = ("watch", "-o", "out", "--count", "4", "--interval", "10ms")
        run = run_ibvet(fabric, *args, "--format", "json")
        [start] = map(json.loads, run.out.splitlines())
        assert (run.status, run.err, run.wire["sets"]) == (1, "", 0)
        assert (start["event"], start["verdict"]) == ("start", "warning")
        assert (HOST, 1) in ends_of(start["findings"][0])
        assert sql(fabric, "SELECT max(scan) FROM scans") == [(4,)]
        text = run_ibvet(fabric, *args).out
        assert text.startswith("WARNING: 1 warning") and text.count(STANDING) == 1

    def test_finding_comes_and_clears(self, fabric):
        (fabric.dir / "brief").write_text("[problems]\nevents = 1s\n")
        watch = Watch(fabric, *RECORDER, "--rules", "brief")
        fabric.set_rising(HOST, 1, "symbol_errors", 2000)
        watch.until(lambda: calls(fabric))
        fabric.set_rising(HOST, 1, "symbol_errors", 0)
        fabric.set_counter(HOST, 1, "symbol_errors", 0)
        watch.until(lambda: watch.events[-1].get("verdict") == "healthy")
        run = watch.stop()
        new, *_ = watch.events_of("counter.rising")
        assert (new["event"], new["finding"]["severity"]) == ("new", "error")
        assert (HOST, 1) in ends_of(new["finding"]) and HOST in new["summary"]
        assert "cleared" in [event["event"] for event in watch.events]
        assert calls(fabric)[0] == ["counter.rising"]
        assert "done" in run.err and "done" not in run.out

    def test_severity_changes(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        fabric.set_counter(HOST, 1, "rcv_errors", 60)
        watch = Watch(fabric, "--threshold", "rcv_errors=50", form="text")
        fabric.set_counter(HOST, 1, "rcv_errors", 0)
        watch.until(lambda: " changed " in watch.process.out)
        line = rf"^\S+Z changed error to warning {STANDING}: .*{HOST} port 1"
        assert re.search(line, watch.stop().out, re.M)

    def test_host_is_cleared_only_when_it_is_back(self, fabric):
        link = fabric.topology[HOST].link(1)
        watch = Watch(fabric, *IMPATIENT)
        fabric.unplug(HOST, 1)
        watch.until(lambda: watch.story("node.down"))
        watch.let_scan()
        assert watch.story("node.down") == ["new"]
        fabric.plug(HOST, 1, link.peer, link.peer_port)
        watch.until(lambda: watch.story("node.down") == ["new", "cleared"])
        watch.stop()

    def test_folding_clears_nothing_and_hides_nothing(self, fabric):
        watch = Watch(fabric, *IMPATIENT)
        for count, host in enumerate((HOST, ELSEWHERE, OTHER), 1):
            fabric.unplug(host, 1)
            watch.until(lambda: watch.metrics.value("links") == 32 - count)
            watch.let_scan()
        watch.stop()
        story = watch.story("node.down")
        assert story == ["new", "new", "merged", "changed"]

    def test_folded_finding_grows(self, fabric):
        for host in (HOST, ELSEWHERE):
            fabric.set_loss(host, 1, 100, PORT_COUNTERS)
        watch = Watch(fabric, *IMPATIENT, *RECORDER)
        fabric.set_loss(OTHER, 1, 100, PORT_COUNTERS)
        watch.until(lambda: watch.story("counter.unreadable") and len(calls(fabric)) > 1)
        watch.stop()
        [event] = watch.events_of("counter.unreadable")
        assert event["event"] == "changed" and (OTHER, 1) in ends_of(event["finding"])
        assert calls(fabric) == [["counter.unreadable"]] * 2

    def test_what_is_out_of_sight_is_not_cleared(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        watch = Watch(fabric, *IMPATIENT, *RECORDER)
        fabric.kill_node(HOST)
        watch.until(lambda: watch.story("node.unreachable"))
        watch.let_scan(1)
        fabric.set_loss(HOST, None, 0)
        watch.until(lambda: watch.story("node.unreachable")[-1] == "cleared")
        watch.let_scan()
        watch.stop()
        assert "cleared" not in watch.story(STANDING)
        assert sum(STANDING in call for call in calls(fabric)) == 1

    def test_dead_node_does_not_keep_others_from_clearing(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        fabric.kill_node(ELSEWHERE)
        watch = Watch(fabric, *IMPATIENT)
        fabric.set_counter(HOST, 1, "symbol_errors", 0)
        watch.until(lambda: watch.story(STANDING) == ["cleared"])
        assert watch.metrics.value("scan_complete") == 0
        watch.stop()


class TestHook:
    def test_restart_tells_only_what_is_new(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        for _ in range(2):
            assert once(fabric, *RECORDER).status == 1
        assert calls(fabric) == [[STANDING]]
        fabric.kill_node(ELSEWHERE)
        once(fabric, *RECORDER, *IMPATIENT)
        assert calls(fabric) == [[STANDING], ["node.unreachable"]]

    def test_has_no_shell(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        assert once(fabric, "--exec", "echo $HOME > file").err == "$HOME > file\n"

    def test_failure_is_told_and_counted(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        watch = Watch(fabric, "--exec", "false")
        watch.until(lambda: watch.metrics.value("hook_failures_total") == 1)
        assert "ibvet: --exec failed: " in watch.stop().err

    def test_hang_neither_blocks_nor_outlives(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        watch = Watch(fabric, "--exec", """sh -c 'trap "" TERM; sleep 600 & echo pid $!; wait'""")
        watch.until(lambda: "pid" in watch.process.err)
        pid = watch.process.err.split()[1]
        watch.let_scan()
        assert is_running(pid)
        assert "killed as the watch ended" in watch.stop().err
        assert not is_running(pid)


class TestEndurance:
    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_signal_in_mid_scan(self, fabric, number):
        watch = Watch(fabric, "--listen", "0", interval="1ms", rtt_us=2000)
        sent = watch.process.wire["mads"]
        watch.until(lambda: watch.process.wire["mads"] > sent + 20)
        watch.stop(number)
        assert [event["event"] for event in watch.events] == ["start"]
        assert sql(fabric, "SELECT DISTINCT verdict FROM scans") == [("healthy",)]

    def test_local_port_goes_down(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        watch = Watch(fabric, host=ELSEWHERE)
        [state] = (
            path
            for path in fabric.dir.glob("sysfs-*/infiniband/ibsim0/ports/1/state")
            if (path.parent / "lid").read_text() == f"{fabric.lid(ELSEWHERE):#x}\n"
        )
        state.write_text("1: DOWN\n")
        watch.until(lambda: watch.metrics.value("scan_failures_total") >= 3)
        metrics = watch.metrics
        assert metrics.value("scan_success") == 0 and metrics.value("scan_timestamp_seconds")
        assert not metrics.all("port_state") and not metrics.all("verdict")
        state.write_text("4: ACTIVE\n")
        watch.until(lambda: watch.metrics.value("scan_success"))
        watch.stop()
        assert [event["event"] for event in watch.events] == ["start", "failed", "resumed"]
        assert "it is down" in watch.events[1]["summary"]

    def test_own_cable_is_pulled(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        link = fabric.topology[ELSEWHERE].link(1)
        watch = Watch(fabric, *IMPATIENT, host=ELSEWHERE)
        fabric.unplug(ELSEWHERE, 1)
        watch.until(lambda: watch.metrics.value("scan_failures_total") >= 2)
        fabric.plug(ELSEWHERE, 1, link.peer, link.peer_port)
        watch.until(lambda: watch.metrics.value("scan_complete"))
        watch.stop()
        assert "cleared" not in watch.story(STANDING)

    def test_failover(self, start_fabric):
        fabric = start_fabric(sm="none")
        master = fabric.start_sm("--priority", "10", host=HOME)
        hasty = "sminfo_polling_timeout 500\npolling_retry_number 2"
        fabric.start_sm("--priority", "1", host=HOST, config=hasty)
        watch = Watch(fabric, *IMPATIENT, host=ELSEWHERE)

        def is_led_by(node):
            guid, metrics = f"{fabric.topology[node].guid:#018x}", watch.metrics
            leads = metrics.value("subnet_manager_info", guid=guid, state="master")
            return leads and metrics.value("verdict") == (node != HOME)

        assert is_led_by(HOME)
        master.stop()
        watch.until(lambda: is_led_by(HOST))
        assert watch.metrics.value("scan_failures_total") == 0
        watch.until(lambda: watch.story("sm.changed") == ["new"])
        watch.stop()

    def test_folder_cannot_be_written(self, fabric):
        obstacle = fabric.dir / "out" / ".report.txt.new"
        obstacle.mkdir(parents=True)
        watch = Watch(fabric, *RECORDER)
        watch.let_scan()
        assert watch.metrics.value("scan_saved") == 0
        obstacle.rmdir()
        watch.until(lambda: watch.story("scan.not_saved") == ["cleared"])
        watch.stop()
        assert calls(fabric) == [["scan.not_saved"]]

    def test_folder_is_locked(self, fabric):
        watch = Watch(fabric)
        with open(fabric.dir / "out" / ".lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            watch.until(lambda: "waiting up to" in watch.process.err)
        watch.let_scan()
        watch.stop()
        assert [event["event"] for event in watch.events] == ["start"]

    @pytest.mark.parametrize("outlet, status, scans", [("", 3, 1), ("--metrics-file m", 0, 3)])
    def test_reader_has_gone(self, fabric, outlet, status, scans):
        command = f"{shlex.quote(str(IBVET))} watch -o out --count 3 --interval 10ms {outlet}"
        script = f"exec > >(true); wait $!; exec {command}"
        run = checked(fabric.run("bash", "-c", script, timeout=TIMEOUT))
        assert run.status == status and run.err.count("cannot write the output") == 1
        assert sql(fabric, "SELECT max(scan) FROM scans") == [(scans,)]

    def test_nothing_piles_up(self, fabric):
        fabric.set_counter(HOST, 1, *DAMAGE)
        # ASan would otherwise hold on to what was freed, and to a record of each stack.
        env = {"ASAN_OPTIONS": "quarantine_size_mb=0:malloc_context_size=0"}
        watch = Watch(fabric, "--listen", "0", "--phy", *RECORDER, interval="1ms", env=env)
        proc = Path(f"/proc/{watch.process.pid}")

        def least_held():
            samples = []
            for _ in range(20):
                watch.let_scan(1)
                kilobytes = re.search(r"RssAnon:\s+(\d+)", (proc / "status").read_text())[1]
                samples.append((int(kilobytes), len(list((proc / "fd").iterdir()))))
            return map(min, zip(*samples))

        watch.let_scan(30)
        memory, files = least_held()
        watch.let_scan(100)
        later_memory, later_files = least_held()
        watch.stop()
        # The text of the metrics alone would be 27 MB by now, while ASan's own pools can grow by
        # over 2 MB. A scan has a few files open.
        assert later_memory < memory + 6000 and later_files < files + 10


@pytest.mark.parametrize(
    "args, words",
    [
        (("--exec", "./absent"), "not a program"),
        (("--metrics-file", "absent/m.prom"), "cannot write to absent"),
        (("--metrics-file", "."), "not a regular file"),
        (("--listen", "65536"), "is not like 9315"),
        (("--listen", ":9315"), "is not like 9315"),
        (("--listen", "::1"), "is not like 9315"),
        (("-C", "absent0"), "no usable InfiniBand port"),
    ],
)
def test_refusals(fabric, args, words):
    assert words in refusal(fabric, "watch", *args)
