import asyncio
import json
import logging
import threading
from pathlib import Path

import pytest

import barkup
from tests.editing.kit import id_of, long_page, page, rewording, scripted, told

pytestmark = pytest.mark.usefixtures("by_id")

BODY = "<h1>Café</h1>\n<p>We open at nine on weekdays.</p>\n<p>Dogs are welcome in the yard.</p>"
SAMPLE = Path(__file__).parents[1] / "samples/session-version-1.json"


def stored(session, model, **arguments):
    return barkup.Session.from_dict(json.loads(json.dumps(session.to_dict())), model, **arguments)


def saved_with(session, old, new):
    return barkup.loads(barkup.dumps(session.document).replace(old, new))


def removing(words):
    return lambda messages: [{"op": "remove", "id": id_of(words, messages)}]


def test_a_follow_up_sees_the_last_edit_and_what_it_replaced():
    model = scripted(rewording("Feeding is at noon", "Lunch"), "[]")
    session = barkup.Session(long_page("<p>One.</p><p>Feeding is at noon.</p>"), model)
    session.edit("Shorten the bit about feeding")
    stored(session, model).edit("No, longer")
    first, second = model.calls
    assert first[0] == second[0]
    assert id_of("Lunch", second) == id_of("Feeding", first)
    assert "Shorten the bit about feeding" in told(second)
    assert "was <p>Feeding is at noon.</p>\n  It now reads <p>Lunch.</p>" in told(second)
    assert "Quote only what it now reads" in told(second)


def test_an_answer_comes_with_its_question_and_the_first_requests_context():
    model = scripted({"operations": [], "question": "To when?"}, "[]")
    session = barkup.Session(long_page("<p>One.</p><p>Feeding is at noon.</p>"), model)
    assert session.edit("Move the feeding").question == "To when?"
    session.edit("Two")
    assert all(words in told(model.calls[1]) for words in ("To when?", "Feeding is at noon."))


@pytest.mark.parametrize("through", [lambda session, _: session, stored])
def test_undo_gives_back_the_bytes_and_the_names(through):
    model = scripted(rewording("We open", "Open"), removing("Dogs"), "[]")
    session = barkup.Session(document := page(BODY), model)
    session.edit("Shorter")
    session = through(session, model)
    session.edit("No dogs")
    session = through(session, model)
    assert "Dogs" in barkup.dumps(session.undo())
    assert barkup.dump_bytes(through(session, model).undo()) == barkup.dump_bytes(document)
    session.edit("Look")
    assert id_of("Dogs", model.calls[2]) == id_of("Dogs", model.calls[0])
    assert "undone" in told(model.calls[2])


def test_there_may_be_nothing_to_undo():
    session = barkup.Session(page(BODY), scripted("[]"))
    assert session.edit("Nothing").ok and not session.can_undo
    with pytest.raises(barkup.BarkupError, match="no edit"):
        session.undo()


def test_the_name_of_a_removed_node_is_never_given_again():
    def insert(messages):
        return [
            {"op": "insert", "content": '<p id="z5">Cats too.</p>', "after": id_of("We", messages)}
        ]

    model = scripted(removing("Dogs"), insert, lambda _: removing("Dogs")(model.calls[0]))
    session = barkup.Session(page(BODY), model, settings=barkup.Settings(rounds=1))
    session.edit("No dogs")
    session = stored(session, model)
    assert "<p>Cats too.</p>" in barkup.dumps(session.edit("Cats").document)
    assert session.edit("Again").result.issues[0].reason == "unknown-id"
    assert id_of("Cats", model.calls[2]) != id_of("Dogs", model.calls[0])


def test_someone_elses_save_keeps_names_and_survives_an_undo():
    model = scripted(rewording("We open at nine", "We open at ten"), "[]")
    session = barkup.Session(page(BODY), model)
    session.edit("Later")
    session.update(saved_with(session, "<h1>", "<p>News.</p><h1>"))
    session = stored(session, model)
    session.edit("Look")
    assert id_of("Dogs", model.calls[1]) == id_of("Dogs", model.calls[0])
    assert barkup.dumps(session.undo()) == barkup.dumps(page(f"<p>News.</p>{BODY}"))


def test_an_undo_that_would_lose_their_change_is_refused():
    session = barkup.Session(page(BODY), scripted(rewording("We open at nine", "We open at ten")))
    session.edit("Later")
    session.update(theirs := saved_with(session, "ten", "noon"))
    with pytest.raises(barkup.DocumentError):
        session.undo()
    assert session.document is theirs


