"""Cells to and from CSV.

`sheet` finds the rows in a file as spreadsheets save it, and `rows` makes a cell of each.
"""
