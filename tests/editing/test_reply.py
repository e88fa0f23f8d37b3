import json

import pytest

from barkup import Reply, limits
from barkup.editing.reply import read_reply
from barkup.text.jsontext import write_json

ONE = '{"op":"remove","id":"x"}'
TWO = '{"op":"remove","id":"y"}'
PATCH = f"[{ONE},{TWO}]"
OTHER = '[{"op":"remove","id":"z"}]'
PYTHON = "[{'op':'remove','id':'z'}]"
QUOTED = json.dumps(PATCH)
CALL = f'{{"id":"c1","type":"function","function":{{"name":"edit","arguments":{QUOTED}}}}}'


def setting(source):
    return f'[{{"op":"set-attribute","id":"x","key":"k","value":{source}}}]'


def refusal(text, **options):
    reading = read_reply(text, **options)
    assert reading.operations is None
    [issue] = reading.issues
    assert issue.code == "invalid-patch"
    return issue


def read(*operations):
    return read_reply(json.dumps(operations)).operations


WRAPPED = [
    f"```json\n{PATCH}\n```",
    f"~~~~ JSON5\n{PATCH}\n~~~~",
    f"```{PATCH}```",
    f"Here: ```json {PATCH} ``` and done.",
    f"```json\n{PATCH}\n```Done.",
    f"````md\n```json\n{PATCH}\n```\n````",
    f"1. The patch:\n   ```js\n   const patch = {PATCH};\n   ```",
    f"In a ```json fence, as you asked:\n```json\n{PATCH}\n```",
    f"```html\n<p id='x'>{{{{ name }}}}</p>\n```\nbecomes\n```\n{PATCH}\n```",
    f"```css\np {{ color: red; }}\n```\n{PATCH}",
    f"```json\n{PATCH}\n",
    f"{PATCH}\n```",
    f"\ufeff```json\r\n{PATCH}\r\n```\r\n",
    f"`{PATCH}`",
    f"<patch>{PATCH}</patch>",
    f"It's in [the docs](http://e.test/a_[1]) [1], {{see}} [[here]]: {PATCH} That's [all].",
    f"Levels in [0, 1) stay, :-[ and {{ opens.\n{PATCH}\nThen }} closes (0, 1] :]",
    f"['tis done] Mind the '{{' and the \"]\" marks: {PATCH}",
    f"- [ ] check\n- [x] children: []\n{PATCH}",
    f'With "op": "remove" on ["x", "y"] and {{"id": "x"}}:\n{PATCH}',
    f'{PATCH}\nThat leaves:\n```json\n{{"type":"page","id":"r","children":[{{"id":"z"}}]}}\n```',
    f"{PATCH}\nAgain:\n```\n{json.dumps(json.loads(PATCH), indent=1, sort_keys=True)}\n```",
    f"<think>{OTHER}</think>{PATCH}",
    f'<Thinking mode="deep">[{{"op": ... don\'t</THINKING>\n{PATCH}',
    f"<reasoning><thought>a</thought>{OTHER}</reasoning>{PATCH}",
    f"<think>{setting(json.dumps('</think>' + PYTHON))}</think>{PATCH}",
    f'<think>[{{"op":"remove","id":"z</think>\n{PATCH}',
    f"[THINK]{OTHER}[/THINK]{PATCH}",
    f"<|channel|>analysis<|message|>{OTHER}<|end|><|channel|>final<|message|>{PATCH}",
    f"Perhaps\n```json\n{OTHER}\nno.</think>{PATCH}",
    f'Perhaps [{{"op": no.\n</think>\n{PATCH}',
    f"{PATCH}<reflection>or {OTHER}</reflection>",
    f"I dropped the `<think>` and the <analysis> element.\n{PATCH}",
    *(f'{{"{key}":{PATCH}}}' for key in ("patch", "ops", "edits", "anchoredPatch", "whatever")),
    f'{{"why":"see [1","changes":["two removed"],"edits":[],"result":{{"operations":{PATCH}}}}}',
    QUOTED,
    json.dumps({"content": f"Sure:\n```json\n{PATCH}\n```"}),
    f"[{PATCH}]",
    f'<tool_call>{{"name":"edit","arguments":{{"operations":{PATCH}}}}}</tool_call>',
    f"[TOOL_CALLS][{CALL}]",
    f'{{"choices":[{{"message":{{"content":null,"tool_calls":[{CALL}]}}}}]}}',
    f'[{{"thinking":{json.dumps(OTHER)}}},{{"type":"tool_use","id":"t","input":{{"ops":{PATCH}}}}}]',
    f"{ONE}\n{TWO}",
    f"The patch: {ONE}, {TWO}",
    f"```jsonl\r\n{ONE}\r\n// and its twin\r\n{TWO}\r\n```",
    PATCH.replace('"', "'"),
    '[{op: "remove", id: "x",}, {op: "remove", id: "y"},]',
    f"[ // first\n{ONE}, /* it's [second] */ {TWO} # done\n]",
]


