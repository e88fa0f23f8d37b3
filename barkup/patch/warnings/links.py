"""New links that lead nowhere. A model may think that any link inherits an address."""

from collections.abc import Iterator

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node, text_of
from barkup.text.wording import quote


def empty_links(outcome: Outcome) -> Iterator[Violation]:
    # In XML, a `link` often has its address as its text.
    types = ("a", "link") if outcome.after.format.has_marks else ("a",)
    versions = list(outcome.versions())
    had = sum(1 for old, _ in versions if old for _ in _bare(old, types))
    has = [(new.id, words) for _, new in versions if new for words in _bare(new, types)]
    if len(has) > had and (node_id := has[-1][0]) not in outcome.verbatim:
        message = f"The link on {quote(has[-1][1])} has no address."
        yield Violation("warning", "no-address", message, node_id, hint="Give it one.")


def _bare(node: Node, types: tuple[str, ...]) -> Iterator[str]:
    """The words of each link without attributes: the node itself, or a mark on its runs."""
    for bearer, link in [(node, node), *((run, m) for run in node.children for m in run.marks)]:
        if link.type in types and not any(link.attributes.values()):
            yield text_of(bearer)
