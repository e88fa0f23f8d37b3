"""From a fuzzer's bytes to text."""

from collections.abc import Sequence


def spelled(data: bytes, tokens: Sequence[str]) -> str:
    """Coverage cannot see inside a regular expression, so high bytes stand for whole tokens."""
    return "".join(chr(byte) if byte < 128 else tokens[byte % len(tokens)] for byte in data)
