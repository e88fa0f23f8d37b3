"""The base class of operations, and how one declares its fields."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from barkup import limits
from barkup.document.content_model import ExampleWords
from barkup.document.effects import ABSENT, Change
from barkup.document.format import Format
from barkup.notation.tags import shown_value, written
from barkup.notation.values import kebab
from barkup.patch.draft import Draft, Placement
from barkup.text.references import in_attribute
from barkup.text.values import copy_attributes

if TYPE_CHECKING:
    from barkup.patch.quoting.stage import TextStage

Fields = dict[str, Any]
"""An operation as JSON."""
Kind = Literal["id", "string", "markup", "value", "node", "attributes", "flag", "count", "array"]
PLACEMENTS = ("before", "after", "parentId")
Rename = Callable[[str, str], str]
"""A function from an id, and the field that it stands in, to another id."""

_TAG = re.compile(r"""<[^\s<>/!](?:[^<>"']|"[^"]*"|'[^']*')*+>""")
_ATTRIBUTE = re.compile(r"""(\s[^\s=]++\s*+=\s*+)(?:"([^"]*)"|'([^']*)'|((?:[^\s>/]|/(?!>))++))""")


class _Field:
    """A declared field of an operation. It reads its value from the operation's JSON."""

    def __init__(self, kind: Kind, is_required: bool, key: str | None) -> None:
        self.kind, self.is_required, self.key = kind, is_required, key or ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = self.key or name

    def __get__(self, operation: "Operation | None", owner: type) -> object:
        return self if operation is None else operation.json.get(self.key)


def required(kind: Kind, key: str | None = None) -> Any:
    """Declare a field. `key` is its name in JSON, where that is not its name in Python."""
    return _Field(kind, True, key)


def optional(kind: Kind, key: str | None = None) -> Any:
    """Declare a field that is None when it is left out."""
    return _Field(kind, False, key)


class NamedId(NamedTuple):
    """An id in an operation, and the field that it stands in."""

    field: str
    node_id: str


class Vocabulary(ExampleWords):
    """A document's own words for examples, since small models copy placeholders."""

    @property
    def markup(self) -> str:
        """The example node as a view would show it."""
        name, attributes = self.node["type"], self.node.get("attributes", {})
        if "text" in self.node:
            pairs = {"data-name": self.node.get("name")}
            pairs |= {key: shown_value(value) for key, value in attributes.items()}
            return f"<{name}{written(pairs)}>{self.node['text']}</{name}>"
        pairs = {f"data-{kebab(key)}": shown_value(value) for key, value in attributes.items()}
        return f"<div{written({'data-type': name} | pairs)}></div>"


class Operation(ABC):
    """One step of a patch. `parse_patch` makes it from JSON, once, after checking its fields."""

    name: str
    summary: ClassVar[str] = ""
    """The line that describes the operation to a model. Without one, it is never offered."""
    synonyms: ClassVar[Sequence[str]] = ()
    """Other names that models invent for the operation."""
    destructive: ClassVar[bool] = False
    """Whether the operation can lose content. A hint then suggests it only for a misspelling."""
    in_place: bool = False
    """Whether the operation leaves every node where it is."""
    placed: ClassVar[bool] = False
    """Whether the operation also takes exactly one of `PLACEMENTS`."""
    overwrites: ClassVar[bool] = True
    """Whether the operation can lose content unasked, so that prompts and schemas offer `drops`.

    Every operation accepts that flag, since a hint may ask for it.
    """

    fields: Mapping[str, Kind] = {}
    required: ClassVar[Sequence[str]] = ()
    id_fields: Sequence[str] = ()
    """The fields whose whole value is an id, placements included."""

    def __init_subclass__(cls) -> None:
        own = [field for field in vars(cls).values() if isinstance(field, _Field)]
        fields = {**cls.fields, **{field.key: field.kind for field in own}}
        # It comes last in a schema, so that a model writes it after what it would confirm.
        fields.pop("drops", None)
        cls.fields = {**fields, "drops": "flag"} if cls.overwrites else fields
        cls.required = [*cls.required, *(field.key for field in own if field.is_required)]
        ids = [key for key, kind in cls.fields.items() if kind == "id"]
        cls.id_fields = [*ids, *PLACEMENTS] if cls.placed else ids

    def __init__(self, json: Fields) -> None:
        self.json = json

    @classmethod
    def of(cls, json: Fields) -> Self:
        """Make the operation from JSON that is known to fit, and needs no `op`."""
        return cls({"op": cls.name} | json)

    def to_dict(self) -> Fields:
        """Give the operation as JSON that shares nothing with it."""
        # A node is two levels of JSON, and its values may be as deep again as a document.
        return copy_attributes(self.json, -2 * limits.DEPTH - 16)

    def detached(self) -> Self:
        """Give the same operation, sharing no list or dict with the patch that it came from."""
        return type(self)(self.to_dict())

    def renamed(self, rename: Rename) -> Self:
        """Give the operation with each id replaced, those in its markup too."""
        json = dict(self.json)
        for key, value in self.json.items():
            if key in self.id_fields:
                json[key] = rename(value, key)
            elif self.fields.get(key) == "markup":
                json[key] = _with_ids_renamed(value, key, rename)
        return type(self)(json)

    def named_ids(self) -> list[NamedId]:
        """List the ids that `renamed` would replace."""
        found: list[NamedId] = []

        def note(node_id: str, field: str) -> str:
            found.append(NamedId(field, node_id))
            return node_id

        self.renamed(note)
        return found

    @property
    def quote(self) -> str | None:
        """The old words that the operation quotes, which shows that its author knows them."""
        words = self.json.get("find")
        return words if isinstance(words, str) else None

    @property
    def drops(self) -> bool:
        """Whether the author confirms that what the operation loses is meant to go."""
        return self.json.get("drops") is True

    @property
    def subject_id(self) -> str | None:
        """The id of the node that the operation acts on, if it names one."""
        node_id = self.json.get("id")
        return node_id if isinstance(node_id, str) else None

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return bool(cls.summary)

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        """Give example values for the fields besides `op` and a placement."""
        return {key: "a1" if cls.fields[key] == "id" else "New words." for key in cls.required}

    @classmethod
    def examples(cls, words: Vocabulary) -> Iterator[Fields]:
        """Give one whole example, or one for each placement."""
        places = [{how: "b2"} for how in PLACEMENTS] if cls.placed else [{}]
        return ({"op": cls.name} | cls.example(words) | place for place in places)

    @abstractmethod
    def apply(self, draft: Draft) -> Change:
        """Change the draft, or raise a `Refusal`. The result is what an app is shown of it."""

    def edits_text(self, format: Format) -> bool:
        """Tell whether the operation works on the file's own text, through `edit_text`."""
        return False

    def edit_text(self, stage: "TextStage") -> bool:
        """Edit the text, or raise a `Refusal`. False asks for `apply` to be called instead."""
        return False

    def change(self, node_id: str, before: object = ABSENT, after: object = ABSENT) -> Change:
        return Change(self.name, node_id, before, after)


class Compound(Operation):
    """An operation that finds its own place, and then does its work through operations by id."""

    @abstractmethod
    def steps(self, draft: Draft) -> Iterable[Operation]:
        """Give the operations that do the work. Each is applied before the next is asked for."""

    def check_carried(self, steps: Sequence[Operation], draft: Draft) -> None:
        """Raise a `Refusal` if the steps that it took in another version are wrong in this one."""

    def apply(self, draft: Draft) -> Change:
        steps, changes = [], []
        for step in self.steps(draft):
            steps.append(step)
            changes.append(step.apply(draft))
        draft.steps[draft.op_index] = steps
        if len(changes) == 1:
            return changes[0]._replace(op=self.name)
        return self.change(changes[0].node_id if changes else draft.original.root.id)


class Pinned(Compound):
    """A compound operation with the steps that it took in one version of a document.

    Carried to another version, it acts on the same nodes, and does not look for its place again.
    """

    def __init__(self, operation: Operation, steps: Sequence[Operation]) -> None:
        super().__init__(operation.json)
        self.operation, self._steps, self.name = operation, steps, operation.name

    @property
    def quote(self) -> str | None:
        return self.operation.quote

    def steps(self, draft: Draft) -> Iterable[Operation]:
        if isinstance(self.operation, Compound):
            self.operation.check_carried(self._steps, draft)
        return self._steps

    def detached(self) -> Self:
        return type(self)(self.operation.detached(), [each.detached() for each in self._steps])

    def renamed(self, rename: Rename) -> Self:
        steps = [each.renamed(rename) for each in self._steps]
        return type(self)(self.operation.renamed(rename), steps)


class Placed(Operation):
    """An operation that puts nodes before or after a sibling, or at the end of a parent."""

    placed = True

    @property
    def placement(self) -> Placement:
        return placement_of(self.json)


def placement_of(fields: Fields) -> Placement:
    return next(Placement(how, fields[how]) for how in PLACEMENTS if how in fields)


def _with_ids_renamed(markup: str, field: str, rename: Rename) -> str:
    """Replace each `id` attribute. `rename` is also told the field that the markup stands in."""

    def attribute(found: re.Match[str]) -> str:
        old = in_attribute(found[2] or found[3] or found[4] or "")
        new = rename(old, field) if found[1].strip("= \t\r\n") == "id" else old
        return found[0] if new == old else f'{found[1]}"{escape(new)}"'

    return _TAG.sub(lambda tag: _ATTRIBUTE.sub(attribute, tag[0]), markup)
