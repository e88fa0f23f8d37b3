"""The files that take only `replace`: plain text, templates, TOML and broken files."""

import json

import pytest

import barkup
from barkup.document.nodes import text_of
from barkup.formats.broken import read_to_edit, undone

PROJECT = '''# Ours.
top = 1

[project]
name = "kiln"  # short
about = """
[not.a.table]
a = "b\\""""
needs = [
  "clay",  # ] and "
  { glaze = 'a#b' },
]

[[tool."a]b"]]
day = 2024-01-02
'''
CHART = "kind: Pod\n{{- if .Values.x }}\nx: 1\n{{- end }}\n"


def replace(old, new):
    return {"op": "replace", "old": old, "new": new}


def opened(name, text, grammar=None):
    return read_to_edit(text.encode() if isinstance(text, str) else text, name, grammar, None)


def reasons(document, *patch, **policy):
    return [each.reason for each in document.apply(patch, policy=barkup.Policy(**policy)).issues]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.txt", "\n  Buy flour & <salt>.\n\n\nThen bake.  ", "flour", "rye\n\nand oats"),
        ("a.yaml", CHART, "x: 1", "x: 1\ny: {{ .Values.y }}"),
        ("a.toml", PROJECT, "top = 1", "top = 1\nlow = 2"),
    ],
)
def test_an_edit_gives_the_spliced_bytes_and_is_undone(name, text, old, new, line_end, codec):
    def saved(text):
        return text.replace("\n", line_end).encode(codec)

    result = barkup.apply_reply(opened(name, saved(text)), json.dumps([replace(old, new)]))
    assert barkup.dump_bytes(result.document) == saved(text.replace(old, new))
    again = opened(name, barkup.dump_bytes(result.document))
    assert barkup.dump_bytes(again.apply(result.inverse).document) == saved(text)


def test_the_nodes_of_toml_are_its_tables_and_entries():
    document = opened("a.toml", PROJECT)
    assert [(node.type, node.name) for node in document if node.name] == [
        ("entry", "top"),
        ("table", "project"),
        *(("entry", key) for key in ("name", "about", "needs")),
        ("table", 'tool."a]b"'),
        ("entry", "day"),
    ]
    spans = document.format.spans(document)
    assert all(PROJECT[slice(*spans[node.id])] == text_of(node) for node in document)


def test_text_without_blank_lines_is_still_cut_into_parts():
    assert len(opened("a.log", "A line.\n" * 100)) == 1 + 3


@pytest.mark.parametrize("name", ["a.txt", "a.toml"])
def test_any_other_operation_is_refused_with_a_hint(name):
    document = opened(name, "a = 1\n")
    (issue,) = document.apply([{"op": "remove", "id": list(document)[-1].id}]).issues
    assert "replace" in issue.hint


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"kiln"', "kiln", ["syntax-error"]),
        ("top = 1", "top = 1\ntop = 2", ["syntax-error"]),
        ("# short", "\n[other]", ["beyond-quote"]),
        ("[project]\n", "", ["beyond-quote"]),
        ("top = 1", "[new]\ntop = 1", []),
        ("[project]", "[package]", []),
        ("[[tool", "[new]\na = 1\n\n[[tool", []),
    ],
)
def test_toml_stays_toml_and_its_keys_keep_their_table(old, new, said):
    assert reasons(opened("a.toml", PROJECT), replace(old, new)) == said


def test_toml_takes_a_json_schema_and_the_guards():
    rules = {"project": {"properties": {"name": {"type": "string"}}}}
    document = opened("a.toml", PROJECT, barkup.Grammar.from_dict({"properties": rules}))
    assert reasons(document, replace('"kiln"', "7")) == ["wrong-type"]
    assert reasons(document, replace("kiln", "oven"), max_removals=0) == []
    assert reasons(document, replace('"clay",', ""), max_removals=0) == ["too-many-removals"]
    project = next(node.id for node in document if node.name == "project")
    assert reasons(document, replace("kiln", "oven"), locked=project) == ["locked-node"]


