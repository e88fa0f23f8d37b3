"""What a model's reply may not lose or garble unless it means to, and what stale edits rest on."""

import json
from pathlib import Path

import pytest

import barkup
from barkup import Policy
from barkup.document.nodes import text_of

MAP = "Follow it on [the map](/map) today.\n"
LINKED = "See [it](#set-up).\n\n## Set up\n\nText.\n"
DANA = {"author": "Dana"}


def run(words, mark=None, **attrs):
    marks = {"marks": [{"type": mark, "attrs": attrs}]} if mark else {}
    return {"type": "text", "text": words} | marks


def editor(*runs):
    return json.dumps({"type": "doc", "content": [{"type": "paragraph", "content": runs}]})


def swap(old, new, **options):
    return {"op": "replace", "old": old, "new": new} | options


def at(words, op, **fields):
    return {"op": op, "id": f"@{words}"} | fields


def load(source):
    starts = {"<?": "xml", "<": "html", "{": None, "---": "yaml"}
    return barkup.loads(
        source, format=next((n for key, n in starts.items() if source.startswith(key)), "markdown")
    )


def addressed(document, patch):
    """Turn each "@words" into the id of the first innermost node that holds them."""

    def holder(words):
        found = [node for node in document if words in f"{text_of(node)}{node.attributes}"]
        return max(found, key=lambda node: len(list(document.lineage(node.id)))).id

    return [
        {key: holder(n[1:]) if str(n).startswith("@") else n for key, n in each.items()}
        for each in patch
    ]


def replied(source, *patch, base=None, **options):
    document, seen = load(source), load(base) if base else None
    reply = json.dumps(addressed(seen or document, patch))
    return barkup.apply_reply(document, reply, base=seen, **options)


def reasons(result):
    return {issue.reason for issue in result.issues}


CONFIRMABLE = [
    (MAP, swap(MAP, "Use the map.\n"), "lost-content"),
    (MAP, swap(MAP, "Follow the map.\n"), "lost-content"),
    (MAP, swap(MAP, "Better ask [a guide](/guides).\n"), "lost-content"),
    (MAP, at("Follow", "set-text", text="Use the map."), "lost-content"),
    ("A ![b](b.png) c.\n", swap("A ![b](b.png) c.", "New words."), "lost-content"),
    ("<h2 id=x>Tea</h2>", swap("<h2 id=x>Tea</h2>", "<h3>Tea</h3>"), "lost-content"),
    ("<h2 id=x>Tea</h2>", swap("<h2 id=x>Tea", "<h2>Jam"), "lost-content"),
    ("## Tea {#t}\n", swap("Tea {#t}", "Jam"), "lost-content"),
    ("<p>Hi <input name=q> you</p>", at("Hi", "set-text", text="Hello"), "lost-content"),
    (
        "<p>Pay <del>30</del> 60</p>",
        at("Pay", "replace-node", **{"with": "Pay 60"}),
        "lost-content",
    ),
    (
        editor(run("See "), run("it", "link", href="/a")),
        swap('See <a href="/a">it</a>', "Look here"),
        "lost-content",
    ),
    ("One two three four five.\n", swap("One two three four five.", "Uno ..."), "elision"),
    ("- One\n- Two\n- Three\n", swap("- One\n- Two\n- Three", "- Uno\n- ..."), "elision"),
    ("<p>A</p><p>B</p>", swap("<p>A</p><p>B</p>", "<p>C</p><!-- rest unchanged -->"), "elision"),
    ("---\na: 1\nb: 2\n", swap("a: 1\nb: 2", "a: 5\n# other keys unchanged"), "elision"),
    (editor(run("We sell tea and jam.")), swap("sell tea and jam.", "buy …"), "elision"),
    ("<p>R and D</p>", at("R", "set-text", text="R&amp;D"), "html-entity"),
    ("<p>One</p>", at("One", "set-text", text="<x-a>One</x-a>"), "tags-in-text"),
    ("<p>One</p>", at("One", "set-text", text="Run `make` once"), "tags-in-text"),
    (editor(run("One")), swap("One", "See [this](/a)"), "tags-in-text"),
    ("<p>One</p>", at("One", "replace-node", **{"with": "One\n\nTwo"}), "blank-line"),
    ('{"port": 80}', at("80", "set-attribute", key="port", value="high"), "became-string"),
    ("[The a.dev docs](https://a.dev)\n", swap("a.dev docs", "b.dev docs"), "uncertain-link"),
    ("<a href=tel:5550100>555-0100</a>", swap("555-0100", "555-0199"), "uncertain-link"),
    ("See [[Wiki]] too.\n", swap("See [[Wiki]] too.", "Read on."), "lost-content"),
    ("See https://a.dev too.\n", swap("See https://a.dev too.", "Read on."), "lost-content"),
    ("T\n\n<div><img src=a.png></div>\n", swap("<img src=a.png>", "New"), "lost-content"),
    (
        '{"k": "x", "t": ["a", "b"]}',
        at("x", "set-attribute", key="t", value=["z", "..."]),
        "elision",
    ),
    ("[a.dev](https://a.dev)\n", swap("[a.dev]", "[b.dev]"), "uncertain-link"),
]


