"""A `find` that does not have exactly one match."""

import re

from barkup.document.nodes import text_of
from barkup.patch.inline.finding import shared_ends
from barkup.patch.operations.base import Fields
from barkup.seeding.operators.fault import NotApplicable, first_operation, with_first
from barkup.seeding.tasks import Patch, Task

_CURLY, _STRAIGHT = "\u2018\u2019\u201c\u201d", "''\"\""
_STRAIGHTENED = str.maketrans(_CURLY, _STRAIGHT)
_CONTEXT = 60
_FILLERS = ("the", "a", "this", "also")


def straightened_quotes(task: Task) -> Patch:
    """The words are quoted with straight quotes or apostrophes where the text has curly ones."""
    operation, text = _text_edit(task)
    start = text.find(operation["find"])
    end = start + len(operation["find"])
    reach = _CONTEXT if "with" in operation else 0
    words = re.finditer(rf"\S*[{_CURLY}]\S*", text)
    near = [word for word in words if start - reach < word.end() and word.start() < end + reach]
    if not near:
        raise NotApplicable("There is no curly quote in or near the words to find.")
    # With none in `find` itself, the model quotes more of the sentence around it.
    word = min(near, key=lambda each: max(start - each.end(), each.start() - end))
    lead, trail = (text[word.start() : start], text[end : word.end()]) if reach else ("", "")
    for field in {"find", "with"} & operation.keys():
        operation[field] = f"{lead}{operation[field]}{trail}".translate(_STRAIGHTENED)
    return with_first(task, operation)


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
