"""Operators for faults whose cause the prompt does not show.

The corrupted patch is just what the request seems to ask, so only feedback can explain its failure.
"""

import math
import re
from collections.abc import Iterator

from barkup.document.handles import HANDLE
from barkup.document.nodes import Node, walk
from barkup.errors import BarkupError
from barkup.grammar.declarations import Attribute
from barkup.patch.operations.base import Fields
from barkup.seeding.dice import Dice
from barkup.seeding.growing.edits import proposer_for
from barkup.seeding.operators.fault import Fault, NotApplicable, first_operation
from barkup.seeding.prompt import OpeningText
from barkup.seeding.requests import request_for, shown
from barkup.seeding.tasks import Task, patched
from barkup.text.wording import quote

_ATTEMPTS = 40
_GUESSED = (None, 0, 1)
"""Limits that cannot be hidden: none at all, and the numbers that anyone would try first."""


def id_collision(task: Task) -> Fault:
    """The new node takes the id of a node outside the view."""
    if not any(map(_inserts_a_node, task.patch)):
        task = _with_an_insert(task)
    prompt = OpeningText(task)
    ids = _dice(task).shuffled(node.id for node in task.document if node.id in task.expected)
    # A model would choose an id such as the document's own sooner than one like our handles.
    ids.sort(key=lambda each: bool(HANDLE.fullmatch(each)))
    taken = next((each for each in ids if not prompt.shows(each)), None)
    if taken is None:
        raise NotApplicable("The view shows every node.")
    corrupted = [dict(operation) for operation in task.patch]
    insert = next(filter(_inserts_a_node, corrupted))
    given = insert["node"].get("id")
    if given is not None and prompt.shows(given):
        raise NotApplicable("The request gives the id of the new node.")
    insert["node"] = {"type": insert["node"]["type"], "id": taken} | insert["node"] | {"id": taken}
    return Fault(corrupted, task, (taken,))


def hidden_enum(task: Task) -> Fault:
    """The request gives a value in plain words, and the grammar wants its own spelling."""
    for key, rule, schema in _ruled_attributes(task):
        choices = [each for each in schema.get("enum", ()) if isinstance(each, str)]
        plain = [_in_plain_words(each) for each in choices]
        # Any spelled choice in view would show how the others are spelled.
        spelled = tuple(each for each in choices if _in_plain_words(each) not in (each.lower(), ""))
        for right in _dice(task).shuffled(spelled):
            wrong = _in_plain_words(right)
            if plain.count(wrong) == 1 and rule.breach(wrong) and not rule.breach(right):
                fault = _wrong_value(task, key, wrong, right, "", spelled)
                if fault and _told(fault, right):
                    return fault
    raise NotApplicable("The node has no enum with a spelling that the prompt does not show.")


def hidden_range(task: Task) -> Fault:
    """The request gives a number, or the nearest allowed one, and the grammar has a limit."""
    for key, rule, schema in _ruled_attributes(task):
        for keyword, direction in _dice(task).shuffled([("maximum", 1), ("minimum", -1)]):
            limit = schema.get(keyword)
            if rule.type != "number" or limit in _GUESSED or rule.breach(limit):
                continue
            wrong = _beyond(limit, direction, schema.get("multipleOf", 1), _dice(task))
            proviso = f" If {shown(wrong)} is not allowed, use the nearest allowed value."
            fault = _wrong_value(task, key, wrong, limit, proviso, (shown(limit),))
            if fault and _told(fault, limit):
                return fault
    raise NotApplicable("The node has no number with a limit that the prompt does not show.")


def hidden_reference(task: Task) -> Fault:
    """A node outside the view refers to the node that is removed."""
    removal, document = _only_operation(task, "remove"), task.document
    target, prompt = document.node(removal["id"]), OpeningText(task)
    proviso = " If an attribute of another node refers to it, remove that attribute too."
    for node, key in _dice(task).shuffled(_possible_referrers(task, target)):
        if not prompt.shows(node.id):
            plant = {"op": "set-attribute", "id": node.id, "key": key, "value": target.id}
            patch = [removal, {"op": "remove-attribute", "id": node.id, "key": key}]
            request = request_for(document, removal) + proviso
            rewritten = task.rewritten(request, patch, patched(document, [plant]))
            return Fault([removal], rewritten, (node.id,))
    raise NotApplicable("No node outside the view can refer to the removed one.")


