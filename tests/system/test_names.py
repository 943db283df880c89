"""Names come from a map or from descriptions, which are untrusted bytes."""

import csv
import json
import re
import unicodedata

import pytest
from harness import ibvet, json_of, refusal, run_ibvet, sql
from ibvet_sim import fat_tree
from topologies import HOME, HOST, LEAF, SPINE

# A description, and the text that it must become.
HOSTILE = {
    "escapes": ("\x1b[2J\x1b]0;title\x07x", r"\x1b[2J\x1b]0;title\x07x"),
    "8-bit escape": ("a\u009b31m\x7f", r"a\xc2\x9b31m\x7f"),
    "line breaks": ("a\nHEALTHY\r\tb", r"a\x0aHEALTHY\x0d\x09b"),
    "invalid UTF-8": ("a\udcff\udcc3(b", r"a\xff\xc3(b"),
    "right to left": ("a\u202eb", r"a\xe2\x80\xaeb"),
    "quotes": ("\"a\",'b';\\ %s%n",) * 2,
    "SQL": ("x'); DROP TABLE stored_scans;--",) * 2,
    "formula =": ('=HYPERLINK("a","b")',) * 2,
    "formula +": ("+1+1",) * 2,
    "formula -": ("-1+1",) * 2,
    "formula @": ("\t@SUM(A1)", "@SUM(A1)"),
    "no NUL": ("x" * 64,) * 2,
    "cut character": ("x" * 63 + "\udce7", "x" * 63 + r"\xe7"),
    "64 escapes": ("\x1b" * 64, r"\x1b" * 64),
    "not Latin": ("nœud-節点 mlx5_0",) * 2,
}
TOP_LINE = re.compile(r"#.*||\S+ \S+|   \S+/P\d+ -\dx-50G-> \S+ \S+ \S+/P\d+")


def assert_plain(text, form):
    """Cs is what a byte that is not UTF-8 was decoded to."""
    assert text
    controls = {c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Cs")}
    assert controls <= set("\n\t" if form == "ibnetdiscover" else "\n")
    if form == "json":
        json.loads(text)
    elif form == "csv":
        rows = list(csv.reader(text.splitlines(), strict=True))
        assert len({len(row) for row in rows}) == 1
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith((*"=+-@",))]
    elif form == "top":
        assert not [line for line in text.splitlines() if not TOP_LINE.fullmatch(line)]


@pytest.mark.parametrize("raw, text", HOSTILE.values(), ids=HOSTILE)
def test_description_stays_text_in_every_output(start_fabric, raw, text):
    topology = fat_tree("tiny")
    topology.train_low(HOME, 1, "1x")
    home = topology[HOME]
    home.name = raw  # it runs the SM and is in findings, so it is in every output
    fabric = start_fabric(topology)
    fabric.set_counter(home, 1, "symbol_errors", 500)
    guid = f"{home.guid:#018x}"

    result = ibvet(fabric, "scan")
    assert result.report["subnet_managers"][0]["description"] == text
    assert text in [end["description"] for end in result.finding("link.width")["ends"]]
    assert sql(fabric, "SELECT description FROM nodes WHERE guid = ?", guid) == [(text,)]
    [row] = [row for row in result.csv("nodes") if row["guid"] == guid]
    assert row["description"] == "'" * (text[0] in "=+-@") + text
    for path in result.folder.glob("[!.]*"):
        if not path.name.startswith("ibvet.db"):
            assert_plain(path.read_bytes().decode(), path.suffix[1:])

    usual = ("text", "json", "csv")
    for command, forms in {
        ("scan",): usual,
        ("sm",): usual,
        ("show", guid): usual,
        ("show", "leaf0-0"): ("text",),
        ("topology",): ("top", "ibnetdiscover", "json", "csv"),
        ("clear", guid): ("json", "csv"),
    }.items():
        for form in forms:
            assert_plain(run_ibvet(fabric, *command, "--format", form).out, form)


def test_factory_descriptions_are_told_apart_by_guid(start_fabric):
    topology = fat_tree("tiny")
    topology.train_low(HOST, 1, "1x")
    host = topology[HOST]
    for node in topology.nodes:
        if not node.is_switch:
            node.name = "MT4123 ConnectX6 Mellanox Technologies"
    fabric = start_fabric(topology)
    assert ibvet(fabric, "scan").checks == [("link.width", "error")]
    assert f"{host.guid:#018x}" in run_ibvet(fabric, "scan").out


class TestNodeNameMap:
    OPTION = ("--node-name-map", "names")

    @pytest.fixture
    def fabric(self, fabric):
        guid = fabric.topology[LEAF].guid
        text = f'# racks\r\n\r\n{guid:#018x} "rack7-top"\r\n0x1234 "not in this fabric"\r\n'
        (fabric.dir / "names").write_bytes(text.encode())
        fabric.set_counter(LEAF, 5, "symbol_errors", 500)
        return fabric

    def test_name_is_in_the_reports_beside_the_description(self, fabric):
        result = ibvet(fabric, "scan", *self.OPTION)
        names = {end["description"]: end["name"] for end in result.alarms[0]["ends"]}
        assert names == {LEAF: "rack7-top", SPINE: SPINE}
        assert sql(fabric, "SELECT name FROM nodes WHERE description = ?", LEAF) == [("rack7-top",)]
        for name in ("report.txt", "topology.top", "links.csv", "counters.csv", "violations.csv"):
            text = (result.folder / name).read_text()
            assert "rack7-top" in text and LEAF not in text, name

    def test_node_answers_to_both(self, fabric):
        ibvet(fabric, "scan")
        for source in ((), ("--from", "out/ibvet.db")):
            for name in ("rack7-top", LEAF):
                [node] = json_of(fabric, "show", name, *self.OPTION, *source)["nodes"]
                assert (node["name"], node["description"]) == ("rack7-top", LEAF)

    def test_finding_keeps_its_id(self, fabric):
        plain, mapped = ibvet(fabric, "scan"), ibvet(fabric, "scan", *self.OPTION)
        assert plain.alarms[0]["id"] == mapped.alarms[0]["id"]

    def test_mapped_name_stays_text(self, fabric):
        (fabric.dir / "names").write_text(f'{fabric.topology[LEAF].guid:#x} "=a\x1b[2Jb"\n')
        for form in ("text", "json", "csv"):
            run = run_ibvet(fabric, "scan", *self.OPTION, "--format", form)
            assert "x1b[2Jb" in run.out
            assert_plain(run.out, form)

    def test_bad_line(self, fabric):
        (fabric.dir / "names").write_text('0x1 "a"\nleaf "b"\n')
        assert "names: line 2" in refusal(fabric, "scan", *self.OPTION)
