"""Puts new words into the runs of a passage, leaving every other character as it is spelled."""

from collections import defaultdict
from collections.abc import Iterator

from barkup import limits
from barkup.document.effects import Change
from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, TEXT, Node, text_of
from barkup.patch.draft import Draft
from barkup.patch.inline.finding import Match, find_words
from barkup.patch.inline.passage import Leaf, Passage
from barkup.patch.inline.pieces import Piece, pieces
from barkup.patch.inline.spans import new_runs
from barkup.patch.inline.strings import strings_in
from barkup.patch.size import too_large
from barkup.patch.stored_ids import stored_ids
from barkup.text.wording import listing, quote, shared_start
from barkup.text.words import letters, tokens

_UNREAD = ("script", "style")


def replace_words(
    node: Node, find: str, words: str, draft: Draft, every: bool, occurrence: int | None
) -> Change:
    """In the text of a subtree, and in the attributes that its format counts as text."""
    passage, strings = Passage(node, draft.format), list(strings_in(node, draft.format))

    def is_prose(match: Match) -> bool:
        leaves = [] if match.source else list(passage.leaves_in(match.start, match.end))
        return not any(each.type in _UNREAD for leaf in leaves for each in leaf.lineage)

    texts = [passage.text, *(each.text for each in strings)]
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
    differing, replacer = list(pieces(find, words)), _Replacer(passage, draft)
    in_strings: dict[int, list[Piece]] = defaultdict(list)
    for match in matches:
        for start, end, new in differing:
            piece = Piece(match.place(start), match.place(end), new)
            if match.source:
                in_strings[match.source - 1].append(piece)
            else:
                replacer.add(piece, (match.start, match.end))
    replacer.apply()
    changes = [strings[at].replace(edits, draft) for at, edits in in_strings.items()]
    if changes and not replacer.holders:
        return changes[0]
    only = replacer.holders[0] if len(replacer.holders) == 1 else node
    holder = only if only.id in draft else node
    return Change("", holder.id, text_of(holder), text_of(draft.subtree(holder.id)))


