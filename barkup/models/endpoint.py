"""Where requests go, and the secrets that go with them."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Sequence
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from barkup.errors import BarkupError

HIDDEN = "[hidden]"
LONG_SECRET = 16  # too long to turn up in a text by chance
_SHORT_SECRET = 8  # may be part of an ordinary word


def parse_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna")
        usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        usable = False
    # An @ further on means that a raw / ? or # in a password has made the user name the host.
    if (
        usable
        and re.fullmatch(rb"[\w.:%-]+", host)
        and url.strip().isprintable()
        and not re.search("(?<!/)@", parts.path + parts.query + parts.fragment)
    ):
        return parts
    # The URL is not quoted: there is no telling which part of a malformed one is the password.
    raise BarkupError(
        "The base URL must look like http://localhost:8080 or https://example.com/v1, "
        "with any password percent-encoded."
    )


def read_key(variables: Sequence[str]) -> str | None:
    """Give the API key in the first of these environment variables that is set."""
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise BarkupError(f"{variable} holds characters that no API key has. Set it again.")
            return key
    return None


class Endpoint:
    """A base URL with its credentials taken out, so that only `origin` is ever shown."""

    def __init__(self, url: SplitResult, key: str | None) -> None:
        self.origin = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self.is_openai = f".{url.hostname}".endswith(".openai.com")
        self.is_on_this_machine = url.hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")
        self.path = url.path.rstrip("/")
        self.query = dict(parse_qsl(url.query, keep_blank_values=True))
        self.key = key
        self.login = None
        if url.username or url.password:
            pair = unquote(f"{url.username}:{url.password or ''}")
            self.login = b64encode(pair.encode()).decode()
        as_written = [url.username or "", url.password or ""]
        as_written += [pair.partition("=")[2] for pair in url.query.split("&")]
        as_written += [part for part in self.path.split("/") if len(part) >= LONG_SECRET]
        secrets = {key, self.login, *self.query.values(), *as_written, *map(unquote, as_written)}
        spellings = {form for secret in secrets if secret for form in _spellings(secret)}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def redact(self, text: str) -> str:
        """Replace the key, and anything in the URL that may be a secret, with `[hidden]`."""
        for secret in self._secrets:
            edge = r"(?<!\w){}(?!\w)" if len(secret) < _SHORT_SECRET else "{}"
            text = re.sub(edge.format(re.escape(secret)), HIDDEN, text)
        # OpenAI answers a wrong key with its two ends around a row of stars.
        return re.sub(r"(?<![\w-])[\w-]+\*{4,}[\w-]*", HIDDEN, text)


def _spellings(secret: str) -> set[str]:
    """Give the forms in which a server may echo a secret: as it is, in a URL, or in JSON."""
    in_json = json.dumps(secret)[1:-1]
    return {secret, quote(secret, safe=""), in_json, in_json.replace("/", "\\/")}
