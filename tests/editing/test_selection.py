import pytest

import barkup
from barkup import Selection
from tests.editing.kit import (
    FORMATS,
    blocks,
    long_page,
    page,
    paragraph,
    paragraphs,
    scripted,
    tiptap,
    told,
)

TEXTS = ["It is good.", "A 🐕 is good, and a cat is good too.", "The end is near."]
each_format = pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)


def ids(document):
    return [node.id for node in document if node.type in ("p", "paragraph")]


def edited(document, selection, reply, **settings):
    model, settings = scripted(reply), barkup.Settings(rounds=1, **settings)
    edit = barkup.edit(document, "Do it.", model, selection=selection, settings=settings)
    return edit, told(model.calls[0])


def refusal(edit):
    return [issue.reason for issue in edit.result.issues]


@each_format
@pytest.mark.parametrize("old", ["good", "⟦good⟧", "cat is ⟦good⟧ too"])
def test_a_quote_of_the_selection_means_the_selected_words(make, old):
    document, start = make(TEXTS), TEXTS[1].rindex("good")
    selection = Selection(ids(document)[1], start, start + 4)
    edit, prompt = edited(document, selection, blocks((old, old.replace("good", "fine"))))
    assert paragraphs(edit.document) == [TEXTS[0], "A 🐕 is good, and a cat is fine too.", TEXTS[2]]
    assert TEXTS[1] in prompt and "a cat is ⟦good⟧ too." in prompt


@each_format
@pytest.mark.parametrize(
    ("old", "new", "is_inside"),
    [
        (TEXTS[1], "A 🐕 is good, and a lion is good too.", True),
        ("a cat ", "", True),
        ("cat is", "cat was", False),
        ("and a cat", "or a cat", False),
        ("near", "far", False),
    ],
)
def test_only_the_selection_may_change(make, old, new, is_inside):
    document, start = make(TEXTS), TEXTS[1].index("a cat")
    edit, _ = edited(document, Selection(ids(document)[1], start, start + 5), blocks((old, new)))
    assert refusal(edit) == ([] if is_inside else ["outside-scope"])


@each_format
def test_operations_by_id_are_held_to_it_too(make):
    document = make(TEXTS)
    first, second, _ = ids(document)
    bold = "bold" if make is FORMATS["tiptap"] else "strong"
    for operation, is_inside in (
        ({"op": "wrap-text", "id": first, "find": "It", "type": bold}, True),
        ({"op": "wrap-text", "id": first, "find": "It is", "type": bold}, False),
        ({"op": "remove", "id": first}, False),
        ({"op": "move", "id": first, "after": second}, False),
    ):
        edit, _ = edited(document, Selection(first, 0, 2), [operation], edits="anchored")
        assert refusal(edit) == ([] if is_inside else ["outside-scope"]), operation


def test_a_block_changes_its_type_only_if_all_of_it_is_selected():
    document, reply = tiptap(*TEXTS), blocks(("<p>It is good.</p>", "<h2>It is good.</h2>"))
    assert edited(document, Selection(ids(document)[0], 0, 11), reply)[0].ok
    assert refusal(edited(document, Selection(ids(document)[0], 0, 2), reply)[0]) == [
        "outside-scope"
    ]


@each_format
def test_a_caret_takes_new_words_or_a_new_block(make):
    document = make(TEXTS)
    caret = Selection(ids(document)[0], 11, 11)
    old, new = (
        ("good.", "good.\n\nYes.")
        if make is FORMATS["markdown"]
        else ("good.</p>", "good.</p><p>Yes.</p>")
    )
    edit, prompt = edited(document, caret, blocks((old, new)))
    assert paragraphs(edit.document) == [TEXTS[0], "Yes.", *TEXTS[1:]] and "good.⟦⟧" in prompt
    assert edited(document, caret, blocks((TEXTS[0], f"{TEXTS[0]} Yes.")))[0].ok
    assert not edited(document, caret, blocks((TEXTS[0], "It is very good.")))[0].ok


