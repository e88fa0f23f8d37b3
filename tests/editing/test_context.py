import json
import re
import sys
from pathlib import Path

import pytest

import barkup
from barkup.editing.context import Context
from barkup.editing.conversation import Conversation
from barkup.editing.search import Ranking
from barkup.editing.short_ids import ShortIds
from tests.editing.kit import id_of, long_page, page, scripted, told

pytestmark = pytest.mark.usefixtures("by_id")

ROWS = "".join(f"<tr><td>Owl {n}</td><td>{n} cm</td></tr>" for n in range(49))
MIDDLE = f"""<h2>Aviary</h2><p>Feeding is at noon.</p><p>No flash.</p>
<h2>Sizes</h2><table id="sizes"><tr><th>Bird</th><th>Span</th></tr>{ROWS}</table>
<h2>Shop</h2><p>Intro.</p><p id="secret">Refunds take a <b>fortnight</b>.</p>
<div id="box"><p>Maps</p><p id="pins" title="Sold in tens">Pins</p></div>"""
LONG = long_page(MIDDLE)


def best(document, query, limit):
    return [hit.node for hit in Ranking(document).scored(query, limit)]


def first_view(document, request, focus=None, **settings):
    opening = Conversation(document, request, focus, barkup.Settings(**settings)).messages[1]
    return opening["content"].removeprefix("Document:\n").partition("\n\n")[0]


def test_a_document_is_whole_just_when_it_fits():
    document = long_page(sections=20)
    whole = first_view(document, "Go")
    assert "omitted" not in whole
    assert first_view(document, "Go", budget=len(whole) + 200) == whole
    assert "omitted" in first_view(document, "Go", budget=len(whole) - 1)


@pytest.mark.parametrize("notation", ["markup", "json"])
@pytest.mark.parametrize("budget", [1500, 6000, 24_000])
def test_a_view_keeps_to_its_budget_and_has_the_start_and_the_target(budget, notation):
    view = first_view(LONG, "Move the feeding to one o'clock", budget=budget, view=notation)
    assert len(view) <= budget
    assert "Feeding is at noon." in view
    assert "Park guide" in view or budget < 2000


def test_there_is_an_outline_and_an_end():
    view = first_view(LONG, "Make it better")
    assert "Goodbye." in view
    assert len(re.findall("<h2", view)) > 60


def test_a_heading_brings_its_section_and_a_table_its_rows():
    assert "No flash." in first_view(LONG, "Rewrite the aviary part", budget=3000)
    assert first_view(LONG, "Sort it", ["sizes"]).count("<tr") == 50
    view = first_view(LONG, "Sort it", ["sizes"], budget=2000)
    assert all(words in view for words in ("Span", "Owl 0<", "Owl 48<", "not shown"))


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("change the word about the zebra in the text", "A zebra."),
        ("cafe", "Café noir"),
        ("гостиницу", "Гостиница закрыта"),
        ("Filter", "Der Schmutzfilter"),
        ("駐車場代", "駐車場は無料"),
        ("الإعارة", "مدة إعارة الكتب"),
        ("किताब", "यह किताब है"),
    ],
)
def test_a_rare_word_outweighs_common_ones_in_any_script(query, wanted):
    common = "<p>Change the word about the text in the end.</p>" * 40
    (node,) = best(page(f"{common}<p>{wanted}</p>{common}"), query, 1)
    assert node.children[0].text == wanted


def test_a_passage_longer_than_the_budget_is_shown_around_the_words():
    words = "lorem ipsum " * 5000
    view = first_view(page(f"<p>{words} a quokka sat {words}</p>"), "Remove the quokka")
    assert "a quokka sat" in view
    assert len(view) < 24_000


def test_a_long_passage_that_matches_best_is_shown_whole():
    words = "quokka " + "lorem ipsum " * 1000
    assert words in first_view(long_page(f"<p>{words}</p>"), "Shorten the quokka story")


def test_an_embedded_image_is_left_out_and_survives_a_rewrite():
    document = page(f'<p>See <img src="data:image/png;base64,{"A" * 50_000}" alt="map"></p>')

    def rewrite(messages):
        shown = re.search("<p .*</p>", told(messages[1:]))[0]
        return [
            {"op": "replace-node", "id": id_of("See", messages), "with": shown.replace("See", "Or")}
        ]

    edit = barkup.edit(document, "Reword", scripted(rewrite))
    assert len(told(edit.transcript)) < 5000
    assert barkup.dumps(edit.document) == barkup.dumps(document).replace("See", "Or")


@pytest.mark.parametrize(
    "asking",
    [
        "SHOW: secret",
        "I need more.\n**SHOW:** refunds",
        '{"operations": [], "show": "refund", "question": ""}',
    ],
)
def test_asking_to_see_more_is_no_failed_round(asking):
    model = scripted(asking, [{"op": "set-text", "id": "secret", "text": "No refunds."}])
    edit = barkup.edit(LONG, "Be strict", model, settings=barkup.Settings(rounds=1))
    assert ["fortnight" in told(call) for call in model.calls] == [False, True]
    assert (edit.status, [turn.issues for turn in edit.turns]) == ("applied", [(), ()])


