"""The forest plot: each comparison's difference with its interval, against the margin."""

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from barkup.errors import import_extra
from barkup.study.report.build import Report
from barkup.study.report.prose.numbers import confidence, label, points, span
from barkup.study.report.prose.verdicts import qualified_verdict
from barkup.study.report.render.blocks import one_line
from barkup.study.report.results.comparisons import Comparison
from barkup.study.report.stats import Interval
from barkup.text.wording import clip

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 60
_WIDTH, _ROW, _TOP, _BOTTOM = 5.2, 0.62, 0.05, 0.75  # inches
_INK, _MUTED, _WASH = "#1f2933", "#52606d", "#dfe4ea"
_COLOURS = {"different": "#0b62b0", "equivalent": "#1b7a4b", "inconclusive": "#9a5b00"}
_STYLE = {
    "svg.hashsalt": "barkup",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")


def forest_plot(report: Report) -> str:
    """Draw the plot as the text of an SVG file. The same report always gives the same bytes."""
    style = import_extra("matplotlib.style", "study")
    figures = import_extra("matplotlib.figure", "study")
    compared = [c for c in (*report.comparisons, *report.model_comparisons) if c.n]
    shown = compared[:_MOST_ROWS]
    height = _TOP + _ROW * max(1, len(shown)) + _BOTTOM
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The viewer draws the text with its own fonts, so a glyph that ours lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support .* natively")
        figure = figures.Figure(figsize=(_WIDTH, height))
        axes = figure.add_axes((0.04, _BOTTOM / height, 0.92, 1 - (_TOP + _BOTTOM) / height))
        _draw_frame(axes, shown, report, len(compared))
        for row, comparison in enumerate(shown):
            _draw_row(axes, row, comparison)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata=_NO_METADATA)
    text = svg.getvalue()
    return text[text.index("<svg") :]


def _draw_frame(axes: "Axes", shown: Sequence[Comparison], report: Report, total: int) -> None:
    margin = 100 * report.plan.margin
    ends = [100 * abs(end) for c in shown for end in c.interval or c.range or ()]
    reach = 1.1 * max([margin, *ends])
    axes.set(xlim=(-reach, reach), ylim=(max(1, len(shown)), 0), yticks=[])
    if report.plan.descriptive:
        key = "Lines: the range over single tasks."
    else:
        level = confidence(report.plan.alpha)
        key = f"Lines: {level} intervals. Band: the margin of ±{margin:g} points."
    if len(shown) < total:
        key += f"\nCapped at {len(shown)} of {total:,} comparisons."
    axes.set_xlabel(f"Difference in success, in points (first minus second)\n{key}")
    if not shown:
        axes.text(0, 0.5, "No task is scored in two compared arms.", ha="center", color=_MUTED)
    for row in range(len(shown)):
        axes.axhline(row, color=_WASH, linewidth=0.8)
        axes.vlines(0, row + 0.6, row + 0.96, color=_MUTED, linewidth=0.8)
        if not report.plan.descriptive:
            axes.fill_between((-margin, margin), row + 0.6, row + 0.96, color=_WASH, lw=0)


def _draw_row(axes: "Axes", row: int, c: Comparison) -> None:
    line = c.interval or c.range or Interval(0, 0)
    difference = c.difference or 0
    colour = _COLOURS.get("inconclusive" if c.set_aside else c.verdict or "", _INK)
    axes.plot((100 * line.low, 100 * line.high), (row + 0.78,) * 2, color=colour, linewidth=2)
    axes.plot(100 * difference, row + 0.78, "o", color=colour, mfc="white" if c.control else colour)
    # Models' names are longer than arms', so they get more of the line's characters.
    place, side = (36, 16) if c.model else (12, 28)
    name = f"{label(clip(c.where, place))}: {clip(c.first, side)} vs {clip(c.second, side)}"
    result = f"{points(difference)} ({span(line)}) {qualified_verdict(c)}".rstrip()
    across = axes.get_yaxis_transform()
    axes.text(0, row + 0.28, one_line(name).translate(_NOT_XML), transform=across, color=_INK)
    axes.text(0, row + 0.51, result, transform=across, color=colour, size=8)
