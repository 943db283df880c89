"""NVIDIA's registers, as mstflint's library and database read them."""

import struct

import pytest
from ibvet_sim import SimError, fat_tree, rail_cluster
from ibvet_sim.phy import DARK
from mstflint import Refused, View, diagnostics, histogram, read, statistics
from topologies import HOST, LEAF

NOT_SUPPORTED, BAD_PARAMETER = "error status 0x14", "error status 0x1c"
TLV_NOT_SUPPORTED = "register status 4"
KINDS = ("raw", "effective", "symbol")


def ber(counters, kind):
    coefficient = "symbol_fec_ber_coef" if kind == "symbol" else f"{kind}_ber_coef"
    return "{}e-{}".format(*counters.pick(coefficient, f"{kind}_ber_magnitude"))


def module(fabric, node, port, microwatts=1):
    return diagnostics(fabric, node, port, "module_info", module_info_ext=microwatts)


def memory(fabric, page, address, size):
    index = dict(module=4, i2c_device_address=0x50, page_number=page, device_address=address)
    register = read(fabric, LEAF, "MCIA", size=size, **index)
    assert register["status"] == 0
    return register["dword"][:size]


@pytest.mark.parametrize("way", ["gmp", "lid", "route"])
def test_chip_temperature_by_each_kind_of_mad(fabric, way):
    fabric.phy.set_chip_temperature(LEAF, 97.5)
    sensor = read(fabric, LEAF, "MTMP", way)
    assert sensor.pick("temperature", "temperature_threshold_hi") == (97.5 * 8, 105 * 8)


def test_firmware_is_also_a_register(fabric):
    fabric.phy.set_firmware(LEAF, "27.2008.2500")
    info = read(fabric, LEAF, "MGIR")["fw_info"]
    assert info.pick("extended_major", "extended_minor", "extended_sub_minor") == (27, 2008, 2500)
    assert info.pick("major", "minor", "sub_minor") == (0, 0, 0)
    assert info.text("psid") == fabric.phy.psid(LEAF)


def test_a_healthy_link_has_only_raw_errors(fabric):
    counters = statistics(fabric, HOST, 1)
    seconds, bits = counters.count("time_since_last_clear") / 1000, counters.count(
        "phy_received_bits"
    )
    assert seconds >= 3600 and bits == pytest.approx(200e9 * seconds, rel=1e-5)
    raw = sum(counters.count(f"phy_raw_errors_lane{lane}") for lane in range(4))
    assert raw == pytest.approx(counters.count("phy_corrected_bits"), abs=4)
    assert 1e-9 <= float(ber(counters, "raw")) <= raw / bits < 1e-8
    assert counters.count("phy_symbol_errors") == counters.count("phy_effective_errors") == 0
    assert ber(counters, "effective") == ber(counters, "symbol") == "15e-255"


def test_planted_errors_keep_rising(fabric):
    planted = dict(zip(KINDS, ("2e-4", "3e-7", "1e-8")))
    for kind, rate in planted.items():
        fabric.phy.set_ber(LEAF, 5, kind, float(rate), lane=3 if kind == "raw" else None)
    first, second = statistics(fabric, LEAF, 5), statistics(fabric, LEAF, 5)
    assert {kind: ber(second, kind) for kind in KINDS} == planted
    for name, rate in (
        ("effective_errors", 3e-7),
        ("symbol_errors", 1e-8),
        ("raw_errors_lane2", 2e-4),
    ):
        errors = second.count(f"phy_{name}")
        assert errors > first.count(f"phy_{name}")
        assert errors == pytest.approx(rate * second.count("phy_received_bits"), rel=1e-3)
    assert second.count("phy_raw_errors_lane1") < second.count("phy_raw_errors_lane2") / 1000
    assert ber(statistics(fabric, LEAF, 6), "effective") == "15e-255"


def test_errors_stay_when_a_link_heals_and_go_when_cleared(fabric):
    fabric.phy.set_ber(HOST, 1, "effective", 1e-9)
    fabric.phy.set_ber(HOST, 1, "effective", 0, from_now=True)
    before = statistics(fabric, HOST, 1).count("phy_effective_errors")
    assert statistics(fabric, HOST, 1).count("phy_effective_errors") == before >= 720_000
    statistics(fabric, HOST, 1, clr=1)
    after = statistics(fabric, HOST, 1)
    assert after.count("phy_effective_errors") == 0
    assert after.count("time_since_last_clear") < 3_600_000


