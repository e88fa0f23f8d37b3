"""Finds the JavaScript and the components in an MDX file.

MDX is not CommonMark: it has no indented code, and Markdown goes on inside its tags. So this reads
the file's text, and not its tree. Where it is unclear whether some text is code that is only shown,
it is taken for code that runs.
"""

import re
from collections import Counter
from collections.abc import Iterator

from barkup.document.effects import Outcome
from barkup.document.issues import Violation
from barkup.document.nodes import Node
from barkup.formats import pairs, scripts
from barkup.formats.markdown.source import NEWLINE, written
from barkup.formats.markdown.vocabulary import FRONT_MATTER
from barkup.formats.pairs import Sign
from barkup.formats.scripts import Hazard
from barkup.text.wording import quote

# Every alternative starts with a literal character, which lets the search skip plain words quickly.
_TOKEN = re.compile(
    r"""(?x) \n(?P<margin> (?: [ \t>] | (?:[-+*]|\d{1,9}[.)])[ \t] )*+ )
        (?P<fence> `{3,}+ (?!.*`) | ~{3,}+ ) .*
    | \n(?P<statement> (?:import|export)(?=[\s{*]) ) | \n(?P<blank> [ \t>]*+(?=\n) )
    | \\. | `(?P<ticks> `*+ ) | \](?P<address> \((?:(?!\]\()[^)\n`])*+` ) | \{(?P<expression>)
    | <(?P<tag> (?P<slash>/?)(?P<name>[^\W\d][\w.:-]*+(?=[\s/>])|(?=>)) )
    | \$(?P<math> [^$`<\n]++\$ | \$[^$`<]++\$\$ )
    | <!-- | <(?P<stray> (?!\s) )"""
)
_CODE_SPAN = re.compile(r"(`++).*?(?<!`)\1(?!`)")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENT = r"/\*(?:(?!\*/)[\s\S])*+\*/"
_IN_SCRIPT = re.compile(
    rf"{_STRING}|/\*[\s\S]*?(?:\*/|\Z)|`(?:[^`\\]|\\[\s\S])*+`|[{{}}]|\n(?=[ \t]*\n)"
)
_IN_TAG = re.compile(r""""[^"]*+"|'[^']*+'|\{|>""")
_LITERALS = re.compile(
    rf"(?:{_STRING}|{_COMMENT}|\w++(?=\s*:)|(?:true|false|null|-?\d[\d.]*+)\b|[\s,:{{}}\[\]])*+"
    r"|\{ ?#[\w-]+ ?\}"
)
"""Matches an expression that only holds data, such as `{{width: 2}}`, or a heading's anchor."""
_RENDERS_HTML = re.compile("dangerouslySetInnerHTML", re.IGNORECASE)
_LINE = re.compile(r"\n([ \t>]*+)(.*)")
_DASHES_OR_BLANK = re.compile(r"(?m)^[-|: \t>]*+$")
_PROSE_LINE = re.compile(r"[^\W\d_].*[^>}\s] *\n")


