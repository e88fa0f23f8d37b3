"""Tells the code in a template from its placeholders and its prose, for the script guard.

A placeholder only shows a value, as `{{ user.name }}` and `<?= $title ?>` do, so an edit may add
one. All else is listed as `Code`. The words in a string that is only shown are left out of that
listing, so rewording a label such as `{{ button("Buy") }}` is no change of code.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple


class Code(NamedTuple):
    """One piece of a template that a server or a browser would run."""

    what: str
    """The name of the piece in a message, such as "PHP code"."""
    content: str
    """The code without its prose, by which an old piece is told from a new one."""


# A string, a comment or a tag that is never closed takes the rest of the text. That keeps every
# search linear.
_STRING = r"""(?:"(?:[^"\\]|\\[\s\S])*+(?:"|\\?\Z)|'(?:[^'\\]|\\[\s\S])*+(?:'|\\?\Z))"""
_STRING_IN_A_LINE = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?""")
_ALWAYS_CODE = re.compile(r"\b__\w+__\b|\bconstructor\b|\$_[A-Z]+|(?i:(?:java|vb)script:.*)")
"""Matches the ways out of a template's sandbox and into a request, which count even in a string."""
_NOT_PROSE = re.compile(rf"<[^>]*+>?|\{{[^}}]*+\}}?|[=>`]|\w\(|\\[ux\d]\w*+|{_ALWAYS_CODE.pattern}")
"""Matches the parts of a string that may be markup or code, or an escape that spells some."""


def without_prose(code: str) -> str:
    """Leave the plain words out of each string in an expression."""
    return _STRING_IN_A_LINE.sub(_without_words, code)


def _without_words(string: re.Match[str]) -> str:
    return repr(_NOT_PROSE.findall(string[0])) if _is_closed(string[0]) else string[0]


def _is_closed(string: str) -> bool:
    return string[1:].endswith(string[0])


# PHP, and the `<% %>` of ERB, EJS, JSP and ASP, may hold any program.
_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)|(?://|\#)(?:(?!\?>).)*+"
_PHP_CODE = rf"(?:{_STRING}|{_COMMENT}|(?!\?>)[\s\S])*+"
_PHP = re.compile(rf"(?i)<\?(?:php\b|(?=[=\s]))({_PHP_CODE})")
_PHP_OR_SHORT_TAG = re.compile(rf"(?i)<\?(?!xml)(?:php\b)?({_PHP_CODE})")
_PERCENT_TAG = re.compile(r"(?s)<%(?![%#]|--)(?P<code>.*?)(?:(?P<end>-?%>)|\Z)")
_KEY = r"""\[(?:\d++|:\w++|'[\w -]*+'|"[\w -]*+")\]"""
_PHP_VALUE = rf"\$(?!_|GLOBALS)\w++(?:\??->\w++|{_KEY})*+"
_ESCAPES = "e|htmlentities|htmlspecialchars|esc_attr|esc_html|esc_url"
_PHP_PLACEHOLDER = re.compile(
    rf"""(?x) (?: = | \s*+ (?:echo|print)\b ) \s*+
    (?: {_PHP_VALUE} | (?:{_ESCAPES}) \( \s*+ {_PHP_VALUE} (?:,[\w\s|'"-]*+)*+ \s*+ \) ) [\s;]*+"""
)
# Ruby calls without brackets, so a path may not start at a class, as `User.delete_all` does.
_PERCENT_PLACEHOLDER = re.compile(rf"[=-]\s*+@?[a-z]\w*+(?:[&?]?\.\w++|{_KEY})*+\s*+")
_SHOWN = re.compile(
    rf"""(?x) {_STRING} | {_COMMENT} | (?P<shown>
        (?: \A= | (?<![\w$]) (?:echo|print|_e|__|t|gettext|esc_(?:attr|html)_[e_]|link_to) \b \(? )
        (?: {_STRING} | {_PHP_VALUE} | [\s.,?:] )*+ )"""
)
"""Matches, in the group `shown`, the strings that a program prints or translates."""
_BLADE_BLOCK = re.compile(r"(?<![\w@])@php\b(\s*+\(.*|(?s:.*?)(?:@endphp|\Z))")
_FRONT_MATTER = re.compile(r"(?s)\A[\s\ufeff]*+---(.*?)(?:\n---|\Z)")
_PHP_EXTENSIONS = (".php", ".phtml")


def php_in(text: str, extension: str | None = None) -> Iterator[Code]:
    """List the PHP in a text. Only in a PHP file does any `<?` start some."""
    is_php_file = extension in _PHP_EXTENSIONS
    pieces = (_PHP_OR_SHORT_TAG if is_php_file else _PHP).findall(text)
    if is_php_file:
        pieces += _BLADE_BLOCK.findall(text)
    for code in pieces:
        if not _PHP_PLACEHOLDER.fullmatch(code):
            yield Code("PHP code", _without_shown_words(code))


def in_page(text: str, extension: str | None) -> Iterator[Code]:
    """List the code in the text of a page, apart from its scripts and its directives."""
    yield from php_in(text, extension)
    for tag in _PERCENT_TAG.finditer(text):
        if tag["end"] and not _PERCENT_PLACEHOLDER.fullmatch(tag["code"]):
            yield Code("a template's code", _without_shown_words(tag["code"]))
    if extension == ".astro" and (front_matter := _FRONT_MATTER.match(text)):
        yield Code("a template's code", front_matter[1])
    # Each kind is searched apart, since an engine that knows only one looks inside the others.
    for tag in (found for kind in _BRACE_TAGS for found in kind.finditer(text)):
        expression = unescape(tag["code"]).strip()
        if tag["end"] and _does_something(expression):
            yield Code("an expression that calls or assigns", without_prose(expression))


def _without_shown_words(code: str) -> str:
    return _SHOWN.sub(lambda found: without_prose(found[0]) if found["shown"] else found[0], code)


# Braces hold an expression, in Vue, Angular, Jinja, Twig, Liquid, Blade, Handlebars and Go.
_BRACE_TAGS = [
    re.compile(rf"(?s){start}(?P<code>.*?)(?:(?P<end>{end})|\Z)")
    for start, end in ((r"\{\{++", r"\}\}"), (r"\{%", r"%\}"), (r"\{!!", r"!!\}"))
]
_HELPER = re.compile(r"[~\s-]*+(?:[#><%^]|!?--|/\*.*\*/[\s-]*+\Z|(?:if|else|with)\s)", re.DOTALL)
"""Matches the start of a comment, or of a tag of Handlebars or Go, where brackets only group."""
_NAMED_ARGUMENT = re.compile(r"(?<=[\w'(,])\s*+\b\w[\w-]*+\s*+=(?![=>])")
_HARMLESS_CALL = re.compile(
    rf"""(?x) \b (?:
      and|elif|else|elseif|if|in|is|not|or
    | {_ESCAPES}|escape|_|__|gettext|ngettext|t|tc|trans
    | asset|path|route|static|url|url_for|csrf_field|csrf_token|parent|super
    | batch|count|default|items|join|keys|len|range|slice|values
    | date|float|format|indent|int|number_format|round|strftime|trim|truncate|wordwrap
    | lower|upper|title|(?<!\.)replace|toFixed|toLocale\w*+|toLowerCase|toUpperCase
    ) \s*+ \("""
)
"""Matches a keyword before a bracket, or a common function that only formats or looks up text."""
_ACTION = re.compile(
    r"""(?sx) [\w$)\]}'.] \s*+ \(            # a call
    | ` | \bnew\s                            # a call without brackets
    | (?<![=!<>:]) = (?!=) | (?:<<|>>)=      # an assignment, or an arrow function
    | \A [^/]*+ / [^']*+ ' [^/]*+ /          # quotes that a comment or a pattern may hide
    """
)


def _does_something(expression: str) -> bool:
    """Tell whether an expression does more than show a value, or may for all that we can tell."""
    strings = _STRING_IN_A_LINE.findall(expression)
    code = _STRING_IN_A_LINE.sub("''", expression)
    if _HELPER.match(code):
        code = re.sub(r"\s\(", " ", code)
    elif not all(map(_is_closed, strings)) or code.count("{") > code.count("}"):
        return True  # The braces that seemed to end the tag are inside a string or an object.
    code = _HARMLESS_CALL.sub(",", _NAMED_ARGUMENT.sub(" ,", code))
    return bool(_ACTION.search(code) or _ALWAYS_CODE.search(expression))


_DIRECTIVE = re.compile(
    r"""(?x) (?:data-)?(?:v|ng)-[a-z] | [:.\#][a-z\[] | set:html
    | x-(?:bind|data|effect|for|id|if|init|intersect|mask|model|modelable|show|text)\b
    | \*[a-z]+\Z | \([a-z][\w.-]*\)\Z | \[[a-z(@][\w.()-]*\]\Z"""
)
"""Matches the name of an attribute whose value Vue, Alpine, Angular or Astro runs."""


def is_directive(name: str, value: str) -> bool:
    """Tell whether an attribute holds an expression. Its `name` must be in lower case."""
    # Without a value, `v-else` and `#footer` are only markers, but `:href` means `:href="href"`.
    has_expression = bool(value) or name.startswith((":", "v-bind:")) or "[" in name[1:]
    return has_expression and _DIRECTIVE.match(name) is not None
