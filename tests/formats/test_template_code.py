"""A reply may edit a template's prose and placeholders, but adds and changes none of its code."""

import json

import pytest

import barkup
from barkup.formats.broken import read_to_edit
from barkup.formats.registry import read_named

TRUSTING = barkup.Policy(allow_scripts=True)
PAGE = '<div id="a">\n<p id="b">Hello</p>\n</div>\n'
COMPONENT = f"<template>\n{PAGE}</template>\n"


def reply(name, text, operation, policy=None):
    """Give the file after a reply, or the reason for its refusal."""
    document = read_named(text, name, None, None)
    result = barkup.apply_reply(document, json.dumps([operation]), policy=policy)
    return barkup.dumps(result.document) if result.ok else result.issues[0].reason


def quoted(old, new):
    return {"op": "replace", "old": old, "new": new}


def assert_needs_leave(name, text, old, new):
    assert reply(name, text, quoted(old, new)) == "adds-script"
    assert reply(name, text, quoted(old, new), TRUSTING) == text.replace(old, new)


@pytest.mark.parametrize("name", ["a.html", "a.php", "a.vue", ""])
@pytest.mark.parametrize(
    "code",
    [
        "<?php system($c); ?>",
        "<?PHP system($c); ?>",
        "<? system($c); ?>",
        "<?php echo 'Hi'; ?>",
        "<?php include 'a.php' ?>",
        "<?= `ls` ?>",
        "<?= $_GET['q'] ?>",
        "<?= $a; unlink($b) ?>",
        "<?= $user->delete() ?>",
        "<?= e(system($c)) ?>",
        "<% go() %>",
        '<%= system "ls" %>',
        "<%= User.delete_all %>",
        "{{ go() }}",
        "{{ go (1) }}",
        "{{ go?.() }}",
        "{{ go`1` }}",
        "{{ go&#40;) }}",
        "{{ a['b']() }}",
        "{{ 1 | go(2) }}",
        "{{ t(go()) }}",
        "{{ admin = true }}",
        "{{ t($el.innerHTML = a) }}",
        "{{ /'/ + go() + /'/ }}",
        "{{ ''.__class__ }}",
        "{# {{ go() }} #}",
        "{% if go() %}a{% endif %}",
        "{!! system($c) !!}",
    ],
)
def test_code_is_added_only_with_leave(name, code):
    assert_needs_leave(name, COMPONENT if name == "a.vue" else PAGE, "Hello", f"Hello {code}")


