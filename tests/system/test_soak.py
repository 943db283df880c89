"""`soak` and `scan --interval` judge what rises while they watch."""

import re
import signal

import diags
import pytest
from built import IBVET
from harness import ends_of, finish_ibvet, ibvet, run_ibvet, sql, start_ibvet, unwrapped
from ibvet_sim import fat_tree
from topologies import CABLE, HOST, LEAF, SPINE

BRIEF = ("soak", "--duration", "200ms")
INTERRUPTED = [("scan.incomplete", "warning")]
# The tests themselves may run under nohup, and an ignored signal is inherited.
DEFAULT_SIGNALS = ("env", "--default-signal")


def start_soak(fabric, *args):
    """Returns once the baseline is taken. The soak lasts until interrupt()."""
    process = start_ibvet(fabric, "soak", "--duration", "1h", *args, under=DEFAULT_SIGNALS)
    process.wait_until(lambda process: "watching" in process.err)
    return process


def interrupt(fabric, process, number=signal.SIGINT):
    process.send_signal(number)
    return finish_ibvet(fabric, process)


def reset_with_perfquery(fabric, node, port):
    diags.output(fabric, "perfquery", "--Reset_only", fabric.lid(node), port)


def test_clean_soak(fabric):
    result = ibvet(fabric, *BRIEF)
    soak = result.report["soak"]
    assert (result.status, result.report["findings"]) == (0, [])
    assert (soak["errors"], soak["links_with_errors"], soak["clean_links"]) == (0, 0, 32)
    assert (soak["planned_seconds"], soak["cleared"], soak["interrupted"]) == (0.2, False, False)
    assert soak["seconds"] >= 0.2
    assert sql(fabric, "SELECT kind FROM scans") == [("baseline",), ("soak",)]


def test_old_count_is_left_alone_and_only_a_warning(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 500)
    result = ibvet(fabric, *BRIEF)
    assert result.wire["sets"] == 0
    assert (result.status, result.checks) == (1, [("counter.threshold", "warning")])
    assert result.report["soak"]["errors"] == 0
    assert diags.perfquery(fabric, fabric.lid(LEAF), 5)["SymbolErrorCounter"] == 500


def test_clear_stores_the_old_count_and_starts_afresh(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 500)
    result = ibvet(fabric, *BRIEF, "--clear")
    assert (result.status, result.report["findings"]) == (0, [])
    assert result.report["soak"]["cleared"]
    assert diags.perfquery(fabric, fabric.lid(LEAF), 5)["SymbolErrorCounter"] == 0
    assert sql(
        fabric,
        "SELECT kind, sum(symbol_errors) FROM scans JOIN scan_counters USING (scan) GROUP BY scan",
    ) == [("scan", 500), ("clear", 0), ("soak", 0)]


@pytest.mark.parametrize("options, rise", [((), 40), (("--clear",), 540)], ids=["kept", "cleared"])
def test_only_the_rise_is_an_error(fabric, options, rise):
    fabric.set_counter(LEAF, 5, "symbol_errors", 500)
    process = start_soak(fabric, *options)
    fabric.set_counter(LEAF, 5, "symbol_errors", 540)
    result = interrupt(fabric, process)
    assert (result.status, result.checks) == (2, [("counter.rising", "error")])
    assert ends_of(result.alarms[0]) == set(CABLE)
    assert result.alarms[0]["evidence"]["count"] == rise
    soak = result.report["soak"]
    assert (soak["errors"], soak["links_with_errors"], soak["clean_links"]) == (rise, 1, 31)


def test_congestion_is_not_damage(fabric):
    fabric.set_rising(LEAF, 5, "xmit_wait", 1e6)
    result = ibvet(fabric, *BRIEF)
    assert result.status == 0
    assert (result.report["soak"]["errors"], result.report["soak"]["clean_links"]) == (0, 32)


@pytest.mark.parametrize("host_rate, slowest_gbps", [("4xNDR", 400), ("2xEDR", 50)])
def test_bit_error_rate_is_the_rule_of_three_on_the_slowest_link(
    start_fabric, host_rate, slowest_gbps
):
    topology = fat_tree("tiny", "NDR")
    topology.set_rate(HOST, 1, host_rate)
    soak = ibvet(start_fabric(topology), "soak", "--duration", "2s").report["soak"]
    # Each port has its own reading times, and `seconds` is rounded.
    assert soak["ber_bound"] * slowest_gbps * 1e9 * soak["seconds"] == pytest.approx(3, rel=0.15)


def test_saturated_counter_proves_nothing(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 65535)
    result = ibvet(fabric, *BRIEF)
    assert result.checks == [("counter.saturated", "warning")]
    assert result.report["soak"]["clean_links"] == 31


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupted_soak_reports_and_stores_what_it_has(fabric, number):
    result = interrupt(fabric, start_soak(fabric), number)
    soak = result.report["soak"]
    assert (soak["interrupted"], soak["planned_seconds"], soak["clean_links"]) == (True, 3600, 32)
    assert soak["ber_bound"] > 3 / (200e9 * 600)
    assert (result.status, result.checks) == (1, INTERRUPTED)
    assert sql(fabric, "SELECT kind FROM scans") == [("baseline",), ("soak",)]