@pytest.mark.parametrize(("source", "operation", "reason"), CONFIRMABLE)
def test_damage_is_refused_until_it_is_confirmed(source, operation, reason):
    result = replied(source, operation)
    assert reasons(result) == {reason}
    assert all('"drops": true' in issue.hint for issue in result.issues)
    assert replied(source, operation | {"drops": True}).ok
    assert replied(source, operation, strict=True).ok
    assert replied(source, operation, policy=Policy(refuse_losses=False, refuse_elisions=False)).ok


def test_a_block_is_told_how_a_block_confirms():
    block = f"<<<<<<< SEARCH\n{MAP}=======\nUse the map.\n>>>>>>> REPLACE"
    (issue,) = barkup.apply_reply(load(MAP), block).issues
    assert issue.hint.endswith(">>>>>>> REPLACE drops.")
    assert barkup.apply_reply(load(MAP), f"{block} drops").ok


def test_one_operation_does_not_confirm_the_loss_of_another():
    patch = swap(MAP, "Use the map.\n"), swap("End", "Stop", drops=True)
    assert [each.op_index for each in replied(f"{MAP}\nEnd.\n", *patch).issues] == [0]


@pytest.mark.parametrize(
    ("source", "patch"),
    [
        (MAP, [swap("[the map](/map)", "the map")]),
        (MAP, [swap(" on [the map](/map)", "")]),
        (MAP, [swap("[the map](/map)", "[our plan](/plan)")]),
        (MAP, [swap("map", "plan", all=True)]),
        (MAP, [at("Follow", "unwrap-text", find="the map", type="a")]),
        (MAP, [at("/map", "set-attribute", key="href", value="/plan")]),
        (f"{MAP}\nEnd.\n", [swap(f"{MAP}\n", ""), swap("End.\n", f"End.\n\n{MAP}")]),
        (LINKED, [swap("## Set up", "## Start"), swap("#set-up", "#start")]),
        (LINKED, [swap("## Set up", "### Set Up!")]),
        ("See https://a.dev too.\n", [swap("See https://a.dev too.", "Try https://b.dev.")]),
        ("A[^1] b.\n\n[^1]: S\n", [swap("[^1]", "[^s]", all=True)]),
        ("A [r][x].\n\n[x]: /u\n", [swap("A [r][x].\n\n[x]: /u", "See [r](/u).")]),
        ("[Version 1.2](/v1.2)\n", [swap("Version 1.2", "Release 1.2.0")]),
        ('{"url": "/a"}', [at("/a", "set-attribute", key="url", value="")]),
        ("See [it](#gone).\n\n## Set up\n", [swap("Set up", "Start")]),
        ("<p id=a>One</p><p id=b>Two</p>", [swap("One</p><p id=b>Two", "One and two")]),
        ("<p id=a>One</p>", [swap("id=a", "id=b")]),
        ("<p>One<!-- old --></p>", [swap("One<!-- old -->", "Two")]),
        ("Wait. Then go.\n", [swap("Wait. Then go.", "Wait... then leave.")]),
        ("Intro.\n", [swap("Intro.", "Intro.\n\n```\na = 1\n...\n```")]),
        ("Intro.\n", [swap("Intro.", "R&amp;D is **big**.")]),
        ("<p>R&amp;amp;D **x**</p>", [at("R", "copy", after="@R")]),
        ("<p>Use <code>a</code></p>", [at("a", "set-text", text="`ls` **x**")]),
        ("<p>One</p>", [at("One", "set-text", text="A List<String>")]),
        ('{"a": "<p>x</p>"}', [at("x", "set-attribute", key="a", value="<p>R&amp;D</p>")]),
        ('{"port": 80}', [swap("80", '"80"')]),
        (editor(run("Pay "), run("60", "insertion", **DANA)), [swap("Pay", "Send")]),
    ],
)
def test_a_loss_that_is_meant_costs_no_round(source, patch):
    assert replied(source, *patch).issues == ()


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (LINKED, "## Set up", "## Start"),
        (LINKED, "## Set up\n\n", ""),
        ("[a](#x)\n\n## X\n\nOne\n\n## X\n\nTwo\n", "## X\n\nOne\n\n", ""),
        ("[a](#caf%C3%A9)\n\n## Café\n", "## Café", "## Bar"),
        ("[a](#x)\n\n<div id=x></div>\n", "id=x", "id=y"),
        ("<a href=#x>a</a><p id=x>b</p>", "<p id=x>b</p>", ""),
        ("<label for=x>a</label><input id=x>", "id=x", "id=y"),
        ('<?xml version="1.0"?><t id="t"><xref href="#t/p"/><p id="p"/></t>', '<p id="p"/>', ""),
        ('{"a": {"$ref": "#/b"}, "b": {"c": 1}}', '"b":', '"d":'),
    ],
)
def test_a_reference_keeps_its_target_even_in_a_programs_replace(source, old, new):
    for options in ({}, {"strict": True}):
        assert reasons(replied(source, swap(old, new, drops=True), **options)) == {"broken-link"}


