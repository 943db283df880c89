"""Topologies in ibnetdiscover's format, which ibsim loads too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .errors import SimError
from .rates import Rate
from .topology import Kind, Link, Node, Topology

KEYWORDS = {
    Kind.SWITCH: ("Switch", "switchguid"),
    Kind.ADAPTER: ("Ca", "caguid"),
    Kind.ROUTER: ("Rt", "rtguid"),
}
KINDS = {"Hca": Kind.ADAPTER, **{keyword: kind for kind, (keyword, _) in KEYWORDS.items()}}
LAST_UNICAST_LID = 0xBFFF

SETTING = re.compile(r"(vendid|devid|sysimgguid)=(0x[0-9a-fA-F]{1,16})\b")
NODE = re.compile(r'(Switch|Ca|Hca|Rt)\s*(\d+)\s*"([^"]+)"\s*(?:#\s*"(.*)")?(.*)')
PORT = re.compile(r'\[(\d+)\][^"]*"([^"]+)"\[(\d+)\](.*)')
HOME = re.compile(r"# Initiated from node ([0-9a-f]{16})")


class Cable(NamedTuple):
    line: int
    node: Node
    port: int
    peer_id: str
    peer_port: int
    rate: str


class Reader:
    def __init__(self) -> None:
        self.topology = Topology()
        self.by_id: dict[str, Node] = {}
        self.guids: set[int] = set()
        self.settings: dict[str, int] = {}
        self.cables: list[Cable] = []
        self.home_guid = 0

    def read_line(self, number: int, line: str) -> None:
        if line.startswith("["):
            self.read_port(number, line)
        elif match := NODE.match(line):
            self.read_node(*match.groups(""))
        elif match := SETTING.match(line):
            self.settings[match[1]] = int(match[2], 16)
        elif match := HOME.match(line):
            self.home_guid = int(match[1], 16)

    def read_node(self, keyword: str, ports: str, node_id: str, name: str, rest: str) -> None:
        node = self.topology.add(name or node_id, int(ports), KINDS[keyword])
        if guid := re.fullmatch(r"[SHR]-([0-9a-fA-F]{16})", node_id):
            node.guid = int(guid[1], 16)
        if node_id in self.by_id or node.guid in self.guids:
            raise SimError(f"{node_id} is described twice")
        node.vendor_id = self.settings.pop("vendid", node.vendor_id)
        node.device_id = self.settings.pop("devid", node.device_id)
        node.system_guid = self.settings.pop("sysimgguid", 0)
        node.enhanced_port0 = "enhanced port 0" in rest
        self.by_id[node_id] = node
        self.guids.add(node.guid)
        self.keep_lid(node, 0, rest)

    def read_port(self, number: int, line: str) -> None:
        match = PORT.match(line)
        if not match or not self.topology.nodes:
            raise SimError("cannot read this port line")
        node, port = self.topology.nodes[-1], int(match[1])
        rate = re.search(r'\b\d+x[A-Z]\w+(?=[^"]*$)', match[4])
        self.cables.append(
            Cable(number, node, port, match[2], int(match[3]), rate[0] if rate else "4x")
        )
        self.keep_lid(node, port, match[4].partition('"')[0])

    @staticmethod
    def keep_lid(node: Node, port: int, text: str) -> None:
        match = re.search(r"lid (\d+) lmc", text)
        if match and int(match[1]) <= LAST_UNICAST_LID:
            node.lids[port] = int(match[1])

    def connect(self, cable: Cable) -> None:
        peer = self.by_id.get(cable.peer_id)
        if not peer:
            raise SimError(f"{cable.peer_id} is not described")
        known = cable.node.links.get(cable.port)
        if not known or (known.peer, known.peer_port) != (peer, cable.peer_port):
            self.topology.connect(cable.node, cable.port, peer, cable.peer_port, cable.rate)


def infer_supported_rates(node: Node) -> None:
    """A file has only the links' rates, so the ports of a known device support its best."""
    if node.chip.speed:
        node.supported = {
            port: Rate(2 if node.is_split(port) else 4, node.chip.speed) for port in node.links
        }


def load_topology(path: str | Path) -> Topology:
    reader, number = Reader(), 0
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                reader.read_line(number, line.strip())
        for cable in reader.cables:
            number = cable.line
            reader.connect(cable)
    except OSError as error:
        raise SimError(f"{path}: {error.strerror}") from error
    except SimError as error:
        raise SimError(f"{path}:{number}: {error}") from error
    topology = reader.topology
    if not topology.nodes:
        raise SimError(f"{path}: no nodes found; expected the output of ibnetdiscover")
    for node in topology.nodes:
        infer_supported_rates(node)
        if node.guid == reader.home_guid and (node.is_switch or 1 in node.links):
            topology.home = node
    return topology


def ibsim_can_read(description: str) -> bool:
    return bool(re.fullmatch(r"[ !#-~]{1,63}", description))


def ibsim_link_options(node: Node, link: Link) -> str:
    """What follows a port line. ibsim reads a router's rate from options, not from the comment."""
    rate = link.rate.in_ibsim
    if node.kind is Kind.ROUTER:
        base, extended = rate.speed_mask("SDR", "DDR", "QDR"), rate.speed_mask("FDR", "EDR", "HDR")
        return f"w={rate.width_mask} s={base} e={extended}"
    return f'"peer" lid 0 {rate}'


def node_lines(node: Node, for_ibsim: bool) -> Iterator[str]:
    keyword, guid_key = KEYWORDS[node.kind]
    name = node.sim_id if for_ibsim and not ibsim_can_read(node.name) else node.name
    port0 = "enhanced" if node.enhanced_port0 else "base"
    suffix = f" {port0} port 0 lid {node.lids.get(0, 0)} lmc 0" if node.is_switch else ""
    yield f"vendid={node.vendor_id:#x}\ndevid={node.device_id:#x}"
    yield f"sysimgguid={node.system_guid or node.guid:#x}\n{guid_key}={node.guid:#x}"
    yield f'{keyword}\t{node.ports} "{node.sim_id}"\t\t# "{name}"{suffix}'
    for port, link in sorted(node.links.items()):
        peer = link.peer
        own_lid = "" if node.is_switch else f"lid {node.lids.get(port, 0)} lmc 0 "
        if for_ibsim:
            comment = ibsim_link_options(node, link)
        else:
            peer_lid = peer.lids.get(0 if peer.is_switch else link.peer_port, 0)
            comment = f'"{peer.name}" lid {peer_lid} {link.rate}'
        yield f'[{port}]\t"{peer.sim_id}"[{link.peer_port}]\t\t# {own_lid}{comment}'
    yield ""


def format_topology(topology: Topology, for_ibsim: bool = False) -> str:
    lines = [f"# Initiated from node {topology.default_host().guid:016x}\n"]
    for node in topology.nodes:
        lines += node_lines(node, for_ibsim)
    return "\n".join(lines) + "\n"
