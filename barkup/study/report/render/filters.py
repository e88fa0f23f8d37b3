"""The page's filters, which work without a script.

Each row of the grid carries a class for every choice that it matches, and a style rule for each
choice hides the rows that lack it. Names from the data are numbered, and never reach a selector.
"""

from collections.abc import Iterable, Iterator, Sequence

from barkup.study.report.cells import Cell
from barkup.study.report.render.grid import mark

_MOST_CHOICES = 24
_DISAGREE, _FAILED = "arms disagree", "any failure"


class Filters:
    def __init__(self, cells: Sequence[Cell]) -> None:
        self.menus = {
            "Result": _numbered("r", [_DISAGREE, _FAILED, *sorted(set(map(mark, cells)))]),
            "Arm": _numbered("a", (cell.arm for cell in cells)),
            "Model": _numbered("m", (cell.model for cell in cells)),
            "Class": _numbered("c", (cell.fault_class for cell in cells if cell.fault_class)),
        }

    def classes(self, cells: Sequence[Cell]) -> list[str]:
        """For the row that shows these cells. An arm and a result must meet in one cell."""
        results, arms, models, classes = self.menus.values()
        disagree = len({cell.succeeded for cell in cells if cell.status == "scored"}) > 1
        found = []
        for cell in cells:
            failed = cell.status == "scored" and not cell.succeeded
            names = [mark(cell)] + [_FAILED] * failed + [_DISAGREE] * disagree
            arm = arms.get(cell.arm, "")
            found += [prefix + results[name] for name in names for prefix in ("", arm)]
            found += [arm, models.get(cell.model, ""), classes.get(cell.fault_class or "", "")]
        return list(dict.fromkeys(filter(None, found)))

    def selections(self) -> Iterator[tuple[str, ...]]:
        """Each choice that needs a rule, alone or as an arm with a result."""
        results, arms = self.menus["Result"].values(), self.menus["Arm"].values()
        yield from ((choice,) for menu in self.menus.values() for choice in menu.values())
        yield from ((arm, result) for arm in arms for result in results)


def _numbered(prefix: str, names: Iterable[str]) -> dict[str, str]:
    choices = list(dict.fromkeys(names))[:_MOST_CHOICES]
    return {name: f"{prefix}{number}" for number, name in enumerate(choices)}
