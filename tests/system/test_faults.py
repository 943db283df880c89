"""Fabrics with one known fault, or none, and what a scan must say about each."""

import re

import pytest
from harness import ends_of, ibvet, scan_and_replay
from ibvet_sim import Topology, fat_tree, rail_cluster
from topologies import CABLE, HOME, HOST, LEAF, OTHER, SPINE, chain

WARNING, ERROR = 1, 2
MOST_FINDINGS = 3  # one fault must not become a flood
MOST_SMPS_IN_FLIGHT = 8
PORT_COUNTERS = 0x12


def examine(fabric, command, hides_nodes=False):
    """What holds for every fabric: the scan only reads, is gentle, and finds what can be found."""
    name, *args = command.split()
    result = scan_and_replay(fabric, *args) if name == "scan" else ibvet(fabric, name, *args)
    assert result.wire["mads"] > 0
    assert result.wire["sets"] == 0
    assert result.wire["peak_smp"] <= MOST_SMPS_IN_FLIGHT
    if not hides_nodes:
        seen = result.report["fabric"]
        assert seen["switches"] + seen["adapters"] == len(fabric.topology.nodes)
    return result


def assert_healthy(fabric, command="scan"):
    result = examine(fabric, command)
    assert result.alarms == []
    assert result.status == 0


def assert_finds(fabric, check, ends=(), status=ERROR, command="scan", hides_nodes=False):
    result = examine(fabric, command, hides_nodes)
    alarms = result.alarms
    causes = [a for a in alarms if re.match(check, a["check"]) and set(ends) <= ends_of(a)]
    assert causes, f"no {check} finding names {ends}: {alarms}"
    assert causes[0]["action"]
    assert len(alarms) <= MOST_FINDINGS
    assert alarms[0] in causes or alarms[0]["check"] == "sm.none"
    assert result.status == status


@pytest.fixture
def tiny():
    return fat_tree("tiny")


class TestHealthy:
    def test_healthy(self, fabric):
        assert_healthy(fabric, "scan --speed HDR --width 4x")

    @pytest.mark.parametrize("speed", ["NDR", "XDR"])
    def test_newer_speed(self, start_fabric, speed):
        assert_healthy(start_fabric(fat_tree("tiny", speed)), f"scan --speed {speed}")

    @pytest.mark.parametrize("adaptive", [False, True], ids=["static", "adaptive"])
    def test_eight_rails(self, start_fabric, adaptive):
        fabric = start_fabric(rail_cluster())
        if adaptive:
            fabric.traffic.route_adaptively()
        assert_healthy(fabric)
        assert_healthy(fabric, "scan --all --speed 4xNDR")

    def test_all_hosts_2x(self, start_fabric, tiny):
        for node in tiny.nodes:
            if not node.is_switch:
                tiny.set_rate(node, 1, "2x")
        assert_healthy(start_fabric(tiny))

    def test_lmc_2(self, start_fabric):
        assert_healthy(start_fabric(sm_args=("--lmc", "2")))

    def test_master_and_standby(self, start_fabric):
        fabric = start_fabric(sm_args=("--priority", "10"))
        fabric.start_sm("--priority", "1", host=HOST)
        assert_healthy(fabric)

    def test_back_to_back(self, start_fabric):
        topology = Topology()
        topology.connect(topology.add("left mlx5_0"), 1, topology.add("right mlx5_0"), 1)
        assert_healthy(start_fabric(topology))

    def test_dual_port_adapter(self, start_fabric, tiny):
        tiny.remove(OTHER)
        tiny[HOST].ports = 2
        tiny.connect("leaf0-2", 2, HOST, 2)
        assert_healthy(start_fabric(tiny))

    def test_odd_descriptions(self, start_fabric, tiny):
        odd = ['say "hi" mlx5_0', "a,b;c mlx5_0", "<b>bold</b>", "=1+1", "nœud-節点 mlx5_0"]
        for number, name in enumerate([*odd, "x" * 64, "a{b} \\e"], 5):
            tiny[f"node{number:05}"].name = name
        assert_healthy(start_fabric(tiny))


