"""Reads a DTD and its modules with expat.

lxml shows declarations only in part, and passes over a module whose address it dislikes.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.parsers import expat
from xml.parsers.expat import model
from xml.sax.saxutils import quoteattr

from barkup.errors import BarkupError
from barkup.formats.xml import XML
from barkup.formats.xmlschema.sources import Sources
from barkup.formats.xmlschema.vocabulary import Values
from barkup.grammar.automaton import REPEATS, Term

Particle = tuple[int, int, str | None, tuple["Particle", ...]]
"""A content model as expat reports it: a kind, a quantifier, a name and the parts."""

_KEYWORDS = {model.XML_CTYPE_EMPTY: "EMPTY", model.XML_CTYPE_ANY: "ANY"}
_QUANTIFIERS = {model.XML_CQUANT_OPT: "?", model.XML_CQUANT_REP: "*", model.XML_CQUANT_PLUS: "+"}
_HEADROOM = " " * 2**20
"""Expat lets entities grow to 100 times its direct input, and a whole DTD counts as an entity."""


class Declarations:
    """The first declaration of a name is the one that holds."""

    def __init__(self, sources: Sources) -> None:
        self.models: dict[str, Particle] = {}
        self.attributes: dict[str, dict[str, Values]] = defaultdict(dict)
        self.entities: dict[str, str] = {}
        self.flat: list[str] = []
        """All that a validator needs, without modules or parameter entities."""
        self.bindings: list[str] = []
        """The declarations that bind a prefix by default."""
        self._sources = sources
        parser = expat.ParserCreate()
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.ElementDeclHandler = self._element
        parser.AttlistDeclHandler = self._attribute
        parser.EntityDeclHandler = self._entity
        parser.NotationDeclHandler = self._notation
        parser.SkippedEntityHandler = self._skipped
        stub = f'<!DOCTYPE root SYSTEM "{sources.main.as_uri()}"><root/>'
        self._read(parser, _HEADROOM + stub, sources.main)

    def _read(self, parser: expat.XMLParserType, text: str, path: Path) -> None:
        def include(context: str | None, base: Any, address: Any, public_id: str | None) -> int:
            module = self._sources.locate(address, base, public_id)
            data = self._sources.read(module)
            inner = parser.ExternalEntityParserCreate(context)
            self._read(inner, XML.encoding_of(data).decode(data), module)
            return True

        parser.SetBase(path.as_uri())
        parser.ExternalEntityRefHandler = include
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            fault = f"{expat.ErrorString(error.code)}, at line {error.lineno}"
            raise BarkupError(f"{path.name} is not a well-formed DTD: {fault}.") from None

    def _element(self, name: str, particle: Particle) -> None:
        if self.models.setdefault(name, particle) is particle:
            self.flat.append(f"<!ELEMENT {name} {_spelled(particle)}>")

    def _attribute(
        self, element: str, key: str, kind: str, default: str | None, required: bool
    ) -> None:
        if key in self.attributes[element]:
            return
        choices = kind.partition("(")[2].rstrip(")").split("|") if "(" in kind else []
        if default is None:
            presence = "#REQUIRED" if required else "#IMPLIED"
        else:
            presence = f"#FIXED {quoteattr(default)}" if required else quoteattr(default)
            choices = [default] if required else choices
        self.attributes[element][key] = Values({kind}, choices)
        self.flat.append(f"<!ATTLIST {element} {key} {kind.replace('(', ' (')} {presence}>")
        if key.startswith("xmlns:") and default:
            self.bindings.append(self.flat[-1])

    def _entity(self, name: str, is_parameter: bool, value: str | None, *rest: str | None) -> None:
        if not is_parameter:
            self.entities.setdefault(name, value or "")
        if notation := rest[-1]:
            self.flat.append(f'<!ENTITY {name} SYSTEM "unread" NDATA {notation}>')

    def _notation(self, name: str, *_: object) -> None:
        self.flat.append(f'<!NOTATION {name} SYSTEM "unread">')

    def _skipped(self, name: str, is_parameter: bool) -> None:
        raise BarkupError(f"It uses %{name};, which it does not define. Is it only a module?")


def takes_text(particle: Particle) -> bool:
    return particle[0] in (model.XML_CTYPE_MIXED, model.XML_CTYPE_ANY)


def term_of(particle: Particle) -> Term:
    kind, quantifier, name, parts = particle
    if name is not None:
        term = Term("name", name=name)
    else:
        is_choice = parts and kind != model.XML_CTYPE_SEQ
        term = Term("choice" if is_choice else "sequence", tuple(map(term_of, parts)))
    if quantifier not in _QUANTIFIERS:
        return term
    fewest, most = REPEATS[_QUANTIFIERS[quantifier]]
    return Term("repeat", (term,), fewest=fewest, most=most)


def _spelled(particle: Particle) -> str:
    kind, quantifier, name, parts = particle
    inner = ["#PCDATA"] * (kind == model.XML_CTYPE_MIXED) + [_spelled(part) for part in parts]
    group = ("," if kind == model.XML_CTYPE_SEQ else "|").join(inner)
    return _KEYWORDS.get(kind) or (name or f"({group})") + _QUANTIFIERS.get(quantifier, "")
