import json

import pytest

from tests.editing.kit import blocks
from tests.loopback import Loopback

TEXT = "We open at nine.\n\nDogs stay outside.\n\nTickets cost ten euros.\n"
REPLY = blocks(("nine", "eight"), ("outside", "inside"), ("ten", "twelve"))


@pytest.fixture
def path(folder):
    (folder / "a.md").write_text(TEXT)
    return folder / "a.md"


@pytest.fixture
def ask(run, path):
    def ask(reply, *options, name="a.md"):
        with Loopback(reply) as server:
            model = ("--model", "openai:any", "--base-url", server.url)
            return run("edit", name, "Update it.", *model, *options)

    return ask


def test_a_proposal_is_saved_and_later_accepted_in_part_without_a_model(ask, run, path):
    code, out, err = ask(f"New hours.\n{REPLY}", "--propose", "p.json", "--preview")
    assert (code, path.read_text()) == (0, TEXT)
    assert out.splitlines()[1] == "1: Change “outside” to “inside”."
    assert err.count("+ We open at eight.") == 1 and "The model says: New hours." in err

    path.write_text(TEXT.replace("outside", "at home"))
    accepting = ("edit", "a.md", "--accept", "p.json", "--in-place")
    assert run(*accepting).code == 1 and "nine" in path.read_text()
    for expected in (0, 1):  # The second time, only the stale group is left.
        code, _, err = run(*accepting, "--group", "1", "--group", "2")
        assert code == expected and ("Group 1 was not applied" in err) == (code == 0)
        assert path.read_text() == TEXT.replace("outside", "at home").replace("ten", "twelve")
    code, _, err = run("edit", "brochure.json", "--accept", "p.json")
    assert code == 2 and "another document" in err


def test_a_proposal_is_printed_as_one_line_of_ascii(ask, path):
    path.write_text(f"{TEXT}\nA line\u2028separator and a \x9b31m control code.\n", "utf-8")
    code, out, _ = ask(REPLY, "--propose", "p.json", "--json")
    assert code == 0 and out.isascii() and out.count("\n") == 1
    assert "\u2028" in json.loads(out)["transcript"][1]["content"]


def test_an_answer_never_takes_the_place_of_the_document(ask, path):
    code, out, err = ask("ANSWER: At nine.")
    assert (code, out) == (0, TEXT) and "At nine." in err
    code, out, _ = ask("ANSWER: At nine.", "--in-place")
    assert (code, out, path.read_text()) == (0, "At nine.\n", TEXT)
    answer = json.loads(ask("ANSWER: At nine.", "--json").out)
    assert (answer["status"], answer["message"]) == ("answered", "At nine.")


def test_a_partial_view_is_reported_and_a_sweep_sees_all(ask, path):
    path.write_text("".join(f"Paragraph {n} of many.\n\n" for n in range(100)))
    assert "% of the document's text" in ask("[]", "--budget", "800").err
    code, out, err = ask("[]", "--budget", "800", "--sweep")
    assert (code, out) == (0, path.read_text()) and "in 3 calls" in err and "%" not in err


def test_a_session_file_lets_the_model_undo(ask, path):
    ask(REPLY, "--in-place", "--session", "s.json")
    assert "twelve" in path.read_text()
    assert ask("UNDO", "--in-place", "--session", "s.json").code == 0
    assert path.read_text() == TEXT


def test_a_selection_limits_the_edit(ask, folder):
    (folder / "a.html").write_text('<p id="a:b">Go now, go now.</p>\n')
    code, out, _ = ask(blocks(("now", "soon")), "--selection", "a:b:11:14", name="a.html")
    assert (code, out) == (0, '<p id="a:b">Go now, go soon.</p>\n')
    assert ask(blocks(("Go", "Run")), "--selection", "a:b:11:14", name="a.html").code == 1
    for selection, cause in (("a:b:0:99", "out of range"), ("x", "--selection"), ("1:2", "Tiptap")):
        code, _, err = ask("[]", "--selection", selection, name="a.html")
        assert code == 2 and cause in err


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("Go",),
        ("Go", "--accept", "p.json"),
        ("Go", "--model", "openai:any", "--group", "0"),
        ("Go", "--model", "openai:any", "--propose", "p.json", "--in-place"),
        ("Go", "--model", "openai:any", "--propose", "a.md"),
        ("--accept", "a.md"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(run, path, options):
    code, _, err = run("edit", "a.md", *options)
    assert (code, err.count("\n"), path.read_text()) == (2, 1, TEXT)
