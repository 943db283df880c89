"""Fabrics with odd routes, and ways to change what a switch says of its tables."""

import random

from ibvet_sim import Kind, Patch, Topology

SWITCH_INFO, P_KEY_TABLE, UNICAST_TABLE, MULTICAST_TABLE = 0x12, 0x16, 0x19, 0x1B
ADAPTIVE_ROUTING_INFO = 0xFF20
NO_ROUTE = 0xFF


def host(number):
    """Of a fat tree. The tiny one has 1 to 4 on leaf0-0, 5 to 8 on leaf0-1, and so on."""
    return f"node{number:05} mlx5_0"


def irregular(seed):
    """A random tree of switches with a few more cables, and one or two hosts on each."""
    chance, topology = random.Random(seed), Topology()
    switches = [topology.add(f"sw{i}", 24, Kind.SWITCH) for i in range(chance.randint(6, 12))]

    def free_port(node):
        return chance.choice([port for port in range(1, node.ports + 1) if port not in node.links])

    cables = [(switch, chance.choice(switches[:i])) for i, switch in enumerate(switches) if i]
    cables += [chance.sample(switches, 2) for _ in range(chance.randint(2, 7))]
    for switch in switches:
        for i in range(chance.randint(1, 2)):
            cables.append((switch, topology.add(f"{switch.name}-host{i} mlx5_0")))
    for a, b in cables:
        topology.connect(a, free_port(a), b, free_port(b))
    return topology


def set_route(fabric, switch, lid, port):
    """Changes what the switch reports, not how it forwards. All LIDs must fit into one block."""
    fabric.patch(switch, 0, Patch.of_bytes(UNICAST_TABLE, lid, bytes([port])))


def plant_loop(fabric, lid):
    """In the tiny fat tree, leaf0-0 and spine0-0 send this LID to each other."""
    set_route(fabric, "leaf0-0", lid, 5)
    set_route(fabric, "spine0-0", lid, 1)
    for leaf in ("leaf0-2", "leaf0-3"):
        set_route(fabric, leaf, lid, 6)


def route_adaptively(fabric, switch):
    fabric.patch(switch, 0, Patch.of_bytes(ADAPTIVE_ROUTING_INFO, 3, b"\1"))
