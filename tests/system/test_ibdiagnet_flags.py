"""`ibvet ibdiagnet` takes ibdiagnet's command lines, and guards its folder and the keys."""

import fcntl
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from built import IBVET
from harness import checked, refusal, run_ibvet
from ibdiagnet import BRIEFLY, Diagnosis, diagnose
from ibvet_sim import rail_cluster
from topologies import HOME, LEAF

KEY = "0x7a3c91e5d2b8460f"
MISTAKES = {
    "-f": "ibdiagnet's -f is not supported",
    "--pc --scr": "--scr is not supported",
    "--reset-p-info": "--reset_p_info is not supported",
    "--r_opt=mcast,sl=2": "--r_opt: sl is not supported",
    "--sharp_opt csc": "--sharp_opt: csc is not supported",
    "--rail_validation_opt gpu": "the only option is regex=",
    "--rail_validation_opt regex=(": "'(' is not a regular expression",
    "--pm_p": "could be --pm_pause_time or --pm_per_lane",
    "--pm_puase_time 3": "did you mean '--pm_pause_time'",
    "-pcc": "unknown flag -pcc",
    "--": "unknown flag",
    "--pc=1": "--pc takes no value",
    "-pc now": "argument 4 is neither",
    "-ls": "--ls needs a value",
    "-ls 400": "'400' is not a lane rate",
    "-lw 3x": "'3x' is not a width",
    "-P symbols=1": "unknown counter 'symbols'",
    "-P all=many": "'many' is not",
    "--skip pm,routes": "no stage 'routes'",
    "--skip dup_guid": "did you mean 'dup_guids'",
    "-wt x.top": "did you mean '--write_topo_file'",
    "--max_hops 0": "'0' is not a whole number",
    "--pm_pause_time soon": "'soon' is not a time",
    "-g 0": "'0' is not a port's GUID",
    "-g 0x1234": "no local port has the GUID 0x0000000000001234",
    "-p 2": "not the one that -i and -p name",
    "-imlx5_9": "no usable InfiniBand port",
    "-t missing.topo": "cannot read missing.topo",
    "-w link": "cannot replace link: it is not a plain file",
    "--pc -o notes.txt/out": "cannot write to notes.txt/out",
    f"--mkey={KEY}": "did you mean '--m_key'",
    f"-mkey={KEY}": "unknown flag -mkey",
    f"--m_key{KEY}": "unknown flag --m_key",
    f"-w --m_key={KEY}": "--write_topo_file needs a value",
    f"--m_key 1 {KEY}": "argument 5 is neither",
    f"--am_key={KEY}": "--am_key is not supported",
}
BAD_SCOPES = {
    "version: 2.0\nALL_CAS\n": "line 1: only version 1.0",
    "version: 1.0\n\nleaf0-1\n": "line 3: 'leaf0-1' is not 0xGUID",
    "0x12@1/x\n": "line 1: 'x' is not a port number",
    "0x12@300\n": "line 1: '300' is not a port number",
    "0x12@\n": "line 1: no port follows",
    "version: 1.0\n# nothing yet\n": "names no node",
}


def test_mistakes_are_explained_before_anything_is_sent(start_fabric):
    fabric = start_fabric(sm="none")
    (fabric.dir / "notes.txt").write_text("notes\n")
    (fabric.dir / "link").symlink_to("notes.txt")
    for words, said in MISTAKES.items():
        run = run_ibvet(fabric, "ibdiagnet", "-o", "out", *words.split())
        assert (run.status, run.wire["mads"]) == (3, 0), words
        assert re.fullmatch(r"-E- .*\n", run.out), "a script that counts errors must see one"
        assert said in run.err and KEY[2:] not in run.err, words
    assert not list(fabric.dir.glob("out/*"))


def test_reports_that_cannot_be_made_are_named_and_the_rest_runs(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 3)
    run = diagnose(fabric, "-sc", "--sharp", "--smdb", "x", "-P", "all=1", "--rail_validation")
    rails = "Rail Optimized Topology Validation"
    assert run.alarms == {"Port Counters": (0, 1), "Reports Left Out": (3, 0), rails: (1, 0)}
    assert re.findall(r"(?m)^-W- (--\w+): ibvet does not", run.out) == ["--sc", "--sharp", "--smdb"]
    assert re.search(rf"(?m)^-I- {rails} .* Not checked$", run.out), "this tree has no rails"
    assert run.wire["sets"] == 0


