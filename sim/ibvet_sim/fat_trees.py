"""Generated fat trees."""

from __future__ import annotations

import math

from .topology import Kind, Topology

# Switch radix and pods, for 16, 128, 2,000, 16,384 and 40,960 hosts.
SIZES = {"tiny": (8, 1), "small": (8, 8), "medium": (40, 5), "large": (64, 16), "huge": (64, 40)}


def fat_tree(size: str, rate: str = "4xHDR") -> Topology:
    """Hosts 'node00001 mlx5_0' and up; switches 'leafP-N', 'spineP-N' and 'coreN-M'.

    A leaf has hosts on the lower half of its ports. One pod needs no cores.
    """
    radix, pods = SIZES[size]
    half, trunk = radix // 2, max(1, radix // pods)
    tree, hosts = Topology(), 0
    core_groups = [
        [tree.add(f"core{i}-{j}", radix, Kind.SWITCH) for j in range(math.ceil(half / trunk))]
        for i in range(half if pods > 1 else 0)
    ]
    for pod in range(pods):
        spines = [tree.add(f"spine{pod}-{i}", radix, Kind.SWITCH) for i in range(half)]
        for number in range(half):
            leaf = tree.add(f"leaf{pod}-{number}", radix, Kind.SWITCH)
            for i, spine in enumerate(spines):
                hosts += 1
                tree.connect(leaf, i + 1, tree.add(f"node{hosts:05} mlx5_0"), 1, rate)
                tree.connect(leaf, half + i + 1, spine, number + 1, rate)
        for spine, cores in zip(spines, core_groups):
            for uplink in range(half):
                core, strand = divmod(uplink, trunk)
                tree.connect(spine, half + uplink + 1, cores[core], pod * trunk + strand + 1, rate)
    return tree
