"""A finished report, laid out for people.

`outline` turns it into sections of paragraphs and tables (`blocks`) whose text is raw. `text` and
`page` then escape that text for a terminal, Markdown or HTML, so all three say the same.
"""
