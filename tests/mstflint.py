"""Registers as Debian's mstflint has them: its library carries them, its database lays them out."""

import functools
import os
import re
import sys
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest

DATABASE = Path("/usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb")
READER = Path(__file__).parent / "sim/mstflint_read.py"


class Refused(Exception):
    pass


@functools.cache
def layouts():
    return {node.get("name"): node for node in ElementTree.parse(DATABASE).iter("node")}


def bytes_and_bits(text):
    whole, _, bits = text.partition(".")
    return int(whole, 16), int(bits or 0)


class View:
    """Bytes under a layout. A field is a number, an array is bytes, and a part is another View."""

    def __init__(self, layout, data=None):
        self.layout = layouts()[layout]
        self.data = data or bytearray(bytes_and_bits(self.layout.get("size"))[0])

    def find(self, name):
        (field,) = self.layout.findall(f"field[@name='{name}']")
        (start, bit), (whole, bits) = (bytes_and_bits(field.get(key)) for key in ("offset", "size"))
        return field, slice(start, start + max(4, whole)), bit, 8 * whole + bits

    def __getitem__(self, name):
        field, place, bit, width = self.find(name)
        if "high_bound" in field.attrib:
            return bytes(self.data[place])
        if "subnode" in field.attrib:
            return View(field.get("subnode"), self.data[place])
        return int.from_bytes(self.data[place], "big") >> bit & (1 << width) - 1

    def __setitem__(self, name, value):
        _, place, bit, _ = self.find(name)
        word = int.from_bytes(self.data[place], "big") | value << bit
        self.data[place] = word.to_bytes(4, "big")

    def pick(self, *names):
        return tuple(self[name] for name in names)

    def count(self, name):
        return self[f"{name}_high"] << 32 | self[f"{name}_low"]

    def text(self, name):
        return self[name].decode().rstrip(" \0")


@functools.cache
def register_id(name):
    return int(re.search(rf'[",]{name}=(0x[59]0\w\w)[",]', DATABASE.read_text())[1], 16)


def read(fabric, node, name, way="gmp", **index):
    """`way` is gmp, as ibvet reads; or lid or route, for mstflint's own choice of MAD."""
    if os.geteuid() != 0:
        pytest.skip("mstflint opens a device only for root")
    register = View(min({f"{name.lower()}{end}" for end in ("_ext", "_reg_ext")} & set(layouts())))
    for field, value in index.items():
        register[field] = value
    route = fabric.topology.route(node).replace(",", ".")
    device = f"ibdr-{route}" if way == "route" else f"lid-{fabric.lid(node)}"
    arguments = device, way, register_id(name), register.data.hex()
    run = fabric.run(sys.executable, READER, *arguments, env={"MTCR_IBMAD_DEBUG": "1"})
    assert run.status == 0, run.err
    result, status, data = run.out.split()[-3:]
    if int(result) or int(status):
        raise Refused(f"register status {status}; {run.err}")
    register.data = bytes.fromhex(data)
    return register


def statistics(fabric, node, port, **index):
    register = read(fabric, node, "PPCNT", local_port=port, pnat=1, grp=0x16, **index)
    return View("phys_layer_stat_cntrs_ext", register["counter_set"].data)


def diagnostics(fabric, node, port, page, **index):
    number = {"operation_info_page": 0, "module_info": 3, "link_down_info_page": 6}[page]
    register = read(fabric, node, "PDDR", local_port=port, pnat=1, page_select=number, **index)
    return View(f"pddr_{page}_ext", register["page_data"].data)


def histogram(fabric, node, port):
    """The count of blocks for each range of bad symbols."""
    bins = read(fabric, node, "PPHCR", local_port=port, pnat=1)
    register = read(fabric, node, "PPCNT", local_port=port, pnat=1, grp=0x23)
    counts = View("ppcnt_rs_fec_histograms_counters_ext", register["counter_set"].data)["hist"]
    return {
        View("pphcr_bin_range_ext", word).pick("low_val", "high_val"): count
        for _, (word,), (count,) in zip(
            range(bins["num_of_bins"]),
            struct.iter_unpack("4s", bins["bin_range"]),
            struct.iter_unpack(">Q", counts),
        )
    }
