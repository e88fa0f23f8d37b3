"""Finds what a target names. A target stands in an operation wherever an id may.

`text=` names a block by its words, `section=` a section by its title, and `path=` a value by a JSON
Pointer. Each is looked for in the draft, so it sees what the earlier operations have done.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Sized
from itertools import groupby
from typing import NamedTuple
from weakref import WeakKeyDictionary

from barkup.document.issues import Refusal
from barkup.document.nodes import Node, elements, own_text, text_of, walk
from barkup.document.sections import Title, title_of, titles_in_cell, whole_section
from barkup.document.syntax import Span
from barkup.patch.draft import Draft
from barkup.patch.inline.passage import is_inline
from barkup.text.lookalikes import with_plain_signs
from barkup.text.wording import clip, listing, nearest, plural, quote, squeezed, suggest

TEXT, SECTION, PATH = TARGETS = ("text=", "section=", "path=")
EVERY, INSIDE = "*", " > "
"""`EVERY` is the step of a path that takes all members. `INSIDE` joins a title to a lower one."""

_MOST_LISTED = 6
_DECORATION = re.compile(r"\{#[^}]*+\}|\]\([^)]*+\)|[`*\[\]¶\ufe0f]|\s#+$")
_LEVEL = re.compile(r"(#{1,6}) +")
_INDEX = re.compile("0|[1-9][0-9]{0,8}")
_WORDS = re.compile(r"\w++(?: \w++)*+")


class Place(NamedTuple):
    """What a target names: a run of siblings, or the member `key` of one node."""

    nodes: Sequence[Node]
    key: str | None = None
    pointer: str = ""
    """The path that leads to the first of the nodes, if a path named it."""

    def whole_nodes(self) -> Sequence[Node]:
        """Give the nodes, or refuse if this is only a member of one."""
        if self.key is None:
            return self.nodes
        holder, key = quote(PATH + self.pointer), quote(self.key)
        hint = (
            f'To set it, use set-attribute with "id": {holder} and "key": {key}. '
            "To change its key or text, or to add a key beside it, use replace with that id."
        )
        message = f"The path leads to the plain value of {key}, which only remove can take."
        raise Refusal("bad-pointer", message, node_id=self.nodes[0].id, hint=hint)


def is_target(name: str, draft: Draft) -> bool:
    """Tell whether a name is a target. A stored id that is spelt like one is an id."""
    return name.startswith(TARGETS) and not draft.is_taken(name)


def places(name: str, draft: Draft) -> list[Place]:
    """List what an id or a target names, or refuse. Only a path with `*` can name several."""
    if not is_target(name, draft):
        return [Place([draft.subtree(name)])]
    root, wanted = draft.subtree(draft.original.root.id), name.partition("=")[2]
    if name.startswith(PATH):
        return _on_path(root, wanted, draft)
    if not wanted.strip():
        raise Refusal("empty-find", f"The target {quote(name)} has no words after its =.")
    if name.startswith(SECTION):
        return [Place(_section([root], wanted, draft))]
    return [Place([_block(root, wanted, draft)])]


def may_have_changed(name: str, draft: Draft) -> bool:
    """Tell whether the edits of the text so far, which no node shows yet, could affect a target.

    The target is safe if the edits only put words in the place of words, and the target has none of
    those words.
    """
    if not is_target(name, draft):
        return False
    wanted = name.partition("=")[2].lower()
    return any(
        not (isinstance(edit.before, str) and isinstance(edit.after, str))
        or _WORDS.sub("w", edit.before) != _WORDS.sub("w", edit.after)
        or any(each in wanted for each in re.findall(r"\w+", f"{edit.before} {edit.after}".lower()))
        for edit in draft.changes
    )


def _several(target: str, nodes: Sequence[Node], draft: Draft, hint: str) -> Refusal:
    from barkup.patch.quoting.splicing import line_at
    from barkup.patch.quoting.view import quotable

    text, spans = quotable(draft.original)
    lines = [line_at(text, spans[n.id].start) for n in nodes[:_MOST_LISTED] if n.id in spans]
    rows = [f"line {line}" for line in lines]
    if len(nodes) > len(rows):
        rows.append(f"{len(nodes) - len(rows):,} more")
    count = plural(len(nodes), "match", "matches")
    message = f"The target {quote(target)} has {count}: {listing(rows, 'and')}."
    return Refusal("several-matches", message, hint=hint, line=lines[0] if lines else None)


# `text=`


class Wording:
    """The words of a draft's nodes, as `comparable` gives them. Each node is read only once."""

    def __init__(self, draft: Draft) -> None:
        self._format = draft.format
        self._known: dict[str, tuple[Node, str]] = {}

    def of(self, node: Node) -> str:
        """Give all the words in a node, with a space between blocks."""
        known, words = self._known.get(node.id, (None, ""))
        if known is not node:
            blocks, parts = {each.id for each in self.blocks(node)}, list[str]()
            for are_blocks, group in groupby(node.children, lambda each: each.id in blocks):
                if are_blocks:
                    parts += map(self.of, group)
                else:
                    parts.append(comparable("".join(map(_line, group))))
            values = (node.attributes.get(key) for key in self._format.text_keys(node))
            strings = [comparable(each) for each in values if isinstance(each, str)]
            words = "\0".join([" ".join(filter(None, parts)), *strings])
            self._known[node.id] = node, words
        return words

    def blocks(self, node: Node) -> list[Node]:
        """List a node's elements, except those that are part of a line."""
        among_words = bool(own_text(node).strip())
        return [n for n in elements(node) if not is_inline(n.type, self._format, among_words)]

    def holders(self, node: Node, words: str) -> Iterator[Node]:
        """Yield the smallest block around each place where a node has some words."""
        if count := self.of(node).count(words):
            blocks = self.blocks(node)
            if count > sum(self.of(each).count(words) for each in blocks):
                yield node
            for each in blocks:
                yield from self.holders(each, words)


