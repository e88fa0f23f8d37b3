"""What every operation has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

from barkup.document.effects import ABSENT, Change
from barkup.document.format import Format
from barkup.notation.tags import shown_value, written
from barkup.notation.values import kebab
from barkup.patch.draft import Draft, Placement

Fields = dict[str, Any]
"""An operation as JSON."""
Kind = Literal["id", "string", "markup", "value", "node", "attributes", "flag", "count", "array"]
PLACEMENTS = ("before", "after", "parentId")


class _Field(NamedTuple):
    kind: Kind
    required: bool
    key: str | None


def required(kind: Kind, key: str | None = None) -> Any:
    """Declares a field. `key` is its name in JSON, where that is not its name in Python."""
    return _Field(kind, True, key)


def optional(kind: Kind, key: str | None = None) -> Any:
    """The same for a field that is None when it is left out."""
    return _Field(kind, False, key)


class Vocabulary(NamedTuple):
    """A document's own words for examples, since small models copy placeholders."""

    key: str
    value: object
    node: Fields
    inline: str = ""
    other_type: str = ""

    @property
    def markup(self) -> str:
        """`node` as a view would show it."""
        name, attributes = self.node["type"], self.node.get("attributes", {})
        if "text" in self.node:
            pairs = {"data-name": self.node.get("name")}
            pairs |= {key: shown_value(value) for key, value in attributes.items()}
            return f"<{name}{written(pairs)}>{self.node['text']}</{name}>"
        pairs = {f"data-{kebab(key)}": shown_value(value) for key, value in attributes.items()}
        return f"<div{written({'data-type': name} | pairs)}></div>"


class Operation(ABC):
    name: ClassVar[str]
    summary: ClassVar[str] = ""
    """One line for a model. An operation without one is never offered."""
    synonyms: ClassVar[Sequence[str]] = ()
    """Names that models invent for it."""
    destructive: ClassVar[bool] = False
    """Whether it could do more harm than was meant. A hint offers it only for a slip of the pen."""
    in_place: ClassVar[bool] = False
    """Whether it leaves every node where it is."""
    placed: ClassVar[bool] = False
    """Whether it also takes exactly one of `PLACEMENTS`."""

    fields: ClassVar[Mapping[str, Kind]] = {}
    required: ClassVar[Sequence[str]] = ()
    _slots: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls, without: Sequence[str] = ()) -> None:
        fields, needed, slots = dict(cls.fields), list(cls.required), dict(cls._slots)
        for slot, field in list(vars(cls).items()):
            if isinstance(field, _Field):
                key = field.key or slot
                fields[key], slots[key] = field.kind, slot
                needed += [key] * field.required
                setattr(cls, slot, None)
        cls.fields = {key: kind for key, kind in fields.items() if key not in without}
        cls.required, cls._slots = needed, slots

    @classmethod
    def of(cls, fields: Fields) -> Self:
        """From JSON whose fields are known to fit."""
        operation, slots = cls(), cls._slots
        for key, value in fields.items():
            if key in slots:
                setattr(operation, slots[key], value)
            elif key != "op":
                vars(operation)["placement"] = Placement(key, value)
        return operation

    @classmethod
    def is_offered(cls, format: Format) -> bool:
        return bool(cls.summary)

    @classmethod
    def example(cls, words: Vocabulary) -> Fields:
        """Its fields besides `op` and a placement."""
        return {key: "a1" if cls.fields[key] == "id" else "New words." for key in cls.required}

    @classmethod
    def examples(cls, words: Vocabulary) -> Iterator[Fields]:
        """One whole example, or one for each placement."""
        places = [{how: "b2"} for how in PLACEMENTS] if cls.placed else [{}]
        return ({"op": cls.name} | cls.example(words) | place for place in places)

    @abstractmethod
    def apply(self, draft: Draft) -> Change:
        """Change the draft, or raise a `Refusal`. The result is what an app is shown of it."""

    def change(self, node_id: str, before: object = ABSENT, after: object = ABSENT) -> Change:
        return Change(self.name, node_id, before, after)


class Placed(Operation):
    placed = True
    placement: Placement


def placement_of(fields: Fields) -> Placement:
    return next(Placement(how, fields[how]) for how in PLACEMENTS if how in fields)


def named_ids(fields: object) -> Iterator[tuple[str, str]]:
    """The usual fields of an operation, well formed or not, that name a node, and those ids."""
    for key in ("id", "through", *PLACEMENTS):
        if isinstance(fields, dict) and isinstance(fields.get(key), str):
            yield key, fields[key]
