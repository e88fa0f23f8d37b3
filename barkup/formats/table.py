"""The table of formats, built in and installed, and finding one by its name."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple

from barkup.document.format import Format
from barkup.errors import BarkupError
from barkup.text.wording import quote, suggest

ENTRY_POINTS = "barkup.formats"


class Row(NamedTuple):
    """What is known about a built-in format before its code is imported."""

    home: str
    """Its module under `barkup.formats` and the name of its instance, as `module:NAME`."""
    syntax: Literal["tags", "json", "text", "zip"]
    extensions: Sequence[str] = ()
    """The extensions that choose this format when a file's content leaves the choice open."""
    telltale: bytes = b""
    """A pattern that all of an editor's JSON files match. It spares parsing those that do not."""
    is_sure: bool = False
    """Whether a file that this editor recognises is its own, without asking installed formats."""


_ARRAY = rb"\A[^[{]*\["
_DOC = rb'"(?:content"\s*:\s*\[|doc")'
TEMPLATE_EXTENSIONS = (
    ".jinja", ".jinja2", ".j2", ".njk", ".nunjucks", ".twig", ".liquid", ".hbs", ".handlebars",
    ".mustache", ".erb", ".ejs", ".eex", ".heex", ".ftl", ".ftlh", ".vm", ".gohtml", ".gotmpl",
    ".tmpl", ".tpl", ".php", ".phtml", ".jsp", ".asp", ".aspx", ".cshtml", ".razor", ".svelte",
    ".astro",
)  # fmt: skip
"""A template is read as HTML, so that the guard against scripts holds in it."""
_XML = (".xml", ".xhtml", ".svg", ".dita", ".ditamap", ".dbk", ".xsd", ".xsl", ".xslt", ".rss")
_MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd", ".mdc")
FORMATS = {
    "markup": Row("markup:MARKUP", "tags"),
    "html": Row("html:HTML", "tags", [".html", ".htm", ".shtml", ".vue", *TEMPLATE_EXTENSIONS]),
    "xml": Row("xml:XML", "tags", _XML),
    "markdown": Row("markdown:MARKDOWN", "text", _MARKDOWN),
    "yaml": Row("yaml.format:YAML", "text", [".yaml", ".yml"]),
    "toml": Row("text.toml:TOML", "text", [".toml"]),
    "text": Row("text.plain:TEXT_FORMAT", "text"),
    "word": Row("word:WORD", "zip", [".docx", ".docm", ".dotx", ".dotm"]),
    # The editors are asked in this order, and before tree JSON.
    "adf": Row("prosemirror.adf:ADF", "json", telltale=rb'version"\s*:\s*1\b'),
    "prosemirror": Row("prosemirror:PROSEMIRROR", "json", telltale=_DOC, is_sure=True),
    "lexical": Row("editors.built_in.lexical:LEXICAL", "json", telltale=rb'root"\s*:\s*\{'),
    "puck": Row("editors.built_in.puck:PUCK", "json", telltale=rb'root"\s*:\s*\{'),
    "notebook": Row("editors.built_in.notebook:NOTEBOOK", "json", telltale=rb'nbformat"'),
    "portable-text": Row("editors.built_in.portable_text:PORTABLE_TEXT", "json", telltale=_ARRAY),
    "blocknote": Row("editors.built_in.blocknote:BLOCKNOTE", "json", telltale=_ARRAY),
    "slate": Row("editors.built_in.slate:SLATE", "json", telltale=_ARRAY),
    "json": Row("json.tree:TREE_JSON", "json"),
    "json-data": Row("data.json:JSON_DATA", "json", [".json", ".jsonc"]),
}


def format_named(name: str | Format) -> Format:
    """Find a format by its name. An installed format cannot take the name of a built-in one."""
    if isinstance(name, Format):
        return name
    if not isinstance(name, str):
        raise BarkupError(f"A format is a name or an instance of Format; this is {quote(name)}.")
    key = name.lower()
    if key in FORMATS:
        return built_in(key)
    if key in installed():
        return _imported(key, installed()[key])
    raise BarkupError(f"There is no format {quote(name)}. {suggest(name, format_names())}")


def format_names() -> list[str]:
    return list(dict.fromkeys([*FORMATS, *installed()]))


def built_in(name: str) -> Format:
    return _imported(name, f"barkup.formats.{FORMATS[name].home}")


def installed_formats() -> Iterator[Format]:
    return map(_imported, installed(), installed().values())


def installed() -> dict[str, str]:
    """Give the `module:NAME` of each format that an installed package declares, by its name."""
    return _entry_points(tuple(sys.path))


@cache
def _entry_points(search_path: tuple[str, ...]) -> dict[str, str]:
    """Read the entry points once for each search path, since that opens a file of every package."""
    from importlib.metadata import entry_points

    found = entry_points(group=ENTRY_POINTS)
    return dict(sorted((each.name.lower(), f"{each.module}:{each.attr}") for each in found))


def _imported(name: str, home: str) -> Format:
    module, _, attribute = home.partition(":")
    try:
        format = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise BarkupError(f"The format {quote(name)} cannot be loaded: {error}.") from error
    if not isinstance(format, Format):
        raise BarkupError(f"The format {quote(name)} ({home}) is not an instance of Format.")
    return format
