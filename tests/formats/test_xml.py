import pytest
from lxml import etree

import barkup
from barkup.document.nodes import text_of
from tests.formats.tagkit import lxml_tree, op, patched, refusal, xml_tree

DTD = '<!DOCTYPE r SYSTEM "unread.dtd">'


@pytest.mark.parametrize("name", ["install-pump.dita", "release-notes.xml"])
def test_the_examples_read_as_lxml_reads_them(corpus, name):
    data = (corpus / "documents" / name).read_bytes()
    document = barkup.loads(data)
    assert xml_tree(document.root) == lxml_tree(data)
    assert patched(data) == data


def test_one_edit_of_a_real_topic_changes_only_its_own_bytes(shared):
    data = (shared / "documents/using-dita-command.dita").read_bytes()
    fix = op("replace-text", "<postreq>", find="or or", with_="or")
    assert patched(data, fix) == data.replace(b"or or", b"or")


@pytest.mark.parametrize(
    ("label", "codec", "word"),
    [
        ("UTF-8", "utf-8-sig", "é"),
        ("UTF-16", "utf-16", "é"),
        ("UTF-16BE", "utf-16-be", "é"),
        ("UTF-32", "utf-32", "é"),
        ("iso-8859-1", "latin-1", "é"),
        ("Shift_JIS", "shift_jis", "日本"),
        ("Shift_JIS", "cp932", "①"),
        ("Windows-31J", "cp932", "①"),
        ("x-sjis", "shift_jis", "日本"),
        ("ISO-2022-JP", "iso2022_jp", "日本"),
        ("windows-874", "cp874", "ไทย"),
        ("ISO-8859-8-I", "iso8859-8", "א"),
        ("IBM00858", "cp858", "é"),
        ("IBM037", "cp037", "é"),
    ],
)
def test_a_file_keeps_its_encoding(label, codec, word):
    text = f'<?xml version="1.0" encoding="{label}"?>\r\n<r><a>{word}</a><b>old</b></r>\r\n'
    saved = patched(text.encode(codec), op("set-text", "<b>", text=f"{word}😀"))
    face = "😀" if codec.startswith("utf") else "&#x1F600;"
    assert saved == text.replace("old", word + face).encode(codec)


