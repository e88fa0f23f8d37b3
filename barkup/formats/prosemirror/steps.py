"""Turns two versions of a ProseMirror document into the steps that lead from one to the other.

The steps go through the document from its start, and each counts positions in what those before it
left. ProseMirror checks the schema after every step. So where small steps might pass through a
document that it forbids, one larger step takes their place.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from barkup.document.document import Document
from barkup.document.nodes import TEXT, Node, content_key, fields_key, same_fields
from barkup.errors import BarkupError
from barkup.formats.prosemirror import PROSEMIRROR, stored_type
from barkup.formats.prosemirror.grammar import grammar_of
from barkup.formats.prosemirror.positions import Positions
from barkup.patch.stretches import Hunk, Nodes, cut, has_runs, is_split, with_splits_joined
from barkup.text.sequences import Gap, differing, gaps, matching
from barkup.text.utf16 import units
from barkup.text.values import copy_value, same_value
from barkup.text.wording import shared_start
from barkup.text.words import letters, tokens

Json = dict[str, object]


def steps_between(before: Document, after: Document) -> list[Json]:
    """List the steps, as JSON for ProseMirror's `Step.fromJSON`."""
    old, new = before.root, after.root
    if old.type != new.type:
        raise BarkupError("No step can change the type of a document's root.")
    writer = _StepWriter(before)
    writer.root_attributes(old, new)
    writer.content(old, new)
    return writer.steps


