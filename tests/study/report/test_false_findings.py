"""Each way in which a report was once talked into more than its data show."""

from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path

import pytest
from pytest import approx

from barkup.study.design import TaskLabel
from barkup.study.report import stats
from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Gate, Plan, Prediction
from barkup.study.report.power import clustered_power, power
from barkup.study.report.prose.sensitivity import design_sensitivity
from barkup.study.report.render.page import to_html
from barkup.study.report.render.text import to_screen, to_terminal
from barkup.study.report.results.comparisons import compare
from barkup.study.report.results.groups import Groups
from barkup.study.report.tables.rows import read_cells, write_cells
from tests.study.report.kit import LOCKED, arm, report_of, win

BETTER = Prediction("It wins", "rate", "a", "b", at_least=0.2)


def sample(name, **plan):
    path = Path(__file__).parent / "samples" / f"{name}.csv"
    return report_of(read_cells(path.read_bytes(), name), **plan)


def test_superseded_cells_are_listed_and_counted_nowhere():
    cells = arm("a", "0" * 40) + arm("b", "0" * 40) + arm("a", "s" * 40, cost=1.0) * 2
    for table in (cells, read_cells(write_cells(cells).encode(), "cells.csv")):
        report = report_of(table, gate=Gate("a", "b"))
        assert (report.arms[0].successes, report.arms[0].planned) == (0, 40)
        assert (report.gate.passed, report.usage, report.statuses["superseded"]) == (False, [], 80)
    assert "80 of 80 cells scored" in to_terminal(report)
    assert "superseded: The prompt changed." in to_html(report)


@pytest.mark.parametrize("theirs", "x1")
def test_excluding_lost_tasks_makes_no_finding(theirs):
    cells = arm("a", "1" * 11 + "o" * 9 + "1" * 9) + arm("b", "0" * 11 + theirs * 9 + "1" * 9)
    report = report_of(cells, gate=Gate("a", "b"), predictions=(BETTER,))
    (found,) = report.comparisons
    assert (found.p_exact, found.with_excluded.p_exact) == approx((0.001, 0.82), abs=4e-3)
    assert (report.verdict, found.set_aside) == ("inconclusive", "exclusions")
    assert (report.gate.passed, report.predictions[0].held) == (False, False)
    undone = (
        "excluded after the run, and counting them undoes the verdict, the gate and 1 prediction"
    )
    assert undone in report.label
    assert undone in report.headline.split(". ")[0]


def test_a_finding_that_needs_no_exclusion_stands_and_still_tells_of_it():
    cells = arm("a", "1" * 12 + "o") + arm("b", "0" * 12 + "x")
    report = report_of(cells, gate=Gate("a", "b"), predictions=(BETTER,))
    assert (report.verdict, report.gate.passed, report.predictions[0].held) == (
        "different",
        True,
        True,
    )
    assert "2 cells were excluded after the run" in report.headline


def test_excluding_a_whole_model_passes_no_rule_about_every_model():
    cells = arm("a", "1111") + arm("a", "oooo", "n")
    rule = Prediction("All pass", "rate", "a", at_least=1)
    report = report_of(cells, gate=Gate("a", at_least=1), predictions=(rule,))
    assert (report.gate.passed, report.predictions[0].held) == (False, False)


def test_exclusions_make_no_equivalence():
    report = report_of(arm("a", "10" * 40 + "o" * 20) + arm("b", "10" * 40 + "x" * 20))
    assert (report.comparisons[0].verdict, report.verdict) == ("equivalent", "inconclusive")


def test_stopping_early_by_excluding_the_rest_is_in_the_label():
    report = report_of(arm("a", "111111--") + arm("b", "000000--"))
    assert report.label == "Pre-registered, but 4 cells were excluded without a result"