def test_a_program_that_edits_by_id_is_only_warned_of_a_broken_link():
    rename = at("Set up", "set-text", text="Start")
    (issue,) = replied(LINKED, rename).issues
    assert (issue.reason, '"#start"' in issue.hint) == ("broken-link", True)
    assert [n.reason for n in replied(LINKED, rename, strict=True).warnings] == ["broken-link"]


@pytest.mark.parametrize(
    "source",
    ["<p>Pay in <ins data-author=Dana><b>60</b> days</ins></p>", editor(run("60", "insertion"))],
)
def test_new_words_are_never_credited_to_someone_else(source):
    assert reasons(replied(source, swap("60", "90"))) == {"lost-content"}
    edited = replied(source, swap("60", "90", drops=True)).document
    assert "90" in barkup.dumps(barkup.reject(edited).document)


@pytest.mark.parametrize(
    ("patch", "order"),
    [
        ([("X", "A"), ("Y", "A"), ("Z", "A")], "AXYZBC"),
        ([("X", "A"), ("C", "A"), ("Y", "A")], "AXCYB"),
        ([("C", "A"), ("C", "B"), ("X", "A")], "AXBC"),
        ([("C", "A"), ("X", "C"), ("Y", "A")], "ACXYB"),
    ],
)
def test_nodes_after_one_anchor_stand_in_the_order_written(patch, order):
    def placing(name, anchor):
        new = {"op": "insert", "content": f"<p>{name}</p>"}
        return ({"op": "move", "id": name} if name in "ABC" else new) | {"after": anchor}

    source = "".join(f"<p id={each}>{each}</p>" for each in "ABC")
    result = replied(source, *(placing(*each) for each in patch))
    assert (text_of(result.document.root), result.warnings) == (order, ())


