"""The wording of each kind of fault, the same whichever kind of schema found it."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import cast

from lxml import etree

from barkup.document.issues import Violation
from barkup.document.reasons import Reason
from barkup.formats.xmlschema.instance import Instance, attributes_of, name_of
from barkup.formats.xmlschema.sources import Element, sentence
from barkup.formats.xmlschema.vocabulary import CONTENT, SchemaVocabulary, local
from barkup.text.wording import listing, nearest, quote, suggest

OTHER: Reason = "schema-violation"


class MaskingViolation(Violation):
    """A violation that may hide others, since validation went no further there.

    A patch is blamed only for new violations. This one counts as new whenever the content that it
    hides has changed.
    """

    hidden: str
    """A digest of the content that was not checked."""

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        return (self.node_id, self.reason, self.attribute, f"{self.subject} {self.hidden}")


def masking(violation: Violation, hidden: Iterable[Element | str]) -> Violation:
    """Mark a violation as hiding any others in these elements or texts."""
    digest = sha256(getattr(violation, "hidden", "").encode())
    for part in hidden:
        text = part if isinstance(part, str) else etree.tostring(part, with_tail=False).decode()
        digest.update(text.encode(errors="replace"))
    marked = MaskingViolation(*violation)
    marked.hidden = digest.hexdigest()
    return marked


class Reporter:
    """Makes the violations for one document, each with its node, message and hint."""

    def __init__(self, instance: Instance, vocabulary: SchemaVocabulary) -> None:
        self.instance, self.vocabulary = instance, vocabulary

    def unknown_type(self, element: Element) -> Violation:
        name = name_of(element)
        message = f"The element {quote(name)} is not in the schema."
        hint = suggest(local(name), self.vocabulary.elements)
        return self._at(element, "unknown-type", message, hint, subject=name)

    def bad_root(self, root: Element, hint: str | None = None) -> Violation:
        namespace = root.tag[1:].partition("}")[0] if root.tag.startswith("{") else None
        where = f"the namespace {quote(namespace)}" if namespace else "no namespace"
        message = f"{quote(name_of(root))}, in {where}, cannot be the root."
        hint = hint or "Check that this is the document's schema, and that the namespace is right."
        return self._at(root, "invalid-root", message, hint, subject=root.tag)

    def stray(self, parent: Element, child: Element, expected: Sequence[str] = ()) -> Violation:
        """Report a child that cannot stand where it does."""
        name, child_id = name_of(child), self.instance.node(child).id
        if local(name) not in self.vocabulary.elements:
            return self.unknown_type(child)
        message = f"{quote(name)} (id {quote(child_id)}) does not fit here in {_named(parent)}."
        hint = f"Expected here: {_choice(expected)}." if expected else "Put it somewhere else."
        return self._at(parent, "invalid-child", message, hint, subject=child_id)

    def lacking(
        self, parent: Element, expected: Sequence[str], before: Element | None
    ) -> Violation:
        """Report that one of the `expected` children is missing before `before`, or at the end."""
        place = "at its end" if before is None else f"before {_named(before)}"
        message = f"{_named(parent)} needs {_choice(expected) or 'more content'} {place}."
        hint = f"Add what is missing, or remove {quote(self.instance.node(parent).id)} as well."
        subject = " ".join([*expected, "" if before is None else self.instance.node(before).id])
        return self._at(
            parent, "invalid-child-count", message, hint, "too-few-children", subject=subject
        )

    def unfinished(self, parent: Element, expected: Sequence[str]) -> Violation:
        """Report a missing last child, when `expected` is what may come next and not what must."""
        hint = f"Among what may come next: {_choice(expected)}." if expected else None
        message = f"{_named(parent)} ends too soon: a required child is missing."
        return self.lacking(parent, expected, None)._replace(message=message, hint=hint)

    def stray_text(self, element: Element) -> Violation:
        message = f"{_named(element)} cannot hold text of its own."
        hint = "Put the words in a child element that takes text."
        words = "".join(filter(None, (element.text, *(child.tail for child in element))))
        return self._at(element, "unexpected-text", message, hint, subject="".join(words.split()))

    def bad_text(self, element: Element, why: str | None = None) -> Violation:
        text = element.text or ""
        message = f"The text of {_named(element)} cannot be {quote(text)}."
        hint = self._allowed(element, CONTENT, text, why)
        return self._at(element, "invalid-text", message, hint, OTHER, subject=text)

    def unknown_attribute(self, element: Element, key: str) -> Violation:
        message = f"The attribute {quote(key)} is not allowed on {_named(element)}."
        declared = self.vocabulary.attributes(element.tag)
        hint = suggest(key, [each for each in declared if each not in (CONTENT, key)])
        if key in declared:
            hint = "It is allowed only in another place, or with other attributes or content."
        value = attributes_of(element).get(key, "")
        return self._at(element, "unknown-attribute", message, hint, key=key, subject=value)

    def missing_attribute(self, element: Element, key: str) -> Violation:
        message = f"{_named(element)} needs the attribute {quote(key)}."
        choices = _choice(self.vocabulary.values(element.tag, key).choices)
        hint = f"Set {quote(key)} to {choices}." if choices else f"Give it {quote(key)}."
        return self._at(element, "missing-attribute", message, hint, key=key)

    def bad_value(self, element: Element, key: str, why: str | None = None) -> Violation:
        node = self.instance.node(element)
        value = attributes_of(element).get(key) or node.attributes.get(key, "")
        message = f"The attribute {quote(key)} of {_named(element)} cannot be {quote(value)}."
        hint = self._allowed(element, key, value, why)
        return self._at(element, "invalid-attribute-value", message, hint, OTHER, key, value)

    def duplicate(self, element: Element, key: str, value: str) -> Violation:
        message = f"The id {quote(value)} is already in use."
        return self._at(element, "duplicate-id", message, "Choose another.", key=key, subject=value)

    def dangling(self, element: Element, key: str, target: str) -> Violation:
        """Report a reference to an ID that no element has."""
        what = f"The attribute {quote(key)}" if key else "The text"
        message = f"{what} of {_named(element)} refers to {quote(target)}, "
        message += "which is not in the document."
        hint = "Refer to an id that stays, or remove the reference as well."
        return self._at(element, "invalid-reference", message, hint, "dangling-ref", key, target)

    def other(self, element: Element, why: str) -> Violation:
        """Report a fault that has no wording of its own here."""
        message = f"{_named(element)} breaks the schema: {sentence(why)}"
        return self._at(element, OTHER, message, None, subject=why)

    def _allowed(self, element: Element, key: str, value: str, why: str | None) -> str | None:
        """Write a hint that says which values the schema allows."""
        values = self.vocabulary.values(element.tag, key)
        if choices := [each for each in values.choices if each != value]:
            match = nearest(value, choices)
            return f"Did you mean {quote(match)}?" if match else f"Use {_choice(choices)}."
        if why or not values.types:
            return why and sentence(why)
        return f"It must be a valid {listing(sorted(values.types))}, within the schema's limits."

    def _at(
        self,
        element: Element,
        code: str,
        message: str,
        hint: str | None,
        reason: Reason | None = None,
        key: str | None = None,
        subject: str = "",
    ) -> Violation:
        node_id = self.instance.node(element).id
        return Violation(
            code, reason or cast(Reason, code), message, node_id, key or None, hint, subject
        )


def _named(element: Element) -> str:
    return quote(name_of(element))


def _choice(names: Iterable[str]) -> str:
    return listing(map(quote, names))
