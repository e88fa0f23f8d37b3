"""Markdown's extensions, MDX and templates are never respelt or cut, and what was sound stays so.

Each case is a model's reply. It gives the file afterwards, or the reason for the refusal.
"""

import json

import pytest

import barkup
from barkup.document.nodes import text_of


def holder(document, words):
    found = [node for node in document if words in text_of(node)]
    return max(found, key=lambda node: document.path(node.id).count(">")).id


@pytest.fixture
def reply(tmp_path):
    def send(name, text, *operations, policy=None):
        (tmp_path / name).write_bytes(text.encode())
        document = barkup.load(tmp_path / name)
        patch = [
            {k: holder(document, v[1:]) if str(v).startswith("@") else v for k, v in each.items()}
            for each in operations
        ]
        result = barkup.apply_reply(document, json.dumps(patch), policy=policy)
        if not result.ok:
            return result.issues[0].reason
        undone = result.document.apply(result.inverse, policy=barkup.Policy(allow_scripts=True))
        assert undone.ok, undone.issues
        assert barkup.dumps(undone.document) == text
        return barkup.dumps(result.document)

    return send


def words(find, new):
    return {"op": "replace-text", "id": f"@{find}", "find": find, "with": new}


def set_text(holding, text):
    return {"op": "set-text", "id": f"@{holding}", "text": text}


def remove(holding):
    return {"op": "remove", "id": f"@{holding}"}


def insert(content, **place):
    return {"op": "insert", "content": content, **place}


def move(holding, **place):
    return {"op": "move", "id": f"@{holding}", **place}


def bold(find):
    return {"op": "wrap-text", "id": f"@{find}", "find": find, "type": "strong"}


def quoted(old, new):
    return {"op": "replace", "old": old, "new": new}


