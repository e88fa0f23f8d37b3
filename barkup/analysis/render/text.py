"""A report for people: as text for a terminal, and as Markdown."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence

from barkup.analysis.render.blocks import Limits, Paragraph, Table, one_line
from barkup.analysis.render.outline import byline, outline
from barkup.analysis.report import Report

_TERMINAL = Limits(rows=100, tables=30, grid_cells=3_000, fold_successes=True)
_MARKDOWN = Limits(rows=500, tables=60, grid_cells=6_000)
_WIDEST_COLUMN = 60
_MARKUP = re.compile(
    r"""[\\`*\[\]|~$#@]
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore inside a word is no emphasis
    | :(?=//) | (?<=www)\.            # bare addresses become links
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_START = re.compile(r"^(\d*)([-+.)])")


def to_terminal(report: Report, width: int | None = None) -> str:
    """Plain text without escape codes. With `width`, sentences are wrapped to it."""
    lines = [one_line(text) for text in (report.run.title, report.run.question) if text]
    lines += [one_line(byline(report)), ""]
    for section in outline(report, _TERMINAL):
        lines += [section.title, "=" * len(section.title), ""]
        for block in section.blocks:
            lines += _aligned(block) if isinstance(block, Table) else _wrapped(block, width)
            lines.append("")
    return "\n".join(lines)


def _wrapped(paragraph: Paragraph, width: int | None) -> list[str]:
    text = ("! " if paragraph.tone == "warning" else "") + one_line(paragraph.text)
    return textwrap.wrap(text, width, break_on_hyphens=False) if width else [text]


def _aligned(table: Table) -> Iterator[str]:
    from rich.cells import cell_len

    header, *rows = ([one_line(entry) for entry in row] for row in (table.header, *table.rows))
    columns = zip(header, *rows, strict=True)
    widths = [min(_WIDEST_COLUMN, max(map(cell_len, column))) for column in columns]
    if table.caption:
        yield one_line(table.caption)
    for row in (header, ["-" * width for width in widths], *rows):
        padded = (text + " " * (w - cell_len(text)) for text, w in zip(row, widths, strict=True))
        yield "  " + "  ".join(padded).rstrip()


def to_markdown(report: Report) -> str:
    parts = [f"# {_escaped(report.run.title)}", _escaped(report.run.question)]
    parts.append(_escaped(byline(report)))
    for section in outline(report, _MARKDOWN):
        parts.append(f"## {section.title}")
        for block in section.blocks:
            if isinstance(block, Table):
                parts += _pipe_table(block)
            else:
                parts.append(("> " if block.tone == "warning" else "") + _escaped(block.text))
    return "\n\n".join(filter(None, parts)) + "\n"


def _pipe_table(table: Table) -> Iterator[str]:
    def line(texts: Sequence[str]) -> str:
        return f"| {' | '.join(texts)} |"

    header, *rows = ([_inline(one_line(e)) for e in row] for row in (table.header, *table.rows))
    if table.caption:
        yield f"### {_escaped(table.caption)}"
    yield "\n".join(map(line, (header, ["---"] * len(header), *rows)))


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", html.escape(text, quote=False))


def _escaped(text: str) -> str:
    """Text that starts a block, where it could also open a list or a rule."""
    return _BLOCK_START.sub(r"\1\\\2", _inline(one_line(text).strip()))
