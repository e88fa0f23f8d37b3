"""Answers to requests that bring their own document. Each action is one step of the loop."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from barkup.document.document import Document
from barkup.document.index import too_large
from barkup.document.issues import DocumentError, Issue
from barkup.editing.feedback import feedback_of
from barkup.editing.messages import Reply
from barkup.editing.reply import apply_reply, read_in
from barkup.editing.settings import BUDGET, Settings
from barkup.errors import BarkupError
from barkup.formats.saved import Saved
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.serving.policies import tightened
from barkup.serving.recent import Recent
from barkup.text.jsontext import write_json
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import quote, suggest

Answer = dict[str, object]
T = TypeVar("T")
_FEEDBACK = feedback_of("hinted")
_MATCHES = 10
_SPELLINGS = {"cutoff": "cutOff", "policy": "policy", "action": "action"}
"""Other fields are the app's own, but to pass over one of these would apply the wrong thing."""


@dataclass(frozen=True)
class Service:
    recent: Recent
    policy: Policy
    strict: bool = False

    def answer(self, fields: object) -> Answer:
        echo: Answer = {}
        try:
            if not isinstance(fields, dict):
                raise BarkupError(f"A line must be a JSON object, not {kind_of(fields)}.")
            echo = _echo(fields)
            _check_spellings(fields)
            request = Request(fields, self)
            name = request.field("action", str, "apply")
            if name not in ACTIONS:
                raise BarkupError(f"There is no action {quote(name)}. {suggest(name, ACTIONS)}")
            return echo | ACTIONS[name](request)
        except BarkupError as error:
            return echo | refusal(error)
        except RecursionError:  # JSON so deep that it could only just be parsed
            return echo | refusal(too_large(0))


def refusal(error: BarkupError) -> Answer:
    """The fault is the app's, so there is no feedback for a model."""
    issue = Issue("parse-failed", "bad-request", str(error), "(request)")
    return Result(error.issues if isinstance(error, DocumentError) else (issue,)).to_dict()


class Request(NamedTuple):
    fields: dict[str, Any]
    service: Service

    def field(self, key: str, kind: type[T], default: T | None = None) -> T:
        """One without a default is required."""
        value = default if self.fields.get(key) is None else self.fields[key]
        if value is None:
            raise BarkupError(f"This action needs {quote(key)}.")
        if type(value) is not kind:
            wanted = "a whole number" if kind is int else kind_of(kind())
            raise BarkupError(f"{quote(key)} must be {wanted}, not {quote(value)}.")
        return value

    def either(self, first: str, second: str) -> str:
        given = [key for key in (first, second) if self.fields.get(key) is not None]
        given = given or [key for key in (first, second) if key in self.fields]
        if len(given) != 1:
            raise BarkupError(f'A line needs either "{first}" or "{second}".')
        return given[0]

    def document(self, key: str | None = None) -> Document:
        """The line's document, or another field in the same form."""
        form = self.either("tree", "text")
        value = self.fields[key or form]
        if form == "tree":
            if not isinstance(value, dict) or "children" in value or "content" not in value:
                return self.service.recent.read_tree(value)
            # An editor's own JSON. As compact text, it is known again when an answer comes back.
            value = write_json(value)
        if not isinstance(value, str):
            raise BarkupError(f"A document's text must be a string, not {kind_of(value)}.")
        return self.service.recent.read(value)

    def base(self) -> Document | None:
        return None if self.fields.get("base") is None else self.document("base")

    def policy(self) -> Policy:
        own, given = self.service.policy, self.fields.get("policy")
        return own if given is None else tightened(own, given)

    def focus(self) -> list[str]:
        focus = self.fields.get("focus")
        ids = [focus] if isinstance(focus, str) else self.field("focus", list, [])
        if not all(isinstance(each, str) for each in ids):
            raise BarkupError(f'"focus" must be an array of ids, not {quote(focus)}.')
        return ids

    def settings(self) -> Settings:
        return Settings(budget=self.field("budget", int, BUDGET), strict=self.service.strict)

    def reply(self) -> Reply | None:
        if self.either("patch", "reply") == "patch":
            return None
        if not isinstance(text := self.fields["reply"], str):
            raise BarkupError(f'"reply" must be a string, not {kind_of(text)}.')
        stop = self.field("stopReason", str, "") or self.fields.get("stop_reason")
        return Reply(text, stop or None, bool(self.fields.get("cutOff")))


