"""A patch that arrives as text: a model's reply, or else exactly JSON."""

from barkup import limits
from barkup.editing.reply import apply_reply
from barkup.model.document import Document
from barkup.model.issues import Issue
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.text.jsontext import JsonError, parse_json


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
