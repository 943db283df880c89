"""What each kind of device says of itself until a fault changes it."""

from __future__ import annotations

import functools
from typing import NamedTuple

# In the order of the enums in preload/shared.h.
VENDOR_MODES = ("answer", "refuse", "no-registers", "silent", "dbm-only", "aggregation")
FEC_LAYOUTS = ("rs", "plain", "none")

NVIDIA, AGGREGATION_NODE = 0x2C9, 0xCF09


class Chip(NamedTuple):
    firmware: tuple[int, ...]
    psid: bytes
    hardware_id: int = 0  # as in mstflint, dev_mgt/tools_dev_types.c; without one, no registers
    local_port_step: int = 1
    has_twin_cages: bool = False
    device_id: int = 0
    celsius: float = 0
    vendor_mode: str = "answer"
    fec_layout: str = "rs"
    speed: str = ""  # the fastest, if it is known
    half_rate_psid: bytes = b""  # of the family's boards of half that rate
    splittable_ports: int = 0  # with twice as many, a switch is in split mode
    is_in_split_mode: bool = False


MODELS = {
    0x1013: Chip((12, 28, 2006), b"MT_2180110032", 0x209, speed="EDR"),  # ConnectX-4
    0x1017: Chip((16, 35, 3502), b"MT_0000000010", 0x20D, speed="EDR"),  # ConnectX-5
    0x1019: Chip((16, 35, 3502), b"MT_0000000009", 0x20D, speed="EDR"),  # ConnectX-5 Ex
    0x101B: Chip(
        (20, 39, 3004), b"MT_0000000223", 0x20F, speed="HDR", half_rate_psid=b"MT_0000000222"
    ),  # ConnectX-6
    0x1021: Chip(
        (28, 39, 3004), b"MT_0000000838", 0x218, speed="NDR", half_rate_psid=b"MT_0000000844"
    ),  # ConnectX-7
    0x1023: Chip((40, 44, 1036), b"MT_0000001167", 0x21E, speed="XDR"),  # ConnectX-8
    0xCB20: Chip((11, 2008, 3328), b"MT_1880110032", 0x247, speed="EDR"),  # Switch-IB
    0xCF08: Chip((15, 2010, 5108), b"MT_2640110032", 0x24B, speed="EDR"),  # Switch-IB 2
    0xD2F0: Chip(
        (27, 2012, 3008), b"MT_0000000063", 0x24D, 2, speed="HDR", splittable_ports=40
    ),  # Quantum
    0xD2F2: Chip(
        (31, 2012, 3008), b"MT_0000000579", 0x257, 2, True, speed="NDR", splittable_ports=64
    ),  # Quantum-2
    0xD2F4: Chip((35, 2014, 2012), b"MT_0000001128", 0x25B, 1, True, speed="XDR"),  # Quantum-3
}
OTHER_ADAPTER, OTHER_SWITCH = Chip((2, 42, 5000), b"MT_1090120019"), Chip((9, 4, 5110), b"MT_1270")


@functools.cache
def default_chip(vendor_id: int, device_id: int, is_switch: bool) -> Chip:
    chip = MODELS.get(device_id, OTHER_SWITCH if is_switch else OTHER_ADAPTER)
    chip = chip._replace(device_id=device_id, celsius=58 if is_switch else 52)
    if vendor_id != NVIDIA:
        return chip._replace(vendor_mode="refuse")
    if device_id == AGGREGATION_NODE:
        return chip._replace(vendor_mode="aggregation", fec_layout="none")
    return chip
