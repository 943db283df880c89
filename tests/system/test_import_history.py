"""Dumps in the history, beside live scans."""

import diags
from harness import ibvet, sql
from offline import sample
from topologies import CABLE, HOST


def test_dump_of_another_fabric_stays_apart(fabric):
    (fabric.dir / "foreign").write_text(sample("db_csv"))
    ibvet(fabric, "scan")
    ibvet(fabric, "scan", "--from", "foreign")
    fabric.set_counter(HOST, 1, "symbol_errors", 500)
    assert ibvet(fabric, "scan").checks == [("counter.rising", "error")]
    [ours], [theirs], [ours_again] = sql(fabric, "SELECT fabric FROM scans ORDER BY scan")
    assert ours == ours_again != theirs


def test_dump_of_this_fabric_is_filed_with_it_but_is_no_baseline(fabric):
    (fabric.dir / "dump").write_text(diags.output(fabric, "ibnetdiscover"))
    ibvet(fabric, "scan", "--from", "dump")
    fabric.unplug(*CABLE[0])
    assert "link.down" not in [check for check, _ in ibvet(fabric, "scan").checks]
    rows = sql(fabric, "SELECT kind, fabric FROM scans ORDER BY scan")
    assert rows == [("import", rows[0][1]), ("scan", rows[0][1])]
