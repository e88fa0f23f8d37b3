"""Checks that what was sound in a Markdown file stays sound, though any text can be read as one.

Front matter stays YAML or TOML, fences and tags stay closed, and rows fit their table's header. A
fault that the file had before the edit is not blamed on it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from barkup.document.document import Document
from barkup.document.effects import Outcome
from barkup.document.issues import DocumentError, Violation
from barkup.document.nodes import Node, own_text, text_of, walk
from barkup.document.reasons import Reason
from barkup.formats import pairs
from barkup.formats.edits import beyond, moved_nodes
from barkup.formats.markdown import vocabulary as kinds
from barkup.formats.markdown.extensions import blocks_with_words, scanned
from barkup.formats.markdown.file import is_mdx
from barkup.formats.markdown.source import spelling, written
from barkup.formats.markdown.writing.literals import is_indented
from barkup.formats.pairs import Sign
from barkup.formats.table import built_in
from barkup.grammar.grammar import Grammar
from barkup.text.wording import plural, quote

# A dotted name after the colons asks mkdocstrings for a module's reference, and opens nothing.
_DIRECTIVE = re.compile(r"(?m)^:{3,}+[ \t]*+(?!\w+\.\w)(\S?)")
_ID = re.compile(r"""(?m)\{ ?#([\w-]+) ?\}$|<\w[^<>]*?\sid=["']?([\w-]+)""")
_DASHES = re.compile(r"(?m)^(?=.*\|)\|?(?: *:?-+:? *\|)*+(?: *:?-+:?)? *$")
_EXTRA_CELL = re.compile(r"[^\s|]")


def faults(outcome: Outcome) -> Iterator[Violation]:
    """Find what an edit has broken. Blocks that barkup wrote itself need fewer checks."""
    if outcome.verbatim:
        return  # An inverse puts back what the file once held, with any faults.
    yield from _front_matter(outcome)
    yield from _repeated_ids(outcome)
    yield from _unpaired(outcome)
    if outcome.edits_text:
        old, new = (_of_blocks(each, outcome.touched) for each in (outcome.before, outcome.after))
        yield from beyond(new, old)


def _of_blocks(document: Document, touched: Iterable[str]) -> Iterator[Violation]:
    """Find the faults of the touched blocks, and of each table in which anything was touched."""
    blocks: dict[str, Node] = {}
    for node_id in filter(document.__contains__, sorted(touched)):
        lineage = list(document.lineage(node_id))
        block = next((each for each in lineage if each.type == "table"), lineage[0])
        blocks[block.id] = block
    for block in blocks.values():
        yield from _of_table(block) if block.type == "table" else _of_block(block)


def _fault(node: Node, reason: Reason, subject: str, message: str, hint: str) -> Violation:
    return Violation("invalid-patch", reason, message, node.id, None, hint, subject)


def _of_block(node: Node) -> Iterator[Violation]:
    if node.type == "pre" and not is_indented(node) and not spelling(node).close:
        hint = "End the code with a line that has the same fence."
        yield _fault(node, "beyond-quote", "fence", "The fence of this code is never closed.", hint)
    elif node.type == "p" and _DASHES.search(own_text(node).partition("\n")[2]):
        message = "This would not be read as a table."
        hint = "Give its header as many cells as its line of dashes."
        yield _fault(node, "ragged-table", "dashes", message, hint)


def _of_table(table: Node) -> Iterator[Violation]:
    header, *rows = table.children
    for row in rows:
        # The parser drops the cells that the header has no column for.
        is_long = _EXTRA_CELL.search(spelling(row).close)
        if is_long or len(row.children) < len(header.children):
            cells = plural(len(header.children), "cell")
            message = f"This row has {'more' if is_long else 'fewer'} than the header's {cells}."
            hint = 'Write a pipe inside a cell as "\\|", and end a table with a blank line.'
            yield _fault(row, "ragged-table", "row", message, hint)


def _front_matter(outcome: Outcome) -> Iterator[Violation]:
    old, new = (next(iter(each.root.children), None) for each in (outcome.before, outcome.after))
    had = old if old and old.type == kinds.FRONT_MATTER else None
    if new is None or new is old:
        return
    if new.type == kinds.FRONT_MATTER:
        cause = None if had and _syntax_error(had) else _syntax_error(new)
    elif had and outcome.edits_text and _remains(had, outcome.after):
        cause = 'It must come first, start with a "key: value" line, and end as it began.'
    else:
        return
    if cause:
        hint = 'Put a value in quotes if it holds ": " or " #", or starts with a sign.'
        message = f"The front matter would no longer be read. {cause}"
        yield Violation("invalid-text", "syntax-error", message, new.id, hint=hint)


def _remains(front_matter: Node, after: Document) -> bool:
    """Tell whether the front matter is still in the file, but now as Markdown."""
    lines = written([front_matter]).splitlines()
    key = re.split("[:=]", lines[1])[0]
    start = rf"(?m)^{re.escape(lines[0])}\s+{re.escape(key)}"
    return re.search(start, written([after.root])) is not None


def _syntax_error(front_matter: Node) -> str | None:
    if _is_toml(front_matter):
        import tomllib

        try:
            tomllib.loads(f"{text_of(front_matter)}\n")
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            return f"It is not TOML: {error}."
        return None
    try:
        _as_yaml(front_matter)
    except DocumentError as error:
        return error.issues[0].message.replace("The document", "It")
    return None


def _is_toml(front_matter: Node) -> bool:
    return spelling(front_matter).open.startswith("+")


def _as_yaml(front_matter: Node) -> Document:
    # The blank line stands for the dashes, so that a message has the file's line numbers.
    return built_in("yaml").read_text(f"\n{text_of(front_matter)}\n", Grammar())


def front_matter_warnings(outcome: Outcome) -> Iterator[Violation]:
    """Warn of a value in edited front matter whose end YAML would take for a comment."""
    old, new = (next(iter(each.root.children), None) for each in (outcome.before, outcome.after))
    if outcome.verbatim or new is None or new is old or new.type != kinds.FRONT_MATTER:
        return
    from barkup.formats.yaml.review import accidental_comments

    had = old if old and old.type == kinds.FRONT_MATTER else None
    if any(_is_toml(each) or _syntax_error(each) for each in (had, new) if each):
        return
    for found in accidental_comments(_as_yaml(had) if had else (), _as_yaml(new)):
        yield found._replace(node_id=new.id)


def _repeated_ids(outcome: Outcome) -> Iterator[Violation]:
    """Refuse a new id that is taken, whether it is a heading's `{#id}` or is in a tag."""
    before, after = outcome.before, outcome.after
    gained = _ids(_edited(after, outcome)) - _ids(_edited(before, outcome))
    uses = _ids(after) if gained else gained
    for name in gained:
        if uses[name] > 1:
            message = f"The id {quote(name)} is already in use."
            node_id = next(node.id for node in _edited(after, outcome) if name in _ids([node]))
            yield Violation(
                "duplicate-id", "duplicate-id", message, node_id, hint="Choose another."
            )


def _ids(blocks: Iterable[Node]) -> Counter[str]:
    ids: Counter[str] = Counter()
    for block in (each for each in blocks if not kinds.is_inline(each)):
        ids.update("".join(groups) for groups in _ID.findall(_text(block)))
        inline = (
            each for child in block.children if kinds.is_inline(child) for each in walk(child)
        )
        ids.update(each.attributes["id"] for each in inline if "id" in each.attributes)
    return ids


def _text(block: Node) -> str:
    return text_of(block) if block.type == kinds.RAW_HTML else scanned(block, as_source=True)


def _unpaired(outcome: Outcome) -> Iterator[Violation]:
    """Refuse to leave one end of a pair alone. The whole file is read only if an end was edited."""
    before, after = outcome.before, outcome.after
    moves = [] if outcome.edits_text else moved_nodes(outcome)
    moved = [each for node in moves for each in walk(node)]
    had, has = (_signs(_edited(each, outcome), each) for each in (before, after))
    sign = pairs.newly_unpaired([], _signs(moved, after))
    # An operation by id may add a lone tag of HTML, as `raw-tag` is meant to.
    adds_a_tag = not (had or outcome.edits_text) and all(each.name[0] == "<" for each in has)
    if not (sign or adds_a_tag) and Counter(had) != Counter(has):
        sign = pairs.newly_unpaired(_signs(before, before), _signs(after, after))
    if sign:
        places = (node.id for node in (*moved, *_edited(after, outcome)) if _signs([node], after))
        yield pairs.unpaired(sign, next(places, after.root.id))


def _edited(document: Document, outcome: Outcome) -> list[Node]:
    touched = filter(None, map(document.find, sorted(outcome.touched)))
    raw = [node for node in touched if node.type == kinds.RAW_HTML]
    return [*blocks_with_words(document, outcome.touched), *raw]


def _signs(nodes: Iterable[Node], document: Document) -> list[Sign]:
    text = "\n".join(_text(node) for node in nodes if not kinds.is_inline(node))
    signs = [Sign(":::", opens=bool(name)) for name in _DIRECTIVE.findall(text)]
    if text.count("$$") % 2 and re.search(r"(?m)^\$\$", text):
        signs.append(Sign("$$", opens=True))
    signs += pairs.template_signs(text)
    # MDX has rules of its own for tags.
    return signs if is_mdx(document) else [*signs, *pairs.tag_signs(re.sub(r"\\<", "", text))]
