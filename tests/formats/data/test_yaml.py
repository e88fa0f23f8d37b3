"""YAML's own matters: comments, styles, types, anchors and several documents."""

import json

import pytest
import yaml

import barkup
from tests.formats.data import kit
from tests.formats.data.kit import edited, op, put, refusal

NOTES = "# file\n\na: 1\n\n# section\n\n# about b\nb:\n  - x # ex\n  # - y\nc: []\n"
SHARED = "base: &base\n  image: &image old\nweb:\n  <<: *base\n  copy: *image\n"


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("a: 'x'   # c\n", "it's", "a: 'it''s'   # c\n"),
        ('a: "x"\n', "y", 'a: "y"\n'),
        ("a:\nb: 1\n", "z", "a: z\nb: 1\n"),
        ("a: !!int 1\n", "z", "a: z\n"),
        ("a: !Ref x\n", "z", "a: z\n"),
        ("a: 1\n", 1e20, "a: 1.0e+20\n"),
        ("a: 1 # c\r\n", "x\ny\n", "a: | # c\r\n  x\r\n  y\r\n"),
        ("a: |\n    x\n", "x\ny", "a: |-\n    x\n    y\n"),
        ("a: >\n  one two\n  three\n", "one 2 three\n", "a: >\n  one 2\n  three\n"),
        ("a: one two\n  three\n", "one two 3", "a: one two\n  3\n"),
        ("a: 1\n   # deep\nb: 2\n", "x\ny\n", 'a: "x\\ny\\n"\n   # deep\nb: 2\n'),
        ("{a: x}", "y, z", '{a: "y, z"}'),
        ("\ufeffa: é😀", "z", "\ufeffa: z"),
        ("# only\n", 1, "# only\na: 1\n"),
        ("b:\n- 1\n", [{"c": 1, "d": {}}], "b:\n- 1\na:\n- c: 1\n  d: {}\n"),
        ("a:\n- x # ex\n- y # why\n", ["y", "z"], "a:\n- y # why\n- z\n"),
    ],
)
def test_a_new_value_follows_the_files_style(old, value, new):
    assert edited(old, put("/", "a", value)) == new


@pytest.mark.parametrize(
    "word",
    [
        "no",
        "NO",
        "y",
        "Off",
        "null",
        "~",
        "",
        "1e3",
        "0o7",
        "0x1F",
        "1_000",
        "22:22",
        ".inf",
        "010",
    ],
)
def test_a_new_string_stays_a_string_as_a_value_and_as_a_key(word):
    assert edited("a: x\n", put("/", "a", word), put("/", word, 1)) == f'a: "{word}"\n"{word}": 1\n'


def test_what_the_two_versions_read_differently_is_shown_as_it_is_written():
    text = "on: yes\nmode: 0755\nday: 2024-01-02\nn: 0x10\nf: 1.50\nt: True\ns: !!str 1\n"
    assert barkup.loads(text, format="yaml").root.attributes == (
        {"on": "yes", "mode": "0755", "day": "2024-01-02", "n": 16, "f": 1.5, "t": True, "s": "1"}
    )


def test_a_comment_moves_with_its_entry_unless_a_blank_line_parts_them():
    assert edited(NOTES, op("move", "/b", parentId="/")) == (
        "# file\n\na: 1\n\n# section\n\nc: []\n# about b\nb:\n  - x # ex\n  # - y\n"
    )


def test_a_removed_entry_takes_its_comment_and_leaves_a_detached_one():
    assert edited(NOTES, op("remove", "/b")) == "# file\n\na: 1\n\n# section\n\nc: []\n"


def test_a_moved_block_is_indented_for_its_new_place():
    text = "a:\n  b:\n    t: |\n      x\n    u: 1\nlist:\n  - 0\n"
    assert edited(text, op("move", "/a/b", before="/list/0")) == (
        "a: {}\nlist:\n  - t: |\n      x\n    u: 1\n  - 0\n"
    )


def test_a_block_scalar_at_the_very_end_keeps_its_value_when_more_follows():
    assert edited("a: |\n  x", put("/", "b", 1)) == "a: |-\n  x\nb: 1"


