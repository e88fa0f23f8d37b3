"""Fits one entry's spelling to a new key, value or place, and keeps all of it that still fits."""

import re

from barkup.formats.data.values import ALIAS, ARRAY, ITEM, OBJECT
from barkup.formats.yaml import scalars
from barkup.formats.yaml.reader import GAP, match_end
from barkup.formats.yaml.spelling import (
    TEXT_FIELDS,
    EntryContext,
    EntrySpelling,
    Habits,
    is_leaf,
    quote_of,
)
from barkup.text.values import same_digits

BRACKETS = {OBJECT: ("{", "}"), ARRAY: ("[", "]")}
_MARGIN = re.compile(r"(?<=\n) *+(?![\r\n])")
_HEADER = re.compile(r"([|>][-+\d]*)([ \t]*#[^\r\n]*)?")
_CORE_TAG = re.compile(r"[ \t]*!(?:!\w+|<tag:yaml\.org[^>]*>|(?!\S))")


def respelled(
    old: EntrySpelling | None, wanted: EntrySpelling, is_flat: bool, habits: Habits
) -> EntrySpelling:
    """Spell the type, name and value of `wanted` in its context, keeping what fits of `old`.

    A new collection is written in brackets if `is_flat`, and otherwise as a block.
    """
    context = wanted.context
    if old is None:
        return _with_body(_with_head(wanted, "", habits), None, is_flat, habits)
    new = shifted(old, context.indent - old.context.indent)._replace(context=context)
    moved = (old.context.style, old.context.keyed) != (context.style, context.keyed)
    # Only a mapping can be merged, and a key with no colon has no place for a value.
    unfit = old.type != wanted.type if old.key == "<<" else context.keyed and not old.mark
    if moved or old.name != wanted.name or unfit:
        new = _with_head(new._replace(name=wanted.name), old.key, habits)
    if moved:
        new = _in_other_kind(new, old.context, habits)
    if old.type != wanted.type or not same_digits(old.value, wanted.value):
        return _with_body(new._replace(type=wanted.type, value=wanted.value), new, is_flat, habits)
    return new


def shifted(spelling: EntrySpelling, by: int) -> EntrySpelling:
    """Indent every line of a spelling by some more columns, or by fewer if `by` is negative."""
    if not by:
        return spelling
    texts = {field: shifted_text(getattr(spelling, field), by) for field in TEXT_FIELDS}
    inner = spelling.inner and spelling.inner._replace(indent=spelling.inner.indent + by)
    return spelling._replace(inner=inner)._replace(**texts)  # type: ignore[arg-type]


def shifted_text(text: str, by: int) -> str:
    return _MARGIN.sub(lambda margin: " " * (len(margin[0]) + by), text) if by else text


def without_comma(tail: str) -> str:
    comma = match_end(GAP, tail)
    if not tail.startswith(",", comma):
        return tail
    return if_comment(tail[:comma]) + tail[comma + 1 :]


def if_comment(text: str) -> str:
    """Give some spacing back if it holds a comment, which must be kept, and otherwise nothing."""
    return text if "#" in text else ""


def as_flow(spelling: EntrySpelling) -> EntrySpelling:
    """Put a block collection, or a pair in a flow sequence, in brackets. Comments are kept."""
    opening, closing = BRACKETS[spelling.type]
    inner = EntryContext("flow", spelling.type == OBJECT, spelling.context.indent)
    comment = if_comment(spelling.gap)
    return spelling._replace(
        gap=_space(spelling), body=opening + comment, close=spelling.close + closing, inner=inner
    )


