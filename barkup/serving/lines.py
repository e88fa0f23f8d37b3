"""Answers to requests that bring their own document. Each action is one step of the loop."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from barkup.document.document import Document
from barkup.document.index import too_large
from barkup.document.issues import DocumentError, Issue
from barkup.editing.feedback import feedback_of, feedback_on_quotes
from barkup.editing.gate import Verdict, judge
from barkup.editing.messages import Reply
from barkup.editing.settings import BUDGET, Settings
from barkup.errors import BarkupError
from barkup.formats.saved import Saved
from barkup.patch.applier import apply_patch
from barkup.patch.policy import Policy
from barkup.patch.result import Result
from barkup.serving.policies import is_policy_field, tightened
from barkup.serving.recent import Recent
from barkup.text.jsontext import write_json
from barkup.text.values import BadValue, copy_value, kind_of
from barkup.text.wording import listing, quote, suggest

if TYPE_CHECKING:
    from barkup.editing.selection import Selected, Selection

LineAnswer = dict[str, object]
T = TypeVar("T")
_STYLE = "hinted"
_MATCHES = 10
_REPLY_FIELDS = ("reply", "stopReason", "stop_reason", "cutOff")
_FIELDS = (
    *("id", "action", "text", "tree", "base64", "format", "base", "policy"),
    *("patch", *_REPLY_FIELDS),
    *("request", "focus", "budget", "edits", "instructions", "query", "limit"),
    *("selection", "sweep", "replies", "partial", "proposal", "groups", "session", "include"),
)
"""The fields that a line may have. Any other is refused, since it may be a misspelt guard."""
_INCLUDED = ("steps", "textEdits", "groups")


@dataclass(frozen=True)
class Service:
    """Answers the lines of one run of `barkup apply --batch`."""

    recent: Recent
    policy: Policy
    strict: bool = False

    def answer(self, fields: object) -> LineAnswer:
        echo: LineAnswer = {}
        try:
            if not isinstance(fields, dict):
                raise BarkupError(f"A line must be a JSON object, not {kind_of(fields)}.")
            echo = _echo(fields)
            _check_fields(fields)
            request = Request(fields, self)
            name = request.field("action", str, "apply")
            if name not in ACTIONS:
                raise BarkupError(f"There is no action {quote(name)}. {suggest(name, ACTIONS)}")
            return echo | ACTIONS[name](request)
        except BarkupError as error:
            return echo | refusal(error)
        except RecursionError:  # JSON so deep that it could only just be parsed
            return echo | refusal(too_large(0))


def refusal(error: BarkupError) -> LineAnswer:
    """Answer a bad line. The fault is the app's, so there is no feedback for a model."""
    issue = Issue("parse-failed", "bad-request", str(error), "(request)")
    return Result(error.issues if isinstance(error, DocumentError) else (issue,)).to_dict()


