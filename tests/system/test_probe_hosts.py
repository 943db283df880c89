"""The default probe of hosts in a fabric: with live routes, with stored ones, and with none."""

from collections import Counter
from statistics import median

import pytest
from harness import ends_of, ibvet, json_of, run_ibvet
from ibvet_sim import fat_tree, rail_cluster
from probing import WITHOUT_ACCESS, blamed, hosts, launcher, measured, named
from probing import probe as probe_ideal
from trials import SCENARIOS, mixed_speeds, run_trials

CABLE = {("leaf0-1", 6), ("spine0-1", 2)}
GPUS = "gpu[01-16]"


def probe(fabric, *args, agents=(), under=()):
    return ibvet(fabric, "probe", *args, *launcher(*agents), under=under)


def own_figures(result):
    return [m for m in measured(result) if not m["shared"] and not m["all_rails"]]


def share_a_link(fabric, measurements):
    """The pairs that had company on a link in their round, by the simulator's own routes."""
    paths = {
        (m["round"], m["from"], m["to"]): fabric.traffic.path(
            *(m[end].replace("/", ":") for end in ("from", "to"))
        )
        for m in measurements
    }
    loads = Counter((key[0], exit) for key, path in paths.items() for exit in path)
    return {key for key, path in paths.items() if any(loads[key[0], exit] > 1 for exit in path)}


@pytest.mark.parametrize(
    "topology, names",
    [(lambda: fat_tree("small", "4xNDR"), hosts(64)), (rail_cluster, GPUS)],
    ids=["tree", "rails"],
)
def test_a_healthy_fabric_measures_at_its_usable_rate(start_fabric, topology, names):
    fabric = start_fabric(topology(), sm="once")
    for under, routes in (WITHOUT_ACCESS, None), ((), "live"):
        result = probe(fabric, names, under=under)
        own, every = own_figures(result), measured(result) + measured(result, retest=1)
        assert (result.alarms, result.report["probe"]["routes"]) == ([], routes)
        assert median(m["gbps"] / m["usable_gbps"] for m in own) > 0.98
        shared = share_a_link(fabric, every)
        assert not shared & {(m["round"], m["from"], m["to"]) for m in own}
        assert not (routes and shared) and "will take about" in result.err
        everyone = {endpoint["endpoint"] for endpoint in result.report["endpoints"]}
        assert {m["from"] for m in own} == {m["to"] for m in own} == everyone


@pytest.mark.parametrize("under", [(), WITHOUT_ACCESS], ids=["routes", "no routes"])
def test_all_pairs_have_a_figure_of_their_own(start_fabric, under):
    fabric = start_fabric(fat_tree("small"), sm="once")
    result = probe(fabric, "node000[09-24]", "--pattern", "all", "--test", "write_bw", under=under)
    clean = own_figures(result) + [m for m in measured(result, retest=1) if m["gbps"] > 184]
    assert len({(m["from"], m["to"]) for m in clean}) == 16 * 15 and result.alarms == []
    assert min(m["gbps"] for m in clean) > 184
    assert any(m["shared"] for m in measured(result)) == bool(under)


@pytest.mark.parametrize("args", [(), ("--pattern", "all"), ("--both-ways",)])
def test_a_slow_cable_is_named_without_a_second_command(fabric, args):
    fabric.traffic.slow_link("leaf0-1", 6, 40)
    result = probe(fabric, hosts(16), *args)
    assert [(f["check"], ends_of(f)) for f in result.alarms] == [("probe.slow_link", CABLE)]


def test_stored_routes_serve_a_user_until_the_fabric_changes(fabric):
    def as_user():
        return probe(fabric, hosts(16), under=WITHOUT_ACCESS)

    ibvet(fabric, "scan", "--routing")
    ibvet(fabric, "scan")
    fabric.traffic.slow_link("leaf0-1", 6, 40)
    result = as_user()
    assert result.report["probe"]["routes"] == "stored"
    assert [ends_of(finding) for finding in result.alarms] == [CABLE]
    fabric.unplug("leaf0-3", 8)
    ibvet(fabric, "scan")
    assert as_user().report["probe"]["routes"] is None


def test_without_routes_slow_pairs_are_listed_with_their_figures(fabric):
    fabric.traffic.slow_link("leaf0-1", 6, 40)
    result = probe(fabric, hosts(16), "--pattern", "all", under=WITHOUT_ACCESS)
    [finding] = result.alarms
    assert finding["check"] == "probe.slow_pair" and " Gb/s from node" in finding["message"]
    for pair in finding["evidence"]["pairs"].split(", "):
        gbps, _, _, source, _, target = pair.split()
        exits = {(node.name, port) for node, port in fabric.traffic.path(source, target)}
        assert exits & CABLE and float(gbps) == pytest.approx(0.4 * 197, rel=0.04)


