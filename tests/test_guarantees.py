"""What holds for every operation in every format: guards, staleness, untouched words and undo."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import barkup
from barkup import Policy
from barkup.document.nodes import first_difference, text_of, walk
from barkup.notation.tags import escape
from barkup.testing import patches
from barkup.testing.markup import markup_of
from tests.formats.test_own_format import SOURCE, TODO
from tests.formats.word import files as word_files

SAMPLES = Path(__file__).parent / "guarantees"
GRAMMARS = {"markup.html": "page", "tree.json": "page"}
NAMES = [*sorted(file.name for file in SAMPLES.iterdir()), "installed", "word"]
LENIENT = {"allow_scripts": True, "tolerate_existing": True}

every_format = pytest.mark.parametrize("name", NAMES)
some = settings(max_examples=settings().max_examples // 4)


def sample(name):
    if name == "installed":
        return barkup.loads(SOURCE, format=TODO)
    if name == "word":
        return barkup.loads(word_files.sample())
    return barkup.load(
        SAMPLES / name, (name in GRAMMARS and barkup.Grammar.load(GRAMMARS[name])) or None
    )


def saved(document):
    return barkup.loads(barkup.dump_bytes(document), document.grammar, format=document.format)


def edit(data, document, size=3):
    patch = data.draw(patches(document, valid=True, size=size))
    return patch, document.apply(patch, policy=Policy(tolerate_existing=True))


def undone(document, inverse):
    result = document.apply(json.loads(json.dumps(inverse)), policy=Policy(**LENIENT))
    assert result.ok, result.issues
    return barkup.dump_bytes(result.document)


@every_format
@some
@given(st.data())
def test_the_saved_file_reads_back_and_the_inverse_restores_its_bytes(name, data):
    document = sample(name)
    _, result = edit(data, document)
    again, original = saved(result.document), barkup.dump_bytes(document)
    assert first_difference(result.document.root, again.root) is None
    assert undone(result.document, result.inverse) == original
    assert undone(again, result.inverse) == original


@pytest.mark.parametrize("number", [2.0, -0.0, 2.0**53, 1e20, 1e23])
@pytest.mark.parametrize("kind", ["number", "json"])
def test_an_edit_is_undone_though_its_whole_number_was_saved_as_an_integer(number, kind):
    nodes = {"row": {"children": ["row"], "attributes": {"size": {"type": kind}}}}
    grammar = barkup.Grammar.from_dict({"nodes": nodes})
    source = '<div data-type="row"><div data-type="row"></div><div data-type="row"></div></div>'
    document = barkup.loads(source, grammar, format="markup")
    value = number if kind == "number" else {"of": [number]}
    last = document.root.children[-1].id
    result = document.apply([{"op": "set-attribute", "id": last, "key": "size", "value": value}])
    assert undone(saved(result.document), result.inverse) == source.encode()


def outside(node, scope):
    """All that a tree says but for one subtree, and for the white space that it stood in."""
    inside = [
        outside(each, scope) if each.id else each.text.split()
        for each in node.children
        if each.id != scope
    ]
    flat = [word for each in inside for word in (each if isinstance(each, list) else [each])]
    return node.id, node.type, node.name, dict(node.attributes), "".join(map(str, flat))


@every_format
@some
@given(st.data())
def test_no_accepted_patch_passes_a_guard(name, data):
    document = sample(name)
    patch, free = edit(data, document)
    gone = sum(node.id not in free.document for node in document)

    def guarded(**policy):
        return document.apply(patch, policy=Policy(tolerate_existing=True, **policy))

    for node in list(document)[1:]:
        if (result := guarded(locked=[node.id])).ok:
            kept = result.document.node(node.id)
            assert first_difference(node, kept) is None
            assert [each.id for each in walk(node)] == [each.id for each in walk(kept)]
        if (result := guarded(within=[node.id])).ok:
            assert outside(result.document.root, node.id) == outside(document.root, node.id)
    assert gone == 0 or not guarded(max_removals=gone - 1).ok


@every_format
@some
@given(st.data())
def test_under_a_base_a_patch_lands_on_the_same_node_or_is_stale(name, data):
    base = sample(name)
    _, theirs = edit(data, base, size=2)
    assume(barkup.dump_bytes(theirs.document) != barkup.dump_bytes(base))
    current = saved(theirs.document)
    now = {old.id: new.id for old, new in zip(theirs.document, current, strict=True)}
    for node in base:
        patch = [{"op": "set-attribute", "id": node.id, "key": "title", "value": "mine"}]
        result = current.apply(patch, base=base, policy=Policy(tolerate_existing=True))
        if result.ok and (landed := result.changes[0].node_id) != now.get(node.id):
            # Between two files, nothing tells a node from an exact copy of it.
            assert (
                first_difference(
                    node._replace(attributes={}), current.node(landed)._replace(attributes={})
                )
                is None
            )


@every_format
@some
@given(st.data())
def test_untouched_words_and_the_spaces_between_them_stay(name, data):
    document = sample(name)
    _, result = edit(data, document)
    touched = {
        each.id for at in result.outcome.touched if at in document for each in document.lineage(at)
    }
    for node in document:
        if node.id not in touched:
            assert first_difference(node, result.document.node(node.id)) is None


def own_view(document, node):
    """The node's part of the whole view, which is what a model copies."""
    view = barkup.view(document)
    start = view.rindex("<", 0, view.index(f' id="{escape(node.id)}"'))
    depth = 0
    for tag in re.finditer(r'<(/?)(?:[^<>"]|"[^"]*")*>', view[start:]):
        depth += -1 if tag[1] else 1
        if not depth:
            return view[start : start + tag.end()]
    raise AssertionError("The view does not close the node.")


