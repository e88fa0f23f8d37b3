import json
import random
from pathlib import Path

import pytest

import barkup
from barkup.document.handles import HANDLE
from tests.editing.kit import FORMATS, blocks, paragraph, paragraphs, scripted, tiptap, told
from tests.formats.word.files import docx, p

SAMPLES = Path(__file__).parents[1] / "samples"
TEXTS = [
    "We open at nine on every working day.",
    "Dogs 🐕 must stay outside the cafe\u0301 garden.",
    "Tickets cost ten euros for each adult.",
]
EDITS = [("nine", "eight"), ("outside", "inside"), ("ten euros", "twelve euros")]
EDITED = [text.replace(*pair) for text, pair in zip(TEXTS, EDITS, strict=True)]
each_format = pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
each_form = pytest.mark.parametrize("form", ["quoted", "anchored"])


def reply_for(form, document, edits=EDITS):
    if form == "quoted":
        return blocks(*edits)
    ids = [node.id for node in document if node.type in ("p", "paragraph")]
    pairs = zip(ids, edits, strict=False)
    return [{"op": "replace-text", "id": id, "find": a, "with": b} for id, (a, b) in pairs]


def proposed(document, reply, **settings):
    session = barkup.Session(document, scripted(reply), settings=barkup.Settings(**settings))
    proposal = session.propose("Update it.")
    assert proposal.status == "applied", proposal.edit.result.issues
    return session, proposal


def stored(proposal):
    return barkup.Proposal.from_dict(json.loads(json.dumps(proposal.to_dict())))


def reread(document):
    return barkup.loads(barkup.dump_bytes(document), document.grammar, format=document.format)


@each_format
@each_form
def test_each_group_merges_or_is_stale_by_itself(make, form):
    _, proposal = proposed(document := make(TEXTS), reply_for(form, document), edits=form)
    typed = [
        f"{TEXTS[0]} Come early!",
        TEXTS[1].replace("outside", "by"),
        TEXTS[2],
        "A new last line.",
    ]
    session, proposal = barkup.Session(make(typed)), stored(proposal)

    suggestions = session.review(proposal)
    assert [each.status for each in suggestions] == ["pending", "stale", "pending"]
    assert paragraphs(suggestions[2].result.document) == [*typed[:2], EDITED[2], typed[3]]
    assert session.accept(proposal).status == "gave-up"
    assert paragraphs(session.document) == typed

    edit = session.accept(proposal, [2, 1, 0])
    assert edit.ok and list(edit.stale) == [1] and edit.stale[1][0].code == "stale-patch"
    assert paragraphs(session.document) == [
        f"{EDITED[0]} Come early!",
        typed[1],
        EDITED[2],
        typed[3],
    ]
    assert [each.status for each in session.review(proposal)] == ["accepted", "stale", "accepted"]
    assert paragraphs(session.undo()) == typed
    assert session.review(proposal, [0])[0].status == "pending"


@each_format
@each_form
def test_a_group_is_never_applied_twice(make, form):
    edits = [("working day.", "working day. Welcome!")]
    session, proposal = proposed(
        document := make(TEXTS), reply_for(form, document, edits), edits=form
    )
    once = barkup.dumps(session.accept(proposal, [0]).document)
    restored = barkup.Session.from_dict(json.loads(json.dumps(session.to_dict())))
    for other in (session, restored, barkup.Session(reread(session.document))):
        for numbers in ([0], None):
            edit = other.accept(stored(proposal), numbers)
            assert edit.ok and not edit.result.changes
            assert barkup.dumps(other.document) == once


def test_a_session_remembers_a_group_whose_words_were_changed_since():
    make = FORMATS["markdown"]
    session, proposal = proposed(make(TEXTS), blocks((TEXTS[0], f"{TEXTS[0]}\n\nRing us first.")))
    session.accept(proposal, [0])
    session.update(make(typed := [TEXTS[0], "Write soon.", *TEXTS[1:]]))
    session = barkup.Session.from_dict(session.to_dict())
    assert paragraphs(session.accept(stored(proposal), [0]).document) == typed


