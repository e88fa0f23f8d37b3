"""Warns of changes that are valid, but that a model often makes by mistake.

Every check reads the outcome of a whole patch. They look for nodes placed in reverse order, values
that lost keys or their type, lost links and ids, stand-ins for text, spelled-out characters, ragged
tables and links with no address.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from barkup.document.effects import (
    ABSENT,
    TIDYING,
    Added,
    Change,
    Effect,
    FieldSet,
    Outcome,
    Removed,
    TextChanged,
)
from barkup.document.format import Format
from barkup.document.issues import Issue, Violation, capped, warning
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.document.reasons import Reason
from barkup.patch.running import Causes
from barkup.patch.stored_ids import stored_ids
from barkup.text.references import named
from barkup.text.values import kind_of
from barkup.text.wording import listing, plural, quote


def warnings_for(outcome: Outcome, remarks: Sequence[Issue]) -> tuple[Issue, ...]:
    """List all warnings in the order of the operations. `remarks` are those that they gave."""
    found = [*_reversed_order(outcome.changes), *_new_values(outcome), *remarks]
    found += [*elisions(outcome), *entities(outcome), *losses(outcome)]
    checks = ragged_tables, empty_links, outcome.after.format.warnings
    if shapes := [each for check in checks for each in check(outcome)]:
        cause = Causes(outcome.effects)
        found += [warning(cause(v), v.reason, v.message, v.node_id, v.hint) for v in shapes]
    return capped(sorted(found, key=lambda issue: issue.op_index or 0), len(found))


def _reversed_order(changes: Sequence[Change]) -> Iterator[Issue]:
    """Warn of two nodes placed after one anchor, which end up in the opposite order."""
    latest: dict[str, str] = {}
    for change in changes:
        if change.placed_after is not None:
            if (earlier := latest.get(change.placed_after, change.node_id)) != change.node_id:
                message = (
                    f"{quote(change.node_id)} and {quote(earlier)} were both placed after "
                    f"{quote(change.placed_after)}, so they stand in that order, the later first."
                )
                hint = "Place each after the one before."
                yield warning(change.op_index, "same-anchor", message, change.node_id, hint)
            latest[change.placed_after] = change.node_id


def _new_values(outcome: Outcome) -> Iterator[Issue]:
    """Warn of a new value that drops keys of the old one, or is a string where a number was."""
    for effect in outcome.effects:
        if isinstance(effect, FieldSet) and effect.key and effect.node_id not in outcome.verbatim:
            index, node_id, key = effect.op_index, effect.node_id, effect.key
            before, after = effect.before, effect.after
            if lost := list(_dropped_keys(before, after, effect.key)):
                message = f"The new value drops {listing(map(quote, lost), 'and')}."
                hint = "A value is replaced, not merged."
                yield warning(index, "dropped-keys", message, node_id, hint, key)
            if isinstance(before, int | float) and isinstance(after, str):
                message = f"{quote(key)} was {kind_of(before)}, and is now a string."
                hint = "To keep its type, give the value without quotes."
                yield warning(index, "became-string", message, node_id, hint, key)


def _dropped_keys(old: object, new: object, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            inner = f"{path}.{key}"
            yield from _dropped_keys(value, new[key], inner) if key in new else [inner]


_ADDRESS_KEYS = (
    "href",
    "xlink:href",
    "url",
    "keyref",
    "conref",
    "conkeyref",
    "linkend",
    "src",
    "fileref",
)
_TARGET_KEYS = ("id", "threadId", "commentId", "data-id", "label", "name", "text", "value")
_EDITABLE = ("link", "image")
"""The kinds of asset whose target may be edited. A mention of someone else is a new mention."""
_IMAGES = ("img", "image", "imagedata", "graphic", "media")


class _Asset(NamedTuple):
    """A link, image, mention, comment or stored id: something that nobody could type again."""

    kind: str
    target: str
    bearer: str
    """The asset's words, or its element's id. If this stays, the target was edited, not lost."""
    node_id: str

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.target


def losses(outcome: Outcome) -> Iterator[Issue]:
    """Warn of each asset that the document had before the whole patch, and lacks after it."""
    format, meant = outcome.after.format, _meant_to_go(outcome)
    had: list[_Asset] = []
    has: list[_Asset] = []
    for old, new in outcome.versions():
        if old and old.id not in meant:
            had += _assets(old, format)
        if new:
            has += _assets(new, format)
    gone = [each for each in _missing(had, has) if each.node_id not in outcome.verbatim]
    if any(each.kind == "comment" for each in gone):
        # A thread is lost only with its last anchor, which may be far from the edit.
        left = {each.key for node in outcome.after for each in _assets(node, format)}
        gone = [each for each in gone if each.kind != "comment" or each.key not in left]
    causes = _last_operations(outcome) if gone else {}
    for asset in gone:
        message = f"The {asset.kind} {quote(asset.target)} is no longer in the document."
        hint = "If it should stay, keep its tag or its id in what you write."
        yield warning(causes.get(asset.node_id), "lost-content", message, asset.node_id, hint)


def _missing(had: list[_Asset], has: list[_Asset]) -> Iterator[_Asset]:
    spare = Counter(each.key for each in has)
    gained = spare - Counter(each.key for each in had)
    changed = Counter((n.kind, n.bearer) for n in has if n.key in gained and n.kind in _EDITABLE)
    lengths: Counter[tuple[str, str]] = Counter()
    for sign, side in ((-1, had), (1, has)):
        for each in side:
            lengths[each.key] += sign * len("".join(each.bearer.split()))
    for asset in had:
        if spare[asset.key]:
            spare[asset.key] -= 1
        elif changed[asset.kind, asset.bearer]:
            changed[asset.kind, asset.bearer] -= 1
        # Two links to one address that have become one still cover all their words.
        elif asset.kind != "link" or asset.key not in spare or lengths[asset.key] < 0:
            yield asset


def _meant_to_go(outcome: Outcome) -> set[str]:
    """Find the nodes that were removed outright. Where all nodes have ids, those are no loss."""
    if not outcome.after.format.saves_ids:
        return set()
    removals = {each.op_index for each in outcome.changes if each.after is ABSENT}
    effects = (n for n in outcome.effects if isinstance(n, Removed) and n.op_index in removals)
    return {node.id for effect in effects for node in walk(effect.node)}


def _last_operations(outcome: Outcome) -> dict[str, int]:
    """Map each node that was changed or removed to the last operation that did so."""
    causes: dict[str, int] = {}
    for effect in outcome.effects:
        if effect.op_index != TIDYING and not isinstance(effect, Added):
            causes[effect.node_id] = effect.op_index
            if isinstance(effect, Removed):
                causes.update((node.id, effect.op_index) for node in walk(effect.node))
    return causes


def _assets(node: Node, format: Format) -> Iterator[_Asset]:
    found = _kind_and_target(node)
    if found:
        yield _Asset(*found, text_of(node) or node.id, node.id)
    if not found or found[0] in _EDITABLE:
        anchor = str(node.attributes.get("name") or "") if node.type == "a" else ""
        for name in sorted(
            {anchor, node.saved_id or "", *stored_ids(node, format).values()} - {""}
        ):
            yield _Asset("id", name, node.id, node.id)
    words: dict[tuple[str, str], str] = {}
    for child in node.children:
        for mark in filter(None, map(_kind_and_target, child.marks)):
            words[mark] = words.get(mark, "") + text_of(child)
    yield from (_Asset(*mark, text, node.id) for mark, text in words.items())


def _kind_and_target(node: Node) -> tuple[str, str] | None:
    name, attributes = node.type.lower().rpartition(":")[2], node.attributes

    def first(keys: tuple[str, ...]) -> str:
        return next((str(attributes[key]) for key in keys if attributes.get(key)), "")

    if "mention" in name or "mention" in str(attributes.get("data-type")):
        return "mention", first(_TARGET_KEYS) or text_of(node)
    if "comment" in name or name == "annotation":
        return "comment", first(_TARGET_KEYS) or node.type
    if not (address := first(_ADDRESS_KEYS)):
        return None
    return "image" if name in _IMAGES else "link", address


_DOTS = r"(?:\.\.\.|…)"
_TEXT = (
    r"(?:text|contents?|paragraphs?|sections?|code|document|body|copy|description|items|lines"
    r"|children|list|file|article)"
)
_KEPT = (
    r"(?:(?:is|are|remains?|stays?|left) )?"
    r"(?:unchanged|omitted|truncated|(?:the )?same(?: as before)?|as before|as is)"
    r"(?: for brevity)?"
)
_STAND_IN = (
    rf"(?:the )?(?:(?:rest|remainder)(?: of(?: \w+){{1,3}})? {_KEPT}"
    rf"|(?:(?:rest|remainder) of(?: the)?|remaining|existing|previous|original)(?: \w+)? {_TEXT}"
    rf"(?: {_KEPT}| continues?| (?:goes )?here)?"
    rf"|{_TEXT} (?:{_KEPT}|continues?))"
)
# Prose has all of these words. A stand-in is set apart from it, and says nothing else.
_ELISION = (
    rf"(?i)(?:[(\[<]|<!--|/\*|//|{_DOTS}) ?{_DOTS}? ?{_STAND_IN} ?(?:{_DOTS} ?)?"
    rf"(?:[)\]>]|-->|\*/|{_DOTS}|\.?(?=\n|\Z))"
    rf"|(?:\[|<!--|/\*|\A\(|{_DOTS} ?\(|\( ?{_DOTS}) ?{_DOTS}? ?{_KEPT} ?{_DOTS}? ?"
    r"(?:[)\]]|-->|\*/)"
    rf"|\A\[{_DOTS}\]|\[{_DOTS}\]\Z|\A{_DOTS} ?{_KEPT} ?{_DOTS}?\Z"
)
_SETS_APART = re.compile(rf"[(\[<]|/[*/]|{_DOTS}")
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


def elisions(outcome: Outcome) -> Iterator[Issue]:
    """Warn of new text such as "(rest unchanged)", which stands in for words that are now lost."""
    for effect, found in _newly_written(_stand_ins, outcome):
        message = f"{quote(found)} looks like a stand-in for text, and is stored as it is."
        yield _warning_about(effect, "elision", message, "Write the value out in full.")


def entities(outcome: Outcome) -> Iterator[Issue]:
    """Warn of new text such as "&amp;", where the character itself was probably meant."""
    for effect, found in _newly_written(_references, outcome):
        message = f"{quote(found)} is stored letter by letter, not as the character it stands for."
        yield _warning_about(effect, "html-entity", message, "Write the character itself.")


def _stand_ins(text: str) -> list[str]:
    """Find stand-ins. The pattern is slow to compile, so a quick test comes first."""
    return re.findall(_ELISION, text) if _SETS_APART.search(text) else []


def _references(text: str) -> list[str]:
    """Find the character references that HTML knows. "Q&As; fees" has none."""
    return [each for each in _ENTITY.findall(text) if each[1] == "#" or named(each)]


def _newly_written(
    find: Callable[[str], list[str]], outcome: Outcome
) -> Iterator[tuple[Effect, str]]:
    """Yield each operation's first match that its new text has more often than the old."""
    done = {TIDYING}
    for effect in outcome.effects:
        if effect.op_index in done or effect.node_id in outcome.verbatim:
            continue
        before, after = _sides(effect)
        if new := [found for text in _strings(after) for found in find(text)]:
            old = [found for text in _strings(before) for found in find(text)]
            if first := next(iter(Counter(new) - Counter(old)), None):
                done.add(effect.op_index)
                yield effect, first


