"""A real failure as a case: the first rejected reply in a transcript of `barkup edit`."""

import re
from collections.abc import Mapping
from dataclasses import replace

from barkup.document.document import Document
from barkup.editing.conversation import Conversation
from barkup.editing.gate import judge
from barkup.editing.settings import Settings
from barkup.editing.short_ids import ShortIds
from barkup.errors import BarkupError
from barkup.formats.registry import dump_bytes
from barkup.grammar.grammar import Grammar
from barkup.patch.diff import diff
from barkup.patch.result import Result
from barkup.seeding.cases import Case, first_case
from barkup.seeding.matrix import Matrix
from barkup.seeding.rows import Row, reloaded, restored, stored
from barkup.seeding.tasks import Patch, Task, focus_for, holds_tasks, patched
from barkup.text.encoding import decode
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import quote

REPLAYED = "replayed"
_MESSAGES = re.compile(rb'"transcript"\s*:\s*\[\s*\{\s*"role"')
_QUOTED = re.compile(r"""(?<=["'])[\w-]+(?=\\?["'])""")


class NothingFailed(BarkupError):
    """A transcript has no rejected reply. In a folder of transcripts, that is no error."""


def record(request: str, ids: ShortIds) -> Row:
    """What a transcript needs besides its messages, to be replayed once the file has changed."""
    _, renamed = reloaded(ids.document, as_file=True)
    names = {name: renamed.get(node_id, node_id) for node_id, name in ids.names.items()}
    return {"request": request, "document": stored(ids.document, as_file=True), "ids": names}


def transcript_in(data: bytes) -> Row | None:
    if b"transcript" not in data.replace(b"\0", b""):  # UTF-16 has zero bytes between letters.
        return None
    try:
        value = parse_json(decode(data))
    except (JsonError, BarkupError) as error:
        # A damaged transcript could otherwise open as a document, since those may have comments.
        if _MESSAGES.search(data) and not holds_tasks(data):
            raise BarkupError(f"It looks like a transcript, but is not JSON: {error}") from None
        return None
    is_one = isinstance(value, dict) and "status" in value and "transcript" in value
    return value if is_one and isinstance(value["transcript"], list) else None


def document_of(transcript: Row, grammar: Grammar | None) -> Document:
    if "document" not in transcript:
        _rejected_reply(transcript)
        raise BarkupError("The transcript does not hold its document. Give --document.")
    return restored(transcript["document"], grammar, as_file=True)


def replayed(transcript: Row, name: str, document: Document, patch: Patch | None = None) -> Case:
    """Make a case of a transcript. Without `patch`, the right answer is the accepted reply."""
    failed, opening = _rejected_reply(transcript), _said(transcript, "user")[0]
    request = transcript.get("request") or opening.rpartition("\nRequest: ")[2]
    if "\nDo this for the node with id " in opening:
        raise BarkupError("An edit with --each is several conversations, and cannot be replayed.")
    names = _names(transcript, document, str(request), opening)

    def in_real_ids(text: str) -> str:
        return _QUOTED.sub(lambda word: names.get(word[0], word[0]), text)

    if patch is None:
        if transcript["status"] != "applied":
            raise BarkupError("No reply was accepted, so give the right answer with --patch.")
        ids = ShortIds(document, {node_id: short for short, node_id in names.items()})
        last = _said(transcript, "assistant")[-1]
        result = judge(document, last, ids=ids).result
        if not result.ok:
            raise BarkupError(f"The accepted reply does not apply: {result.issues[0].message}")
        patch = _strict(document, result)
    expected, focus = patched(document, patch), focus_for(document, patch)
    task = Task(name, str(request), focus, document, expected, patch)
    # The view must show what the failed reply names too.
    named = (each for each in _QUOTED.findall(in_real_ids(failed)) if each in document)
    task = replace(task, focus=tuple(dict.fromkeys([*focus, *named])) or (document.root.id,))
    matrix = Matrix(REPLAYED, {}, (REPLAYED,), {REPLAYED: lambda _: in_real_ids(failed)})
    return first_case(task, [REPLAYED], matrix)


def _strict(document: Document, result: Result) -> Patch:
    """Give the accepted patch, or an exact one if it needed a quote or a line wrap forgiven."""
    patch = [operation.to_dict() for operation in result.operations]
    return patch if document.apply(patch).ok else diff(document, result.document)


def _rejected_reply(transcript: Row) -> str:
    if transcript.get("version", 1) != 1:
        raise BarkupError(f"It has version {quote(transcript['version'])}; barkup reads 1.")
    try:
        _said(transcript, "user")[0]
        turns = zip(_said(transcript, "assistant"), transcript.get("turns", []), strict=False)
        for reply, turn in turns:
            if any(issue["reason"] != "need-info" for issue in turn["issues"]):
                return reply
    except (LookupError, TypeError):
        raise BarkupError("Its messages or turns are not as barkup edit writes them.") from None
    raise NothingFailed("No reply in it was rejected.")


def _said(transcript: Row, role: str) -> list[str]:
    return [str(each["content"]) for each in transcript["transcript"] if each["role"] == role]


def _names(transcript: Row, document: Document, request: str, opening: str) -> Mapping[str, str]:
    """Map each short id that the model saw to the node's own id."""
    if "ids" in transcript:
        names = transcript["ids"]
        if not isinstance(names, dict) or not all(each in document for each in names.values()):
            raise BarkupError("This is not the document that the transcript was made on.")
        if dump_bytes(document) != dump_bytes(document_of(transcript, document.grammar)):
            raise BarkupError("The document has changed since the transcript was made.")
        return names
    shown = re.findall(r'(?: id=|"id": )"([^"]*)"', opening.rpartition("\nRequest: ")[0])
    if all(each in document for each in shown):
        return {}
    ids = ShortIds(document)
    conversation = Conversation(document, request, None, Settings(edits="anchored"), short_ids=ids)
    if conversation.messages[1]["content"] != opening:
        raise BarkupError("The transcript's view is not of this document as it is now.")
    return {short: node_id for node_id, short in ids.names.items()}
