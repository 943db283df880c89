"""`port` says what a change costs, does what ibportstate does, and leaves a way back."""

import getpass
import shlex
import sqlite3
from contextlib import closing

import diags
import pytest
from harness import IMPATIENT, ibvet, refusal, run_ibvet, sql, unwrapped
from ibvet_sim import fat_tree
from ibvet_sim.patches import PORT_INFO, Patch
from topologies import HOME, HOST, LEAF, SPINE, chain, mixed

UPLINK = f"{LEAF}:5"
DETOUR = "0,1,6,2"  # to LEAF


def port(fabric, *args, **options):
    return ibvet(fabric, "port", *args, **options)


def outcome(result):
    return result.status, result.report["result"], result.wire["sets"]


def acted_on(result):
    return result.report["port"]["name"], result.report["port"]["port"]


def both_ends(fabric):
    """PortInfo of the uplink's ends, read by ways that keep off it."""
    return [
        diags.fields(fabric, "smpquery", "-D", "portinfo", *end)
        for end in ((DETOUR, 5), ("0,1,5", 2))
    ]


def undo(fabric, result):
    run = run_ibvet(fabric, *shlex.split(result.report["undo"])[1:])
    assert run.status == 0, run.out + run.err


def test_without_yes_it_only_tells_the_cost(fabric):
    run = run_ibvet(fabric, "port", "disable", UPLINK, "-o", "out")
    assert (run.status, run.wire["sets"]) == (3, 0)
    assert "No host loses" in run.out and "--yes" in run.err
    assert f"up from {LEAF}, over 4 links: 800 Gb/s now, 600 afterwards (-25%)" in run.out
    assert not (fabric.dir / "out").exists()


def test_disable_is_recorded_and_undone(fabric):
    ibvet(fabric, "scan")
    before = both_ends(fabric)
    result = port(fabric, "disable", UPLINK, "--yes")
    assert outcome(result) == (0, "done", 1)
    assert [end["PhysLinkState"] for end in both_ends(fabric)] == ["Disabled", "Polling"]
    assert outcome(port(fabric, "disable", UPLINK, "--yes")) == (0, "needless", 0)
    assert "enable it first" in refusal(fabric, "port", "reset", UPLINK, "--yes")
    undo(fabric, result)
    assert both_ends(fabric) == before
    columns = "action, name, port, peer_name, peer_port, before, after, result, fabric"
    assert sql(fabric, f"SELECT {columns} FROM actions") == [
        ("disable", LEAF, 5, SPINE, 2, "Active, 4x HDR", "Disabled", "done", 1),
        ("enable", LEAF, 5, None, None, "Disabled", "Active, 4x HDR", "done", 1),
    ]
    user, command = sql(fabric, "SELECT user, undo FROM actions")[0]
    assert user.startswith(getpass.getuser())
    assert command == f"ibvet port enable {UPLINK} --yes -o out"


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (["disable"], ["disable"]),
        (["reset"], ["reset"]),
        (["speed", "EDR"], ["speed", 7, "espeed", 3, "reset"]),
        (["speed", "DDR"], ["speed", 3, "espeed", 30, "reset"]),
    ],
)
def test_leaves_what_ibportstate_does(start_fabric, ours, theirs):
    first, second = start_fabric(sm="once"), start_fabric(sm="once")
    port(first, ours[0], UPLINK, *ours[1:], "--yes", "--deadline", "1s")
    diags.output(second, "ibportstate", "-D", DETOUR, 5, *theirs)
    for mine, other in zip(both_ends(first), both_ends(second)):
        for invented in ("Lid", "SMLid"):  # ibportstate makes these up where they are 0
            assert mine.pop(invented) == other.pop(invented).replace("4660", "0")
        assert mine == other


@pytest.mark.parametrize("name", ["node00006", f"{HOST}:1"])
def test_a_hosts_link_is_changed_at_the_switch_and_found_again(fabric, name):
    result = port(fabric, "disable", name, "--yes")
    assert (outcome(result), acted_on(result)) == ((0, "done", 1), (LEAF, 2))
    assert result.report["hosts_cut_off"] == ["node00006"]
    result = port(fabric, "enable", name, "--yes")
    assert (outcome(result), acted_on(result)) == ((0, "done", 1), (LEAF, 2))
    assert outcome(port(fabric, "enable", name, "--yes")) == (0, "needless", 0)


