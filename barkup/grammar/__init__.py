"""Grammars, which say what nodes a document may hold.

A document is validated in full once. Each later version inherits that `Validation`, and checks
again only the nodes that its patch touched.
"""
