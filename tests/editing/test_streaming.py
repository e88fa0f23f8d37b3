import asyncio
import json
import threading

import pytest

import barkup
from barkup.editing import streaming
from barkup.models import connect
from tests.editing.kit import FORMATS, blocks, paragraphs
from tests.loopback import Loopback

TEXTS = ["One 🐕.", "Two cats.", "Three hens."]
PAIRS = [("One", "1"), ("Two", "2"), ("Three", "3")]
STAGES = [["1 🐕.", *TEXTS[1:]], ["1 🐕.", "2 cats.", TEXTS[2]], ["1 🐕.", "2 cats.", "3 hens."]]
PATCH = [{"op": "replace", "old": old, "new": new} for old, new in PAIRS]
REPLIES = {
    "blocks": f"Here:\n```\n{blocks(*PAIRS)}```",
    "reasoning": f"<think>\n{blocks(('hens', 'owls'))}</think>\n{blocks(*PAIRS)}",
    "json": f"```json\n{json.dumps(PATCH, indent=1)}\n```",
    "schema": json.dumps({"operations": PATCH, "question": ""}),
}


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(streaming, "_FREE_SECONDS", 1000)


def pieces(text):
    return (text[start : start + 5] for start in range(0, len(text), 5))


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_each_edit_is_previewed_as_it_arrives(make, reply):
    session, previews = barkup.Session(document := make(TEXTS), lambda _: pieces(reply)), []

    def on_preview(result):
        assert session.document is document
        previews.append(paragraphs(result.document))

    assert paragraphs(session.edit("Use digits.", on_preview=on_preview).document) == STAGES[-1]
    assert previews == STAGES


def test_an_async_model_may_yield_pieces():
    async def model(messages):
        for piece in pieces(REPLIES["blocks"]):
            yield piece
        yield barkup.Reply("", "stop", output_tokens=7)

    document, previews = FORMATS["tiptap"](TEXTS), []
    edit = asyncio.run(barkup.aedit(document, "Go.", model, on_preview=previews.append))
    assert [paragraphs(each.document) for each in previews] == STAGES
    assert edit.ok and edit.usage.output_tokens == 7
    with pytest.raises(barkup.BarkupError, match="aedit"):
        barkup.edit(document, "Go.", model)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
def test_a_provider_streams_previews(provider):
    previews = []
    with Loopback(REPLIES["blocks"]) as server:
        model = connect(f"{provider}:any", base_url=server.url)
        barkup.edit(FORMATS["markdown"](TEXTS), "Go.", model, on_preview=previews.append)
    # The server cuts its reply in three, and the first block ends in the second piece.
    assert [paragraphs(each.document) for each in previews] == STAGES[1:]


def test_edits_that_come_too_fast_share_a_preview(monkeypatch):
    monkeypatch.setattr(streaming, "_FREE_SECONDS", 0)
    monkeypatch.setattr(streaming, "_SHARE_OF_WAITING", 0)
    previews, model = [], lambda _: pieces(REPLIES["blocks"])
    barkup.edit(FORMATS["html"](TEXTS), "Go.", model, on_preview=previews.append)
    assert [paragraphs(each.document) for each in previews] == [STAGES[0], STAGES[-1]]


@pytest.mark.parametrize(
    "ending", ["<<<<<<< SEARCH\nThree", barkup.Reply("", "length"), barkup.Reply("", "error")]
)
def test_a_stream_that_ends_early_is_never_applied(ending):
    session = barkup.Session(
        document := FORMATS["html"](TEXTS), lambda _: iter([blocks(*PAIRS[:2]), ending])
    )
    previews = []
    assert session.edit("Go.", on_preview=previews.append).status == "gave-up"
    assert previews and session.document is document


def test_a_broken_or_cancelled_stream_raises_and_changes_nothing():
    cancel, closed = threading.Event(), []

    def model(messages):
        try:
            yield from pieces(blocks(*PAIRS[:2]))
            raise ConnectionError("It broke.")
        finally:
            closed.append(True)

    session = barkup.Session(FORMATS["tiptap"](TEXTS), model)
    before = session.to_dict()
    with pytest.raises(ConnectionError):
        session.edit("Go.")
    for _ in range(2):  # The second request is cancelled before its call.
        with pytest.raises(barkup.Cancelled):
            session.edit("Go.", on_preview=lambda _: cancel.set(), cancel=cancel)
    assert session.to_dict() == before and len(closed) == 2


def test_a_provider_can_be_cancelled_midway():
    cancel, previews = threading.Event(), []
    with Loopback(REPLIES["blocks"]) as server, pytest.raises(barkup.Cancelled):
        barkup.edit(
            FORMATS["markdown"](TEXTS),
            "Go.",
            connect("openai:any", base_url=server.url),
            on_preview=lambda result: (previews.append(result), cancel.set()),
            cancel=cancel,
        )
    assert len(previews) == len(server.requests) == 1


def test_typing_during_a_stream_is_kept():
    make = FORMATS["tiptap"]
    session = barkup.Session(make(TEXTS), lambda _: pieces(REPLIES["blocks"]))
    edit = session.edit("Go.", on_preview=lambda _: session.update(make([*TEXTS, "Typed."])))
    assert paragraphs(edit.document) == [*STAGES[-1], "Typed."]