class Scan:
    """The code that runs in an MDX text, its tags, and the signs that MDX would refuse."""

    def __init__(self, text: str) -> None:
        self.hazards: list[Hazard] = []
        self.signs: list[Sign] = []
        self.strays: list[str] = []
        self._text = text = "\n" + NEWLINE.sub("\n", text)
        self._trusts_fences = self._trusts_ticks = True
        self._ends_of_live_fences: set[int] = set()
        self._paragraph_start = 0
        self._in_table: bool | None = None
        at = 0
        while found := _TOKEN.search(text, at):
            at = self._after(found)

    def _after(self, found: re.Match[str]) -> int:
        """Handle one token, and give the place at which the search goes on."""
        start, end = found.span()
        match found.lastgroup:
            case "fence" if not self._trusts_fences or end in self._ends_of_live_fences:
                return found.end("fence")
            case "fence" if "mdx-code-block" in found[0]:
                # Docusaurus takes such a fence away, and runs what is in it.
                self._ends_of_live_fences.add(self._fence(found))
            case "fence":
                return self._fence(found)
            case "statement":
                return self._statements(start + 1, end)
            case "expression":
                return self._expression(start)
            case "tag":
                return self._tag(found)
            case "ticks":
                return self._code_span(start, end)
            case "blank":
                self._paragraph_start, self._trusts_ticks, self._in_table = end + 1, True, None
            case "address":
                self._trusts_ticks = False
                return start + 1
            case "math" if not _is_plain_math(found[0]):
                return start + 1
            case "stray":
                self.strays.append(self._text[start : start + 12].partition("\n")[0])
        return end

    def _fence(self, found: re.Match[str]) -> int:
        margin, fence = found["margin"], found["fence"]
        for line in _LINE.finditer(self._text, found.end()):
            indent, rest = line.groups()
            if rest and (len(indent) < len(margin) or indent.count(">") < margin.count(">")):
                # The list or quote around the fence may have ended, and the fence with it.
                self._trusts_fences = False
                return line.start()
            is_alike = indent.count(">") == margin.count(">")
            if is_alike and rest.startswith(fence) and not rest.rstrip().strip(fence[0]):
                return line.end()
        self.signs.append(Sign(fence, opens=True))
        return len(self._text)

    def _code_span(self, start: int, end: int) -> int:
        span = _CODE_SPAN.match(self._text, start) if self._trusts_ticks else None
        if span and not (re.search(r"(?<!\\)\|", span[0]) and self._is_in_a_table()):
            return span.end()
        # It may end on a later line, so no backtick in this paragraph is sure to open code.
        self._trusts_ticks = False
        return end

    def _is_in_a_table(self) -> bool:
        """Tell whether this paragraph has a line of dashes, so that a pipe ends even code."""
        if self._in_table is None:
            found = _DASHES_OR_BLANK.search(self._text, self._paragraph_start)
            self._in_table = found is not None and "-" in found[0]
        return self._in_table

    def _statements(self, start: int, end: int) -> int:
        text = self._text
        if _PROSE_LINE.fullmatch(text, text.rfind("\n", 0, start - 1) + 1, start):
            return end
        end = self._script_end(start, until_blank_line=True)
        for code in re.split(r"\n(?=import\b|export\b)", text[start:end].strip()):
            self.hazards.append(Hazard("an import or export", None, code))
        return end

    def _expression(self, start: int) -> int:
        end = self._script_end(start, until_blank_line=False)
        if not _LITERALS.fullmatch(code := self._text[start:end]):
            self.hazards.append(Hazard("an expression in braces", None, code))
        elif "{/*" in code[1:]:
            # A comment that is left open ends with the next one, and hides all between them.
            self.signs.append(Sign("{/*", opens=True))
        return end

    def _script_end(self, start: int, *, until_blank_line: bool) -> int:
        depth = 0
        for found in _IN_SCRIPT.finditer(self._text, start):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if depth <= 0 and found[0][0] == ("\n" if until_blank_line else "}"):
                return found.start() if until_blank_line else found.end()
        if depth > 0:
            self.signs.append(Sign("{", opens=True))
        return len(self._text)

    def _tag(self, tag: re.Match[str]) -> int:
        text, at = self._text, tag.end()
        while (found := _IN_TAG.search(text, at)) and found[0] != ">":
            at = self._expression(found.start()) if found[0] == "{" else found.end()
        end = found.end() if found else len(text)
        markup = text[tag.start() : end]
        if not markup.endswith("/>"):
            self.signs.append(Sign(f"<{tag['name']}>", opens=not tag["slash"]))
        if tag["name"].lower() == "script" and not tag["slash"]:
            closing = text.find("</", end)
            self.hazards.append(Hazard("a script", None, text[tag.start() : max(closing, end)]))
        if "=" in markup:
            self._attributes(markup)
        return end

    def _attributes(self, markup: str) -> None:
        if _RENDERS_HTML.search(markup):
            self.hazards.append(Hazard("HTML inside an attribute", None, markup))
        # `href={"..."}` means what `href="..."` does.
        self.hazards += scripts.in_tags(re.sub(rf"=\s*\{{\s*({_STRING})\s*\}}", r"=\1", markup))


def _is_plain_math(text: str) -> bool:
    """Tell whether math would run nothing even where MDX has no plugin for math.

    Its braces are expressions there, so they may hold no call, property, string or assignment.
    """
    depth = 0
    for found in re.finditer(
        r"""[{}(\[./'"]|\bnew\b|=(?!\d)|\n(?:\s*\n|import|export|.*~~~)""", text
    ):
        if found[0] in "{}":
            depth = max(depth + (1 if found[0] == "{" else -1), 0)
        elif depth or found[0][0] == "\n":
            return False
    return depth == 0


def faults(outcome: Outcome, *, allow_scripts: bool) -> Iterator[Violation]:
    """Refuse new code unless it is allowed, and tags or braces that MDX could not compile."""
    old, new = (Scan(_body(each.root)) for each in (outcome.before, outcome.after))
    if not allow_scripts:
        for hazard in Counter(new.hazards) - Counter(old.hazards):
            hint = 'Make the edit without code. To show a brace, write "\\{" with "replace".'
            yield scripts.refusal(hazard, _blamed(hazard.content, outcome), hint)
    if outcome.verbatim:
        return
    if sign := pairs.newly_unpaired(old.signs, new.signs):
        yield pairs.unpaired(sign, _blamed(sign.name.strip("<>"), outcome))
    if len(new.strays) > len(old.strays):
        stray = next(iter(Counter(new.strays) - Counter(old.strays)))
        message = f"MDX would take {quote(stray)} for the start of a tag."
        node_id = _blamed(stray, outcome)
        yield Violation("invalid-patch", "foreign-syntax", message, node_id, hint='Write "\\<".')


def _blamed(text: str, outcome: Outcome) -> str:
    """Give the id of the smallest edited node that holds a text, or else of any edited node."""
    sources = {node.id: written([node]) for _, node in outcome.versions() if node}
    holders = [node_id for node_id in sources if text in sources[node_id]] or list(sources)
    return min(holders, key=lambda node_id: len(sources[node_id]), default=outcome.after.root.id)


def _body(root: Node) -> str:
    return written(block for block in root.children if block.type != FRONT_MATTER)
