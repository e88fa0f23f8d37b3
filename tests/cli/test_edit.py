import json

import pytest

from tests.loopback import Loopback, dead_url, error

GOOD = '[{"op": "remove", "id": "map"}]'


@pytest.fixture
def edit(run):
    def edit(url, *options, provider="openai"):
        model = ("--model", f"{provider}:any", "--base-url", url)
        return run("edit", "brochure.json", "Drop the map", "-g", "page", *model, *options)

    return edit


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_edit_is_corrected_saved_and_recorded(edit, folder, provider):
    with Loopback("No idea.", GOOD) as server:
        code, out, _ = edit(server.url, "--in-place", "--transcript", "t.json", provider=provider)
    assert (code, out) == (0, "")
    assert "meeting-point" not in (folder / "brochure.json").read_text()
    record = json.loads((folder / "t.json").read_text())
    assert record["transcript"][:-1] == server.requests[-1].messages
    assert (record["status"], record["usage"]["inputTokens"]) == ("applied", 20)


@pytest.mark.parametrize(
    ("reply", "said"), [("NEED-INFO: Which map?", "Which map?"), ("Hm.", "Gave up after 3 calls")]
)
def test_no_patch_means_no_change(edit, folder, reply, said):
    before = (folder / "brochure.json").read_bytes()
    with Loopback(reply) as server:
        code, _, err = edit(server.url, "--in-place")
    assert code == 1
    assert err.count(said) == 1
    assert (folder / "brochure.json").read_bytes() == before


def test_a_dead_server_or_a_missing_key_is_one_line(edit, run, monkeypatch):
    code, out, err = edit(dead_url(), "--in-place")
    assert (code, out, err.count("\n")) == (3, "", 1)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    code, _, err = run("edit", "brochure.json", "Drop the map", "--model", "openai:any")
    assert (code, err.count("\n")) == (2, 1)
    assert "OPENAI_API_KEY" in err


def test_a_failure_midway_keeps_what_was_said(edit, folder):
    with Loopback("No idea.", error(401, "Bad key")) as server:
        assert edit(server.url, "--transcript", "t.json").code == 3
    assert json.loads((folder / "t.json").read_text())["transcript"][2]["content"] == "No idea."


@pytest.mark.parametrize(("old", "code"), [("Sea caves", 0), ("meeting-point", 1)])
def test_a_save_while_the_model_thinks_is_not_lost(edit, folder, old, code):
    path = folder / "brochure.json"

    def meanwhile(request):
        path.write_text(path.read_text().replace(old, "Theirs"))
        return GOOD

    with Loopback(meanwhile) as server:
        assert edit(server.url, "--in-place").code == code
    assert "Theirs" in path.read_text()
    assert ('"id": "map"' in path.read_text()) == bool(code)


@pytest.mark.parametrize(
    "option", [("-o", "none/x"), ("--transcript", "brochure.json"), ("--transcript", "-")]
)
def test_a_bad_target_costs_no_call(edit, option):
    with Loopback(GOOD) as server:
        assert edit(server.url, *option).code == 2
    assert not server.requests


def test_a_session_file_carries_a_follow_up_and_its_guards(edit, folder):
    talk = ("--in-place", "--session", "talk.json")
    with Loopback("NEED-INFO: Which map?", GOOD, '[{"op": "remove", "id": "hero"}]') as server:
        assert edit(server.url, *talk, "--lock", "hero", "--instructions", "Be brief.").code == 1
        assert edit(server.url, *talk).code == 0
        code, _, err = edit(server.url, *talk, "--rounds", "1")
    assert (code, "locked" in err) == (1, True)
    second, third = (str(request.messages) for request in server.requests[1:])
    assert "Which map?" in second
    assert "Be brief." in third and "meeting-point" in third
    assert server.requests[0].schema["required"] == ["operations", "question"]


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 9, "versions": []}'])
def test_a_bad_session_file_costs_no_call_and_is_kept(edit, folder, text):
    (folder / "talk.json").write_text(text)
    with Loopback(GOOD) as server:
        code, _, err = edit(server.url, "--in-place", "--session", "talk.json")
    assert (code, server.requests, (folder / "talk.json").read_text()) == (2, [], text)
    assert "talk.json" in err


def test_a_dry_run_leaves_no_session(edit, folder):
    with Loopback(GOOD) as server:
        assert edit(server.url, "--dry-run", "--session", "talk.json").code == 0
    assert not (folder / "talk.json").exists()


@pytest.mark.parametrize(("old", "code"), [("Sea caves", 0), ("meeting-point", 1)])
def test_the_model_sees_the_base_and_its_edit_is_carried_over(edit, folder, old, code):
    path = folder / "brochure.json"
    (folder / "base.json").write_text(path.read_text())
    path.write_text(path.read_text().replace(old, "Theirs"))
    with Loopback(GOOD) as server:
        assert edit(server.url, "--in-place", "--base", "base.json").code == code
    assert "Theirs" in path.read_text()
    assert "Theirs" not in str(server.requests[0].messages)


def test_a_session_of_another_document_is_refused(edit, run, folder):
    (folder / "other.json").write_text('{"type": "document", "id": "another"}')
    with Loopback("[]") as server:
        assert edit(server.url, "--session", "talk.json").code == 0
        model = ("--model", "openai:any", "--base-url", server.url)
        code, _, err = run(
            "edit", "other.json", "Go", "-g", "page", "--session", "talk.json", *model
        )
    assert (code, "another document" in err) == (2, True)


def test_an_edit_that_was_not_saved_is_not_told_as_done(edit):
    with Loopback(GOOD) as server:
        assert [edit(server.url, "--session", "talk.json").code for _ in range(2)] == [0, 0]
    assert "undone" in server.requests[1].messages[1]["content"]
