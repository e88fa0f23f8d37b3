"""A reply that the provider stopped is never applied, however whole its patch looks."""

import subprocess
import sys

import pytest

import barkup
from tests.loopback import Answer, Loopback

PAGE = '<page><p id="a">One</p><p id="b">Two</p></page>'
PATCH = '[{"op": "remove", "id": "a"}]'
STOPS = ["refusal", "content_filter", "abort", "SAFETY", "content_filter: SPII", "content-filter"]
STOPS += ["server_timeout", "insufficient_system_resource", "FinishReason.OTHER", "stop: timeout"]


@pytest.mark.parametrize("stop", STOPS)
def test_the_loop_stops_at_once_and_names_the_cause(stop):
    edit = barkup.edit(barkup.loads(PAGE), "Drop one.", lambda _: barkup.Reply(PATCH, stop))
    (issue,) = edit.result.issues
    assert (edit.status, edit.usage.calls, issue.reason) == ("gave-up", 1, "interrupted")
    assert stop in issue.message
    assert barkup.dumps(edit.document) == PAGE


@pytest.mark.parametrize("stop", ["length", "max_tokens", "MAX_TOKENS", "maxTokens"])
def test_a_stop_by_length_needs_no_flag(stop):
    result = barkup.apply_reply(barkup.loads(PAGE), barkup.Reply(PATCH, stop))
    assert result.issues[0].reason == "cut-off"


@pytest.mark.parametrize(
    "stop",
    [
        *(None, "", "stop", "end_turn", "tool_calls", "tool_use", "eos", "stop_sequence"),
        *("completed", "COMPLETE", "FinishReason.STOP", "tool-calls", "endTurn"),
    ],
)
def test_an_ordinary_stop_is_applied(stop):
    assert barkup.apply_reply(barkup.loads(PAGE), barkup.Reply(PATCH, stop)).ok


@pytest.mark.parametrize(
    ("answer", "words", "calls"),
    [(Answer(PATCH, stop="refusal"), "refused", 1), (Answer("", cut_off=True), "--max-tokens", 3)],
)
def test_the_command_says_why_and_keeps_the_file(tmp_path, answer, words, calls):
    (path := tmp_path / "page.xml").write_text(PAGE)
    with Loopback(answer) as server:
        command = [sys.executable, "-m", "barkup", "edit", path, "Drop one.", "--in-place"]
        command += ["--model", "openai:m", "--base-url", server.url]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, len(server.requests), path.read_text()) == (1, calls, PAGE)
    assert words in done.stderr
    assert "temperature" not in server.requests[0].body
