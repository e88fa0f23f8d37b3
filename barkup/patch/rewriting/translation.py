"""Turns markup that has HTML's names into a format's own types. It undoes what the view did.

The view leaves out the tags of a lone paragraph, puts `ul` around items that are in no list node,
and shows a line feed as `br`. A model may also write HTML that no view shows, such as `tbody`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from barkup.document.html_names import HtmlName, HtmlNames, shown_as_html
from barkup.document.issues import Refusal
from barkup.document.nodes import TEXT, Node
from barkup.notation.reader import Tag
from barkup.patch.draft import Draft

Content = Sequence[Tag | Node]
_LAYOUT = " \t\r\n"
_ROW_GROUPS = ("thead", "tbody", "tfoot")


class Translator:
    """Gives tags the format's own types, and the nesting that those types need."""

    def __init__(self, names: HtmlNames, draft: Draft, *, names_only: bool = False) -> None:
        """Prepare to translate. With `names_only`, the markup's nesting is final and is kept."""
        self._names, self._draft, self._names_only = names, draft, names_only
        self._format, self._declared = draft.format, shown_as_html(draft.format)

    def translated(self, content: Content, beside: Sequence[Node] = ()) -> list[Tag | Node]:
        """Translate markup. An `li` outside any list is of the kind of the items `beside` it."""
        within = ""
        if self._names.flat_lists and any(_is_tag(each, "li") for each in content):
            kinds = {name.within for node in beside if (name := self._names.of(node))} - {""}
            if len(kinds) > 1:
                message = "It is not certain whether the new <li> has a bullet or a number."
                raise Refusal("bad-markup", message, hint="Put <ul> or <ol> around it.")
            within = next(iter(kinds), "")
        return self._content(content, within, False)

    def is_inline(self, item: Tag | Node) -> bool:
        """Tell whether translated content can stand nowhere but among words."""
        if isinstance(item, Node):
            return bool((item.text or "").strip())
        format = self._format
        return item.name in format.inline_types or format.is_mark(item.name, self._draft.original)

    def _content(self, content: Content, within: str, is_code: bool) -> list[Tag | Node]:
        translated: list[Tag | Node] = []
        for item in content:
            if isinstance(item, Tag):
                translated += self._tag(item, within, is_code)
            elif is_code and self._declared.code_characters:
                translated += self._code(item.text or "")
            else:
                translated.append(item)
        return translated

    def _tag(self, tag: Tag, within: str, is_code: bool) -> Content:
        names = self._names
        name = names.meaning(tag.name, within)
        if tag.name in names.flat_lists:
            return self._items(tag)
        if name is None and tag.name == "br" and names.has_line_feeds:
            return [Node("", TEXT, text="\n"), *self._content(tag.children, "", is_code)]
        is_row_group = tag.name in _ROW_GROUPS and names.is_free(tag.name) and names.meaning("tr")
        if is_row_group or (is_code and tag.name == "code" and not self._names_only):
            return self._content(tag.children, "", is_code)
        if name is not None:
            tag.name, tag.html_name = name.type, name
            tag.attributes = {name.keys.get(key, key): text for key, text in tag.attributes.items()}
        if name is not None and name.tag == "pre":
            is_code = True
            tag.attributes = _language_of(tag) | tag.attributes
        if not (self._names_only or is_code):
            self._shape(tag, name)
        tag.children = self._content(tag.children, "", is_code)
        if name and name.tag == "li" and self._declared.sublists_apart:
            return self._with_sublists_apart(tag)
        return self._with_sublist_after(tag) if name and name.within else [tag]

    def _shape(self, tag: Tag, name: HtmlName | None) -> None:
        """Put an element's words in a paragraph, or take them out of one, as its type needs."""
        if tag.name in self._declared.raw_types:
            _drop_own_lines(tag)
            return
        paragraph = _lone_paragraph(tag)
        if name and not self.is_inline(tag):
            _drop_edge_breaks(
                tag, at_either=name.has_paragraphs or self._names.has_line_feeds or name.tag == "li"
            )
        if name and name.has_paragraphs and not self._holds_text(tag):
            if tag.children or "id" not in tag.attributes:
                tag.children = list(self._in_paragraphs(tag))
        elif self._declared.nests_blocks or (name and name.tag in ("li", "td", "th", "blockquote")):
            if name and paragraph and self._holds_text(tag):
                tag.children[:1] = paragraph.children
            tag.children = [each for _, group in self._stretches(tag.children) for each in group]

    def _holds_text(self, tag: Tag) -> bool:
        return self._format.holds_text(Node("", tag.name), self._draft)

    def _in_paragraphs(self, holder: Tag) -> Iterator[Tag | Node]:
        for is_block, group in self._stretches(holder.children) or [(False, [])]:
            yield from group if is_block else [Tag("p", {}, holder.start, group)]

    def _stretches(self, content: Content) -> list[tuple[bool, list[Tag | Node]]]:
        """Split content into words and blocks, without the line breaks that lay the blocks out."""
        blocks = self._blocks(content)
        stretches: list[tuple[bool, list[Tag | Node]]] = []
        for is_block, each in groupby(content, lambda item: id(item) in blocks):
            group = list(each)
            if blocks and not is_block and isinstance(last := group[-1], Node):
                words = _without_last_break(last.text or "")
                is_layout = len(group) == 1 and not words.strip() and (stretches or not words)
                group[-1:] = [] if is_layout or not words else [last._replace(text=words)]
            if group:
                stretches.append((is_block, group))
        return stretches

    def _blocks(self, content: Content) -> set[int]:
        """Pick the blocks. A tag that could be either is one if no words are on its line."""
        lines: dict[int, int] = {}
        blocks, wordy, line = set(), set(), 0
        for item in content:
            if isinstance(item, Node):
                pieces = (item.text or "").split("\n")
                wordy |= {line + count for count, piece in enumerate(pieces) if piece.strip()}
                line += len(pieces) - 1
                continue
            name = self._names.meaning(item.name)
            if item.name == "br" or self.is_inline(Tag(name.type, {}, 0) if name else item):
                wordy.add(line)
            elif item.name in self._names.flat_lists or (name and name.tag != "img"):
                blocks.add(id(item))
            else:
                lines[id(item)] = line
        return blocks | {tag for tag, line in lines.items() if line not in wordy}

    def _items(self, flat_list: Tag) -> Content:
        """Give the items of a list that is no node. The first takes its attributes, as `start`."""
        content = [each for each in flat_list.children if not _is_blank(each)]
        if not all(isinstance(each, Tag) and each.name == "li" for each in content):
            message = f"In the markup, <{flat_list.name}> holds something that is no <li>."
            raise Refusal("invalid-child", message, hint="End the list before it.")
        if flat_list.attributes and content and isinstance(first := content[0], Tag):
            first.attributes, first.end = flat_list.attributes | first.attributes, None
        return self._content(content, flat_list.name, False)

    def _with_sublist_after(self, item: Tag) -> Content:
        """Move the items nested in an item to follow it, if the format stores their level."""
        key = self._declared.level_key
        inner = [n for n in item.children if isinstance(n, Tag) and n.within]
        if key is None or not inner:
            return [item]
        item.children = [n for n in item.children if not (isinstance(n, Tag) and n.within)]
        for each in inner:
            each.attributes[key], each.end = str(_level(item, key) + _level(each, key)), None
        return [item, *inner]

    def _with_sublists_apart(self, item: Tag) -> Content:
        """Move each list in an item that has words into an item of its own."""
        lists = [
            each
            for each in item.children
            if isinstance(each, Tag) and each.html_name and each.html_name.tag in ("ul", "ol")
        ]
        if not lists or len(item.children) == 1 or self._names_only:
            return [item]
        item.children = [each for each in item.children if each not in lists]
        return [item, *(Tag(item.name, {}, n.start, [n], html_name=item.html_name) for n in lists)]

    def _code(self, text: str) -> Iterator[Tag | Node]:
        types = {character: kind for kind, character in self._declared.code_characters.items()}
        for piece in filter(None, re.split(f"([{''.join(types)}])", text)):
            yield Tag(types[piece], {}, 0) if piece in types else Node("", TEXT, text=piece)


