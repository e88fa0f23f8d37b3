import pytest

import barkup
from barkup import Document, DocumentError, Grammar
from barkup.formats.convert import formatted
from tests.core.samples import move, put, reasons, remove

KINDS = {"text": "string", "maxSize": "number", "on": "boolean", "data": "json"}
DECLARED = {key: {"type": kind} for key, kind in KINDS.items()}
GRAMMAR = Grammar.from_dict(
    {"nodes": {"box": {"children": ["*"], "attributes": DECLARED}}, "unknownAttributes": "string"}
)
OPEN = '<div data-type="box" id="a"'


def read(text):
    return barkup.loads(text, GRAMMAR, format="markup")


def leaf(attributes):
    return f"{OPEN} {attributes}></div>\n"


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [
        ("", "syntax-error", "There is no element"),
        (f"\n {OPEN}>", "syntax-error", "<div> is never closed, at line 2, column 2"),
        (f'{OPEN} data-text="cut', "syntax-error", "malformed or cut off"),
        (f"<!DOCTYPE html>{OPEN}/>", "syntax-error", "no doctype"),
        (f"{OPEN}></di", "syntax-error", "malformed or cut off"),
        (f"{OPEN}></p>", "syntax-error", "</p> comes where <div> is open"),
        (f"{OPEN}/></div>", "syntax-error", "nothing is open"),
        (f"{OPEN}/><!-- cut", "syntax-error", "comment is never closed"),
        (f"{OPEN}/><!-- a --!> b -->", "syntax-error", "end this comment early"),
        (leaf('ID="b"'), "syntax-error", '"id" appears twice'),
        (leaf('data-text="\x00"'), "syntax-error", "NUL"),
        (leaf('data-text="&#xD800;"'), "syntax-error", "not a character"),
        (leaf(f'data-text="&#{"9" * 5000};"'), "syntax-error", "not a character"),
        (f"{OPEN}/>{OPEN}/>", "several-roots", "a second"),
        ("<div></div>", "missing-type", "data-type"),
        (f"{OPEN}>Hello</div>", "unexpected-text", '"Hello"'),
        (f"{OPEN}>\xa0</div>", "unexpected-text", "holds no text"),
        (leaf('class="wide"'), "reserved-attribute", '"class"'),
        (leaf('data-data="{broken"'), "wrong-type", "declared json"),
        (leaf("""data-data='{"a":1,"a":2}'"""), "wrong-type", "declared json"),
    ],
    ids=lambda value: value[:40],
)
def test_reading_repairs_nothing(text, reason, words):
    with pytest.raises(DocumentError) as caught:
        read(text)
    assert reasons(caught.value) == [reason]
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("written", "attributes"),
    [
        ('data-text="1.5" data-max-size="1.5"', {"text": "1.5", "maxSize": 1.5}),
        ('data-on="false" data-data="null"', {"on": False, "data": None}),
        ('data-text="&amp;lt; &quot;&#13;\n\t é"', {"text": '&lt; "\r\n\t é'}),
        ('data-data="&quot;1&quot;"', {"data": "1"}),
        ('data-text="" data-a-note="7" data-z="8"', {"text": "", "aNote": "7", "z": "8"}),
        ('data-max-size="9007199254740993"', {"maxSize": 2**53 + 1}),
        ('data-max-size="1e-7"', {"maxSize": 1e-7}),
        ('data-max-size="0.10000000000000000001"', {"maxSize": 0.1}),
        ('data-max-size="wide" data-on="1"', {"maxSize": "wide", "on": "1"}),
    ],
)
def test_values_are_read_as_declared_and_written_back(written, attributes):
    document = read(leaf(written))
    assert document.root.attributes == attributes
    assert barkup.dumps(document) == leaf(written)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("&eacute;&#233;&#xE9;&#x0000000e9;", "éééé"),
        ("1&#150;2 &#x80; &#x81;", "1\u20132 € \x81"),
        ("R&amp D &copy 2020 &#65 b", "R& D © 2020 A b"),
        ("?a=1&copy=2&notes&b Q&A; &", "?a=1&copy=2&notes&b Q&A; &"),
    ],
)
def test_character_references_mean_what_they_do_in_a_browser(written, meant):
    assert read(leaf(f'data-text="{written}"')).root.attributes == {"text": meant}


def test_any_layout_and_quoting_is_read_and_nesting_is_kept():
    text = "\n<P DATA-TYPE=box id = 'a' ><div\ndata-type=box id=b/></p >"
    expected = '<p data-type="box" id="a">\n  <div data-type="box" id="b"></div>\n</p>\n'
    assert barkup.dumps(read(text)) == text
    assert barkup.dumps(formatted(read(text))) == expected.replace("<p", "<div").replace(
        "p>", "div>"
    )


