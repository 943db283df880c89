"""Keys in the files that OpenSM keeps in its cache folder."""

from __future__ import annotations

from pathlib import Path

from .topology import Topology

CLASS_KEYS = ("vs", "pm", "cc")


def write_keys(folder: Path, kind: str, keys: dict[int, int]) -> None:
    """Writes guid2mkey, guid2vskey or the like, which has the key of each port GUID."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"guid2{kind}key").write_text(
        "".join(f"{guid:#018x} {key:#018x}\n\n" for guid, key in keys.items())
    )


def write_neighbors(folder: Path, topology: Topology) -> None:
    """The file has the port at the far end of each cable."""
    (folder / "neighbors").write_text(
        "".join(
            f"{node.port_guid(port):#018x}:{port} {peer.port_guid(peer_port):#018x}:{peer_port}\n\n"
            for node in topology.nodes
            for port, (peer, peer_port, _) in node.links.items()
        )
    )