def _language_of(pre: Tag) -> dict[str, str]:
    """Read the language of a block of code from where HTML has it: `<code class="language-sh">`."""
    classes = " ".join(n.attributes.get("class", "") for n in pre.children if isinstance(n, Tag))
    found = re.search(r"\blanguage-(\S+)", classes)
    return {"language": found[1]} if found else {}


def _lone_paragraph(holder: Tag) -> Tag | None:
    """Give an element's only paragraph, if that is plain and comes straight after its start tag."""
    found = [each for each in holder.children if isinstance(each, Tag) and each.name == "p"]
    is_lone = len(found) == 1 and found[0] is holder.children[0] and not found[0].attributes
    return found[0] if is_lone else None


def _drop_edge_breaks(block: Tag, at_either: bool) -> None:
    """Drop line breaks just inside a block's tags, if there is one at both ends or `at_either`."""
    children = list(block.children)
    changed = 0
    for place, trimmed in ((0, _without_first_break), (-1, _without_last_break)):
        if children and isinstance(run := children[place], Node):
            children[place] = run._replace(text=trimmed(run.text or ""))
            changed += children[place] != run
    if at_either or changed == 2:
        block.children = [each for each in children if isinstance(each, Tag) or each.text]


def _without_first_break(text: str) -> str:
    return text.lstrip(_LAYOUT) if text.startswith(("\n", "\r\n")) else text


def _without_last_break(text: str) -> str:
    """Cut the white space at the end of a text, from its first line break on."""
    line_break = text.find("\n", len(text.rstrip(_LAYOUT)))
    return text if line_break < 0 else text[:line_break].removesuffix("\r")


def _drop_own_lines(tag: Tag) -> None:
    """Drop the line breaks that put source code on lines of its own, as the view does."""
    if len(tag.children) == 1 and isinstance(run := tag.children[0], Node):
        text = run.text or ""
        if "id" not in tag.attributes and text.startswith("\n"):
            text = text[1:].removesuffix("\n")
            tag.children = [run._replace(text=text)] if text else []


def _level(item: Tag, key: str) -> int:
    text = item.attributes.get(key, "")
    return int(text) if re.fullmatch("[0-9]{1,3}", text) else 1


def _is_tag(item: Tag | Node, name: str) -> bool:
    return isinstance(item, Tag) and item.name == name


def _is_blank(item: Tag | Node) -> bool:
    return isinstance(item, Node) and not (item.text or "").strip()
