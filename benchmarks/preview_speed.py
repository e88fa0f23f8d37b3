"""What previews cost when 200 edits stream in, against applying the same reply once.

The model here takes no time, which is the worst case: no waiting pays for a preview. A request with
its previews, prompt and final edit may cost five times the one application.
"""

import json
import sys
from collections.abc import Iterator

from replace_speed import FILES, WORDS, best

import barkup
from barkup.editing.reply.blocks import written_block

EDITS, MOST, PIECE = 200, 5, 8
PARAGRAPHS = (200, 2000)


def measured(format: str, paragraphs: int, form: str) -> tuple[float, int]:
    """Give the cost of a streamed request in single applications, and its number of previews."""
    text = FILES[format]([WORDS.format(f"n{n}x") for n in range(paragraphs)])
    document = barkup.loads(text, format=format)
    names = [f"n{n}x" for n in range(0, paragraphs, paragraphs // EDITS)]
    if form == "quoted":
        reply = "".join(f"{written_block(name, f'{name} now')}\n" for name in names)
    else:
        blocks = [node for node in document if node.type in ("p", "paragraph")]
        pairs = zip(blocks[:: paragraphs // EDITS], names, strict=True)
        patch = [
            {"op": "replace-text", "id": n.id, "find": a, "with": f"{a} now"} for n, a in pairs
        ]
        reply = json.dumps(patch)
    previews: list[barkup.Result] = []

    def model(messages: object) -> Iterator[str]:
        return (reply[start : start + PIECE] for start in range(0, len(reply), PIECE))

    def once() -> None:
        assert len(barkup.apply_reply(document, reply).changes) == EDITS

    def streamed() -> None:
        previews.clear()
        session = barkup.Session(document, model, settings=barkup.Settings(budget=len(text)))
        session.propose("Add a word.", on_preview=previews.append)
        assert len(previews[-1].changes) == EDITS

    return best(streamed, 3) / best(once, 3), len(previews)


def main() -> int:
    print(f"{'format':<12} {'edits':<9} {'paragraphs':>10} {'previews':>9} {'cost':>6}")
    worst = 0.0
    for format in ("markdown", "html", "prosemirror"):
        for form in ("quoted", "anchored"):
            for paragraphs in PARAGRAPHS:
                cost, count = measured(format, paragraphs, form)
                print(f"{format:<12} {form:<9} {paragraphs:>10,} {count:>9} {cost:>6.1f}")
                worst = max(worst, cost)
    print(f"At most {worst:.1f} applications; the limit is {MOST}.")
    return int(worst > MOST)


if __name__ == "__main__":
    sys.exit(main())
