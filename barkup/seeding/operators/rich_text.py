"""Mistakes in writing markup, and in naming several matches or siblings."""

import re

from barkup.document.nodes import elements, text_of
from barkup.notation.tags import shown_value, written
from barkup.seeding.operators.fault import NotApplicable, first_operation, with_first
from barkup.seeding.tasks import Patch, Task

_MARKUP_FIELDS = {"replace-node": "with", "insert": "content"}


def unclosed_tag(task: Task) -> Patch:
    """The markup lacks the end tag that comes first."""
    field, markup = _markup(task)
    broken, count = re.subn(r"</[^<>]+>", "", markup, count=1)
    if not count:
        raise NotApplicable("The markup has no end tag.")
    return with_first(task, task.patch[0] | {field: broken})


def markup_as_node(task: Task) -> Patch:
    """The markup is sent in `node`, which takes an object."""
    field, markup = _markup(task)
    rest = {key: value for key, value in task.patch[0].items() if key != field}
    return with_first(task, rest | {"node": markup})


def tags_in_find(task: Task) -> Patch:
    """The words are quoted with the tags that the view shows around them."""
    operation = first_operation(task, "unwrap-text")
    kind, words = operation["type"], operation["find"]
    return with_first(task, operation | {"find": f"<{kind}>{words}</{kind}>"})


def tags_in_text(task: Task) -> Patch:
    """Formatting is added by writing its tags in the plain text of a `replace-text`."""
    operation = first_operation(task, "wrap-text")
    kind, words = operation["type"], operation["find"]
    given = {key: shown_value(value) for key, value in operation.get("attributes", {}).items()}
    tagged = f"<{kind}{written(given)}>{words}</{kind}>"
    edit = {"op": "replace-text", "id": operation["id"], "find": words, "with": tagged}
    return with_first(task, edit)


def wrong_formatting(task: Task) -> Patch:
    """The formatting to take off is one that the words do not have."""
    operation = first_operation(task, "unwrap-text")
    return with_first(task, operation | {"type": "u" if operation["type"] == "span" else "span"})


def missing_all(task: Task) -> Patch:
    """Words that occur several times are replaced without `all` or `occurrence`."""
    operation = first_operation(task, "replace-text")
    if not operation.pop("all", None) and not operation.pop("occurrence", None):
        raise NotApplicable("The words occur only once.")
    return with_first(task, operation)


def bad_occurrence(task: Task) -> Patch:
    """`occurrence` counts past the last match."""
    operation = first_operation(task, "replace-text")
    matches = text_of(task.document.node(operation["id"])).count(operation["find"])
    if operation.get("all") or not matches:
        raise NotApplicable("It needs a patch that replaces one match in a node's words.")
    return with_first(task, operation | {"occurrence": matches + 1})


def stray_through(task: Task) -> Patch:
    """`through` names a node inside the last sibling, or else their parent."""
    operation, document = first_operation(task), task.document
    if operation.get("through") not in document:
        raise NotApplicable('It needs an operation with "through".')
    last = document.node(operation["through"])
    stray = (elements(last) or [document.parent(last.id) or last])[-1]
    return with_first(task, operation | {"through": stray.id})


def _markup(task: Task) -> tuple[str, str]:
    operation = first_operation(task, *_MARKUP_FIELDS)
    if (field := _MARKUP_FIELDS[task.edit]) not in operation:
        raise NotApplicable("The operation holds no markup.")
    return field, operation[field]