def test_nothing_is_equivalent_or_no_worse_at_the_floor():
    rule = Prediction("Alike", "verdict", "a", "b", verdict="equivalent")
    cells = arm("a", "0" * 80) + arm("b", "0" * 80)
    report = report_of(cells, gate=Gate("a", "b", margin=0.05), predictions=(rule,))
    assert (report.gate.passed, report.predictions[0].held) == (False, False)
    assert "inconclusive" in report.headline and "floor" in report.headline


def test_unequal_draws_make_no_difference():
    report = sample("unequal-draws")
    assert (report.comparisons[0].verdict, report.verdict) == ("inconclusive", "inconclusive")
    assert "unequal draws on 15 tasks" in report.summary[0]


def test_luck_wins_no_more_often_with_unequal_draws_than_with_equal_ones():
    """Every outcome of one draw against three on three tasks, whose smallest p is a quarter."""
    alpha, rate, size = 0.26, 0.8, 0.0
    groups, plan = Groups([]), Plan(alpha)
    for bits in product((0, 1), repeat=12):
        ours = {str(task): bits[task : task + 1] for task in range(3)}
        theirs = {str(task): bits[3 * task + 3 : 3 * task + 6] for task in range(3)}
        could_win = all(ours[task] == (1,) and 0 in theirs[task] for task in ours)
        if could_win:
            wins = compare(groups, plan, ("a", "b"), (ours, theirs)).first_wins
            size += wins * prod(rate if bit else 1 - rate for bit in bits)
    assert size == approx((rate * (1 - rate)) ** 3)


def test_a_table_sorted_by_outcome_makes_no_difference():
    cells = arm("a", "1" * 12) + arm("b", "0" * 12)
    cells += [cell for draw in range(2, 9) for cell in arm("b", "1" * 12, draw=draw)]
    assert report_of(cells).verdict == "inconclusive"


def test_a_difference_whose_interval_holds_zero_says_why():
    report = sample("interval-holds-zero")
    for text in (report.headline, report.summary[0]):
        assert "The interval still holds zero: the exact test" in text


def test_clusters_are_counted_as_they_were_tested():
    rules = BETTER, Prediction("Mostly right", "rate", "a", at_least=0.9)
    report = sample("cluster-direction", predictions=rules)
    assert "Of 11 clusters, a did better on 10 and worse on 1" in report.summary[0]
    assert "Counted in single tasks, b is ahead" in report.headline
    assert [each.findings[0].value for each in report.predictions] == approx([9 / 11, 10 / 11])


def test_harm_in_one_cluster_has_the_bound_of_one_task():
    (found,) = sample("harm-in-one-cluster").harm
    assert (found.tasks, found.units, found.upper_bound) == (30, 1, approx(0.95))


def test_every_interval_follows_alpha():
    cells = arm("a", "1" * 20, null_task=True) + arm("bare", "0" * 8 + "1" * 12, null_task=True)
    report = report_of(cells, alpha=0.01)
    assert report.comparisons[0].interval == approx(stats.tango(8, 0, 20, 0.99))
    assert report.arms[0].interval == approx((20 / (20 + 2.5758293**2), 1))
    assert report.harm[0].upper_bound == approx(1 - 0.01 ** (1 / 20))
    assert "95%" not in to_html(report) and "99% interval" in report.headline


LUCKY = win() + arm("c", "101010") + arm("d", "010101")


def test_the_headline_respects_holm():
    report = report_of(LUCKY)
    assert (report.comparisons[0].verdict, report.verdict) == ("different", "inconclusive")
    assert "different" not in report.headline and "Holm" in report.headline


@pytest.mark.parametrize(
    ("run", "primary", "verdict"),
    [
        (LOCKED, ("a", "b"), "different"),
        (LOCKED, ("c", "d"), "inconclusive"),
        (Run("Chosen afterwards"), ("a", "b"), "inconclusive"),
        (replace(LOCKED, amended=True), ("a", "b"), "inconclusive"),
    ],
)
def test_only_a_registered_primary_comparison_is_spared(run, primary, verdict):
    assert report_of(LUCKY, run, primary=primary).verdict == verdict


