"""The quotation marks and dashes that a model often writes in place of one another."""

QUOTES = ("'‘’‚", '"“”„')  # noqa: RUF001
DASHES = "-‐‑–—−"  # noqa: RUF001
GROUPS = (*QUOTES, DASHES)
"""The groups of signs that look alike. The first sign of each is the one in ASCII."""

_TO_ASCII = str.maketrans({sign: group[0] for group in GROUPS for sign in group})


def with_plain_signs(text: str) -> str:
    """Replace each curly quotation mark and each dash with its twin in ASCII."""
    return text.translate(_TO_ASCII)


def lookalikes_of(character: str) -> str:
    """Give a character together with all the signs that look like it."""
    return next((group for group in GROUPS if character in group), character)
