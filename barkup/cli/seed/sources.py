"""What `barkup seed` reads besides its one input: a folder, and the files that tasks name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from barkup.cli import inputs
from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.formats.registry import read_named
from barkup.grammar.grammar import Grammar
from barkup.seeding import replay
from barkup.seeding.cases import Case, Seeded
from barkup.seeding.generate import check_document
from barkup.seeding.rows import Row, stored
from barkup.seeding.tasks import Task, holds_tasks

GRAMMAR_FILE = "grammar.toml"


@dataclass
class FolderContents:
    """The documents, transcripts and grammars in a folder, by their paths inside it."""

    documents: dict[str, Document] = field(default_factory=dict)
    transcripts: dict[str, Row] = field(default_factory=dict)
    own_grammars: dict[str, Grammar] = field(default_factory=dict)

    def with_grammar(self, task: Task) -> Task:
        """Add to a task the grammar from beside its document, since a study can name only one."""
        grammar = self.own_grammars.get(task.extra["cluster"])
        return (
            replace(task, extra={**task.extra, "grammar": grammar.to_dict()}) if grammar else task
        )


def read_folder(
    path: Path, grammar: Grammar | None, format: str | None, skipped: Callable[[str], None]
) -> FolderContents:
    folder, first_with = FolderContents(), dict[bytes, str]()
    grammar_at = cache(lambda file: Grammar.load(file) if file.is_file() else None)
    for name, file in _files(path):
        own = grammar_at(file.with_name(GRAMMAR_FILE))
        try:
            data = read_bytes(file)
            if (first := first_with.setdefault(data, name)) != name:
                raise BarkupError(f"It is a copy of {first}.")
            if transcript := replay.transcript_in(data):
                folder.transcripts[name] = transcript
                continue
            if holds_tasks(data):
                raise BarkupError("It holds tasks or cases.")
            check_document(document := read_named(data, file, own or grammar, format))
        except BarkupError as error:
            skipped(f"{name} is left out. {error}")
        else:
            folder.documents[name] = document
            if own:
                folder.own_grammars[name] = own
    if not folder.documents and not folder.transcripts:
        raise BarkupError(f"{path} holds no document or transcript that barkup can read.")
    return folder


def replay_all(
    transcripts: dict[str, Row], grammar: Grammar | None, skipped: Callable[[str], None]
) -> Seeded:
    seeded = Seeded([], [])
    for name, transcript in transcripts.items():
        try:
            document = replay.document_of(transcript, grammar)
            seeded.cases.append(clustered(replay.replayed(transcript, name, document)))
        except replay.NothingFailed as reason:
            skipped(f"{name} is left out. {reason}")
        except BarkupError as error:
            seeded.failures.append((name, str(error)))
    return seeded


def clustered(case: Case) -> Case:
    """Cluster a case by its document, since failures on one document are not independent."""
    cluster = digest(str(stored(case.task.document, as_file=True)).encode(errors="replace"), 8)
    return replace(case, task=replace(case.task, extra={"cluster": cluster}))


def with_document(row: Row, beside: Path, grammar: Grammar | None) -> Row:
    """Complete a task's row with the file that its `document` names by path, if it does."""
    given = row.get("document")
    if not isinstance(given, dict) or not isinstance(path := given.get("path"), str):
        return row
    document = inputs.read_document(str(beside / path), grammar, given.get("format"))
    return {"cluster": path} | row | {"document": stored(document, as_file=True)}


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """List a folder's files but for hidden ones, in the same order on every system."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*")}
    for name, file in sorted(files.items()):
        if file.is_file() and file.name != GRAMMAR_FILE and "/." not in f"/{name}":
            yield name, file