_WORDINGS: "WeakKeyDictionary[Draft, Wording]" = WeakKeyDictionary()


def wording(draft: Draft) -> Wording:
    """Give the `Wording` that all the operations of a patch share."""
    return _WORDINGS.setdefault(draft, Wording(draft))


def comparable(words: str) -> str:
    """Even out white space, quotation marks, dashes and Unicode form."""
    if not words.isascii():
        words = with_plain_signs(unicodedata.normalize("NFC", words))
    return squeezed(words)


def _line(node: Node) -> str:
    if node.text is not None:
        return text_of(node)
    return "".join(map(_line, node.children)) if node.children else " "


def _block(root: Node, wanted: str, draft: Draft) -> Node:
    from barkup.patch.quoting.matching import not_found
    from barkup.patch.quoting.splicing import line_at
    from barkup.patch.quoting.view import quotable

    found = list(wording(draft).holders(root, comparable(wanted)))
    if not found:
        # The words may be quoted with their markup, or with their key.
        text, spans = quotable(draft.original)
        pattern = re.compile(r"\s++".join(map(re.escape, wanted.split())))
        blocks = {}
        for match in pattern.finditer(text):
            node = draft.original.root
            while inner := [
                each
                for each in wording(draft).blocks(node)
                if spans[each.id].start <= match.start() and match.end() <= spans[each.id].end
            ]:
                node = inner[0]
            if node.id in draft and draft.subtree(node.id) is node:
                blocks[node.id] = node
            if len(blocks) > _MOST_LISTED:
                break
        if not (found := list(blocks.values())):
            raise not_found(text, wanted, Span(0, len(text)), lambda place: line_at(text, place))
    if len(found) > 1:
        hint = "Give more of the block's words. A heading with all under it is section=Title."
        raise _several(TEXT + wanted, found, draft, hint)
    return found[0]


# `section=`


def _section(scope: Sequence[Node], wanted: str, draft: Draft) -> Sequence[Node]:
    titles = [(node, title) for top in scope for node in walk(top) if (title := title_of(node))]
    found = _titled(titles, wanted) or _named(scope, wanted.strip())
    if not found and INSIDE in wanted:
        outer, _, inner = wanted.rpartition(INSIDE)
        return _section(_section(scope, outer, draft), inner, draft)
    if not found:
        words = list(dict.fromkeys(title.words for _, title in titles))
        hint = suggest(wanted, words) if words else "It has no headings. Use text= or path=."
        raise Refusal("no-match", f"No section has the title {quote(wanted)}.", hint=hint)
    if len(found) > 1:
        hint = (
            f"Name the section around it too, as in {SECTION}Outer{INSIDE}{clip(wanted)}"
            f", or give its level, as in {SECTION}## {clip(wanted)}."
        )
        raise _several(SECTION + wanted, found, draft, hint)
    if (title := title_of(found[0])) is None:
        return found
    section = whole_section([draft.subtree(each) for each in draft.lineage(found[0].id)])
    inner_titles = [each for node in section for each in titles_in_cell(node)]
    if stray := next((each for each in inner_titles[1:] if each.level <= title.level), None):
        message = f"The section ends in the middle of a cell, at {quote(stray.words)}."
        raise Refusal("bad-range", message, hint='Name its cells with text= and "through".')
    return section


