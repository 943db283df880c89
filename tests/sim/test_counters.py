"""Planted, rising and 64-bit counters, as perfquery reads them."""

import time

import diags
import pytest
from ibvet_sim.counters import COUNTERS
from topologies import HOST, LEAF, SPINE

NARROW_ERRORS = [name for name in list(COUNTERS.values())[:14] if name != "QP1Dropped"]
EXTENDED, RESET = "--extended", "--Reset_only"
ALL_EXTENDED_COUNTERS = "0x3fff00ff"


@pytest.fixture
def wide(start_fabric):
    return start_fabric(wide_errors=True)


def read(fabric, *options, node=LEAF, port=5):
    return diags.perfquery(fabric, fabric.lid(node), port, *options)


def test_each_error_counter_has_its_own_field(fabric):
    planted = {name: value for value, name in enumerate(NARROW_ERRORS, 1)}
    for name, value in planted.items():
        fabric.set_counter(HOST, 1, name, value)
    assert planted.items() <= read(fabric, node=HOST, port=1).items()
    assert not any(read(fabric)[name] for name in planted)


def test_64_bit_errors_are_off_by_default(fabric):
    assert "SymbolErrorCounter" not in read(fabric, EXTENDED)


def test_large_values_saturate_the_narrow_copy(wide):
    planted = {name: i * 2**40 for i, name in enumerate(COUNTERS.values(), 1)}
    for name, value in planted.items():
        wide.set_counter(LEAF, 5, name, value)
    narrow, extended = read(wide), read(wide, EXTENDED)
    assert {name: extended[name] >> 40 << 40 for name in planted} == planted
    assert narrow["SymbolErrorCounter"] == 0xFFFF
    assert narrow["LinkDownedCounter"] == 0xFF
    assert narrow["LocalLinkIntegrityErrors"] == narrow["ExcessiveBufferOverrunErrors"] == 0xF
    assert narrow["PortXmitData"] == 0xFFFFFFFF


def test_bytes_are_four_to_a_count(fabric):
    fabric.set_counter(SPINE, 8, "xmit_bytes", 4000)
    fabric.set_counter(SPINE, 8, "PortRcvData", 4000)
    counters = read(fabric, EXTENDED, node=SPINE, port=8)
    assert (counters["PortXmitData"], counters["PortRcvData"]) == (1000, 4000)


def test_each_copy_is_cleared_by_its_own_set_and_stays_cleared(wide):
    wide.set_counter(LEAF, 5, "symbol_errors", 100_000)
    read(wide, RESET)
    assert read(wide)["SymbolErrorCounter"] == 0
    assert read(wide, EXTENDED)["SymbolErrorCounter"] == 100_000
    diags.output(wide, "perfquery", EXTENDED, RESET, wide.lid(LEAF), 5, ALL_EXTENDED_COUNTERS)
    assert read(wide, EXTENDED)["SymbolErrorCounter"] == 0


def test_a_set_clears_only_what_it_selects(fabric):
    for name in ("symbol_errors", "link_downed"):
        fabric.set_counter(LEAF, 5, name, 7)
    diags.output(fabric, "perfquery", RESET, fabric.lid(LEAF), 5, "0x1")
    counters = read(fabric)
    assert (counters["SymbolErrorCounter"], counters["LinkDownedCounter"]) == (0, 7)


def test_all_ports_of_a_switch_add_up(fabric):
    for port in (2, 5):
        fabric.set_counter(LEAF, port, "symbol_errors", 10 * port)
    assert read(fabric, port=255)["SymbolErrorCounter"] == 70


def test_rising_counter_keeps_its_value_when_stopped(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 100)
    start = time.monotonic()
    fabric.set_rising(LEAF, 5, "symbol_errors", 200)
    time.sleep(0.1)
    first = read(fabric)["SymbolErrorCounter"]
    assert 120 <= first <= 100 + 200 * (time.monotonic() - start)
    fabric.set_rising(LEAF, 5, "symbol_errors", 0)
    stopped = read(fabric)["SymbolErrorCounter"]
    time.sleep(0.05)
    assert first <= stopped == read(fabric)["SymbolErrorCounter"]


def test_lost_packets_reach_the_64_bit_copy(wide):
    wide.set_loss(HOST, 1, 100)
    assert wide.run("smpquery", "-t", 20, "nodeinfo", wide.lid(HOST)).status != 0
    wide.set_loss(HOST, 1, 0)
    lost = read(wide, node=HOST, port=1)["PortRcvErrors"]
    read(wide, RESET, node=HOST, port=1)
    assert read(wide, EXTENDED, node=HOST, port=1)["PortRcvErrors"] == lost > 0


def test_counters_answer_at_every_lid_of_a_port(start_fabric):
    fabric = start_fabric(sm_args=("--lmc", "2"))
    fabric.set_counter(HOST, 1, "symbol_errors", 9)
    assert diags.perfquery(fabric, fabric.lid(HOST) + 3, 1)["SymbolErrorCounter"] == 9
