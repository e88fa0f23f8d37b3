"""Model clients: `connect("provider:name")` gives a callable from messages to a reply.

`providers` maps a name to a backend, which makes one attempt: `local` in this process, or `remote`
over HTTP in one of the `protocols`. `streams` reads a response as it arrives. `Model` retries above
any backend, and `failures` says which errors are worth a retry. A `Prompt` carries the schema of
its reply, which each protocol sends in its own way.
"""

from barkup.models.failures import ProviderError
from barkup.models.model import Model
from barkup.models.providers import connect

__all__ = ["Model", "ProviderError", "connect"]
