"""What an agent's four tools do with the files of one folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from barkup.document.document import Document
from barkup.document.handles import HANDLE
from barkup.document.issues import DocumentError, Issue
from barkup.editing.session.versions import Version
from barkup.errors import BarkupError
from barkup.formats.broken import read_to_edit
from barkup.formats.files import read_bytes
from barkup.formats.registry import dump_bytes
from barkup.grammar.grammar import Grammar
from barkup.patch.policy import Policy
from barkup.saving import check_writable, locked, save
from barkup.serving.differences import ShortDiff
from barkup.serving.finding import Query, Search
from barkup.serving.open_file import Attempt, OpenFile, Revision
from barkup.serving.pages import PAGE_BYTES
from barkup.serving.paths import Paths
from barkup.text.wording import clip, listing, plural, quote

MOST_UNDOS, MOST_UNDO_BYTES = 1000, 256 * 2**20
MOST_OPEN, MOST_OPEN_BYTES = 500, 16 * 2**20
"""A parsed document takes up to forty times its size, so this bounds the memory that is held."""
MOST_CHANGED = 500
"""The most files in one edit. Each holds a lock, and so a file descriptor, until all are saved."""
_MOST_LISTED, _MOST_ISSUES = 200, 10


class Folder:
    """The files that are served, with the edits that can be undone. Make one call at a time."""

    def __init__(
        self,
        paths: Paths,
        policy: Policy,
        grammar: Grammar | None = None,
        format: str | None = None,
    ) -> None:
        for name in filter(HANDLE.fullmatch, (*policy.within, *policy.locked)):
            raise BarkupError(
                f"The handle {name} lasts only until the next save. Name a stored id."
            )
        self._paths, self._policy, self._grammar, self._format = paths, policy, grammar, format
        self._files: dict[Path, OpenFile] = {}
        self._issued: dict[Path, set[str]] = defaultdict(set)
        """The short ids given out for each file. They outlast it, so that none is given twice."""
        self._edits: list[Sequence[Revision]] = []
        """The edits that can be undone. No file's state could hold them, since one edit spans
        files and outlasts their being open. Each file's state takes back its own part."""
        self._check_stored({*policy.within, *policy.locked})

    def view(
        self,
        name: str,
        focus: Sequence[str] = (),
        lines: str | None = None,
        ids: bool | None = None,
    ) -> str:
        if self._paths.is_several(name):
            return self._listing(name)
        return self._keep(self._current(self._paths.file(name))).view(focus, lines, ids)

    def find(self, name: str, query: Query) -> str:
        search = Search(query, self._paths.files(name), self._current)
        answer = search.answer(with_names=self._paths.is_several(name))
        notes: dict[str, None] = {}
        for file, stretches in search.shown.items():
            self._keep(file).add_shown(stretches)
            notes |= dict.fromkeys(file.introduction())
        return "\n\n".join([answer, *notes])

    def apply(self, name: str, reply: str, dry_run: bool = False) -> str:
        """Apply a patch to one file, or to all those of a glob, whole or not at all."""
        if self._paths.is_folder(name):
            raise BarkupError(f'{quote(name)} is a folder. Name a file, or a glob like "**/*.md".')
        is_glob, paths = self._paths.is_several(name), self._paths.files(name)
        with ExitStack() as locks:
            attempts = self._attempts(paths, reply, is_glob, locks)
            contents = {file: dump_bytes(each.result.document) for file, each in attempts.items()}
            changed = {file: data for file, data in contents.items() if data != file.data}
            if not changed:
                return "The patch changes nothing, so nothing was saved."
            ids = {file: file.ids for file in changed}
            if not dry_run:
                ids = {file: each.after(attempts[file].result) for file, each in ids.items()}
            short_diff, rows = ShortDiff(), []
            for file in changed:
                told = "\n".join(file.told(attempts[file].result, ids[file], short_diff))
                gap = "\n" if "\n" in told else " "
                rows.append(f"{file.name}:{gap}{told}" if is_glob else told)
            if not dry_run:
                edited = {file: Version(ids[file], data) for file, data in changed.items()}
                revisions = [file.revision(version) for file, version in edited.items()]
                _save_all(changed)
                self._remember(revisions)
                for file, version in edited.items():
                    file.accept(attempts[file].result, version)
        lead = "The patch would apply{}. Nothing was saved." if dry_run else "Applied and saved{}."
        lead = lead.format(
            f" in {len(changed):,} of {plural(len(paths), 'file')}" if is_glob else ""
        )
        if any(attempts[file].is_merged for file in changed):
            lead += " Someone else's changes were kept."
        return clip("\n".join([lead, *rows]), PAGE_BYTES // 2)

    def undo(self, name: str = ".") -> str:
        """Take back the last edit that changed a file of this name, in all of that edit's files."""
        names = set(map(self._paths.name, self._paths.files(name))) if name != "." else None
        edits = (n for n in reversed(self._edits) if not names or any(r.name in names for r in n))
        if (edit := next(edits, None)) is None:
            which = "" if names is None else f" of {quote(name)}"
            raise BarkupError(f"There is no edit{which} to undo.")
        with ExitStack() as locks:
            revisions = {}
            for revision in edit:
                locks.enter_context(locked(path := self._paths.file(revision.name)))
                revisions[self._keep(self._current(path))] = revision
            restored = {file: file.without(each) for file, each in revisions.items()}
            _save_all({file: version.data for file, version in restored.items()})
            self._edits = [each for each in self._edits if each is not edit]
            for file, version in restored.items():
                file.follow(version, by_others=False)
        return f"Undone and saved in {listing((each.name for each in edit), 'and')}."

    def _attempts(
        self, paths: Sequence[Path], reply: str, is_glob: bool, locks: ExitStack
    ) -> dict[OpenFile, Attempt]:
        """Judge a patch for each file, and keep the locks of those that it has a match in."""
        attempts: dict[OpenFile, Attempt] = {}
        faults: list[str] = []
        unmatched: set[int] | None = None
        for path in paths:
            with ExitStack() as lock:
                lock.enter_context(locked(path))
                where = self._paths.name(path) if is_glob else ""
                try:
                    file = self._opened(path)
                    attempt = file.attempt(reply, self._policy, skips=is_glob)
                except BarkupError as error:
                    if not is_glob:
                        raise
                    if not _is_binary(error):
                        faults.append(f"{where}: {error}")
                    continue
                missing = set(attempt.unmatched)
                unmatched = missing if unmatched is None else unmatched & missing
                if not missing or len(missing) < len(attempt.operations):
                    attempts[self._keep(file)] = attempt
                    faults += [_described(each, where) for each in attempt.result.issues]
                    locks.enter_context(lock.pop_all())
            if len(attempts) > MOST_CHANGED:
                raise BarkupError(f"One edit may change {MOST_CHANGED} files at most.")
            if len(faults) > _MOST_ISSUES:
                break
        faults += [
            f"no-match at operation {n + 1}: No file has it." for n in sorted(unmatched or ())
        ]
        if faults:
            more = ["[… and more.]"] if len(faults) > _MOST_ISSUES else []
            raise BarkupError("\n".join(["Nothing was saved.", *faults[:_MOST_ISSUES], *more]))
        return attempts

    def _listing(self, name: str) -> str:
        """List the files of a folder or a glob. If they are many, subfolders are only counted."""
        files = sorted(set(self._paths.matching(name)))
        paths = [Path(self._paths.name(each)) for each in files]
        rows = [f"{path}\t{file.stat().st_size:,}" for path, file in zip(paths, files, strict=True)]
        if len(rows) > _MOST_LISTED:
            depth = len(Path(os.path.commonpath(paths)).parts) + 1
            counts = Counter(Path(*each.parts[:depth]) for each in paths if len(each.parts) > depth)
            own = [row for row, path in zip(rows, paths, strict=True) if len(path.parts) == depth]
            rows = [f"{each}/\t{plural(count, 'file')}" for each, count in counts.items()] + own
        if len(rows) > _MOST_LISTED:
            rows[_MOST_LISTED:] = [f"[… {len(rows) - _MOST_LISTED:,} more. Narrow it with a glob.]"]
        return "\n".join([f"{plural(len(files), 'file')}, with sizes in bytes.", *rows])

    def _read(self, data: bytes, path: Path) -> Document:
        return read_to_edit(data, path, self._grammar, self._format)

    def _opened(self, path: Path) -> OpenFile:
        """Give a file as the agent last saw it, or else as it is."""
        name, read = self._paths.name(path), partial(self._read, path=path)
        return self._files.get(path) or OpenFile(path, name, read, self._issued[path])

    def _current(self, path: Path) -> OpenFile:
        file = self._opened(path)
        file.catch_up()
        return file

    def _keep(self, file: OpenFile) -> OpenFile:
        """Remember what the agent knows of a file, and forget those that it used longest ago."""
        files = self._files
        files.pop(file.path, None)
        files[file.path] = file
        while len(files) > MOST_OPEN or (
            len(files) > 2 and sum(len(each.data) for each in files.values()) > MOST_OPEN_BYTES
        ):
            del files[next(iter(files))]
        return file

    def _remember(self, edit: Sequence[Revision]) -> None:
        edits = self._edits = [*self._edits, edit][-MOST_UNDOS:]
        while len(edits) > 1 and _bytes_in(edits) > MOST_UNDO_BYTES:
            del edits[0]

    def _check_stored(self, ids: set[str]) -> None:
        """Refuse ids that no file has, since a misspelt lock would protect nothing."""
        for path in self._paths.matching("."):
            if not ids:
                return
            with suppress(BarkupError):
                document = self._read(read_bytes(path), path)
                ids = {n for n in ids if n not in document and n not in document.ambiguous}
        if ids:
            raise BarkupError(
                f"No file in the folder has the id {listing(map(quote, sorted(ids)))}."
            )


def _save_all(contents: dict[OpenFile, bytes]) -> None:
    """Save all the files, or else put back those that were saved."""
    for file in contents:
        check_writable(file.path)
    with ExitStack() as going_back:
        for file, data in contents.items():
            # Editors do not ask for our lock, and checking a long patch takes time.
            if read_bytes(file.path) != file.data:
                raise BarkupError(f"{file.name} changed just now, so nothing was saved. Try again.")
            save(file.path, data)
            going_back.callback(save, file.path, file.data)
        going_back.pop_all()


def _bytes_in(edits: Iterable[Sequence[Revision]]) -> int:
    """Measure the versions that edits hold. One edit's result is often the next one's start."""
    versions = (one for edit in edits for each in edit for one in (each.before, each.after))
    return sum({id(each.data): len(each.data) for each in versions}.values())


def _is_binary(error: BarkupError) -> bool:
    return isinstance(error, DocumentError) and error.issues[0].reason == "unknown-format"


def _described(issue: Issue, file_name: str) -> str:
    operation = "" if issue.op_index is None else f"operation {issue.op_index + 1}"
    line = "" if issue.line is None else f"line {issue.line}"
    where = ", ".join(filter(None, [file_name, operation, line]))
    kind = issue.reason if issue.code == "invalid-patch" else f"{issue.code} ({issue.reason})"
    return f"{kind} at {where or issue.path}: {issue.message} {issue.hint or ''}".rstrip()
