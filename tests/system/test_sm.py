"""`sm` says where each subnet manager runs."""

import csv

import diags
from harness import ends_of, ibvet, run_ibvet
from ibvet_sim import Patch
from topologies import HOME, HOST, LEAF, SPINE

SM_INFO, PRIORITY_AND_STATE, STANDBY = 0x20, 20, 2


def test_on_a_host(start_fabric):
    fabric = start_fabric(sm="none")
    fabric.start_sm("--priority", "9", host=HOST)
    seen, guid = diags.sminfo(fabric), fabric.topology[HOST].guid
    expected = {
        "description": HOST,
        "type": "adapter",
        "guid": f"{guid:#018x}",
        "port": 1,
        "port_guid": f"{seen.port_guid:#018x}",
        "lid": seen.lid,
        "state": "master",
        "priority": 9,
        "peer_name": LEAF,
        "peer_port": 2,
    }
    [manager] = ibvet(fabric, "sm").report["subnet_managers"]
    assert {key: manager[key] for key in expected} == expected

    run = run_ibvet(fabric, "sm")
    assert (run.status, run.wire["sets"]) == (0, 0)
    assert run.out.splitlines() == [
        f"master: host {HOST} port 1",
        f"    LID {seen.lid}, port GUID {seen.port_guid:#018x}, node GUID {guid:#018x}, priority 9",
        f"    cabled to {LEAF} port 2",
    ]


def test_on_a_switch(start_fabric):
    fabric = start_fabric(sm="none")
    fabric.start_sm("--priority", "14", host=SPINE)
    [manager] = ibvet(fabric, "sm").report["subnet_managers"]
    assert (manager["name"], manager["type"], manager["port"]) == (SPINE, "switch", 0)
    assert (manager["lid"], manager["priority"]) == (diags.sminfo(fabric).lid, 14)
    assert manager["peer_name"] is None
    assert run_ibvet(fabric, "sm").out.startswith(f"master: switch {SPINE}\n")
    assert f"\nMaster SM: switch {SPINE} (LID " in run_ibvet(fabric, "scan").out


def test_master_comes_before_the_standby(start_fabric):
    fabric = start_fabric(sm="none")
    fabric.start_sm("--priority", "12", host=HOST)
    fabric.start_sm("--priority", "3", host=HOME)
    run = run_ibvet(fabric, "sm", "--format", "csv")
    rows = csv.DictReader(run.out.splitlines())
    assert (run.status, run.err) == (0, "")
    assert [(row["name"], row["state"], row["priority"]) for row in rows] == [
        (HOST, "master", "12"),
        (HOME, "standby", "3"),
    ]


def test_standby_that_outranks_the_master(start_fabric):
    """A real one would take over, so this one only says that it has the higher priority."""
    fabric = start_fabric(sm_args=("--priority", "5"))
    fabric.start_sm("--priority", "1", host=HOST)
    fabric.sms[0].sweep()
    fabric.patch(HOST, 0, Patch.of_bytes(SM_INFO, PRIORITY_AND_STATE, bytes([13 << 4 | STANDBY])))
    for command in ("sm", "scan"):
        result = ibvet(fabric, command)
        assert (result.status, result.checks) == (1, [("sm.priority", "warning")])
        assert ends_of(result.alarms[0]) == {(HOME, 1), (HOST, 1)}
        assert result.alarms[0]["evidence"] == {"standby_priority": 13, "master_priority": 5}


def test_says_where_a_dead_master_was(start_fabric):
    fabric = start_fabric(sm="none")
    fabric.start_sm(host=HOST, once=True)
    result = ibvet(fabric, "sm")
    assert (result.status, result.checks) == (2, [("sm.none", "error")])
    assert (result.report["subnet_managers"], ends_of(result.alarms[0])) == ([], {(HOST, 1)})
