"""Reading the files that tasks are made from: a folder, and those that a task names by path."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from barkup.document.document import Document
from barkup.document.handles import digest
from barkup.errors import BarkupError
from barkup.formats.files import read_bytes
from barkup.formats.registry import load, read_named
from barkup.grammar.grammar import Grammar
from barkup.seeding import replay
from barkup.seeding.cases import Case, Seeded, check_document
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
    path: Path,
    grammar: Grammar | None,
    format: str | None,
    skipped: Callable[[str], None],
    *,
    where_it_fits: bool = False,
) -> FolderContents:
    """Read a folder. With `where_it_fits`, `grammar` is only for documents that it describes."""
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
            chosen = own or grammar
            if where_it_fits and grammar and not own:
                chosen = (
                    grammar if describes(grammar, read_named(data, file, None, format)) else None
                )
            check_document(document := read_named(data, file, chosen, format))
        except BarkupError as error:
            skipped(f"{name} is left out. {error}")
        else:
            folder.documents[name] = document
            if own:
                folder.own_grammars[name] = own
    if not folder.documents and not folder.transcripts:
        raise BarkupError(f"{path} holds no document or transcript that barkup can read.")
    return folder


def describes(grammar: Grammar, document: Document) -> bool:
    """Whether a grammar is for this kind of document, by its types or else by its format."""
    if grammar.roots:
        # A root alone may match by chance: BlockNote's is "document", and so is that of `page`.
        declared = sum(node.type in grammar.types for node in document)
        return document.root.type in grammar.roots and 2 * declared > len(document)
    return grammar.format_name in (None, document.format.name)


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


class NamedFiles:
    """Completes the rows of tasks with the files that they name, from one folder."""

    def __init__(self, folder: Path, grammar: Grammar | None) -> None:
        self._folder, self._grammar = folder, grammar
        self._first_paths: dict[object, str] = {}

    def __call__(self, row: Row) -> Row:
        if "tree" in row or not isinstance(given := row.get("document"), str | dict):
            return row
        row = row | {"document": (document := self._read(given, None))}
        if (path := _path_in(given)) is not None:
            # Copies of a file, and other spellings of its path, are the same document.
            row = {"cluster": self._first_paths.setdefault(document["text"], path)} | row
        if isinstance(expected := row.get("expected"), list):
            row["expected"] = [self._read(each, document.get("format")) for each in expected]
        elif expected is not None:
            row["expected"] = self._read(expected, document.get("format"))
        return row

    def _read(self, given: Any, format: str | None) -> Any:
        fields = {"format": format, **given} if isinstance(given, dict) else {"format": format}
        if (path := _path_in(given)) is None:
            return fields if isinstance(given, dict) else given
        document = load(self._folder / path, self._grammar, format=fields["format"])
        return stored(document, as_file=True)


def _path_in(given: object) -> str | None:
    path = given.get("path") if isinstance(given, dict) else given
    return path if isinstance(path, str) else None


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """List a folder's files but for hidden ones, in the same order on every system."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*")}
    for name, file in sorted(files.items()):
        if file.is_file() and file.name != GRAMMAR_FILE and "/." not in f"/{name}":
            yield name, file
