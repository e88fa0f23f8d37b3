"""Tracked edits and comments. `tracked` checks the two laws, with barkup's reader and pandoc's."""

import random
import re
import shutil

import pytest

import barkup
from barkup.formats.word.revisions import ANY_REVISION
from tests.formats.word.files import (
    body,
    checked,
    deleted,
    docx,
    edited,
    entries,
    holding,
    item,
    p,
    real_files,
    refusal,
    replace,
    sample,
    table,
    view,
    xml,
)
from tests.formats.word.outside import by_pandoc, new_errors, random_operation

DATA = sample()
ANA = {"track": "Ana", "track_date": "2030-01-31T09:00:00Z"}


def settled(data, how, author=None):
    result = how(barkup.loads(data), author)
    return checked(data, result) if result.changes or not result.ok else data


def plain(text):
    """Leave out where a comment ends, as new words at its edge may fall on either side of that."""
    return re.sub("</?comment[^>]*>", "", text).replace("<td>\n<p></p>\n</td>", "<td></td>")


def tracked(data, *operations):
    saved, outright = edited(data, *operations, **ANA), edited(data, *operations)
    assert plain(body(saved)) == plain(body(outright))
    assert view(settled(saved, barkup.reject, "Ana")) == view(data)
    assert plain(view(settled(saved, barkup.accept, "Ana"))) == plain(view(outright))
    return saved


def test_words_are_replaced_whole():
    signed = r'w:id="\d+" w:author="Ana" w:date="2030-01-31T09:00:00Z"><w:r>'
    pattern = f"<w:del {signed}<w:delText[^>]*>thirty<.*?<w:ins {signed}<w:t[^>]*>thirteen<"
    assert re.search(pattern, xml(tracked(DATA, replace("thirty", "thirteen"))))


def test_a_change_inside_someone_elses_insertion():
    saved = xml(tracked(DATA, replace("twelve long", "twelve short")))
    assert re.search(r'"Bob"[^>]*><w:r><w:t[^>]*>twelve </w:t></w:r></w:ins>', saved)
    assert re.search(r'<w:ins [^>]*"Bob"[^>]*><w:del [^>]*"Ana"', saved)
    assert deleted("ten") in saved


EDITS = {
    "bold": replace("both parties", "<strong>both</strong> parties"),
    "split": replace("Signed by", "Signed</p>\n<p>by"),
    "merge": replace("goods.</p>\n<p>Notice", "goods. Notice"),
    "new clause": replace("transfer</li>", 'transfer</li>\n<li level="2">No cash.</li>'),
    "level": replace('level="2">Interest', 'level="3">Interest'),
    "remove clause": {"op": "remove", "id": "text=thirty"},
    "remove note": replace('<footnote label="1"/>', ""),
    "remove comment": {"op": "remove", "id": "text=these words"},
    "move": {"op": "move", "id": "text=delivers", "before": "text=Payment"},
    "link": replace("the goods", 'the <a href="https://a.test/#b">goods</a>'),
    "new row": replace("<td>4</td></tr>", "<td>4</td></tr>\n<tr><td>Jam</td><td>2</td></tr>"),
    "remove row": replace("<tr><td>Tea</td><td>4</td></tr>\n", ""),
    "append": replace("parties.</p>", "parties.</p>\n<h1>Annex</h1>"),
    "append words": replace("parties.</p>", "parties.</p>\n<p>Annex</p>"),
    "remove last": {"op": "remove", "id": "text=Signed"},
    "header": replace("Draft", "Final"),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_two_laws(name):
    saved = tracked(DATA, EDITS[name])
    assert not new_errors(DATA, saved)


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed.")
@pytest.mark.parametrize(
    "name", ["bold", "split", "merge", "move", "link", "append", "append words"]
)
def test_the_two_laws_by_pandoc(name):
    saved, outright = edited(DATA, EDITS[name], **ANA), edited(DATA, EDITS[name])
    assert by_pandoc(saved, "reject").split() == by_pandoc(DATA, "reject").split()
    assert by_pandoc(saved, "accept").split() == by_pandoc(outright, "accept").split()


@pytest.mark.parametrize(
    "new", ["<p>a</p>", "<p>a</p>\n<p>x</p>", "<p>a</p>\n<h1>x</h1>\n<p>y</p>"]
)
def test_the_last_paragraph_mark_is_no_revision(new):
    data = docx(p("a"), item("b"), item("c"))
    last = barkup.loads(data).root.children[0].children[1:]
    operations = [{"op": "remove", "id": each.id} for each in last]
    if added := new.removeprefix("<p>a</p>"):
        operations.append({"op": "insert", "after": "text=a", "content": added})
    saved = tracked(data, *operations)
    assert body(saved) == new
    assert not re.search("<w:(?:ins|del) [^>]*/>", xml(saved).rpartition("<w:p>")[2])


def test_a_column_is_refused():
    data = docx(table(["a"]), p())
    assert refusal(data, replace("</td>", "</td><td>b</td>"), **ANA).reason == "not-trackable"


def test_a_file_that_asks_for_tracking_gets_it():
    data = docx(p("One day"), settings="<w:trackRevisions/>")
    assert '<w:delText xml:space="preserve">One<' in xml(edited(data, replace("One", "A")))


@pytest.mark.parametrize("policy", [{}, ANA])
@pytest.mark.parametrize("data", [DATA, docx(p("Pay in thirty days."))], ids=["with", "without"])
def test_a_comment_and_a_reply(data, policy):
    author = policy.get("track", "barkup")
    comment = {"op": "comment", "find": "thirty days", "text": "Too long?"}
    saved = edited(
        data,
        comment,
        {"op": "comment", "id": "text=Pay in" if data != DATA else "text=Signed", "text": "All"},
        **policy,
    )
    label = re.search(rf'<aside label="(\d+)" author="{author}">Too long\?</aside>', view(saved))[1]
    assert f'<comment label="{label}">thirty days</comment>' in body(saved)
    reply = {"op": "comment", "id": holding(saved, "Too long", "aside"), "text": "No."}
    replied = edited(saved, reply, **policy)
    assert f'reply-to="{label}">No.</aside>' in view(replied)
    assert body(replied) == body(saved)
    assert not new_errors(data, replied)


@pytest.mark.parametrize("seed", range(2))
def test_random_tracked_edits(seed):
    rng, document, done = random.Random(seed), barkup.loads(DATA), 0
    for _ in range(15):
        operation = random_operation(document, rng)
        if document.apply([operation], policy=barkup.Policy(**ANA)).ok:
            done += bool(tracked(DATA, operation))
    assert done > 3


@pytest.mark.parametrize("how", [barkup.accept, barkup.reject])
@pytest.mark.parametrize("path", real_files())
def test_settling_leaves_no_revision(path, how):
    data = path.read_bytes()
    saved = settled(data, how)
    assert not any(
        ANY_REVISION.search(each.decode(errors="replace")) for each in entries(saved).values()
    )
    if how is barkup.accept:
        assert body(saved) == body(data)
    if saved != data:
        assert not new_errors(data, saved)
