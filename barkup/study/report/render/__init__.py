"""A finished report, laid out for people.

`outline` orders the sections, which `summaries` and `grid` fill with paragraphs and tables
(`blocks`) of unescaped text. `text` and `page` then escape that text for a terminal, Markdown or
HTML, so all three say the same. `plot` draws the forest plot.
"""
