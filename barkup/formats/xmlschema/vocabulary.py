"""What a schema declares, by name. It supplies hints and the ID rules, which libxml2 skimps."""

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


class Vocabulary:
    """Elements go by their local names, so those that share one are merged."""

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
    return name.rpartition("}")[2].rpartition(":")[2]


def by_name(definitions: Iterable[Element]) -> defaultdict[str, list[Element]]:
    named = defaultdict(list)
    for definition in definitions:
        named[definition.get("name", "").strip()].append(definition)
    return named


def reach(
    start: Element, meaning: Callable[[Element], Iterable[Element]], stops: tuple[str, ...] = ()
) -> Iterator[Element]:
    """The parts of a declaration and of those that it refers to, but not what is in `stops`."""
    seen: set[Element] = set()
    stack = [*meaning(start), *start.iterchildren("*")][::-1]
    while stack:
        if (part := stack.pop()) not in seen:
            seen.add(part)
            yield part
            if part.tag not in stops:
                stack += [*meaning(part), *part.iterchildren("*")][::-1]
