"""The documents that were last read or written, by their content."""

from collections.abc import Callable

from barkup.document.document import Document
from barkup.formats.registry import from_dict, read_named
from barkup.formats.saved import json_line
from barkup.grammar.grammar import Grammar

MOST_DOCUMENTS, MOST_CHARACTERS = 16, 16 * 2**20
"""A parsed document takes up to forty times its size, so this bounds the memory that is held."""
_TREE = "(tree)"

_Key = tuple[str | bytes, str]
"""The content, and whatever else decides how that is read."""


class Recent:
    """A cache of parsed documents, which forgets those that were used longest ago."""

    def __init__(self, grammar: Grammar | None = None, format: str | None = None) -> None:
        self._grammar, self._format = grammar, format
        self._known: dict[_Key, Document | Callable[[], Document]] = {}

    def read(self, content: str | bytes, format: str | None = None) -> Document:
        """Read a file's content, in the given format or else in the command's."""
        key, format = (content, format or ""), format or self._format
        return self._found(key, lambda: read_named(content, "", self._grammar, format))

    def read_tree(self, tree: object) -> Document:
        return self._found((json_line(tree), _TREE), lambda: from_dict(tree, self._grammar))

    def wrote(self, text: str, document: Callable[[], Document], format: str | None) -> None:
        """Remember an answer's text. `document` is called only if that text comes back."""
        self._keep((text, format or ""), document)

    def wrote_tree(self, tree: object, document: Document) -> None:
        self._keep((json_line(tree), _TREE), document)

    def _found(self, key: _Key, read: Callable[[], Document]) -> Document:
        known = self._known.get(key, read)
        document = known if isinstance(known, Document) else known()
        self._keep(key, document)
        return document

    def _keep(self, key: _Key, document: Document | Callable[[], Document]) -> None:
        known = self._known
        known.pop(key, None)
        known[key] = document
        # The last two stay whatever their size: a document, and what a patch made of it.
        while len(known) > MOST_DOCUMENTS or (
            len(known) > 2 and sum(len(content) for content, _ in known) > MOST_CHARACTERS
        ):
            del known[next(iter(known))]
