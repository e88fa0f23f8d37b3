"""Finds the links and references inside a document that a patch has left without a target."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from urllib.parse import unquote

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.format import Format
from barkup.document.issues import Issue, warning
from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.document.sections import level_of
from barkup.patch.blame import authors
from barkup.patch.stored_ids import LINK_KEY, REFERENCE_KEYS, stored_ids
from barkup.text.wording import quote, squeezed

_HEADING_ID = r"\{:? *#([^\s{}]+)[^{}]*\}\s*$"
_RAW_ID = r"""<[^<>]*?\s(?:id|name)=["']?([^\s"'<>]+)"""
_RAW_LINK = r"""\shref=["']?(#[^\s"'<>]+)"""
_RAW_HTML = "raw-html"


def anchors_of(node: Node, format: Format) -> set[str]:
    """Give the names that a node has been given, by which a link may point at it."""
    names = {node.saved_id or "", *stored_ids(node, format).values()}
    if node.type == "a":
        names.add(str(node.attribute("name") or ""))
    elif node.type == _RAW_HTML:
        names.update(re.findall(_RAW_ID, own_text(node)))
    elif not format.id_keys and level_of(node):
        names.update(re.findall(_HEADING_ID, own_text(node)))
    return names - {""}


def broken_links(outcome: Outcome) -> Iterator[Issue]:
    """Warn of each reference that had a target before the patch, and has lost it.

    This takes a pass over the document, so it is done only if the patch has taken a name away.
    """
    if outcome.verbatim or not _may_lose_targets(outcome):
        return
    before, after = _Targets(outcome.before), _Targets(outcome.after)
    broken: dict[str, tuple[Node, Node]] = {}
    referrers = outcome.after if outcome.after.format.has_marks else after.notable
    for node in referrers:
        for reference in _references(node, outcome.after.format):
            if reference not in broken and (target := before.lost_in(after, reference)):
                broken[reference] = node, target
    causes = authors(outcome) if broken else {}
    last = max((each.op_index for each in outcome.changes), default=None)
    for reference, (node, target) in broken.items():
        index = next((causes[each.id] for each in walk(target) if each.id in causes), last)
        words = squeezed(text_of(node))
        place = f"at {quote(words)}" if words else f"in {quote(outcome.after.path(node.id))}"
        message = f"The reference {quote(reference)}, {place}, would lose its target."
        hint = "Keep the target, or change or remove each such reference in the same patch."
        if slug := after.slug_of(target.id):
            hint = f"Keep the heading's words, or change each such link to {quote('#' + slug)} too."
        yield warning(index, "broken-link", message, node.id, hint)


def _may_lose_targets(outcome: Outcome) -> bool:
    format = outcome.after.format
    if format.has_any_key or not format.has_text:
        # A format of data checks its own `$ref`, and in an app's tree the grammar names references.
        return False
    for old, new in outcome.versions():
        if old and anchors_of(old, format) - (anchors_of(new, format) if new else set()):
            return True
        if old and _has_slugs(format) and any(map(level_of, outcome.before.lineage(old.id))):
            return True
    return False


def _has_slugs(format: Format) -> bool:
    """Tell whether a link names a heading by its words, as it does in all but HTML and XML."""
    return format.has_marks or not format.id_keys


def _references(node: Node, format: Format) -> Iterator[str]:
    """Yield what a node and its marks point at in the same document, each as `#name`."""
    if node.type == _RAW_HTML:
        yield from re.findall(_RAW_LINK, own_text(node))
    marks = [mark for run in node.children for mark in run.marks] if format.has_marks else []
    for bearer in (node, *marks):
        for key, value in bearer.attributes.items():
            if not isinstance(value, str):
                continue
            if value.startswith("#"):
                if re.search(LINK_KEY, key):
                    yield value
            elif key in REFERENCE_KEYS:
                yield from (f"#{name}" for name in value.split())
            elif "url(#" in value:
                yield from re.findall(r"url\((#[^)]+)", value)


class _Targets:
    """The nodes of one version of a document that a reference can name."""

    def __init__(self, document: Document) -> None:
        self._document, self._format = document, document.format

    def lost_in(self, later: "_Targets", reference: str) -> Node | None:
        """Give the node that a reference means here, if it no longer finds that in `later`."""
        name = unquote(reference[1:])
        # DITA names a topic and then an element in it.
        for part in [name] if name in self._anchors else name.split("/"):
            if part in self._anchors and part not in later._anchors:
                return None if part.lower() in later._slugs else self._anchors[part]
        if name in later._anchors or not (heading := self._slugs.get(name.lower())):
            return None
        # Of two headings with the same words, the second takes the name if the first goes.
        now = later._slugs.get(name.lower())
        is_another = now is not None and now.id != heading.id and now.id in self._document
        return heading if now is None or is_another else None

    def slug_of(self, node_id: str) -> str | None:
        return next((slug for slug, node in self._slugs.items() if node.id == node_id), None)

    @cached_property
    def notable(self) -> list[Node]:
        """The nodes that may have a name or a reference, found in one pass."""
        is_plain = cache(lambda name: name != _RAW_HTML and level_of(Node("", name)) is None)
        return [n for n in self._document if n.attributes or n.saved_id or not is_plain(n.type)]

    @cached_property
    def _anchors(self) -> dict[str, Node]:
        return {name: node for node in self.notable for name in anchors_of(node, self._format)}

    @cached_property
    def _slugs(self) -> dict[str, Node]:
        """The headings, by the names that GitHub and most site generators make of their words."""
        slugs: dict[str, Node] = {}
        seen: Counter[str] = Counter()
        if not _has_slugs(self._format):
            return slugs
        for node in self.notable:
            if level_of(node) and not re.search(_HEADING_ID, words := text_of(node)):
                slug = re.sub(r"[^\w -]", "", words.strip().lower()).replace(" ", "-")
                name = f"{slug}-{seen[slug]}" if seen[slug] else slug
                seen[slug] += 1
                slugs[name] = node
                slugs.setdefault(re.sub("-+", "-", name).strip("-"), node)
        return slugs
