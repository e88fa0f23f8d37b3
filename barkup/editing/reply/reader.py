"""From a reply's text to one patch, one question or one issue."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from barkup import limits
from barkup.editing.messages import Answer, as_reply
from barkup.editing.reply.escapes import check_escapes
from barkup.editing.reply.faults import RESEND, syntax_error, too_deep
from barkup.editing.reply.shapes import is_patch
from barkup.editing.reply.tidy import Nullable, Tidier
from barkup.model.document import Document, given_document
from barkup.model.issues import Issue, Refusal, op_path
from barkup.patch.applier import apply_patch
from barkup.patch.operations.table import Dialect
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import clip, printable

_FENCE_OPENING = r"\s*(`{3,}+|~{3,}+)[ \t]*+[\w+-]*+"


@dataclass(frozen=True, slots=True)
class Reading:
    """The `operations` of a reply and `notes` on what was unwrapped, or else `issues`."""

    operations: list[Any] | None = None
    issues: tuple[Issue, ...] = ()
    notes: tuple[str, ...] = ()
    question: str | None = None


def read_reply(text: str, *, cut_off: bool = False, strict: bool = False) -> Reading:
    """Find the patch in `text`. Whether its operations are right is for the applier to say.

    Pass `cut_off` when the provider stopped the model at its token limit. `strict` takes only a
    JSON array, alone or in one fence, exactly as it stands.
    """
    return _read(text, cut_off, strict, lambda _type, _key: True)


def apply_reply(
    document: Document,
    reply: Answer,
    *,
    cut_off: bool = False,
    strict: bool = False,
    policy: Policy | None = None,
    base: Document | None = None,
) -> Result:
    """Read a model's reply and apply its patch to `document`, whole or not at all."""
    given_document(document)
    reply = as_reply(reply)
    if reply.interruption:
        return Result(issues=(Issue("invalid-patch", "interrupted", reply.interruption),))
    reading = _read(reply.text, cut_off or reply.cut_off, strict, partial(_may_be_null, document))
    if reading.operations is None:
        return Result(issues=reading.issues)
    result = apply_patch(document, reading.operations, policy, base, Dialect(forgiving=not strict))
    return replace(result, notes=(*reading.notes, *result.notes))


def _may_be_null(document: Document, type_name: Any, key: str) -> bool:
    if not (document.format.saves_ids and document.grammar.types):
        return not document.format.string_values
    node_type = document.grammar.types.get(type_name) if isinstance(type_name, str) else None
    attribute = node_type.attributes.get(key) if node_type else None
    return attribute is not None and attribute.type == "json"


def _read(text: str, cut_off: bool, strict: bool, nullable: Nullable) -> Reading:
    try:
        _check_whole(text, cut_off)
        text = text.removeprefix("\ufeff")
        return _read_strictly(text) if strict else _read_leniently(text, nullable)
    except Refusal as refusal:
        return Reading(issues=(refusal.issue,))
    except RecursionError:
        return Reading(issues=(too_deep().issue,))


def _check_whole(text: str, cut_off: bool) -> None:
    if cut_off:
        message = "The reply was cut off before its end."
        raise Refusal("cut-off", message, hint="Send the complete patch, with less around it.")
    most = limits.REPLY_BYTES
    if len(text) > most or len(text.encode(errors="surrogatepass")) > most:
        raise Refusal("reply-too-large", f"The reply is larger than {most // 2**20} MB.")


def _read_strictly(text: str) -> Reading:
    start, end = _inside_fence(text)
    try:
        if isinstance(value := parse_json(text[start:end]), list):
            return Reading(value, notes=("Took the patch from a code fence.",) if start else ())
    except JsonError as error:
        # The lenient reader explains more: a question, a cut, a quote to escape.
        if (lenient := _read_leniently(text, lambda _type, _key: True)).issues:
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


def _read_leniently(text: str, nullable: Nullable) -> Reading:
    if (operations := _plain_patch(text)) is not None:
        check_escapes(text, 0, len(text))
        return _tidied(operations, (), nullable)
    # Imported here so that a plain patch does not wait for the scanner's patterns to compile.
    from barkup.editing.reply.search import search

    found = search(text)
    sure = [candidate for candidate in found.candidates if candidate.sure]
    if found.question and not any(candidate.operations for candidate in sure):
        issue = Issue("invalid-patch", "need-info", f"The reply asks: {_one_line(found.question)}")
        return Reading(issues=(issue,), question=found.question)
    readings = [_tidied(one.operations, one.notes, nullable) for one in sure or found.candidates]
    if not readings:
        where = " outside its reasoning" if found.had_reasoning else ""
        raise Refusal("no-patch", f"The reply holds no patch{where}.", hint=RESEND)
    return _the_one(readings)


def _plain_patch(text: str) -> list[Any] | None:
    try:
        value = parse_json(text) if text.lstrip().startswith("[") else None
    except JsonError:
        return None
    return value if value == [] or is_patch(value) else None


def _tidied(operations: list[Any], notes: tuple[str, ...], nullable: Nullable) -> Reading:
    tidier = Tidier(nullable)
    for index, operation in enumerate(operations):
        try:
            tidier.tidy(operation)
        except Refusal as refusal:
            refusal.issue = replace(refusal.issue, path=op_path(index), op_index=index)
            raise
    return Reading(operations, notes=tuple(dict.fromkeys((*notes, *tidier.notes))))


def _the_one(readings: list[Reading]) -> Reading:
    first = readings[0]
    if len(readings) == 1:
        return first
    # Compared as text, because in Python True == 1.
    different = len({json.dumps(reading.operations, sort_keys=True) for reading in readings})
    if different > 1:
        message = f"Found {different:,} different patches in the reply; send one."
        raise Refusal("several-patches", message, hint=RESEND)
    return replace(first, notes=(*first.notes, "Ignored a repeat of the patch."))


def _one_line(text: str) -> str:
    return printable(clip(" ".join(text.split()), 500))