class _StepWriter:
    """Writes steps while it moves through the document. All that it has passed is up to date."""

    def __init__(self, document: Document) -> None:
        self.steps: list[Json] = []
        self._positions = Positions(document)
        self._grammar = grammar_of(document)
        self._counted = 0
        """The position before the nodes in `_passed`."""
        self._passed: list[Node] = []
        """The nodes that were passed, but are measured only if a step comes after them."""

    @property
    def _at(self) -> int:
        """The position that the writer has reached."""
        self._counted += self._positions.size(self._passed)
        self._passed = []
        return self._counted

    def root_attributes(self, old: Node, new: Node) -> None:
        defaults = self._grammar.declared.defaults.get(old.type, {}) if self._grammar else {}
        for key in old.attributes | new.attributes:
            value = new.attribute(key, defaults.get(key))
            if not same_value(old.attribute(key, defaults.get(key)), value):
                self.steps.append({"stepType": "docAttr", "attr": key, "value": copy_value(value)})

    def content(self, old: Node, new: Node) -> None:
        """Change the children of an element, starting just inside it."""
        start, old_end, end = differing(old.children, new.children)
        olds, news = old.children[start:old_end], new.children[start:end]
        self._passed += new.children[:start]
        if not all(child.id for child in (*olds, *news)):
            self._words(olds, news)
        else:
            hunks = with_splits_joined(list(_hunks(olds, news)))
            if not self._is_valid_throughout(old, start, hunks):
                hunks = [(olds, news)]
            for hunk in hunks:
                self._blocks(*hunk)
        self._passed += new.children[end:]

    def _blocks(self, olds: Nodes, news: Nodes) -> None:
        if len(olds) == len(news) == 1 and not _wrappers(olds, news) and not _wrappers(news, olds):
            self._element(olds[0], news[0])
        elif depth := _wrappers(news, olds):
            self._around(olds, 0, _emptied(news[0], depth), depth)
            self._passed += news
        elif depth := _wrappers(olds, news):
            self._around(olds, depth, None, 0)
            self._passed += news
        elif is_split(olds, news):
            self._split(olds[0], news)
        elif is_split(news, olds):
            self._join(olds, news[0])
        else:
            self._replace(olds, news)

    def _element(self, old: Node, new: Node) -> None:
        if old is new:
            self._passed.append(new)
        elif not (old.children or new.children) and not _only_sets_attributes(old, new):
            self._replace([old], [new])
        elif _only_sets_attributes(old, new):
            self._attributes(old, new)
            self._enter(old, new)
        elif old.type == new.type or self._would_hold(new, old.children):
            self._around([old], 1, new.with_children(()), 1)
            self._enter(new.with_children(old.children), new)
        elif self._would_hold(old, new.children):
            start = self._at
            self._enter(old, new)
            self._counted, self._passed = start, []
            self._around([old.with_children(new.children)], 1, new.with_children(()), 1)
            self._passed.append(new)
        else:
            self._replace([old], [new])

    def _enter(self, old: Node, new: Node) -> None:
        if old.children or new.children:
            self._counted += 1
            self.content(old, new)
            self._counted += 1
        else:
            self._passed.append(new)

    def _attributes(self, old: Node, new: Node) -> None:
        for key, value in new.attributes.items():
            if key not in old.attributes or not same_value(old.attribute(key), value):
                step = {"stepType": "attr", "pos": self._at, "attr": key}
                self.steps.append(step | {"value": copy_value(value)})

    def _replace(self, olds: Nodes, news: Nodes) -> None:
        if not olds and not news:
            return
        step: Json = {"stepType": "replace", "from": self._at}
        step["to"] = self._at + self._positions.size(olds)
        self.steps.append(step | {"slice": {"content": _json_of(news)}} if news else step)
        self._passed += news

    def _around(self, olds: Nodes, old_depth: int, shell: Node | None, depth: int) -> None:
        """Swap the elements around some content, which stays. The writer does not move."""
        start, end = self._at, self._at + self._positions.size(olds)
        step: Json = {"stepType": "replaceAround", "from": start, "to": end}
        step |= {"gapFrom": start + old_depth, "gapTo": end - old_depth, "insert": depth}
        if shell:
            step["slice"] = {"content": _json_of([shell])}
        self.steps.append(step | {"structure": True})

    def _split(self, old: Node, news: Nodes) -> None:
        """Mend the words of a block, and then cut it into several."""
        start = self._at
        self._enter(old, old.with_children(_all_children(news)))
        self._counted, self._passed = start, []
        for left, right in pairwise(news):
            at = self._at + 1 + self._positions.size(left.children)
            halves = _json_of([left.with_children(()), right.with_children(())])
            opened = {"content": halves, "openStart": 1, "openEnd": 1}
            step = {"stepType": "replace", "from": at, "to": at, "slice": opened, "structure": True}
            self.steps.append(step)
            self._counted = at + 1
        self._passed.append(news[-1])

    def _join(self, olds: Nodes, new: Node) -> None:
        """Make several blocks one, and then mend its words."""
        at = self._at + 1
        for old in olds[:-1]:
            at += self._positions.size(old.children)
            self.steps.append({"stepType": "replace", "from": at, "to": at + 2, "structure": True})
        self._enter(new.with_children(_all_children(olds)), new)

    def _words(self, olds: Nodes, news: Nodes) -> None:
        for old, new in _letter_hunks(olds, news):
            if not _are_partners(old, new):
                self._replace(old, new)
            elif old[0].id:
                self._element(old[0], new[0])
            else:
                self._marks(old[0], new[0])

    def _marks(self, old: Node, new: Node) -> None:
        for kind, run, other in (("removeMark", old, new), ("addMark", new, old)):
            for mark in run.marks:
                if not any(same_fields(mark, each) for each in other.marks):
                    step = {"stepType": kind, "mark": _json_of([mark])[0], "from": self._at}
                    self.steps.append(step | {"to": self._at + units(new.text or "")})
        self._passed.append(new)

    def _would_hold(self, holder: Node, children: Nodes) -> bool:
        """Tell whether an element could hold these children in place of its own."""
        if self._grammar and holder.type in self._grammar.content:
            marks = {mark.type for child in children for mark in child.marks}
            allowed = self._grammar.declared.allowed_marks[holder.type]
            return bool(children) and marks <= set(allowed) and self._fits(holder, children)
        if not children:
            return False
        if holder.type in PROSEMIRROR.text_blocks and _kinds(children) == {TEXT}:
            return True
        if not _kinds(children) <= _kinds(holder.children):
            return False
        return has_runs(holder) or children[0].type == holder.children[0].type

    def _fits(self, holder: Node, children: Nodes) -> bool:
        assert self._grammar is not None
        types = list(map(stored_type, children))
        return not any(self._grammar.content[holder.type].mismatches(types))

    def _is_valid_throughout(self, old: Node, start: int, hunks: Sequence[Hunk]) -> bool:
        """Tell whether the grammar allows an element's children after each hunk but the last."""
        if not (self._grammar and old.type in self._grammar.content):
            return True
        states, children, place = [], list(old.children), start
        for olds, news in hunks:
            children[place : place + len(olds)] = news
            place += len(news)
            if [each.type for each in olds] != [each.type for each in news]:
                states.append(tuple(children))
        return all(self._fits(old, state) for state in states[:-1])


def _hunks(olds: Nodes, news: Nodes) -> Iterator[Hunk]:
    """Pair blocks by their ids, then by what they say, and then by their places."""
    for old, new in cut(olds, news, lambda node: node.id):
        if len(old) == len(new) == 1:
            yield old, new
            continue
        for left, right in cut(old, new, content_key):
            if [each.type for each in left] == [each.type for each in right]:
                yield from (([a], [b]) for a, b in zip(left, right, strict=True))
            else:
                yield left, right