EDITS = {
    "removing inline markup keeps the words after it": (
        "<r>Press <b>Start</b> and wait.</r>",
        op("remove", "<b>"),
        "<r>Press  and wait.</r>",
    ),
    "a removed element takes its line": (
        "<r>\n  <a/>\n  <b/>\n</r>",
        op("remove", "<a>"),
        "<r>\n  <b/>\n</r>",
    ),
    "an attribute keeps its quotes and neighbours": (
        "<r k = 'v'\n   j=\"&#65;\" />",
        op("set-attribute", "<r>", key="k", value="it's <&>\n"),
        "<r k = 'it&#39;s &lt;&amp;&gt;&#10;'\n   j=\"&#65;\" />",
    ),
    "new elements follow tabs and CRLF": (
        "<r>\r\n\t<a>\r\n\t\t<b/>\r\n\t</a>\r\n</r>",
        op("insert", node={"type": "a", "children": [{"type": "b", "text": "<"}]}, after="<a>"),
        "<r>\r\n\t<a>\r\n\t\t<b/>\r\n\t</a>\r\n\t<a>\r\n\t\t<b>&lt;</b>\r\n\t</a>\r\n</r>",
    ),
    "preserved space gets no indentation": (
        "<r xml:space='preserve'>\n  <a/>\n</r>",
        op("insert", node={"type": "b"}, parentId="<r>"),
        "<r xml:space='preserve'>\n  <a/>\n<b/></r>",
    ),
    "a new id goes where the file keeps ids": (
        '<r xml:id="top"/>',
        op("insert", node={"type": "a", "id": "new"}, parentId="top"),
        '<r xml:id="top"><a xml:id="new"/></r>',
    ),
    "a moved element keeps its namespaces": (
        '<r><a xmlns="urn:a" xmlns:x="urn:x"><b x:k="1"/></a><c/></r>',
        op("move", "<b>", parentId="<c>"),
        '<r><a xmlns="urn:a" xmlns:x="urn:x"></a>'
        '<c><b x:k="1" xmlns="urn:a" xmlns:x="urn:x"/></c></r>',
    ),
    "a namespace that is an entity stays one": (
        '<!DOCTYPE r [<!ENTITY n "urn:a">]><r><a xmlns="&n;"><b/></a></r>',
        op("move", "<b>", after="<a>"),
        '<!DOCTYPE r [<!ENTITY n "urn:a">]><r><a xmlns="&n;"></a><b xmlns="&n;"/></r>',
    ),
    "replace-text leaves other spellings alone": (
        "<r>&#x41; old &apos;<!--c--><?pi x?></r>",
        op("replace-text", "<r>", find="A old", with_="A new"),
        "<r>&#x41; new &apos;<!--c--><?pi x?></r>",
    ),
    "replace-text may quote markup's words as context": (
        "<r>to <b>30 Nm</b>.</r>",
        op("replace-text", "<r>", find="to 30 Nm.", with_="to 35 Nm."),
        "<r>to <b>35 Nm</b>.</r>",
    ),
    "CDATA stays CDATA": (
        "<r><![CDATA[a < b]]></r>",
        op("replace-text", "<r>", find="b", with_="c && d"),
        "<r><![CDATA[a < c && d]]></r>",
    ),
    "set-text keeps an entity that it repeats": (
        f"{DTD}<r>The <b>&product;</b> pump</r>",
        op("set-text", "<r>", text="A &product; &other;"),
        f"{DTD}<r>A &product; &amp;other;</r>",
    ),
    "replace-text reaches round an entity": (
        f"{DTD}<r>The &product; pump</r>",
        op("replace-text", "<r>", find="The &product; pump", with_="A &product; unit"),
        f"{DTD}<r>A &product; unit</r>",
    ),
    "replace-text replaces a whole entity": (
        f"{DTD}<r>The &product; pump</r>",
        op("replace-text", "<r>", find="&product;", with_="&co;"),
        f"{DTD}<r>The &amp;co; pump</r>",
    ),
    "replace-text adds words beside an entity": (
        f"{DTD}<r>&product;</r>",
        op("replace-text", "<r>", find="&product;", with_="&product; II"),
        f"{DTD}<r>&product; II</r>",
    ),
    "wrap-text takes in whole elements": (
        "<r>see <b>this</b> page</r>",
        op("wrap-text", "<r>", find="e this p", type="a", attributes={"href": "?a&b"}),
        '<r>se<a href="?a&amp;b">e <b>this</b> p</a>age</r>',
    ),
    "set-type changes only the names": (
        "<r><a  k='v' >x</a></r>",
        op("set-type", "<a>", type="b"),
        "<r><b  k='v' >x</b></r>",
    ),
}


@pytest.mark.parametrize(("source", "operation", "expected"), EDITS.values(), ids=list(EDITS))
def test_edits(source, operation, expected):
    assert patched(source, operation) == expected


def test_the_end_of_cdata_in_new_words_reads_back():
    saved = patched("<r><![CDATA[x]]></r>", op("set-text", "<r>", text="a]]>b"))
    assert etree.fromstring(saved).text == "a]]>b"


@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (op("set-type", "<b>", type="two words"), "bad-name"),
        (op("set-attribute", "<b>", key="1st", value=""), "bad-name"),
        (op("set-attribute", "<b>", key="n:k", value=""), "unbound-prefix"),
        (op("set-attribute", "<b>", key="id", value="top"), "duplicate-id"),
        (op("set-attribute", "<b>", key="k", value=[1]), "wrong-type"),
        (op("set-text", "<b>", text="\x07"), "bad-character"),
        (op("replace-text", "top", find="one tw", with_="x"), "crosses-markup"),
        (op("replace-text", "top", find="prod", with_="x"), "crosses-markup"),
        (op("wrap-text", "top", find="one tw", type="i"), "crosses-markup"),
    ],
)
def test_what_cannot_be_written_is_an_issue(operation, reason):
    assert refusal(f'{DTD}<r id="top">one <b>two</b> &product;</r>', operation).reason == reason


