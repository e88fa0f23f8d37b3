"""Where each element of an HTML, XML or markup file stands in the file's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import barkup
from barkup.document.nodes import elements, first_difference
from barkup.formats.tags.spelling import written
from tests.formats.tagkit import op
from tests.formats.test_markup import GRAMMAR
from tests.formats.test_tag_properties import edit


def slices(document):
    """Give the text of each element by id, having checked that the spans nest in order."""
    text, spans = document.format.file_text(document), document.format.spans(document)
    assert spans.keys() == {node.id for node in document}
    assert spans[document.root.id] == (0, len(text))
    for node in document:
        inner = [offset for child in elements(node) for offset in spans[child.id]]
        offsets = [spans[node.id].start, *inner, spans[node.id].end]
        assert offsets == sorted(offsets)
    return {node_id: text[span.start : span.end] for node_id, span in spans.items()}


def below_the_root(document):
    found = slices(document)
    return [found[node.id] for node in document if node.id != document.root.id]


@pytest.mark.parametrize(
    ("format", "source", "expected"),
    [
        (
            "html",
            "\ufeff<p>a<br>\r\n<p>b\r\n",
            ["", "<p>a<br>\r\n<p>b", "<p>a<br>", "<br>", "<p>b"],
        ),
        ("html", b"\xef\xbb\xbf<!-- c -->\n<p>\xc3\xa9</p>", ["", "<p>é</p>", "<p>é</p>"]),
        (
            "html",
            "<!doctype html>\n<title>T</title>\n<body><table>\n<tr><td>x\n</table></body>\n",
            [
                *("<title>T</title>", "<title>T</title>"),
                *("<body><table>\n<tr><td>x\n</table></body>", "<table>\n<tr><td>x\n</table>"),
                *("<tr><td>x", "<tr><td>x", "<td>x"),
            ],
        ),
        ("xml", '\ufeff<?xml version="1.0"?>\r\n<r>&#x41;😀<a/>\r\n<a/></r>\r\n', ["<a/>", "<a/>"]),
        ("xml", "<r><a id='x'/><![CDATA[<a>]]><b id='x'/></r>", ["<a id='x'/>", "<b id='x'/>"]),
        ("xml", "\n<p>a&nbsp;</p>\n<ac:link/>\n", ["<p>a&nbsp;</p>", "<ac:link/>"]),
    ],
)
def test_a_span_is_the_element_as_the_file_spells_it(format, source, expected):
    assert below_the_root(barkup.loads(source, format=format)) == expected


@pytest.mark.parametrize("format", ["html", "xml"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(data=st.data())
def test_spans_after_a_patch_are_those_of_the_saved_file(format, data):
    document, _, result = edit(data, format)
    for version in (document, result.document):
        expected = [written(node) for node in version if node.id != version.root.id]
        assert below_the_root(version) == expected
        assert expected == [text.strip() for text in expected]
    saved = barkup.loads(barkup.dump_bytes(result.document))
    assert below_the_root(result.document) == below_the_root(saved)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("indent", ["  ", "\t"], ids=["usual layout", "own layout"])
def test_a_span_of_markup_reads_as_that_element(newline, indent):
    lines = ["<!-- top -->", '<div data-type="box" id="a">', f"{indent}<!-- above -->"]
    lines += [f'{indent}<div data-type="box" id="{name}"></div>' for name in "bc"]
    document = barkup.loads("\ufeff" + newline.join([*lines, "</div>", ""]), GRAMMAR)
    new = {"type": "box", "attributes": {"text": "two\nlines"}, "children": [{"type": "box"}]}
    patch = [op("insert", node=new, after="b"), op("move", "b", parentId="c")]
    result = document.apply(patch)
    assert result.ok
    for version in (document, result.document):
        for node, text in zip(list(version)[1:], below_the_root(version), strict=True):
            assert text.startswith("<div") and text.endswith("</div>")
            again = barkup.loads(text, GRAMMAR).root
            assert again.saved_id == node.saved_id and not first_difference(node, again)
