"""Generated clusters whose leaves are in split mode, with half-rate adapters."""

from __future__ import annotations

from .chips import MODELS
from .topology import Kind, Node, Topology

# The switch and the adapter of each generation.
DEVICE_IDS = {"HDR": (0xD2F0, 0x101B), "NDR": (0xD2F2, 0x1021)}
SPLIT_PORTS = range(1, 9)
WHOLE_PORTS, HALF_RATE_PORT, UPLINK_PORTS = (9, 11), 13, (17, 19)


def split_cluster(speed: str = "HDR") -> Topology:
    """'leaf0' and 'leaf1' have 11 hosts each, and two links to each of 'spine0' and 'spine1'.

    Half-rate adapters are on the split ports 1 to 8, and on port 13, which is not split. Those on
    ports 9 and 11 have the full rate.
    """
    cluster, (switch_id, adapter_id) = Topology(), DEVICE_IDS[speed]
    ports = MODELS[switch_id].splittable_ports

    def add(name: str, count: int, kind: Kind) -> Node:
        node = cluster.add(name, count, kind)
        node.device_id = switch_id if node.is_switch else adapter_id
        return node

    spines = [add(f"spine{i}", ports, Kind.SWITCH) for i in range(2)]
    leaves = [add(f"leaf{i}", 2 * ports, Kind.SWITCH) for i in range(2)]
    host_ports = (*SPLIT_PORTS, *WHOLE_PORTS, HALF_RATE_PORT)
    for number, leaf in enumerate(leaves):
        for i, spine in enumerate(spines):
            for j, port in enumerate(UPLINK_PORTS):
                cluster.connect(leaf, port + 4 * i, spine, 2 * number + j + 1, f"4x{speed}")
        for place, port in enumerate(host_ports, 1):
            host = add(f"node{number * len(host_ports) + place:02} mlx5_0", 1, Kind.ADAPTER)
            cluster.connect(leaf, port, host, 1, f"{2 if port in SPLIT_PORTS else 4}x{speed}")
            if port not in WHOLE_PORTS:
                cluster.make_half_rate(host)
    return cluster
