"""Runs the examples in the README and the docs, each page in a folder of its own.

A block that touches the example before it is that example's output, and must match.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from barkup import limits
from barkup.formats.table import FORMATS
from tests.loopback import Loopback

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python|js)\n(.*?)^```\n(?:```\w+\n(.*?)^```\n)?", re.M | re.S)
# Python examples share one process, so each is followed by a line that tells their outputs apart.
DIVIDER = "--- end of example ---\n"


def named(page):
    return page.name


def examples(page, language):
    found = EXAMPLE.findall(page.read_text())
    return [(code, output) for kind, code, output in found if kind == language]


@pytest.fixture
def execute(tmp_path):
    """Runs a command where `barkup` is this checkout, and OpenAI a model that changes nothing."""
    for folder in ("corpus", "corruptions", "studies"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    launcher = tmp_path / "bin/barkup"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m barkup "$@"\n')
    launcher.chmod(0o755)
    (tmp_path / "bin/python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tmp_path / "bin/python").chmod(0o755)

    with Loopback("[]") as server:
        env = os.environ | {
            "PATH": f"{launcher.parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "unused",
        }

        def execute(*command):
            done = subprocess.run(
                command,
                cwd=tmp_path,
                env=env,
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            assert done.returncode == 0, f"{command[-1]}\n{done.stdout}"
            return done.stdout

        yield execute


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=named)
def test_examples_run(page, execute):
    if "bubblewrap" in page.read_text() and examples(page, "sh") and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    runs = [(execute("bash", "-euc", code), output) for code, output in examples(page, "sh")]
    if python := examples(page, "python"):
        program = "".join(f"{code}\nprint({DIVIDER!r}, end='')\n" for code, _ in python)
        printed = execute("python", "-c", program).split(DIVIDER)[:-1]
        runs += zip(printed, [output for _, output in python], strict=True)
    for code, output in examples(page, "js") if shutil.which("node") else ():
        runs.append((execute("node", "--input-type=module", "-e", code), output))
    for printed, output in runs:
        assert not output or printed == output


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def table_of(name):
    """The rows under a page's one header, as lists of cells."""
    (page,) = [page for page in PAGES if page.name == name]
    return [row.split(" | ") for row in re.findall(r"^\| (.*) \|$", page.read_text(), re.M)[1:]]


def test_the_table_of_formats_has_every_format():
    listed = [name for row in table_of("formats.md") for name in re.findall("`(.+?)`", row[0])]
    assert sorted(listed) == sorted(FORMATS)


def test_the_table_of_limits_has_the_real_ones():
    stated = dict(table_of("limits.md"))
    megabytes = limits.DOCUMENT_BYTES >> 20
    real = {
        "A document": f"{megabytes} MB, {limits.NODES:,} nodes and {limits.DEPTH} levels",
        "A patch": f"{limits.OPERATIONS:,} operations",
        "A model's reply": f"{limits.REPLY_BYTES >> 20} MB",
        "A bare JSON patch, or a `--batch` line": f"{limits.PATCH_BYTES >> 30} GB",
        "Values that YAML aliases stand for": f"{limits.ALIASED_VALUES:,}",
    }
    assert {what: stated[what] for what in real} == real