def test_enable_finds_the_disabled_end(fabric):
    port(fabric, "disable", UPLINK, "--yes")
    assert acted_on(port(fabric, "enable", f"{SPINE}:2", "--yes")) == (LEAF, 5)


def test_a_plan_misses_the_host_and_says_how_it_returns(fabric):
    (fabric.dir / "plan").write_text(diags.output(fabric, "ibnetdiscover"))
    port(fabric, "disable", HOST, "--yes")
    missing = ibvet(fabric, "scan", "--plan", "plan").finding("plan.missing")
    assert "ibvet port enable" in missing["action"]


@pytest.mark.parametrize("end", [UPLINK, f"{SPINE}:2"])
def test_later_scans_only_note_a_disabled_link(fabric, end):
    ibvet(fabric, "scan")
    port(fabric, "disable", end, "--yes")
    for _ in range(2):
        result = ibvet(fabric, "scan")
        assert result.alarms == [] and "disabled" in result.finding("link.down")["message"]


def test_one_rail_of_two(start_fabric):
    run = run_ibvet(start_fabric(mixed()), "port", "disable", "dual:2")
    assert "Disable right port 1" in run.out and "other end" in run.out
    assert "1 host loses a rail but not all connection: dual." in run.out


def test_capacity_between_two_switches(start_fabric):
    run = run_ibvet(start_fabric(mixed()), "port", "disable", "left:12")
    assert "between the two switches, over 2 links: 296 Gb/s now, 96" in unwrapped(run.out)


def test_says_that_the_master_is_cut_off(fabric):
    result = port(fabric, "disable", HOME, host=HOST)
    assert (outcome(result), result.report["master_cut_off"]) == ((3, "planned", 0), True)
    assert not port(fabric, "disable", HOST).report["master_cut_off"]


@pytest.mark.parametrize("words", [["disable"], ["reset"], ["speed", "EDR"]])
def test_refuses_its_own_link_and_a_bridge(start_fabric, words):
    fabric = start_fabric(chain(3))
    for name, why in (("sw0:1", "own way"), ("host0", "own way"), ("sw2:3", "splits")):
        result = port(fabric, words[0], name, *words[1:], "--yes")
        assert outcome(result) == (3, "refused", 0)
        [objection] = result.report["objections"]
        assert why in objection and "--force" in result.err


def test_a_forced_split_is_made_from_the_near_side(start_fabric):
    fabric = start_fabric(chain(3))
    assert outcome(port(fabric, "disable", "sw2:3", "--force")) == (3, "planned", 0)
    result = port(fabric, "disable", "sw2:3", "--yes", "--force")
    assert (outcome(result), acted_on(result)) == ((0, "done", 1), ("sw1", 2))
    assert (result.report["switches_cut_off"], result.report["hosts_cut_off"]) == (1, ["host2"])
    undo(fabric, result)
    assert ibvet(fabric, "scan").report["fabric"]["links"] == 4


def test_the_last_uplink_is_a_split_and_no_way_leads_over_the_port(fabric):
    for number in (5, 6, 7):
        assert outcome(port(fabric, "disable", f"{LEAF}:{number}", "--yes")) == (0, "done", 1)
    result = port(fabric, "disable", f"{LEAF}:8", "--yes")
    assert outcome(result) == (3, "refused", 0)
    assert "4 hosts lose all connection: node[00005-00008]." in result.report["costs"]


def test_its_own_link_by_force_is_undone_from_elsewhere(fabric):
    result = port(fabric, "disable", HOST, "--yes", "--force", *IMPATIENT, host=HOST)
    assert outcome(result) == (1, "unconfirmed", 1)
    undo(fabric, result)


def test_what_is_behind_a_silent_port_is_not_known(fabric):
    fabric.kill_node(HOST)
    result = port(fabric, "disable", f"{LEAF}:2", "--yes", *IMPATIENT)
    assert outcome(result) == (3, "refused", 0)


