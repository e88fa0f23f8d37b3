"""The five classes of Study AJ in barkup-bench, by Kevin Peckham. The prompt shows each cause."""

from itertools import count

from barkup.patch.operations.table import OPERATIONS
from barkup.seeding.operators.fault import NotApplicable, first_operation, unplaced, with_first
from barkup.seeding.tasks import Patch, Task, id_fields


def dangling_id(task: Task) -> Patch:
    """The target, or an insert's anchor, is no node."""
    operation = first_operation(task)
    fields = id_fields(operation)
    if not fields:
        raise NotApplicable("The operation names no node.")
    ids = (f"n{number}" for number in count(999_999))
    absent = next(each for each in ids if each not in task.document)
    return with_first(task, operation | {fields[0]: absent})


def missing_field(task: Task) -> Patch:
    """The placement is left out, or else the last field."""
    operation, row = first_operation(task), OPERATIONS[task.edit]
    if row.placed:
        return with_first(task, unplaced(operation))
    del operation[row.required[-1]]
    return with_first(task, operation)


def malformed_op(task: Task) -> Patch:
    """The operation is an invented one."""
    return with_first(task, first_operation(task) | {"op": "update-node"})


def bad_anchor(task: Task) -> Patch:
    """The node is placed before the root."""
    operation = unplaced(first_operation(task, "insert", "move", "copy"))
    return with_first(task, operation | {"before": task.document.root.id})


def unknown_attribute(task: Task) -> Patch:
    """The key is one that the grammar does not declare."""
    operation = first_operation(task, "set-attribute")
    grammar = task.document.grammar
    # Where any camelCase key is accepted, only a key of another shape is unknown.
    strict = grammar.types and grammar.unknown_attributes == "error"
    return with_first(task, operation | {"key": "unknownSetting" if strict else "unknown setting"})
