"""A dying cable, early: margins, `ibvet cables`, and resetting the physical counters."""

import csv

import pytest
from harness import ends_of, ibvet, json_of, run_ibvet
from ibdiagnet import diagnose
from ibvet_sim import fat_tree
from mstflint import histogram, statistics
from topologies import CABLE, HOST, LEAF, OTHER

NEAR, FAR = CABLE


def cables(fabric, *args, **options):
    return json_of(fabric, "cables", "-o", "out", *args, **options)["cables"]


def set_light(fabric, end, dbm):
    for lane in range(1, 5):
        fabric.phy.set_rx_power(*end, lane, dbm)


def test_each_thin_margin_is_one_finding_and_ranks_first(fabric):
    fabric.phy.set_rx_power(*NEAR, 2, -11.5)
    fabric.phy.set_serial(*NEAR, "=DIM")
    fabric.phy.set_module_temperature(HOST, 1, 79)
    fabric.phy.set_bad_blocks(OTHER, 1, 14, 1)
    fabric.phy.set_bin_width(OTHER, 1, 2)
    result = ibvet(fabric, "scan", "--phy", "--rules", "acceptance")
    assert (result.status, len(result.alarms), result.wire["sets"]) == (1, 3, 0)
    assert ends_of(result.finding("phy.optical_power")) == set(CABLE)
    assert "at 79.0 C, 1.0 C below its limit" in result.finding("phy.temperature")["message"]
    # The bin is for 13 and 14.
    evidence = result.finding("phy.fec_margin")["evidence"]
    assert (evidence["blocks"], evidence["most_symbols"]) == (pytest.approx(3600, rel=0.1), 13)

    live = cables(fabric)
    dim, *others = worst = live[:3]
    assert len(live) == 32
    assert [row["margin_percent"] < 0 for row in live] == [True] * 3 + [False] * 29
    assert {row["limited_by"] for row in others} == {"fec", "temperature"}
    assert (dim["limited_by"], dim["serial"], dim["length_m"]) == ("lane_spread", "=DIM", 10)
    assert dim["rx_min_dbm"] == pytest.approx(-11.5, abs=0.05)
    assert dim["message"].startswith("lane 2 receives -11.5 dBm, 11.")

    ibvet(fabric, "scan")
    stored = run_ibvet(fabric, "cables", "--from", "out/ibvet.db", "--format", "csv")
    rows = list(csv.DictReader(stored.out.splitlines()))
    assert (stored.wire["mads"], rows[0]["serial"]) == (0, "'=DIM")
    assert [row["limited_by"] for row in rows[:3]] == [row["limited_by"] for row in worst]
    text = run_ibvet(fabric, "cables", "--from", "out/ibvet.db", "--worst", "1").out
    assert "-11.5 to" in text and "1 of 32 links" in text
    assert [row["limited_by"] for row in cables(fabric, "--from", "1", HOST)] == ["temperature"]
    assert cables(fabric, "--from", "2", status=1)[0]["margin_percent"] is None

    shown = run_ibvet(fabric, "show", "--phy", "{}:{}".format(*NEAR)).out
    assert "_mw" not in shown and "rx_power_dbm_lane2 -11.49" in " ".join(shown.split())

    dump = diagnose(fabric, "--get_cable_info").path("db_csv")
    (row,) = cables(fabric, "--from", str(dump), "--worst", "1")
    same = "name", "port", "serial", "length_m", "rx_min_dbm", "limited_by"
    assert [row[key] for key in same] == [dim[key] for key in same]


def test_slow_loss_of_light_shows_until_the_cable_is_new(fabric):
    for dbm, scan in ((0, "scan"), (-2, "clear")):
        set_light(fabric, NEAR, dbm)
        assert run_ibvet(fabric, scan, "--phy", "-o", "out").status == 0
    ibvet(fabric, "scan")
    set_light(fabric, NEAR, -4)
    (alarm,) = ibvet(fabric, "scan", "--phy").alarms
    assert alarm["message"].endswith("receives -4.0 dBm, 4.0 dB less than in earlier scans")
    assert cables(fabric)[0]["limited_by"] == "light_loss"
    fabric.phy.set_serial(*NEAR, "NEW")
    assert ibvet(fabric, "scan", "--phy").alarms == []


def test_what_a_scan_cannot_read_is_neither_closed_nor_forgotten(fabric):
    set_light(fabric, NEAR, 0)
    fabric.phy.set_module_temperature(HOST, 1, 84)
    fabric.phy.set_chip_temperature(LEAF, 118)
    fabric.phy.set_rx_power(OTHER, 1, 2, -11.5)
    fabric.phy.set_ber(LEAF, 6, "raw", 1e-4)
    found = ibvet(fabric, "scan", "--phy").checks
    assert len(found) == 4

    for node in (LEAF, HOST, OTHER):
        fabric.phy.set_vendor_mads(node, "no-registers")
    for _ in range(2):
        result = ibvet(fabric, "scan", "--phy")
        assert result.checks == found
        assert all("stays open" in alarm["note"] for alarm in result.alarms)

    fabric.phy.set_vendor_mads(None, "answer")
    fabric.phy.set_module(HOST, 1, "copper")
    fabric.phy.set_chip_temperature(LEAF, 60)
    fabric.phy.set_rx_power(OTHER, 1, 2, 0)
    fabric.phy.set_ber(LEAF, 6, "raw", 1e-12)
    set_light(fabric, NEAR, -4)
    (alarm,) = ibvet(fabric, "scan", "--phy").alarms
    assert alarm["message"].endswith("4.0 dB less than in earlier scans")


