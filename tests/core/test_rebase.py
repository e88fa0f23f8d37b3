"""Patches under `base`, in files whose nodes have only handles."""

import pytest

import barkup
from barkup.document.nodes import text_of


def dependency(artifact, version="1.2"):
    fields = {"groupId": "org.tea", "artifactId": artifact, "version": version}
    return f"<dependency>{''.join(f'<{k}>{v}</{k}>' for k, v in fields.items())}</dependency>"


def project(*dependencies, name="Shop"):
    listed = "".join(dependencies)
    return f"<project><name>{name}</name><dependencies>{listed}</dependencies></project>"


def rebased(base, current, words):
    """The file after an edit to the last node that holds these words, or None if stale."""
    seen, now = barkup.loads(base), barkup.loads(current)
    target = [node for node in seen if words in text_of(node)][-1]
    patch = [{"op": "replace-text", "id": target.id, "find": words, "with": "MINE"}]
    result = now.apply(patch, base=seen)
    assert {issue.code for issue in result.issues} <= {"stale-patch"}
    return barkup.dumps(result.document) if result.ok else None


POT, CUP, URN = dependency("pot", "3"), dependency("cup"), dependency("urn")
ROWS = "<table><tr><td>Tea</td><td>4</td><td>a</td></tr>"
ROWS += "<tr><td>Jam</td><td>9</td><td>b</td></tr></table>"
PROSE = (
    "<doc><section><title>One</title><p>We open at nine on weekdays.</p><p>Short</p></section>"
    "<section><title>Two</title><p>Bring your own bag, please.</p></section></doc>"
)


@pytest.mark.parametrize(
    ("base", "current", "words"),
    [
        (project(POT, CUP), project(POT, URN), "1.2"),
        (project(POT, CUP), project(URN, POT), "1.2"),
        (project(CUP), project(URN), "1.2"),
        (project(URN, CUP), project(URN), "1.2"),
        (project(URN, CUP), project(URN, dependency("mug")), "1.2"),
        ("<r><i k='a'><v>9</v></i></r>", "<r><i k='b'><v>9</v></i></r>", "9"),
        (ROWS, ROWS.replace("Jam", "Soap"), "9"),
        (
            "<l><i>Tea costs 4</i><i>Jam costs 9</i></l>",
            "<l><i>Tea costs 4</i><i>Oil costs 9</i></l>",
            "9",
        ),
        ("<l><i k='a'>1</i><i k='b'>9</i></l>", "<l><i k='a'>1</i><i k='c'>9</i></l>", "9"),
        (PROSE, PROSE.replace("nine", "nineteen"), "nine"),
        (PROSE, PROSE.replace("One", "First"), "Short"),
        ("<div><h1>Title</h1><p>Body</p></div>", "<div><h1>Other</h1><p>Body</p></div>", "Body"),
    ],
)
def test_an_edit_never_lands_on_another_record(base, current, words):
    assert rebased(base, current, words) is None


@pytest.mark.parametrize(
    ("base", "current", "words"),
    [
        (project(POT, CUP), project(dependency("pot", "4"), CUP), "1.2"),
        (project(POT, CUP), project(CUP, POT, name="Store"), "1.2"),
        (project(CUP), project(POT, CUP), "1.2"),
        (project(POT, CUP), project(POT, CUP.replace("</dep", "<scope>test</scope></dep")), "1.2"),
        (ROWS, ROWS.replace(">b<", ">c<"), "9"),
        (PROSE, PROSE.replace("One", "First"), "nine"),
        (PROSE, PROSE.replace("Short", "Brief"), "nine"),
        (PROSE, PROSE.replace("weekdays", "Mondays"), "nine"),
        ("<div><h1>Title</h1><p>Body</p></div>", "<div><h2>TITLE</h2><p>Body</p></div>", "Body"),
    ],
)
def test_an_unrelated_change_nearby_still_merges(base, current, words):
    assert rebased(base, current, words) == current.replace(words, "MINE")


def test_a_rewrite_does_not_take_back_someone_elses_word():
    seen = barkup.loads(PROSE)
    target = [node for node in seen if "nine" in text_of(node)][-1]
    patch = [{"op": "replace-node", "id": target.id, "with": "We open at ten on weekdays."}]
    typed = PROSE.replace("weekdays", "Mondays")
    result = barkup.loads(typed).apply(patch, base=seen)
    assert barkup.dumps(result.document) == typed.replace("nine", "ten")
    result = barkup.loads(PROSE.replace("nine", "eight")).apply(patch, base=seen)
    assert [issue.reason for issue in result.issues] == ["node-changed"]


def test_handles_in_markup_are_carried_over():
    source = "<r><p id='p'>See <a href='/m'>the map</a> here</p><q>1</q></r>"
    seen, current = barkup.loads(source), barkup.loads(source.replace(">1<", ">2<"))
    markup = f'<a id="{seen.node("p").children[1].id}"/> first'
    result = current.apply([{"op": "replace-node", "id": "p", "with": markup}], base=seen)
    assert barkup.dumps(result.document) == (
        "<r><p id='p'><a href='/m'>the map</a> first</p><q>2</q></r>"
    )


