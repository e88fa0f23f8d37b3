"""Finds where each node stands in the text of a YAML file.

A span starts at the node's key, its dash, or a document's three dashes, and ends with its last
value. The comments above and after a node, and a comma after it, are outside its span.
"""

from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.formats.yaml.reader import GAP, match_end
from barkup.formats.yaml.spelling import Entry, entries, spelling_of


class YamlSpans:
    """Adds up the lengths of the entries' spellings, in the order in which they are written."""

    def __init__(self, spelled: str, file_length: int) -> None:
        """`spelled` is all the spellings joined. It differs from the file only at its start."""
        self._text, self._at, self._file_length = spelled, 0, file_length
        self._shift = file_length - len(spelled)
        self._spans: dict[str, Span] = {}

    def spans(self, root: Node) -> dict[str, Span]:
        self._pass(root)
        self._spans[root.id] = Span(0, self._file_length)
        return self._spans

    def _pass(self, entry: Entry) -> int:
        """Move past an entry, note its span if it is a node, and give the offset of its end."""
        source = spelling_of(entry)
        start = self._at + len(source.lead)
        end = start + len(source.key) + len(source.mark) + len(source.props)
        self._at = end + len(source.gap) + len(source.body)
        if source.body:
            # A block scalar may end in blank lines.
            end += len(source.gap) + len(source.body.rstrip(" \t\r\n"))
        if isinstance(entry, Node):
            for inner in entries(entry):
                end = self._pass(inner)
            if source.inner and source.body:
                end = self._at + len(source.close)  # The closing bracket.
            start = min(match_end(GAP, self._text, start), end)
            self._spans[entry.id] = Span(start + self._shift, end + self._shift)
        self._at += len(source.close) + len(source.tail)
        return end
