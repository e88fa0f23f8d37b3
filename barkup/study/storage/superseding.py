"""Which results an amendment makes stale.

A result belongs to its cell's own terms: the task, the arm's messages and settings, the model's
sampling and the grader. An amendment that changes those sets the result aside, under their hash,
and the cell runs again. One that changes them back restores it, so no cell gets a second chance
under the same terms.
"""

from collections.abc import Callable, Collection, Iterable

from barkup.study.hashing import short_digest
from barkup.study.storage.terms import Key, Terms, arm_of

# The first is hashed by arm, in `armFiles`. The others decide no outcome.
_NOT_OF_A_CELL = ("files of the arms", "draw of tasks", "rules")


def supersede(
    old: Terms, new: Terms, seen: Iterable[Key], set_aside: Collection[tuple[Key, str]]
) -> dict[str, object]:
    """The fields of an amendment that say which results go, and which come back."""
    before, after = _cell_hashes(old), _cell_hashes(new)
    compared = after if "armFiles" in old else _cell_hashes({**new, "armFiles": {}})
    stale = [[*key, before(key)] for key in sorted(seen) if before(key) != compared(key)]
    kept = {task["id"] for task in new["tasks"]}
    fields = {
        "setAside": stale,
        "restored": [
            [*key, hashed] for key, hashed in set_aside if hashed and hashed == after(key)
        ],
        "droppedTasks": [task for task in old["tasks"] if task["id"] not in kept] if stale else [],
    }
    return {name: value for name, value in fields.items() if value}


def _cell_hashes(terms: Terms) -> Callable[[Key], str]:
    """The hash of a cell's own terms, which is empty for a cell that is not planned."""
    tasks = {task["id"]: task for task in terms["tasks"]}
    arms = {arm: short_digest(_arm_terms(terms, arm)) for arm in terms["arms"]}

    def hashed(key: Key) -> str:
        task, model = tasks.get(key.task), terms["models"].get(key.model)
        if task is None or model is None or key.arm not in arms or key.draw > terms["draws"]:
            return ""
        return short_digest([task["hash"], task["prompts"][key.arm], arms[key.arm], model])

    return hashed


def _arm_terms(terms: Terms, arm: str) -> object:
    settings = {
        name: value
        for name, value in terms["settings"].items()
        if name not in _NOT_OF_A_CELL and arm_of(name) in (None, arm)
    }
    all_files = terms["settings"].get("files of the arms")
    return [settings, terms.get("armFiles", {}).get(arm, all_files)]
