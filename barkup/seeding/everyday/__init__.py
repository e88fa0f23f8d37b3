"""Edits that people ask for every day, in requests that name things by their words.

A `Page` finds a document's passages and tells how a person would point to one, and `customs` how
its vocabulary writes a link, a list or a table. Each kind of edit offers every request that has
one right answer there. An offer is only that: the applier says whether it is valid.
"""

from collections.abc import Callable, Iterable

from barkup.seeding.everyday import entries, paragraphs, phrases, sections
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
    "set-value": entries.set_value,
}
