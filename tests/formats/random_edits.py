"""Seeded Tiptap documents and pages, and edits of them. No word occurs twice in a document."""

import json
import random
from itertools import count

import barkup
from barkup.document.nodes import own_text, text_of

ODD = ["😀", "e\u0301", "👩‍👩‍👧", "漢字", "&", "."]


class Writer:
    def __init__(self, seed):
        self.chance, self._numbers = random.Random(seed), count()

    def words(self, most=5):
        chance = self.chance
        some = range(chance.randint(1, most))
        return " ".join(f"w{next(self._numbers)}x{chance.choice(['', '', *ODD])}" for _ in some)

    def inline(self):
        content = []
        for _ in range(self.chance.randint(1, 3)):
            marks = self.chance.choice([[], [], ["bold"], ["bold", "italic"]])
            run = {"type": "text", "text": self.words() + " "}
            content.append(run | {"marks": [{"type": n} for n in marks]} if marks else run)
            if self.chance.random() < 0.15:
                content.append({"type": "hardBreak"})
        return content

    def paragraph(self):
        return {"type": "paragraph", "content": self.inline()}

    def block(self):
        items = [{"type": "listItem", "content": [self.paragraph()]} for _ in range(3)]
        return self.chance.choice([
            self.paragraph(),
            self.paragraph(),
            {"type": "paragraph"},
            {"type": "horizontalRule"},
            {"type": "heading", "attrs": {"level": 2}, "content": self.inline()},
            {"type": "codeBlock", "content": [{"type": "text", "text": self.words()}]},
            {"type": "blockquote", "content": [self.paragraph(), self.paragraph()]},
            {"type": "bulletList", "content": items},
        ])  # fmt: skip

    def tiptap(self, grammar=None):
        content = [self.paragraph(), *(self.block() for _ in range(5))]
        return barkup.loads(json.dumps({"type": "doc", "content": content}), grammar)

    def page(self):
        def inline():
            plain, bold = self.words(), self.words(2)
            return self.chance.choice([plain, f"{plain} <b>{bold}</b> {self.words()}"])

        def block():
            items = "".join(f"\n  <li>{inline()}</li>" for _ in range(3))
            return self.chance.choice([
                f"<p>{inline()}</p>",
                f"<p>{inline()}<br>{inline()}</p>",
                f"<h2>{inline()}</h2>",
                "<hr>",
                f"<!---->\n<p>{inline()}<!-- note --></p>",
                f"<ul>{items}\n</ul>",
                f"<blockquote>\n  <p>{inline()}</p>\n  <p>{inline()}</p>\n</blockquote>",
            ])  # fmt: skip

        body = "\n".join([f"<p>{inline()}</p>", *(block() for _ in range(5))])
        text = f"<!doctype html>\n<html><head></head><body>\n{body}\n</body></html>\n"
        return barkup.loads(text.replace("\n", self.chance.choice(["\n", "\r\n"])))

    def operation(self, document, kinds):
        """One operation of these kinds, which the document may well refuse."""
        chance, is_page = self.chance, document.format.name == "html"
        blocks = [n for n in document if n.type not in ("doc", "html", "head", "body", "b", "br")]
        wordy = [each for each in blocks if own_text(each).strip()] or blocks
        node, other, block = chance.choice(wordy), chance.choice(blocks), chance.choice(blocks)
        words = text_of(node).split() or ["none"]
        at = chance.randrange(len(words))
        found = {"id": node.id, "find": " ".join(words[at : at + chance.randint(1, 3)])}
        place = {chance.choice(["before", "after"]): other.id}
        tag = "li" if other.type in ("li", "listItem") else "p"
        new = chance.choice(["", self.words(3), f"{found['find']} {self.words(2)}"])
        retyped = ["h3", "p"] if is_page else ["paragraph", "codeBlock", "orderedList"]
        choices = {
            "replace-text": found | {"with": new},
            "replace": {"old": found["find"], "new": new},
            "set-text": {"id": node.id, "text": chance.choice(["", self.words()])},
            "wrap-text": found | {"type": "em" if is_page else "italic"},
            "unwrap-text": found | {"type": "b" if is_page else "bold"},
            "remove": {"id": block.id},
            "move": {"id": block.id} | place,
            "copy": {"id": block.id} | place,
            "insert": {"content": f"<{tag}>{self.words()}</{tag}>"} | place,
            "set-type": {"id": block.id, "type": chance.choice(retyped)},
            "set-attribute": {"id": block.id, "key": "level", "value": 3},
            "remove-attribute": {"id": block.id, "key": "level"},
            "replace-node": {"id": node.id, "with": f"<p>{words[0]}</p><h2>{self.words()}</h2>"},
        }
        name = chance.choice([each for each in choices if each in kinds or not kinds])
        return {"op": name} | choices[name]

    def edit(self, document, *kinds, most=3):
        """A patch of up to `most` operations that the document accepts, and its result."""
        while True:
            patch = [self.operation(document, kinds) for _ in range(self.chance.randint(1, most))]
            if result := document.apply(patch):
                return patch, result
