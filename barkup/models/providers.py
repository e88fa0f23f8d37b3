"""The table of providers, and `connect`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from barkup.errors import BarkupError
from barkup.models.endpoint import Endpoint, parse_url, read_key
from barkup.models.local import Local
from barkup.models.model import Backend, Model
from barkup.models.protocols import ChatApi, MessagesApi, OllamaApi, OpenAi, OpenRouter
from barkup.models.remote import Remote
from barkup.models.settings import LOCAL_LIMIT, ROOMY_LIMIT, ModelSettings
from barkup.text.wording import listing, quote, suggest


@dataclass(frozen=True)
class Server:
    """A provider that is reached over HTTP. Calling it makes the backend for one model."""

    protocol: type[Remote]
    url: str
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""

    def __call__(self, settings: ModelSettings, base_url: str | None) -> Backend:
        given = base_url if base_url is not None else os.environ.get(self.url_variable) or None
        url = parse_url(self.url if given is None else given)
        # A base URL that belongs to another provider gets that provider's key, not this one's.
        owner = _HOSTED.get(url.hostname, self)
        key = read_key(owner.key_variables)
        if key is None and url.hostname in _HOSTED:
            raise BarkupError(f"Set {listing(owner.key_variables)} to call {url.hostname}.")
        made_the_sdk = self is PROVIDERS[self.protocol.sdk_name]
        own_account = made_the_sdk and owner is self
        return self.protocol(Endpoint(url, key), settings, own_account=own_account)


def _in_process(settings: ModelSettings, base_url: str | None) -> Backend:
    if base_url is not None:
        raise BarkupError("A local: model takes no base URL. For a server, use openai:NAME.")
    if settings.reasoning_effort is not None:
        raise BarkupError("A local: model takes no reasoning effort. Leave it out.")
    return Local(settings)


PROVIDERS: dict[str, Callable[[ModelSettings, str | None], Backend]] = {
    "openai": Server(OpenAi, "https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "anthropic": Server(
        MessagesApi, "https://api.anthropic.com", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"
    ),
    "gemini": Server(
        ChatApi,
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openrouter": Server(OpenRouter, "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "ollama": Server(OllamaApi, "http://localhost:11434"),
    "local": _in_process,
}
_HOSTED = {
    urlsplit(provider.url).hostname: provider
    for provider in PROVIDERS.values()
    if isinstance(provider, Server) and provider.key_variables
}


def _split_name(name: str) -> tuple[str, str] | None:
    """Split `provider:name` into the provider, in lower case, and the provider's name for it.

    The result is None for text of any other form, such as a URL.
    """
    provider, _, model = (part.strip() for part in name.partition(":"))
    if not model or not model.isprintable() or model.startswith("//"):
        return None
    return provider.lower(), model


def default_sampling(name: str) -> tuple[float | None, int]:
    """Give the temperature and token limit of `provider:name`, for a user who gives neither.

    Hosted models may refuse any temperature or loop at 0, so they are sent none.
    """
    backend = PROVIDERS.get(name.partition(":")[0])
    if not isinstance(backend, Server):
        return 0.0, LOCAL_LIMIT
    hosted = bool(backend.key_variables)
    return (None if hosted else 0.0), ROOMY_LIMIT


def connect(
    name: str,
    *,
    base_url: str | None = None,
    temperature: float | Literal["auto"] | None = "auto",
    max_tokens: int | None = None,
    reasoning_effort: str | None = None,
    timeout: float = 300.0,
    retries: int = 4,
) -> Model:
    """Connect to the model called `provider:name`. No request is made until it is called.

    A temperature of None sends none. "auto" sends 0 to `ollama:` and `local:` models, and none to
    the rest. `reasoning_effort` is a word from "none" to "max", which says how hard the model
    thinks. `timeout` is the seconds of silence that end an attempt.
    """
    if not (parts := _split_name(name)):
        raise BarkupError(
            "Name a model as provider:name, such as ollama:llama3.2. "
            f"The provider is {listing(PROVIDERS)}."
        )
    provider, model = parts
    if provider not in PROVIDERS:
        raise BarkupError(f"There is no provider {quote(provider)}. {suggest(provider, PROVIDERS)}")
    if temperature == "auto":
        temperature, _ = default_sampling(provider)
    settings = ModelSettings(model, temperature, max_tokens, timeout, retries, reasoning_effort)
    return Model(f"{provider}:{model}", PROVIDERS[provider](settings, base_url), retries)
