"""Writes the content of an edited paragraph as XML, and reads that back.

The paragraph then has the very nodes that reading the saved file will give. If they do not say what
the patch asked for, the patch is refused.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node, text_of, walk
from barkup.formats.word.edit import Edit
from barkup.formats.word.elements import (
    ATTRIBUTES,
    RUN_PROPERTIES,
    bad_character,
    child_xml,
    descendants,
    element_at,
    value,
    valued,
    with_attribute,
    without,
)
from barkup.formats.word.formatting import marks_of, untracked, with_formatting, write_words
from barkup.formats.word.nodes import (
    FORMATTING,
    HEADINGS,
    PARAGRAPHS,
    REVISIONS,
    SHOWS_PLACEHOLDER,
    WRAPPERS,
    Borrowed,
    Run,
    Shell,
    inline_content,
    new_shell,
    opened,
    with_number,
    with_xml,
    without_property,
    write,
    write_without_lead,
)
from barkup.formats.word.package import RELATIONSHIPS
from barkup.formats.xml.syntax import ILLEGAL
from barkup.text.wording import quote

_REVISION_ID = re.compile(
    r'(<w:(?:ins|del|moveTo|moveFrom|[rp]PrChange)\s(?:[^>]*?\s)?w:id=")([^"]*)'
)
_HOW_TO_KEEP = 'To keep an old one, leave its tag where it is, or use "move" with its id.'
_LINK_BLUE = "0563C1"
_PAGE_BREAK = Run(content='<w:br w:type="page"/>')


class LineWriter:
    """Writes the edited paragraphs of one patch, and replaces each by what it reads back as."""

    def __init__(self, edit: Edit, examples: dict[str, Node]) -> None:
        """`examples` has, for a new paragraph, an old one whose words its own take after."""
        self._edit, self._examples = edit, examples
        self._ids = RevisionIds(edit, edit.old_xml())

    def rewrite(self, paragraph_id: str) -> None:
        draft = self._edit.draft
        wanted = draft.subtree(paragraph_id)
        speller = _Speller(self._edit, wanted, self._examples.get(paragraph_id))
        content = speller.spelled(wanted.children)
        shell = opened(wanted.source) if content else wanted.source
        wanted = wanted._replace(children=tuple(content), source=shell)
        xml = write_without_lead(wanted)
        if paragraph_id not in draft.verbatim:
            xml = self._ids.assigned(xml)
        read_back(self._edit, wanted, xml)
        _check_comments(draft.subtree(paragraph_id), wanted, draft.original.find(paragraph_id))


class RevisionIds:
    """Gives an id to each new revision, and to the second half of one that has been cut."""

    def __init__(self, edit: Edit, old_xml: str) -> None:
        """`old_xml` is what is being replaced. Each id in it may be used as often as it was."""
        self._edit = edit
        self._spare = Counter(found for _, found in _REVISION_ID.findall(old_xml))

    def assigned(self, xml: str) -> str:
        return _REVISION_ID.sub(self._with_own_id, xml)

    def _with_own_id(self, found: re.Match[str]) -> str:
        self._spare[found[2]] -= 1
        return found[0] if self._spare[found[2]] >= 0 else found[1] + self._edit.fresh_id()


def read_back(edit: Edit, wanted: Node, xml: str) -> None:
    """Replace a paragraph by what `xml` reads as. That is the paragraph without its lead."""
    blocks, rest = edit.reader(wanted.id).blocks(xml)
    if len(blocks) != 1 or rest or text_of(blocks[0]) != text_of(wanted):
        raise _misread(wanted)
    read = _with_ids(blocks[0], wanted)
    edit.draft.replace(with_xml(read, lead=wanted.source.lead + read.source.lead))


def with_copies(shape: Node, old: Node) -> Node:
    """Give a shape in which the copy of each edited text box, for old readers, is edited too."""
    xml: str = shape.source.content
    copies = descendants(xml, "w:txbxContent")
    boxes = list(zip(shape.children, old.children, copies, strict=False))
    for box, old_box, (start, copy) in reversed(boxes):
        if box != old_box:
            inner = "".join(map(write, box.children)) + box.source.end.rpartition("</")[0]
            xml = xml[:start] + copy.holding(inner) + xml[start + len(copy.xml) :]
    return with_xml(shape, content=xml)


def read_only(
    message: str, node_id: str, key: str | None = None, hint: str | None = None
) -> Refusal:
    """Make the refusal for a change to something that only shows what the file holds."""
    code = "read-only-attribute"
    return Refusal("read-only", message, code=code, node_id=node_id, attribute=key, hint=hint)


def _misread(node: Node) -> Refusal:
    message = f"In a Word file, this {quote(node.type)} would read back as something else."
    return Refusal("reads-back-otherwise", message, code="invalid-child", node_id=node.id)


def _with_ids(read: Node, wanted: Node) -> Node:
    """Give the elements that were read the ids of those that were written."""
    twins = [each for each in wanted.children if each.id]
    if len(twins) != sum(each.text is None for each in read.children):
        raise _misread(wanted)
    if wanted.type in PARAGRAPHS:
        # The reader has not counted the paragraphs before this one.
        read = with_number(read, wanted.attribute("n"))
    elif read.type != wanted.type:
        raise _misread(wanted)
    elif read.attributes != wanted.attributes:
        keys = read.attributes | wanted.attributes
        key = next(key for key in keys if read.attribute(key) != wanted.attribute(key))
        message = f"The {quote(key)} of this {quote(wanted.type)} cannot be changed."
        raise read_only(message, wanted.id, key)
    others = iter(twins)
    inside = [
        each if each.text is not None else _with_ids(each, next(others)) for each in read.children
    ]
    return read._replace(id=wanted.id, children=tuple(inside))


def _check_comments(read: Node, wanted: Node, old: Node | None) -> None:
    """Refuse a change to the tags of comments, which only show where hidden markers stand."""

    def labels(paragraph: Node) -> set[object]:
        marks = (m for n in inline_content(paragraph.children) if n.type == TEXT for m in n.marks)
        return {mark.attribute("label") for mark in marks if mark.type == "comment"}

    is_changed = None in labels(wanted)
    if old is not None and text_of(old) == text_of(wanted):
        untagged = (labels(old) & labels(read)) - labels(wanted)
        is_changed |= bool(untagged or labels(wanted) - labels(read))
    if is_changed:
        message = "A comment cannot be added or removed by its tag in the text."
        raise read_only(message, wanted.id, hint='To remove a comment, remove its "aside".')


def _formatting(marks: Sequence[Node]) -> set[str]:
    return {mark.type for mark in marks if mark.type in FORMATTING}


class _Speller:
    """Brings the sources in one paragraph up to date."""

    def __init__(self, edit: Edit, paragraph: Node, example: Node | None) -> None:
        self._edit, self._paragraph, self._example = edit, paragraph, example
        self._styles, self._reader = edit.package.styles, edit.reader(paragraph.id)
        self._link_style = self._styles.id_of("Hyperlink", "character")
        old = edit.original.find(paragraph.id)
        self._loses_link = any(
            n.type == "a" and n.id not in edit.draft for n in walk(old or paragraph)
        )

    def spelled(
        self, nodes: Sequence[Node], link: Node | None = None, marks: Sequence[Node] = ()
    ) -> list[Node]:
        """Spell nodes that stand in a `link`, if any, and in an element with these new `marks`."""
        done: list[Node] = []
        for node in _with_pieces_joined(nodes):
            if node.type == TEXT and node.text:
                done.append(self._words(node._replace(marks=(*marks, *node.marks)), link))
            elif node.type in WRAPPERS:
                done += self._wrapper(node, link, marks)
            elif node.type != TEXT:
                done.append(self._leaf(node) if node.id else node)
        return done

    def _words(self, run: Node, link: Node | None) -> Node:
        text, source, wanted = run.text or "", run.source, _formatting(run.marks)
        if illegal := ILLEGAL.search(text) or re.search("\r", text):
            raise bad_character(illegal[0], self._paragraph.id)
        if any(mark.type in REVISIONS and mark.source is None for mark in run.marks):
            message = "A revision cannot be written as a tag."
            raise Refusal("not-trackable", message, node_id=self._paragraph.id)
        is_new = not isinstance(source, Run) or isinstance(source, Borrowed)
        if not isinstance(source, Run) or (is_new and self._marks(source.properties) != wanted):
            source = Run(properties=self._usual_properties(wanted, source))
            if self._is_plain_heading():
                wanted.add("strong")
        properties = with_formatting(source.properties, wanted, self._styles)
        properties = self._with_link_style(properties, link, is_new)
        item = element_at(source.content)
        is_written = item is not None and self._reader.inlines.text(item) == text
        content = source.content if is_written else write_words(text)
        source = Run(source.start, properties, content, source.end, source.continues)
        return run._replace(source=source)

    def _marks(self, properties: str) -> set[str]:
        return _formatting(marks_of(properties, self._styles))

    def _is_plain_heading(self) -> bool:
        """Tell whether the paragraph is a new heading that no style makes stand out."""
        paragraph = self._paragraph
        is_new = paragraph.id not in self._edit.original and self._example is None
        has_style = "<w:pStyle" in paragraph.source.properties
        return is_new and paragraph.type in HEADINGS and not has_style

    def _usual_properties(self, wanted: set[str], borrowed: Run | None) -> str:
        """Choose the properties that most words nearby have, of those with the same marks."""
        lines = [self._paragraph.children, self._example.children if self._example else ()]
        weights: Counter[str] = Counter()
        for line in lines:
            for run in line:
                if run.type == TEXT and type(run.source) is Run:
                    weights[run.source.properties] += len(run.text or "")
        usual = [properties for properties, _ in weights.most_common()]
        if borrowed:
            fallback = borrowed.properties
        else:
            fallback = usual[0] if usual else child_xml(self._paragraph.source.properties, "w:rPr")
        alike = (properties for properties in usual if self._marks(properties) == wanted)
        return untracked(next(alike, fallback))

    def _with_link_style(self, properties: str, link: Node | None, is_new: bool) -> str:
        """Make words in a new link look like one, and take that look off words outside links."""
        style = self._link_style
        if link is None:
            has_style = style and value(properties, "w:rStyle") == style
            is_stray = has_style and (is_new or self._loses_link)
            return without(properties, "w:rStyle") if is_stray else properties
        if link.source is not None or "<w:rStyle" in properties:
            return properties
        if style:
            look = {"w:color": "", "w:rStyle": valued("w:rStyle", style)}
        else:
            look = {"w:color": valued("w:color", _LINK_BLUE)}
        return RUN_PROPERTIES.with_children(properties, look)

    def _wrapper(self, node: Node, link: Node | None, marks: Sequence[Node]) -> Iterator[Node]:
        if node.type == "a" and link is not None and None in (link.source, node.source):
            raise Refusal("bad-markup", "One link would be inside another.", node_id=node.id)
        old, shell = self._edit.original.find(node.id), node.source
        marks = [*marks, *(mark for mark in node.marks if mark.type in FORMATTING)]
        inside = self.spelled(node.children, node if node.type == "a" else link, marks)
        if node.type == "a":
            is_empty = not text_of(node) and not any(n.id for n in inside)
            if is_empty and (old is None or text_of(old)):
                yield from inside
                return
            if shell is None or (old and old.attribute("href") != node.attribute("href")):
                shell = self._link(node)
        elif node.type == "field" and shell is None and node.attribute("code"):
            shell = new_shell("w:fldSimple", {"w:instr": node.attribute("code")})
        elif shell is None:
            raise cannot_make(node)
        elif old and text_of(old) != text_of(node) and SHOWS_PLACEHOLDER in shell.properties:
            shell = without_property(node, SHOWS_PLACEHOLDER).source
            inside = list(map(filled_in, inside))
        if inside and "w:fldChar" not in shell.start:
            shell = opened(shell)
        yield node._replace(children=tuple(inside), source=shell)

    def _link(self, node: Node) -> Shell:
        address = node.attribute("href")
        if not isinstance(address, str) or not address.strip("#") or ILLEGAL.search(address):
            raise Refusal("no-address", 'A link needs an address in "href".', node_id=node.id)
        if address.startswith("#"):
            return new_shell("w:hyperlink", {"w:anchor": address.removeprefix("#")})
        edit = self._edit
        edit.package, key = edit.package.with_link(edit.part_name(node.id), address)
        part = edit.draft.node(edit.part_id(node.id))
        is_declared = f'xmlns:r="{RELATIONSHIPS}"' in part.source.start
        declaration = {} if is_declared else {"xmlns:r": RELATIONSHIPS}
        return new_shell("w:hyperlink", declaration | {"r:id": key})

    def _leaf(self, node: Node) -> Node:
        """Spell an inline element that holds no words, such as a picture or a page break."""
        if node.source is None:
            if node.type != "page-break":
                raise cannot_make(node)
            return node._replace(source=_PAGE_BREAK)
        old, alt = self._edit.original.find(node.id), node.attribute("alt")
        if node.type == "img" and old and old.attribute("alt") != alt:
            content = re.sub(
                f"<wp:docPr{ATTRIBUTES}>",
                lambda found: with_attribute(found[0], "descr", None if alt is None else str(alt)),
                node.source.content,
            )
            return with_xml(node, content=content)
        return node


def filled_in(run: Node) -> Node:
    """Take the grey of a content control's placeholder off the words that replace it."""
    if run.type != TEXT or "Placeholder" not in run.source.properties:
        return run
    return without_property(run, "w:rStyle")


def cannot_make(node: Node, hint: str = _HOW_TO_KEEP) -> Refusal:
    message = f"A new {quote(node.type)} cannot be made in a Word file."
    return Refusal("unknown-type", message, code="unknown-type", node_id=node.id, hint=hint)


def _with_pieces_joined(nodes: Sequence[Node]) -> Iterator[Node]:
    """Join the new and cut runs that are in one style. A run that is whole keeps its bytes."""

    def style(node: Node) -> object:
        is_piece = node.type == TEXT and isinstance(node.source, Run) and not node.source.content
        return (node.marks, node.source.properties) if is_piece else object()

    for _, group in groupby(nodes, style):
        first, *rest = group
        text = "".join([each.text or "" for each in (first, *rest)])
        yield first._replace(text=text) if rest else first
