"""Checks an attribute's value against the JSON Schema in its `schema` key.

Importing jsonschema is slow, so this module is imported only for grammars that have such a key.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import extend
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from barkup.errors import grammar_error
from barkup.grammar.patterns import Pattern, compiled, translated
from barkup.text.values import copy_value, exact
from barkup.text.wording import clip, listing, nearest, printable, quote

_ANNOTATIONS = (
    *("$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "$comment", "definitions"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("then", "else", "minContains", "maxContains"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
)
_KEYWORDS = frozenset((*Draft202012Validator.VALIDATORS, *_ANNOTATIONS))
_WORDING = {
    "const": "is not {limit}",
    "type": "is not of type {limit}",
    "minimum": "is below the minimum of {limit}",
    "maximum": "is above the maximum of {limit}",
    "exclusiveMinimum": "is not above {limit}",
    "exclusiveMaximum": "is not below {limit}",
    "multipleOf": "is not a multiple of {limit}",
    "minLength": "is shorter than {limit} characters",
    "maxLength": "is longer than {limit} characters",
    "minItems": "has fewer than {limit} items",
    "maxItems": "has more than {limit} items",
    "pattern": "does not match the pattern {limit}",
}


class BrokenRule(NamedTuple):
    """The way in which a value breaks its schema, worded to follow a colon."""

    message: str
    hint: str | None = None


def _multiple_of(
    validator: Any, step: float, value: Any, schema: object
) -> Iterator[ValidationError]:
    """Check `multipleOf` in decimals, where 19.99 is a multiple of 0.01. In floats it is not."""
    if validator.is_type(value, "number"):
        number = exact(value)
        if isinstance(number, str) or abs(number.adjusted()) > 5000:
            raise OverflowError
        if Fraction(number) % Fraction(exact(step)):
            yield ValidationError("not a multiple")


def _pattern(
    validator: Any, rule: Pattern, value: Any, schema: object
) -> Iterator[ValidationError]:
    if validator.is_type(value, "string") and not rule.matches(value):
        yield ValidationError("no match")


_Validator = extend(Draft202012Validator, {"multipleOf": _multiple_of, "pattern": _pattern})  # type: ignore[no-untyped-call]


class ValueRule:
    """The JSON Schema of one attribute, checked and ready for use."""

    def __init__(self, schema: Any, place: str) -> None:
        self.schema = schema
        resource = DRAFT202012.create_resource(copy_value(schema))
        try:
            Draft202012Validator.check_schema(schema, format_checker=FormatChecker(()))
            parts = set(map(id, _prepared(resource)))
            fault = next(_mistakes(resource, Registry().resolver_with_root(resource), parts), None)
        except SchemaError as error:
            raise grammar_error(place, f"{printable(clip(error.message, 200))}.") from None
        except (re.error, OverflowError) as error:
            fault = printable(getattr(error, "msg", str(error)))
            raise grammar_error(place, f"A pattern cannot be used: {fault}.") from None
        except RecursionError:
            raise grammar_error(place, "It is nested too deeply.") from None
        except ValueError as error:
            raise grammar_error(place, f"An address is malformed: {quote(str(error))}.") from None
        if fault:
            raise grammar_error(place, fault)
        # An empty registry retrieves nothing, where the default one would fetch a URL.
        self._validator = _Validator(resource.contents, registry=Registry())

    def __reduce__(self) -> tuple[object, ...]:
        return ValueRule, (self.schema, "schema")

    def breach(self, value: object) -> BrokenRule | None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except (RecursionError, OverflowError):
            return BrokenRule("the value is too large or too deep to check")
        return error and _worded(error)


def _prepared(resource: Resource[object]) -> Iterator[dict[str, object]]:
    """Yield every part of a schema, after translating its patterns and dropping its `$schema`.

    Without `$schema`, every part is read as draft 2020-12.
    """
    schema = resource.contents
    if not isinstance(schema, dict):
        return
    schema.pop("$schema", None)
    if "pattern" in schema:
        schema["pattern"] = compiled(schema["pattern"])
    if parts := schema.get("patternProperties"):
        schema["patternProperties"] = {translated(key): part for key, part in parts.items()}
    yield schema
    for part in DRAFT202012.subresources_of(schema):
        yield from _prepared(DRAFT202012.create_resource(part))


def _mistakes(resource: Resource[object], resolver: Any, parts: set[int]) -> Iterator[str]:
    """Find references that lead nowhere, and misspelled keywords, which JSON Schema ignores."""
    schema = resource.contents if isinstance(resource.contents, dict) else {}
    for key, value in schema.items():
        if key not in _KEYWORDS and (meant := nearest(key, _KEYWORDS, 0.75)):
            yield f"There is no keyword {quote(key)}. Did you mean {quote(meant)}?"
        if key in ("$ref", "$dynamicRef"):
            try:
                target = resolver.lookup(value).contents
            except (Unresolvable, ValueError, TypeError):
                yield f"The reference {quote(value)} is not within this schema; none is fetched."
            else:
                if not isinstance(target, bool) and id(target) not in parts:
                    yield f'The reference {quote(value)} leads to no schema. Put it in "$defs".'
    for part in resource.subresources():
        yield from _mistakes(part, resolver.in_subresource(part), parts)


def _worded(error: ValidationError) -> BrokenRule:
    value, place = error.instance, error.json_path.removeprefix("$")
    limit: Any = getattr(error.validator_value, "written", error.validator_value)
    subject = f"{quote(value)} (at {clip(place)})" if place else quote(value)
    if error.validator == "enum":
        names = [choice for choice in limit if isinstance(choice, str)]
        meant = nearest(value, names) if isinstance(value, str) else None
        message = f"{subject} is not one of {listing(map(quote, limit))}"
        return BrokenRule(message, meant and f"Did you mean {quote(meant)}?")
    if wording := _WORDING.get(str(error.validator)):
        bounded = error.validator in ("minimum", "maximum")
        hint = f"The nearest allowed value is {quote(limit)}." if bounded else None
        return BrokenRule(f"{subject} {wording.format(limit=quote(limit))}", hint)
    return BrokenRule(
        printable(clip(error.message, 160)) + (f" (at {clip(place)})" if place else "")
    )