def test_a_primary_comparison_on_several_models_is_still_corrected():
    cells = win() + arm("a", "101010", "n") + arm("b", "010101", "n")
    assert report_of(cells, primary=("a", "b")).verdict == "inconclusive"


@pytest.mark.parametrize("gap", ["-", "!", "?", "deleted"])
def test_an_arm_that_lacks_its_hard_tasks_wins_nothing(gap):
    """The arm is scored only on the short prompts, and its rival solved all the long ones."""
    ours = "1" * 17 + ("" if gap == "deleted" else gap * 28)
    cells = arm("a", ours) + arm("b", "0" * 13 + "1" * 32)
    rules = BETTER, Prediction("It wins", "verdict", "a", "b", verdict="better")
    report = report_of(cells, gate=Gate("a", "b"), predictions=rules)
    (found,) = report.comparisons
    assert (found.difference, found.at_worst.difference) == approx((13 / 17, -15 / 45))
    assert (report.verdict, found.set_aside) == ("inconclusive", "unscored")
    assert "+76.5 points, but -33.3 at their worst" in report.headline
    assert not any([report.gate.passed, *(each.held for each in report.predictions)])


def test_excluding_the_rival_too_does_not_make_a_gap_even():
    report = report_of(arm("a", "1" * 13 + "-" * 28) + arm("b", "0" * 13 + "x" * 28))
    assert report.verdict == "inconclusive"
    assert "no finding rests" not in report.headline


def test_the_gaps_of_the_loser_and_of_single_draws_count_too():
    assert (
        report_of(arm("a", "0" * 8 + "-" * 9) + arm("b", "1" * 8 + "0" * 9)).verdict != "different"
    )
    cells = arm("a", "1" * 8) + arm("b", "0" * 8) + arm("a", "-" * 8, draw=2)
    assert report_of(cells + arm("b", "1" * 8, draw=2)).verdict == "inconclusive"


def test_models_are_held_to_their_gaps_too():
    report = report_of(arm("a", "1" * 8 + "-" * 9) + arm("a", "0" * 8 + "1" * 9, "n"))
    assert report.model_comparisons[0].set_aside == "unscored"


@pytest.mark.parametrize(("ours", "theirs"), [("-", "1"), ("-" * 30, "-" * 30)])
def test_a_finding_stands_if_its_gaps_are_few_or_even(ours, theirs):
    cells = arm("a", "1" * 12 + ours) + arm("b", "0" * 12 + theirs)
    report = report_of(cells, gate=Gate("a", "b"), predictions=(BETTER,))
    assert (report.verdict, report.gate.passed) == ("different", True)
    assert report.predictions[0].held


@pytest.mark.parametrize("theirs", "01")
def test_uneven_gaps_make_no_equivalence(theirs):
    report = report_of(arm("a", "10" * 40 + "-" * 20) + arm("b", "10" * 40 + theirs * 20))
    assert (report.comparisons[0].verdict, report.verdict) == ("equivalent", "inconclusive")


@pytest.mark.parametrize(
    "gate",
    [Gate("a", at_least=0.9), Gate("a", "b", margin=0.1), Gate("a", margin=0.1, earlier=True)],
)
def test_gaps_pass_no_gate(gate):
    cells = arm("a", "1" * 40 + "-" * 20) + arm("b", "1" * 60)
    found = report_of(cells, earlier=arm("a", "1" * 60), gate=gate).gate
    assert (found.passed, found.undone_by_unscored) == (False, True)


def test_a_minimum_holds_for_tasks_as_well_as_clusters():
    lost = [Cell(f"big{n}", "m", "a", outcome="failed", cluster="big") for n in range(60)]
    rule = Prediction("Mostly right", "rate", "a", at_least=0.9)
    report = report_of(arm("a", "1" * 9) + lost, gate=Gate("a", at_least=0.9), predictions=(rule,))
    assert (report.gate.passed, report.predictions[0].held) == (False, False)
    assert "13.0% by task and 90.0% by cluster" in report.headline


