"""Probes of pairs: patterns, pass marks and blame, with simulated agents."""

import itertools
import json
import shutil
import sqlite3
import subprocess
from collections import Counter

import pytest
from built import IBVET
from harness import ibvet, sql, unwrapped
from probing import blamed, hosts, launcher, measured, named, probe


def pairs_of(measurements):
    return [(m["from"], m["to"]) for m in measurements]


def assert_nobody_is_in_two_flows_at_once(result):
    seats = Counter(
        (m["round"], end) for m in result.report["measurements"] for end in (m["from"], m["to"])
    )
    assert set(seats.values()) == {1}


@pytest.mark.parametrize("count", [2, 3, 8, 9])
def test_all_pairs_meet_once_each_way_in_the_fewest_rounds(desk, count):
    result = probe(desk, count, *(("--pattern", "all") if count > 8 else ()))
    names = [f"node{number:05}" for number in range(1, count + 1)]
    assert (result.status, result.report["findings"]) == (0, [])
    assert sorted(pairs_of(measured(result))) == sorted(itertools.permutations(names, 2))
    assert sorted(pairs_of(measured(result, "write_lat"))) == list(itertools.combinations(names, 2))
    assert len({m["round"] for m in measured(result, "write_lat")}) == count - 1 + count % 2
    assert_nobody_is_in_two_flows_at_once(result)
    assert "throughput" not in result.report["coverage"]["not_checked"]


@pytest.mark.parametrize("count", [6, 7, 12, 13])
def test_a_ring_joins_neighbours_and_a_quick_scan_gives_each_host_several_partners(desk, count):
    ring = probe(desk, count, "--pattern", "ring")
    steps = [(int(a[4:]) - int(b[4:])) % count for a, b in pairs_of(measured(ring))]
    assert Counter(steps) == {1: count, count - 1: count}
    quick = probe(desk, count, "--pattern", "quick")
    partners = Counter(a for a, _ in set(pairs_of(measured(quick))))
    assert len(partners) == count and min(partners.values()) >= 3 - count % 2
    assert quick.report["probe"]["rounds"] == 9
    for result in ring, quick:
        assert_nobody_is_in_two_flows_at_once(result)


@pytest.mark.parametrize("speed, mark", [("HDR", 23030), ("NDR", 46060)])
def test_the_pass_marks(desk, speed, mark):
    def verdict(megabytes):
        full = probe(desk, 2, agents=("--speed", speed, "--noise", 0), *["--size", "1G"])
        percent = 100 * megabytes / measured(full)[0]["mb_per_s"]
        agents = ("--speed", speed, "--noise", 0, "--slow-host", "node00001", percent)
        result = probe(desk, 2, "--size", "1G", agents=agents)
        assert measured(result)[0]["mb_per_s"] == pytest.approx(megabytes, abs=2)
        return result.checks

    assert verdict(mark + 5) == []
    assert verdict(mark - 5) == [("probe.slow_pair", "error")]


@pytest.mark.parametrize(
    "fault, direction",
    [("--slow-sender", "send"), ("--slow-receiver", "receive"), ("--slow-host", "both")],
)
@pytest.mark.parametrize(
    "args", [(), ("--pattern", "ring"), ("--test", "all"), ("--both-ways", "--test", "read_bw")]
)
def test_a_slow_host_is_one_finding_with_its_direction(desk, fault, direction, args):
    result = probe(desk, 9, *args, agents=(fault, "node00004", 80))
    assert (result.status, blamed(result)) == (2, [("probe.slow_host", "node00004")])
    assert result.finding("probe.slow_host")["evidence"]["direction"] == direction


