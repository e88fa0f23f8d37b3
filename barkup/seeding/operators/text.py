"""A `find` that does not have exactly one match."""

from barkup.document.nodes import text_of
from barkup.patch.inline.finding import shared_ends
from barkup.patch.operations.base import Fields
from barkup.seeding.operators.fault import NotApplicable, first_operation, with_first
from barkup.seeding.tasks import Patch, Task

_FILLERS = ("the", "a", "this", "also")


def paraphrased_find(task: Task) -> Patch:
    """The words are quoted from memory, with one more than the text has."""
    operation, text = _text_edit(task)
    words = operation["find"].split()
    for filler in _FILLERS:
        find = " ".join([*words[:-1], filler, *words[-1:]])
        if filler not in words and find not in text:
            return with_first(task, operation | {"find": find})
    raise NotApplicable("Every paraphrase that was tried is in the text too.")


def ambiguous_find(task: Task) -> Patch:
    """Only the words that change are quoted, and they occur more than once."""
    operation, _ = _text_edit(task)
    if "with" in operation:
        operation["find"], operation["with"] = _changed_words(operation["find"], operation["with"])
    if operation["find"]:
        # Failing the node itself, its parent: a model often names the section for the sentence.
        for node in list(task.document.lineage(operation["id"]))[:2]:
            if text_of(node).count(operation["find"]) > 1:
                return with_first(task, operation | {"id": node.id})
    raise NotApplicable("The words that change occur only once.")


def _text_edit(task: Task) -> tuple[Fields, str]:
    operation = first_operation(task, "replace-text", "wrap-text")
    return operation, text_of(task.document.node(operation["id"]))


def _changed_words(old: str, new: str) -> tuple[str, str]:
    head, tail = shared_ends(old, new)
    while head and old[head - 1].isalnum():
        head -= 1
    while tail and old[-tail].isalnum():
        tail -= 1
    return old[head : len(old) - tail], new[head : len(new) - tail]
