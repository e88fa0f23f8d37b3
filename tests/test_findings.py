"""The committed runs are whole, and docs/findings.md says what they show."""

import gzip
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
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
def test_the_page_has_each_comparison(study):
    for c in report(study).comparisons:
        arms = f"`{c.first}` against `{c.second}`", f"{c.first_only}, {c.second_only}"
        size = points(c.difference), span(c.interval)
        assert row(*arms, *size, p_value(c.p_exact), p_value(c.p_holm), c.verdict) in PAGE


def test_the_plot_has_each_comparison():
    plot = (ROOT / "docs/figures/feedback-arms.svg").read_text()
    for c in report("feedback-arms").comparisons:
        assert f"{points(c.difference)} ({span(c.interval)})" in plot


def cells_of(study, arm):
    return [cell for cell in report(study).cells if cell.arm == arm]


def test_the_codes_arm_was_nearly_bare():
    feedback = [cell.transcript[-2]["content"] for cell in cells_of("feedback-arms", "codes")]
    vague = sum(text.splitlines()[1:-1] == ["- invalid-patch"] for text in feedback)
    assert f"in {vague} of {len(feedback)} tasks it said only `invalid-patch`" in PROSE


@each_study
def test_how_many_nodes_the_model_saw(study):
    seen = [cell.transcript[1]["content"].count("data-type=") for cell in cells_of(study, "bare")]
    assert re.search(rf"model saw (only )?{min(seen)} to {max(seen)} ", PROSE)
    assert "unseeded" not in {cell.arm for cell in report(study).cells}


def test_the_readme_has_the_first_run_and_its_limits():
    structured, _, bare = report("feedback-arms").arms
    readme = " ".join((ROOT / "README.md").read_text().split())
    counts = f"recovered {structured.successes} of {structured.n} seeded failures and a bare notice"
    assert f"{counts} {bare.successes}. That is one small model, and simply asking again" in readme


def fixes():
    """By task, its class and the values that the right patch has and the seeded one lacks."""

    def values(patch):
        inserted = (op.get("node", {}).get("attributes", {}).items() for op in patch)
        assigned = [(op["key"], op.get("value")) for op in patch if "key" in op]
        return set(map(json.dumps, chain(assigned, *inserted)))

    with gzip.open(ROOT / "studies/hidden-causes/cases.jsonl.gz", "rt") as file:
        return {
            case[
                "id"
            ]: f"{case['class']} {sorted(values(case['patch']) - values(case['corrupted']))}"
            for case in map(json.loads, file)
        }


def test_clustered_by_fix_the_gate_fails():
    found, fix = report("hidden-causes"), fixes()
    cells = [replace(cell, cluster=fix[cell.task]) for cell in found.cells]
    again = build_report(cells, found.plan, found.run)
    gated, hinted, _ = again.comparisons
    assert [c.verdict for c in again.comparisons] == ["inconclusive", "different", "inconclusive"]
    assert again.gate.passed is False
    assert f"need only {gated.units} distinct fixes" in PROSE
    assert (
        f"{gated.first_only} wins of `structured` are {gated.units_first_better} of them" in PROSE
    )
    assert f"the gate fails (p = {p_value(gated.p_exact)})" in PROSE
    assert f"(p = {p_value(hinted.p_exact)}, or {p_value(hinted.p_holm)} after Holm)" in PROSE


def right_as_one_patch(cell, task):
    arrays = re.findall(r"^\[.*\]$", cell.transcript[-1]["content"], re.MULTILINE)
    result = task.document.apply([operation for text in arrays for operation in json.loads(text)])
    return len(arrays) == 2 and result.ok and not differences(task, result.document)


def test_right_operations_were_rejected_for_coming_as_two_arrays():
    cases = load_study(ROOT / "studies/hidden-causes").design.cases
    hard = [
        c
        for c in cells_of("hidden-causes", "hinted")
        if c.fault_class in ("id-collision", "hidden-reference")
    ]
    scored = sum(cell.succeeded for cell in hard)
    split = sum(right_as_one_patch(cell, cases[cell.task].task) for cell in hard)
    assert f"{scored} was scored as recovered. Another {split} hinted replies" in PROSE
    assert f"they would make it {scored + split} of {len(hard)}." in PROSE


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
