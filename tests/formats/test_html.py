import pytest

import barkup
from tests.formats.tagkit import TRUSTING, html5lib_tree, html_tree, op, patched, refusal

PAGE = "<!doctype html><p>a <a href=x>link</a><ul><li>1</ul><br><script>x</script>"
DRAWING = '<svg xmlns="http://www.w3.org/2000/svg"><a>link</a></svg>'


def test_the_example_reads_as_a_browser_reads_it(corpus):
    data = (corpus / "documents/bakery.html").read_bytes()
    assert html_tree(barkup.loads(data).root) == html5lib_tree(data.decode())
    assert patched(data) == data


def test_one_edit_of_a_real_page_changes_only_its_own_bytes(shared):
    data = (shared / "documents/agency.html").read_bytes()
    assert html_tree(barkup.loads(data).root) == html5lib_tree(data.decode())
    edit = op("replace-text", "page-top", find="Our Studio", with_="Us & Co")
    assert patched(data, edit) == data.replace(b"Our Studio", b"Us &amp; Co")


EDITS = {
    "a new item follows its neighbours": (
        "<ul>\n  <li>1\n</ul>",
        op("insert", node={"type": "li", "text": "2 < 3"}, parentId="<ul>"),
        "<ul>\n  <li>1\n  <li>2 &lt; 3</li>\n</ul>",
    ),
    "an end tag is written once it is needed": (
        "<div><p>a</div>",
        op("insert", node={"type": "b", "text": "x"}, after="<p>"),
        "<div><p>a</p><b>x</b></div>",
    ),
    "an undo writes no end tag that was left out": (
        "<table><caption>a<colgroup></table>",
        op("set-type", "<colgroup>", type="tbody"),
        "<table><caption>a<tbody></tbody></table>",
    ),
    "a page that stops inside a tag keeps its last bytes": (
        "<p>a<br>b</",
        op("set-attribute", "<br>", key="k", value="v"),
        '<p>a<br k="v">b</',
    ),
    "other attributes stay unquoted": (
        "<p><IMG SRC=a.png alt=x hidden>",
        op("set-attribute", "<img>", key="alt", value='a "b"'),
        '<p><IMG SRC=a.png alt="a &quot;b&quot;" hidden>',
    ),
    "a void element ends as the page's others do": (
        "<!doctype html><p>a<br />",
        op("insert", node={"type": "wbr"}, parentId="<p>"),
        "<!doctype html><p>a<br /><wbr />",
    ),
    "a row goes into the implied body": (
        "<table><tr><td>1</td></tr></table>",
        op("insert", node={"type": "tr", "children": [{"type": "td"}]}, parentId="<table>"),
        "<table><tr><td>1</td></tr><tr><td></td></tr></table>",
    ),
    "an implied element is written when it gets an attribute": (
        "<!doctype html><p>a</p>",
        op("set-attribute", "<body>", key="class", value="c"),
        '<!doctype html><body class="c"><p>a</p></body>',
    ),
    "references outside the match stay": (
        "<p>&copy 2025&nbsp;Us",
        op("replace-text", "<p>", find="2025", with_="2026"),
        "<p>&copy 2026&nbsp;Us",
    ),
    "a style is not escaped": (
        "<!doctype html><style></style>",
        op("set-text", "<style>", text="a > b {}"),
        "<!doctype html><style>a > b {}</style>",
    ),
    "a first line break in pre survives": (
        "<pre>a</pre>",
        op("set-text", "<pre>", text="\nb"),
        "<pre>\n\nb</pre>",
    ),
    "undoing takes a written end tag away again": (
        "<div><a> <p>",
        op("set-type", "<a>", type="h2"),
        "<div><h2> <p></h2>",
    ),
    "undoing leaves an implied head implied": (
        "<frameset>",
        op("set-attribute", "<head>", key="k", value=""),
        '<head k=""></head><frameset>',
    ),
    "a script may be moved": (
        "<div><script>x</script><p onclick=y>a</p></div>",
        op("move", "<script>", after="<p>"),
        "<div><p onclick=y>a</p><script>x</script></div>",
    ),
}


@pytest.mark.parametrize(("source", "operation", "expected"), EDITS.values(), ids=list(EDITS))
def test_edits(source, operation, expected):
    assert patched(source, operation) == expected