def _dice(task: Task) -> Dice:
    return Dice(task.id, task.instruction)


def _only_operation(task: Task, *names: str) -> Fields:
    if len(task.patch) > 1:
        raise NotApplicable("It needs a patch of one operation.")
    if not task.patch[0].keys().isdisjoint(("content", "through", "at")):
        raise NotApplicable("It needs an operation on one whole node or attribute.")
    return first_operation(task, *names)


def _inserts_a_node(operation: Fields) -> bool:
    return operation["op"] == "insert" and "node" in operation


def _with_an_insert(task: Task) -> Task:
    """Add an insert to the task, at a place that the task's own edit leaves valid."""
    proposer = proposer_for(task.document, _dice(task))
    for _ in range(_ATTEMPTS):
        insert = proposer.propose("insert")
        if insert and task.apply([*task.patch, insert]).ok:
            request = request_for(task.document, insert)
            instruction = f"{task.instruction} Then i{request[1:]}"
            return task.rewritten(instruction, [*task.patch, insert])
    raise NotApplicable("No node can be inserted into this document.")


def _ruled_attributes(task: Task) -> Iterator[tuple[str, Attribute, Fields]]:
    """List the edited or inserted node's attributes that have a schema, the edited one first."""
    operation = _only_operation(task, "set-attribute", "insert")
    node = operation.get("node") or {"type": task.document.node(operation["id"]).type}
    rules = _dice(task).shuffled(task.document.grammar.attributes_of(node["type"]).items())
    for key, rule in sorted(rules, key=lambda item: item[0] != operation.get("key")):
        if rule.rule and isinstance(rule.rule.schema, dict) and not rule.read_only:
            yield key, rule, rule.rule.schema


def _wrong_value(
    task: Task, key: str, wrong: object, right: object, proviso: str, cause: tuple[str, ...]
) -> Fault | None:
    """Rewrite the task to ask for `wrong` in place of `right`. None if the prompt shows why."""

    def setting(value: object) -> Fields:
        operation = task.patch[0]
        if "node" not in operation:
            return operation | {"key": key, "value": value}
        rules = task.document.grammar.attributes_of(operation["node"]["type"])
        given = operation["node"].get("attributes", {})
        needed = {k: v for k, v in given.items() if k in rules and rules[k].required}
        return operation | {"node": operation["node"] | {"attributes": needed | {key: value}}}

    try:
        request = request_for(task.document, setting(wrong)) + proviso
        rewritten = task.rewritten(request, [setting(right)])
    except BarkupError:
        return None
    return (
        None if OpeningText(rewritten).leaks(cause) else Fault([setting(wrong)], rewritten, cause)
    )


def _told(fault: Fault, right: object) -> bool:
    """Whether the issue's message holds the right value, as it may not for a long enum."""
    issues = fault.task.apply(fault.corrupted).issues if fault.task else ()
    return any(quote(right) in issue.message for issue in issues)


def _in_plain_words(value: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", value)
    return " ".join(re.split(r"[-_\s]+", words)).strip().lower()


def _beyond(limit: float, direction: int, step: float, dice: Dice) -> float:
    """Draw a plausible number past the limit: near it, and not 104 for a limit of 95."""
    reach = abs(limit) / 2
    if direction * limit > 0:
        reach = min(reach, 10 ** (math.floor(math.log10(abs(limit))) + 1) - abs(limit))
    if reach < step == 1 and limit % 1:
        step = 0.1
    most = max(1, int(reach / step))
    return round(limit + direction * step * dice.between(min(2, most), most), 9)


def _possible_referrers(task: Task, target: Node) -> Iterator[tuple[Node, str]]:
    removed = {node.id for node in walk(target)}
    for node in task.document:
        for key, rule in task.document.grammar.attributes_of(node.type).items():
            fits = rule.ref is not None and target.type in (rule.ref or [target.type])
            free = not (rule.required or rule.read_only or key in node.attributes)
            if fits and free and node.id not in removed and not rule.breach(target.id):
                yield node, key