def test_rail_validation_and_a_low_spec_on_a_rail_cluster(start_fabric):
    cluster = rail_cluster(groups=1, hosts=6, rails=3)
    cluster.cut("gpu02 mlx5_1", 1)
    cluster.connect("gpu02 mlx5_1", 1, "leaf0-2", 30, "4xNDR")
    cluster.train_low("gpu03 mlx5_0", 1, "HDR")
    fabric = start_fabric(cluster)
    slow, rails = {"Speed / Width checks": (0, 1)}, "Rail Optimized Topology Validation"
    run = diagnose(fabric, "--rail_validation", "-ls", "25", "-lw", "4x")
    assert run.alarms == {**slow, rails: (1, 0)}
    assert re.search(r"-W- Link: .*gpu02.* is mlx5_1, .* have mlx5_2 there", run.out)
    run = diagnose(fabric, "--rail_validation_opt", "regex='gpu0[34]'", "-ls", "50")
    assert run.alarms == slow and run.summary[rails] == (0, 0)


def test_bad_scope_files(fabric):
    for text, said in BAD_SCOPES.items():
        (fabric.dir / "scope").write_text(text)
        message = refusal(fabric, "ibdiagnet", "-o", "out", "--pc", "--scope", "scope")
        assert said in message and "--scope: scope" in message


def test_spellings_of_one_flag(fabric):
    fabric.set_counter(LEAF, 5, "symbol_errors", 3)
    for words in ("-P all=1", "--P all=1", "-Pall=1", "-counter=all=1", "--count all", "-P all=0"):
        assert diagnose(fabric, *words.split()).alarms == {"Port Counters": (0, 1)}, words


def test_choice_of_the_local_port(fabric):
    guid = fabric.topology[HOME].port_guid(1)
    for words in ("-i ibsim0 -p 1", "--device=ibsim0 -p1", f"-g {guid:#x}"):
        assert diagnose(fabric, *words.split(), "--skip", "all").alarms == {}


def test_help_and_manual_have_the_same_flags(fabric):
    run = run_ibvet(fabric, "ibdiagnet", "-h")
    assert (run.status, run.wire["mads"]) == (0, 0)
    page = (Path(__file__).parents[2] / "man" / "ibvet-ibdiagnet.1").read_text()
    table = " ".join(re.findall(r"(?m)^\.It Fl (.*) Ta ", page.split(".Ss ")[0]))
    assert re.findall(r"(?m)^  (?:-\w, )?--(\w+)", run.out) == re.findall(r"-(\w+)", table)
    assert re.search(r"(?m)^  ibdiagnet ", run_ibvet(fabric, "--help").out)
    assert run_ibvet(fabric, "ibdiagnet", "-V").out.startswith("ibvet ")


def test_link_named_ibdiagnet(fabric):
    link = fabric.dir / "ibdiagnet"
    link.symlink_to(IBVET)
    run = checked(fabric.run(link, "--output", "out", *BRIEFLY))
    assert run.status == 0 and "This is ibvet" in run.out
    assert f"Running command:   {link} --output out" in run.out


@pytest.mark.parametrize("words", [("--m_key", KEY), (f"-m_key={KEY}",)])
def test_key_reaches_no_file(fabric, words):
    fabric.protect(int(KEY, 16))
    result = diagnose(fabric, *words, "--aguid")
    assert result.alarms == {} and len(result.sections["LINKS"]) == 32
    for text in (result.out, *map(result.text, result.suffixes)):
        assert KEY[2:] not in text.lower() and str(int(KEY, 16)) not in text
    assert {row["MKey"] for row in result.sections["PORTS"]} == {"N/A"}
    assert result.sections["SM_INFO"][0]["Sm_Key"] == "N/A"


def test_key_files(fabric):
    fabric.protect(folder=fabric.dir / "keys")
    assert diagnose(fabric, "--m_key_files", "keys").alarms == {}


