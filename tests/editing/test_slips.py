"""What the loop does about the slips that a small model makes most."""

import pytest

import barkup
from tests.editing.kit import id_of, long_page, page, scripted

pytestmark = pytest.mark.usefixtures("by_id")

BODY = '<p id="a">Red light</p><div id="d"><p id="b">Clear the <b>rear feeder</b> now.</p></div>'


def feedback_to(operation, document=None, **arguments):
    model = scripted(operation if callable(operation) else [operation], "[]")
    barkup.edit(document or page(BODY), "Edit.", model, **arguments)
    return model.calls[1][-1]["content"]


def replacing(node_id, find, words):
    return {"op": "replace-text", "id": node_id, "find": find, "with": words}


def test_words_sought_in_the_wrong_node_are_pointed_out():
    assert 'Those words are in "b".' in feedback_to(replacing("a", "the rear  feeder", "it"))


def test_they_are_pointed_out_under_the_id_that_was_shown():
    def astray(messages):
        astray.right = id_of("Two", messages)
        return [replacing(id_of("One", messages), "words", "more")]

    said = feedback_to(astray, page("<p>One</p><p>Two <i>words</i></p>"))
    assert f'Those words are in "{astray.right}".' in said


def test_but_not_where_the_model_was_never_shown_them():
    document = long_page('<p id="a">Red light</p><p id="b">Secret feeder</p>')
    said = feedback_to(replacing("a", "Secret feeder", "it"), document, focus=["a"])
    assert "Those words" not in said and "now reads: Red light" in said


def test_a_search_for_tags_is_sent_to_the_operations_on_markup():
    assert "use unwrap-text" in feedback_to(replacing("b", "<b>rear feeder</b>", "rear feeder"))


def test_words_replaced_by_themselves_are_not_called_an_edit():
    idle = replacing("b", "rear feeder", "rear feeder")
    assert "This changes nothing." in feedback_to(idle)
    edit = barkup.edit(page(BODY), "Edit.", scripted([idle, replacing("a", "Red", "Green")]))
    assert edit.ok and "Green" in barkup.dumps(edit.document)


def test_a_tag_of_the_view_is_sent_back_though_another_comes_first():
    said = feedback_to(replacing("a", "Red", "<ul><li><b>Red</b></li></ul>"))
    assert '"<b>" would be stored as words' in said