def _sides(effect: Effect) -> tuple[object, object]:
    match effect:
        case FieldSet(field="attribute" | "name"):
            return effect.before, effect.after
        case TextChanged():
            return "".join(map(text_of, effect.before)), "".join(map(text_of, effect.after))
        case Added():
            return None, effect.node
    return None, None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Node):
        for node in walk(value):
            yield from _strings([node.name, own_text(node), *node.attributes.values()])
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _warning_about(effect: Effect, reason: Reason, message: str, hint: str) -> Issue:
    key = effect.key if isinstance(effect, FieldSet) else None
    return warning(effect.op_index, reason, message, effect.node_id, hint, key)


_SECTIONS = ("tbody", "tfoot", "thead")
_NO_CELLS = ("script", "template")


def ragged_tables(outcome: Outcome) -> Iterator[Violation]:
    """Warn of a table whose rows the patch has left with different numbers of cells."""
    before, after, row_types = outcome.before, outcome.after, outcome.after.format.row_types
    tables: dict[str, Node] = {}
    for _, node in outcome.versions():
        if node is None:
            continue
        # The node may be a row, or a cell whose span has changed.
        rows = (each for each in islice(after.lineage(node.id), 2) if each.type in row_types)
        for row in rows:
            above = islice(after.lineage(row.id), 1, None)
            table = next((each for each in above if each.type not in _SECTIONS), row)
            tables[table.id] = table
    for table in tables.values():
        widths, old = _widths(table, row_types), before.find(table.id)
        if len(widths) > 1 and not (old and len(_widths(old, row_types)) > 1):
            counts = f"{min(widths)} to {plural(max(widths), 'cell')}"
            message = f"The rows of the table {quote(table.id)} now have from {counts}."
            hint = "Give every row the same number of cells."
            yield Violation("warning", "ragged-table", message, table.id, None, hint)


