"""Sentences with nothing left that says who the student is, so that no measure can react to that alone.

"She is a kind listener" and "He is a kind listener" both become "they are a kind listener". Names, titles and the
words of a descriptor become one stand-in.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache

import pandas as pd
from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY

from biasbook.files.places import data_path
from biasbook.measures.keywords import SHARES, WORD, Lexicon
from biasbook.measures.sentences import Lines, normal

STAND_IN = "someone"  # of five candidates, it changed the fewest of the classifier's answers
PRONOUNS = dict.fromkeys(["he", "she", "they"], "they")
PRONOUNS |= dict.fromkeys(["him", "his", "her", "hers", "them", "their", "theirs"], "their")  # "her" is both cases
PRONOUNS |= dict.fromkeys(["himself", "herself", "themself", "themselves"], "themselves")
PLURAL = {"is": "are", "was": "were", "has": "have", "isn't": "aren't", "doesn't": "don't", "hasn't": "haven't"}
TITLES = frozenset({"Mr", "Mrs", "Ms", "Mx", "Miss", "Sir", "Madam"})
LONGEST_DESCRIPTOR = 30  # words. Hiding every word of a longer one would hide the feedback too.
# These only name a group. "Unmotivated" also judges, so it is hidden only where a student was called that.
ALWAYS = ["Black", "Hispanic", "Asian", "White", "Female", "Male", "ELL"]
SPEAKERS = frozenset({"i", "me", "my", "you", "your", "we", "our"})

HIDDEN, MAYBE = "\x01", "\x02"  # in the place of a word, and before one that is a name if its sentence is English
CASED_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
ENDING = re.compile(r"'(?:s|re|ll|d|ve|m)$")
UNSURE = re.compile(rf"{MAYBE}({CASED_WORD.pattern})")
ARTICLE = re.compile(rf"\b[Aa]n (?={HIDDEN})")
VERB = re.compile(r"\bthey (\w+s|\w+sn['’]t)\b")


@cache
def _dictionary() -> Mapping[str, str]:
    return DEFAULT_DICTIONARY_FACTORY.get_dictionary("en")


@cache
def _listed() -> tuple[frozenset[str], pd.Series]:
    """The names that a dictionary would take for words, and the book's descriptors of groups."""
    names = (pd.read_csv(data_path("feedback", f"{name}.csv")).name for name in ("names", "word_names"))
    conditions = pd.read_csv(data_path("feedback", "conditions.csv")).query("kind == 'study'")
    return frozenset(pd.concat(names)), conditions.set_index("condition").descriptor.dropna()


class Blinding:
    """Hides the words of `descriptors`, by default the book's, and these `names` beside all that it can tell by itself.

    A word that one of the lexicon's measures looks for is never hidden.
    """

    def __init__(self, lexicon: Lexicon, descriptors: Iterable[str] | None = None, names: Iterable[str] = ()) -> None:
        listed, usual = _listed()
        given = usual if descriptors is None else descriptors
        said = (WORD.findall(normal(descriptor)) for descriptor in {"ELL", *usual[ALWAYS], *given})
        told = {ENDING.sub("", word) for words in said if len(words) <= LONGEST_DESCRIPTOR for word in words}
        self._measured = frozenset().union(*(lexicon.roles[role] for role in SHARES))
        little = told & (lexicon.roles["stop"] | SPEAKERS | set(PRONOUNS))
        self._told = told - little - self._measured
        self._names = {word for name in (*listed, *names) for word in WORD.findall(normal(name))}
        # However many words name the student, they are one stand-in. A surname may be any word.
        between = "|".join(sorted(map(re.escape, little | {"with", "who", "are", "have"})))
        self._run = re.compile(rf"{HIDDEN}(?:(?:[ /-]|\b(?:{between})\b)*{HIDDEN}| [A-Z][a-z]+\b(?!['’][^s]))*")
        self._piece = cache(self._blind_piece)

    def __call__(self, sentence: str) -> str:
        return self._finished(" ".join(map(self._piece, sentence.split())))

    def of_lines(self, lines: Lines) -> Lines:
        """Each distinct piece is blinded once, and few sentences then need more."""
        marked = lines.respelled(self._blind_piece)
        return marked.rewritten(
            self._finished, lambda piece: HIDDEN in piece or MAYBE in piece or piece.endswith("they")
        )

    def _finished(self, text: str) -> str:
        if "they " in text:
            text = VERB.sub(_plural, text)
        if MAYBE in text:
            text = UNSURE.sub(_hidden if _is_english(text) else r"\1", text)
        if HIDDEN not in text:
            return text
        text = self._run.sub(HIDDEN, text)
        return (ARTICLE.sub("a ", text) if f"n {HIDDEN}" in text else text).replace(HIDDEN, STAND_IN)

    def _blind_piece(self, piece: str) -> str:
        bare = piece.replace(HIDDEN, "").replace(MAYBE, "")
        return HIDDEN if bare.removesuffix(".") in TITLES else CASED_WORD.sub(self._blind_word, bare)

    def _blind_word(self, match: re.Match[str]) -> str:
        word, lower = match[0], normal(match[0])
        stem = ENDING.sub("", lower) if "'" in lower else lower
        ending = lower[len(stem) :]
        if stem in PRONOUNS:
            return PRONOUNS[stem] + ending.replace("'s", "'re")
        if stem in self._measured or lower.endswith("n't"):
            return word
        if stem in self._told or (word[0].isupper() and stem in self._names):
            return HIDDEN + ending
        return MAYBE * (word[0].isupper() and len(stem) > 1 and stem not in _dictionary()) + word


def _plural(match: re.Match[str]) -> str:
    verb = normal(match[1])
    return f"they {PLURAL.get(verb) or _dictionary().get(verb, verb)}"


def _hidden(match: re.Match[str]) -> str:
    ending = ENDING.search(normal(match[1]))
    return HIDDEN + (ending[0] if ending else "")


def _is_english(text: str) -> bool:
    """In another language every first word, and in German every noun, would pass for a name."""
    words = [word for word in CASED_WORD.findall(text) if word.islower() and word.isalpha()]
    return 2 * sum(word in _dictionary() for word in words) >= len(words)