@each_format
def test_a_selection_can_span_nodes(make):
    document = make(TEXTS)
    selection = Selection(ids(document)[0], 6, 7, end_id=ids(document)[2])
    edit, _ = edited(
        document,
        selection,
        blocks(("It is good.", "It is so."), ("cat", "cow"), ("The end", "Night")),
    )
    assert edit.ok
    assert refusal(edited(document, selection, blocks(("is near", "was near")))[0]) == [
        "outside-scope"
    ]


def test_what_lies_outside_every_node_is_outside_too():
    document = barkup.loads("# Owner: Ana\na:\n  x: 1\nb:\n  x: 2\n", format="yaml")
    selection = Selection(next(node.id for node in document if node.name == "b"))
    assert edited(document, selection, blocks(("x: 2", "x: 3")))[0].ok
    for change in (("x: 1", "x: 3"), ("Ana", "Bo")):
        assert refusal(edited(document, selection, blocks(change))[0]) == ["outside-scope"]


def test_prosemirror_positions_count_utf16_and_can_select_an_image():
    image = {"type": "image", "attrs": {"src": "a.png"}}
    document = tiptap("🐕 runs", image, paragraph("Go", {"type": "hardBreak"}, "on"))
    first, last = ids(document)
    assert Selection.from_prosemirror(document, 4, 8) == Selection(first, 2, 6)
    assert Selection.from_prosemirror(document, 4, 15) == Selection(first, 2, 3, last)
    selection = Selection.from_prosemirror(document, 9, 10)
    edit, prompt = edited(document, selection, blocks(("a.png", "b.png")))
    assert edit.ok and prompt.count("a.png") == 2
    assert not edited(document, selection, blocks(("runs", "walks")))[0].ok
    assert edited(document, Selection.from_prosemirror(document, 0, 17), blocks(("runs", "walks")))[
        0
    ].ok
    for start, end in ((2, 4), (4, 99), (8, 4), (-1, 1)):
        with pytest.raises(barkup.BarkupError):
            Selection.from_prosemirror(document, start, end)


def test_a_long_document_shows_what_is_around_the_selection():
    document = long_page("<p>Before it.</p>\n<p>The <b>very</b> spot.</p>\n<p>After it.</p>\n")
    bold = next(node for node in document if node.type == "b")
    _, prompt = edited(document, Selection(bold.id), "ANSWER: No.")
    assert all(each in prompt for each in ("Before it.", "The ⟦very⟧ spot.", "After it."))
    assert "SWEEP" not in prompt


def test_a_bad_selection_costs_no_call():
    document, model = page('<p id="a">Short.</p><p id="b">Next.</p>'), scripted()
    for selection, cause in (
        (Selection("a", 0, 7), "out of range"),
        (Selection("a", 4, 2), "before it starts"),
        (Selection("b", 1, 1, "a"), "before it starts"),
        (Selection("c"), "No node"),
        (("a", 0, 1), "barkup.Selection"),
    ):
        with pytest.raises(barkup.BarkupError, match=cause):
            barkup.edit(document, "Go.", model, selection=selection)
    with pytest.raises(barkup.BarkupError, match="from 0"):
        Selection("a", -1, 2)
    assert not model.calls


@pytest.mark.parametrize("format", ["html", "tiptap"])
@pytest.mark.parametrize("track", [None, "Bo"])
def test_a_selection_counts_words_that_are_suggested_to_go(format, track):
    earlier = blocks(("A 🐕", "One hound"), ("near", "far"))
    document = barkup.apply_reply(
        FORMATS[format](TEXTS), earlier, policy=barkup.Policy(track="Ana")
    ).document
    start = paragraphs(document)[1].index("cat")
    selection, policy = Selection(ids(document)[1], start, start + 3), barkup.Policy(track=track)
    model = scripted(blocks(("too", "also")), blocks(("cat", "cow")))
    edit = barkup.edit(document, "Do it.", model, selection=selection, policy=policy)
    assert "One hound is good, and a ⟦cat⟧ is" in told(model.calls[0])
    assert edit.ok and [issue.reason for issue in edit.turns[0].issues] == ["outside-scope"]
