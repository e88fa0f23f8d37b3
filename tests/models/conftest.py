import contextlib
import os

import pytest

from barkup.models import connect
from tests.loopback import Loopback

PROVIDER_PREFIXES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OPENROUTER_")


@pytest.fixture(autouse=True)
def _no_real_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(PROVIDER_PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the retry loop would have slept."""
    seconds = []
    monkeypatch.setattr("barkup.models.model.sleep", seconds.append)
    return seconds


@pytest.fixture(params=["openai", "anthropic"])
def protocol(request):
    return request.param


@pytest.fixture
def hello():
    return [{"role": "user", "content": "Hello"}]


@pytest.fixture
def serve():
    """A provider's model and the scripted server behind it."""
    with contextlib.ExitStack() as stack:

        def start(provider, *script, delay=0.0, path="", **settings):
            server = stack.enter_context(Loopback(*script, delay=delay))
            return connect(f"{provider}:m", base_url=server.url + path, **settings), server

        yield start
