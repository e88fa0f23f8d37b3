"""Everyday edits of the words, formatting and links inside a passage."""

import re
from collections.abc import Iterator

from barkup.document.document import Document
from barkup.document.nodes import Node, text_of, walk
from barkup.formats.registry import dumps
from barkup.notation.tags import escape
from barkup.patch.quoting.view import quotable
from barkup.seeding.everyday.customs import ADDRESS_KEYS, LINKS, STYLES
from barkup.seeding.everyday.page import Formatted, Offer, Page, plain_runs
from barkup.seeding.growing import words
from barkup.seeding.wordings import is_fact, noun_phrases, reworded
from barkup.text.wording import listing, squeezed

_WORD = r"[^\W\d_]"
_CLOSING_PAIR = re.compile(rf"(?<!\S)({_WORD}{{4,}} {_WORD}{{4,}})[.!?](?!\S)")
_UNSPACED = re.compile(r"(?=([\u3040-\u9fff]{4}))")
_IN_CONTEXT = re.compile(
    rf"(?<!\S)(?=((?:{_WORD}+ ){{1,2}})(\d{{1,4}}|{_WORD}{{3,}})(?:[\s,;]|\.(?!\S)))"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][A-Za-z]{3,}(?: [A-Z][a-z]+)*\b")
_NAME_IN_FULL = re.compile(r"\b(?!The )[A-Z][A-Za-z]+(?: [A-Z][a-z]+)*\b")
_NEW_NAMES = ("Alder", "Bramley", "Corvid", "Dunmore", "Elmstead", "Fenwick", "Garnet", "Halcyon")
_REWRITES = (
    "For the details: {}.",
    "Everything else is here: {}.",
    "If you are new, start with this: {}.",
    "Worth a look this week: {}.",
    "One more thing before you go: {}.",
    "Still unsure? Try this: {}.",
    "Here is the next step: {}.",
    "We were asked to pass this on: {}.",
)
"""Sentences that read well whether a link's words are a noun or a command."""
_MOST_LINKS = 3
_MOST_TRIED = 200


def rewrite(page: Page) -> Iterator[Offer]:
    """Offer to give a paragraph new words around its old links."""
    for node in page.dice.shuffled(page.paragraphs):
        links = [span for span in page.spans(node) if span.style.type in LINKS]
        frame = page.dice.pick(_REWRITES)
        text = frame.format(listing([squeezed(link.words) for link in links], "and"))
        # Bold or an image would leave open whether that stays too.
        only_links = len(links) == len(list(page.spans(node))) <= _MOST_LINKS
        if links and only_links and '"' not in text and "://" not in text:
            if any(text.count(squeezed(link.words)) != 1 for link in links):
                continue
            parts = [page.markup([n.style] if n.style.id else n.content) for n in links]
            markup = escape(frame).format(listing(parts, "and"))
            request = (
                f'Rewrite the paragraph that begins "{page.opening(node)}" to read: "{text}" '
                f"Keep its {'links' if links[1:] else 'link'} on the same words."
            )
            yield Offer(request, [{"op": "replace-node", "id": node.id, "with": markup}], [node])


def reword(page: Page) -> Iterator[Offer]:
    """Offer to change one word, preferring a number, a day or a month."""
    found = [
        (node, lead, old)
        for node in page.candidates
        for run in plain_runs(node)
        for lead, old in _IN_CONTEXT.findall(run)
    ]
    found = page.dice.shuffled(found)
    facts = [(node, lead, old) for node, lead, old in found if is_fact(old)]
    others = [(node, lead, old) for node, lead, old in found if not is_fact(old)]
    for node, lead, old in facts + others:
        if (other := reworded(lead, old, page.dice)) and page.count(lead + old) == 1:
            new = lead + other
            edit = {"op": "replace-text", "id": node.id, "find": lead + old, "with": new}
            yield Offer(f'Change "{lead}{old}" to "{new}".', [edit], [node])


def add_formatting(page: Page) -> Iterator[Offer]:
    types = {"bold": page.customs.bold, "italic": page.customs.italic}
    styles = [(name, kind) for name, kind in types.items() if kind]
    if not styles:
        return
    for node, phrase in _phrases(page):
        name, kind = page.dice.pick(styles)
        edit = {"op": "wrap-text", "id": node.id, "find": phrase, "type": kind}
        yield Offer(f'Make the words "{phrase}" {name}.', [edit], [node])


def remove_formatting(page: Page) -> Iterator[Offer]:
    names = {kind: name for name, kinds in STYLES.items() for kind in kinds}
    names |= dict.fromkeys(LINKS, "link")
    for span in _spans(page):
        if name := names.get(kind := span.style.type):
            edit = {"op": "unwrap-text", "id": span.passage.id, "find": span.words, "type": kind}
            what = name if name == "link" else f"{name} formatting"
            request = f'Remove the {what} from "{squeezed(span.words)}", and keep the words.'
            yield Offer(request, [edit], [span.passage])


