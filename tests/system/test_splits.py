"""Switches in split mode and half-rate adapters, on the simulator's split clusters."""

import re

import pytest
from harness import ends_of, ibvet
from ibvet_sim import split_cluster

# By speed: the labels of a leaf's ports 4, which is split, and 9, which is not.
CAGES = {"HDR": ("2/2", "5"), "NDR": ("1/2/2", "3/1")}


@pytest.mark.parametrize("speed", CAGES)
def test_sound_split_cluster_is_healthy_live_and_from_its_dump(start_fabric, speed):
    fabric = start_fabric(split_cluster(speed))
    for port, widths in ((4, "1X or 2X"), (9, "1X or 4X or 2X")):
        info = fabric.run("smpquery", "-D", "portinfo", fabric.topology.route("leaf0"), port).out
        supported = re.search(r"LinkWidthSupported:\.+(.*)", info)[1]
        assert set(re.findall(r"\d+X", supported)) == set(widths.split(" or "))
    assert ibvet(fabric, "scan", "--all").alarms == []
    if speed == "HDR":  # this ibnetdiscover does not know NDR
        (fabric.dir / "dump").write_text(fabric.run("ibnetdiscover").out)
        assert ibvet(fabric, "scan", "--from", "dump", "-o", "imported").alarms == []


@pytest.mark.parametrize("speed", CAGES)
def test_degraded_links_are_found_with_their_cages(start_fabric, speed):
    cluster = split_cluster(speed)
    cluster.train_low("leaf0", 4, "1x")
    cluster.train_low("leaf1", 9, "2x")
    fabric = start_fabric(cluster)
    for options in ((), ("--all",)):  # labels from the port's number, then from the device
        alarms = ibvet(fabric, "scan", *options).alarms
        assert [(alarm["message"], alarm["ends"][0]["cage"]) for alarm in alarms] == [
            ("runs at 1x; both ends enable 2x", CAGES[speed][0]),
            ("runs at 2x; both ends enable 4x", CAGES[speed][1]),
        ]
        assert ("leaf0", 4) in ends_of(alarms[0])


def test_plan_with_a_consoles_labels_and_two_splitters_swapped(start_fabric):
    cluster = split_cluster()
    for host in ("node03", "node04"):
        cluster.remove(host)
    cluster.connect("leaf0", 3, cluster.add("node03 mlx5_0"), 1)
    fabric = start_fabric(cluster, sm="once")
    # "1/2" is cage 2 here, not the second half of cage 1: the other labels start with the chip's 1.
    labels = {1: "3/1", 2: "3/2", 3: "2", 5: "1/1", 6: "1/2", 7: "4/1", 8: "4/2", 9: "5", 11: "7"}
    rows = [f"node{i:02},mlx5_0,leaf0,1/{label}" for i, label in labels.items()]
    header = "StartDevice,StartPort,EndDevice,EndPort"
    (fabric.dir / "plan.csv").write_text("\n".join([header, *rows]))
    result = ibvet(fabric, "scan", "--plan", "plan.csv")
    assert result.finding("plan.swapped")["action"] == "swap cages 1 and 3 of leaf0"
    assert not {"plan.miswired", "plan.missing"} & set(result.checks)


def test_a_spec_that_a_split_or_a_board_cannot_meet_does_not_blame_the_cable(start_fabric):
    cluster = split_cluster("NDR")
    cluster.train_low("leaf1", 9, "2x")
    alarms = ibvet(start_fabric(cluster), "scan", "--width", "4x").alarms
    blamed = [alarm for alarm in alarms if "reseat" in alarm["action"]]
    assert [ends_of(alarm) & {("leaf1", 9), ("leaf1", 1)} for alarm in blamed] == [{("leaf1", 9)}]
    assert len(alarms) == 2
