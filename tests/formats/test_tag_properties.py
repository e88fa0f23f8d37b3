"""What holds for any edit of any XML or HTML file, judged by lxml and html5lib."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import barkup
from barkup.document.nodes import text_of, walk
from tests.formats.tagkit import (
    TRUSTING,
    html5lib_tree,
    html_tree,
    lxml_tree,
    op,
    undone,
    xml_tree,
)

pick = st.sampled_from
PIECES = ["a", "word", " ", "\n", "\r", "\t", "<", ">", "&", "amp;", '"', "'", "]]", "é", "€", "😀"]
WORDS = st.lists(pick([*PIECES, "</script>", "<!--", "\xa0"]), max_size=4).map("".join)
GAPS = ["", "", "\n  ", "\r\n\t", " "]


def content(children):
    gaps = pick(GAPS)
    return st.tuples(gaps, st.lists(children, max_size=4), gaps).map(
        lambda drawn: "".join(drawn[0] + child for child in drawn[1]) + drawn[2]
    )


@st.composite
def xml_element(draw, depth=0):
    name = draw(pick(["a", "b", "pre", "n:c"]))
    values = ["k='v'", 'j = "&lt;&#x41;\n"', "n:k=''", 'xmlns="urn:other"', "xmlns:n='urn:m'"]
    start = f"<{name}" + "".join(f" {each}" for each in draw(st.lists(pick(values), unique=True)))
    runs = ["one two", "é&#xA0;&amp;", "&unread;", "<!-- c -->", "<?pi x?>", "<![CDATA[<&]]>", ">"]
    if depth == 3 or draw(st.integers(0, 4)) == 4:
        return start + draw(pick(["/>", " />", "\n/>"]))
    inside = draw(content(xml_element(depth + 1) | pick(runs)))
    return f"{start}>{inside}</{name}{draw(pick(['', ' ']))}>"


@st.composite
def xml_files(draw):
    label = draw(pick(["UTF-8", "UTF-16", "ISO-8859-1"]))
    prolog = f'<?xml version="1.0" encoding="{label}"?>\n<!DOCTYPE r SYSTEM "r.dtd">\n'
    root = f'<r xmlns:n="urn:n">{draw(xml_element())}{draw(content(xml_element()))}</r>'
    return f"{prolog}{root}<!-- end -->\n".encode(label)


INLINE = ["one two", "é&nbsp;&amp", "a < b", "<br>", "<IMG src=a.png alt='x' />", "<!-- c -->"]
INLINE += ["<b>bold</B>", "<a href=/x?a=1&copy=2 hidden>link <i>it</i></a>"]
BLOCKS = ["<hr>", "<script>if (a<b) c('<p>')</script>", "<pre>\n\nkept\n</pre>"]
BLOCKS += ["<svg viewBox='0 0 1 1'><path d=M0 /><text>t</text></svg>", "<textarea><b></textarea>"]
BLOCKS += ["<select><option>x<option selected>y</select>"]


@st.composite
def html_block(draw, depth=0):
    def element(name, inside):
        return f"<{name}{draw(pick(['', ' class=c']))}>{inside}{draw(pick(['', f'</{name}>']))}"

    def line():
        return "".join(draw(st.lists(pick(INLINE), min_size=1, max_size=3)))

    gap, kind = draw(pick(GAPS)), draw(pick(["p", "ul", "table", "other", "div"][: 5 - depth // 2]))
    if kind == "p":
        return element("p", line())
    if kind == "ul":
        return f"<ul>{gap}{element('li', line())}{gap}{element('li', line())}{gap}</ul>"
    if kind == "table":
        rows = [element("tr", element("td", line()) + element("th", line())) for _ in range(2)]
        return f"<table>{gap}{gap.join(rows)}{gap}</table>"
    if kind == "div":
        return f"<div>{draw(content(html_block(depth + 1)))}</div>"
    return f"<div>{draw(pick(BLOCKS))}</div>"


@st.composite
def html_files(draw):
    label = draw(pick(["utf-8", "windows-1252"]))
    head = f"<meta charset={label}><title>T</title>"
    frames = [f"<html>\n<head>{head}</head>\n<body>%s</body>\n</html>\n", f"{head}%s"]
    body = draw(html_block()) + draw(content(html_block()))
    return f"<!doctype html>\n{draw(pick(frames)) % body}".encode(label)


TYPES = {
    "xml": ["a", "b", "n:c", "pre"],
    "html": ["p", "div", "b", "a", "li", "ul", "tr", "td", "br", "h2", "pre", "script", "svg"],
}
FILES = {"xml": xml_files(), "html": html_files()}


@st.composite
def operations(draw, document):
    nodes, types = list(document), pick(TYPES[document.format.name])
    node, anchor = draw(pick(nodes[::-1])), draw(pick(nodes[::-1]))
    placement = {draw(pick(["before", "after", "parentId"])): anchor.id}
    key, text = draw(pick([*node.attributes, "k", "title"])), text_of(node)
    start = draw(st.integers(0, len(text)))
    find = text[start : start + draw(st.integers(1, 12))]
    new = {"type": draw(types), "text": draw(WORDS)}
    choices = [
        op("move", node.id, **placement),
        op("insert", node=new, **placement),
        op("insert", node={"type": draw(types), "children": [new]}, **placement),
        op("remove", node.id),
        op("set-attribute", node.id, key=key, value=draw(WORDS)),
        op("remove-attribute", node.id, key=key),
        op("set-text", node.id, text=draw(WORDS)),
        op("replace-text", node.id, find=find, with_=draw(WORDS)),
        op("wrap-text", node.id, find=find, type=draw(types)),
        op("set-type", node.id, type=draw(types)),
    ]
    return draw(pick(choices))


def edit(data, format, most=4):
    """A document, and the result of a patch made of those drawn operations that it accepts."""
    document = barkup.loads(data.draw(FILES[format]))
    patch, result = [], None
    for _ in range(data.draw(st.integers(1, most))):
        operation = data.draw(operations(result.document if result else document))
        if (attempt := document.apply([*patch, operation], policy=TRUSTING)).ok:
            patch, result = [*patch, operation], attempt
    assume(patch)
    return document, patch, result


def assert_reads_back(document):
    if document.format.name == "xml":
        assert lxml_tree(barkup.dump_bytes(document)) == xml_tree(document.root)
    else:
        text = barkup.dump_bytes(document).decode(document.note.encoding.codec)
        assert html5lib_tree(text) == html_tree(document.root)


few = settings(max_examples=25)
each_format = pytest.mark.parametrize("format", FILES)


@each_format
@few
@given(data=st.data())
def test_an_empty_patch_gives_the_same_bytes(format, data):
    source = data.draw(FILES[format])
    document = barkup.loads(source).apply([]).document
    assert document.format.name == format
    assert barkup.dump_bytes(document) == source
    assert_reads_back(document)


@each_format
@settings(max_examples=50)
@given(data=st.data())
def test_an_edited_file_reads_back_as_the_patched_tree(format, data):
    assert_reads_back(edit(data, format)[2].document)


@each_format
@few
@given(data=st.data())
def test_the_inverse_restores_the_bytes(format, data):
    document, _, result = edit(data, format)
    assert undone(result) == barkup.dump_bytes(document)


@each_format
@few
@given(data=st.data())
def test_a_diff_turns_one_saved_file_into_the_other(format, data):
    document, _, result = edit(data, format)
    saved = barkup.dump_bytes(result.document)
    again = document.apply(barkup.diff(document, barkup.loads(saved)), policy=TRUSTING)
    assert again.ok, again.issues
    assert barkup.dump_bytes(again.document) == saved


@each_format
@few
@given(data=st.data())
def test_bytes_outside_the_edited_element_survive(format, data):
    document, (operation,), result = edit(data, format, most=1)
    named = [operation[key] for key in ("id", "before", "after", "parentId") if key in operation]
    lineages = [[node.id for node in document.lineage(each)] for each in named]
    if operation["op"] in ("insert", "move", "remove", "set-type"):
        lineages = [lineage[1:] or lineage for lineage in lineages]
    holder = next(each for each in lineages[0] if each in lineages[-1])
    before, after = around(document, holder)
    saved = barkup.dumps(result.document)
    assert saved.startswith(before)
    assert saved[len(before) :].endswith(after)


def around(document, node_id):
    """The text before and after an element, found by where a mark put in its place shows up."""

    def marked(node):
        if node.id == node_id:
            return node._replace(children=(), source=("\0", ""))
        return node.with_children(tuple(map(marked, node.children)))

    copy = barkup.Document(marked(document.root), document.grammar, document.format, document.note)
    before, after = barkup.dumps(copy).split("\0")
    assert re.fullmatch(f"{re.escape(before)}.*{re.escape(after)}", barkup.dumps(document), re.S)
    return before, after


@few
@given(data=st.data())
def test_a_move_keeps_every_name_in_its_namespace(data):
    document = barkup.loads(data.draw(FILES["xml"]))
    node, parent = (data.draw(pick(list(document)[1:])) for _ in range(2))
    result = document.apply([op("move", node.id, parentId=parent.id)])
    assume(parent.id not in {each.id for each in walk(node)})

    def names(tree):
        kind, attributes, children = tree
        elements = [child for child in children if isinstance(child, tuple) and len(child) == 3]
        inner = [name for element in elements for name in names(element)]
        return sorted([(kind, sorted(attributes)), *inner])

    trees = [lxml_tree(barkup.dump_bytes(each)) for each in (document, result.document)]
    assert names(trees[0]) == names(trees[1])