def test_documents_are_added_moved_and_removed():
    text = "a: 1\n---\nb: 2\n"
    assert edited(text, op("move", "/1", before="/0")) == "---\nb: 2\n---\na: 1\n"
    assert edited(text, op("copy", "/0", after="/1")) == f"{text}---\na: 1\n"
    assert edited(text, op("remove", "/1")) == "a: 1\n"


@pytest.mark.parametrize(
    "operation",
    [
        op("remove", "base"),
        op("move", "base", parentId="/"),
        op("remove-attribute", "base", key="image"),
        op("move", "/web/<<", parentId="base"),
        put("/web/copy", "of", "nothing"),
    ],
)
def test_an_alias_never_loses_its_anchor(operation):
    assert refusal(SHARED, operation).reason == "bad-alias"


def test_an_alias_never_passes_to_another_anchor_of_its_name():
    text = "- &a [1]\n- &a [2]\n- *a\n"
    assert refusal(text, op("remove", "/1")).reason == "bad-alias"


def test_a_copy_has_no_anchors():
    assert edited(SHARED, op("copy", "base", parentId="/")) == f"{SHARED}base-copy:\n  image: old\n"


def test_a_change_that_aliases_share_is_warned_of_and_held_to_a_lock():
    document, patch = barkup.loads(SHARED, format="yaml"), [put("base", "image", "new")]
    result = document.apply(patch)
    assert barkup.dumps(result.document) == SHARED.replace("old", "new")
    assert {warning.reason for warning in result.warnings} == {"shared-value"}
    locked = document.apply(patch, policy=barkup.Policy(locked=kit.at(document, "/web")))
    assert [issue.reason for issue in locked.issues] == ["locked-node"]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BOMB, "1,000,000 values"),
        ("a: &a [*a]\n", "inside what it names"),
        ("a: *b\n", "no anchor"),
        ("a: 1\nb:\n  c: 1\n  c: 2\n", '"c" appears twice .* line 3'),
        ("a: 1\n b: 2\n", "line 2, column 3"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(text, said):
    with pytest.raises(barkup.DocumentError, match=said):
        barkup.loads(text, format="yaml")


def test_an_empty_patch_is_the_identity_on_the_yaml_test_suite(shared):
    opened = 0
    for line in (shared / "conformance/yaml-valid.jsonl").read_text("utf-8").splitlines():
        text = json.loads(line)["yaml"]
        try:
            list(yaml.parse(text, yaml.CSafeLoader))
        except yaml.YAMLError:
            continue
        opened += 1
        assert barkup.dumps(barkup.loads(text, format="yaml").apply([]).document) == text
    assert opened > 250


def test_a_real_compose_file_is_edited_and_undone_through_a_save(shared):
    text = (shared / "documents/compose.yml").read_text("utf-8")
    new = {"type": "object", "name": "redis", "attributes": {"image": "redis", "ports": ["22:22"]}}
    saved = edited(
        text,
        put("/services/postgres", "image", "postgres:17"),
        op("insert", node=new, after="/services/postgres"),
        op("move", "/services/qdrant", before="/services/postgres"),
        op("remove", "/services/ollama-cpu"),
    )
    services = yaml.safe_load(text)["services"]
    services["postgres"]["image"], services["redis"] = "postgres:17", new["attributes"]
    del services["ollama-cpu"]
    assert yaml.safe_load(saved)["services"] == services
    assert list(yaml.safe_load(saved)["services"])[:3] == ["qdrant", "postgres", "redis"]


@pytest.mark.parametrize(
    ("key", "value", "warnings"),
    [
        ("port", "81", ['"port" was a number, and is now a string.']),
        ("open", "true", ['"open" was a boolean, and is now a string.']),
        ("port", 81, []),
        ("host", "81", []),
    ],
)
def test_a_value_that_becomes_a_string_is_warned_of(key, value, warnings):
    document = barkup.loads("web:\n  port: 80\n  open: false\n  host: a\n", format="yaml")
    result = document.apply([put(kit.at(document, "/web"), key, value)])
    assert result.ok
    assert [each.message for each in result.warnings] == warnings
