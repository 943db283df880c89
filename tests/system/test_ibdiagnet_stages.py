"""Faults reach the stages, events and words that ibdiagnet's users look for."""

import re

import diags
import pytest
from harness import run_ibvet
from ibdiagnet import IMPATIENTLY, diagnose, end_pause, start_pause
from ibvet_sim import fat_tree
from topologies import HOST, LEAF, OTHER, SPINE, chain

RISES = "ERRORS_PORTS_COUNTERS_DIFFERENCE_CHECK_(DURING_RUN)"
LINK = "Link: leaf0-1/U1/P5<-->spine0-0/U1/P2"


def symbol_errors(fabric, node, port):
    return diags.perfquery(fabric, fabric.lid(node), port)["SymbolErrorCounter"]


def test_healthy_fabric(fabric):
    result = diagnose(fabric)
    assert list(result.summary) == [
        *("Discovery", "Lids Check", "Links Check", "Subnet Manager", "Port Counters"),
        *("Nodes Information", "Speed / Width checks", "Virtualization", "Partition Keys"),
        *("Temperature Sensing", "Routers", "Post Reports Generation"),
    ]
    assert (result.alarms, result.wire["sets"]) == ({}, 0)
    assert re.search(r"(?m)^-I- Temperature Sensing +0 +0 +Not checked$", result.out)
    assert "Total Nodes             : 24\n" in result.out
    assert "Links at 4x50           : 32\n" in result.out
    assert result.text("log") == result.out
    assert not (fabric.dir / "state").exists()


def test_standing_counts_need_a_threshold(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 70000)
    fabric.set_counter(LEAF, 5, "link_downed", 4)
    fabric.set_counter(HOST, 1, "rcv_errors", 9)
    fabric.set_counter(HOST, 1, "xmit_wait", 10**6)
    plain = diagnose(fabric)
    assert plain.alarms == {} and "counts on 2 ports were not judged" in plain.out

    result = diagnose(fabric, "-P", "all=1")
    assert result.alarms == {"Port Counters": (0, 3)}
    assert "leaf0-1/U1/P5 - symbol_error_counter : 65535 (overflow)" in result.out
    assert result.events("ERRORS_PORTS_COUNTERS_VALUE_CHECK") == 2 * [
        "PM_COUNTER_EXCEEDS_THRESHOLD"
    ]
    assert diagnose(fabric, "-P", "port_rcv_errors=10,link_down_counter=5").alarms == {}
    result = diagnose(fabric, "-P", "port_rcv_errors=9", "-P", "port_xmit_wait=1000")
    assert result.alarms == {"Port Counters": (0, 2)}


def test_rise_is_an_error_without_a_threshold(fabric):
    fabric.set_rising(LEAF, 5, "symbol_errors", 200)
    fabric.set_rising(HOST, 1, "xmit_wait", 10**6)
    result = diagnose(fabric)
    assert result.alarms == {"Port Counters": (0, 1)}
    assert result.events(RISES) == ["PM_COUNTER_INCREASED"]


def test_what_happens_during_the_pause(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 40)
    fabric.set_counter(LEAF, 6, "rcv_errors", 40)
    process = start_pause(fabric, *IMPATIENTLY)
    fabric.set_counter(LEAF, 5, "symbol_errors", 47)
    fabric.set_counter(LEAF, 6, "rcv_errors", 0)
    fabric.kill_node(OTHER)
    result = end_pause(fabric, process)
    assert (
        '-E- leaf0-1/U1/P5 - "symbol_error_counter" increased during the run '
        "(difference value=7,difference allowed threshold=1)\n"
    ) in result.out
    leaf = fabric.topology[LEAF]
    assert result.rows("PM_INFO", leaf, 5)[0]["SymbolErrorCounter"] == "47"
    assert result.rows("PM_DELTA", leaf, 5)[0]["SymbolErrorCounter"] == "7"
    assert result.rows("PM_DELTA", leaf, 6)[0]["PortRcvErrors"] == "ERR"
    assert result.events("WARNINGS_PORTS_COUNTERS_DELTA_CHECK") == ["PM_NEGATIVE_DELTA_COUNTERS"]
    assert result.rows("WARNINGS_PORTS_COUNTERS_RETRIEVING_(SECOND_TIME)", fabric.topology[OTHER])
    assert not result.rows("PM_INFO", fabric.topology[OTHER])


