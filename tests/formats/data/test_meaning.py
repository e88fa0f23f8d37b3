"""An edit of JSON or YAML keeps what the rest means: its types, tags, order and comments."""

import json

import pytest
import yaml

import barkup
from tests.formats.data import kit
from tests.formats.data.kit import edited, op, put

JSONC = '{\n  "a": 1,\n\n  // section\n\n  // about b\n  "b": 2, // beside\n  "c": 3\n}\n'
STREAM = "# Ours.\n\na: 1\n---\nb: 2\n"


def replace(old, new):
    return op("replace", old=old, new=new)


def replied(text, *operations, format="yaml", **policy):
    """The file after a model's reply, or the reason why that was refused."""
    document = barkup.loads(text, format=format)
    reply = json.dumps(kit.addressed(document, operations))
    result = barkup.apply_reply(document, reply, policy=barkup.Policy(**policy))
    return barkup.dumps(result.document) if result.ok else result.issues[0].reason


def warned(text, *operations, format="yaml"):
    result = kit.applied(barkup.loads(text, format=format), operations)
    assert result.ok, result.issues
    return [each.reason for each in result.warnings]


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("yes", "no", "no"),
        ("On", "false", "false"),
        ("0644", "0400", "0400"),
        ("0644", "420", "420"),
        ("2024-01-02", "2025-03-04", "2025-03-04"),
        ("yes", "0400", '"0400"'),
        ("'yes'", "no", "'no'"),
        ("1.0", 2.0, "2.0"),
        ("2", 2.0, "2.0"),
        ("!Ref x", 8080, "8080"),
        ("&b !Ref x", "z", "&b z"),
        ("!GetAtt [x, y]", ["z"], "[z]"),
        ("!Join [x, w]", ["x", "z"], "!Join [x, z]"),
    ],
)
def test_a_new_scalar_keeps_its_type_and_digits_but_not_the_old_tag(old, value, new):
    assert edited(f"a: {old}\n", put("/", "a", value)) == f"a: {new}\n"


def test_a_tag_stays_when_words_of_its_value_are_replaced():
    edit = op("replace-text", "/", find="old", with_="new")
    assert edited("a: !Sub ${b}-old\n", edit) == "a: !Sub ${b}-new\n"
    assert warned("a: !Sub ${b}-old\n", put("/", "a", "new")) == ["lost-content"]


@pytest.mark.parametrize("format", ["yaml", "json-data"])
def test_the_numbers_of_a_reply_keep_their_digits(format):
    document = barkup.loads('{"a": 3.1, "b": []}', format=format)
    node = '{"type": "item", "attributes": {"value": 2.0}}'
    reply = f"""[
        {{"op": "set-attribute", "id": "{document.root.id}", "key": "a", "value": 3.10}},
        {{"op": "insert", "parentId": "{kit.at(document, "/b")}", "node": {node}}}]"""
    assert barkup.dumps(barkup.apply_reply(document, reply).document) == '{"a": 3.10, "b": [2.0]}'
    locked = barkup.apply_reply(
        document, reply, policy=barkup.Policy(within=kit.at(document, "/b"))
    )
    assert locked.issues[0].reason == "outside-scope"


@pytest.mark.parametrize(
    ("operation", "old", "new"),
    [
        (put("/web", "open", "false"), "true", "false"),
        (put("/", "web", {"open": "true", "ports": ["80", "81"]}), "[80]", "[80, 81]"),
        (op("set-text", "/web/ports/0", text="81"), "80", "81"),
        (put("/", "name", "7"), "x", '"7"'),
    ],
)
def test_a_reply_that_quotes_a_number_or_boolean_is_put_right(operation, old, new):
    text = "name: x\nweb:\n  open: true\n  ports: [80]\n"
    assert replied(text, operation) == text.replace(old, new)


def test_a_type_is_not_guessed_where_digits_would_be_lost():
    new = op("insert", parentId="/", content='<object data-name="with" python="3.10"></object>')
    assert replied("a: 1\n", new) == "wrong-type"
    assert replied("a: 3.9\n", put("/", "a", "3.10") | {"drops": True}) == 'a: "3.10"\n'


def test_the_keys_of_a_value_stand_in_the_order_written_with_their_comments():
    text = "a:\n  b: 1 # one\n  c: [2]\n  # three\n  d: '3'\n"
    reordered = put("/", "a", {"d": "3", "e": 4, "b": 1, "c": [2]})
    assert edited(text, reordered) == "a:\n  # three\n  d: '3'\n  e: 4\n  b: 1 # one\n  c: [2]\n"
    assert edited(text, put("/", "a", 5, at="/b")) == text.replace("1", "5")
    document = barkup.loads(text, format="yaml")
    only_order = put("/", "a", {"b": 1, "d": "3", "c": [2]})
    locked = kit.applied(document, [only_order], barkup.Policy(locked=kit.at(document, "/a")))
    assert locked.issues[0].reason == "locked-node"


