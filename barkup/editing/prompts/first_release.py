"""The first release's prompt and choice of nodes, which `Settings(prompt="v1")` gets.

A run that was locked with that release resumes only on the same messages, so none of it may change.
"""

import re
from itertools import islice

from barkup.document.document import Document
from barkup.document.nodes import Node, own_text, text_of
from barkup.editing.prompts.guide import grammar_lines, vocabulary_of
from barkup.editing.search import find
from barkup.editing.views import view
from barkup.patch.operations.table import Dialect
from barkup.text.jsontext import write_json

_OPENING = """\
You edit a document tree. Reply with an anchored patch: a JSON array of operations, in a \
```json fence. Operations name nodes by id, and run in order."""

_CLOSING = """\
"before" and "after" name a sibling. "parentId" makes the node the last child of that parent.
The ids and values above are examples: take the real ones from the document and the request.
Change only what the request asks. Collapsed and omitted nodes are still there.
If the request needs a fact that you cannot see, reply with NEED-INFO: and your question."""

_ON_TEXT = 'Give "find", "with" and "text" as plain words, without tags.'

WHOLE_CHARACTERS = 8000
_MOST_PER_PHRASE = 5
_TOKEN = re.compile(r"""[^\s"'`“”‘’,;()\[\]#]+""")  # noqa: RUF001
_QUOTED = re.compile(r"""["“]([^"“”]{3,200})["”]|(?<!\w)['‘]([^'‘’]{3,200})['’](?!\w)""")  # noqa: RUF001


def system_prompt(document: Document, dialect: Dialect, show_rules: bool) -> str:
    sections = [_OPENING]
    if types := "\n".join(grammar_lines(document.grammar, show_rules)):
        sections.append(f"Node types:\n{types}")
    lines, words = ["Operations:"], vocabulary_of(document, document)
    for operation in dialect.offered(document.format):
        lines.append(f"{operation.summary}:")
        lines += [write_json([example]) for example in operation.examples(words)]
    sections.append("\n".join(lines))
    sections.append(f"{_ON_TEXT}\n{_CLOSING}" if document.format.has_text else _CLOSING)
    return "\n\n".join(sections)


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
