"""Plays a random week on a small cluster of rails, and holds each verdict against the truth.

Run it as a program for many weeks: weeks.py FIRST_SEED COUNT.
"""

import json
import random
import sys
from dataclasses import dataclass

from days import DAY, HOUR, MINUTE, Site
from ibvet_sim import Fabric, rail_cluster

GROUPS, HOSTS, RAILS = 2, 4, 4
STEPS = 12
# The default rules, less a margin for the time that runs take.
REBOOT, EVENT = 16 * MINUTE, 23 * HOUR
PAUSES = (MINUTE, 5 * MINUTE, HOUR, 4 * HOUR, 20 * HOUR, 2 * DAY)


def cluster():
    return rail_cluster(GROUPS, HOSTS, RAILS)


def expand(hostlist):
    """Of "gpu[01-03,07]" or "gpu07"."""
    hosts = set()
    for part in filter(None, hostlist.strip().removeprefix("gpu").strip("[]").split(",")):
        first, _, last = part.partition("-")
        hosts |= {f"gpu{number:02}" for number in range(int(first), int(last or first) + 1)}
    return hosts


@dataclass
class Fault:
    """`place` is an adapter, a host or a leaf. `seen` is when a scan first could have found it."""

    kind: str
    place: str
    hosts: frozenset
    seen: float | None = None
    is_mended: bool = False


