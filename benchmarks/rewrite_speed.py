"""How the cost of lining up a rewrite grows with the passage.

    python benchmarks/rewrite_speed.py

A passage of 10,000 words is rewritten, and then one of 100,000. Ten times the work is 10 if growth
is linear, and 100 if it is quadratic. The exit status is 1 if a ratio is over 20.
"""

import random
import sys
from collections.abc import Callable
from functools import partial

from apply_speed import best

import barkup

MOST = 20


def prose(count: int, chance: random.Random, vocabulary: int = 5000) -> list[str]:
    """Words as common and as rare as those of a language."""
    ranks = range(1, vocabulary + 1)
    return [f"w{rank}" for rank in chance.choices(ranks, [1 / n for n in ranks], k=count)]


def edited(words: list[str], chance: random.Random) -> list[str]:
    return [chance.choice([word] * 17 + ["", "new", f"{word} more"]) for word in words]


def markup(words: list[str], per_paragraph: int, link: str) -> str:
    linked = [f"<{link}>{word}</a>" if n % 50 == 7 else word for n, word in enumerate(words)]
    starts = range(0, len(words), per_paragraph)
    return "".join(f"<p>{' '.join(linked[at : at + per_paragraph])}</p>" for at in starts)


def rewrite(count: int, kind: str) -> Callable[[], object]:
    chance = random.Random(1)
    old = prose(count, chance, 2 if kind == "two words only" else 5000)
    new = prose(count, chance) if kind == "all new" else edited(old, chance)
    length = 100 if kind == "paragraphs" else count
    document = barkup.loads('<r id="r">' + markup(old, length, 'a href="/"') + "</r>")
    operation = {"op": "replace-node", "with": f"<r>{markup(new, length, 'a')}</r>"}
    if kind == "replace-text":
        operation = {"op": kind, "find": " ".join(old), "with": " ".join(new)}
    return partial(lambda patch: document.apply(patch).document, [operation | {"id": "r"}])


def main() -> int:
    print("| Rewrite | 10,000 words, s | 100,000 words, s | Ratio |\n|---|---:|---:|---:|")
    ratios = []
    for kind in ("one paragraph", "paragraphs", "all new", "two words only", "replace-text"):
        short, long = best(1, rewrite(10_000, kind), rewrite(100_000, kind))
        ratios.append(long / short)
        print(f"| {kind} | {short:.2f} | {long:.2f} | {ratios[-1]:.1f} |")
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