WORDS = [
    "pump",
    "valve",
    "👩‍🔧",
    "cafe\u0301",
    "🐕",
    "drain",
    "frost",
    "spring",
    "n\u0303u",
    "pipe",
]


def random_edit(rng, document, form):
    """Change, remove, add to and move some paragraphs."""
    nodes = [node for node in document if node.type in ("p", "paragraph")]
    is_markdown, edits = document.format.name == "markdown", []
    for number in rng.sample(range(1, len(nodes)), 4):
        node, text = nodes[number], paragraphs(document)[number]
        first, new = text.split()[0], f"Added{len(edits)} {rng.choice(WORDS)}"
        other = rng.choice([nodes[0], nodes[number - 1]])
        if form == "anchored":
            choices = [
                {"op": "replace-text", "id": node.id, "find": first, "with": new},
                {"op": "remove", "id": node.id},
                {"op": "insert", "after": other.id, "content": f"<{node.type}>{new}</{node.type}>"},
                {"op": "move", "id": node.id, "after": nodes[0].id},
            ]
        else:
            whole = text if is_markdown else f"<p>{text}</p>"
            added = f"\n\n{new}" if is_markdown else f"\n<p>{new}</p>"
            choices = [(first, new), (whole, ""), (whole, whole + added)]
        edits.append(rng.choice(choices))
    return edits if form == "anchored" else blocks(*edits)


@each_format
@each_form
def test_groups_accepted_one_by_one_in_any_order_give_the_whole_edit(make, form):
    tried = 0
    for seed in range(12):
        rng = random.Random(seed)
        document = make([f"Line{n} " + " ".join(rng.choices(WORDS, k=5)) for n in range(6)])
        session = barkup.Session(
            document,
            scripted(random_edit(rng, document, form)),
            settings=barkup.Settings(edits=form, rounds=1),
        )
        proposal = session.propose("Edit it.")
        if len(proposal.groups) < 2:
            continue
        tried, whole = tried + 1, barkup.dumps(proposal.edit.document)
        for number in rng.sample(range(len(proposal.groups)), len(proposal.groups)):
            if seed % 2:  # Each is accepted by a process that knows only the file.
                session, proposal = barkup.Session(reread(session.document)), stored(proposal)
            edit = session.accept(proposal, [number])
            assert edit.ok and edit.result.changes, (seed, edit.stale)
            assert (
                not barkup.Session(reread(edit.document)).accept(proposal, [number]).result.changes
            )
        assert barkup.dumps(session.document) == whole, seed
    assert tried >= 8


@each_format
@pytest.mark.parametrize("old", ["nine", "We"])
def test_a_new_line_above_and_typing_in_the_same_one_leave_a_group_pending(make, old):
    _, proposal = proposed(make(TEXTS), blocks((old, "XY")))
    typed = ["A new line.", f"{TEXTS[0]} Come early!", TEXTS[1].replace("outside", "by"), TEXTS[2]]
    edit = barkup.Session(make(typed)).accept(proposal, [0])
    assert paragraphs(edit.document) == [each.replace(old, "XY") for each in typed]


def test_a_renamed_heading_does_not_make_the_groups_under_it_stale():
    document = barkup.loads("# Basic\n\n5 euros\n\n# Pro\n\n9 euros\n", format="markdown")
    session, proposal = proposed(document, blocks(("Basic", "Starter"), ("5 euros", "6 euros")))
    session.accept(proposal, [0])
    session.update(barkup.loads(barkup.dumps(session.document) + "\nMore.\n", format="markdown"))
    assert "# Starter\n\n6 euros" in barkup.dumps(session.accept(proposal, [1]).document)


def test_the_accepting_sessions_limits_hold_and_lose_only_what_they_must():
    document = FORMATS["html"](TEXTS)
    removals = [{"op": "remove", "id": node.id} for node in document if node.type == "p"]
    session, proposal = proposed(document, removals)
    session.configure(barkup.Policy(max_removals=2))
    edit = session.accept(proposal, [0, 1, 2])
    assert paragraphs(edit.document) == TEXTS[2:]
    assert [issue.reason for issue in edit.stale[2]] == ["too-many-removals"]


