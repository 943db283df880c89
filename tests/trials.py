"""Plants silent faults at random, and scores what `ibvet probe` makes of them. See tools/trials."""

import argparse
import random
import shutil
from collections import Counter
from typing import Callable, NamedTuple

from harness import ibvet
from ibvet_sim import SIZES, Fabric, Kind, Topology, fat_tree, load_topology, rail_cluster
from probing import WITHOUT_ACCESS, launcher

HEALTHY_EVERY = 5
COLUMNS = "trials healthy faults exact grouped missed findings false alarmed".split()


def two_tiers(host_rates, uplinks, trunk, leaves=6):
    tree = Topology()
    spines = [tree.add(f"spine{i}", leaves, Kind.SWITCH) for i in range(uplinks)]
    for number in range(leaves):
        leaf = tree.add(f"leaf{number}", len(host_rates) + uplinks, Kind.SWITCH)
        for port, rate in enumerate(host_rates, 1):
            name = f"node{number * len(host_rates) + port:05} mlx5_0"
            tree.connect(leaf, port, tree.add(name), 1, rate)
        for port, spine in enumerate(spines, len(host_rates) + 1):
            tree.connect(leaf, port, spine, number + 1, trunk)
    return tree


def end_of(node, port):
    return f"{node.guid:#018x}", port


class Fault(NamedTuple):
    check: str  # that names it exactly
    ends: frozenset  # that such a finding has
    nodes: frozenset  # ends or switches that no other fault may touch, or it would be hidden
    plant: Callable


def any_path(fabric, chance):
    source, target = chance.sample(fabric.traffic.adapters, 2)
    return source, fabric.traffic.path(str(source), str(target))


def cable(fabric, chance, percent):
    node, port = chance.choice(any_path(fabric, chance)[1])
    link = node.link(port)
    ends = frozenset([end_of(node, port), end_of(link.peer, link.peer_port)])
    slow = chance.choice([fabric.traffic.slow_link] * 3 + [fabric.traffic.slow_exit])
    return Fault("probe.slow_link", ends, ends, lambda: slow(node, port, percent))


def slow_side(fabric, chance):
    traffic = fabric.traffic
    return chance.choice([traffic.slow_host, traffic.slow_sender, traffic.slow_receiver])


def adapter(fabric, chance, percent):
    source, path = any_path(fabric, chance)
    ends, slow = frozenset([end_of(*path[0])]), slow_side(fabric, chance)
    return Fault("probe.slow_host", ends, ends, lambda: slow(source.names[1], percent))


def any_host(fabric, chance):
    adapters = fabric.traffic.adapters
    rails = Counter(each.host for each in adapters)
    name = chance.choice(sorted(host for host in rails if rails[host] == max(rails.values())))
    return name, frozenset((f"{a.node_guid:#018x}", a.port) for a in adapters if a.host == name)


def whole_host(fabric, chance, percent):
    (name, ends), slow = any_host(fabric, chance), slow_side(fabric, chance)
    return Fault("probe.slow_host", ends, ends, lambda: slow(name, percent))


def all_rails(fabric, chance, percent):
    name, ends = any_host(fabric, chance)
    gbps = 394 * len(ends) * percent / 100
    return Fault("probe.slow_host", ends, ends, lambda: fabric.traffic.limit_all_rails(name, gbps))


def leaf_fault(fabric, chance, plant):
    node, port = any_path(fabric, chance)[1][0]
    leaf = node.link(port).peer
    ends = [end_of(leaf, port) for port in leaf.links]
    ends += [end_of(link.peer, link.peer_port) for link in leaf.links.values()]
    switch = frozenset([end_of(leaf, 0)])
    return Fault("probe.slow_switch", switch, frozenset(ends), lambda: plant(leaf))


def whole_leaf(fabric, chance, percent):
    return leaf_fault(fabric, chance, lambda leaf: fabric.traffic.slow_switch(leaf, percent))


def all_uplinks(fabric, chance, percent):
    def plant(leaf):
        for port, link in leaf.links.items():
            if link.peer.is_switch:
                fabric.traffic.slow_link(leaf, port, percent)

    return leaf_fault(fabric, chance, plant)


class Scenario(NamedTuple):
    topology: Callable
    faults: tuple = (cable, cable, cable, adapter)
    most_faults: int = 5
    noise: float = 2
    is_adaptive: bool = False


def small():
    return fat_tree("small")


def mixed_speeds():
    return two_tiers(["4xEDR"] * 3 + ["4xHDR"] * 3 + ["4xNDR"] * 3, 3, "4xNDR")


def oversubscribed():
    return two_tiers(["4xHDR"] * 12, 4, "4xHDR")


