"""Tiers, uplinks and rails, and the topology as Slurm and Graphviz read it."""

import getpass
import json
import socket
import subprocess
import time

import pytest
from harness import ends_of, ibvet, run_ibvet
from ibvet_sim import Kind, Topology, fat_tree, rail_cluster
from ibvet_sim.programs import find_program
from offline import cables, csv_plan, dump
from slurm import AS_LOCALHOST
from topologies import LEAF, mixed, ring


def railed(swap=False):
    """Eight hosts with an adapter on each of two leaves, under two spines."""
    topology = Topology()
    leaves = [topology.add(f"rail{i}", 10, Kind.SWITCH) for i in range(2)]
    spines = [topology.add(f"spine{i}", 4, Kind.SWITCH) for i in range(2)]
    for rail, leaf in enumerate(leaves):
        for host in range(1, 9):
            device = rail ^ (swap and host == 3)
            topology.connect(leaf, host, topology.add(f"gpu{host} mlx5_{device}"), 1)
        for i, spine in enumerate(spines):
            topology.connect(leaf, 9 + i, spine, rail + 1)
    return topology


def tiers(result):
    return [tier["switches"] for tier in result.report["shape"]["tiers"]]


@pytest.mark.parametrize(
    "topology, switches, ratio",
    [(fat_tree("tiny"), [4, 4], 1), (fat_tree("small"), [32, 32, 16], 1), (railed(), [2, 2], 4)],
)
def test_tiers_and_oversubscription(start_fabric, topology, switches, ratio):
    result = ibvet(start_fabric(topology), "scan")
    assert (result.checks, tiers(result)) == ([], switches)
    assert result.report["shape"]["oversubscription"] == ratio


def test_a_branch_without_hosts_is_no_further_tier(start_fabric):
    topology = fat_tree("small")
    topology.remove("spine7-0")
    topology.connect(topology.add("spare", 8, Kind.SWITCH), 1, "core0-0", 8)
    assert tiers(ibvet(start_fabric(topology), "scan")) == [32, 32, 16]


def test_a_missing_uplink_is_found_without_a_plan(start_fabric):
    topology = fat_tree("tiny")
    topology.cut(LEAF, 6)
    result = ibvet(start_fabric(topology), "scan")
    assert result.checks == [("shape.uplinks", "warning")]
    assert ends_of(result.alarms[0]) == {(LEAF, 6)}


def test_swapped_rails(start_fabric):
    result = ibvet(start_fabric(railed(swap=True)), "scan")
    assert set(result.checks) == {("shape.rail", "warning")}
    assert set().union(*map(ends_of, result.alarms)) == {
        *(("gpu3 mlx5_0", 1), ("gpu3 mlx5_1", 1), ("rail0", 3), ("rail1", 3))
    }


def renamed(names):
    """The 8-rail cluster with other names for some adapters, as {old name: new name}."""
    cluster = rail_cluster()
    for node in cluster.nodes:
        node.name = names.get(node.name, node.name)
    return cluster


def numbered(numbers):
    """The same with these adapters of gpu03 on the rails from 0 up."""
    return renamed({f"gpu03 mlx5_{rail}": f"gpu03 mlx5_{n}" for rail, n in enumerate(numbers)})


def off_rail(result):
    found = [finding for finding in result.alarms if finding["check"] == "shape.rail"]
    return {name for finding in found for name, _ in ends_of(finding) if "gpu" in name}


@pytest.mark.parametrize(
    "numbers, wrong",
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], []),
        ([0, 1, 4, 5, 6, 7, 10, 11], []),
        ([0, 2, 1, 3, 4, 5, 6, 7], [1, 2]),
        ([1, 2, 0, 3, 4, 5, 6, 7], [0, 1, 2]),
        ([0, 2, 1, 3, 4, 5, 6, 9], [1, 2]),
    ],
)
def test_only_a_permutation_of_the_rails_is_miscabled(desk, numbers, wrong):
    assert off_rail(desk.scan(dump(numbered(numbers)))) == {f"gpu03 mlx5_{n}" for n in wrong}


def test_rails_swapped_between_two_hosts(desk):
    a, b = "gpu03 mlx5_1", "gpu05 mlx5_2"
    assert off_rail(desk.scan(dump(renamed({a: b, b: a})))) == {a, b}


def db_csv(cluster, buses):
    """In ibdiagnet's format. On rail R a host has bus 16 + R, but gpu03 has these."""
    guids = {node.name: node.guid for node in cluster.nodes}
    nodes = [(n.name, 64 if n.is_switch else 1, 1 + n.is_switch, n.guid) for n in cluster.nodes]
    links = [(guids[a], p, guids[b], q) for a, p, b, q in cables(cluster)]
    places = [
        (node.guid, 1, (buses if "gpu03" in node.name else range(16, 24))[rail], 0, 0)
        for node in cluster.nodes
        if "gpu" in node.name
        for rail in [int(node.link(1).peer.name[-1])]
    ] + [(guids["spine0"], 1, "N/A", "N/A", "N/A")]
    sections = [
        ("NODES", "NodeDesc,NumPorts,NodeType,NodeGUID", nodes),
        ("PORT_HIERARCHY_INFO", "NodeGUID,PortNum,Bus,Device,Function", places),
        ("LINKS", "NodeGuid1,PortNum1,NodeGuid2,PortNum2", links),
    ]
    return "".join(f"START_{s}\n{csv_plan(rows, head)}END_{s}\n" for s, head, rows in sections)