def test_the_histogram_of_bad_symbols(fabric):
    fabric.phy.set_bad_blocks(LEAF, 5, 13, 2)
    bins = read(fabric, LEAF, "PPHCR", local_port=5, pnat=1)
    assert bins.pick("active_hist_type", "num_of_bins", "hist_max_measurement") == (1, 16, 15)
    blocks = histogram(fabric, LEAF, 5)
    assert blocks[0, 0] > blocks[1, 1] > blocks[2, 2] > blocks[12, 12] == 0
    assert blocks[13, 13] == pytest.approx(7200, rel=0.1)
    fabric.phy.set_bin_width(LEAF, 5, 4)
    blocks = histogram(fabric, LEAF, 5)
    assert list(blocks) == [(0, 0), (1, 4), (5, 8), (9, 12), (13, 15)]
    assert blocks[13, 15] >= 7200


def test_operation_and_the_reason_for_a_link_down(fabric):
    page = diagnostics(fabric, LEAF, 5, "operation_info_page")
    assert page.pick("proto_active", "phy_mngr_fsm_state", "fec_mode_active") == (1, 3, 7)
    active = View("pddr_link_active_ib_ext", page["link_active"].data)
    assert active.pick("link_width_active", "link_speed_active") == (4, 1 << 6)
    fabric.phy.set_link_down_reason(LEAF, 5, 23)
    peer, peer_port, _ = fabric.topology[LEAF].link(5)
    fields = "down_blame", "local_reason_opcode", "remote_reason_opcode", "e2e_reason_opcode"
    assert diagnostics(fabric, LEAF, 5, "link_down_info_page").pick(*fields) == (1, 23, 0, 23)
    far = diagnostics(fabric, peer, peer_port, "link_down_info_page")
    assert far.pick(*fields) == (0, 0, 23, 123)


def test_cables_are_a_mix_and_each_has_one_serial_number(fabric):
    serials, types = set(), set()
    for port, link in fabric.topology[LEAF].links.items():
        near, far = module(fabric, LEAF, port), module(fabric, link.peer, link.peer_port)
        assert near.text("vendor_sn") == far.text("vendor_sn") == fabric.phy.serial(LEAF, port)
        assert near["vendor_pn"] == far["vendor_pn"]
        serials.add(near["vendor_sn"])
        types.add(near.pick("cable_type", "cable_identifier"))
    assert len(serials) == 8 and len(types) >= 3


def test_a_hot_module_with_weak_lanes(fabric):
    fabric.phy.set_serial(LEAF, 5, "SUSPECT1")
    fabric.phy.set_module_temperature(LEAF, 5, 82.5)
    fabric.phy.set_rx_power(LEAF, 5, 2, -20)
    fabric.phy.set_tx_power(LEAF, 5, 3, DARK)
    page = module(fabric, LEAF, 5)
    assert (page.text("vendor_name"), page.text("vendor_sn")) == ("Mellanox", "SUSPECT1")
    assert page.pick("cable_type", "cable_length") == (1, 10)
    assert page.pick("temperature", "temperature_high_th") == (82.5 * 256, 80 * 256)
    assert page.pick("rx_power_lane1", "rx_power_low_th", "tx_power_lane2") == (10, 50, 0)
    for name in ("rx_power", "tx_power", "tx_bias"):
        assert page[f"{name}_low_th"] < page[f"{name}_lane0"] < page[f"{name}_high_th"]
    assert page["voltage_low_th"] < page["voltage"] < page["voltage_high_th"]
    assert module(fabric, LEAF, 5, microwatts=0)["rx_power_lane1"] == 0x10000 - 20
    assert read(fabric, LEAF, "MTMP", sensor_index=64 + 4)["temperature"] == 82.5 * 8
    fabric.phy.set_vendor_mads(LEAF, "dbm-only")
    assert module(fabric, LEAF, 5)["rx_power_lane1"] == 0x10000 - 20


# The identifier, and where the serial number, the temperature, lane 2's light and its limits are.
MEMORY_MAPS = {
    "sff8636": (0x11, 196, 22, (0, 36), (3, 176)),
    "cmis": (0x1E, 166, 14, (0x11, 188), (2, 192)),
}


@pytest.mark.parametrize("kind", MEMORY_MAPS)
def test_module_memory(fabric, kind):
    identifier, serial, temperature, power, limits = MEMORY_MAPS[kind]
    fabric.phy.set_module(LEAF, 5, kind)
    fabric.phy.set_module_temperature(LEAF, 5, -3.5)
    fabric.phy.set_rx_power(LEAF, 5, 2, -10)
    assert memory(fabric, 0, 0, 1)[0] == identifier
    assert memory(fabric, 0, serial, 16).decode().strip() == fabric.phy.serial(LEAF, 5)
    assert struct.unpack(">h", memory(fabric, 0, temperature, 2)) == (-3.5 * 256,)
    assert struct.unpack(">H", memory(fabric, *power, 2)) == (1000,)
    high_alarm, low_alarm, high, low = struct.unpack(">4H", memory(fabric, *limits, 8))
    assert low_alarm < low == 1000 < high < high_alarm


