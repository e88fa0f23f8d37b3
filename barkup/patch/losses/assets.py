"""Finds what a patch has lost that nobody could type again: links, images, notes and the like."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from barkup.document.document import Document
from barkup.document.effects import ABSENT, Outcome, Removed
from barkup.document.issues import Issue, warning
from barkup.document.nodes import Node, own_text, text_of, value_key, walk
from barkup.document.suggestions import AUTHOR_KEYS
from barkup.patch.blame import authors
from barkup.patch.inline.plain import is_code
from barkup.patch.losses.references import anchors_of
from barkup.patch.losses.writing import words_in
from barkup.text.wording import quote

COMMENT = "#comment"
_ADDRESS_KEYS = (
    *("href", "xlink:href", "url", "keyref", "conref", "conkeyref", "linkend", "src", "fileref"),
    *("ri:filename", "ri:content-title", "ri:space-key", "ri:value"),
)
_TARGET_KEYS = (
    *("id", "threadId", "commentId", "data-id", "label", "name", "text", "value"),
    *("ri:account-id", "ri:userkey", "ri:username"),
)
EDITABLE = ("link", "image", "footnote")
"""The kinds of asset whose target may be edited. A mention of someone else is a new mention."""
_IMAGES = ("img", "image", "imagedata", "graphic", "media")
_SUGGESTIONS = ("ins", "del", "insertion", "deletion", "suggestion")
_COMMENT_IN_FILE = r"(?s)<!--(.*?)(?:-->|\Z)"
_SPELLED_ADDRESS = r"(?<![\w.@-])[\w-]++[.@][\w./@-]*[^\W\d]{2}[\w/-]*+|\d[\d ()-]{6,}"
_LINK_IN_WORDS = r"\[\[[^\[\]\n]++\]\]|https?://[^\s<>\"']*[^\s<>\"'.,;:!?)]"
_LINK_IN_RAW_HTML = r"""\s(?:href|src)=["']?([^\s"'<>]+)"""


class Asset(NamedTuple):
    """A link, image, mention, comment, footnote, suggestion, stored id or other embedded thing."""

    kind: str
    target: str
    words: str
    node_id: str
    holder_id: str
    """The element among whose children the asset stands."""
    signature: Hashable = None
    """For words that are credited to someone, all that says whose they are."""

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.target

    @property
    def bearer(self) -> str:
        """The asset's words, or else its id. If this stays, the target was edited, not lost."""
        return self.words or self.node_id


class Assets:
    """The assets of the nodes that a patch has touched, before the whole patch and after it."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._had: list[Asset] = []
        self._has: list[Asset] = []
        self._has_words: dict[str, bool] = {}
        removed = _removed_outright(outcome)
        for old, new in self._versions():
            if old and old.id not in removed:
                self._had += _assets(old, outcome.before)
            if new:
                self._has += _assets(new, outcome.after)

    @cached_property
    def lost(self) -> list[Asset]:
        """The assets that the document had before the patch, and lacks after it."""
        after, verbatim = self.outcome.after, self.outcome.verbatim
        gone = [each for each in self._missing() if each.node_id not in verbatim]
        if any(each.kind == "comment" for each in gone):
            # A thread is lost only with its last anchor, which may be far from the edit.
            left = {each.key for node in after for each in _assets(node, after)}
            gone = [each for each in gone if each.kind != "comment" or each.key not in left]
        gone = [each for each in gone if each.kind != COMMENT or not self._is_in_the_file(each)]
        return [each for each in gone if each.kind != "element" or self._was_among_words(each)]

    @cached_property
    def gained(self) -> dict[str, list[Asset]]:
        """The assets that the patch has brought in, by the id of the element that holds them."""
        old = Counter(each.key for each in self._had)
        keys = Counter(each.key for each in self._has) - old
        found = defaultdict(list)
        for each in self._has:
            if each.key in keys:
                found[each.holder_id].append(each)
        return found

    def cause(self, asset: Asset) -> int | None:
        """Give the index of the operation that lost or changed an asset."""
        if asset.node_id not in self._authors and asset.node_id in self.outcome.after:
            inside = walk(self.outcome.after.node(asset.node_id))
            return next((self._authors[n.id] for n in inside if n.id in self._authors), None)
        return self._authors.get(asset.node_id)

    def warning(self, asset: Asset) -> Issue:
        kind = "comment" if asset.kind == COMMENT else asset.kind
        message = f"The edit takes away the {kind} {quote(asset.target)}."
        hint = "To keep it, repeat it in what you write, or change only the words beside it."
        return warning(self.cause(asset), "lost-content", message, asset.node_id, hint)

    def miscredited(self) -> Iterator[Issue]:
        """Warn of new words that stand inside what someone else has suggested or remarked."""
        had, has = _signed_words(self._had), _signed_words(self._has)
        for asset in self._has:
            old = had.pop(asset.signature, None)
            if old is not None and (words := " ".join(has[asset.signature] - old)):
                message = f"{quote(words)} would pass as the {asset.kind} {quote(asset.target)}."
                hint = "That is someone else's. Put your own words outside its tag."
                yield warning(self.cause(asset), "lost-content", message, asset.node_id, hint)

    def misleading(self) -> Iterator[Issue]:
        """Warn of a link whose words spelled its address, and now spell another one."""
        spelled = {
            (each.holder_id, each.key) for each in self._had if any(_spelled_addresses(each))
        }
        old_words = {each.words for each in self._had}
        for link in self._has:
            is_changed = (link.holder_id, link.key) in spelled and link.words not in old_words
            if is_changed and not all(_spelled_addresses(link)):
                message = f"The link {quote(link.words)} would still lead to {quote(link.target)}."
                hint = "Change its address too, with set-attribute or replace."
                yield warning(self.cause(link), "uncertain-link", message, link.node_id, hint)

    @cached_property
    def _authors(self) -> dict[str, int]:
        return authors(self.outcome)

    def _versions(self) -> Iterator[tuple[Node | None, Node | None]]:
        """Yield the touched nodes, and the suggestions around them, whose words change too."""
        before, after, touched = self.outcome.before, self.outcome.after, self.outcome.touched
        around: set[str] = set()
        for old, new in self.outcome.versions():
            yield old, new
            if old and new:
                lineage = after.lineage(new.id)
                around.update(each.id for each in lineage if _is_signed(each))
        yield from ((before.find(each), after.find(each)) for each in sorted(around - touched))

    def _missing(self) -> Iterator[Asset]:
        spare = Counter(each.key for each in self._has)
        gained = (each for assets in self.gained.values() for each in assets)
        changed = Counter((each.kind, each.bearer) for each in gained if each.kind in EDITABLE)
        lengths: Counter[tuple[str, str]] = Counter()
        for sign, side in ((-1, self._had), (1, self._has)):
            for each in side:
                lengths[each.key] += sign * len("".join(each.bearer.split()))
        had, has = _signed_words(self._had), _signed_words(self._has)
        for asset in self._had:
            if asset.signature:
                if had.pop(asset.signature, Counter()) - has.get(asset.signature, Counter()):
                    yield asset
            elif spare[asset.key]:
                spare[asset.key] -= 1
            elif changed[asset.kind, asset.bearer]:
                changed[asset.kind, asset.bearer] -= 1
            # Two links to one address that have become one still cover all their words.
            elif asset.kind != "link" or asset.key not in spare or lengths[asset.key] < 0:
                yield asset

    def _is_in_the_file(self, comment: Asset) -> bool:
        """Tell whether a comment has only left the tree, as one at the start of a page does."""
        if comment.holder_id not in self.outcome.after or self.outcome.after.format.is_binary:
            return False
        before, after = self._comments_in_files
        return after[comment.target] >= before[comment.target] > 0

    @cached_property
    def _comments_in_files(self) -> list[Counter[str]]:
        versions = self.outcome.before, self.outcome.after
        found = (re.findall(_COMMENT_IN_FILE, each.format.file_text(each)) for each in versions)
        return [Counter(map(str.strip, comments)) for comments in found]

    def _was_among_words(self, asset: Asset) -> bool:
        """Tell whether an empty element that has gone was part of a line, as an emoji is."""
        holder_id = asset.holder_id
        if holder_id not in self._has_words:
            children = self.outcome.before.node(holder_id).children
            self._has_words[holder_id] = any(text_of(n).strip() for n in children if not n.id)
        return self._has_words[holder_id] and asset.node_id not in self.outcome.after


def words_around(holder: Node) -> list[str]:
    """List an element's own words, without those that are a link."""
    runs = (run for run in holder.children if not run.id)
    return words_in("".join(text_of(n) for n in runs if not any(map(_kind_and_target, n.marks))))


def _removed_outright(outcome: Outcome) -> set[str]:
    """Find the nodes that were removed outright. Where all nodes have ids, those are no loss."""
    if not outcome.after.format.saves_ids:
        return set()
    removals = {each.op_index for each in outcome.changes if each.after is ABSENT}
    effects = (n for n in outcome.effects if isinstance(n, Removed) and n.op_index in removals)
    return {node.id for effect in effects for node in walk(effect.node)}


def _assets(node: Node, document: Document) -> Iterator[Asset]:
    format, holder_id = document.format, document.index.parents.get(node.id) or node.id
    found = _kind_and_target(node)
    # A definition in Markdown only lends its address to links, which are assets themselves.
    if found and node.type != "definition":
        yield Asset(*found, text_of(node), node.id, holder_id, _signature(node))
    names = anchors_of(node, format) if not found or found[0] in EDITABLE else ()
    yield from (Asset("id", name, "", node.id, holder_id) for name in sorted(names))
    is_empty = format.has_text and not (found or names or node.children)
    if is_empty and node.attributes and not re.search("(?i)^br$|break|^tab$", node.type):
        yield Asset("element", node.type, "", node.id, holder_id)
    if format.name == "markdown":
        for address in _links_in_markdown(node, document):
            yield Asset("link", address, "", node.id, node.id)
    marked: dict[tuple[str, str, Hashable], str] = {}
    for child in node.children:
        if child.type == COMMENT:
            yield Asset(COMMENT, (child.text or "").strip(), "", node.id, node.id)
        for mark in child.marks:
            if found := _kind_and_target(mark):
                key = (*found, _signature(mark))
                marked[key] = marked.get(key, "") + text_of(child)
    for (kind, target, signature), words in marked.items():
        yield Asset(kind, target, words, node.id, node.id, signature)


def _kind_and_target(node: Node) -> tuple[str, str] | None:
    name, attributes = node.type.lower().rpartition(":")[2], node.attributes

    def first(keys: tuple[str, ...]) -> str:
        return next((str(attributes[key]) for key in keys if attributes.get(key)), "")

    if "mention" in name or "mention" in str(attributes.get("data-type")) or node.type == "ri:user":
        return "mention", first(_TARGET_KEYS) or own_text(node)
    if name in _SUGGESTIONS or name == "draft-comment":
        author = first(AUTHOR_KEYS)
        return "suggestion", f"{node.type} by {author}" if author else node.type
    if "comment" in name or name == "annotation":
        return "comment", first(_TARGET_KEYS) or node.type
    if name == "fn" or re.fullmatch(r"(?:foot|end)note[-_]?(?:ref(?:erence)?)?", name):
        return "footnote", first(_TARGET_KEYS) or node.type
    address = first(_ADDRESS_KEYS)
    if name in _IMAGES:
        return "image", address or first(_TARGET_KEYS) or node.type
    return ("link", address) if address else None


def _is_signed(node: Node) -> bool:
    """Tell whether an element or mark says that its words are a certain person's."""
    name = node.type.lower()
    if name in ("ins", "del", "draft-comment"):
        # Without an author or a date, these are only formatting, as a struck price is.
        return any(map(node.attribute, (*AUTHOR_KEYS, "datetime")))
    return name in _SUGGESTIONS


def _signature(node: Node) -> Hashable:
    return (node.type, value_key(node.attributes)) if _is_signed(node) else None


def _signed_words(assets: list[Asset]) -> dict[Hashable, Counter[str]]:
    words: dict[Hashable, Counter[str]] = {}
    for each in assets:
        if each.signature:
            words.setdefault(each.signature, Counter()).update(words_in(each.words))
    return words


def _spelled_addresses(link: Asset) -> list[bool]:
    """Tell, for each address or phone number in a link's words, whether the link leads there."""
    found = re.findall(_SPELLED_ADDRESS, link.words) if link.kind == "link" else []
    return [_letters(each) in _letters(link.target) for each in found]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _links_in_markdown(node: Node, document: Document) -> list[str]:
    """Find the links that are only words to the parser: wiki links, bare addresses and raw HTML."""
    if node.type == "raw-html":
        return re.findall(_LINK_IN_RAW_HTML, own_text(node))
    found = re.findall(_LINK_IN_WORDS, own_text(node))
    is_literal = (
        each.type == "a" or is_code(each, document.format) for each in document.lineage(node.id)
    )
    return [] if found and any(is_literal) else found
