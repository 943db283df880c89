"""Writes v6.db.xz, a history in version 6 of the database, and v6.json.xz, what ibvet said of it.

    python3 tests/released/make_v6.py BUILD/bin/ibvet

BUILD is a build of the release that wrote version 6, commit 769e909. Its simulator is used too.
The two files stand for what users have on disk, so never write them again with a later ibvet.
"""

import json
import lzma
import os
import sys
from datetime import datetime, timezone
from pathlib import Path

HERE = Path(__file__).absolute().parent
START = datetime(2026, 3, 2, 8, 10, tzinfo=timezone.utc)

NARROW = (("leaf0-0", 5), ("leaf0-1", 6), ("leaf0-2", 7), ("leaf0-3", 8), ("leaf0-3", 5))
OFFENDER = ("leaf0-2", 5)
SLOW = ("leaf0-1", 7)
WORN = ("node00010 mlx5_0", 1)
RESET = ("node00014 mlx5_0", 1)


def hide_this_machine(site):
    """ibvet stores the names of the host and of the user."""
    passwd, group = site.fabric.dir / "passwd", site.fabric.dir / "group"
    passwd.write_text(f"operator:x:{os.getuid()}:{os.getgid()}::/home/operator:/bin/sh\n")
    group.write_text(f"operator:x:{os.getgid()}:\n")
    os.environ.pop("SUDO_USER", None)
    site.env.update(
        LD_PRELOAD="libnss_wrapper.so",
        NSS_WRAPPER_PASSWD=str(passwd),
        NSS_WRAPPER_GROUP=str(group),
        NSS_WRAPPER_HOSTNAME="node00001",
        TZ="UTC",
    )


def play(site):
    """Each plain scan has an hour to itself, so that none is thinned out."""
    from days import DAY, HOUR
    from probing import launcher

    def step(*args, after=HOUR):
        run = site.run(*args, after=after)
        assert run.status in (0, 1, 2), run.err
        return run

    step("scan", after=0)
    step("soak", "--duration", "1s")
    step("clear")
    for _ in range(2):
        site.unplug(OFFENDER)
        step("scan", after=DAY)
        site.plug(OFFENDER)
        step("scan")
    dump = site.fabric.dir / "fabric.txt"
    dump.write_text(step("topology", "--format", "ibnetdiscover").out)
    os.utime(dump, (site.now, site.now))
    step("scan", "--from", dump.name)
    step("port", "reset", "{}:{}".format(*RESET), "--yes")
    site.fabric.sms[0].sweep()
    step("scan", "--phy", after=DAY)
    step("scan", "--routing", "--partitions")
    step("probe", "node[00005-00008]", *launcher())
    site.fabric.traffic.slow_link(*SLOW, 40)
    step("probe", "--all-links", "--yes", *launcher())
    site.fabric.set_counter(*WORN, "symbol_errors", 120)
    step("scan", after=DAY)
    step("scan", "--hosts", "node[00001-00004]")
    step("scan", after=DAY)
    step("scan", after=DAY)


def answers(site):
    def ask(*args):
        return json.loads(site.run(*args, "--format", "json", after=0).out)

    every_scan = ask("history", "--since", "30d")
    places = [f"{node}:{port}" for node, port in (*NARROW, OFFENDER, SLOW, WORN, RESET)]
    return {
        "asked_at": round(site.now),
        "history": ask("history"),
        "history_since_30d": every_scan,
        "timelines": {place: ask("history", place) for place in places},
        "reports": {scan["scan"]: ask("report", scan["scan"]) for scan in every_scan["scans"]},
    }


def main(program):
    # The tests' modules find ibvet and the simulator by this variable, as they are imported.
    build = program.parent.parent
    os.environ["IBVET_BUILD"] = str(build)
    sys.path[:0] = [str(HERE.parent), str(build / "lib" / "ibvet")]
    from days import Site
    from ibvet_sim import Fabric, fat_tree

    topology = fat_tree("tiny")
    for end in NARROW:
        topology.train_low(*end, "1x")
    with Fabric(topology) as fabric:
        site = Site(fabric)
        site.set_clock(START.timestamp())
        hide_this_machine(site)
        play(site)
        history = (fabric.dir / "out" / "ibvet.db").read_bytes()
        said = json.dumps(answers(site), indent=1).encode()
    (HERE / "v6.db.xz").write_bytes(lzma.compress(history))
    (HERE / "v6.json.xz").write_bytes(lzma.compress(said))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].endswith("bin/ibvet"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).absolute())
