"""Reads the content of a paragraph: runs, links, fields, revisions and pictures."""

import re
from collections.abc import Callable, Iterator, Sequence

from barkup import limits
from barkup.document.issues import unreadable
from barkup.document.nodes import HIDDEN, NO_ATTRIBUTES, TEXT, Node
from barkup.formats.word.elements import (
    Element,
    attributes_of,
    child,
    descendants,
    element_at,
    split,
    value,
    without,
)
from barkup.formats.word.formatting import CHARACTERS, marks_of
from barkup.formats.word.nodes import (
    DELETED,
    FORMATTING,
    WRAPPERS,
    Run,
    Shell,
    inline_content,
    revision_of,
    write_inline,
)
from barkup.formats.word.package import Package
from barkup.formats.xml.syntax import TEXT_ESCAPING
from barkup.text.frozen import FrozenDict

MARKERS = re.compile(r"w:(?:\w+Range(?:Start|End)|(?:bookmark|perm)(?:Start|End)|proofErr)")
"""The names of the empty elements that mark a place, among words or between blocks."""
_PLAIN_RUN = re.compile(
    r'(<w:r(?: [\w:]++="\w*+")*+>)((?:<w:rPr>(?:<w:[^<>]*/>)*+</w:rPr>)?)'
    r'(<w:t(?: xml:space="preserve">|>(?! )(?![^<]*+(?<= )))([^<&\t\r\n]++)</w:t>)</w:r>'
)
"""A run with nothing but plain words, as most are. It is read without being taken apart."""
_UNSEEN_IN_RUNS = re.compile(
    r"w:(?:fldChar|instrText|delInstrText|delText|t|rPr|lastRenderedPageBreak|commentReference"
    r"|annotationRef|(?:foot|end)noteRef|separator|continuationSeparator)"
)
_PICTURES = ("w:drawing", "w:pict", "mc:AlternateContent")
_NOTES = {"w:footnoteReference": "footnote", "w:endnoteReference": "endnote"}
_OWN_PROPERTIES = ("w:smartTagPr", "w:customXmlPr", "w:fldData")
_LINK_FIELD = re.compile(r'(?i)\s*HYPERLINK\s+(?:"([^"]*)"|([^\s"\\]+))?(?:.*?\\l\s+"([^"]*)")?')
_COMMENT_RANGE = ("w:commentRangeStart", "w:commentRangeEnd")

BlockReader = Callable[[Element, int], Node]


def new_element(
    kind: str, source: object, inside: Sequence[Node] = (), /, **attributes: object
) -> Node:
    """Make an element without an id. An attribute that is None or empty is left out."""
    given = {key.replace("_", "-"): n for key, n in attributes.items() if n not in (None, "")}
    return Node("", kind, None, FrozenDict(given) or NO_ATTRIBUTES, tuple(inside), source=source)


def hidden(name: str, source: Run | Shell) -> Node:
    """Make a run that no view shows. Its text is the name of the XML that it stands for."""
    return Node("", HIDDEN, text=name, source=source)


def text_in(xml: str, *names: str) -> str:
    """Give the text of all the elements with these names, in order."""
    pattern = rf"<(?:{'|'.join(names)})(?:\s[^>]*)?(?<!/)>([^<]*)"
    return TEXT_ESCAPING.read("".join(re.findall(pattern, xml)))


def content_control(element: Element) -> tuple[Shell, str]:
    """Give the XML around the content of a `w:sdt`, and that content."""
    parts, rest = split(element.inner)
    for place, part in enumerate(parts):
        if part.name == "w:sdtContent":
            before = "".join([each.xml for each in parts[:place]])
            after = "".join([each.xml for each in parts[place + 1 :]])
            shell = Shell(element.start, before + part.start, part.end + after + rest + element.end)
            return shell, part.inner
    return Shell(element.xml), ""


def control_label(element: Element) -> str | None:
    return value(element.xml, "w:sdtPr", "w:alias") or value(element.xml, "w:sdtPr", "w:tag")


