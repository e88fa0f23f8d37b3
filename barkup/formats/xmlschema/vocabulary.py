"""The elements and attributes that a schema declares, for hints and for checking IDs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from barkup.formats.xmlschema.sources import Element

CONTENT = ""
"""Stands for an element's own text, where an attribute's name is expected."""


@dataclass
class Values:
    """Everything that the declarations of one attribute say of its values."""

    types: set[str] = field(default_factory=set)
    choices: list[str] = field(default_factory=list)

    @property
    def is_id(self) -> bool:
        return self.types == {"ID"}

    @property
    def is_reference(self) -> bool:
        return bool(self.types) and self.types <= {"IDREF", "IDREFS"}


Attributes = dict[str, Values]


class SchemaVocabulary:
    """The attributes of each element, by its name without a namespace. Namesakes are merged."""

    def __init__(self, declarations: Iterable[tuple[str, Iterable[tuple[str, Values]]]]) -> None:
        self.elements: dict[str, Attributes] = {}
        for name, declared in declarations:
            attributes = self.elements.setdefault(local(name), {})
            for key, values in declared:
                merged = attributes.setdefault(key, Values())
                merged.types |= values.types
                merged.choices += [each for each in values.choices if each not in merged.choices]
        every = (pair for attributes in self.elements.values() for pair in attributes.items())
        self.id_keys = {"xml:id", *(key for key, values in every if "ID" in values.types)}

    def attributes(self, element: str) -> Attributes:
        return self.elements.get(local(element), {})

    def values(self, element: str, key: str) -> Values:
        attributes = self.attributes(element)
        return attributes.get(key) or attributes.get(local(key)) or Values()


def local(name: str) -> str:
    """Give a name without its prefix or `{namespace}`."""
    return name.rpartition("}")[2].rpartition(":")[2]


def by_name(definitions: Iterable[Element]) -> defaultdict[str, list[Element]]:
    """Group a schema's definitions by their `name` attribute."""
    named = defaultdict(list)
    for definition in definitions:
        named[definition.get("name", "").strip()].append(definition)
    return named


def reach(
    start: Element, meaning: Callable[[Element], Iterable[Element]], stops: tuple[str, ...] = ()
) -> Iterator[Element]:
    """Walk the parts of a declaration, following each reference through `meaning`.

    A part whose tag is in `stops` is given, but not entered.
    """
    seen: set[Element] = set()
    stack = [*meaning(start), *start.iterchildren("*")][::-1]
    while stack:
        if (part := stack.pop()) not in seen:
            seen.add(part)
            yield part
            if part.tag not in stops:
                stack += [*meaning(part), *part.iterchildren("*")][::-1]
