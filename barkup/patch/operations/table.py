"""Which operations a patch may use."""

from collections.abc import Collection

from barkup.document.format import Format
from barkup.patch.operations import attributes, comment, copy, replace, structure, text, verbatim
from barkup.patch.operations.base import Operation

OPERATIONS: dict[str, type[Operation]] = {}


def register(*operations: type[Operation]) -> None:
    OPERATIONS.update((each.name, each) for each in operations)


register(attributes.SetAttribute, attributes.RemoveAttribute, attributes.SetName)
register(structure.Remove, structure.Insert, structure.Move, copy.Copy)
register(text.ReplaceText, structure.ReplaceNode, text.SetText, text.WrapText, text.UnwrapText)
register(attributes.SetType, replace.Replace, comment.Comment)
register(attributes.RemoveName, verbatim.Restore, verbatim.Rewrite, verbatim.Revert)


def offered(format: Format, names: Collection[str] | None = None) -> list[type[Operation]]:
    """List the operations that a model is told of for a format, or only those of them named."""
    if format.takes_only_quotes:
        return [replace.Replace]
    fitting = (each for each in OPERATIONS.values() if each.is_offered(format))
    return [each for each in fitting if names is None or each.name in names]


def operation_of(fields: object) -> type[Operation] | None:
    """Look up the class of an operation that is still JSON, well formed or not."""
    name = fields.get("op") if isinstance(fields, dict) else None
    return OPERATIONS.get(name) if isinstance(name, str) else None
