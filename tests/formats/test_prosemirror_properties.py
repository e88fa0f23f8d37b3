"""Read back with Python's own `json`, which shares nothing with our reader and writer."""

import json

from hypothesis import given
from hypothesis import strategies as st

from barkup.document.nodes import elements, text_of
from barkup.formats import dump_bytes, dumps, loads
from barkup.patch.diff import diff

words = st.text('ab é😀"\\/\n', min_size=1, max_size=6)
values = st.none() | st.booleans() | st.integers() | words | st.lists(st.integers(), max_size=2)
attributes = st.dictionaries(st.sampled_from(["id", "level", "x"]), values, max_size=2)


def objects(required, **optional):
    fields = st.fixed_dictionaries(required, optional={"attrs": attributes, "x": values} | optional)
    return fields.flatmap(lambda data: st.permutations(list(data.items()))).map(dict)


def typed(*names):
    return {"type": st.sampled_from(names)}


marks = st.lists(objects(typed("bold", "link")), max_size=2)
inline = objects(typed("text") | {"text": words}, marks=marks) | objects(typed("hardBreak"))
blocks = st.recursive(
    objects(typed("paragraph", "heading"), content=st.lists(inline, max_size=3)),
    lambda inner: objects(typed("blockquote"), content=st.lists(inner, max_size=3)),
    max_leaves=3,
)
trees = objects(typed("doc") | {"content": st.lists(blocks, min_size=1, max_size=3)})
styles = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 2, "\t"]), "ensure_ascii": st.just(False)}
)


def untidy(value, rng):
    """JSON with its own spacing and escapes at every point."""

    def spaced(text):
        return rng.choice(["", " ", "\n  ", "\r\n\t"]) + text + rng.choice(["", "", " ", "\n"])

    if isinstance(value, dict):
        entries = (spaced(json.dumps(key)) + ":" + untidy(item, rng) for key, item in value.items())
        return spaced("{" + ",".join(entries) + "}")
    if isinstance(value, list):
        return spaced("[" + ",".join(untidy(item, rng) for item in value) + "]")
    return spaced(json.dumps(value, ensure_ascii=rng.random() < 0.5))


untidy_files = st.builds(untidy, trees, st.randoms(use_true_random=True))


def operation(rng, document):
    node, other = rng.choices(list(document), k=2)
    placement = {rng.choice(["before", "after", "parentId"]): other.id}
    find = text_of(node)[rng.randrange(3) :][: rng.randint(1, 9)]
    return rng.choice(
        [
            {"op": "remove", "id": node.id},
            {"op": "move", "id": node.id, **placement},
            {"op": "insert", "node": {"type": "paragraph", "text": "né\n"}, **placement},
            {"op": "insert", "node": {"type": "italic", "text": "new"}, **placement},
            {"op": "set-attribute", "id": node.id, "key": "level", "value": {"a": [1.5]}},
            {"op": "remove-attribute", "id": node.id, "key": rng.choice(["level", "x"])},
            {"op": "set-type", "id": node.id, "type": "callout"},
            {"op": "set-text", "id": node.id, "text": rng.choice(["", "“x”"])},
            {"op": "replace-text", "id": node.id, "find": find, "with": rng.choice(["", "\\"])},
            {"op": "wrap-text", "id": node.id, "find": find, "type": "bold"},
        ]
    )


def edited(document, rng):
    """The result of a patch of up to three operations that all apply."""
    patch = []
    for _ in range(12):
        longer = [*patch, operation(rng, document)]
        if len(longer) <= 3 and document.apply(longer):
            patch = longer
    return document.apply(patch)


def said_by_json(data):
    lists = [[said_by_json(each) for each in data.get(key, [])] for key in ("content", "marks")]
    return [data["type"], data.get("attrs", {}), data.get("text"), *lists]


def said_by_node(node):
    lists = [[said_by_node(each) for each in items] for items in (node.children, node.marks)]
    return [node.type.lstrip("#"), node.attributes, node.text, *lists]


rngs = st.randoms(use_true_random=True)


@given(untidy_files, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_an_empty_patch_gives_the_same_bytes(text, codec):
    data = text.encode(codec)
    assert dump_bytes(loads(data).apply([]).document) == data


@given(untidy_files, rngs)
def test_an_edited_file_reads_back_as_the_patched_tree(text, rng):
    after = edited(loads(text), rng).document
    assert said_by_json(json.loads(dumps(after))) == said_by_node(after.root)


@given(untidy_files, rngs)
def test_the_inverse_restores_the_bytes_after_a_trip_through_json(text, rng):
    result = edited(loads(text), rng)
    assert dumps(result.document.apply(json.loads(json.dumps(result.inverse))).document) == text


@given(st.lists(blocks, min_size=2, max_size=4), rngs)
def test_untouched_blocks_keep_their_bytes(content, rng):
    texts = [untidy(block, rng).strip() for block in content]
    before = loads('{"type": "doc", "content": [' + ", ".join(texts) + "]}")
    after = edited(before, rng).document
    kept = {id(block) for block in elements(after.root)}
    for block, text, data in zip(before.root.children, texts, content, strict=True):
        if id(block) in kept and content.count(data) == 1:
            assert text in dumps(after)


@given(trees, styles, rngs)
def test_a_regular_layout_stays_regular(tree, style, rng):
    text = dumps(edited(loads(json.dumps(tree, **style)), rng).document)
    assert text == json.dumps(json.loads(text), **style)


@given(untidy_files, rngs)
def test_a_diff_of_two_files_gives_the_second(text, rng):
    old = loads(text)
    new = loads(dumps(edited(old, rng).document), format="prosemirror")
    assert json.loads(dumps(old.apply(diff(old, new)).document)) == json.loads(dumps(new))
