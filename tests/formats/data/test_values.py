"""What any JSON and any YAML have in common: their nodes, and every operation on them."""

import json
import random

import pytest
import yaml

import barkup
from tests.formats.data import kit
from tests.formats.data.kit import op, put

SHOP = {
    "name": "shop",
    "web": {"image": "nginx", "ports": [80, 443], "user": None},
    "open": True,
    "items": [{"id": 1, "sku": "a"}, {"id": 2, "sku": "b"}],
}
WRITERS = {"json-data": json.dumps, "yaml": lambda value: yaml.dump(value, sort_keys=False)}
each_format = pytest.mark.parametrize("format", WRITERS)


def after(format, *operations, value=SHOP):
    return yaml.safe_load(kit.edited(WRITERS[format](value), *operations, format=format))


@each_format
def test_the_view_shows_every_key_and_value(format):
    value = {"a b": 1, "data-name": None, "id": 7, "list": ["x", {"_key": "k"}]}
    document = barkup.loads(WRITERS[format](value), format=format)
    array, item = list(document)[1:3]
    assert barkup.view(document) == (
        '<object id="7" "a b"="1" data-data-name="null">\n'
        f'  <array id="{array.id}" data-name="list">\n'
        f'    <item id="{item.id}" value="x"></item>\n'
        '    <object id="k" _key="k"></object>\n'
        "  </array>\n</object>\n"
    )
    view = barkup.view(document).replace("null", "5")
    assert after(format, op("replace-node", "/", with_=view), value=value) == value | {
        "data-name": 5
    }


@each_format
@pytest.mark.parametrize(
    ("operation", "web"),
    [
        (put("/web", "env", {"A": [1]}), SHOP["web"] | {"env": {"A": [1]}}),
        (put("/web", "image", ["a"]), {"image": ["a"], "ports": [80, 443], "user": None}),
        (put("/web", "ports", 80), {"image": "nginx", "ports": 80, "user": None}),
        (put("/web", "ports", [443, 1]), SHOP["web"] | {"ports": [443, 1]}),
        (put("/", "web", 8, at="/ports/-"), SHOP["web"] | {"ports": [80, 443, 8]}),
        (put("/web/ports/0", "value", {"a": 1}), SHOP["web"] | {"ports": [{"a": 1}, 443]}),
        (op("remove-attribute", "/web", key="ports"), {"image": "nginx", "user": None}),
        (op("remove", "/web/ports/0"), SHOP["web"] | {"ports": [443]}),
        (op("set-name", "/web/ports", name="p"), {"image": "nginx", "p": [80, 443], "user": None}),
        (op("set-text", "/web/ports/0", text="x"), SHOP["web"] | {"ports": ["x", 443]}),
        (op("replace-text", "/", find="gin", with_="GIN"), SHOP["web"] | {"image": "nGINx"}),
        (
            op("move", "/web/ports", parentId="/web"),
            {"image": "nginx", "user": None, "ports": [80, 443]},
        ),
        (
            op("insert", content='<item value="22"/>', before="/web/ports/0"),
            SHOP["web"] | {"ports": [22, 80, 443]},
        ),
        (
            op("copy", "/web/ports", parentId="/web"),
            SHOP["web"] | {"ports-copy": [80, 443]},
        ),
    ],
)
def test_an_edit_gives_these_members_in_this_order(format, operation, web):
    assert json.dumps(after(format, operation)) == json.dumps(SHOP | {"web": web})


@each_format
def test_a_renamed_scalar_keeps_its_place(format):
    patch = op("remove-attribute", "/", key="name"), put("/", "title", "shop")
    assert list(after(format, *patch)) == ["title", "web", "open", "items"]


@each_format
def test_a_node_loses_its_key_in_an_array_and_needs_one_in_an_object(format):
    assert after(format, op("move", "/web", before="1"))["items"][0] == SHOP["web"]
    moved = op("move", "2", parentId="/web")
    assert after(format, moved, op("set-name", "2", name="b"))["web"]["b"] == {"id": 2, "sku": "b"}
    assert kit.refusal(WRITERS[format](SHOP), moved, format=format).reason == "missing-key"


@each_format
def test_a_new_record_gets_an_id_like_those_beside_it(format):
    patch = op("copy", "1", after="2"), op("insert", content='<object id="9"/>', before="1")
    assert [each["id"] for each in after(format, *patch)["items"]] == [9, 1, 2, 10]
    new = op("insert", node={"type": "object", "id": "b"}, after="a")
    assert after(format, new, value=[{"_key": "a"}]) == [{"_key": "a"}, {"_key": "b"}]


