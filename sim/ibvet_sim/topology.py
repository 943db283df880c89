"""Nodes and cables, before anything runs."""

from __future__ import annotations

import enum
import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple, Union

from .chips import MODELS, Chip, default_chip
from .errors import SimError, suggestion
from .rates import Rate, parse_rate

MAX_PORTS = 254


class Kind(enum.Enum):
    """The values are the letters that start node IDs in ibnetdiscover's format."""

    ADAPTER = "H"
    SWITCH = "S"
    ROUTER = "R"


GUID_BASES = {
    Kind.ADAPTER: 0xB8CEF60300000000,
    Kind.SWITCH: 0xB8CEF60400000000,
    Kind.ROUTER: 0xB8CEF60500000000,
}
DEVICE_IDS = {Kind.ADAPTER: 0x101B, Kind.SWITCH: 0xD2F0, Kind.ROUTER: 0xC839}


class Link(NamedTuple):
    peer: Node
    peer_port: int
    rate: Rate


@dataclass(eq=False)
class Node:
    name: str
    guid: int
    ports: int
    kind: Kind
    device_id: int
    vendor_id: int = 0x2C9
    system_guid: int = 0
    enhanced_port0: bool = False
    plane: int = 0  # from 1, of a chip of an XDR switch
    has_planes: bool = False  # an adapter whose ports are the planes of one
    links: dict[int, Link] = field(default_factory=dict, repr=False)
    # By port: a LID for the subnet manager to keep, and a rate enabled above the link's.
    lids: dict[int, int] = field(default_factory=dict, repr=False)
    enabled: dict[int, Rate] = field(default_factory=dict, repr=False)
    # By port: a rate that it supports above the one enabled.
    supported: dict[int, Rate] = field(default_factory=dict, repr=False)
    is_half_rate: bool = False

    @property
    def is_in_split_mode(self) -> bool:
        model = MODELS.get(self.device_id)
        return bool(self.is_switch and model and 0 < model.splittable_ports == self.ports // 2)

    @property
    def chip(self) -> Chip:
        chip = default_chip(self.vendor_id, self.device_id, self.is_switch)
        if self.is_in_split_mode:
            return chip._replace(is_in_split_mode=True, local_port_step=1)
        return chip._replace(psid=chip.half_rate_psid) if self.is_half_rate else chip

    def supported_rate(self, port: int) -> Rate:
        enabled = self.enabled.get(port, self.links[port].rate)
        return enabled.at_least(self.supported[port]) if port in self.supported else enabled

    def is_split(self, port: int) -> bool:
        """In split mode each port has two numbers. A port that is not split uses the odd one."""
        pair = (port, port + 1) if port % 2 else (port - 1, port)
        cabled = [number for number in pair if number in self.links]
        return self.is_in_split_mode and all(self.supported_rate(n).lanes <= 2 for n in cabled)

    @property
    def is_switch(self) -> bool:
        return self.kind is Kind.SWITCH

    @property
    def sim_id(self) -> str:
        return f"{self.kind.value}-{self.guid:016x}"

    @property
    def end_ports(self) -> range:
        """The ports that have a GUID, a LID and an M_Key of their own."""
        return range(1) if self.is_switch else range(1, self.ports + 1)

    def port_guid(self, port: int) -> int:
        return self.guid if self.is_switch else self.guid + (1 if self.has_planes else port)

    def check_port(self, port: int) -> None:
        if not 1 <= port <= self.ports and port not in self.end_ports:
            raise SimError(f"{self.name} has no port {port}")

    def link(self, port: int) -> Link:
        self.check_port(port)
        if port not in self.links:
            raise SimError(f"{self.name} has no cable on port {port}")
        return self.links[port]

    def answers_to(self, name: str) -> bool:
        managed_switch = re.match(r"MF0;([^:]+):", self.name)
        short_names = [managed_switch[1]] if managed_switch else self.name.split()[:1]
        if self.plane:
            short_names = [f"{short_names[0]}/U{self.plane}", *short_names[: self.plane == 1]]
        return name in (*short_names, f"{self.guid:#x}", f"{self.guid:#018x}")


NodeRef = Union[Node, str]


class Topology:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.home: Node | None = None  # where commands attach, if not at the first adapter
        self._nodes_added = 0

    def __getitem__(self, name: NodeRef) -> Node:
        """A node by its description, the first word of it, a switch's host name, or its GUID."""
        if isinstance(name, Node):
            return name
        found = [node for node in self.nodes if node.name == name]
        found = found or [node for node in self.nodes if node.answers_to(name)]
        if not found:
            hint = suggestion(name, (node.name.split(" ")[0] for node in self.nodes))
            raise SimError(f"no node is called {name!r}{hint}")
        if len(found) > 1:
            examples = ", ".join(f"{node.name!r} ({node.guid:#018x})" for node in found[:2])
            raise SimError(f"{len(found)} nodes are called {name!r}, such as {examples}")
        return found[0]

    @property
    def link_count(self) -> int:
        return sum(len(node.links) for node in self.nodes) // 2

    def default_host(self) -> Node:
        """ibsim attaches programs to port 1 of an adapter or port 0 of a switch."""
        if not self.nodes:
            raise SimError("the topology has no nodes")
        if self.home:
            return self.home
        hosts = (
            node
            for node in self.nodes
            if node.kind is Kind.ADAPTER and 1 in node.links and "Aggregation Node" not in node.name
        )
        return next(hosts, self.nodes[0])

    def add(self, name: str, ports: int = 1, kind: Kind = Kind.ADAPTER) -> Node:
        if not 1 <= ports <= MAX_PORTS:
            raise SimError(f"{name} has {ports} ports; 1 to {MAX_PORTS} are possible")
        self._nodes_added += 1
        guid = GUID_BASES[kind] + 256 * self._nodes_added
        self.nodes.append(Node(name, guid, ports, kind, DEVICE_IDS[kind]))
        return self.nodes[-1]

    def remove(self, name: NodeRef) -> None:
        node = self[name]
        while node.links:
            self.cut(node, next(iter(node.links)))
        self.nodes.remove(node)

    def connect(self, a: NodeRef, a_port: int, b: NodeRef, b_port: int, rate: str = "4x") -> None:
        a, b = self[a], self[b]
        for node, port in ((a, a_port), (b, b_port)):
            if not 1 <= port <= node.ports or port in node.links or (a, a_port) == (b, b_port):
                raise SimError(f"{node.name} has no free port {port}")
        a.links[a_port] = Link(b, b_port, parse_rate(rate))
        b.links[b_port] = Link(a, a_port, parse_rate(rate))

    def cut(self, name: NodeRef, port: int) -> None:
        node = self[name]
        link = node.link(port)
        del node.links[port], link.peer.links[link.peer_port]

    def set_rate(self, name: NodeRef, port: int, rate: str) -> None:
        """Caps a link: it runs at this rate, and its ends enable no more."""
        node = self[name]
        link = node.link(port)
        node.supported.setdefault(port, link.rate)
        link.peer.supported.setdefault(link.peer_port, link.rate)
        self.cut(node, port)
        self.connect(node, port, link.peer, link.peer_port, str(parse_rate(rate, link.rate)))

    def set_all_rates(self, rate: str) -> None:
        for node in self.nodes:
            for port, link in node.links.items():
                node.links[port] = Link(link.peer, link.peer_port, parse_rate(rate, link.rate))

    def train_low(self, name: NodeRef, port: int, rate: str) -> None:
        """Makes a link run at this rate while both ends still enable the one it had."""
        node = self[name]
        peer, peer_port, best = node.link(port)
        low = parse_rate(rate, best)
        if low == best or low.lanes > best.lanes or not best.reaches(low.speed):
            raise SimError(f"{low} is not below the {best} of {node.name} port {port}")
        node.enabled.setdefault(port, best)
        peer.enabled.setdefault(peer_port, best)
        self.set_rate(node, port, rate)

    def make_half_rate(self, name: NodeRef) -> None:
        """Makes an adapter an HDR100 or NDR200 board. It runs at 2x even where it enables 4x."""
        node = self[name]
        if not node.chip.half_rate_psid:
            raise SimError(f"{node.name} is neither a ConnectX-6 nor a ConnectX-7")
        node.is_half_rate = True
        for port, link in list(node.links.items()):
            if link.rate.lanes > 2:
                self.train_low(node, port, "2x")
            node.supported[port] = Rate(4, link.rate.speed)

    def route(self, name: NodeRef, start: NodeRef | None = None) -> str:
        """A shortest directed route, as `smpquery -D` takes it."""
        goal, origin = self[name], self[start or self.default_host()]
        routes, waiting = {origin: "0"}, deque([origin])
        while waiting and goal not in routes:
            node = waiting.popleft()
            for port, link in sorted(node.links.items()):
                if link.peer not in routes and (node.is_switch or (node, port) == (origin, 1)):
                    routes[link.peer] = f"{routes[node]},{port}"
                    waiting.append(link.peer)
        if goal not in routes:
            raise SimError(f"no cables lead from {origin.name} to {goal.name}")
        return routes[goal]
