"""Link widths and speeds."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from .errors import SimError

SPEEDS = ("SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR")
LANE_GBPS = dict(zip(SPEEDS, (2, 4, 8, 10, 14.0625 * 64 / 66, 25, 50, 100, 200)))
WIDTH_BITS = {1: 0x01, 2: 0x10, 4: 0x02, 8: 0x04, 12: 0x08}


class Rate(NamedTuple):
    lanes: int
    speed: str

    def __str__(self) -> str:
        return f"{self.lanes}x{self.speed}"

    def reaches(self, speed: str) -> bool:
        return SPEEDS.index(self.speed) >= SPEEDS.index(speed)

    def at_least(self, other: Rate) -> Rate:
        return Rate(max(self.lanes, other.lanes), max(self.speed, other.speed, key=SPEEDS.index))

    @property
    def gbps(self) -> float:
        """The data rate, after line coding."""
        return self.lanes * LANE_GBPS[self.speed]

    @property
    def in_ibsim(self) -> Rate:
        """ibsim ends at HDR. A patch makes such a port report the faster speed."""
        return Rate(self.lanes, "HDR") if self.reaches("NDR") else self

    @property
    def width_mask(self) -> int:
        return WIDTH_BITS[1] | WIDTH_BITS[self.lanes]

    def speed_mask(self, *speeds: str) -> int:
        """A bit for each of these speeds that the rate reaches, the first being bit 0."""
        return sum(self.reaches(speed) << bit for bit, speed in enumerate(speeds))


DEFAULT_RATE = Rate(4, "HDR")


@functools.cache
def parse_rate(text: str, base: Rate = DEFAULT_RATE) -> Rate:
    """Reads '2xNDR', '2x' or 'NDR'. What is left out comes from base."""
    match = re.fullmatch(r"(?:(\d+)X)?(.*)", text.upper())
    if text and match:
        rate = Rate(int(match[1] or base.lanes), match[2] or base.speed)
        if rate.lanes in WIDTH_BITS and rate.speed in SPEEDS:
            return rate
    widths = " ".join(f"{lanes}x" for lanes in WIDTH_BITS)
    raise SimError(f"{text!r} is not a width ({widths}), a speed ({' '.join(SPEEDS)}) or both")