def test_copper_measures_nothing_and_an_empty_cage_says_so(fabric):
    fabric.phy.set_module(LEAF, 5, "copper")
    assert module(fabric, LEAF, 5).pick("cable_type", "temperature", "rx_power_low_th") == (3, 0, 0)
    assert memory(fabric, 3, 148, 8) == b"Mellanox"
    with pytest.raises(SimError, match="measures neither"):
        fabric.phy.set_rx_power(LEAF, 5, 1, -20)
    fabric.unplug(LEAF, 4)
    assert module(fabric, LEAF, 4)["cable_type"] == 4
    assert read(fabric, LEAF, "MCIA", module=3, i2c_device_address=0x50, size=1)["status"] == 3


def test_both_ends_of_a_rail_clusters_twin_cables_have_one_serial(start_fabric):
    fabric = start_fabric(rail_cluster())
    cables = [
        [("leaf1-3", 9), ("leaf1-3", 10), ("spine0", 23), ("spine0", 24)],
        [("leaf1-3", 1), ("leaf1-3", 2), ("gpu09 mlx5_3", 1), ("gpu10 mlx5_3", 1)],
        [("leaf0-0", 17), ("leaf0-0", 18), ("admin", 1), ("storage01", 1)],
    ]
    serials = [{module(fabric, *end).text("vendor_sn") for end in ends} for ends in cables]
    assert list(map(len, serials)) == [1, 1, 1] and len(set.union(*serials)) == 3


def test_two_ports_of_a_quantum_2_share_a_module(start_fabric):
    topology = fat_tree("tiny", "NDR")
    topology[LEAF].device_id = 0xD2F2
    fabric = start_fabric(topology)
    fabric.phy.set_rx_power(LEAF, 6, 2, -20)
    assert read(fabric, LEAF, "PLIB", local_port=11)["ib_port"] == 6
    label = read(fabric, LEAF, "PLLP", local_port=11)
    assert label.pick("label_port", "ipil_stat", "ipil_num") == (3, 1, 2)
    lanes = read(fabric, LEAF, "PMLP", local_port=11)
    second = View("lane_2_module_mapping_ext", lanes["lane_module_mapping"][4:])
    assert (lanes["width"], *second.pick("module", "rx_lane")) == (4, 2, 5)
    for port in (5, 6):
        page = module(fabric, LEAF, port)
        assert page.pick("cable_identifier", "rx_power_lane5") == (8, 10)
        assert page.text("vendor_sn") == fabric.phy.serial(LEAF, port)


def test_the_state_of_a_port_and_of_its_module(fabric):
    rate = read(fabric, HOST, "PTYS", local_port=1, proto_mask=1)
    assert rate.pick("ib_link_width_oper", "ib_proto_oper") == (4, 1 << 6)
    fabric.unplug(LEAF, 4)
    for port, state in ((3, 1), (4, 2)):
        assert read(fabric, LEAF, "PAOS", local_port=2 * port - 1)["oper_status"] == state
        assert read(fabric, LEAF, "PMAOS", module=port - 1)["oper_status"] == state


def test_what_a_chip_lacks_is_refused(fabric):
    with pytest.raises(Refused, match=BAD_PARAMETER):
        read(fabric, LEAF, "PLIB", local_port=2)
    with pytest.raises(Refused, match=BAD_PARAMETER):
        statistics(fabric, HOST, 2)
    with pytest.raises(Refused, match=NOT_SUPPORTED):
        read(fabric, HOST, "PLLP", local_port=1)
    listed = int.from_bytes(read(fabric, HOST, "MCAM")["mng_access_reg_cap_mask"], "big")
    assert [bit for bit in range(128) if listed >> bit & 1] == [0x0A, 0x14, 0x20, 0x7F]


def test_a_node_can_refuse_registers(fabric):
    fabric.phy.set_vendor_mads(LEAF, "no-registers")
    for way, status in (("gmp", NOT_SUPPORTED), ("route", TLV_NOT_SUPPORTED)):
        with pytest.raises(Refused, match=status):
            read(fabric, LEAF, "MTMP", way)
    assert read(fabric, HOST, "MTMP")["temperature"] > 0
