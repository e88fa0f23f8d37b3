"""Plausible words for names and values, chosen by what an attribute is called."""

import re
from collections.abc import Callable

from barkup.seeding.dice import Dice

_QUALITIES = """
    basic bright calm city coastal daily early fresh green hidden local modern northern open quick
    quiet simple spring summer winter
"""
_THINGS = """
    birds boats bridges colors forests gardens habits harbors islands kitchens lakes letters maps
    markets meals music photos recipes rivers roads stories tools trains walks
"""
_OPENINGS = ("A guide to", "All about", "Notes on", "Discover", "Learn about", "A look at")
_STYLES = ("compact", "wide", "plain", "bold", "light", "dark", "large", "small")


def word(dice: Dice) -> str:
    return dice.pick(_THINGS.split())


def phrase(dice: Dice) -> str:
    return f"{dice.pick(_QUALITIES.split())} {word(dice)}"


def slug(dice: Dice) -> str:
    return phrase(dice).replace(" ", "-")


def sentence(dice: Dice) -> str:
    return f"{dice.pick(_OPENINGS)} {phrase(dice)}."


_BY_KEY: dict[str, Callable[[Dice], str]] = {
    "src image photo": lambda dice: f"/images/{slug(dice)}.jpg",
    "url uri href link": lambda dice: f"https://example.com/{slug(dice)}",
    "email": lambda dice: f"{word(dice)}@example.com",
    "date": lambda dice: f"2025-{dice.between(1, 12):02}-{dice.between(1, 28):02}",
    "time": lambda dice: f"2025-06-{dice.between(1, 28):02}T09:30:00Z",
    "ratio": lambda dice: dice.pick(("16:9", "4:3", "1:1", "3:2")),
    "color colour fill stroke": lambda dice: dice.pick(("navy", "teal", "gray", "olive")),
    "code sku": lambda dice: f"{word(dice)[:3].upper()}{dice.between(101, 499)}",
    "title heading caption label alt answer": lambda dice: phrase(dice).capitalize(),
    "prompt question": lambda dice: f"What do you know about {phrase(dice)}?",
    "content body text description summary note": sentence,
    "style theme size layout class classes variant": lambda dice: dice.pick(_STYLES),
}
_MAKERS = {name: make for names, make in _BY_KEY.items() for name in names.split()}


def text_for(key: str, dice: Dice) -> str:
    """Make up a value that suits the last known word of a key: `textStyle` gets a style."""
    parts = [part.lower() for part in re.findall(r"[A-Z]?[a-z]+", key)]
    return next((_MAKERS[part] for part in reversed(parts) if part in _MAKERS), slug)(dice)
