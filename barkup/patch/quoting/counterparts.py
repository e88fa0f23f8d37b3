"""Pairs the blocks of an edited view with those that the view had, by their text."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from barkup.document.html_names import LEFT_OUT
from barkup.document.nodes import Node, text_of
from barkup.notation.quoted import Part
from barkup.notation.reader import Tag
from barkup.patch.draft import Draft
from barkup.patch.rewriting.translation import Translator
from barkup.text.sequences import gaps, matching


class Counterparts:
    """Says which new blocks are which old ones, as far as the text of the view makes it certain.

    The rest is left to `replace-node`, which goes by the words that they share.
    """

    def __init__(
        self, olds: Sequence[Part], news: list[Tag], markup: str, tags: Translator, draft: Draft
    ) -> None:
        self._markup, self._translator, self._draft = markup, tags, draft
        self.same: dict[Tag, Part] = {}
        self.changed: dict[Tag, Part] = {}
        self._taken: set[Part] = set()
        self._pair_moved(olds, news)
        self._pair_siblings(olds, news, by_place=False)

    def _pair_moved(self, olds: Sequence[Part], news: list[Tag]) -> None:
        """Pair the blocks, at any depth, whose text occurs once on each side."""
        rows = self._draft.format.row_types
        parts, tags = list(olds), list(news)
        for part in parts:  # Both lists grow as they are walked. A cell stays in its row.
            if part.node.type not in rows:
                parts += part.blocks
        for tag in tags:
            tags += tag.tags
        counts = Counter(map(as_shown, parts))
        new_counts = Counter(as_written(tag, self._markup) for tag in tags)
        unique = {as_shown(part): part for part in parts if counts[as_shown(part)] == 1}
        waiting = list(news)
        for tag in waiting:
            key = as_written(tag, self._markup)
            if key in unique and new_counts[key] == 1:
                self._pair(unique[key], tag)
            else:
                waiting += tag.tags

    def _pair_siblings(self, olds: Sequence[Part], news: Sequence[Tag], by_place: bool) -> None:
        keys: list[tuple[Callable[[Part], Hashable], Callable[[Tag], Hashable]]] = [
            (as_shown, lambda tag: as_written(tag, self._markup)),
            (lambda part: text_of(part.node) or part, lambda tag: text_in(tag) or tag),
            (_elided_type, _elided_type),
        ]
        for old_key, new_key in keys:
            for parts, tags in self._unpaired(olds, news):
                for old, new in matching(list(map(old_key, parts)), list(map(new_key, tags))):
                    self._pair(parts[old], tags[new])
        for parts, tags in self._unpaired(olds, news):
            are_rows = all(part.node.type in self._draft.format.row_types for part in parts)
            if len(parts) == len(tags) and (by_place or are_rows or len(parts) == 1):
                for part, tag in zip(parts, tags, strict=True):
                    self._pair(part, tag)
        for tag in news:
            if old_part := self.changed.get(tag):
                is_row = old_part.node.type in self._draft.format.row_types
                self._pair_siblings(old_part.children, self._blocks_in(tag, old_part), is_row)

    def _unpaired(
        self, olds: Sequence[Part], news: Sequence[Tag]
    ) -> Iterator[tuple[list[Part], list[Tag]]]:
        """Yield the old and new blocks that are still free, between each two that are paired."""
        partners = [self.same.get(tag) or self.changed.get(tag) or tag for tag in news]
        for start, end, new_start, new_end in gaps(matching(olds, partners), len(olds), len(news)):
            parts = [part for part in olds[start:end] if part not in self._taken]
            yield parts, [each for each in partners[new_start:new_end] if isinstance(each, Tag)]

    def _pair(self, old: Part, new: Tag) -> None:
        """Pair two blocks, unless one holds words where the other holds blocks."""
        is_same = as_shown(old) == as_written(new, self._markup)
        if is_same and self._taken.isdisjoint(inner := list(old.descendants())):
            self.same[new] = old
            self._taken.update(inner)
        elif old.node.type == new.name or self._has_blocks(new) == bool(old.children):
            self.changed[new] = old
        else:
            return
        self._taken.add(old)

    def _has_blocks(self, tag: Tag) -> bool:
        return bool(tag.tags) and not any(map(self._translator.is_inline, tag.children))

    def _blocks_in(self, tag: Tag, old: Part) -> list[Tag]:
        is_inline = self._translator.is_inline
        return [each for each in tag.tags if old.children and not is_inline(each)]


def as_shown(part: Part) -> Hashable:
    return part.within, part.text


def as_written(tag: Tag, markup: str) -> Hashable:
    """Give a key that equals `as_shown` of a part just when the tag is that part's very text."""
    return (tag.within, markup[tag.start : tag.end]) if tag.end else tag


def _elided_type(block: Part | Tag) -> Hashable:
    """Key a block by its type if it has a value that is left out, such as a cell's outputs."""
    if isinstance(block, Tag):
        return block.name if LEFT_OUT in block.attributes.values() else block
    return block.node.type if f'="{LEFT_OUT}"' in block.head.partition("\n")[0] else block


def text_in(item: Tag | Node) -> str:
    if isinstance(item, Node):
        return item.text or ""
    is_layout = bool(item.tags)
    texts = map(text_in, item.children)
    return "".join([text for text in texts if not (is_layout and text.isspace() and "\n" in text)])
