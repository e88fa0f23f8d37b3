"""Reads scalars by YAML 1.2's core schema, and writes them so that 1.1 and 1.2 read them alike."""

import math
import re
from collections.abc import Iterator
from itertools import accumulate

import yaml

from barkup.formats.yaml.spelling import EntryContext, Habits, is_block, quote_of
from barkup.text.jsontext import read_float, write_json
from barkup.text.sequences import gaps, matching

PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
CORE = "tag:yaml.org,2002:"

_WORDS: dict[str, object] = {"": None, "~": None} | {
    case(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for case in (str.lower, str.title, str.upper)
}
# A leading zero is octal in 1.1 and decimal in 1.2, so `0755` is shown as it is written.
_NUMBER = re.compile(
    r"(?a)([-+]?(?:0|[1-9]\d{0,999})|0x[\da-fA-F]{1,800}|0o[0-7]{1,999})"
    r"|(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)"
    r"|[-+]?(?:\.\d+|\d+\.\d*|[1-9]\d*)(?:[eE][-+]?\d+)?"
)
_OTHER_TYPE = re.compile(
    r"(?ai)|~|=|<<|null|true|false|y|n|yes|no|on|off|[-+]?\.(?:inf|nan)"
    r"|[-+]?(?:0[xob][\da-f_]+|[\d._][\d._:,]*(?:e[-+]?\d+)?)|\d{4}-\d\d?-\d\d?(?:[t\s].*)?"
)
"""Plain scalars that YAML 1.1 or 1.2 reads as something other than a string."""
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_PLAIN = re.compile(r"\A(?:[?:%]|---|\.\.\.|-\Z)|\t")
_WORD = re.compile(r"(\S+)")


def resolved(text: str, is_plain: bool, tag: str | None) -> object:
    """Give a scalar's value. What JSON cannot hold, such as a date or `.inf`, stays a string."""
    typed = tag in (f"{CORE}int", f"{CORE}float", f"{CORE}bool", f"{CORE}null")
    if not typed and (not is_plain or tag == "!" or (tag and tag.startswith(CORE))):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if not (number := _NUMBER.fullmatch(text)):
        return text
    if number[1]:
        return int(text, 0)
    if number[2]:
        return read_float(text)
    return float(text) if math.isfinite(float(text)) else text


def spelled(
    value: object, old: str, old_value: object, context: EntryContext, habits: Habits
) -> str:
    """Write a value in the style of `old`, which is the text that it replaces or a neighbour's."""
    if not isinstance(value, str):
        # YAML 1.1 takes a number with an exponent for a string, unless it has a point and a sign.
        text = re.sub(r"^(-?\d+)(?=[eE])", r"\1.0", write_json(value))
        return re.sub(r"(?<=\d[eE])(?=\d)", "+", text)
    if old == old_value and keeps_older_type(old, value):
        return value
    if not _UNWRITABLE.search(value):
        for body in _candidates(value, old, old_value, context, habits):
            if _reads_as(body, value, context):
                return body
    return double_quoted(value)


def keeps_older_type(old: str, new: str) -> bool:
    """Tell whether YAML 1.1 reads two plain scalars as one type, and that is not a string.

    Ansible and Kubernetes read `yes` and `0644` so. In quotes, `"no"` would be true.
    """
    return (kind := _older_type(old)) is not None and kind == _older_type(new)


def _older_type(text: str) -> str | None:
    if text in ("y", "Y", "n", "N"):  # The standard has these, though PyYAML does not.
        return "bool"
    patterns = yaml.resolver.Resolver.yaml_implicit_resolvers.get(text[:1], ())
    kinds = (tag.removeprefix(CORE) for tag, pattern in patterns if pattern.fullmatch(text))
    return next((kind for kind in kinds if kind in ("bool", "int", "float", "timestamp")), None)


def spelled_key(name: str, old: str, context: EntryContext, habits: Habits) -> str:
    if "\n" in name:
        return double_quoted(name)
    return spelled(name, quote_of(old), None, context, habits)


def double_quoted(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", write_json(text))


def _candidates(
    value: str, old: str, old_value: object, context: EntryContext, habits: Habits
) -> Iterator[str]:
    """Yield ways to write a string, starting with the one closest to the old spelling."""
    margin = re.search(r"\n( +)\S", old) if is_block(old) else None
    line = habits.newline + (margin[1] if margin else " " * (max(context.indent, 0) + habits.step))
    if isinstance(old_value, str) and re.search(r"[\n\\]", old):
        yield from _reworded(old, old_value, value, line)
    if context.style != "flow" and (is_block(old) or "\n" in value) and not quote_of(old):
        chomping = "" if value.endswith("\n") else "-"
        text = value.removesuffix("\n")
        if old.startswith(">"):
            yield f">{chomping}" + _indented(re.sub(r"(\n+)", r"\1\n", text), line)
        if not text.endswith("\n"):
            yield f"|{chomping}" + _indented(text, line)
    if "\n" not in value:
        if not quote_of(old):
            yield value
        if (quote_of(old) or habits.quote) == "'":
            yield "'" + value.replace("'", "''") + "'"


def _indented(text: str, line: str) -> str:
    """Put `line`, which is a line break and an indent, before each line of a text."""
    return "".join(line + each if each else line.rstrip(" ") for each in text.split("\n"))


def _reworded(body: str, old: str, new: str, line: str) -> Iterator[str]:
    """Yield the old text with only the differing words changed, so that it wraps as it did."""
    quote = quote_of(body)
    start = len(body.partition("\n")[0]) if is_block(body) else len(quote)
    written = _WORD.split(body[start : len(body) - len(quote)])
    before, after = _WORD.split(old), _WORD.split(new)
    if len(written) != len(before):
        return
    offsets = list(accumulate(map(len, written), initial=start))
    # Outside a literal block, one line break is read as a space.
    extra = "" if body.startswith("|") else line.rstrip(" ")
    parts: list[str] = []
    done = 0
    for first, last, new_first, new_last in gaps(matching(before, after), len(before), len(after)):
        words = "".join(after[new_first:new_last])
        if quote == '"':
            words = double_quoted(words)[1:-1]
        elif quote:
            words = words.replace("'", "''")
        words = re.sub(r"\n+", lambda ends: extra + _blank(ends[0], line), words)
        parts += body[done : offsets[first]], words
        done = offsets[last]
    yield "".join(parts) + body[done:]


def _blank(breaks: str, line: str) -> str:
    return line.rstrip(" ") * (len(breaks) - 1) + line


def _reads_as(body: str, value: str, context: EntryContext) -> bool:
    """Tell whether every parser would read `body` as this string."""
    in_flow = context.style == "flow"
    is_plain = not (quote_of(body) or is_block(body))
    if is_plain and (_OTHER_TYPE.fullmatch(value) or _NOT_PLAIN.search(value)):
        return False
    # Parsers disagree about these two characters inside a flow collection.
    if is_plain and in_flow and (":" in value or "?" in value):
        return False
    text = f"{{k: {body}}}" if in_flow else f"{' ' * context.indent}k: {body}\n"
    try:
        found = [each for each in yaml.parse(text, PARSER) if isinstance(each, yaml.NodeEvent)]
    except yaml.YAMLError:
        return False
    return len(found) == 3 and getattr(found[2], "value", None) == value