ROWS = [["Plan", "Price", "Seats"], ["Basic", "5", "one"], ["Pro", "9", "ten"]]


def test_a_moved_column_is_one_group():
    cells = [[{"type": "tableCell", "content": [paragraph(each)]} for each in row] for row in ROWS]
    rows = [{"type": "tableRow", "content": each} for each in cells]
    editor = tiptap("We open at nine.", {"type": "table", "content": rows})
    lines = [f"| {' | '.join(row)} |" for row in ROWS]
    text = "\n".join(["We open at nine.\n", lines[0], "|---|---|---|", *lines[1:], ""])
    by_id = [
        {"op": "move", "id": row.children[2].id, "before": row.children[0].id}
        for row in editor
        if row.type == "tableRow"
    ]
    in_view = [
        (f"<td>{a}</td><td>{b}</td><td>{c}</td>", f"<td>{c}</td><td>{a}</td><td>{b}</td>")
        for a, b, c in ROWS
    ]
    in_text = [(f"{a} | {b} | {c}", f"{c} | {a} | {b}") for a, b, c in ROWS]
    for document, reply in (
        (editor, blocks(EDITS[0]) + json.dumps(by_id)),
        (editor, blocks(EDITS[0], *in_view)),
        (barkup.loads(text, format="markdown"), blocks(EDITS[0], *in_text)),
    ):
        descriptions = [group.description for group in proposed(document, reply)[1].groups]
        assert descriptions == ["Change “nine” to “eight”.", "Move the column “Seats”."]


@each_format
def test_a_cut_and_its_paste_are_one_group(make):
    document = make(TEXTS)
    first, last = (n if make is FORMATS["markdown"] else f"<p>{n}</p>" for n in TEXTS[::2])
    _, proposal = proposed(document, blocks((first, ""), (last, f"{last}\n\n{first}")))
    (group,) = proposal.edit.result.groups
    assert paragraphs(group.document) == [*TEXTS[1:], TEXTS[0]]
    assert not HANDLE.search(proposal.groups[0].description + group.describe())


@pytest.mark.parametrize(
    ("format", "text", "old", "new", "description"),
    [
        (
            "markdown",
            "Go now.\n",
            "now",
            "**now**",
            "Change the formatting of the paragraph “Go now.” (bold).",
        ),
        ("markdown", "- one\n- two\n", "- two", "- two\n- three", "Add the list item “three”."),
        ("html", "<p>Go</p>\n<h2>Old</h2>\n", "<h2>Old</h2>", "", "Remove the heading “Old”."),
        ("yaml", f"note: {'word ' * 20}end\n", "end", "stop", "Change “end” to “stop” in “note”."),
        ("yaml", "port: 80\nhost: a\n", "80", "443", "Change “port” from “80” to “443”."),
    ],
)
def test_a_description_is_for_an_end_user(format, text, old, new, description):
    _, proposal = proposed(barkup.loads(text, format=format), blocks((old, new)))
    assert [group.description for group in stored(proposal).groups] == [description]


def test_a_proposal_after_earlier_edits_names_the_same_nodes_in_another_process():
    model = scripted(blocks((TEXTS[0], f"First.\n\n{TEXTS[0]}")), lambda _: removal)
    session = barkup.Session(FORMATS["markdown"](TEXTS), model)
    session.edit("Add a line.")
    removal = [{"op": "remove", "id": barkup.find(session.document, "Dogs")[0].id}]
    other = barkup.Session(reread(session.document))
    edit = other.accept(stored(session.propose("No dogs.")), [0])
    assert paragraphs(edit.document) == ["First.", TEXTS[0], TEXTS[2]]


def test_a_request_is_told_once_however_its_groups_were_accepted():
    model = scripted(blocks(*EDITS), "UNDO")
    session = barkup.Session(FORMATS["tiptap"](TEXTS), model)
    proposal = session.propose("Update it.")
    for number in (2, 0):
        session.accept(proposal, [number])
    assert paragraphs(session.edit("Undo that.").document) == TEXTS
    assert told(model.calls[1]).count("Update it.") == 1
    assert not session.can_undo


