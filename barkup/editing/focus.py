"""What to show a model when the app names no nodes."""

import re
from itertools import islice

from barkup.editing.search import find
from barkup.editing.views import view
from barkup.model.document import Document
from barkup.model.nodes import Node, own_text, text_of

WHOLE_CHARACTERS = 8000
_MOST_PER_PHRASE = 5
_TOKEN = re.compile(r"""[^\s"'`“”‘’,;()\[\]#]+""")  # noqa: RUF001
_QUOTED = re.compile(r"""["“]([^"“”]{3,200})["”]|(?<!\w)['‘]([^'‘’]{3,200})['’](?!\w)""")  # noqa: RUF001


def focus_for(document: Document, request: str) -> list[str] | None:
    """None for a document small enough to show whole. Else what the request seems to mention.

    A model invents values for a node that it cannot see, so this errs toward showing more.
    """
    # No node takes fewer than ten characters, so a large document is never written out to see.
    if len(document) * 10 <= WHOLE_CHARACTERS and len(view(document)) <= WHOLE_CHARACTERS:
        return None
    tokens = (each for token in _TOKEN.findall(request) for each in (token, token.rstrip(".:!?")))
    ids = [token for token in tokens if token in document]
    for double, single in _QUOTED.findall(request):
        phrase = _squeezed(double or single)
        holders = (node.id for node in document if _holds(node, phrase))
        ids += islice(holders, _MOST_PER_PHRASE)
    ids += [node.id for node in find(document, request)]
    return list(dict.fromkeys(ids)) or [document.root.id]


def _holds(node: Node, phrase: str) -> bool:
    texts = [node.name, *node.attributes.values(), own_text(node).strip() and text_of(node)]
    return any(isinstance(text, str) and phrase in _squeezed(text) for text in texts)


def _squeezed(text: str) -> str:
    return " ".join(text.casefold().split())