def _apply(request: Request) -> Answer:
    reply, policy, service = request.reply(), request.policy(), request.service
    document, base = request.document(), request.base()

    def under(policy: Policy) -> Result:
        if reply is None:
            return document.apply(request.fields["patch"], policy=policy, base=base)
        return apply_reply(document, reply, strict=service.strict, policy=policy, base=base)

    result = under(policy)
    if result.ok and service.policy.within and service.policy.within != policy.within:
        result = under(replace(policy, within=service.policy.within, validators=()))
    if result.outcome is None:
        rejection = result.to_dict() | {"feedback": _FEEDBACK(result.issues)}
        is_words = reply and result.issues[0].reason in ("no-patch", "need-info")
        return rejection | (_asked(request, document, reply) if reply and is_words else {})
    saved = Saved(result.outcome)
    answer = saved.fields(result)
    if "text" in answer:
        service.recent.wrote(answer["text"], saved.document)
    elif "tree" in request.fields and all(node.id == node.saved_id for node in result.document):
        service.recent.wrote_tree(answer["node"], result.document)
    return answer


def _asked(request: Request, document: Document, reply: Reply) -> Answer:
    """The prompt lets a model ask its user a question, or ask to see more."""
    from barkup.editing.context import Context
    from barkup.editing.prompts import more_prompt

    settings = request.settings()
    reading = read_in(settings.dialect, document, reply)
    if reading.show:
        more = Context(document, budget=settings.budget).more(reading.show)
        return Result(reading.issues).to_dict() | {"feedback": more_prompt(more, reading.show)}
    return {"question": reading.question} if reading.question else {}


def _view(request: Request) -> Answer:
    from barkup.editing.context import Context

    context = Context(request.document(), budget=request.settings().budget)
    view = context.view(request.field("request", str, ""), request.focus())
    return {"ok": True, "view": view, "whole": context.is_whole}


def _find(request: Request) -> Answer:
    from barkup.editing.search import best_matches

    query, limit = request.field("query", str), request.field("limit", int, _MATCHES)
    return {"ok": True, "matches": best_matches(request.document(), query, limit)}


def _check(request: Request) -> Answer:
    document = request.document()
    issues = [issue.to_dict() for issue in document.check()]
    facts = {"format": document.format.name, "nodes": len(document)}
    return {"ok": not issues, "issues": issues} | facts


def _diff(request: Request) -> Answer:
    from barkup.patch.diff import diff

    if (base := request.base()) is None:
        raise BarkupError('This action needs "base", the version to start from.')
    return {"ok": True, "operations": diff(base, request.document())}


def _prompt(request: Request) -> Answer:
    from barkup.editing.conversation import Conversation

    conversation = Conversation(
        request.document(),
        request.field("request", str),
        request.focus(),
        request.settings(),
        request.policy(),
        request.field("instructions", str, ""),
        short_ids=False,
    )
    return {"ok": True, "messages": conversation.messages}


ACTIONS: dict[str, Callable[[Request], Answer]] = {
    "apply": _apply,
    "view": _view,
    "find": _find,
    "check": _check,
    "diff": _diff,
    "prompt": _prompt,
}
"""Each imports what only it needs, so that the first `apply` does not wait for all of them."""


def _echo(fields: dict[str, object]) -> Answer:
    try:
        return {"id": copy_value(fields["id"])} if "id" in fields else {}
    except BadValue as fault:
        raise BarkupError(f'"id" {fault}.') from None


def _check_spellings(fields: dict[str, object]) -> None:
    for key in fields:
        right = _SPELLINGS.get(key.lower().replace("_", "").replace("-", ""), key)
        if key != right:
            raise BarkupError(f"The field is spelled {quote(right)}, not {quote(key)}.")
