"""Word's revisions at the level of XML: writing new ones, and accepting or rejecting old ones."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from barkup.document.issues import Refusal
from barkup.document.suggestions import Decision, not_trackable
from barkup.formats.word.elements import (
    ATTRIBUTES,
    PARAGRAPH_PROPERTIES,
    ROW_PROPERTIES,
    RUN_PROPERTIES,
    Element,
    Properties,
    attributes_of,
    child,
    child_xml,
    children,
    element_at,
    split,
    tag,
)
from barkup.formats.word.formatting import untracked
from barkup.formats.word.inlines import MARKERS
from barkup.formats.word.reader import elements_after, next_block

_INSERTIONS = ("w:ins", "w:moveTo", "w:cellIns")
_DELETIONS = ("w:del", "w:moveFrom", "w:cellDel")
ANY_REVISION = re.compile(
    r"<w:(?:ins|del|move\w+|cell(?:Ins|Del|Merge)|\w+Change|customXml\w+Range\w+)[\s/>]"
)
_CONTAINERS = frozenset(
    {"w:tbl", "w:tc", "w:sdt", "w:sdtContent", "w:customXml", "w:smartTag", "w:dir", "w:bdo"}
    | {"w:hyperlink", "w:fldSimple", "w:footnote", "w:endnote"}
)
_GONE_WHEN_EMPTY = frozenset(
    {"w:hyperlink", "w:fldSimple", "w:smartTag", "w:sdt", "w:tbl", "m:oMath", "m:oMathPara"}
)
_CONTENT = re.compile(r"<(?:[wm]:r|w:p|w:tr)[\s/>]")
_KEPT_MARKER = re.compile(rf"<w:(?:bookmark|commentRange|perm)(?:Start|End)\s{ATTRIBUTES}(?<=/)>")
_REVISED_RANGE = re.compile(rf"<w:((?:move|customXml)\w+Range)(Start|End)\s{ATTRIBUTES}(?<=/)>")
_WHEN_DELETED = {"w:t": "w:delText", "w:instrText": "w:delInstrText"}
_WHEN_RESTORED = {deleted: name for name, deleted in _WHEN_DELETED.items()}
_NOT_IN_A_CHANGE = {
    "w:pPr": ("w:rPr", "w:sectPr"),
    "w:sectPr": ("w:headerReference", "w:footerReference"),
}
"""The children that a record of old properties does not hold, apart from revisions."""


class Reviser:
    """Writes revisions by one author. Their ids are left empty, for `RevisionIds` to fill in."""

    def __init__(self, author: str, date: str) -> None:
        self._signed = {"w:id": "", "w:author": author, "w:date": date}

    def marked(self, xml: str, name: str) -> str:
        """Mark all the runs, paragraphs and rows in some XML with `w:ins` or `w:del`."""
        elements, rest = split(xml)
        written = []
        for is_run, group in groupby(elements, lambda each: each.name in ("w:r", "m:oMath")):
            if is_run:
                runs = "".join([_as_revised(each, name) for each in group])
                written.append(f"{tag(name, self._signed, '>')}{runs}</{name}>")
            else:
                written += [self._marked(each, name) for each in group]
        return "".join([*written, rest])

    def _marked(self, element: Element, name: str) -> str:
        if element.name == "w:p":
            properties, content = paragraph_parts(element)
            return element.holding(self.with_mark(properties, name) + self.marked(content, name))
        if element.name == "w:tr":
            parts, rest = split(element.inner)
            first = "".join([each.xml for each in parts if each.name == "w:tblPrEx"])
            own = "".join([each.xml for each in parts if each.name == "w:trPr"])
            cells = "".join(
                [each.xml for each in parts if each.name not in ("w:tblPrEx", "w:trPr")]
            )
            # Some validators want a property before the revision, so an idle one is given.
            own = own if children(own) else '<w:trPr><w:gridBefore w:val="0"/></w:trPr>'
            own = ROW_PROPERTIES.with_children(own, {name: tag(name, self._signed)})
            return element.holding(first + own + self.marked(cells, name) + rest)
        if element.name in _INSERTIONS:
            # Some validators take only one deletion in an insertion.
            parts, rest = split(self.marked(element.inner, name))
            return "".join([element.holding(each.xml) for each in parts]) + rest
        if element.name in _CONTAINERS:
            return element.holding(self.marked(element.inner, name))
        is_inert = element.name in _DELETIONS or re.search("(?:Pr|PrEx|Grid|Data)$", element.name)
        if is_inert or MARKERS.fullmatch(element.name):
            return element.xml
        raise not_trackable(f"Word cannot track a change to {element.name} here.")

    def with_mark(self, properties: str, name: str) -> str:
        """Give a paragraph's properties with its end marked by `w:ins` or `w:del`."""
        if child(properties, "w:rPr", name):
            return properties  # Someone else has made this revision already.
        if name == "w:del" and "<w:sectPr" in properties:
            raise not_trackable("This paragraph ends a section, so its removal cannot be tracked.")
        old = child_xml(properties, "w:rPr")
        mark = RUN_PROPERTIES.with_children(old, {name: tag(name, self._signed)})
        return PARAGRAPH_PROPERTIES.with_children(properties, {"w:rPr": mark})

    def changed(self, kind: Properties, old: str, new: str) -> str:
        """Give new properties with a record of the old. An earlier record keeps its old values."""
        change, unrecorded = f"{kind.name}Change", _NOT_IN_A_CHANGE.get(kind.name, ())
        own = {each.name: each.xml for each in children(old) if each.name in unrecorded}

        def values(properties: str) -> str:
            skipped = (change, *unrecorded)
            return "".join([each.xml for each in children(properties) if each.name not in skipped])

        if values(old) == values(new):
            return old
        earlier = child(old, change)
        record = (
            earlier.inner if earlier else f"<{kind.name}>{untracked(values(old))}</{kind.name}>"
        )
        own[change] = f"{tag(change, self._signed, '>')}{record}</{change}>"
        return kind.with_children(f"<{kind.name}>{values(new)}</{kind.name}>", own)


