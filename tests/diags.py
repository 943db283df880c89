"""What infiniband-diags says of a fabric: the second opinion on ibvet and on the simulator."""

import re
from typing import NamedTuple

NODE = re.compile(r'(?m)^(Switch|Ca|Rt)\s+(\d+) "[SHR]-(\w{16})"\s+# "(.*)"(?:.* lid (\d+) lmc)?')
PORT = re.compile(
    r'(?m)^\[(\d+)\]\S*\s+"[SHR]-(\w{16})"\[(\d+)\][^#]*# (?:lid (\d+) lmc \d+ )?'
    r'".*" lid (\d+) (\d+x)(\w+)'
)
SM_INFO = re.compile(r"sm lid (\d+) sm guid (\w+),.* priority (\d+) state \d SMINFO_(\w+)")


class NodeSeen(NamedTuple):
    guid: int
    type: str
    description: str
    ports: int
    system_guid: int
    vendor_id: int
    device_id: int


class End(NamedTuple):
    guid: int
    port: int
    lid: int


class LinkSeen(NamedTuple):
    ends: frozenset
    width: str
    speed: str


class SmSeen(NamedTuple):
    lid: int
    port_guid: int
    priority: int
    state: str


def output(fabric, *argv, **options):
    run = fabric.run(*argv, **options)
    assert run.status == 0, run.err
    return run.out


def fields(fabric, *argv):
    """The `Name:.....value` lines of smpquery or perfquery."""
    return dict(re.findall(r"(?m)^(\w+):\.*(.*)$", output(fabric, *argv)))


def port_info(fabric, node, port):
    return fields(fabric, "smpquery", "-D", "portinfo", fabric.topology.route(node), port)


def perfquery(fabric, lid, port, *options):
    counters = fields(fabric, "perfquery", *options, lid, port)
    return {name: int(value, 0) for name, value in counters.items()}


def sminfo(fabric, *address):
    lid, guid, priority, state = SM_INFO.search(output(fabric, "sminfo", *address)).groups()
    return SmSeen(int(lid), int(guid, 16), int(priority), state.lower())


def parse_ibnetdiscover(text):
    """The nodes and the links, as two sets."""
    types = {"Switch": "switch", "Ca": "adapter", "Rt": "router"}
    nodes, links = set(), set()
    for record in text.split("\n\n"):
        if not (node := NODE.search(record)):
            continue
        keyword, ports, guid, description, switch_lid = node.groups()
        ids = (
            int(re.search(rf"(?m)^{key}=(0x[0-9a-f]+)", record)[1], 16)
            for key in ("sysimgguid", "vendid", "devid")
        )
        nodes.add(NodeSeen(int(guid, 16), types[keyword], description, int(ports), *ids))
        for port, peer, peer_port, lid, peer_lid, width, speed in PORT.findall(record):
            near = End(int(guid, 16), int(port), int(lid or switch_lid))
            far = End(int(peer, 16), int(peer_port), int(peer_lid))
            links.add(LinkSeen(frozenset((near, far)), width, speed))
    return nodes, links


def ibnetdiscover(fabric, *options):
    return parse_ibnetdiscover(output(fabric, "ibnetdiscover", *options))
