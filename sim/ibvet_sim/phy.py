"""Firmware, bit errors, modules and error correction: what Fabric.phy can change at any time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from .chips import FEC_LAYOUTS, VENDOR_MODES
from .errors import SimError
from .layout import FEC_BINS, LANES, TEXT_SIZE, DriftRecord
from .state import COUNTER_MAX, SharedState
from .topology import Node, NodeRef, Topology

# In the order of the enums in preload/shared.h and preload/phy_counters.c.
ERROR_KINDS = ("raw", "effective", "symbol")
FEC_MODES = ("default", "none", "firecode", "rs", "ll-rs", "rs544")
MODULE_TYPES = ("default", "none", "copper", "cmis-copper", "sff8636", "cmis")
BLAMES = ("unknown", "local", "remote")
PHY_COUNTER_NAMES = (
    "sync_header_errors",
    "unknown_blocks",
    "detected_errors",
    "corrected_blocks",
    "uncorrectable_blocks",
    "corrected_symbols",
    "local_physical_errors",
    "malformed_packets",
    "buffer_overruns",
    "dlid_mapping_errors",
    "vl_mapping_errors",
    "looping_errors",
    "inactive_discards",
    "neighbor_mtu_discards",
    "lifetime_discards",
    "hoq_lifetime_discards",
)
PORT_LANES = 4
DARK = float("-inf")


def choose(word: str, choices: Sequence[str]) -> int:
    if word not in choices:
        raise SimError(f"{word!r} is not one of {', '.join(choices)}")
    return choices.index(word)


def within(value: float, low: float, high: float, what: str) -> float:
    if not low <= value <= high:
        raise SimError(f"{what} is from {low:g} to {high:g}, not {value:g}")
    return value


def encode(text: str | bytes) -> bytes:
    data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    if len(data) > TEXT_SIZE:
        raise SimError(f"{text!r} does not fit into {TEXT_SIZE} bytes")
    return data


def parse_firmware(version: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){2}", version):
        raise SimError(f"{version!r} is not a firmware version such as 20.39.3004")
    return tuple(map(int, version.split(".")))


def change_pace(drift: DriftRecord, age: float, per_second: float) -> None:
    drift.base += drift.per_second * (age - drift.since)
    drift.since, drift.per_second = age, per_second


class Phy:
    """Where a method takes a node but no port, None stands for every node. Lanes count from 1."""

    def __init__(self, topology: Topology, state: SharedState) -> None:
        self._topology, self._state = topology, state

    # Nodes

    def _change_chips(self, name: NodeRef | None, **changes: Any) -> None:
        for node in self._topology.nodes if name is None else [self._topology[name]]:
            chip = self._state.chips[node]
            if name is not None or chip.vendor_mode != "aggregation":
                self._state.set_chip(node, chip._replace(**changes))

    def firmware(self, name: NodeRef) -> str:
        return ".".join(map(str, self._state.chips[self._topology[name]].firmware))

    def psid(self, name: NodeRef) -> str:
        return self._state.chips[self._topology[name]].psid.decode(errors="surrogateescape")

    def set_firmware(self, name: NodeRef | None, version: str) -> None:
        self._change_chips(name, firmware=parse_firmware(version))

    def set_psid(self, name: NodeRef | None, psid: str | bytes) -> None:
        self._change_chips(name, psid=encode(psid))

    def set_chip_temperature(self, name: NodeRef | None, celsius: float) -> None:
        self._change_chips(name, celsius=within(celsius, -273, 4095, "a chip's temperature"))

    def set_vendor_mads(self, name: NodeRef | None, mode: str) -> None:
        choose(mode, VENDOR_MODES)
        self._change_chips(name, vendor_mode=mode)

    def set_fec_layout(self, name: NodeRef | None, layout: str) -> None:
        choose(layout, FEC_LAYOUTS)
        self._change_chips(name, fec_layout=layout)

    def set_ber_limit(self, name: NodeRef | None, kind: str, ber: float) -> None:
        """The rate at which a switch warns, to one digit."""
        digit, exponent = f"{within(ber, 1e-99, 0.09, 'a limit'):.0e}".split("e-")
        for node in self._topology.nodes if name is None else [self._topology[name]]:
            with self._state.phy(node, 1) as phy:
                phy.ber_limits[choose(kind, ERROR_KINDS)] = int(digit) << 8 | int(exponent)

    # What a port receives

    def set_ber(
        self,
        name: NodeRef,
        port: int,
        kind: str,
        ber: float,
        *,
        lane: int | None = None,
        from_now: bool = False,
    ) -> None:
        """As if it had been so since the last clearing, unless from_now. A lane gets all errors."""
        node, index = self._topology[name], choose(kind, ERROR_KINDS)
        lanes = min(node.link(port).rate.lanes, LANES)
        per_second = within(ber, 0, 1, "an error rate") * self._state.gbps(node, port) * 1e9
        with self._state.phy(node, port) as phy:
            if lane is not None:
                phy.bad_lane = within(lane, 1, lanes, "a lane")
            if from_now:
                change_pace(phy.errors[index], self._state.age, per_second)
            else:
                phy.errors[index] = DriftRecord(0, phy.cleared_at, per_second)

    def clear_ber(self, name: NodeRef, port: int, seconds_ago: float = 0) -> None:
        """The port's bits and bit errors have been counted for this long; at first, for an hour."""
        cleared_at = self._state.age - within(seconds_ago, 0, 1e9, "a time in seconds")
        with self._state.phy(self._topology[name], port) as phy:
            phy.cleared_at = phy.histogram_cleared_at = cleared_at
            for drift in (*phy.errors, *phy.blocks):
                drift.base, drift.since = 0, cleared_at

    def set_bad_blocks(
        self, name: NodeRef, port: int, symbols: int, per_second: float, *, from_now: bool = False
    ) -> None:
        """Blocks with so many bad symbols, on top of those that follow from the raw rate."""
        within(symbols, 1, FEC_BINS - 1, "a number of symbols")
        within(per_second, 0, 1e6, "a rise")
        with self._state.phy(self._topology[name], port) as phy:
            if from_now:
                change_pace(phy.blocks[symbols], self._state.age, per_second)
            else:
                phy.blocks[symbols] = DriftRecord(0, phy.histogram_cleared_at, per_second)

    def set_bin_width(self, name: NodeRef, port: int, symbols: int) -> None:
        """Each bin of the histogram but the first is then a range."""
        with self._state.phy(self._topology[name], port) as phy:
            phy.bin_width = within(symbols, 1, FEC_BINS - 1, "a number of symbols")

    def set_counter(self, name: NodeRef, port: int, counter: str, value: int) -> None:
        """On top of what follows from the port's bit errors."""
        index = choose(counter, PHY_COUNTER_NAMES)
        with self._state.phy(self._topology[name], port) as phy:
            drift = phy.counters[index]
            drift.base, drift.since = within(value, 0, COUNTER_MAX, "a count"), self._state.age

    def set_rising(self, name: NodeRef, port: int, counter: str, per_second: float) -> None:
        index = choose(counter, PHY_COUNTER_NAMES)
        within(per_second, 0, COUNTER_MAX, "a rise")
        with self._state.phy(self._topology[name], port) as phy:
            change_pace(phy.counters[index], self._state.age, per_second)

    def set_link_down_reason(
        self, name: NodeRef, port: int, opcode: int, blame: str = "local"
    ) -> None:
        """The other end gives it as the remote reason. No link goes down, and no counter moves."""
        reason = within(opcode, 0, 99, "a reason"), choose(blame, BLAMES)
        with self._state.phy(self._topology[name], port) as phy:
            phy.down_reason, phy.down_blame = reason

    # Cables

    def _ends(self, name: NodeRef, port: int) -> list[tuple[Node, int]]:
        node = self._topology[name]
        link = node.link(port)
        return [(node, port), (link.peer, link.peer_port)]

    def _change_both_ends(self, name: NodeRef, port: int, field: str, value: object) -> None:
        for end in self._ends(name, port):
            with self._state.phy(*end) as phy:
                setattr(phy, field, value)

    def set_fec(self, name: NodeRef, port: int, mode: str) -> None:
        self._change_both_ends(name, port, "fec", choose(mode, FEC_MODES))

    def set_module(self, name: NodeRef, port: int, module: str) -> None:
        self._change_both_ends(name, port, "module_type", choose(module, MODULE_TYPES))

    def serial(self, name: NodeRef, port: int) -> str:
        """As preload/module.c works it out. Two ports in one cage give that of the first."""
        node = self._topology[name]
        first = self._first_of_cage(node, port)
        ends = self._ends(node, first if first in node.links else port)
        with self._state.phy(*ends[0]) as phy:
            planted: bytes = phy.serial
        owner = min(self._state.index(end, self._first_of_cage(end, at)) for end, at in ends)
        return planted.decode(errors="surrogateescape") or f"MT2411FT{owner:06}"

    def _first_of_cage(self, node: Node, port: int) -> int:
        chip = self._state.chips[node]
        return port - (port - 1) % (1 << chip.has_twin_cages + chip.is_in_split_mode)

    def set_serial(self, name: NodeRef, port: int, serial: str | bytes) -> None:
        self._change_both_ends(name, port, "serial", encode(serial))

    def _make_optical(self, name: NodeRef, port: int) -> None:
        """Copper measures nothing, so a cable of no chosen type becomes an optical one."""
        ends = self._ends(name, port)
        with self._state.phy(*ends[0]) as phy:
            module = MODULE_TYPES[phy.module_type]
        if module == "default":
            node = ends[0][0]
            has_twin = any(end.chip.has_twin_cages or end.is_in_split_mode for end, _ in ends)
            is_cmis = has_twin or node.link(port).rate.reaches("NDR")
            self.set_module(node, port, "cmis" if is_cmis else "sff8636")
        elif module not in ("sff8636", "cmis"):
            raise SimError(f"a module of type {module} measures neither light nor heat")

    def set_module_temperature(self, name: NodeRef, port: int, celsius: float) -> None:
        within(celsius, -127, 127, "a module's temperature")
        self._make_optical(name, port)
        with self._state.phy(self._topology[name], port) as phy:
            phy.celsius = (celsius, True)

    def _set_power(self, name: NodeRef, port: int, field: str, lane: int, dbm: float) -> None:
        within(lane, 1, PORT_LANES, "a lane")
        milliwatts = 10 ** (within(dbm, DARK, 8, "a power in dBm") / 10)
        self._make_optical(name, port)
        with self._state.phy(self._topology[name], port) as phy:
            getattr(phy, field)[lane - 1] = (milliwatts, True)

    def set_rx_power(self, name: NodeRef, port: int, lane: int, dbm: float) -> None:
        """DARK is no light at all."""
        self._set_power(name, port, "rx_milliwatts", lane, dbm)

    def set_tx_power(self, name: NodeRef, port: int, lane: int, dbm: float) -> None:
        self._set_power(name, port, "tx_milliwatts", lane, dbm)
