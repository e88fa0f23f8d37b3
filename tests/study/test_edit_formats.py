import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import barkup
from barkup.document.issues import DocumentError
from barkup.seeding.rows import stored
from barkup.study.fences import fenced
from barkup.study.patches.design import collateral
from barkup.study.patches.edits import TEXT_FORMATS, json_patch, rewrite, search_replace
from barkup.study.results import read_results
from tests.loopback import Answer, Loopback
from tests.study.kit import ECHO, ORACLE, served, study, write_study

PAGE = "<html><body>\n<h1>Hours</h1>\n<p>Open daily.</p>\n<p>Free.</p>\n</body></html>\n"
RIGHT = PAGE.replace("daily", "weekly")


def block(search, replacement):
    return f"<<<<<<< SEARCH\n{search}\n=======\n{replacement}\n>>>>>>> REPLACE\n"


def page_study(folder, arm, request="Say weekly.", newline="\n"):
    old, new = (stored(barkup.loads(text.replace("\n", newline))) for text in (PAGE, RIGHT))
    row = {"id": "t", "instruction": request, "document": old, "expected": new}
    (folder / "tasks.jsonl").write_text(json.dumps(row))
    (folder / "study.toml").write_text(
        f'version = 2\ncases = "tasks.jsonl"\narms = ["{arm}"]\nsettings.rounds = 2'
    )
    return folder


def cell_of(folder, out, *replies):
    with Loopback(*replies) as server:
        study(*served(folder, out, server))
    (cell,) = read_results(out).cells
    return cell


def test_in_every_format_the_oracle_succeeds_without_collateral_and_echo_fails(tmp_path, out):
    folder = write_study(tmp_path / "s", "version = 2", tasks=10, arms=["patch", *TEXT_FORMATS])
    study("run", folder, "--model", ORACLE, "--model", ECHO, "--out", out)
    cells = read_results(out).cells
    assert {(c.outcome, c.collateral) for c in cells if c.model == ORACLE} == {("recovered", 0)}
    assert not any(cell.succeeded for cell in cells if cell.model == ECHO)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("arm", "reply", "outcome", "lines"),
    [
        ("rewrite", f"Here:\n```html\n{RIGHT}```\nDone.", "recovered", 0),
        ("rewrite", RIGHT.replace("<p>Free", "  <p>Free"), "recovered", 1),
        ("rewrite", RIGHT.replace("Free", "Gratis"), "valid-but-wrong", 1),
        ("search-replace", block("daily", "weekly"), "recovered", 0),
        ("search-replace", block("daily", "monthly"), "valid-but-wrong", 0),
    ],
)
def test_success_and_collateral_are_told_apart(tmp_path, out, arm, reply, outcome, lines, newline):
    cell = cell_of(page_study(tmp_path, arm, newline=newline), out, reply)
    assert (cell.outcome, cell.collateral) == (outcome, lines)
    assert bool(cell.diff) == (outcome != "recovered")
    assert "weekly" in cell.answer


@pytest.mark.parametrize(
    ("arm", "wrong", "words"),
    [
        ("rewrite", "I would rather not.", "holds no file"),
        ("rewrite", Answer(RIGHT, cut_off=True), "cut off"),
        ("search-replace", block("<p>", "<b>"), "occurs 2 times"),
        ("search-replace", block("<p>Open dayly.</p>", ""), "nearest line is: <p>Open daily.</p>"),
        ("search-replace", "<<<<<<< SEARCH\ndaily\n", "ends inside a block"),
    ],
)
def test_each_format_is_told_of_its_own_errors(tmp_path, out, arm, wrong, words):
    cell = cell_of(page_study(tmp_path, arm), out, wrong, TEXT_FORMATS[arm].answer(PAGE, RIGHT))
    assert (cell.first_outcome, cell.outcome) == ("still-invalid", "recovered")
    assert words in cell.transcript[3]["content"]
    assert "patch" not in " ".join(message["content"] for message in cell.transcript)


def test_the_right_file_is_right_when_a_copy_repeats_a_mention(tmp_path, out):
    mention = {"type": "mention", "attrs": {"id": "5fb8", "text": "@Sam"}}
    content = [{"type": "paragraph", "content": [{"type": "text", "text": "Ask "}, mention]}]
    document = barkup.loads(json.dumps({"version": 1, "type": "doc", "content": content}))
    node = barkup.select(document, type="paragraph")[0].id
    patch = [{"op": "copy", "id": node, "after": node}]
    folder = page_study(tmp_path, "rewrite")
    row = {"id": "t", "instruction": "Say it twice.", "document": stored(document), "patch": patch}
    (folder / "tasks.jsonl").write_text(json.dumps(row))
    study("run", folder, "--model", ORACLE, "--out", out)
    assert read_results(out).cells[0].outcome == "recovered"


