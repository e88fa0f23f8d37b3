"""The actions of `--batch` for a live editor: `propose`, `review` and `accept`.

The command keeps nothing between lines. So a `propose` line brings all of the model's replies so
far, and the request is run again from its start with those as the model.
"""

from typing import TYPE_CHECKING, Any

from barkup.editing.loop import Caller
from barkup.editing.messages import Message, Prompt, Reply
from barkup.editing.session import Session
from barkup.editing.session.merging import Suggestion
from barkup.editing.session.proposal import Proposal, are_unrelated
from barkup.errors import BarkupError
from barkup.patch.result import Result
from barkup.text.wording import plural

if TYPE_CHECKING:
    from barkup.serving.lines import LineAnswer, Request


class _RepliesRanOut(Exception):
    """Stops a request at the first call that the app has not made yet."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt


def propose(request: "Request") -> "LineAnswer":
    """Give the next `messages` to send, a `preview` of the reply that is arriving, or the end."""
    replies, partial = request.replies(), request.field("partial", str, "")
    previews: list[Result] = []

    def model(messages: list[Message]) -> Reply:
        if not replies:
            raise _RepliesRanOut(Prompt.of(messages))
        return replies.pop(0)

    session = _session(request, model)
    try:
        proposal = session.propose(
            request.field("request", str),
            focus=request.focus() or None,
            selection=request.selection(session.document),
            sweep=request.field("sweep", bool, False),
            on_preview=previews.append if partial else None,
        )
    except _RepliesRanOut as waiting:
        if not partial:
            return {"ok": True, "status": "open", "messages": list(waiting.prompt)}
        assert waiting.prompt.on_text is not None, "A request with previews listens for text."
        waiting.prompt.on_text(partial)
        preview = request.accepted(previews[-1]) if previews else None
        return {"ok": True, "status": "open", "preview": preview}
    if replies:
        left = plural(len(replies), "reply", "replies")
        raise BarkupError(f"The request has ended, with {left} left over.")
    edit = proposal.edit
    return {
        "ok": edit.status != "gave-up",
        "status": edit.status,
        "question": edit.question,
        "message": edit.message,
        "coverage": edit.coverage,
        "issues": [issue.to_dict() for issue in edit.result.issues],
        "proposal": proposal.to_dict(),
        "groups": [_shown(request, each) for each in session.review(proposal)],
        **(request.included(edit.result) if edit.ok else {}),
    }


def review(request: "Request") -> "LineAnswer":
    suggestions = _session(request).review(_proposal(request), request.fields.get("groups"))
    return {"ok": True, "groups": [_shown(request, each) for each in suggestions]}


def accept(request: "Request") -> "LineAnswer":
    session = _session(request)
    edit = session.accept(_proposal(request), request.fields.get("groups"))
    answer = request.accepted(edit.result) if edit.ok else edit.result.to_dict()
    answer |= {"status": edit.status, "stale": edit.to_dict()["stale"]}
    return answer | ({"session": session.to_dict()} if request.fields.get("session") else {})


def _proposal(request: "Request") -> Proposal:
    return Proposal.from_dict(request.field("proposal", dict))


def _shown(request: "Request", suggestion: Suggestion) -> dict[str, Any]:
    is_pending = suggestion.status == "pending"
    return suggestion.to_dict() | (request.included(suggestion.result) if is_pending else {})


def _session(request: "Request", model: Caller | None = None) -> Session:
    """Open the line's session on its document, or a new one. The line's own terms hold in both."""
    document, policy, settings = request.document(), request.policy(), request.settings()
    instructions = request.field("instructions", str, "") or None
    if isinstance(stored := request.fields.get("session"), bool | None):
        return Session(document, model, policy, settings, instructions)
    grammar = document.grammar if document.grammar.to_dict() else None
    session = Session.from_dict(
        stored, model, validators=policy.validators, settings=settings, grammar=grammar
    )
    if are_unrelated(session.document, document):
        raise BarkupError("The session is about another document.")
    session.update(document, policy)
    session.configure(instructions=instructions)
    return session