def test_a_wrong_proposal_is_a_clear_error_and_changes_nothing():
    make = FORMATS["markdown"]
    session, proposal = proposed(make(TEXTS), blocks(*EDITS))
    whole, other = (
        proposal.to_dict(),
        ["Stir eggs, flour and milk into a batter, then bake until golden."],
    )
    for document in (make(other), make(["Stir three eggs."]), tiptap(*TEXTS)):
        for each in (proposal, stored(proposal)):
            stranger = barkup.Session(document)
            with pytest.raises(barkup.BarkupError, match="another document"):
                stranger.accept(each, [0])
            assert stranger.document is document
    before = session.to_dict()
    for numbers in ([3], [-1], [True], ["0"]):
        with pytest.raises(barkup.BarkupError, match=r"no group|numbers"):
            session.accept(proposal, numbers)
    first = whole["versions"][0]
    for damaged, cause in (
        (None, "no proposal"),
        (before, "no proposal"),
        (whole | {"version": 2}, "version 2"),
        (whole | {"patch": whole["patch"][1:]}, "damaged"),
        (whole | {"groups": [{}]}, "damaged"),
        (whole | {"versions": [first | {"text": first["text"] + "x"}]}, "damaged"),
    ):
        with pytest.raises(barkup.BarkupError, match=cause):
            session.accept(barkup.Proposal.from_dict(damaged), [0])
    assert session.to_dict() == before


def test_a_stored_proposal_of_version_1_and_a_session_of_version_2_go_on():
    data = json.loads((SAMPLES / "proposal-version-1.json").read_text("utf-8"))
    proposal = barkup.Proposal.from_dict(data)
    session = barkup.Session.from_dict(
        json.loads((SAMPLES / "session-version-2.json").read_text("utf-8"))
    )
    assert proposal.to_dict() == data
    assert [each.status for each in session.review(proposal)] == ["pending", "accepted", "pending"]
    assert paragraphs(session.accept(proposal).document) == EDITED


@pytest.mark.parametrize("format", ["html", "tiptap"])
@each_form
def test_tracked_groups_are_suggestions_in_any_order_and_only_once(format, form):
    policy = barkup.Policy(track="Ana", track_date="2025-01-02T03:04:05Z")
    document = FORMATS[format](TEXTS)
    model, settings = scripted(reply_for(form, document), "UNDO"), barkup.Settings(edits=form)
    session = barkup.Session(document, model, policy, settings)
    proposal = session.propose("Update it.")
    assert proposal.groups[0].description == "Change “nine” to “eight”."
    other = document
    for number in (2, 0, 1, 0):
        session.accept(proposal, [number])
        other = (
            barkup.Session(reread(other), policy=policy).accept(stored(proposal), [number]).document
        )
    whole = barkup.dumps(proposal.edit.document)
    assert "Ana" in whole and barkup.dumps(session.document) == barkup.dumps(other) == whole
    assert barkup.dumps(session.edit("Undo that.").document) == barkup.dumps(document)


SLATE = b'[{"type":"block-quote","own":1,"children":[{"text":"Order more flour"}]}]'


@pytest.mark.parametrize(
    ("data", "reply"),
    [
        (docx(p("We open at nine.")), blocks(("nine", "eight"))),
        (SLATE, [{"op": "remove-attribute", "id": "text=Order more flour", "key": "own"}]),
    ],
    ids=["word", "slate"],
)
@pytest.mark.parametrize("kept", [lambda proposal: proposal, stored], ids=["fresh", "stored"])
def test_a_models_undo_in_a_stored_session_restores_the_very_bytes(data, reply, kept):
    model = scripted(reply, "UNDO")
    first = barkup.Session(barkup.loads(data), model)
    assert barkup.dump_bytes(first.edit("Change it.").document) != data
    session = barkup.Session.from_dict(first.to_dict(), model)
    undone = session.accept(kept(session.propose("Undo that.")))
    assert barkup.dump_bytes(undone.document) == barkup.dump_bytes(session.document) == data