class Request(NamedTuple):
    """One line, whose fields are checked as an action asks for them."""

    fields: dict[str, Any]
    service: Service

    def field(self, key: str, kind: type[T], default: T | None = None) -> T:
        """Give a field of the line. One that has no default is required."""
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
        """Read the line's document, or the field `key`, which has a document in the same form."""
        format = self.field("format", str, "") or None
        if self.fields.get("base64") is not None:
            if any(self.fields.get(other) is not None for other in ("tree", "text")):
                raise BarkupError('A line with "base64" can have neither "tree" nor "text".')
            return self.service.recent.read(self._bytes(key or "base64"), format=format)
        form = self.either("tree", "text")
        value = self.fields[key or form]
        if form == "tree":
            is_editors = isinstance(value, dict) and "children" not in value and "content" in value
            if not (is_editors or format):
                return self.service.recent.read_tree(value)
            # An editor's own JSON. As compact text, it is known again when an answer comes back.
            value = write_json(value)
        if not isinstance(value, str):
            raise BarkupError(f"A document's text must be a string, not {kind_of(value)}.")
        return self.service.recent.read(value, format=format)

    def _bytes(self, key: str) -> bytes:
        try:
            return b64decode("".join(self.field(key, str).split()), validate=True)
        except ValueError:
            raise BarkupError(f"{quote(key)} must be the file's bytes in base64.") from None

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
        return Settings(
            edits=self.fields.get("edits"),
            budget=self.field("budget", int, BUDGET),
            strict=self.service.strict,
        )

    def reply(self) -> Reply | None:
        """Give the line's `reply`, or None if it has a program's `patch` instead."""
        if self.either("patch", "reply") == "patch":
            return None
        return self._reply()

    def replies(self) -> list[Reply]:
        """Give the line's `replies`. A reply is a text, or an object with the reply fields."""
        given = [
            n if isinstance(n, dict) else {"reply": n} for n in self.field("replies", list, [])
        ]
        for key in {key for each in given for key in each} - set(_REPLY_FIELDS):
            raise BarkupError(f"A reply has no field {quote(key)}. {suggest(key, _REPLY_FIELDS)}")
        return [Request(each, self.service)._reply() for each in given]

    def _reply(self) -> Reply:
        if not isinstance(text := self.fields.get("reply"), str):
            raise BarkupError(f'"reply" must be a string, not {kind_of(text)}.')
        stop = self.field("stopReason", str, "") or self.field("stop_reason", str, "")
        return Reply(text, stop or None, self.field("cutOff", bool, False))

    def selection(self, document: Document) -> "Selection | None":
        if self.fields.get("selection") is None:
            return None
        from barkup.editing.selection import Selection

        given = self.field("selection", dict)
        if given.keys() == {"from", "to"}:
            return Selection.from_prosemirror(document, given["from"], given["to"])
        if "id" not in given or not given.keys() <= {"id", "start", "end", "endId"}:
            raise BarkupError(
                'A selection has "from" and "to", or else "id" with "start", "end" and "endId".'
            )
        return Selection(given["id"], given.get("start", 0), given.get("end"), given.get("endId"))

    def selected(self, document: Document) -> "Selected | None":
        if (selection := self.selection(document)) is None:
            return None
        from barkup.editing.selection import Selected

        return Selected(document, selection)

    def included(self, result: Result) -> LineAnswer:
        """Give the forms of an accepted result's change that the line asks for, for an editor."""
        answer: LineAnswer = {}
        if "steps" in self._include():
            answer["steps"] = result.steps()
        if "textEdits" in self._include():
            answer["textEdits"] = result.text_edits()
        return answer

    def accepted(self, result: Result) -> LineAnswer:
        """Answer with an accepted result, and remember its document for the next line."""
        assert result.outcome is not None, "Only an accepted patch has a document."
        saved, recent = Saved(result.outcome), self.service.recent
        answer: dict[str, Any] = saved.fields(result) | self.included(result)
        if "groups" in self._include():
            from barkup.patch.review.summary import summary

            answer["groups"] = [
                {"number": number, "description": summary(group.accepted_edit or group.outcome)}
                | self.included(group)
                for number, group in enumerate(result.groups)
                if group.outcome
            ]
        if self.fields.get("base64") is not None:
            answer.setdefault("base64", b64encode(saved.data).decode())
        if "text" in answer:
            recent.wrote(answer["text"], saved.document, self.fields.get("format") or None)
        elif "tree" in self.fields and all(node.id == node.saved_id for node in result.document):
            recent.wrote_tree(answer["node"], result.document)
        return answer

    def _include(self) -> list[str]:
        names = self.field("include", list, [])
        for name in names:
            if name not in _INCLUDED:
                raise BarkupError(
                    f'"include" takes {listing(map(quote, _INCLUDED))}, not {quote(name)}.'
                )
        return names


def _apply(request: Request) -> LineAnswer:
    reply, policy, service = request.reply(), request.policy(), request.service
    document, base = request.document(), request.base()
    if request.fields.get("selection") is not None and (reply is None or base is not None):
        raise BarkupError('A "selection" limits a "reply", and takes no "patch" or "base".')
    selected = request.selected(document)

    def under(policy: Policy) -> Verdict:
        if reply is None:
            return Verdict(apply_patch(document, request.fields["patch"], policy, base))
        return judge(
            document, reply, policy=policy, base=base, strict=service.strict, selected=selected
        )

    verdict = under(policy)
    if verdict.result.ok and service.policy.within and service.policy.within != policy.within:
        verdict = under(replace(policy, within=service.policy.within, validators=()))
    result = verdict.result
    answer = request.accepted(result) if result.ok else _rejection(request, document, verdict)
    return answer | ({"message": verdict.message} if verdict.message else {})


