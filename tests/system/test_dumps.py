"""`--from`: other tools' dumps, whole, dressed up and damaged."""

import json
import re

import diags
import pytest
from harness import IMPATIENT, ends_of, ibvet, json_of, run_ibvet
from offline import SAMPLES, sample
from topologies import CABLE, HOST, LEAF, mixed

TEXT_FORMATS = (
    "ibnetdiscover",
    "port_list",
    "lst",
    "db_csv",
    "topology_json",
    "iblinkinfo",
    "net_dump",
)


def links(tables, identity="guid"):
    return {
        (
            frozenset((row[p + identity], row[p + "port"], row[p + "lid"]) for p in ("", "peer_")),
            row["width"],
            row["speed"],
        )
        for row in tables["links"]
    }


def nodes(tables):
    columns = ("guid", "system_guid", "type", "description", "ports", "vendor_id", "device_id")
    return [[row[column] for column in columns] for row in tables["nodes"]]


def topology_of(desk, text):
    run = desk.run("topology", "--from", desk.write("dump", text), "--format", "json")
    return run, json.loads(run.stdout) if run.stdout else None


def test_output_of_ibnetdiscover_gives_the_live_fabric(start_fabric):
    fabric = start_fabric(mixed(), sm_args=("--lmc", "1"))
    live = json_of(fabric, "topology")
    for options in ((), ("-g",), ("-f",), ("-s",), ("-p",), ("-p", "-s")):
        (fabric.dir / "dump").write_text(diags.output(fabric, "ibnetdiscover", *options))
        read = json_of(fabric, "topology", "--from", "dump")
        assert links(read, "name") == links(live, "name"), options
        if "-p" not in options:
            assert (nodes(read), links(read)) == (nodes(live), links(live)), options
        assert json_of(fabric, "diff", "dump")["changes"] == [], options


def test_output_of_iblinkinfo_gives_the_live_fabric(start_fabric):
    fabric = start_fabric(mixed())
    live = json_of(fabric, "topology")
    for options in ((), ("-l",), ("-p",)):
        (fabric.dir / "dump").write_text(diags.output(fabric, "iblinkinfo", *options))
        read = json_of(fabric, "topology", "--from", "dump")
        assert links(read, "name") == links(live, "name"), options
        assert len(read["nodes"]) == len(live["nodes"]), options
        if "-l" not in options:  # which cannot tell a router from an adapter
            assert json_of(fabric, "diff", "dump")["changes"] == [], options


def test_iblinkinfo_tells_what_a_link_could_do(desk):
    result = desk.scan(sample("iblinkinfo"))
    assert ends_of(result.finding("link.speed")) == {("ant mlx5_0", 1), ("leaf1", 1)}
    assert len(result.alarms) == 1


def test_system_guid_in_place_of_a_chips_own(desk):
    text = sample("ibnetdiscover")
    record = "sysimgguid=0xf00\nswitchguid=0xf00(\\2)\n\\1"
    text = re.sub(r'(Switch\t8 "S-0+(\w+)")', record, re.sub("# *Topology file.*", "", text))
    _, read = topology_of(desk, "# Timestamp: 2021-05-04 09:30:00 CET +0100\n" + text)
    chips = [int(node["guid"], 16) for node in read["nodes"] if "MCS8500" in node["description"]]
    assert chips == [0x200, 0x300]
    assert read["scan"]["time"].startswith("2021-05-04T08:30:00")


def test_adapters_without_a_host_name_are_not_dropped_in_silence(desk):
    text = sample("ibnetdiscover").replace("bee HCA-1", "localhost HCA-1")
    notes = [f for f in desk.scan(text).report["findings"] if f["check"] == "id.no_host_name"]
    assert sum(len(note["ends"]) for note in notes) == 2
    run = desk.run("topology", "--from", "dump", "--format", "slurm")
    assert all("2 adapters with no host name" in said for said in (run.stdout, run.stderr))


def test_cache_gives_the_live_fabric(start_fabric):
    topology = mixed()
    topology.set_rate("host5 mlx5_0", 1, "4xQDR")  # a cache cannot tell FDR10 from it
    fabric = start_fabric(topology)
    diags.output(fabric, "ibnetdiscover", "--cache", "cache")
    live, read = json_of(fabric, "topology"), json_of(fabric, "topology", "--from", "cache")
    assert nodes(read) == nodes(live)
    assert read["links"] == live["links"]


def test_both_crawlers_agree(start_fabric):
    fabric = start_fabric(mixed())
    ours, theirs = (json_of(fabric, "topology", *c) for c in ((), ("--crawler", "ibnetdisc")))
    assert (nodes(theirs), theirs["links"]) == (nodes(ours), ours["links"])


def test_other_crawler_still_finds_faults(fabric):
    fabric.set_counter(*CABLE[0], "symbol_errors", 500)
    fabric.kill_node(HOST)
    result = ibvet(fabric, "scan", "--crawler", "ibnetdisc", *IMPATIENT)
    assert ends_of(result.finding("counter.threshold")) == set(CABLE)
    assert ends_of(result.finding("node.unreachable")) == {(LEAF, 2)}
    assert [sm["state"] for sm in result.report["subnet_managers"]] == ["master"]


def test_silent_neighbour_survives_in_warnings_and_cache(fabric):
    fabric.kill_node(HOST)
    run = fabric.run("ibnetdiscover", "-t", "100", "--cache", "cache")
    (fabric.dir / "log").write_text(run.err + run.out)
    for name in ("log", "cache"):
        result = ibvet(fabric, "scan", "--from", name)
        assert ends_of(result.finding("node.unreachable")) == {(LEAF, 2)}, name


