import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import barkup
from barkup import testing
from barkup.patch import groups
from barkup.patch.result import Result

PAGE = """<doc id="doc">
  <p id="a">One cat sat on <b id="bold">one</b> mat.</p>
  <p id="b">See <a id="link" href="x.html">this</a>.</p>
  <list id="list">
    <item id="i">First</item>
    <item id="j">Second</item>
    <item id="k">Third</item>
  </list>
  <p id="c">The end.</p>
</doc>
"""


def op(name, id=None, **fields):
    fields = {key.rstrip("_"): value for key, value in fields.items()}
    return {"op": name} | ({"id": id} if id else {}) | fields


def replace(id, find, new):
    return op("replace-text", id, find=find, with_=new)


def edited(*patch, **policy):
    result = barkup.loads(PAGE).apply(patch, policy=barkup.Policy(**policy))
    assert result.ok, result.issues
    return result


def grouping(result):
    return [[result.patch.index(each) for each in group.patch] for group in result.groups]


NEW = op("insert", content='<p id="new">New</p>', after="a")
TOGETHER = {
    "the same paragraph": [replace("a", "cat", "dog"), replace("a", "dog", "wolf")],
    "formatting in it": [replace("a", "cat", "dog"), op("set-text", "bold", text="a")],
    "the same attribute": [op("set-attribute", "a", key="k", value=v) for v in "12"],
    "a new node": [NEW, op("set-attribute", "new", key="k", value="1")],
    "a new anchor": [NEW, op("move", "c", after="new")],
    "a moved anchor": [op("move", "a", after="c"), NEW],
    "a rescue": [op("move", "i", after="c"), op("remove", "list")],
    "a rescue from a run": [op("move", "j", after="c"), op("remove", "i", through="k")],
    "a changed copy": [op("set-text", "j", text="2"), op("copy", "list", after="c")],
    "an id used again": [op("remove", "c"), op("insert", content='<q id="c">x</q>', after="a")],
    "a turned nesting": [op("move", "i", after="c"), op("move", "list", parentId="i")],
}
APART = {
    "two paragraphs": [replace("a", "cat", "dog"), replace("c", "end", "close")],
    "two attributes": [op("set-attribute", "a", key=key, value="1") for key in "xy"],
    "words and an attribute": [
        replace("a", "cat", "dog"),
        op("set-attribute", "a", key="k", value=""),
    ],
    "two siblings": [op("remove", "a", through="b"), op("remove", "list", through="c")],
    "beside each other": [NEW, op("remove", "b")],
    "two rewrites": [op("replace-node", id, with_="<p>x</p><p>y</p>") for id in "ac"],
}


@pytest.mark.parametrize("case", TOGETHER)
def test_changes_that_build_on_each_other_are_one_group(case):
    first, second = TOGETHER[case]
    other = op("set-attribute", "doc", key="rev", value="2")
    assert grouping(edited(first, other, second)) == [[0, 2], [1]]


@pytest.mark.parametrize("case", APART)
def test_other_changes_stand_alone(case):
    assert grouping(edited(*APART[case])) == [[0], [1]]


def test_keeping_all_some_and_none():
    result = edited(replace("a", "cat", "dog"), op("remove", "j"), replace("c", "end", "close"))
    assert result.keep([2, 0, 1]) is result
    assert barkup.dumps(result.keep([]).document) == PAGE
    some = result.keep([2, 0])
    assert barkup.dumps(some.document) == PAGE.replace("cat", "dog").replace("end", "close")
    assert barkup.dumps(some.document.apply(some.inverse).document) == PAGE


def test_what_the_policy_allows_only_together_is_one_group():
    link = '<p id="b">See <a id="link" href="x.html">this</a></p>'

    def three_items(document, changes):
        return None if len(barkup.select(document, type="item")) == 3 else "Three items."

    patch = [
        op("remove", "j"),
        replace("a", "cat", "dog"),
        op("insert", content="<item>4</item>", after="k"),
    ]
    assert grouping(edited(*patch)) == [[0], [1], [2]]
    assert grouping(edited(*patch, validators=[three_items])) == [[0, 2], [1]]
    moved = [op("remove", "b"), op("insert", content=link, after="k")]
    assert grouping(edited(*moved, refuse_losses=True)) == [[0, 1]]


