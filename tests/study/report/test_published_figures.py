"""Figures from the literature and from the published studies, typed in here."""

import pytest
from pytest import approx

from barkup.study.report import stats
from barkup.study.report.build import build_report
from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Gate, Plan
from barkup.study.report.power import power, tasks_needed
from barkup.study.report.render.page import to_html
from barkup.study.report.render.text import to_markdown, to_terminal
from barkup.study.report.tables.rows import read_cells


def from_patterns(arms, counts, model="m"):
    patterns = [pattern for pattern, count in counts.items() for _ in range(count)]
    return [
        Cell(f"t{number}", model, arm, outcome="recovered" if bit == "1" else "still-invalid")
        for number, pattern in enumerate(patterns)
        for arm, bit in zip(arms, pattern, strict=True)
    ]


def report_of(cells, **plan):
    return build_report(cells, Plan(**plan), Run("Published"))


def test_airway_responsiveness_in_fagerland_2014():
    (found,) = report_of(from_patterns("ab", {"11": 1, "10": 1, "01": 7, "00": 12})).comparisons
    assert (found.p_exact, found.p_mid) == approx((0.070, 0.039), abs=5e-4)
    assert found.interval == approx((-0.517, -0.026), abs=5e-4)
    assert found.verdict == "inconclusive"


def test_contact_lenses_in_tango_1998():
    (found,) = report_of(from_patterns("ab", {"11": 4, "10": 9, "01": 3, "00": 16})).comparisons
    assert found.interval == approx((-0.027, 0.390), abs=5e-4)


@pytest.mark.parametrize(
    ("successes", "n", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_wilson_intervals_in_newcombe_1998(successes, n, interval):
    (arm,) = report_of(from_patterns("a", {"1": successes, "0": n - successes})).arms
    assert arm.interval == approx(interval, abs=5e-5)


def test_diphtheria_media_in_cochran_1950():
    counts = {"1111": 4, "1101": 2, "0111": 3, "0101": 1, "0000": 59}
    (found,) = report_of(from_patterns("abcd", counts)).cochran_q
    assert (found.q, found.df) == (approx(8.05, abs=5e-3), 3)


def test_no_events_in_59_is_the_first_bound_under_five_percent():
    assert stats.upper_bound(0, 59) < 0.05 < stats.upper_bound(0, 58)


def test_study_aj_had_little_power():
    assert power(45, 3 / 45, 0) == approx(0.077, abs=5e-4)
    assert tasks_needed(3 / 45, 0) == 118


def test_the_gate_of_study_aj_could_not_have_passed():
    arms = "structured", "codes", "bare"
    cells = [
        *from_patterns(arms, {"111": 42, "110": 2, "100": 1}, "one"),
        *from_patterns(arms, {"111": 42, "000": 3}, "two"),
        *from_patterns(arms, {"111": 45}, "three"),
    ]
    report = report_of(cells, comparisons=(), gate=Gate("structured", "bare", 2))
    assert [c.p_exact for c in report.comparisons] == approx([0.25, 1, 1])
    assert [c.p_holm for c in report.comparisons] == approx([0.75, 1, 1])
    assert [c.smallest_p for c in report.comparisons] == [0.25, 0.25, 1]
    assert (report.gate.passed, report.gate.could_have_passed) == (False, False)
    for render in (to_terminal, to_markdown, to_html):
        text = render(report)
        assert "the gate could not have passed" in text
        assert "allow a gap of 17.9 points" in text
        assert "Q is undefined" in text


@pytest.mark.parametrize(("size", "overhead", "tasks"), [(94296, 3090, 30.5), (51247, 1799, 28.5)])
def test_break_even_of_the_context_packs(size, overhead, tasks):
    cells = [
        Cell(task, "m", arm, outcome="passed", retry_characters=spent * (arm == "bare"))
        for task, spent in (("retried", 2 * overhead), ("clean", 0))
        for arm in ("pack", "bare")
    ]
    report = build_report(cells, Plan(), Run("Packs", context_characters={"pack": size}))
    assert round(report.to_dict()["breakEven"][0]["tasks"], 1) == tasks
    assert f"{tasks} tasks" in to_terminal(report)


def test_the_reconstructed_cells_of_study_aj(shared):
    data = (shared / "conformance/study-aj-cells.csv").read_bytes()
    found = report_of(read_cells(data, "cells.csv")).to_dict()
    assert [arm["successes"] for arm in found["arms"]] == [45, 44, 42, 42, 42, 42, 45, 45, 45]
    expected = {
        "first": "structured",
        "second": "bare",
        "n": 45,
        "both": 42,
        "firstOnly": 3,
        "secondOnly": 0,
        "neither": 0,
        "pExact": approx(0.25),
        "pMid": approx(0.125),
        "difference": approx(3 / 45),
        "interval": approx([-0.017, 0.179], abs=5e-4),
        "smallestP": 0.25,
    }
    assert {key: found["comparisons"][1][key] for key in expected} == expected
    assert {comparison["verdict"] for comparison in found["comparisons"]} == {"inconclusive"}
    assert "inconclusive" in found["headline"] and "ceiling" in found["headline"]
    assert len(found["validButWrong"]) == 9
