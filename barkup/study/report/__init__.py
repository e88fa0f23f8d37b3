"""Statistics and reports over a flat table of cells.

`report.build_report` takes the `cells` of a run and its analysis `plan`. `results` works out every
number, with the tests in `stats`, and `prose` puts them into sentences. `render` lays the finished
report out for a terminal, Markdown or a web page. `tables` reads and writes the cells as CSV.
"""