def test_a_text_format_is_held_to_the_grammar(tmp_path, out):
    folder = write_study(tmp_path / "s", "version = 2", tasks=1, arms=["json-patch"])
    cell = cell_of(folder, out, '[{"op": "replace", "path": "/children/0/type", "value": "odd"}]')
    assert cell.outcome == "still-invalid" and '"odd"' in cell.differences[0]


def test_a_task_that_a_format_could_not_do_is_refused(tmp_path):
    assert "this is html" in study("plan", page_study(tmp_path, "json-patch"), code=2).err
    handle = barkup.select(barkup.loads(PAGE), type="p")[0].id
    folder = page_study(tmp_path, "rewrite", f'In "{handle}", say weekly.')
    assert "the file has no such id" in study("plan", folder, code=2).err


@pytest.mark.parametrize(
    ("operations", "words"),
    [
        ([{"op": "remove", "path": "/a/5"}], 'no "5" in /a, an array of 2'),
        (
            [{"op": "add", "path": "/b/c", "value": 1}],
            'no "b" in the top value, whose keys are "a"',
        ),
        ([{"op": "add", "path": "/b"}], "value"),
        ([{"op": "rename", "path": "/a"}], "rename"),
        ([{"op": "copy", "from": "/a", "path": "/a/-"}] * 60, "too large"),
    ],
)
def test_a_json_patch_error_says_what_is_there(operations, words):
    with pytest.raises(DocumentError, match=words):
        json_patch.apply('{"a": [1, 2]}\n', json.dumps(operations))


def test_a_json_patch_keeps_the_files_layout_and_is_read_with_forgiveness():
    reply = 'Sure:\n```json\n[{"op": "add", "path": "/b", "value": null},]\n```'
    assert json_patch.apply('{\n\t"a": 1.50\n}\n', reply) == '{\n\t"a": 1.50,\n\t"b": null\n}\n'


STEPS = st.sampled_from(["", "/", "/a", "/a/0", "/a/-", "/a/0/x", "a", "/s/0", None, 1, []])
OPERATIONS = st.fixed_dictionaries(
    {"op": st.sampled_from(["add", "remove", "replace", "move", "copy", "test", 1, []])},
    optional={"path": STEPS, "from": STEPS, "value": STEPS},
)


@given(st.lists(OPERATIONS | STEPS, max_size=3))
@settings(derandomize=True, deadline=None)
def test_any_json_patch_applies_or_is_refused(operations):
    try:
        text = json_patch.apply('{"a": [1], "s": "text"}\n', json.dumps(operations))
    except DocumentError as error:
        assert error.issues[0].message
    else:
        json.loads(text)


LINES = st.lists(st.sampled_from(["a", "b", "  a", "", "ab", "# T", "```"]), max_size=8)
FILES = LINES.map(lambda lines: "".join(f"{line}\n" for line in ["# Top", *lines, "End"]))


@given(FILES, FILES)
@settings(derandomize=True, deadline=None)
def test_a_right_reply_gives_the_right_file(old, new):
    if old != new:
        assert search_replace.apply(old, search_replace.FORMAT.answer(old, new)) == new
    assert rewrite.apply(old, fenced(new)) == new


def test_a_rewrite_may_hold_fences_of_its_own():
    text = "# Title\n\n```sh\nls\n```\n\nEnd.\n"
    for reply in (text, f"Here it is:\n```markdown\n{text}```", fenced(text)):
        assert rewrite.apply(text, reply) == text


def test_a_search_forgives_white_space_only_where_it_is_sure():
    text = "<p>Open\n   daily.</p>\n"
    assert search_replace.apply(text, block("Open daily.", "Shut.")) == "<p>Shut.</p>\n"
    with pytest.raises(DocumentError, match="2 times"):
        search_replace.apply(text * 2, block("Open daily.", "Shut."))


@pytest.mark.parametrize(
    ("edited", "lines"),
    [("a b c", 0), ("a X c", 0), ("a B", 1), ("a B c d e", 2), ("A B C", 2)],
)
def test_collateral_is_what_the_right_answer_leaves_alone(edited, lines):
    texts = (text.replace(" ", "\n") for text in ("a b c", "a B c", edited))
    assert collateral(*texts, correct=False) == lines