@pytest.mark.parametrize(
    "numbers, buses, wrong",
    [
        ([1, 0], [16, 17], []),  # only the names have changed places
        ([0, 1], [17, 16], [0, 1]),
        ([9, 8], [17, 16], [8, 9]),
        ([1, 0], [8, 9], []),  # other buses, in the same order
        ([1, 0], [9, 8], [0, 1]),
    ],
)
def test_pci_addresses_outweigh_names(desk, numbers, buses, wrong):
    result = desk.scan(db_csv(numbered(numbers), [*buses, *range(18, 24)]))
    assert off_rail(result) == {f"gpu03 mlx5_{n}" for n in wrong}


@pytest.mark.parametrize("length", [5, 6])
def test_a_ring_has_no_shape_to_break(start_fabric, length):
    topology = ring(length)
    topology.connect("sw0", 4, "sw1", 4)
    result = ibvet(start_fabric(topology), "scan")
    assert (result.checks, result.report["shape"]["tree"]) == ([], False)


def oddly_named():
    topology = mixed()
    for port, name in enumerate(("MF0;a b:MQM8700/U1", 'sw[1-2],"x"\\', "MF0;a_b:MQM8700/U1"), 3):
        switch = topology.add(name, 4, Kind.SWITCH)
        topology.connect("right", port, switch, 1)
        topology.connect(switch, 2, topology.add(f"odd{port} HCA-1"), 1)
    return topology


def slurms_view(folder, conf, hosts):
    """What `scontrol show topology` says, or None with slurmctld's log if that gave up."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "topology.conf").write_text(conf)
    (folder / "slurm.conf").write_text(
        f"ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={port}\n"
        f"SlurmUser={getpass.getuser()}\nAuthType=auth/none\nCredType=cred/none\n"
        f"StateSaveLocation={folder}\nSlurmctldPidFile={folder}/pid\nMailProg=/bin/true\n"
        "CommunicationParameters=NoCtldInAddrAny\nTopologyPlugin=topology/tree\n"
        f"NodeName={','.join(hosts)} NodeAddr={','.join(['127.0.0.1'] * len(hosts))} State=DOWN\n"
        "PartitionName=all Nodes=ALL\n"
    )
    env = {"SLURM_CONF": str(folder / "slurm.conf")}
    with open(folder / "log", "w") as log:
        daemon = subprocess.Popen(
            [find_program("slurmctld"), "-D"], env=env | AS_LOCALHOST, stderr=log
        )
    try:
        while daemon.poll() is None and "Running as primary" not in (folder / "log").read_text():
            time.sleep(0.05)
        assert daemon.poll() is None, (folder / "log").read_text()
        argv = [find_program("scontrol"), "show", "topology"]
        shown = subprocess.run(argv, env=env, capture_output=True, text=True, check=True).stdout
    finally:
        daemon.kill()
        daemon.wait()
    complaints = (folder / "log").read_text().splitlines()
    assert not [line for line in complaints if "switch" in line.lower() and "error" in line]
    return [dict(word.split("=") for word in line.split()) for line in shown.splitlines()]


@pytest.mark.parametrize(
    "topology, hosts, levels, everyone",
    [
        (fat_tree("small"), [f"node{i:05}" for i in range(1, 129)], 3, "node[00001-00128]"),
        (railed(), [f"gpu{i}" for i in range(1, 9)], 2, "gpu[1-8]"),
        (ring(5), [f"host{i}" for i in range(5)], 2, "host[0-4]"),
        (
            oddly_named(),
            ["dual", *(f"host{i}" for i in range(1, 10)), "odd3", "odd4", "odd5"],
            2,
            "dual,host[1-9],odd[3-5]",
        ),
    ],
)
def test_slurmctld_accepts_the_topology(start_fabric, tmp_path, topology, hosts, levels, everyone):
    conf = run_ibvet(start_fabric(topology, sm="none"), "topology", "--format", "slurm").out
    switches = slurms_view(tmp_path, conf, hosts)
    top = max(switches, key=lambda switch: int(switch["Level"]))
    assert (int(top["Level"]) + 1, top["Nodes"]) == (levels, everyone)


def drawn(fabric):
    text = run_ibvet(fabric, "topology", "--format", "dot").out
    run = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    graph = json.loads(run.stdout)
    heights = {
        next(step["text"] for step in node["_ldraw_"] if "text" in step): float(
            node["pos"].split(",")[1]
        )
        for node in graph["objects"]
        if "pos" in node
    }
    return heights, len(graph["edges"])


def test_graphviz_draws_a_row_for_each_tier(start_fabric):
    topology = fat_tree("small")
    heights, edges = drawn(start_fabric(topology, sm="none"))
    rows = [
        {height for name, height in heights.items() if name.startswith(kind)}
        for kind in ("node", "leaf", "spine", "core")
    ]
    assert [len(row) for row in rows] == [1] * 4 and edges == topology.link_count
    assert min(rows[0]) < min(rows[1]) < min(rows[2]) < min(rows[3])


def test_graphviz_shows_names_as_they_are(start_fabric):
    heights, _ = drawn(start_fabric(oddly_named(), sm="none"))
    assert 'sw[1-2],"x"\\' in heights
