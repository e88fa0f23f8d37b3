"""Keeps an operation by id from respelling or cutting what other tools add to Markdown.

Math, wiki links, admonitions and template tags are plain words to the parser. `Watch` notes the
words of the edited blocks as the patch gave them, and then compares them with what was written.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from barkup.document.document import Document
from barkup.document.effects import Added, Outcome, Removed, TextChanged
from barkup.document.nodes import TEXT, Node, walk
from barkup.formats import foreign
from barkup.formats.foreign import GAP, Kind, Wording, enclosed
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.file import is_mdx
from barkup.formats.markdown.source import NEWLINE, spelling, written
from barkup.formats.markdown.writing.literals import is_indented
from barkup.text.sequences import differing

if TYPE_CHECKING:
    from barkup.patch.draft import Draft

_MATH = "|".join(
    [
        # A blank line may have parted the two ends of a display.
        rf"\$\$(?:(?!\$\$)[^{GAP}])++(?:\$\$)?|(?<![^{GAP}])[^${GAP}]++(?<=\n)\$\$(?![^{GAP}])",
        rf"(?<![\\$\w])\$(?![\s$])[^${GAP}]++(?<![\s\\])\$(?!\w)",
        enclosed(r"(?<!\\)\\\(", r"\\\)"),
        enclosed(r"^\\\[", r"\\\]$"),
        enclosed(r"\\begin\{", r"\\end\{"),
    ]
)
_ADMONITION = re.compile(r"""(?m)^(?:(?:!!!|\?\?\?\+?) +[\w"]+|===\+? +")""")
_ADDRESS = rf"\b(?:https?://|www\.)[^\s<{GAP}]*[^\s<{GAP}*_~.,:;!?)\"'\\]"
_KINDS = (
    foreign.TEMPLATE_TAG,
    Kind("math", re.compile(_MATH, re.MULTILINE), re.compile(r"\$(?!\d)")),
    Kind("wiki link", re.compile(r"(?<!\\)\[\[[^\[\]\n]++\]\]"), re.compile(r"\[\[|\]\]")),
    Kind("address", re.compile(_ADDRESS)),
    Kind("task box", re.compile(r"(?m)^\[[^\w\s\[\]]\](?= )")),
    Kind("directive", re.compile(r"(?m)^:{3,}.*+|(?<![\w\\]):{1,2}\w+\[[^\[\]\n]*+\]")),
    Kind("anchor", re.compile(r"(?m)\{ ?#[^{}\n]++\}$|(?<= )\^[\w-]++$"), is_label=True),
    Kind("list of attributes", re.compile(r"\{(?::| ?\.\w)[^{}\n]*+\}"), is_label=True),
    Kind("alert", re.compile(r"(?m)^\[![\w-]++\][+-]?(?!\S)"), is_label=True),
    Kind("admonition", _ADMONITION, is_label=True),
)
_IN_MDX = (
    Kind("statement", re.compile(r"(?m)^(?:import|export) .*")),
    Kind("expression", re.compile(r"(?<!\\)\{(?!/\*)[^{}]*+\}")),
    Kind("component", re.compile(r"(?<!\\)</?[A-Z][^<>]*+>")),
)
_HAS_LAYOUT = re.compile(_ADMONITION.pattern + r"|^(?::::|\{\{[<%]|\{%)")
"""Matches a line after which the indentation of a paragraph may mean something."""
_SENT_AS_WORDS = re.compile(
    foreign.MARKDOWN_SIGNS.pattern
    + r"""| `[^`\n]++` | ~~[^\s~][^~\n]*+~~ | (?<![\w*])\*\w[^*\n]*+(?<!\s)\*(?![\w*])
    | (?<![\w\]]) \[ [^\[\]\n]++ \] \( [^\s()]++ \)
    | ^(?: [-*+>\#] | 1\. )[ ]\S.* | ^\|?[ ]*:?-{3,}:?[ ]*\|"""
)
_CLOSING_LINE = re.compile(r":::+\s*\Z|\{%-?\s*end|\{\{[<%]\s*/")
_LINE_START = re.compile(r"[ \t]*(?:\r\n?|\n)[ \t>]*")


def blocks_with_words(document: Document, ids: Iterable[str]) -> list[Node]:
    """List the blocks that hold these nodes, or are these nodes, and that have words."""
    blocks: dict[str, Node] = {}
    for node_id in sorted(ids):
        if node_id in document:
            block = next(each for each in document.lineage(node_id) if not kinds.is_inline(each))
            blocks[block.id] = block
    return [block for block in blocks.values() if _words_of(block)]


def _words_of(block: Node) -> Sequence[Node]:
    return () if block.type in kinds.LITERAL else list(filter(kinds.is_inline, block.children))


def scanned(block: Node, *, as_source: bool) -> str:
    """Write a block's words, with a gap for code and for each end of a link."""
    text = _LINE_START.sub("\n", _scanned(_words_of(block), as_source)).strip()
    # The words of a heading or a cell do not start their line.
    return GAP + text if block.type in kinds.HEADINGS | kinds.CELLS else text


def _scanned(nodes: Iterable[Node], as_source: bool) -> str:
    parts = []
    for node in nodes:
        source = spelling(node)
        if node.type == TEXT:
            parts.append(written([node]) if as_source else node.text or "")
        elif node.type == kinds.RAW_TAG:
            parts.append(str(node.attributes.get("markup", "")))
        elif node.type == "br":
            parts.append(source.open if as_source and "<" not in source.open else "\n")
        elif node.type in kinds.EMPHASIS:
            inside = _scanned(node.children, as_source)
            parts.append(source.open + inside + source.close if as_source else inside)
        elif node.type == "code" or source.open == "<":
            parts.append(GAP)
        else:
            parts.append(GAP + _scanned(node.children, as_source) + GAP)
    return "".join(parts)


def _joined(blocks: Iterable[Node], *, as_source: bool) -> str:
    texts = (scanned(block, as_source=as_source) for block in blocks)
    return "".join(f"{GAP}\n{text}\n" for text in texts) + GAP


def _wording(blocks: Sequence[Node]) -> Wording:
    return Wording(_joined(blocks, as_source=True), _joined(blocks, as_source=False))


class Watch:
    """Compares the words that a patch gave with what the writer made of them."""

    def __init__(self, draft: "Draft") -> None:
        """Note the edited blocks. The draft must not have been tidied yet."""
        outcome = draft.outcome()
        self._from_model = draft.from_model
        self._kinds = (*_KINDS, *_IN_MDX) if is_mdx(outcome.before) else _KINDS
        self._given = blocks_with_words(outcome.after, outcome.touched)
        self._words = _joined(self._given, as_source=False)
        self._removed = _removed_outright(outcome)
        copies = (each.node for each in outcome.effects if isinstance(each, Added))
        self._copied = [n for copy in copies if copy.id in draft.copies for n in walk(copy)]
        self._node_id = self._given[0].id if self._given else outcome.after.root.id

    def check(self, outcome: Outcome) -> None:
        """Raise a `Refusal` if the written draft has respelled or cut any foreign syntax."""
        before, after, node_id = outcome.before, outcome.after, self._node_id
        ids = {*outcome.touched, *(block.id for block in self._given)}
        olds, news = blocks_with_words(before, ids), blocks_with_words(after, ids)
        old = _wording([*olds, *(node for node in self._copied if not kinds.is_inline(node))])
        new = Wording(_joined(news, as_source=True), self._words)
        foreign.check_spelling(self._kinds, old, new, node_id, from_model=self._from_model)
        reworded = _wording([block for block in olds if block.id not in self._removed])
        foreign.check_kept(self._kinds, reworded, new, node_id)
        for block in self._given:
            _check_layout(before.find(block.id), block, after.find(block.id))
        for was, now in outcome.versions():
            _check_addresses(was, now)
            if was and now:
                _check_admonitions(was, now, after)
                _check_list_end(was, now)
        if self._from_model:
            plain = (self._without_pieces(words) for words in (old.words, new.words))
            foreign.check_no_markdown(_SENT_AS_WORDS, next(plain), next(plain), node_id)

    def _without_pieces(self, words: str) -> str:
        for kind in self._kinds:
            words = kind.piece.sub("/", words)
        return words


def _removed_outright(outcome: Outcome) -> set[str]:
    """Find the nodes that were removed by an operation that wrote nothing in their place."""
    writers = {each.op_index for each in outcome.effects if isinstance(each, Added | TextChanged)}
    removals = (each for each in outcome.effects if isinstance(each, Removed))
    return {
        node.id for each in removals if each.op_index not in writers for node in walk(each.node)
    }


def _check_layout(old: Node | None, given: Node, new: Node | None) -> None:
    """Refuse to lose indentation in an admonition or a shortcode, where it has a meaning."""
    if not _HAS_LAYOUT.search(scanned(given, as_source=False)):
        return
    runs = [run.text or "" for run in given.children if run.type == TEXT and run.source is None]
    had = _indents(old) if old else set()
    is_flattened = new is not None and had - {0} and not (set() < _indents(new) <= had)
    if is_flattened or re.search(r"\n[ \t]+\S", "".join(runs)):
        raise foreign.refusal("would lose the indentation of a line", given.id)


def _indents(block: Node) -> set[int]:
    """Measure how far the later lines of a block's words are indented, beyond its prefix."""
    words = _words_of(block)
    prefix = max((len(run.source.prefix) for run in words if run.type == TEXT), default=0)
    lines = NEWLINE.split(written(words))[1:]
    return {max(len(line) - len(line.lstrip(" \t>")) - prefix, 0) for line in lines}


def _check_addresses(old: Node | None, new: Node | None) -> None:
    """Refuse to escape a template tag in the address or title of a link."""
    if new is None or (old and old.attributes == new.attributes):
        return
    source = spelling(new)
    for value in new.attributes.values():
        for tag in foreign.TEMPLATE_TAG.piece.findall(value):
            if tag not in source.open + source.close and not source.label:
                raise foreign.refusal(f"would respell the template tag {tag}", new.id)


def _check_list_end(old: Node, new: Node) -> None:
    """Refuse an item after a closing line such as `:::`, which the parser takes for the list's."""
    if old.type in kinds.LISTS and new.children[-1].id != old.children[-1].id:
        last_line = written(old.children[-1:]).rpartition("\n")[2]
        if _CLOSING_LINE.match(last_line) and old.children[-1].id in [n.id for n in new.children]:
            raise foreign.refusal("would put an item outside the box that holds its list", new.id)


def _check_admonitions(old: Node, new: Node, after: Document) -> None:
    """Refuse to part an admonition from its indented body, which the parser takes for code."""
    start, old_end, _ = differing(old.children, new.children)
    for head, body in pairwise(old.children[max(start - 1, 0) : old_end + 1]):
        if not (is_indented(body) and _ADMONITION.search(scanned(head, as_source=False))):
            continue
        if (parent := after.parent(body.id) if body.id in after else None) is not None:
            pairs = pairwise(child.id for child in parent.children)
            if (head.id, body.id) not in pairs or not is_indented(after.node(body.id)):
                raise foreign.refusal("would part an admonition from its indented text", body.id)
