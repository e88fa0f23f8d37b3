"""TOML as text that must stay TOML. Its nodes are tables, and the entries in them."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, time
from typing import TYPE_CHECKING

from barkup.document.effects import Outcome
from barkup.document.index import too_large
from barkup.document.issues import Issue, Violation, unreadable
from barkup.document.nodes import Node, text_of
from barkup.formats.data.review import removals_over
from barkup.formats.text.plain import PlainText, element, paragraphs, unenforceable
from barkup.text.wording import quote

if TYPE_CHECKING:
    from barkup.patch.policy import Policy

TABLE, TITLE, ENTRY = "table", "title", "entry"
_STRING = "|".join(
    (
        r'"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}',
        r"'''.*?'{3,5}",
        r'"(?:[^"\\]++|\\.)*+"',
        r"'[^']*+'",
    )
)
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|(?P<open>[\[{{])|(?P<close>[\]}}])|(?P<end>\n)", re.DOTALL)
_KEY = re.compile(rf"\[*\s*((?:{_STRING}|[^=\]])*+)")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s++|#[^\n]*)*+")


class Toml(PlainText):
    """A TOML 1.0 file."""

    name = "toml"
    caveat = ""

    def value_in(self, text: str) -> object:
        try:
            return _as_json(tomllib.loads(text))
        except RecursionError:
            raise too_large(0) from None
        except ValueError as error:
            raise unreadable("syntax-error", f"The document is not valid TOML: {error}.") from None

    def nodes_in(self, text: str) -> Iterator[Node]:
        name: str | None = None
        inside: list[Node] = []
        done = 0
        for start, end in _statements(text):
            between, statement = paragraphs(text[done:start]), text[start:end]
            key = found[1].strip() if (found := _KEY.match(statement)) else ""
            if statement.startswith("["):
                yield from _grouped(name, inside)
                yield from between
                name, inside = key, [element(TITLE, statement)]
            else:
                inside += [*between, element(ENTRY, statement, key)]
            done = end
        yield from _grouped(name, inside)
        yield from paragraphs(text[done:])

    def check(self, outcome: Outcome, policy: "Policy") -> Iterable[Violation | Issue]:
        if outcome.after.grammar.types:
            yield unenforceable("The grammar", "TOML")
        if policy.max_removals is not None:
            yield from removals_over(policy.max_removals, _removals(outcome))
        if not outcome.verbatim:
            yield from _changed_owners(outcome)


TOML = Toml()


def _as_json(value: object) -> object:
    """Give a TOML value as a JSON Schema sees it, which is with dates and times as strings."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else value


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """Find where each header and each entry of a valid file starts and ends."""
    end = 0
    while (blank := _BLANKS_AND_COMMENTS.match(text, end)) and blank.end() < len(text):
        start, end, depth = blank.end(), len(text), 0
        for token in _TOKEN.finditer(text, start):
            depth += (token.lastgroup == "open") - (token.lastgroup == "close")
            if token.lastgroup == "end" and not depth:
                end = token.start()
                break
        yield start, start + len(text[start:end].rstrip())


def _grouped(name: str | None, inside: list[Node]) -> list[Node]:
    """Put nodes into their table. The entries above the first header are the root's own."""
    return inside if name is None else [Node("", TABLE, name, children=tuple(inside))]


def _changed_owners(outcome: Outcome) -> Iterator[Violation]:
    """Refuse a header that comes or goes, and so gives an unquoted entry to another table."""
    after = outcome.after
    quoted = "\n".join(each.before for each in outcome.changes if isinstance(each.before, str))
    quoted_keys = {key.strip() for key in re.findall(r"(?m)^([^=\n]+)=", quoted)}
    for table, new_table in outcome.versions():
        for entry in table.children if table else ():
            owner = after.parent(entry.id) if entry.type == ENTRY and entry.id in after else None
            if owner is None or owner is new_table or entry.name in quoted_keys:
                continue
            place = f"the table {quote(owner.name)}" if owner.name else "the top of the file"
            message = (
                f"The edit would move {quote(entry.name)}, which it does not quote, to {place}."
            )
            hint = "Put a new table after the last key of the one above, or quote the keys too."
            yield Violation("invalid-patch", "beyond-quote", message, entry.id, hint=hint)
            return


def _removals(outcome: Outcome) -> int:
    """Count the tables, keys and items that are gone, those inside an entry's value too."""
    count = 0
    for old, new in outcome.versions():
        if old is not None and old.type in (TABLE, ENTRY):
            count += (new is None) + (_members(old) - _members(new)).total()
    return count


def _members(node: Node | None) -> Counter[str]:
    """Count the keys and items inside the value of an entry, by their key."""
    found: Counter[str] = Counter()
    if node is None or node.type != ENTRY:
        return found
    values = [*tomllib.loads("value" + text_of(node).removeprefix(node.name or "")).values()]
    for value in values:  # The list grows as it is walked.
        if isinstance(value, dict):
            found.update(value.keys())
            values += value.values()
        elif isinstance(value, list):
            found[""] += len(value)
            values += value
    return found
