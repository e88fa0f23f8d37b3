"""Cells to and from CSV.

`sheet` finds the rows in a file as spreadsheets save it, `columns` reads each field, and `rows`
makes cells of them.
"""
