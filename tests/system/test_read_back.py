"""Every alarm of `ibvet ibdiagnet` is an alarm again when its files are read back."""

import json
import re
import shlex
import subprocess

import pytest
from built import IBVET, IBVET_SIM
from harness import DEFECT, TIMEOUT
from ibdiagnet import BRIEFLY, IMPATIENTLY, Diagnosis

# The simulator's arguments, and the checks that the files must show.
FABRICS = {
    "parts": (
        """rails --adaptive all --sharp --trained-low leaf0-1:9 1x --capped leaf0-2:3 EDR
        --rising leaf0-3:2 symbol_errors=5000 --firmware 'gpu02 mlx5_1' 28.1.1
        --ber leaf0-4:1 symbol 2e-11 --rx-power leaf0-5:10 2 -20 --chip-temperature spine1 112
        --module-temperature leaf0-6:5 90 --fan leaf1-1 2 stopped --psu leaf1-2 1 dead
        --air-temperature leaf1-3 70 --congestion-control leaf1-4 off --no-sharp leaf1-5
        --vport 'gpu03 mlx5_3:1' 1 0 shared --group-drop leaf1-6:9 --adaptive-sls spine2 0x3
        --unplug 'gpu07 mlx5_7:1'""",
        """link.width counter.rising node.firmware phy.ber phy.optical_power phy.temperature
        switch.fan switch.power switch.temperature congestion.settings vport.incomplete
        route.ungrouped_uplink route.adaptive_settings shape.missing_rail sharp.missing""",
    ),
    "routes": (
        """tiny --sm once --unplug leaf0-1:5 --duplicate-lid node00003:1 node00009:1
        --stuck-init node00014:1 --dead node00016""",
        "sm.none route.dead_end id.duplicate_lid link.state node.unreachable",
    ),
    "clones": ("tiny --sm once --clone-guid node00006 node00011", "id.duplicate_guid"),
    "planes": ("xdr --unplug 'gpu03 mlx5_2:3'", "plane.missing"),
}


def run(folder, *argv):
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT)
    assert not DEFECT.search(done.stderr), done.stderr
    return done


def with_symptoms(findings):
    for finding in findings:
        if finding["severity"] != "info":
            yield finding
        yield from with_symptoms(finding["related"])


@pytest.mark.parametrize("name", FABRICS)
def test_alarms_come_back(tmp_path, name):
    arguments, checks = FABRICS[name]
    flags = "-o", "out", "-r", "--get_phy_info", "--get_cable_info", *BRIEFLY, *IMPATIENTLY
    live = run(tmp_path, IBVET_SIM, *shlex.split(arguments), "--", IBVET, "ibdiagnet", *flags)
    assert live.returncode == 0, live.stderr
    events = [
        row
        for section, rows in Diagnosis(live.stdout, {}, tmp_path / "out").sections.items()
        for row in rows
        if re.match("ERRORS_|WARNINGS_", section)
    ]
    for index, source in enumerate(("out/ibdiagnet2.db_csv", "out")):
        back = run(tmp_path, IBVET, "scan", "--from", source, "--format=json", "-o", f"{index}")
        assert back.returncode == 2, back.stderr
        alarms = list(with_symptoms(json.loads(back.stdout)["findings"]))
        found = {alarm["check"] for alarm in alarms}
        assert set(checks.split()) <= found and "scan.incomplete" not in found
        nodes = {end["guid"] for alarm in alarms for end in alarm["ends"]}
        assert [row for row in events if row["NodeGUID"] not in {*nodes, "0x00"}] == []
        for check in "phy.ber", "phy.optical_power", "switch.fan", "link.width":
            assert name != "parts" or [alarm["check"] for alarm in alarms].count(check) == 1