@pytest.mark.parametrize("name", ["a.html", "a.php", "a.vue"])
@pytest.mark.parametrize(
    "words",
    [
        "Call us (it's free), if 1 + 1 = 2.",
        "&lt;?php go() ?&gt;",
        "<?= $user->name ?>",
        "<?php echo $row['first name']; ?>",
        "<?= htmlspecialchars($title, ENT_QUOTES, 'UTF-8') ?>",
        "<%= @user.name %>",
        "<%# a note (for later) %>",
        "{{ user.name }} and {{ items[0].price * (1 + tax) }}",
        "{{ n >= 2 ? 'items (many)' : \"it's one\" }}",
        "{{ $t('cart.title', { n: 2 }) }}",
        "{{ price | round(2) | default('none') }}",
        "{{ url_for('static', filename='a/b.css') }}",
        "{{ '/a?b=1' | relative_url }}",
        "{{ Customer's name }}",
        "{{{ body }}}",
        '{{> card title="Hi" }}',
        "{{#if (eq a b)}}a{{/if}}",
        "{{ if and (eq .A 1) (not .B) }}a{{ end }}",
        "{{!-- a note (for later) --}}",
        "{% if a and (b or c == 1) %}a{% endif %}",
        "{% for k, v in a.items() %}{% set n = 1 %}{% endfor %}",
    ],
)
def test_prose_and_placeholders_are_added_freely(name, words):
    text = COMPONENT if name == "a.vue" else PAGE
    assert reply(name, text, quoted("Hello", words)) == text.replace("Hello", words)


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.php", "<?php system('ls') ?><p>a</p>", "ls", "rm a"),
        ("a.php", "<?php system(\"echo 'Hi'\") ?><p>a</p>", "Hi", "Bye"),
        ("a.php", "<?php echo '?>'; one() ?><p>a</p>", "one", "two"),
        ("a.php", '<?php echo "Hi" ?><p>a</p>', "Hi", "{$go()}"),
        ("a.php", "<p>a</p>\n<?php one();\n", "one", "two"),
        ("a.php", "<p>Hi</p>", "Hi", "<?go()?>"),
        ("a.blade.php", "<p>Hi</p>", "Hi", "@php go(); @endphp"),
        ("a.erb", '<p><%= "<b>" + name + "</b>" %></p>', "name", "`ls`"),
        ("a.j2", "<p>{{ one(a) }}</p>", "one", "two"),
        ("a.j2", "<p>{{ a|attr('one') }}</p>", "one", "__class__"),
        ("a.j2", "<p>{{ one() ~ 'a' }}</p>", "'a'", "'}}' ~ two() ~ '{{'"),
        ("a.j2", "<p>{{ a }}</p>", " a ", ' "}}" ~ go() ~ "{{" '),
        ("a.j2", '<a href="{{ url }}">a</a>', "url", "'javascript:x'"),
        ("a.astro", "---\nconst a = 1\n---\n<p>{a}</p>\n", "1", "go()"),
        ("a.astro", "<p>{a}</p>\n", "{a}", "{go()}"),
        ("a.vue", '<template><a :href="one">a</a></template>', "one", "two"),
        ("a.svg", '<svg xmlns="http://www.w3.org/2000/svg">Hi</svg>', "Hi", "<?php go() ?>"),
        ("a.xml", "<feed><entry/></feed>", "<feed>", "<?php go() ?><feed>"),
        ("", COMPONENT, "Hello", "{{ go() }}"),
        ("a.md", "Hi there.\n", "Hi", "Hi <?php go() ?>"),
        ("a.md", "Hi\n", "Hi", "Hi\n\n<?php\ngo();\n?>"),
        ("a.md", "Hi\n", "Hi", '<a :href="url">Hi</a>'),
    ],
)
def test_code_changes_only_with_leave(name, text, old, new):
    assert_needs_leave(name, text, old, new)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.php", "<?php go(); // it's first ?>\n<p>Hello</p>\n<?php stop('now') ?>"),
        ("a.php", "<?php go(); echo '<p>Dear ' . $name . ', Hello</p>'; ?>"),
        ("a.php", "<?php // it's a greeting\necho 'Hello'; ?>"),
        ("a.php", "<p><?php _e('Hello', 'theme'); ?></p>"),
        ("a.erb", '<% if a %><%= link_to "Hello", root_path %><% end %>'),
        ("a.j2", '<p>{{ button("Hello") }}</p>'),
        ("a.vue", '<template><p v-if="a" @click="go()">Hello {{ name() }}</p></template>'),
        ("a.vue", "<template><p :title=\"a ? 'Hello' : b\">a</p></template>"),
        ("a.xml", "<book><programlisting><![CDATA[<?php Hello() ?>]]></programlisting></book>"),
        ("a.xml", "<book><literal>{{ Hello() }}</literal></book>"),
        ("a.md", "```php\n<?php Hello() ?>\n```\n"),
    ],
)
def test_the_words_among_code_may_change(name, text):
    assert reply(name, text, quoted("Hello", "Welcome")) == text.replace("Hello", "Welcome")


@pytest.mark.parametrize("name", ["a.html", "a.vue"])
@pytest.mark.parametrize(
    "key",
    [
        *("v-on:click", "@click", ":href", "v-bind:href", "v-bind", "v-html", "v-if", "v-for"),
        *("#item", ".innerHTML", "x-init", "x-data", "ng-click", "(click)", "[href]", "*ngIf"),
    ],
)
def test_a_directive_is_added_only_with_leave(name, key):
    text = COMPONENT if name == "a.vue" else PAGE
    assert_needs_leave(name, text, "<p", f'<p {key}="a"')
    by_id = {"op": "set-attribute", "id": "b", "key": key, "value": "a"}
    assert reply(name, text, by_id) == "adds-script"


@pytest.mark.parametrize("attribute", ["v-else", "#footer", 'x-apple-data-detectors="true"'])
def test_an_attribute_that_runs_nothing_is_added_freely(attribute):
    expected = COMPONENT.replace("<p", f"<p {attribute}")
    assert reply("a.vue", COMPONENT, quoted("<p", f"<p {attribute}")) == expected


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "set-text", "id": "b", "text": "{{ go() }}"},
        {"op": "set-attribute", "id": "b", "key": "title", "value": "{{ go() }}"},
        {"op": "insert", "after": "b", "content": "<p>{{ go() }}</p>"},
        {"op": "set-text", "id": "c", "text": "<?PHP go() ?>"},
    ],
)
def test_an_operation_by_id_adds_no_code(operation):
    assert reply("a.html", f'{PAGE}<style id="c"></style>', operation) == "adds-script"


def test_code_may_move_and_go():
    first, second = '<p id="a" :class="c"><?php go() ?>{{ go() }}</p>', '<p id="b">Hi</p>'
    assert reply("a.php", first + second, {"op": "move", "id": "a", "after": "b"}) == second + first
    assert reply("a.php", first + second, {"op": "remove", "id": "a"}) == second


def test_mending_a_broken_file_brings_no_php():
    document = read_to_edit("<feed><entry></feed>", "a.xml", None, None)
    assert document.apply([quoted("<entry>", "<entry/>")]).ok
    result = document.apply([quoted("<entry>", "<entry/><?php go() ?>")])
    assert [issue.reason for issue in result.issues] == ["not-checked"]
