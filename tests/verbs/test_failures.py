"""What goes wrong in a real test is named, with its cure."""

import errno

import pytest
from built import IBVET
from guest import AWAIT_TRAFFIC, endpoints, probe_command

pytestmark = pytest.mark.verbs

PAIR = endpoints(1, 2)
BRIEF = ("--test", "write_bw", "--duration", "50ms")
AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"


def failure(result):
    errors = [finding for finding in result.alarms if finding["severity"] == "error"]
    assert result.status == 2 and {finding["check"] for finding in errors} == {"probe.failed"}
    return errors[0]


def as_nobody(limits, *args):
    """Root may lock any amount. The build's folder may be closed to others."""
    command = probe_command(*args).replace(str(IBVET), "/dev/shm/ibvet", 1)
    return f"cp {IBVET} /dev/shm/ibvet; cd /; prlimit --memlock={limits} {AS_NOBODY} {command}"


def with_altered_address(guest, substitution, *args):
    """Probes through a launcher that edits the address which each end gets of the other."""
    launcher = guest.folder / "altering"
    launcher.write_text(f"sed -u -E '{substitution}' | \"$2\" agent\n")
    return guest.probe(*PAIR, "--duration", "50ms", "--launcher", f"sh {launcher}", *args)


def test_a_cable_cut_in_mid_run(guest):
    guest.shape(10, 1, 2)
    probe = probe_command(*PAIR, "--test", "write_bw", "--duration", "60s")
    cut = "trap 'ip link set sw2 master sw' EXIT; ip link set sw2 nomaster"
    found = failure(guest.report(f"{probe} &{AWAIT_TRAFFIC}{cut}; wait $!"))
    assert "retries exceeded" in found["message"] and "cables" in found["action"]
    assert {end["description"] for end in found["ends"]} == set(PAIR)


def test_the_memlock_limit(guest):
    found = failure(guest.report(as_nobody(65536, *PAIR, *BRIEF, "--size", "1M")))
    assert (found["evidence"]["call"], found["evidence"]["errno"]) == ("ibv_reg_mr", errno.ENOMEM)
    assert "1,048,576 bytes" in found["message"] and "allows 64 KiB" in found["message"]
    assert "memlock unlimited" in found["action"]


def test_a_soft_memlock_limit_is_raised_and_memory_is_given_back(guest):
    """The hard limit has room for the two ends of one test, but not for a third."""
    limits = f"65536:{5 << 19}"
    result = guest.report(as_nobody(limits, *PAIR, *BRIEF, "--size", "1000000,1100000"))
    assert [row["status"] for row in result.report["measurements"]] == ["ok"] * 4, result.alarms


@pytest.mark.parametrize(
    "options, words",
    [
        (("--pkey", "0x8012"), "has no P_Key 0x0012 or 0x8012"),
        (("--roce-version", 1), "has no RoCE v1 GID"),
    ],
)
def test_a_port_lacks_what_was_asked_for(guest, options, words):
    assert words in failure(guest.probe(*PAIR, *BRIEF, *options))["message"]


@pytest.mark.parametrize("test", ["write_bw", "send_lat"])
def test_another_payload_than_the_expected_one_is_noticed(guest, test):
    other_seed = r's/"peer":"[0-9a-f]+/"peer":"1/'
    found = failure(with_altered_address(guest, other_seed, "--test", test, "--size", 100))
    assert "the payload arrived changed" in found["message"]


def test_a_remote_access_error(guest):
    other_key = r's/("peer":"[0-9a-f]+):[0-9a-f]+/\1:1/'
    found = failure(with_altered_address(guest, other_key, "--test", "read_bw"))
    assert "remote access error" in found["message"]


def in_container(script):
    """Runs the script where /dev/infiniband has only the files of rxe2 and rxe5."""
    given = "grep -lx -e rxe2 -e rxe5 /sys/class/infiniband_verbs/*/ibdev | cut -d/ -f5"
    return f"""unshare --mount bash -e <<'END'
        mkdir -p /dev/shm/given
        for name in $({given}); do cp -a /dev/infiniband/$name /dev/shm/given; done
        mount -t tmpfs none /dev/infiniband
        cp -a /dev/shm/given/* /dev/infiniband
        {script}\nEND"""


def test_a_container_is_probed_on_the_devices_that_it_was_given(guest):
    result = guest.report(in_container(probe_command("localhost", *BRIEF, "--retests", 0)))
    assert {row["from"] for row in result.report["measurements"]} == set(endpoints(2, 5))
    assert not {"host.port", "probe.failed"} & set(dict(result.checks))


def test_devices_that_a_user_cannot_open(guest):
    result = guest.report(
        f"""cp {IBVET} /dev/shm/ibvet; cd /dev/infiniband
        trap 'mv gone uverbs0; chmod 666 uverbs*' EXIT
        mv uverbs0 gone; chmod 600 uverbs1
        {AS_NOBODY} /dev/shm/ibvet host --format json"""
    )
    access = [port["access"] for port in result.report["host"]["ports"]]
    assert (result.status, access) == (2, ["no_file", "denied"] + ["ok"] * 4)
