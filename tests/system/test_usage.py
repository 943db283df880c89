"""Help, mistakes on the command line, and the options that set the pace."""

import re

import pytest
from harness import ibvet, refusal, run_ibvet

COMMANDS = ("scan", "soak", "clear", "sm", "topology", "show", "explain")
MISTAKES = {
    "scna": "did you mean 'scan'",
    "-t 100 scan": "the command comes before the options",
    "scan leaf0-1": "unexpected argument 'leaf0-1'",
    "show a b": "unexpected argument 'b'",
    "scan --sped NDR": "did you mean '--speed'",
    "scan --thresh all=1": "did you mean '--threshold'",
    "scan --speed": "--speed needs a value",
    "scan --all=yes": "--all takes no value",
    "scan --clear": "does not take --clear",
    "clear --from ibvet.db": "does not take --from",
    "scan --speed 100": "could be a lane's or the link's",
    "scan --speed fast": "HDR, NDR or XDR",
    "scan --lane-rate 400": "'400' is not a lane rate",
    "scan --width 3x": "'3x' is not a width",
    "scan --threshold symbol_errors": "COUNTER=N",
    "scan --threshold symbols=1": "unknown counter 'symbols'",
    "scan --threshold all=0": "1 or more",
    "scan --threshold xmit_bytes=1": "counts traffic",
    "scan --format top": "text|json|csv",
    "scan -t 0": "-t: '0' is not a whole number from 1",
    "scan -t 1s": "-t: '1s'",
    "scan --smp-window 0": "--smp-window: '0'",
    "scan --retries -1": "--retries: '-1'",
    "scan -P 255": "-P: '255'",
    "scan --rules absent": "absent",
    "scan --node-name-map absent": "absent",
    "scan --m-key-file absent": "absent",
    "scan --from absent": "absent",
    "scan --from notes.txt": "notes.txt",
    "scan --from notes.txt --interval 1s": "needs the live fabric",
    "soak": "--duration 30m",
    "soak --clear": "--duration 30m",
    "soak --clear --duration 0": "'0' is not a time",
    "soak --clear --duration 5parsecs": "'5parsecs' is not a time",
}


@pytest.mark.parametrize("words, said", MISTAKES.items(), ids=MISTAKES)
def test_mistake_is_explained_in_a_line_before_anything_is_sent(start_fabric, words, said):
    fabric = start_fabric(sm="none")
    (fabric.dir / "notes.txt").write_text("not a fabric\n")
    run = run_ibvet(fabric, *words.split())
    assert (run.status, run.out, run.wire["mads"]) == (3, "", 0)
    assert re.fullmatch(r"ibvet: .*\n", run.err) and said in run.err
    assert not (fabric.dir / "state").exists()


def test_message_does_not_pass_on_escapes(fabric):
    assert r"'\x1b[2J'" in refusal(fabric, "show", "\x1b[2J")


def test_usage(fabric):
    asked, bare = run_ibvet(fabric, "--help"), run_ibvet(fabric)
    assert (asked.status, bare.status, bare.out, bare.err) == (0, 3, "", asked.out)
    assert set(COMMANDS) <= set(re.findall(r"(?m)^  (\w+) ", asked.out))
    assert re.fullmatch(r"ibvet \d+\.\d+\.\d+\n", run_ibvet(fabric, "--version").out)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(fabric, command):
    run = run_ibvet(fabric, command, "--help")
    assert (run.status, run.err, run.wire["mads"]) == (0, "", 0)
    assert run.out.startswith(f"Usage: ibvet {command} ")
    assert f"Examples:\n  ibvet {command}" in run.out


class TestPace:
    """Replies take a while here, so that the windows fill."""

    @pytest.fixture
    def fabric(self, start_fabric):
        return start_fabric(rtt_us=2000)

    @pytest.mark.parametrize("options, peak", [((), 8), (("--smp-window", 2), 2)])
    def test_smp_window(self, fabric, options, peak):
        result = ibvet(fabric, "scan", "--cable-test", 0, *options)
        assert (result.status, result.wire["peak_smp"]) == (0, peak)

    def test_gmp_window(self, fabric):
        assert 8 < ibvet(fabric, "scan", "--cable-test", 0).wire["peak"] <= 8 + 128
        narrow = ibvet(fabric, "scan", "--cable-test", 0, "--smp-window", 1, "--gmp-window", 3)
        assert narrow.status == 0 and narrow.wire["peak"] in (3, 4)

    def test_device_window(self, fabric):
        """Of the 24 devices, each gets one query of each kind."""
        wire = ibvet(
            fabric, "scan", "--device-window", 1, "--smp-window", 1, "--cable-test", 0
        ).wire
        assert wire["peak"] <= 24 + 1

    def test_deadline(self, fabric):
        result = ibvet(fabric, "scan", "--deadline", "100ms", "--smp-window", 1)
        assert result.status in (1, 2) and not result.report["coverage"]["complete"]
        assert result.finding("scan.incomplete")


def test_timeout(fabric):
    """One query is lost. With the long timeout, the deadline comes before the second try."""
    patient = ibvet(fabric, "scan", "-t", 60000, "--deadline", "1s", lose_mad=20)
    assert not patient.report["coverage"]["complete"]
    assert ibvet(fabric, "scan", "-t", 100, "--deadline", "1m", lose_mad=20).status == 0


def test_retries(fabric):
    fabric.protect()  # nothing answers without the keys
    once, often = (
        run_ibvet(fabric, "topology", "-t", 10, "--retries", retries).wire["mads"]
        for retries in (0, 4)
    )
    assert often == 5 * once > 0