def test_a_new_order_of_keys_cannot_put_an_alias_above_its_anchor():
    text = "a:\n  b: &x 1\n  c: *x\n  d: 2\n"
    assert kit.refusal(text, put("/", "a", {"c": "*x", "d": 2, "b": 1})).reason == "bad-alias"


@pytest.mark.parametrize(
    ("text", "operation", "new"),
    [
        (
            JSONC,
            op("remove-attribute", "/", key="b"),
            '{\n  "a": 1,\n\n  // section\n\n  "c": 3\n}\n',
        ),
        ("[\n  1, // one\n  2\n]", put("/0", "value", 3), "[\n  3, // one\n  2\n]"),
        (
            '{"a": [\n  1, // one\n  2, // two\n  3\n]}',
            put("/", "a", [4, 3]),
            '{"a": [\n  4,\n  3\n]}',
        ),
    ],
)
def test_a_comment_in_json_never_passes_to_another_member(text, operation, new):
    assert edited(text, operation, format="json-data") == new


@pytest.mark.parametrize(
    ("operation", "new"),
    [
        (op("remove", "/0"), "# Ours.\n\n---\nb: 2\n"),
        (op("move", "/1", before="/0"), "# Ours.\n\n---\nb: 2\n---\na: 1\n"),
    ],
)
def test_the_opening_comment_stays_at_the_top_of_the_file(operation, new):
    assert edited(STREAM, operation) == new
    assert warned(STREAM, operation) == []


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("yaml", "a: 1\n# about b\nb: 2\nc: # beside\n  # inside\n  d: 3 # beside d\n  e: 4\n"),
        (
            "json-data",
            '{"a": 1,\n// about b\n"b": 2,\n"c": {'
            '\n// inside\n"d": 3, // beside d\n"e": 4} // beside\n}',
        ),
    ],
)
@pytest.mark.parametrize(
    ("operation", "said"),
    [
        (op("remove-attribute", "/", key="b"), ["lost-content"]),
        (op("remove", "/c"), []),
        (op("remove-attribute", "/", key="c"), []),
        (op("move", "/c", parentId="/"), []),
        (put("/", "b", [1]), []),
        (put("/", "c", {"d": 5}), ["dropped-keys"]),
        (put("/", "c", {"e": 5}), ["dropped-keys", "lost-content"]),
        (put("/", "c", 5), ["dropped-keys", "lost-content"]),
    ],
)
def test_keys_and_comments_that_go_unasked_are_warned_of(format, text, operation, said):
    assert sorted(set(warned(text, operation, format=format))) == said


@pytest.mark.parametrize("format", ["yaml", "json-data"])
@pytest.mark.parametrize(
    ("operation", "count"),
    [
        (op("remove-attribute", "/db", key="host"), 1),
        (op("remove", "/db"), 3),
        (put("/", "db", {"host": "b"}), 1),
        (replace('"host": "a", ', ""), 1),
        (replace("host", "name"), 0),
    ],
)
def test_a_key_that_vanishes_is_a_removal(format, operation, count):
    document = barkup.loads('{"k": 1, "db": {"host": "a", "port": 1}}', format=format)
    assert kit.applied(document, [operation], barkup.Policy(max_removals=count)).ok
    if count:
        refused = kit.applied(document, [operation], barkup.Policy(max_removals=count - 1))
        assert refused.issues[0].reason == "too-many-removals"


@pytest.mark.parametrize("operation", [put("d", "host", "b"), replace("host: a", "host: b")])
def test_an_alias_cannot_carry_a_change_out_of_the_allowed_part(operation):
    text = "dev: &d\n  host: a\nprod:\n  <<: *d\n"
    assert replied(text, operation, within="d") == "outside-scope"
    assert replied(text, operation) == text.replace(": a", ": b")


