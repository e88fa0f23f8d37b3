"""Loads a grammar of any kind, from a file or by the name of one that ships with barkup."""

import os
import re
from pathlib import Path
from typing import Any

from barkup.errors import BarkupError
from barkup.formats.files import FilePath, read_bytes, shipped
from barkup.grammar.declarations import declared
from barkup.grammar.grammar import Grammar
from barkup.text.encoding import decode, opening
from barkup.text.jsontext import parse_json
from barkup.text.values import BadValue, copy_value
from barkup.text.wording import listing, quote

_ALIASES = dict.fromkeys(("tiptap", "starter-kit", "starterkit"), "tiptap-starter-kit")
_PROSEMIRROR_KEYS = frozenset({"content", "group", "inline", "marks"})
_SCHEMA_KEYS = frozenset(
    {"$schema", "$ref", "$defs", "type", "enum", "const", "allOf", "anyOf", "oneOf", "not", "if"}
    | {"properties", "patternProperties", "additionalProperties", "required"}
    | {"items", "prefixItems"}
)
_COMPACT_SYNTAX = (
    r"(?m)^[ \t]*(?:(?:default\s+)?namespace\b.*=|datatypes\s|include\s+[\"']|grammar\s*\{"
    r"|start\s*\|?=|(?:\S+\s*=\s*)?element\s+\S+\s*\{)"
)


def load_grammar(source: FilePath) -> Grammar:
    """Load a grammar or a schema from its file, or a grammar that ships by its name."""
    path = _located(source)
    data = read_bytes(path)
    try:
        if opening(data).startswith(("<", "%")):
            from barkup.formats.xmlschema.grammar import XmlSchemaGrammar

            return XmlSchemaGrammar(path, data)
        if path.suffix.lower() in (".yaml", ".yml"):
            from barkup.formats.yaml.format import YAML

            _, value = next(YAML.values(YAML.read(data, Grammar())))
            return read_grammar(value)
        return read_grammar(_parsed(decode(data)))
    except BarkupError as error:
        raise BarkupError(f"{source}: {error}") from None


def read_grammar(data: object) -> Grammar:
    """Make a grammar from JSON data, which may be barkup's, ProseMirror's or a JSON Schema."""
    if hasattr(data, "model_json_schema"):  # A Pydantic model
        data = data.model_json_schema()
    try:
        data = copy_value(data)
    except BadValue as error:
        raise BarkupError(f"Bad grammar: it {error}.") from None
    if isinstance(data, dict) and "xmlSchema" in data:
        raise BarkupError("This is only the fingerprint of an XML schema. Load its file.")
    if isinstance(data, dict) and "nodes" not in data and _SCHEMA_KEYS & data.keys():
        from barkup.formats.data.schema import JsonSchemaGrammar

        return JsonSchemaGrammar(data)
    if _is_prosemirror(data):
        from barkup.formats.prosemirror.grammar import ProseMirrorGrammar

        grammar: Grammar = ProseMirrorGrammar(data)
    elif isinstance(data, dict) and data.keys() == {"extraTypes"}:
        grammar = _with_extra_types(data["extraTypes"])
    else:
        grammar = Grammar(*declared(data))
    grammar.data = data
    return grammar


def _with_extra_types(names: object) -> Grammar:
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise BarkupError('Bad grammar: "extraTypes" must be an array of strings.')
    grammar = Grammar()
    grammar.extra_types = names
    return grammar


def _located(source: FilePath) -> Path:
    """Find a grammar's file. A bare name that is no file means a grammar that ships with barkup."""
    if not isinstance(source, str | os.PathLike):
        raise BarkupError(f"A grammar is loaded by its path or name; this is {quote(source)}.")
    path = Path(source)
    if os.path.isfile(path) or path.suffix or len(path.parts) != 1:  # noqa: PTH113 (never raises)
        return path
    grammars = {file.stem: file for file in sorted((shipped("corpus") / "grammars").iterdir())}
    name = _ALIASES.get(path.name.lower(), path.name.lower())
    if name not in grammars:
        raise BarkupError(
            f"There is no grammar file {quote(str(source))}. "
            f"The shipped grammars are {listing(grammars, 'and')}."
        )
    return grammars[name]


def _is_prosemirror(data: Any) -> bool:
    nodes = data.get("nodes") if isinstance(data, dict) else None
    specs = nodes.values() if isinstance(nodes, dict) else ()
    return bool(specs) and (
        "marks" in data
        or any(isinstance(spec, dict) and _PROSEMIRROR_KEYS & spec.keys() for spec in specs)
    )


def _parsed(text: str) -> object:
    if text.lstrip().startswith("{"):
        return parse_json(text)
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        if re.search(_COMPACT_SYNTAX, text):
            raise BarkupError(
                "RELAX NG's compact syntax is not supported. Use the schema's .rng file, "
                "or make one with trang."
            ) from None
        raise BarkupError(f"It is neither a JSON object nor TOML: {error}.") from None
