"""Everyday edits of whole paragraphs: splitting, merging, lists and tables."""

import re
from collections.abc import Iterator, Sequence

from barkup.document.nodes import TEXT, Node, elements, own_text, text_of
from barkup.document.sections import siblings_from
from barkup.seeding.everyday.customs import LISTS
from barkup.seeding.everyday.page import Offer, Page, patch_of_siblings
from barkup.seeding.tasks import Patch

_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{3}[.!?])\s+(?=[A-Z])")
_TABLES = (
    (("Day", "Hours"), ("Monday", "9 to 5"), ("Friday", "9 to 1")),
    (("Size", "Price"), ("Small", "4"), ("Large", "7")),
    (("Name", "Role"), ("Ana", "Editor")),
    (("Item", "Count", "Shelf"), ("Rope", "12", "B")),
    (("Room", "Seats"), ("Garden", "20"), ("Loft", "8")),
    (("Step", "Owner"), ("Review", "Sam")),
    (("Zone", "Days"), ("North", "2"), ("South", "3")),
    (("Plan", "Users", "Fee"), ("Team", "10", "30")),
)
_MOST_ITEMS = 6


def split(page: Page) -> Iterator[Offer]:
    for node in page.dice.shuffled(page.paragraphs):
        for place, run in enumerate(children := node.children):
            text = (run.text or "") if run.type == TEXT and not run.marks else ""
            for gap in page.dice.shuffled(_SENTENCE_END.finditer(text)):
                first = [*children[:place], run._replace(text=text[: gap.start()])]
                second = [run._replace(text=text[gap.end() :]), *children[place + 1 :]]
                if start := page.opening(node.with_children(tuple(second))):
                    markup = "".join(_paragraph(page, node.type, half) for half in (first, second))
                    request = (
                        f'Split the paragraph that begins "{page.opening(node)}" in two, so that '
                        f'the second paragraph begins "{start}".'
                    )
                    yield Offer(request, _replacing([node], markup), [node])


def merge(page: Page) -> Iterator[Offer]:
    for nodes in _neighbours(page, 2):
        joined = " ".join(page.markup(node.children).strip() for node in nodes)
        request = (
            f'Merge the paragraph that begins "{page.opening(nodes[0])}" and the one after it into '
            "one paragraph, with a space between them and no word changed."
        )
        kind = nodes[0].type
        yield Offer(request, _replacing(nodes, f"<{kind}>{joined}</{kind}>"), nodes)


def make_list(page: Page) -> Iterator[Offer]:
    if (bullets := page.customs.bullets) is None:
        return
    for count, name in ((3, "three"), (2, "two")):
        for nodes in _neighbours(page, count):
            # Beside another list, the request would not say whether the two become one.
            before, _ = siblings_from(page.document, nodes[0], 1)
            _, after = siblings_from(page.document, nodes[-1], 1)
            if any(each.type in LISTS for each in (*before, *after)):
                continue
            items = (page.markup(node.children).strip() for node in nodes)
            request = (
                f'Turn the {name} paragraphs from "{page.opening(nodes[0])}" to '
                f'"{page.opening(nodes[-1])}" into a bulleted list, with one item for each.'
            )
            yield Offer(request, _replacing(nodes, bullets.around(items)), nodes)


def undo_list(page: Page) -> Iterator[Offer]:
    if not page.paragraphs:
        return
    kind = page.paragraphs[0].type
    for node in page.dice.shuffled(each for each in page.document if each.type in LISTS):
        items = [_words_of_item(item, kind) for item in elements(node)]
        above = list(page.document.lineage(node.id))[1:]
        if not 2 <= len(items) <= _MOST_ITEMS or any(each.type in LISTS for each in above):
            continue
        if all(map(page.is_paragraph, items)) and (start := page.opening(items[0])):
            markup = "".join(_paragraph(page, item.type, item.children) for item in items)
            request = f'Turn the list that begins "{start}" into plain paragraphs, one per item.'
            yield Offer(request, _replacing([node], markup), [node])


def insert_table(page: Page) -> Iterator[Offer]:
    if (table := page.customs.table) is None:
        return
    for node in page.dice.shuffled(page.paragraphs):
        rows = page.dice.pick(_TABLES)
        forms = [table.row] * len(rows)
        labels = ["the row"] * len(rows)
        if table.head:
            forms[0], labels[0] = table.head, "the header row"
        markup = "".join(form.around(cells) for form, cells in zip(forms, rows, strict=True))
        told = (f'{label} "{" | ".join(row)}"' for label, row in zip(labels, rows, strict=True))
        request = (
            f'After the paragraph that begins "{page.opening(node)}", insert a '
            f"{table.name} of {len(rows[0])} columns with {', then '.join(told)}."
        )
        content = f"<{table.name}>{markup}</{table.name}>"
        edit = {"op": "insert", "content": content, "after": node.id}
        yield Offer(request, [edit], [node])


def _neighbours(page: Page, count: int) -> Iterator[list[Node]]:
    """Find runs of `count` plain paragraphs with nothing between them."""
    plain = {node.id for node in page.paragraphs}
    for node in page.dice.shuffled(page.paragraphs):
        _, after = siblings_from(page.document, node, count - 1)
        nodes = [node, *after]
        parent = page.document.parent(node.id)
        unbroken = parent is not None and not own_text(parent).strip()
        if unbroken and len(nodes) == count and all(each.id in plain for each in nodes):
            yield nodes


def _words_of_item(item: Node, kind: str) -> Node:
    """Turn a list item into a paragraph of type `kind`. One with a list in it stays an item."""
    inside = elements(item)
    if len(inside) == 1 and inside[0].type == kind and not own_text(item).strip():
        return inside[0]
    numbered = {key: value for key, value in item.attributes.items() if key != "value"}
    nested = any(each.type in LISTS or each.type == item.type for each in inside)
    is_words = text_of(item).strip() and not nested
    return item._replace(type=kind).with_attributes(numbered) if is_words else item


def _paragraph(page: Page, kind: str, content: Sequence[Node]) -> str:
    return f"<{kind}>{page.markup(content).strip()}</{kind}>"


def _replacing(nodes: Sequence[Node], markup: str) -> Patch:
    return patch_of_siblings("replace-node", nodes, {"with": markup})