@pytest.mark.parametrize(("theirs", "status"), [("Dogs", "applied"), ("nine", "gave-up")])
def test_a_save_while_the_model_thinks_is_not_lost(theirs, status):
    def meanwhile(messages):
        session.update(saved_with(session, theirs, "Theirs"))
        return rewording("We open at nine", "We open at ten")(messages)

    session = barkup.Session(page(BODY), scripted(meanwhile))
    assert session.edit("Later").status == status
    assert "Theirs" in barkup.dumps(session.document)
    assert ("at ten" in barkup.dumps(session.document)) == (status == "applied")


def test_the_policy_and_instructions_are_told_and_outlast_storing_and_saves():
    document, model = page(BODY), scripted(removing("Dogs"))
    policy = barkup.Policy(locked=barkup.find(document, "dogs"), max_removals=2)
    session = barkup.Session(document, model, policy, barkup.Settings(rounds=1), "Be British.")
    session.update(saved_with(session, "<h1>", "<p>News.</p><h1>"))
    assert stored(session, model).edit("No dogs").result.issues[0].reason == "locked-node"
    system = model.calls[0][0]["content"]
    assert all(
        each in system for each in ("Be British.", "at most 2", id_of("Dogs", model.calls[0]))
    )


def test_a_lock_is_never_dropped_on_a_guess():
    document = page(BODY)
    session = barkup.Session(
        document, scripted(), barkup.Policy(locked=barkup.find(document, "dogs"))
    )
    with pytest.raises(barkup.BarkupError, match="locked"):
        session.update(newer := saved_with(session, "Dogs are welcome in the yard", "No pets"))
    session.update(newer, barkup.Policy(locked=barkup.find(newer, "pets")))
    assert session.document is newer


def test_a_scope_that_is_gone_allows_nothing():
    model = scripted([{"op": "remove", "id": "a"}])
    session = barkup.Session(page('<p id="a">A</p><p>B</p>'), model, barkup.Policy(within="a"))
    assert session.edit("Remove it").ok
    with pytest.raises(barkup.BarkupError, match="gone"):
        session.edit("And the other")