def assert_own_views_change_nothing(document, step=1):
    original = barkup.dump_bytes(document)
    for node in list(document)[::step]:
        view = own_view(document, node)
        for markup in (
            view,
            *[re.sub(r' id="h\w{5}-\d+"', "", view)] * bool(text_of(node).strip()),
        ):
            patch = [{"op": "replace-node", "id": node.id, "with": markup}]
            result = document.apply(patch, policy=Policy(locked=[document.root.id], **LENIENT))
            assert result.ok, (markup, result.issues)
            assert barkup.dump_bytes(result.document) == original, markup
            assert result.warnings == ()


@every_format
def test_replacing_any_node_with_its_own_view_changes_no_byte(name):
    assert_own_views_change_nothing(sample(name))


def test_nor_does_it_in_a_real_document(shared):
    for file in sorted((shared / "documents").glob("*.*")):
        if file.name != "README.md":
            assert_own_views_change_nothing(barkup.load(file), step=7)


def shown(markup, alike):
    """Each letter with the tags around it, whatever their order."""
    around, letters = [], []
    for end, tag, text in re.findall(r'<(/?)([^\s>]+)(?:[^<>"]|"[^"]*")*>|([^<]+)', markup):
        if tag:
            around = around[:-1] if end else [*around, alike.get(tag, tag)]
        plain = re.sub(r"\s", "", text.replace("&gt;", ">").replace("&quot;", '"'))
        letters += [(letter, frozenset(around)) for letter in plain]
    return letters


@every_format
@some
@given(st.data())
def test_after_replace_node_the_view_shows_what_was_written(name, data):
    document = sample(name)
    markup = data.draw(st.composite(markup_of)([document.root], document, False))
    patch = [{"op": "replace-node", "id": document.root.id, "with": markup}]
    result = document.apply(patch, policy=Policy(**LENIENT))
    if result.ok and markup:
        # In Markdown, a cell's row decides whether it is a header.
        alike = {"th": "td"} if name.endswith(".md") else {}
        assert shown(barkup.view(result.document), alike) == shown(markup, alike)
        assert undone(saved(result.document), result.inverse) == barkup.dump_bytes(document)
