"""Where a changed document goes: standard output, a file, back in place, or nowhere."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePath

import typer

from barkup.cli.inputs import STDIN
from barkup.cli.output import reject, takes_colour, tell, tell_issues, write_bytes, write_out
from barkup.document.document import Document
from barkup.errors import BarkupError
from barkup.formats import dump_bytes, dumps
from barkup.patch.result import Result
from barkup.saving import check_writable, locked, same_file, save
from barkup.text.collector import collector_paused
from barkup.text.wording import plural


class Delivery:
    """Writes the outcome of a command to where its flags say."""

    def __init__(
        self,
        source: str,
        output: str | None,
        *,
        in_place: bool,
        dry_run: bool = False,
        as_json: bool = False,
        html: str | None = None,
        inputs: Iterable[str | None] = (),
    ) -> None:
        """Check the targets.

        `inputs` are the command's other files, which `html` must not replace.
        """
        if in_place and output is not None:
            raise BarkupError("Give --in-place or --output, not both.")
        if in_place and source == STDIN:
            raise BarkupError("--in-place needs a file, not standard input.")
        self._source, self._dry_run, self._as_json = source, dry_run, as_json
        self._saved = False
        self.target = source if in_place else None if output == STDIN else output
        self.in_place = in_place or (source != STDIN and same_file(source, self.target))
        self._html = html
        if html is not None:
            if html == STDIN or any(same_file(html, each) for each in (source, output, *inputs)):
                raise BarkupError("--html needs a file of its own.")
            check_writable(html)

    def locked(self) -> AbstractContextManager[None]:
        """Lock a file that is to be replaced.

        Read and deliver the document under this lock, so that no other run's edit is lost.
        """
        return locked(self._source) if self.in_place and not self._dry_run else nullcontext()

    def document(self, document: Document) -> None:
        """Save a document to the target, or else print it."""
        if self.target is not None:
            save(self.target, dump_bytes(document))
            self._saved = True
        elif document.format.is_binary and sys.stdout.isatty():
            raise BarkupError(
                f"A {document.format.name} file is not text, so it is not written to a terminal. "
                "Give --in-place or --output FILE, or see the changes with --dry-run."
            )
        elif (document.format.has_text or document.format.is_binary) and not sys.stdout.isatty():
            write_bytes(dump_bytes(document))
        else:
            write_out(dumps(document))

    def result(
        self, result: Result, patch_name: str, extra: dict[str, object] | None = None
    ) -> None:
        """Deliver a result's document, or exit with its issues. `extra` adds JSON fields."""
        # Everything that could fail is done before the file is replaced.
        line = _result_line(result, extra or {}) if self._as_json else ""
        if result.ok and self._html is not None:
            name = PurePath(self._source).name
            title = "Changes" if self._source == STDIN else f"Changes to {name}"
            save(self._html, result.to_html(title).encode())
        unchanged = self.in_place and not result.changes
        to_file = self.target is not None and not unchanged
        if result.ok and not self._dry_run and (to_file or not (self._as_json or self.target)):
            self.document(result.document)
        if self._as_json:
            self._show_result(line)
            raise typer.Exit(0 if result.ok else 1)
        for note in result.notes:
            tell(f"note: {note}")
        if not result.ok:
            reject(result.issues, patch_name, as_json=False, ending="Nothing was applied.")
        tell_issues(result.warnings, patch_name, "warning")
        if self._dry_run:
            self._show_changes(result)

    def _show_changes(self, result: Result) -> None:
        changes = result.describe(colour=takes_colour(sys.stdout))
        count = plural(len(result.changes), "change")
        written = "Only the page" if self._html else "Nothing"
        write_bytes(f"{changes}\n{count}. {written} was written.\n".encode())

    def _show_result(self, line: str) -> None:
        try:
            write_bytes(line.encode())
        except OSError as error:
            if not self._saved:
                raise
            # A caller that saw a failure would send the patch again, and so apply it twice.
            tell(f"warning: Saved {self.target}, but cannot print the result: {error.strerror}.")


@collector_paused()
def _result_line(result: Result, extra: dict[str, object]) -> str:
    from barkup.formats.saved import Saved, json_line

    fields = Saved(result.outcome).fields(result) if result.outcome else result.to_dict()
    return json_line(fields | extra) + "\n"
