"""The code depends on what docs/architecture.md says, and only one way."""

import re
from collections import Counter
from graphlib import TopologicalSorter

from manual import TOP, commands

SRC = TOP / "src"
SOURCES = {
    str(path.relative_to(SRC)): path.read_text()
    for path in sorted(SRC.glob("*/**/*.[ch]"))
    if path.parent.name != "ibvet"  # the plugins' own header
}
ROWS = dict(
    re.findall(
        r"(?m)^\| `src/([\w/.]+)` \|.*\| (.*)\|$", (TOP / "docs/architecture.md").read_text()
    )
)
# Every layer above these may use them, so the table leaves them out.
COMMON = ("base", "fabric")


def layer_of(path):
    """Its folder, unless the table has a row for the file itself."""
    return path if path in ROWS else path.rpartition("/")[0]


LAYERS = {layer_of(path) for path in SOURCES}


def layers_included(text):
    return {layer_of(path) for path in re.findall(r'#include "(.*)"', text) if path in SOURCES}


def text_of(layer):
    return "".join(text for path, text in SOURCES.items() if layer_of(path) == layer)


def layers_used_by(layer):
    return layers_included(text_of(layer)) - {layer}


def test_layers_use_what_the_table_says():
    used = {layer: layers_used_by(layer) for layer in LAYERS}
    assert set(ROWS) == LAYERS
    for layer in LAYERS - {"cli"}:
        said = set(re.findall(r"[\w/.]+", ROWS[layer])) & LAYERS
        assert said == used[layer] - set(COMMON), layer
    assert (used["base"], used["fabric"]) == (set(), {"base"})
    assert list(TopologicalSorter(used).static_order())[-1] == "cli"


def test_plugins_and_the_simulator_know_nothing_of_the_inside():
    for path in (*TOP.glob("plugins/**/*.[ch]"), *TOP.glob("sim/**/*.[ch]")):
        assert not layers_included(path.read_text()), path


def test_only_the_commands_print_errors():
    printing = {path for path, text in SOURCES.items() if "stderr" in text}
    progress, agent_usage = "base/terminal.c", "agent/main.c"
    assert {path for path in printing if layer_of(path) != "cli"} == {progress, agent_usage}


def test_the_command_line_holds_options_and_commands_only():
    files = {path[4:-2] for path in SOURCES if layer_of(path) == "cli"}
    rest = {name for name in files if not re.match("cmd_|.*option", name)}
    assert rest == {"main", "commands", "output"}
    assert {name[4:] for name in files if name.startswith("cmd_")} == set(commands())
    assert not [
        path
        for path, text in SOURCES.items()
        if "struct options" in text and layer_of(path) != "cli"
    ]


def test_no_type_is_defined_twice():
    names = Counter(
        re.findall(
            r"(?m)^(?:static const )?(?:struct|enum|union) (\w+) \{", "".join(SOURCES.values())
        )
    )
    assert [name for name, count in names.items() if count > 1] == []
