"""What ibvet says over days on a cluster of eight rails."""

from datetime import datetime

import pytest
from days import DAY, HOUR, MINUTE
from harness import IMPATIENT, ends_of, sql

RAIL = "gpu07 mlx5_5"


def test_a_quiet_week(site):
    for options in ((), ("--all",), ()):
        result = site.scan(*options, after=3 * DAY)
        assert (result.status, result.alarms) == (0, [])
    assert site.drain() == ""


def test_a_host_reboots_without_alarm(site):
    site.scan()
    site.reboot("gpu03")
    result = site.scan(after=10 * MINUTE)
    assert (result.status, result.alarms) == (0, [])
    assert ends_of(result.finding("counter.reboot")) >= set(map(site.peer, site.adapters("gpu03")))


def test_stored_scans_carry_the_faked_times(site):
    expected = []
    for step in (400 * DAY, HOUR, -3 * HOUR):
        site.scan(after=step)
        expected.append(site.now)
    times = sql(site.fabric, "SELECT time FROM scans ORDER BY scan")
    stored = [datetime.strptime(time, "%Y-%m-%dT%H:%M:%S%z").timestamp() for time, in times]
    assert stored == pytest.approx(expected, abs=MINUTE)


def test_drops_add_up(site):
    cable = (RAIL, 1), site.peer(RAIL)
    site.fabric.set_counter(RAIL, 1, "link_downed", 3)
    for _ in range(2):
        site.drop(*cable)
    rows = site.scan().csv("counters")
    drops = {(row["name"], int(row["port"])): row["link_downed"] for row in rows}
    assert [drops[end] for end in cable] == ["5", "2"]


def test_a_switch_that_hung_leaves_no_errors_behind(site):
    site.hang("leaf1-3")
    assert site.scan(*IMPATIENT).status == 2
    site.revive("leaf1-3")
    assert {row["rcv_errors"] for row in site.scan().csv("counters")} == {"0"}


def test_what_was_pulled_or_hung_comes_back(site):
    def size(*options):
        seen = site.scan(*options).report["fabric"]
        return seen["switches"], seen["adapters"], seen["links"]

    site.unplug(RAIL, "leaf1-6", ("leaf0-1", 9))
    assert site.peer(RAIL) == ("leaf0-5", 7)
    assert size() == (19, 132 - 1 - 8, 260 - 1 - 16 - 1)
    site.plug(RAIL, "leaf1-6", site.peer("leaf0-1", 9))
    site.hang("gpu12 mlx5_2")
    assert size(*IMPATIENT)[:2] == (20, 131)
    site.revive("gpu12 mlx5_2")
    assert size() == (20, 132, 260)
    assert sql(site.fabric, "SELECT DISTINCT state FROM links") == [("Active",)]