def test_asking_to_see_more_has_an_end():
    edit = barkup.edit(LONG, "Go", lambda _: "SHOW: qqq")
    assert (edit.status, edit.usage.calls) == ("gave-up", 6)
    assert 'Nothing matches "qqq"' in edit.transcript[3]["content"]


def test_asking_again_for_a_long_table_goes_on():
    context = Context(LONG, budget=2000)
    first, second = (set(re.findall(r"Owl \d+", context.more("sizes"))) for _ in range(2))
    assert len(second - first) > 3


@pytest.mark.parametrize(
    ("patch", "applies"),
    [
        ([{"op": "set-text", "id": "secret", "text": "New."}], False),
        ([{"op": "replace-node", "id": "secret", "with": "New."}], False),
        ([{"op": "replace-node", "id": "box", "with": "<div><p>Maps</p></div>"}], False),
        ([{"op": "set-attribute", "id": "pins", "key": "title", "value": "New"}], False),
        (
            [
                {"op": "insert", "content": "<p>New.</p>", "after": "secret"},
                {"op": "remove", "id": "secret"},
            ],
            False,
        ),
        ([{"op": "remove", "id": "secret"}], True),
        ([{"op": "move", "id": "secret", "after": "box"}], True),
        ([{"op": "set-attribute", "id": "secret", "key": "class", "value": "a"}], True),
        ([{"op": "replace-text", "id": "box", "find": "Pins", "with": "Tacks"}], True),
    ],
)
def test_text_that_was_never_shown_cannot_be_replaced(patch, applies):
    edit = barkup.edit(
        LONG, "Go", scripted(patch), focus="sizes", settings=barkup.Settings(rounds=1)
    )
    assert [issue.reason for issue in edit.result.issues] == ([] if applies else ["unseen-text"])


def test_focused_paragraphs_become_a_list_though_their_parent_is_not_shown():
    document = long_page('<p id="a">Open the port.</p>\n<p id="b">Check it.</p>')
    markup = "<ul><li>Open the port.</li><li>Check it.</li></ul>"
    model = scripted([{"op": "replace-node", "id": "a", "through": "b", "with": markup}])
    assert barkup.edit(document, "Make a list", model, focus=["a", "b"]).ok


def test_stray_words_in_a_parent_do_not_bring_all_of_it_with_a_focus():
    view = first_view(long_page(f'Stray <p id="a">{"word " * 1000}</p>'), "Go", ["a"], budget=500)
    assert 5000 < len(view) < 5500


def test_short_ids_cost_less_than_half(corpus):
    document = barkup.load(corpus / "documents/meeting-notes.tiptap.json")
    views = barkup.view(document), Context(document, ShortIds(document)).view()
    old, new = (len("".join(re.findall(r' id="([^"]*)"', view))) for view in views)
    assert 0 < new < old / 2


def test_the_benchmarks_requests_find_what_they_need(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from long_documents import file_of, load, sources

    del sys.modules["long_documents"]
    found = []
    for source in sources().values():
        document = load(source, file_of(source))
        for request, *needs in source["requests"]:
            view = re.sub(r'data-preview="[^"]*"', "", first_view(document, request))
            found.append(all(need in view for need in needs))
    assert sum(found) >= 0.9 * len(found) >= 54


def test_a_random_stored_id_gets_a_short_one_but_stays_in_the_request():
    stored = "0f8fad5b-d9cb-469f-a165-70867728950e"
    paragraph = {
        "type": "paragraph",
        "attrs": {"id": stored},
        "content": [{"type": "text", "text": "A"}],
    }
    document = barkup.loads(json.dumps({"type": "doc", "content": [paragraph]}))
    view, request = (
        Conversation(document, f"Quote {stored}").messages[1]["content"].split("Request")
    )
    assert stored not in view
    assert request == f": Quote {stored} (shown as a1)"


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("html", "<p>A</p>"),
        ("markdown", "A\n"),
        ("yaml", "- a\n"),
        ("json-data", '["a"]'),
        ("xml", "<r><p>A</p></r>"),
    ],
)
def test_the_prompts_example_of_new_content_is_valid(format, text):
    document = barkup.loads(text, format=format)
    example = json.loads(re.search('{"op":"insert".*', barkup.system_prompt(document))[0])
    assert document.apply([example | {"after": [*document][-1].id}]).issues == ()


def test_a_deep_runner_up_is_shown_on_a_small_budget():
    deep = '<div class="row justify-content-center">' * 9 + "Lines" + "</div>" * 9
    filler = "".join(f"<section><h2>Part {n}</h2><p>{'Lorem. ' * 30}</section>" for n in range(30))
    document = barkup.loads(f"<h1>Our project</h1>{filler}{deep}{filler}", format="html")
    assert ">Lines<" in Context(document, budget=2500).view("Rename the Lines project")
