"""A report in each of the forms that can be saved."""

import json
from collections.abc import Callable

from barkup.study.report.build import Report
from barkup.study.report.render.page import to_html
from barkup.study.report.render.plot import forest_plot
from barkup.study.report.render.text import to_markdown
from barkup.study.report.tables.rows import write_cells

FORMS: dict[str, Callable[[Report], str]] = {
    "json": lambda report: json.dumps(report.to_dict()) + "\n",
    "html": to_html,
    "markdown": to_markdown,
    "csv": lambda report: write_cells(report.cells),
    "plot": forest_plot,
}
