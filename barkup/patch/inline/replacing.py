"""Puts new words into the runs of a passage, leaving every other character as it is spelled.

The old and new words are compared first, so that only the words that differ are replaced, and the
others keep their formatting.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from barkup import limits
from barkup.document.effects import Change
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.draft import Draft
from barkup.patch.inline.finding import WordMatch, find_words, shared_ends
from barkup.patch.inline.passage import Leaf, Passage, TextEdit, new_runs
from barkup.patch.inline.strings import strings_in
from barkup.patch.size import count_compounding, too_large
from barkup.patch.stored_ids import stored_ids
from barkup.text.sequences import matching
from barkup.text.wording import listing, quote
from barkup.text.words import letters, tokens


def word_edits(old: str, new: str) -> Iterator[TextEdit]:
    """Yield the edits that turn one text into another, word by word."""
    olds, news = tokens(old), tokens(new)
    starts = [0, *accumulate(map(len, olds))]
    old_words, new_words = (
        [at for at, token in enumerate(side) if not token.isspace()] for side in (olds, news)
    )
    keys = [_key(olds[at]) for at in old_words], [_key(news[at]) for at in new_words]
    anchors = [(old_words[a], new_words[b]) for a, b in matching(*keys)]
    start = new_start = 0
    for end, new_end in (*anchors, (len(olds), len(news))):
        yield from _between(olds[start:end], news[new_start:new_end], starts[start])
        if olds[end : end + 1] != news[new_end : new_end + 1]:
            yield TextEdit(starts[end], starts[end + 1], news[new_end])
        start, new_start = end + 1, new_end + 1


def _key(token: str) -> str:
    """Give the key by which a token lines up, so that a colon matches its full-width twin."""
    return token.casefold() if token[0].isalnum() else unicodedata.normalize("NFKC", token)


def _between(olds: list[str], news: list[str], start: int) -> Iterator[TextEdit]:
    """Yield the edits for the tokens between two words that stayed, one for each word if it can."""
    if olds and news and olds[0] == news[0]:
        olds, news, start = olds[1:], news[1:], start + len(olds[0])
    if olds and news and olds[-1] == news[-1]:
        olds, news = olds[:-1], news[:-1]
    old, new = "".join(olds), "".join(news)
    old_parts, new_parts = re.split(r"(\s+)", old), re.split(r"(\s+)", new)
    if old and new.strip() and not (old[0].isspace() or old[-1].isspace()):
        # White space at the edge of the new words belongs outside their formatting.
        lead, words, trail = new.partition(new.strip())
        new_parts = re.split(r"(\s+)", words)
        if len(old_parts) != len(new_parts):
            old_parts, new_parts = [old], [words]
        old_parts, new_parts = ["", *old_parts, ""], [lead, *new_parts, trail]
    elif len(old_parts) != len(new_parts):
        old_parts, new_parts = [old], [new]
    for before, after in zip(old_parts, new_parts, strict=True):
        if before != after:
            yield TextEdit(start, start + len(before), after)
        start += len(before)


_UNREAD = ("script", "style")
"""Elements whose words a reader never sees. A match in one counts only if there is no other."""
_ENTITY = re.compile(r"&[^\s&;]+;")
_WRITE_MARKUP = "To keep the markup, write it too, in a quoted edit or in replace-node."


def replace_words(
    node: Node, find: str, words: str, draft: Draft, every: bool, occurrence: int | None
) -> Change:
    """Replace words in the text of a subtree, and in the attributes that count as text."""
    # An entity in the new words may repeat one from anywhere in the node.
    passage = Passage(node, draft, near="" if _ENTITY.search(words) else find)
    searched = node if draft.text(node.id).may_have_strings else node.with_children(())
    strings = list(strings_in(searched, draft.format))
    texts = [passage.text, *(each.text for each in strings)]
    if every and find:
        count_compounding(_count_new(find, texts, node, draft), draft)

    def is_prose(match: WordMatch) -> bool:
        leaves = [] if match.source else passage.leaves_in(match.start, match.end)
        return not any(each.type in _UNREAD for leaf in leaves for each in leaf.lineage)

    hint = 'Add the words around the one you mean, or give "occurrence" or "all":true.'
    matches = find_words(
        texts,
        find,
        node.id,
        draft,
        every=every,
        occurrence=occurrence,
        preferred=is_prose,
        is_accident=lambda match: not match.source and passage.joins(match.start, match.end),
        hint=hint,
    )
    if len(matches) * len(words) > limits.DOCUMENT_BYTES:
        raise too_large()
    edits, replacer = list(word_edits(find, words)), _Replacer(passage, matches, draft)
    in_strings: dict[int, list[TextEdit]] = defaultdict(list)
    for match in matches:
        for start, end, new in edits:
            edit = TextEdit(match.place(start), match.place(end), new)
            if match.source:
                in_strings[match.source - 1].append(edit)
            else:
                replacer.add(edit, match)
        if not match.source and len(edits) > 1:
            replacer.check_moves(edits, match)
    replacer.apply()
    changes = [strings[at].replace(own, draft) for at, own in in_strings.items()]
    if changes and not replacer.holders:
        return changes[0]
    only = replacer.holders[0] if len(replacer.holders) == 1 else node
    if only is node or only.id not in draft:
        return Change("", node.id, passage.text, draft.text(node.id).words)
    return Change("", only.id, text_of(only), text_of(draft.subtree(only.id)))


def _count_new(find: str, texts: Sequence[str], node: Node, draft: Draft) -> int:
    """Count how much more often some words are in a node's `texts` than before the patch."""
    now, original = sum(text.count(find) for text in texts), draft.original.find(node.id)
    if original is None:
        return now
    if original is node or now <= 1:
        return 0
    olds = [text_of(original), *(each.text for each in strings_in(original, draft.format))]
    return max(0, now - sum(text.count(find) for text in olds))


