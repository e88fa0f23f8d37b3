"""A report in each of the forms that can be saved."""

import json
from collections.abc import Callable

from barkup.analysis.render import forest_plot, to_html, to_markdown
from barkup.analysis.report import Report
from barkup.analysis.table import write_cells

FORMS: dict[str, Callable[[Report], str]] = {
    "json": lambda report: json.dumps(report.to_dict()) + "\n",
    "html": to_html,
    "markdown": to_markdown,
    "csv": lambda report: write_cells(report.cells),
    "plot": forest_plot,
}