@pytest.mark.parametrize(
    ("format", "text", "old", "new", "reason"),
    [
        ("json-data", '{"a": 1, "b": 2}', ' "b": 2', "", "syntax-error"),
        ("json-data", '{"a": 1}', "1", "1 /* one */", "syntax-error"),
        ("json-data", '{"a": 1 /* one */}', "1", "1,", "syntax-error"),
        ("json-data", '{"a": 1, "b": 2}', '"b"', '"a"', "syntax-error"),
        ("json-data", '{"a": {"$ref": "#/b"}, "b": {}}', '"b":', '"c":', "broken-link"),
        ("yaml", "a: &x 1\nb: *x\n", "&x ", "", "syntax-error"),
        ("yaml", "a: 1\n", "a: 1", "a: {{ port }}", "syntax-error"),
    ],
)
def test_what_was_sound_stays_sound_under_replace(format, text, old, new, reason):
    assert replied(text, replace(old, new), format=format) == reason


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("title: Release notes\n", "Release notes", "Release #4 notes"),
        ("title: Fix # why\r\nb: 1\r\n", "Fix", "Fix #12"),
        ("color: red\nb: 1\n", "red", "#ff0000"),
        ("a:\n  color: red\n", "red", "#ff0000"),
        ("tags:\n  - news\n", "  - news", "  - news\n  - #general"),
        ("tags:\n  - Join us\n", "Join us", "Join #general"),
        ("a: 1 #old\n", "a: 1 #old", "a: 1 #old\nb: Room #2"),
    ],
)
def test_a_reply_may_not_lose_the_end_of_a_value_to_a_comment(text, old, new):
    assert replied(text, replace(old, new)) == "became-comment"
    assert replied(text, replace(old, new) | {"drops": True}) == text.replace(old, new)
    assert warned(text, replace(old, new)) == ["became-comment"]


@pytest.mark.parametrize(
    ("fence", "old", "new", "is_refused"),
    [
        ("---", "title: Fix", "title: Fix #12", True),
        ("---", "title: Fix", 'title: "Fix #12"', False),
        ("---", "title: Fix #12", "title: Mend #12", False),
        ("+++", 'title = "Fix"', 'title = "Fix" #12', False),
    ],
)
def test_nor_may_it_in_front_matter(fence, old, new, is_refused):
    text = f"{fence}\n{old}\n{fence}\n\nWords.\n"
    expected = "became-comment" if is_refused else text.replace(old, new)
    assert replied(text, replace(old, new), format="markdown") == expected


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("a: 1\n", "1", "2 # was #1"),
        ("a: x\n", "x", '"Fix #12"'),
        ("a: x\n", "x", '"x" #why'),
        ("a: x\n", "x", "/page#top"),
        ("a: 1\nb: 2\n", "a: 1", "#a: 1"),
        ("a: 1\nb: 2\n", "b: 2", "#b: 2"),
        ("a:\n  b: 1\n  c: 2\n", "b: 1", "#b: 1"),
        ("a: 1 #old\n", "1 #old", "2 #new"),
        ("a: |\n  Fix\n", "Fix", "Fix #12"),
    ],
)
def test_other_hash_signs_are_written_as_they_are(text, old, new):
    assert replied(text, replace(old, new)) == text.replace(old, new)


def test_json_that_has_comments_and_trailing_commas_may_have_more():
    text, new = '{"a": 1, /* one */}', '{"a": [1,], /* one */ /* two */}'
    assert replied(text, replace(text, new), format="json-data") == new


@pytest.mark.parametrize(
    ("text", "operation", "reason", "new"),
    [
        ("a: 1\n# why\nb: 2\n", op("remove-attribute", "/", key="b"), "lost-content", "a: 1\n"),
        ("a: {b: 1, c: 2}\n", put("/", "a", {"b": 3}), "dropped-keys", "a: {b: 3}\n"),
        ("a: !Ref b\n", put("/", "a", "c"), "lost-content", "a: c\n"),
        ("a: 80\n", put("/", "a", "80"), "became-string", 'a: "80"\n'),
    ],
)
def test_a_reply_must_confirm_a_loss_on_the_operation_that_causes_it(text, operation, reason, new):
    text, new, other = f"z: 0\n{text}", f"z: 1\n{new}", put("/", "z", 1)
    assert replied(text, operation, other | {"drops": True}) == reason
    assert replied(text, operation | {"drops": True}, other) == new


@pytest.mark.parametrize(
    ("format", "text"),
    [("yaml", "a:\n# one\n- 1\n# two\n- 2\n"), ("json-data", '{"a": [\n// one\n1,\n// two\n2]}')],
)
def test_each_removal_confirms_only_its_own_comment(format, text):
    first, second = op("remove", "/a/0"), op("remove", "/a/1")
    sure = {"drops": True}
    assert replied(text, first | sure, second, format=format) == "lost-content"
    assert replied(text, first, second | sure, format=format) == "lost-content"
    assert yaml.safe_load(replied(text, first | sure, second | sure, format=format)) == {"a": []}
