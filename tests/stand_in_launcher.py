"""Stands in for srun and ssh: hands its input and output to launch_hub.py, and dials nothing."""

import os
import socket
import sys

if __name__ == "__main__":
    options = dict(word.partition("=")[::2] for word in sys.argv)
    hosts = options.get("--nodelist", sys.argv[-3])  # ssh's words end with HOST PATH agent
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as hub:
        hub.connect(os.environ["LAUNCH_HUB"])
        socket.send_fds(hub, [hosts.encode()], [0, 1])
