"""Each word that stays, in its place or in another, votes for the elements around it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from barkup.patch.rewriting.content import Element
from barkup.text.sequences import matching

Word = tuple[str, Element]
"""With the element that directly holds it."""
Pair = tuple[Element, Element]
"""An old element and a new one."""


class Vote:
    def __init__(self, olds: Sequence[Word], news: Sequence[Word]) -> None:
        spelled = [[word.casefold() for word, _ in side] for side in (olds, news)]
        kept = matching(*spelled)
        self.holders = Counter((olds[a][1], news[b][1]) for a, b in kept)
        """Of the words that stayed in order."""
        self._sizes: Counter[Element] = Counter()
        for holder, count in Counter(holder for _, holder in (*olds, *news)).items():
            self._sizes.update(dict.fromkeys(holder.lineage(), count))
        rest = [dict(enumerate(side)) for side in spelled]
        rare = list(_only_once(*rest))
        for a, b in kept:
            del rest[0][a], rest[1][b]
        moved = Counter((olds[a][1], news[b][1]) for a, b in _only_once(*rest))
        self._votes = _around(self.holders + moved)
        self._rare = _around(Counter((olds[a][1], news[b][1]) for a, b in rare))

    def ranked(self) -> list[Pair]:
        """Clear votes come in the document's order, so the first half of a split is the old one."""
        claimed = {new for old, new in self._rare if self._is_clear((old, new))}

        def rank(pair: Pair) -> tuple[int, int]:
            if not self._is_clear(pair):
                return 2, -self._votes[pair]
            # When "red car" and "blue car" change places, "car" has stayed and says nothing.
            return pair[1] in claimed and pair not in self._rare, 0

        return sorted(self._votes, key=rank)

    def origins(self) -> Iterator[Pair]:
        """Where most of the new element's words are from the old one."""
        return (pair for pair, count in self._votes.items() if 2 * count > self._sizes[pair[1]])

    def _is_clear(self, pair: Pair) -> bool:
        return 2 * self._votes[pair] >= min(self._sizes[each] for each in pair)


def _only_once(olds: dict[int, str], news: dict[int, str]) -> Iterator[tuple[int, int]]:
    """The places of each word that both sides have just once."""
    old_counts, new_counts = Counter(olds.values()), Counter(news.values())
    places = {word: at for at, word in olds.items()}
    return ((places[n], at) for at, n in news.items() if old_counts[n] == 1 == new_counts[n])


def _around(holders: Counter[Pair]) -> Counter[Pair]:
    votes: Counter[Pair] = Counter()
    for (old_holder, new_holder), count in holders.items():
        around = list(old_holder.lineage())[::-1]
        for new in reversed(list(new_holder.lineage())):
            if new.partner is None:
                votes.update({(old, new): count for old in around if old.type == new.type})
    return votes
