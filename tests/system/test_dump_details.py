"""What ibdiagnet's files tell beyond links and counters, and the events that they record."""

import json
import re

from harness import ends_of
from offline import SAMPLES, sample

LEAF, ANT = "MF0;leaf1:MQM9700/U1", "ant mlx5_0"
# Without the sample's counters, firmware and narrow link, which have faults of their own.
SOUND = sample("db_csv").split("START_PM_INFO")[0].replace(",16,19,19,", ",2,19,19,")


def section(name, *rows):
    return "\n".join((f"START_{name}", *rows, f"END_{name}\n"))


def events(name, *rows):
    return section(name, "Scope,NodeGUID,PortGUID,PortNumber,EventName,Summary", *rows)


def chip_at(celsius):
    return section("TEMP_SENSING", "NodeGUID,CurrentTemperature", f"0x100,{celsius}")


BAD_BER = events("WARNINGS_SYMBOL_BER_CHECK", 'PORT,0x100,0x100,1,BER_THRESHOLD_EXCEEDED,"a, b"')


def with_file(desk, kind, text=SOUND):
    return desk.scan(text, options=("--from", desk.write(kind, sample(kind))))


def test_recorded_faults_are_alarms_also_from_the_history(desk):
    result = desk.scan(SOUND + chip_at(112) + BAD_BER)
    assert result.checks == [("phy.ber", "warning"), ("phy.temperature", "warning")]
    assert ends_of(result.alarms[0]) == {(LEAF, 1), (ANT, 1)}
    assert result.alarms[0]["message"] == "ibdiagnet reports BER_THRESHOLD_EXCEEDED: a, b"
    again = desk.run("scan", "--from", "out/ibvet.db", "--format", "json", "-o", "again")
    assert [f["id"] for f in json.loads(again.stdout)["findings"] if f["severity"] != "info"] == [
        f["id"] for f in result.alarms
    ]
    assert desk.scan(SOUND + chip_at(50)).checks == []


def test_harmless_warnings(desk):
    refused = 'NODE,0x100,0x00,0x00,NODE_NO_RESPONSE,"No response for MAD X- status = 4"'
    text = (
        events("WARNINGS_VS_CAPABILITY_GMP", refused)
        + SOUND
        + events("WARNINGS_PORT_HIERARCHY_INFO", "PORT,0x100,0x100,65,PORT_HIERARCHY_MISSING,x")
        + events("WARNINGS_OTHER", refused, "NODE,0xa10,0,0,NODE_NOT_SUPPORT_CAPABILTY,x")
    )
    assert desk.scan(text).status == 0


def test_unknown_events_are_alarms_and_stay_text(desk):
    rows = 'CLUSTER,0x00,0x00,0x00,NEW,"%s\033]0;<b>"', "PORT,0xbad,0xbad,999,ELSEWHERE,x"
    text = SOUND + events("ERRORS_X", *rows)
    result = desk.scan(text + events("WARNINGS_PCI", "PORT,0xa10,0xa11,1,DEGRADATION,slow"))
    assert result.checks == [("dump.event", "error")] * 2 + [("dump.event", "warning")]
    assert ends_of(result.alarms[2]) == {(ANT, 1)}
    assert "%s" in str(result.alarms) and "\033" not in "".join(f["message"] for f in result.alarms)


def test_sections_are_judged_by_our_checks(desk):
    details = (SAMPLES / "db_csv" / "details").read_text().removeprefix(sample("db_csv"))
    result = desk.scan(SOUND + details.split("START_ERRORS_")[0])
    assert {check for check, _ in result.checks} == {
        *("vport.duplicate", "phy.ber", "switch.power", "switch.fan"),
        "pkey.no_full_member",
    }
    heat = {f["check"] for f in result.finding("switch.fan")["related"]}
    assert heat == {"switch.temperature", "phy.temperature"}
    assert "7/2" in desk.run("scan", "--from", "dump", "-o", "text").stdout


def test_an_odd_row_of_details_does_not_refuse_the_dump(desk):
    result = desk.scan(SOUND + chip_at(50).replace("0x100", "0xbad"))
    assert result.checks == [("scan.incomplete", "warning")]


def test_adaptive_routing_settings(desk):
    more = "".join(f'"s{n}",65,2,0x{n}00,0x{n}00,54002,713,1\n' for n in (2, 3))
    rows = "NodeGUID,e,by_sl_en,enable_by_sl_mask", "0x100,1,1,3", "0x200,1,0,0", "0x300,1,1,65535"
    result = desk.scan(SOUND.replace("END_NODES", more + "END_NODES") + section("AR_INFO", *rows))
    message = result.finding("route.adaptive_settings")["message"]
    assert message.endswith("SL mask is 0x3, but 0xffff in 2 other switches")


def test_error_rates_replace_the_event_and_rank_the_cables(desk):
    """Port 2 has too few errors to prove anything, and port 3 is down."""
    (alarm,) = with_file(desk, "net_dump_ext", SOUND + BAD_BER).alarms
    assert alarm["message"] == "symbol bit error rate 3.0e-09 on average (limit 1e-13)"
    assert alarm["related"] == []
    ranked = desk.run("cables", "--from", "dump", "--from", "net_dump_ext", "--format", "json")
    assert re.search(r'"limited_by": ?"(\w+)"', ranked.stdout)[1] == "symbol_ber"


def test_modules(desk):
    """Port 2 shows the light of its twin, and the copper cable has no temperature."""
    hot, dim = with_file(desk, "cables").alarms
    assert (hot["check"], ends_of(hot)) == ("phy.temperature", {(ANT, 1)})
    assert dim["message"] == "lane 2 receives -9.0 dBm, below its module's limit of -6.0 dBm"
    assert ends_of(dim) == {(LEAF, 1), (ANT, 1)}