def test_soak_under_nohup_outlives_a_hangup(fabric):
    process = start_ibvet(fabric, "soak", "--duration", "3s", under=["nohup"])
    process.wait_until(lambda process: "watching" in process.err)
    result = interrupt(fabric, process, signal.SIGHUP)
    assert (result.status, result.report["soak"]["interrupted"]) == (0, False)


def test_link_that_goes_down(fabric):
    process = start_soak(fabric)
    fabric.unplug(LEAF, 5)
    fabric.sms[0].sweep()
    result = interrupt(fabric, process)
    assert (result.status, result.checks) == (2, [("link.down", "error")])
    assert ends_of(result.alarms[0]) == set(CABLE)
    assert result.report["soak"]["clean_links"] == 31


def test_a_capture_replays_what_happened_during_the_soak(fabric):
    process = start_soak(fabric, "--record", "soak.pcap")
    fabric.set_counter(LEAF, 2, "rcv_errors", 3)
    fabric.unplug(LEAF, 5)
    fabric.sms[0].sweep()
    live = interrupt(fabric, process)
    assert sorted(live.checks) == [("counter.rising", "error"), ("link.down", "error")]
    for name, options in ("soak.pcap", ["--record", "copy.pcap"]), ("copy.pcap", []):
        replay = ibvet(fabric, "scan", "--from", name, *options)
        assert replay.checks == [("counter.rising", "error"), ("link.down", "warning")]
        for check in "counter.rising", "link.down":
            assert ends_of(replay.finding(check)) == ends_of(live.finding(check))


def test_link_that_drops_and_returns(fabric):
    process = start_soak(fabric)
    for end in CABLE:
        fabric.set_counter(*end, "link_downed", 2)
    result = interrupt(fabric, process)
    assert result.checks == [("counter.rising", "error")]
    assert result.alarms[0]["evidence"]["counter"] == "link_downed"


def test_reset_by_someone_else_is_noted_and_proves_nothing(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 5)
    process = start_soak(fabric)
    reset_with_perfquery(fabric, LEAF, 5)
    result = interrupt(fabric, process)
    assert result.checks == INTERRUPTED
    assert ends_of(result.finding("counter.reset")) == set(CABLE)
    assert (result.report["soak"]["errors"], result.report["soak"]["clean_links"]) == (0, 31)


def test_reset_does_not_hide_errors_that_a_sample_saw(fabric):
    queries_per_sample = ibvet(fabric, "scan").wire["perf"]
    process = start_soak(fabric, "--interval", "50ms")
    fabric.set_counter(LEAF, 5, "symbol_errors", 40)
    after_a_whole_sample = process.wire["perf"] + 2 * queries_per_sample
    process.wait_until(lambda process: process.wire["perf"] > after_a_whole_sample)
    reset_with_perfquery(fabric, LEAF, 5)
    result = interrupt(fabric, process)
    assert result.checks == [("counter.rising", "error")]
    assert result.alarms[0]["evidence"]["count"] == 40


def test_progress_goes_to_standard_error_and_the_result_to_standard_output(fabric):
    run = run_ibvet(fabric, *BRIEF)
    assert re.fullmatch(r"(watching: .* left, 0 errors so far.*\n)+", run.err)
    assert run.out.startswith("HEALTHY") and "watching" not in run.out
    assert re.search(r"\(BER\) below \d\.\de-1\d on 32 clean links", unwrapped(run.out))


def test_scan_with_an_interval_tells_rising_from_standing(fabric):
    fabric.set_counter(HOST, 1, "symbol_errors", 9000)
    fabric.set_rising(SPINE, 2, "rcv_errors", 100)
    result = ibvet(fabric, "scan", "--interval", "300ms")
    assert result.checks == [("counter.rising", "error"), ("counter.threshold", "warning")]
    assert [ends_of(alarm) for alarm in result.alarms] == [set(CABLE), {(HOST, 1), (LEAF, 2)}]
    assert result.wire["sets"] == 0
    assert sql(fabric, "SELECT kind FROM scans") == [("baseline",), ("soak",)]


def test_old_count_that_stood_still_is_not_sent_to_soak_again(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 50)
    assert "did not rise" in ibvet(fabric, *BRIEF).finding("counter.threshold")["action"]


@pytest.mark.parametrize(
    "drops, rules, rising", [(3, "default", False), (4, "default", True), (1, "acceptance", True)]
)
def test_a_reboot_excuses_only_a_few_drops(fabric, drops, rules, rising):
    process = start_soak(fabric, "--rules", rules)
    fabric.set_counter(LEAF, 1, "link_downed", drops)
    assert (("counter.rising", "error") in interrupt(fabric, process).checks) == rising


def test_a_reboot_excuses_no_discards_elsewhere(fabric):
    process = start_soak(fabric)
    fabric.set_counter(LEAF, 1, "link_downed", 1)
    fabric.set_counter(LEAF, 1, "xmit_discards", 900)
    fabric.set_counter(LEAF, 5, "xmit_discards", 900)
    assert [ends_of(alarm) for alarm in interrupt(fabric, process).alarms] == [set(CABLE)]


def test_a_soak_is_stored_when_nobody_reads_the_screen(fabric):
    script = 'mkfifo screen && exec 3<>screen >screen 2>&1 3<&- && exec "$@"'
    assert fabric.run("sh", "-c", script, "sh", IBVET, *BRIEF, "-o", "out").status == 3
    assert sql(fabric, "SELECT kind FROM scans") == [("baseline",), ("soak",)]
