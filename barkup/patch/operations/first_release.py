"""The operations as the first release had them, so that its studies give the same verdicts."""

from barkup.patch.operations import attributes, structure, text, verbatim
from barkup.patch.operations.table import Dialect


class SetAttribute(attributes.SetAttribute, without=["at"]):
    pass


class Remove(structure.Remove, without=["through"]):
    pass


class Move(structure.Move, without=["through"]):
    pass


_OPERATIONS = (
    *(SetAttribute, attributes.RemoveAttribute, attributes.SetName, Remove, structure.Insert, Move),
    *(text.ReplaceText, text.SetText, text.WrapText, attributes.SetType),
    *(attributes.RemoveName, verbatim.Restore, verbatim.Rewrite),
)
FIRST_RELEASE = Dialect({each.name: each for each in _OPERATIONS}, cautious_hints=False)
