"""Limits, expected rates and waivers, from options and from rules files."""

from datetime import date, timedelta

import pytest
from harness import ends_of, ibvet, refusal, run_ibvet, sql, unwrapped
from ibvet_sim import fat_tree
from topologies import CABLE, HOST, LEAF, SPINE

STANDING = [("counter.threshold", "warning")]
OVER_THRESHOLD = [("counter.threshold", "error")]
RISING = [("counter.rising", "error")]
NARROW = [("link.width", "error")]


def rules(fabric, text, name="site.rules"):
    (fabric.dir / name).write_bytes(text.encode())
    return "--rules", name


def waiver(where="", expires="2999-12-31", check="link.width"):
    return f"[waiver w]\ncheck = {check}\n{where}\nreason = ticket #12\nexpires = {expires}\n"


class TestLimits:
    @pytest.mark.parametrize("count, checks", [(9, []), (10, STANDING)])
    def test_default_standing_limit(self, fabric, count, checks):
        fabric.set_counter(LEAF, 5, "symbol_errors", count)
        assert ibvet(fabric, "scan").checks == checks

    def test_standing_limit_from_a_file(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 50)
        for line, checks in {
            "symbol_errors = 50": STANDING,
            "symbol_errors = 51": [],
            "SymbolErrorCounter = 51": [],
            "symbol_error_counter = 51  # as ibdiagnet has it": [],
            "all = off": [],
            "rcv_errors = off": STANDING,
        }.items():
            options = rules(fabric, f"[standing]\n{line}\n")
            assert ibvet(fabric, "scan", *options).checks == checks, line

    def test_later_file_wins(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 50)
        lax = rules(fabric, "[standing]\nsymbol_errors = 100\n", "lax")
        strict = rules(fabric, "[standing]\nsymbol_errors = 20\n", "strict")
        assert ibvet(fabric, "scan", *lax, *strict).checks == STANDING
        assert ibvet(fabric, "scan", *strict, *lax).checks == []

    @pytest.mark.parametrize("limit, checks", [(1, RISING), (600, []), ("off", [])])
    def test_hourly_limit(self, fabric, limit, checks):
        """A short interval has a minute's allowance: 10 errors, at 600 an hour."""
        ibvet(fabric, "scan")
        fabric.set_counter(LEAF, 5, "symbol_errors", 9)
        options = rules(fabric, f"[per_hour]\nsymbol_errors = {limit}\n")
        assert ibvet(fabric, "scan", *options).checks == checks

    def test_acceptance_rules_are_stricter(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 3)
        assert ibvet(fabric, "scan").checks == []
        assert ibvet(fabric, "scan", "--rules", "acceptance").checks == STANDING
        fabric.set_counter(LEAF, 5, "rcv_errors", 1)
        assert ibvet(fabric, "scan", "--rules", "acceptance").checks == RISING
        fabric.set_counter(LEAF, 5, "rcv_errors", 2)
        assert ibvet(fabric, "scan").finding("counter.rising")["last_seen"]

    def test_threshold_option_makes_n_or_more_an_error(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 3)
        for threshold, checks in {
            "symbol_errors=3": OVER_THRESHOLD,
            "symbol_errors=4": [],
            "rcv_errors=1": [],
            "rcv_errors=1,SymbolErrorCounter=2": OVER_THRESHOLD,
            "all=3": OVER_THRESHOLD,
            "all=1,symbol_errors=4": [],
        }.items():
            assert ibvet(fabric, "scan", "--threshold", threshold).checks == checks, threshold

    def test_all_is_neither_congestion_nor_traffic(self, fabric):
        fabric.set_counter(LEAF, 5, "xmit_wait", 10**6)
        assert ibvet(fabric, "scan", "--threshold", "all=1").checks == []
        assert ibvet(fabric, "scan", "--threshold", "xmit_wait=1000").checks == OVER_THRESHOLD

    def test_file_from_windows(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 50)
        options = rules(fabric, "\ufeff[standing]\r\n# lax\r\n\r\nsymbol_errors = 51\r\n")
        assert ibvet(fabric, "scan", *options).status == 0


class TestRates:
    @pytest.mark.parametrize("spec", ["--speed NDR", "--speed ndr", "--lane-rate 100"])
    def test_all_links_below_the_spec_are_one_finding(self, fabric, spec):
        result = ibvet(fabric, "scan", *spec.split())
        assert result.checks == [("link.speed", "error")]
        [alarm] = result.alarms
        assert (alarm["evidence"]["actual"], alarm["evidence"]["expected"]) == ("HDR", "NDR")
        assert (len(alarm["ends"]), len(result.csv("violations"))) == (64, 32)

    @pytest.mark.parametrize("spec", ["--lane-rate 50", "--speed EDR --width 2x"])
    def test_links_that_reach_the_spec(self, fabric, spec):
        assert ibvet(fabric, "scan", *spec.split()).status == 0

    def test_patterns_choose_links_from_either_end(self, fabric):
        for node, peer in (("leaf?-1", "SPINE*0"), (SPINE, f"{fabric.topology[LEAF].guid:#018x}")):
            options = rules(fabric, f"[rate up]\nnode = {node}\npeer = {peer}\nwidth = 8x\n")
            result = ibvet(fabric, "scan", *options)
            assert result.checks == NARROW
            assert ends_of(result.alarms[0]) == set(CABLE)

    def test_last_section_that_fits_wins(self, fabric):
        text = "[rate all]\nspeed = NDR\n[rate hosts]\nnode = node*\nlane_rate = 50\n"
        [alarm] = ibvet(fabric, "scan", *rules(fabric, text)).alarms
        assert len(alarm["ends"]) == 32
        assert not any(name.startswith("node") for name, _ in ends_of(alarm))

    def test_link_that_is_slow_by_design(self, start_fabric):
        topology = fat_tree("tiny")
        topology.set_rate(HOST, 1, "EDR")
        fabric = start_fabric(topology)
        assert ibvet(fabric, "scan").checks == [("link.speed", "warning")]
        options = rules(fabric, "[rate storage]\nnode = node00006\nspeed = EDR\n")
        assert ibvet(fabric, "scan", *options).report["findings"] == []


