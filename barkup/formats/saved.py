"""A result as it stands once its document has been written out."""

from typing import Any

from barkup.formats.registry import dump_bytes, dumps, loads
from barkup.model.document import Document
from barkup.patch.result import Result, accepted_fields


def saved_result(result: Result) -> dict[str, Any]:
    """`result.to_dict()` for another process, which will have the file but not our memory.

    Handles belong to a revision, so `node` uses those of the file as it is saved.
    """
    if result.versions is None:
        return result.to_dict()
    before, after = result.versions
    text = {} if after.format.name == "json" else {"text": dumps(after)}
    if result.changes and (_has_handles(before) or _has_handles(after)):
        saved = loads(dump_bytes(after), after.grammar, format=after.format)
        return accepted_fields(result, saved) | text
    return result.to_dict() | text


def _has_handles(document: Document) -> bool:
    return any(node.saved_id != node.id for node in document)
