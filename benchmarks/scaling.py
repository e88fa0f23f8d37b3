"""Whether a patch ten times as long, on a document ten times as large, takes ten times as long.

    python benchmarks/scaling.py

Each case puts all of its operations in one place, where work that is done again for each of them
would show as a ratio near 100. The exit status is 1 if a ratio passes the target.
"""

import argparse
import gc
import json
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial

import barkup

TARGET = 20
Work = Callable[[], object]
Patch = list[dict[str, object]]


def accepted(document: barkup.Document, patch: Patch) -> barkup.Result:
    result = document.apply(patch)
    assert result.ok, result.issues[:1]
    return result


def tree(count: int) -> barkup.Document:
    items = [{"type": "item", "id": f"n{n}"} for n in range(count)]
    return barkup.Document.from_dict({"type": "list", "id": "root", "children": items})


def page(count: int) -> barkup.Document:
    paragraphs = "".join(f'  <p id="n{n}">Paragraph {n}</p>\n' for n in range(count))
    return barkup.loads(f'<div id="root">\n{paragraphs}</div>\n', format="html")


def record(format: str, count: int) -> barkup.Document:
    """Make one object with `count` keys."""
    values = {f"key{n}": n for n in range(count)}
    if format == "json":
        return barkup.Document.from_dict({"type": "record", "id": "root", "attributes": values})
    if format == "yaml":
        return barkup.loads("".join(f"{key}: {n}\n" for key, n in values.items()), format=format)
    return barkup.loads(json.dumps(values, indent=2), format=format)


def paragraph(format: str, count: int) -> tuple[barkup.Document, str]:
    """Make a document with one paragraph of `count` words, and give the paragraph's id too."""
    words = " ".join(f"old{n}x" for n in range(count))
    if format == "prosemirror":
        block = {"type": "paragraph", "content": [{"type": "text", "text": words}]}
        text = json.dumps({"type": "doc", "content": [block]})
    else:
        text = f"{words}\n" if format == "markdown" else f"<div><p>{words}</p></div>\n"
    document = barkup.loads(text, format=format)
    return document, next(node.id for node in document if node.type in ("p", "paragraph"))


def applying(document: barkup.Document, patch: Iterable[dict[str, object]]) -> Work:
    """Make the work of applying a patch and asking for its warnings, as `barkup apply` does."""
    operations = list(patch)
    return lambda: accepted(document, operations).warnings


def set_each_key(format: str, count: int) -> Work:
    document = record(format, count)
    base = {"op": "set-attribute", "id": document.root.id, "value": -1}
    return applying(document, (base | {"key": f"key{n}"} for n in range(count)))


def remove_each_key(format: str, count: int) -> Work:
    document = record(format, count)
    base = {"op": "remove-attribute", "id": document.root.id}
    return applying(document, (base | {"key": f"key{n}"} for n in range(1, count)))


def remove_each_nested_key(format: str, count: int) -> Work:
    document = barkup.loads(json.dumps({f"key{n}": [n] for n in range(count)}), format=format)
    base = {"op": "remove-attribute", "id": document.root.id}
    return applying(document, (base | {"key": f"key{n}"} for n in range(1, count)))


def replace_each_word(format: str, count: int) -> Work:
    document, node_id = paragraph(format, count)
    base = {"op": "replace-text", "id": node_id}
    return applying(
        document, (base | {"find": f"old{n}x", "with": f"new{n}y"} for n in range(count))
    )


def format_each_word(count: int) -> Work:
    """Make every word of a paragraph bold, and then plain again."""
    document, node_id = paragraph("html", count // 2)
    return applying(
        document,
        (
            {"op": name, "id": node_id, "find": f"old{n}x", "type": "b"}
            for name in ("wrap-text", "unwrap-text")
            for n in range(count // 2)
        ),
    )


def reversal(count: int) -> Patch:
    return [{"op": "move", "id": f"n{n}", "parentId": "root"} for n in reversed(range(count - 1))]


def move_each_child(make: Callable[[int], barkup.Document], count: int) -> Work:
    return applying(make(count), reversal(count))


def copy_each_child(make: Callable[[int], barkup.Document], count: int) -> Work:
    copies = ({"op": "copy", "id": f"n{n}", "after": f"n{n}"} for n in range(count))
    return applying(make(count), copies)


def replace_each_child(count: int) -> Work:
    return applying(
        page(count),
        ({"op": "replace-node", "id": f"n{n}", "with": f"<p>New {n}</p>"} for n in range(count)),
    )


def group_moves(make: Callable[[int], barkup.Document], count: int) -> Work:
    document, patch = make(count), reversal(count)
    return lambda: accepted(document, patch).groups


CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "`set-attribute` on each key: tree": (partial(set_each_key, "json"), 1000),
    "`set-attribute` on each key: JSON": (partial(set_each_key, "json-data"), 1000),
    "`set-attribute` on each key: YAML": (partial(set_each_key, "yaml"), 1000),
    "`remove-attribute` on each key: tree": (partial(remove_each_key, "json"), 1000),
    "`remove-attribute` on each key: JSON": (partial(remove_each_key, "json-data"), 1000),
    "`remove-attribute` on each nested key": (partial(remove_each_nested_key, "json-data"), 1000),
    "`replace-text` on each word: HTML": (partial(replace_each_word, "html"), 100),
    "`replace-text` on each word: XML": (partial(replace_each_word, "xml"), 100),
    "`replace-text` on each word: Markdown": (partial(replace_each_word, "markdown"), 100),
    "`replace-text` on each word: Tiptap": (partial(replace_each_word, "prosemirror"), 100),
    "`wrap-text` and `unwrap-text`: HTML": (format_each_word, 100),
    "`move` of each child: HTML": (partial(move_each_child, page), 500),
    "`copy` of each child: HTML": (partial(copy_each_child, page), 200),
    "`replace-node` of each child: HTML": (replace_each_child, 200),
    "`groups` of moves: tree": (partial(group_moves, tree), 200),
    "`groups` of moves: HTML": (partial(group_moves, page), 200),
}


DOUBLINGS: dict[str, dict[str, object]] = {
    "`copy` of a node into itself": {"op": "copy", "id": "n0", "parentId": "n0"},
    "`replace-text` of a word by two": {
        "op": "replace-text",
        "id": "n0",
        "find": "0",
        "with": "0 0",
        "all": True,
    },
}


def refuse_doubling(operation: dict[str, object]) -> None:
    assert [issue.reason for issue in page(1).apply([operation] * 25).issues] == ["too-large"]


def seconds(work: Work, repeats: int) -> float:
    """Give the least CPU time that the work took."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="Run the cases with these words in their name.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="Multiply each size by this.")
    options = parser.parse_args()
    print(
        f"| Case | Operations | Seconds | Seconds for ten times that | Ratio ({TARGET} at most) |"
    )
    print("|---" + "|---:" * 4 + "|")
    worst = 0.0
    for name, (prepare, size) in CASES.items():
        if options.only in name:
            count = int(size * options.scale)
            small, large = (seconds(prepare(n), options.repeats) for n in (count, 10 * count))
            print(f"| {name} | {count:,} | {small:.3f} | {large:.3f} | {large / small:.1f} |")
            worst = max(worst, large / small)
    print("\n| Doubling 25 times | Seconds until it is refused |\n|---|---:|")
    for name, operation in DOUBLINGS.items():
        if options.only in name:
            print(
                f"| {name} | {seconds(partial(refuse_doubling, operation), options.repeats):.2f} |"
            )
    sys.exit(worst > TARGET)


if __name__ == "__main__":
    main()
