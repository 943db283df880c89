"""What the preload adds to ibsim. Waits have lower bounds only, which no slow machine breaks."""

import signal
import subprocess
from pathlib import Path

import diags
import pytest
from ibvet_sim import Patch, SimError, fat_tree
from ibvet_sim.layout import IBSIM_CLIENTS
from ibvet_sim.patches import NODE_INFO
from topologies import HOST, LEAF, OTHER, SPINE

CABLE_INFO = "0x32"


def query(fabric, node, *options, **settings):
    route = fabric.topology.route(node)
    return fabric.run("smpquery", "-t", 50, *options, "-D", "nodeinfo", route, **settings)


def test_counts(fabric):
    run = fabric.run("perfquery", "--reset_after_read", fabric.lid(HOST), 1)
    # ClassPortInfo, PortCounters, and the Set.
    assert (run.wire["perf"], run.wire["sets"], run.wire["lost"]) == (3, 1, 0)
    assert run.wire["mads"] == run.wire["smp"] + 3
    assert run.peak_kb > 0


def test_round_trip_and_window(fabric):
    run = fabric.run("ibnetdiscover", "-o", 8, rtt_us=5000)
    assert run.wire["peak_smp"] == run.wire["peak"] == 8
    assert run.seconds >= run.wire["smp"] * 0.005 / 8


def test_more_in_flight_than_the_socket_holds(start_fabric):
    fabric = start_fabric(fat_tree("medium"), sm="none")
    run = fabric.run("ibnetdiscover", "-o", 4000, "-t", 30_000)
    assert run.wire["peak"] > 1000
    assert len(diags.parse_ibnetdiscover(run.out)[0]) == len(fabric.topology.nodes)


def test_a_lost_mad_costs_its_timeout_on_every_try(fabric):
    fabric.kill_node(HOST)
    run = fabric.run("ibnetdiscover", "-t", 50)
    assert HOST not in run.out
    assert run.wire["lost"] > 1
    assert run.seconds >= 0.05 * run.wire["lost"]


def test_the_kernel_retries_a_mad_that_was_lost_once(fabric):
    """libibnetdisc leaves retries to the kernel, so it sends no more than usual."""
    usual, unlucky = (fabric.run("ibnetdiscover", "-t", 300, lose_mad=nth) for nth in (0, 5))
    assert diags.parse_ibnetdiscover(unlucky.out) == diags.parse_ibnetdiscover(usual.out)
    assert (unlucky.wire["mads"], unlucky.wire["lost"]) == (usual.wire["mads"], 1)


def test_a_lossy_port_loses_some_and_passes_some(fabric):
    fabric.set_loss(HOST, 1, 30)
    script = f"for i in $(seq 30); do smpquery -t 5 nodeinfo {fabric.lid(HOST)}; done"
    run = fabric.run("sh", "-c", script)
    assert run.wire["lost"] > 0
    assert "NodeType" in run.out


def test_an_unknown_attribute_is_refused_but_not_by_a_dead_node(fabric):
    ask = ("smpdump", "-t", 50, "-D", fabric.topology.route(HOST), CABLE_INFO)
    assert "SMP status: 0x800c" in diags.output(fabric, *ask)
    fabric.kill_node(HOST)
    assert fabric.run(*ask).wire["lost"] > 0


def test_a_frozen_sm_times_out(fabric):
    assert diags.sminfo(fabric).state == "master"
    fabric.sms[0].freeze()
    run = fabric.run("sminfo", "-t", 20)
    assert run.status != 0 and run.wire["lost"] > 0


def test_one_m_key(fabric):
    fabric.protect(0x1234)
    assert query(fabric, HOST).wire["lost"] > 0
    assert query(fabric, HOST, "-y", "0x1235").status != 0
    assert query(fabric, HOST, "-y", "0x1234").status == 0
    assert fabric.run("perfquery", "-y", "0x1234", fabric.lid(HOST), 1).status == 0


def test_an_m_key_for_each_port(fabric, tmp_path):
    fabric.protect(folder=tmp_path)
    keys, neighbors = (
        dict(line.split() for line in (tmp_path / name).read_text().splitlines() if line)
        for name in ("guid2mkey", "neighbors")
    )
    leaf = f"{fabric.topology[LEAF].guid:#018x}"
    host, _, host_port = neighbors[f"{leaf}:2"].partition(":")
    assert query(fabric, LEAF, "-y", keys[leaf]).status == 0
    assert query(fabric, HOST, "-y", keys[leaf]).status != 0
    assert host in query(fabric, HOST, "-y", keys[host]).out
    assert host_port == "1"


def test_patches(fabric):
    fabric.set_mtu(LEAF, 5, 1024)
    fabric.patch(OTHER, 0, Patch.of_bytes(NODE_INFO, 3, b"\xff"))
    assert diags.port_info(fabric, LEAF, 5)["NeighborMTU"] == "1024"
    assert diags.port_info(fabric, SPINE, 2)["NeighborMTU"] == "2048"
    assert diags.fields(fabric, "smpquery", "nodeinfo", fabric.lid(OTHER))["NumPorts"] == "255"


def test_killed_programs_give_their_places_back(fabric):
    for _ in range(2 * IBSIM_CLIENTS):
        process = fabric.start("ibnetdiscover", rtt_us=1_000_000)
        process.wait_until(lambda process: process.wire["mads"])
        process.send_signal(signal.SIGKILL)
        assert process.wait().status == -signal.SIGKILL
    assert diags.sminfo(fabric).state == "master"


def test_a_run_that_takes_too_long_is_killed(fabric):
    process = fabric.start("sleep", 600)
    with pytest.raises(SimError, match="still ran"):
        process.wait(timeout=0.05)
    assert not process.running


def test_address_sanitizer_works_in_a_fabric(fabric, tmp_path):
    source, program = Path(__file__).with_name("overflow.c"), tmp_path / "overflow"
    subprocess.run(["cc", "-fsanitize=address", source, "-libumad", "-o", program], check=True)
    clean, faulty = fabric.run(program), fabric.run(program, "overflow")
    assert (clean.status, clean.out, clean.err) == (0, "ibsim0\n", "")
    assert "AddressSanitizer: heap-buffer-overflow" in faulty.err
