"""The worst that unscored cells could have been.

Cells seldom go unscored at random. A side that loses its hardest tasks to errors looks better than
it is, so a finding must also hold when such cells are given the outcomes that hurt it most.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from barkup.study.report.cells import Cell

Side = Sequence[Cell]
"""The planned cells of one model in one arm."""


class Sides(NamedTuple):
    """The cells of the two sides of a comparison."""

    first: Side
    second: Side


class Extremes(NamedTuple):
    """Two sides with their unscored cells filled in, in each of the two most one-sided ways."""

    against_first: Sides
    against_second: Sides


def extremes(first: Side, second: Side) -> Extremes | None:
    """Fill in the cells that one side has scored and the other has not, if there are any.

    A cell that is unscored on both sides favours neither, and stays out.
    """
    ours, theirs = uneven(first, second), uneven(second, first)
    if not ours and not theirs:
        return None
    return Extremes(
        Sides(assuming(first, ours, "failed"), assuming(second, theirs, "passed")),
        Sides(assuming(first, ours, "passed"), assuming(second, theirs, "failed")),
    )


def uneven(side: Side, rival: Side) -> list[Cell]:
    """The cells of a side that are unscored where the rival's are scored.

    A task that the side lacks altogether counts too, since rows can be deleted from a table.
    """
    if not side:
        return []
    scored = {(cell.task, cell.draw) for cell in rival if cell.status == "scored"}
    tasks = {cell.task for cell in side}
    absent = [
        replace(cell, model=side[0].model, arm=side[0].arm)
        for cell in rival
        if cell.task not in tasks
    ]
    return [cell for cell in (*unscored(side), *absent) if (cell.task, cell.draw) in scored]


def unscored(side: Side) -> list[Cell]:
    return [cell for cell in side if cell.status != "scored"]


def assuming(side: Side, gaps: Side, outcome: str) -> list[Cell]:
    """The scored cells of a side, and its `gaps` as if they had all had this outcome."""
    filled = (
        replace(cell, status="scored", outcome=outcome, first_outcome=outcome) for cell in gaps
    )
    return [*(cell for cell in side if cell.status == "scored"), *filled]
