"""Turns a change to the text of a view into the operations by id that make it.

The smallest run of sibling blocks that the change touches is read again as markup. If that is not
whole, as with an unclosed tag, its parent is tried, and at the root the change is refused. So
nothing outside the quote can be taken in. What reads as before is then set aside, and the rest
becomes an `insert`, a `remove` or a `replace-node`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from barkup.document.issues import Refusal
from barkup.document.nodes import ENTITY, Node, text_of
from barkup.notation.quoted import Part, ViewWriter, escaped, view_attributes
from barkup.notation.reader import MarkupReader, Tag
from barkup.patch.draft import Draft
from barkup.patch.operations.base import Operation
from barkup.patch.operations.structure import Insert, Remove, ReplaceNode
from barkup.patch.operations.text import ReplaceText
from barkup.patch.quoting.counterparts import Counterparts, as_shown, as_written, text_in
from barkup.patch.quoting.matching import Replacement
from barkup.patch.rewriting.content import AS_SHOWN, UNCHANGED
from barkup.patch.rewriting.translation import Translator
from barkup.text.wording import quote, shared_start

_BLANK_LINE = re.compile(r"\S[ \t]*+\n[ \t]*+\n\s*+\S")
_NOT_WORDS = re.compile(r"[<>&\r\n]")


class _Run(NamedTuple):
    """The blocks of a parent from `first` to `last`, and the edits that touch them.

    `first` is -1 for an edit before all blocks, and `last` is their number for one after them.
    """

    first: int
    last: int
    edits: list[Replacement]


class _Reader(MarkupReader):
    def failure(self, fault: str, at: int, hint: str) -> Refusal:
        near = quote(self._markup[at : at + 40].partition("\n")[0])
        return Refusal("bad-markup", f"After this edit, {fault}, at {near}.", hint=hint)


class ViewEditor:
    """Works out the operations for edits to one version of a view."""

    def __init__(self, view: ViewWriter, root: Part, draft: Draft) -> None:
        self._view, self._root, self._draft = view, root, draft
        self._translator = Translator(view.names, draft)

    def operations(self, edits: Sequence[Replacement]) -> list[Operation]:
        root = self._root
        edits = [each for each in edits if root.text[each.start : each.end] != each.text]
        if not edits:
            return []
        if not root.head or _is_among_blocks(root, 0, edits):
            return self._inside(root, 0, edits)
        markup = self._edited(0, len(root.text), edits)
        return [self._replacement([root], self._blocks(markup), markup)]

    def _inside(self, parent: Part, start: int, edits: list[Replacement]) -> list[Operation]:
        """Give the operations for edits among the blocks of a part that stands at `start`."""
        ends = parent.block_ends(start, edits[-1].end)
        runs: list[_Run] = []
        for edit in edits:
            first, last = _touched(parent, ends, edit)
            if runs and first <= runs[-1].last:
                runs[-1].edits.append(edit)
                runs[-1] = runs[-1]._replace(last=last)
            else:
                runs.append(_Run(first, last, [edit]))
        try:
            # An insert names a neighbour that it quotes, so no run's operations disturb another's.
            return [step for run in runs for step in self._for_run(parent, ends, run)]
        except Refusal:
            if len(runs) == 1:
                raise
        # One edit may close the tag that another opens.
        return self._for_run(parent, ends, _Run(runs[0].first, runs[-1].last, edits))

    def _for_run(self, parent: Part, ends: list[int], run: _Run) -> list[Operation]:
        blocks = parent.blocks
        olds = blocks[max(run.first, 0) : run.last + 1]
        start, end = ends[0], ends[-1] + len(parent.closing)
        opening = closing = ""
        if run.first >= 0:
            start = ends[run.first + 1] - len(olds[0].text)
            opening = f"<{olds[0].within}>" if olds[0].within else ""
        if run.last < len(blocks):
            end = ends[run.last + 1]
            closing = f"</{olds[-1].within}>" if olds[-1].within else ""
        if run.first == run.last and _is_among_blocks(olds[0], start, run.edits):
            try:
                return self._inside(olds[0], start, run.edits)
            except Refusal:
                pass  # The edit may end this block and begin another.
        if run.first == run.last and (step := self._in_one_run(olds[0], start, run.edits)):
            return [step]
        markup = opening + self._edited(start, end, run.edits) + closing
        # Of two blocks that look alike, the one that stays is the one that was not quoted.
        spares_first = run.first >= 0 and ends[run.first + 1] <= run.edits[0].start
        spares_last = bool(olds) and run.edits[-1].end <= end - len(olds[-1].text)
        from_start = spares_first or not spares_last
        news = self._blocks(markup)
        if not _BLANK_LINE.search(self._root.text, start, end) and any(map(_has_blank_line, news)):
            message = "A blank line does not begin a new block, and is stored in the words."
            hint = "End the block with its tag, and begin another."
            self._draft.warn("blank-line", message, (olds[0] if olds else parent).node.id, hint)
        return self._narrowed(parent, olds, news, markup, from_start)

    def _in_one_run(self, block: Part, start: int, edits: list[Replacement]) -> Operation | None:
        """Give a `replace-text` for an edit to the words of one run, which is most edits.

        It costs less than reading the block again, and merges with typing elsewhere in it.
        """
        if len(edits) > 1 or edits[0].end > start + len(block.text):
            return None
        old, new = self._root.text[edits[0].start : edits[0].end], edits[0].text
        opening, closing = f"{block.head.partition('>')[0]}>", block.tail
        if all(each.startswith(opening) and each.endswith(closing) for each in (old, new)):
            old, new = (each.removeprefix(opening).removesuffix(closing) for each in (old, new))
        is_plain = old.strip() and new.strip() and not _NOT_WORDS.search(old + new)
        if not is_plain or block.blocks or not _is_once(old, block.text):
            return None
        node = (block.paragraph or block).node
        if _is_once(old, text_of(node)) and any(old in (n.text or "") for n in node.children):
            return ReplaceText.of({"id": node.id, "find": old, "with": new})
        return None

    def _edited(self, start: int, end: int, edits: Iterable[Replacement]) -> str:
        text, pieces = self._root.text, []
        for edit in edits:
            pieces += [text[start : edit.start], edit.text]
            start = edit.end
        return "".join([*pieces, text[start:end]])

    def _blocks(self, markup: str) -> list[Tag]:
        """Read markup that must be whole blocks, and nothing else."""
        entities, raw = self._view.entities, self._view.declared.raw_types
        content = self._translator.translated(_Reader(markup, entities.__contains__, raw).read())
        if stray := next(filter(self._translator.is_inline, content), None):
            words = quote(text_in(stray).strip() or markup.strip())
            hint = "Put it between the tags of a block, as the document does."
            raise Refusal("unexpected-text", f"{words} would stand outside any block.", hint=hint)
        return [each for each in content if isinstance(each, Tag)]

    def _narrowed(
        self, parent: Part, olds: Sequence[Part], news: list[Tag], markup: str, from_start: bool
    ) -> list[Operation]:
        """Give the operation for the blocks that differ, or for those inside them that do."""
        old_keys, new_keys = list(map(as_shown, olds)), [as_written(n, markup) for n in news]
        most = min(len(olds), len(news))
        leading = shared_start(old_keys, new_keys)
        trailing = shared_start(old_keys[::-1], new_keys[::-1])
        if from_start:
            trailing = min(trailing, most - leading)
        else:
            leading = min(leading, most - trailing)
        gone, come = olds[leading : len(olds) - trailing], news[leading : len(news) - trailing]
        if not come:
            return [Remove.of(_ids(gone))] if gone else []
        if not gone:
            content = {"content": self._markup(come, {}, {})}
            if leading:
                return [Insert.of(content | {"after": olds[leading - 1].node.id})]
            place = {"before": olds[0].node.id} if olds else {"parentId": parent.node.id}
            return [Insert.of(content | place)]
        if len(gone) == len(come) == 1 and (inner := self._same_holder(gone[0], come[0], markup)):
            return self._narrowed(gone[0], gone[0].blocks, inner, markup, from_start=True)
        return [self._replacement(gone, come, markup)]

    def _same_holder(self, old: Part, new: Tag, markup: str) -> list[Tag]:
        """Give the blocks in a tag, if it opens as the old part did and has nothing but blocks."""
        is_same = new.end and new.within == old.within and markup.startswith(old.head, new.start)
        if not (old.blocks and is_same) or old.has_words:
            return []
        return [] if any(map(self._translator.is_inline, new.children)) else new.tags

    def _replacement(self, olds: Sequence[Part], news: list[Tag], markup: str) -> Operation:
        known = Counterparts(olds, news, markup, self._translator, self._draft)
        return ReplaceNode.of(_ids(olds) | {"with": self._markup(news, known.same, known.changed)})

    def _markup(self, tags: list[Tag], same: dict[Tag, Part], changed: dict[Tag, Part]) -> str:
        """Write tags for an operation, with the ids of the old nodes that they are known to be."""

        def written(item: Tag | Node) -> str:
            if isinstance(item, Node):
                return (item.text or "") if item.type == ENTITY else escaped(item.text or "")
            if item in same:
                node = same[item].node
                return f"<{UNCHANGED}{view_attributes({'id': node.id})}/>"
            values = {key: self._view.in_full(text) for key, text in item.attributes.items()}
            if item in changed:
                values.setdefault("id", changed[item].node.id)
            name = item.html_name.tag if item.html_name else item.name
            inside = "".join(map(written, item.children))
            element = f"<{name}{view_attributes(values)}>{inside}</{name}>"
            return f"<{item.within}>{element}</{item.within}>" if item.within else element

        return f"<{AS_SHOWN}>{''.join(map(written, tags))}</{AS_SHOWN}>"


def blocks_near(root: Part, edits: Sequence[Replacement]) -> range:
    """Give the places of the root's blocks outside which some edits change nothing."""
    ends = root.block_ends(0, edits[-1].end)
    first, last = _touched(root, ends, edits[0]._replace(end=edits[-1].end))
    return range(max(first, 0), last + 1)


