"""XDR clusters, in which each lane of a cable is a link of its own, called a plane."""

from __future__ import annotations

from .topology import Kind, Node, Topology

PLANES = 4
QUANTUM_3, CONNECTX_8 = 0xD2F4, 0x1023
FRONT_PORTS, CHIP_PORTS, TO_NEXT_CHIP, TO_PREVIOUS_CHIP = 144, 149, 146, 147
PLANE_RATE = "1xXDR"


def add_chips(cluster: Topology, name: str) -> list[Node]:
    chips = [
        cluster.add(f"MF0;{name}:Q3400_RA/U{plane + 1}", CHIP_PORTS, Kind.SWITCH)
        for plane in range(PLANES)
    ]
    for plane, chip in enumerate(chips):
        chip.device_id, chip.system_guid, chip.plane = QUANTUM_3, chips[0].guid, plane + 1
        following = chips[(plane + 1) % PLANES]
        cluster.connect(chip, TO_NEXT_CHIP, following, TO_PREVIOUS_CHIP, PLANE_RATE)
    return chips


def with_planes(topology: Topology) -> Topology:
    """The same cabling of Quantum-3 switches and ConnectX-8 adapters, which must have one port."""
    cluster = Topology()
    parts: dict[Node, list[Node]] = {}
    for node in topology.nodes:
        if node.is_switch:
            parts[node] = add_chips(cluster, node.name)
        else:
            adapter = cluster.add(node.name, PLANES)
            adapter.device_id, adapter.has_planes = CONNECTX_8, True
            parts[node] = [adapter] * PLANES

    def end(node: Node, port: int, plane: int) -> tuple[Node, int]:
        return parts[node][plane], port if node.is_switch else plane + 1

    for node in topology.nodes:
        for port, link in node.links.items():
            for plane in range(PLANES):
                near, number = end(node, port, plane)
                if number not in near.links:
                    cluster.connect(
                        near, number, *end(link.peer, link.peer_port, plane), PLANE_RATE
                    )
    cluster.home = parts[topology.default_host()][0]
    return cluster