def _rejection(request: Request, document: Document, verdict: Verdict) -> LineAnswer:
    """Answer with what to send to the model next, and with its question if it asks one."""
    issues, quotes = verdict.result.issues, [each.name == "replace" for each in verdict.operations]
    was_asked_to_quote = request.settings().for_document(document).edits == "quoted"
    is_quoted = any(quotes) if quotes else was_asked_to_quote and "reply" in request.fields
    feedback = feedback_on_quotes(_STYLE, issues) if is_quoted else feedback_of(_STYLE)(issues)
    answer: LineAnswer = verdict.result.to_dict() | {"feedback": feedback}
    if verdict.show:
        from barkup.editing.context.lines import context_for
        from barkup.editing.prompts import more_prompt

        more = context_for(document, request.settings()).more(verdict.show)
        answer["feedback"] = more_prompt(more, verdict.show)
    if verdict.question:
        answer["question"] = verdict.question
    return answer


def _view(request: Request) -> LineAnswer:
    from barkup.editing.context.lines import context_for

    context = context_for(request.document(), request.settings())
    view = context.view(request.field("request", str, ""), request.focus())
    return {"ok": True, "view": view, "whole": context.is_whole}


def _find(request: Request) -> LineAnswer:
    from barkup.editing.search import find, match_of

    query, limit = request.field("query", str), request.field("limit", int, _MATCHES)
    if not query.strip() or limit < 1:
        raise BarkupError("A search needs some words, and a limit of at least 1.")
    document = request.document()
    return {"ok": True, "matches": [match_of(document, n) for n in find(document, query, limit)]}


def _check(request: Request) -> LineAnswer:
    document = request.document()
    issues = [issue.to_dict() for issue in document.check()]
    facts = {"format": document.format.name, "nodes": len(document)}
    return {"ok": not issues, "issues": issues} | facts


def _diff(request: Request) -> LineAnswer:
    from barkup.patch.diff import diff

    if (base := request.base()) is None:
        raise BarkupError('This action needs "base", the version to start from.')
    return {"ok": True, "operations": diff(base, request.document())}


def _prompt(request: Request) -> LineAnswer:
    from barkup.editing.conversation import Conversation

    if request.field("sweep", bool, False):
        raise BarkupError('A sweep takes several calls, so use the action "propose".')
    conversation = Conversation(
        document := request.document(),
        request.field("request", str),
        request.focus(),
        request.settings(),
        request.policy(),
        request.field("instructions", str, ""),
        short_ids=False,
        selected=request.selected(document),
    )
    return {"ok": True, "messages": conversation.messages}


def _live(request: Request) -> LineAnswer:
    from barkup.serving import proposals

    actions = {"propose": proposals.propose, "review": proposals.review, "accept": proposals.accept}
    return actions[request.fields["action"]](request)


ACTIONS: dict[str, Callable[[Request], LineAnswer]] = {
    "apply": _apply,
    "view": _view,
    "find": _find,
    "check": _check,
    "diff": _diff,
    "prompt": _prompt,
    **dict.fromkeys(("propose", "review", "accept"), _live),
}
"""An action imports what only it needs, so that the first `apply` does not wait for the rest."""


def _echo(fields: dict[str, object]) -> LineAnswer:
    try:
        return {"id": copy_value(fields["id"])} if "id" in fields else {}
    except BadValue as fault:
        raise BarkupError(f'"id" {fault}.') from None


def _check_fields(fields: dict[str, object]) -> None:
    for key in fields:
        if key not in _FIELDS:
            advice = 'It goes inside "policy".' if is_policy_field(key) else suggest(key, _FIELDS)
            raise BarkupError(f"A line has no field {quote(key)}. {advice}")