class TestWaivers:
    @pytest.fixture
    def fabric(self, start_fabric):
        topology = fat_tree("tiny")
        topology.train_low(LEAF, 5, "1x")
        return start_fabric(topology)

    def test_waived_fault_is_still_listed(self, fabric):
        options = rules(fabric, waiver(f"node = {LEAF}\nport = 5"))
        result = ibvet(fabric, "scan", *options)
        note = "waived until 2999-12-31: ticket #12"
        assert (result.status, result.csv("violations")) == (0, [])
        assert sql(fabric, "SELECT severity, waiver FROM findings") == [("info", note)]
        assert result.finding("link.width")["waiver"] == note
        assert note in unwrapped(run_ibvet(fabric, "scan", *options).out)

    def test_what_a_waiver_covers(self, fabric):
        for text, checks in {
            waiver(): [],
            waiver(f"node = {SPINE}\nport = 2"): [],
            waiver("node = leaf*", check="link.*"): [],
            waiver(f"node = {LEAF}\nport = 2"): NARROW,
            waiver("node = leaf0-2"): NARROW,
            waiver(check="link.speed"): NARROW,
        }.items():
            assert ibvet(fabric, "scan", *rules(fabric, text)).checks == checks, text

    def test_expiry(self, fabric):
        tomorrow, yesterday = (date.today() + timedelta(days) for days in (1, -1))
        assert ibvet(fabric, "scan", *rules(fabric, waiver(expires=tomorrow))).status == 0
        result = ibvet(fabric, "scan", *rules(fabric, waiver(expires=yesterday)))
        assert result.checks == NARROW
        assert f"ended on {yesterday}" in result.alarms[0]["waiver"]

    def test_hides_no_other_fault_of_the_cable(self, fabric):
        fabric.set_counter(LEAF, 5, "symbol_errors", 500)
        assert ibvet(fabric, "scan", *rules(fabric, waiver())).checks == STANDING

    def test_takes_one_link_out_of_many(self, fabric):
        options = rules(fabric, waiver(f"node = {HOST}", check="link.speed"))
        ibvet(fabric, "scan", "--speed", "NDR", *options)
        named = sql(fabric, "SELECT name, peer_name FROM violations WHERE [check] = 'link.speed'")
        assert len(named) == 31 and not any(HOST in link for link in named)


@pytest.mark.parametrize(
    "text, said",
    [
        ("[standing]\nsymbol_erors = 1", "'symbol_erors' (did you mean 'symbol_errors'?)"),
        ("[rate a]\nsped = NDR", "[rate a] unknown key 'sped'"),
        (waiver("host = a"), "[waiver w] unknown key 'host'"),
        ("[standnig]\nall = 1", "[standnig]"),
        ("[per_hour]\nall = many", "'many'"),
        ("[per_hour]\nall = -1", "'-1'"),
        ("[standing]\nall = 1\nall = 2", "'all' twice"),
        ("[rate a]\nspeed = 100", "lane"),
        ("[rate a]\nnode = leaf*", "needs a speed or a width"),
        (waiver(check="link.widht"), "did you mean 'link.width'"),
        (waiver(expires="2027-02-30"), "'2027-02-30'"),
        ("[waiver w]\ncheck = link.width\nreason = r", "'expires'"),
        ("[waiver w]\ncheck = link.width\nexpires = 2999-12-31", "'reason'"),
        (waiver() * 2, "([waiver w]): there is already a section"),
        ("[standing]\n\n# lax\nsymbol_errors", "line 4 (symbol_errors): this is not"),
        ("all = 1\n[standing]", "line 1 (all = 1): a key must follow"),
        ("[standing ] [per_hour]\nall = 1", "line 1 ([standing ] [per_hour])"),
    ],
    ids=lambda text: text[-24:],
)
def test_mistake_is_named_with_its_file(fabric, text, said):
    message = refusal(fabric, "scan", *rules(fabric, text))
    assert "site.rules" in message and said in message


def test_a_counters_own_limit_holds_wherever_all_stands(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 50)
    text = "; a comment\n[standing]\nsymbol_errors = 5\nall = 900\n"
    assert ibvet(fabric, "scan", *rules(fabric, text)).checks == STANDING


def test_one_counter_under_two_names_is_refused(fabric):
    text = "[standing]\nsymbol_errors = 5\nSymbolErrorCounter = 900\n"
    assert "twice" in refusal(fabric, "scan", *rules(fabric, text))


def test_a_rate_section_that_fits_nothing_is_a_warning(fabric):
    text = "[rate leaves]\nnode = laef*\nspeed = NDR\n"
    assert ibvet(fabric, "scan", *rules(fabric, text)).checks == [("scan.unused_rule", "warning")]


def test_a_rate_section_for_some_nodes_wins_over_the_option_and_survives_a_name_map(fabric):
    (fabric.dir / "map").write_text(f'{fabric.topology[HOST].guid:#x} "storage"\n')
    text = "[rate storage]\nnode = node00006\nspeed = HDR\n"
    result = ibvet(fabric, "scan", "--speed", "NDR", "--node-name-map", "map", *rules(fabric, text))
    assert result.checks == [("link.speed", "error")]
    assert result.alarms[0]["evidence"]["affected"] == 31
    assert (HOST, 1) not in ends_of(result.alarms[0])