def test_a_grammar_is_stored_and_a_validator_is_asked_for_again(brochure):
    model = scripted([{"op": "set-attribute", "id": "hero", "key": "qqq", "value": 1}], "[]")
    session = barkup.Session(brochure, model, barkup.Policy(validators=lambda *_: "No."))
    with pytest.raises(barkup.BarkupError, match="1 validator"):
        stored(session, model)
    settings = barkup.Settings(rounds=2)
    edit = stored(session, model, validators=[lambda *_: "No."], settings=settings).edit("Go")
    assert [turn.issues[0].reason for turn in edit.turns] == ["unknown-attribute", "validator"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_a_stored_document_keeps_its_encoding(encoding):
    label = encoding.removesuffix("-sig")
    data = f'<?xml version="1.0" encoding="{label}"?>\r\n<r><p>Café</p></r>'.encode(encoding)
    session = barkup.Session(barkup.loads(data), model := scripted(rewording("Café", "Thé")))
    session.edit("Tea")
    assert barkup.dump_bytes(stored(session, model).undo()) == data


def test_a_stored_session_of_version_1_goes_on():
    model = scripted(removing("Dogs"))
    session = barkup.Session.from_dict(json.loads(SAMPLE.read_text("utf-8")), model)
    assert session.edit("No dogs").result.issues[0].reason == "locked-node"
    assert "Open an hour later" in told(model.calls[0])
    assert barkup.dumps(session.undo()) == barkup.dumps(page(BODY))


def test_any_damage_to_a_stored_session_is_named():
    whole = json.loads(SAMPLE.read_text("utf-8"))
    first = whole["versions"][0]
    damaged = [None, [], {}, whole | {"version": 2}, whole | {"undo": [[0, 9]]}]
    damaged += [whole | {key: 7} for key in whole]
    damaged += [{key: whole[key] for key in whole if key != lost} for lost in whole]
    damaged += [whole | {"versions": [first | {"text": first["text"].replace("<p>", "<p><p>")}]}]
    for part in ("settings", "policy"):
        keys = {*whole[part], "new"} - {"prompt"}  # which is no longer read
        damaged += [whole | {part: whole[part] | {key: [{}]}} for key in keys]
    for data in damaged:
        with pytest.raises(barkup.BarkupError):
            barkup.Session.from_dict(data, scripted())


def test_the_log_has_no_words_of_the_document_or_the_request(caplog):
    model = scripted([{"op": "replace-text", "id": "a0", "find": "Doggs", "with": "x"}], "[]")
    with caplog.at_level(logging.DEBUG, "barkup"):
        barkup.edit(page(BODY), "Something private", model)
    assert "Reply 2" in caplog.text
    assert not any(words in caplog.text for words in ("Dog", "private", "nine"))


def test_asking_afresh_sends_no_feedback():
    model = scripted("Hm.", "[]")
    edit = barkup.edit(page(BODY), "Go", model, settings=barkup.Settings(afresh=True))
    assert model.calls[0] == model.calls[1]
    assert [message["content"] for message in edit.transcript[2::3]] == ["Hm.", "[]"]


def shout(messages):
    target = told(messages).rpartition('with id "')[2].partition('"')[0]
    return json.dumps([{"op": "replace-text", "id": target, "find": "item", "with": "ITEM"}])


@pytest.mark.parametrize("awaited", [False, True])
def test_a_fan_out_runs_side_by_side_up_to_its_limit(awaited):
    document, together = page("<p>item</p>" * 6), threading.Barrier(3, timeout=20)
    running, counts = set(), []

    def model(messages):
        running.add(id(messages))
        together.wait()
        counts.append(len(running))
        together.wait()
        running.remove(id(messages))
        return shout(messages)

    async def later(messages):
        return await asyncio.to_thread(model, messages)

    session = barkup.Session(
        document, later if awaited else model, settings=barkup.Settings(parallel=3)
    )
    edit = (session.aedit if awaited else session.edit)(
        "Shout", each=barkup.select(document, type="p")
    )
    assert barkup.dumps((asyncio.run(edit) if awaited else edit).document).count("ITEM") == 6
    assert counts == [3] * 6
    assert session.undo() is document


@pytest.mark.parametrize(
    ("operation", "applies"),
    [
        ({"op": "replace-node", "id": "a", "with": "<p>One</p><p>item</p>"}, True),
        ({"op": "replace-node", "id": "a", "with": "<ul><li>One item</li></ul>"}, True),
        ({"op": "copy", "id": "a", "after": "a"}, True),
        ({"op": "remove", "id": "a", "through": "b"}, False),
        ({"op": "replace-text", "id": "all", "find": "item", "with": "x", "all": True}, False),
        ({"op": "insert", "content": "more", "parentId": "b"}, False),
    ],
)
def test_a_fan_outs_scope_holds_for_any_operation(operation, applies):
    document = page('<div id="all"><p id="a">One item</p>\n<p id="b">Two items</p></div>')
    edit = barkup.edit(
        document, "Go", scripted([operation]), each="a", settings=barkup.Settings(rounds=1)
    )
    assert [issue.reason for issue in edit.result.issues] == ([] if applies else ["outside-scope"])


@pytest.mark.parametrize("through", [lambda session, _: session, stored])
@pytest.mark.parametrize("numbers", [[], [0], [1], [0, 1]])
def test_a_reviewer_keeps_some_changes_also_in_a_later_request(through, numbers):
    model = scripted(
        lambda messages: rewording("We", "They")(messages) + removing("Dogs")(messages)
    )
    session = barkup.Session(page(BODY), model)
    session.edit("Two things")
    session = through(session, model)
    assert session.keep(numbers).ok
    text = barkup.dumps(session.document)
    assert ("They" in text, "Dogs" not in text) == (0 in numbers, 1 in numbers)
    with pytest.raises(barkup.BarkupError, match="straight after"):
        session.keep([0])
    assert barkup.dumps(session.undo() if numbers else session.document) == barkup.dumps(page(BODY))


def test_a_search_for_replaced_words_is_answered_with_the_present_ones():
    def stale(messages):
        return [{"op": "replace-text", "id": id_of("We", messages), "find": "nine", "with": "six"}]

    model = scripted(rewording("We open at nine", "We open at ten"), stale, "[]")
    session = barkup.Session(page(BODY), model)
    session.edit("Later")
    session.edit("No, at six")
    assert "now reads: We open at ten on weekdays." in model.calls[2][-1]["content"]
