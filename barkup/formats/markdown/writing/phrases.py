"""Brings words and inline elements into a form that Markdown can say."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from barkup.document.nodes import TEXT, Node
from barkup.formats.markdown.signs import has_signs
from barkup.formats.markdown.source import NEWLINE, pieces, sliced, spelling, with_pieces
from barkup.formats.markdown.vocabulary import COMMENT, EMPHASIS

_AROUND_NEWLINE = r"[ \t]++(?=\n)|(?<=\n)[ \t\n]+"


def tidied(words: Sequence[Node], *, one_line: bool) -> list[Node]:
    """Normalise the content of a paragraph, heading, item or cell.

    With `one_line`, line ends become spaces.
    """
    nodes = _trimmed(_phrases(words, one_line, ()), is_whole=True)
    # A comment at the start would make its whole line HTML.
    first = next((at for at, node in enumerate(nodes) if node.type != COMMENT), 0)
    if first and not one_line:
        nodes = _trimmed(nodes[first:] + nodes[:first], is_whole=True)
    # An old line break is dropped once the line after it has gone.
    while nodes and nodes[-1].source and _is_break(nodes[-1]):
        nodes = _trimmed(nodes[:-1], is_whole=True)
    return nodes


def _phrases(nodes: Sequence[Node], one_line: bool, around: tuple[Node, ...]) -> list[Node]:
    """Normalise siblings, and join those that would be read as one. `around` has their parents."""
    groups: list[list[Node]] = []
    for node in nodes:
        for part in _phrase(node, one_line, around):
            if groups and _joins(groups[-1][-1], part):
                groups[-1].append(part)
            else:
                groups.append([part])
    result = []
    for group in groups:
        kept = next((node for node in group if node.source), group[0])
        if len(group) > 1:
            inside = [child for node in group for child in node.children]
            kept = kept.with_children(tuple(_phrases(inside, one_line, around)))
        result.append(kept)
    return result


def _phrase(node: Node, one_line: bool, around: tuple[Node, ...]) -> list[Node]:
    """Give the nodes, if any, that take the place of one inline node."""
    if node.type == TEXT:
        return [_on_lines(node, one_line)] if node.text else []
    if not node.children:
        is_sign = (node.type in EMPHASIS or node.type == "code") and has_signs(node)
        return [] if is_sign else [node]
    only = node.children[0] if len(node.children) == 1 else node
    if node.type == "code" and only.type in EMPHASIS | {"a"} and not node.attributes:
        # Markup means nothing inside backticks, so the link or emphasis goes around the code.
        return _phrase(only.with_children((node.with_children(only.children),)), one_line, around)
    is_code = node.type == "code" and has_signs(node)
    inside = _phrases(node.children, one_line or is_code, (*around, node))
    inside = inside if is_code else _trimmed(inside, is_whole=False)
    if node.type not in EMPHASIS or not has_signs(node):
        return [node.with_children(tuple(inside))] if inside or not is_code else []
    if any(n.type == node.type and None in (n.source, node.source) for n in around):
        return inside
    before, after = _take_space(inside, 0), _take_space(inside, -1)
    emphasised = [node.with_children(tuple(inside))] if inside else []
    return [*before, *emphasised, *reversed(after)]


def _joins(first: Node, second: Node) -> bool:
    """Tell whether two neighbours must become one element: `**a****b**` is not two words."""
    if first.type != second.type or not (first.type in EMPHASIS or first.type == "code"):
        return False
    signs = {spelling(node).open for node in (first, second) if node.source}
    return has_signs(first) and has_signs(second) and (len(signs) < 2 or first.type == "code")


def _on_lines(run: Node, one_line: bool) -> Node:
    """Normalise the line ends of a run, or turn them into spaces if it must be on one line."""
    if run.source is None:
        text = NEWLINE.sub("\n", run.text or "")
        return run._replace(text=re.sub(r"(?<![ \t])[ \t]*\n\s*", " ", text) if one_line else text)
    seen = _as_seen(run)
    if not one_line or "\n" not in seen:
        return run
    text = "".join(" " if at == "\n" else was for at, was in zip(seen, run.text or "", strict=True))
    kept = (piece for piece in pieces(run) if seen[piece.start] != "\n")
    return with_pieces(run._replace(text=text), kept, run.source.prefix)


def _as_seen(run: Node) -> str:
    """Give a run's text with its entities masked, since white space spelled as one may stay."""
    entities = [piece for piece in pieces(run) if piece.raw.startswith("&")]
    if not entities:
        return run.text or ""
    characters = list(run.text or "")
    for start, end, _ in entities:
        characters[start:end] = "&" * (end - start)
    return "".join(characters)


def _take_space(inside: list[Node], end: int) -> list[Node]:
    """Take the white space off the start (`end` is 0) or the end (-1) of some emphasised nodes.

    Emphasis cannot begin or end with white space.
    """
    taken = []
    while inside and (inside[end].type == TEXT or (inside[end].type == "br" and not end)):
        edge, seen = inside[end], _as_seen(inside[end])
        if not seen.strip():
            taken.append(inside.pop(end))
            continue
        cut = len(seen.rstrip()) if end else len(seen) - len(seen.lstrip())
        if 0 < cut < len(seen):
            head, tail = sliced(edge, 0, cut), sliced(edge, cut, len(seen))
            inside[end] = head if end else tail
            taken.append(tail if end else head)
        break
    return taken


def _trimmed(nodes: Sequence[Node], *, is_whole: bool) -> list[Node]:
    """Remove the white space that Markdown drops: blank lines, and spaces at the ends of a line.

    `is_whole` means that the nodes are all of a block, so their own two ends are ends of lines.
    """
    groups = [list(group) for _, group in groupby(nodes, lambda node: node.type == TEXT)]
    result: list[Node] = []
    for place, group in enumerate(groups):
        if group[0].type != TEXT:
            result += group
            continue
        before = groups[place - 1][-1] if place else None
        after = groups[place + 1][0] if place + 1 < len(groups) else None
        pattern = _AROUND_NEWLINE
        if _is_break(before) if before else is_whole:
            pattern = rf"\A[ \t\n]+|{pattern}"
        if (_is_break(after) and "\\" not in spelling(after).open) if after else is_whole:
            pattern = rf"[ \t\n]++\Z|{pattern}"
        # The last alternative passes over other spaces at once, so that none is looked at twice.
        found = re.finditer(rf"({pattern})|[ \t]+", "".join(map(_as_seen, group)))
        result += without(group, [each.span() for each in found if each[1]])
    return result


def _is_break(node: Node) -> bool:
    return node.type == "br" and has_signs(node)


def without(runs: Sequence[Node], spans: list[tuple[int, int]]) -> Iterator[Node]:
    """Yield the runs with some spans cut out, whose offsets count through all of the runs."""
    offset = 0
    spans.reverse()
    for run in runs:
        length, done = len(run.text or ""), 0
        while spans and spans[-1][0] < offset + length:
            start, end = (edge - offset for edge in spans[-1])
            if start > done:
                yield sliced(run, done, start)
            done = end
            if end > length:
                break
            spans.pop()
        if done < length:
            yield sliced(run, done, length) if done else run
        offset += length
