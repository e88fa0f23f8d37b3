"""The applier's guarantees, over generated grammars, trees and patches."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import barkup
from barkup import Document, Policy
from barkup.document.effects import Removed
from barkup.document.nodes import walk
from barkup.formats.markup import MARKUP
from barkup.patch.draft import Draft
from barkup.patch.operations.parser import parse_patch
from barkup.patch.operations.table import OPERATIONS
from barkup.patch.running import run
from barkup.testing import patches
from barkup.text.jsontext import parse_json, write_json
from barkup.text.values import same_value
from tests.core import naive
from tests.core.samples import NESTING, box, boxes, documents, scribble

TOLERANT = Policy(tolerate_existing=True)


def unchecked(document, patch):
    """What the operations that work leave behind, valid or not, loaded afresh."""
    draft = Draft(document)
    run(draft, parse_patch(patch, document.format))
    return Document.from_dict(draft.finish().to_dict(), document.grammar)


def facts(issues):
    return [(each.reason, each.node_id, each.attribute, each.message, each.path) for each in issues]


def assert_index_is_true(document):
    nodes = list(document)
    assert len(document) == len(nodes)
    assert document.parent(document.root.id) is None
    for node in nodes:
        assert document.node(node.id) is node
        assert all(document.parent(child.id) is node for child in node.children)


def assert_agrees_with_naive(document, patch):
    tree, result = document.to_dict(), document.apply(patch)
    draft = Draft(document)
    run(draft, parse_patch(patch, document.format))
    fresh_ids = {change.op_index: change.node_id for change in draft.changes}
    expected = naive.apply(tree, patch, fresh_ids, document.grammar.to_dict())
    if isinstance(expected, int):
        assert result.issues[0].path == f"(patch op {expected})"
        return result
    faults = naive.faults(expected, document.grammar.to_dict(), tree)
    assert [issue.node_id for issue in result.issues] == [node_id for _, node_id in faults]
    assert sorted((issue.code, issue.node_id) for issue in result.issues) == sorted(faults)
    assert all(issue.caused_by in range(len(patch)) for issue in result.issues)
    assert result.ok == (not faults)
    if result.ok:
        assert same_value(result.document.to_dict(), expected)
    return result


@settings(max_examples=120)
@given(documents(), st.booleans(), st.data())
def test_it_agrees_with_a_naive_applier_and_changes_none_of_its_inputs(document, valid, data):
    patch = data.draw(patches(document, valid=valid))
    tree, patch_before = document.to_dict(), copy.deepcopy(patch)
    assert_agrees_with_naive(document, patch)
    assert (document.to_dict(), patch) == (tree, patch_before)
    assert_index_is_true(document)


@given(documents(), st.data())
def test_an_accepted_patch_is_valid_keeps_the_rest_and_can_be_undone(document, data):
    tree = document.to_dict()
    for place, node in enumerate(naive.nodes(tree)):
        node["own"] = {"place": [place]}
    document = Document.from_dict(tree, document.grammar)
    patch = data.draw(patches(document, valid=True))
    result = document.apply(patch)
    after = result.document.to_dict()
    assert Document.from_dict(after, document.grammar).check() == ()

    kept = {node["id"]: node for node in naive.nodes(after)}
    named = {op.get("id") for op in patch if op["op"] not in ("move", "copy")}
    effects = [each for each in result.outcome.effects if isinstance(each, Removed)]
    removed = {node.id for each in effects for node in walk(each.node)}
    if any(op["op"].startswith("replace-") for op in patch):
        named |= result.outcome.touched
    for node in naive.nodes(tree):
        if node["id"] not in named | removed:
            assert node | {"children": []} == kept[node["id"]] | {"children": []}

    inverse = parse_json(write_json(result.inverse))
    reloaded = Document.from_dict(after, document.grammar)
    assert same_value(reloaded.apply(inverse).document.to_dict(), tree)

    expected = copy.deepcopy((document.to_dict(), after))
    scribble([tree, patch, after, result.to_dict()])
    assert (document.to_dict(), result.document.to_dict()) == expected


@given(documents(), st.data())
def test_incremental_validation_equals_full_validation(document, data):
    document = unchecked(document, data.draw(patches(document)))
    for _ in range(2):
        patch = data.draw(patches(document, valid=data.draw(st.booleans()), size=3))
        strict, tolerant = document.apply(patch), document.apply(patch, policy=TOLERANT)
        if run(Draft(document), parse_patch(patch, document.format)):
            assert strict.issues == tolerant.issues != ()
            continue
        had, has = document.check(), unchecked(document, patch).check()
        assert facts(each for each in strict.issues if each.reason != "read-only") == facts(has)
        assert list(tolerant.issues) == [i for i in strict.issues if i.caused_by is not None]
        where = [{(each.node_id, each.reason, each.attribute) for each in i} for i in (had, has)]
        reported = {(each.node_id, each.reason, each.attribute) for each in tolerant.issues}
        assert where[1] - where[0] <= reported
        assert not {fact[:4] for fact in facts(had)} & {
            fact[:4] for fact in facts(tolerant.issues) if fact[0] != "wrong-type"
        }
        if tolerant.ok:
            document = tolerant.document
            assert document.check() == has


WORDS = [*OPERATIONS, "root", "a", "b", "c", "h00000-1", "box", "data", "text", "", "#text", "\0"]
KEYS = ["op", "id", "key", "value", "name", "node", "before", "after", "parentId", "type", "path"]
KEYS += ["attributes", "children", "text", "savedId", "marks", "source", "tag", "above", "within"]
words = st.sampled_from([*WORDS, "\ud800", "-->"])
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)
ids = st.sampled_from(["a", "b", "c", "d", "root", "h00000-1"])
comments = st.lists(words, max_size=1)
sources = st.fixed_dictionaries({"tag": st.none() | words, "above": comments, "within": comments})


@st.composite
def stored_nodes(draw, node_id, depth=0):
    node = {"type": "box", "id": node_id, "savedId": node_id}
    extras = {
        "name": words,
        "attributes": st.dictionaries(words, anything, max_size=1),
        "children": st.lists(ids | stored_nodes(draw(ids), depth + 1), max_size=2 - depth),
        "source": sources | anything,
        draw(st.sampled_from(KEYS)): anything,
    }
    chosen = draw(st.lists(st.sampled_from(sorted(extras)), max_size=2))
    return node | {key: draw(extras[key]) for key in chosen}


@st.composite
def shaped_operations(draw):
    operation = OPERATIONS[draw(st.sampled_from([*OPERATIONS, *["restore", "rewrite"] * 4]))]
    node_id = draw(ids)
    values = {"id": st.just(node_id), "string": words, "node": stored_nodes(node_id)}
    fields = {key: draw(values.get(kind, anything)) for key, kind in operation.fields.items()}
    if operation.placed:
        fields[draw(st.sampled_from(["before", "after", "parentId"]))] = draw(ids)
    return {"op": operation.name, **fields}


@settings(max_examples=300)
@given(anything | st.lists(anything) | st.lists(shaped_operations(), min_size=1, max_size=2))
def test_any_json_as_a_patch_gives_a_result_that_can_be_saved(patch):
    as_json = boxes(box("a", box("b"), text="x"))
    markup = barkup.dumps(as_json.saved_as(MARKUP))
    for document in (as_json, barkup.loads(markup, NESTING)):
        result = document.apply(patch)
        assert json.loads(write_json(result.to_dict()).encode())["ok"] == result.ok
        assert result.ok != bool(result.issues)
        if result.ok:
            assert_index_is_true(result.document)
            saved = barkup.loads(barkup.dump_bytes(result.document), NESTING)
            assert same_value(saved.to_dict(), result.document.to_dict())
            assert saved.check() == ()
            assert result.document.apply(result.inverse).document.to_dict() == document.to_dict()


class History(RuleBasedStateMachine):
    """Any version may be patched or undone, and every version stays as it was."""

    @initialize(document=documents())
    def start(self, document):
        self.versions = [(document, document.to_dict())]
        self.results = []

    @rule(data=st.data(), back=st.sampled_from([0, 0, 0, 1, 5]), valid=st.booleans())
    def patch(self, data, back, valid):
        document, _ = self.versions[-1 - back % len(self.versions)]
        patch = data.draw(patches(document, valid=valid, size=3))
        if result := assert_agrees_with_naive(document, patch):
            self.versions.append((result.document, result.document.to_dict()))
            self.results.append((result, document.to_dict()))

    @rule()
    def undo(self):
        if self.results:
            result, tree = self.results.pop()
            undone = result.document.apply(result.inverse).document
            assert same_value(undone.to_dict(), tree)
            self.versions.append((undone, undone.to_dict()))

    @invariant()
    def old_versions_are_intact(self):
        for document, tree in self.versions:
            assert document.to_dict() == tree
            assert document.check() == ()
            assert_index_is_true(document)


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=15, stateful_step_count=15)


@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_long_patches_and_long_chains_agree_with_the_naive_applier(chance):
    """Long enough to fold the index, and to remove, reuse and move the same nodes many times."""
    document = boxes()
    tree = document.to_dict()
    for _ in range(40):
        patch = []
        for _ in range(chance.randrange(1, 15)):
            present = [node["id"] for node in naive.nodes(tree)]
            node_id, anchor = chance.choice(present), chance.choice(present)
            place = {chance.choice(["before", "after", "parentId"]): anchor}
            new = box(f"n{chance.randrange(60)}", box(f"n{chance.randrange(60)}"))
            op = chance.choice(
                [{"op": "insert", "node": new, **place}, {"op": "move", "id": node_id, **place}] * 3
                + [
                    {"op": "remove", "id": node_id},
                    {"op": "set-name", "id": node_id, "name": anchor},
                ]
            )
            if (after := naive.apply(tree, [op], {}, None)) != 0:
                tree = after
                patch.append(op)
        result = document.apply(patch)
        assert result.document.apply(result.inverse).document.to_dict() == document.to_dict()
        document = result.document
        assert document.to_dict() == tree
        assert_index_is_true(document)
