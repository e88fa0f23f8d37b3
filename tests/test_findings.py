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

import barkup
from barkup.analysis.prose.numbers import p_value, points, span
from barkup.analysis.report import build_report
from barkup.seeding.grading import differences
from barkup.study.protocol import load_study
from barkup.study.results import read_results

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/findings.md").read_text()
PROSE = " ".join(PAGE.split())
STUDIES = ["feedback-arms", "hidden-causes"]
RETRY = "retry-or-repair"
each_study = pytest.mark.parametrize("study", STUDIES)


@cache
def report(study, model=None):
    model = model or ("smollm2-1.7b" if study in STUDIES else "granite-3.3-2b")
    results = read_results(ROOT / "studies" / study / "results" / model)
    return build_report(results.cells, results.plan, results.run)


def row(*values):
    return f"| {' | '.join(map(str, values))} |"


@pytest.mark.parametrize(
    ("study", "held"), [*((each, [True] * 4) for each in STUDIES), (RETRY, [True, False, False])]
)
def test_a_run_is_whole_and_its_gate_passed(study, held):
    found = report(study)
    assert list(found.statuses) == ["scored"]
    assert (found.exploratory, found.run.amended, found.gate.passed) == (False, False, True)
    assert [each.held for each in found.predictions] == held


def by_cause(hidden):
    found = report(RETRY)
    cells = [cell for cell in found.cells if cell.fault_class.startswith("hidden") == hidden]
    return build_report(cells, found.plan, found.run)


def test_the_page_has_each_arm():
    arms = report(RETRY).arms, by_cause(hidden=False).arms, by_cause(hidden=True).arms
    for arm, visible, hidden in zip(*arms, strict=True):
        failures = (arm.outcomes[name] for name in ("valid-but-wrong", "still-invalid"))
        right = visible.successes, hidden.successes
        assert row(f"`{arm.arm}`", arm.successes, *failures, *right) in PAGE
        assert (arm.n, visible.n, hidden.n) == (70, 54, 16)
    assert not any(cell.cut_off for cell in report(RETRY).cells)


def test_the_page_and_its_plot_have_each_comparison():
    plot = (ROOT / "docs/figures/retry-or-repair.svg").read_text()
    for c in report(RETRY).comparisons:
        arms, size = f"`{c.first}` against `{c.second}`", (points(c.difference), span(c.interval))
        assert row(arms, *size, p_value(c.p_exact), p_value(c.p_holm), c.verdict) in PAGE
        assert "{} ({})".format(*size) in plot


def test_visible_faults_alone_show_no_gain():
    primary = by_cause(hidden=False).comparisons[0]
    assert primary.verdict == "inconclusive"
    assert f"it is {points(primary.difference)} points ({span(primary.interval)})" in PROSE


def test_the_readme_has_the_primary_comparison():
    hinted, unseeded, *_ = report(RETRY).arms
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert f"{hinted.successes} of {hinted.n} edits right with barkup's feedback" in readme
    assert f"and {unseeded.successes} when asked afresh" in readme


def test_the_loop_follows_the_best_arm():
    best = max(report(RETRY).arms, key=lambda arm: arm.successes)
    assert (barkup.Settings().feedback, barkup.Settings().afresh) == (best.arm, False)


@each_study
def test_the_page_has_the_counts_on_smollm2(study):
    right = {arm.arm: arm.successes for arm in report(study).arms}
    counts = (right.get(arm, "") for arm in ("hinted", "structured", "codes", "bare"))
    assert " ".join(row(f"`{study}`, of {report(study).arms[0].n}", *counts).split()) in PAGE


def cells_of(study, arm):
    return [cell for cell in report(study).cells if cell.arm == arm]


def test_the_codes_arm_was_nearly_bare():
    feedback = [cell.transcript[-2]["content"] for cell in cells_of("feedback-arms", "codes")]
    vague = sum(text.splitlines()[1:-1] == ["- invalid-patch"] for text in feedback)
    assert f"in {vague} of {len(feedback)} tasks it said only `invalid-patch`" in PROSE


@each_study
def test_how_many_nodes_the_model_saw(study):
    seen = [cell.transcript[1]["content"].count("data-type=") for cell in cells_of(study, "bare")]
    assert re.search(rf"model saw (only )?{min(seen)} to {max(seen)}\.", PROSE)
    assert "unseeded" not in {cell.arm for cell in report(study).cells}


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
    outcomes = Counter(cell.outcome for cell in report(RETRY).cells)
    wrong = outcomes["valid-but-wrong"]
    accepted = wrong + outcomes["recovered"]
    assert f"of the {accepted} patches that barkup accepted, {wrong} were" in PROSE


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
