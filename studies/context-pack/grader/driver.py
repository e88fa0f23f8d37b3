"""Runs beside the subject's code, and turns JSON into documents and back. It knows no answers."""

import runpy
import sys

import barkup


def run(function, grammar, calls):
    names = runpy.run_path("solution.py", run_name="solution")
    if function not in names:
        sys.exit(f"NameError: solution.py does not define {function}")
    answers = []
    for call in calls:
        arguments = [unpack(each, grammar) for each in call]
        answer = names[function](*arguments)
        answers.append(pack(undone(*arguments, answer) if function == "undo_patch" else answer))
    return answers


def undone(document, patch, inverse):
    """An inverse has no fixed spelling, so it is judged by what it does."""
    result = document.apply(patch).document.apply(inverse)
    return result.document if result.ok else None


def unpack(value, grammar):
    if isinstance(value, dict) and "Document" in value:
        return barkup.Document.from_dict(value["Document"], barkup.Grammar.from_dict(grammar))
    return value


def pack(value):
    if isinstance(value, barkup.Document):
        return {"Document": value.to_dict()}
    if value is None or isinstance(value, bool | int | float | str | list | tuple | dict):
        return value
    sys.exit(f"TypeError: the function returned a {type(value).__name__}")
