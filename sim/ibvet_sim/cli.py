"""The ibvet-sim command."""

from __future__ import annotations

import argparse
import signal
import sys
from pathlib import Path

from .arguments import CANNOT_SIMULATE, Parser
from .equipment_faults import add_equipment_options, plan_equipment_faults, plan_sharp
from .capture import Capture, is_capture
from .errors import SimError, suggestion
from .fabric import SM_MODES, Fabric
from .fat_trees import SIZES, fat_tree
from .faults import Step, add_fault_options, parse_number, plan_faults
from .foreground import run_in_foreground
from .netfile import format_topology, load_topology
from .key_files import CLASS_KEYS
from .phy_faults import add_phy_options, plan_phy_faults
from .planes import with_planes
from .rail_clusters import rail_cluster
from .signals import exit_on_signals
from .split_clusters import split_cluster
from .topology import Topology

MASTER_PRIORITY, STANDBY_PRIORITY = "10", "1"
SPLIT_SPEEDS = {"split-hdr": "HDR", "split-ndr": "NDR"}
FABRIC_NAMES = (*SIZES, "rails", "xdr", *SPLIT_SPEEDS)

USAGE = f"%(prog)s [FILE | {'|'.join(FABRIC_NAMES)}] [options] [faults] [-- COMMAND]"
DESCRIPTION = """\
Runs COMMAND in a simulated InfiniBand fabric, or prints the topology without one.
FILE is a dump of ibnetdiscover or a capture of ibvet --record. The sizes are fat
trees of 16, 128, 2,000, 16,384 and 40,960 hosts; the default is tiny. rails is an NDR
cluster of 16 hosts, gpu01 to gpu16, with eight adapters each and a leaf for each
rail. split-hdr and split-ndr have 22 hosts, most of them with half-rate adapters on
split ports. xdr is like rails, with 8 hosts and on Quantum-3 switches of four planes."""
EPILOG = """\
NODE is a description, its first word or a GUID. RATE is a width, a speed or both:
1x, EDR, 2xNDR. NAME is a counter, such as symbol_errors or SymbolErrorCounter.
The exit status is the command's, or 125 if the fabric could not be set up.

examples:
  ibvet-sim -- ibvet scan
  ibvet-sim small --speed NDR --trained-low leaf0-1:5 1x -- ibvet scan
  ibvet-sim rails --adaptive all --unplug 'gpu07 mlx5_5:1' -- ibvet scan
  ibvet-sim --rising node00006:1 symbol_errors=20 -- ibvet soak --duration 10s
  ibvet-sim medium --rtt 200 --dead leaf2-3 --stats -- ibnetdiscover
  ibvet-sim --slow-link leaf0-1:5 40 -- \\
      ibvet probe 'node[00001-00016]' --launcher 'ibvet-sim-agents {hosts}'
  ibvet-sim cluster.txt -- bash"""


