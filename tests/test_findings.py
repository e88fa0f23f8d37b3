"""The committed runs are whole, and docs/findings.md says what they show."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import pytest

import barkup
from barkup.study.report.build import build_report
from barkup.study.report.prose.numbers import p_value, points, span
from barkup.study.results import read_results

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/findings.md").read_text()
PROSE = " ".join(PAGE.split())
FORMATS, RETRY, FEEDBACK, PACK = "edit-formats", "retry-or-repair", "feedback-arms", "context-pack"
MODELS = {"Granite": "granite-3.3-2b", "SmolLM3": "smollm3-3b"}
each_model = pytest.mark.parametrize("model", MODELS)


@cache
def report(study, model="granite-3.3-2b"):
    results = read_results(ROOT / "studies" / study / "results" / model)
    return build_report(results.cells, results.plan, results.run)


def row(*values):
    return f"| {' | '.join(map(str, values))} |"


@pytest.mark.parametrize(
    ("run", "gate", "held"),
    [
        ((RETRY, MODELS["Granite"]), True, [True, False, False]),
        ((RETRY, MODELS["SmolLM3"]), True, [True]),
        ((FORMATS,), False, [True, True, True]),
        ((PACK,), None, [True, True, False, False]),
        ((FEEDBACK,), False, [False, False, True, True]),
    ],
)
def test_a_run_is_whole_and_came_out_as_told(run, gate, held):
    found = report(*run)
    assert list(found.statuses) == ["scored"]
    assert (found.exploratory, found.run.amended) == (False, False)
    assert (found.gate and found.gate.passed) == gate
    assert [each.held for each in found.predictions] == held


def by_cause(model, hidden):
    found = report(RETRY, MODELS[model])
    cells = [cell for cell in found.cells if cell.fault_class.startswith("hidden") == hidden]
    return build_report(cells, found.plan, found.run)


def outcomes(arm, model=""):
    failures = (arm.outcomes[name] for name in ("valid-but-wrong", "still-invalid"))
    return f"{model}`{arm.arm}`", arm.successes, *failures


def compared(c, model=""):
    size = points(c.difference), span(c.interval)
    return f"{model}`{c.first}` against `{c.second}`", *size, p_value(c.p_exact), c.verdict


def test_the_page_has_each_way_of_editing():
    found = report(FORMATS)
    for arm in found.arms:
        tokens = f"{arm.mean_tokens:,.0f}"
        assert row(*outcomes(arm), arm.first_attempt.successes, tokens) in PAGE
    assert all(row(*compared(each)) in PAGE for each in found.comparisons)


def silent_failures():
    """The primary comparison, with "valid but wrong" as the only failure."""
    found = report(FORMATS)
    cells = [c if c.is_valid_but_wrong else replace(c, outcome="recovered") for c in found.cells]
    return build_report(cells, found.plan, found.run).comparisons[0]


def test_the_page_has_the_test_of_silent_failures():
    _, *figures = compared(silent_failures())
    assert row("The first two, on saving no wrong edit", *figures) in PAGE


SLICES = {
    "Markdown": lambda cell: cell.format == "markdown",
    "HTML": lambda cell: cell.format == "html",
    "XML": lambda cell: cell.format == "xml",
    "JSON and YAML": lambda cell: cell.format in ("json-data", "yaml"),
    "Editors' JSON": lambda cell: cell.task.startswith("t12"),
    "Up to 4,000 characters": lambda cell: cell.size <= 4000,
    "Over 4,000 characters": lambda cell: cell.size > 4000,
}


def slice_row(name):
    figures = []
    for arm in report(FORMATS).arms:
        cells = [c for c in report(FORMATS).cells if c.arm == arm.arm and SLICES[name](c)]
        right, wrong = sum(c.succeeded for c in cells), sum(c.is_valid_but_wrong for c in cells)
        tokens = fmean(c.input_tokens + c.output_tokens for c in cells)
        figures.append(f"{right} / {wrong} / {tokens:,.0f}")
    return row(name, len(cells), *figures)


@pytest.mark.parametrize("name", SLICES)
def test_the_page_has_each_format_and_size(name):
    assert slice_row(name) in PAGE


def test_the_remarks_on_the_ways_of_editing():
    quoted, _, plain = arms = report(FORMATS).arms
    cells = {arm.arm: [c for c in report(FORMATS).cells if c.arm == arm.arm] for arm in arms}
    for arm in (quoted, plain):
        wrong = arm.outcomes["valid-but-wrong"]
        retried = [cell.succeeded for cell in cells[arm.arm] if cell.rounds > 1]
        assert re.search(rf"{wrong} of {wrong + arm.successes} (edits )?with `{arm.arm}`", PROSE)
        assert re.search(rf"{sum(retried)} of {len(retried)} [a-z ]*with `{arm.arm}`", PROSE)
    rival = {cell.task: cell.outcome for cell in cells[plain.arm]}
    pairs = Counter((cell.outcome, rival[cell.task]) for cell in cells[quoted.arm])
    assert f"In {pairs['still-invalid', 'valid-but-wrong']} tasks `search-replace` saved" in PROSE
    assert f"in {pairs['valid-but-wrong', 'still-invalid']} it was the other way" in PROSE
    cut = Counter(cell.arm for cell in report(FORMATS).cells if cell.cut_off)
    assert f"cut off {cut[quoted.arm]} failed cells of `default` and {cut[plain.arm]} of" in PROSE


def test_the_loop_asks_for_quotes_because_patches_by_id_did_no_better():
    default, anchored, _ = report(FORMATS).arms
    page = barkup.loads("Words.\n", format="markdown")
    assert default.successes >= anchored.successes
    assert barkup.Settings().for_document(page).edits == "quoted"


@each_model
def test_the_page_has_each_kind_of_feedback(model):
    found = report(RETRY, MODELS[model])
    arms = found.arms, by_cause(model, hidden=False).arms, by_cause(model, hidden=True).arms
    for arm, visible, hidden in zip(*arms, strict=True):
        assert row(*outcomes(arm, f"{model}, "), visible.successes, hidden.successes) in PAGE
        assert (arm.n, visible.n, hidden.n) == (70, 54, 16)
    assert all(row(*compared(each, f"{model}, ")) in PAGE for each in found.comparisons)


def test_the_plot_has_each_comparison():
    plot, found = (ROOT / "docs/figures/retry-or-repair.svg").read_text(), report(RETRY).comparisons
    assert all(f"{points(c.difference)} ({span(c.interval)})" in plot for c in found)
    assert f"Granite's p is {p_value(found[0].p_holm)} after Holm" in PROSE


@each_model
def test_visible_faults_alone_show_no_gain(model):
    primary = by_cause(model, hidden=False).comparisons[0]
    assert primary.verdict == "inconclusive"
    assert f"{points(primary.difference)} ({span(primary.interval)}) for {model}" in PROSE


def wins(model, arm, *classes):
    cells = report(RETRY, MODELS[model]).cells
    found = [cell.succeeded for cell in cells if cell.arm == arm and cell.fault_class in classes]
    return sum(found), len(found)


def test_two_templates_carry_the_gain_on_hidden_causes():
    stated = sum(wins(model, "hinted", "hidden-range", "hidden-enum")[0] for model in MODELS)
    (granite, n), (smol, _) = (wins(model, "hinted", "hidden-reference") for model in MODELS)
    assert f"Of the {stated + granite + smol} wins of `hinted` on hidden causes, {stated} " in PROSE
    assert f"Granite got {granite} of {n} right and SmolLM3 got {smol} of {n}" in PROSE


@each_model
def test_clustered_by_fault_class_the_primary_comparison_shows_nothing(model):
    found = report(RETRY, MODELS[model])
    cells = [replace(cell, cluster=cell.fault_class) for cell in found.cells]
    primary = build_report(cells, found.plan, found.run).comparisons[0]
    assert (primary.verdict, primary.units) == ("inconclusive", 15)
    assert f"{primary.p_exact:.2f} for {model}" in PROSE


def test_hints_did_worst_on_a_misquote():
    (hinted, n), (structured, _), (bare, _) = (
        wins("Granite", arm, "paraphrased-find") for arm in ("hinted", "structured", "bare")
    )
    told = f"{hinted} of {n} right, against {structured} with `structured` and {bare} with `bare`"
    assert told in PROSE


def test_one_reply_was_cut_off():
    cut = [(m, c.arm) for m in MODELS for c in report(RETRY, MODELS[m]).cells if c.cut_off]
    assert cut == [("SmolLM3", "hinted")]


def test_the_page_has_the_three_feedback_arms():
    found = report(FEEDBACK)
    assert all(row(*outcomes(arm)) in PAGE for arm in found.arms)
    assert all(row(*compared(each)) in PAGE for each in found.comparisons)
    assert not any(cell.cut_off for cell in found.cells)


def test_placing_a_node_failed_far_more_often_than_other_edits():
    cells = [cell for cell in report(FEEDBACK).cells if cell.arm == "structured"]
    placing = [cell.succeeded for cell in cells if cell.kind in ("insert", "move")]
    others = [cell.succeeded for cell in cells if cell.kind not in ("insert", "move")]
    assert f"got {sum(placing)} of {len(placing)} inserts and moves right" in PROSE
    assert f"{sum(others)} of the other {len(others)} edits" in PROSE


def test_the_codes_arm_was_nearly_bare():
    cells = [cell for cell in report(FEEDBACK).cells if cell.arm == "codes"]
    feedback = [cell.transcript[-2]["content"] for cell in cells]
    vague = sum(text.splitlines()[1:-1] == ["- invalid-patch"] for text in feedback)
    assert f"in {vague} of {len(feedback)} tasks it said only `invalid-patch`" in PROSE


def test_the_page_has_each_arm_of_the_context_pack():
    found = report(PACK)
    for arm in found.arms:
        passes = []
        for is_null in (False, True):
            cells = [c for c in found.cells if c.arm == arm.arm and c.null_task == is_null]
            at_once = sum(cell.first_outcome == "passed" for cell in cells)
            passes += [at_once, sum(cell.succeeded for cell in cells)]
        assert row(f"`{arm.arm}`", *passes, f"{arm.mean_tokens:,.0f}") in PAGE
    assert all(row(*compared(each)) in PAGE for each in found.comparisons)
    assert not any(cell.cut_off for cell in found.cells)


def test_the_readme_has_the_headline_figures():
    readme = " ".join((ROOT / "README.md").read_text().split())
    quoted, _, plain = report(FORMATS).arms
    assert f"got {quoted.successes} edits right through barkup, and {plain.successes} " in readme
    wrong = [arm.outcomes["valid-but-wrong"] for arm in (quoted, plain)]
    assert f"saved {wrong[0]} wrong edits through barkup, and {wrong[1]} " in readme
    granite, smol = ([arm.successes for arm in report(RETRY, n).arms] for n in MODELS.values())
    assert f"got {granite[0]} and {smol[0]} of 70 edits right with barkup's feedback" in readme
    assert f"and {granite[1]} and {smol[1]} when asked afresh" in readme
    structured, _, bare = (arm.successes for arm in report(FEEDBACK).arms)
    assert f"got {structured} of 45 edits right, and a bare notice {bare}." in readme


def test_the_loop_follows_the_best_arm():
    best = max(report(RETRY).arms, key=lambda arm: arm.successes)
    assert (barkup.Settings().feedback, barkup.Settings().afresh) == (best.arm, False)


def test_the_share_of_accepted_patches_that_were_wrong():
    counts = Counter(c.outcome for each in MODELS.values() for c in report(RETRY, each).cells)
    wrong = counts["valid-but-wrong"]
    accepted = wrong + counts["recovered"]
    assert f"of the {accepted} patches that barkup accepted in these runs, {wrong} were" in PROSE
