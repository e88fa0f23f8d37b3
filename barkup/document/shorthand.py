"""Late binding for the public methods that are shorthand for a function in a higher layer.

`Document.apply` is a convenience for users. Its work is done by the applier, which itself needs
`Document`. So the method names its function, and no lower module imports a higher one.
"""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any


@cache
def function(name: str) -> Callable[..., Any]:
    """Import the function that is named as "module:function"."""
    found: Callable[..., Any] = resolve_name(name)
    return found
