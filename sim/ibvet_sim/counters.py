"""Counter names, as ibvet and as the InfiniBand specification spell them."""

from __future__ import annotations

from .errors import SimError

# In the order of preload/counters.c.
COUNTERS = {
    "symbol_errors": "SymbolErrorCounter",
    "link_error_recovery": "LinkErrorRecoveryCounter",
    "link_downed": "LinkDownedCounter",
    "rcv_errors": "PortRcvErrors",
    "rcv_remote_physical_errors": "PortRcvRemotePhysicalErrors",
    "rcv_switch_relay_errors": "PortRcvSwitchRelayErrors",
    "xmit_discards": "PortXmitDiscards",
    "xmit_constraint_errors": "PortXmitConstraintErrors",
    "rcv_constraint_errors": "PortRcvConstraintErrors",
    "local_link_integrity_errors": "LocalLinkIntegrityErrors",
    "excessive_buffer_overruns": "ExcessiveBufferOverrunErrors",
    "vl15_dropped": "VL15Dropped",
    "qp1_dropped": "QP1Dropped",
    "xmit_wait": "PortXmitWait",
    "xmit_bytes": "PortXmitData",
    "rcv_bytes": "PortRcvData",
    "xmit_packets": "PortXmitPkts",
    "rcv_packets": "PortRcvPkts",
    "unicast_xmit_packets": "PortUnicastXmitPkts",
    "unicast_rcv_packets": "PortUnicastRcvPkts",
    "multicast_xmit_packets": "PortMulticastXmitPkts",
    "multicast_rcv_packets": "PortMulticastRcvPkts",
}
QP1_DROPPED = list(COUNTERS).index("qp1_dropped")


def find_counter(name: str) -> tuple[int, int]:
    """A counter's index, and how many of the name's units make one count on the wire."""
    for index, (own_name, iba_name) in enumerate(COUNTERS.items()):
        if name.lower() in (own_name, iba_name.lower()):
            return index, 4 if name.lower().endswith("_bytes") else 1
    raise SimError(f"no counter is called {name!r}; there are {', '.join(COUNTERS)}")
