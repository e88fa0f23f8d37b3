"""Finds the faults of a document that RELAX NG refuses, by asking about parts of it.

libxml2 stops at the first fault, and often blames an ancestor. So a skeleton of the document is
validated instead, in which every element is a stub but those in question and their ancestors.
An element that fails is changed in small ways, and the change that mends it names the fault.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

from lxml import etree

from barkup.document.issues import Violation
from barkup.formats.xmlschema.instance import has_words, spelled
from barkup.formats.xmlschema.reporter import Reporter, masking
from barkup.formats.xmlschema.sources import Element
from barkup.formats.xmlschema.vocabulary import CONTENT, local

STUB = "barkup-stub"
"""The attribute that marks a stub: an empty element that passes wherever its name is allowed."""
_BUDGET = 2_000_000
"""How many elements may be built for skeletons. Faults not traced by then are reported as one."""
_QUESTION = 100
"""The fixed cost of validating one skeleton, counted in elements."""
_SUSPECTS = 200
"""How many children are tried, one at a time, as the one that does not belong."""
_PLACES = 4
"""How many places at an element's start are tried for a missing child."""


def stand_in(key: str) -> str:
    """Name the attribute that passes for `key` in a skeleton, whatever its value."""
    return f"barkup-as-{key.replace(':', '.')}"


@dataclass(frozen=True)
class _Shape:
    """An element as it is put in the skeleton. A child that is a `str` is a made-up stub."""

    element: Element
    attributes: dict[str, str]
    children: Sequence[Element | str]
    text: bool = True
    opened: dict[Element, "_Shape | None"] = field(default_factory=dict)
    """The children that are not stubs: each has a shape, or None if it is there whole."""


_Passes = Callable[[_Shape], bool]


class _BudgetSpent(Exception):
    """Raised to stop the search once it has built `_BUDGET` elements."""


