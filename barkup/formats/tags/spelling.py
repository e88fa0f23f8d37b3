"""An element's tags as they were written, and the least change that brings them up to date."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from barkup.document.nodes import Node
from barkup.document.syntax import Span
from barkup.formats.tags.file import TagFile
from barkup.formats.tags.runs import escaped
from barkup.notation.tags import shown_value

_SPACES = str.maketrans({"\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
_QUOTES = {'"': "&quot;", "'": "&#39;"}
_ESCAPED_ENTITY = re.compile(r"&amp;([^\s&;]+;)")


class TagSyntax(NamedTuple):
    start: re.Pattern[str]
    """A whole start tag, in three groups: its name, its attributes and the rest."""
    end: re.Pattern[str]
    attribute: re.Pattern[str]
    """Four groups: the space before it, its name, the equals sign and the value as written."""
    value: Callable[[str], str]
    """The meaning of what is between the quotes."""
    fold: Callable[[str], str]
    """Gives the same for two spellings of one name."""
    repeats: bool
    """Whether a tag may repeat an attribute, of which the first then counts."""

    def attributes(self, written: str) -> dict[str, str]:
        if not self.repeats:
            pairs = self.attribute.findall(written)
            return {name: self.value(value[1:-1]) for _, name, _, value in pairs}
        found: dict[str, tuple[str, str]] = {}
        for _, name, _, value in self.attribute.findall(written):
            found.setdefault(self.fold(name), (name, self.value(_unquoted(value))))
        return dict(found.values())

    def start_tag(self, node: Node, written: str, ending: str, file: TagFile) -> str:
        """`written`, changed only where it no longer says what `node` does. Or a new tag."""
        wanted = {key: shown_value(value) for key, value in node.attributes.items()}
        old = self.start.fullmatch(written) if file.can_hold(written) else None
        if old:
            name = old[1] if self.fold(old[1]) == self.fold(node.type) else node.type
            tag = f"<{name}{''.join(self._spliced(old[2], wanted, file))}{old[3]}"
            if self._says(tag, wanted, old[3]):
                return tag
        attributes = "".join(self._spliced("", wanted, file))
        return f"<{node.type}{attributes}{old[3] if old else ending}"

    def end_tag(self, node: Node, written: str) -> str:
        old = self.end.fullmatch(written)
        return written if old and self.fold(old[1]) == self.fold(node.type) else f"</{node.type}>"

    def _says(self, tag: str, wanted: Mapping[str, str], ending: str) -> bool:
        found = self.start.fullmatch(tag)
        if not found or found[3] != ending:
            return False
        return self._folded(self.attributes(found[2])) == self._folded(wanted)

    def _folded(self, attributes: Mapping[str, str]) -> dict[str, str]:
        return {self.fold(key): value for key, value in attributes.items()}

    def _spliced(self, written: str, wanted: Mapping[str, str], file: TagFile) -> Iterator[str]:
        values, seen = self._folded(wanted), set()
        gap, mark = " ", '"'
        for space, name, equals, old in self.attribute.findall(written):
            key = self.fold(name)
            gap = space if space.isspace() else " "
            mark = old[0] if old[:1] in _QUOTES else mark
            if key not in values or (key in seen and not self.repeats):
                continue
            if key in seen or self.value(_unquoted(old)) == values[key]:
                yield space + name + equals + old
            else:
                yield f"{space}{name}{equals or '='}{self._quoted(values[key], mark, old, file)}"
            seen.add(key)
        for name, value in wanted.items():
            if self.fold(name) not in seen:
                # A move copies declarations, and Illustrator writes those as entities.
                like = value if name.startswith("xmlns") else ""
                yield f"{gap}{name}={self._quoted(value, mark, like, file)}"

    def _quoted(self, value: str, mark: str, old: str, file: TagFile) -> str:
        def kept(found: re.Match[str]) -> str:
            """An entity that the old value used, and that we never expand, stays an entity."""
            entity = f"&{found[1]}"
            unread = not self.repeats and entity in old and self.value(entity) == entity
            return entity if unread else found[0]

        raw = escaped(value).replace(mark, _QUOTES[mark]).translate(_SPACES)
        return mark + file.with_references(_ESCAPED_ENTITY.sub(kept, raw)) + mark


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in _QUOTES else value


def beginning(root: Node, length: int) -> str:
    """The first characters of what `written` gives, at no more cost than theirs."""

    def parts(node: Node) -> Iterator[str]:
        yield node.source.start
        for child in node.children:
            yield from parts(child) if child.text is None else [child.source]
        yield node.source.end

    taken, left = [], length
    for part in parts(root):
        taken.append(part[:left])
        if (left := left - len(part)) <= 0:
            break
    return "".join(taken)


def written(root: Node) -> str:
    """Every node of a settled tree has a source that says what the node does."""
    parts: list[str] = []
    add = parts.append

    def write(node: Node) -> None:
        start, end = node.source
        add(start)
        for child in node.children:
            if child.text is None:
                write(child)
            else:
                add(child.source)
        add(end)

    write(root)
    return "".join(parts)


def spans_in(root: Node, offset: int) -> dict[str, Span]:
    """Give the span of each element, in a file where `written(root)` begins at `offset`.

    An element whose tags are left out spans its content, and so is empty if it has none.
    """
    spans: dict[str, Span] = {}
    new = tuple.__new__  # This is twice as quick as calling `Span`.

    def measure(node: Node, start: int) -> int:
        start_tag, end_tag = node.source
        end = start + len(start_tag)
        for child in node.children:
            end = measure(child, end) if child.text is None else end + len(child.source)
        end += len(end_tag)
        spans[node.id] = new(Span, (start, end))
        return end

    measure(root, offset)
    return spans