class _Replacer:
    """Collects edits to a passage's text, shares each out among its runs, and applies them all."""

    def __init__(self, passage: Passage, matches: Sequence[WordMatch], draft: Draft) -> None:
        self._passage, self._draft = passage, draft
        for match in matches:
            if not match.source:
                # Read all that will be needed now, so that the leaves stay the same objects.
                passage.read(max(0, match.start - 1), min(len(passage.text), match.end + 1))
        self._edits: dict[str, dict[int, list[TextEdit]]] = defaultdict(lambda: defaultdict(list))
        """The edits to each run's own text, by the id of its holder and its place there."""
        self._on_the_way: set[str] = set()
        """The elements that hold an edit, at any depth."""
        self._formatting: set[str] = set()
        """The inline elements that go if they are left empty."""
        self._beside: dict[tuple[str, int], list[Node]] = defaultdict(list)
        """New runs, by the id of their holder and the place of the child that they go before."""
        self._entities = [leaf.run for leaf in passage.leaves if leaf.run.type == ENTITY]
        self._known_places: dict[str, dict[str, int]] = {}
        self.holders: list[Node] = []

    def add(self, edit: TextEdit, match: WordMatch) -> None:
        """Add the next edit, in the order of the text. It lies inside `match`."""
        is_at_edge = edit.start == edit.end and edit.start in (match.start, match.end)
        if is_at_edge and self._add_outside(edit, match):
            return
        edit, host = self._with_host(edit, match)
        covered = self._passage.leaves_in(edit.start, edit.end)
        self._check_cuts(edit, covered, host)
        if edit.words and (lost := _types(covered) - _types([host])):
            message = f"Some of the old words were in {_named(lost)}, and the new ones are not."
            self._draft.warn("dropped-markup", message, host.lineage[-1].id, _WRITE_MARKUP)
        if not any(each is host for each in covered):
            covered = [host, *covered]
        for leaf in covered:
            start, end = (
                min(max(at, leaf.start), leaf.end) - leaf.start for at in (edit.start, edit.end)
            )
            own = TextEdit(start, end, edit.words if leaf is host else "")
            self._edits_near(leaf)[leaf.place].append(own)
            below = next(at for at, node in enumerate(leaf.lineage) if node is leaf.block) + 1
            inline, format = leaf.lineage[below:], self._draft.format
            self._formatting.update(node.id for node in inline if not stored_ids(node, format))

    def check_moves(self, edits: Sequence[TextEdit], match: WordMatch) -> None:
        """Warn of formatted words that one edit takes out and another writes again, as plain."""
        written = [f" {_spaced(edit.words)} " for edit in edits]
        for number, edit in enumerate(edits):
            start, end = match.place(edit.start), match.place(edit.end)
            for leaf in self._passage.leaves_in(start, end):
                words = self._passage.text[leaf.start : leaf.end].strip()
                if not (leaf.formatting and words and words in self._passage.text[start:end]):
                    continue
                wanted = f" {_spaced(words)} "
                moved = (n for at, n in enumerate(edits) if at != number and wanted in written[at])
                if (other := next(moved, None)) and any(map(str.isalnum, words)):
                    place = TextEdit(match.place(other.start), match.place(other.end), other.words)
                    if lost := _types([leaf]) - _types([self._with_host(place, match)[1]]):
                        message = f"{quote(words)} would move, and leave its {_named(lost)} behind."
                        node_id = leaf.lineage[-1].id
                        self._draft.warn("lost-content", message, node_id, _WRITE_MARKUP)

    def _check_cuts(self, edit: TextEdit, covered: list[Leaf], host: Leaf) -> None:
        """Refuse an edit that cuts across a block, an entity or a formatted word."""
        if not covered:
            return
        for leaf in covered:
            if leaf.block is not host.block:
                raise self._crossing(edit, "a block")
            if leaf.run.type == ENTITY and (edit.start > leaf.start or edit.end < leaf.end):
                raise self._crossing(edit, "an entity")
        for leaf, at in ((covered[0], edit.start), (covered[-1], edit.end)):
            if leaf.start < at < leaf.end and _types([leaf]) != _types([host]):
                # The rest of a word would keep formatting that its new letters lack.
                around = tokens(self._passage.text[at - 1 : at + 1])
                if len(around) == 1 and around[0].isalnum():
                    raise self._crossing(edit, "a formatted word")

    def _add_outside(self, edit: TextEdit, match: WordMatch) -> bool:
        """Try to add whole words outside the formatting at a match's edge, and tell if it did.

        Words added after "see the [manual]" should not become part of the link.
        """
        passage, at, is_after = self._passage, edit.start, edit.start == match.end
        edge = passage.leaf_at(at - 1 if is_after else at)
        inside = (n for n in passage.leaves_in(match.start, match.end) if n.block is edge.block)
        plain = min(inside, key=lambda leaf: len(leaf.formatting))
        holder, depth = plain.lineage[-1], len(plain.lineage)
        is_apart = edit.words[0 if is_after else -1].isspace()
        is_plainer = len(plain.formatting) < len(edge.formatting)
        if not (is_apart and is_plainer and any(each is holder for each in edge.lineage)):
            return False
        outer = edge.lineage[depth] if depth < len(edge.lineage) else None
        beyond = at if is_after else at - 1
        if 0 <= beyond < len(passage.text) and (other := passage.leaf_at(beyond)):
            same_element = any(each is outer for each in other.lineage)
            same_marks = other.block is edge.block and other.run.marks == edge.run.marks
            if same_element or (outer is None and same_marks):
                return False
        place = edge.place if outer is None else self._places(holder)[outer.id]
        self._edits_near(plain)
        like = plain.run if plain.run.type == TEXT else None
        runs = new_runs(self._draft, edit.words, self._entities, like)
        self._beside[holder.id, place + 1 if is_after else place] += runs
        return True

    def _places(self, holder: Node) -> dict[str, int]:
        if holder.id not in self._known_places:
            self._known_places[holder.id] = {n.id: at for at, n in enumerate(holder.children)}
        return self._known_places[holder.id]

    def _edits_near(self, leaf: Leaf) -> dict[int, list[TextEdit]]:
        holder = leaf.lineage[-1]
        if holder.id not in self._edits:
            self.holders.append(holder)
        self._on_the_way.update(node.id for node in leaf.lineage)
        return self._edits[holder.id]

    def apply(self) -> None:
        if self._edits:
            root, places = self._passage.root, self._passage.places
            self._draft.replace_range(root.id, places, self._changed(root, places))

    def _with_host(self, edit: TextEdit, match: WordMatch) -> tuple[TextEdit, Leaf]:
        """Narrow an edit to what differs, and pick the least formatted run to take its words."""
        passage, (start, end, words) = self._passage, edit
        old, covered = passage.text[start:end], passage.leaves_in(start, end)
        if not covered:
            sides = [at for at in (start - 1, start) if match.start <= at < match.end]
            return edit, min(map(passage.leaf_at, sides), key=lambda leaf: len(leaf.formatting))
        # Within one word or one run, the letters that stay keep their spelling and formatting.
        plain = all(leaf.run.type == TEXT for leaf in covered) and "&" not in words
        if plain and (len(covered) == 1 or len(tokens(old)) == 1 == len(tokens(words))):
            olds, news = letters(old), letters(words)
            head, tail = shared_ends(olds, news)
            start += len("".join(olds[:head]))
            end = start + len("".join(olds[head : len(olds) - tail]))
            edit = TextEdit(start, end, "".join(news[head : len(news) - tail]))
            covered = passage.leaves_in(start, end) or [
                passage.leaf_at(start - 1 if head else start)
            ]

        def rank(leaf: Leaf) -> tuple[bool, int, int]:
            share = passage.text[max(start, leaf.start) : min(end, leaf.end)]
            # A comment is about its words, so it passes to those that take their place.
            comments = sum("comment" in each.type.lower() for each in leaf.formatting)
            return share.isspace(), len(leaf.formatting) - comments, -comments

        return edit, min(covered, key=rank)

    def _changed(self, node: Node, places: range) -> list[Node]:
        """Give what the children at these places become."""
        edits = self._edits.get(node.id, {})
        children: list[Node] = []
        for place in places:
            child = node.children[place]
            children += self._beside.get((node.id, place), ())
            if place in edits:
                children += self._runs(child, edits[place])
            elif child.id not in self._on_the_way:
                children.append(child)
            else:
                inside = self._changed(child, range(len(child.children)))
                if inside or child.id not in self._formatting:
                    children.append(child.with_children(tuple(inside)))
        return [*children, *self._beside.get((node.id, places.stop), ())]

    def _runs(self, run: Node, edits: list[TextEdit]) -> Iterator[Node]:
        length, like = len(run.text or ""), run if run.type == TEXT else None
        cuts = sorted({0, length, *(at for edit in edits for at in (edit.start, edit.end))})
        slices = self._draft.format.split_run(run, cuts) if len(cuts) > 2 else [run]
        kept = dict(zip(cuts, slices, strict=False))
        words: dict[int, str] = defaultdict(str)
        for start, end, new in edits:
            words[start] += new
            if start < end:
                del kept[start]
        for at in cuts:
            yield from new_runs(self._draft, words[at], self._entities, like)
            if at in kept:
                yield kept[at]

    def _crossing(self, edit: TextEdit, what: str) -> Refusal:
        old = quote(self._passage.text[edit.start : edit.end])
        return Refusal(
            "crosses-markup",
            f"The change to {old} would cut across {what}.",
            node_id=self._passage.root.id,
            hint="Change each side with an operation of its own, or use replace-node.",
        )


def _types(leaves: list[Leaf]) -> set[str]:
    return {each.type for leaf in leaves for each in leaf.formatting}


def _named(types: set[str]) -> str:
    return listing(map(quote, sorted(types)), "and")


def _spaced(text: str) -> str:
    """Give a text's words and signs with one space between each two, without letter case."""
    return " ".join(_key(token) for token in tokens(text) if not token.isspace())
