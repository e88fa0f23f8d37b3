"""A patch that arrives as text: a model's reply, or else exactly JSON."""

from barkup.core import limits
from barkup.core.document import Document
from barkup.core.issues import Issue
from barkup.core.jsontext import JsonError, parse_json
from barkup.core.policy import Policy
from barkup.core.result import Result
from barkup.editing.reply import apply_reply


def apply_text(
    document: Document, text: str, *, strict: bool, policy: Policy, base: Document | None
) -> Result:
    # The reply reader refuses an overlong text before it reads any of it.
    if not strict or len(text) > limits.REPLY_BYTES:
        return apply_reply(document, text, policy=policy, base=base)
    try:
        operations = parse_json(text)
    except JsonError as error:
        return Result((Issue("invalid-patch", "syntax-error", f"The patch is not JSON: {error}"),))
    return document.apply(operations, policy=policy, base=base)
