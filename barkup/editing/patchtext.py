"""A patch that arrives as text: a model's reply, or else exactly JSON."""

import re

from barkup import limits
from barkup.document.document import Document
from barkup.document.issues import Issue
from barkup.editing.reply import apply_reply
from barkup.patch.operations.table import STRICT
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.collector import collector_paused
from barkup.text.jsontext import JsonError, parse_json


def apply_text(
    document: Document, text: str, *, strict: bool, policy: Policy, base: Document | None
) -> Result:
    """An inverse is applied exactly as it stands, and so is an array too long to be a reply."""
    if not (strict or re.match(r"\s*\[", text)):
        return apply_reply(document, text, policy=policy, base=base)
    try:
        with collector_paused():
            operations = parse_json(text)
    except JsonError as error:
        if strict:
            message = f"The patch is not JSON: {error}"
            return Result((Issue("invalid-patch", "syntax-error", message),))
    else:
        if strict or _is_overlong(text) or any(map(_is_verbatim, operations)):
            return document.apply(operations, policy=policy, base=base)
    return apply_reply(document, text, policy=policy, base=base)


def _is_overlong(text: str) -> bool:
    return len(text.encode(errors="surrogatepass")) > limits.REPLY_BYTES


def _is_verbatim(fields: object) -> bool:
    """No model is offered such an operation, so barkup wrote it."""
    operation = STRICT.operation_of(fields)
    return operation is not None and not operation.summary
