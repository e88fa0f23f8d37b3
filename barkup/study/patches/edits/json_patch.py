"""The model sends a JSON Patch (RFC 6902), which names places by path. The file must be JSON."""

import re
from typing import Any

from barkup.document.issues import DocumentError, Refusal
from barkup.editing.feedback import CLOSING
from barkup.editing.reply.candidates import search
from barkup.errors import import_extra
from barkup.study.fences import fenced
from barkup.study.patches.edits.text import TextFormat, refusal
from barkup.text.jsontext import parse_json, write_json
from barkup.text.wording import clip, listing, quote

_PROMPT = """\
You edit a JSON file. Reply with a JSON Patch (RFC 6902): one JSON array of operations, in a \
```json fence, like this:

```json
[{"op":"replace","path":"/items/0/title","value":"New"},{"op":"remove","path":"/items/2"}]
```

Operations:
{"op":"replace","path":"/items/0/title","value":"New"} changes a value that is there.
{"op":"add","path":"/items/1","value":{"title":"New"}} inserts into an array, or sets a key.
{"op":"remove","path":"/items/2"}
{"op":"move","from":"/items/2","path":"/items/0"}
{"op":"copy","from":"/items/2","path":"/items/-"}

A path starts at the top of the file. Indexes count from 0, and "-" is the end of an array. \
Operations run in order, so one that adds or removes an item shifts the indexes after it. \
The paths and values above are examples: take the real ones from the file and the request."""

_MOST_GROWTH = 100
"""How many times larger a patch may make a file. Copies of copies would fill the memory."""


def apply(text: str, reply: str) -> str:
    jsonpatch = import_extra("jsonpatch", "study")
    value = parse_json(text)
    for index, operation in enumerate(_operations(reply)):
        place = f"operation {index + 1}"
        try:
            value = jsonpatch.apply_patch(value, [operation], in_place=True)
        except (
            jsonpatch.JsonPatchException,
            jsonpatch.JsonPointerException,
            *(TypeError, LookupError, ValueError, RecursionError),
        ) as error:
            message = _dead_end(value, operation) or f"{clip(str(error), 200)}."
            raise refusal("bad-operation", message, place) from None
        if operation["op"] == "copy" and len(write_json(value)) > _MOST_GROWTH * len(text):
            raise refusal("too-large", "It makes the file too large.", place)
    return _written_like(text, value)


def _operations(reply: str) -> list[Any]:
    """Find the JSON Patch in a reply, as leniently as barkup finds a patch of its own."""
    try:
        candidates = search(reply).candidates
    except Refusal as broken:
        raise DocumentError(broken.issue) from None
    patches = {
        write_json(each.operations) for each in [c for c in candidates if c.sure] or candidates
    }
    if len(patches) != 1:
        problem = "several different patches" if patches else "no JSON Patch"
        raise refusal("no-patch", f"The reply holds {problem}.", hint="Send one JSON array.")
    operations: list[object] = parse_json(patches.pop())
    return operations


def _dead_end(value: object, operation: Any) -> str | None:
    """Say where an operation's path leads nowhere, and what is there instead."""
    path = operation.get("from", operation.get("path")) if isinstance(operation, dict) else None
    if not isinstance(path, str):
        return None
    walked = ""
    for step in path.split("/")[1:]:
        if (
            isinstance(value, list)
            and step.isdecimal()
            and len(step) < 9
            and int(step) < len(value)
        ):
            value = value[int(step)]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        elif operation.get("op") == "add" and f"{walked}/{step}" == path:
            return None
        else:
            return f"There is no {quote(step)} in {walked or 'the top value'}, {_holding(value)}."
        walked += f"/{step}"
    return None


def _holding(value: object) -> str:
    if isinstance(value, dict):
        return f"whose keys are {listing(map(quote, value), 'and') or 'none'}"
    return f"an array of {len(value):,}" if isinstance(value, list) else f"which is {quote(value)}"


def _written_like(text: str, value: object) -> str:
    indent = re.match(r"[\[{]\n([ \t]+)", text)
    return (
        write_json(value, indent and indent[1], ascii_only=text.isascii() and "\\u" in text) + "\n"
    )


def answer(old: str, new: str) -> str:
    patch = import_extra("jsonpatch", "study").make_patch(parse_json(old), parse_json(new))
    return fenced(write_json(patch.patch), "json")


FORMAT = TextFormat(
    _PROMPT,
    rejected="The JSON Patch was invalid.",
    resend=CLOSING.replace("tree", "file"),
    apply=apply,
    answer=answer,
)
