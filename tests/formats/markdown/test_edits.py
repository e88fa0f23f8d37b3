"""Each edit comes out as a person would write it, reads back, and is undone to the same bytes."""

import pytest

import barkup
from tests.formats.markdown.kit import applied, assert_sound, load


def replace(find, words, at=None):
    return {"op": "replace-text", "id": f"@{at or find}", "find": find, "with": words}


def wrap(find, kind, **attributes):
    return {
        "op": "wrap-text",
        "id": f"@{find}",
        "find": find,
        "type": kind,
        "attributes": attributes,
    }


def unwrap(find, kind):
    return {"op": "unwrap-text", "id": f"@p:{find}", "find": find, "type": kind}


def put(op, at, **fields):
    return {"op": op, "id": f"@{at}", **fields}


def rewrite(at, markup, **fields):
    return put("replace-node", at, **{"with": markup}, **fields)


def insert(markup, **placement):
    return {"op": "insert", "content": markup, **placement}


def attribute(at, key, value):
    return put("set-attribute", at, key=key, value=value)


TABLE = "| Name | Qty |\n| ---- | --: |\n| pear |   2 |\n"
WORDS = [
    (
        "a *b* c\n",
        replace("c", "2 * 3, snake_case & <3 [x] #1 a.b"),
        "a *b* 2 * 3, snake_case & <3 [x] #1 a.b\n",
    ),
    (
        "say x\n",
        replace("x", "*not* `code` <b> &amp; [a](b)"),
        "say \\*not\\* \\`code\\` \\<b> \\&amp; \\[a](b)\n",
    ),
    ("x marks\n", replace("x", "#"), "\\# marks\n"),
    ("x marks\n", replace("x", "1986."), "1986\\. marks\n"),
    ("a - b\n", replace("a ", ""), "\\- b\n"),
    ("5* inn, x\n", replace("x", "*y*"), "5* inn, \\*y\\*\n"),
    ("x\n\n[r]: /r\n", replace("x", "[r] [s]"), "\\[r] [s]\n\n[r]: /r\n"),
    ("- x\n", replace("x", "[x] done"), "- \\[x] done\n"),
    ("# C\n", replace("C", "C #"), "# C \\#\n"),
    ("a&nbsp;\\_b old &copy;\n", replace("old", "new"), "a&nbsp;\\_b new &copy;\n"),
    ("> a\nlazy old\n>\tb\n", replace("old", "new"), "> a\nlazy new\n>\tb\n"),
    ("> - a\r\n", replace("a", "a\nb"), "> - a\r\n>   b\r\n"),
    ("\ufeff# a\r\n", replace("a", "b"), "\ufeff# b\r\n"),
    (TABLE, replace("pear", "a|b"), TABLE.replace("pear", "a\\|b")),
    ("`a` b\n", replace("a", "a`", "code:a"), "`` a` `` b\n"),
    (
        "- ```\n  a\n  ```\n",
        replace("a", "a && *b*\n\n```"),
        "- ````\n  a && *b*\n\n  ```\n  ````\n",
    ),
    ("\ta\n", replace("a", "a\nb"), "\ta\n\tb\n"),
    ("---\ntitle: a\n---\nx\n", replace("a", "a *b*"), "---\ntitle: a *b*\n---\nx\n"),
    ("<div>\n a\n</div>\n", replace("a", "b &amp; c"), "<div>\n b &amp; c\n</div>\n"),
    ("a <!-- c --> b\n", put("set-text", "b", text="d"), "d<!-- c -->\n"),
]
FORMATTING = [
    ("one two three\n", wrap(" two ", "b"), "one **two** three\n"),
    ("__a__ _b_ c\n", wrap("c", "strong"), "__a__ _b_ __c__\n"),
    ("_a_ unbelievable\n", wrap("believ", "i"), "_a_ un*believ*able\n"),
    ("Note: this\n", wrap("Note:", "strong"), "**Note:** this\n"),
    ("Note:this\n", wrap("Note:", "strong"), "<strong>Note:</strong>this\n"),
    ("**bold** x\n", wrap("bold", "em"), "**_bold_** x\n"),
    ("**a** b\n", wrap(" b", "strong"), "**a** **b**\n"),
    ("**a b**\n", wrap("b", "strong"), "**a b**\n"),
    ("a \\*b\n", wrap("*b", "code"), "a `*b`\n"),
    ("`a` b\n", wrap("a", "strong"), "**`a`** b\n"),
    ("a b\n", wrap("b", "del"), "a ~~b~~\n"),
    ("press Q\n", wrap("Q", "kbd"), "press <kbd>Q</kbd>\n"),
    ("see it!b\n", wrap("b", "a", href="/a b", title='"c"'), 'see it\\![b](</a b> "\\"c\\"")\n'),
    ("**a b c**\n", unwrap("b", "strong"), "**a** b **c**\n"),
    ("x **a**\n", unwrap("a", "b"), "x a\n"),
    ("x `*a*`\n", unwrap("*a*", "code"), "x \\*a\\*\n"),
    ("x [a][r]\n\n[r]: /r\n", unwrap("a", "a"), "x a\n\n[r]: /r\n"),
    ("a **b** c\n", replace("b", ""), "a  c\n"),
]
LINKS = [
    ("[a](/old 'T')\n", attribute("a:a", "href", "/new"), "[a](/new 'T')\n"),
    ("[a][r] [r]\n\n[r]: /r\n", attribute("a:a", "href", "/n"), "[a](/n) [r]\n\n[r]: /r\n"),
    ("[a] x\n\n[a]: /r\n", replace("a", "b", "a:a"), "[b][a] x\n\n[a]: /r\n"),
    (
        "[a][r]\n\n[r]:  /r 'T'\n",
        attribute("definition:/r", "href", "/n"),
        "[a][r]\n\n[r]:  /n 'T'\n",
    ),
    ("<http://a.b>\n", replace("a.b", "c.d"), "<http://c.d>\n"),
    ("![*a*](x)\n", attribute("img:x", "src", "y"), "![*a*](y)\n"),
    ("a ![b](x)\n", attribute("img:x", "width", 9), 'a <img src="x" alt="b" width="9">\n'),
    (
        "a\n",
        [
            rewrite("a", 'a<footnote-ref label="n"/>'),
            insert('<footnote label="n">b</footnote>', parentId="@body:a"),
        ],
        "a[^n]\n\n[^n]: b\n",
    ),
]
BLOCKS = [
    ("a\n===\n\nb", insert("<h1>Next</h1><hr/>", after="@b"), "a\n===\n\nb\n\nNext\n====\n\n---"),
    ("", insert("<h2>a</h2><p>b<br/>c</p>", parentId="@body:"), "## a\n\nb\\\nc\n"),
    (
        "~~~\na\n~~~\n",
        insert('<pre><code class="language-c">b\n</code></pre>', after="@a"),
        "~~~\na\n~~~\n\n~~~c\nb\n~~~\n",
    ),
    (
        "a\n",
        insert("<details><summary>b</summary>c</details>", after="@a"),
        "a\n\n<details><summary>b</summary>c</details>\n",
    ),
    ("a\n", insert("<front-matter>k: v</front-matter>", before="@a"), "---\nk: v\n---\n\na\n"),
    ("# a\nb\n\n<!-- c -->\nd\n", put("remove", "b"), "# a\n\n<!-- c -->\nd\n"),
    ("a\n\nb\n", put("remove", "a"), "b\n"),
    ("a\nb\n\n> c\n", put("move", "a", after="@c"), "> c\n>\n> a\n> b\n"),
    ("> a\nb\n", put("move", "a", after="@blockquote:a"), "a\nb\n"),
    (
        "1. a\n\n```\nb\n\n c\n```\n",
        put("move", "b", parentId="@a"),
        "1. a\n   ```\n   b\n\n    c\n   ```\n",
    ),
    ("- a\n\n  b\n  c\n", put("move", "b", after="@ul:a"), "- a\n\nb\nc\n"),
    (
        "# a\n\nb\n\n# c\n\nd\n",
        put("move", "a", through="@b", after="@d"),
        "# c\n\nd\n\n# a\n\nb\n",
    ),
    (
        "a  _b_\n  &amp;\n\nz\n",
        put("copy", "p:a", after="@z"),
        "a  _b_\n  &amp;\n\nz\n\na  _b_\n  &amp;\n",
    ),
    ("> a _b_. C\n", rewrite("p:a", "<p>a <em>b</em>.</p><p>C</p>"), "> a _b_.\n>\n> C\n"),
    (
        "_a_\n\n[b](/x)\n",
        rewrite("p:a", "<p><em>a</em> <a>b</a></p>", through="@p:b"),
        "_a_ [b](/x)\n",
    ),
    ("__a__ _b_\n", rewrite("p:a", "<b>a</b> and <i>b</i>"), "__a__ and _b_\n"),
    ("a\nb\n", rewrite("a", "<h2>a b</h2>"), "## a b\n"),
    ("a\nb\n", rewrite("a", "<blockquote><p>a\nb</p></blockquote>"), "> a\n> b\n"),
]
LISTS = [
    ("- a\n\nb\n\n- c\n", put("remove", "b"), "- a\n\n<!-- -->\n\n- c\n"),
    ("> 1. a\n>\n> b\n>\n> 1. c\n", put("remove", "b"), "> 1. a\n>\n> <!-- -->\n>\n> 1. c\n"),
    ("- a\n\nb\n\n    c\n", put("remove", "b"), "- a\n\n<!-- -->\n\n    c\n"),
    ("a\n\nb\n", put("set-type", "p:b", type="li"), "a\n\n- b\n"),
    ("a\n\n> b\n", put("set-type", "p:b", type="li"), "a\n\n> - b\n"),
    ("*   a\n*   b\n", insert("<li>c</li>", after="@a"), "*   a\n*   c\n*   b\n"),
    ("- a\n\n- b\n", insert("<li>c</li>", before="@a"), "- c\n\n- a\n\n- b\n"),
    ("1) a \n2) b\n", insert("<li>c</li>", after="@a"), "1) a \n2) c\n3) b\n"),
    ("1. a\n1. b\n", insert("<li>c</li>", after="@a"), "1. a\n1. c\n1. b\n"),
    ("8. a\n9. b\n   c\n", insert("<li>d</li>", before="@a"), "8. d\n9. a\n10. b\n    c\n"),
    ("1. a\n2. b\n", put("remove", "a"), "1. b\n"),
    ("1. a\n2. b\n", attribute("ol:a", "start", 4), "4. a\n5. b\n"),
    ("x\n\n- a\n", put("remove", "a"), "x\n"),
    (
        "- a\n    - b\n- c\n",
        insert("<ul><li>d</li></ul>", parentId="@c"),
        "- a\n    - b\n- c\n    - d\n",
    ),
    ("- a\n  - b\n    c\n", put("move", "b", after="@li:a"), "- a\n- b\n  c\n"),
    ("- a\n\nb\nc\n", put("move", "b", parentId="@ul:a"), "- a\n- b\n  c\n"),
    ("- a\n- b\n", put("move", "b", after="@ul:a"), "- a\n\nb\n"),
    ("* a\n* b\n\n# c\n", put("move", "b", after="@c"), "* a\n\n# c\n\n* b\n"),
    ("- a\n", insert("<p>b</p>", parentId="@a"), "- a\n\n  b\n"),
    ("- a\n", insert("<ul><li>b</li></ul>", after="@ul:a"), "- a\n\n* b\n"),
    (
        "_a_\n\nb\n",
        rewrite("p:a", "<ol><li><em>a</em></li><li>b</li></ol>", through="@b"),
        "1. _a_\n2. b\n",
    ),
    ("- _a_\n- b\n", rewrite("ul:a", "<p><em>a</em></p><p>b</p>"), "_a_\n\nb\n"),
    ("- a\n- b\n", rewrite("ul:a", "<ol><li>a</li><li>b</li></ol>"), "1. a\n2. b\n"),
    ("1. a\n2. _b_\n3. c\n", rewrite("li:b", "<p><em>b</em></p>"), "1. a\n\n_b_\n\n1. c\n"),
    ("* a\n* b\n", put("set-type", "li:a", type="h2"), "## a\n\n* b\n"),
    ("- [ ] a\n", attribute("li:a", "checked", True), "- [x] a\n"),
    ("- [X] a\n", put("remove-attribute", "li:a", key="checked"), "- a\n"),
    (
        "- [X] a\n",
        insert('<li><input type="checkbox"/> b</li>', after="@li:a"),
        "- [X] a\n- [ ] b\n",
    ),
]
TABLES = [
    (
        TABLE,
        insert("<tr><td>fig</td><td>1</td></tr>", after="@tr:pear"),
        f"{TABLE}| fig  | 1   |\n",
    ),
    (
        TABLE,
        [insert("<th>Price</th>", after="@Name"), insert("<td>3</td>", after="@pear")],
        "| Name | Price | Qty |\n| ---- | ----- | --: |\n| pear | 3     |   2 |\n",
    ),
    (TABLE, [put("remove", "Name"), put("remove", "pear")], "| Qty |\n| --: |\n|   2 |\n"),
    (TABLE, attribute("Name", "align", "center"), TABLE.replace("----", ":--:")),
    (
        "a | b\n--|--\nc | d\n",
        [insert("<th>e</th>", after="@b"), insert("<td>f</td>", after="@d")],
        "a | b | e\n--|--|---\nc | d | f\n",
    ),
    (
        "| a | b |\n|-|-|\n|   | c |\n",
        {"op": "set-text", "id": "@td:", "text": "d"},
        "| a | b |\n|-|-|\n| d | c |\n",
    ),
    (
        "> x\n",
        insert(
            "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td><p>b</p><p>c</p></td></tr></tbody></table>",
            after="@x",
        ),
        "> x\n>\n> | a |\n> | --- |\n> | b<br>c |\n",
    ),
]


