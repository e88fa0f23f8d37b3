"""The nodes of a Markdown document, and what each may hold."""

import re
from collections.abc import Iterator

from barkup.document.content_model import HTML_INLINE
from barkup.document.issues import Violation
from barkup.document.nodes import TEXT, Node
from barkup.text.wording import listing, quote

COMMENT = "#comment"
ROOT, FRONT_MATTER, RAW_HTML, RAW_TAG = "body", "front-matter", "raw-html", "raw-tag"
DEFINITION, FOOTNOTE, FOOTNOTE_REF = "definition", "footnote", "footnote-ref"

HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
CELLS = frozenset({"th", "td"})
LISTS = frozenset({"ul", "ol"})
EMPHASIS = frozenset({"em", "strong", "del"})
VOID = frozenset({"br", "img", "input", "wbr", RAW_TAG, FOOTNOTE_REF})
INLINE = HTML_INLINE | VOID
"""The inline types. A type that Markdown has no signs for is written as HTML tags."""
PROSE = HEADINGS | CELLS | {"p"}
LITERAL = frozenset({"pre", RAW_HTML, FRONT_MATTER})
"""The blocks in which no character is markup."""
CONTAINERS = frozenset({ROOT, "blockquote", "li", FOOTNOTE})
DEFINITIONS = frozenset({DEFINITION, FOOTNOTE})
FLOW = HEADINGS | LISTS | DEFINITIONS | {"p", "pre", "blockquote", "table", "hr", RAW_HTML}
BLOCKS = FLOW | CELLS | {ROOT, FRONT_MATTER, "li", "tr"}
WORDLESS = VOID | LISTS | {"table", "tr", "hr", DEFINITION}
SYNONYMS = {"b": "strong", "i": "em", "s": "del", "strike": "del"}

ATTRIBUTES = {
    "a": ("href", "title"),
    "img": ("src", "alt", "title"),
    "ol": ("start",),
    "li": ("checked",),
    "pre": ("language",),
    "th": ("align",),
    DEFINITION: ("label", "href", "title"),
    FOOTNOTE: ("label",),
    FOOTNOTE_REF: ("label",),
    RAW_TAG: ("markup",),
}
"""The attributes that Markdown's signs can say. An inline element with others becomes HTML."""
_LABEL = (r"[^\s\[\]]+", "one word without brackets")
_VALUES = {
    ("li", "checked"): ("true|false", '"true" or "false"'),
    ("th", "align"): ("left|center|right", '"left", "center" or "right"'),
    ("ol", "start"): ("0|[1-9][0-9]{0,8}", "a whole number of up to nine digits"),
    (FOOTNOTE, "label"): _LABEL,
    (FOOTNOTE_REF, "label"): _LABEL,
}
_CHILDREN = {
    **dict.fromkeys(PROSE | INLINE, INLINE | {TEXT, COMMENT}),
    **dict.fromkeys(CONTAINERS, FLOW | {COMMENT}),
    **dict.fromkeys(LITERAL, frozenset({TEXT})),
    **dict.fromkeys(WORDLESS, frozenset[str]()),
    **dict.fromkeys(LISTS, frozenset({"li"})),
    ROOT: FLOW | {COMMENT, FRONT_MATTER},
    "li": FLOW | INLINE | {TEXT, COMMENT},
    "table": frozenset({"tr"}),
    "tr": CELLS,
}
_TYPES_HINT = (
    "Use p, h1 to h6, ul, ol, li, blockquote, pre, table, tr, th, td or hr, and among words "
    f'strong, em, del, code, a, img or br. Other HTML goes in the text of a "{RAW_HTML}" node.'
)


def is_inline(node: Node) -> bool:
    if node.type == COMMENT:
        # A comment that is a block has an element's spelling. One among words has a plain string.
        return not isinstance(node.source, tuple)
    return node.type == TEXT or node.type in INLINE


def words_and_blocks(node: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """Split a node's children into inline content and blocks. Only a list item may hold both."""
    children = node.children
    if node.type != "li":
        return (children, ()) if node.type in PROSE or node.type in LITERAL else ((), children)
    count = next((at for at, child in enumerate(children) if not is_inline(child)), len(children))
    return children[:count], children[count:]


def faults(node: Node, parent: Node | None) -> Iterator[Violation]:
    """Find what Markdown cannot say about a node's type, attributes and children."""
    name = quote(node.type)
    if node.type not in _CHILDREN or (node.type == ROOT) != (parent is None):
        message = f"Markdown has no {name} node here."
        yield Violation("unknown-type", "not-markdown", message, node.id, hint=_TYPES_HINT)
        return
    allowed = _CHILDREN[node.type]
    for child in node.children:
        if child.type not in allowed and (child.type in _CHILDREN or not child.id):
            if child.id:
                what = quote(child.type)
            else:
                what = "a comment" if allowed and child.type != TEXT else "words"
            message = f"In Markdown, {name} cannot hold {what}."
            hint = f"Put it before or after the {name} instead."
            yield Violation(
                "invalid-child", "not-markdown", message, child.id or node.id, None, hint
            )
    known = ATTRIBUTES.get(node.type, ())
    for key, value in node.attributes.items():
        pattern, wanted = _VALUES.get((node.type, key), ("(?s).*", "a string"))
        if key not in known and node.type not in HTML_INLINE:
            message = f"In Markdown, {name} cannot have the attribute {quote(key)}."
            hint = f"It may have {listing(map(quote, known), 'and') or 'none'}."
            yield Violation("unknown-attribute", "not-markdown", message, node.id, key, hint)
        elif not isinstance(value, str) or not re.fullmatch(pattern, value):
            message = f"The {quote(key)} of {name} must be {wanted}, not {quote(value)}."
            yield Violation("invalid-attribute-value", "not-markdown", message, node.id, key)
