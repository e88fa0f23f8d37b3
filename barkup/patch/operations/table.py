"""Which operations a patch may use."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from barkup.document.format import Format
from barkup.patch.operations import attributes, copy, structure, text, verbatim
from barkup.patch.operations.base import Operation

OPERATIONS: dict[str, type[Operation]] = {}


def register(*operations: type[Operation]) -> None:
    OPERATIONS.update((each.name, each) for each in operations)


register(attributes.SetAttribute, attributes.RemoveAttribute, attributes.SetName)
register(structure.Remove, structure.Insert, structure.Move, copy.Copy)
register(text.ReplaceText, structure.ReplaceNode, text.SetText, text.WrapText, text.UnwrapText)
register(attributes.SetType)
register(attributes.RemoveName, verbatim.Restore, verbatim.Rewrite, verbatim.Revert)


class Dialect(NamedTuple):
    """How a patch is read, which depends on who wrote it."""

    operations: Mapping[str, type[Operation]] = OPERATIONS
    shown: Collection[str] | None = None
    """The operations that its author was told of, if not all. Hints name only these."""
    from_model: bool = False
    """Refuse what is never offered: those operations write a file's raw spelling."""
    forgiving: bool = False
    """Find words in spite of their quotes, dashes, white space and Unicode form."""
    refuses_tags: bool = False
    """Refuse the view's own tags in plain text, instead of warning of them."""
    cautious_hints: bool = True

    def offered(self, format: Format) -> list[type[Operation]]:
        fitting = (each for each in self.operations.values() if each.is_offered(format))
        return [each for each in fitting if self.shown is None or each.name in self.shown]

    def operation_of(self, fields: object) -> type[Operation] | None:
        name = fields.get("op") if isinstance(fields, dict) else None
        operation = self.operations.get(name) if isinstance(name, str) else None
        return None if operation and self.from_model and not operation.summary else operation


STRICT = Dialect()
