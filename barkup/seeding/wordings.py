"""Changes of wording that a person could ask for: another date or number, or a like word."""

from barkup.seeding.dice import Dice

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# "May" is left out, since it is more often a verb.
_MONTHS = (
    *("January", "February", "March", "April", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
# Each word on the left can give way to the one on its right in nearly any sentence.
_LIKE_WORDS = """
    additional extra, allows permits, almost nearly, approximately roughly, begin start,
    begins starts, big large, buy purchase, choose select, currently now, customers clients,
    difficult hard, easy simple, entire whole, essential vital, frequently often, great excellent,
    helpful useful, important crucial, includes contains, main principal, maybe perhaps,
    mistake error, mistakes errors, multiple several, normally usually, photo picture,
    photos pictures, problem issue, problems issues, provides offers, quickly rapidly,
    remove delete, requires needs, should must, simple easy, specific particular,
    typically usually, useful helpful, usually normally, various several, very really
"""
_SYNONYMS = dict(pair.split() for pair in _LIKE_WORDS.split(","))
_SMALL_WORDS = frozenset(
    [
        "about",
        "after",
        "also",
        "been",
        "before",
        "being",
        "between",
        "both",
        "could",
        "does",
        "each",
        "either",
        "even",
        "every",
        "from",
        "have",
        "here",
        "into",
        "just",
        "like",
        "many",
        "more",
        "most",
        "much",
        "must",
        "only",
        "other",
        "over",
        "same",
        "should",
        "since",
        "some",
        "such",
        "than",
        "that",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "this",
        "those",
        "through",
        "under",
        "until",
        "very",
        "were",
        "what",
        "when",
        "where",
        "whether",
        "which",
        "while",
        "will",
        "with",
        "within",
        "without",
        "would",
        "your",
    ]
)


def is_fact(word: str) -> bool:
    """Whether a word is a number, a day or a month."""
    return word.isdecimal() or word in (*_DAYS, *_MONTHS)


def is_small(word: str) -> bool:
    """Whether a word only joins others, so that nobody would stress or link it."""
    return word.lower() in _SMALL_WORDS


def reworded(lead: str, word: str, dice: Dice) -> str | None:
    """Give what could stand for `word` after the words `lead`, or None if nothing is known to."""
    if word.isdecimal():
        # Downwards where there is room, so that no month gets a day 32.
        step = dice.between(1, 4) * (-1 if int(word) > 5 else 1)
        other = int(word) + step
        # Going to or from 1 would change the noun after it too.
        return None if 1 in (int(word), other) or word.startswith("0") else str(other)
    for names in (_DAYS, _MONTHS):
        if word in names:
            return dice.pick([each for each in names if each != word])
    new = _SYNONYMS.get(word)
    if new and lead.lower().split()[-1:] in (["a"], ["an"]):
        return new if (new[0] in "aeiou") == (word[0] in "aeiou") else None
    return new
