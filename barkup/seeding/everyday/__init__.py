"""Edits that people ask for every day, in requests that name things by their words.

A `Page` finds a document's passages and the words that point to each. `customs` knows how its
vocabulary writes a link, a list or a table. Each kind of edit is a function that offers every
request with one right answer on that page. The applier later says whether an offer is valid.
"""

from collections.abc import Callable, Iterable

from barkup.seeding.everyday import paragraphs, phrases, sections
from barkup.seeding.everyday.page import Offer, Page

EDITS: dict[str, Callable[[Page], Iterable[Offer]]] = {
    "rewrite": phrases.rewrite,
    "reword": phrases.reword,
    "add-formatting": phrases.add_formatting,
    "remove-formatting": phrases.remove_formatting,
    "add-link": phrases.add_link,
    "change-link": phrases.change_link,
    "rename": phrases.rename,
    "split": paragraphs.split,
    "merge": paragraphs.merge,
    "make-list": paragraphs.make_list,
    "undo-list": paragraphs.undo_list,
    "insert-table": paragraphs.insert_table,
    "duplicate-section": sections.duplicate,
    "move-section": sections.move,
    "delete-section": sections.delete,
    "set-value": sections.set_value,
}
