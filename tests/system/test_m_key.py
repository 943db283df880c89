"""Fabrics that demand an M_Key."""

from pathlib import Path

import pytest
from harness import IMPATIENT, ends_of, ibvet, refusal, run_ibvet, start_ibvet
from topologies import HOST, LEAF

KEY = 0x7A3C91E5D2B8460F


def assert_whole(result):
    assert (result.status, result.report["coverage"]["complete"]) == (0, True)
    assert result.report["fabric"]["links"] == 32
    assert result.report["subnet_managers"][0]["state"] == "master"


def assert_no_keys(data, keys):
    for key in keys:
        signed = key - 2**64 * (key >> 63)
        for text in (f"{key:x}", f"{key:X}", str(key), str(signed)):
            assert text.encode() not in data
        for order in ("big", "little"):
            assert key.to_bytes(8, order) not in data


@pytest.mark.parametrize("options", [("-y", hex(KEY)), (f"--m-key={KEY}",)], ids=["hex", "decimal"])
def test_one_key_for_the_fabric(fabric, options):
    fabric.protect(KEY)
    assert_whole(ibvet(fabric, "scan", *options))


@pytest.mark.parametrize("path", ["keys/guid2mkey", "keys"])
def test_a_key_for_each_port(fabric, path):
    fabric.protect(folder=fabric.dir / "keys")
    assert_whole(ibvet(fabric, "scan", "--m-key-file", path))


def test_file_with_one_key_needs_no_neighbors(fabric):
    fabric.protect(KEY, fabric.dir / "keys")
    (fabric.dir / "keys" / "neighbors").unlink()
    assert_whole(ibvet(fabric, "scan", "--m-key-file", "keys"))


@pytest.mark.parametrize("options", [(), ("-y", hex(KEY + 1))], ids=["no key", "wrong key"])
def test_silence_suggests_a_key(fabric, options):
    fabric.protect(KEY)
    message = refusal(fabric, "scan", *options, *IMPATIENT)
    assert "M_Key" in message and "-y" in message and "--keys" in message
    assert_no_keys(message.encode(), [KEY + 1])


def test_one_stale_key_in_the_file(fabric):
    keys = fabric.protect(folder=fabric.dir / "keys")
    path, stale = fabric.dir / "keys" / "guid2mkey", keys[fabric.topology[HOST].port_guid(1)]
    path.write_text(path.read_text().replace(f"{stale:#018x}", hex(KEY)))
    [alarm] = ibvet(fabric, "scan", "--m-key-file", "keys", *IMPATIENT).alarms
    assert (alarm["check"], ends_of(alarm)) == ("node.unreachable", {(LEAF, 2)})
    assert "M_Key" in alarm["action"]


@pytest.mark.parametrize(
    "key, options", [(KEY, ("-y", hex(KEY))), (None, ("--m-key-file", "keys"))], ids=["-y", "file"]
)
def test_key_is_in_no_output_and_no_file(fabric, key, options):
    keys = set(fabric.protect(key, fabric.dir / "keys").values())
    for command in ("scan", "soak --duration 50ms", "clear", "sm", "topology", f"show {LEAF}:5"):
        for form in ((), ("--format", "json")):
            run = run_ibvet(fabric, *command.split(), *form, *options, "-o", "out")
            assert run.status == 0, run.err
            assert_no_keys((run.out + run.err).encode(), keys)
    for path in (fabric.dir / "out").iterdir():
        assert_no_keys(path.read_bytes(), keys)


def test_key_leaves_the_process_list(fabric):
    fabric.protect(KEY)
    process = start_ibvet(fabric, "soak", "--duration", "1h", "-y", hex(KEY))
    process.wait_until(lambda process: "watching" in process.err)
    arguments = Path(f"/proc/{process.pid}/cmdline").read_bytes()
    assert b"soak" in arguments
    assert_no_keys(arguments, [KEY])


@pytest.mark.parametrize(
    "words",
    ["scan -y {}z", "scan --mkey={}", "scan -Y{}", "-y{} scan", "explain -y {}", "scan --m-ke={}"],
)
def test_mistyped_option_does_not_repeat_the_key(fabric, words):
    assert_no_keys(refusal(fabric, *words.format(hex(KEY)).split()).encode(), [KEY])


def test_bad_key_file_is_not_quoted(fabric):
    (fabric.dir / "guid2mkey").write_text(f"0x1 0x2\nguid {KEY:#x}\n")
    message = refusal(fabric, "scan", "--m-key-file", "guid2mkey")
    assert "guid2mkey" in message and "line 2" in message
    assert_no_keys(message.encode(), [KEY])
