"""From the command line's options for the physical layer to calls of Fabric.phy."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .arguments import add_repeatable
from .chips import FEC_LAYOUTS, VENDOR_MODES
from .errors import SimError
from .faults import PORT, Step, parse_number, parse_port
from .phy import DARK, ERROR_KINDS, FEC_MODES, MODULE_TYPES, PHY_COUNTER_NAMES, Phy, choose
from .topology import Topology

NODES = "NODE|all"
CHOICES = {
    "MODE": VENDOR_MODES,
    "LAYOUT": FEC_LAYOUTS,
    "KIND": ERROR_KINDS,
    "FEC": FEC_MODES,
    "TYPE": MODULE_TYPES,
}


class Option(NamedTuple):
    action: Callable[..., None]
    words: tuple[str, ...]
    help: str


def set_lane_ber(phy: Phy, node: str, port: int, lane: int, ber: float) -> None:
    phy.set_ber(node, port, "raw", ber, lane=lane)


# Planted in this order: a module's type comes before what it measures.
OPTIONS = {
    "--vendor-mads": Option(
        Phy.set_vendor_mads, (NODES, "MODE"), "refuse, no-registers, silent or dbm-only"
    ),
    "--firmware": Option(Phy.set_firmware, (NODES, "VERSION"), "it runs this firmware"),
    "--psid": Option(Phy.set_psid, (NODES, "PSID"), "it is this kind of board"),
    "--chip-temperature": Option(Phy.set_chip_temperature, (NODES, "CELSIUS"), "its chip's heat"),
    "--ber": Option(Phy.set_ber, (PORT, "KIND", "BER"), "its raw, effective or symbol error rate"),
    "--lane-ber": Option(set_lane_ber, (PORT, "LANE", "BER"), "raw errors, all on one lane"),
    "--ber-age": Option(Phy.clear_ber, (PORT, "SECONDS"), "bits have been counted for so long"),
    "--ber-limit": Option(Phy.set_ber_limit, (NODES, "KIND", "BER"), "where a switch warns"),
    "--bad-blocks": Option(
        Phy.set_bad_blocks, (PORT, "SYMBOLS", "RATE"), "blocks a second with so many bad symbols"
    ),
    "--bin-width": Option(Phy.set_bin_width, (PORT, "SYMBOLS"), "its histogram's bins are ranges"),
    "--module": Option(Phy.set_module, (PORT, "TYPE"), "copper, cmis-copper, sff8636, cmis, none"),
    "--serial": Option(Phy.set_serial, (PORT, "SERIAL"), "the cable's serial number"),
    "--module-temperature": Option(Phy.set_module_temperature, (PORT, "CELSIUS"), "its heat"),
    "--rx-power": Option(Phy.set_rx_power, (PORT, "LANE", "DBM"), "light received, or 'dark'"),
    "--tx-power": Option(Phy.set_tx_power, (PORT, "LANE", "DBM"), "light sent, or 'dark'"),
    "--down-reason": Option(Phy.set_link_down_reason, (PORT, "OPCODE"), "why it last went down"),
    "--fec": Option(Phy.set_fec, (PORT, "FEC"), "none, firecode, rs, ll-rs or rs544"),
    "--fec-layout": Option(Phy.set_fec_layout, (NODES, "LAYOUT"), "rs, plain or none"),
    "--phy-counter": Option(Phy.set_counter, (PORT, "NAME=N"), "a FEC or detail counter is at N"),
    "--phy-rising": Option(Phy.set_rising, (PORT, "NAME=N"), "it rises by N a second"),
}


def add_phy_options(parser: argparse.ArgumentParser) -> None:
    options = {name: (option.words, option.help) for name, option in OPTIONS.items()}
    add_repeatable(parser, "firmware and the physical layer", options)


def parse_real(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise SimError(f"{text!r} is not a number") from None


def parse_word(topology: Topology, word: str, text: str) -> Sequence[object]:
    """The arguments that one word of an option stands for."""
    if word == PORT:
        return parse_port(topology, text)
    if word == NODES:
        return [None if text == "all" else topology[text]]
    if word == "NAME=N":
        name, _, count = text.partition("=")
        choose(name, PHY_COUNTER_NAMES)
        return name, parse_number(count)
    if word in ("LANE", "OPCODE", "SYMBOLS"):
        return [parse_number(text)]
    if word in ("CELSIUS", "BER", "SECONDS", "DBM", "RATE"):
        return [DARK if (word, text) == ("DBM", "dark") else parse_real(text)]
    if word in CHOICES:
        choose(text, CHOICES[word])
    return [text]


def plan_phy_faults(topology: Topology, args: argparse.Namespace) -> list[Step]:
    def step(option: Option, texts: list[str]) -> Step:
        parsed = [parse_word(topology, word, text) for word, text in zip(option.words, texts)]
        return lambda fabric: option.action(fabric.phy, *(a for group in parsed for a in group))

    return [
        step(option, texts)
        for name, option in OPTIONS.items()
        for texts in getattr(args, name.removeprefix("--").replace("-", "_"))
    ]