def test_name_map_from_flag_and_environment(fabric):
    (fabric.dir / "map").write_text(f'{fabric.topology[LEAF].guid:#x} "rack7"\n')
    assert "Port Name=rack7/U1/P5" in diagnose(fabric, "-m", "map").text("pm")
    env = {"IBUTILS_NODE_NAME_MAP_FILE_PATH": "map"}
    assert "Node Name=rack7/U1" in diagnose(fabric, env=env).text("nodes_info")


def in_own_var_tmp(fabric, *flags):
    """Runs with the fabric's folder var mounted as /var/tmp, for this process alone."""
    unshare = ("unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0))
    if fabric.dir.is_relative_to("/var/tmp") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    (fabric.dir / "var").mkdir(exist_ok=True)
    script = 'mount --bind var /var/tmp && exec "$@"'
    return checked(fabric.run(*unshare, "sh", "-c", script, "sh", IBVET, "ibdiagnet", *flags))


def test_topology_into_the_default_folder_that_the_run_makes(fabric):
    run = in_own_var_tmp(fabric, "-w", "/var/tmp/ibdiagnet2/topology.top")
    result = Diagnosis(run.out, run.wire, fabric.dir / "var" / "ibdiagnet2")
    assert (run.status, result.alarms) == (0, {})
    assert (result.folder / "topology.top").read_text() == run_ibvet(fabric, "topology").out
    assert ": /var/tmp/ibdiagnet2/ibdiagnet2.db_csv\n" in run.out


@pytest.mark.parametrize(
    "words", ["", "-o /var/tmp//ibdiagnet2/", "-o out -w /var/tmp/ibdiagnet2/topology.top"]
)
def test_default_folder_that_is_a_link(fabric, words):
    (fabric.dir / "var" / "elsewhere").mkdir(parents=True)
    (fabric.dir / "var" / "ibdiagnet2").symlink_to("elsewhere")
    run = in_own_var_tmp(fabric, "-pc", *words.split())
    assert (run.status, run.wire["mads"]) == (3, 0) and "is a link" in run.err
    assert not list((fabric.dir / "var" / "elsewhere").iterdir())


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_default_folder_of_someone_else(fabric):
    folder = fabric.dir / "var" / "ibdiagnet2"
    folder.mkdir(parents=True)
    os.chown(folder, 12345, 12345)
    run = in_own_var_tmp(fabric)
    assert run.status == 3 and "belongs to someone else" in run.err
    assert not list(folder.iterdir())


def test_failed_write_leaves_the_old_files(fabric):
    result = diagnose(fabric)
    before = {suffix: result.text(suffix) for suffix in result.suffixes}
    limit = len(before["pm"]) - 100
    run = checked(fabric.run("prlimit", f"--fsize={limit}", IBVET, "ibdiagnet", "-o", "out"))
    assert run.status == 3 and "cannot write out/ibdiagnet2.pm" in run.err
    assert {suffix: result.text(suffix) for suffix in result.suffixes} == before


def test_locked_folder_is_waited_for(fabric):
    folder = fabric.dir / "out"
    folder.mkdir()
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ended, patient = (fabric.start(IBVET, "ibdiagnet", "-o", "out", *BRIEFLY) for _ in range(2))
        for run in (ended, patient):
            run.wait_until(lambda process: "to unlock out" in process.err)
        ended.send_signal(signal.SIGTERM)
        assert checked(ended.wait()).status == 3 and "keeps it locked" in ended.err
        assert not list(folder.iterdir())
    finally:
        os.close(lock)
    assert checked(patient.wait()).status == 0 and (folder / "ibdiagnet2.db_csv").exists()


def test_files_are_written_when_nobody_reads_the_screen(fabric):
    script = 'mkfifo screen && exec 3<>screen >screen 3<&- && exec "$@"'
    run = checked(fabric.run("sh", "-c", script, "sh", IBVET, "ibdiagnet", "-o", "out", *BRIEFLY))
    assert run.status == 3 and "cannot write the output: Broken pipe" in run.err
    assert "\nSummary\n" in (fabric.dir / "out" / "ibdiagnet2.log").read_text()