COMMENTED = f"""\
<!-- top -->
{OPEN}>
  <!-- about b -->
  <aside data-type="box" id="b"></aside>
  <div data-type="box" id="c"></div>
  <!-- last -->
</div>
<!-- end -->
"""


@pytest.mark.parametrize("operation", [remove("b"), move("b", after="c"), put("b", "on", True)])
def test_comments_and_tags_survive_an_edit_and_its_undoing(operation):
    result = read(COMMENTED).apply([operation])
    saved = barkup.dumps(result.document)
    assert ("<!-- about b -->\n  <aside" in saved) == (operation["op"] != "remove")
    assert barkup.dumps(read(saved).apply(result.inverse).document) == COMMENTED


def test_a_doubled_carriage_return_in_a_comment_is_one_line_end():
    saved = barkup.dumps(formatted(read(f"\n<!--a\r\r\nb-->{OPEN}/>")))
    assert saved == barkup.dumps(read(saved)) == f"<!--a\nb-->\n{OPEN}></div>\n"


def test_formatting_fills_missing_ids_and_touches_no_other():
    document = read('<div data-type="box"><div data-type="box" id=" A "/></div>')
    assert barkup.dumps(document).count(" id=") == 1
    root, child = read(barkup.dumps(formatted(document)))
    assert (root.saved_id, child.saved_id) == (root.id, " A ")


@pytest.mark.parametrize(
    ("document", "to"),
    [
        (read(COMMENTED), "json"),
        (Document.from_dict({"type": "box", "rev": 3}, GRAMMAR), "markup"),
        (Document.from_dict({"type": "box", "name": "\x00"}, GRAMMAR), "markup"),
    ],
)
def test_a_conversion_that_would_lose_something_is_refused(document, to):
    with pytest.raises(DocumentError) as caught:
        formatted(document, to)
    assert reasons(caught.value) == ["lossy-conversion"]


OWN_LAYOUT = """\
<DIV id='a' data-type=box data-max-size='1.50'>

\t<!-- about b -->
\t<div id='b'
\t     data-type=box />
\t<div id='c' data-type=box>
\t\t<div id='d' data-type=box data-text='caf&eacute;'></div>
\t</div>
</DIV>"""
NEW = '<div data-type="box" id="n"></div>'


def add(**placement):
    return {"op": "insert", "node": {"type": "box", "id": "n"}, **placement}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("operation", "old", "new"),
    [
        (put("a", "on", True), "'1.50'", "'1.50' data-on='true'"),
        (put("d", "text", 'it\'s "x"'), "caf&eacute;", 'it&#39;s "x"'),
        (remove("b"), "\n\n\t<!-- about b -->\n\t<div id='b'\n\t     data-type=box />", ""),
        (add(after="d"), "</div>\n\t</div>", f"</div>\n\t\t{NEW}\n\t</div>"),
        (add(parentId="b"), "box />", f"box>\n\t\t{NEW}\n\t</div>"),
        (
            move("d", after="c"),
            "\n\t\t<div id='d' data-type=box data-text='caf&eacute;'></div>\n\t</div>",
            "</div>\n\t<div id='d' data-type=box data-text='caf&eacute;'></div>",
        ),
    ],
)
def test_a_file_keeps_its_own_layout(operation, old, new, newline):
    text = OWN_LAYOUT.replace("\n", newline)
    result = read(text).apply([operation])
    saved = barkup.dumps(result.document)
    assert saved == OWN_LAYOUT.replace(old, new).replace("\n", newline)
    for edited in (result.document, read(saved)):
        assert barkup.dumps(edited.apply(result.inverse).document) == text


def test_a_source_in_a_patch_cannot_say_more_than_its_node():
    written = ["", "<script data-type=box id=n onclick=x>", "", "</script><b>"]
    node = {"type": "box", "id": "n", "savedId": "n", "source": {"written": written}}
    restore = {"op": "restore", "parentId": "a", "node": node}
    result = read(f"{OPEN}/>").apply([restore])
    assert "<div data-type=box id=n></div>" in barkup.dumps(result.document)
    written[0] = "<script></script>"
    assert reasons(read(f"{OPEN}/>").apply([restore])) == ["malformed-node"]


def test_undoing_a_move_leaves_the_other_siblings_their_lines():
    text = f'{OPEN}>\n <p data-type="box" id="b"/><p data-type="box" id="c"/></div>'
    result = read(text).apply([move("b", after="c")])
    assert barkup.dumps(result.document.apply(result.inverse).document) == text
