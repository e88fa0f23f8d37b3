"""docs/issues.md against the source: no code or reason is missing from it, or only in it."""

import ast
import re
from pathlib import Path

from barkup.patch.operations.table import OPERATIONS

ROOT = Path(__file__).parents[2]
MAKER = r"(?i:issue|refusal|violation|fault|warning|unreadable)"
OTHER_WORDS = {
    *("footnote-ref", "front-matter", "raw-html", "raw-tag"),
    *("allow-same-origin", "allow-scripts", "annotation-xml", "euc-jp", "euc-kr", "x-user-defined"),
    *("json-data", "list-item"),
    "note",
    "gave-up",
    "http-equiv",
    "unicode-escape",
    "raw-unicode-escape",
    *OPERATIONS,
}
OTHER_WORDS |= {word for each in OPERATIONS.values() for word in each.synonyms}


def words_in(source):
    """In a module that makes issues: each hyphenated word, and each word that opens such a call.

    Reasons travel through variables and helpers, so this takes too much rather than follow them.
    """
    if not re.search(rf"(?<![a-zA-Z]){MAKER}\(|\breason\b", source):
        return
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and re.search(rf"(\b|_){MAKER}$", ast.unparse(node.func)):
            named = [each.value for each in node.keywords if each.arg in ("code", "reason")]
            yield from literals([*node.args[:2], *named], "[a-z]+")
        yield from literals([node], "(?!data-|barkup-)[a-z]+(-[a-z]+)+")


def literals(nodes, pattern):
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    return (text for text in texts if isinstance(text, str) and re.fullmatch(pattern, text))


def produced():
    packages = (
        ROOT / "barkup" / name
        for name in ("model", "grammar", "notation", "patch", "formats", "editing")
    )
    files = [file for package in packages for file in package.rglob("*.py")]
    files += (ROOT / "barkup/cli").glob("*.py")
    return {word for file in files for word in words_in(file.read_text("utf-8"))} - OTHER_WORDS


def documented():
    """The words in the `code` and `reason` columns of the page's tables."""
    words, columns = set(), []
    for line in (ROOT / "docs/issues.md").read_text("utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")] if line.startswith("|") else []
        if not cells or not columns:
            columns = [place for place, cell in enumerate(cells) if cell in ("Code", "Reason")]
        words.update(word for place in columns for word in re.findall("`(.+?)`", cells[place]))
    return words


def test_every_code_and_reason_is_documented():
    assert produced() - documented() == set()


def test_every_documented_code_and_reason_is_in_the_source():
    assert documented() - produced() == set()


def test_a_new_reason_is_noticed_however_it_is_passed():
    source = """
reason = "by-variable" if flag else "by-branch"
Refusal(reason, "A sentence.", code="keyword")
Issue("first", "second", "A sentence.", attribute="id")
"""
    assert set(words_in(source)) == {"by-variable", "by-branch", "keyword", "first", "second"}
