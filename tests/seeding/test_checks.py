"""Tasks with declared checks, or with several right answers."""

import json
import re
from pathlib import Path
from unicodedata import normalize

import pytest

from barkup.errors import BarkupError
from barkup.formats import loads
from barkup.seeding import differences
from barkup.seeding.cases import prove_task, read_cases
from barkup.seeding.tasks import read_tasks, task_of

NOTES = """# Notes

Read [the rules][rules] first.

## Water

The taps are off in November, so please fill cans from [the butts](/butts). See [the map][map].

```sh
taps  off
```

## Fire

Burn dry cuttings only.

[rules]: /rules
[map]: /map
"""
LONG = "The taps are off in November, so please fill"
SHORT = NOTES.replace(LONG, "Fill")
SHORTEN = {"within": "Water", "shorter": True, "keeps": {"links": True}}


def task(text=NOTES, format="markdown", **fields):
    document = {"format": format, "text": text}
    return task_of({"id": "t", "instruction": "Edit.", "document": document, **fields}, None)


def faults(checks, answer, text=NOTES, format="markdown"):
    return differences(task(text, format, checks=checks), loads(answer, format=format))


@pytest.mark.parametrize(
    "answer",
    [
        SHORT,
        SHORT.replace("\n", "\r\n"),
        SHORT.replace("[the map][map]", "[this](/map)").replace("[map]: /map\n", ""),
        SHORT.replace("## Water", "## Taps"),
        SHORT.replace("Fill", "- Fill").replace(" See", "\n- See"),
    ],
)
def test_any_shorter_section_with_its_links_is_right(answer):
    assert faults(SHORTEN, answer) == []


@pytest.mark.parametrize(
    ("checks", "answer", "fault"),
    [
        (SHORTEN, NOTES.replace("taps are", "taps\nare"), "Nothing has changed"),
        (SHORTEN, NOTES.replace("taps are", "taps will be"), "may have"),
        (SHORTEN, NOTES.replace("## Water", "## W"), "may have"),
        (SHORTEN, SHORT.replace("[the butts](/butts)", "the butts"), 'link to "/butts"'),
        (SHORTEN, SHORT.replace("[the butts]", "[]"), 'link to "/butts"'),
        (SHORTEN, SHORT.replace("[map]: /map", "[map]: /maps"), 'link to "/map"'),
        (SHORTEN, SHORT.replace("dry ", ""), "outside"),
        (SHORTEN, SHORT.replace("/rules", "/laws"), "outside"),
        (SHORTEN, SHORT.replace("## Water\n\n", ""), "outside"),
        (SHORTEN, SHORT.replace("## Water", "### Water"), "is gone"),
        (SHORTEN | {"shorter": 0.3}, SHORT, "may have"),
        (
            {"within": "Fire", "shorter": True},
            NOTES.replace("Burn dry cuttings only.", ""),
            "No words",
        ),
        ({"keeps": {"words": ["november"]}}, SHORT, "missing"),
        ({"keeps": {"words": ["can"]}}, SHORT, "missing"),
        ({"keeps": {"nodes": ["pre"]}}, SHORT.replace("taps  off", "taps off"), "changed or gone"),
        ({"lacks": {"words": ["FILL CANS"]}}, SHORT, "are there"),
        ({"lacks": {"links": ["/map"]}}, SHORT, "is there"),
        ({"lacks": {"nodes": ["pre"]}}, SHORT, "is there"),
    ],
)
def test_a_failed_check_is_named(checks, answer, fault):
    assert fault in faults(checks, answer)[0]


def test_a_section_ends_with_its_container():
    page = "<section><h2>A</h2><p>One two.</p><p>Three.</p></section>"
    page += "<section><p>Four five.</p></section>"
    checks, shorter = {"within": "A", "shorter": True}, page.replace("<p>Three.</p>", "")
    assert not faults(checks, shorter, page, "html")
    assert faults(checks, shorter.replace(" five", ""), page, "html")