@pytest.mark.parametrize("text", WRAPPED)
def test_finds_the_patch_and_says_how(text):
    reading = read_reply(text)
    assert reading.issues == ()
    assert reading.operations == json.loads(PATCH)
    assert reading.notes


REFUSED = {
    "cut-off": [
        f"[{ONE},",
        f'{{"operations":{PATCH}',
        f"{ONE}\n{{",
        f"{ONE},",
        f"```\n{ONE}\n{TWO}\n",
        f'```json\n{OTHER}\n```\nNo:\n```json\n[{{"op":"rem',
        f"```json\n{OTHER}\n```\nNo:\n```json\n",
        f"```json\n{OTHER}\n```\nNo: [",
        f"<think>{PATCH}",
        f"{PATCH}<thinking>or rather",
        f'[{{"op":"set-text","id":"x","text":"</think>\n{PYTHON}',
        json.dumps({"operations": PATCH[:-1]}),
        f"[{ONE} /* next",
    ],
    "several-patches": [
        f"{PATCH}\nor\n{OTHER}",
        f"{ONE}\nor else\n{TWO}",
        f"// {ONE}\n{TWO}",
        f"```\n{ONE}\n```\n```\n{TWO}\n```",
        f"{setting('1')} {setting('true')}",
        f"{PATCH} [{TWO},{ONE}]",
        f'{{"operations":{PATCH},"more":{OTHER}}}',
        f"[{PATCH},{OTHER}]",
        f"{PATCH}\nOr leave it:\n```\n[]\n```",
        f'{PATCH} or [{{"action":"remove","id":"z"}}]',
    ],
    "syntax-error": [
        f"[{ONE} {TWO}]",
        f"[{ONE}, ...]",
        f"[{ONE}, // ... and so on\n]",
        f"{ONE}\n...",
        f"{ONE}\n// same for the others\n{TWO}",
        f"[first, {ONE}]",
        f"[1, {ONE} oops]",
        f"{ONE},{TWO}]",
        f'"id":"w"}}, {ONE}',
        f"{PATCH}]",
        f'{ONE},"key":"k"}}',
        f'{ONE}\n{{"id" "y"}}',
        f"{ONE}\n{{remove y}}",
        f'{{"why": oops, "list": {PATCH}}}',
        f'{{"why": "5" </think> {PYTHON} "}}',
        f'[{{"id":"z" "op":"remove"}}] I mean {PATCH}',
        f"```json\n[{ONE}\n```",
        PATCH.replace('"op"', "“op”"),
        QUOTED[1:-1],
        setting('"a"}] b"'),
        setting('"the "#1" pick"\n'),
        *map(setting, ["NaN", "-Infinity", "01", "1.", "undefined", "9" * 5000, '"\x0c"']),
        *map(setting, [r'"\alpha"', r'"C:\x64"', r'"caf\'e"', r'"\u12"']),
    ],
    "duplicate-key": [setting('{"a":1,"a":1}'), f'{{"ops":{PATCH},"ops":{OTHER}}}'],
    "no-patch": [
        "",
        "I can't [sorry].",
        "Sources: [1]",
        "- [ ] remove it",
        "- op: insert\n  node:\n    children: []",
        "null",
        '{"type":"page","children":[]}',
        '{"content":"No.","tool_calls":[]}',
        f"<think>{PATCH}</think>",
        "NEED-INFO:",
    ],
    "reply-too-large": ["{}" * 100_001],
    "too-deep": ["[" * 5000, setting("[" * 5000 + "]" * 5000)],
}


