"""How an edited document differs from a right answer, in what it says."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, pairwise

from barkup.document.document import Document
from barkup.document.effects import ABSENT
from barkup.document.nodes import Node
from barkup.formats.data.values import ARRAY, OBJECT
from barkup.formats.markdown.vocabulary import DEFINITION, FOOTNOTE, FOOTNOTE_REF
from barkup.seeding.comments import comment_faults, comment_faults_outside
from barkup.seeding.outline import Outline, OutlinePart, StyledWord, is_default
from barkup.text.values import same_value
from barkup.text.wording import listing, quote, shared_start

_LOOKS = {
    **dict.fromkeys(("a", "link", "xref"), ("target", "rel", "class", "scope", "format")),
    **dict.fromkeys(("table", "tr", "th", "td"), ("class", "style", "border", "scope", "align")),
    **dict.fromkeys(("ul", "ol", "li"), ("class",)),
}
"""Attributes that a new link, table or list may have unasked, as its neighbours often do."""

_UNSHOWN = (
    "target",
    "rel",
    "class",
    "layout",
    "isNumberColumnEnabled",
    "execution_count",
    "outputs",
)
"""Attributes that the view of an editor or a notebook leaves out, and a retyped copy lacks."""
_TABLES = frozenset({"table", "simpletable"})
_HEADERS = frozenset({"th", "tableHeader", "table_header"})
_BOLD = frozenset({"strong", "bold"})

_outline = lru_cache(maxsize=4)(Outline)
"""Cached outlines, since a task's own documents are compared with one result after another."""


def unlike(original: Document, wanted: Document, got: Document) -> Iterator[str]:
    """Say how `got` differs from `wanted`, where both are edits of `original`."""
    outlines = (_outline(each, _spare(each, original)) for each in (original, wanted, got))
    yield from _OutlineComparison(*outlines).faults()
    yield from comment_faults(original, wanted, got)


def unlike_outside(
    original: Document, old_ids: Collection[str], got: Document, new_ids: Collection[str]
) -> Iterator[str]:
    """Say what an edit has changed outside some nodes, given their ids before it and after."""
    before = Outline(original, {*old_ids, *_spare(original, original)})
    after = Outline(got, {*new_ids, *_spare(got, original)})
    yield from _OutlineComparison(before, before, after).faults()
    yield from comment_faults_outside(original, old_ids, got, new_ids)


def _spare(document: Document, original: Document) -> frozenset[str]:
    """Find the definitions of a Markdown document that a right answer may have or lack.

    A link has its address wherever that is written, so a definition in use is only spelling. A
    definition or a footnote that the edit has left unused may stay or go.
    """
    if document.format.name != "markdown":
        return frozenset()
    was_used = {(node.type, node.attribute("label")) for node in _in_use(original)}
    used = {node.id: node for node in _in_use(document)}
    return frozenset(
        node.id
        for node in document
        if (
            node.type == DEFINITION
            if node.id in used
            else (node.type, node.attribute("label")) in was_used
        )
    )


@lru_cache(maxsize=4)
def _in_use(document: Document) -> list[Node]:
    """List the definitions and footnotes that something in a Markdown document refers to."""
    links = (node for node in document if node.type in ("a", "img"))
    addresses = {node.attribute("href", node.attribute("src")) for node in links}
    labels = {node.attribute("label") for node in document if node.type == FOOTNOTE_REF}
    return [
        node
        for node in document
        if (node.type == DEFINITION and node.attribute("href") in addresses)
        or (node.type == FOOTNOTE and node.attribute("label") in labels)
    ]