class Prober:
    """Traces the faults of one invalid document, by validating skeletons of it."""

    def __init__(
        self,
        validate: Callable[[Element], bool],
        holds: Callable[[Element], list[str]],
        reporter: Reporter,
    ) -> None:
        """`holds` names the children that an element of such a name may have somewhere."""
        self._validate, self._holds, self._reporter = validate, holds, reporter
        self._left = _BUDGET
        self._found: list[Violation] = []

    def violations(self) -> list[Violation]:
        root = self._reporter.instance.root
        if not self._validate(_stub(_buildable(root.tag))):
            return [masking(self._reporter.bad_root(root), [root])]
        try:
            self._examine(root, self._ask)
        except _BudgetSpent:
            why = "it may have more faults than could be traced"
            self._found.append(masking(self._reporter.other(root, why), [root]))
        return self._found

    def _ask(self, shape: _Shape) -> bool:
        """Tell whether the skeleton with this shape at its root is valid."""
        self._left -= _QUESTION
        if self._left < 0:
            raise _BudgetSpent
        return self._validate(self._built(shape))

    def _built(self, shape: _Shape) -> Element:
        source = shape.element
        built = etree.Element(_buildable(source.tag), shape.attributes, source.nsmap)  # type: ignore[arg-type]
        words = [source.text, *(child.tail for child in source)] if shape.text else []
        if not shape.children:
            built.text = "".join(filter(None, words)) or None
        elif shape.text:
            built.text = source.text
        self._left -= len(shape.children)
        for child in shape.children:
            if isinstance(child, str):
                built.append(_stub(child))
                continue
            if child not in shape.opened:
                copy = _stub(_buildable(child.tag))
            else:
                inner = shape.opened[child]
                copy = deepcopy(child) if inner is None else self._built(inner)
            copy.tail = _text_after(child) if shape.text else None
            built.append(copy)
        return built

    def _examine(self, element: Element, passes: _Passes) -> None:
        """Record the faults of an element itself, and then look for those inside its children."""
        attributes = {_buildable(str(key)): str(value) for key, value in element.items()}
        shape = self._mended(_Shape(element, attributes, element.findall("*")), passes)
        if shape:
            children = [child for child in shape.children if not isinstance(child, str)]
            self._search(shape, children, passes)

    def _search(self, shape: _Shape, children: list[Element], passes: _Passes) -> None:
        """Halve the children until one that fails is alone, and examine that one."""
        if not children or passes(replace(shape, opened=dict.fromkeys(children))):
            return
        if len(children) == 1:
            only = children[0]
            self._examine(only, lambda inner: passes(replace(shape, opened={only: inner})))
            return
        known, middle = len(self._found), len(children) // 2
        self._search(shape, children[:middle], passes)
        self._search(shape, children[middle:], passes)
        if len(self._found) == known:
            violation = self._reporter.other(shape.element, "its children do not go together")
            self._found.append(masking(violation, [shape.element]))

    def _mended(self, shape: _Shape, passes: _Passes) -> _Shape | None:
        """Record an element's own faults, and give a shape without them, or None if none passes."""
        if passes(shape):
            return shape
        for repair in (self._attributes, self._text, self._strays, self._gaps):
            if mended := repair(shape, passes):
                return mended
        if (known := self._without_unknown_names(shape)) != shape:
            return self._mended(known, passes)
        why = "its attributes and content match none of its patterns"
        self._found.append(masking(self._reporter.other(shape.element, why), [shape.element]))
        return None

    def _without_unknown_names(self, shape: _Shape) -> _Shape:
        """Drop and report the attributes and children that this element never has.

        This helps with several faults at once. It is tried last, since a wildcard may allow any
        name.
        """
        element, reporter = shape.element, self._reporter
        declared, held = reporter.vocabulary.attributes(element.tag), self._holds(element)
        attributes, children = {}, []
        for key, value in shape.attributes.items():
            if (name := spelled(key, element)) in declared or local(name) in declared:
                attributes[key] = value
            else:
                self._found.append(reporter.unknown_attribute(element, name))
        for child in shape.children:
            if isinstance(child, str) or local(child.tag) in held:
                children.append(child)
            else:
                self._found.append(masking(reporter.stray(element, child), [child]))
        return replace(shape, attributes=attributes, children=children)

    def _attributes(self, shape: _Shape, passes: _Passes) -> _Shape | None:
        """Find faulty attributes: start from stand-ins, and put real ones back one at a time."""
        element, reporter = shape.element, self._reporter
        declared = [key for key in reporter.vocabulary.attributes(element.tag) if key != CONTENT]
        names = {key: spelled(key, element) for key in shape.attributes}
        present = [name for name in names.values() if name in declared]
        absent = [name for name in declared if name not in present]
        starts = [present, *([*present, name] for name in absent)]
        starts += [[each for each in present if each != name] for name in present]
        for start in starts:
            kept = dict.fromkeys(map(stand_in, start), "")
            if passes(replace(shape, attributes=kept)):
                break
        else:
            return None
        self._found += [reporter.missing_attribute(element, key) for key in start if key in absent]
        for key, name in names.items():
            trial = {each: kept[each] for each in kept if each != stand_in(name)}
            trial[key] = shape.attributes[key]
            if passes(replace(shape, attributes=trial)):
                kept = trial
            else:
                violation = reporter.bad_value if name in start else reporter.unknown_attribute
                self._found.append(violation(element, name))
        return replace(shape, attributes=kept)

    def _text(self, shape: _Shape, passes: _Passes) -> _Shape | None:
        """Find whether the element's text is the fault."""
        element, reporter = shape.element, self._reporter
        typed = CONTENT in reporter.vocabulary.attributes(element.tag)
        if typed and not shape.children and not self._holds(element):
            # No text is known to pass, so the attributes stay unchecked.
            self._found.append(masking(reporter.bad_text(element), [element]))
            return replace(shape, attributes={STUB: ""}, text=False)
        if has_words(element) and passes(mended := replace(shape, text=False)):
            self._found.append(reporter.stray_text(element))
            return mended
        return None

    def _strays(self, shape: _Shape, passes: _Passes) -> _Shape | None:
        """Find children that do not belong, by leaving out unknown ones, one child or one type."""
        children = [child for child in shape.children if not isinstance(child, str)]
        kinds: dict[str, list[Element]] = {}
        for child in children:
            kinds.setdefault(child.tag, []).append(child)
        known = self._reporter.vocabulary.elements
        unknown = [child for child in children if local(child.tag) not in known]
        # A stray is most often of a kind that is rare among its siblings.
        rarest = sorted(kinds.values(), key=len)
        singles = [[child] for kind in rarest for child in reversed(kind)]
        suspects = [*singles[:_SUSPECTS], *(kind for kind in rarest if len(kind) > 1)]
        for group in [[], *suspects] if unknown else suspects:
            strays = dict.fromkeys([*unknown, *group])
            mended = replace(shape, children=[each for each in children if each not in strays])
            if passes(mended):
                for child in strays:
                    self._found.append(masking(self._reporter.stray(shape.element, child), [child]))
                return mended
        return None

    def _gaps(self, shape: _Shape, passes: _Passes) -> _Shape | None:
        """Find a missing child, by trying each possible one near the start and at the end."""
        element, children = shape.element, shape.children
        namespace = element.tag[: element.tag.find("}") + 1]
        for place in dict.fromkeys([len(children), *range(min(len(children), _PLACES))]):
            mended = {
                name: replace(
                    shape, children=[*children[:place], namespace + name, *children[place:]]
                )
                for name in self._holds(element)
            }
            if fitting := [name for name in mended if passes(mended[name])]:
                before = next((c for c in children[place:] if not isinstance(c, str)), None)
                self._found.append(self._reporter.lacking(element, fitting, before))
                return mended[fitting[0]]
        return None


def _stub(tag: str) -> Element:
    return etree.Element(tag, {STUB: ""})


def _buildable(name: str) -> str:
    """Replace the colon of an unbound prefix, which lxml refuses. No schema takes either form."""
    return name if name.startswith("{") else name.replace(":", "..")


def _text_after(element: Element) -> str | None:
    """Give the text between an element and the next, passing over comments."""
    texts, following = [element.tail], element.getnext()
    while following is not None and not isinstance(following.tag, str):
        texts.append(following.tail)
        following = following.getnext()
    return "".join(filter(None, texts)) or None
