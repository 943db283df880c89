"""Agents start through a real sshd, which runs inside the guest, and do not stay."""

import pytest
from built import IBVET
from guest import AWAIT_TRAFFIC, probe_command

pytestmark = pytest.mark.verbs

NODES = ("node1/rxe1", "node2/rxe2")
BRIEF = ("--test", "write_bw", "--duration", "50ms")
# The mounts hide this machine's own accounts, keys and settings. Each port takes only its own key.
START_SSHD = """
for folder in /etc/ssh /run; do mount -t tmpfs none $folder; done
sed 's|^root:.*|root:x:0:0::/run:/bin/sh|' /etc/passwd >/run/passwd
echo 'root:*:20000::::::' >/run/shadow
for file in passwd shadow; do mount --bind /run/$file /etc/$file; done
mkdir /run/sshd
cd /etc/ssh
for key in host 22 2222; do ssh-keygen -q -t ed25519 -N '' -f $key; done
echo "* $(<host.pub)" >ssh_known_hosts
printf '%s\n' 'IdentityFile /etc/ssh/22' 'KexAlgorithms curve25519-sha256' >ssh_config
for port in 22 2222; do
    /usr/sbin/sshd -f /dev/null -p $port -h /etc/ssh/host -E /run/sshd-$port.log \
        -o AuthorizedKeysFile=/etc/ssh/$port.pub -o StrictModes=no
done
"""
COUNT_AGENTS = "count_agents() { pgrep --count --full '^[^ ]*/ibvet-agent agent$' || true; }"


@pytest.fixture(scope="module", autouse=True)
def sshd(booted_guest):
    booted_guest.shell(START_SSHD)


def logins(guest, port):
    return guest.shell(f"cat /run/sshd-{port}.log").count("Accepted publickey")


@pytest.mark.parametrize(
    "port, options",
    [(22, ()), (2222, ("--launcher", "ssh -p 2222 -i /etc/ssh/2222", "--agent-path", IBVET))],
)
def test_launch_by_ssh(guest, port, options):
    before = logins(guest, port)
    result = guest.probe(*NODES, *BRIEF, *options)
    assert result.status == 0, result.alarms
    rows = result.report["measurements"]
    assert {row["from"] for row in rows if row["gbps"] > 0} == set(NODES)
    assert logins(guest, port) == before + 2


def test_agents_go_when_the_controller_is_killed(guest):
    guest.shape(10, 1, 2)
    script = f"""
        {COUNT_AGENTS}
        {probe_command(*NODES, "--test", "write_bw", "--duration", "500s")} &
        {AWAIT_TRAFFIC}
        count_agents
        kill -KILL $!
        for _ in $(seq 60); do (($(count_agents))) || break; sleep 0.5; done
        count_agents
        rdma resource show qp | grep -c 'type RC' || true
    """
    assert guest.shell(script).split() == ["2", "0", "0"]
