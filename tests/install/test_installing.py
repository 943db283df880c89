"""The last commit is cloned, built, installed and packaged. Nothing is installed on the machine."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ends_of
from manual import links_of

ROOT = Path(__file__).parents[2]
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
SIM_FILES = re.compile(r"ibvet[-_]sim")


def output(*argv, **options):
    run = subprocess.run(argv, capture_output=True, text=True, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Holds the packages and the prefix 'installed'. The clone and its build are gone."""
    folder = tmp_path_factory.mktemp("made")
    clone = folder / "clone"
    build = clone / "build"
    output("git", "clone", ROOT.as_uri(), clone)
    # The build type None does not optimise, which is quickest.
    options = "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", "-DBUILD_TESTING=OFF"
    output("cmake", "-S", clone, "-B", build, *options)
    output("cmake", "--build", build, "--parallel", "2")
    output("cmake", "--install", build, "--prefix", folder / "installed", umask=0o022)
    output("cpack", cwd=build, umask=0o077)
    for package in *build.glob("*.deb"), *build.glob("*.rpm"):
        shutil.move(package, folder)
    assert output("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    return folder


def deb(made, name):
    [package] = made.glob(f"{name}_*.deb")
    return package


def rpm_says(made, name, question):
    [package] = made.glob(f"{name}-[0-9]*.rpm")
    return output("rpm", "--dbpath", made / "rpmdb", "-qp", question, package).splitlines()


def related(package, *fields):
    text = ",".join(output("dpkg-deb", "--field", package, field) for field in fields)
    return {entry.split()[0] for entry in text.split(",") if entry.strip()}


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def public():
    """A folder that any user can enter, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(params=["cmake", "deb"])
def prefix(request, made, public):
    """Not where it was meant to be."""
    if request.param == "cmake":
        return shutil.copytree(made / "installed", public / "moved here", symlinks=True)
    for name in "ibvet", "ibvet-sim":
        output("dpkg-deb", "--extract", deb(made, name), public)
    return public / "usr"


@pytest.mark.parametrize("user", [{}, NOBODY], ids=["oneself", "nobody"])
def test_a_scan_finds_planted_faults(prefix, public, user):
    if user and os.geteuid():
        pytest.skip("oneself is an ordinary user")
    home = public / "home"
    home.mkdir()
    home.chmod(0o777)
    before = files_in(prefix)
    faults = "--speed NDR --trained-low leaf0-1:5 1x --chip-temperature leaf0-2 120".split()
    run = subprocess.run(
        ["ibvet-sim", "tiny", *faults, "--", "ibvet", "scan", "--phy", "--rules", "acceptance"],
        env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home)},
        cwd="/",
        capture_output=True,
        text=True,
        timeout=120,
        **user,
    )
    assert run.returncode == 2 and "link.width: leaf0-1 port 5" in run.stdout, run.stderr
    reports = home / ".local/state/ibvet"
    assert {"ibvet.db", "report.html", "links.csv"} <= files_in(reports)
    findings = json.loads((reports / "report.json").read_text())["findings"]
    # Only a plugin reads temperatures.
    [hot] = [finding for finding in findings if finding["check"] == "phy.temperature"]
    assert ends_of(hot) == {("leaf0-2", 0)}
    assert files_in(prefix) == before


def test_a_plugin_needs_only_the_installed_header(prefix):
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")}
    flags = shlex.split(output("pkg-config", "--cflags", "ibvet", env=env))
    source, plugin = prefix / "share/ibvet/examples/example.c", prefix / "lib/ibvet/plugins/a.so"
    output(
        "cc", "-std=c11", "-Werror", "-shared", "-fPIC", *flags, "-o", plugin, source, umask=0o022
    )
    listed = json.loads(output(prefix / "bin/ibvet", "plugins", "--format", "json"))["plugins"]
    assert [plugin["name"] for plugin in listed] == ["example", "nvidia", "standard"]


def test_all_is_installed(made):
    installed = files_in(made / "installed")
    committed = output("git", "ls-tree", "-r", "--name-only", "HEAD", "man", "rules", cwd=ROOT)
    for path in map(Path, committed.split()):
        folder = f"man/man{path.suffix[1:]}" if path.parent.name == "man" else "ibvet/rules"
        assert f"share/{folder}/{path.name}" in installed
    assert "share/bash-completion/completions/ibvet" in installed
    assert "lib/systemd/system/ibvet-watch.service" in installed


def test_links_of_the_installed_manual_lead_somewhere(prefix):
    pages = (prefix / "share/doc/ibvet").rglob("*.md")
    targets = [path for page in pages for path, _ in links_of(page)]
    assert targets
    assert [target for target in targets if not target.exists()] == []


def belongs_to(name, path):
    if name == "ibvet-agent":
        return name in path and not path.startswith("share/doc/ibvet/")
    return bool(SIM_FILES.search(path)) == (name == "ibvet-sim")


@pytest.mark.parametrize("name", ["ibvet", "ibvet-agent", "ibvet-sim"])
def test_packages_hold_their_share(made, tmp_path, name):
    share = {
        re.sub(r"^share/man/.*", r"\g<0>.gz", path)
        for path in files_in(made / "installed")
        if belongs_to(name, path)
    }
    output("dpkg-deb", "--extract", deb(made, name), tmp_path)
    assert files_in(tmp_path / "usr") == share
    modes = {line.split()[4][-3:] for line in rpm_says(made, name, "--dump")}
    assert modes == {"644", "755"}
    extra = set(rpm_says(made, name, "--list")) ^ {f"/usr/{path}" for path in share}
    # An RPM owns folders too, which must be its own.
    assert all("ibvet" in path and (tmp_path / path[1:]).is_dir() for path in extra), extra


def test_packages_depend_on_what_the_program_links(made):
    program = made / "installed/bin/ibvet"
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", program))
    assert "libibumad.so.3" in needed
    depended_on = output("dpkg-query", "--listfiles", *related(deb(made, "ibvet"), "Depends"))
    required = rpm_says(made, "ibvet", "--requires")
    for library in needed:
        assert f"/{library}\n" in depended_on
        assert any(line.startswith(f"{library}(") for line in required)


def test_the_agents_package_needs_little_and_names_what_it_holds(made):
    package = deb(made, "ibvet-agent")
    assert related(package, "Depends") == {"libc6", "libibverbs1"}
    assert related(package, "Built-Using") == {"glib2.0"}
    assert "/usr/share/doc/ibvet-agent/LGPL-2.1" in rpm_says(made, "ibvet-agent", "--list")
    # Both hold the same files.
    assert related(deb(made, "ibvet"), "Conflicts") == {"ibvet-agent"}


@pytest.mark.parametrize("name", ["ibvet", "ibvet-sim"])
def test_no_package_pulls_in_a_subnet_manager(made, name):
    direct = related(deb(made, name), "Depends", "Recommends") - {"ibvet"}
    weak = [f"--no-{kind}" for kind in ("suggests", "conflicts", "breaks", "replaces", "enhances")]
    pulled = output("apt-cache", "depends", "--recurse", *weak, *direct).splitlines()
    assert "libibumad3" in pulled and "opensm" not in pulled
    for question in "--requires", "--recommends":
        assert "opensm" not in rpm_says(made, name, question)
