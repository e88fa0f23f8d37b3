"""Reads the parts of a Word file into one tree, as it would stand with every revision accepted."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from barkup.document.issues import unreadable
from barkup.document.nodes import TEXT, Node
from barkup.formats.word.archive import broken
from barkup.formats.word.elements import (
    Element,
    among,
    attributes_of,
    child,
    children,
    descendants,
    element_at,
    split,
    value,
    whole_number,
)
from barkup.formats.word.inlines import (
    MARKERS,
    InlineReader,
    content_control,
    control_label,
    deeper,
    new_element,
    opaque,
    with_comments,
)
from barkup.formats.word.nodes import (
    JOINT,
    PARAGRAPHS,
    WRAPPERS,
    Shell,
    inline_content,
    shell_of,
    with_xml,
)
from barkup.formats.word.package import Package
from barkup.formats.word.styles import ListCounter, Role, Styles
from barkup.text.wording import quote

_PART_KINDS = ("header", "footer", "footnotes", "endnotes", "comments")
_HOLDERS = {"w:tbl": "table", "w:tr": "tr", "w:tc": "td", "w:customXml": "div"}
_ASIDES = ("w:footnote", "w:endnote", "w:comment", "w:txbxContent")
_PROPERTIES = frozenset(
    {"w:tblPr", "w:tblGrid", "w:tblPrEx", "w:trPr", "w:tcPr", "w:customXmlPr", "w:sectPr"}
)


def read_tree(package: Package) -> Node:
    """Read the body, and then the headers, footers, notes and comments."""
    parts = [_body(package, package.text(package.main))]
    names = {name: kind for kind in _PART_KINDS for name in package.related(kind)}
    names.pop(package.main, None)
    for name, kind in names.items():
        if part := read_part(package, name, kind, package.text(name)):
            parts.append(part)
    return Node("", "document", children=tuple(parts))


def read_part(package: Package, name: str, kind: str, text: str) -> Node | None:
    """Read the XML of one part, or give None if it is empty."""
    if kind == "body":
        return _body(package, text)
    if (root := element_at(text)) is None:
        return None
    shell = Shell(root.start, "", root.end + text[len(root.xml) :])
    return PartReader(package, name).part(kind, shell, root.inner)


def _body(package: Package, text: str) -> Node:
    root = element_at(text)
    if root is None or root.name != "w:document":
        message = f"This is no Word document: its main part is {quote(package.main)}."
        raise unreadable("unknown-format", message)
    place = len(root.start)
    while (body := element_at(text, place)) and body.name != "w:body":
        place += len(body.xml)
    if body is None:
        raise broken("its document has no body")
    shell = Shell(text[:place] + body.start, "", body.end + text[place + len(body.xml) :])
    return PartReader(package, package.main).part("body", shell, body.inner)


def paragraph_fields(role: Role, styles: Styles) -> tuple[str, dict[str, object]]:
    """Give the type and the attributes of a paragraph, apart from its number."""
    style: dict[str, object] = {"style": styles.name_of(role.style)} if role.style else {}
    if role.heading:
        return f"h{role.heading}", style
    if role.list_id is None:
        return "p", style
    return "li", {"list": "bullet" if role.is_bullet else "number", "level": role.depth + 1} | style


def cell_attributes(properties: str) -> dict[str, object]:
    """Give the attributes of a cell whose `w:tcPr` is `properties`."""
    attributes: dict[str, object] = {}
    if (span := whole_number(value(properties, "w:gridSpan"))) > 1:
        attributes["colspan"] = span
    if (merge := child(properties, "w:vMerge")) and merge.get() != "restart":
        attributes["merged"] = "above"
    return attributes


def numbers(part: Node, styles: Styles) -> Iterator[tuple[Node, str]]:
    """Yield each paragraph of a part, with its printed number. Text boxes count by themselves."""
    in_text, in_boxes = ListCounter(styles), ListCounter(styles)

    def counted(holder: Node, counter: ListCounter) -> Iterator[tuple[Node, str]]:
        for node in holder.children:
            if node.type in PARAGRAPHS:
                yield node, counter.number(styles.role(node.source.properties))
            if node.children:
                yield from counted(node, in_boxes if node.type == "shape" else counter)

    return counted(part, in_text)


class PartReader:
    """Reads the blocks of one part."""

    def __init__(self, package: Package, name: str) -> None:
        self._package, self._name, self._styles = package, name, package.styles
        self.inlines = InlineReader(package, name, self._box)
        self._in_text, self._in_boxes = ListCounter(self._styles), ListCounter(self._styles)
        self._counter = self._in_text

    def part(self, kind: str, shell: Shell, inner: str) -> Node:
        return self._holder(kind, shell, inner, 0, part=self._name)

    def blocks(self, xml: str, depth: int = 0) -> tuple[list[Node], str]:
        """Give the blocks in some XML, and the XML that follows the last of them.

        XML that is not shown, such as a bookmark, becomes the `lead` of the next block. A paragraph
        whose mark is deleted is joined to the next one, as accepting that deletion would do.
        """
        elements, rest = split(xml)
        nodes: list[Node] = []
        unseen: list[str] = []
        joined: list[Node] = []
        for place, element in enumerate(elements):
            if element.name == "w:p":
                shell, content = self._line(element, depth)
                if is_mark_deleted(shell.properties):
                    following = next_block(elements_after(elements, place))
                    # A cell or a part must end in a paragraph, so its last one may have to stay.
                    is_spare = following or (nodes and nodes[-1].type in PARAGRAPHS)
                    if is_spare and not joined and not _shows(content):
                        unseen.append(element.xml)
                        continue
                    if following == "w:p":
                        joined += [*content, _joint(shell, elements_after(elements, place))]
                        continue
                node: Node | None = self._paragraph(shell, joined + content)
                joined = []
            elif joined:
                continue  # It is a marker, which the joint before it holds.
            else:
                node = self._block(element, depth)
            if node is None:
                unseen.append(element.xml)
                continue
            nodes.append(with_xml(node, lead="".join(unseen)) if unseen else node)
            unseen = []
        return nodes, "".join([*unseen, rest])

    def _holder(
        self, kind: str, shell: Shell, inner: str, depth: int, **attributes: object
    ) -> Node:
        nodes, rest = self.blocks(inner, deeper(depth))
        return new_element(kind, shell._replace(end=rest + shell.end), nodes, **attributes)

    def _block(self, element: Element, depth: int) -> Node | None:
        """Read anything but a paragraph, or give None if it is not to be shown."""
        name = element.name
        if name in _HOLDERS:
            shell, inner = _with_properties(element)
            if name == "w:tr" and child(among(shell.properties, "w:trPr"), "w:del"):
                return None
            attributes = cell_attributes(among(shell.properties, "w:tcPr"))
            node = self._holder(_HOLDERS[name], shell, inner, depth, **attributes)
            return node if node.children or name != "w:tbl" else None
        if name == "w:sdt":
            shell, inner = content_control(element)
            return self._holder("div", shell, inner, depth, title=control_label(element))
        if name in _ASIDES:
            return self._aside(element, depth)
        if name in _PROPERTIES or MARKERS.fullmatch(name):
            return None
        return opaque(element, Shell(element.xml), "block")

    def _aside(self, element: Element, depth: int) -> Node | None:
        if element.get("w:type") not in (None, "normal"):
            return None  # It is the line that parts the notes from the text.
        label, shell = element.get("w:id"), Shell(element.start, "", element.end)
        parent = self.threads.get(label or "") if element.name == "w:comment" else None
        author = element.get("w:author")
        aside = self._holder(
            "aside", shell, element.inner, depth, label=label, author=author, reply_to=parent
        )
        is_deleted = all(
            is_mark_deleted(shell_of(each).properties) and not _shows(each.children)
            for each in aside.children
        )
        return None if is_deleted and aside.children and element.name != "w:comment" else aside

    def _box(self, element: Element, depth: int) -> Node:
        outer, self._counter = self._counter, self._in_boxes
        box = self._holder("aside", Shell(element.start, "", element.end), element.inner, depth)
        self._counter = outer
        return box

    def _line(self, element: Element, depth: int) -> tuple[Shell, list[Node]]:
        properties = element.leading("w:pPr")
        content, rest = self.inlines.read(element.inner, deeper(depth), len(properties))
        if "w:commentRange" in element.inner:
            content = with_comments(content, frozenset(self.threads))
        return Shell(element.start, properties, rest + element.end), content

    def _paragraph(self, shell: Shell, content: Sequence[Node]) -> Node:
        role = self._styles.role(shell.properties)
        kind, attributes = paragraph_fields(role, self._styles)
        return new_element(kind, shell, content, n=self._counter.number(role), **attributes)

    @cached_property
    def threads(self) -> dict[str, str]:
        """For each comment that is a reply, the comment that it answers."""
        package = self._package
        owners = {
            paragraph.get("w14:paraId"): comment.get("w:id") or ""
            for comment in children(package.text(package.part("comments")))
            for _, paragraph in descendants(comment.inner, "w:p")
        }
        owners.pop(None, None)
        links = (
            attributes_of(each.start)
            for each in children(package.text(package.part("commentsExtended")))
        )
        pairs = ((each.get("w15:paraId"), each.get("w15:paraIdParent")) for each in links)
        return {
            owners[own]: owners[parent] for own, parent in pairs if {own, parent} <= owners.keys()
        }


def _with_properties(element: Element) -> tuple[Shell, str]:
    """Give the shell of a table, row or cell, with all that comes up to its last properties."""
    place = end = 0
    while (each := element_at(element.inner, place)) and (
        each.name in _PROPERTIES or MARKERS.fullmatch(each.name)
    ):
        place += len(each.xml)
        end = place if each.name in _PROPERTIES else end
    return Shell(element.start, element.inner[:end], element.end), element.inner[end:]


def is_mark_deleted(properties: str) -> bool:
    """Tell whether a paragraph's properties say that its end is a tracked deletion."""
    return any(
        child(properties, "w:rPr", name) for name in ("w:del", "w:moveFrom") if name in properties
    )


def _shows(content: Sequence[Node]) -> bool:
    """Tell whether a line has words or a picture, rather than only what is deleted or hidden."""
    return any(
        node.type == TEXT or (node.text is None and node.type not in WRAPPERS)
        for node in inline_content(content)
    )


def _joint(shell: Shell, following: Iterable[Element]) -> Node:
    """Make the run for a deleted paragraph mark. It holds the markers that follow it too."""
    markers = takewhile(lambda each: MARKERS.fullmatch(each.name), following)
    end = shell.end + "".join([each.xml for each in markers])
    return Node("", JOINT, text="¶", source=shell._replace(end=end))


def elements_after(elements: Sequence[Element], place: int) -> Iterator[Element]:
    """Yield the elements after a place, without the copy of them all that a slice would make."""
    return (elements[later] for later in range(place + 1, len(elements)))


def next_block(following: Iterable[Element]) -> str | None:
    """Name the first of some elements that is a block, or give None if none is."""
    name = next((each.name for each in following if not MARKERS.fullmatch(each.name)), None)
    return None if name == "w:sectPr" else name