@pytest.mark.parametrize(
    ("reason", "text"),
    [(reason, text) for reason, texts in REFUSED.items() for text in texts],
    ids=lambda text: text[-60:],
)
def test_refuses(reason, text):
    assert refusal(text).reason == reason


@pytest.mark.parametrize("strict", [False, True])
def test_a_reply_stopped_by_length_is_refused_however_whole_it_looks(strict):
    assert refusal(Reply(PATCH, cut_off=True), strict=strict).reason == "cut-off"


def test_the_size_limit_counts_bytes():
    assert read_reply(PATCH.ljust(limits.REPLY_BYTES)).operations
    assert refusal("é" * (limits.REPLY_BYTES // 2 + 1)).reason == "reply-too-large"


def test_a_syntax_error_is_placed_in_the_whole_reply():
    issue = refusal("Sure:\n```json\n" + setting('"a 9" pan\x1b"') + "\n```")
    assert "line 3, column 57" in issue.message
    assert '"a 9" pan\\u001b' in issue.message
    assert "escape the quote" in issue.hint


def test_an_extra_brace_is_not_blamed_on_a_quote():
    assert "braces" in refusal(f'[{ONE},"key":"k"}}]').hint


@pytest.mark.parametrize(
    "value",
    [
        r"\frac12",
        r"\beta",
        r"2 \times 3",
        r"a\neq b",
        r"\rho",
        r"\text{m}",
        r"$x \to y$",
        r"C:\foo",
    ],
)
def test_latex_is_refused_until_its_backslash_is_doubled(value):
    for text in (setting(f'"{value}"'), json.dumps({"patch": setting(f'"{value}"')})):
        assert refusal(text).reason == "suspect-escape"
    assert read_reply(setting(json.dumps(value))).operations[0]["value"] == value


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (r'"a\nnot\tan\to\ne.g.\r\next\text"', "a\nnot\tan\to\ne.g.\r\next\text"),
        (r'"$5\tan apple, $6"', "$5\tan apple, $6"),
        (r'"\u000c"', "\f"),
        ('"a\r\n\tb"', "a\r\n\tb"),
        ('"// True, ]"', "// True, ]"),
        ('"[1]"', "[1]"),
        (r"""'it\'s "\xe9" \U0001F600 \ud83d\ude00'""", 'it\'s "é" 😀 😀'),
        ("[True, None, {'id': 7, 'a': None}]", [True, None, {"id": 7, "a": None}]),
        ("null", None),
    ],
)
def test_values_are_kept(source, value):
    assert read_reply("So: " + setting(source)).operations[0]["value"] == value


def test_numbers_keep_their_spelling():
    patch = setting("[1.10,1e3,-0,2.0,12345678901234567890123]")
    assert write_json(read_reply(f"So: {patch}").operations) == patch