class TestLinks:
    def test_narrower_than_its_peers(self, start_fabric, tiny):
        tiny.set_rate(LEAF, 5, "1x")
        assert_finds(start_fabric(tiny), "link.width", CABLE, WARNING)

    def test_narrower_than_spec(self, start_fabric, tiny):
        tiny.set_rate(LEAF, 5, "2x")
        assert_finds(start_fabric(tiny), "link.width", CABLE, command="scan --width 4x")

    def test_slower_than_its_peers(self, start_fabric, tiny):
        tiny.set_rate(LEAF, 5, "EDR")
        assert_finds(start_fabric(tiny), "link.speed", CABLE, WARNING)

    def test_slower_than_both_ends_enable(self, start_fabric, tiny):
        tiny.train_low(LEAF, 5, "EDR")
        assert_finds(start_fabric(tiny), "link.speed", CABLE)

    def test_whole_fabric_below_spec(self, fabric):
        assert_finds(fabric, "link.speed", CABLE, command="scan --speed NDR")

    def test_stuck_in_init(self, fabric):
        fabric.hold_in_init(LEAF, 5)
        assert_finds(fabric, "link.state", CABLE)

    def test_vl_mismatch(self, fabric):
        fabric.set_port(LEAF, 5, "vls", 1)
        assert_finds(fabric, "link.mismatch", CABLE)

    def test_mtu_mismatch(self, fabric):
        fabric.set_mtu(LEAF, 5, 1024)
        assert_finds(fabric, "link.mismatch", CABLE)

    def test_loopback_cable(self, start_fabric, tiny):
        tiny.connect(SPINE, 7, SPINE, 8)
        assert_finds(start_fabric(tiny), "link.loopback", [(SPINE, 7), (SPINE, 8)], WARNING)


class TestCounters:
    def test_symbol_errors(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 500)
        assert_finds(fabric, "counter.threshold", CABLE, WARNING)

    def test_saturated_counter(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 65535)
        assert_finds(fabric, "counter.saturated", CABLE, WARNING)

    def test_rising_during_soak_outranks_a_larger_old_count(self, fabric):
        fabric.set_counter("leaf0-2", 6, "symbol_errors", 900)
        fabric.set_rising(LEAF, 5, "symbol_errors", 20)
        assert_finds(fabric, "counter.rising", CABLE, command="soak --duration 3s")

    def test_counters_do_not_answer(self, fabric):
        fabric.set_loss(HOST, 1, 100, attribute=PORT_COUNTERS)
        assert_finds(fabric, "counter.unreadable", [(HOST, 1)], WARNING)


class TestReach:
    def test_dead_switch(self, fabric):
        fabric.kill_node(LEAF)
        assert_finds(fabric, "node.unreachable", [(SPINE, 2)], hides_nodes=True)

    def test_past_the_hop_limit(self, start_fabric):
        """ibsim routes by LID through 16 switches, so counters beyond them are unreadable too."""
        assert_finds(start_fabric(chain(70)), "node.unreachable", [("sw62", 2)], hides_nodes=True)

    def test_lossy_cable(self, fabric):
        """Every host behind the cable has other ways in, so none may go missing."""
        fabric.set_loss(LEAF, 5, 30)
        assert_finds(fabric, "counter|link.loss", CABLE)


class TestIdentities:
    def test_duplicate_adapter_guid(self, fabric):
        fabric.clone_guid(OTHER, HOST)
        assert_finds(fabric, "id.duplicate_guid", [(HOST, 1), (OTHER, 1)])

    def test_duplicate_switch_guid(self, fabric):
        fabric.clone_guid("leaf0-2", LEAF)
        assert_finds(fabric, "id.duplicate_guid", hides_nodes=True)

    def test_duplicate_lid(self, fabric):
        fabric.set_lid(OTHER, 1, fabric.lid(HOST))
        assert_finds(fabric, "id.duplicate_lid", [(HOST, 1), (OTHER, 1)])

    def test_duplicate_description(self, start_fabric, tiny):
        tiny[OTHER].name = HOST
        assert_finds(start_fabric(tiny), "id.duplicate_name", [(HOST, 1)], WARNING)


class TestSubnetManagers:
    @pytest.fixture
    def unmanaged(self, start_fabric):
        return start_fabric(sm="none")

    def test_no_sm_ever(self, unmanaged):
        assert_finds(unmanaged, "sm.none")

    def test_sm_died(self, unmanaged):
        unmanaged.start_sm(host=OTHER, once=True)
        assert_finds(unmanaged, "sm.none")

    def test_sm_frozen(self, unmanaged):
        unmanaged.start_sm(host=OTHER).freeze()
        assert_finds(unmanaged, "sm.none")

    def test_two_masters(self, unmanaged):
        for host in (HOME, HOST):
            unmanaged.start_sm(host=host, config="ignore_other_sm TRUE\nsweep_on_trap FALSE")
        assert_finds(unmanaged, "sm.multiple", [(HOME, 1), (HOST, 1)])
