"""Dicts and lists that refuse changes, since several versions of a document share them."""

from typing import Any, NoReturn

from barkup.errors import BarkupError


def _refuse(*arguments: object, **fields: object) -> NoReturn:
    raise BarkupError("A node cannot be changed in place. Apply a patch to its document.")


class FrozenDict(dict[str, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (dict(self),)


class FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (list(self),)


def frozen(value: object) -> Any:
    """Copy a JSON value, making it read-only at every level."""
    if isinstance(value, dict):
        return FrozenDict(zip(value, map(frozen, value.values()), strict=True))
    return FrozenList(map(frozen, value)) if isinstance(value, list) else value
