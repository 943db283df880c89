"""Fans, power supplies, virtual ports and congestion control: what Fabric.equipment can change."""

from __future__ import annotations

from .chips import AGGREGATION_NODE
from .errors import SimError
from .layout import VPORTS, EquipmentRecord, VportRecord
from .patches import PORT_INFO, Patch
from .phy import choose, within
from .state import SharedState
from .topology import Node, NodeRef, Topology

# In the order of the enums in preload/shared.h.
FAN_STATES = ("ok", "absent", "stopped", "slow", "alarm")
SUPPLY_STATES = ("ok", "absent", "dead", "fan", "garbled")
CONGESTION_MODES = ("on", "off", "retuned")
FANS = 6
PORT_INIT, PORT_ACTIVE = 2, 4


def add_aggregation_nodes(topology: Topology) -> None:
    """Each switch that has none gets one, on a new last port. The fabric must not run yet."""
    for switch in [node for node in topology.nodes if node.is_switch]:
        if aggregation_port(switch):
            continue
        switch.ports += 1
        node = topology.add("Mellanox Technologies Aggregation Node")
        node.device_id = AGGREGATION_NODE
        rate = next((str(link.rate) for link in switch.links.values()), "4x")
        topology.connect(switch, switch.ports, node, 1, rate)


def aggregation_port(switch: Node) -> int:
    """0 if it has no aggregation node."""
    ports = (port for port, link in switch.links.items() if link.peer.device_id == AGGREGATION_NODE)
    return next(ports, 0)


class Equipment:
    """Switches with one system GUID share a chassis. None stands for every node that fits."""

    def __init__(self, topology: Topology, state: SharedState) -> None:
        self._topology, self._state = topology, state
        self._first_chips: dict[int, Node] = {}
        for node in topology.nodes:
            if node.is_switch and self._first_chip(node) is not node:
                state.equipment(node).first_chip = state.index(self._first_chip(node), 0)

    def _first_chip(self, switch: Node) -> Node:
        return self._first_chips.setdefault(switch.system_guid or switch.guid, switch)

    def _chassis(self, name: NodeRef | None) -> list[EquipmentRecord]:
        if name is None:
            return [self._state.equipment(switch) for switch in self._first_chips.values()]
        node = self._topology[name]
        if not node.is_switch:
            raise SimError(f"{node.name} is not a switch")
        return [self._state.equipment(self._first_chip(node))]

    def set_fan(self, name: NodeRef | None, fan: int, state: str) -> None:
        within(fan, 1, FANS, "a fan")
        for chassis in self._chassis(name):
            chassis.fans[fan] = choose(state, FAN_STATES)

    def set_supply(self, name: NodeRef | None, supply: int, state: str) -> None:
        within(supply, 0, 1, "a power supply")
        for chassis in self._chassis(name):
            chassis.supplies[supply] = choose(state, SUPPLY_STATES)

    def set_air_temperature(self, name: NodeRef | None, celsius: float) -> None:
        for chassis in self._chassis(name):
            chassis.celsius = (within(celsius, -273, 4095, "a temperature"), True)

    def set_congestion_control(self, name: NodeRef | None, mode: str) -> None:
        for node in self._topology.nodes if name is None else [self._topology[name]]:
            self._state.equipment(node).congestion_mode = choose(mode, CONGESTION_MODES)

    def _virtualized(self, name: NodeRef, port: int) -> EquipmentRecord:
        node = self._topology[name]
        if node.is_switch:
            raise SimError(f"{node.name} is a switch, and has no virtual ports")
        row = self._state.equipment(node, port)
        if not row.vports[0].state:
            row.vports[0] = VportRecord(guid=node.port_guid(port), state=PORT_ACTIVE)
            # IsCapabilityMask2Supported, and in that mask IsVirtualizationSupported.
            self._state.patch(node, port, Patch.of_bits(PORT_INFO, {22: (0, 0x80), 61: (0, 0x04)}))
        return row

    def set_vport(
        self, name: NodeRef, port: int, index: int, guid: int, lid: int | None = None, of: int = 0
    ) -> None:
        """With a LID, even 0, it needs its own. Else it uses that of the virtual port `of`."""
        within(index, 1, VPORTS - 1, "a virtual port")
        within(guid, 0, 2**64 - 1, "a GUID")
        within(lid or 0, 0, 0xFFFF, "a LID")
        within(of, 0, VPORTS - 1, "a virtual port")
        state = PORT_ACTIVE if guid and lid != 0 else PORT_INIT
        vport = VportRecord(guid, lid or 0, of, state, lid is not None)
        self._virtualized(name, port).vports[index] = vport

    def ignore_vport_index(self, name: NodeRef, port: int) -> None:
        """Every VPortInfo is that of virtual port 0, as if the index stood elsewhere."""
        self._virtualized(name, port).ignores_vport_index = True
