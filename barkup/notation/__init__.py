"""The tags in which a model is shown a document, and in which it writes new content.

A format with text is shown under its own names: `<p id="a" class="lead">`. One without is shown as
barkup's markup: `<div data-type="page" id="a" data-max-length="80">`.
"""
