"""Checks on what a programmer passes in, so that a slip is a `BarkupError` that names it."""

from collections.abc import Iterable
from typing import Any

from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.text.wording import quote

Nodes = Iterable[str | Node]


def require(given: object, kind: Any, rule: str) -> None:
    if not isinstance(given, kind):
        raise BarkupError(f"{rule}, not {quote(given)}.")


def several(given: Any, kind: Any, rule: str) -> tuple[Any, ...]:
    """One thing of a kind, or any number of them."""
    single = isinstance(given, kind) or not isinstance(given, Iterable)
    items = (given,) if single else tuple(given)
    for item in items:
        require(item, kind, rule)
    return items


def node_ids(given: Nodes, argument: str) -> list[str]:
    """The distinct ids, in order. What `find` and `select` give can be passed on as it is."""
    nodes = several(given, str | Node, f"`{argument}` takes the ids of nodes")
    return list(dict.fromkeys(node if isinstance(node, str) else node.id for node in nodes))
