"""Sums up an edit in one sentence for an end user, with no ids and no markup."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.patch.review.sections import BlockChange, Line, MarkedText, Status, sections_of
from barkup.patch.tables import table_rows
from barkup.text.wording import clip, listing, plural, printable, squeezed

_MOST_CLAUSES, _LONGEST_QUOTE = 3, 60
_NOUNS = {
    **dict.fromkeys(("p", "para"), "paragraph"),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("ul", "ol"), "list"),
    **dict.fromkeys(("td", "th"), "cell"),
    **dict.fromkeys(("a", "xref"), "link"),
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    "li": "list item",
    "tr": "row",
    "pre": "code block",
    "img": "image",
    "hr": "rule",
    "br": "line break",
    "div": "block",
}
_VERBS = {"insert": "add", "remove": "remove", "move": "move"}


def summary(outcome: Outcome) -> str:
    """Say what an edit does, as in: Change “nine” to “ten”."""
    reshaped = dict(_column_changes(outcome))
    clauses = list(reshaped.values())
    for section in sections_of(outcome):
        document = outcome.before if section.verb == "remove" else outcome.after
        if reshaped.keys().isdisjoint(node.id for node in document.lineage(section.node_id)):
            clauses += _clauses(section, document)
    if not clauses:
        return "Change the spelling or comments of the file, but not its content."
    counts = Counter(clauses)
    said = [each if count == 1 else f"{each} ({count:,} times)" for each, count in counts.items()]
    if len(said) > _MOST_CLAUSES:
        rest = len(said) - _MOST_CLAUSES + 1
        said[_MOST_CLAUSES - 1 :] = [f"make {plural(rest, 'more change')}"]
    sentence = listing(said, "and")
    return printable(f"{sentence[0].upper()}{sentence[1:]}.")


def reshaped_tables(outcome: Outcome) -> Iterator[tuple[Node, Node]]:
    """Yield each table, before and after, in which a column was added, removed or moved."""
    before, after, row_types = outcome.before, outcome.after, outcome.after.format.row_types
    if not row_types:
        return
    kept = (each for each in sorted(outcome.touched) if each in after)
    holders = {node.id: node for each in kept for node in after.lineage(each) if node.id in before}
    reshaped: dict[str, tuple[Node, Node]] = {}
    for table in holders.values():
        old = before.node(table.id)
        olds, news = (list(map(_cells, table_rows(each, row_types))) for each in (old, table))
        if len(olds) == len(news) and sum(map(_is_reshaped, olds, news)) > len(news) // 2:
            reshaped[table.id] = old, table
    # The head and body of a table hold rows too, and are not tables of their own.
    for table_id, versions in reshaped.items():
        if after.index.parents.get(table_id) not in reshaped:
            yield versions


def _cells(row: Node) -> list[str]:
    return [squeezed(text_of(cell)) for cell in elements(row)]


def _is_reshaped(old: list[str], new: list[str]) -> bool:
    return len(old) != len(new) or (old != new and sorted(old) == sorted(new))


def _column_changes(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Yield the id of each reshaped table, with what happened to its columns."""
    row_types = outcome.after.format.row_types
    for old_table, table in reshaped_tables(outcome):
        old, new = (_cells(table_rows(each, row_types)[0]) for each in (old_table, table))
        if len(old) == len(new):
            moved = [each for each in old if _but(old, each) == _but(new, each)]
            clause = f"move the column {_quoted(moved[0])}" if moved else "reorder the columns"
        else:
            verb, more, fewer = ("add", new, old) if len(new) > len(old) else ("remove", old, new)
            names = [_quoted(each) for each in more if each and each not in fewer]
            noun = "columns" if len(names) > 1 else "column"
            clause = f"{verb} the {noun} {listing(names, 'and')}" if names else f"{verb} a column"
        yield table.id, clause


def _but(cells: list[str], name: str) -> list[str]:
    return [each for each in cells if each != name]


def _clauses(section: BlockChange, document: Document) -> Iterator[str]:
    node = document.node(section.node_id)
    if section.verb != "change":
        yield f"{_VERBS[section.verb]} {_called(node)}"
        return
    for line in section.lines:
        yield from _field_changes(line, node) if line.label else _word_changes(line, node)


def _field_changes(line: Line, node: Node) -> Iterator[str]:
    old, new = (_side(line.parts, side).strip('"') for side in ("deleted", "inserted"))
    field = _quoted(line.label.strip('()"'))
    if line.label == "(type)":
        yield f"change {_called(node._replace(type=old))} to the type {_quoted(_noun(new))}"
    elif line.label in ("(id)", "(marks)"):
        yield f"change {_called(node)}"
    elif old and new and max(len(old), len(new)) > _LONGEST_QUOTE:
        yield from (f"{clause} in {field}" for clause in _word_changes(line, node))
    elif old and new:
        yield f"change {field} from {_quoted(old)} to {_quoted(new)}"
    else:
        yield f"set {field} to {_quoted(new)}" if new else f"remove {field}"


def _word_changes(line: Line, node: Node) -> Iterator[str]:
    words = [part for part in line.parts if not part.is_markup]
    runs = (list(run) for same, run in groupby(words, lambda n: n.status == "same") if not same)
    changes = [(_side(run, "deleted").strip(), _side(run, "inserted").strip()) for run in runs]
    before, after = (_side(words, side) for side in ("deleted", "inserted"))
    if before == after:
        tags = [part for part in line.parts if part.is_markup and part.status != "same"]
        kinds = dict.fromkeys(_noun(name) for n in tags for name in re.findall(r"<(\w+)", n.text))
        detail = f" ({', '.join(kinds)})" if kinds else ""
        yield f"change the formatting of {_called(node)}{detail}"
    elif len(changes) > _MOST_CLAUSES:
        yield f"rewrite the {'text' if line.label else _noun(node.type)} {_quoted(before)}"
    else:
        for old, new in changes:
            if old and new:
                yield f"change {_quoted(old)} to {_quoted(new)}"
            elif old or new:
                yield f"delete {_quoted(old)}" if old else f"add {_quoted(new)}"
            else:
                yield f"change the spacing in {_called(node)}"


def _side(parts: Sequence[MarkedText], side: Status) -> str:
    return "".join(part.text for part in parts if part.status in ("same", side))


def _called(node: Node) -> str:
    """Name a node by its kind, and by its name, its first words or else its first value."""
    is_passage = bool(own_text(node).strip())
    words = text_of(node) if is_passage else " ".join(map(text_of, node.children))
    values = (
        value
        for each in walk(node)
        for key, value in each.attributes.items()
        if isinstance(value, str) and value.strip() and not key.lower().endswith(("id", "key"))
    )
    said = node.name or words.strip() or next(values, "")
    return f"the {_noun(node.type)} {_quoted(said)}" if said else f"an empty {_noun(node.type)}"


def _noun(type_name: str) -> str:
    return _NOUNS.get(type_name) or re.sub("(?<=[a-z])(?=[A-Z])|[-_]", " ", type_name).lower()


def _quoted(words: str) -> str:
    return f"“{clip(squeezed(words), _LONGEST_QUOTE)}”"
