"""docs/issues.md, the table of reasons and the source name the same reasons."""

import re
from pathlib import Path
from typing import get_args

from barkup.document.reasons import Reason

ROOT = Path(__file__).parents[2]
REASONS = set(get_args(Reason))
PAGE = (ROOT / "docs/issues.md").read_text("utf-8")
FILES = [file for file in (ROOT / "barkup").rglob("*.py") if file.name != "reasons.py"]
SOURCE = "".join(file.read_text("utf-8") for file in FILES)


def documented(column):
    words, place = set(), None
    for line in PAGE.splitlines():
        cells = [cell.strip() for cell in line.split("|")] if line.startswith("|") else []
        if not cells or column in cells:
            place = cells.index(column) if cells else None
        elif place is not None:
            words.update(re.findall("`(.+?)`", cells[place]))
    return words


# A table whose rows all have one code names it in the sentence above.
CODES = documented("Code") | set(re.findall("These have the code `(.+?)`", PAGE))


def test_the_page_lists_just_the_reasons_of_the_table():
    assert documented("Reason") == REASONS


def test_the_source_uses_each_of_them_and_each_documented_code():
    assert {word for word in REASONS | CODES if f'"{word}"' not in SOURCE} == set()


def test_an_issue_that_is_made_directly_has_one_of_them():
    """An app's validator may give an issue any reason, so the type checker cannot see to these."""
    made = set(re.findall(r'\bIssue\(\s*"([a-z-]+)",\s*"([a-z-]+)"', SOURCE)) - {("note", "note")}
    assert len(made) > 5
    assert {reason for _, reason in made} <= REASONS
    assert {code for code, _ in made} <= CODES