def test_a_suspect_is_retested_alone_before_it_is_blamed(desk):
    result = probe(desk, 8, "--test", "write_bw", agents=("--slow-sender", "node00002", 50))
    retests = measured(result, retest=1)
    flows_in_round = Counter(m["round"] for m in result.report["measurements"])
    assert len(retests) >= 2 and {flows_in_round[m["round"]] for m in retests} == {1}
    shutil.rmtree(result.folder)
    unproved = probe(desk, 8, "--retests", "0", agents=("--slow-sender", "node00002", 50))
    assert unproved.checks == [("probe.untested", "warning")]
    assert unproved.finding("probe.untested")["evidence"]["flows"] == 7


def test_noise_that_reaches_below_the_mark_blames_nothing(desk):
    result = probe(desk, 16, "--test", "write_bw", agents=("--noise", 8))
    assert max(m["seconds"] for m in measured(result)) > 1 and result.alarms == []
    assert 2.5 < result.report["probe"]["noise_percent"] < 5.5


@pytest.mark.parametrize("count, slow", [(3, [2]), (4, [1, 3]), (40, [1, 2, 3, 17, 40])])
def test_several_slow_hosts_are_each_named(desk, count, slow):
    names = [f"node{number:05}" for number in slow]
    agents = [word for name in names for word in ("--slow-host", name, 60)]
    assert sorted(blamed(probe(desk, count, agents=agents))) == [
        ("probe.slow_host", name) for name in names
    ]


def test_the_median_finds_what_a_low_expectation_lets_pass(desk):
    agents = ("--noise", 0, "--slow-host", "node00002")
    assert probe(desk, 6, "--expect", "100", agents=(*agents, 94)).checks == []
    result = probe(desk, 6, "--expect", "100", agents=(*agents, 92))
    assert blamed(result) == [("probe.slow_host", "node00002")]
    assert "93% of the median" in result.alarms[0]["message"]
    shutil.rmtree(result.folder)
    rules = desk.write("lax.rules", "[probe]\nmedian_percent = 90 %\n")
    assert probe(desk, 6, "--expect", "100", "--rules", rules, agents=(*agents, 92)).checks == []


def test_a_uniformly_slow_cluster_is_one_finding_and_does_not_hide_a_worse_host(desk):
    result = probe(desk, 6, "--expect", "400", agents=("--slow-host", "node00005", 50))
    assert [check for check, _ in result.checks] == ["probe.slow_host", "probe.slow_group"]
    assert named(result.alarms[0]) == ["node00005"] and len(named(result.alarms[1])) == 6


def test_small_messages_are_not_held_to_the_links_rate(desk):
    result = probe(desk, 4, "--size", "2,256")
    assert result.checks == [] and max(m["gbps"] for m in measured(result)) < 100


def test_high_latency_is_a_warning(desk):
    assert probe(desk, 6, agents=("--add-latency", "node00006", 0.9)).checks == []
    result = probe(desk, 6, agents=("--add-latency", "node00006", 1.2))
    assert (result.status, blamed(result)) == (1, [("probe.slow_host", "node00006")])


def test_one_host_of_three_with_a_high_latency_does_not_set_the_mark(desk):
    result = probe(desk, 3, agents=("--add-latency", "node00002", 50))
    assert (result.status, blamed(result)) == (1, [("probe.slow_host", "node00002")])
    assert "the best pair's" in result.alarms[0]["message"]


def test_tests_without_a_pass_mark_are_counted(desk):
    def text(count, *args):
        argv = ("probe", hosts(count), *launcher("--ideal", count), *args, "-o", "out")
        return unwrapped(desk.run(*argv).stdout)

    assert "1 test has no pass mark" in text(2)
    assert "2 tests have no pass mark" in text(2, "--size", "32K")
    assert "no pass mark" not in text(4)


def test_a_pair_that_the_retests_left_unclear_asks_for_more_of_them(desk):
    result = probe(desk, 4, "--retests", "1", agents=("--slow-host", "node00002", 50))
    assert "--retests" in result.finding("probe.slow_pair")["action"]


