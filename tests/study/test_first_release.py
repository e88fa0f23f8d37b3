"""A run that the first release locked resumes with the very same messages and verdicts."""

import json
import shutil
from pathlib import Path

import pytest

from barkup.study.results import read_results
from tests.loopback import Answer, Loopback
from tests.study.kit import ECHO, ORACLE, report, study

STUDIES = Path(__file__).parents[2] / "studies"
SAMPLES = Path(__file__).parent / "samples"


def verdicts(cells):
    return [(c.task, c.arm, c.outcome, c.first_outcome, list(c.transcript)) for c in cells]


@pytest.mark.parametrize(("name", "count"), [("feedback-arms", 30), ("hidden-causes", 180)])
def test_a_committed_run_replays_to_the_same_messages_and_verdicts(name, count, out):
    """The lock covers the opening messages of every cell, also of those that are not replayed."""
    committed = STUDIES / name / "results/smollm2-1.7b"
    cells = read_results(committed).cells
    replies = {
        json.dumps(cell.transcript[:-1]): Answer(cell.transcript[-1]["content"], cell.cut_off)
        for cell in cells
    }
    out.mkdir()
    shutil.copy(committed / "lock.json", out)
    with Loopback(lambda request: replies[json.dumps(request.messages)]) as server:
        study(
            "run",
            name,
            "--out",
            out,
            "--base-url",
            server.url,
            "--max-tokens",
            128,
            "--limit",
            count,
        )
    assert (out / "lock.json").read_bytes() == (committed / "lock.json").read_bytes()
    assert verdicts(read_results(out).cells[:count]) == verdicts(cells[:count])


def test_a_half_finished_run_of_generated_tasks_and_several_rounds_resumes(out):
    sample = SAMPLES / "version-1-rounds"
    shutil.copytree(sample, out)
    lines = (sample / "journal.jsonl").read_text().splitlines(keepends=True)
    (out / "journal.jsonl").write_text("".join(lines[: len(lines) // 3]))
    study("run", out, "--out", out, "--model", ORACLE, "--model", ECHO)
    assert verdicts(read_results(out).cells) == verdicts(read_results(sample).cells)


def test_a_stored_run_of_the_second_version_opens():
    statuses = report(SAMPLES / "version-2")["statuses"]
    assert statuses == {"scored": 4, "superseded": 2}