def as_block(spelling: EntrySpelling, habits: Habits) -> EntrySpelling:
    """Write a collection as a block, indented for its context as the file's other blocks are."""
    context, keyed = spelling.context, spelling.type == OBJECT
    step = len("- ")
    if context.keyed:
        step = habits.step if keyed else habits.dash_step
    inner = EntryContext("block", keyed, 0 if context.style == "stream" else context.indent + step)
    if spelling.inner is not None and spelling.inner.style == "block":
        close = shifted_text(spelling.close, inner.indent - spelling.inner.indent)
        return spelling._replace(inner=inner, close=close)
    if context.style == "stream":
        return spelling._replace(inner=inner, gap=spelling.gap.rstrip(), body="", close="")
    gap = spelling.gap.rstrip() + spelling.tail
    return spelling._replace(inner=inner, gap=gap, body="", close="", tail="")


def with_scalar(spelling: EntrySpelling, body: str) -> EntrySpelling:
    """Give a spelling a new scalar, and keep the comment beside the old one.

    That comment stands in the header of a block scalar, and after any other scalar.
    """
    old, new = _HEADER.match(spelling.body), _HEADER.match(body)
    tail = ((old and old[2]) or "") + spelling.tail
    if new and (new[2] or spelling.context.style == "block"):
        comment = new[2] or if_comment(tail)
        body, tail = new[1] + comment + body[new.end() :], spelling.tail if new[2] else ""
    return spelling._replace(body=body, tail=tail, gap=spelling.gap or _space(spelling))


def _space(spelling: EntrySpelling) -> str:
    return " " if spelling.mark or spelling.props else ""


def _with_head(spelling: EntrySpelling, old_key: str, habits: Habits) -> EntrySpelling:
    """Spell the key and colon, or the dash, that an entry needs in its context."""
    context, key = spelling.context, ""
    mark = {"block": "-", "flow": "", "stream": "---"}[context.style]
    if context.keyed:
        name = spelling.name or ""
        merges = name == "<<" and spelling.type == ALIAS
        key = name if merges else scalars.spelled_key(name, old_key, context, habits)
        mark = spelling.mark if spelling.mark.strip(" ") == ":" else ":"
    return spelling._replace(key=key, mark=mark)


def _in_other_kind(spelling: EntrySpelling, old: EntryContext, habits: Habits) -> EntrySpelling:
    """Fit an entry that has moved between a mapping and a sequence, or between block and flow."""
    in_flow, space = spelling.context.style == "flow", " " if spelling.mark else ""
    props = spelling.props and space + spelling.props.lstrip()
    tail = re.sub(r"\r?\n *\.\.\.", "", without_comma(spelling.tail)).rstrip()
    spelling = spelling._replace(props=props, tail=tail)
    if spelling.inner is not None and spelling.inner.style == "block":
        return as_flow(spelling) if in_flow else as_block(spelling, habits)
    if spelling.inner is not None and not spelling.body:
        return as_flow(spelling)
    if "#" not in spelling.gap:
        spelling = spelling._replace(gap=_space(spelling) if spelling.body else "")
    body = spelling.body
    is_open = not quote_of(body) and (in_flow or old.style == "stream")
    if spelling.type == ITEM and is_open and not re.fullmatch(r"[\w.+~-]+", body):
        body = scalars.spelled(spelling.value, "", None, spelling.context, habits)
        return with_scalar(spelling, body)
    return spelling


def _with_body(
    new: EntrySpelling, old: EntrySpelling | None, is_flat: bool, habits: Habits
) -> EntrySpelling:
    """Spell an entry's new value."""
    # A tag such as !!int would give the new value the old one's type.
    if not (isinstance(new.value, str) and "!!str" in new.props):
        new = new._replace(props=_CORE_TAG.sub("", new.props))
    if old is not None and not is_leaf(old):
        tail = new.tail if new.body else if_comment(new.gap) + new.tail
        new = new._replace(gap="", body="", close="", tail=tail, inner=None, scalars=(), places=())
    if new.type == ITEM:
        before = old.value if old is not None and old.type == ITEM else None
        return with_scalar(new, scalars.spelled(new.value, new.body, before, new.context, habits))
    if new.type == ALIAS:
        return with_scalar(new._replace(props=""), f"*{new.value}")
    new = with_scalar(new, "")
    return as_flow(new) if is_flat or new.context.style == "flow" else as_block(new, habits)