@pytest.mark.parametrize("count, narrow", [(2, [2]), (8, [2, 5])])
def test_slower_hardware_that_may_be_a_design_is_still_named(desk, count, narrow):
    names = [f"node{number:05}" for number in narrow]
    result = probe(desk, count, agents=[w for name in names for w in ("--narrow-pcie", name, 63)])
    assert result.status == 0 and named(result.finding("probe.slow_host")) == names


def test_a_narrow_slot_lowers_the_mark_and_is_named_as_the_cause(desk):
    result = probe(desk, 6, agents=("--narrow-pcie", "node00003", 126))
    assert {m["usable_gbps"] for m in measured(result) if m["to"] == "node00003"} == {97.02}
    assert {m["status"] for m in measured(result)} == {"ok"}
    assert len(result.alarms) == 1 and named(result.alarms[0]) == ["node00003"]
    assert "PCIe" in result.alarms[0]["message"]


@pytest.mark.parametrize(
    "speed, pcie, args, passes, fails",
    [
        # Packets of 128 bytes leave 82% of PCIe, and completions of 64 bytes 76%.
        ("HDR", 126.03, (), 93, 91),
        ("NDR", 252.06, (), 186, 183),
        # Both ways a slot that is made for the port may lose a tenth more.
        ("EDR", 126.03, ("--both-ways",), 84, 82),
        ("HDR", 252.06, ("--both-ways",), 167, 164),
    ],
)
def test_the_marks_allow_for_small_pcie_packets(desk, speed, pcie, args, passes, fails):
    link = {"EDR": 98.5, "HDR": 197, "NDR": 394}[speed]

    def statuses(gbps):
        faults = ("--narrow-pcie", "node00001", pcie, "--slow-host", "node00001", 100 * gbps / link)
        agents = ("--speed", speed, "--noise", 0, *faults)
        rows = measured(probe(desk, 2, "--size", "1G", *args, agents=agents))
        assert [row["gbps"] for row in rows] == pytest.approx([gbps, gbps], abs=0.1)
        return {row["status"] for row in rows}

    assert (statuses(passes), statuses(fails)) == ({"ok"}, {"slow"})


def test_a_sweep_brackets_powers_of_two_and_flags_a_cliff(desk):
    healthy = probe(desk, 2, "--sweep")
    sizes = {m["bytes"] for m in measured(healthy)}
    assert sizes == {2} | {2**power + step for power in range(2, 26) for step in (-1, 0, 1)}
    assert healthy.checks == []
    result = probe(desk, 2, "--size", "32K-256K", agents=("--cliff", 131073, 50))
    assert result.checks == [("probe.cliff", "warning")]
    assert result.alarms[0]["evidence"]["bytes"] == 131073


def test_rails_are_probed_apart_and_named_devices_together(desk):
    result = probe(desk, 4, agents=("--rails", 2, "--slow-host", "node00002:mlx5_1", 50))
    assert blamed(result) == [("probe.slow_host", "node00002/mlx5_1")]
    assert {(a[-1], b[-1]) for a, b in pairs_of(measured(result))} == {("0", "0"), ("1", "1")}
    typed = ["node00001/mlx5_0/1", "node00001/mlx5_1", "NODE00002/mlx5_1"]
    together = probe(desk, 2, agents=("--rails", 2), endpoints=[*typed[:2], typed[2].lower()])
    assert len(set(pairs_of(measured(together)))) == 6
    assert {m["from"] for m in measured(together)} == {name.lower() for name in typed}


def test_the_adapters_of_a_single_host_pair_with_each_other(desk):
    result = probe(desk, 1, agents=("--rails", 2))
    assert pairs_of(measured(result, "write_lat")) == [("node00001/mlx5_0", "node00001/mlx5_1")]
    assert measured(result)[0]["usable_gbps"] == pytest.approx(0.9 * 193.9, abs=0.1)