@pytest.mark.parametrize("top, lower", [("HDR", "EDR"), ("NDR", "QDR")])
def test_speed_and_back(start_fabric, top, lower):
    topology = fat_tree("tiny")
    topology.set_all_rates(top)
    fabric = start_fabric(topology)
    result = port(fabric, "speed", UPLINK, lower, "--yes")
    assert outcome(result) == (0, "done", 1)
    assert result.report["after"].startswith(f"Active, 4x {lower};")
    assert " max " in result.report["undo"]
    undo(fabric, result)
    assert sql(fabric, "SELECT after FROM actions")[1][0].startswith(f"Active, 4x {top};")


def test_xdr_is_not_turned_off(start_fabric):
    topology = fat_tree("tiny")
    topology.set_all_rates("XDR")
    words = ("port", "speed", UPLINK, "NDR", "--yes", "--force")
    assert "cannot turn XDR on or off" in refusal(start_fabric(topology), *words)


def test_speed_that_the_peer_lacks(fabric):
    port(fabric, "speed", f"{SPINE}:2", "FDR", "--yes")
    assert "will run at FDR" in port(fabric, "speed", UPLINK, "max").report["costs"][-1]
    fabric.patch("spine0-1", 2, Patch.of_bits(PORT_INFO, {35: (0x0F, 0)}))
    result = port(fabric, "speed", f"{LEAF}:6", "QDR", "--yes")
    assert outcome(result) == (3, "refused", 0) and "share no" in result.report["objections"][0]


def test_a_capped_adapter_is_raised_at_the_adapter(fabric):
    diags.output(fabric, "ibportstate", "-D", fabric.topology.route(HOST), 1, "espeed", 3)
    result = port(fabric, "speed", HOST, "max", "--yes")
    assert (outcome(result), acted_on(result)) == ((0, "done", 1), (HOST, 1))


def test_a_link_that_does_not_train(fabric):
    fabric.unplug(LEAF, 5)
    result = port(fabric, "reset", UPLINK, "--yes", "--deadline", "1s")
    assert (outcome(result), result.report["after"]) == ((1, "no_link", 1), "Polling")


def test_a_lost_set_is_sent_again(fabric):
    # With several SMPs in flight, the order of the replies changes their number.
    words = ("disable", UPLINK, "--smp-window", 1, *IMPATIENT)
    looking = port(fabric, *words).wire["mads"]
    # Before the Set, the node's GUID and the port are read once more.
    result = port(fabric, *words, "--yes", lose_mad=looking + 3)
    assert outcome(result) == (0, "done", 2)


def test_nothing_changes_unless_it_is_recorded(fabric):
    ibvet(fabric, "scan")
    with closing(sqlite3.connect(fabric.dir / "out/ibvet.db")) as history:
        history.execute(
            "CREATE TRIGGER full BEFORE INSERT ON stored_actions "
            "BEGIN SELECT raise(ABORT, 'disk full'); END"
        )
    result = port(fabric, "disable", UPLINK, "--yes")
    assert outcome(result) == (3, "failed", 0) and "could not be recorded" in result.err
    (fabric.dir / "file").touch()
    assert "recorded" in refusal(fabric, "port", "disable", UPLINK, "--yes", "-o", "file")


def test_with_m_keys(fabric):
    keys = fabric.protect(folder=fabric.dir / "keys")
    run = run_ibvet(fabric, "port", "disable", UPLINK, "--yes", "--m-key-file", "keys")
    assert run.status == 0 and "with your key option" in run.out
    assert not any(f"{key:x}" in run.out + run.err for key in keys.values())


def test_the_undo_command_quotes_names(start_fabric):
    topology = chain(2)
    topology["sw1"].name = "it's $(a) sw"
    fabric = start_fabric(topology)
    undo(fabric, port(fabric, "disable", "host1", "--yes"))


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "say what to do"),
        (["off", UPLINK], "is not disable, enable"),
        (["speed", UPLINK], "usage"),
        (["reset", UPLINK, "HDR"], "usage"),
        (["speed", UPLINK, "fast"], "not a speed"),
        (["disable", LEAF], "NODE:PORT"),
        (["disable", f"{LEAF}:0"], "NODE:PORT"),
        (["disable", f"{LEAF}:99"], "no port"),
        (["enable", "nobody:1"], "no node"),
    ],
)
def test_bad_operands(fabric, words, message):
    assert message in refusal(fabric, "port", *words, "--yes")


def test_name_that_fits_two_ports_changes_neither(start_fabric):
    assert "fits 2 ports" in refusal(start_fabric(mixed()), "port", "disable", "dual", "--yes")
