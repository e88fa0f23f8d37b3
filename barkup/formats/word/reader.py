"""Reads the parts of a Word file into one tree, as it would stand with every revision accepted."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from barkup.document.issues import unreadable
from barkup.document.nodes import TEXT, Node
from barkup.formats.word.archive import broken
from barkup.formats.word.elements import (
    Element,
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
)
from barkup.formats.word.package import Package
from barkup.formats.word.styles import Counter, Role, Styles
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
    attributes: dict[str, object] = {}
    if (span := whole_number(value(properties, "w:gridSpan"))) > 1:
        attributes["colspan"] = span
    if (merge := child(properties, "w:vMerge")) and merge.get() != "restart":
        attributes["merged"] = "above"
    return attributes


def numbers(part: Node, styles: Styles) -> Iterator[tuple[Node, str]]:
    """Yield each paragraph of a part, with its printed number. Text boxes count by themselves."""
    in_text, in_boxes = Counter(styles), Counter(styles)

    def counted(holder: Node, counter: Counter) -> Iterator[tuple[Node, str]]:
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
        self._in_text, self._in_boxes = Counter(self._styles), Counter(self._styles)
        self._counter = self._in_text

    def part(self, kind: str, shell: Shell, inner: str) -> Node:
        return self._holder(kind, shell, inner, 0, part=self._name)

    def blocks(self, xml: str, depth: int = 0) -> tuple[list[Node], str]:
        """Give the blocks in some XML, and what follows them. What is not shown leads a block."""
        elements, rest = split(xml)
        nodes: list[Node] = []
        unseen: list[str] = []
        joined: list[Node] = []
        for place, element in enumerate(elements):
            node = None
            if element.name == "w:p":
                shell, content = self._line(element, depth)
                is_gone = is_mark_deleted(shell.properties)
                if (
                    is_gone
                    and not joined
                    and not _shows(content)
                    and (
                        _has_block_after(elements, place)
                        or (nodes and nodes[-1].type in PARAGRAPHS)
                    )
                ):
                    unseen.append(element.xml)
                    continue
                joined += content
                if is_gone and _next_block(elements, place) == "w:p":
                    between = "".join([each.xml for each in _markers_after(elements, place)])
                    joined.append(
                        Node("", JOINT, text="¶", source=shell._replace(end=shell.end + between))
                    )
                    continue
                node, joined = self._paragraph(shell, joined), []
            elif joined:
                continue  # It is a marker, which the joint before it holds.
            else:
                node = self._block(element, depth)
            if node is None:
                unseen.append(element.xml)
                continue
            if unseen:
                node, unseen = (
                    node._replace(source=shell_of(node)._replace(lead="".join(unseen))),
                    [],
                )
            nodes.append(node)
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
            if name == "w:tr" and child(f"<tr>{shell.properties}</tr>", "w:trPr", "w:del"):
                return None
            own = child(f"<td>{shell.properties}</td>", "w:tcPr")
            attributes = cell_attributes(own.xml) if own else {}
            node = self._holder(_HOLDERS[name], shell, inner, depth, **attributes)
            return node if node.children or name != "w:tbl" else None
        if name == "w:sdt":
            return self._holder(
                "div", *content_control(element), depth, title=control_label(element)
            )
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
        first = element_at(element.inner)
        properties = first.xml if first and first.name == "w:pPr" else ""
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
    return any(
        child(properties, "w:rPr", name) for name in ("w:del", "w:moveFrom") if name in properties
    )


def _shows(content: Sequence[Node]) -> bool:
    """Tell whether a line has words or a picture, rather than only what is deleted or hidden."""
    return any(
        node.type == TEXT or (node.text is None and node.type not in WRAPPERS)
        for node in inline_content(content)
    )


def _markers_after(elements: Sequence[Element], place: int) -> list[Element]:
    end = place + 1
    while end < len(elements) and MARKERS.fullmatch(elements[end].name):
        end += 1
    return list(elements[place + 1 : end])


def _next_block(elements: Sequence[Element], place: int) -> str | None:
    place += 1 + len(_markers_after(elements, place))
    return elements[place].name if place < len(elements) else None


def _has_block_after(elements: Sequence[Element], place: int) -> bool:
    """Tell whether a paragraph is not the last block of its cell or part."""
    return _next_block(elements, place) not in (None, "w:sectPr")