def patch_of(operations):
    return operations if isinstance(operations, list) else [operations]


@pytest.mark.parametrize(
    ("text", "operations", "expected"), WORDS + FORMATTING + LINKS + BLOCKS + LISTS + TABLES
)
def test_an_edit_is_written_as_a_person_would(text, operations, expected):
    document = load(text)
    result = applied(document, *patch_of(operations))
    assert result.ok, result.issues
    assert barkup.dumps(result.document) == expected
    assert_sound(document, result)


MISREAD = [
    ("[a]\n\n[a]: /r\n", put("remove-attribute", "definition:/r", key="href"), None),
    ("[a]\n\nb\n\nc\n\n[a]: /r\n", put("remove", "definition:/r"), "definition"),
    ("[a]\n\nb\n\nc\n", insert('<definition label="a" href="/r"/>', after="@c"), None),
    ("a[^1]\n\nb\n\n[^1]: c\n", put("remove", "footnote:c"), "footnote"),
    (TABLE, insert("<td>3</td>", after="@pear"), "more cells"),
    ("<div>\na\n</div>\n", replace("a", "a\n\nb"), "blank line"),
    ("```\na\n", insert("<p>b</p>", after="@a"), None),
    ("[a b](/x)\n", wrap("b", "a", href="/y"), "cannot hold a link"),
]