@pytest.mark.parametrize("ports, words", [(range(1, 9), "every partner"), (range(5, 9), "uplinks")])
def test_without_routes_the_hosts_of_a_slow_leaf_are_one_group(fabric, ports, words):
    for port in ports:
        fabric.traffic.slow_link("leaf0-1", port, 60)
    [finding] = probe(fabric, hosts(16), under=WITHOUT_ACCESS).alarms
    assert named(finding) == [f"node{number:05}" for number in range(5, 9)]
    assert finding["check"] == "probe.slow_group"
    assert words in finding["message"] + finding["action"]


@pytest.mark.parametrize("is_adaptive", [False, True])
def test_a_slow_switch_is_one_problem_until_it_is_probed_again(fabric, is_adaptive):
    if is_adaptive:
        fabric.traffic.route_adaptively()
    fabric.traffic.slow_switch("spine0-2", 60)
    [finding] = probe(fabric, hosts(16)).alarms
    assert (finding["check"], ends_of(finding)) == ("probe.slow_switch", {("spine0-2", 0)})
    assert len(probe(fabric, hosts(4)).report["measurements"]) > 0
    assert ibvet(fabric, "scan").checks == [("probe.slow_switch", "error")]
    fabric.traffic.slow_switch("spine0-2", 100)
    assert probe(fabric, "--suspects", "--yes").alarms == []
    assert ibvet(fabric, "scan").alarms == []


@pytest.mark.parametrize("is_adaptive", [False, True])
def test_all_uplinks_at_78_percent_blame_their_leaf_and_drain_its_hosts(fabric, is_adaptive):
    ibvet(fabric, "scan")
    if is_adaptive:
        fabric.traffic.route_adaptively()
    for port in range(5, 9):
        fabric.traffic.slow_link("leaf0-1", port, 78)
    [finding] = probe(fabric, hosts(16)).alarms
    assert (finding["check"], ends_of(finding)) == ("probe.slow_switch", {("leaf0-1", 0)})
    status = json_of(fabric, "status", "--hosts", "node00006", "-o", "out", status=2)
    assert [problem["check"] for problem in status["problems"]] == ["probe.slow_switch"]


def test_hosts_that_are_all_slow_with_themselves_do_not_frame_their_leaf(fabric):
    slow = [f"node{number:05}" for number in range(5, 9)]
    for name in slow:
        fabric.traffic.slow_host(name, 60)
    assert sorted(blamed(probe(fabric, hosts(16)))) == [("probe.slow_host", name) for name in slow]


@pytest.mark.parametrize("under", [(), WITHOUT_ACCESS], ids=["routes", "no routes"])
def test_a_fast_host_is_judged_against_its_own_kind(start_fabric, under):
    fabric = start_fabric(mixed_speeds(), sm="once")
    fabric.traffic.slow_host("node00008", 70)
    assert blamed(probe(fabric, hosts(54), under=under)) == [("probe.slow_host", "node00008")]


def test_a_link_that_trained_at_1x_is_not_ok(start_fabric):
    topology = fat_tree("tiny")
    for node, port in CABLE:
        link = topology[node].link(port)
        topology[node].links[port] = link._replace(rate=link.rate._replace(lanes=1))
        topology[node].enabled[port] = link.rate
    fabric = start_fabric(topology)
    for args in (hosts(16),), ("--all-links", "--yes"):
        result = probe(fabric, *args)
        assert [(f["check"], ends_of(f)) for f in result.alarms] == [("link.width", CABLE)]
        links = result.report["probed_links"]
        assert {(x["name"], x["port"]) for x in links if x["status"] == "degraded"} == CABLE


@pytest.mark.parametrize(
    "command",
    [
        ("probe", GPUS),
        ("probe", "--all-links", "--yes"),
        ("soak", "--load", "--duration", "1s", "--yes", "--rules", "acceptance"),
    ],
    ids=["hosts", "links", "soak"],
)
def test_hosts_that_hold_every_rail_back_are_one_finding_each(start_fabric, command):
    fabric = start_fabric(rail_cluster(), sm="once")
    fabric.traffic.narrow_pcie("gpu03", 250)
    fabric.traffic.limit_all_rails("gpu07", 8 * 225)
    fabric.traffic.slow_host("gpu12", 50)
    result = ibvet(fabric, *command, *launcher())
    found = {f["ends"][0]["name"][:5]: f for f in result.alarms if f["check"] == "probe.slow_host"}
    assert {host: len(f["ends"]) for host, f in found.items()} == dict.fromkeys(
        ["gpu03", "gpu07", "gpu12"], 8
    )
    assert "PCIe" in found["gpu03"]["message"] and "at once" in found["gpu07"]["message"]
    assert "on all 8 of its rails" in found["gpu12"]["message"]
    assert not any("reseat" in finding["action"] for finding in found.values())


