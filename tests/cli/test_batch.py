import json

import pytest

TREE = {"type": "document", "id": "d", "children": [{"type": "page", "id": "p"}]}
PATCH = [{"op": "remove", "id": "p"}]


def test_each_line_is_answered_before_the_next_is_sent(start):
    requests = [
        ({"id": 7, "tree": TREE, "patch": PATCH}, None),
        ({"tree": TREE, "reply": f"Here: {json.dumps(PATCH)}"}, None),
        ({"tree": TREE, "reply": json.dumps(PATCH), "cutOff": True}, "cut-off"),
        ({"tree": TREE, "reply": json.dumps(PATCH), "cut_off": True}, "bad-request"),
        (b'{"id": ' + b"[" * 500 + b"]" * 500 + b', "tree": {}, "patch": []}', "bad-request"),
        ({"tree": TREE, "patch": PATCH[0]}, "not-an-array"),
        ({"tree": TREE, "patch": None}, "not-an-array"),
        ({"tree": TREE, "patch": PATCH, "reply": "[]"}, "bad-request"),
        ({"tree": TREE, "reply": 5}, "bad-request"),
        ({"tree": [], "patch": []}, "malformed-node"),
        ({"tree": TREE | {"children": []}, "base": TREE, "patch": PATCH}, "node-removed"),
        ([], "bad-request"),
        (b'{"tree": ', "bad-request"),
        (b'{"tree": "\xff"}', "bad-request"),
        (b"[" * 100_000, "bad-request"),
        ({"text": '<div data-type="document" id="d"></div>', "patch": []}, None),
    ]
    with start("apply", "--batch", "-g", "page") as process:
        for request, reason in requests:
            line = request if isinstance(request, bytes) else json.dumps(request).encode()
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            answer = json.loads(process.stdout.readline())
            assert answer.get("issues", [{}])[0].get("reason") == reason
            assert answer.get("id") == (7 if request is requests[0][0] else None)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(start, encoding):
    line = json.dumps({"tree": TREE | {"name": "é\u2028"}, "patch": PATCH}, ensure_ascii=False)
    out, _ = start("apply", "--batch").communicate(f"{line}\r\n\r\n{line}".encode(encoding))
    nodes = [json.loads(each)["node"] for each in out.decode().splitlines()]
    assert nodes == [{"type": "document", "name": "é\u2028", "id": "d"}] * 2


LINE = json.dumps({"tree": TREE, "patch": PATCH}) + "\n"


@pytest.mark.parametrize(
    ("stream", "verdicts"),
    [
        (b"\xff\xfe not text\n" + LINE.encode(), [False, True]),
        (b"x\0y\0\n" + LINE.encode(), [False, True]),
        (LINE.encode("utf-16") + b"{", [True, False]),
    ],
)
def test_bytes_that_are_no_text_spoil_only_their_own_line(start, stream, verdicts):
    out, err = start("apply", "--batch").communicate(stream)
    assert ([json.loads(line)["ok"] for line in out.splitlines()], err) == (verdicts, b"")


def test_a_native_document_comes_back_as_text(start):
    patch = [{"op": "set-text", "id": "p", "text": "a & b"}]
    editor = {"type": "doc", "content": [{"type": "paragraph", "attrs": {"id": "p"}}]}
    lines = [{"text": "<r><p id='p'/></r>", "patch": patch}, {"tree": editor, "patch": patch}]
    out, _ = start("apply", "--batch").communicate("\n".join(map(json.dumps, lines)).encode())
    xml, prosemirror = (json.loads(line)["text"] for line in out.splitlines())
    assert xml == "<r><p id='p'>a &amp; b</p></r>"
    assert json.loads(prosemirror)["content"][0]["content"] == [{"type": "text", "text": "a & b"}]
