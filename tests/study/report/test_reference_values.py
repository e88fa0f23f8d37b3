"""Every reference value that was computed in R."""

import json

import pytest
from pytest import approx

from barkup.study.report import stats
from barkup.study.report.power import power, tasks_needed
from barkup.study.report.stats import sign_flip


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "conformance/statistics.json").read_text())


def test_paired_tables(reference):
    for case in reference["cases"]:
        pairs = case["first_only"], case["second_only"]
        n = sum(pairs) + case["both"] + case["neither"]
        exact = approx(case["exact_p"], rel=1e-9, abs=0)
        assert stats.mcnemar(*pairs) == exact, case["id"]
        assert sign_flip([1] * pairs[0] + [-1] * pairs[1]) == exact, case["id"]
        assert stats.mcnemar_mid(*pairs) == approx(case["mid_p"], rel=1e-9, abs=0), case["id"]
        assert stats.tango(*pairs, n) == approx(case["tango_95"], abs=1e-6), case["id"]
        assert stats.tango(*pairs, n, 0.9) == approx(case["tango_90"], abs=1e-6), case["id"]


def test_wilson(reference):
    for case in reference["wilson"]:
        assert stats.wilson(case["successes"], case["n"]) == approx(case["wilson_95"], abs=1e-9)


def test_cochran_q(reference):
    for case in reference["cochran_q"]:
        counted = zip(case["patterns"], case["counts"], strict=True)
        rows = [pattern for pattern, count in counted for _ in range(count)]
        assert stats.cochran_q(rows) == approx((case["q"], case["df"], case["p_chi2"]), abs=1e-10)


def test_holm(reference):
    for case in reference["holm"]:
        assert stats.holm(case["p"]) == approx(case["adjusted"], rel=1e-9)


def test_power(reference):
    for case in reference["power"]:
        design = case["n"], case["p_first_only"], case["p_second_only"], case["alpha"]
        mirrored = case["n"], case["p_second_only"], case["p_first_only"], case["alpha"]
        assert power(*design) == approx(case["power_directional"], abs=1e-8)
        either = power(*design) + power(*mirrored)
        assert either == approx(case["power_either_direction"], abs=1e-8)


def test_sample_size(reference):
    for case in reference["sample_size"]:
        design = case["p_first_only"], case["p_second_only"], case["target_power"], case["alpha"]
        assert tasks_needed(*design) == case["n"]


def test_no_events(reference):
    for case in reference["zero_events"]:
        for level, key in ((0.95, "upper_one_sided_95"), (0.975, "upper_two_sided_95")):
            assert stats.upper_bound(0, case["n"], level) == approx(case[key], abs=1e-9)


def test_sign_flip(reference):
    for case in reference["sign_flip"]:
        assert sign_flip(case["task_differences"]) == approx(case["p"], rel=1e-9)
