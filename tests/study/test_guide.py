"""The guide's studies, from a folder of documents to a checked report."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from barkup.study.protocol import load_study
from barkup.study.results import read_results
from tests.loopback import Loopback
from tests.study.kit import COMMAND, report, study

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/guides/studies.md").read_text()
PROTOCOLS = dict(re.findall(r"cat > (\w+)\.toml <<'END'\n(.*?)^END", GUIDE, re.M | re.S))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    seed = ["seed", ROOT / "corpus/documents", "--count", "8", "-o", folder / "cases.jsonl"]
    subprocess.run([*COMMAND[:-1], *seed], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "models", "winner", "code"),
    [
        ("prompt", "x", ("x", "careful"), 0),
        ("prompt", "x", ("x", "plain"), 1),
        ("model", "xy", ("x", "default"), 0),
        ("format", "x", ("x", "default"), 0),
    ],
)
def test_the_gate_follows_a_scripted_winner(folder, out, name, models, winner, code):
    protocol = folder / f"{name}.toml"
    protocol.write_text(PROTOCOLS[name])
    design, (model, arm) = load_study(protocol).design, winner
    right = {
        (model, json.dumps(design.messages(task.id, arm))): design.answer(task.id, arm)
        for task in design.tasks
    }
    study("lock", protocol, "--out", out, *(f"--model=openai:{each}" for each in models))
    with Loopback(lambda r: right.get((r.body["model"], json.dumps(r.messages)), "No.")) as server:
        study("run", protocol, "--out", out, "--base-url", server.url)
    headline = study("report", out, "--check", code=code).out.split("\n")[0]
    assert re.search(rf"({arm}|openai:{model}) did better than", headline)
    assert not report(out)["exploratory"]


def test_the_first_study_runs_as_written(tmp_path):
    (tmp_path / "corpus").symlink_to(ROOT / "corpus")
    first = GUIDE[GUIDE.index("## A first study") : GUIDE.index("## 1.")]
    *steps, regrade = re.findall(r"^```sh\n(.*?)^```", first, re.M | re.S)

    def successes(script):
        barkup = f'barkup() {{ PYTHONPATH="{ROOT}" "{sys.executable}" -m barkup "$@"; }}\n'
        subprocess.run(["bash", "-euc", barkup + script], cwd=tmp_path, check=True)
        cells = read_results(tmp_path / "runs/scripted").cells
        assert {(cell.status, cell.kind) for cell in cells} == {("scored", "shorten")}
        return sum(cell.succeeded for cell in cells)

    assert successes("".join(steps)) > successes(regrade) > 0
    assert "Shorten the section" in (tmp_path / "scripted.html").read_text()
