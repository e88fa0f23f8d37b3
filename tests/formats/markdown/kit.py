"""Made-up Markdown, made-up edits, and what markdown-it-py says of the result."""

import json
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.footnote import footnote_plugin

import barkup
from barkup.document.nodes import text_of
from barkup.formats.markdown.vocabulary import BLOCKS, INLINE

ORACLE = MarkdownIt().enable(["table", "strikethrough"])
ORACLE.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
ORACLE.validateLink = lambda address: True
ORACLE.normalizeLink = ORACLE.normalizeLinkText = lambda address: address

WORDS = ["one", "two", "three", "four,", "café", "Note:", "(five)", "snake_case", "2024", "日本"]
SIGNS = [*"*_`[]<>#|\\!&-+=:()\n ", "**", "~~", "1.", "&amp;", "<b>", "[r]", "](x)", "```", "---"]
PHRASES = [
    *(
        "**{}**",
        "__{}__",
        "*{}*",
        "_{}_",
        "~~{}~~",
        "`{}`",
        "[{}](/a 'T')",
        "[{}][r]",
        "![{}](i.png)",
    ),
    *("{} [r]", "{} <https://a.example>", "<kbd>{}</kbd>", "{} &amp; \\*", "{} <!-- c --> z"),
]
INLINES = ["strong", "b", "em", "i", "del", "code", "a", "kbd"]
NEW = [
    *("<p>{}</p>", "<h2>{}</h2>", "<li>{}</li>", "<hr/>", "<pre>{}</pre>", "<td>{}</td>", "{}"),
    *("<ul><li>{}</li><li>b<ol><li>c</li></ol></li></ul>", "<ol><li><p>{}</p><p>b</p></li></ol>"),
    *("<blockquote><p>{}</p></blockquote>", "<p>a<b>{}</b>b <i>c</i><br/>d</p><p>e</p>"),
    *("<table><tr><th>{}</th><th>b</th></tr><tr><td>c</td><td></td></tr></table>",),
    *('<p><a href="/a b">{}</a> <code>x`</code></p>', "<tr><td>{}</td><td>b</td></tr>"),
]


def load(text):
    return barkup.loads(text, format="markdown")


def holder(document, words):
    """The innermost node with these words. "li:words" is the innermost item that has them."""
    kind, _, words = (
        words.partition(":")
        if ":" in words and words.split(":")[0] in BLOCKS | INLINE
        else ("", "", words)
    )
    found = [
        node
        for node in document
        if kind in ("", node.type)
        and (words in text_of(node) or any(words in value for value in node.attributes.values()))
    ]
    return max(found, key=lambda node: document.path(node.id).count(">")).id


def applied(document, *operations, **options):
    patch = [
        {k: holder(document, v[1:]) if str(v).startswith("@") else v for k, v in each.items()}
        for each in operations
    ]
    return document.apply(patch, **options)


def assert_sound(document, result):
    """The result reads back as it is, and is undone to the same bytes in memory and from a file."""
    old, saved = barkup.dump_bytes(document), barkup.dump_bytes(result.document)
    again = load(saved)
    assert _stored(again.root) == _stored(result.document.root)
    inverse = json.loads(json.dumps(result.inverse))
    for edited in (result.document, again):
        undone = edited.apply(inverse, policy=barkup.Policy(allow_scripts=True))
        assert undone.ok, undone.issues
        assert barkup.dump_bytes(undone.document) == old


def _stored(node):
    return node.type, node.attributes, node.text, node.source, [_stored(n) for n in node.children]


def line(random, wrap=True):
    parts = [random.choice(WORDS) for _ in range(random.randint(1, 5))]
    parts = [random.choice(PHRASES).format(p) if random.random() < 0.3 else p for p in parts]
    gaps = [" "] * 8 + ["\n", "\n", "  \n", "\\\n"] * wrap
    return "".join(random.choice(gaps) * bool(at) + part for at, part in enumerate(parts))


def block(random, depth):
    kind = random.choice("pppphscftrxi" + "qlllq" * (depth < 3))
    if kind == "q":
        lines = blocks(random, depth + 1).split("\n")
        return "\n".join(f"> {each}".rstrip(" ") if not each else f"> {each}" for each in lines)
    if kind == "l":
        sign, start = random.choice(["-", "*", "+", ".", ")"]), random.choice([1, 1, 8])
        items = []
        for number in range(start, start + random.randint(1, 3)):
            marker = (f"{number}{sign}" if sign in ".)" else sign) + random.choice([" ", " ", "  "])
            first, *rest = (
                line(random) + f"\n\n{block(random, depth + 1)}" * (random.random() < 0.3)
            ).split("\n")
            task = random.choice(["", "", "", "", "[ ] ", "[x] "])
            items.append(
                "\n".join([marker + task + first, *(r and " " * len(marker) + r for r in rest)])
            )
        return random.choice(["\n", "\n", "\n\n"]).join(items)
    short = [line(random, wrap=False) for _ in range(4)]
    return {
        "p": line(random),
        "h": f"{'#' * random.randint(1, 4)} {short[0]}",
        "s": f"{short[0]}\n{random.choice(['===', '--'])}",
        "c": random.choice(["<!-- aside -->", "<div>\n raw\n</div>"]),
        "f": "{0}sh\nmake *all*\n\n\tend\n{0}".format(random.choice(["```", "~~~~"])),
        "t": random.choice(
            ["| {} | {} |\n|---|:-:|\n| {} | {} |", "{} | {}\n-- | --\n{} | {}"]
        ).format(*short),
        "r": random.choice(["***", "___"]),
        "x": "note[^1] here",
        "i": "before\n\n    code\n\n      more",
    }[kind]


