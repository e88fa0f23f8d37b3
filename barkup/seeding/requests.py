"""Wording an operation as a request, which names each node by its id and gives every value."""

from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.patch.operations.base import Fields, placement_of
from barkup.text.jsontext import write_json
from barkup.text.wording import listing, quote

_SENTENCES = {
    "set-attribute": "Set {at}the {key} attribute of {target} to {value}.",
    "remove-attribute": "Remove the {key} attribute from {target}.",
    "set-name": "Change the name of {target} to {name}.",
    "remove-name": "Remove the name of {target}.",
    "remove": "Remove {target}{through}.",
    "insert": "Insert {node} {place}.{details}",
    "move": "Move {target}{through} so that it is {place}.",
    "copy": "Copy {target}{through} so that the copy is {place}.",
    "replace-node": "Replace {target}{through} with the markup {with}.",
    "replace-text": "In {target}, replace {all}{occurrence}the words {find} with {with}.",
    "set-text": "Replace all the text of {target} with {text}.",
    "wrap-text": "In {target}, wrap the words {find} in {type} markup{settings}.",
    "unwrap-text": "In {target}, take the {type} markup off the words {find}.",
    "set-type": "Change the type of {target} to {type}.",
    "restore": "Restore a removed node {place}.",
    "rewrite": "Restore {target} as it was.",
}
_OPTIONS = {
    "at": "the place {} in ",
    "through": " and its siblings up to and including {}",
    "all": "every occurrence of ",
    "occurrence": "occurrence {} of ",
}
_PLACES = {"before": "just before", "after": "just after", "parentId": "the last child of"}


def request_for(document: Document, operation: Fields) -> str:
    """Word a well-formed operation as a request."""
    if operation["op"] not in _SENTENCES:
        raise BarkupError(f"No request can be worded for {quote(operation['op'])}. Write a task.")
    words = {key: shown(value) for key, value in operation.items()}
    if "through" in operation:
        words["through"] = mention(document, operation["through"])
    for key, phrase in _OPTIONS.items():
        words[key] = phrase.format(words[key]) if operation.get(key) else ""
    if "id" in operation:
        words["target"] = mention(document, operation["id"])
    if not operation.keys().isdisjoint(_PLACES):
        how, anchor = placement_of(operation)
        lead = "as " if how == "parentId" and operation["op"] != "move" else ""
        words["place"] = f"{lead}{_PLACES[how]} {mention(document, anchor)}"
    if "content" in operation:
        words |= {"node": f"the markup {words['content']}", "details": ""}
    elif operation["op"] == "insert":
        parts = _parts(operation["node"])
        words["node"] = f"a new {operation['node']['type']}"
        words["details"] = f" Give it {parts}." if parts else ""
    settings = _parts({"attributes": operation.get("attributes", {})})
    return _SENTENCES[operation["op"]].format(**words, settings=settings and f" with {settings}")


def mention(document: Document, node_id: str) -> str:
    node = document.find(node_id)
    return f"the {node.type if node else 'new node'} with id {shown(node_id)}"


def as_reply(patch: object) -> str:
    """Write a patch as a model would reply with it, in a code fence."""
    return f"```json\n{shown(patch)}\n```"


def shown(value: object) -> str:
    return write_json(value, separators=(", ", ": "))


def _parts(node: Fields) -> str:
    parts = [f"the {key} {shown(node[key])}" for key in ("name", "text") if key in node]
    parts += [f"{key} = {shown(value)}" for key, value in node.get("attributes", {}).items()]
    for child in node.get("children", ()):
        inner = _parts(child)
        parts.append(f"a child {child['type']}" + (f" (with {inner})" if inner else ""))
    return listing(parts, "and", most=len(parts))
