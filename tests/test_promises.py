"""What a release promises: its names, its commands and the files that it wrote.

Add to these lists, but never take from them. The stored run is in tests/study/samples.
"""

import dataclasses
import inspect
import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import typer

import barkup
from barkup import cli
from barkup.seeding import Matrix
from barkup.seeding.cases import read_cases
from barkup.study.protocol import load_study
from barkup.study.publication import publish
from barkup.study.report.tables.rows import read_cells

SAMPLES = Path(__file__).parent / "samples"
FIRST = SAMPLES / "version-1"
RUN = Path(__file__).parent / "study/samples/version-1"
PACKAGES = ["barkup", "barkup.models", "barkup.seeding", "barkup.testing"]


def python_surface():
    for package in map(import_module, PACKAGES):
        for name in package.__all__:
            value = getattr(package, name)
            by_users = inspect.isfunction(value) or value in (barkup.Policy, barkup.Settings)
            arguments = f"({', '.join(inspect.signature(value).parameters)})" if by_users else ""
            yield f"{package.__name__}.{name}{arguments}"


def command_surface(command, name):
    flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
    yield " ".join([name, *flags])
    for part, subcommand in getattr(command, "commands", {}).items():
        yield from command_surface(subcommand, f"{name} {part}")


def surface():
    command = typer.main.get_command(cli._app(cli.COMMANDS, completion=True))
    return [*python_surface(), *command_surface(command, "barkup")]


def merged(lines):
    """Each name with its arguments or flags. A later line for the same name adds to the first."""
    names = {}
    for line in lines:
        name, rest = re.match(r"(.*?)(\(.*| -.*|)$", line).groups()
        names.setdefault(name, []).extend(re.findall(r"[\w-]+", rest))
    return {name: parts if "." in name else sorted(parts) for name, parts in names.items()}


def test_the_public_surface_is_the_promised_one():
    assert merged(surface()) == merged((SAMPLES / "surface.txt").read_text().splitlines())


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_is_documented(package):
    page = (Path(__file__).parent.parent / "docs/api.md").read_text()
    assert [name for name in import_module(package).__all__ if f"`{name}" not in page] == []


def test_stored_cases_open():
    cases = read_cases((FIRST / "cases.jsonl").read_bytes(), "cases", barkup.Grammar.load("course"))
    assert [case.issues[0].reason for case in cases] == [
        "schema-violation",
        "schema-violation",
        "duplicate-id",
        "dangling-ref",
    ]
    (native,) = read_cases((FIRST / "native-cases.jsonl").read_bytes(), "cases", None)
    assert barkup.dumps(native.task.document) == "<notes><p>One.</p><p>Two.</p></notes>\n"


def test_a_stored_matrix_and_protocol_open():
    assert Matrix.from_toml((FIRST / "matrix.toml").read_text(), "matrix").hidden
    study = load_study(FIRST / "study.toml")
    assert (len(study.design.tasks), study.plan.gate.first) == (4, "mine")


def test_a_stored_table_of_cells_opens():
    cells = read_cells((FIRST / "cells.csv").read_bytes(), "cells.csv")
    assert [cell.status for cell in cells].count("scored") == 3
    assert dataclasses.asdict(cells[0])["first_outcome"] == "still-invalid"


def test_a_stored_export_takes_a_correction(tmp_path):
    shutil.copy(FIRST / "history.json", tmp_path)
    publish(RUN, tmp_path, anonymise=False, transcripts=True, correction="With transcripts.")
    old, new = (json.loads((each / "history.json").read_text()) for each in (FIRST, tmp_path))
    assert new["editions"][:-1] == old["editions"]


@pytest.mark.parametrize("name", ["page.html", "topic.xml", "notes.json", "tree.json"])
@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_a_stored_inverse_still_undoes_its_patch(name, version):
    stored = json.loads((SAMPLES / version / "inverses.json").read_text())[name]
    undone = barkup.loads(stored["after"]).apply(stored["inverse"])
    assert barkup.dumps(undone.document) == stored["before"]


@pytest.mark.parametrize("name", ["page.html", "topic.xml", "notes.json", "guide.md"])
def test_a_stored_inverse_still_undoes_its_quoted_edit(name):
    stored = json.loads((SAMPLES / "version-3/inverses.json").read_text())[name]
    undone = barkup.loads(stored["after"]).apply(stored["inverse"])
    assert barkup.dumps(undone.document) == stored["before"]


def test_a_stored_inverse_of_a_quoted_edit_keeps_what_was_typed_since():
    stored = json.loads((SAMPLES / "version-3/inverses.json").read_text())["guide.md"]
    typed = {key: stored[key].replace("The path", "The old path") for key in ("before", "after")}
    assert typed["after"] != stored["after"]
    undone = barkup.loads(typed["after"]).apply(stored["inverse"])
    assert barkup.dumps(undone.document) == typed["before"]
