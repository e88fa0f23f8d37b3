"""Checks on what a programmer passes in, so that a slip is a `BarkupError` that names it."""

from collections.abc import Iterable
from typing import Any

from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.text.wording import quote

Nodes = Iterable[str | Node]


def require(given: object, kind: Any, rule: str) -> None:
    """Raise a `BarkupError` that states the `rule`, unless `given` is of the type `kind`."""
    if not isinstance(given, kind):
        raise BarkupError(f"{rule}, not {quote(given)}.")


def several(given: Any, kind: Any, rule: str) -> tuple[Any, ...]:
    """Accept one value of the type `kind` or an iterable of them, and give a tuple."""
    single = isinstance(given, kind) or not isinstance(given, Iterable)
    items = (given,) if single else tuple(given)
    for item in items:
        require(item, kind, rule)
    return items


def node_ids(given: Nodes, argument: str) -> list[str]:
    """List the distinct ids of an argument that takes ids or nodes, in order."""
    nodes = several(given, str | Node, f"`{argument}` takes the ids of nodes")
    return list(dict.fromkeys(node if isinstance(node, str) else node.id for node in nodes))