def add_link(page: Page) -> Iterator[Offer]:
    if page.customs.link is None:
        return
    kind, key = page.customs.link
    for node, phrase in _phrases(page):
        address = _address_for(phrase, page)
        edit = {"op": "wrap-text", "id": node.id, "find": phrase, "type": kind}
        request = f'Link the words "{phrase}" to {address}'
        yield Offer(request, [edit | {"attributes": {key: address}}], [node])


def change_link(page: Page) -> Iterator[Offer]:
    for span in _spans(page):
        link, passage = span.style, span.passage
        key = next((each for each in ADDRESS_KEYS if link.attributes.get(each)), None)
        # If the words are the address, the request would not say whether they change too.
        if link.type not in LINKS or key is None or span.words in str(link.attributes[key]):
            continue
        address = _address_for(span.words, page)
        edit = {"op": "set-attribute", "id": link.id, "key": key, "value": address}
        if not link.id:
            moved = link.with_attributes(link.attributes | {key: address})
            runs = [_with_mark(run, moved, span) for run in passage.children]
            edit = {"op": "replace-node", "id": passage.id, "with": page.markup(runs)}
        request = f'Change the address of the link "{squeezed(span.words)}" to {address}'
        yield Offer(request, [edit], [passage])


def rename(page: Page) -> Iterator[Offer]:
    """Offer to change a name everywhere, if all its mentions are visible and spelled alike."""
    nodes = page.passages or list(page.document)
    texts = [squeezed(text_of(node)) for node in page.passages] or list(_strings(page, nodes))
    names = dict.fromkeys(name for text in texts for name in _NAME.findall(text))
    file = squeezed(_written(page.document)).casefold()
    addresses = " ".join(_addresses(page)).casefold()
    for name in page.dice.shuffled(names)[:_MOST_TRIED]:
        mentions = sum(len(re.findall(rf"\b{name}\b", text)) for text in texts)
        hidden = addresses.count(name.casefold())
        if is_fact(name) or not 2 <= mentions == file.count(name.casefold()) - hidden:
            continue
        # Nobody renames half of a name, such as "Silicon" in "Apple Silicon".
        whole = sum(_NAME_IN_FULL.findall(text).count(name) for text in texts)
        if whole < mentions or name.endswith("ing"):
            continue
        new, root = page.dice.pick(_NEW_NAMES), page.document.root
        edit = {"op": "replace-text", "id": root.id, "find": name, "with": new, "all": True}
        request = f'Rename "{name}" to "{new}" everywhere.'
        if hidden:
            request += " Leave addresses alone."
        focus = [node for node in nodes if name in squeezed(text_of(node)) + str(node.attributes)]
        # A line may wrap inside the name, where a strict patch would pass it by.
        result = page.document.apply([edit])
        if (
            result.ok
            and squeezed(_written(result.document)).casefold().count(name.casefold()) == hidden
        ):
            yield Offer(request, [edit], focus)


def _phrases(page: Page) -> list[tuple[Node, str]]:
    """Find unformatted names of things in running text that occur once in the whole document.

    Where there are none, as in a language other than English, a sentence's last words have to do.
    """
    runs = [
        (node, run)
        for node in page.candidates
        if text_of(node).rstrip().endswith((".", "!", "?", "。"))
        for run in plain_runs(node)
    ]
    for find in (noun_phrases, _CLOSING_PAIR.findall, _UNSPACED.findall):
        found = [(node, phrase) for node, run in runs for phrase in find(run)]
        tried = page.dice.shuffled(found)[:_MOST_TRIED]
        if unique := [(node, phrase) for node, phrase in tried if page.count(phrase) == 1]:
            return unique
    return []


def _address_for(phrase: str, page: Page) -> str:
    """Make up an address that suits a link's words."""
    slug = "-".join(re.findall("[a-z0-9]+", phrase.lower())[:4]) or words.slug(page.dice)
    return f"https://example.com/{slug}"


def _spans(page: Page) -> Iterator[Formatted]:
    for passage in page.dice.shuffled(page.candidates):
        for span in page.dice.shuffled(page.spans(passage)):
            if span.words and '"' not in span.words and page.count(span.words) == 1:
                yield span


def _with_mark(run: Node, mark: Node, span: Formatted) -> Node:
    if not any(run is each for each in span.content):
        return run
    return run._replace(marks=tuple(mark if n.type == mark.type else n for n in run.marks))


def _strings(page: Page, nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        values = (node.attributes.get(key) for key in page.format.text_keys(node))
        yield from (value for value in values if isinstance(value, str))


def _addresses(page: Page) -> Iterator[str]:
    if not page.passages:
        return
    for node in walk(page.document.root):
        for each in (node, *(mark for run in node.children for mark in run.marks)):
            yield from (str(each.attributes.get(key, "")) for key in (*ADDRESS_KEYS, "src"))


def _written(document: Document) -> str:
    """Give a file's text, or its view if it is not text."""
    return quotable(document).text if document.format.is_binary else dumps(document)