def blocks(random, depth=0):
    return "\n\n".join(block(random, depth) for _ in range(random.randint(1, 5 - depth)))


def made_up_document(random):
    text = f"{blocks(random)}\n\n[r]: /r\n\n[^1]: A note\n    on two lines" + random.choice(
        ["\n", ""]
    )
    return text.replace("\n", random.choice(["\n", "\n", "\r\n"]))


def new_words(random):
    return "".join(
        random.choice(random.choice([WORDS, SIGNS, [" "]])) for _ in range(random.randint(1, 4))
    )


def made_up_operation(random, document, operations):
    nodes = list(document)
    node, anchor = random.choice(nodes), random.choice(nodes)
    if (node.type in BLOCKS) != (anchor.type in BLOCKS):
        anchor = random.choice([n for n in nodes if (n.type in BLOCKS) == (node.type in BLOCKS)])
    placement = {random.choice(["before", "after", "after", "parentId"]): anchor.id}
    text = text_of(node)
    start = random.randrange(len(text) or 1)
    find = {"id": node.id, "find": text[start : start + random.randint(1, 9)]}
    markup = random.choice(NEW).format(new_words(random).replace("&", "&amp;").replace("<", "&lt;"))
    kind = random.choice(INLINES)
    key = random.choice(
        [*node.attributes, {"li": "checked", "th": "align"}.get(node.type, "title")]
    )
    value = {"checked": "true", "align": "right", "start": "9"}.get(key, new_words(random))
    name = random.choice(operations)
    return {"op": name} | {
        "replace-text": find | {"with": random.choice(["", new_words(random), new_words(random)])},
        "set-text": {"id": node.id, "text": new_words(random)},
        "wrap-text": find | {"type": kind, "attributes": {"href": "/b"} if kind == "a" else {}},
        "unwrap-text": find | {"type": node.type},
        "set-attribute": {"id": node.id, "key": key, "value": value},
        "remove": {"id": node.id},
        "move": {"id": node.id} | placement,
        "copy": {"id": node.id} | placement,
        "insert": {"content": markup} | placement,
        "replace-node": {"id": node.id, "with": markup},
    }[name]


OPERATIONS = [
    *("replace-text", "replace-text", "set-text", "wrap-text", "wrap-text", "unwrap-text"),
    *("set-attribute", "remove", "move", "move", "copy", "insert", "insert", "replace-node"),
]


def our_outline(node):
    """The blocks, the words and Markdown's own inline elements, in order."""
    if node.text is not None:
        return [node.text] if node.type == "#text" else []
    inside = [part for child in node.children for part in our_outline(child)]
    start = node.source.open
    if node.type in ("body", "p") or (start.startswith("<") and start != "<"):
        return inside
    if node.type in ("definition", "raw-html", "front-matter"):
        return []
    if node.type == "td" and not inside:
        return []
    address = node.attributes.get("href", node.attributes.get("src"))
    box = [start[start.index("[") :][:3]] if "checked" in node.attributes else []
    return [f"<{node.type} {unquote(address or '')}>", *box, *inside, f"</{node.type}>"]


_KINDS = {"footnote_ref": "footnote-ref", "footnote_reference": "footnote", "s": "del"}
_KINDS |= {"fence": "pre", "code_block": "pre"}


def their_outline(node):
    if node.type in ("text", "softbreak"):
        return [node.content]
    inside = [part for child in node.children for part in their_outline(child)]
    if node.type in ("root", "paragraph", "inline", "thead", "tbody", "html_block", "html_inline"):
        return inside
    if node.type == "td" and not "".join(inside):
        return []
    kind, address = _KINDS.get(node.type, node.tag), node.attrs.get("href", node.attrs.get("src"))
    inside = [node.content] if kind in ("pre", "code") else [] if kind == "img" else inside
    return [f"<{kind} {unquote(address or '')}>", *inside, f"</{kind}>"]


def outlines(document):
    """Ours and markdown-it-py's, without white space, on which the two may differ at line ends."""
    theirs = their_outline(SyntaxTreeNode(ORACLE.parse(barkup.dumps(document))))
    return ["".join("".join(each).split()) for each in (our_outline(document.root), theirs)]