class Week:
    def __init__(self, site, seed):
        self.site, self.random, self.log = site, random.Random(seed), []
        self.hosts = [f"gpu{number:02}" for number in range(1, GROUPS * HOSTS + 1)]
        self.adapters = [adapter for host in self.hosts for adapter in site.adapters(host)]
        self.leaf_of = {adapter: site.peer(adapter)[0] for adapter in self.adapters}
        self.faults = []
        self.once_faulty = set()  # adapters; a second fault may count as flapping
        self.suspects = set()  # hosts that may be drained for their past
        self.touched = set()  # adapters whose drop since the last scan has an excuse
        self.next_guid = 0x1000

    # The truth

    def active(self, *kinds):
        return [fault for fault in self.faults if fault.kind in kinds and not fault.is_mended]

    def adapters_at(self, place):
        return [a for a in self.adapters if place in (a, a.split()[0], self.leaf_of[a])]

    def is_up(self, adapter):
        pulled = self.active("rail", "off", "leaf")
        return not any(adapter in self.adapters_at(fault.place) for fault in pulled)

    def must_alarm(self, fault):
        if fault.seen is None or fault.is_mended:
            return False
        age = self.last_scan - fault.seen
        if fault.kind == "drop":
            return self.site.now - fault.seen < EVENT
        return fault.kind != "off" or age > REBOOT

    def note_scan(self):
        self.last_scan = self.site.now
        for fault in self.faults:
            is_visible = fault.kind not in ("drop", "damage") or self.is_up(fault.place)
            if fault.kind == "drop" and fault.seen is None and fault.place in self.touched:
                fault.is_mended = True
            if fault.seen is None and is_visible:
                fault.seen = self.site.now
        self.faults = [fault for fault in self.faults if not fault.is_mended]
        self.touched = {adapter for adapter in self.adapters if not self.is_up(adapter)}

    # What happens

    def add_fault(self, kind, place):
        adapters = set(self.adapters_at(place))
        hosts = frozenset(adapter.split()[0] for adapter in adapters)
        self.faults.append(Fault(kind, place, hosts))
        if kind in ("drop", "damage") or adapters & self.once_faulty:
            self.suspects |= hosts
        self.once_faulty |= adapters
        return f"{kind} {place}"

    def sound(self, places):
        """One of these whose links are all up, or None."""
        whole = [place for place in places if all(map(self.is_up, self.adapters_at(place)))]
        return self.random.choice(whole) if whole else None

    def pull(self, kind, places):
        place = self.sound(places)
        if place:
            self.site.unplug(*(self.adapters_at(place) if kind == "off" else [place]))
            self.touched |= set(self.adapters_at(place))
            return self.add_fault(kind, place)

    def rail_dies(self):
        # A host's last rail would be the host.
        spare = [a for a in self.adapters if sum(map(self.is_up, self.siblings(a))) > 2]
        return self.pull("rail", spare)

    def siblings(self, adapter):
        return self.adapters_at(adapter.split()[0])

    def host_goes_off(self):
        return self.pull("off", self.hosts)

    def leaf_dies(self):
        # The leaves of rail 0 have the service hosts, and so the scanner.
        leaves = sorted(leaf for leaf in set(self.leaf_of.values()) if not leaf.endswith("-0"))
        return not self.active("leaf") and self.pull("leaf", leaves)

    def link_drops(self):
        adapter = self.sound(self.adapters)
        if adapter:
            self.site.drop((adapter, 1), self.site.peer(adapter))
            # If all of a host's links drop at once, that is a reboot.
            recent = {f.place for f in self.active("drop") if f.seen is None} | {adapter}
            if all(a in recent | self.touched for a in self.siblings(adapter)):
                self.touched |= set(self.siblings(adapter))
            return self.add_fault("drop", adapter)

    def cable_is_damaged(self):
        adapter = self.sound(self.adapters)
        if adapter:
            self.site.fabric.add_to_counter(*self.site.peer(adapter), "symbol_errors", 5000)
            return self.add_fault("damage", adapter)

    def host_reboots(self):
        host = self.sound(self.hosts)
        if host and not self.touched & set(self.adapters_at(host)):
            for adapter in self.adapters_at(host):
                self.site.fabric.set_counter(adapter, 1, "link_downed", 0)
                self.site.drop(self.site.peer(adapter))
            self.touched |= set(self.adapters_at(host))
            return f"reboot {host}"

    def mend(self, fault):
        if fault.kind in ("drop", "damage"):
            if not self.is_up(fault.place):
                return None
            assert self.site.run("clear", fault.place).status == 0
            self.note_scan()
            for other in self.active("drop", "damage"):
                other.is_mended |= other.place == fault.place
        else:
            if fault.kind == "rail" and self.random.random() < 0.5:
                self.next_guid += 16
                self.site.fabric.console(
                    f"Guid {self.site.fabric.at(fault.place)} {self.next_guid:#x}"
                )
            self.site.plug(
                *(self.adapters_at(fault.place) if fault.kind == "off" else [fault.place])
            )
        fault.is_mended = True
        return f"mend {fault.kind} {fault.place}"

    def something_is_mended(self):
        faults = self.active("rail", "off", "leaf", "drop", "damage")
        return faults and self.mend(self.random.choice(faults))

    def all_counters_are_cleared(self):
        if self.site.run("clear").status != 0:
            return None
        self.note_scan()
        # Its count is gone, so that only the rise is left of it.
        for fault in self.active("damage"):
            if self.is_up(fault.place):
                fault.is_mended = True
        return "clear"

    # What ibvet says

    def look(self):
        scope = self.random.choice((None, None, self.random.sample(self.hosts, 2)))
        narrowing = ("--hosts", ",".join(scope)) if scope else ()
        command = self.random.choice(("scan", "scan", "watch", "status"))
        options = ("--count", "1") if command == "watch" else ()
        pause = self.random.choice(PAUSES)
        run = self.site.run(command, *narrowing, *options, "--format", "json", after=pause)
        self.log.append(f"{pause} s later: {command} {' '.join(narrowing)} gives {run.status}")
        assert run.status in (0, 1, 2), run.err
        if command != "status":
            self.note_scan()
        report = json.loads(run.out)
        self.judge_verdict(report["problems" if command == "status" else "findings"], scope)
        self.judge_drain(self.site.run("status", "--format", "hostlist", after=0).out)

    def judge_verdict(self, findings, scope):
        alarms = [finding for finding in findings if finding["severity"] != "info"]
        named = set().union(*(expand(finding["hosts"] or "") for finding in alarms))
        for fault in filter(self.must_alarm, self.faults):
            hurt = fault.hosts & set(scope or self.hosts)
            # A host that is off loses nothing more by its leaf.
            assert not hurt or (alarms and (hurt <= named or fault.kind == "leaf")), (fault, alarms)

    def judge_drain(self, hostlist):
        faulty = set().union(*(fault.hosts for fault in self.faults))
        assert expand(hostlist) <= faulty | self.suspects, hostlist
        for fault in filter(self.must_alarm, self.active("rail", "leaf", "drop")):
            assert fault.hosts <= expand(hostlist), (fault, hostlist)

    def play(self):
        assert self.site.scan().status == 0
        self.note_scan()
        happenings = (
            self.rail_dies,
            self.host_goes_off,
            self.leaf_dies,
            self.link_drops,
            self.cable_is_damaged,
            self.host_reboots,
            self.all_counters_are_cleared,
            *[self.something_is_mended] * 3,
        )
        for _ in range(STEPS):
            for happen in self.random.choices(happenings, k=self.random.choice((0, 1, 1, 2))):
                self.log.append(happen() or "nothing")
            self.look()
        for kinds in (("leaf",), ("off", "rail"), ("drop", "damage")):
            for fault in self.active(*kinds):
                self.log.append(self.mend(fault))
        self.site.scan()
        last = self.site.scan(after=2 * DAY)
        assert last.alarms == [] and self.site.report("status").report["problems"] == []


def play_week(site, seed):
    week = Week(site, seed)
    try:
        week.play()
    except AssertionError as wrong:
        raise AssertionError(
            "\n".join((f"week {seed}:", *map(str, week.log), str(wrong)))
        ) from wrong


def main(first, count):
    failures = 0
    for seed in range(first, first + count):
        with Fabric(cluster()) as fabric:
            try:
                play_week(Site(fabric), seed)
            except AssertionError as wrong:
                failures += 1
                print(wrong, end="\n\n", flush=True)
    print(f"{count - failures} of {count} weeks right")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
