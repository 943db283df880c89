"""Firmware, error correction and detail counters, as infiniband-diags reads them."""

import re
import subprocess

import diags
import pytest
from built import BUILD
from ibvet_sim import fat_tree
from ibvet_sim.phy import PHY_COUNTER_NAMES
from topologies import HOST, LEAF, SPINE

SPEEDS, RCV_DETAILS, XMIT_DETAILS = "--extended_speeds", "-E", "-D"


def general_info(fabric, node):
    text = diags.output(fabric, "vendstat", "-N", fabric.lid(node))
    return dict(re.findall(r"(?m)^(\w+): +'?(.*?)'?$", text))


def counters(fabric, *options):
    return diags.perfquery(fabric, fabric.lid(LEAF), 5, *options)


def fec_mode(fabric, node, port):
    info = diags.fields(fabric, "smpquery", "PortInfoExtended", fabric.lid(node), port)
    return int(info["FECModeActive"])


def sim(*words):
    return subprocess.run([BUILD / "bin/ibvet-sim", *words], capture_output=True, text=True)


def test_each_kind_has_one_firmware_until_it_is_changed(fabric):
    fields = "hw_dev_id", "fw_version", "fw_psid"
    fabric.phy.set_firmware(SPINE, "27.2008.2500")
    fabric.phy.set_psid(SPINE, "HPE0000000031")
    seen = {
        node: tuple(map(general_info(fabric, node).get, fields)) for node in (HOST, LEAF, SPINE)
    }
    assert seen == {
        HOST: ("0x101b", "20.39.3004", "MT_0000000223"),
        LEAF: ("0xd2f0", "27.2012.3008", "MT_0000000063"),
        SPINE: ("0xd2f0", "27.2008.2500", "HPE0000000031"),
    }


def test_vendor_mads_are_counted_refused_or_ignored(fabric):
    ask = "vendstat", "-t", 30, "-e", "-N", fabric.lid(LEAF)
    assert fabric.run(*ask).wire["vendor"] == 2
    fabric.phy.set_vendor_mads(None, "refuse")
    refused = fabric.run(*ask)
    assert "error status 0xc" in refused.err and refused.wire["lost"] == 0
    fabric.phy.set_vendor_mads(LEAF, "silent")
    ignored = fabric.run(*ask)
    assert ignored.status != 0 and ignored.wire["lost"] > 0
    assert counters(fabric)["SymbolErrorCounter"] == 0
    fabric.phy.set_vendor_mads(LEAF, "no-registers")
    assert fabric.run(*ask).status == 0


def test_aggregation_nodes_and_other_makers_refuse(start_fabric):
    topology = fat_tree("tiny")
    topology[HOST].device_id, topology[SPINE].vendor_id = 0xCF09, 0x1175
    fabric = start_fabric(topology)
    for node, status in ((HOST, "0x4"), (SPINE, "0xc")):
        assert f"error status {status};" in fabric.run("vendstat", "-eN", fabric.lid(node)).err


def test_fec_follows_the_speed_and_is_the_same_at_both_ends(start_fabric):
    topology = fat_tree("tiny")
    topology.set_rate(LEAF, 6, "EDR")
    topology.set_rate(LEAF, 7, "FDR")
    fabric = start_fabric(topology)
    assert [fec_mode(fabric, LEAF, port) for port in (5, 6, 7)] == [4, 2, 0]
    fabric.phy.set_fec(HOST, 1, "ll-rs")
    assert fec_mode(fabric, HOST, 1) == fec_mode(fabric, *topology[HOST].link(1)[:2]) == 3


def test_correction_hides_bit_errors_from_the_standard_counters(fabric):
    assert counters(fabric, SPEEDS)["PortFECUncorrectableBlockCtr"] == 0
    fabric.phy.set_ber(LEAF, 5, "raw", 1e-6, lane=2)
    fabric.phy.set_ber(LEAF, 5, "effective", 1e-10)
    fec = counters(fabric, SPEEDS)
    assert fec["PortFECUncorrectableBlockCtr"] >= 1e-10 * 200e9 * 3600 / 16
    assert fec["FECCorrectableSymbolCtrLane1"] == fec["PortFECCorrectedSymbolCtr"] >= 720e6
    assert counters(fabric)["SymbolErrorCounter"] == counters(fabric)["PortRcvErrors"] == 0