class _Replacer:
    def __init__(self, passage: Passage, draft: Draft) -> None:
        self._passage, self._draft = passage, draft
        self._edits: dict[str, dict[int, list[Piece]]] = defaultdict(lambda: defaultdict(list))
        """By holder and by the run's place there, pieces of that run's own text."""
        self._on_the_way: set[str] = set()
        self._formatting: set[str] = set()
        """The inline elements that go if they are left empty."""
        self._beside: dict[tuple[str, int], list[Node]] = defaultdict(list)
        """By holder and place, new runs that go before a child."""
        self._entities = [leaf.run for leaf in passage.leaves if leaf.run.type == ENTITY]
        self._known_places: dict[str, dict[str, int]] = {}
        self.holders: list[Node] = []

    def add(self, piece: Piece, match: tuple[int, int]) -> None:
        """Pieces come in order. `match` is the stretch of text that the operation named."""
        if piece.start == piece.end and piece.start in match and self._add_outside(piece, match):
            return
        piece, host = self._with_host(piece, match)
        covered = list(self._passage.leaves_in(piece.start, piece.end))
        for leaf in covered:
            cut = piece.start > leaf.start or piece.end < leaf.end
            if leaf.block is not host.block or (cut and leaf.run.type == ENTITY):
                raise self._crossing(
                    piece, "an entity" if cut and leaf.block is host.block else "a block"
                )
        for leaf, at in ((covered[0], piece.start), (covered[-1], piece.end)) if covered else ():
            # The rest of a word would keep formatting that its new letters lack.
            halves = (
                tokens(self._passage.text[at - 1 : at + 1]) if leaf.start < at < leaf.end else ""
            )
            if len(halves) == 1 and halves[0].isalnum() and _types([leaf]) != _types([host]):
                raise self._crossing(piece, "a formatted word")
        if piece.words and (lost := _types(covered) - _types([host])):
            message = f"The old words were partly {listing(map(quote, sorted(lost)), 'and')}."
            hint = "With replace-node you can say which of the new words are."
            self._draft.warn("dropped-markup", message, host.lineage[-1].id, hint)
        for leaf in covered if any(each is host for each in covered) else [host, *covered]:
            start, end = (min(max(at, leaf.start), leaf.end) - leaf.start for at in piece[:2])
            own = Piece(start, end, piece.words if leaf is host else "")
            self._edits_near(leaf)[leaf.place].append(own)
            below = next(at for at, node in enumerate(leaf.lineage) if node is leaf.block) + 1
            inline, format = leaf.lineage[below:], self._draft.format
            self._formatting.update(node.id for node in inline if not stored_ids(node, format))

    def _add_outside(self, piece: Piece, match: tuple[int, int]) -> bool:
        """Whole words before or after a partly formatted match do not join its outermost link."""
        passage, at, is_after = self._passage, piece.start, piece.start == match[1]
        edge = passage.leaf_at(at - is_after)
        inside = (leaf for leaf in passage.leaves_in(*match) if leaf.block is edge.block)
        plain = min(inside, key=lambda leaf: len(leaf.formatting))
        holder, depth = plain.lineage[-1], len(plain.lineage)
        is_apart = piece.words[0 if is_after else -1].isspace()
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
        runs = new_runs(self._draft, piece.words, self._entities, like)
        self._beside[holder.id, place + is_after] += runs
        return True

    def _places(self, holder: Node) -> dict[str, int]:
        if holder.id not in self._known_places:
            self._known_places[holder.id] = {n.id: at for at, n in enumerate(holder.children)}
        return self._known_places[holder.id]

    def _edits_near(self, leaf: Leaf) -> dict[int, list[Piece]]:
        holder = leaf.lineage[-1]
        self.holders += [holder] * (holder.id not in self._edits)
        self._on_the_way.update(node.id for node in leaf.lineage)
        return self._edits[holder.id]

    def apply(self) -> None:
        if self._edits:
            self._draft.replace(self._changed(self._passage.root))

    def _with_host(self, piece: Piece, match: tuple[int, int]) -> tuple[Piece, Leaf]:
        """The run that takes the new words: of those that could, the least formatted."""
        passage, (start, end, words) = self._passage, piece
        old, covered = passage.text[start:end], list(passage.leaves_in(start, end))
        if not covered:
            sides = [at for at in (start - 1, start) if match[0] <= at < match[1]]
            return piece, min(map(passage.leaf_at, sides), key=lambda leaf: len(leaf.formatting))
        # Within one word or one run, the letters that stay keep their spelling and formatting.
        plain = all(leaf.run.type == TEXT for leaf in covered) and "&" not in words
        if plain and (len(covered) == 1 or len(tokens(old)) == 1 == len(tokens(words))):
            olds, news = letters(old), letters(words)
            head = shared_start(olds, news)
            tail = shared_start(olds[head:][::-1], news[head:][::-1])
            start += len("".join(olds[:head]))
            end = start + len("".join(olds[head : len(olds) - tail]))
            piece = Piece(start, end, "".join(news[head : len(news) - tail]))
            covered = list(passage.leaves_in(start, end)) or [passage.leaf_at(start - bool(head))]

        def rank(leaf: Leaf) -> tuple[bool, int]:
            share = passage.text[max(start, leaf.start) : min(end, leaf.end)]
            return share.isspace(), len(leaf.formatting)

        return piece, min(covered, key=rank)

    def _changed(self, node: Node) -> Node:
        edits = self._edits.get(node.id, {})
        children: list[Node] = []
        for place, child in enumerate(node.children):
            children += self._beside.get((node.id, place), ())
            if place in edits:
                children += self._runs(child, edits[place])
            elif child.id not in self._on_the_way:
                children.append(child)
            elif (new := self._changed(child)).children or child.id not in self._formatting:
                children.append(new)
        children += self._beside.get((node.id, len(node.children)), ())
        return node.with_children(tuple(children))

    def _runs(self, run: Node, edits: list[Piece]) -> Iterator[Node]:
        length, like = len(run.text or ""), run if run.type == TEXT else None
        cuts = sorted({0, length, *(at for edit in edits for at in edit[:2])})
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

    def _crossing(self, piece: Piece, what: str) -> Refusal:
        old = quote(self._passage.text[piece.start : piece.end])
        return Refusal(
            "crosses-markup",
            f"The change to {old} would cut across {what}.",
            node_id=self._passage.root.id,
            hint="Change each side with an operation of its own, or use replace-node.",
        )


def _types(leaves: list[Leaf]) -> set[str]:
    return {each.type for leaf in leaves for each in leaf.formatting}