def microseconds(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise ValueError(text)
    return int(text)


def make_parser() -> Parser:
    parser = Parser(
        prog="ibvet-sim",
        usage=USAGE,
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("fabric", nargs="?", default="tiny", help=argparse.SUPPRESS)
    add("--speed", metavar="RATE", help="the rate of every link, SDR to XDR (fat trees: 4xHDR)")
    add("--rtt", metavar="US", type=microseconds, default=0, help="round-trip time of a MAD")
    add("--at", metavar="NODE", help="where COMMAND and the master SM run")
    add(
        "--sm", choices=SM_MODES, default="live", help="OpenSM stays, configures once, or is absent"
    )
    add("--lmc", metavar="N", type=int, choices=range(8), default=0, help="2^N LIDs per adapter")
    add("--standby", metavar="NODE", action="append", default=[], help="run a standby SM there")
    add("--wide-errors", action="store_true", help="devices have 64-bit error counters")
    add("--m-key", metavar="KEY", type=parse_number, help="every port demands this M_Key")
    add(
        "--m-key-dir",
        metavar="DIR",
        type=Path,
        help="write guid2mkey and neighbors there; without --m-key, each port has its own key",
    )
    add(
        "--keys",
        metavar="DIR",
        type=Path,
        help="each port demands M, VS, PM and CC keys; write them there",
    )
    add(
        "--key",
        nargs=2,
        metavar=("NODE", "KIND"),
        action="append",
        default=[],
        help="NODE, or all, demands a vs, pm or cc key that no file has",
    )
    add("--stats", action="store_true", help="print the command's MAD counts on standard error")
    add_fault_options(parser)
    add_phy_options(parser)
    add_equipment_options(parser)
    return parser


def find_topology(name: str) -> Topology:
    if name in SIZES:
        return fat_tree(name)
    if name == "rails":
        return rail_cluster()
    if name == "xdr":
        return with_planes(rail_cluster(hosts=4))
    if name in SPLIT_SPEEDS:
        return split_cluster(SPLIT_SPEEDS[name])
    if not Path(name).exists():
        raise SimError(f"{name}: No such file or size{suggestion(name, FABRIC_NAMES)}")
    return load_topology(name)


def make_topology(args: argparse.Namespace) -> Topology:
    topology = find_topology(args.fabric)
    plan_sharp(topology, args)
    if args.speed:
        topology.set_all_rates(args.speed)
    if args.at:
        topology.home = topology[args.at]
    # Fixed now, so that pulling the host's cable does not move the command elsewhere.
    topology.home = topology.default_host()
    return topology


def demand_keys(fabric: Fabric, args: argparse.Namespace) -> None:
    if args.m_key is not None or args.m_key_dir or args.keys:
        fabric.protect(args.m_key, args.m_key_dir or args.keys)
    for kind in CLASS_KEYS if args.keys else ():
        fabric.demand_keys(kind, args.keys)
    for name, kind in args.key:
        fabric.demand_keys(kind, nodes=None if name == "all" else [name])


def simulate(
    topology: Topology, faults: list[Step], args: argparse.Namespace, command: list[str]
) -> int:
    standbys = [topology[name] for name in args.standby]
    if standbys and args.sm != "live":
        raise SimError("--standby needs a live master")
    if len({topology.default_host(), *standbys}) <= len(standbys):
        raise SimError("each subnet manager needs a node of its own")
    lmc = ("--lmc", str(args.lmc))
    master = (*lmc, "--priority", MASTER_PRIORITY)
    exit_on_signals()
    with Fabric(topology, args.sm, master, rtt_us=args.rtt, wide_errors=args.wide_errors) as fabric:
        for node in standbys:
            fabric.start_sm(*lmc, "--priority", STANDBY_PRIORITY, host=node)
        demand_keys(fabric, args)
        fabric.traffic.keeps_rounds = False
        for plant in faults:
            plant(fabric)
        attachment = fabric.attach()
        status = run_in_foreground(command, attachment.environment())
        if args.stats:
            counts = " ".join(f"{name}={count}" for name, count in attachment.wire.items())
            print(f"ibvet-sim: {counts}", file=sys.stderr)
        return status


def replay(options: list[str], capture: Capture, command: list[str]) -> int:
    if len(options) > 1:
        raise SimError("a capture is served as it is, so it takes no options or faults")
    if not command:
        raise SimError("give the command that is to read the capture after --")
    exit_on_signals()
    with Fabric(capture.topology, "none") as fabric:
        fabric.replay(capture)
        return run_in_foreground(command, fabric.attach().environment())


def main(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    options, command = argv[:split], argv[split:][1:]
    try:
        args = make_parser().parse_args(options)
        if is_capture(args.fabric):
            return replay(options, Capture(args.fabric), command)
        topology = make_topology(args)
        faults = plan_faults(topology, args) + plan_phy_faults(topology, args)
        faults += plan_equipment_faults(topology, args)
        if command:
            return simulate(topology, faults, args, command)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        sys.stdout.buffer.write(format_topology(topology).encode(errors="surrogateescape"))
        return 0
    except (SimError, OSError) as error:
        print(f"ibvet-sim: {error}", file=sys.stderr)
        return CANNOT_SIMULATE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
