"""Tracked changes, for every format that has them.

An edit is first made, and checked, on the document as it would stand with every suggestion
accepted. `weaving` then lays the difference over the real document, as one author's suggestions
among those that are there. `settling` accepts or rejects them. A format says how it stores
suggestions and comments in a subclass of `Suggestions`, from `document/suggestions.py`.
"""
