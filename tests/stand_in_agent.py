"""One host's agent, with made-up adapters and figures, for tests of launchers.

Its arguments are the version to greet with, and faults as HOST=dies or HOST=hangs, which strike
at the first `run`, or HOST=mute, for one that never greets.
"""

import os
import signal
import sys

from ibvet_sim.traffic.agents import Agents
from ibvet_sim.traffic.faults import Scene
from ibvet_sim.traffic.model import Model
from ibvet_sim.traffic.network import IdealSwitch
from ibvet_sim.traffic.protocol import Decoder, encode

HOSTS, RAILS = 4, 8
REPLIES = {
    "open": {"op": "opened", "address": "anywhere"},
    "connect": {"op": "connected", "mtu": 4096},
    "run": {"op": "done"},
}
BANDWIDTH = {"gbps": 196, "worst_gbps": 195, "seconds": 1, "moved_bytes": 24_500_000_000}
LATENCY = {"median_us": 1, "p99_us": 1.1, "worst_us": 2, "seconds": 1}


def hello(host, version):
    switch, scene = IdealSwitch(HOSTS, RAILS, 200), Scene()
    agents = Agents(Model(switch, scene), scene, switch.adapters)
    agents.greet(host, version)
    return agents.output


def figures(opened):
    if opened["role"] != ("to" if opened["test"].startswith("read") else "from"):
        return {}
    return LATENCY if opened["test"].endswith("_lat") else BANDWIDTH


def serve(host, fault):
    decoder, opened = Decoder(), {}
    while data := os.read(0, 65536):
        for name, order in decoder.feed(data):
            step = order["op"]
            if name != host or step not in REPLIES:
                continue
            if step == "run" and fault:
                signal.raise_signal({"dies": signal.SIGKILL, "hangs": signal.SIGSTOP}[fault])
            if step == "open":
                opened[order["id"]] = order
            more = figures(opened[order["id"]]) if step == "run" else {}
            os.write(1, encode(host, {**REPLIES[step], "id": order["id"], **more}))


if __name__ == "__main__":
    host, version, faults = os.environ["SLURMD_NODENAME"], sys.argv[1], sys.argv[2:]
    fault = dict(fault.split("=") for fault in faults).get(host)
    if fault != "mute":
        os.write(1, hello(host, version))
    serve(host, fault)
