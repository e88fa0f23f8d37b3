"""Reads a reply's text as one patch, one question or one issue."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from barkup import limits
from barkup.document.document import Document
from barkup.document.issues import Issue, Refusal
from barkup.editing.messages import Answer, as_reply
from barkup.editing.reply.faults import RESEND, check_escapes, syntax_error, too_deep
from barkup.editing.reply.shapes import is_patch
from barkup.editing.reply.tidy import Tidier
from barkup.editing.reply.words import (
    ANSWER,
    Command,
    answer_in,
    command_in,
    remark_in,
    without,
)
from barkup.patch.operations.table import operation_of
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import clip, printable

_FENCE_OPENING = r"\s*(`{3,}+|~{3,}+)[ \t]*+[\w+-]*+"
_OP_KEY = r"""\bop\\?["']?\s*+:"""
_SHOW = r"(?m)^[ \t>*_`]*+SHOW[*_]{0,2} ?:[*_]{0,2}([^\r\n]++)"


@dataclass(frozen=True, slots=True)
class ReplyContent:
    """The `operations` of a reply and `notes` on what was unwrapped, or else `issues`."""

    operations: list[Any] | None = None
    issues: tuple[Issue, ...] = ()
    notes: tuple[str, ...] = ()
    question: str | None = None
    show: str | None = None
    """The ids or words of what the model asks to see."""
    message: str | None = None
    """The model's answer to a question, or its words beside a patch."""
    command: Command | None = None


def read_reply(
    reply: Answer, document: Document | None = None, *, strict: bool = False
) -> ReplyContent:
    """Find the patch in a reply. Whether its operations are right is for the applier to say.

    The `document` tells whether null can be an attribute's value. `strict` takes only a JSON
    array, alone or in one fence.
    """
    reply = as_reply(reply)
    try:
        if reply.interruption:
            raise Refusal("interrupted", reply.interruption)
        _check_whole(reply.text, reply.cut_off)
        text = reply.text.removeprefix("\ufeff")
        if "\n" not in text:
            # Beside line feeds, a carriage return may be quoted text. Without any, it ends a line.
            text = text.replace("\r", "\n")
        if strict:
            return _read_strictly(text)
        if "<<" in text or ">>>>" in text:
            return _read_with_blocks(text, document)
        return _read_leniently(text, document)
    except Refusal as refusal:
        return ReplyContent(issues=(refusal.issue,))
    except RecursionError:
        return ReplyContent(issues=(too_deep().issue,))


def _check_whole(text: str, cut_off: bool) -> None:
    if cut_off:
        message = "The reply was cut off before its end."
        raise Refusal("cut-off", message, hint="Send the complete patch, with less around it.")
    most = limits.REPLY_BYTES
    if len(text) > most or len(text.encode(errors="surrogatepass")) > most:
        raise Refusal("reply-too-large", f"The reply is larger than {most // 2**20} MB.")


def _read_strictly(text: str) -> ReplyContent:
    start, end = _inside_fence(text)
    try:
        if isinstance(value := parse_json(text[start:end]), list):
            return ReplyContent(
                value, notes=("Took the patch from a code fence.",) if start else ()
            )
    except JsonError as error:
        # The lenient reader explains more: a question, a cut, a quote to escape.
        if (lenient := _read_leniently(text, None)).issues:
            return lenient
        if error.line and error.column and text[start:end].lstrip().startswith("["):
            lines = text[start:end].split("\n")[: error.line - 1]
            offset = start + sum(len(line) + 1 for line in lines) + error.column - 1
            raise syntax_error(error.message, offset, RESEND).located(text) from None
    message = "The reply must be one JSON array, alone or in one code fence."
    raise Refusal("no-patch", message, hint=RESEND)


def _inside_fence(text: str) -> tuple[int, int]:
    opening, body = re.match(_FENCE_OPENING, text), text.rstrip()
    if opening and body.endswith(opening[1], opening.end()):
        return opening.end(), len(body.rstrip(opening[1][0]))
    return 0, len(text)


def _read_with_blocks(text: str, document: Document | None) -> ReplyContent:
    """Read a reply that may have SEARCH/REPLACE blocks, and a JSON patch among them."""
    from barkup.editing.reply.blocks import read_blocks
    from barkup.editing.reply.candidates import search
    from barkup.editing.reply.scan import scan
    from barkup.patch.quoting.matching import Replacement
    from barkup.patch.quoting.splicing import spliced
    from barkup.patch.tracking.view import readable

    shown = cache(lambda: readable(document).text.replace("\r\n", "\n") if document else "")
    found = list(read_blocks(text, lambda old: old in shown()))
    # What a block quotes may look like JSON or like a reasoning tag, so it is blanked out.
    rest = spliced(text, [Replacement(n.start, n.end, " " * (n.end - n.start)) for n in found])
    reasoning = scan(rest).reasoning if found else []
    blocks = [each for each in found if not any(each.start in part for part in reasoning)]
    if not blocks:
        return _read_leniently(rest, document)
    for block in blocks:
        if block.fault:
            raise block.fault
    operations: list[object] = [each.operation() for each in blocks]
    patches = search(rest).candidates if re.search(_OP_KEY, rest) else []
    if starts := [each.start for each in patches if each.sure and each.operations]:
        place = sum(each.start < starts[0] for each in blocks)
        content = _read_leniently(rest, document)
        operations[place:place] = content.operations or ()
        return ReplyContent(operations, message=content.message)
    words = without(text, [*reasoning, *(range(each.start, each.end) for each in blocks)])
    return ReplyContent(operations, message=_remark(words))


def _read_leniently(text: str, document: Document | None) -> ReplyContent:
    if (operations := _plain_patch(text)) is not None:
        check_escapes(text, 0, len(text))
        return _tidied(operations, (), document)
    if ANSWER.match(text.lstrip()) and not re.search(_OP_KEY, text) and (answer := answer_in(text)):
        # An answer may have brackets and fences of its own, which are no broken patch.
        return ReplyContent(issues=(_no_patch().issue,), message=answer)
    # Imported here so that a plain patch does not wait for the scanner's patterns to compile.
    from barkup.editing.reply.candidates import search

    found = search(text)
    sure = [candidate for candidate in found.candidates if candidate.sure]
    words = without(text, found.stretches)
    if not any(candidate.operations for candidate in sure):
        # Under a schema, an answer or a command comes in the field for a question.
        said = found.question or found.show or words
        answer = answer_in(said) if said is words or ANSWER.match(said) else None
        if (command := command_in(said)) or answer:
            return ReplyContent(issues=(_no_patch().issue,), message=answer, command=command)
        lines = re.findall(_SHOW, text)
        if show := found.show or " ".join(lines).strip("` \t"):
            return ReplyContent(issues=(_asks(" to see", show),), show=show)
        if found.question:
            return ReplyContent(issues=(_asks("", found.question),), question=found.question)
    groups: list[list[ReplyContent]] = []
    for one in sure or found.candidates:
        if not one.follows:
            groups.append([])
        groups[-1].append(_tidied(one.operations, one.notes, document))
    if not groups:
        raise _no_patch(" outside its reasoning" if found.had_reasoning else "")
    patch = _the_one([content for group in groups for content in _joined(group)])
    return replace(patch, message=_remark(words))


def _no_patch(where: str = "") -> Refusal:
    return Refusal("no-patch", f"The reply holds no patch{where}.", hint=RESEND)


def _remark(words: str) -> str | None:
    """Give the words beside a patch. An UNDO among them is refused, or only half would be done."""
    if command_in(words) == "undo":
        message = "The reply holds both UNDO and an edit; send one."
        raise Refusal("several-patches", message, hint="An edit can put back the old words itself.")
    return remark_in(words)


def _asks(what: str, words: str) -> Issue:
    return Issue("invalid-patch", "need-info", f"The reply asks{what}: {_one_line(words)}")


def _plain_patch(text: str) -> list[object] | None:
    try:
        value = parse_json(text) if text.lstrip().startswith("[") else None
    except JsonError:
        return None
    return value if value == [] or is_patch(value) else None


def _tidied(
    operations: list[object], notes: tuple[str, ...], document: Document | None
) -> ReplyContent:
    tidier = Tidier(document)
    tidier.tidy_all(operations)
    return ReplyContent(operations, notes=tuple(dict.fromkeys((*notes, *tidier.notes))))


def _joined(contents: list[ReplyContent]) -> Sequence[ReplyContent]:
    """Join arrays in a row into one patch, unless two do the same job, as drafts or repeats do."""
    if len(contents) == 1:
        return contents
    jobs = [{_job(each) for each in content.operations or ()} for content in contents]
    if len(set().union(*jobs)) < sum(map(len, jobs)):
        return contents
    operations = [each for content in contents for each in content.operations or ()]
    notes = [*(note for content in contents for note in content.notes), "Joined arrays in a row."]
    return [ReplyContent(operations, notes=tuple(dict.fromkeys(notes)))]


def _job(fields: Any) -> str:
    """Describe what an operation is for: all of its fields but the new value that it gives."""
    operation = operation_of(fields)
    # The same words may well get two kinds of formatting.
    if operation and operation.required[1:] and not {"find", "type"} <= {*operation.required}:
        fields = {key: value for key, value in fields.items() if key != operation.required[-1]}
    return json.dumps(fields, sort_keys=True)


def _the_one(contents: list[ReplyContent]) -> ReplyContent:
    first = contents[0]
    if len(contents) == 1:
        return first
    # Compared as text, because in Python True == 1.
    different = len({json.dumps(content.operations, sort_keys=True) for content in contents})
    if different > 1:
        message = f"Found {different:,} different patches in the reply; send one."
        raise Refusal("several-patches", message, hint=RESEND)
    return replace(first, notes=(*first.notes, "Ignored a repeat of the patch."))


def _one_line(text: str) -> str:
    return printable(clip(" ".join(text.split()), 500))
