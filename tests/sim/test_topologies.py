"""A simulated fabric is the one that was asked for."""

import diags
import pytest
from ibvet_sim import SimError, fat_tree, format_topology, load_topology, rail_cluster
from topologies import HOST, LEAF, SPINE, mixed


def cables_of(topology):
    return {
        (frozenset({(node.guid, port), (link.peer.guid, link.peer_port)}), str(link.rate))
        for node in topology.nodes
        for port, link in node.links.items()
    }


def cables_seen(fabric):
    return {
        (frozenset((end.guid, end.port) for end in link.ends), link.width + link.speed)
        for link in diags.ibnetdiscover(fabric)[1]
    }


@pytest.mark.parametrize("size, hosts, links", [("tiny", 16, 32), ("small", 128, 384)])
def test_fat_tree(start_fabric, size, hosts, links):
    nodes, seen = diags.ibnetdiscover(start_fabric(fat_tree(size)))
    assert sum(node.type == "adapter" for node in nodes) == hosts
    assert len(seen) == links


def test_rail_cluster(start_fabric):
    fabric = start_fabric(rail_cluster())
    nodes, links = diags.ibnetdiscover(fabric)
    names = {node.guid: node.description for node in nodes}
    cables = {frozenset((names[end.guid], end.port) for end in link.ends) for link in links}
    leaves = [(group, rail) for group in range(2) for rail in range(8)]
    expected = [
        (("admin mlx5_0", 1), ("leaf0-0", 17)),
        (("storage01 mlx5_0", 1), ("leaf0-0", 18)),
        (("login01 mlx5_0", 1), ("leaf1-0", 17)),
        (("storage02 mlx5_0", 1), ("leaf1-0", 18)),
    ]
    for number, (group, rail) in enumerate(leaves):
        leaf = f"leaf{group}-{rail}"
        for i in range(8):
            expected.append(((leaf, i + 1), (f"gpu{8 * group + i + 1:02} mlx5_{rail}", 1)))
            expected.append(((leaf, i + 9), (f"spine{i // 2}", 2 * number + i % 2 + 1)))
    assert cables == set(map(frozenset, expected))
    assert {link.width + link.speed for link in links} == {"4xNDR"}
    assert {(node.type, node.device_id, node.ports) for node in nodes} == {
        ("switch", 0xD2F2, 64),
        ("adapter", 0x1021, 1),
    }
    assert diags.sminfo(fabric).lid == fabric.lid("admin")


def test_rail_cluster_of_another_size(start_fabric):
    topology = rail_cluster(3, 3, 2, rate="HDR", name="n{host} ib{rail}", service_hosts=())
    assert topology["n9 ib1"].link(1)[:2] == (topology["leaf2-1"], 3)
    assert topology["leaf2-1"].link(5)[:2] == (topology["spine0"], 11)
    assert cables_seen(start_fabric(topology)) == cables_of(topology)
    with pytest.raises(SimError, match="spine0 has no free port 65"):
        rail_cluster(groups=5)


def test_every_rate_and_kind_of_node(start_fabric):
    fabric = start_fabric(mixed())
    assert cables_seen(fabric) == cables_of(fabric.topology)
    assert {node.type for node in diags.ibnetdiscover(fabric)[0]} == {"switch", "adapter", "router"}


def test_output_of_ibnetdiscover_loads_as_the_same_fabric(start_fabric, tmp_path):
    original = start_fabric(mixed())
    (tmp_path / "dump").write_text(diags.output(original, "ibnetdiscover"))
    copy = start_fabric(load_topology(tmp_path / "dump"))
    assert diags.ibnetdiscover(copy) == diags.ibnetdiscover(original)
    assert copy.host.name == original.host.name


def test_printed_topology_loads_again(tmp_path):
    (tmp_path / "printed").write_text(format_topology(mixed()))
    assert cables_of(load_topology(tmp_path / "printed")) == cables_of(mixed())


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("hello\n", "no nodes found"),
        ('Ca 1 "a"\n[1] "b"[1]\n', ":2: b is not described"),
        ('Ca 1 "a"\nCa 1 "a"\n', ":2: a is described twice"),
        ('Ca 1 "a"\n[2] "b"[1]\nCa 1 "b"\n', ":2: a has no free port 2"),
        ('Ca 1 "a"\n[1] "b"[1] # lid 1 3xHDR\nCa 1 "b"\n', ":2: '3xHDR' is not a width"),
        ('Switch 300 "a"\n', ":1: a has 300 ports"),
        ('Ca 1 "a"\n[one]\n', ":2: cannot read"),
    ],
)
def test_bad_file(tmp_path, text, complaint):
    (tmp_path / "bad").write_text(text)
    with pytest.raises(SimError, match=complaint):
        load_topology(tmp_path / "bad")


def test_node_names():
    topology = fat_tree("tiny")
    topology[LEAF].name = "MF0;rack7:MQM8700/U1"
    host = topology[HOST]
    assert topology["node00006"] is topology[f"{host.guid:#x}"] is host
    assert topology["rack7"].is_switch
    topology["node00007"].name = "node00006 mlx5_1"
    with pytest.raises(SimError, match="2 nodes"):
        topology["node00006"]


def test_description_that_ibsim_cannot_load(start_fabric):
    topology = fat_tree("tiny")
    host = topology[HOST]
    host.name = 'say "hi" # ok'
    fabric = start_fabric(topology)
    assert host.name in diags.output(fabric, "smpquery", "nodedesc", fabric.lid(host))


def test_xdr(start_fabric):
    """infiniband-diags before version 49 cannot decode XDR, so this reads the bytes."""
    fabric = start_fabric(fat_tree("tiny", "XDR"))
    info = bytes.fromhex(diags.output(fabric, "smpdump", "-D", "0", "0x15").split("SMP")[0])
    assert info[56] == 1 << 5 | 1 << 3 | 1
    assert int.from_bytes(info[60:62], "big") & 0x1800 == 0x1800
    assert "Rate: 800" in diags.output(fabric, "ibstat")


@pytest.mark.parametrize(
    "change, enables_more", [("train_low", True), ("set_rate", False)], ids=["trained", "capped"]
)
def test_slow_link(start_fabric, change, enables_more):
    topology = fat_tree("tiny", "NDR")
    getattr(topology, change)(LEAF, 5, "1xEDR")
    topology.set_rate(LEAF, 6, "1xEDR")
    fabric = start_fabric(topology)
    for end, expected in [
        ((LEAF, 5), enables_more),
        ((SPINE, 2), enables_more),
        ((LEAF, 6), False),
    ]:
        info = diags.port_info(fabric, *end)
        assert (info["LinkWidthActive"], info["LinkSpeedExtActive"]) == ("1X", "25.78125 Gbps")
        assert ("4X" in info["LinkWidthEnabled"]) == expected
        assert ("106.25" in info["LinkSpeedExtEnabled"]) == expected


def test_recabling_while_it_runs(fabric):
    fabric.unplug(LEAF, 5)
    fabric.plug(LEAF, 5, SPINE, 7)
    fabric.sms[0].sweep()
    assert diags.port_info(fabric, SPINE, 2)["LinkState"] == "Down"
    assert diags.port_info(fabric, SPINE, 7)["PhysLinkState"] == "LinkUp"
    assert {ends for ends, _ in cables_seen(fabric)} == {
        ends for ends, _ in cables_of(fabric.topology)
    }
