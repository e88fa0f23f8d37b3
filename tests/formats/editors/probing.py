"""Random edits that probe an editor's rules: any type in any place, with any mark or value."""

import json
import random
import re
from functools import cache

import barkup
from barkup.document.nodes import text_of
from barkup.patch.quoting.view import quotable
from tests.formats.editors.editorkit import SAMPLES, atlassian

ATTEMPTS = 400
_START = SAMPLES | {
    "tiptap": atlassian(
        "doc", atlassian("heading", "Daily bread", level=2), atlassian("paragraph", "Open at seven")
    )
}
_HTML = [
    *("<p>New words</p>", "<h3>A title</h3>", "<blockquote>Said so</blockquote>", "<p></p>"),
    *("<ul><li>One</li><li>Two</li></ul>", "<ol><li>One<ul><li>Deep</li></ul></li></ol>"),
    *("<li>An item</li>", "<ul></ul>", "<br>", "<td>A cell</td>", "<tr><td>A row</td></tr>"),
    *("<table><tr><th>A head</th></tr><tr><td>A cell</td></tr></table>", "<div>Box</div>"),
    '<p>Run <code>make all</code> or <a href="/x">read <em>this</em></a><br>now</p>',
    *("<p><strong><code>both</code></strong></p>", "<strong><p>Bold block</p></strong>"),
]
_CODE = ["<pre>a\nb</pre>", "<pre>a <strong>b</strong></pre>", "<pre>a<br>b</pre>", "<hr>"]
_OWN = {
    "tiptap": [*_CODE, '<img src="a.png">', "<taskList><taskItem><p>Do</p></taskItem></taskList>"],
    "blocknote": [*_CODE, '<img src="a.png">', '<checkListItem checked="true">Do</checkListItem>'],
    "adf": [
        *_CODE,
        *('<panel panelType="note"><p>Mind</p></panel>', '<expand title="7"><p>More</p></expand>'),
        *(
            "<nestedExpand><p>More</p></nestedExpand>",
            "<taskList><taskItem>Do</taskItem></taskList>",
        ),
        *(
            '<p><date timestamp="17"/><status text="1"/><mention id="9"/></p>',
            "<p><inlineCard/></p>",
        ),
        '<mediaSingle><media type="external" url="/a.png"/><caption>Fig</caption></mediaSingle>',
        *('<mediaGroup><media type="file"/></mediaGroup>', '<blockCard url="/a"/>'),
        *('<alignment align="center"><p>Middle</p></alignment>', "<p>H<sub>2</sub>O</p>"),
        "<decisionList><decisionItem>Yes</decisionItem></decisionList>",
        "<layoutSection>"
        + '<layoutColumn width="50"><p>Half</p></layoutColumn>' * 2
        + "</layoutSection>",
    ],
}
_MARKS = (
    "bold",
    "strong",
    "em",
    "italic",
    "code",
    "underline",
    "highlight",
    "alignment",
    "textColor",
)
_KEYS = ("level", "tag", "language", "state", "panelType", "colspan", "start", "order", "colour")


def _probe(dice, document, name):
    node, other = dice.choices(list(document), k=2)
    place = {dice.choice(["before", "after", "after", "parentId"]): other.id}
    markup = dice.choice([*_HTML, *_OWN.get(name, ())])
    word = dice.choice(text_of(node).split() or ["Daily"])
    view = quotable(document).text
    tag = dice.choice(re.findall(r"</?\w+>", view) or ["<p>"])
    number = dice.randint(1, max(1, view.count(tag)))
    value = dice.choice([2, 9, "3", "h4", "info", None, True])
    return dice.choice(
        [
            *({"op": "insert", "content": markup, **place} for _ in range(3)),
            {"op": "replace", "old": tag, "new": tag + markup, "occurrence": number},
            {"op": "replace-node", "id": node.id, "with": markup},
            {"op": "wrap-text", "id": node.id, "find": word, "type": dice.choice(_MARKS)},
            {"op": "set-type", "id": node.id, "type": other.type},
            {"op": "set-attribute", "id": node.id, "key": dice.choice(_KEYS), "value": value},
            {"op": "remove-attribute", "id": node.id, "key": dice.choice([*node.attributes, "x"])},
            {"op": dice.choice(["move", "copy"]), "id": node.id, **place},
            {"op": "remove", "id": node.id},
        ]
    )


@cache
def accepted_probes(name):
    """Each probe that barkup accepts, with the text that it saved."""
    dice, found = random.Random(name), []
    for attempt in range(ATTEMPTS):
        if attempt % 50 == 0:
            document = barkup.loads(json.dumps(_START[name]))
        probe = _probe(dice, document, name)
        if result := document.apply([probe]):
            found.append((probe, barkup.dumps(result.document)))
            document = result.document
    assert len(found) > ATTEMPTS / 10
    return found