def test_clear(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 500)
    assert diagnose(fabric, "-pc", "-P", "all=1").alarms == {}
    assert symbol_errors(fabric, LEAF, 5) == 0


def test_port_that_cannot_be_cleared(fabric):
    fabric.set_loss(HOST, 1, 100, attribute=0x12)
    result = diagnose(fabric, "--pc", *IMPATIENTLY)
    assert result.rows("ERRORS_PORTS_COUNTERS_RESET", fabric.topology[HOST], 1)


@pytest.mark.parametrize(
    "flag, cleared",
    [("--scope", [True, False, False, True]), ("--exclude_scope", [False, True, True, False])],
)
def test_scope_limits_clearing(fabric, flag, cleared):
    ports = [(LEAF, 5), (LEAF, 6), (SPINE, 2), (HOST, 1)]
    for port in ports:
        fabric.set_counter(*port, "symbol_errors", 500)
    (fabric.dir / "scope").write_text(
        f"\ufeffversion: 1.0\r\n{fabric.topology[LEAF].guid:#x}@5/7 # uplinks\r\n\r\nall_cas"
    )
    result = diagnose(fabric, flag, "scope", "--pc", "-P", "all=1")
    assert [symbol_errors(fabric, *port) == 0 for port in ports] == cleared
    assert result.alarms == {} and "ibnetdiscover" not in result.suffixes
    assert len(result.sections["PM_INFO"]) == (18 if flag == "--scope" else 46)


def test_scope_limits_checks_and_names_what_it_lacks(fabric):
    (fabric.dir / "scope").write_text(f"{fabric.topology[LEAF].guid:#x}\n0x1234\n")
    result = diagnose(fabric, "--scope", "scope", "-ls", "100")
    assert result.alarms == {"Discovery": (1, 0), "Speed / Width checks": (0, 8)}
    assert "-W- scope: line 2: the fabric has no such node" in result.out


def test_degraded_link(start_fabric):
    topology = fat_tree("tiny")
    topology.train_low(LEAF, 5, "1xEDR")
    result = diagnose(start_fabric(topology))
    assert result.alarms == {"Speed / Width checks": (0, 2)}
    assert re.search(f"-E- {LINK} - Unexpected actual link speed 25 .*should be 50", result.out)
    assert f"-E- {LINK} - Unexpected actual link width 1x" in result.out
    assert result.events("ERRORS_LINKS_SPEED_CHECK") == ["LINK_UNEXPECTED_SPEED"]
    assert result.events("ERRORS_LINKS_WIDTH_CHECK") == ["LINK_UNEXPECTED_WIDTH"]


def test_screen_is_limited_but_the_files_are_not(fabric):
    line = "Unexpected actual link speed 50\n"
    assert diagnose(fabric, "-ls", "25", "-lw", "4x").alarms == {}
    assert diagnose(fabric, "-ls", "100", "--screen_num_errs", "2").out.count(line) == 2
    result = diagnose(fabric, "-ls", "100", "-lw", "0")
    assert result.alarms == {"Speed / Width checks": (0, 32)}
    assert (result.out.count(line), result.text("log").count(line)) == (5, 32)
    assert len(result.sections["ERRORS_LINKS_SPEED_CHECK"]) == 32


def test_no_subnet_manager(start_fabric):
    result = diagnose(start_fabric(sm="none"), *IMPATIENTLY)
    assert result.alarms == {
        "Lids Check": (0, 24),
        "Links Check": (0, 32),
        "Subnet Manager": (0, 1),
    }
    assert "Link logical state is INI" in result.out
    assert "-E- Not found master subnet manager in fabric" in result.out
    assert result.sections["PM_INFO"] == result.sections["SM_INFO"] == []


