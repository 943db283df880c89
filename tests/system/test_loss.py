"""Who is blamed for lost queries. tests/unit/test_loss.c repeats these cases with many seeds."""

import pytest
from harness import ends_of, ibvet
from ibvet_sim import fat_tree
from topologies import HOST

NODE_INFO = 0x11
OWN_LINK = {("node00001 mlx5_0", 1), ("leaf0-0", 1)}


def scan(fabric, *args):
    return ibvet(fabric, "scan", "-t", 100, *args)


@pytest.mark.parametrize("size, percent", [("tiny", 2), ("tiny", 30), ("small", 5)])
def test_loss_on_all_routes_is_one_finding_on_the_own_link(start_fabric, size, percent):
    fabric = start_fabric(fat_tree(size))
    fabric.set_loss("node00001", 1, percent)
    result = scan(fabric)
    assert result.checks == [("link.loss", "error")]
    assert ends_of(result.alarms[0]) == OWN_LINK
    assert "this host's own link" in result.alarms[0]["message"]


def test_two_lossy_cables_are_both_named(fabric):
    fabric.set_loss("leaf0-0", 5, 30)
    fabric.set_loss(HOST, 1, 30)
    result = scan(fabric)
    assert result.checks == [("link.loss", "error")] * 2
    assert {("leaf0-0", 5), (HOST, 1)} <= ends_of(result.alarms[0]) | ends_of(result.alarms[1])


def test_an_adapter_that_drops_queries_is_no_bad_cable(fabric):
    fabric.set_loss(HOST, 1, 30, attribute=NODE_INFO)
    result = scan(fabric, "--cable-test", 100)
    assert result.checks == [("node.drops_queries", "warning")]
    assert ends_of(result.alarms[0]) == {(HOST, 1)}
    assert "counted no errors" in result.alarms[0]["message"]
    assert "cable" not in result.alarms[0]["action"]