LEAVES, HOSTS = (whole_leaf, all_uplinks), (whole_host, all_rails)
SCENARIOS = {
    "noise-2": Scenario(small),
    "noise-5": Scenario(small, noise=5),
    "noise-10": Scenario(small, noise=10),
    "adaptive": Scenario(small, is_adaptive=True),
    "mixed-speeds": Scenario(mixed_speeds),
    "fast-uplinks": Scenario(lambda: two_tiers(["4xHDR"] * 8, 4, "4xNDR")),
    "oversubscribed": Scenario(oversubscribed),
    "oversubscribed-adaptive": Scenario(oversubscribed, is_adaptive=True),
    "rails": Scenario(rail_cluster),
    "rails-adaptive": Scenario(rail_cluster, noise=5, is_adaptive=True),
    "leaves": Scenario(small, LEAVES, 2, noise=5),
    "leaves-adaptive": Scenario(small, LEAVES, 2, noise=5, is_adaptive=True),
    "rail-leaves": Scenario(rail_cluster, LEAVES, 2, noise=5),
    "hosts": Scenario(rail_cluster, HOSTS, 3, noise=5),
    "hosts-adaptive": Scenario(rail_cluster, HOSTS, 3, noise=5, is_adaptive=True),
}
COMMANDS = "default", "all-links", "no-routes"
# Without routes, a probe can name hosts only.
HOST_FAULTS = adapter, *HOSTS


def plant(fabric, scenario, seed):
    chance, faults = random.Random(seed), []
    fabric.traffic.clear()
    fabric.traffic.set_seed(seed)
    fabric.traffic.set_noise(scenario.noise)
    count = chance.randint(1, scenario.most_faults) if seed % HEALTHY_EVERY else 0
    while len(faults) < count:
        fault = chance.choice(scenario.faults)(fabric, chance, chance.uniform(25, 80))
        if not any(fault.nodes & other.nodes for other in faults):
            faults.append(fault)
            fault.plant()
    if scenario.is_adaptive:
        fabric.traffic.route_adaptively()
    return {(fault.check, fault.ends) for fault in faults}


def run_probe(fabric, command):
    """With an empty history, which would else carry the last trial's faults."""
    shutil.rmtree(fabric.dir / "out", ignore_errors=True)
    args = ["--all-links", "--yes"] if command == "all-links" else fabric.traffic.hosts
    under = WITHOUT_ACCESS if command == "no-routes" else ()
    return ibvet(fabric, "probe", *args, *launcher(), under=under, timeout=900)


def run_trial(fabric, scenario, command, seed):
    faults = plant(fabric, scenario, seed)
    result = run_probe(fabric, command)
    found = {
        (
            finding["check"],
            frozenset((end["guid"], end["port"]) for end in finding["ends"]),
        ): finding
        for finding in result.alarms
    }
    score = Counter(trials=1, faults=len(faults), findings=len(found), healthy=not faults)
    for fault in faults:
        is_grouped = any(fault[1] <= ends for _, ends in found)
        score["exact" if fault in found else "grouped" if is_grouped else "missed"] += 1
    for _, ends in found:
        score["false"] += not any(planted <= ends for _, planted in faults)
    score["alarmed"] = bool(found and not faults)
    if set(found) != faults:
        print(f"seed {seed}: planted", [(c, *sorted(ends)) for c, ends in faults - set(found)])
        for finding in (found[key] for key in set(found) - faults):
            names = [f"{end['name']}:{end['port']}" for end in finding["ends"][:8]]
            print("  found", finding["check"], *names, finding["message"])
    score["rounds"] = result.report["probe"]["rounds"]
    return score


def run_trials(fabric, scenario, command, seeds):
    fabric.traffic.keeps_rounds = False
    if command == "no-routes":
        faults = tuple(fault for fault in scenario.faults if fault in HOST_FAULTS)
        scenario = scenario._replace(faults=faults)
    seeds = seeds if scenario.faults else []
    return sum((run_trial(fabric, scenario, command, seed) for seed in seeds), Counter())


def scenario_named(name):
    if name in SCENARIOS:
        return SCENARIOS[name]
    return Scenario(lambda: fat_tree(name) if name in SIZES else load_topology(name))


def main():
    parser = argparse.ArgumentParser(prog="tools/trials", description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"a size, a topology file, or {[*SCENARIOS]}")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--command", choices=COMMANDS, action="append")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.trials)
    print(f"{'':36}", *(f"{key:>8}" for key in [*COLUMNS, "rounds"]))
    for name in args.scenarios or SCENARIOS:
        scenario = scenario_named(name)
        with Fabric(scenario.topology(), sm="once") as fabric:
            for command in args.command or COMMANDS:
                if score := run_trials(fabric, scenario, command, seeds):
                    cells = [score[key] for key in COLUMNS] + [score["rounds"] // score["trials"]]
                    print(f"{name:25} {command:10}", *(f"{n:8}" for n in cells), flush=True)


if __name__ == "__main__":
    main()
