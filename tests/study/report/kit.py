"""Small tables of cells, written as one mark for each task."""

from barkup.study.report.build import build_report
from barkup.study.report.cells import Cell, Run
from barkup.study.report.plan import Plan

LOCKED = Run("Study", registered=True)
MARKS = {
    "1": {"outcome": "passed"},
    "0": {"outcome": "failed"},
    "w": {"outcome": "valid-but-wrong"},
    "?": {"status": "missing"},
    "!": {"status": "invalid", "reason": "HTTP 500"},
    "x": {"status": "excluded", "outcome": "passed", "reason": "leaked"},
    "o": {"status": "excluded", "outcome": "failed", "reason": "unfair"},
    "-": {"status": "excluded", "reason": "never answered"},
    "s": {"status": "superseded", "outcome": "passed", "reason": "The prompt changed."},
}


def arm(name, marks, model="m", **fields):
    return [Cell(f"t{i}", model, name, **MARKS[mark], **fields) for i, mark in enumerate(marks)]


def report_of(cells, run=LOCKED, earlier=(), **plan):
    return build_report(cells, Plan(**plan), run, earlier)


def win(model="m"):
    return arm("a", "111111", model) + arm("b", "000000", model)