@pytest.mark.parametrize(("text", "operation", "hint"), MISREAD)
def test_an_edit_that_would_read_back_otherwise_is_refused(text, operation, hint):
    (issue,) = applied(load(text), operation).issues
    assert issue.reason == "reads-back-otherwise"
    assert hint is None or hint in issue.hint


@pytest.mark.parametrize(
    ("operation", "code"),
    [
        (insert("<paragraph>b</paragraph>", after="@a"), "unknown-type"),
        (attribute("a", "class", "wide"), "unknown-attribute"),
        (insert("<h1>b</h1>", parentId="@a"), "invalid-child"),
        (insert('<ul><li checked="soon">b</li></ul>', after="@a"), "invalid-attribute-value"),
    ],
)
def test_what_markdown_cannot_say_is_laid_to_its_operation(operation, code):
    (issue,) = applied(load("a\n\nz\n"), operation, replace("z", "y")).issues
    assert (issue.code, issue.reason, issue.caused_by) == (code, "not-markdown", 0)


@pytest.mark.parametrize("value", [[], {}])
def test_the_address_of_a_definition_is_a_string(value):
    (issue,) = applied(load("[a]\n\n[a]: /r\n"), attribute("definition:/r", "href", value)).issues
    assert issue.code == "invalid-attribute-value"


