"""The `[[requests]]` of study.toml: a user's own requests, made into tasks on their documents.

A request is asked of every document, or of the one that it names. If it has `$section`, it is asked
of some sections of each. Which ones never depends on its checks, so those can be changed and the
stored replies graded anew.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from barkup.document.document import Document
from barkup.document.sections import level_of
from barkup.errors import BarkupError
from barkup.seeding.rows import Row, stored
from barkup.seeding.scope import Scope, headings_of, title_of
from barkup.seeding.sources import FolderContents, NamedFiles
from barkup.seeding.tasks import Task, task_of
from barkup.study.schema import COUNT, TEXT, list_of, table
from barkup.text.wording import listing, quote, suggest

SECTION = "$section"
SECTIONS_A_DOCUMENT = 2
FEWEST_CHARACTERS = 80
"""The least prose that a section must have to be asked about."""

_REQUEST = {
    "instruction": TEXT,
    "kind": TEXT,
    "document": TEXT,
    "sections": COUNT,
    "expected": list_of(TEXT, 1),
    "checks": {"type": "object"},
}
SCHEMA = list_of(table(_REQUEST, ["instruction"]), 1)

Request = Mapping[str, Any]


def tasks_of(
    requests: Sequence[Request], folder: FolderContents, beside: Path, note: Callable[[str], None]
) -> list[Task]:
    """Make the tasks of these requests. Their `expected` files are found from `beside`."""
    tasks: list[Task] = []
    for number, request in enumerate(requests, 1):
        try:
            _check(request, folder)
            kind, idle = request.get("kind", f"request-{number}"), []
            for name in [request["document"]] if "document" in request else folder.documents:
                document = folder.documents[name]
                rows = list(_rows(request, document))
                files = NamedFiles(beside, document.grammar)
                for place, row in enumerate(rows, 1):
                    labels = {"id": f"r{number}-{name}-{place}", "kind": kind, "cluster": name}
                    tasks.append(task_of(files(labels | row), document.grammar))
                if not rows:
                    idle.append(quote(name))
        except BarkupError as error:
            raise BarkupError(f"requests[{number - 1}]: {error}") from None
        if idle:
            note(f"The request {quote(kind)} finds no section of prose in {listing(idle)}.")
    if not tasks:
        raise BarkupError(
            f"No document has a section for {SECTION}: a heading that comes once, with no heading "
            f"below it and at least {FEWEST_CHARACTERS} characters of prose."
        )
    return tasks


def _check(request: Request, folder: FolderContents) -> None:
    by_section = SECTION in request["instruction"]
    if "document" in request and (name := request["document"]) not in folder.documents:
        raise BarkupError(f"There is no document {quote(name)}. {suggest(name, folder.documents)}")
    if not (request.get("checks") or "expected" in request):
        raise BarkupError('It needs "checks" or "expected", to be graded by.')
    if "expected" in request and (by_section or "document" not in request):
        raise BarkupError(f'"expected" needs one "document", and no {SECTION}.')
    if by_section and "within" in request["checks"]:
        raise BarkupError(f"{SECTION} sets checks.within. Leave one of them out.")
    if "sections" in request and not by_section:
        raise BarkupError(f'"sections" needs {SECTION} in the instruction.')


def _rows(request: Request, document: Document) -> Iterator[Row]:
    row = {key: request[key] for key in ("instruction", "checks", "expected") if key in request}
    row["document"] = stored(document, as_file=True)
    if SECTION not in request["instruction"]:
        yield row
        return
    for title in _best_sections(document)[: request.get("sections", SECTIONS_A_DOCUMENT)]:
        instruction = request["instruction"].replace(SECTION, title)
        yield row | {"instruction": instruction, "checks": {**request["checks"], "within": title}}


def _best_sections(document: Document) -> list[str]:
    """List the titles of the innermost sections: those with links first, and then the longest."""
    headings = headings_of(document)
    titles = Counter(title_of(heading).casefold() for heading in headings)
    ranks: dict[str, tuple[bool, int]] = {}
    for heading in headings:
        title, section = title_of(heading), Scope.under(document, heading)
        if title and titles[title.casefold()] == 1:
            is_innermost = all(level_of(node) is None for node in section.elements())
            prose = [node for node in section.nodes if not document.format.keeps_space(node)]
            if is_innermost and (size := len(Scope(document, prose).text)) >= FEWEST_CHARACTERS:
                ranks[title] = bool(section.links), size
    return sorted(ranks, key=ranks.__getitem__, reverse=True)
