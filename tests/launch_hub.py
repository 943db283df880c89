"""Joins many stand-ins for srun or ssh to one ibvet-sim-agents, which must see both ends of a test.

It counts what the hosts would receive: each launcher's input, times the hosts it is copied to.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import stand_in_launcher
from sim_agents import AGENTS

CHUNK = 1 << 16


def host_of(line):
    return line.split(b" ", 2)[1].decode()


class Hub:
    def __init__(self, agents, hosts):
        self.launches = []  # the hosts of each
        self.received_bytes = 0
        self._agents, self._writing = agents, threading.Lock()
        self._outputs, self._relays = {}, []
        self._greetings = dict.fromkeys(hosts, b"")
        for host in hosts:
            while b" . " not in self._greetings[host]:
                self._greetings[host] += agents.stdout.readline()

    def accept(self, server):
        """Until an empty message comes."""
        while (message := socket.recv_fds(server, 1 << 20, 2))[0]:
            hosts, (orders, replies) = message[0].decode().split(","), message[1]
            self.launches.append(hosts)
            self._relays.append(in_background(self._pass_orders, hosts, orders, replies))

    def _pass_orders(self, hosts, orders_fd, replies_fd):
        with open(orders_fd, "rb", 0) as orders, open(replies_fd, "wb", 0) as replies:
            self._outputs.update(dict.fromkeys(hosts, replies))
            replies.write(b"".join(self._greetings[host] for host in hosts))
            rest = b""
            while data := orders.read(CHUNK):
                lines, newline, rest = (rest + data).rpartition(b"\n")
                with self._writing:
                    self.received_bytes += len(data) * len(hosts)
                    self._agents.stdin.write(lines + newline)
                    self._agents.stdin.flush()

    def pass_replies(self):
        for line in self._agents.stdout:
            with suppress(BrokenPipeError, ValueError):  # that launcher was stopped
                self._outputs[host_of(line)].write(line)

    def finish(self):
        for relay in self._relays:
            relay.join()
        self._agents.stdin.close()


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def environment(folder, hosts, launcher):
    """One in which ibvet finds the stand-ins, and chooses `launcher`."""
    words = shlex.join([sys.executable, "-IS", stand_in_launcher.__file__])
    for name in "srun", "ssh":
        (folder / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / name).chmod(0o755)
    env = {name: text for name, text in os.environ.items() if not name.startswith("SLURM")}
    if launcher == "srun":
        env.update(SLURM_JOB_ID="1", SLURM_JOB_NODELIST=f"node[00001-{len(hosts):05}]")
    return env | {"PATH": f"{folder}:{env['PATH']}", "LAUNCH_HUB": str(folder / "hub")}


@contextmanager
def cluster(count, rails, launcher):
    """Yields the hub, and the environment for one probe through "srun" or "ssh"."""
    hosts = [f"node{number:05}" for number in range(1, count + 1)]
    argv = [AGENTS, "--ideal", str(count), "--rails", str(rails), ",".join(hosts)]
    with (
        # Not pytest's folder, whose path can be too long for a socket.
        tempfile.TemporaryDirectory(prefix="ibvet-hub-") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server,
        subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agents,
    ):
        server.bind(f"{folder}/hub")
        hub = Hub(agents, hosts)
        accepting, replying = in_background(hub.accept, server), in_background(hub.pass_replies)
        try:
            yield hub, environment(Path(folder), hosts, launcher)
        finally:
            server.sendto(b"", f"{folder}/hub")
            accepting.join()
            hub.finish()
            replying.join()