@pytest.mark.parametrize(
    ("find", "said"),
    [
        ("it's", "curly quotes"),
        ("30 Nm", "non-breaking spaces"),
        ("one two", "line wraps"),
        ("three", "0 matches"),
        ("o", "2 matches"),
    ],
)
def test_replace_text_says_why_there_is_not_one_match(find, said):
    source = "<r>it\u2019s 30\xa0Nm one\n   two</r>"
    issue = refusal(source, op("replace-text", "<r>", find=find, with_="x"))
    assert said in f"{issue.message} {issue.hint}"


def test_a_document_cannot_pull_in_another_file(tmp_path):
    (tmp_path / "secret.txt").write_text("hidden words")
    (tmp_path / "broken.dtd").write_text("<!not a DTD")
    secret, dtd = ((tmp_path / name).as_uri() for name in ("secret.txt", "broken.dtd"))
    source = f'<!DOCTYPE r SYSTEM "{dtd}" [<!ENTITY s SYSTEM "{secret}">]><r>a &s;</r>'
    assert "a &s;" in barkup.view(barkup.loads(source))
    edit = op("replace-text", "<r>", find="a", with_="b")
    assert patched(source, edit) == source.replace(">a ", ">b ")


def test_entities_that_multiply_are_never_expanded_in_full():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    prolog = f'<!DOCTYPE r [<!ENTITY e0 "laugh">{levels}]>'
    saved = patched(f"{prolog}<r>&e12;</r>", op("set-attribute", "<r>", key="k", value="v"))
    assert saved == f'{prolog}<r k="v">&e12;</r>'
    with pytest.raises(barkup.DocumentError, match="amplification"):
        barkup.loads(f'{prolog}<r k="&e12;"/>')


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"<r>\n<a></r>", "mismatched tag, at line 2"),
        (b"<r><a/>", "ends too soon"),
        (b"<r>&nbsp;</r>", "no DTD defines"),
        (b'\n<?xml version="1.0"?><r/>', "nothing may come before"),
        (b'<?xml version="1.0" encoding="klingon"?><r/>', '"klingon" is unknown'),
        (b"<r>\xe9</r>", "0xE9"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(data, said):
    with pytest.raises(barkup.DocumentError, match=said):
        barkup.loads(data)


def test_unmarked_utf_16_keeps_the_start_that_shows_it():
    issue = refusal("<notes/>".encode("utf-16-le"), op("set-type", "<notes>", type="中文"))
    assert issue.reason == "reads-back-otherwise"


TOPICS = '<dita><topic id="a"><p id="x">1</p></topic><topic id="b"><p id="y">2</p></topic></dita>'


def test_a_dita_id_is_unique_only_within_its_topic():
    new = {"type": "p", "id": "x"}
    assert patched(TOPICS, op("insert", node=new, parentId="b")).count('id="x"') == 2
    shared = patched(TOPICS, op("set-attribute", "y", key="id", value="x"))
    clashes = [
        refusal(TOPICS, op("insert", node=new, parentId="a")),
        refusal(TOPICS, op("set-attribute", "b", key="id", value="a")),
        refusal(shared, op("move", "<p>", parentId="b")),
        refusal(TOPICS.replace("dita", "book"), op("insert", node=new, parentId="b")),
    ]
    assert {issue.reason for issue in clashes} == {"duplicate-id"}


def test_names_are_those_of_the_fifth_edition():
    assert patched("<r><țară/></r>", op("set-type", "<r>", type="ሰላም")) == "<ሰላም><țară/></ሰላም>"
    with pytest.raises(barkup.DocumentError, match="well formed"):
        barkup.loads("<țară></șară>")


@pytest.mark.parametrize(
    "name",
    [
        "agency.html",
        "receipt-email.html",
        "using-dita-command.dita",
        "globalization-languages.dita",
    ],
)
def test_real_files_are_edited_and_undone_through_a_save(shared, name):
    data = (shared / "documents" / name).read_bytes()
    first, second = [
        node
        for node in barkup.loads(data)
        if node.type in ("p", "li", "entry") and text_of(node).strip()
    ][:2]
    word = max(text_of(second).split(), key=len)
    edits = [
        op("replace-text", second.id, find=word, with_="changed", occurrence=1),
        op("copy", second.id, after=second.id),
        op("remove", first.id),
    ]
    assert all(patched(data, edit) != data for edit in edits)
