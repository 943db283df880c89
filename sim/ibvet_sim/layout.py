"""The mapped files that are shared with the preload. preload/shared.h explains the fields."""

from __future__ import annotations

import mmap
from ctypes import Structure, c_bool, c_char, c_double, c_uint8, c_uint16, c_uint32, c_uint64
from typing import IO

from .counters import COUNTERS
from .errors import SimError

IBSIM_CLIENTS = 10
TABLE_SIZE = 65536
COUNTER_ROWS = 262144
UNICAST_LIDS = 0xC000
GROUPS = 4096
GROUPED_BY_ROUTES, GROUPED_ALWAYS, GROUPED_NEVER = range(3)
LANES = 8
PHY_COUNTERS = 16
FEC_BINS = 16
TEXT_SIZE = 16
VPORTS = 8
STATE_FILE = "fabric.state"
WIRE_COUNTS = ("mads", "smp", "perf", "vendor", "sets", "lost", "violations", "peak_smp", "peak")


class CounterRecord(Structure):
    _fields_ = [
        ("base", c_uint64 * 2),
        ("since", c_uint64 * 2),
        ("per_second", c_double),
        ("last_from_ibsim", c_uint64),
    ]


class PatchRecord(Structure):
    _fields_ = [
        ("next", c_uint32),
        ("attribute", c_uint32),
        ("clear", c_uint8 * 64),
        ("set", c_uint8 * 64),
    ]


class ChipRecord(Structure):
    _fields_ = [
        ("celsius", c_double),
        ("firmware", c_uint32 * 3),
        ("psid", c_char * TEXT_SIZE),
        ("device_id", c_uint16),
        ("hardware_id", c_uint16),
        ("vendor_mode", c_uint8),
        ("fec_layout", c_uint8),
        ("local_port_step", c_uint8),
        ("has_twin_cages", c_bool),
        ("is_in_split_mode", c_bool),
    ]


class DriftRecord(Structure):
    _fields_ = [("base", c_double), ("since", c_double), ("per_second", c_double)]


class ReadingRecord(Structure):
    _fields_ = [("value", c_double), ("is_planted", c_bool)]


class PhyRecord(Structure):
    _fields_ = [
        ("errors", DriftRecord * 3),
        ("counters", DriftRecord * PHY_COUNTERS),
        ("blocks", DriftRecord * FEC_BINS),
        ("cleared_at", c_double),
        ("histogram_cleared_at", c_double),
        ("ber_limits", c_uint16 * 3),
        ("bin_width", c_uint8),
        ("celsius", ReadingRecord),
        ("rx_milliwatts", ReadingRecord * LANES),
        ("tx_milliwatts", ReadingRecord * LANES),
        ("serial", c_char * TEXT_SIZE),
        ("bad_lane", c_uint8),
        ("module_type", c_uint8),
        ("fec", c_uint8),
        ("down_reason", c_uint8),
        ("down_blame", c_uint8),
    ]


class VportRecord(Structure):
    _fields_ = [
        ("guid", c_uint64),
        ("lid", c_uint16),
        ("lid_of", c_uint16),
        ("state", c_uint8),
        ("needs_lid", c_bool),
    ]


class EquipmentRecord(Structure):
    _fields_ = [
        ("celsius", ReadingRecord),
        ("vports", VportRecord * VPORTS),
        ("first_chip", c_uint32),
        ("fans", c_uint8 * 16),
        ("supplies", c_uint8 * 2),
        ("congestion_mode", c_uint8),
        ("ignores_vport_index", c_bool),
    ]


class PortRecord(Structure):
    _fields_ = [
        ("m_key", c_uint64),
        ("vs_key", c_uint64),
        ("pm_key", c_uint64),
        ("cc_key", c_uint64),
        ("busy_until", c_double),
        ("busy_ms", c_uint32),
        ("key_violations", c_uint32),
        ("routes", c_uint64),
        ("gbps", c_double),
        ("peer", c_uint32),
        ("swept_peer", c_uint32),
        ("patch", c_uint32),
        ("counters", c_uint32),
        ("drops_seen", c_uint32),
        ("lid", c_uint16),
        ("sm_lid", c_uint16),
        ("chip", c_uint16),
        ("group", c_uint16),
        ("phy", c_uint16),
        ("equipment", c_uint16),
        ("enabled_speeds", c_uint16),
        ("lost_attribute", c_uint16),
        ("lanes", c_uint8),
        ("speed", c_uint8),
        ("lmc", c_uint8),
        ("number", c_uint8),
        ("last_number", c_uint8),
        ("grouping", c_uint8),
        ("is_adaptive", c_bool),
        ("plane", c_uint8),
        ("on_switch", c_bool),
        ("is_split", c_bool),
        ("is_disabled", c_bool),
        ("loses_all", c_bool),
    ]


class FabricRecord(Structure):
    """The ports follow it, and the switches' unicast tables follow them."""

    _fields_ = [
        ("size_before_ports", c_uint32),
        ("wide_errors", c_uint32),
        ("is_replay", c_uint32),
        ("drops", c_uint32),
        ("counters_used", c_uint32),
        ("phys_used", c_uint32),
        ("powered_at", c_double),
        ("clients", c_uint32 * 2 * IBSIM_CLIENTS),
        ("port_of_lid", c_uint32 * TABLE_SIZE),
        ("leaf_of_group", c_uint32 * GROUPS),
        ("patches", PatchRecord * TABLE_SIZE),
        ("chips", ChipRecord * TABLE_SIZE),
        ("phys", PhyRecord * TABLE_SIZE),
        ("equipment", EquipmentRecord * TABLE_SIZE),
        ("counters", CounterRecord * len(COUNTERS) * COUNTER_ROWS),
    ]

    def counter_row(self, port: PortRecord) -> int:
        """Gives the port one if it has none. The file must be locked."""
        if not port.counters:
            if self.counters_used + 1 == COUNTER_ROWS:
                raise SimError("too many ports have simulated counters")
            self.counters_used += 1
            port.counters = self.counters_used
        return int(port.counters)


class RunRecord(Structure):
    _fields_ = [
        ("host", c_char * 32),
        ("port", c_uint32),
        ("is_manager", c_uint32),
        ("round_trip", c_uint64),
        ("mad_to_lose", c_uint64),
        *((name, c_uint64) for name in WIRE_COUNTS),
        ("peak_kb", c_uint64),
    ]


def map_zeroed(file: IO[bytes], size: int) -> mmap.mmap:
    """The file stays sparse, so unused table rows cost nothing."""
    file.truncate(size)
    memory = mmap.mmap(file.fileno(), size)
    memory.madvise(mmap.MADV_RANDOM)
    return memory
