"""`diff` between dumps, stored scans and the live fabric."""

import csv
import json

import pytest
from harness import ibvet, json_of
from ibvet_sim import fat_tree
from offline import dump, replug, sample
from topologies import CABLE, HOST, LEAF, OTHER, SPINE

BEFORE = dump(fat_tree("tiny"))


@pytest.fixture
def tree():
    return fat_tree("tiny")


def diff(desk, before, after, *options):
    return desk.run("diff", desk.write("before", before), desk.write("after", after), *options)


def changes(desk, after, before=BEFORE):
    run = diff(desk, before, after, "--format", "json")
    rows = json.loads(run.stdout)["changes"]
    assert run.returncode == bool(rows)
    return [(row["change"], row["name"], row["before"], row["after"]) for row in rows]


def test_no_change(desk):
    run = diff(desk, BEFORE, BEFORE)
    assert run.returncode == 0 and run.stdout.startswith("No changes.\nNot compared")


def test_switch_goes_and_comes_with_its_cables(desk, tree):
    tree.remove(SPINE)
    assert changes(desk, dump(tree)) == [("node.removed", SPINE, SPINE, None)]
    assert changes(desk, BEFORE, dump(tree)) == [("node.added", SPINE, None, SPINE)]


def test_cable_goes_and_comes(desk, tree):
    tree.cut(*CABLE[0])
    assert changes(desk, dump(tree)) == [("cable.removed", LEAF, f"{SPINE} port 2", None)]
    assert changes(desk, BEFORE, dump(tree)) == [("cable.added", LEAF, None, f"{SPINE} port 2")]


def test_cable_moves(desk, tree):
    replug(tree, SPINE, {2: 6})
    assert changes(desk, dump(tree)) == [
        ("cable.moved", LEAF, f"{SPINE} port 2", f"{SPINE} port 6")
    ]


@pytest.mark.parametrize("name", [HOST, LEAF])
def test_replaced_part_is_one_change(desk, tree, name):
    old = tree[name].guid
    tree[name].guid += 1 << 24
    assert changes(desk, dump(tree)) == [
        ("node.replaced", name, f"{old:#x}", f"{tree[name].guid:#x}")
    ]


def test_replacement_from_the_box_is_known_by_its_place(desk, tree):
    old = tree[LEAF].guid
    tree[LEAF].guid += 1 << 24
    tree[LEAF].name = "Quantum Mellanox Technologies"
    assert [row[0] for row in changes(desk, dump(tree))] == ["node.replaced", "node.renamed"]
    text = diff(desk, BEFORE, dump(tree)).stdout
    assert f"replaces the device with the GUID {old:#018x}" in text
    assert f"replaces a device that was called '{LEAF}'" in text


def test_adapters_that_changed_hosts_follow_their_guids(desk, tree):
    a, b = tree[HOST], tree[OTHER]
    a.guid, b.guid = b.guid, a.guid
    assert sorted(row[0] for row in changes(desk, dump(tree))) == 2 * ["cable.moved"] + 2 * [
        "node.renamed"
    ]


def test_rate_in_csv(desk, tree):
    tree.set_rate(*CABLE[0], "1xEDR")
    [row] = csv.DictReader(diff(desk, BEFORE, dump(tree), "--format", "csv").stdout.splitlines())
    assert (row["change"], row["before"], row["after"]) == ("link.rate", "4x HDR", "1x EDR")


def test_manager_firmware_and_errors(desk):
    before = sample("db_csv")
    after = before.replace("77,3,14", "77,2,1").replace("0x24,0x3f2", "0x27,0x3ea")
    assert changes(desk, after.replace(",900,", ",950,"), before) == [
        ("sm.changed", "ant mlx5_0", "master, priority 14", "standby, priority 1"),
        ("node.firmware", "ant mlx5_1", "28.36.1010", "28.39.1002"),
        ("counter.rose", "leaf1", "symbol_errors=900", "symbol_errors=950"),
    ]


def test_cut_dump_is_said_to_be_incomplete(desk):
    run = diff(desk, BEFORE, BEFORE[: BEFORE.rindex("vendid")])
    assert run.returncode == 1 and "The second side is incomplete" in run.stdout


def test_stored_scans_and_the_live_fabric(fabric):
    ibvet(fabric, "scan")
    fabric.set_counter(HOST, 1, "symbol_errors", 7)
    ibvet(fabric, "scan")
    (fabric.dir / "other").write_text(sample("ibnetdiscover"))
    ibvet(fabric, "scan", "--from", "other")
    assert ibvet(fabric, "scan", "--plan", "@1").report["plan"]["in_place"] == 32
    assert ibvet(fabric, "report", "@2").report["fabric"]["links"] == 32
    ibvet(fabric, "scan", "--from", "other")
    assert json_of(fabric, "diff", "-o", "out")["changes"] == []
    for sides in (["out/ibvet.db@1", "out/ibvet.db@2"], ["1", "@2"], ["@1"]):
        [row] = json_of(fabric, "diff", *sides, "-o", "out", status=1)["changes"]
        assert (row["change"], row["name"], row["after"]) == (
            "counter.rose",
            HOST,
            "symbol_errors=7",
        )


def test_manager_moves_to_another_port(desk):
    before = sample("db_csv")
    moved = changes(desk, before.replace("0xa10,1,77", "0x100,0,77"), before)
    assert sorted(change[:2] for change in moved) == [
        ("sm.added", "leaf1"),
        ("sm.removed", "ant mlx5_0"),
    ]
