"""Names, settings, and calls from many threads or tasks."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from barkup.errors import BarkupError
from barkup.models import ProviderError, connect
from tests.loopback import Loopback, error

CROWD = 64
CONVERSATIONS = [[{"role": "user", "content": str(n)}] for n in range(CROWD)]


def test_a_models_name_may_hold_colons_and_slashes(hello):
    with Loopback() as server:
        model = connect("Ollama:hf.co/Org/Model:Q8", base_url=server.url)
        model(hello)
    assert model.name == "ollama:hf.co/Org/Model:Q8"
    assert server.requests[0].body["model"] == "hf.co/Org/Model:Q8"


def test_the_base_url_may_come_from_the_environment(protocol, hello, monkeypatch):
    with Loopback("Done") as server:
        monkeypatch.setenv(f"{protocol.upper()}_BASE_URL", server.url)
        assert connect(f"{protocol}:m")(hello).text == "Done"


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("gpt-4o", {}, "provider:name"),
        ("openai:", {}, "provider:name"),
        ("http://localhost", {}, "provider:name"),
        ("antropic:m", {}, 'Did you mean "anthropic"'),
        ("local:m", {"base_url": "http://localhost"}, "takes no base URL"),
        ("ollama:m", {"base_url": "localhost:8080"}, "must look like"),
        ("ollama:m", {"base_url": "http://localhost:port"}, "must look like"),
        ("ollama:m", {"base_url": "http://me:1/2@localhost"}, "percent-encoded"),
        ("ollama:m", {"temperature": float("nan")}, "temperature must be"),
        ("ollama:m", {"temperature": "none"}, "temperature must be"),
        ("ollama:m", {"max_tokens": 0}, "max_tokens must be"),
        ("ollama:m", {"reasoning_effort": "hard"}, 'reasoning_effort must be "none"'),
        ("local:m", {"reasoning_effort": "low"}, "takes no reasoning effort"),
        ("ollama:m", {"timeout": 0}, "timeout must be"),
        ("ollama:m", {"retries": 1.5}, "retries must be"),
    ],
)
def test_a_mistake_is_named(name, settings, words):
    with pytest.raises(BarkupError, match=words):
        connect(name, **settings)


def test_a_timeout_longer_than_a_socket_takes_still_works(serve, protocol, hello):
    assert serve(protocol, timeout=1e30)[0](hello).text == "OK"


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("ollama:m", "openai", "models"), ("local:m", "torch", "local")]
)
def test_a_missing_extra_is_named(monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(BarkupError, match=rf'pip install "\.\[{extra}\]"'):
        connect(name)


def test_importing_the_package_imports_no_sdk():
    code = "import sys, barkup.models; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "torch", "transformers"} & set(modules)


def with_threads(model):
    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(model, CONVERSATIONS))


def with_tasks(model):
    async def gather():
        return await asyncio.gather(*map(model.acall, CONVERSATIONS))

    return asyncio.run(gather())


@pytest.mark.parametrize("call_all", [with_threads, with_tasks])
def test_calls_run_at_once_and_each_gets_its_own_reply(serve, protocol, call_all):
    everyone = threading.Barrier(CROWD, timeout=30)

    def echo(request):
        everyone.wait()
        return request.messages[0]["content"]

    model, server = serve(protocol, echo, retries=0)
    assert [reply.text for reply in call_all(model)] == [str(n) for n in range(CROWD)]
    assert server.peak == CROWD


def test_acall_retries_and_raises_on_any_event_loop(serve, protocol, hello):
    model, _ = serve(protocol, error(429, headers={"retry-after-ms": "1"}), "Done", error(401))
    assert asyncio.run(model.acall(hello)).text == "Done"
    with pytest.raises(ProviderError, match="denied"):
        asyncio.run(model.acall(hello))


def test_acall_can_be_cancelled(serve, hello):
    model, _ = serve("openai", delay=60)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(model.acall(hello), 0.05))
