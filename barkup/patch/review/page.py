"""Draws changes as one HTML page that loads nothing and runs nothing."""

from collections import Counter
from collections.abc import Sequence
from html import escape

from barkup.document.effects import Outcome
from barkup.document.issues import Issue
from barkup.patch.review.sections import NOTHING, BlockChange, Line, MarkedText, Verb, sections_of
from barkup.text.wording import listing, printable

_CONTEXT = 400
_DONE: dict[Verb, str] = {
    "change": "changed",
    "insert": "inserted",
    "remove": "removed",
    "move": "moved",
}
_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --grey: #5c6470; --rule: #d5d9df; --ink: #1c2128;
  --red: #9c1420; --pink: #ffe4e4; --green: #0b5a27; --mint: #d7f7df; --amber: #fff4cc }
@media (prefers-color-scheme: dark) { :root { --grey: #a0a8b4; --rule: #3a4049; --ink: #e6e9ed;
  --red: #ffb3b3; --pink: #4d1a1e; --green: #a3efb9; --mint: #12391f; --amber: #403510 } }
body { font: 16px/1.55 system-ui, sans-serif; color: var(--ink); max-width: 48rem;
  margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.3rem; margin: 0 }
h2 { font-size: .8rem; font-weight: normal; color: var(--grey); margin: 0 0 .2rem }
h2 b { color: var(--ink); text-transform: capitalize; margin-inline-end: .4em }
p { margin: .15rem 0 }
header { margin-bottom: .8rem }
section { border-top: 1px solid var(--rule); padding: .6rem 0; overflow: clip }
.line { display: flex; gap: .6em; align-items: baseline }
.label { flex: none; max-width: 30%; font: .8rem ui-monospace, monospace; color: var(--grey) }
.words { white-space: pre-wrap; min-width: 0 }
code { font: .82em ui-monospace, monospace; opacity: .85 }
del { color: var(--red); background: var(--pink) }
ins { color: var(--green); background: var(--mint) }
del + ins { margin-inline-start: .2em }
.warning { background: var(--amber); padding: .3rem .6rem; margin: .4rem 0 }
</style>
"""


def page(outcome: Outcome, warnings: Sequence[Issue], title: str) -> str:
    """Draw an outcome and its warnings as a whole HTML page."""
    sections = sections_of(outcome)
    counts = Counter(section.verb for section in sections)
    summary = listing((f"{counts[verb]:,} {_DONE[verb]}" for verb in _DONE if counts[verb]), "and")
    parts = [
        f"{_HEAD}<title>{_text(title)}</title>",
        f"<header>\n<h1>{_text(title)}</h1>\n<p>{f'{summary}.' if summary else NOTHING}</p>",
        *(f'<p class="warning"><b>Warning:</b> {_text(each.message)}</p>' for each in warnings),
        "</header>\n<main>",
        *map(_section, sections),
        "</main>\n</html>\n",
    ]
    return "\n".join(parts)


def _section(section: BlockChange) -> str:
    heading = f"<h2><b>{_DONE[section.verb]}</b> <bdi>{_text(section.path)}</bdi></h2>"
    return "\n".join(["<section>", heading, *map(_line, section.lines), "</section>"])


def _line(line: Line) -> str:
    label = f'<bdi class="label">{_text(line.label)}</bdi>' if line.label else ""
    indent = f' style="margin-inline-start: {min(line.depth, 12)}em"' if line.depth else ""
    words = "".join(map(_marked_text, line.parts))
    return f'<p class="line"{indent}>{label}<span class="words" dir="auto">{words}</span></p>'


def _marked_text(part: MarkedText) -> str:
    status, text, is_markup = part
    if status != "same":
        text = text.replace("\n", "↵\n")
    elif len(text) > 3 * _CONTEXT:
        text = f"{text[:_CONTEXT]} […] {text[-_CONTEXT:]}"
    shown = f"<code>{_text(text)}</code>" if is_markup else _text(text)
    tag = {"deleted": "del", "inserted": "ins"}.get(status)
    return f"<{tag}>{shown}</{tag}>" if tag else shown


def _text(text: str) -> str:
    """Escape text for HTML, and spell out characters that would reorder the words around them."""
    return escape(printable(text))
