"""Cabling plans as people type them and spreadsheets save them."""

import pytest
from ibvet_sim import Kind, Topology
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
    "full width": f"{HEADER}\nａｎｔ,1,ｌｅａｆ１,17\nbee,1,leaf1,18\n",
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


@pytest.mark.parametrize(
    "plan, cause",
    [
        (f"{HEADER}\nant,1,leaf1,17-Jan\n", "plan1:2: '17-Jan' is not a port"),
        (f"{HEADER}\nant,1,leaf1,1/17/2024\n", "plan1:2: '1/17/2024' is not a port"),
        (f"{HEADER}\nant,1,leaf1,16\nbee,1,,18\n", "plan1:3: port '18' has no device"),
        (f"{HEADER}\nant,1,leaf1,16\nbee,1,lea", "plan1:3: 'lea' has no port"),
        (f'{HEADER}\n"ant,1,leaf1,16\n', "plan1:2: a quote opens here"),
        (f"{HEADER},Speed\nant,1,leaf1,16,fast\n", "plan1:2: 'fast' is not a speed"),
        (f"{HEADER},Start GUID\nant,1,leaf1,16,1.3E+19\n", "plan1:2: '1.3E+19' is not a GUID"),
        (f"{HEADER}\nant,1,leaf1,16\nbee,1,leaf1,16\n", "plan1:3: leaf1 port 16 already has"),
        (f"{HEADER}\n", "plan1 lists no cable"),
        ("ant,1,leaf1,16\n", "has no header row"),
        ("SW leaf1\n P16 -> HCA ant P1\n P18 -4x-> HCA", "plan1:3: a cable is written"),
        ("SW leaf1\n P16 -3x-> HCA ant P1\n", "plan1:2: the width"),
        (DUMP[: DUMP.rindex("vendid")], "cut short"),
    ],
    ids=lambda value: value[-20:].strip(),
)
def test_doubtful_plan_is_refused_with_line_and_cause(desk, plan, cause):
    assert cause in desk.refusal(DUMP, plan)
