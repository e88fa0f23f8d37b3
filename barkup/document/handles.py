"""Makes handles, which name the nodes that have no usable id.

A handle holds for one revision of a file, and is never saved in it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count

from barkup.document.nodes import Node, walk

Ambiguous = dict[str, tuple[str, ...]]
"""A map from each stored id that several nodes share to the handles of those nodes."""

HANDLE = re.compile(r"h[0-9a-z]{5}-\d+")


def digest(data: bytes, length: int = 5) -> str:
    """Hash some bytes to a few digits and lower-case letters."""
    # hashlib loads OpenSSL, which a document with ids on all its nodes never needs.
    from hashlib import blake2s

    number = int.from_bytes(blake2s(data, digest_size=8).digest())
    digits = "0123456789abcdefghijklmnopqrstuvwxyz"
    return "".join(digits[number // 36**place % 36] for place in range(length))


def handles(revision: bytes) -> Iterator[str]:
    """Yield the handles for a file's bytes, in order. Other bytes give another prefix."""
    prefix = digest(revision)
    return (f"h{prefix}-{ordinal}" for ordinal in count(1))


def with_handles(root: Node, revision: bytes) -> tuple[Node, Ambiguous]:
    """Give a handle to each element whose id is empty or shared, and list the shared ids."""
    uses = Counter(node.id for node in walk(root))
    if "" not in uses and len(uses) == uses.total():
        return root, {}
    unused = (handle for handle in handles(revision) if handle not in uses)
    shared: dict[str, list[str]] = {}

    def address(node: Node) -> Node:
        if node.text is not None:
            return node
        name = node.id if node.id and uses[node.id] == 1 else next(unused)
        if node.id and name != node.id:
            shared.setdefault(node.id, []).append(name)
        children = tuple([address(child) for child in node.children])
        # By position, since `_replace` takes twice as long and this runs for every node.
        return tuple.__new__(type(node), (name, *node[1:4], children, *node[5:]))

    return address(root), {name: tuple(owners) for name, owners in shared.items()}


def fresh_id(seed: str, taken: Callable[[str], bool], *, saved: bool) -> str:
    """Make an id (if `saved`) or a handle that depends only on `seed` and on what is taken."""
    codes = (digest(f"{seed} {turn}".encode(errors="replace"), 7) for turn in count())
    names = (f"n{code}" if saved else f"h{code[:5]}-0{int(code[5:], 36)}" for code in codes)
    return next(name for name in names if not taken(name))
