"""Words that a person could ask to change or to stress: dates, numbers, like words and things."""

import re
from collections.abc import Iterator
from itertools import takewhile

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
    mistake error, mistakes errors, normally usually, photo picture,
    photos pictures, problem issue, problems issues, provides offers, quickly rapidly,
    remove delete, requires needs, should must, simple easy, specific particular,
    typically usually, useful helpful, usually normally, very really
"""
_SYNONYMS = dict(pair.split() for pair in _LIKE_WORDS.split(","))
_SMALL_WORD_LIST = """
    a about after also an and are as at be been before being between both but by can could does each
    either even every for from has have here if in into is it its just like many may more most much
    must not of on only or other our over same should since so some such than that the their them
    then there these they this those through to under until very was were what when where whether
    which while who will with within without would you your
"""
_SMALL_WORDS = frozenset(_SMALL_WORD_LIST.split())
_ARTICLES = frozenset({"the", "a", "an", "your", "our", "its", "their"})
_CLAUSE_END = re.compile(r"[,.;:!?](?=\s|$)")
_MOST_WORDS = 3


def is_fact(word: str) -> bool:
    """Whether a word is a number, a day or a month."""
    return word.isdecimal() or word in (*_DAYS, *_MONTHS)


def noun_phrases(text: str) -> Iterator[str]:
    """Find the names of things in English: the words from an article to the next small word."""
    *clauses, unfinished = _CLAUSE_END.split(text)
    for clause in clauses:
        yield from _after_articles(clause.split(), is_finished=True)
    # The last words may go on in the next run of text.
    yield from _after_articles(unfinished.split(), is_finished=False)


def _after_articles(words: list[str], *, is_finished: bool) -> Iterator[str]:
    for place, word in enumerate(words):
        if word.lower() in _ARTICLES:
            rest = words[place + 1 : place + 2 + _MOST_WORDS]
            phrase = list(takewhile(lambda each: each.lower() not in _SMALL_WORDS, rest))
            is_plain = all(each.isalpha() and len(each) > 2 for each in phrase)
            is_whole = 0 < len(phrase) <= _MOST_WORDS and (is_finished or phrase != rest)
            if is_plain and is_whole and not _may_have_verb(phrase):
                yield " ".join(phrase)


def _may_have_verb(phrase: list[str]) -> bool:
    """Guess from its endings that a phrase runs on, as "codes listed" and "shop opens" do."""
    runs_on = any(each.endswith("s") for each in phrase[:-1])
    endings = ("ed", "ing", "ly", "s") if phrase[1:] else ("ed", "ing", "ly")
    return runs_on or phrase[-1].endswith(endings)


def reworded(lead: str, word: str, dice: Dice) -> str | None:
    """Give what could stand for `word` after the words `lead`, or None if nothing is known to."""
    if word.isdecimal():
        # Downwards where there is room, so that no month gets a day 32.
        step = dice.between(1, 4) * (-1 if int(word) > 5 else 1)
        # A round number gives way to another, but a year stays near.
        is_round = word.endswith("00") and word != "2000"
        other = int(word) + (100 if is_round else step)
        # Going to or from 1 would change the noun after it too.
        return None if 1 in (int(word), other) or word.startswith("0") else str(other)
    for names in (_DAYS, _MONTHS):
        if word in names:
            return dice.pick([each for each in names if each != word])
    new = _SYNONYMS.get(word)
    if new and lead.lower().split()[-1:] in (["a"], ["an"]):
        return new if (new[0] in "aeiou") == (word[0] in "aeiou") else None
    return new