def paragraph_parts(paragraph: Element) -> tuple[str, str]:
    """Give a paragraph's properties, and its content."""
    properties = paragraph.leading("w:pPr")
    return properties, paragraph.inner[len(properties) :]


def _as_revised(run: Element, name: str) -> str:
    if "<w:txbxContent" in run.inner:
        raise not_trackable("Adding or removing a text box cannot be tracked.")
    return _renamed(run.xml, _WHEN_DELETED) if name == "w:del" else run.xml


def _renamed(xml: str, names: Mapping[str, str]) -> str:
    return re.sub(rf"(</?)({'|'.join(names)})(?=[\s/>])", lambda n: n[1] + names[n[2]], xml)


def decided(xml: str, decision: Decision) -> str:
    """Accept or reject the revisions in a whole part."""
    ranges: set[tuple[str, str | None]] = set()

    def range_end(found: re.Match[str]) -> str:
        attributes = attributes_of(found[0])
        key = found[1], attributes.get("w:id")
        if decision.author in (None, attributes.get("w:author")):
            ranges.add(key)
        return "" if key in ranges else found[0]

    try:
        return _Decider(decision).content(_REVISED_RANGE.sub(range_end, xml))
    except RecursionError:
        raise Refusal("too-deep", "A revision lies too deep in the file's XML.") from None


class _Decider:
    """Rewrites XML as it stands once the revisions that a decision covers are settled."""

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._going = _DELETIONS if decision.accepts else _INSERTIONS
        """The revisions whose content goes."""

    def content(self, xml: str) -> str:
        if not ANY_REVISION.search(xml):
            return xml
        elements, rest = split(xml)
        written: list[str] = []
        carried = ""
        for place, element in enumerate(elements):
            if element.name != "w:p":
                if carried and MARKERS.fullmatch(element.name):
                    carried += element.xml
                else:
                    written.append(self._element(element))
                continue
            properties, inner = paragraph_parts(element)
            inner, carried = carried + self.content(inner), ""
            if self._goes(child(properties, "w:rPr")):
                following = next_block(elements_after(elements, place))
                if following == "w:p":
                    carried = inner  # Its words join the next paragraph, whose properties win.
                    continue
                is_needed = following is None and not _ends_in_a_paragraph(written)
                if not (is_needed or _CONTENT.search(inner)):
                    written += _KEPT_MARKER.findall(inner)
                    continue
            written.append(element.holding(self.content(properties) + inner))
        return "".join([*written, rest])

    def _covers(self, revision: Element) -> bool:
        return self._decision.author in (None, revision.get("w:author"))

    def _goes(self, properties: Element | None) -> bool:
        """Tell whether the paragraph mark, row or cell with these properties is to go."""
        marks = split(properties.inner)[0] if properties else []
        return any(each.name in self._going and self._covers(each) for each in marks)

    def _element(self, element: Element) -> str:
        name, xml = element.name, element.xml
        if not ANY_REVISION.search(xml):
            return xml
        is_revision = name in (*_INSERTIONS, *_DELETIONS, "w:cellMerge") or name.endswith("Change")
        if is_revision and not self._covers(element):
            return xml if name.endswith("Change") else element.holding(self.content(element.inner))
        is_row_or_cell = name in ("w:tr", "w:tc")
        if name in self._going or (is_row_or_cell and self._goes(child(xml, f"{name}Pr"))):
            return "".join(_KEPT_MARKER.findall(xml))
        if name in _INSERTIONS:
            return self.content(element.inner)
        if name in _DELETIONS:
            return _renamed(self.content(element.inner), _WHEN_RESTORED)
        if is_revision:
            return ""
        change = child(xml, f"{name}Change")
        if change and self._covers(change) and not self._decision.accepts:
            element = _with_old_properties(element, change)
        inner = self.content(element.inner)
        if name in _GONE_WHEN_EMPTY and _CONTENT.search(xml) and not _CONTENT.search(inner):
            return "".join(_KEPT_MARKER.findall(inner))
        if name in ("w:footnote", "w:endnote") and self._is_gone(element, inner):
            return ""
        is_empty = not inner and name in ("w:rPr", "w:pPr", "w:trPr")
        return "" if is_empty else element.holding(inner)

    def _is_gone(self, note: Element, inner: str) -> bool:
        marks = [
            child(each.xml, "w:pPr", "w:rPr") for each in children(note.xml) if each.name == "w:p"
        ]
        return bool(marks) and all(map(self._goes, marks)) and not re.search(r"<w:r[\s>]", inner)


def _ends_in_a_paragraph(written: Sequence[str]) -> bool:
    blocks = (element_at(each) for each in reversed(written))
    return next_block(filter(None, blocks)) == "w:p"


def _with_old_properties(element: Element, change: Element) -> Element:
    """Put back the properties that a change has recorded, and keep those that it cannot record."""
    unrecorded = (*_NOT_IN_A_CHANGE.get(element.name, ()), *_INSERTIONS, *_DELETIONS)
    kept = [each for each in children(element.xml) if each.name in unrecorded]
    recorded = [each for each in children(change.inner) if each.name not in unrecorded]
    parts = [*kept, *recorded] if element.name in ("w:rPr", "w:sectPr") else [*recorded, *kept]
    return element._replace(inner="".join([each.xml for each in parts]))