class InlineReader:
    """Reads lines of one part. `read_box` reads the blocks of a text box."""

    def __init__(self, package: Package, part: str, read_box: BlockReader) -> None:
        self._package, self._part, self._read_box = package, part, read_box
        self._marks: dict[str, tuple[str, tuple[Node, ...]]] = {}
        root = re.search(r"<w:[^>]*>", package.text(part))
        self._keeps_space = root is not None and 'xml:space="preserve"' in root[0]

    def read(self, xml: str, depth: int, place: int = 0) -> tuple[list[Node], str]:
        """Give the nodes in some XML from `place` on, and whatever follows the last of them."""
        nodes: list[Node] = []
        new, is_plain = tuple.__new__, True
        while True:
            # Loading spends its time here, so these tuples are made without their constructors.
            while found := _PLAIN_RUN.match(xml, place):
                start, properties, content, text = found.groups()
                properties, marks = self._marks.get(properties) or self._formatting(properties)
                run = new(Run, (start, properties, content, "</w:r>", False))
                nodes.append(new(Node, ("", TEXT, None, NO_ATTRIBUTES, (), None, text, marks, run)))
                place = found.end()
            if (element := element_at(xml, place)) is None:
                break
            place, is_plain = place + len(element.xml), False
            more = list(self._nodes(element, depth))
            revision = revision_of(more[0]) if nodes and more else None
            if revision and revision == revision_of(nodes[-1]):
                # Two insertions with equal tags would be written as one, if nothing parted them.
                nodes.append(hidden("between", Shell("")))
            nodes += more
        if not is_plain:
            nodes = _within_formatting(_with_fields(nodes) if "fldChar" in xml else nodes)
        return nodes, xml[place:]

    def _formatting(self, properties: str) -> tuple[str, tuple[Node, ...]]:
        """Give a run's marks, and the one copy of its properties that all such runs share."""
        if properties not in self._marks:
            self._marks[properties] = properties, marks_of(properties, self._package.styles)
        return self._marks[properties]

    def _nodes(self, element: Element, depth: int) -> Iterator[Node]:
        name = element.name
        if name == "w:r":
            yield from self._run(element, depth)
        elif name in ("w:del", "w:moveFrom"):
            text = text_in(element.inner, "w:delText", "w:t") or " "
            mark = _revision("deletion", element, None)
            yield Node("", DELETED, text=text, marks=(mark,), source=Shell(element.xml))
        elif name in ("w:ins", "w:moveTo"):
            yield from self._insertion(element, depth)
        elif name == "w:sdt":
            shell, inner = content_control(element)
            yield self._wrapper("span", shell, inner, depth, title=control_label(element))
        elif name == "w:hyperlink":
            yield self._link(element, depth)
        elif name == "w:fldSimple":
            kind, attributes = _field(element.get("w:instr") or "")
            yield self._wrapper(kind, *_own_shell(element), depth, **attributes)
        elif name in ("w:smartTag", "w:customXml", "w:dir", "w:bdo"):
            yield self._wrapper("span", *_own_shell(element), depth)
        elif MARKERS.fullmatch(name):
            yield hidden(name, Shell(element.xml))
        elif name.startswith("m:oMath"):
            yield new_element("math", Shell(element.xml), alt=text_in(element.inner, "m:t"))
        else:
            yield opaque(element, Shell(element.xml))

    def _wrapper(
        self, kind: str, shell: Shell, inner: str, depth: int, /, **attributes: object
    ) -> Node:
        nodes, rest = self.read(inner, deeper(depth))
        if _is_all_deleted(nodes):
            return hidden(kind, Shell(shell.start + shell.properties + inner + shell.end))
        return new_element(kind, shell._replace(end=rest + shell.end), nodes, **attributes)

    def _link(self, element: Element, depth: int) -> Node:
        attributes = attributes_of(element.start)
        key = next((text for name, text in attributes.items() if name.endswith(":id")), "")
        relationship = self._package.relationships(self._part).get(key)
        address = _address(relationship.target if relationship else "", element.get("w:anchor"))
        return self._wrapper("a", *_own_shell(element), depth, href=address)

    def _insertion(self, element: Element, depth: int) -> Iterator[Node]:
        nodes, rest = self.read(element.inner, deeper(depth))
        if not nodes:
            yield hidden(element.name, Shell(element.xml))
        elif any(map(revision_of, nodes)):
            # A run has one author, so of two insertions around it the outer becomes an element.
            yield new_element("span", Shell(element.start, "", rest + element.end), nodes)
        else:
            mark = _revision("insertion", element, Shell(element.start, "", rest + element.end))
            yield from (node._replace(marks=(*node.marks, mark)) for node in nodes)

    def _run(self, run: Element, depth: int) -> Iterator[Node]:
        items, rest = split(run.inner)
        own = items.pop(0).xml if items and items[0].name == "w:rPr" else ""
        properties, marks = self._formatting(own)
        if not items:
            yield hidden(run.name, Shell(run.xml))
        for place, item in enumerate(items):
            source = Run(run.start, properties, item.xml, rest + run.end, place > 0)
            if item.name == "w:br" and item.get("w:type") in ("page", "column"):
                yield new_element("page-break", source)
            elif text := self.text(item):
                yield Node("", TEXT, text=text, marks=marks, source=source)
            elif _UNSEEN_IN_RUNS.fullmatch(item.name):
                yield hidden(item.name, source)
            elif item.name in _NOTES:
                yield new_element(_NOTES[item.name], source, label=item.get("w:id"))
            elif item.name == "w:sym":
                font, char = item.get("w:font"), item.get("w:char")
                yield new_element("symbol", source, font=font, char=char)
            elif item.name in _PICTURES:
                yield self._picture(item, source, depth)
            else:
                yield opaque(item, source)

    def text(self, item: Element) -> str:
        """Give the characters that a thing in a run stands for, if any."""
        if item.name != "w:t":
            return CHARACTERS.get(item.name, "")
        text = TEXT_ESCAPING.read(re.sub(r"(?s)<!--.*?-->", "", item.inner))
        if not self._keeps_space and item.get("xml:space") != "preserve":
            text = text.strip(" \t\r\n")
        return text.replace("\n", " ").replace("\r", " ")

    def _picture(self, item: Element, source: Run, depth: int) -> Node:
        """Read a drawing. One with text boxes holds them, but not their copies for old readers."""
        xml = source.content
        fallback = child(xml, "mc:Fallback")
        limit = xml.rfind(fallback.xml) if fallback else len(xml)
        boxes, end = [], 0
        for start, box in descendants(xml[:limit], "w:txbxContent"):
            with_lead = box._replace(start=xml[end:start] + box.start)
            boxes.append(self._read_box(with_lead, deeper(depth)))
            end = start + len(box.xml)
        if boxes:
            return new_element("shape", source._replace(content=xml[end:]), boxes)
        described = (each for _, each in descendants(item.inner, "wp:docPr"))
        return new_element("img", source, alt=next((each.get("descr") for each in described), None))


