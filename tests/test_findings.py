"""The committed runs are whole, and docs/findings.md says what they show."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from barkup.analysis.prose.numbers import p_value, points, span
from barkup.analysis.report import build_report
from barkup.seeding.grading import differences
from barkup.study.protocol import load_study
from barkup.study.results import read_results

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/findings.md").read_text()
PROSE = " ".join(PAGE.split())
STUDIES = ["feedback-arms", "hidden-causes"]
each_study = pytest.mark.parametrize("study", STUDIES)


@cache
def report(study):
    results = read_results(ROOT / "studies" / study / "results/smollm2-1.7b")
    return build_report(results.cells, results.plan, results.run)


def row(*values):
    return f"| {' | '.join(map(str, values))} |"


@each_study
def test_a_run_is_whole_and_went_as_registered(study):
    found = report(study)
    assert list(found.statuses) == ["scored"]
    assert (found.exploratory, found.run.amended, found.gate.passed) == (False, False, True)
    assert [each.held for each in found.predictions] == [True] * 4


@each_study
def test_the_page_has_each_arm(study):
    for arm in report(study).arms:
        failures = (arm.outcomes.get(name, 0) for name in ("valid-but-wrong", "still-invalid"))
        cut_off = sum(cell.cut_off for cell in report(study).cells if cell.arm == arm.arm)
        assert row(f"`{arm.arm}`", f"{arm.successes} of {arm.n}", *failures, cut_off) in PAGE


@each_study
def test_the_page_and_its_plot_have_each_comparison(study):
    plot = (ROOT / f"docs/figures/{study}.svg").read_text()
    for c in report(study).comparisons:
        arms = f"`{c.first}` against `{c.second}`", f"{c.first_only}, {c.second_only}"
        size = points(c.difference), span(c.interval)
        assert row(*arms, *size, p_value(c.p_exact), p_value(c.p_holm), c.verdict) in PAGE
        assert "{} ({})".format(*size) in plot


def test_the_share_of_accepted_patches_that_were_wrong():
    outcomes = Counter(cell.outcome for study in STUDIES for cell in report(study).cells)
    wrong = outcomes["valid-but-wrong"]
    accepted = wrong + outcomes["recovered"]
    assert f"of the {accepted} patches that barkup accepted in these runs, {wrong} were" in PROSE


def whole_operations(reply):
    """Those of the list in which a reply was cut off."""
    operations, end = [], reply.index("[") + 1
    with suppress(ValueError):
        while True:
            start = re.compile(r"[\s,]*").match(reply, end).end()
            operation, end = json.JSONDecoder().raw_decode(reply, start)
            operations.append(operation)
    assert len(operations) >= 2
    assert not reply[end:].lstrip().startswith("]")
    return operations


def as_if_closed(cell, task):
    result = task.document.apply(whole_operations(cell.transcript[-1]["content"]))
    if not result.ok:
        return cell
    wrong = differences(task, result.document)
    return replace(cell, outcome="valid-but-wrong" if wrong else "recovered")


def test_closing_the_replies_that_were_cut_off_changes_no_verdict():
    closed = Counter()
    for study in STUDIES:
        found, cases = report(study), load_study(ROOT / "studies" / study).design.cases
        cells = [as_if_closed(c, cases[c.task].task) if c.cut_off else c for c in found.cells]
        closed.update(cell.outcome for cell in cells if cell.cut_off)
        again = build_report(cells, found.plan, found.run)
        assert [c.verdict for c in again.comparisons] == [c.verdict for c in found.comparisons]
    assert f"cut off {closed.total()} replies" in PROSE
    counts = (
        "{still-invalid} are rejected, {valid-but-wrong} are valid but wrong and {recovered} is"
    )
    assert counts.format_map(closed) in PROSE