@each_format
@pytest.mark.parametrize(
    ("operation", "reason"),
    [
        (op("set-name", "/web", name="open"), "duplicate-key"),
        (op("insert", node={"type": "array", "name": "web"}, parentId="/"), "duplicate-key"),
        (op("insert", node={"type": "service", "name": "db"}, parentId="/"), "not-a-value"),
        (op("set-name", "1", name="first"), "not-a-value"),
        (put("/items", "size", 2), "not-a-value"),
        (put("2", "id", 1), "duplicate-id"),
        (put("/", "deep", json.loads("[" * 200 + "]" * 200)), "too-deep"),
    ],
)
def test_what_the_file_cannot_hold_is_refused(format, operation, reason):
    assert kit.refusal(WRITERS[format](SHOP), operation, format=format).reason == reason


@each_format
def test_a_lock_holds_against_a_value_set_from_above(format):
    document = barkup.loads(WRITERS[format](SHOP), format=format)
    policy = barkup.Policy(locked="2")
    (issue,) = kit.applied(document, [put("/", "items", [{"id": 1}])], policy).issues
    assert issue.reason == "locked-node"
    assert kit.applied(document, [put("/", "items", [{"id": 2, "sku": "b"}])], policy).ok


@each_format
def test_the_deepest_document_is_edited_and_a_deeper_one_refused(format):
    document = barkup.loads("[" * 199 + "1" + "]" * 199, format=format)
    result = document.apply([put(list(document)[-1].id, "value", 2)])
    assert barkup.dumps(result.document) == "[" * 199 + "2" + "]" * 199
    with pytest.raises(barkup.DocumentError, match="200 levels"):
        barkup.loads("[" * 100_000 + "]" * 100_000, format=format)


@each_format
def test_an_inverse_cannot_smuggle_in_what_its_node_does_not_say(format):
    result = kit.applied(
        barkup.loads(WRITERS[format](SHOP), format=format), [put("/web", "user", 1)]
    )
    forged = json.loads(json.dumps(result.inverse).replace('"nginx"', '"nginx\\n  root: true"', 2))
    undone = result.document.apply(forged)
    assert not undone.ok or "root" not in yaml.safe_load(barkup.dumps(undone.document))["web"]


def test_json_keeps_its_comments_and_numbers():
    text = '// top\n{\n  // about a\n  "a": {"n": 1.10}, // beside\n  "b": [1, 2,],\n}\n'
    patch = op("set-name", "/a", name="z"), put("/", "b", [1, 3]), put("/a", "m", 2)
    assert kit.edited(text, *patch, format=None) == (
        '// top\n{\n  // about a\n  "z": {"n": 1.10, "m": 2}, // beside\n  "b": [1, 3,],\n}\n'
    )


@pytest.mark.parametrize(
    ("format", "write", "read"),
    [("yaml", kit.yaml_text, kit.read_yaml), ("json-data", kit.json_text, kit.read_json)],
)
def test_random_edits_read_back_with_another_parser_and_undo(format, write, read):
    accepted = 0
    for seed in range(50):
        text = write(dice := random.Random(seed))
        document = barkup.loads(text, format=format)
        assert barkup.dumps(document) == text
        accepted += kit.assert_edits_hold(dice, document, read)
    assert accepted > 70


@pytest.mark.parametrize(
    ("format", "write"), [("yaml", kit.yaml_text), ("json-data", kit.json_text)]
)
def test_a_damaged_file_is_refused_or_kept_as_it_is(format, write):
    opened = 0
    for seed in range(250):
        text = write(dice := random.Random(seed))
        for _ in range(3):
            cut = dice.randrange(len(text) + 1)
            damage = dice.choice([*"[]{}:,-?#&*!|>'\"\n\r\t \x85\ufeff😀", "&a ", "*a", "? ", ""])
            text = text[:cut] + damage + text[cut + dice.randrange(2) :]
        try:
            document = barkup.loads(text.encode(), format=format)
        except barkup.DocumentError:
            continue
        opened += 1
        assert barkup.dump_bytes(document) == text.encode()
        patch = kit.operation(dice, document)
        if (result := document.apply(patch)).ok:
            kit.assert_undone(document, result)
    assert opened > 10
