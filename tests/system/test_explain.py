"""`explain` has a text for every check."""

from harness import json_of, refusal, run_ibvet, unwrapped

# Scripts and waivers depend on these names.
FAMILIES = {
    "link": "width speed state mismatch loopback loss",
    "counter": "threshold rising saturated unreadable",
    "node": "unreachable",
    "id": "duplicate_guid duplicate_lid duplicate_name no_lid",
    "sm": "none multiple priority",
}


def names(fabric, *args):
    return [check["check"] for check in json_of(fabric, "explain", *args)["checks"]]


def test_lists_the_checks(fabric):
    listed = names(fabric)
    assert listed == sorted(set(listed))
    assert {f"{kind}.{name}" for kind in FAMILIES for name in FAMILIES[kind].split()} <= {*listed}
    lines = run_ibvet(fabric, "explain").out.splitlines()
    assert [line.split()[0] for line in lines[1:]] == listed


def test_every_check_has_a_meaning_and_a_remedy(fabric):
    for check in json_of(fabric, "explain")["checks"]:
        run = run_ibvet(fabric, "explain", check["check"])
        assert (run.status, run.wire["mads"]) == (0, 0)
        assert check["title"] and check["explanation"] and check["action"]
        assert unwrapped(run.out) == "{check}: {title} {explanation} Do: {action}".format(**check)
        assert max(map(len, run.out.splitlines())) <= 80


def test_family(fabric):
    assert names(fabric, "sm") == [name for name in names(fabric) if name.startswith("sm.")]


def test_misspelt_check(fabric):
    assert "did you mean 'link.width'" in refusal(fabric, "explain", "link.widht")