def test_a_loss_with_all_rails_stays_open_until_they_run_at_once_again(desk):
    rails, limit = ("--rails", 2), ("--limit-all-rails", "node00002", 250)
    assert len(probe_ideal(desk, 4, agents=(*rails, *limit)).alarms) == 1
    one_rail = probe_ideal(desk, 4, agents=rails, endpoints=[f"{hosts(4)}/mlx5_0"])
    assert len(one_rail.alarms) == 1
    assert probe_ideal(desk, 4, agents=rails).alarms == []


def test_what_all_hosts_lose_with_all_rails_is_said_and_frames_no_switch(start_fabric):
    fabric = start_fabric(rail_cluster(), sm="once")
    fabric.traffic.route_adaptively()
    for number in range(1, 17):
        fabric.traffic.limit_all_rails(f"gpu{number:02}", 8 * 270)
    result = probe(fabric, GPUS)
    assert result.alarms == [] and "at once" in result.finding("probe.slow_group")["message"]


def each_host(count, option, *values):
    return [word for n in range(1, count + 1) for word in (option, f"node{n:05}", *values)]


@pytest.mark.parametrize("speed, pcie", [("EDR", 88), ("HDR", 196), ("XDR", 504)])
def test_hosts_that_hide_their_pcie_are_judged_by_their_median(desk, speed, pcie):
    guests = "--speed", speed, *each_host(6, "--hide-pcie"), *each_host(6, "--narrow-pcie", pcie)
    result = probe_ideal(desk, 6, agents=guests)
    assert result.status == 0 and "virtual machine" in result.finding("probe.slow_group")["message"]
    one_slow = probe_ideal(desk, 6, agents=(*guests, "--narrow-pcie", "node00004", 0.8 * pcie))
    assert blamed(one_slow) == [("probe.slow_host", "node00004")]
    assert probe_ideal(desk, 6, "--expect", str(pcie + 10), agents=guests).status == 2


@pytest.mark.parametrize("count, percent", [(2, 60), (6, 30)])
def test_a_hidden_pcie_does_not_excuse_everything(desk, count, percent):
    guests = *each_host(count, "--hide-pcie"), *each_host(count, "--slow-host", percent)
    assert probe_ideal(desk, count, agents=guests).checks == [("probe.slow_group", "warning")]


def storage_ports(*names):
    return [word for name in names for word in ("--other-fabric", name)]


def test_ports_are_paired_in_the_fabric_that_they_reach(desk):
    """One host names its storage port and a compute port the other way round."""
    storage = [f"node{n:05}:mlx5_2" for n in (1, 2, 3, 5)] + ["node00004:mlx5_0"]
    result = probe_ideal(desk, 5, agents=("--rails", 3, *storage_ports(*storage)))
    rails = {end["endpoint"].replace("/", ":"): end["rail"] for end in result.report["endpoints"]}
    assert result.alarms == [] and Counter(rails.values()) == {0: 5, 1: 5, 2: 5}
    assert {name for name, rail in rails.items() if rail == 2} == set(storage)


def test_a_single_hosts_storage_and_compute_ports_are_not_paired(desk):
    agents = "--rails", 5, *storage_ports("node00001:mlx5_1", "node00001:mlx5_3")
    result = probe_ideal(desk, 1, agents=agents)
    assert result.alarms == [] and len(measured(result)) == 3 * 2 + 2


def test_a_rail_that_is_cut_in_two_is_not_taken_for_two_fabrics(desk):
    cut_off = storage_ports("node00005:mlx5_1", "node00006:mlx5_1")
    result = probe_ideal(desk, 6, agents=("--rails", 2, *cut_off))
    assert {check for check, _ in result.checks} == {"probe.failed"}


def test_a_dry_run_plans_on_the_routes_and_starts_no_agent(start_fabric):
    fabric = start_fabric(rail_cluster(), sm="once")
    run = run_ibvet(fabric, "probe", GPUS, "--dry-run", "--launcher", "touch started {hosts}")
    assert run.status == 0 and "8 rails" in run.out and "would take about" in run.err
    assert not (fabric.dir / "started").exists()


