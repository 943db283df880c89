"""A fabric whose devices say what they said in a capture of `ibvet --record`."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .errors import SimError
from .patches import NODE_DESCRIPTION, NODE_INFO, PORT_INFO
from .topology import Kind, Node, Topology

ANSWERS_FILE = "capture.answers"
PCAP_MAGIC, ERF = struct.pack("=I", 0xA1B2C3D4), 197
FILE_HEADER, PACKET_HEADER = struct.Struct("=4s16xI"), struct.Struct("=8xI4x")
# ERF, then the LRH's destination LID, the rest of LRH, BTH and DETH, and the MAD.
RECORD = struct.Struct(">18xH24x256s")
DIRECTED, PERFORMANCE, GET, REPLY = 0x81, 0x04, 0x01, 0x81
KINDS = {1: Kind.ADAPTER, 2: Kind.SWITCH, 3: Kind.ROUTER}
CLASS_PORT_INFO, LAST_UNICAST_LID = 0x01, 0xBFFF


class Exchange(NamedTuple):
    lid: int
    request: bytes
    reply: bytes | None

    @property
    def attribute(self) -> int:
        return int.from_bytes(self.request[16:18], "big")

    @property
    def route(self) -> bytes:
        return self.request[129:][: self.request[7]]

    def tells(self, attribute: int) -> bytes | None:
        """The payload, if this is a good answer to an SMP for that attribute."""
        is_good = self.reply and not int.from_bytes(self.reply[4:6], "big") & 0x7FFF
        is_it = self.request[1] == DIRECTED and self.attribute == attribute
        return self.reply[64:128] if self.reply and is_good and is_it else None


def is_capture(path: str) -> bool:
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(PCAP_MAGIC)) == PCAP_MAGIC


def read_mads(path: str) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        header = file.read(FILE_HEADER.size)
        if len(header) < FILE_HEADER.size or FILE_HEADER.unpack(header)[1] != ERF:
            raise SimError(f"{path} is no capture of InfiniBand")
        while len(header := file.read(PACKET_HEADER.size)) == PACKET_HEADER.size:
            record = file.read(*PACKET_HEADER.unpack(header))
            if len(record) >= RECORD.size:
                lid, mad = RECORD.unpack_from(record)
                yield lid, mad


def read_exchanges(path: str) -> list[Exchange]:
    exchanges: list[Exchange] = []
    awaited = {}
    for lid, mad in read_mads(path):
        transaction = mad[12:16]
        if mad[3] == GET:
            awaited[transaction] = len(exchanges)
            exchanges.append(Exchange(lid, mad, None))
        elif mad[3] == REPLY and transaction in awaited:
            index = awaited.pop(transaction)
            exchanges[index] = exchanges[index]._replace(reply=mad)
    return exchanges


class Capture:
    """ibsim gets only the cabling. Every answer comes from the capture."""

    def __init__(self, path: str) -> None:
        self.exchanges = read_exchanges(path)
        self.topology = Topology()
        self.owners: dict[int, tuple[Node, int]] = {}  # by LID
        self._by_guid: dict[bytes, list[Node]] = {}
        self._home_port = 0
        for exchange in self.exchanges:
            if node_info := exchange.tells(NODE_INFO):
                self._learn_cable(exchange.route, node_info)
        if not self.topology.home:
            raise SimError(f"{path} holds no discovery of a fabric")
        if self._home_port > 1:
            raise SimError(f"{path} was made on port {self._home_port}, and ibsim attaches at 1")
        for exchange in self.exchanges:
            self._learn_device(exchange)

    def follow(self, route: bytes) -> tuple[Node, int] | None:
        """The node and the port at which an SMP arrives."""
        node, entry = self.topology.home, self._home_port
        for port in route:
            if not node or port not in node.links:
                return None
            node, entry, _ = node.links[port]
        return (node, entry) if node else None

    def _learn_cable(self, route: bytes, info: bytes) -> None:
        near, entry = self.follow(route[:-1]), info[36]
        if self.follow(route) or (route and not near) or info[2] not in KINDS:
            return
        clones = self._by_guid.setdefault(info[12:20], [])
        node = next((node for node in clones if entry not in node.links), None)
        if not node:
            node = self.topology.add("unnamed", info[3], KINDS[info[2]])
            clones.append(node)
        if route and near:
            self.topology.connect(near[0], route[-1], node, entry)
        else:
            self.topology.home, self._home_port = node, entry

    def _learn_device(self, exchange: Exchange) -> None:
        description, info = exchange.tells(NODE_DESCRIPTION), exchange.tells(PORT_INFO)
        if not (description or info) or not (place := self.follow(exchange.route)):
            return
        node, entry = place
        if description:
            node.name = description.split(b"\0")[0].decode(errors="surrogateescape")
        port = exchange.request[23] or (0 if node.is_switch else entry)
        if info and port in node.end_ports:
            lid = int.from_bytes(info[16:18], "big")
            if 0 < lid <= LAST_UNICAST_LID and lid not in self.owners:
                self.owners[lid], node.lids[port] = (node, port), lid

    def write_answers(self, folder: Path, index_of: dict[Node, int]) -> None:
        """For preload/replay.c: sorted keys, each with the first answer, or zeros for silence."""
        answers: dict[bytes, bytes] = {}
        for exchange in self.exchanges:
            is_smp = exchange.request[1] == DIRECTED
            place = self.follow(exchange.route) if is_smp else self.owners.get(exchange.lid)
            if place:
                key = question_key(exchange, *place, index_of[place[0]])
                answers[key] = answers.get(key) or exchange.reply or b""
        rows = (key + answers[key].ljust(256, b"\0") for key in sorted(answers))
        (folder / ANSWERS_FILE).write_bytes(b"".join(rows))


def question_key(exchange: Exchange, node: Node, entry: int, port0: int) -> bytes:
    """As key_of() in preload/replay.c."""
    request, attribute = exchange.request, exchange.attribute
    modifier, selectors = bytearray(request[20:24]), request[32:48]
    if request[1] == PERFORMANCE:
        selectors = b"" if attribute == CLASS_PORT_INFO else request[65:66]
    elif request[1] == DIRECTED:
        selectors = b""
        if attribute == PORT_INFO:
            modifier[:] = 0, 0, 0, modifier[3] or (0 if node.is_switch else entry)
    is_of_port = request[1] == DIRECTED and attribute not in (PORT_INFO, NODE_DESCRIPTION)
    port = entry if is_of_port and not node.is_switch else 0
    return struct.pack(">IxBH4s20s", port0 + port, request[1], attribute, modifier, selectors)