def test_list_of_opensm_gives_the_live_fabric(start_fabric):
    fabric = start_fabric(sm="none")
    fabric.start_sm("-D", "0x43", "--dump_files_dir", str(fabric.dir))
    assert run_ibvet(fabric, "diff", "opensm-subnet.lst").status == 0


def test_director_and_aggregation_node(desk):
    result = desk.scan(sample("ibnetdiscover"))
    counts = {"switches": 3, "adapters": 4, "aggregation_nodes": 1, "routers": 0, "links": 8}
    assert result.report["fabric"] == counts
    assert sum(row["internal"] == "1" for row in result.csv("links")) == 2
    assert {"counters", "firmware", "cabling"} <= set(result.report["coverage"]["not_checked"])


def test_db_csv_tells_counters_managers_and_firmware(desk):
    result = desk.scan(sample("db_csv"))
    assert ("ant mlx5_1", 1) in ends_of(result.finding("link.width"))
    assert ends_of(result.finding("node.firmware")) == {("ant mlx5_1", 1)}
    assert result.finding("node.firmware")["evidence"]["expected"] == "28.39.1002"
    [manager] = result.report["subnet_managers"]
    assert (manager["lid"], manager["state"], manager["priority"]) == (11, "master", 14)
    rows = {row["port"]: row for row in result.csv("counters") if row["name"] == "leaf1"}
    assert (rows["1"]["symbol_errors"], rows["1"]["saturated"]) == ("65535", "symbol_errors")
    assert (rows["2"]["symbol_errors"], rows["2"]["link_downed"]) == ("900", "")
    assert "counter.rising" in json.dumps(result.report["findings"])


@pytest.mark.parametrize("kind", TEXT_FORMATS)
def test_terminal_and_editor_make_no_difference(desk, kind):
    text = sample(kind)
    _, plain = topology_of(desk, text)
    logged = f"login: root\n\033[1;32m[root@ant ~]#\033[0m cat dump\n{text}[root@ant ~]# exit\n"
    for dressed in (
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r").replace("\t", ""),
        logged.replace("\n", "\r\r\n").replace("\t", "    "),
    ):
        _, read = topology_of(desk, dressed)
        assert plain["links"] and (nodes(read), links(read)) == (nodes(plain), links(plain))


def test_dump_comes_through_a_pipe(desk):
    run = desk.run("topology", "--from", "-", input=sample("port_list"))
    assert run.returncode == 0 and "gateway" in run.stdout


@pytest.mark.parametrize("kind", TEXT_FORMATS)
def test_dump_cut_at_any_line_never_passes_for_a_smaller_fabric(desk, kind):
    lines = sample(kind).splitlines(keepends=True)
    _, whole = topology_of(desk, sample(kind))
    for count in range(1, len(lines)):
        run, read = topology_of(desk, "".join(lines[:count]))
        if not read:
            assert run.returncode == 3 and "dump" in run.stderr, count
        elif not re.search(r"dump:\d+: ", run.stderr):
            assert links(read) == links(whole), count


def test_list_from_both_ends_shows_that_it_was_cut(desk):
    _, first, second, _ = sample("lst").splitlines(keepends=True)
    back = re.sub(r"^(\{.*?PN:01 \}) (\{.*PN:01 \})", r"\2 \1", first)
    assert "dump:3: " in desk.scan(first + back + second).finding("scan.incomplete")["message"]


def test_speed_that_breaks_off_is_not_a_slower_one(desk):
    result = desk.scan(sample("lst").splitlines()[1][: -len("0")])
    assert "dump:1: " in result.finding("scan.incomplete")["message"]
    assert result.csv("links")[0]["speed"] != "QDR"


def test_damaged_record_leaves_the_rest(desk):
    text = sample("ibnetdiscover").replace('"H-0000000000000a20"\t\t# "ant mlx5_1"', '"H-00')
    result = desk.scan(text)
    assert result.report["fabric"]["links"] == 8
    assert "dump:31: " in result.finding("scan.incomplete")["message"]


@pytest.mark.parametrize("kind", ("ibnetdiscover", "db_csv"))
def test_two_runs_in_one_file_are_refused(desk, kind):
    assert re.search(r"dump:\d+: .* two (dumps|runs)", desk.refusal(sample(kind) * 2))


def test_damaged_cache_is_refused(desk):
    cache = (SAMPLES / "cache" / "sample").read_bytes()
    first_key_number, last_port = 28 + 207 + 8, len(cache) - 95
    damaged = [cache[:20], cache[:300], cache[:-1]]
    for at in (first_key_number, last_port + 8, last_port + 12):  # and that port's number and LMC
        damaged.append(cache[:at] + b"\x10" + cache[at:][1:])
    for content in damaged:
        assert "damaged or cut short" in desk.refusal(content)


@pytest.mark.parametrize(
    "content, cause",
    [
        ("\n", "is empty"),
        ("Dear all,\n", "holds no fabric"),
        (sample("topology_plan"), "pass it with --plan"),
        (sample("ibnetdiscover").encode("utf-16"), "UTF-16"),
    ],
    ids=["empty", "prose", "plan", "utf-16"],
)
def test_what_is_no_dump_is_named(desk, content, cause):
    assert cause in desk.refusal(content)