def deeper(depth: int) -> int:
    """Count one more level of nesting, which real files have a dozen of at most."""
    if depth >= limits.WORD_DEPTH:
        message = f"The document is deeper than the limit of {limits.WORD_DEPTH} levels."
        raise unreadable("too-deep", message)
    return depth + 1


def opaque(element: Element, source: Run | Shell, type_name: str = "object") -> Node:
    """Make the empty element that stands for XML that is not understood, with any words in it."""
    words = text_in(without(element.inner, "mc:Fallback", "w:rt"), "w:t")
    return new_element(type_name, source, kind=element.name.rpartition(":")[2], alt=words)


def _is_all_deleted(nodes: Sequence[Node]) -> bool:
    kinds = {node.type for node in nodes}
    return DELETED in kinds and kinds <= {DELETED, HIDDEN}


def _own_shell(element: Element) -> tuple[Shell, str]:
    """Give the XML around the content of an inline element, and that content."""
    properties = element.leading(*_OWN_PROPERTIES)
    return Shell(element.start, properties, element.end), element.inner[len(properties) :]


def _revision(kind: str, element: Element, source: Shell | None) -> Node:
    return new_element(kind, source, author=element.get("w:author"), date=element.get("w:date"))


def _address(target: str, anchor: str | None) -> str:
    return f"{target}#{anchor}" if anchor else target