def test_a_range_that_has_gained_a_node_is_stale():
    source = "<r><a id='a'/><b id='b'/><c id='c'/></r>"
    patch = [{"op": "remove", "id": "a", "through": "b"}]
    for current in (
        "<r><a id='a'/><n/><b id='b'/></r>",
        "<r><a id='a'/><c id='c'/><b id='b'/></r>",
    ):
        result = barkup.loads(current).apply(patch, base=barkup.loads(source))
        assert [issue.code for issue in result.issues] == ["stale-patch"]


def test_a_lock_that_cannot_be_told_again_makes_the_patch_stale():
    base, current = barkup.loads(project(POT, CUP)), barkup.loads(project(POT, URN))
    (name,), (_, cup) = (barkup.select(base, type=each) for each in ("name", "dependency"))
    patch = [{"op": "set-text", "id": name.id, "text": "Stall"}]
    (issue,) = current.apply(patch, base=base, policy=barkup.Policy(locked=[cup.id])).issues
    assert (issue.code, issue.node_id) == ("stale-patch", cup.id)


AT = {"op": "set-attribute", "key": "v", "at": "/0/n", "value": 9}
WORD = {"op": "replace-text", "find": "Tea", "with": "Jam"}


@pytest.mark.parametrize(
    ("base", "current", "operation", "right"),
    [
        ([{"n": 1}, {"n": 2}], [{"n": 1}, {"n": 3}], AT, [{"n": 9}, {"n": 3}]),
        ([{"n": 1}, {"n": 2}], [{"n": 2}, {"n": 1}], AT, None),
        ([{"n": 1}], [{"n": 1}, {"n": 1}], AT, None),
        ([{"n": 1, "of": "tea"}], [{"n": 1, "of": "jam"}], AT, None),
        ({"0": {"n": 1}}, {"0": {"n": 1}, "1": 2}, AT, {"0": {"n": 9}, "1": 2}),
        ({"0": {"n": 1}}, {"0": {"n": 2}}, AT, None),
        ("Tea at four", "Tea at five", WORD, "Jam at five"),
        ("Tea at four", "Teas at four", WORD, None),
        ("Tea at four", "Tea at five", AT | {"at": None, "value": "Jam at four"}, None),
    ],
)
def test_changes_to_other_parts_of_a_value_merge(base, current, operation, right):
    seen, now = (
        barkup.Document.from_dict({"type": "t", "id": "a", "attributes": {"v": value}})
        for value in (base, current)
    )
    fields = {key: value for key, value in operation.items() if value is not None}
    result = now.apply([fields | {"id": "a"}], base=seen)
    assert {issue.code for issue in result.issues} <= {"stale-patch"}
    assert (result.document.root.attributes["v"] if result.ok else None) == right


PARENT = f"<project><name>Shop</name>{CUP}</project>"
PLIST = "<dict><key>Width</key><real>4</real><key>Depth</key><real>7</real></dict>"
NAMED = '<shop><item sku="tea"><price>4</price></item></shop>'


@pytest.mark.parametrize(
    ("base", "current", "words"),
    [
        (PARENT, PARENT.replace("cup", "urn"), "1.2"),
        (PLIST, PLIST.replace("Depth", "Height"), "7"),
        (NAMED, NAMED.replace("tea", "jam"), "4"),
    ],
)
def test_a_value_is_stale_once_what_names_it_has_changed(base, current, words):
    assert rebased(base, current, words) is None


@pytest.mark.parametrize("neighbour", ["", "<p>Bring a bag.</p>", "<p>New.</p><p>Bring coins.</p>"])
@pytest.mark.parametrize("edit", [("five", "six"), ("We", "They")])
def test_an_edited_paragraph_is_known_whatever_became_of_its_neighbours(neighbour, edit):
    hours = "<p>We open at nine on weekdays and close at five.</p>"
    current = f"<r>{neighbour}{hours.replace(*edit)}</r>"
    merged = rebased(f"<r><p>Bring coins.</p>{hours}</r>", current, "weekdays")
    assert merged == current.replace("weekdays", "MINE")


@pytest.mark.parametrize(
    ("current", "right"),
    [
        ("a: {p: 1, q: 5}\nb: {p: 6}\n", "a: {p: 9, q: 5}\nb: {p: 6}\n"),
        ("z: {p: 1, q: 4}\nb: {p: 2}\n", None),
    ],
)
def test_a_member_is_known_by_its_key(current, right):
    base, now = (barkup.loads(n, format="yaml") for n in ("a: {p: 1, q: 4}\nb: {p: 2}\n", current))
    (member,) = barkup.select(base, name="a")
    result = now.apply(
        [{"op": "set-attribute", "id": member.id, "key": "p", "value": 9}], base=base
    )
    assert (barkup.dumps(result.document) if result.ok else None) == right


def test_another_element_around_the_same_words_is_another_node():
    base = barkup.loads("<p>Ask <link><user/></link> and <b>wait</b>.</p>")
    now = barkup.loads("<p>Ask <link><user><b>wait</b></user></link> <i>and <b>wait</b>.</i></p>")
    (bold,) = barkup.select(base, type="b")
    result = now.apply(
        [{"op": "set-attribute", "id": bold.id, "key": "k", "value": "v"}], base=base
    )
    assert [issue.code for issue in result.issues] == ["stale-patch"]
