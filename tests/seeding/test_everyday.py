import json

import pytest

from barkup import BarkupError, apply_reply
from barkup.document.handles import HANDLE
from barkup.formats import dumps, loads
from barkup.seeding import differences, seed
from barkup.seeding.cases import read_cases, write_cases
from barkup.seeding.dice import Dice
from barkup.seeding.everyday import EDITS
from barkup.seeding.everyday.page import Page
from barkup.seeding.generate import task_for, tasks_on
from barkup.seeding.operators import OPERATORS
from barkup.seeding.replies import in_blocks, right_edits
from barkup.seeding.requests import request_for
from barkup.seeding.tasks import Task, read_tasks

BLOCKS = """\
<h2>Visits</h2>
<p>The Orchard opens at 9 daily. Dogs must remain outside.</p>
<p>Tickets for the Orchard are sold <a href="/shop">in our shop</a> only.</p>
<h2>Rules</h2>
<ul><li>Keep to the <strong>marked paths</strong>.</li><li>Pick no fruit.</li></ul>"""
TIPTAP = (
    BLOCKS.replace("<h2>", '<heading level="2">')
    .replace("</h2>", "</heading>")
    .replace("<li>", "<listItem><p>")
    .replace("</li>", "</p></listItem>")
    .replace("p>", "paragraph>")
    .replace("ul>", "bulletList>")
    .replace("strong>", "bold>")
    .replace("<a ", "<link ")
    .replace("</a>", "</link>")
)
DITA = (
    BLOCKS.replace("<h2>", "</section><section><title>")
    .replace("</h2>", "</title>")
    .removeprefix("</section>")
    .replace("strong>", "b>")
    .replace("<a ", "<xref ")
    .replace("</a>", "</xref>")
)
DATA = """\
title: Walks near Ambleside
walks:
  - {name: Tarn loop, miles: 3}
  - {name: Ridge above Ambleside, miles: 7}
"""


def filled(start, format, markup):
    """A document of this format that says what the markup does."""
    document = loads(start, format=format)
    edit = {"op": "replace-node", "id": list(document)[-1].id, "with": markup}
    return loads(dumps(document.apply([edit]).document), format=format)


@pytest.fixture(scope="module")
def documents():
    empty = json.dumps({"type": "doc", "content": [{"type": "paragraph"}]})
    return {
        "html": loads(f"<body><h1>Farm</h1>{BLOCKS}</body>", format="html"),
        "markdown": filled("Soon.\n", "markdown", "<h1>Farm</h1>" + BLOCKS),
        "tiptap": filled(empty, "prosemirror", '<heading level="1">Farm</heading>' + TIPTAP),
        "dita": loads(
            f"<topic><title>Farm</title><body>{DITA}</section></body></topic>", format="xml"
        ),
        "yaml": loads(DATA, format="yaml"),
    }


def made(documents, edits, matrix, count, seed=0):
    return tasks_on(
        documents, edits, count=count, exactly=True, seed=seed, matrix=matrix, skipped=print
    )


@pytest.mark.parametrize("name", ["html", "markdown", "tiptap", "dita"])
def test_every_edit_of_prose_is_made_stored_and_graded(documents, matrices, name):
    edits = [each for each in EDITS if each != "set-value"]
    if name == "tiptap":
        edits.remove("insert-table")  # Nothing shows that this editor has tables.
    tasks = made({name: documents[name]}, edits, matrices["published"], len(edits))
    assert sorted(task.extra["edit"] for task in tasks) == sorted(edits)
    cases, failures = seed(tasks, matrices["published"])
    assert not failures
    for case in read_cases(write_cases(cases).encode(), "cases", None):
        task = case.task
        assert not HANDLE.search(task.instruction)
        assert not differences(task, loads(dumps(task.expected), format=task.expected.format))
        others = [each.expected for each in tasks if each.id != task.id]
        assert all(differences(task, other) for other in [task.document, *others])


@pytest.mark.parametrize(
    ("edit", "request_", "result"),
    [
        ("split", 'second paragraph begins "Dogs must remain outside"', "daily.\n\nDogs must"),
        ("merge", 'begins "The Orchard opens at" and the one after', "outside. Tickets for"),
        ("make-list", 'to "Tickets for the Orchard" into a bulleted', "outside.\n- Tickets"),
        ("undo-list", 'list that begins "Keep to the marked"', "**marked paths**.\n\nPick no"),
        ("rewrite", "Keep its link", "[in our shop](/shop)"),
        ("move-section", '"Rules" so that it comes just before the', "fruit.\n\n## Visits"),
    ],
)
def test_a_request_says_what_its_patch_does(documents, matrices, edit, request_, result):
    [task] = made({"a": documents["markdown"]}, [edit], matrices["published"], 1)
    assert request_ in task.instruction and result in dumps(task.expected)