def _field(code: str) -> tuple[str, dict[str, object]]:
    """Give the type and the attributes of the element for a field with this instruction."""
    if link := _LINK_FIELD.match(code):
        return "a", {"href": _address(link[1] or link[2] or "", link[3])}
    return "field", {"code": " ".join(code.replace("\\* MERGEFORMAT", "").split())}


def field_step(node: Node) -> str | None:
    """Tell whether a hidden run is the `begin`, `separate` or `end` of a field."""
    if node.type == HIDDEN and node.text == "w:fldChar":
        return attributes_of(node.source.content).get("w:fldCharType")
    return None


def _with_fields(nodes: list[Node]) -> list[Node]:
    """Make one element of each outermost field that begins and ends among these nodes.

    A field is stored as a row of runs: `begin`, its code, `separate`, its result, and `end`.
    """
    done: list[Node] = []
    # For each open field: its place in `done`, and then that of its result once that has begun.
    open_fields: list[list[int]] = []
    for place, node in enumerate(nodes):
        done.append(node)
        step = field_step(node)
        if step == "begin":
            open_fields.append([len(done) - 1])
        elif step == "separate" and open_fields:
            open_fields[-1].append(len(done))
        elif step == "end" and open_fields:
            begin, *separated = open_fields.pop()
            end = len(done)
            last = end - 1
            first = separated[0] if separated else last
            if first == last:
                first = last = end  # With no result, all of the field is one piece.
            following = nodes[place + 1 : place + 2]
            seams = [done[cut - 1 : cut + 1] for cut in (begin, first, last) if 0 < cut < end]
            seams += [[node, each] for each in following]
            if not open_fields and all(_are_apart(*seam) for seam in seams):
                shell = Shell(write_inline(done[begin:first]), "", write_inline(done[last:]))
                kind, attributes = _field(text_in(shell.start, "w:instrText"))
                result = _within_formatting(done[first:last])
                done[begin:] = [new_element(kind, shell, result, **attributes)]
    return done


def _are_apart(left: Node, right: Node) -> bool:
    """Tell whether two neighbours share neither a `w:r` nor a `w:ins`."""
    if isinstance(right.source, Run) and right.source.continues:
        return False
    return revision_of(right) is None or revision_of(right) != revision_of(left)


def _within_formatting(nodes: list[Node]) -> list[Node]:
    """Give each hidden run the formatting of the words on both sides, so that no tag is cut."""
    before: tuple[Node, ...] = ()
    waiting: list[int] = []
    for place, node in enumerate(nodes):
        if node.type != TEXT and node.text is not None:
            waiting.append(place)
            continue
        shared = [mark for mark in node.marks if mark in before and mark.type in FORMATTING]
        for each in waiting:
            own = [mark for mark in nodes[each].marks if mark.type not in FORMATTING]
            nodes[each] = nodes[each]._replace(marks=(*shared, *own))
        before, waiting = node.marks, []
    return nodes


def marker_id(node: Node) -> str:
    """Give the `w:id` of a hidden run."""
    source = node.source
    xml = source.content if isinstance(source, Run) else source.start
    return attributes_of(xml).get("w:id", "")


def with_comments(nodes: Sequence[Node], replies: frozenset[str]) -> list[Node]:
    """Mark the words of a paragraph that a comment is on. A reply adds no mark of its own."""

    def is_marker(node: Node) -> bool:
        return node.type == HIDDEN and node.text in _COMMENT_RANGE

    ends = list(filter(is_marker, inline_content(nodes)))
    begun = {marker_id(each) for each in ends if each.text == "w:commentRangeStart"}
    opened = [label for label in map(marker_id, ends) if label not in begun]

    def marked(siblings: Sequence[Node]) -> Iterator[Node]:
        for node in siblings:
            if is_marker(node) and node.text == "w:commentRangeEnd" and marker_id(node) in opened:
                opened.remove(marker_id(node))
            if node.type in WRAPPERS:
                yield node.with_children(tuple(marked(node.children)))
            else:
                marks = [new_element("comment", None, label=n) for n in opened if n not in replies]
                yield node._replace(marks=(*marks, *node.marks))
            if is_marker(node) and node.text == "w:commentRangeStart":
                opened.append(marker_id(node))

    return list(marked(nodes))
