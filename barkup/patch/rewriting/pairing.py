"""Decides which new element is which old one: by id, words, attributes, and last by place."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from barkup.document.format import Format
from barkup.document.handles import HANDLE
from barkup.document.issues import Refusal
from barkup.document.nodes import own_text, text_of, walk
from barkup.notation.tags import shown_attributes, shown_value
from barkup.notation.values import kebab
from barkup.patch.draft import Draft
from barkup.patch.payload import duplicate
from barkup.patch.rewriting.content import Element, unfolded
from barkup.text.sequences import matching, staying
from barkup.text.wording import quote
from barkup.text.words import tokens

_OldAndNew = tuple[Element, Element]
_ADDRESSES = {"href", "url", "src", "xlink:href", "linkend", "fields"}


class _HeldWord(NamedTuple):
    """A word, with the element that directly holds it."""

    text: str
    holder: Element


def pair(old: Element, new: Element) -> None:
    new.partner, old.partner = old, old.partner or new


def pair_by_id(old: Element, new: Element, draft: Draft) -> None:
    """Pair the new elements that name an old one by its id."""
    olds = {each.id: each for each in old.descendants() if each.id}
    named = {each.id for each in new.descendants()}
    for element in list(new.descendants()):
        if element.id is not None:
            _pair_with_named(element, olds.get(element.id), draft)
        if element.partner and element.partial and not element.whole:
            _add_omitted(element, element.partner, named)
    for element in new.descendants():
        if element.partner and element.whole:
            for inner in element.partner.descendants():
                if inner.partner is not None:
                    raise duplicate(inner.id or "")
                inner.partner = element


def _pair_with_named(new: Element, old: Element | None, draft: Draft) -> None:
    node_id, format = new.id or "", draft.format
    if old is None and node_id in draft.original and node_id not in draft:
        # An earlier operation removed it, and this one brings it back.
        node = draft.original.node(node_id)
        if not any(each.id in draft for each in walk(node)):
            (old,) = unfolded([node], format).elements
    if old is not None and old.partner is None:
        pair(old, new)
        return
    new.whole = False
    owner = next(iter(draft.owners(node_id)), node_id)
    if owner in draft and not format.may_share_id(new.type, draft.original):
        raise duplicate(node_id)
    if owner in draft and (node := draft.subtree(owner)).type == new.type:
        if format.id_scope(node, draft.original) is None:
            # Another mention of the same target.
            new.model, new.id = Element(node.type, node=node), str(node.attributes.get("id", ""))
    elif HANDLE.fullmatch(node_id):
        draft.node(node_id)


def _add_omitted(new: Element, old: Element, named: set[str | None]) -> None:
    """Put back the children that a view left out, each after the sibling that it followed."""
    if old.node and own_text(old.node).strip():
        message = f"The words of {quote(old.id)} were left out of the view, and would be lost."
        raise Refusal("bad-markup", message, node_id=old.id, hint="Replace a node inside it.")
    following: dict[str | None, list[Element]] = defaultdict(list)
    here, previous = {each.id for each in new.elements}, None
    for child in old.elements:
        if child.id not in named:
            following[previous].append(Element(child.type, child.id, whole=True))
            pair(child, following[previous][-1])
        elif child.id in here:
            previous = child.id
    children = [*following.pop(None, ())]
    for element in new.elements:
        children += [element, *following.pop(element.id, ())]
    new.adopt(children)


class Pairing:
    """Pairs the elements inside one pair. A pair that is `apart` gets its own pairing later."""

    def __init__(self, old: Element, new: Element, format: Format) -> None:
        self._old, self._new, self._format = old, new, format
        self.apart: set[Element] = set()
        """The old and new elements of the pairs that exchanged no words with the others."""
        self._set_apart(lambda element: element.letters == (element.partner or element).letters)
        self._pair_equals(marks=False)
        self._pair_agreeing(lambda element: element.inline)
        self._pair_equals(marks=True)
        self._certain = {each for each in self._inside(old) if each.partner}
        """The old elements whose partners are more than a guess."""
        mixed = self._pair_by_votes()
        self._pair_agreeing(lambda element: True)
        for element in [new, *self._inside(new)]:
            if element.partner is not None and element not in self.apart:
                self._pair_children(element.partner, element)
        self._pair_in_order(*([n for n in self._inside(side) if n.inline] for side in (old, new)))
        self._guessed = [
            n for n in self._inside(new) if n.partner and n.partner not in self._certain
        ]
        self._set_apart(lambda element: mixed.isdisjoint((element, element.partner)))

    def check_links(self) -> None:
        """Refuse a link that gives no address, if it could as well be another of the old ones."""
        for new in self._guessed:
            old = new.partner
            if not (old and old.inline and _address(old)) or new.stated.keys() & _ADDRESSES:
                continue
            block = next(each for each in old.lineage() if not each.inline or not each.parent)
            rivals = (
                n for n in block.descendants() if n.type == old.type and n not in self._certain
            )
            if len(set(map(_address, rivals)) - {None}) > 1:
                message = f"It is not certain which old link {quote(_text(new))} stands for."
                hint = "Give each link its address."
                raise Refusal("uncertain-link", message, node_id=block.id, hint=hint)

    def _inside(self, root: Element) -> Iterator[Element]:
        stack = root.elements[::-1]
        while stack:
            yield (element := stack.pop())
            if element not in self.apart:
                stack += element.elements[::-1]

    def _set_apart(self, is_apart: Callable[[Element], bool]) -> None:
        for element in self._inside(self._new):
            if element.partner and not element.is_mark and (element.whole or is_apart(element)):
                self.apart |= {element, element.partner}

    def _can_pair(self, old: Element, new: Element) -> bool:
        free = old.partner is None or old.is_mark
        return free and new.partner is None and new.id is None and old.is_mark == new.is_mark

    def _pair_equals(self, marks: bool) -> None:
        """Pair elements whose type and words occur once on each side. This finds moves."""
        old_by_key: dict[Hashable, list[Element]] = defaultdict(list)
        new_by_key: dict[Hashable, list[Element]] = defaultdict(list)
        for found, root in ((old_by_key, self._old), (new_by_key, self._new)):
            for element in self._inside(root):
                if element.letters and element.partner is None and element.is_mark == marks:
                    found[element.type, element.letters].append(element)
        for key, (new, *others) in new_by_key.items():
            olds = old_by_key.get(key, [])
            if len(olds) == 1 and not others and self._can_pair(olds[0], new):
                pair(olds[0], new)
                if not marks:
                    self.apart.update((olds[0], new))

    def _pair_agreeing(self, is_wanted: Callable[[Element], bool]) -> None:
        """Pair a new element with the only old one that has its attributes, such as an address."""
        having: dict[tuple[str, str, str], list[Element]] = defaultdict(list)
        for old in self._inside(self._old):
            for key, value in self._shown(old).items():
                having[old.type, key, value].append(old)
        for new in self._inside(self._new):
            if new.stated and new.partner is None and is_wanted(new):
                olds = min((having[new.type, *item] for item in new.stated.items()), key=len)
                if len(olds) == 1 and self._agree(olds[0], new) and self._can_pair(olds[0], new):
                    pair(olds[0], new)

    def _pair_by_votes(self) -> set[Element | None]:
        """Pair elements by the words that they share. Give the elements that gain or lose words."""
        vote = _WordVote(list(self._words(self._old)), list(self._words(self._new)))
        for old, new in vote.ranked():
            if self._can_pair(old, new):
                pair(old, new)
                if old.letters == new.letters or vote.is_certain((old, new)):
                    self._certain.add(old)
        for old, new in vote.origins():
            if new.partner is None and not new.model:
                new.model = old
        mixed: set[Element | None] = set()
        for old_holder, new_holder in vote.holders:
            partners = {each.partner for each in new_holder.lineage()}
            mixed |= partners.symmetric_difference(old_holder.lineage())
        return mixed

    def _words(self, element: Element) -> Iterator[_HeldWord]:
        for child in element.children:
            if not isinstance(child, Element):
                words = tokens(text_of(child))
                yield from (_HeldWord(word, element) for word in words if word[0].isalnum())
            elif child not in self.apart:
                yield from self._words(child)

    def _pair_children(self, old: Element, new: Element) -> None:
        """Pair the remaining children in order, between each two that kept their place."""
        olds, news = old.elements, new.elements
        partners = dict.fromkeys(each.partner for each in news if each.partner)
        stay = staying(olds, list(partners))
        gaps: dict[Element | None, tuple[list[Element], list[Element]]] = {}
        for side, elements in enumerate((olds, news)):
            previous = None
            for element in elements:
                if (kept := element.partner if side else element) in stay:
                    previous = kept
                elif element.partner is None:
                    gaps.setdefault(previous, ([], []))[side].append(element)
        for gap in gaps.values():
            self._pair_in_order(*gap)

    def _pair_in_order(self, olds: Sequence[Element], news: Sequence[Element]) -> None:
        def said(element: Element) -> Hashable:
            shown = self._shown(element) if element.node else element.stated
            return element.type, element.letters, frozenset(shown.items())

        if not olds or not news:
            return
        # Where links have been added, one that gives its own address is the likelier to be new.
        added = Counter(n.type for n in news if not n.partner)
        added -= Counter(n.type for n in olds if not n.partner)
        news = sorted(news, key=lambda new: new.inline and bool(new.stated) and new.type in added)
        keys: list[Callable[[Element], Hashable]] = [said, lambda element: element.type]
        for key in keys:
            waiting: dict[Hashable, deque[Element]] = defaultdict(deque)
            for old in olds:
                if old.partner is None:
                    waiting[key(old)].append(old)
            for new in news:
                if (alike := waiting[key(new)]) and self._can_pair(alike[0], new):
                    old = alike.popleft()
                    # A mention of someone else must not take over this one's target.
                    if "mention" not in old.type.lower() or self._agree(old, new):
                        pair(old, new)

    def _agree(self, old: Element, new: Element) -> bool:
        return new.stated.items() <= self._shown(old).items()

    def _shown(self, old: Element) -> dict[str, str]:
        if (node := old.node) is None:
            return {}
        name = {} if node.name is None else {"data-name": node.name}
        if self._format.has_text:
            return name | shown_attributes(node, self._format)
        return name | {f"data-{kebab(key)}": shown_value(n) for key, n in node.attributes.items()}


def _address(old: Element) -> str | None:
    attributes = old.node.attributes if old.node else {}
    return next((shown_value(attributes[key]) for key in attributes if key in _ADDRESSES), None)


def _text(element: Element) -> str:
    return "".join([_text(n) if isinstance(n, Element) else text_of(n) for n in element.children])


class _WordVote:
    """A vote on which elements to pair, in which each shared word votes for those around it."""

    def __init__(self, olds: Sequence[_HeldWord], news: Sequence[_HeldWord]) -> None:
        def holders(places: Iterable[tuple[int, int]]) -> Counter[_OldAndNew]:
            return Counter((olds[old].holder, news[new].holder) for old, new in places)

        old_words, new_words = ([word.text.casefold() for word in side] for side in (olds, news))
        kept = matching(old_words, new_words)
        self.holders = holders(kept)
        """For an old and a new holder, how many words went from one to the other in order."""
        self._sizes: Counter[Element] = Counter()
        for holder, count in Counter(word.holder for word in (*olds, *news)).items():
            self._sizes.update(dict.fromkeys(holder.lineage(), count))
        old_rest, new_rest = dict(enumerate(old_words)), dict(enumerate(new_words))
        self._rare = _around(holders(_only_once(old_rest, new_rest)))
        for old, new in kept:
            del old_rest[old], new_rest[new]
        moved = holders(_only_once(old_rest, new_rest))
        self._votes = _around(self.holders + moved)

    def ranked(self) -> list[_OldAndNew]:
        """List the pairs that got votes, best first.

        Clear winners come in document order, so the first half of a split element is the old one.
        """
        claimed = {new for old, new in self._rare if self._is_clear((old, new))}

        def rank(pair: _OldAndNew) -> tuple[int, int]:
            if not self._is_clear(pair):
                return 2, -self._votes[pair]
            # When "red car" and "blue car" change places, "car" has stayed and says nothing.
            _old, new = pair
            return new in claimed and pair not in self._rare, 0

        return sorted(self._votes, key=rank)

    def origins(self) -> Iterator[_OldAndNew]:
        """Yield the pairs in which most of the new element's words come from the old one."""
        for (old, new), count in self._votes.items():
            if 2 * count > self._sizes[new]:
                yield old, new

    def is_certain(self, pair: _OldAndNew) -> bool:
        """Tell whether a pair shares many of its words, and one that occurs nowhere else."""
        return pair in self._rare and self._is_clear(pair)

    def _is_clear(self, pair: _OldAndNew) -> bool:
        return 2 * self._votes[pair] >= min(self._sizes[each] for each in pair)


def _only_once(olds: dict[int, str], news: dict[int, str]) -> Iterator[tuple[int, int]]:
    """Yield the old and new place of each word that both sides have just once."""
    old_counts, new_counts = Counter(olds.values()), Counter(news.values())
    places = {word: at for at, word in olds.items()}
    return ((places[n], at) for at, n in news.items() if old_counts[n] == 1 == new_counts[n])


def _around(holders: Counter[_OldAndNew]) -> Counter[_OldAndNew]:
    """Spread the votes of holders to the elements of equal type around them."""
    votes: Counter[_OldAndNew] = Counter()
    for (old_holder, new_holder), count in holders.items():
        around = list(old_holder.lineage())[::-1]
        for new in reversed(list(new_holder.lineage())):
            if new.partner is None:
                votes.update({(old, new): count for old in around if old.type == new.type})
    return votes
