"""Statistics and reports over a flat table of cells.

`build.build_report` takes the `cells` of a run and its analysis `plan`. `results` works out every
number, with the tests in `stats`, and `prose` puts the numbers into sentences. `render` lays the
finished report out for a terminal, Markdown or a web page. `tables` reads and writes cells as CSV,
and `power` says what a study of a given size can detect.
"""