def test_what_cannot_be_enforced_refuses_the_edit():
    edit, schema = replace("Pod", "Job"), barkup.Grammar.from_dict({"type": "object"})
    assert reasons(opened("a.yaml", CHART), edit, max_removals=5) == ["not-checked"]
    assert reasons(opened("a.yaml", CHART, schema), edit, tolerate_existing=True) == ["not-checked"]


def test_a_stale_edit_merges_unless_its_words_have_changed():
    base, edit = opened("a.txt", "Open at nine.\n\nNo dogs.\n"), [replace("nine", "ten")]
    merged = opened("a.txt", "Open at nine.\n\nNo cats.\n").apply(edit, base=base)
    assert barkup.dumps(merged.document) == "Open at ten.\n\nNo cats.\n"
    assert not opened("a.txt", "Open at six.\n\nNo dogs.\n").apply(edit, base=base).ok


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.json", '{"a": 1 "b": "x"}', "1 ", "1, "),
        ("a.yml", "a: 1\n b: x\nif: ${{ c }}\n", " b", "b"),
        ("a.yml", "a: *b\nc: x\n", "*b", "1"),
        ("a.xml", '<?xml version="1.0"?>\n<r><a>x</r>', "</r>", "</a></r>"),
        ("a.toml", 'a = b\nc = "x"\n', "= b", '= "b"'),
    ],
)
def test_a_broken_file_takes_only_an_edit_that_mends_it(tmp_path, name, text, old, new):
    (tmp_path / name).write_text(text)
    with pytest.raises(barkup.DocumentError):
        barkup.load(tmp_path / name)
    document = opened(name, text)
    idle = replace("x", "y") | {"occurrence": text.count("x")}
    assert reasons(document, idle) == ["syntax-error"]
    result = document.apply([replace(old, new)])
    mended = opened(name, barkup.dumps(result.document))
    assert barkup.dumps(mended) == text.replace(old, new) and mended.format.name != "text"
    for each in (result.document, mended):
        assert barkup.dumps(undone(each, result.inverse).document) == text


def test_a_mended_file_is_held_to_json_the_grammar_and_the_script_guard():
    text, schema = '{"a": 1 "b": 2}', barkup.Grammar.from_dict({"required": ["a"]})
    assert reasons(opened("a.json", text), replace('1 "b": 2', "1,")) == ["syntax-error"]
    assert reasons(opened("a.json", text, schema), replace('"a": 1 ', "")) == ["missing-attribute"]
    picture = opened("a.svg", '<svg xmlns="http://www.w3.org/2000/svg"><g></svg>')
    assert reasons(picture, replace("<g>", "<g/>")) == []
    assert reasons(picture, replace("<g>", '<g onload="go()"/>')) == ["not-checked"]


def test_the_result_says_that_plain_text_was_not_checked():
    assert "not checked" in opened("a.txt", "a").apply([replace("a", "b")]).notes[0]
    assert not opened("a.toml", "a = 1").apply([replace("1", "2")]).notes


@pytest.mark.parametrize("name", ["a.txt", "a.toml"])
def test_a_diff_is_written_in_quotes(name):
    old, new = PROJECT, PROJECT.replace("# short", "\n[other]") + "z = 1\n"
    patch = barkup.diff(opened(name, old), opened(name, new))
    assert barkup.dumps(opened(name, old).apply(patch).document) == new


@pytest.mark.parametrize(
    ("old", "new", "reasons"),
    [
        ("{{- end }}\n", "", ["foreign-syntax"]),
        ("a: 1\n", "{{- if .b }}\na: 1\n", ["foreign-syntax"]),
        ("a: 1\n", "{{- with .b }}\na: {{ . }}\n{{- end }}\n", []),
    ],
)
def test_a_template_keeps_both_ends_of_its_blocks(old, new, reasons):
    document = barkup.loads("{{- if .Values.a }}\na: 1\n{{- end }}\n", format="text")
    result = document.apply([{"op": "replace", "old": old, "new": new}])
    assert [issue.reason for issue in result.issues] == reasons


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_paragraphs_are_cut_alike_with_any_line_end(newline):
    document = barkup.loads("One\n  two.\n \nThree.\n".replace("\n", newline), format="text")
    paragraphs = [node.children[0].text for node in document if node.type == "paragraph"]
    assert paragraphs == [f"One{newline}  two.", "Three."]
