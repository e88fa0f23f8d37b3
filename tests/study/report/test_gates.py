"""Gates of each kind, and the exit codes of --check."""

import json

import pytest

from barkup.errors import BarkupError
from barkup.study.report.plan import Gate, Plan
from barkup.study.report.tables.rows import write_cells
from tests.loopback import Loopback
from tests.study.kit import ORACLE, served, solver, study, write_study
from tests.study.report.kit import arm, report_of

GOOD, FAIR, POOR = ("1" * wins + "0" * (40 - wins) for wins in (37, 36, 18))


@pytest.mark.parametrize(
    ("ours", "gate", "passed"),
    [
        (FAIR, Gate("a", at_least=0.9), True),
        (FAIR, Gate("a", at_least=0.91), False),
        (FAIR + "?", Gate("a", at_least=0.5), None),
        (FAIR, Gate("a", "b", margin=0.15), True),
        (FAIR, Gate("a", "b", margin=0.1), False),
        (POOR, Gate("a", "b", margin=0.3), False),
        (FAIR, Gate("a", margin=0.15, earlier=True), True),
        (POOR, Gate("a", margin=0.15, earlier=True), False),
    ],
)
def test_gates(ours, gate, passed):
    report = report_of(arm("a", ours) + arm("b", GOOD), earlier=arm("a", GOOD, "old"), gate=gate)
    assert report.gate.passed is passed
    assert report.headline.startswith("The gate") == (passed is not None)


def test_a_minimum_holds_on_every_model_unless_told_otherwise():
    cells = arm("a", GOOD) + arm("a", POOR, "n")
    assert report_of(cells, gate=Gate("a", at_least=0.9)).gate.passed is False
    assert report_of(cells, gate=Gate("a", models=1, at_least=0.9)).gate.passed is True


def test_a_gate_may_name_models():
    cells = arm("a", POOR, "p:x") + arm("a", GOOD, "p:y")
    plan = Plan.from_dict({"gate": {"first": "p:y", "second": "p:x"}}, ["a"])
    assert report_of(cells, gate=plan.gate).gate.passed_on == ["a"]
    assert plan.renamed(str.upper).named_models(["a"]) == ["P:Y", "P:X"]


def test_a_margin_that_the_tasks_cannot_reach_says_so():
    report = report_of(arm("a", "1" * 20) + arm("b", "1" * 20), gate=Gate("a", "b", margin=0.05))
    assert (report.gate.passed, report.gate.could_have_passed) == (False, False)
    assert "need 73 independent tasks" in report.warnings[0]


def test_exclusions_from_the_earlier_run_lower_no_bar():
    earlier = arm("a", "1" * 18 + "x" * 22)
    report = report_of(arm("a", POOR), earlier=earlier, gate=Gate("a", margin=0.3, earlier=True))
    assert (report.gate.passed, report.gate.undone_by_exclusions) == (False, True)


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({}, "takes one of"),
        ({"second": "b", "at_least": 0.5}, "takes one of"),
        ({"earlier": True}, 'needs a "margin"'),
        ({"at_least": 0.5, "margin": 0.1}, 'no "margin"'),
        ({"second": "p:x"}, 'no arm "p:x"'),
    ],
)
def test_a_gate_that_makes_no_sense_is_refused(gate, message):
    with pytest.raises(BarkupError, match=message):
        Plan.from_dict({"gate": {"first": "a", **gate}}, ["a", "b"])


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cells.csv").write_text(write_cells(arm("a", GOOD) + arm("b", POOR)))
    (tmp_path / "old.csv").write_text(write_cells(arm("a", FAIR) + arm("b", FAIR)))
    (tmp_path / "plan.toml").write_text('[analysis]\ngate = { first = "a", second = "b" }\n')
    return "cells.csv"


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("--gate a --beats b", 0, ""),
        ("--gate b --beats a", 1, "The gate failed"),
        ("--gate a --at-least 0.9", 0, ""),
        ("--gate a --no-worse-than b", 0, ""),
        ("--gate a --earlier old.csv --margin 0.1", 0, ""),
        ("--gate b --earlier old.csv --margin 0.1", 1, "within 10 points of the earlier run"),
        ("--plan plan.toml", 0, ""),
        ("--plan plan.toml --alpha 1e-9", 1, "The gate failed"),
        ("", 1, "no gate"),
        ("--gate a", 2, "one of --beats"),
        ("--gate c --at-least 0.9", 2, 'no arm "c"'),
        ("--gate a --at-least 90", 2, "maximum of 1"),
        ("--earlier old.csv", 2, "needs a gate"),
        ("--plan old.csv", 2, "not TOML"),
        ("--gate a --earlier old.csv --csv old.csv", 2, "would overwrite"),
    ],
)
def test_analyze_checks_a_gate(table, options, code, message):
    assert message in study("analyze", table, "--check", *options.split(), code=code).err


def test_a_failed_gate_is_an_error_only_with_check_and_the_report_is_whole(table):
    failing = "analyze", table, "--gate", "b", "--beats", "a", "--json"
    assert study(*failing).out == study(*failing, "--check", code=1).out


def test_a_run_is_checked_against_an_earlier_one(tmp_path):
    gate = '[analysis]\ngate = { first = "bare", earlier = true, margin = 0.6 }'
    folder, old, new = write_study(tmp_path / "s", tables=gate), tmp_path / "old", tmp_path / "new"
    with Loopback(solver(folder)) as server:
        for out in (old, new):
            study(*served(folder, out, server))
    assert json.loads(study("report", new, "--earlier", old, "--check", "--json").out)["gate"][
        "passed"
    ]
    assert "--earlier" in study("report", new, "--check", code=1).err

    other = tmp_path / "other"
    protocol = folder / "study.toml"
    protocol.write_text(protocol.read_text().replace("[12, 20]", "[30, 40]"))
    study("run", folder, "--model", ORACLE, "--out", other)
    assert "other tasks under the same ids" in study("report", new, "--earlier", other, code=2).err
