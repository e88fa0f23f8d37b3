"""The types of node in a Word document, the sources that they keep, and how they are written.

A source holds the node's XML apart from its children, so writing is only putting strings together.
`settle` brings the sources of edited nodes up to date.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.document.suggestions import KINDS
from barkup.formats.word.elements import tag, without

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
PARAGRAPHS = frozenset({"p", "li", *HEADINGS})
PARTS = frozenset({"body", "header", "footer", "footnotes", "endnotes", "comments"})
BLOCK_HOLDERS = frozenset({"body", "header", "footer", "aside", "td"})
WRAPPERS = frozenset({"a", "field", "span"})
"""The elements that hold words inside a paragraph."""
INLINE = WRAPPERS.union(
    ("img", "shape", "footnote", "endnote", "page-break", "symbol", "math", "object")
)
FORMATTING = ("strong", "em", "u", "s", "sub", "sup", "hidden")
"""The types of mark that say how words look."""
REVISIONS = KINDS
"""The types of mark that say whose tracked change some words are."""
SHOWS_PLACEHOLDER = "w:showingPlcHdr"
"""The property of a content control whose words are only a prompt to fill it in."""

DELETED = "#deleted"
"""The type of a tracked deletion. Its source is all of its XML, and its text the deleted words."""
JOINT = "#joint"
"""The type of a deleted paragraph mark. Its source is that of the paragraph that it ends."""


class Shell(NamedTuple):
    """The XML around a node's children, or all of it if the node has none."""

    start: str
    properties: str = ""
    end: str = ""
    lead: str = ""
    """What no view shows before a block: bookmarks, and blocks whose deletion is tracked."""


class Run(NamedTuple):
    """The source of one thing in a `w:r`, such as some words, a tab or a picture."""

    start: str = "<w:r>"
    properties: str = ""
    content: str = ""
    """The thing's own XML. It is empty for words that are new or have been cut."""
    end: str = "</w:r>"
    continues: bool = False
    """Whether the thing shares its `w:r` with the one before it."""


class Borrowed(Run):
    """The source of new words, which have their properties from a run beside them."""

    __slots__ = ()


def shell_of(node: Node) -> Shell:
    return node.source if isinstance(node.source, Shell) else Shell("")


def new_shell(
    name: str, attributes: Mapping[str, object] | None = None, properties: str = ""
) -> Shell:
    """Make the tags of a new element."""
    return Shell(tag(name, attributes or {}, ">"), properties, f"</{name}>")


def with_xml(node: Node, **parts: str) -> Node:
    """Give a node with some parts of its source replaced, such as its `properties`."""
    return node._replace(source=node.source._replace(**parts))


def without_property(node: Node, *names: str) -> Node:
    return with_xml(node, properties=without(node.source.properties, *names))


def with_number(paragraph: Node, number: object) -> Node:
    """Give a paragraph its printed number as the first attribute. None takes the number away."""
    others = {key: value for key, value in paragraph.attributes.items() if key != "n"}
    return paragraph.with_attributes(others if number is None else {"n": number} | others)


def opened(shell: Shell) -> Shell:
    """Give a shell whose last tag does not close itself, so that it can hold children."""
    start, properties, end, _ = shell
    if properties.endswith("<w:sdtContent/>"):
        return shell._replace(properties=f"{properties[:-2]}>", end=f"</w:sdtContent>{end}")
    if start.endswith("/>"):
        name = start.rpartition("<")[2][:-2].split()[0]
        return shell._replace(start=f"{start[:-2]}>", end=f"</{name}>{end}")
    return shell


def revision_of(node: Node) -> Shell | None:
    """Give the `w:ins` or `w:moveTo` that a run stands in."""
    for mark in node.marks:
        if mark.type == "insertion":
            return shell_of(mark)
    return None


def write(node: Node) -> str:
    """Write a block or a whole part."""
    start, properties, end, lead = shell_of(node)
    if node.type not in PARAGRAPHS:
        return "".join([lead, start, properties, *map(write, node.children), end])
    written, first = [lead], 0
    for place, child in enumerate(node.children):
        if child.type == JOINT:
            joint, words = shell_of(child), write_inline(node.children[first:place])
            written += [joint.lead, joint.start, joint.properties, words, joint.end]
            first = place + 1
    return "".join([*written, start, properties, write_inline(node.children[first:]), end])


def write_without_lead(block: Node) -> str:
    return write(block._replace(source=shell_of(block)._replace(lead="")))


def own_xml(node: Node) -> str:
    """Write a whole paragraph, or what another block has around its children.

    An inline element gives an empty string, since its XML is part of its paragraph's.
    """
    if node.type in PARAGRAPHS:
        return write(node)
    return "" if node.type in INLINE else write(node.with_children(()))


def write_inline(nodes: Sequence[Node]) -> str:
    """Write the content of a paragraph or a link, opening a run or revision only where needed."""
    written: list[str] = []
    run: Run | None = None
    revision: Shell | None = None
    for node in nodes:
        source, wanted = node.source, revision_of(node) if node.marks else None
        if run and (wanted != revision or not _continues(run, source)):
            written.append(run.end)
            run = None
        if wanted != revision:
            written += [revision.end if revision else "", wanted.start if wanted else ""]
            revision = wanted
        if isinstance(source, Run):
            if run is None:
                written += [source.start, source.properties]
            if node.children:
                written += map(write, node.children)
            written.append(source.content)
            run = source
        else:
            start, properties, end, _ = shell_of(node)
            written += [start, properties, write_inline(node.children), end]
    return "".join([*written, run.end if run else "", revision.end if revision else ""])


def _continues(run: Run, source: object) -> bool:
    return (
        isinstance(source, Run)
        and source.continues
        and (source.start, source.properties) == (run.start, run.properties)
    )


def inline_content(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield all that is in a line, inside its links and fields too, but not inside text boxes."""
    for node in nodes:
        yield node
        if node.type in WRAPPERS:
            yield from inline_content(node.children)


def parts_of(node: Node, type_name: str) -> Iterator[Node]:
    """Yield the rows of a table or the cells of a row, even those in a content control."""
    for child in node.children:
        if child.type == type_name:
            yield child
        elif child.type == "div":
            yield from parts_of(child, type_name)
