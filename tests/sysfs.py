"""Builds copies of /sys and /proc in the kernel's layout and formats, for `ibvet host --sysroot`.

The hosts are modelled on published listings of such machines; none is a capture.
"""

import os

MELLANOX, INTEL, BROADCOM, QEMU, AMAZON = 0x15B3, 0x8086, 0x1000, 0x1B36, 0x1D0F
CX3, CX6, CX6_DX, CX7, CX8, MLX5_VF = 0x1003, 0x101B, 0x101D, 0x1021, 0x1023, 0x101E
CARD_SWITCH = 0x1979
GTS = {0: "Unknown", 1: 2.5, 2: 5.0, 3: 8.0, 4: 16.0, 5: 32.0, 6: 64.0}
STATES = {"DOWN": 1, "INIT": 2, "ARMED": 3, "ACTIVE": 4}
SM_DISABLED = 0x400
NDR, HDR = "400 Gb/sec (4X NDR)", "200 Gb/sec (4X HDR)"
COUNTERS = """symbol_error link_error_recovery link_downed port_rcv_errors
    port_rcv_remote_physical_errors port_rcv_switch_relay_errors port_xmit_discards
    port_xmit_constraint_errors port_rcv_constraint_errors local_link_integrity_errors
    excessive_buffer_overrun_errors VL15_dropped port_xmit_wait port_xmit_data port_rcv_data
    port_xmit_packets port_rcv_packets""".split()


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (folder / name).write_text(f"{value}\n")
    return folder