def _wrappers(outer: Nodes, inner: Nodes) -> int:
    """Count the elements that `outer` has around the very content of `inner`, or else give 0."""
    depth = 0
    while inner and len(outer) == 1 and outer[0].id:
        outer, depth = outer[0].children, depth + 1
        is_alike = [each.type for each in outer] == [each.type for each in inner]
        if is_alike and list(map(content_key, outer)) == list(map(content_key, inner)):
            return depth
    return 0


def _emptied(node: Node, depth: int) -> Node:
    """Give the outermost `depth` levels of an element, without what they hold."""
    return node.with_children((_emptied(node.children[0], depth - 1),) if depth > 1 else ())


def _letter_hunks(olds: Nodes, news: Nodes) -> Iterator[Hunk]:
    """Cut inline content into stretches that differ, and partners that say the same."""
    old, new = _characters(olds), _characters(news)
    start = new_start = 0
    for gap in (*_changed_letters(old, new), (len(old), len(old), len(new), len(new))):
        end, next_start, new_end, next_new_start = gap
        pairs = zip(old[start:end], new[new_start:new_end], strict=True)
        for _, group in groupby(pairs, lambda pair: [n.id or id(n.marks) for n in pair]):
            left, right = zip(*group, strict=True)
            yield _runs(left), _runs(right)
        yield _runs(old[end:next_start]), _runs(new[new_end:next_new_start])
        start, new_start = next_start, next_new_start


def _characters(nodes: Nodes) -> list[Node]:
    """Split inline content into its elements, and a run for each character."""
    found: list[Node] = []
    for node in nodes:
        if node.text is None:
            found.append(node)
        else:
            found += [Node("", TEXT, text=each, marks=node.marks) for each in node.text]
    return found


def _changed_letters(old: Nodes, new: Nodes) -> Iterator[Gap]:
    """Find the words that differ, and leave out the letters at their ends that do not."""
    olds, news = (tokens("".join([n.text or "\0" for n in side])) for side in (old, new))
    at = new_at = done = 0
    for start, end, new_start, new_end in gaps(matching(olds, news), len(olds), len(news)):
        same = len("".join(olds[done:start]))
        was, now = "".join(olds[start:end]), "".join(news[new_start:new_end])
        at, new_at = at + same, new_at + same
        for low, high, new_low, new_high in _within_words(was, now):
            yield at + low, at + high, new_at + new_low, new_at + new_high
        at, new_at, done = at + len(was), new_at + len(now), end


def _within_words(old: str, new: str) -> Iterator[Gap]:
    if "".join(old.split()) == "".join(new.split()):
        yield from gaps(matching(old, new), len(old), len(new))
    else:
        head = _shared(letters(old), letters(new))
        tail = _shared(letters(old[head:])[::-1], letters(new[head:])[::-1])
        yield head, len(old) - tail, head, len(new) - tail


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """Count the characters of the letters with which two lists start alike."""
    return len("".join(old[: shared_start(old, new)]))


def _are_partners(olds: Nodes, news: Nodes) -> bool:
    return len(olds) == len(news) == 1 and olds[0].text == news[0].text


def _runs(characters: Nodes) -> list[Node]:
    """Join the characters that came from one run."""
    runs = []
    for _, group in groupby(characters, lambda node: node.id or id(node.marks)):
        first, *rest = group
        text = "".join([each.text or "" for each in (first, *rest)])
        runs.append(first._replace(text=text) if rest else first)
    return runs


def _all_children(nodes: Nodes) -> tuple[Node, ...]:
    return tuple([child for node in nodes for child in node.children])


def _kinds(nodes: Nodes) -> set[str]:
    """Give the types of some nodes and of their marks."""
    return {each.type for node in nodes for each in (node, *node.marks)}


def _only_sets_attributes(old: Node, new: Node) -> bool:
    marks, new_marks = (list(map(fields_key, each.marks)) for each in (old, new))
    return (
        old.type == new.type
        and marks == new_marks
        and old.attributes.keys() <= new.attributes.keys()
    )


def _json_of(nodes: Nodes) -> list[Json]:
    """Write nodes or marks with only the keys that ProseMirror reads."""
    written = []
    for node in nodes:
        fields: Json = {
            "type": stored_type(node),
            "attrs": copy_value(node.attributes),
            "content": _json_of(node.children),
            "marks": _json_of(node.marks),
            "text": node.text,
        }
        written.append({key: value for key, value in fields.items() if value})
    return written