def test_set_text_gives_plain_words_and_keeps_nested_blocks():
    nested = replied("- One *x*\n  - Two\n", at("One", "set-text", text="Uno"))
    assert barkup.dumps(nested.document) == "- Uno\n  - Two\n"
    bold = replied(editor(run("One", "bold")), at("One", "set-text", text="One"))
    assert json.loads(barkup.dumps(bold.document)) == json.loads(editor(run("One")))


def test_a_stored_session_has_the_default_unless_a_guard_was_turned_off():
    stored = json.loads((Path(__file__).parents[1] / "samples/session-version-1.json").read_text())
    session = barkup.Session.from_dict(stored, lambda messages: "[]")
    assert session.policy.refuse_losses is session.policy.refuse_elisions is None
    for value in (None, True, False):
        session.configure(Policy(refuse_losses=value))
        again = barkup.Session.from_dict(session.to_dict(), lambda messages: "[]")
        assert again.policy.refuse_losses is value


MENU = "# Menu\n\n## Coffee\n\n### Price\n\nA large cup costs 3 euro.\n\n## Tea\n\nAsk us.\n"
TABLE = "| Plan | Monthly | Note |\n|---|---|---|\n| Pro | 3 | a |\n| Max | 9 | b |\n"
SERVICE = "---\nmetadata:\n  name: web\nspec:\n  pods:\n    - name: app\n      cpu: x3\nx: a\n"


@pytest.mark.parametrize("by_id", [True, False])
@pytest.mark.parametrize(
    ("base", "old", "new", "merges"),
    [
        (MENU, "Coffee", "Cake", False),
        (MENU, "Price", "Deposit", False),
        (MENU, "A large", "## Cake\n\nA large", False),
        (MENU, "Coffee", "Coffees", True),
        (MENU, "Menu", "What we serve", True),
        (MENU, "Tea", "Cake", True),
        (TABLE, "Monthly", "Yearly", False),
        (TABLE, "Pro", "Team", False),
        (TABLE, "Note", "Remark", True),
        (SERVICE, "web", "db", False),
        (SERVICE, "x: a", "x: b", True),
    ],
)
def test_a_stale_edit_rests_on_its_heading_column_and_names(base, old, new, merges, by_id):
    edit = at("3", "replace-text", find="3", **{"with": "4"}) if by_id else swap("3", "4")
    current = base.replace(old, new)
    result = replied(current, edit, base=base)
    if merges:
        assert barkup.dumps(result.document) == current.replace("3", "4")
    else:
        assert {issue.code for issue in result.issues} == {"stale-patch"}


@pytest.mark.parametrize(
    "edit", [at("old", "remove-attribute", key="b", drops=True), swap("  b: old\n", "")]
)
@pytest.mark.parametrize("commented", ["  b: old # billing\n", "  # billing\n  b: old\n"])
def test_a_removal_does_not_take_a_new_comment(edit, commented):
    base = "---\na:\n  k: 1\n  b: old\n  z: 2\n"
    result = replied(base.replace("  b: old\n", commented), edit, base=base)
    assert {issue.code for issue in result.issues} == {"stale-patch"}


def test_a_heading_is_not_renamed_under_a_link_that_someone_has_just_added():
    base = LINKED.replace("[it](#set-up)", "it")
    assert reasons(replied(LINKED, swap("Set up", "Start"), base=base)) == {"broken-link"}


@pytest.mark.parametrize(
    "edit",
    [
        swap("nine", "<strong>ten</strong>"),
        at("open", "replace-node", **{"with": "We open at <bold>ten</bold> every day."}),
    ],
)
def test_a_rewrite_merges_with_typing_elsewhere_in_the_paragraph(edit):
    base, typed = "We open at nine every day.", "Yes, we open at nine every day. R&D <too>."
    result = replied(editor(run(typed)), edit, base=editor(run(base)))
    assert text_of(result.document.root) == typed.replace("nine", "ten")
    assert '"bold"' in barkup.dumps(result.document)