class _OutlineComparison:
    def __init__(self, original: Outline, wanted: Outline, got: Outline) -> None:
        self._original, self._wanted, self._got = original, wanted, got
        self._old = Counter((part.type, part.text) for part in original.parts)
        self._added = Counter((part.type, part.text) for part in wanted.parts) - self._old
        self._more = Counter(part.type for part in wanted.parts)
        self._more -= Counter(part.type for part in original.parts)
        self._old_ids = {part.stored_id: part for part in original.parts if part.stored_id}
        # A reference to a new node follows whichever id that node was given.
        self._renamed = {
            theirs.stored_id: ours.stored_id
            for ours, theirs in zip(wanted.parts, got.parts, strict=False)
            if not self._old_ids.keys() & {ours.stored_id, theirs.stored_id}
        }

    def faults(self) -> Iterator[str]:
        found = list(self._of(self._wanted.root, self._got.root))
        yield from found or self._id_faults()
        wanted, got = self._wanted, self._got
        yield from (
            f"The comment {quote(each)} is gone." for each in wanted.comments - got.comments
        )
        yield from (f"The comment {quote(each)} is new." for each in got.comments - wanted.comments)
        ours, theirs = (_envelope(each.document) for each in (wanted, got))
        yield from (f"The {key} differs." for key in ours if ours[key] != theirs.get(key))

    def _of(self, wanted: OutlinePart, got: OutlinePart, in_header: bool = False) -> Iterator[str]:
        if wanted.node is got.node and not wanted.inline:
            return
        wanted, got = self._with_nulls(wanted, got), self._with_nulls(got, wanted)
        if wanted.type in _HEADERS and (wanted.type, wanted.text) not in self._old:
            in_header = in_header or self._is_added(wanted)
        left, right = _parts(wanted), _parts(got)
        faults = list(self._own_faults(wanted, got))
        if len(left) == len(right):
            faults += self._content_faults(wanted, got, in_header)
        else:
            held, needed = (listing([p.type for p in side], "and") for side in (right, left))
            faults.append(f"holds {held or 'no element'}, expected {needed or 'none'}")
        yield from (f"{self._got.document.path(got.node.id)}: {fault}." for fault in faults)
        if len(left) == len(right):
            is_new_table = wanted.type in _TABLES and self._is_added(wanted)
            for ours, theirs in zip(left, right, strict=True):
                yield from self._of(ours, theirs, in_header or (is_new_table and ours is left[0]))

    def _is_added(self, part: OutlinePart) -> bool:
        """Whether a part of the right answer is new, and not an old one in other words."""
        return (part.type, part.text) in self._added and part.type in self._more

    def _is_copy(self, part: OutlinePart) -> bool:
        """Whether a part is copied in a format whose view leaves things out."""
        has_view = not self._original.document.format.is_edited_as_text
        return has_view and self._is_added(part) and (part.type, part.text) in self._old

    def _with_nulls(self, part: OutlinePart, other: OutlinePart) -> OutlinePart:
        """Read a YAML list or mapping that the edit has emptied as null, if `other` has it so.

        That is what deleting the line of its only entry leaves.
        """
        if self._original.document.format.name != "yaml":
            return part
        emptied = {
            name: None
            for each in _parts(part)
            if (name := each.node.name) is not None
            and other.attributes.get(name, ABSENT) is None
            and each.type in (ARRAY, OBJECT)
            and not _has_entries(each.node)
            and _has_entries(self._as_it_was(each.node))
        }
        if not emptied:
            return part
        content = [each for each in _parts(part) if each.node.name not in emptied]
        return replace(part, attributes={**part.attributes, **emptied}, content=[*content])

    def _as_it_was(self, node: Node) -> Node | None:
        """Find the node of the original that has the same keys and places above it."""
        edited = self._wanted.document
        if edited.find(node.id) is not node:
            edited = self._got.document
        old: Node | None = self._original.document.root
        for parent, child in pairwise(reversed(list(edited.lineage(node.id)))):
            if old is None:
                break
            if child.name is None:
                old = next(islice(old.children, parent.children.index(child), None), None)
            else:
                old = next((each for each in old.children if each.name == child.name), None)
        return old

    def _own_faults(self, wanted: OutlinePart, got: OutlinePart) -> Iterator[str]:
        yield from _unlike("the type", wanted.type, got.type)
        yield from _unlike("the name", wanted.node.name, got.node.name)
        is_new = (wanted.type, wanted.text) not in self._old
        if wanted.stored_id is None and (wanted.type, wanted.text) not in self._added:
            # A new or reworded node may have any id, but an untouched one must not gain one.
            yield from _unlike("the id", ABSENT, got.stored_id or ABSENT)
        rules = self._original.document.grammar.attributes_of(got.type)
        for key in {**wanted.attributes, **got.attributes}:
            ours, theirs = self._value(wanted, key), self._value(got, key)
            if key in rules and rules[key].ref is not None and isinstance(theirs, str):
                theirs = self._renamed.get(theirs, theirs)
            is_styled = is_new and ours is ABSENT and key in _LOOKS.get(wanted.type, ())
            is_retyped = key in _UNSHOWN and theirs in (ABSENT, None, []) and self._is_copy(wanted)
            if not (is_styled or is_retyped):
                yield from _unlike(quote(key), ours, theirs)

    def _value(self, part: OutlinePart, key: str) -> object:
        value = part.attributes.get(key, ABSENT)
        # Editors write out their defaults. In data, a null or a 1 is what the file says.
        of_editor = self._original.document.format.has_marks
        says_nothing = (value is None and of_editor) or (
            is_default(key, value) and (of_editor or part.type in _LOOKS)
        )
        return ABSENT if says_nothing else value

    def _content_faults(
        self, wanted: OutlinePart, got: OutlinePart, in_header: bool
    ) -> Iterator[str]:
        left, right = _letters(wanted), _letters(got)
        ours, theirs = ("".join([letter for letter, _ in side]) for side in (left, right))
        if ours != theirs:
            yield _unlike_text(ours, theirs)
            return
        if len(left) != len(right):
            yield "the formatting differs"
            return
        seen = set()
        for (_, one), (_, other) in zip(left, right, strict=True):
            if (pair := (id(one), id(other))) not in seen:
                seen.add(pair)
                if fault := next(self._style_faults(one, other, in_header), None):
                    yield fault
                    return

    def _style_faults(
        self, wanted: StyledWord | None, got: StyledWord | None, in_header: bool
    ) -> Iterator[str]:
        if wanted is None or got is None:
            return
        for name in {**wanted.styles, **got.styles}:
            if in_header and name in _BOLD and name not in wanted.styles:
                continue  # A new table's header looks bold either way.
            if name not in got.styles or name not in wanted.styles:
                verb = "should not be" if name in got.styles else "should be"
                yield f"{quote(got.text)} {verb} in {quote(name)}"
            else:
                for fault in self._own_faults(wanted.styles[name], got.styles[name]):
                    yield f"in the {quote(name)} of {quote(got.text)}, {fault}"

    def _id_faults(self) -> Iterator[str]:
        """Check that each unchanged node has kept its stored id, since others may link to it."""
        theirs = {part.stored_id: part for part in self._got.parts}
        for part in self._wanted.parts:
            old = self._old_ids.get(part.stored_id or "")
            if old is None or (old.type, _own_text(old)) != (part.type, _own_text(part)):
                continue
            if part.stored_id not in theirs:
                yield f"The id {quote(part.stored_id)} is gone."
            elif part.stored_id not in self._wanted.document.ambiguous and any(
                self._of(part, theirs[part.stored_id])
            ):
                yield f"The id {quote(part.stored_id)} is on another node."
        for shared in self._got.document.ambiguous.keys() - self._wanted.document.ambiguous.keys():
            yield f"Several nodes have the id {quote(shared)}."


