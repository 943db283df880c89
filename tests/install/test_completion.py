"""contrib/ibvet.bash, in an interactive bash that gets keystrokes."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from built import IBVET

ROOT = Path(__file__).parents[2]
TAB, INSERT_ALL, TO_START = "\t", "\x1b*", "\x01"


@pytest.fixture
def typed(tmp_path):
    """The words on the command line after these keys."""
    (tmp_path / "my plan.csv").touch()
    (tmp_path / "more").mkdir()

    def press(keys):
        run = subprocess.run(
            ["bash", "--norc", "-i"],
            input=f"source '{ROOT}/contrib/ibvet.bash'\n{keys}{TO_START}printf '%s\\n' \n",
            env={
                "PATH": f"{IBVET.parent}:/usr/bin:/bin",
                "HOME": str(tmp_path),
                "HISTFILE": "",
                "INPUTRC": "/dev/null",
            },
            cwd=tmp_path,
            start_new_session=True,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert "ibvet:" not in run.stderr
        assert sorted(path.name for path in tmp_path.iterdir()) == ["more", "my plan.csv"]
        return run.stdout.splitlines()

    return press


def offered(typed, line):
    finished = line.count(" ")
    return set(typed(line + INSERT_ALL)[finished:])


def output(*args):
    return subprocess.check_output([IBVET, *args], text=True)


def test_every_command_and_its_options(typed):
    commands = offered(typed, "ibvet ")
    listed = [line.split()[0] for line in output("--help").splitlines() if line.startswith("  ")]
    assert commands == {word for word in listed if word != "ibvet"} > {"scan", "ibdiagnet"}
    for command in commands:
        lines = [line for line in output(command, "--help").splitlines() if line.startswith("  -")]
        options = {name for line in lines for name in re.findall(r"-[-\w]+", line.split("  ")[1])}
        assert offered(typed, f"ibvet {command} -") >= options > {"-h"}


def test_every_check(typed):
    checks = json.loads(output("explain", "--format", "json"))["checks"]
    assert offered(typed, "ibvet explain ") == {check["check"] for check in checks}


@pytest.mark.parametrize(
    "line, words",
    [
        ("ibvet scan --format ", "text json csv hostlist"),
        ("ibvet watch --format ", "text json"),
        ("ibvet scan --speed ", "SDR DDR QDR FDR10 FDR EDR HDR NDR XDR"),
        ("ibvet scan --width ", "1x 2x 4x 8x 12x"),
        ("ibvet probe --pattern ", "all quick ring"),
        ("ibvet port --yes -C mlx5_0 ", "list disable enable reset speed"),
        ("ibvet sm --m-", "--m-key --m-key-file"),
    ],
)
def test_fixed_sets(typed, line, words):
    assert offered(typed, line) == set(words.split())


@pytest.mark.parametrize(
    "line, last_word",
    [
        ("ibvet help topo", "topology"),
        ("ibvet topology --format=sl", "--format=slurm"),
        ("ibvet probe --test read_bw,send_l", "read_bw,send_lat"),
        ("ibvet soak --rules ac", "acceptance"),
        ("ibvet explain --format=json link.wid", "link.width"),
        ("ibvet scan --plan my", "my plan.csv"),
        ("ibvet diff more my", "my plan.csv"),
        ("ibvet scan -o m", "more/"),
        # Nothing fits these.
        ("ibvet sm --phy-", "--phy-"),
        ("ibvet port disable e", "e"),
        ("ibvet scan --retries my", "my"),
        ("ibvet nonsense --form", "--form"),
    ],
)
def test_tab(typed, line, last_word):
    assert typed(line + TAB)[-1] == last_word