def _is_among_blocks(part: Part, start: int, edits: Sequence[Replacement]) -> bool:
    """Tell whether edits leave alone the tags and own words of a part that stands at `start`."""
    first, last = start + len(part.head), start + len(part.text) - len(part.tail)
    return bool(part.blocks) and first <= edits[0].start and edits[-1].end <= last


def _has_blank_line(tag: Tag) -> bool:
    """Tell whether words have a blank line among them, anywhere but in code."""
    if tag.html_name is None or tag.html_name.tag == "pre":
        return False
    runs = [each.text or "" for each in tag.children if isinstance(each, Node)]
    return any(map(_BLANK_LINE.search, runs)) or any(map(_has_blank_line, tag.tags))


def _is_once(words: str, text: str) -> bool:
    return text.find(words) == text.rfind(words) >= 0


def _touched(parent: Part, ends: list[int], edit: Replacement) -> tuple[int, int]:
    """Give the first and last block that an edit touches. Between two, it touches them both."""
    blocks = parent.blocks
    if not blocks:
        return -1, 0
    first = min(bisect_right(ends, edit.start) - 1, len(blocks))
    if first == len(blocks) or edit.start < ends[first + 1] - len(blocks[first].text):
        first -= 1
    return first, max(bisect_left(ends, edit.end) - 1, first, 0)


def _ids(parts: Sequence[Part]) -> dict[str, str]:
    first, last = parts[0].node.id, parts[-1].node.id
    return {"id": first} if first == last else {"id": first, "through": last}
