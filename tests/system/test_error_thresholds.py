"""infiniband-diags' error_thresholds as `--rules`, judged by ibqueryerrors."""

import pytest
from harness import ibvet
from offline import sample
from topologies import HOST


@pytest.mark.parametrize("count, is_reported", [(50, False), (51, True)])
def test_reports_what_ibqueryerrors_does(fabric, count, is_reported):
    (fabric.dir / "limits").write_text("# site limits\nSymbolErrorCounter=50\nVL15Dropped=100\n")
    fabric.set_counter(HOST, 1, "symbol_errors", count)
    theirs = fabric.run("ibqueryerrors", "--threshold-file", "limits").out
    assert (f"SymbolErrorCounter == {count}" in theirs) == is_reported
    ours = ibvet(fabric, "scan", "--rules", "limits").checks
    assert ours == [("counter.threshold", "warning")] * is_reported


def test_file_from_windows(desk):
    text = sample("db_csv").replace("65535", "3").replace("0x100,2,500", "0x100,2,0")
    text = text.replace(",900,", ",0,")
    for limit, expected in ((2, 1), (3, 0)):
        rules = desk.write("limits", f"\ufeff\r\n symbolerrorcounter = {limit} # ours\r\n")
        checks = desk.scan(text, options=("--rules", rules)).checks
        assert checks.count(("counter.threshold", "warning")) == expected


@pytest.mark.parametrize(
    "line, cause",
    [("SymbolErrorCountr=1", "unknown counter"), ("VL15Dropped=", "is not COUNTER=N")],
)
def test_mistake_is_refused_with_its_line(desk, line, cause):
    rules = desk.write("limits", f"LinkDownedCounter=1\n{line}\n")
    message = desk.refusal(sample("db_csv"), options=("--rules", rules))
    assert "limits: line 2: " in message and cause in message
