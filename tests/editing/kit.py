"""Scripted models, and a document that is too long to show."""

import json
import re

import barkup
from barkup.document.nodes import text_of
from barkup.editing.reply.blocks import written_block


def scripted(*replies):
    """A reply may be a function of the messages. Operations are sent as JSON."""

    def model(messages):
        model.calls.append(messages)
        reply = replies[len(model.calls) - 1]
        reply = reply(messages) if callable(reply) else reply
        return json.dumps(reply) if isinstance(reply, list | dict) else reply

    model.calls = []
    return model


def told(messages):
    return "\n".join(message["content"] for message in messages)


def id_of(words, messages):
    """The id of the element that starts with these words, as a model would read it."""
    return re.search(rf'id="([^"]+)"[^<>]*>{re.escape(words)}', told(messages))[1]


def rewording(old, new):
    return lambda messages: [
        {"op": "replace-text", "id": id_of(old, messages), "find": old, "with": new}
    ]


def page(body):
    return barkup.loads(f"<!doctype html>\n<html><body>\n{body}\n</body></html>\n")


def long_page(middle="", sections=150):
    filler = "The visitors of the park follow the path to the gate. " * 3
    parts = [f"<h2>Zone {n}</h2>\n" + f"<p>{filler}</p>\n" * 3 for n in range(sections)]
    parts.insert(sections // 2, middle)
    return page(f"<h1>Park guide</h1>\n<p>Welcome.</p>\n{''.join(parts)}<p>Goodbye.</p>")


def blocks(*pairs):
    """A reply of SEARCH/REPLACE blocks, from pairs of an old and a new text."""
    return "".join(f"{written_block(old, new)}\n" for old, new in pairs)


def tiptap(*content):
    """A Tiptap document. A string stands for a paragraph."""
    nodes = [paragraph(each) if isinstance(each, str) else each for each in content]
    return barkup.loads(json.dumps({"type": "doc", "content": nodes}), format="prosemirror")


def paragraph(*content):
    runs = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"type": "paragraph", "content": runs}


FORMATS = {
    "markdown": lambda texts: barkup.loads("\n\n".join(texts) + "\n", format="markdown"),
    "html": lambda texts: page("\n".join(f"<p>{each}</p>" for each in texts)),
    "tiptap": lambda texts: tiptap(*texts),
}
"""Each makes a document from the texts of its paragraphs."""


def paragraphs(document):
    return [text_of(node) for node in document if node.type in ("p", "paragraph")]