@pytest.mark.parametrize(
    "text", ["[]", "```\n[ ]\n```", '{"operations":[]}', '{"edits":[]}', "No change is needed: []"]
)
def test_an_empty_patch(text):
    assert read_reply(text).operations == []


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```"])
@pytest.mark.parametrize(
    "operation",
    [
        {"op": "add", "path": "/a", "value": None},
        {"op": "delete", "id": 7, "key": None},
        {"op": "set-name", "id": "x", "name": None},
        {"id": "x"},
        {"op": "move", "id": True, "after": 1.5, "index": 1},
        {"op": ["insert"], "node": None},
        {"op": "insert", "after": "x", "node": {"id": 7, "children": [None], "attributes": [1]}},
        "remove x",
    ],
)
def test_wrong_operations_are_left_for_the_applier(wrap, operation):
    assert read_reply(wrap.format(json.dumps([operation]))).operations == [operation]


def test_a_line_without_op_stays_among_json_lines():
    assert read_reply(f'{{"x":1}}\n{ONE}').operations == [{"x": 1}, json.loads(ONE)]


def test_unused_fields_and_integer_references():
    leaf = {"type": "p", "id": None, "name": None, "attributes": None, "children": None}
    node = {"type": "p", "children": [{"type": "p", "children": [leaf]}]}
    assert read(
        {"op": "insert", "id": None, "value": None, "node": node, "parentId": 0, "after": None},
        {"op": "set-attribute", "id": 7, "key": "k", "value": None, "valueJson": None},
    ) == [
        {
            "op": "insert",
            "node": {"type": "p", "children": [{"type": "p", "children": [{"type": "p"}]}]},
            "parentId": "0",
        },
        {"op": "set-attribute", "id": "7", "key": "k", "value": None},
    ]


def test_value_json_and_pairs():
    pairs = [
        {"key": "a", "value": "[1]", "valueJson": None},
        {"key": "b", "value": None, "valueJson": "[1]"},
    ]
    setter, insert, wrap = read(
        {"op": "set-attribute", "value": None, "valueJson": '{"a":null}'},
        {"op": "insert", "node": {"children": [{"attributes": pairs}]}},
        {"op": "wrap-text", "attributes": pairs},
    )
    assert setter == {"op": "set-attribute", "value": {"a": None}}
    assert insert["node"]["children"][0]["attributes"] == {"a": "[1]", "b": [1]}
    assert wrap["attributes"] == {"a": "[1]", "b": [1]}


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        ([{"key": "a", "value": 1}, {"key": "a", "value": 2}], "duplicate-key"),
        ([{"key": "a", "valueJson": '{"b":1,"b":2}'}], "duplicate-key"),
        ([{"key": "a", "valueJson": "plain words"}], "syntax-error"),
        ([{"key": "a", "valueJson": r'"\frac12"'}], "suspect-escape"),
    ],
)
def test_bad_pairs_name_their_operation(pairs, reason):
    issue = refusal(json.dumps([json.loads(ONE), {"op": "insert", "node": {"attributes": pairs}}]))
    assert (issue.reason, issue.op_index, issue.path) == (reason, 1, "(patch op 1)")


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("NEED-INFO: Which [one]?\nA or B?", "Which [one]?\nA or B?"),
        ("<think>NEED-INFO: no</think>I can't tell. **NEED-INFO:** Which?", "Which?"),
        ("```\nNEED-INFO: Which?\n```", "Which?"),
        (f"NEED-INFO: Is {OTHER} right?", f"Is {OTHER} right?"),
    ],
)
def test_a_question(text, question, strict):
    assert refusal(text, strict=strict).reason == "need-info"
    assert read_reply(text, strict=strict).question == question


@pytest.mark.parametrize("text", [f"NEED-INFO: none\n{OTHER}", "So " + setting('"NEED-INFO: a"')])
def test_a_reply_with_a_patch_is_no_question(text):
    reading = read_reply(text)
    assert reading.operations
    assert reading.question is None


@pytest.mark.parametrize("wrap", ["{}", "\ufeff {}\n", "```json\r\n{}\r\n```\r\n", "~~~\n{}\n~~~"])
def test_strict_takes_an_array_exactly_as_it_stands(wrap):
    patch = [{"op": "move", "id": 7, "after": None, "x": "```\f"}]
    assert read_reply(wrap.format(json.dumps(patch)), strict=True).operations == patch


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"Sure:\n```\n{PATCH}\n```", "no-patch"),
        (f'{{"operations":{PATCH}}}', "no-patch"),
        (ONE, "no-patch"),
        (f"[{ONE},]", "syntax-error"),
        (PYTHON, "syntax-error"),
        (f"```\n{PATCH}\n```\n```\n{PATCH}\n```", "syntax-error"),
        (PATCH[:-1], "cut-off"),
    ],
)
def test_strict_repairs_nothing(text, reason):
    assert refusal(text, strict=True).reason == reason