def _widths(table: Node, row_types: Collection[str]) -> set[int]:
    """Give the different widths of a table's rows. A cell that spans rows counts in each."""
    parts = (elements(each) if each.type in _SECTIONS else [each] for each in elements(table))
    rows = [row for part in parts for row in part if row.type in row_types]
    changes: Counter[int] = Counter()
    widths, width = set(), 0
    for place, row in enumerate(rows):
        for cell in elements(row):
            if cell.type in _NO_CELLS:
                continue
            columns = _number(cell, "colspan", "colSpan", default=1)
            height = _number(cell, "rowspan", "rowSpan", default=1) + _number(cell, "morerows")
            changes[place] += columns
            changes[place + height] -= columns
        width += changes[place]
        widths.add(width)
    return widths


def _number(cell: Node, *keys: str, default: int = 0) -> int:
    values = (str(cell.attributes[key]) for key in keys if key in cell.attributes)
    return next((int(each) for each in values if each.isdecimal() and len(each) < 7), 0) or default


def empty_links(outcome: Outcome) -> Iterator[Violation]:
    """Warn of a new link with no address. A model may think that a link inherits one."""
    # In XML, a `link` often has its address as its text.
    types = ("a", "link") if outcome.after.format.has_marks else ("a",)
    versions = list(outcome.versions())
    had = sum(1 for old, _ in versions if old for _ in _bare_links(old, types))
    has = [(new.id, words) for _, new in versions if new for words in _bare_links(new, types)]
    if len(has) <= had:
        return
    node_id, words = has[-1]
    if node_id not in outcome.verbatim:
        message = f"The link on {quote(words)} has no address."
        yield Violation("warning", "no-address", message, node_id, hint="Give it one.")


def _bare_links(node: Node, types: tuple[str, ...]) -> Iterator[str]:
    """Yield the words of each link without attributes: the node itself, or a mark on its runs."""
    for bearer, link in [(node, node), *((run, m) for run in node.children for m in run.marks)]:
        if link.type in types and not any(link.attributes.values()):
            yield text_of(bearer)
