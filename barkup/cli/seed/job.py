"""Making cases from the input of `barkup seed`: a folder, a document, tasks or a transcript."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from barkup.cli import inputs
from barkup.cli.output import reject, rejecting
from barkup.document.document import Document
from barkup.editing.gate import read
from barkup.errors import BarkupError
from barkup.formats.registry import read_named
from barkup.grammar.grammar import Grammar
from barkup.seeding import cases, generate, replay, sources, tasks
from barkup.seeding.cases import Case, Seeded
from barkup.seeding.matrix import Matrix
from barkup.seeding.rows import Row, is_tree
from barkup.seeding.tasks import Patch, Task
from barkup.text.encoding import decode
from barkup.text.wording import quote


@dataclass(kw_only=True)
class Job:
    """The options of one `barkup seed` command. `skipped` collects notes on what was left out."""

    grammar: Grammar | None
    matrix: Matrix
    format: str | None
    seed: int
    as_json: bool
    count: int | None
    size: str | None
    edits: str | None
    patch: str | None
    document: str | None
    faults: bool
    skipped: list[str] = field(default_factory=list)

    def run(self, source: str | None) -> Seeded:
        made = self._of_source(source)
        if not self.faults:
            # A transcript's task comes with the model's own fault.
            made = Seeded([Case.without_fault(case.task) for case in made.cases], made.failures)
        if self.grammar is None or (source is None and self.document is None):
            return made
        # The user's own documents take their grammar along, so that any study can use them.
        grammar = {"grammar": self.grammar.to_dict()}
        carrying = [
            replace(case, task=replace(case.task, extra={**grammar, **case.task.extra}))
            for case in made.cases
        ]
        return Seeded(carrying, made.failures)

    def _of_source(self, source: str | None) -> Seeded:
        if source and Path(source).is_dir():
            return self._of_folder(Path(source))
        path = self.document if source is None else source
        data = b"" if path is None else inputs.read_input(path)
        if source and (transcript := replay.transcript_in(data)):
            return self._of_transcript(transcript, source)
        if source is not None and self.document is not None:
            raise BarkupError("Give either a first argument or --document, not both.")
        if source and (".jsonl" in Path(source.lower()).suffixes or tasks.holds_tasks(data)):
            self._refuse("a file of tasks", "count", "size", "patch", "edits")
            files = sources.NamedFiles(Path(source).parent, self.grammar)
            return self._cases(tasks.read_tasks(data, source, self.grammar, files))
        with rejecting(path or "", as_json=self.as_json):
            document = None if path is None else read_named(data, path, self.grammar, self.format)
        return self._cases(self._tasks_on(document, Path(path or "").name))

    def _cases(self, given: Iterable[Task]) -> Seeded:
        return cases.seed(given, self.matrix) if self.faults else cases.without_faults(given)

    def _of_folder(self, path: Path) -> Seeded:
        self._refuse("a folder", "size", "patch", "document")
        folder = sources.read_folder(path, self.grammar, self.format, self.skipped.append)
        real = sources.replay_all(folder.transcripts, self.grammar, self.skipped.append)
        if not folder.documents:
            self._refuse("transcripts", "count", "edits")
            if not any(real):
                raise BarkupError(f"No reply was rejected in any transcript in {path}.")
            return real
        made = self._cases(map(folder.with_grammar, self._in_turn(folder.documents)))
        return Seeded(made.cases + real.cases, made.failures + real.failures)

    def _of_transcript(self, transcript: Row, path: str) -> Seeded:
        self._refuse("a transcript", "count", "size", "edits")
        if self.document is None:
            document = replay.document_of(transcript, self.grammar)
        else:
            with rejecting(self.document, as_json=self.as_json):
                document = inputs.read_document(self.document, self.grammar, self.format)
        right = None if self.patch is None else self._right_patch(document, self.patch)
        case = replay.replayed(transcript, Path(path).name, document, right)
        return Seeded([sources.clustered(case)], [])

    def _tasks_on(self, document: Document | None, name: str) -> list[Task]:
        if self.patch is not None:
            self._refuse("--patch", "count", "size", "edits")
            if document is None:
                raise BarkupError("--patch needs the document that it applies to. Give --document.")
            return [generate.task_for(document, self._right_patch(document, self.patch))]
        if document is None:
            self._refuse("generated trees", "edits")
        else:
            self._refuse("a document", "size")
            cases.check_document(document)
            if self.edits or not is_tree(document):
                return self._in_turn({name: document})
            # A tree may have no words to name its nodes by, so it is treated as a grown one is.
            document = Document.from_dict(document.to_tree(), document.grammar)
        return generate.generate_tasks(
            self.grammar,
            count=self.count or generate.COUNT,
            sizes=generate.SIZES if self.size is None else _sizes(self.size),
            seed=self.seed,
            document=document,
            matrix=self.matrix,
            skipped=self.skipped.append,
        )

    def _in_turn(self, documents: dict[str, Document]) -> list[Task]:
        usual = generate.BY_ID if self.matrix.hidden else generate.EVERYDAY
        return generate.tasks_on(
            documents,
            generate.edits_named(usual if self.edits is None else self.edits),
            count=self.count or max(generate.COUNT, len(documents)),
            exactly=self.count is not None,
            seed=self.seed,
            matrix=self.matrix,
            skipped=self.skipped.append,
        )

    def _right_patch(self, document: Document, path: str) -> Patch:
        verdict = read(document, decode(inputs.read_input(path)))
        patch = [operation.to_dict() for operation in verdict.operations]
        if issues := verdict.result.issues or document.apply(patch).issues:
            ending = "Only a correct patch can be corrupted."
            reject(issues, path, as_json=self.as_json, ending=ending)
        return patch

    def _refuse(self, what: str, *options: str) -> None:
        for name in options:
            if getattr(self, name) is not None:
                raise BarkupError(f"--{name} does not go with {what}.")


def _sizes(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", re.sub(r"[\s,_]", "", text))
    if not found:
        raise BarkupError(f"--size takes a number or a range such as 20-60, not {quote(text)}.")
    return int(found[1]), int(found[2] or found[1])