@pytest.mark.parametrize(
    "name, command",
    [
        ("noise-10", "default"),
        ("noise-5", "no-routes"),
        ("adaptive", "all-links"),
        ("mixed-speeds", "default"),
        ("fast-uplinks", "all-links"),
        ("leaves-adaptive", "default"),
    ],
)
def test_seeded_faults_are_named_exactly(start_fabric, name, command):
    fabric = start_fabric(SCENARIOS[name].topology(), sm="once")
    score = run_trials(fabric, SCENARIOS[name], command, range(1, 6))
    assert score["healthy"] == 1 and score["exact"] == score["faults"] == score["findings"] >= 4


def test_stored_routes_neither_clear_a_cable_nor_send_the_crew_to_one(fabric):
    ibvet(fabric, "scan", "--routing")
    fabric.traffic.slow_link("leaf0-1", 6, 40)
    assert "touch no cable" in probe(fabric, hosts(16), under=WITHOUT_ACCESS).alarms[0]["action"]
    fabric.traffic.slow_link("leaf0-1", 6, 100)
    result = probe(fabric, hosts(16), under=WITHOUT_ACCESS)
    statuses = Counter(link["status"] for link in result.report["probed_links"])
    assert statuses == {"ok": 32, "presumed_ok": 32} and len(result.alarms) == 1
    assert probe(fabric, hosts(16)).alarms == []


@pytest.mark.parametrize(
    "fault, count, args",
    [
        (("--slow-host", "node00002", 60), 6, ("--retests", "0")),
        (("--slow-host", "node00002", 60), 6, ("--size", "64")),
        (("--slow-host", "node00002", 60), 2, ("--expect", "100")),
        (("--add-latency", "node00002", 5), 2, ()),
    ],
)
def test_only_a_comparable_pass_closes_a_slow_host(desk, fault, count, args):
    host = ("probe.slow_host", "node00002")
    assert blamed(probe_ideal(desk, 6, agents=fault)) == [host]
    assert host in blamed(probe_ideal(desk, count, *args, agents=fault))
    assert probe_ideal(desk, 6).alarms == []


def test_only_the_same_pairs_close_slow_pairs(fabric):
    def as_user(pattern):
        return probe(fabric, hosts(16), "--pattern", pattern, under=WITHOUT_ACCESS)

    fabric.traffic.slow_link("leaf0-1", 6, 40)
    assert as_user("all").status == 2
    fabric.traffic.slow_link("leaf0-1", 6, 100)
    assert (as_user("ring").status, as_user("all").status) == (2, 0)


@pytest.mark.parametrize("count, slow", [(2, [1]), (3, [1, 3]), (4, [1, 3])])
def test_pairs_that_each_hold_a_slow_host_are_no_common_rate(desk, count, slow):
    names = [f"node{number:05}" for number in slow]
    limits = [word for name in names for word in ("--limit-all-rails", name, 250)]
    result = probe_ideal(desk, count, agents=("--rails", 2, *limits))
    assert sorted(finding["evidence"]["host"] for finding in result.alarms) == names


def test_slow_guests_do_not_set_the_rate_for_a_fast_one(desk):
    guests = *each_host(3, "--hide-pcie"), *each_host(2, "--slow-host", 50)
    assert probe_ideal(desk, 3, agents=guests).status == 2


def test_a_hidden_pcie_does_not_excuse_one_slow_rail(desk):
    slow = [word for n in range(1, 5) for word in ("--slow-host", f"node{n:05}:mlx5_1", 50)]
    result = probe_ideal(desk, 4, agents=("--rails", 3, *each_host(4, "--hide-pcie"), *slow))
    assert blamed(result) == [("probe.slow_group", *(f"node{n:05}/mlx5_1" for n in range(1, 5)))]


@pytest.mark.parametrize(
    "gbps, rules, status", [(400, (), 0), (400, ("--rules", "acceptance"), 1), (210, (), 1)]
)
def test_what_all_hosts_lose_with_all_rails_has_a_floor(desk, gbps, rules, status):
    agents = "--rails", 3, *each_host(4, "--limit-all-rails", gbps)
    assert probe_ideal(desk, 4, *rules, agents=agents).status == status


def test_half_of_the_hosts_are_slow_and_no_switch(start_fabric):
    fabric = start_fabric(rail_cluster(), sm="once")
    slow = [f"gpu{number:02}" for number in range(1, 9)]
    for name in slow:
        fabric.traffic.slow_host(name, 60)
    assert sorted(f["evidence"].get("host", "") for f in probe(fabric, GPUS).alarms) == slow


def test_hosts_on_one_slow_leaf_blame_only_that(fabric):
    fabric.traffic.slow_switch("leaf0-1", 60)
    assert probe(fabric, "node000[05-08]").checks == [("probe.slow_switch", "error")]
