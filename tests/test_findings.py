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
from statistics import mean

import pytest

import barkup
from barkup.seeding.grading import differences
from barkup.study.protocol import load_study
from barkup.study.report.build import build_report
from barkup.study.report.prose.numbers import p_value, points, span
from barkup.study.results import read_results

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/findings.md").read_text()
PROSE = " ".join(PAGE.split())
STUDIES = ["feedback-arms", "hidden-causes"]
RETRY, FORMATS = "retry-or-repair", "edit-formats"
MENDED = FORMATS, "granite-3.3-2b-mended"
MODELS = {"Granite": "granite-3.3-2b", "SmolLM3": "smollm3-3b"}
each_model = pytest.mark.parametrize("model", MODELS)
each_study = pytest.mark.parametrize("study", STUDIES)


@cache
def report(study, model=None):
    model = model or ("smollm2-1.7b" if study in STUDIES else "granite-3.3-2b")
    results = read_results(ROOT / "studies" / study / "results" / model)
    return build_report(results.cells, results.plan, results.run)


def row(*values):
    return f"| {' | '.join(map(str, values))} |"


@pytest.mark.parametrize(
    ("run", "gate", "held"),
    [
        *(((each,), True, [True] * 4) for each in STUDIES),
        ((RETRY, MODELS["Granite"]), True, [True, False, False]),
        ((RETRY, MODELS["SmolLM3"]), True, [True]),
        ((FORMATS,), None, [True, False, False]),
        (MENDED, None, []),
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


def test_the_page_has_each_way_of_asking():
    found = report(FORMATS)
    for arm in found.arms:
        cells = cells_of(FORMATS, arm.arm)
        tokens = round(mean(cell.input_tokens + cell.output_tokens for cell in cells))
        assert row(*outcomes(arm), sum(bool(c.collateral) for c in cells), f"{tokens:,}") in PAGE
    assert all(row(*compared(each)) in PAGE for each in found.comparisons)


def test_the_arithmetic_of_cost_extends_the_means():
    cases = load_study(ROOT / "studies" / FORMATS).design.cases
    size = mean(len(barkup.dumps(case.task.document)) for case in cases.values())
    request = mean(len(case.task.instruction) for case in cases.values())
    for arm in report(FORMATS).arms:
        turns = zip(*(cell.transcript[:3] for cell in cells_of(FORMATS, arm.arm)), strict=True)
        system, user, reply = (mean(len(turn["content"]) for turn in each) for each in turns)
        is_patch = arm.arm in ("default", "first-release")
        shown = f"a view of {(user - request) / size:.1f}n" if is_patch else "n"
        writes = "n" if arm.arm == "rewrite" else round(int(reply), -2)
        reads = f"| `{arm.arm}` | {round(int(system), -2):,} + {shown}"
        assert re.search(rf"{re.escape(reads)}[^|]*\| {writes} \|", PAGE)


def misplaced(cell):
    said = [turn["content"] for turn in cell.transcript[3::2]]
    return any("needs exactly one of" in each for each in (*said, *cell.differences))


def test_forcing_one_placement_made_no_more_edits_right():
    assert f"In {sum(map(misplaced, cells_of(FORMATS, 'default')))} tasks the model gave" in PROSE
    assert not any(map(misplaced, report(*MENDED).cells))
    _, right, wrong, rejected = outcomes(*report(*MENDED).arms)
    assert right <= report(FORMATS).arms[0].successes
    assert f"{right} right, {wrong} valid but wrong and {rejected} rejected" in PROSE


def test_only_a_run_of_several_arms_warns_that_they_ran_apart():
    told = ["hours apart" in " ".join(n.run.notes) for n in (report(FORMATS), report(*MENDED))]
    assert told == [True, False]


def test_two_replies_were_cut_off():
    runs = [*((RETRY, each) for each in MODELS.values()), (FORMATS,), MENDED]
    cut = [(c.model, c.arm) for run in runs for c in report(*run).cells if c.cut_off]
    assert cut == [
        ("ollama:SmolLM3-3B-q8_0", "hinted"),
        ("ollama:granite-3.3-2b-instruct-q8_0", "search-replace"),
    ]


def test_the_readme_has_the_headline_figures():
    readme = " ".join((ROOT / "README.md").read_text().split())
    granite, smol = ([arm.successes for arm in report(RETRY, n).arms] for n in MODELS.values())
    assert f"got {granite[0]} and {smol[0]} of 70 edits right with barkup's feedback" in readme
    assert f"and {granite[1]} and {smol[1]} when asked afresh" in readme
    default, _, rewrite, search = report(FORMATS).arms
    assert f"{default.successes} of 48 right with barkup's patches" in readme
    assert f"{rewrite.successes} by rewriting and {search.successes} by search" in readme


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
    counts = Counter(c.outcome for each in MODELS.values() for c in report(RETRY, each).cells)
    wrong = counts["valid-but-wrong"]
    accepted = wrong + counts["recovered"]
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