FOREIGN = "foreign-syntax"
TIP = ":::tip\n\nWear gloves.\n\n:::\n\nAfter.\n"
NOTE = "!!! note\n    Close it.\n    Lock it.\n"
MARKDOWN_BY_ID = [
    ("Area $a\\,b$ here.\n", words("here", "there"), "Area $a\\,b$ there.\n"),
    ("Area $a + b$ here.\n", words("+", "-"), "Area $a - b$ here.\n"),
    ("Area $a\\,b$ here.\n", words("b", "c"), FOREIGN),
    ("Area $a\\,b$ here.\n", set_text("Area", "Size $a,c$."), FOREIGN),
    ("Area \\(x\\) here.\n", set_text("Area", "Size (y)."), FOREIGN),
    ("Area $a + b$ here.\n", words("b$ here", "it"), FOREIGN),
    ("Area $a + b$ here.\n", bold("b$ here"), FOREIGN),
    ("Area.\n", words("Area", "$a*b*c$"), FOREIGN),
    ("Area.\n", words("Area", "$a_1 + b_2$"), "$a_1 + b_2$.\n"),
    ("Area $a\\,b$.\n\nStay.\n", remove("Area"), "Stay.\n"),
    ("From $5 to $9.\n", bold("$9"), "From $5 to **$9**.\n"),
    ("See [[Drafts]].\n", words("Drafts", "Plans"), "See [[Plans]].\n"),
    ("See [[Drafts]].\n", words("See [[", "Read "), FOREIGN),
    ("See https://a.example/x now.\n", bold("example"), FOREIGN),
    ("See https://a.example/x now.\n", words("/x", "/y_z"), "See https://a.example/y_z now.\n"),
    ("## Set up {#prep}\n", words("Set up", "Start"), "## Start {#prep}\n"),
    ("## Set up {#prep}\n", words("{#prep}", "{#prep} now"), FOREIGN),
    ("> [!TIP]\n> Go.\n", words("Go", "Stop"), "> [!TIP]\n> Stop.\n"),
    ("> [!TIP]\n> Go.\n", set_text("Go", "Stop."), FOREIGN),
    (TIP, words("gloves", "boots"), TIP.replace("gloves", "boots")),
    (TIP, remove(":::tip"), FOREIGN),
    (TIP, move(":::tip", after="@After"), FOREIGN),
    (NOTE, words("Close", "Shut"), NOTE.replace("Close", "Shut")),
    (NOTE, words("Close it.", "Close it.\nWait."), FOREIGN),
    (NOTE, set_text("Close", "!!! note Shut it."), FOREIGN),
    ("!!! note\n\n    Close it.\n", insert("<p>New.</p>", after="@!!!"), FOREIGN),
    ("{% if a %}\n\nOne.\n\n{% endif %}\n", remove("endif"), FOREIGN),
    ("Hi {{ name }}.\n", bold("name"), FOREIGN),
    ("<details>\n\nOne.\n\n</details>\n", remove("</details>"), FOREIGN),
    (":::tip\n- a\n- b\n:::\n", insert("<li>c</li>", after="@b"), FOREIGN),
    ("Go.\n", insert("<p>:::tip</p>", after="@Go"), FOREIGN),
    ("- [/] Trim\n", words("[/]", "[ ]"), "- [ ] Trim\n"),
    ("- One\n", insert("<li>[x] Two</li>", after="@One"), "- One\n- [x] Two\n"),
    ("Go.\n", words("Go", "Go **now**"), "tags-in-text"),
    ("Go.\n", insert("See [the map](/map).", after="@Go"), "tags-in-text"),
    ("Go.\n", insert("- one\n- two", after="@Go"), "tags-in-text"),
    ("Go.\n", words("Go", "2 * 3 * 4"), "2 * 3 * 4.\n"),
    ("```\nGo\n```\n", words("Go", "**Go**"), "```\n**Go**\n```\n"),
    ("---\ntitle: Intro\n---\n", words("Intro", "[Intro"), "syntax-error"),
    ('+++\ntitle = "Intro"\n+++\n', words("Intro", 'A "b"'), "syntax-error"),
]
TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"
MARKDOWN_QUOTED = [
    ("Run it.\n", quoted("Run it.", "Run it:\n\n```sh\nmake"), "beyond-quote"),
    ("```\nold\n", quoted("old", "new"), "```\nnew\n"),
    ("Run it.\n", quoted("Run it.", "Run it.\n\n<!-- later"), FOREIGN),
    ("Run it.\n", quoted("Run it.", "<details>\n\nRun it."), FOREIGN),
    ("Run it.\n", quoted("it", "<name>"), "Run <name>.\n"),
    ("Run it.\n", quoted("Run it.", ":::tip\nRun it."), FOREIGN),
    ("Run it.\n", quoted("Run it.", ":::tip\nRun it.\n:::"), ":::tip\nRun it.\n:::\n"),
    (TABLE, quoted("| 2 |", "| 2 | 3 |"), "ragged-table"),
    (TABLE, quoted("| 2 |", "| `a|b` |"), "ragged-table"),
    (TABLE, quoted("| 2 |", "| 2 \\| 3 |"), TABLE.replace("2", "2 \\| 3")),
    ("Go.\n", quoted("Go.", "| a | b |\n|---|\n| 1 | 2 |"), "ragged-table"),
    ("---\na: 1\nb: 2\n---\n", quoted("b: 2", "a: 2"), "syntax-error"),
    ("---\na: 1\n---\n\nGo.\n", quoted("---\na: 1\n---", "---\na: 1"), "syntax-error"),
    ("---\na: 1\n---\n", quoted("---\na: 1\n---", "# Top\n\n---\na: 1\n---"), "syntax-error"),
    ("## A {#k}\n\nGo.\n", quoted("Go.", '<a id="k"></a>Go.'), "duplicate-id"),
    ("Go.\n", quoted("Go.", "::: pkg.module"), "::: pkg.module\n"),
    ("---\na: b: c\n---\n", quoted("c", "d"), "---\na: b: d\n---\n"),
    ("Go.\n", quoted("Go.", "```{=html}\n<script>go()</script>\n```"), "adds-script"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("text", "operation", "expected"), MARKDOWN_BY_ID + MARKDOWN_QUOTED)
def test_markdown(reply, text, operation, expected, newline):
    assert reply("a.md", text.replace("\n", newline), operation) == expected.replace("\n", newline)


MDX = "import Tabs from '@theme/Tabs';\n\n<Tabs>\n\nGo {props.where} now.\n\n</Tabs>\n"


@pytest.mark.parametrize(
    "new",
    [
        "{fetch('/x')}",
        "now\n\nimport X from 'x'\n\nthen",
        "now\n\nexport const a = go()\n\nthen",
        "\n\n    {go()}\n\nthen",
        "<a href={go()}>x</a>",
        '<a href={"javascript:go()"}>x</a>',
        "<p dangerouslySetInnerHTML={{__html: 'x'}} />",
        "$\\frac{go()}{2}$",
        "${/*}*/go()}$",
        "{/* a */ go() /* b */}",
        "`a\nb` {go()} `c`",
        '<A b="`" c={go()} d="`" />',
        "\n\n| a | b | c |\n|-|-|-|\n| `x | {go()} | y` |\n\nthen",
        "\n\n- ```\n\n{go()}\n\n- ```\n\nthen",
        "\n\n```mdx-code-block\n{go()}\n```\n\nthen",
    ],
)
def test_mdx_gains_no_code(reply, new):
    assert reply("a.mdx", MDX, quoted("now", new)) == "adds-script"


@pytest.mark.parametrize(
    "new",
    [
        "`{go()}`",
        "\\{go()\\}",
        "{/* later */}",
        "$\\sum_{i=1}^{n} \\frac{a}{b}$",
        "<Card cols={2} style={{color: 'red'}} />",
        "\n\n  ```js\n  import X from 'x'\n  if (a < b) { go() }\n  ```\n\nthen",
        "and\nimport the file",
    ],
)
def test_mdx_takes_what_runs_nothing(reply, new):
    assert reply("a.mdx", MDX, quoted("now", new)) == MDX.replace("now", new)


@pytest.mark.parametrize("new", ["<2 MB", "<Card>", "<br>", "<https://a.example>"])
def test_mdx_must_still_compile(reply, new):
    assert reply("a.mdx", MDX, quoted("now", new)) == FOREIGN


def test_a_comment_in_mdx_may_not_run_on_into_the_next(reply):
    assert reply("a.mdx", "One.\n\nTwo.\n\n{/* c */}\n", quoted("One.", "{/* One.")) == FOREIGN


def test_code_in_mdx_changes_with_leave(reply):
    change, leave = quoted("props.where", "props.when"), barkup.Policy(allow_scripts=True)
    assert reply("a.mdx", MDX, change) == reply("a.md", MDX, change) == "adds-script"
    assert reply("a.mdx", MDX, change, policy=leave) == MDX.replace("where", "when")


def test_two_lists_in_mdx_are_parted_by_a_comment_of_its_own(reply):
    assert reply("a.mdx", "- a\n\nmid\n\n- b\n", remove("mid")) == "- a\n\n{/* */}\n\n- b\n"


MISREAD = "reads-back-otherwise"
LOOP = "<ul>\n{% for a in b %}\n<li>One</li>\n{% endfor %}\n</ul>\n"
BLOCK = "<!-- wp:heading -->\n<h2>One</h2>\n<!-- /wp:heading -->\n"
LEVEL_3 = BLOCK.replace("h2", "h3").replace("heading -->", 'heading {"level":3} -->', 1)
PAGES = [
    (BLOCK, quoted(BLOCK, LEVEL_3), LEVEL_3),
    (BLOCK, quoted("<h2>One</h2>", "<h3>One</h3>"), "stale-comment"),
    (BLOCK, quoted("<!-- wp:heading", '<!-- wp:heading {"level":3}'), "stale-comment"),
    (BLOCK, quoted("<!-- /wp:heading -->", ""), "stale-comment"),
    ("<p>{% if a < b %}few{% endif %}</p>", words("few", "1"), "<p>{% if a < b %}1{% endif %}</p>"),
    ("<p>Hi {{ a }}</p>", words("Hi", "{{ a > b }}"), FOREIGN),
    ("<p>Hi {{ a }}</p>", words("Hi {{", "Bye"), FOREIGN),
    ("<p>{% if a %}One</p><p>Two{% endif %}</p>", remove("Two"), FOREIGN),
    ("<p>Hi <?= $u->name ?></p>", words("Hi", "Bye"), "<p>Bye <?= $u->name ?></p>"),
    ("<p><?php if ($a): ?>Hi<?php else: ?>Go<?php endif ?></p>", set_text("Hi", "Bye"), FOREIGN),
    ("<p>Hi</p>", words("Hi", "**Hi**"), "tags-in-text"),
    ("<pre>Hi</pre>", words("Hi", "**Hi**"), "<pre>**Hi**</pre>"),
    ("<textarea><b>Hi</b></textarea>", words("Hi", "Bye"), "<textarea><b>Bye</b></textarea>"),
    ("<textarea><b>Hi</b></textarea>", quoted("Hi", "Bye"), "<textarea><b>Bye</b></textarea>"),
    ("<p>Hi</p>\n", quoted("<p>Hi</p>", "<p>Hi</p>\n<div>Bye"), MISREAD),
    ("<p>Hi</p>\n", quoted("<p>Hi</p>", "<p>Hi</p>\n<!-- later"), "beyond-quote"),
    ("<p>Hi</p>\n", quoted("<p>Hi</p>", "<p>Hi</p></div>"), MISREAD),
    ("<p>Hi</p>\n", quoted("<p>Hi</p>", "<p><div>Hi</div></p>"), MISREAD),
    ("<p>Hi</p>\n", quoted("<p>Hi</p>", "<ul><li>a<li>b</ul>"), "<ul><li>a<li>b</ul>\n"),
    ("<div>Hi</div>", quoted("Hi", "<td>Hi</td>"), MISREAD),
    ("<p class=a>Hi</p>", quoted("<p", "<p class=b"), MISREAD),
    ("<?php echo '<script>a()</script>' ?><p>x</p>", quoted("a()", "go()"), "adds-script"),
    ("<div>Hi\n", quoted("Hi", "Bye"), "<div>Bye\n"),
    ("<ul><li>a</li></ul>", quoted("</li>", "</li>b"), MISREAD),
    ("<p id=a>Hi</p>", quoted("</p>", "</p><p id=a>Bye</p>"), "duplicate-id"),
    (LOOP, quoted("{% endfor %}\n", ""), FOREIGN),
    (LOOP, quoted("One", "{{ a"), FOREIGN),
    (LOOP, quoted("One", "<b>One"), FOREIGN),
    (LOOP, quoted("One", "{{ a }}"), LOOP.replace("One", "{{ a }}")),
    (LOOP, quoted("<li>", '<li {% if a %}onclick="go()"{% endif %}>'), "adds-script"),
    (LOOP, quoted("One", "{# <!-- #}<script>go()</script>{# --> #}"), "adds-script"),
    ("<p>Hi</p>", quoted("Hi", "<?php echo '<img src=x onerror=go()>' ?>"), "adds-script"),
    ("<p>Hi</p>", quoted("Hi", "<?php if ($a): ?>Hi"), FOREIGN),
    ("<p>Hi</p>", quoted("Hi", "<?= $u->name ?>"), "<p><?= $u->name ?></p>"),
]


@pytest.mark.parametrize(("text", "operation", "expected"), PAGES)
def test_pages(reply, text, operation, expected):
    assert reply("a.html", text, operation) == expected


def test_php_changes_with_leave(reply):
    page, change = "<?php $a = 1; f($a > 0) ?><p>x</p>", quoted("1", "$b->c")
    assert reply("a.html", page, change) == "adds-script"
    leave = barkup.Policy(allow_scripts=True)
    assert reply("a.html", page, change, policy=leave) == page.replace("1", "$b->c")


def test_svelte_gains_no_call(reply):
    assert reply("a.svelte", "<p>Hi</p>", quoted("Hi", "{go()}")) == "adds-script"
    assert reply("a.svelte", "<p>Hi {go()}</p>", quoted("Hi", "{name}")) == "<p>{name} {go()}</p>"


BUTTON, TITLE = "  <!-- Button -->\n  <item>Go</item>\n", "  <item>Home</item>\n"
DOCTYPE = '<!DOCTYPE svg [<!ENTITY a "/x">]>\n<svg><a href="&a;"/></svg>'
XML = [
    (f"<r>\n{BUTTON}{TITLE}</r>", move("Go", after="@Home"), f"<r>\n{TITLE}{BUTTON}</r>"),
    (f"<r>\n{BUTTON}{TITLE}</r>", move("Home", before="@Go"), f"<r>\n{TITLE}{BUTTON}</r>"),
    ("<p>a</p><p>b</p>", quoted("<p>b</p>", ""), "<p>a</p>"),
    ("<r><p>Hi</p></r>", quoted("</r>", "</r><r/>"), "syntax-error"),
    ('<?xml version="1.0"?><r><p/></r>', quoted("<p/>", "<x:p/>"), "unbound-prefix"),
    (DOCTYPE, quoted("/x", "javascript:go()"), "adds-script"),
    (DOCTYPE, quoted("]>", '<!ATTLIST svg onload CDATA "go()">]>'), "adds-script"),
    (DOCTYPE, quoted("/x", "/y"), DOCTYPE.replace("/x", "/y")),
]


@pytest.mark.parametrize(("text", "operation", "expected"), XML)
def test_xml(reply, text, operation, expected):
    assert reply("a.xml", text, operation) == expected


def test_a_comment_in_xml_does_not_pass_to_another_element_in_silence():
    document = barkup.loads(f"<r>\n{BUTTON}{TITLE}</r>", format="xml")
    result = document.apply([{"op": "remove", "id": holder(document, "Go")}])
    assert [warning.reason for warning in result.warnings] == ["stale-comment"]


def test_a_program_s_new_words_are_taken_literally():
    document = barkup.loads("Go.\n", format="markdown")
    result = document.apply([{"op": "set-text", "id": holder(document, "Go"), "text": "$a*b*c$"}])
    assert barkup.dumps(result.document) == "$a\\*b\\*c$\n"
