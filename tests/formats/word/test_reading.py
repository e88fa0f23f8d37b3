"""What a Word file reads as, and which files are refused."""

import re
import struct

import pytest

import barkup
from barkup import limits
from barkup.document.nodes import text_of
from barkup.formats.word.styles import spelled
from tests.formats.word.files import (
    BY_BOB,
    W,
    body,
    deleted,
    docx,
    edited,
    entries,
    item,
    level,
    p,
    refusal,
    replace,
    sample,
    view,
    xml,
    zipped,
)


def test_the_view_has_every_part():
    assert view(sample()) == "\n".join(
        [
            "<body>",
            "<h1>Terms</h1>",
            "<ol>",
            '<li n="1.">Payment</li>',
            '<li n="1.1" level="2">Pay within thirty days.</li>',
            '<li n="(a)" level="3">by bank transfer</li>',
            '<li n="1.2" level="2">Interest is due on late payments.</li>',
            "</ol>",
            "<p>The <strong>Supplier</strong> delivers the goods.</p>",
            "<p>Notice is twelve long days.</p>",
            '<p>See <field code="PAGE">1</field> and '
            '<comment label="0">these words</comment> too.</p>',
            "<table>",
            "<tr><td>Item</td><td>Price</td></tr>",
            "<tr><td>Tea</td><td>4</td></tr>",
            "<tr><td>Rye bread</td><td>3</td></tr>",
            "</table>",
            '<p>A note<footnote label="1"/> follows.</p>',
            "<p>The first section ends.</p>",
            "<p>Signed by both parties.</p>",
            "</body>",
            "<header>\n<p>Draft contract</p>\n</header>",
            '<footnotes>\n<aside label="1">It is short.</aside>\n</footnotes>',
            '<comments>\n<aside label="0" author="Bob">Are they right?</aside>\n</comments>\n',
        ]
    )
    assert barkup.dump_bytes(barkup.loads(sample())) == sample()


def numbers(data):
    return [node.attribute("n") for node in barkup.loads(data) if node.attribute("n")]


def test_numbers_follow_levels_and_restarts():
    items = [
        item("a"),
        item("b", 2),
        item("c", 1),
        item("d"),
        item("e", 0, 2),
        item("f", 1, 2),
        item("g", 0, 2),
    ]
    assert numbers(docx(*items)) == ["1.", "(a)", "1.2", "2.", "7.", "7.1", "8."]


def test_numbers_follow_styles_and_legal_numbering():
    levels = level(0, "upperRoman", "Article %1") + level(
        1, "decimal", "%1.%2", '<w:pStyle w:val="Sub"/><w:isLgl/>'
    )
    styles = (
        '<w:style w:styleId="Top"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="Sub"><w:basedOn w:val="Top"/></w:style>'
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="3">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="3"/></w:num>'
    )
    blocks = [p("x", properties=f'<w:pStyle w:val="{name}"/>') for name in ("Top", "Top", "Sub")]
    assert numbers(docx(*blocks, styles=styles, numbering=numbering)) == [
        "Article I",
        "Article II",
        "2.1",
    ]


@pytest.mark.parametrize(
    ("count", "format", "printed"),
    [
        (28, "lowerLetter", "bb"),
        (14, "lowerRoman", "xiv"),
        (3, "decimalZero", "03"),
        (12, "ordinal", "12th"),
        (1, "chineseCounting", "一"),
        (10, "chineseCounting", "十"),
        (21, "chineseCounting", "二十一"),
    ],
)
def test_number_formats(count, format, printed):
    assert spelled(count, format) == printed


@pytest.mark.parametrize(
    ("request_", "words"),
    [("Shorten clause 1.2.", "Interest"), ("1.1(a)", "by bank"), ("Section 1", "Payment")],
)
def test_a_request_finds_a_clause_by_its_number(request_, words):
    assert text_of(barkup.find(barkup.loads(sample()), request_)[0]).startswith(words)


GONE = f'<w:rPr><w:del w:id="1" {BY_BOB}/></w:rPr>'


def test_deleted_paragraphs_and_marks_read_as_accepted():
    data = docx(
        p(deleted("Gone"), properties=GONE), p("One ", properties=GONE), p("line."), p("End")
    )
    assert body(data) == "<p>One line.</p>\n<p>End</p>"
    assert xml(edited(data, replace("line", "row"))).count("<w:del ") == 3
    assert "Gone" in xml(edited(data, {"op": "remove", "id": "text=One line"}))


def test_what_is_not_understood_survives():
    strange = '<x:odd xmlns:x="urn:x" a=">"><!-- </x:odd> --><x:odd/></x:odd>'
    data = docx(strange, "\n  <!-- note -->\n", p("a ", strange, f"<w:r>{strange}</w:r>", " b"))
    assert body(data) == '<block kind="odd"/>\n<p>a <object kind="odd"/><object kind="odd"/> b</p>'
    assert xml(edited(data, replace(" b<", " c<"))).count(strange) == 3


def test_another_prefix_and_encoding_read_the_same():
    parts = entries(sample())
    text = re.sub(r"\bw:", "ns0:", xml(sample())).replace("xmlns:w=", "xmlns:ns0=")
    data = zipped(parts | {"word/document.xml": text.encode("utf-16")})
    assert view(data) == view(sample())
    assert "sixty" in view(edited(data, replace("thirty", "sixty")))


def lying_about_size(data):
    place = data.rindex(b"word/document.xml") - 22
    return data[:place] + struct.pack("<L", 10) + data[place + 4 :]


def with_part(name, content):
    return zipped(entries(sample()) | {name: content})


@pytest.mark.parametrize(
    ("data", "reason", "cause"),
    [
        (sample()[:-200], "bad-archive", "cut off"),
        (lying_about_size(sample()), "bad-archive", "stated size"),
        (with_part("WORD/Document.xml", "<a/>"), "bad-archive", "two entries"),
        (with_part("word/document.xml", "<!DOCTYPE a><a/>"), "bad-archive", "DOCTYPE"),
        (with_part("word/document.xml", "<w:document>"), "syntax-error", "word/document.xml"),
        (docx("<w:sdt><w:sdtContent>" * 70 + "</w:sdtContent></w:sdt>" * 70), "too-deep", "60"),
        (
            b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "protected-file",
            "password",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read(data, reason, cause):
    with pytest.raises(barkup.DocumentError, match=cause) as error:
        barkup.loads(data)
    assert error.value.issues[0].reason == reason


@pytest.mark.parametrize("limit", ["UNPACKED_BYTES", "ARCHIVE_ENTRIES", "PART_TAGS"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(barkup.DocumentError, match="limit"):
        barkup.loads(sample())


STRICT = xml(sample()).replace(W, "http://purl.oclc.org/ooxml/wordprocessingml/main")
LOCK = '<w:documentProtection w:edit="readOnly" w:enforcement="{}"/>'.format


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_part("_xmlsignatures/sig1.xml", "<a/>"), "signed"),
        (with_part("word/vbaProject.bin", "x"), "macros"),
        (with_part("word/document.xml", STRICT), "Strict"),
        (docx(p("thirty"), settings=LOCK(1)), "readOnly"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_protected_file_opens_but_takes_no_edit(data, cause):
    issue = refusal(data, replace("thirty", "sixty"))
    assert (issue.reason, cause in issue.message) == ("protected-file", True)


def test_protection_that_is_not_enforced_is_no_bar():
    assert body(edited(docx(p("a"), settings=LOCK(0)), replace(">a<", ">b<"))) == "<p>b</p>"
