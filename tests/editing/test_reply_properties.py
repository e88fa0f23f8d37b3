import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from barkup.editing.reply import read_reply

MARKS = [
    *"[]{}\"',:\\\n #",
    *("```", "```json\n", "~~~", "<think>", "</think>", "//", "/*", "*/", "...", "NEED-INFO: "),
    *('"op"', '{"op":"remove","id":"q"}', "[{'op':'remove','id':'q'}]", '{"patch":', "[]", "None"),
]
noise = st.lists(st.sampled_from(MARKS) | st.text(max_size=3), max_size=12).map("".join)
# These characters are written as escapes that the reader refuses on purpose.
strings = noise.filter(lambda text: not re.search("[\f\b]|[\t\r\n][a-z{^_]", text))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=4,
)
operations = st.fixed_dictionaries(
    {"op": st.just("set-attribute"), "id": strings, "key": st.just("k"), "value": strings | values}
)
patches = st.lists(operations, min_size=1, max_size=3)
spellings = st.sampled_from(
    [
        json.dumps,
        repr,
        lambda patch: json.dumps(patch, indent=2, ensure_ascii=False),
        lambda patch: json.dumps({"operations": patch}),
        lambda patch: json.dumps({"name": "edit", "arguments": json.dumps({"patch": patch})}),
        lambda patch: json.dumps(json.dumps(patch)),
    ]
)
surroundings = st.sampled_from(
    [
        ("", ""),
        ("It's [done], {really}:\n```json\n", "\n```\nSee [1]."),
        ('<think>[{"op":"remove","id":"draft"}]</think>', ""),
        ("Hm, {'op': no.\n</think>\n~~~\r\n", "\r\n~~~"),
    ]
)


@settings(max_examples=400)
@given(noise, st.booleans())
def test_any_text_gives_operations_or_issues(text, strict):
    reading = read_reply(text, strict=strict)
    assert (reading.operations is None) == bool(reading.issues)


@settings(max_examples=200)
@given(patches, spellings, surroundings)
def test_wrapping_never_changes_a_value(patch, spell, around):
    reading = read_reply(spell(patch).join(around))
    assert json.dumps(reading.operations) == json.dumps(patch)


@given(patches)
def test_json_lines_never_change_a_value(patch):
    reading = read_reply("\n".join(map(json.dumps, patch)))
    assert json.dumps(reading.operations) == json.dumps(patch)


@given(patches, spellings, surroundings)
def test_every_proper_prefix_of_a_patch_is_refused(patch, spell, around):
    text = spell(patch)
    for length in range(len(text)):
        assert read_reply(around[0] + text[:length]).operations is None, text[:length]


@given(patches, patches, spellings)
def test_two_patches_are_taken_only_if_they_are_the_same(first, second, spell):
    reading = read_reply(f"{json.dumps(first)}\nOr:\n```\n{spell(second)}\n```")
    same = json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)
    assert reading.operations == (first if same else None)


@given(st.integers(2, 4), st.sampled_from([None, 2]))
def test_no_lost_character_yields_part_of_a_patch(count, indent):
    patch = [{"op": "insert", "node": {"children": [{"id": f"n{n}"}]}} for n in range(count)]
    text = json.dumps(patch, indent=indent)
    for index in range(len(text)):
        found = read_reply(text[:index] + text[index + 1 :]).operations
        assert found is None or len(found) == count