def test_duplicates(start_fabric):
    topology = fat_tree("tiny")
    topology["node00003"].name = "node00004 mlx5_0"
    fabric = start_fabric(topology, sm="once")
    fabric.clone_guid(HOST, OTHER)
    result = diagnose(fabric, *IMPATIENTLY)
    assert result.events("ERRORS_DUPLICATED_GUIDS_DETECTION") == 2 * ["DUPLICATED_NODE_GUID"]
    assert f"Node GUID = {topology[OTHER].guid:#018x} is duplicated at" in result.out
    assert "behind leaf0-1/U1/P2" in result.out and "behind leaf0-2/U1/P2" in result.out
    assert result.out.count("is configured with duplicated node description - node00004") == 2
    skipped = diagnose(fabric, "--skip", "dup_guids,dup_node_desc", *IMPATIENTLY)
    assert skipped.summary["Discovery"] == (0, 0)


def test_silent_node(fabric):
    fabric.kill_node(HOST)
    result = diagnose(fabric, *IMPATIENTLY)
    assert result.events("ERRORS_FABRIC_DISCOVER") == ["BAD_LINK"]
    assert result.rows("ERRORS_FABRIC_DISCOVER", fabric.topology[LEAF], 2)


def test_routing_does_not_pass_with_a_table_unread(fabric):
    fabric.set_loss(SPINE, None, 100, attribute=0x19)
    result = diagnose(fabric, "-r", "--skip", "pm", *IMPATIENTLY)
    assert result.summary["Routing"] == (1, 0)
    assert result.rows("WARNINGS_CA_TO_CA_PATHS_CHECK", fabric.topology[SPINE])


def test_max_hops(start_fabric):
    result = diagnose(start_fabric(chain(5)), "--max_hops", "2")
    assert result.events("ERRORS_FABRIC_DISCOVER") == ["DISCOVERY_REACHED_MAX_HOP"]
    assert len(result.sections["NODES"]) == 3


def test_skipped_stages_send_nothing_and_leave_no_file(fabric):
    result = diagnose(fabric, "--skip", "pm,sm", "--skip", "pkey", "--pc")
    assert result.wire["perf"] == 0 and "-W- --pc has no effect" in result.out
    assert not {"Port Counters", "Subnet Manager", "Partition Keys"} & set(result.summary)
    assert result.suffixes == {"log", "db_csv", "lst", "net_dump", "nodes_info", "ibnetdiscover"}


def test_discovery_only(fabric):
    result = diagnose(fabric, "--discovery_only")
    assert (list(result.summary), result.suffixes) == (["Discovery"], {"log", "db_csv"})


def test_one_sample(fabric):
    result = diagnose(fabric, "--pm_pause_time", "0")
    assert "PM_INFO" in result.sections and "PM_DELTA" not in result.sections


def test_written_topology_as_the_plan(fabric, start_fabric):
    plan = fabric.dir / "plans" / "fabric.topo"
    diagnose(fabric, "-w", plan)
    assert plan.read_text() == run_ibvet(fabric, "topology").out
    assert diagnose(fabric, "-t", plan).summary["Topology Matching"] == (0, 0)

    topology = fat_tree("tiny")
    topology.cut(LEAF, 5)
    result = diagnose(start_fabric(topology), "-t", plan)
    assert result.events("ERRORS_TOPOLOGY_MATCHING") == ["PLAN_MISSING"]
    assert "plug in the cable" in result.out


@pytest.mark.parametrize(
    "words, seconds, errors",
    [
        ("-ls 25 -lw 4x -P all=1 --pm_pause_time 30", 30, 1),
        ("--pc --pm_pause_time 600 -P all=1", 600, 0),
    ],
)
def test_runbook_lines(fabric, words, seconds, errors):
    fabric.set_counter(LEAF, 5, "symbol_errors", 500)
    result = end_pause(fabric, start_pause(fabric, *words.split()))
    assert f"Going to sleep for {seconds} seconds" in result.out
    # The warning is for the pause that was cut short.
    assert result.alarms == {"Port Counters": (1, errors)}
