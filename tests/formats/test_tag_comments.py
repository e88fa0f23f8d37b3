import pytest

import barkup
from tests.formats.tagkit import op

POST = """\
<!-- wp:paragraph -->
<p id="a">One</p>
<!-- /wp:paragraph -->

<!-- wp:heading {"level":3} -->
<h3 id="h">Two</h3>
<!-- /wp:heading -->
"""
BUTTON = (
    '<div id="d"><!--[if mso]><v:rect href="/buy?a&amp;b"><center>Buy now</center></v:rect>'
    '<![endif]--><!--[if !mso]><!--><a id="a" href="/buy?a&amp;b">Buy now</a><!--<![endif]--></div>'
)
GHOST = (
    "<div><!--[if mso]><table><tr><td><![endif]--><p id='a'>x</p>"
    "<!--[if mso]></td></tr></table><![endif]--><p id='b'>y</p></div>"
)


@pytest.mark.parametrize(
    ("text", "operation", "said"),
    [
        (POST, op("remove", "a"), "enclose nothing"),
        (POST, op("set-type", "h", type="h2"), "no longer describes"),
        (POST, op("insert", after="a", content="<p>New</p>"), "holds more"),
        (POST, op("set-text", "a", text="Uno"), None),
        (BUTTON, op("set-text", "a", text="Order"), '"Buy now"'),
        (BUTTON, op("set-attribute", "a", key="href", value="/"), '"/buy?a&b"'),
        (BUTTON, op("remove", "a"), "enclose nothing"),
        (BUTTON, op("set-attribute", "a", key="class", value="c"), None),
        (GHOST, op("remove", "a", through="b"), "none beside it to close it"),
        (GHOST, op("move", "a", after="b"), "enclose nothing"),
        (GHOST, op("remove", "b"), None),
    ],
)
def test_an_edit_that_leaves_a_comment_wrong_is_warned_of(text, operation, said):
    result = barkup.loads(text).apply([operation])
    assert result.ok
    messages = [each.message for each in result.warnings if each.reason == "stale-comment"]
    assert [said in message for message in messages] == [True] * bool(said)
