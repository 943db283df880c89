"""Generated GPU clusters, in which each host has an adapter on every rail."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .topology import Kind, Node, Topology

QUANTUM_2, CONNECTX_7 = 0xD2F2, 0x1021
SWITCH_PORTS = 64
SERVICE_HOSTS = ("admin", "login01", "storage01", "storage02")


def rail_cluster(
    groups: int = 2,
    hosts: int = 8,
    rails: int = 8,
    *,
    rate: str = "4xNDR",
    name: str = "gpu{host:02} mlx5_{rail}",
    service_hosts: Sequence[str] = SERVICE_HOSTS,
) -> Topology:
    """Each group has `hosts` hosts. Rail R of group G is on 'leafG-R', from port 1.

    The next cages of a leaf lead to 'spine0' and up, one cage with two links to each. Service hosts
    have one adapter. They take turns among the leaves of rail 0, on the ports after the uplinks,
    and programs attach at the first of them.
    """
    cluster = Topology()

    def add_switch(description: str) -> Node:
        switch = cluster.add(description, SWITCH_PORTS, Kind.SWITCH)
        switch.device_id = QUANTUM_2
        return switch

    def add_adapter(description: str, leaf: Node, port: int) -> Node:
        adapter = cluster.add(description)
        adapter.device_id = CONNECTX_7
        cluster.connect(leaf, port, adapter, 1, rate)
        return adapter

    # A cable takes its serial number from the end that was added first. With the switches first,
    # the two adapters on a twin-port module agree with it.
    spines = [add_switch(f"spine{i}") for i in range(math.ceil(hosts / 2))]
    leaves = {(g, r): add_switch(f"leaf{g}-{r}") for g in range(groups) for r in range(rails)}
    uplinks = 2 * len(spines)
    for number, leaf in enumerate(leaves.values()):
        for i in range(uplinks):
            cluster.connect(leaf, uplinks + i + 1, spines[i // 2], 2 * number + i % 2 + 1, rate)
    for host in range(groups * hosts):
        group, place = divmod(host, hosts)
        for rail in range(rails):
            add_adapter(name.format(host=host + 1, rail=rail), leaves[group, rail], place + 1)
    for number, service in enumerate(service_hosts):
        place, group = divmod(number, groups)
        adapter = add_adapter(f"{service} mlx5_0", leaves[group, 0], 2 * uplinks + place + 1)
        cluster.home = cluster.home or adapter
    return cluster
