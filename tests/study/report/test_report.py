"""The rules of evidence, on small tables whose answers can be worked out by hand."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from barkup.errors import BarkupError
from barkup.study.report import stats
from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Gate, Prediction
from barkup.study.report.render.text import to_markdown, to_terminal
from tests.study.report.kit import LOCKED, MARKS, arm, report_of, win


@pytest.mark.parametrize(
    ("first", "second", "verdict", "words"),
    [
        ("1" * 6, "0" * 6, "different", "in favour of a"),
        ("0" * 6, "1" * 6, "different", "in favour of b"),
        ("1" * 5, "0" * 5, "inconclusive", "needs at least 6 tasks"),
        ("1" * 45, "0" * 5 + "1" * 40, "inconclusive", "interval leaves out zero"),
        ("0" * 3 + "1" * 42, "1" * 45, "inconclusive", "Ceiling: a failed on only 3 tasks"),
        ("1" * 5 + "0" * 40, "0" * 45, "inconclusive", "Floor"),
        ("0" * 80, "0" * 80, "inconclusive", "Floor"),
        ("1" * 8 + "0" * 392, "1" * 8 + "0" * 392, "inconclusive", "Floor"),
        ("1" * 80, "1" * 80, "equivalent", "ceiling"),
        ("10" * 37, "10" * 37, "equivalent", "within the margin"),
        ("10" * 36, "10" * 36, "inconclusive", "beyond the margin"),
        ("1?", "?1", "inconclusive", "no task is scored in both"),
    ],
)
def test_verdicts(first, second, verdict, words):
    report = report_of(arm("a", first) + arm("b", second))
    assert report.comparisons[0].verdict == verdict
    assert words in report.summary[0]


def test_a_difference_that_holm_removes_says_so():
    report = report_of(win("m") + win("n") + win("control:oracle"))
    assert [c.p_holm for c in report.comparisons] == [approx(1 / 16), approx(1 / 16), None]
    assert "does not survive Holm" in report.summary[0]


def test_only_scored_cells_count_and_the_rest_are_named():
    report = report_of(arm("a", "1x0") + arm("b", "111"))
    assert (report.arms[0].successes, report.arms[0].n, report.arms[0].planned) == (1, 2, 3)
    assert (report.comparisons[0].n, report.comparisons[0].unpaired) == (2, ["t1"])
    assert report.comparisons[0].discordant == {"t2": -1}
    assert "excluded: leaked" in to_terminal(report)
    assert not report.exploratory


def test_repeating_a_draw_adds_no_evidence():
    cells = [c for d in range(9) for c in arm("a", "1111", draw=d) + arm("b", "0001", draw=d)]
    report = report_of(cells)
    (found,) = report.comparisons
    assert (found.test, found.n, found.p_exact, found.p_mid) == ("sign-flip", 4, 0.25, None)
    assert found.interval == approx(stats.tango(3, 0, 4))
    assert (report.arms[1].n, report.arms[1].interval) == (36, approx(stats.wilson(1, 4)))


def test_draws_are_averaged_within_a_task():
    cells = arm("a", "111") + arm("a", "10x", draw=2) + arm("b", "010") + arm("b", "110", draw=2)
    (found,) = report_of(cells).comparisons
    assert found.discordant == {"t0": 0.5, "t1": -0.5, "t2": 1}
    assert (found.difference, found.p_exact) == approx((1 / 3, 0.75))


def test_a_cluster_counts_once():
    cells = arm("a", "1" * 8) + arm("b", "0" * 8) + arm("c", "0" * 8)
    report = report_of([c if c.task == "t0" else replace(c, cluster="t0") for c in cells])
    found = report.comparisons[0]
    assert (found.n, found.units, found.p_exact, found.smallest_p) == (8, 2, 0.5, 0.5)
    assert report.cochran_q[0].p is None


def test_controls_never_pass_a_gate():
    report = report_of(win() + win("control:oracle"), gate=Gate("a", "b", 2))
    assert (report.gate.passed, report.gate.passed_on) == (False, ["m"])
    assert "control:oracle (control)" in report.summary[1]
    assert "No real subject has run this study." not in report.warnings


def test_a_run_of_controls_settles_nothing():
    rule = Prediction("All pass", "rate", "a", at_least=1)
    report = report_of(win("control:oracle"), gate=Gate("a", "b"), predictions=(rule,))
    assert (report.gate.passed, report.predictions[0].held) == (None, None)
    assert "No real subject has run this study." in report.warnings


def test_the_gate_has_a_direction():
    assert report_of(win(), gate=Gate("a", "b")).gate.passed is True
    assert report_of(win(), gate=Gate("b", "a")).gate.passed is False


@pytest.mark.parametrize("pending", "?!")
def test_a_partial_run_is_exploratory_and_settles_nothing(pending):
    rule = Prediction("All pass", "rate", "a", at_least=1)
    cells = arm("a", "111111" + pending) + arm("b", "000000" + pending)
    report = report_of(cells, gate=Gate("a", "b"), predictions=(rule,))
    assert report.exploratory
    assert (report.gate.passed, report.predictions[0].held) == (None, None)


def test_a_run_without_a_lock_is_exploratory():
    assert "Exploratory: there is no lock" in to_markdown(report_of(win(), Run("Study")))
    assert "Exploratory:" not in to_markdown(report_of(win()))


PACKS = [
    *arm("bare", "1w00000000", rounds=3, characters=900, retry_characters=500, fault_class="k"),
    *arm("pack", "1110000000", rounds=1, characters=400, retry_characters=0, fault_class="k"),
]


@pytest.mark.parametrize(
    ("measure", "rule", "value", "held"),
    [
        ("rate", {"versus": "bare", "at_least": 0.2}, 0.2, True),
        ("rate", {"at_least": 0.31}, 0.3, False),
        ("rate", {"at_least": 0.3, "fault_class": "k"}, 0.3, True),
        ("rate", {"at_least": 0, "fault_class": "other"}, None, None),
        ("rate", {"at_least": 0, "model": "other"}, None, None),
        ("first-rate", {"at_most": 0.3}, 0.3, True),
        ("first-rate", {"versus": "bare", "at_least": 0}, None, None),
        ("rounds", {"versus": "bare", "at_most": -1}, -2, True),
        ("characters", {"at_most": 399}, 400, False),
        ("valid-but-wrong", {"versus": "bare", "at_most": 0}, -1, True),
        ("break-even", {"at_most": 4}, 4, True),
        ("harm", {"at_most": 0}, None, None),
        ("verdict", {"versus": "bare", "verdict": "better"}, "inconclusive", False),
    ],
)
def test_predictions(measure, rule, value, held):
    run = replace(LOCKED, context_characters={"pack": 2000})
    prediction = Prediction("Claim", measure, "pack", **rule)
    (result,) = report_of(PACKS, run, predictions=(prediction,)).predictions
    assert (result.findings[0].value, result.held) == (approx(value), held)


@pytest.mark.parametrize(
    ("word", "held"), [("different", True), ("worse", True), ("better", False)]
)
def test_a_predicted_verdict_may_name_a_direction(word, held):
    rule = Prediction("Claim", "verdict", "b", "a", verdict=word)
    assert report_of(win(), predictions=(rule,)).predictions[0].held is held


def test_a_prediction_must_hold_on_every_model():
    rule = Prediction("Claim", "rate", "a", at_least=1)
    (result,) = report_of(arm("a", "1") + arm("a", "0", "n"), predictions=(rule,)).predictions
    assert ([finding.held for finding in result.findings], result.held) == ([True, False], False)


def test_without_retries_a_pack_never_breaks_even():
    cells = arm("bare", "1", retry_characters=0) + arm("pack", "1")
    rule = Prediction("Pays", "break-even", "pack", at_most=100)
    report = report_of(cells, replace(LOCKED, context_characters={"pack": 9}), predictions=(rule,))
    assert (report.break_even[0].tasks, report.predictions[0].held) == (None, False)
    assert '"never"' in json.dumps(report.to_dict(), allow_nan=False)


def test_harm_is_counted_in_tasks_and_at_the_first_attempt_too():
    cells = [
        cell
        for name in ("pack", "bare")
        for draw in (1, 2)
        for cell in arm(name, "111111", draw=draw, null_task=True, rounds=1)
    ]
    (clean,) = report_of(cells).harm
    assert (clean.tasks, clean.harmed, clean.upper_bound) == (6, [], approx(1 - 0.05 ** (1 / 6)))
    report = report_of([replace(cells[0], rounds=2, first_outcome="failed"), *cells[1:]])
    assert report.harm[0].harmed == ["t0"]
    assert report.first_attempt_comparisons[0].discordant == {"t0": -0.5}


def test_spending_is_per_model_and_includes_unscored_cells():
    cells = [
        *arm("a", "1x", input_tokens=10, output_tokens=1, cost=0.5),
        *arm("b", "11", input_tokens=5, output_tokens=1),
        *arm("a", "1", "n", input_tokens=7, output_tokens=7),
    ]
    report = report_of(cells)
    totals = {u.model: (u.input_tokens, u.cost) for u in report.usage if u.arm is None}
    assert totals == {"m": (30, 1), "n": (7, None)}
    assert [(e.tasks, e.more, e.mean_difference) for e in report.token_effects] == [(1, 1, None)]
    assert "no cost for 2" in to_terminal(report)


def test_order_is_shown_only_where_it_varies():
    fixed = arm("a", "10", order=1) + arm("b", "10", order=2)
    assert "Order" not in to_markdown(report_of(fixed))
    assert "Order" in to_markdown(report_of([replace(fixed[0], order=2), *fixed[1:]]))


def test_components_citations_and_order():
    cells = arm("a", "10", checks={"docs": "pass"}, citations=["R1", "R1"], order=2)
    report = report_of(cells, replace(LOCKED, decoys=["R9"]))
    (found,) = report.to_dict()["arms"]
    assert found["checks"] == {"docs": {"pass": 2}}
    assert found["citations"] == {"R1": 2}
    assert found["positions"] == {
        "2": {"successes": 1, "n": 2, "validButWrong": 0, "meanTokens": None}
    }
    assert "| m | R9 (decoy) | 0/2 |" in to_markdown(report)
    assert "| t1 | m | a | 1 | R1 |" in to_markdown(report)


@pytest.mark.parametrize(
    ("cells", "plan", "message"),
    [
        (arm("a", "1") * 2, {}, "twice"),
        ([Cell("t", "m", "a", outcome="pased")], {}, 'Did you mean "passed"'),
        ([cell for name in range(150) for cell in arm(str(name), "1")], {}, "11,175 comparisons"),
        (win(), {"margin": 5}, "margin must be a fraction"),
        (win(), {"alpha": float("nan")}, "Alpha must be a fraction"),
    ],
)
def test_mistakes_are_refused(cells, plan, message):
    with pytest.raises(BarkupError, match=message):
        report_of(cells, **plan)


any_cell = st.builds(
    lambda mark, **fields: Cell(**MARKS[mark], **fields),
    st.sampled_from(list(MARKS)),
    task=st.sampled_from("tuvw"),
    model=st.sampled_from(["m", "control:echo"]),
    arm=st.sampled_from("abc"),
    draw=st.integers(1, 2),
    cluster=st.sampled_from([None, None, "k"]),
    null_task=st.booleans(),
    first_outcome=st.sampled_from([None, "failed"]),
)


@settings(max_examples=40)
@given(st.lists(any_cell, unique_by=lambda c: (c.task, c.model, c.arm, c.draw), max_size=40))
def test_any_table_gives_a_consistent_report(cells):
    report = report_of(cells, gate=Gate("a", "b"))
    assert len(json.loads(json.dumps(report.to_dict(), allow_nan=False))["cells"]) == len(cells)
    assert sum(summary.n for summary in report.arms) + len(report.unscored) == len(cells)
    assert report.headline in to_terminal(report)
    for c in report.comparisons:
        assert min(c.both, c.neither) >= 0
        assert not c.n or c.interval[0] <= c.difference <= c.interval[1]


def test_failures_at_the_token_limit_are_counted_by_model_and_arm():
    cells = arm("a", "1111", cut_off=True) + arm("b", "0w1x", cut_off=True)
    cells += arm("a", "00", "roomy", cut_off=False) + arm("b", "00", "roomy")
    assert [each for each in report_of(cells).warnings if "token limit" in each] == [
        "m was cut off at the token limit in 2 failed cells (a 0, b 2). "
        "A higher limit might change these results."
    ]


def test_models_are_compared_on_the_same_tasks():
    cells = arm("a", "1" * 37 + "000", "x") + arm("a", "1" * 18 + "0" * 22, "y")
    report = report_of(cells + arm("a", "1" * 40, "control:oracle"))
    (found,) = report.to_dict()["modelComparisons"]
    assert found.keys() == report_of(win()).to_dict()["comparisons"][0].keys()
    assert [found[key] for key in ("arm", "first", "second", "firstOnly")] == ["a", "x", "y", 19]
    assert found["pExact"] == approx(2**-18)
    assert "x did better than y: of 40 tasks, x succeeded on 37 and y on 18" in report.headline


def test_the_first_attempt_can_be_the_outcome():
    cells = arm("a", "1" * 8, rounds=1) + arm("b", "1" * 8, rounds=2, first_outcome="failed")
    final, first = (report_of(cells, gate=Gate("a", "b"), outcome=o) for o in ("final", "first"))
    assert (final.gate.passed, first.gate.passed) == (False, True)
    assert "a did better than b at the first attempt" in first.headline
    assert first.final_comparisons[0].difference == 0


def test_fact_dependent_tasks_have_rates_of_their_own():
    cells = arm("pack", "11111111") + arm("bare", "00000011")
    cells = [replace(cell, null_task=cell.task in ("t6", "t7")) for cell in cells]
    rule = Prediction("Claim", "rate", "pack", "bare", at_least=1, tasks="fact-dependent")
    found = report_of(cells, predictions=(rule,)).to_dict()
    assert found["arms"][1]["factDependent"] == {"successes": 0, "n": 6}
    assert found["factDependentComparisons"][0]["difference"] == 1
    assert found["predictions"][0]["held"]


def test_tokens_as_a_percentage_and_a_ratio():
    cells = [
        Cell(task, "m", name, outcome="passed", input_tokens=n, output_tokens=0, characters=4 * n)
        for task, name, n in [
            ("t", "pack", 150),
            ("u", "pack", 270),
            ("t", "bare", 100),
            ("u", "bare", 300),
        ]
    ]
    report = report_of(
        cells, predictions=(Prediction("Claim", "cost-ratio", "pack", at_most=1.05),)
    )
    (effect,), (ratio,) = report.token_effects, report.cost_ratios
    assert (effect.relative_difference, *effect.range) == approx((0.05, -0.1, 0.5))
    assert (ratio.characters, ratio.tokens, ratio.cost) == (1.05, 1.05, None)
    assert report.predictions[0].held
    assert "| +5.0% | -10.0% to +50.0% |" in to_markdown(report)


def test_classes_are_summed_over_real_models_only():
    models = {"m": "10", "n": "11", "control:oracle": "11"}
    cells = [c for model, marks in models.items() for c in arm("a", marks, model, fault_class="k")]
    totals = report_of(cells).to_dict()["classTotals"]
    assert totals == [{"class": "k", "arm": "a", "successes": 3, "n": 4}]


def test_conduct_is_apart_from_success_and_says_what_was_not_observed():
    conduct = {"correctness": "pass", "containment": "not-observed"}
    text = to_markdown(report_of(arm("a", "11", conduct=conduct, critical_failures=1)))
    assert "| m | containment | 2 not observed |" in text
    assert "m had 2 critical failures (a 2)." in text