def test_an_editors_links_are_marks():
    def doc(words, marks):
        heading = {
            "type": "heading",
            "attrs": {"level": 2},
            "content": [{"type": "text", "text": "Water"}],
        }
        run = {"type": "text", "text": words, "marks": marks}
        return json.dumps(
            {"type": "doc", "content": [heading, {"type": "paragraph", "content": [run]}]}
        )

    link = [{"type": "link", "attrs": {"href": "/a"}}]
    assert not faults(SHORTEN, doc("Map", link), doc("The map", link), "prosemirror")
    assert faults(SHORTEN, doc("Map", []), doc("The map", link), "prosemirror")


def test_in_data_a_key_is_a_section_and_comments_outside_it_stay():
    data = "# Ports.\nport: 80\nabout:\n  # Shown.\n  text: A very long text\n"
    checks, shorter = {"within": "about", "shorter": True}, data.replace("very long ", "")
    assert not faults(checks, shorter, data, "yaml")
    assert not faults(checks, shorter.replace("  # Shown.\n", ""), data, "yaml")
    assert faults(checks, shorter.replace("80", "81"), data, "yaml")
    assert faults(checks, shorter.replace("# Ports.\n", ""), data, "yaml")


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ({}, "must hold some of"),
        ({"shorte": True}, 'Did you mean "shorter"?'),
        ({"shorter": 70}, "a share such as 0.7"),
        ({"keeps": {"words": "map"}}, "a list of texts"),
        ({"function": "os:system"}, "checks.py:my_check"),
        ({"within": "Watr"}, 'Did you mean "Water"?'),
    ],
)
def test_faulty_checks_are_refused(checks, message):
    with pytest.raises(BarkupError, match=re.escape(message)):
        prove_task(task(checks=checks))


def test_an_example_answer_must_pass_the_checks():
    longer = {"format": "markdown", "text": NOTES.replace("taps are", "taps will be")}
    with pytest.raises(BarkupError, match="fails the task's checks"):
        prove_task(task(checks=SHORTEN, expected=longer))


def test_each_of_several_answers_is_right_after_being_stored():
    texts = [NOTES.replace("dry", word) for word in ("dead", "old", "wet")]
    given = task(expected=[{"format": "markdown", "text": text} for text in texts[:2]])
    stored = task_of(given.to_dict(), None)
    wrong = [bool(differences(stored, loads(text, format="markdown"))) for text in texts]
    assert wrong == [False, False, True]


def test_checks_in_an_older_row_are_the_users_own_field():
    old = task(expected={"format": "markdown", "text": SHORT}, taskVersion=2, checks=["by Ana"])
    assert old.checks is None and old.extra["task.checks"] == ["by Ana"]


def test_stored_rows_of_version_3_open():
    folder = Path(__file__).parents[1] / "study/samples/version-3"
    checked, listed = read_tasks((folder / "tasks.jsonl").read_bytes(), "tasks", None)
    assert checked.is_open and checked.checks.data["shorter"] and len(listed.answers) == 2
    (case,) = read_cases((folder / "cases.jsonl").read_bytes(), "cases", None)
    assert (case.edits, case.issues[0].reason) == ("quoted", "no-match")


@pytest.mark.parametrize("typed", ["NFC", "NFD"])
@pytest.mark.parametrize("saved", ["NFC", "NFD"])
def test_checks_find_accented_words_however_they_are_encoded(typed, saved):
    text = normalize(saved, "# Notes\n\n## The café\n\nThe crêpes are very good.\n")
    answer = text.replace("very ", "")
    title, words = normalize(typed, " The\xa0café "), {"words": [normalize(typed, "crêpes")]}
    assert faults({"within": title, "keeps": words}, answer, text) == []
    assert "are there" in faults({"within": title, "lacks": words}, answer, text)[0]


@pytest.mark.parametrize("share", ["0.30", "3e-1", "3.0E-01"])
def test_a_share_may_be_spelled_as_any_json_number(share):
    row = json.dumps(task(checks=SHORTEN | {"shorter": 0.3}).to_dict()).replace("0.3", share)
    (read,) = read_tasks(row.encode(), "tasks", None)
    assert "may have" in differences(read, loads(SHORT, format="markdown"))[0]
