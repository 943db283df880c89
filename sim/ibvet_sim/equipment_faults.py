"""From the command line's options for parts and settings to calls of Fabric.equipment."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from .arguments import add_repeatable
from .equipment import Equipment, add_aggregation_nodes, aggregation_port
from .errors import SimError
from .faults import PORT, Step, parse_number, parse_port
from .phy_faults import parse_real
from .topology import Node, Topology

SWITCHES = "SWITCH|all"
OPTIONS = {
    "--fan": ((SWITCHES, "N", "STATE"), "fan 1 to 6 is absent, stopped, slow or in alarm"),
    "--psu": ((SWITCHES, "N", "STATE"), "supply 0 or 1: absent, dead, fan or garbled"),
    "--air-temperature": ((SWITCHES, "CELSIUS"), "the heat in its chassis"),
    "--congestion-control": (("NODE|all", "MODE"), "on, off or retuned"),
    "--vport": ((PORT, "N", "GUID", "LID"), "virtual port 1 to 7; LID may be 'shared' or '@N'"),
    "--no-sharp": (("SWITCH",), "its aggregation node is down"),
}


def add_equipment_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sharp", action="store_true", help="switches have aggregation nodes")
    add_repeatable(parser, "parts and settings", OPTIONS)


def plan_sharp(topology: Topology, args: argparse.Namespace) -> None:
    if args.sharp:
        add_aggregation_nodes(topology)
    for (name,) in args.no_sharp:
        switch = topology[name]
        if not aggregation_port(switch):
            raise SimError(f"{switch.name} has no aggregation node; give --sharp")
        topology.remove(switch.link(aggregation_port(switch)).peer)


def parse_lid(text: str) -> tuple[int | None, int]:
    """A LID of its own, and the virtual port whose LID it uses if it has none."""
    if text == "shared":
        return None, 0
    return (None, parse_number(text[1:])) if text.startswith("@") else (parse_number(text), 0)


def plan_equipment_faults(topology: Topology, args: argparse.Namespace) -> list[Step]:
    steps: list[Step] = []

    def later(action: Callable[..., object], *arguments: object) -> None:
        steps.append(lambda fabric: action(fabric.equipment, *arguments))

    def node(name: str) -> Node | None:
        return None if name == "all" else topology[name]

    for name, fan, state in args.fan:
        later(Equipment.set_fan, node(name), parse_number(fan), state)
    for name, supply, state in args.psu:
        later(Equipment.set_supply, node(name), parse_number(supply), state)
    for name, celsius in args.air_temperature:
        later(Equipment.set_air_temperature, node(name), parse_real(celsius))
    for name, mode in args.congestion_control:
        later(Equipment.set_congestion_control, node(name), mode)
    for where, index, guid, lid in args.vport:
        numbers = parse_number(index), parse_number(guid), *parse_lid(lid)
        later(Equipment.set_vport, *parse_port(topology, where), *numbers)
    return steps
