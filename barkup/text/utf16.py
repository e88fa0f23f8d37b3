"""Measures text in UTF-16 units, as JavaScript does, in which an emoji counts twice."""


def units(text: str) -> int:
    """Count the UTF-16 units of a text."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def offset_at(text: str, count: int) -> int | None:
    """Give the index that lies `count` units into a text, or None if that splits a character."""
    head = text.encode("utf-16-le", "surrogatepass")[: 2 * count]
    before = head.decode("utf-16-le", "surrogatepass")
    return len(before) if text.startswith(before) else None