@pytest.mark.parametrize(
    ("label", "codec", "word"),
    [("latin1", "cp1252", "“é”"), ("x-sjis", "cp932", "①"), ("utf-8", "utf-16", "é")],
)
def test_a_page_keeps_its_encoding(label, codec, word):
    text = f"<meta charset={label}><p>{word} old"
    saved = patched(text.encode(codec), op("replace-text", "<p>", find="old", with_=word))
    assert saved == text.replace("old", word).encode(codec)


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        (op("insert", node={"type": "div"}, parentId="<p>"), '"div" here, inside "p"'),
        (op("set-text", "<script>", text="</script>"), 'Leave out "</script"'),
        (op("wrap-text", "<a>", find="in", type="a"), '"a" here, inside "a"'),
        (op("insert", node={"type": "b"}, parentId="<br>"), "always empty"),
        (op("insert", node={"type": "td"}, parentId="<ul>"), "outside a table"),
        (op("remove", "<head>"), 'always has a "head"'),
        (op("remove", "<body>"), 'always has a "body"'),
    ],
)
def test_an_edit_that_would_read_back_otherwise_is_an_issue(operation, said):
    issue = refusal(PAGE, operation)
    assert issue.reason == "reads-back-otherwise"
    assert said in f"{issue.message} {issue.hint}"


SHIFT_JIS = "<div><meta charset=shift_jis></div><p>日本語"
RECODINGS = {
    "changed": (SHIFT_JIS, "sjis", op("set-attribute", "<meta>", key="charset", value="utf-8")),
    "cleared": (SHIFT_JIS, "sjis", op("remove-attribute", "<meta>", key="charset")),
    "removed": (SHIFT_JIS, "sjis", op("remove", "<meta>")),
    "removed with its parent": (SHIFT_JIS, "sjis", op("remove", "<div>")),
    "retyped": (SHIFT_JIS, "sjis", op("set-type", "<meta>", type="br")),
    "pushed back": (SHIFT_JIS, "sjis", op("set-attribute", "<div>", key="k", value="x" * 70_000)),
    "now valid UTF-8": ("<div>é</div><p>Ã©", "cp1252", op("remove", "<div>")),
    "no longer plainly UTF-16": ("<div></div>日本語", "utf-16-be", op("remove", "<div>")),
    "now led by a mark": ("<div></div>\ufeffwords", "utf-8", op("remove", "<div>")),
}


@pytest.mark.parametrize(("text", "codec", "operation"), RECODINGS.values(), ids=list(RECODINGS))
def test_an_edit_cannot_change_how_a_page_is_decoded(text, codec, operation):
    issue = refusal(text.encode(codec), operation)
    assert issue.reason == "reads-back-otherwise"
    assert "another encoding" in issue.message


@pytest.mark.parametrize(
    ("before", "removed", "after", "codec"),
    [
        ("<div>", "<meta charset=utf-8>", "é</div>", "utf-8"),
        ("<div>", "<meta charset=shift_jis>", "plain</div>", "sjis"),
        ("<div>", "<meta charset=shift_jis>", "日本語</div>", "utf-16"),
        ("<meta charset=shift_jis>", "<div>①</div>", "\uff5e", "cp932"),
    ],
)
def test_what_told_the_encoding_may_go_if_the_text_stays(before, removed, after, codec):
    operation = op("remove", "<meta>" if "meta" in removed else "<div>")
    saved = patched(f"{before}{removed}{after}".encode(codec), operation)
    assert saved == f"{before}{after}".encode(codec)


@pytest.mark.parametrize("target", ["<ul>", "<br>"])
def test_set_text_needs_an_element_that_holds_words(target):
    assert refusal(PAGE, op("set-text", target, text="x")).reason == "no-text"


@pytest.mark.parametrize("source", [PAGE, DRAWING], ids=["html", "svg"])
@pytest.mark.parametrize(
    "operation",
    [
        op("insert", node={"type": "script", "text": "x"}, after="<a>"),
        op("set-type", "<a>", type="script"),
        op("wrap-text", "<a>", find="link", type="script"),
        op("set-attribute", "<a>", key="onClick", value="x"),
        op("set-attribute", "<a>", key="href", value=" JaVa\tScript:x"),
        op("set-attribute", "<a>", key="href", value="data:text/html,x"),
        op("insert", node={"type": "iframe", "attributes": {"srcdoc": "x"}}, after="<a>"),
    ],
)
def test_scripts_need_the_policy(source, operation):
    assert refusal(source, operation).reason == "adds-script"
    assert patched(source, operation, policy=TRUSTING) != source


def test_the_words_of_a_script_cannot_change():
    assert refusal(PAGE, op("set-text", "<script>", text="y")).reason == "adds-script"


def test_another_vocabulary_may_use_those_names():
    edit = op("set-attribute", "<script>", key="online", value="yes")
    assert patched("<play><script/></play>", edit) == '<play><script online="yes"/></play>'