def test_results_reach_the_database_the_csv_file_and_the_terminal(desk):
    agents = ("--noise", 0, "--slow-sender", "node00002", 50)
    result = probe(desk, 3, agents=agents)
    history = sqlite3.connect(desk.dir / "out/ibvet.db")
    for table in "measurements", "endpoints":
        cursor = history.execute(f"SELECT * FROM {table}")
        columns = [column[0] for column in cursor.description]
        assert [dict(zip(columns, row)) for row in cursor] == result.report[table]
        assert [list(row) for row in result.csv(table)] == [columns] * len(result.report[table])
    first = result.report["measurements"][0]
    assert first["mb_per_s"] == pytest.approx(first["gbps"] * 125, rel=1e-4)
    assert result.csv("violations")[0]["name"] == "node00002"

    text = desk.run("probe", hosts(3), *launcher("--ideal", 3, *agents), "-o", "out").stdout
    fast, slow = (f"{measured(result)[i]['gbps']:.1f}" for i in (1, 0))
    assert f"2 node00002 {slow}! - {slow}! 3 node00003 {fast} {fast} -" in unwrapped(text)
    csv = desk.run("probe", hosts(3), *launcher("--ideal", 3), "--format", "csv", "-o", "out")
    assert csv.stdout == (desk.dir / "out/measurements.csv").read_text()


def test_a_dry_run_starts_nothing_and_stores_nothing(desk):
    result = probe(desk, 4, "--dry-run", "--launcher", "touch started {hosts}")
    assert len(measured(result)) == 12 and "asks no host" in result.err
    assert {(m["status"], m["gbps"]) for m in measured(result)} == {("planned", None)}
    assert "throughput" in result.report["coverage"]["not_checked"]
    assert not (desk.dir / "out").exists()
    assert not (desk.dir / "started").exists()


def test_a_stored_scan_gives_hop_counts_and_outlasts_the_probe(fabric):
    assert ibvet(fabric, "scan").status == 0
    result = ibvet(fabric, "probe", hosts(16), *launcher())
    for m in measured(result):
        assert m["hops"] == len(fabric.traffic.path(m["from"], m["to"]))
    assert sql(fabric, "SELECT count(*) FROM links") == [(32,)] and len(result.csv("links")) == 32
    again = ibvet(fabric, "scan")
    assert again.report["scan"]["compared_with"] and again.report["findings"] == []
    assert sql(fabric, "SELECT count(DISTINCT fabric) FROM scans WHERE kind = 'scan'") == [(1,)]


def test_a_thousand_agents_take_under_200_megabytes(desk):
    """The shell ends at once, so that the simulator's memory is not counted as a child's."""
    agents = launcher("--ideal", 1000, "--slow-host", "node00777", 70)[1]
    script = desk.write("detach", f'exec 3<&0; {agents.replace("{hosts}", "$1")} <&3 &')
    argv = [IBVET, "probe", hosts(1000), "--launcher", f"sh {script} {{hosts}}", "-o", "out"]
    meter = ["/usr/bin/time", "-q", "-f", "%M", "-o", "peak"]
    env = {"ASAN_OPTIONS": "quarantine_size_mb=8", "PATH": "/usr/bin:/bin"}
    subprocess.run([*meter, *argv], cwd=desk.dir, env=env, capture_output=True, timeout=120)
    report = json.loads((desk.dir / "out/report.json").read_text())
    assert report["probe"]["pattern"] == "cover" and len(report["endpoints"]) == 1000
    assert [named(finding) for finding in report["findings"]] == [["node00777"]]
    assert int((desk.dir / "peak").read_text()) * 1024 < 200e6


def test_queue_pairs_reach_the_tests(desk):
    assert {m["queue_pairs"] for m in measured(probe(desk, 2, "--qps", "7"))} == {7}


def test_a_rail_on_which_nothing_arrives_is_given_up_after_one_round(desk):
    lost = [word for n in range(1, 17) for word in ("--lose-cable", f"node{n:05}", 0)]
    result = probe(desk, 16, agents=lost)
    assert result.status == 2 and {check for check, _ in result.checks} == {"probe.failed"}
    assert len([m for m in result.report["measurements"] if m["status"] == "failed"]) <= 16