def test_a_minimum_holds_for_clusters_as_well_as_tasks():
    won = [Cell(f"big{n}", "m", "a", outcome="passed", cluster="big") for n in range(60)]
    assert report_of(arm("a", "000") + won, gate=Gate("a", at_least=0.9)).gate.passed is False


@pytest.mark.parametrize("gate", [Gate("a", "b"), Gate("a", "b", margin=0.1)])
def test_one_large_lost_cluster_fails_a_contest(gate):
    assert sample("cluster-direction", gate=gate).gate.passed is False


def contest(*scores):
    """Cells for one model for each pair of counts: the tasks that only a solves, and only b."""
    return [
        cell
        for model, (won, lost) in enumerate(scores)
        for name, marks in (("a", "1" * won + "0" * lost), ("b", "0" * won + "1" * lost))
        for cell in arm(name, marks + "1" * 20, f"m{model}")
    ]


@pytest.mark.parametrize("margin", [None, 0.1])
def test_a_gate_fails_if_any_model_is_significantly_worse(margin):
    report = report_of(contest((20, 0), *[(0, 8)] * 4), gate=Gate("a", "b", 1, margin=margin))
    assert (report.gate.passed, report.gate.passed_on) == (False, ["m0"])
    assert "a is significantly worse on m1, m2, m3 and m4" in to_screen(report)


@pytest.mark.parametrize(
    ("wins", "needed", "passed"),
    [
        ((6,), 1, True),
        ((6, 0), 1, False),
        ((7, 0, 0, 0, 0), 1, False),
        ((8, 0, 0, 0, 0), 1, True),
        ((6, 6, 0), 2, True),
        ((20, 6, 0, 0, 0), 2, False),
        ((6, 6, 6, 6, 6), 5, True),
    ],
)
def test_a_gate_asks_more_of_a_win_the_more_tries_it_has(wins, needed, passed):
    cells = contest(*((won, 0) for won in wins))
    assert report_of(cells, gate=Gate("a", "b", needed)).gate.passed is passed


def test_a_seeded_arm_against_an_unseeded_one_says_what_the_seed_shows():
    cells = arm("a", "111111", seeded=True) + arm("b", "000000")
    for table in (cells, read_cells(write_cells(cells).encode(), "cells.csv")):
        assert "The seed shows most of the answer: a began" in report_of(table).headline
    assert "seed" not in report_of([replace(cell, seeded=True) for cell in cells]).headline


def test_counts_and_a_difference_with_other_weights_say_so():
    lost = [
        Cell(f"big{n}", "m", name, outcome="failed", cluster="big")
        for n in range(14)
        for name in "ab"
    ]
    report = report_of(win() + lost)
    for text in (report.headline, report.summary[0]):
        assert "counts of success, the +85.7 points would be +30.0" in text
    assert "weight" not in report_of(win()).headline


@pytest.mark.parametrize(
    ("clusters", "arms", "words"),
    [(5, "ab", "it cannot reject"), (6, "abc", "this study cannot give"), (7, "ab", "80% power")],
)
def test_a_plan_counts_only_the_clusters_that_can_differ(clusters, arms, words):
    tasks = [TaskLabel(f"t{n}", cluster=f"c{n % clusters}") for n in range(30)]
    tasks += [TaskLabel(f"n{n}", null=True) for n in range(6)]
    assert words in " ".join(design_sensitivity(tasks, Plan(), arms=arms, models=1, draws=2))


def test_too_few_clusters_have_no_power():
    assert clustered_power(500, 5, 0.9, 0) == (0, 0)
    assert clustered_power(48, 16, 0.4, 0.05) == (power(16, 0.4, 0.05), power(48, 0.4, 0.05))
