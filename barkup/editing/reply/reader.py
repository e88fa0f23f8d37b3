"""From a reply's text to one patch, one question or one issue."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from barkup import limits
from barkup.document.document import Document, given_document
from barkup.document.issues import Issue, Refusal
from barkup.editing.messages import Answer, as_reply
from barkup.editing.reply.faults import RESEND, check_escapes, syntax_error, too_deep
from barkup.editing.reply.shapes import is_patch
from barkup.editing.reply.tidy import Nullable, Tidier, nullable_in
from barkup.patch.applier import apply_patch
from barkup.patch.operations.table import Dialect
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.jsontext import JsonError, parse_json
from barkup.text.wording import clip, printable

_FENCE_OPENING = r"\s*(`{3,}+|~{3,}+)[ \t]*+[\w+-]*+"
_SHOW = r"(?m)^[ \t>*_`]*+SHOW[*_]{0,2} ?:[*_]{0,2}([^\r\n]++)"


@dataclass(frozen=True, slots=True)
class Reading:
    """The `operations` of a reply and `notes` on what was unwrapped, or else `issues`."""

    operations: list[Any] | None = None
    issues: tuple[Issue, ...] = ()
    notes: tuple[str, ...] = ()
    question: str | None = None
    show: str | None = None
    """The ids or words of what the model asks to see."""


@dataclass(frozen=True, slots=True)
class _Terms:
    dialect: Dialect
    nullable: Nullable = lambda _type, _key: True


def read_reply(text: str, *, cut_off: bool = False, strict: bool = False) -> Reading:
    """Find the patch in `text`. Whether its operations are right is for the applier to say.

    Pass `cut_off` when the provider stopped the model at its token limit. `strict` takes only a
    JSON array, alone or in one fence, exactly as it stands.
    """
    return _read(text, cut_off, strict, _Terms(Dialect(forgiving=not strict)))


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
    reply = replace(as_reply(reply), cut_off=True) if cut_off else reply
    dialect = Dialect(forgiving=not strict)
    return apply_in(dialect, document, reply, strict=strict, policy=policy, base=base)


def read_in(dialect: Dialect, document: Document, reply: Answer, strict: bool = False) -> Reading:
    reply = as_reply(reply)
    if reply.interruption:
        return Reading(issues=(Issue("invalid-patch", "interrupted", reply.interruption),))
    return _read(reply.text, reply.cut_off, strict, _Terms(dialect, nullable_in(document)))


def apply_in(
    dialect: Dialect,
    document: Document,
    reply: Answer,
    *,
    strict: bool = False,
    policy: Policy | None = None,
    base: Document | None = None,
    translate: Callable[[list[object]], list[object]] = list,
    quiet: bool = False,
) -> Result:
    """`apply_reply` in any dialect. `translate` gives the operations the document's own ids.

    `quiet` leaves out the notes on unwrapping, for a reply whose wrapping was asked for.
    """
    reading = read_in(dialect, given_document(document), reply, strict)
    if reading.operations is None:
        return Result(issues=reading.issues)
    try:
        operations = translate(reading.operations)
    except Refusal as refusal:
        return Result((refusal.issue,))
    result = apply_patch(document, operations, policy, base, dialect)
    return result if quiet else replace(result, notes=(*reading.notes, *result.notes))


def _read(text: str, cut_off: bool, strict: bool, terms: _Terms) -> Reading:
    try:
        _check_whole(text, cut_off)
        text = text.removeprefix("\ufeff")
        return _read_strictly(text, terms) if strict else _read_leniently(text, terms)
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


def _read_strictly(text: str, terms: _Terms) -> Reading:
    start, end = _inside_fence(text)
    try:
        if isinstance(value := parse_json(text[start:end]), list):
            return Reading(value, notes=("Took the patch from a code fence.",) if start else ())
    except JsonError as error:
        # The lenient reader explains more: a question, a cut, a quote to escape.
        if (lenient := _read_leniently(text, _Terms(terms.dialect))).issues:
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


def _read_leniently(text: str, terms: _Terms) -> Reading:
    if (operations := _plain_patch(text)) is not None:
        check_escapes(text, 0, len(text))
        return _tidied(operations, (), terms)
    # Imported here so that a plain patch does not wait for the scanner's patterns to compile.
    from barkup.editing.reply.candidates import search

    found = search(text, forgiving=terms.dialect.forgiving)
    sure = [candidate for candidate in found.candidates if candidate.sure]
    if not any(candidate.operations for candidate in sure):
        lines = re.findall(_SHOW, text) if terms.dialect.from_model else []
        if show := found.show or " ".join(lines).strip("` \t"):
            return Reading(issues=(_asks(" to see", show),), show=show)
        if found.question:
            return Reading(issues=(_asks("", found.question),), question=found.question)
    groups: list[list[Reading]] = []
    for one in sure or found.candidates:
        groups += [] if one.follows and terms.dialect.forgiving else [[]]
        groups[-1].append(_tidied(one.operations, one.notes, terms))
    if not groups:
        where = " outside its reasoning" if found.had_reasoning else ""
        raise Refusal("no-patch", f"The reply holds no patch{where}.", hint=RESEND)
    return _the_one([reading for group in groups for reading in _joined(group, terms.dialect)])


def _asks(what: str, words: str) -> Issue:
    return Issue("invalid-patch", "need-info", f"The reply asks{what}: {_one_line(words)}")


def _plain_patch(text: str) -> list[object] | None:
    try:
        value = parse_json(text) if text.lstrip().startswith("[") else None
    except JsonError:
        return None
    return value if value == [] or is_patch(value) else None


def _tidied(operations: list[object], notes: tuple[str, ...], terms: _Terms) -> Reading:
    tidier = Tidier(terms.nullable, terms.dialect)
    tidier.tidy_all(operations)
    return Reading(operations, notes=tuple(dict.fromkeys((*notes, *tidier.notes))))


def _joined(readings: list[Reading], dialect: Dialect) -> Sequence[Reading]:
    """Arrays in a row are one patch, unless two do the same job: those are drafts or repeats."""
    if len(readings) == 1:
        return readings
    jobs = [{_job(each, dialect) for each in reading.operations or ()} for reading in readings]
    if len(set().union(*jobs)) < sum(map(len, jobs)):
        return readings
    operations = [each for reading in readings for each in reading.operations or ()]
    notes = [*(note for reading in readings for note in reading.notes), "Joined arrays in a row."]
    return [Reading(operations, notes=tuple(dict.fromkeys(notes)))]


def _job(fields: Any, dialect: Dialect) -> str:
    """An operation without its last field, where that is the new value that it gives a node."""
    operation = dialect.operation_of(fields)
    # The same words may well get two kinds of formatting.
    if operation and operation.required[1:] and not {"find", "type"} <= {*operation.required}:
        fields = {key: value for key, value in fields.items() if key != operation.required[-1]}
    return json.dumps(fields, sort_keys=True)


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
