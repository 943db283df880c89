"""M_Keys in the files that OpenSM keeps in its cache folder."""

from __future__ import annotations

from pathlib import Path

from .topology import Topology


def write_key_files(folder: Path, topology: Topology, keys: dict[int, int]) -> None:
    """guid2mkey has the key of each port GUID; neighbors, the port at the far end of each cable."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "guid2mkey").write_text(
        "".join(f"{guid:#018x} {key:#018x}\n\n" for guid, key in keys.items())
    )
    (folder / "neighbors").write_text(
        "".join(
            f"{node.port_guid(port):#018x}:{port} {peer.port_guid(peer_port):#018x}:{peer_port}\n\n"
            for node in topology.nodes
            for port, (peer, peer_port, _) in node.links.items()
        )
    )
