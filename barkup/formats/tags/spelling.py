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
    """How one language spells tags, with the methods that read and rewrite them."""

    start: re.Pattern[str]
    """Matches a whole start tag, in three groups: its name, its attributes and its ending."""
    end: re.Pattern[str]
    """Matches a whole end tag, with its name as the one group."""
    attribute: re.Pattern[str]
    """Matches an attribute, in four groups: space, name, equals sign and value as written."""
    value: Callable[[str], str]
    """Gives the value that the characters between the quotes stand for."""
    fold: Callable[[str], str]
    """Gives one form for all spellings of a name, such as its lower case in HTML."""
    repeats: bool
    """Whether a tag may repeat an attribute, of which the first then counts."""

    def attributes(self, written: str) -> dict[str, str]:
        """Read the attributes that are written in a start tag."""
        if not self.repeats:
            pairs = self.attribute.findall(written)
            return {name: self.value(value[1:-1]) for _, name, _, value in pairs}
        found: dict[str, tuple[str, str]] = {}
        for _, name, _, value in self.attribute.findall(written):
            found.setdefault(self.fold(name), (name, self.value(_unquoted(value))))
        return dict(found.values())

    def start_tag(self, node: Node, written: str, ending: str, file: TagFile) -> str:
        """Change the start tag `written` only where it disagrees with `node`.

        If it cannot be mended, write a new tag. `ending` closes one that had none of its own.
        """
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
        """Keep the end tag `written` if it still names `node`, or else write a new one."""
        old = self.end.fullmatch(written)
        return written if old and self.fold(old[1]) == self.fold(node.type) else f"</{node.type}>"

    def _says(self, tag: str, wanted: Mapping[str, str], ending: str) -> bool:
        """Tell whether a start tag reads back with these attributes and this ending."""
        found = self.start.fullmatch(tag)
        if not found or found[3] != ending:
            return False
        return self._folded(self.attributes(found[2])) == self._folded(wanted)

    def _folded(self, attributes: Mapping[str, str]) -> dict[str, str]:
        return {self.fold(key): value for key, value in attributes.items()}

    def _spliced(self, written: str, wanted: Mapping[str, str], file: TagFile) -> Iterator[str]:
        """Spell each wanted attribute: old ones in place, and new ones in the style of the last."""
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
                # A moved element may be given a copy of a namespace declaration. Adobe Illustrator
                # writes those as entity references, which must not be escaped.
                like = value if name.startswith("xmlns") else ""
                yield f"{gap}{name}={self._quoted(value, mark, like, file)}"

    def _quoted(self, value: str, mark: str, old: str, file: TagFile) -> str:
        """Spell a value between the quotes `mark`. `old` is the spelling that it replaces."""

        def kept(found: re.Match[str]) -> str:
            """Keep an entity reference that the old value had, since values hold it unexpanded."""
            entity = f"&{found[1]}"
            unread = not self.repeats and entity in old and self.value(entity) == entity
            return entity if unread else found[0]

        raw = escaped(value).replace(mark, _QUOTES[mark]).translate(_SPACES)
        return mark + file.with_references(_ESCAPED_ENTITY.sub(kept, raw)) + mark


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in _QUOTES else value


def beginning(root: Node, length: int) -> str:
    """Give the first `length` characters of `written(root)`, without writing the rest."""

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
    """Write an element by joining the sources in it, which `settle` has kept up to date."""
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
