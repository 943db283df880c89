"""Simulated InfiniBand fabrics, from ibsim and OpenSM, for any program that uses libibumad.

    topology = fat_tree("tiny", "NDR")
    topology.train_low("leaf0-1", 5, "1x")
    with Fabric(topology, rtt_us=200) as fabric:
        fabric.set_counter("node00006", 1, "symbol_errors", 500)
        print(fabric.run("iblinkinfo").out)
"""

from .command import Process, Run
from .errors import SimError
from .fabric import Fabric
from .fat_trees import SIZES, fat_tree
from .netfile import format_topology, load_topology
from .patches import Patch
from .planes import with_planes
from .rail_clusters import rail_cluster
from .split_clusters import split_cluster
from .topology import Kind, Node, Topology

__all__ = [
    "SIZES",
    "Fabric",
    "Kind",
    "Node",
    "Patch",
    "Process",
    "Run",
    "SimError",
    "Topology",
    "fat_tree",
    "format_topology",
    "load_topology",
    "rail_cluster",
    "split_cluster",
    "with_planes",
]
