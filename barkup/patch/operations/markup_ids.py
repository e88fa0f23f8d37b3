"""Finds and replaces the ids in the markup of an operation."""

import re
from collections.abc import Callable
from html import escape

from barkup.text.references import in_attribute

_TAG = re.compile(r"""<[^\s<>/!](?:[^<>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(r"""(\s[^\s=]++\s*+=\s*+)(?:"([^"]*)"|'([^']*)'|((?:[^\s>/]|/(?!>))++))""")


def with_ids_renamed(markup: str, field: str, rename: Callable[[str, str], str]) -> str:
    """Replace each `id` attribute. `rename` is also told the field that the markup stands in."""

    def attribute(found: re.Match[str]) -> str:
        old = in_attribute(found[2] or found[3] or found[4] or "")
        new = rename(old, field) if found[1].strip("= \t\r\n") == "id" else old
        return found[0] if new == old else f'{found[1]}"{escape(new)}"'

    return _TAG.sub(lambda tag: _ATTRIBUTE.sub(attribute, tag[0]), markup)
