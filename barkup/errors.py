"""A programmer's mistake raises `BarkupError`. A model's mistake is an `Issue` instead."""

import importlib
from types import ModuleType


class BarkupError(Exception):
    """Raised for wrong usage, an unreadable file, or a bad grammar or protocol."""


def grammar_error(place: str, message: str) -> BarkupError:
    return BarkupError(f"Bad grammar at {place}: {message}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BarkupError(
            f"This needs {error.name}, from the {extra} extra. "
            f'In a checkout of barkup-py, run: pip install ".[{extra}]"'
        ) from error
