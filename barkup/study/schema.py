"""The keys of study.toml that every design shares, and errors that say what to change."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from barkup.models.settings import REASONING_EFFORTS
from barkup.study.report.plan import MEASURES, VERDICTS
from barkup.text.wording import clip, listing, printable, quote, suggest

if TYPE_CHECKING:
    from jsonschema import ValidationError

VERSIONS = (1, 2, 3)
"""The versions of study.toml that barkup reads. A file without the key is of the latest."""
MOST_DRAWS = 100_000

TEXT = {"type": "string", "minLength": 1}
COUNT = {"type": "integer", "minimum": 1}
FLAG = {"type": "boolean"}


def table(properties: Mapping[str, object], required: Sequence[str] = ()) -> dict[str, object]:
    return {
        "type": "object",
        "additionalProperties": False,
        "required": list(required),
        "properties": dict(properties),
    }


def list_of(item: Mapping[str, object], least: int = 0) -> dict[str, object]:
    return {"type": "array", "items": item, "minItems": least}


def pair_of(item: Mapping[str, object]) -> dict[str, object]:
    return {**list_of(item, 2), "maxItems": 2}


def by_name(entry: Mapping[str, object]) -> dict[str, object]:
    return {"type": "object", "additionalProperties": dict(entry)}


_AMOUNT = {"type": "number", "minimum": 0}
SAMPLING = {
    "temperature": {"if": {"type": "string"}, "then": {"enum": ["none"]}, "else": _AMOUNT},
    "max_tokens": COUNT,
    "reasoning_effort": {"enum": list(REASONING_EFFORTS)},
}
_FRACTION = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
_PAIR = pair_of(TEXT)
_GATE = {
    **dict.fromkeys(("first", "second"), TEXT),
    "models": COUNT,
    "at_least": {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
    "margin": _FRACTION,
    "earlier": FLAG,
}
_PREDICTION = {
    **dict.fromkeys(("claim", "arm", "versus", "model", "class"), TEXT),
    "measure": {"enum": list(MEASURES)},
    "tasks": {"enum": ["fact-dependent", "null"]},
    "at_least": {"type": "number"},
    "at_most": {"type": "number"},
    "is": {"enum": list(VERDICTS)},
}
_ANALYSIS = table(
    {
        "alpha": _FRACTION,
        "margin": _FRACTION,
        "outcome": {"enum": ["final", "first"]},
        "primary": _PAIR,
        "comparisons": list_of(_PAIR),
        "descriptive": FLAG,
        "baseline": TEXT,
        "gate": table(_GATE, ["first"]),
        "predictions": list_of(table(_PREDICTION, ["claim", "measure", "arm"])),
    }
)
COMMON = {
    "version": {"type": "integer"},
    "design": TEXT,
    "title": TEXT,
    "question": {"type": "string"},
    "draws": {**COUNT, "maximum": MOST_DRAWS},
    "order": {"enum": ["declared", "alternating", "by-prompt"]},
    "sampling": table({**SAMPLING, "models": by_name(table(SAMPLING))}),
    "prices": by_name(table({"input": _AMOUNT, "output": _AMOUNT}, ["input", "output"])),
    "budget": table({"tokens": COUNT, "cost": _AMOUNT}),
    "analysis": _ANALYSIS,
}
_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a table",
    "string": "text in quotes",
}


def faults(data: Mapping[str, object], design_schema: Mapping[str, Any]) -> list[str]:
    """List the faults in the shape of a study.toml, each with its place."""
    from jsonschema import Draft202012Validator, validators

    whole = table({**design_schema["properties"], **COMMON}, design_schema.get("required", ()))
    # JSON Schema takes 2.0 for an integer, and has never heard of TOML's nan and inf.
    types = Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
        }
    )
    validator = validators.extend(Draft202012Validator, type_checker=types)  # type: ignore[no-untyped-call]
    found = []
    for error in validator({**design_schema, **whole}).iter_errors(data):
        place = printable(error.json_path[2:])
        found += [f"{place}: {fault}" if place else fault for fault in _explain(error)]
    return list(dict.fromkeys(found))


def _explain(error: "ValidationError") -> Iterator[str]:
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    match error.validator:
        case "additionalProperties":
            known = schema.get("properties", {})
            for key in value:
                if key not in known:
                    yield f"There is no key {quote(key)}. {suggest(key, known)}"
        case "required":
            yield from (f"The key {quote(key)} is missing." for key in rule if key not in value)
        case "enum" if all(isinstance(choice, str) for choice in rule):
            yield f"{quote(value)} is not a choice here. {suggest(str(value), rule)}"
        case "minLength" | "minItems" if rule == 1:
            yield "It must not be empty."
        case "type":
            kinds = [rule] if isinstance(rule, str) else rule
            yield f"It must be {listing(_KINDS.get(k, k) for k in kinds)}, not {quote(value)}."
        case _:
            yield f"{printable(clip(error.message, 200))}."
