"""The hashes in a lock and a journal. Stored runs depend on every detail of these."""

import hashlib
import json
from functools import cache
from pathlib import Path

LENGTH = 16


def digest(value: object) -> str:
    """SHA-256 of bytes, of text, or of other JSON data with its keys sorted."""
    if not isinstance(value, bytes | str):
        value = json.dumps(value, sort_keys=True, separators=(",", ":"))
    data = value if isinstance(value, bytes) else value.encode("utf-8", "surrogatepass")
    return hashlib.sha256(data).hexdigest()


def short_digest(value: object) -> str:
    return digest(value)[:LENGTH]


@cache
def code_digest() -> str:
    """Hash barkup's own source, which can change while its version does not."""
    package = Path(__file__).parent.parent
    return digest([digest(path.read_bytes()) for path in sorted(package.rglob("*.py"))])
