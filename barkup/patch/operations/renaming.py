"""An operation with its nodes under other names: another revision's handles, or short ids."""

import re
from collections.abc import Callable
from html import escape
from typing import Any

from barkup.patch.operations.base import PLACEMENTS
from barkup.patch.operations.table import STRICT, Dialect
from barkup.text.references import in_attribute

_TAG = re.compile(r"""<[^\s<>/!](?:[^<>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(r"""(\s[^\s=]++\s*+=\s*+)(?:"([^"]*)"|'([^']*)'|((?:[^\s>/]|/(?!>))++))""")


def renamed(fields: object, rename: Callable[[str, str], str], dialect: Dialect = STRICT) -> Any:
    """`rename` is given each id, in markup too, and the field that it stands in."""
    if not isinstance(fields, dict):
        return fields
    operation = dialect.operation_of(fields)
    kinds = dict.fromkeys(("id", *PLACEMENTS), "id") | dict(operation.fields if operation else {})
    new = dict(fields)
    for key, value in fields.items():
        if isinstance(value, str) and kinds.get(key) in ("id", "markup"):
            new[key] = rename(value, key) if kinds[key] == "id" else _in_markup(value, key, rename)
    return new


def _in_markup(markup: str, field: str, rename: Callable[[str, str], str]) -> str:
    def attribute(found: re.Match[str]) -> str:
        old = in_attribute(found[2] or found[3] or found[4] or "")
        new = rename(old, field) if found[1].strip("= \t\r\n") == "id" else old
        return found[0] if new == old else f'{found[1]}"{escape(new)}"'

    return _TAG.sub(lambda tag: _ATTRIBUTE.sub(attribute, tag[0]), markup)