def test_a_weak_laser_is_blamed_and_not_the_fibre(fabric):
    fabric.phy.set_tx_power(*FAR, 3, -7)
    fabric.phy.set_rx_power(*NEAR, 3, -10)
    (alarm,) = ibvet(fabric, "scan", "--phy").alarms
    assert (alarm["ends"][0]["description"], alarm["ends"][0]["port"]) == FAR
    assert alarm["action"].startswith("Replace the module at this end")


def test_xdr_is_judged_by_its_switchs_limits(start_fabric):
    topology = fat_tree("tiny")
    topology.set_all_rates("XDR")
    for node in topology.nodes:
        node.device_id = 0xD2F2 if node.device_id == 0xD2F0 else node.device_id
    fabric = start_fabric(topology)
    assert ibvet(fabric, "scan", "--phy", "--rules", "acceptance").report["findings"] == []
    fabric.phy.set_ber_limit(None, "symbol", 3e-14)
    fabric.phy.set_ber(HOST, 1, "symbol", 1e-9)
    result = ibvet(fabric, "scan", "--phy")
    assert result.checks == [("phy.ber", "error")]
    assert result.finding("phy.ber")["evidence"]["limit"] == pytest.approx(3e-14, abs=0)


def test_clear_resets_the_physical_counters_only_when_asked(fabric):
    def errors(end):
        return statistics(fabric, *end).count("phy_effective_errors")

    for end in (NEAR, (HOST, 1)):
        fabric.phy.set_ber(*end, "effective", 1e-11)
        fabric.phy.set_ber(*end, "effective", 0, from_now=True)
    fabric.phy.set_bad_blocks(*NEAR, 14, 1)
    fabric.phy.set_bad_blocks(*NEAR, 14, 0, from_now=True)
    fabric.phy.set_counter(*NEAR, "looping_errors", 5)
    json_of(fabric, "clear", "-o", "out")
    assert errors(NEAR) > 0

    ports = json_of(fabric, "clear", "--phy", "-o", "out", "{}:{}".format(*NEAR))["ports"]
    assert [port["status"] for port in ports] == ["cleared"] * 2
    assert (errors(NEAR), histogram(fabric, *NEAR)[14, 14]) == (0, 0)
    fabric.phy.clear_ber(*NEAR, 120)
    result = ibvet(fabric, "scan", "--phy")
    (finding,) = result.report["findings"]
    assert (finding["severity"], finding["ends"][0]["description"]) == ("warning", HOST)
    assert not any("rcv_looping_errors" in row["values"] for row in result.report["values"])

    fabric.phy.set_vendor_mads(LEAF, "refuse")
    fabric.phy.set_fec_layout(LEAF, "none")
    ports = json_of(fabric, "clear", "--phy", "-o", "out", "{}:{}".format(*NEAR), status=1)["ports"]
    assert {port["status"] for port in ports} == {"cleared", "physical counters not readable"}


def test_a_reset_is_no_repair(fabric):
    ibvet(fabric, "scan", "--phy")
    fabric.phy.set_ber(*NEAR, "symbol", 1e-9)
    fabric.phy.set_ber(*NEAR, "symbol", 0, from_now=True)
    fabric.phy.set_ber(HOST, 1, "raw", 2e-5)
    json_of(fabric, "clear", "--phy", "-o", "out")
    assert ibvet(fabric, "scan", "--phy").checks == [("phy.ber", "error"), ("phy.ber", "warning")]
    fabric.phy.set_ber(HOST, 1, "raw", 1e-12)
    for end in (NEAR, (HOST, 1)):
        fabric.phy.clear_ber(*end, 120)
    assert ibvet(fabric, "scan", "--phy").alarms == []


def test_ibdiagnets_lanes_and_reset(fabric):
    fabric.phy.set_ber(*NEAR, "raw", 1e-10, lane=3)
    result = diagnose(fabric, "--extended_speeds", "all", "--pm_per_lane")
    (row,) = result.rows("PM_INFO", fabric.topology[NEAR[0]], NEAR[1])
    lanes = [int(row[f"FECCorrectedSymbolCounterLane[{lane}]"]) for lane in range(5)]
    assert lanes == [0, 0, int(row["PortFECCorrectedSymbolCounter"]), 0, -1] and lanes[2] > 0
    assert f"fec_corrected_symbol_counter_lane2=0x{lanes[2]:08x}" in result.text("pm")
    assert result.wire["sets"] == 0

    result = diagnose(fabric, "--reset_phy_info")
    assert "-I- Phy counters reset finished successfully" in result.out
    assert statistics(fabric, HOST, 1).count("time_since_last_clear") < 3_600_000