def test_data_has_entries_in_place_of_sections(documents, matrices):
    tasks = made({"a": documents["yaml"]}, list(EDITS), matrices["published"], 5)
    requests = {task.extra["edit"]: task for task in tasks}
    assert requests.keys() == {"set-value", "rename"} | {n for n in EDITS if "section" in n}
    assert "Ambleside" not in dumps(requests["rename"].expected)


def test_words_that_occur_twice_name_nothing(matrices):
    twice = loads(
        "Come early today. Leave late.\n\nCome early today. Leave late.\n", format="markdown"
    )
    with pytest.raises(BarkupError, match="Only 0 tasks"):
        made({"a": twice}, ["split", "merge", "add-formatting", "reword"], matrices["published"], 1)


def test_each_class_of_rich_text_is_seeded(documents, matrices):
    matrix = matrices["rich-text"]
    tasks = made({"a": documents["tiptap"]}, list(EDITS), matrix, len(matrix.operators))
    cases, failures = seed(tasks, matrix)
    assert not failures and {case.fault_class for case in cases} == set(matrix.operators)


def test_an_operator_fits_a_task_or_says_why_not(documents, matrices):
    tasks = made({"a": documents["html"]}, list(EDITS), matrices["published"], 15)
    tasks = list({(task.edit, *task.patch[0]): task for task in tasks}.values())
    for name in OPERATORS:
        _, failures = seed(tasks, matrices["published"].only(name))
        assert not [reason for _, reason in failures if "It raised" in reason]


def test_a_request_leaves_no_field_of_its_patch_unsaid(documents):
    document = documents["html"]
    first, last = (node.id for node in document if node.type == "p")
    assert last in task_for(document, [{"op": "remove", "id": first, "through": last}]).instruction
    edit = {"op": "replace-text", "id": first, "find": "s", "with": "z", "occurrence": 2}
    assert "occurrence 2" in request_for(document, edit)
    with pytest.raises(BarkupError, match="No request can be worded"):
        request_for(document, {"op": "revert"})


def test_a_task_with_a_patch_needs_no_expected(matrices):
    document = {"format": "html", "text": '<p id="a">One two</p>'}
    patches = [[{"op": "replace-node", "id": name, "with": "One <b>two</b>"}] for name in "ab"]
    rows = [
        {"id": n, "instruction": "Bold.", "document": document, "patch": patches[n]} for n in (0, 1)
    ]
    tasks = read_tasks("\n".join(map(json.dumps, rows)).encode(), "tasks", None)
    [case], [(failed, reason)] = seed(tasks, matrices["published"])
    assert dumps(case.task.expected) == '<p id="a">One <b>two</b></p>'
    assert failed == "1" and "rejected" in reason


def test_a_long_document_is_searched_for_one_stretch_of_passages(monkeypatch):
    document = loads("".join(f"Note {n} is here.\n\n" for n in range(2000)), format="markdown")
    searched, count = [], Page.count
    monkeypatch.setattr(Page, "count", lambda *given: searched.append(given) or count(*given))
    page = Page(document, Dice(1))
    assert len(page.paragraphs) == len(searched) == 500
    assert document.apply(next(iter(EDITS["merge"](page))).patch).ok


@pytest.mark.parametrize(
    ("edit", "requests"),
    [
        ("reword", ['Change "It is very" to "It is really".']),
        ("add-link", ['Link the words "good neighbour" to https://example.com/good-neighbour']),
        ("rename", []),
    ],
)
def test_a_request_is_one_that_a_person_could_make(edit, requests):
    text = "Thanks for being a good neighbour on Apple Silicon. It is very like Silicon.\n"
    page = Page(loads(text, format="markdown"), Dice(0))
    offered = [offer.request for offer in EDITS[edit](page)]
    assert sorted(offered) == requests


def test_the_right_blocks_quote_the_lines_that_a_change_would_move():
    entry = "  - name: Ann\n    weekends: true\n"
    old, new = (f"people:\n{entries}  - name: Bo\n" for entries in (entry, entry * 2))
    document, expected = (loads(text, format="yaml") for text in (old, new))
    edits = right_edits(Task("t", "Copy Ann.", (), document, expected, []))
    assert dumps(apply_reply(document, in_blocks(edits)).document) == new