def symlink(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def groups(number):
    return ":".join(f"{number >> shift & 0xFFFF:04x}" for shift in (48, 32, 16, 0))


def set_link(function, which, generation, lanes):
    speed = f"{GTS[generation]} GT/s PCIe" if generation else GTS[0]
    write(function, **{f"{which}_link_speed": speed, f"{which}_link_width": lanes})


def train(function, generation, lanes):
    """Sets the link above a function, at both of its ends."""
    for end in (function.parent, *function.parent.glob("????:??:??.?")):
        set_link(end, "current", generation, lanes)


def pci(parent, address, vendor, device, best=(5, 16), now=None, numa=0):
    function = write(
        parent / address, vendor=f"0x{vendor:04x}", device=f"0x{device:04x}", numa_node=numa
    )
    set_link(function, "max", *best)
    set_link(function, "current", *(now or best))
    return function


class Tree:
    def __init__(self, root, name, nodes="0-1", cpus=8):
        self.root = root
        self.devices = root / "sys/devices"
        self.guid = 0xA088C20300100000
        self.interfaces = 0
        (root / "sys/class/net").mkdir(parents=True)
        write(root / "proc/sys/kernel", hostname=name)
        write(self.devices / "system/node", online=nodes, has_cpu=nodes, has_memory=nodes)
        for cpu in range(cpus):
            self.set_governor(cpu, "performance")
        self.set_memlock("unlimited", "unlimited")
        self.set_capabilities(0)

    def set_governor(self, cpu, governor):
        write(self.devices / f"system/cpu/cpufreq/policy{cpu}", scaling_governor=governor)

    def set_memlock(self, soft, hard):
        rows = [
            ("Limit", "Soft Limit", "Hard Limit", "Units"),
            ("Max open files", 1024, 524288, "files"),
            ("Max locked memory", soft, hard, "bytes"),
            ("Max address space", "unlimited", "unlimited", "bytes"),
        ]
        limits = "\n".join("{:25} {:<20} {:<20} {:10}".format(*row) for row in rows)
        write(self.root / "proc/self", limits=limits)

    def set_capabilities(self, mask, users=(0, 0, 4294967295)):
        write(
            self.root / "proc/self",
            status=f"Name:\tibvet\nCapPrm:\t{mask:016x}\nCapEff:\t{mask:016x}",
            uid_map="{:10} {:10} {:10}".format(*users),
        )

    def root_port(self, bus, best=(5, 16), numa=0, vendor=INTEL):
        parent = self.devices / f"pci0000:{bus:02x}"
        return pci(parent, f"0000:{bus:02x}:01.0", vendor, 0x352A, best, numa=numa)

    def below(self, bridge, vendor, device, best=(5, 16), function=0):
        """A function on the bridge's bus, with a link at the best of both."""
        bus = int(bridge.name[5:7], 16) + 1
        numa = (bridge / "numa_node").read_text().strip()
        child = pci(bridge, f"0000:{bus:02x}:00.{function}", vendor, device, best, numa=numa)
        speed = float((bridge / "max_link_speed").read_text().split()[0])
        generation = next(number for number in GTS if GTS[number] == speed)
        lanes = int((bridge / "max_link_width").read_text())
        train(child, min(generation, best[0]), min(lanes, best[1]))
        return child

    def switch(self, bridge, vendor=BROADCOM, device=0xC030, best=(5, 16)):
        """Returns the switch's downstream port."""
        upstream = self.below(bridge, vendor, device, best)
        address = f"0000:{int(upstream.name[5:7], 16) + 1:02x}:00.0"
        numa = (bridge / "numa_node").read_text().strip()
        return pci(upstream, address, vendor, device, best, numa=numa)

    def adapter(self, parent, name, board="MT_0000000838", firmware="28.39.1002", card=None):
        """`card` is another device of the same card."""
        self.guid += 0x10
        device = write(
            parent / "infiniband" / name,
            node_type="1: CA",
            node_desc=f"host {name}",
            node_guid=groups(self.guid),
            sys_image_guid=(
                (card / "sys_image_guid").read_text().strip() if card else groups(self.guid)
            ),
            fw_ver=firmware,
            board_id=board,
        )
        if parent.name != "virtual":
            symlink(device / "device", parent)
        symlink(self.root / "sys/class/infiniband" / name, device)
        return device

    def add_port(self, device, rate, number=1, layer="InfiniBand", sm_lid=1, ipoib=True):
        """A rate of None is a port without a cable."""
        is_ib = layer == "InfiniBand"
        port = write(
            device / f"ports/{number}",
            link_layer=layer,
            lid=hex(self.guid >> 4 & 0xFF if is_ib else 0),
            sm_lid=hex(sm_lid if is_ib else 0),
            cap_mask="0xa751e848" if is_ib else "0x00010000",
            rate=rate,
        )
        write(port / "gids", **{"0": f"fe80:0000:0000:0000:{groups(self.guid + number - 1)}"})
        write(port / "counters", **dict.fromkeys(COUNTERS, 0))
        set_state(port, "ACTIVE" if rate else "DOWN")
        if is_ib and ipoib:
            write(
                device.parent.parent / f"net/ib{self.interfaces}",
                type=32,
                dev_port=number - 1,
                dev_id=hex(number - 1),
                mode="datagram",
                mtu=4092,
                flags="0x1003",
                carrier=int(bool(rate)),
            )
            self.interfaces += 1
        return port

    def card(self, bridge, names, chip, rates, best=(5, 16), board="MT_0000000838", **options):
        """An mlx5 card, which has a function and a device for each port."""
        first = None
        for number, (name, rate) in enumerate(zip(names, rates)):
            function = self.below(bridge, MELLANOX, chip, best, number)
            device = self.adapter(function, name, board, card=first)
            self.add_port(device, rate, **options)
            first = first or device
        return first

    def device(self, name):
        return (self.root / "sys/class/infiniband" / name).resolve()

    def function(self, name):
        return (self.device(name) / "device").resolve()

    def port(self, name, number=1):
        return self.device(name) / f"ports/{number}"

    def virtual_function(self, name, physical, number, state="ACTIVE"):
        parent = self.function(physical)
        address = f"{parent.name[:-1]}{number}"
        function = pci(parent.parent, address, MELLANOX, MLX5_VF, (4, 16), (0, 0))
        symlink(function / "physfn", parent)
        rate = (self.port(physical) / "rate").read_text().strip()
        device = self.adapter(function, name, card=self.device(physical))
        set_state(self.add_port(device, rate), state)

    def bare_function(self, bus, kind=0x0207, driver=None):
        """A Mellanox function without an RDMA device; `kind` is its PCI class."""
        function = self.below(self.root_port(bus), MELLANOX, CX7)
        write(function, **{"class": f"0x{kind:04x}00"})
        symlink(self.root / "sys/bus/pci/devices" / function.name, function)
        if driver:
            symlink(function / "driver", write(self.root / "sys/bus/pci/drivers" / driver))
        return function

    def make_dev(self, *given):
        """The kernel's /dev, or a container's with only the devices that it is `given`."""
        mounts = f"none /dev {'tmpfs' if given else 'devtmpfs'} rw 0 0"
        write(self.root / "proc/self", mounts=f"sysfs /sys sysfs rw 0 0\n{mounts}")
        folder = write(self.root / "dev/infiniband")
        for number, name in enumerate(sorted(os.listdir(self.root / "sys/class/infiniband"))):
            write(self.root / f"sys/class/infiniband_verbs/uverbs{number}", ibdev=name)
            if name in given or not given:
                (folder / f"uverbs{number}").touch()
                (folder / f"uverbs{number}").chmod(0o666)

    def remove(self, name):
        """As when the adapter has fallen off the bus."""
        (self.root / "sys/class/infiniband" / name).unlink()


def set_state(port, state):
    write(port, state=f"{STATES[state]}: {state}", phys_state="5: LinkUp")
    if state != "ACTIVE":
        write(port, lid="0xffff", sm_lid="0x0")
    if state == "DOWN":
        write(port, phys_state="2: Polling", rate="10 Gb/sec (4X SDR)")


def dgx_h100(root):
    """Eight NDR rails behind two switches each; two cards for storage and Ethernet."""
    tree = Tree(root, "dgx01", cpus=224)
    for rail, number in enumerate((0, 3, 4, 5, 6, 9, 10, 11)):
        board = tree.switch(tree.root_port(0x10 + 0x10 * rail, numa=rail // 4))
        inside = tree.switch(board, MELLANOX, CARD_SWITCH)
        tree.card(inside, [f"mlx5_{number}"], CX7, [NDR])
    for numa, number in enumerate((1, 7)):
        slot = tree.root_port(0xA0 + 0x10 * numa, numa=numa)
        storage = tree.card(slot, [f"mlx5_{number}"], CX7, [HDR], board="MT_0000000834", sm_lid=2)
        function = tree.below(slot, MELLANOX, CX7, function=1)
        device = tree.adapter(function, f"mlx5_{number + 1}", "MT_0000000834", card=storage)
        tree.add_port(device, "100 Gb/sec (2X HDR)", layer="Ethernet")
    return tree


def hgx_b200(root):
    """Eight NDR rails, and the four functions of the NVSwitches' bridge, as a user sees them."""
    tree = Tree(root, "hgx01", cpus=224)
    bridge = tree.root_port(0x04, best=(3, 2))
    names = [f"mlx5_{number}" for number in range(4)]
    tree.card(bridge, names, CX7, ["100 Gb/sec (4X EDR)"] * 4, board="BRIDGE", ipoib=False)
    for rail in range(8):
        board = tree.switch(tree.root_port(0x10 + 0x10 * rail, numa=rail // 4))
        tree.card(board, [f"mlx5_{4 + rail}"], CX7, [NDR])
    return tree


def b200_guest(root):
    """Eight EFA devices, and two functions of the bridge, whose subnet manager has LID 1."""
    tree = Tree(root, "p6", nodes="0", cpus=0)
    bus = tree.devices / "pci0000:66"
    for number in (0x73, 0x74):
        function = pci(bus, f"0000:{number:02x}:00.0", MELLANOX, CX7, (0, 0))
        tree.add_port(tree.adapter(function, f"ibp{number}s0f0"), "100 Gb/sec (2X HDR)")
    for number in range(0x4F, 0x57):
        function = pci(bus, f"0000:{number:02x}:00.0", AMAZON, 0xEFA3, (0, 0))
        device = tree.adapter(function, f"rdmap{number}s0")
        tree.add_port(device, "400 Gb/sec (8X HDR)", layer="Unknown")
    return tree


def xdr_host(root):
    """A ConnectX-8 whose own switch hangs on Gen5, and its SMI device with four planes."""
    tree = Tree(root, "xdr01")
    inside = tree.switch(tree.root_port(0x10), MELLANOX, CARD_SWITCH, best=(6, 16))
    data = tree.card(inside, ["mlx5_0"], CX8, ["800 Gb/sec (4X XDR)"], best=(6, 16))
    write(data / "ports/1", cap_mask=hex(0xA751E848 | SM_DISABLED))
    smi = tree.adapter(tree.function("mlx5_0"), "smi0", card=data)
    for plane in range(1, 5):
        port = tree.add_port(smi, "200 Gb/sec (1X XDR)", plane, ipoib=False)
        (port / "gids/0").write_text((data / "ports/1/gids/0").read_text())
    return tree


def cloud_vm(root):
    """Hyper-V gives each virtual function a bus of its own, with no bridge and no link."""
    tree = Tree(root, "vm01", cpus=0)
    ports = [(f"mlx5_ib{number}", HDR, "InfiniBand") for number in range(2)]
    for domain, (name, rate, layer) in enumerate(
        [*ports, ("mlx5_an0", "40 Gb/sec (4X QDR)", "Ethernet")], 0x101
    ):
        bus = tree.devices / f"LNXSYSTM:00/ACPI0004:00/VMBUS:00/{domain:08x}/pci{domain:04x}:00"
        function = pci(bus, f"{domain:04x}:00:00.0", MELLANOX, MLX5_VF, (4, 16), (0, 0), numa=-1)
        port = tree.add_port(tree.adapter(function, name), rate, layer=layer)
        write(port / "counters", **dict.fromkeys(COUNTERS, "N/A (no PMA)"))
    return tree


def passthrough_vm(root):
    """A whole card, in a Gen4 slot, below a root port that QEMU makes up."""
    tree = Tree(root, "guest01", nodes="0", cpus=0)
    tree.card(tree.root_port(0, (5, 32), numa=-1, vendor=QEMU), ["mlx5_0"], CX7, [HDR])
    train(tree.function("mlx5_0"), 4, 16)
    return tree


def hypervisor(root):
    """A card with idle virtual functions and a subfunction."""
    tree = Tree(root, "kvm01")
    slot = tree.root_port(0x10, (4, 16))
    card = tree.card(slot, ["mlx5_0"], CX6, [HDR], best=(4, 16))
    for number, state in enumerate(("DOWN", "DOWN", "INIT"), 1):
        function = pci(slot, f"0000:11:00.{number}", MELLANOX, 0x101C, (4, 16), (0, 0))
        symlink(function / "physfn", tree.function("mlx5_0"))
        set_state(tree.add_port(tree.adapter(function, f"mlx5_{number}", card=card), HDR), state)
    subfunction = write(tree.function("mlx5_0") / "mlx5_core.sf.2", sfnum=88)
    tree.add_port(tree.adapter(subfunction, "mlx5_4", card=card), None, ipoib=False)
    return tree


def pod(root):
    """Sees eight rails and two more virtual functions, and is given the virtual function mlx5_8."""
    tree = Tree(root, "pod01")
    for rail in range(8):
        tree.card(tree.root_port(0x10 + 0x10 * rail), [f"mlx5_{rail}"], CX7, [NDR])
    for number, state in enumerate(("ACTIVE", "ACTIVE", "INIT"), 1):
        tree.virtual_function(f"mlx5_{7 + number}", "mlx5_0", number, state)
    tree.make_dev("mlx5_8")
    return tree


def connectx3(root):
    """One device with two ports, the second uncabled, under a kernel that writes "8 GT/s"."""
    tree = Tree(root, "old01")
    function = tree.below(tree.root_port(0, (3, 16)), MELLANOX, CX3, (3, 8))
    device = tree.adapter(function, "mlx4_0", "MT_1090120019", "2.42.5000")
    tree.add_port(device, "56 Gb/sec (4X FDR)")
    tree.add_port(device, None, 2)
    for end in (function, function.parent):
        write(end, current_link_speed="8 GT/s", max_link_speed="8 GT/s")
    for interface in function.glob("net/*"):
        write(interface, dev_port=0, mode="connected", mtu=65520)
    return tree


def socket_direct(root):
    """One HDR port that reaches each socket by Gen3 x16."""
    tree = Tree(root, "sd01")
    first = tree.card(tree.root_port(0x10, (3, 16)), ["mlx5_0"], CX6, [HDR], best=(4, 16))
    function = tree.below(tree.root_port(0x80, (3, 16), numa=1), MELLANOX, CX6, (4, 16))
    tree.add_port(tree.adapter(function, "mlx5_1", card=first), HDR)
    return tree


def roce_host(root):
    tree = Tree(root, "roce01")
    rates = ["100 Gb/sec (4X EDR)", None]
    slot = tree.root_port(0x10, (4, 16))
    tree.card(slot, ["mlx5_0", "mlx5_1"], CX6_DX, rates, best=(4, 16), layer="Ethernet")
    return tree


def soft_roce(root):
    """rxe as it is now, and siw as older kernels placed it, under a network card."""
    tree = Tree(root, "soft01", nodes="0", cpus=0)
    rxe = write(tree.adapter(tree.devices / "virtual", "rxe0", firmware=""), parent="eth0")
    network_card = tree.below(tree.root_port(0, (1, 1)), INTEL, 0x10D3, (1, 1))
    siw = write(tree.adapter(network_card, "siw0", firmware=""), node_desc="Software iWARP stack")
    for device in (rxe, siw):
        (device / "board_id").unlink()
        tree.add_port(device, "2.5 Gb/sec (1X SDR)", layer="Ethernet")
    return tree
