"""Which queue pairs get out-of-order placement, with a stand-in for libmlx5."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest
from guest import endpoints, probe_command

pytestmark = pytest.mark.verbs


def test_only_where_both_ends_have_it_and_never_for_write_latency(guest):
    library, log = guest.folder / "fake_mlx5.so", guest.folder / "queue_pairs"
    flags = ("-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-soname,libmlx5.so.1")
    source = Path(__file__).with_name("fake_mlx5.c")
    subprocess.run(["cc", *flags, source, "-libverbs", "-ldl", "-o", library], check=True)
    preload = f"LD_PRELOAD={library} FAKE_MLX5_LOG={log} ASAN_OPTIONS=verify_asan_link_order=0"
    options = ("--test", "send_bw,write_lat", "--qps", 2, "--duration", "50ms", "--retests", 0)
    result = guest.report(f"{preload} {probe_command(*endpoints(1, 2, 3), *options)}")
    assert {row["status"] for row in result.report["measurements"]} <= {"ok", "slow"}

    # Each pair has two queue pairs each way for bandwidth, and one for latency.
    counts = Counter(log.read_text().splitlines())
    for near, far in ((1, 2), (2, 1)):
        assert counts[f"rxe{near} out_of_order {far}"] == 4
        assert 0 < counts[f"rxe{near} ordinary {far}"] <= 2
        assert counts[f"rxe{near} out_of_order 3"] == 0
        assert counts[f"rxe{near} ordinary 3"] == counts[f"rxe3 ordinary {near}"] > 4