def _titled(titles: Sequence[tuple[Node, Title]], wanted: str) -> list[Node]:
    """Find the headings with just these words, or else with the same but for case and markup."""
    if exact := [node for node, title in titles if title.words == squeezed(wanted)]:
        # A page's `title` often repeats its first heading.
        return [each for each in exact if each.type != "title"] or exact
    if signs := _LEVEL.match(wanted):
        level = len(signs[1])
        return _titled([(n, t) for n, t in titles if t.level == level], wanted[signs.end() :])
    bare = _bare(wanted)
    return [node for node, title in titles if bare and _bare(title.words) == bare]


def _bare(title: str) -> str:
    letters = _DECORATION.sub("", title).casefold()
    return comparable("".join([each for each in letters if unicodedata.category(each) != "So"]))


def _named(scope: Sequence[Node], wanted: str) -> list[Node]:
    """Find the nodes that have a title as their name or in an attribute."""
    nodes = (node for top in scope for node in walk(top) if node.type not in ("a", "img", "abbr"))
    return [node for node in nodes if wanted in (node.name, node.attribute("title"))]


# `path=`


def _on_path(root: Node, pointer: str, draft: Draft) -> list[Place]:
    found, rest = [Place([root])], pointer
    if root.type == "notebook" and re.match("/cells/", pointer):
        found, rest = [Place([root], pointer="/cells")], pointer.removeprefix("/cells")
    elif not draft.format.has_any_key:
        message = "A path leads only into JSON data, YAML and a notebook's /cells/."
        raise Refusal("bad-pointer", message, hint=f"Use {TEXT} or {SECTION}, or replace.")
    if rest == "/" and not _member(found[0], ""):
        return found
    if (keys := pointer_keys(rest)) is None:
        hint = f"Write it like {PATH}/jobs/test/steps/0, with ~1 for a / in a key and ~0 for a ~."
        raise Refusal("bad-pointer", f"The path {quote(pointer)} is no JSON Pointer.", hint=hint)
    for key in keys:
        members = [member for each in found for member in _stepped(each, key)]
        if not members:
            raise _astray(pointer, found[0], key)
        found = members
    return found


def _stepped(place: Place, key: str) -> list[Place]:
    """Take one step of a path. A key that is spelt `*` wins over every member."""
    if member := _member(place, key):
        return [member]
    return list(members_of(place)) if key == EVERY else []


def _member(place: Place, key: str) -> Place | None:
    node = place.nodes[0]
    if place.key is None and _is_list(node):
        is_there = is_index(key, node.children)
        return _child(place, node.children[int(key)], key) if is_there else None
    return next((each for each in members_of(place) if _last_step(each) == key), None)


def members_of(place: Place) -> Iterator[Place]:
    """Yield the places one step further along a path. A plain value or an alias has none."""
    node = place.nodes[0]
    if place.key is not None or node.type in ("item", "alias"):
        return
    if not _is_list(node):
        yield from (place._replace(key=key) for key in node.attributes)
    for index, child in enumerate(elements(node)):
        yield _child(place, child, str(index) if child.name is None else child.name)


def _child(place: Place, child: Node, key: str) -> Place:
    return Place([child], None, f"{place.pointer}/{escaped(key)}")


def pointer_keys(pointer: str) -> list[str] | None:
    """List the keys along a JSON Pointer, or give None if it is malformed."""
    if not re.fullmatch(r"(?:/(?:[^~/]|~[01])*+)*+", pointer):
        return None
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def is_index(key: str, items: Sized) -> bool:
    """Tell whether a key of a JSON Pointer is the index of one of these items."""
    return _INDEX.fullmatch(key) is not None and int(key) < len(items)


def escaped(key: str) -> str:
    """Write a key as a step of a JSON Pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def _last_step(place: Place) -> str:
    return (place.nodes[0].name or "") if place.key is None else place.key


def _is_list(node: Node) -> bool:
    return node.type in ("array", "stream", "notebook")


def _astray(pointer: str, place: Place, key: str) -> Refusal:
    node, where = place.nodes[0], quote(place.pointer or "/")
    if place.key is not None or node.type == "item":
        fault, hint = "it goes on past a value", 'For a part of one, set-attribute takes "at".'
    elif node.type == "alias":
        fault, hint = f"{where} is an alias", "Name the value where its anchor stands."
    elif _is_list(node):
        count = plural(len(node.children), "document" if node.type == "stream" else "item")
        fault, hint = f"{where} holds {count}", f"Count from 0, or write {EVERY} for all of them."
    else:
        keys = [_last_step(each) for each in members_of(place)]
        fault, hint = f"{where} has no key {quote(key)}", suggest(key, keys)
        if slashed := nearest(key, [each.split("/")[0] for each in keys if "/" in each], 1):
            hint = f"Write a / inside a key as ~1, as in {quote(slashed + '~1')}."
    return Refusal("no-match", f"The path {quote(pointer)} leads nowhere: {fault}.", hint=hint)