def test_a_choice_is_validated_under_the_same_policy():
    def two_items(document, changes):
        return None if len(barkup.select(document, type="item")) > 1 else "Too few items."

    patch = [
        op("remove", "i"),
        op("remove", "j"),
        op("insert", content="<item>4</item>", after="k"),
    ]
    result = edited(*patch, validators=[two_items])
    assert [issue.message for issue in result.keep([0, 1]).issues] == ["Too few items."]
    script = [op("insert", content="<script>go()</script>", after="a"), op("remove", "b")]
    page = barkup.loads('<p id="a">a</p><p id="b">b</p>', format="html")
    assert page.apply(script, policy=barkup.Policy(allow_scripts=True)).keep([0]).ok


def test_keeping_none_of_a_repair_gives_the_faulty_original(brochure):
    tree = brochure.to_dict()
    tree["children"][0].setdefault("attributes", {})["bogus"] = 1
    faulty = barkup.Document.from_dict(tree, brochure.grammar)
    result = faulty.apply([op("remove-attribute", tree["children"][0]["id"], key="bogus")])
    assert result.keep([]).document is faulty


def test_a_reply_is_read_as_forgivingly_in_part_as_whole():
    document = barkup.loads('<d><p id="a">It\u2019s here</p><p id="b">b</p></d>')
    reply = json.dumps([replace("a", "It's here", "Gone"), op("remove", "b")])
    assert len(barkup.apply_reply(document, reply).groups) == 2


def test_results_that_were_joined_and_rebased():
    first = edited(replace("a", "cat", "dog"))
    joined = Result.joined(first.versions[0], [first, first.document.apply([op("remove", "j")])])
    assert "cat" in barkup.dumps(joined.keep([1]).document)
    base, now = (barkup.loads(f"<d>{more}<q>one</q><r>two</r></d>") for more in ("", "<s/>"))
    patch = [op("set-text", node.id, text="new") for node in base.root.children]
    kept = now.apply(patch, base=base).keep([1])
    assert barkup.dumps(kept.document) == "<d><s/><q>one</q><r>new</r></d>"


@pytest.mark.parametrize("numbers", [[1], [-1], [False], ["0"], None])
def test_a_wrong_choice_is_an_error(numbers):
    with pytest.raises(barkup.BarkupError, match="group"):
        edited(NEW).keep(numbers)


def test_a_rejection_has_nothing_to_review():
    rejected = barkup.loads(PAGE).apply([op("remove", "nothing")])
    assert rejected.groups == ()
    for use in (rejected.describe, rejected.to_html, lambda: rejected.keep([])):
        with pytest.raises(barkup.BarkupError, match="rejected"):
            use()


def test_past_the_limit_neighbours_are_joined(monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", 2)
    assert grouping(edited(*(op("remove", id) for id in "abc"))) == [[0, 1], [2]]


def test_a_long_reordering_is_a_few_groups_and_other_changes_stay_apart():
    items = "".join(f'<i id="i{n}"/>' for n in range(101))
    document = barkup.loads(f'<d><l id="l">{items}</l><p id="a">a</p><p id="b">b</p></d>')
    moves = [op("move", f"i{n}", parentId="l") for n in reversed(range(100))]
    result = document.apply([op("remove", "a"), *moves, op("remove", "b")])
    assert [len(group.changes) for group in result.groups] == [1, *[4] * 25, 1]
    assert len(document.apply(moves[:25]).groups) == 25


@given(st.data())
def test_groups_part_any_patch_and_each_is_accepted(data):
    grammar = data.draw(testing.grammars())
    document = barkup.Document.from_dict(data.draw(testing.trees(grammar)), grammar)
    result = document.apply(data.draw(testing.patches(document)))
    assert all(group.ok for group in result.groups)
    assert sum(len(group.changes) for group in result.groups) == len(result.changes)


@pytest.mark.parametrize("seed", range(20))
def test_a_group_does_alone_what_it_does_in_the_whole_edit(seed):
    """So no node that the edit keeps is lost by keeping only a part of it."""
    dice, patch, document = random.Random(seed), [], barkup.loads(PAGE)
    while len(patch) < 6:
        ids = [node.id for node in document.apply(patch).document if node.attributes.get("id")]
        id, place = dice.choice(ids), {dice.choice(["before", "after"]): dice.choice(ids)}
        new = op("insert", content=f'<p id="n{len(patch)}">New{len(patch)}</p>', **place)
        choices = [new, op("move", id, **place), op("remove", id, through=dice.choice(ids))]
        step = dice.choice([*choices, op("set-text", id, text=f"Text{len(patch)}")])
        patch += [step] * document.apply([*patch, step]).ok
    result = document.apply(patch)
    lasting = {node.id for node in result.document if node.id in document}
    for _ in range(5):
        kept = result.keep([n for n in range(len(result.groups)) if dice.random() < 0.5])
        assert lasting <= {node.id for node in kept.document}
