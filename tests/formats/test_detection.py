"""Telling a file's format by its content and its name."""

import json

import pytest

import barkup

README = '<p align="center">Logo</p>\n\n# Tool\n\n```sh\nmake && test\n```\n'
TREE = '{"type": "page", "id": "p", "children": [{"type": "text", "id": "t"}]}'


def told(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return barkup.load(tmp_path / name).format.name


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.HTML", "<b>bold</b>", "html"),
        ("a.html", "Dear <b>you</b>", "html"),
        ("a.html", "{% extends 'base.html' %}", "html"),
        ("a.html", '{{ partial "head.html" . }}\n<p>a</p>', "html"),
        ("a.php", "<?php\nrequire 'a.php';\n?>\n<p>a</p>", "html"),
        ("a.html.j2", "[[ title ]]", "html"),
        ("a", "{% block body %}<p>a</p>{% endblock %}", "html"),
        ("a.mdx", "<Tabs>\n\nRun `a && b`.\n\n</Tabs>\n", "markdown"),
        ("a.mdx", "{/* A note. */}\n\nWords.\n", "markdown"),
        ("a.Rmd", "---\ntitle: A\n---\n", "markdown"),
        ("a.qmd", "Words.\n", "markdown"),
        ("a.py", "# Title\n\nprint('[a](b)')\n", "text"),
        ("a.txt", "Name: Bo\nAge: 3\n", "text"),
        ("a.txt", "{draft} Buy flour.", "text"),
        ("a.txt", "<<< Buy flour.", "text"),
        ("a.toml", '["a b"]\nc = 1\n', "toml"),
        ("a.yaml", "{{- if .Values.a }}\nb: 1\n{{- end }}\n", "text"),
        ("a.yaml", "name: {{ .Release.Name }}\n", "text"),
        ("a.yaml", 'name: "{{ include "a.name" . }}"\n', "text"),
        ("a.yaml", "{% for n in all %}\n- {{ n }}\n{% endfor %}\n", "text"),
        ("a.yaml", 'name: "{{ name }}"\nif: ${{ a }}\nb: |\n  {{ c }}\n', "yaml"),
        ("a.yaml.j2", "name: a\n", "text"),
        ("a.md.j2", "Words.\n", "markdown"),
        ("_helpers.tpl", '{{- define "a" }}{{ .Chart.Name }}{{- end }}', "text"),
        ("a.txt", "", "text"),
        ("a.mdc", "Words.\n", "markdown"),
        ("a.xml", "<p>a</p>", "xml"),
        ("a.xml", "<!DOCTYPE html><html><p>a</html>", "html"),
        ("a.xhtml", '<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml"/>', "xml"),
        ("a.html", '<?xml version="1.0"?><a/>', "xml"),
        ("README.MD", README, "markdown"),
        ("a.md", "[![badge](a.svg)](b)\n", "markdown"),
        ("a.md", "- a\n- b\n", "markdown"),
        ("a.yml", "- a\n- b\n", "yaml"),
        ("a.yaml", "{a: 1}", "yaml"),
        ("a.yaml", "<<: {a: 1}\n", "yaml"),
        ("a.yaml", TREE, "json"),
        ("a.json", "<a/>", "xml"),
        ("a.json", '"words"', "json-data"),
        ("a.yml", "<a/>", "xml"),
        ("a.xml", "<p>a<br>b</p>", "html"),
        ("a", TREE.replace("{", '{"meta": {"rev": 2}, ', 1), "json"),
        ("a.bak", "<a/>", "xml"),
        ("a", "<notes>\n\n# one\n</notes>", "xml"),
        ("a", "<div><pre>\n\n# comment\n</pre></div>", "html"),
        ("a", "# Title\n\nSome words.\n", "markdown"),
        ("a", "# stack\n\nservices:\n  web:\n    image: a\n", "yaml"),
        ("a", "// settings\n{}", "json-data"),
        ("a", "[1, 2]", "json-data"),
        ("a", '{"name": "tool", "type": "module", "version": "1.0.0"}', "json-data"),
        ("a", '{"type": "Card", "id": "c", "props": {"label": "Stop"}}', "json-data"),
        ("a", '{"type": "page", "id": "p", "attributes": {"a": 1}, "meta": {"rev": 2}}', "json"),
        ("a", '{"type": "page"}', "json"),
    ],
)
def test_the_content_tells_and_else_the_extension(tmp_path, name, text, format):
    assert told(tmp_path, name, text) == format


@pytest.mark.parametrize("text", [README, "- a\n- b\n", "# Title\n\nNote: this\n"])
def test_what_could_be_two_formats_is_not_guessed(text):
    with pytest.raises(barkup.DocumentError, match="--format") as caught:
        barkup.loads(text)
    assert caught.value.issues[0].reason == "ambiguous-format"


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.md", b"PK\x03\x04....xl/workbook.xml", "an Excel file"),
        ("a.txt", b"\x89PNG\r\n", "a PNG image"),
        ("a.toml", b"a = 1\n" * 1000 + b"\0", "a binary file"),
        ("a.json", '{"type": "page", "id": "p", "children": [{"id": "t"}]}', 'needs a "type"'),
    ],
)
def test_a_name_does_not_make_another_kind_ours(tmp_path, name, text, said):
    with pytest.raises(barkup.DocumentError, match=said):
        told(tmp_path, name, text)


@pytest.mark.parametrize("text", [TREE, '{"a": [1]}', '{"type": "doc", "content": []}', "[1]"])
def test_a_dict_is_told_as_its_text_is(text):
    document = barkup.Document.from_dict(json.loads(text))
    assert document.format is barkup.loads(text).format


def test_the_name_json_opens_any_json():
    assert barkup.loads('{"a": 1}', format="json").root.attributes == {"a": 1}


def test_a_well_formed_fragment_in_an_html_file_has_its_guard(tmp_path):
    (tmp_path / "a.html").write_text('<a href="/">home</a>')
    document = barkup.load(tmp_path / "a.html")
    patch = [{"op": "set-attribute", "id": list(document)[-1].id, "key": "onclick", "value": "f()"}]
    assert document.apply(patch).issues[0].code == "policy-violation"


@pytest.mark.parametrize("slip", [lambda text: text[:-1] + "," + text[-1], "// Notes\n{}".format])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (TREE, "tree JSON"),
        ('{"type": "doc", "content": [{"type": "paragraph"}]}', "prosemirror"),
        ('[{"type": "paragraph", "children": [{"text": "a"}]}]', "slate"),
    ],
)
def test_a_comment_or_comma_does_not_turn_a_document_into_plain_data(tmp_path, slip, text, meant):
    with pytest.raises(barkup.DocumentError, match=f"looks like {meant}, which allows no comments"):
        told(tmp_path, "a.json", slip(text))
    assert told(tmp_path, "a.jsonc", slip(text)) == "json-data"
    assert told(tmp_path, "a.json", slip('{"type": "module"}')) == "json-data"
