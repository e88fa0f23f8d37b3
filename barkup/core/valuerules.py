"""An attribute's `schema`. Only grammars that have one pay for importing jsonschema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from barkup.core.declarations import grammar_error
from barkup.core.wording import clip, listing, nearest, printable, quote

_ANNOTATIONS = (
    *("$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "$comment", "definitions"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("then", "else", "minContains", "maxContains"),
    *("contentEncoding", "contentMediaType", "contentSchema"),
)
_KEYWORDS = frozenset((*Draft202012Validator.VALIDATORS, *_ANNOTATIONS))
_FAULTS = {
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


class Breach(NamedTuple):
    message: str
    hint: str | None = None


class ValueRule:
    def __init__(self, schema: Any, place: str) -> None:
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise grammar_error(place, f"{printable(clip(error.message, 200))}.") from None
        resource = DRAFT202012.create_resource(schema)
        for fault in _faults(resource, Registry().resolver_with_root(resource)):
            raise grammar_error(place, fault)
        self.schema = schema
        # An empty registry retrieves nothing, where the default one would fetch a URL.
        self._validator = Draft202012Validator(schema, registry=Registry())

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueRule, (self.schema, "schema")

    def breach(self, value: Any) -> Breach | None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except (RecursionError, OverflowError):
            return Breach("the value is too large or too deep to check")
        return error and _worded(error)


def _faults(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    """References that lead nowhere, and misspelled keywords, which JSON Schema would ignore."""
    schema = resource.contents if isinstance(resource.contents, dict) else {}
    for key, value in schema.items():
        if key not in _KEYWORDS and (meant := nearest(key, _KEYWORDS, 0.75)):
            yield f"There is no keyword {quote(key)}. Did you mean {quote(meant)}?"
        if key in ("$ref", "$dynamicRef"):
            try:
                resolver.lookup(value)
            except Unresolvable:
                yield f"The reference {quote(value)} is not within this schema; none is fetched."
    for part in resource.subresources():
        yield from _faults(part, resolver.in_subresource(part))


def _worded(error: ValidationError) -> Breach:
    value, place = error.instance, error.json_path[1:]
    limit: Any = error.validator_value
    subject = f"{quote(value)} (at {clip(place)})" if place else quote(value)
    if error.validator == "enum":
        names = [choice for choice in limit if isinstance(choice, str)]
        meant = nearest(value, names) if isinstance(value, str) else None
        message = f"{subject} is not one of {listing(map(quote, limit))}"
        return Breach(message, meant and f"Did you mean {quote(meant)}?")
    if fault := _FAULTS.get(str(error.validator)):
        bounded = error.validator in ("minimum", "maximum")
        hint = f"The nearest allowed value is {quote(limit)}." if bounded else None
        return Breach(f"{subject} {fault.format(limit=quote(limit))}", hint)
    return Breach(printable(clip(error.message, 160)) + (f" (at {clip(place)})" if place else ""))
