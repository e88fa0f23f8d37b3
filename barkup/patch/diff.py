"""The patch that turns one document into another."""

from barkup.document.document import Document, given_document
from barkup.document.nodes import Node
from barkup.errors import BarkupError
from barkup.patch.align import aligned
from barkup.patch.applier import apply_patch
from barkup.patch.differ import Differ, Patch
from barkup.patch.draft import Draft
from barkup.patch.operations.parser import parse_patch
from barkup.patch.policy import Policy
from barkup.patch.running import run
from barkup.text.wording import quote

_LENIENT = Policy(allow_scripts=True, tolerate_existing=True)


def diff(old: Document, new: Document) -> Patch:
    """An anchored patch from `old` to `new`, with moves where nodes moved."""
    old, new = given_document(old), given_document(new)
    if old.format.name != new.format.name and not (old.format.saves_ids and new.format.saves_ids):
        raise BarkupError(f"No patch turns {old.format.name} into {new.format.name}.")
    if old.root.saved_id != new.root.saved_id and new.root.saved_id is not None:
        raise BarkupError(
            f"The roots have different ids ({quote(old.root.id)} and {quote(new.root.id)}), "
            "and no patch replaces the root."
        )
    target = aligned(old, new)
    if old.format.name != new.format.name:
        target = _with_sources_of(old, target)
    if old.format.saves_ids:
        return exact_patch(old, target)
    if short := _short_patch(old, target):
        return short
    return _arriving(old, target, Differ(old, target, plain=True).patch())


def beyond_patches(old: Document, new: Document) -> list[str]:
    """The parts in which two files of one format differ, and which their diff leaves out."""
    theirs = new.format.envelope(new)
    return [part for part, ours in old.format.envelope(old).items() if theirs.get(part) != ours]


def _short_patch(old: Document, target: Node) -> Patch | None:
    """The operations that a person would write, and a rewrite of what those leave different."""
    patch = Differ(old, target, plain=True, inserting=True).patch()
    for _ in range(2):
        result = apply_patch(old, patch, _LENIENT)
        if not result.ok:
            break
        if not (rest := exact_patch(result.document, target)):
            return patch
        patch += rest
    return None


def _arriving(old: Document, target: Node, patch: Patch) -> Patch:
    """The patch, and if the format would spell its result otherwise, rewrites that prevent it."""
    draft, operations = Draft(old), parse_patch(patch, old.format)
    if run(draft, operations):
        return exact_patch(old, target)
    old.format.settle(draft)
    if not exact_patch(draft.finish(), target):
        return patch
    # A format tidies only after the last operation, so the exact rest starts from before that.
    draft = Draft(old)
    run(draft, operations)
    rest = Differ(draft.finish(), target, plain=False, unsettled=draft.touched).patch()
    return patch + rest


def exact_patch(document: Document, target: Node) -> Patch:
    """The patch to a tree with the same ids. Subtrees that the two share cost nothing."""
    return Differ(document, target, plain=False).patch()


def _with_sources_of(old: Document, node: Node) -> Node:
    """One format's notes mean nothing to another, so they are no difference."""
    source = (old.find(node.id) or Node("", "")).source
    children = tuple(_with_sources_of(old, child) for child in node.children)
    return node._replace(source=source, children=children)
