"""A key goes to its own provider, and nowhere else."""

import traceback
from base64 import b64encode

import pytest

from barkup.errors import BarkupError
from barkup.models import ProviderError, connect
from tests.loopback import Loopback, Raw, error

KEY = "sk-made/up+0123456789abcdefghij"
VARIABLES = [
    ("openai", "OPENAI_API_KEY"),
    ("anthropic", "ANTHROPIC_API_KEY"),
    ("gemini", "GEMINI_API_KEY"),
    ("gemini", "GOOGLE_API_KEY"),
    ("openrouter", "OPENROUTER_API_KEY"),
]


@pytest.mark.parametrize(("provider", "variable"), VARIABLES)
def test_a_missing_key_is_named_before_any_request(monkeypatch, provider, variable):
    monkeypatch.setenv(variable, " ")
    with pytest.raises(BarkupError, match=f"^Set .*{variable}"):
        connect(f"{provider}:m")


@pytest.mark.parametrize(("provider", "variable"), VARIABLES)
def test_the_key_is_sent(serve, hello, monkeypatch, provider, variable):
    monkeypatch.setenv(variable, f"{KEY}\r\n")
    model, server = serve(provider)
    model(hello)
    assert {KEY, f"Bearer {KEY}"} & set(server.requests[0].headers.values())


@pytest.mark.parametrize("provider", ["gemini", "openrouter", "ollama"])
def test_openais_account_is_kept_from_other_providers(serve, hello, monkeypatch, provider):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {KEY}\nauthorization: Bearer {KEY}")
    model, server = serve(provider)
    model(hello)
    assert KEY not in str(server.requests)
    assert server.requests[0].headers["authorization"] == "Bearer no-key"


def test_another_providers_url_needs_that_providers_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(BarkupError, match="Set OPENROUTER_API_KEY"):
        connect("openai:m", base_url="https://openrouter.ai/api/v1")


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Incorrect key {KEY}"),
        error(401, f"Incorrect key {KEY[:7]}********{KEY[-4:]}"),
        error(500, "x" * 280 + KEY),
        Raw({"headers": {"authorization": KEY}}),
        Raw(KEY.replace("/", "\\/").encode(), 400),
        Raw(KEY.replace("/", "%2F").replace("+", "%2B").encode(), 400),
    ],
)
def test_an_echoed_key_reaches_no_message(serve, protocol, hello, monkeypatch, echo):
    monkeypatch.setenv(f"{protocol.upper()}_API_KEY", KEY)
    model, _ = serve(protocol, echo, retries=0)
    with pytest.raises(ProviderError, match=r"\[hidden\]") as caught:
        model(hello)
    assert caught.value.__context__ is None
    assert KEY[:7] not in "".join(traceback.format_exception(caught.value)) + repr(model)


def test_an_echoed_key_reaches_no_reply(serve, protocol, hello, monkeypatch):
    monkeypatch.setenv(f"{protocol.upper()}_API_KEY", KEY)
    assert serve(protocol, f"Got {KEY}")[0](hello).text == "Got [hidden]"


def test_a_key_that_cannot_be_a_header_is_not_shown(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n“more”")
    with pytest.raises(BarkupError, match="OPENAI_API_KEY") as caught:
        serve("openai")
    assert KEY not in str(caught.value)


def test_credentials_in_a_url_are_sent_and_not_shown(protocol, hello):
    with Loopback(error(401, "Not p@ss-word, nor t0ken-value")) as server:
        url = server.url.replace("//", "//me:p%40ss-word@") + "/v1?token=t0ken-value"
        with pytest.raises(ProviderError, match=r"Not \[hidden\], nor \[hidden\]") as caught:
            connect(f"{protocol}:m", base_url=url)(hello)
    assert f"at {server.url}:" in str(caught.value)
    (request,) = server.requests
    assert request.path.endswith("?token=t0ken-value")
    assert request.headers["authorization"] == f"Basic {b64encode(b'me:p@ss-word').decode()}"


def test_a_redirect_is_not_followed(serve, protocol, hello):
    with Loopback() as elsewhere:
        model, _ = serve(protocol, Raw(b"", 307, {"Location": elsewhere.url}))
        with pytest.raises(ProviderError, match="HTTP 307"):
            model(hello)
    assert not elsewhere.requests
