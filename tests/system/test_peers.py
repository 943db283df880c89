"""ibvet must say of a fabric what ibnetdiscover, perfquery and sminfo say of it."""

import diags
import pytest
from diags import End, LinkSeen, NodeSeen
from harness import ibvet, run_ibvet
from ibvet_sim.counters import COUNTERS
from topologies import mixed

LMC = ("--lmc", "2")
TRAFFIC = [name for name in COUNTERS if name.endswith(("_bytes", "_packets"))]
ERRORS = [name for name in COUNTERS if name not in TRAFFIC]
PLANTED_PORTS = [("left", 3), ("host4", 1), ("dual", 2), ("gateway", 1)]


@pytest.fixture
def fabric(start_fabric):
    fabric = start_fabric(mixed(), sm_args=(*LMC, "--priority", "12"))
    fabric.start_sm(*LMC, "--priority", "3", host="host7")
    return fabric


def link_of(row):
    ends = (
        End(int(row[f"{side}guid"], 16), int(row[f"{side}port"]), int(row[f"{side}lid"]))
        for side in ("", "peer_")
    )
    return LinkSeen(frozenset(ends), row["width"], row["speed"])


def node_of(row):
    ids = (int(row[column], 0) for column in ("system_guid", "vendor_id", "device_id"))
    return NodeSeen(int(row["guid"], 16), row["type"], row["description"], int(row["ports"]), *ids)


def test_nodes_match_ibnetdiscover(fabric):
    nodes, _ = diags.ibnetdiscover(fabric)
    assert sorted(map(node_of, ibvet(fabric, "scan").csv("nodes"))) == sorted(nodes)


def test_links_lids_and_rates_match_ibnetdiscover(fabric):
    _, links = diags.ibnetdiscover(fabric)
    rows = ibvet(fabric, "scan").csv("links")
    assert set(map(link_of, rows)) == links
    assert len(rows) == fabric.topology.link_count


def test_totals_match_ibnetdiscover(fabric):
    nodes, links = diags.ibnetdiscover(fabric)
    types = [node.type for node in nodes]
    expected = {
        "switches": types.count("switch"),
        "adapters": types.count("adapter"),
        "routers": types.count("router"),
        "links": len(links),
    }
    totals = ibvet(fabric, "scan").report["fabric"]
    assert {name: totals[name] for name in expected} == expected


def test_topology_in_ibnetdiscover_format_matches_the_original(fabric):
    run = run_ibvet(fabric, "topology", "--format", "ibnetdiscover")
    assert diags.parse_ibnetdiscover(run.out) == diags.ibnetdiscover(fabric)


def test_subnet_managers_match_sminfo(fabric):
    expected = [diags.sminfo(fabric), diags.sminfo(fabric, fabric.lid("host7"))]
    listed = ibvet(fabric, "scan").report["subnet_managers"]
    assert [sm.state for sm in expected] == ["master", "standby"]
    assert [(sm["lid"], sm["priority"], sm["state"]) for sm in listed] == [
        (sm.lid, sm.priority, sm.state) for sm in expected
    ]
    assert [sm["description"] for sm in listed] == ["host1 mlx5_0", "host7 mlx5_0"]


def plant_counters(fabric):
    """Neighbouring counters get different values, so that a swapped field shows."""
    for shift, (node, port) in enumerate(PLANTED_PORTS):
        for index, name in enumerate(ERRORS):
            beyond_narrow = 2**33 * (fabric.wide_errors and shift == 0)
            if name != "qp1_dropped" or fabric.wide_errors:
                fabric.set_counter(node, port, name, (index + shift) % 14 + 1 + beyond_narrow)
        for index, name in enumerate(TRAFFIC):
            fabric.set_counter(node, port, name, (8 * shift + index + 1) * 2**40)


def perfquery_in_ibvet_terms(fabric, end):
    """The widest copy of each counter that the device has, with data in bytes."""
    narrow = diags.perfquery(fabric, end.lid, end.port)
    del narrow["QP1Dropped"]  # libibmad reads this one from the bytes of VL15Dropped
    values = {**narrow, **diags.perfquery(fabric, end.lid, end.port, "--extended")}
    return {
        name: values[iba_name] * (4 if name.endswith("_bytes") else 1)
        for name, iba_name in COUNTERS.items()
        if iba_name in values
    }


@pytest.mark.parametrize("wide_errors", [False, True], ids=["narrow errors", "64-bit errors"])
def test_counters_match_perfquery(start_fabric, wide_errors):
    fabric = start_fabric(mixed(), sm_args=LMC, wide_errors=wide_errors)
    plant_counters(fabric)
    ends = [end for link in diags.ibnetdiscover(fabric)[1] for end in link.ends]

    # The queries themselves are traffic, so ibvet's reading must lie between two others.
    before = {end: perfquery_in_ibvet_terms(fabric, end) for end in ends}
    rows = ibvet(fabric, "scan").csv("counters")
    after = {end: perfquery_in_ibvet_terms(fabric, end) for end in ends}

    by_port = {(int(row["guid"], 16), int(row["port"])): row for row in rows}
    assert len(rows) == len(ends)
    for end in ends:
        row = by_port[end.guid, end.port]
        assert row["status"] == "ok"
        assert len(before[end]) == len(COUNTERS) - (not wide_errors)
        for name, earlier in before[end].items():
            assert earlier <= int(row[name]) <= after[end][name], (end, name)
            assert name in TRAFFIC or earlier == after[end][name], (end, name)