def test_both_layouts(fabric):
    fabric.phy.set_fec(LEAF, 5, "none")  # so that nothing is counted but what is planted
    for value, name in enumerate(PHY_COUNTER_NAMES[:5], 1):
        fabric.phy.set_counter(LEAF, 5, name, 4 * value)
    plain = {
        "SyncHeaderErrorCounter": 4,
        "UnknownBlockCounter": 8,
        "ErrorDetectionCounterLane3": 3,
        "FECCorrectableBlockCtrLane3": 4,
        "FECUncorrectableBlockCtrLane3": 5,
        "FECUncorrectableBlockCtrLane4": 0,
    }
    assert plain.items() <= counters(fabric, SPEEDS).items()
    fabric.phy.set_fec(LEAF, 5, "rs")
    assert counters(fabric, SPEEDS)["PortFECUncorrectableBlockCtr"] == 20
    fabric.phy.set_fec_layout(LEAF, "plain")
    assert counters(fabric, SPEEDS)["FECUncorrectableBlockCtrLane0"] == 5
    counters(fabric, SPEEDS, "--Reset_only")
    assert counters(fabric, SPEEDS)["FECUncorrectableBlockCtrLane0"] == 0


def test_details_have_their_own_fields_and_are_cleared(fabric):
    for value, name in enumerate(PHY_COUNTER_NAMES[6:], 1):
        fabric.phy.set_counter(LEAF, 5, name, value)
    received, sent = counters(fabric, RCV_DETAILS), counters(fabric, XMIT_DETAILS)
    assert list(received.values())[2:] + list(sent.values())[2:] == list(range(1, 11))
    counters(fabric, RCV_DETAILS, "--Reset_only")
    fabric.phy.set_rising(LEAF, 5, "hoq_lifetime_discards", 1e12)
    assert counters(fabric, RCV_DETAILS)["PortLoopingErrors"] == 0
    assert counters(fabric, XMIT_DETAILS)["PortSwHOQLifetimeLimitDiscards"] == 0xFFFF


def test_a_node_without_these_counters_says_so_and_refuses(fabric):
    def options():
        return int(diags.fields(fabric, "perfquery", "-c", fabric.lid(LEAF), 5)["OptionMask"], 16)

    assert options() == 0x01800000008CF7FC
    fabric.phy.set_fec_layout(LEAF, "none")
    assert options() == 0
    assert "not supported" in fabric.run("smpquery", "pie", fabric.lid(LEAF), 5).out
    for option in (SPEEDS, RCV_DETAILS, XMIT_DETAILS):
        assert "error status 0xc" in fabric.run("perfquery", "-e", option, fabric.lid(LEAF), 5).err


def test_every_option_of_the_command_line():
    faults = """--vendor-mads leaf0-1 silent --firmware all 20.31.1014 --psid node00001 OEM_1
        --chip-temperature leaf0-1 99 --ber leaf0-1:5 symbol 1e-9 --lane-ber leaf0-1:5 2 1e-4
        --ber-age leaf0-1:5 10 --module leaf0-1:5 cmis --serial leaf0-1:5 S1
        --module-temperature leaf0-1:5 75 --rx-power leaf0-1:5 1 -14.5 --tx-power leaf0-1:5 2 dark
        --down-reason leaf0-1:5 23 --fec node00001:1 ll-rs --fec-layout leaf0-1 plain
        --phy-counter node00001:1 looping_errors=7 --phy-rising leaf0-1:5 unknown_blocks=1"""
    run = sim(*faults.split(), "--", "sh", "-c", "vendstat -N 1; perfquery -E; smpquery pie 1 1")
    assert run.returncode == 0, run.stderr
    for line in ("20.31.1014", "'OEM_1'", r"PortLoopingErrors:\.+7", r"FECModeActive:\.+3"):
        assert re.search(rf"(?m){line}$", run.stdout)


@pytest.mark.parametrize(
    "fault, complaint",
    [
        ("--firmware all 20.31", "not a firmware version"),
        ("--psid all 12345678901234567", "16 bytes"),
        ("--ber leaf0-1:5 cooked 1e-9", "raw, effective, symbol"),
        ("--ber leaf0-1:5 raw nan", "from 0 to 1"),
        ("--rx-power leaf0-1:5 5 dark", "a lane is from 1 to 4"),
        ("--phy-counter leaf0-1:0 looping_errors=1", "no physical layer"),
    ],
)
def test_bad_faults_are_named(fault, complaint):
    run = sim("--sm", "none", *fault.split(), "--", "true")
    assert run.returncode == 125 and complaint in run.stderr
