"""Cabling plans as people type them and spreadsheets save them."""

import pytest
from ibvet_sim import Kind, Topology
from harness import ibvet
from offline import HEADER, dump


def two_hosts():
    topology = Topology()
    leaf = topology.add("MF0;leaf1:MQM8700/U1", 40, Kind.SWITCH)
    topology.connect(leaf, 16, topology.add("ant mlx5_0"), 1, "4xHDR")
    topology.connect(leaf, 18, topology.add("bee HCA-1"), 1, "4xHDR")
    return topology


DUMP = dump(two_hosts())
ANT_GUID = f"{two_hosts()['ant'].guid:#x}"
# Each says that ant belongs in port 17, and bee where it is.
SPELLINGS = {
    "windows": '\ufeffsep=;\r\nHall 2;;;\r\n\r\nFROM;PORT;TO;PORT\r\n"ANT";1;LEAF1;17\r\n;;;\r\n'
    "bee;1,0;leaf1;18,0\r\nTotal: 2;;;\r\n",
    "tabs": "\tA Device\tA Port\tB Device\tB Port\n"
    "\tant\tmlx5_0\tleaf1\tP17\n\tbee\tU1/P1\tleaf1\t1/18",
    "ndt": f"#{HEADER},LinkType\nant,ant mlx5_0,leaf1,Port 17, Data\nbee,HCA-1,leaf1,Port 18,Data\n"
    "ant,eth0,lan,1,Management\n,,leaf1,19,Data\n",
    "roles": "Host,Switch,Switch Port,Host Port\nant,leaf1,17,ib0\nbee,leaf1,18,ib0\n",
    "switch first": "Switch,Switch Port Number,Host,Host Port Number\n"
    "leaf1,17,ant,1\nleaf1,18,bee,1\n",
    "to first": "To,Port,From,Port\nleaf1,17,ant,1\nleaf1,18,bee,1\n",
    "peer": "Switch,Port,Peer,Peer Port\nleaf1,17,ant,1\nleaf1,18,bee,1\n",
    "notes": "Description,Node,Port,Node,Port,Description\n"
    "new,leaf1,17,ant,1,a\nold,leaf1,18,bee,1,b\n",
    "labels": f"Cable ID,{HEADER}\n#1,ant,1,leaf1,17\n#2,bee,1,leaf1,18\n",
    "joined": f"{HEADER}\nant,1,leaf1,17\nPort,Switch,Port,Host\n18,leaf1,1,bee\n",
    "full width": f"{HEADER}\nａｎｔ,1,ｌｅａｆ１,１７\nbee,1,leaf1,18\n",
    "exponents": f"{HEADER}\nant,1E+00,leaf1,1.70E+01\nbee,1,leaf1,18\n",
    "two rows": "No,Local,,Remote,\n,Name,Port,Name,Port\n1,leaf1,17,ant,1\n2,leaf1,18,bee,1\n",
    "sides below": "Device,,Port,\nA,B,A,B\nant,leaf1,1,17\nbee,leaf1,1,18\n",
    "totals": f"{HEADER}\nant,1,leaf1,17\nbee,1,leaf1,18\nTotal,2,,2\nNote: new,see 1,or 2,too\n",
    "device in port": f"{HEADER}\nant,ant-1,leaf1,leaf1-17\nbee,bee:1,leaf1,leaf1:18\n",
    "guid": f"{HEADER}\n{ANT_GUID},1,leaf1,17\nbee,1,leaf1,18\n",
    "topology": "# Hall 2\nMQM8700\tleaf1\n\tP17 ->\tMT4123 ant P1\n"
    "  U1/P18 -4x-50G-> HCA_1 bee U1/P1\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_plan(desk, name):
    [finding] = desk.scan(DUMP, SPELLINGS[name]).report["findings"]
    assert finding["action"] == "move this cable from port 16 to 17 of leaf1"


def test_label_and_racks_are_in_the_finding(desk):
    plan = "Switch,Switch Rack,Port,Host,Host Rack,Port,Label\nleaf1,R1,17,ant,R2,1,A-7\n"
    finding = desk.scan(DUMP, plan).finding("plan.miswired")
    assert finding["message"].endswith("; label A-7; its ends are at R2 and R1")
    assert finding["evidence"]["plan"] == "plan1:2"


@pytest.mark.parametrize(
    "met, unmet",
    [("hdr", "4x NDR"), ("200G", "400 Gb/s"), ("200000", '"400,000"'), ("2.00E+05", "4.00E+05")],
)
def test_speeds(desk, met, unmet):
    plan = f"{HEADER},Speed\nant,1,leaf1,16,{met}\nbee,1,leaf1,18,{unmet}\n"
    [finding] = desk.scan(DUMP, plan).report["findings"]
    assert finding["check"] == "link.speed"
    assert "bee HCA-1" in [end["description"] for end in finding["ends"]]


# Each says the same as those, and makes ibvet say what it assumed.
ASSUMPTIONS = {
    "merged": (f"{HEADER}\nant,1,leaf1,17\nbee,1,,18\n", "plan1:3: an empty device cell"),
    "dash": ("Local,Remote\nleaf1-17,ant-1\nleaf1-18,bee-1\n", "device and port in column B"),
    "colon": ("Switch,Host,NIC\nleaf1:1/17,ant,mlx5_0\nleaf1:1/18,bee,HCA-1\n", "B and port in C"),
    "no headings": ("ant\t1\tleaf1\t17\nbee\t1\tleaf1\t18\n", "column A and port in B"),
    "german": (
        "Nr;Gerät 1;Port 1;Länge;Gerät 2;Port 2\n1;leaf1;17;3;ant;1\n2;leaf1;18;3;bee;1\nSumme;;;6",
        "from device in column B and port in C, to device in column E and port in F",
    ),
    "chinese": ("端口,交换机,网卡,主机\n17,leaf1,mlx5_0,ant\n18,,HCA-1,bee\n", "column B and port in A"),
    "dates": (
        f"{HEADER}\nant,1,leaf1,17-Jan\nbee,1,leaf1,1/18/2024\n",
        "'17-Jan' is taken for 1/17",
    ),
}


@pytest.mark.parametrize("name", ASSUMPTIONS)
def test_what_was_assumed_is_said(desk, name):
    plan, assumed = ASSUMPTIONS[name]
    order, *notes = desk.scan(DUMP, plan).report["findings"]
    assert order["action"] == "move this cable from port 16 to 17 of leaf1"
    assert {(note["check"], note["severity"]) for note in notes} == {("plan.assumed", "info")}
    assert any(assumed in note["message"] for note in notes)


def test_columns_are_not_guessed_where_two_readings_fit(desk):
    plan = "Gerät,alt,neu,Ziel,Anschluss\nleaf1,16,17,ant,1\nleaf1,18,18,bee,1\n"
    result = desk.scan(DUMP, plan)
    [finding] = result.report["findings"]
    assert (finding["check"], finding["severity"]) == ("plan.unread", "error")
    assert "port in B" in finding["message"] and "port in C" in finding["message"]
    assert "plan" not in result.report


def test_plan_with_unknown_headings_of_another_fabric_is_an_error(desk):
    [finding] = desk.scan(DUMP, "von,nach\nelm1-1,wren1-1\n").report["findings"]
    assert finding["severity"] == "error" and "nothing in it matches" in finding["message"]


@pytest.mark.parametrize(
    "row, cause",
    [
        ("ant,1,leaf1,top", "'top' is not a port"),
        ("ant,1,leaf1,12/25/2024", "no port fits it"),
        ("\nant,1,,16", "port '16' has no device"),
        ("ant,1,lea", "'lea' has no port"),
        ("ant,,leaf1,", "'ant' has no port"),
        ("#REF!,1,leaf1,16", "a formula in it has failed"),
        ('"ant,1,leaf1,16', "a quote opens here"),
        ("ant,1,leaf1,16,fast", "'fast' is not a speed"),
        ("ant,1,leaf1,16,,1.3E+19", "'1.3E+19' is not a GUID"),
        ("ant,1,leaf1,17\nant,1,leaf1,16", "ant port 1 already has another cable, from plan1:2"),
    ],
    ids=lambda value: value[:20].strip(),
)
def test_bad_row_is_a_finding_and_the_rest_is_checked(desk, row, cause):
    result = desk.scan(DUMP, f"{HEADER},Speed,Start GUID\n{row}\nbee,1,leaf1,19\n")
    alarms = [each for each in result.report["findings"] if each["severity"] != "info"]
    assert [each["check"] for each in alarms] == ["plan.miswired", "plan.unread"]
    assert alarms[1]["message"].startswith(f"plan1:{2 + len(row.splitlines()) - 1}: ")
    assert cause in alarms[1]["message"]


def test_plan_with_unread_rows_is_not_called_whole(desk):
    desk.write("plan", f"ant,1,leaf1,16\n{HEADER}\nbee,1,leaf1,18\n" + "cat,1,leaf1,x\n" * 12)
    run = desk.run("scan", "--from", desk.write("dump", DUMP), "--plan", "plan", "-o", "out")
    text = " ".join(run.stdout.split())
    assert run.returncode == 1
    assert "1 of 1 cable in place, but part of the plan could not be read" in text
    assert "plan:1: it looks like a cable" in text and "3 more parts" in text


def test_an_unread_row_does_not_clear_the_fault_that_it_showed(fabric):
    def scan(row):
        (fabric.dir / "plan.csv").write_text(f"{HEADER}\nnode00001,1,leaf0-0,1\n{row}\n")
        return [check for check, _ in ibvet(fabric, "scan", "--plan", "plan.csv").checks]

    assert "plan.miswired" in scan("node00002,1,leaf0-0,3")
    assert "plan.miswired" in scan("node00002,1,leaf0-0,x")
    assert "plan.miswired" not in scan("node00002,1,leaf0-0,2")


def test_bad_line_of_a_topology_file_is_a_finding(desk):
    result = desk.scan(DUMP, "SW leaf1\n P16 -> HCA ant P1\n P18 -4x-> HCA")
    assert result.finding("plan.unread")["message"].startswith("plan1:3: a cable is written")


@pytest.mark.parametrize(
    "plan, cause",
    [
        (f"{HEADER}\nant,1,leaf1,top\n", "plan1:2: 'top' is not a port"),
        (f"{HEADER}\nant,1,leaf1,16\nbee,1,leaf1,16\n", "plan1:3: leaf1 port 16 already has"),
        (f"{HEADER}\n", "plan1 lists no cable"),
        ("ant,leaf\n", "has no header row"),
        ("SW leaf1\n P16 -3x-> HCA ant P1\n", "plan1:2: the width"),
        (DUMP[: DUMP.rindex("vendid")], "cut short"),
    ],
    ids=lambda value: value[-20:].strip(),
)
def test_plan_without_a_cable_is_refused_with_line_and_cause(desk, plan, cause):
    assert cause in desk.refusal(DUMP, plan)
