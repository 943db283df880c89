"""`topology` in each format, and devices at the edges of what the protocol allows."""

import csv

import diags
import pytest
from harness import IMPATIENT, ends_of, ibvet, json_of, run_ibvet
from ibvet_sim import Kind, Patch, Topology, load_topology
from ibvet_sim.patches import PORT_INFO
from topologies import CABLE, HOST, LEAF, mixed

WIDTH_ACTIVE, EXTENDED_SPEED_ACTIVE = 31, 62


def blocks(text):
    """The paragraphs of a topology file, less its opening comment."""
    return [block.splitlines() for block in text.strip().split("\n\n") if block[0] != "#"]


def test_top_has_the_form_of_ibdiagnet(start_fabric):
    topology = Topology()
    leaf = topology.add("MF0;Left-Leaf-SW03:SX6036G/U1", 36, Kind.SWITCH)
    spine = topology.add("MF0;Right-Spine-SW02:SX6012/U1", 12, Kind.SWITCH)
    topology.connect(leaf, 1, topology.add("acad05 HCA-1"), 1, "4xFDR")
    topology.connect(leaf, 17, spine, 2, "4xFDR")
    run = run_ibvet(start_fabric(topology), "topology")
    assert (run.status, run.err, run.wire["perf"], run.wire["sets"]) == (0, "", 0, 0)
    assert sorted(blocks(run.out)) == [
        ["HCA_1 acad05", "   U1/P1 -4x-14G-> SX6036G Left-Leaf-SW03 U1/P1"],
        ["SX6012 Right-Spine-SW02", "   U1/P2 -4x-14G-> SX6036G Left-Leaf-SW03 U1/P17"],
        [
            "SX6036G Left-Leaf-SW03",
            "   U1/P1 -4x-14G-> HCA_1 acad05 U1/P1",
            "   U1/P17 -4x-14G-> SX6012 Right-Spine-SW02 U1/P2",
        ],
    ]


def test_ibnetdiscover_format_is_the_original_but_for_order(start_fabric):
    fabric = start_fabric(mixed(), sm_args=("--lmc", "1"))
    ours = run_ibvet(fabric, "topology", "--format", "ibnetdiscover").out
    assert sorted(blocks(ours)) == sorted(blocks(diags.output(fabric, "ibnetdiscover")))


def test_ibnetdiscover_format_can_be_simulated(start_fabric, tmp_path):
    first = run_ibvet(start_fabric(mixed()), "topology", "--format", "ibnetdiscover").out
    (tmp_path / "saved").write_text(first)
    copy = start_fabric(load_topology(tmp_path / "saved"))
    assert diags.ibnetdiscover(copy) == diags.parse_ibnetdiscover(first)


def test_csv_and_json_hold_the_tables_of_a_scan(fabric):
    """Discovery alone does not ask for firmware, so here no device tells it."""
    fabric.phy.set_vendor_mads(None, "refuse")
    scan = ibvet(fabric, "scan")
    text = run_ibvet(fabric, "topology", "--format", "csv").out
    assert list(csv.DictReader(text.splitlines())) == scan.csv("links")
    tables = json_of(fabric, "topology")
    for name in ("nodes", "links"):
        cells = [{k: "" if v is None else str(v) for k, v in row.items()} for row in tables[name]]
        assert cells == scan.csv(name)


def test_needs_no_subnet_manager(start_fabric):
    assert len(json_of(start_fabric(sm="none"), "topology")["links"]) == 32


def test_gap_is_reported_beside_the_rest(fabric):
    fabric.kill_node(HOST)
    run = run_ibvet(fabric, "topology", *IMPATIENT)
    assert run.status == 2
    assert "node.unreachable" in run.err and f"{LEAF} port 2" in run.err
    assert len(blocks(run.out)) == 23
    assert "node00006" not in run.out and "unreachable" not in run.out


def test_switch_with_254_ports(start_fabric):
    topology = Topology()
    big, small = topology.add("big", 254, Kind.SWITCH), topology.add("small", 2, Kind.SWITCH)
    for port in range(1, 254):
        topology.connect(big, port, topology.add(f"host{port} mlx5_0"), 1)
    topology.connect(big, 254, small, 1)
    topology.connect(small, 2, topology.add("far mlx5_0"), 1)
    fabric = start_fabric(topology)
    fabric.set_counter(big, 254, "symbol_errors", 500)
    result = ibvet(fabric, "scan")
    assert (result.report["fabric"]["adapters"], result.report["fabric"]["links"]) == (254, 255)
    assert result.report["coverage"]["ports_with_counters"] == 510
    assert [ends_of(alarm) for alarm in result.alarms] == [{("big", 254), ("small", 1)}]


@pytest.mark.parametrize(
    "edit, column, raw, spec",
    [
        ({WIDTH_ACTIVE: (0xFF, 0x40)}, "width", "width-0x40", ("--width", "4x")),
        ({EXTENDED_SPEED_ACTIVE: (0xF0, 0x30)}, "speed", "speed-0x03", ("--speed", "HDR")),
    ],
    ids=["width", "speed"],
)
def test_unknown_code_is_shown_raw_and_never_meets_a_spec(fabric, edit, column, raw, spec):
    for end in CABLE:
        fabric.patch(*end, Patch.of_bits(PORT_INFO, edit))
    result = ibvet(fabric, "scan")
    [link] = [row for row in result.csv("links") if row[column].startswith(raw)]
    assert link["gbps"] == ""
    assert raw in result.finding("link.unknown_rate")["message"]
    assert ends_of(result.finding("link.unknown_rate")) == set(CABLE)
    assert raw in run_ibvet(fabric, "show", f"{LEAF}:5").out
    assert raw in run_ibvet(fabric, "show", f"{LEAF}:5", "--from", "out/ibvet.db").out
    assert ibvet(fabric, "scan", *spec).checks == [("link.unknown_rate", "warning")]
