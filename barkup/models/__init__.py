"""Model clients: `connect("provider:name")` gives a callable from messages to a reply."""

from barkup.models.failures import ProviderError
from barkup.models.model import Model
from barkup.models.providers import connect

__all__ = ["Model", "ProviderError", "connect"]