def _unlike(what: str, wanted: object, got: object) -> Iterator[str]:
    if not same_value(wanted, got):
        left, right = ("absent" if each is ABSENT else quote(each) for each in (wanted, got))
        yield f"{what} is {right}, expected {left}"


def _unlike_text(wanted: str, got: str) -> str:
    start = max(0, shared_start(wanted, got) - 20)
    return f"the text reads {quote(got[start:])}, expected {quote(wanted[start:])}"


def _has_entries(node: Node | None) -> bool:
    return bool(node and (node.children or node.attributes))


def _parts(part: OutlinePart) -> list[OutlinePart]:
    return [each for each in part.content if isinstance(each, OutlinePart)]


def _letters(part: OutlinePart) -> list[tuple[str, StyledWord | None]]:
    """List a part's letters, each with the word that it is in. An element is one letter."""
    letters: list[tuple[str, StyledWord | None]] = []
    for each in part.content:
        if isinstance(each, OutlinePart):
            letters.append(("\N{OBJECT REPLACEMENT CHARACTER}", None))
        else:
            letters += [(letter, each) for letter in each.text or [""]]
    return letters if any(words for _, words in letters) else []


def _own_text(part: OutlinePart) -> str:
    return "".join([each.text for each in part.content if isinstance(each, StyledWord)])


def _envelope(document: Document) -> dict[str, str]:
    """What surrounds the root, such as a doctype, without white space or a byte order mark."""
    parts = document.format.envelope(document).items()
    return {
        key: "".join(text.replace("\ufeff", "").split()).casefold()
        for key, text in parts
        if isinstance(text, str)
    }