SCRIPTS = [
    ("a\n", wrap("a", "a", href="javascript:go()")),
    ("a\n", wrap("a", "span", onclick="go()")),
    ("a\n", insert("<script>go()</script>", after="@a")),
    ("a\n", insert('<p>b <raw-tag markup="&lt;iframe srcdoc=x>"/></p>', after="@a")),
    ("![a](x)\n", attribute("img:x", "src", "javascript:go()")),
    ("[a]\n\n[a]: /r\n", attribute("definition:/r", "href", "data:image/svg+xml,x")),
    ("[a]: /r\n", attribute("definition:/r", "href", "javascript:go()")),
    ("<http://a.b>\n", replace("http://a.b", "javascript:go()")),
    ("<div>\na\n</div>\n", replace("a", "<img src=x onerror=go()>")),
    ("<div>\na\n</div>\n", replace("</div>", "</div><img src=x title='")),
    ("x <script>stay()</script>\n", replace("stay", "go")),
]


@pytest.mark.parametrize(("text", "operation"), SCRIPTS)
def test_scripts_need_leave(text, operation):
    assert {issue.reason for issue in applied(load(text), operation).issues} == {"adds-script"}
    assert applied(load(text), operation, policy=barkup.Policy(allow_scripts=True)).ok


def test_a_script_that_the_file_has_may_stay_and_move():
    document = load("a [b](javascript:go())\n\n<script>go()</script>\n")
    result = applied(document, replace("a", "c", "p:a"), put("move", "<script>", before="@p:a"))
    assert barkup.dumps(result.document) == "<script>go()</script>\n\nc [b](javascript:go())\n"


def test_a_locked_item_may_be_renumbered_but_a_locked_link_keeps_its_address():
    document = load("1. a\n2. [b][r]\n\n[r]: /r\n")
    policy = barkup.Policy(locked=[document.root.children[0].children[1].id])
    assert applied(document, put("remove", "a"), policy=policy).ok
    (issue,) = applied(document, attribute("definition:/r", "href", "/n"), policy=policy).issues
    assert issue.reason == "locked-node"
