"""What `barkup accept` and `barkup reject` share."""

from collections.abc import Callable, Mapping
from typing import Any

from barkup.cli import inputs
from barkup.cli.delivery import Delivery
from barkup.cli.output import rejecting
from barkup.document.document import Document
from barkup.patch.result import Result


def settle(decide: Callable[[Document, str | None], Result], flags: Mapping[str, Any]) -> None:
    """Read the document that the flags name, settle its suggestions, and deliver it."""
    path, grammar = flags["doc"], inputs.grammar_named(flags["grammar"])
    modes = {name: flags[name] for name in ("in_place", "dry_run", "as_json")}
    delivery = Delivery(path, flags["output"], **modes)
    with delivery.locked(), rejecting(path, as_json=flags["as_json"]):
        document = inputs.read_document(path, grammar, flags["format"])
        delivery.result(decide(document, flags["author"]), path)
