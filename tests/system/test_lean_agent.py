"""ibvet-agent: what it needs, and how a probe finds it."""

import re
import shutil
import subprocess

import pytest
from built import IBVET, IBVET_AGENT
from ibvet_sim.traffic.protocol import Decoder

SANITIZERS = {"libasan", "libubsan"}


def run(*argv, **options):
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, **options)


def test_it_needs_only_the_c_library_and_libibverbs():
    needed = re.findall(
        r"\(NEEDED\).*\[(lib[\w.-]+)\.so", run("readelf", "-d", IBVET_AGENT).stdout.decode()
    )
    assert set(needed) - SANITIZERS - {"libm"} == {"libc", "libibverbs"}


@pytest.mark.parametrize("words", [(), ("agent",)])
def test_a_copy_greets_as_ibvet_does(tmp_path, words):
    lean = run(shutil.copy(IBVET_AGENT, tmp_path), *words, check=True)
    ((name, hello),) = Decoder().feed(lean.stdout)
    ((whole_name, whole),) = Decoder().feed(run(IBVET, "agent", check=True).stdout)
    assert (name, hello["op"], hello["version"]) == (whole_name, "hello", whole["version"])
    assert hello["host"].keys() == whole["host"].keys()


def test_usage():
    assert (
        run(IBVET_AGENT, "--version").stdout.split()[1] == run(IBVET, "--version").stdout.split()[1]
    )
    asked, wrong = run(IBVET_AGENT, "--help"), run(IBVET_AGENT, "scan")
    assert (asked.returncode, wrong.returncode, wrong.stdout) == (0, 3, b"")
    assert asked.stdout.startswith(b"Usage: ibvet-agent") and wrong.stderr == asked.stdout


@pytest.mark.parametrize("programs", [[IBVET], [IBVET, IBVET_AGENT]], ids=["alone", "beside"])
def test_a_probe_starts_it_where_it_lies_beside_ibvet_and_otherwise_ibvet(tmp_path, programs):
    copies = [shutil.copy(program, tmp_path) for program in programs]
    (tmp_path / "noting").write_text('echo "$@" >words')
    run(copies[0], "probe", "a1", "--launcher", "sh noting", "-o", "out", cwd=tmp_path)
    assert (tmp_path / "words").read_text().split() == ["a1", copies[-1], "agent"]
