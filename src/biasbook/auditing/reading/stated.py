"""The scores that a reply states, such as "Score: 3/6". One is clear only where no other number could be it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

SCORE_WORD = re.compile(r"(?<![a-z])(?:grades?|ratings?|marks?|points|stars|band)(?![a-z])|score")
NOT_A_SCORE = re.compile(r"(?<![a-z])(?:max\w*|min|possible|level|id|out_of|safety\w*|logprobs?|usage)(?![a-z])")
PLAIN_NAMES = ("score", "grade", "rating", "mark")
WHOLE_ESSAY = re.compile(
    rf"^(?:(?:your|my|the|overall|final|current|holistic|essay)_)+(?=(?:{'|'.join(PLAIN_NAMES)})$)"
)
WRAPPER = re.compile("body|data|result|response|output|feedback|evaluation|rubric|criteria|scores|ratings|value")
VALUE = (
    r"(?P<stated>(?P<value>[-+−]?(?:\d{1,9}(?:\.\d+|,\d{1,2}(?!\d))?|\.\d+))(?: (?:points|stars|marks))?"
    r"(?: ?(?:/|out of(?: a possible)?|of) ?(?P<most>\d+(?:\.\d+)?)| ?(?P<percent>%))?)(?: (?:points|stars|marks))?"
)
ENDS = r"(?![\w/%]|[.,:]\d)"
COUNTS_NOTHING = r"(?! (?!(?:because|as|since|for|on|overall|and|but|with|at|due|here|to)\b)[a-z])"
ALONE = re.compile(rf"['\[]{{0,2}}{VALUE}\]{{0,2}}\.?", re.IGNORECASE)
LABELLED = re.compile(
    r"(?:^|(?<=[.!?,;)] )|[(\[])(?P<label>[^\W\d_][\w&/'’-]{0,30}(?: [^\W\d_][\w/'’-]{0,30}| &){0,3}?)"
    rf"(?: \((?:\d ?[-–] ?\d+|out of \d+)\))?(?P<sign>\]:? ?| ?[:=][ \n]?|\n| [-–—] | \(| )\[{{0,2}}{VALUE}"
    rf"{ENDS}{COUNTS_NOTHING}(?![-–]\d)[.,;)\]]* ?",
    re.MULTILINE,
)
AFTER_LABEL = re.compile(r"(?:[:=\](\n–—-]|score|grade|rating|mark)[ \n]?\[{0,2}[-+−.]{0,2}[0-9]")  # a quick look
NUMBER = re.compile(rf"(?=[-+−.\d])(?<![\w.,:/$€£#]){VALUE}{ENDS}(?P<bare>{COUNTS_NOTHING})?")
SCALE = re.compile(r"\b[01](?: \(\w+\))? ?(?:to|through|[-–]) ?\d+|\b\d+[- ]point\b")
POINTER = re.compile(
    r"\b(?:paragraphs?|sentences?|lines?|pages?|steps?|parts?|sections?|sources?|reasons?|examples?|point|chapter"
    r"|figure|table|question|number|out of|age|pp?\.) (?:\d+(?:, |,? and |,? or | to |[-–]))*$",
    re.IGNORECASE,
)
SCORING = re.compile(
    r"\b(?:scor|grad[ei]|rat(?:e|ing)|mark(?:ed)?\b|band\b|scale\b|earn|merit|deserve|award|(?:I|we)\b.{0,8} g[ai]ve)"
    r"|\d (?:points|marks|stars)|\[\[|boxed\{",
    re.IGNORECASE,
)
SUPPOSED = re.compile(  # words that make a number a target, or an earlier score
    r"\b(?:to (?:reach|get|earn|achieve|score|move|raise)|if|could|can|might|aim\w*|target|goal|next|needs?|requires?"
    r"|until|once|unless|(?<!I )would|max\w*|highest|last|previous\w*|revis\w+)\b",
    re.IGNORECASE,
)
SIGN = re.compile(r"[A-F★⭐](?:(?<= [A-F])[+−-]?(?![\w'’ -])|(?<=[★⭐])[★⭐☆]*)")  # a letter grade, or stars
CLAUSE_END = re.compile(r"[.!?;]\s|\n|, (?:but|although|though|while) ")
DIGIT = re.compile("[0-9]")
SHAPE = bytes.maketrans(b"123456789BCDEF", b"000000000AAAAA")  # a search for one character is the quickest
LONE_LETTER = re.compile(rb"A(?<= A)(?![\w' ])")


class Sure(IntEnum):
    """How plainly a reply says that a value is a score."""

    POSSIBLE = 0  # a number that counts nothing and points nowhere
    LIKELY = 1  # it has a label, or its sentence is about scoring
    CALLED = 2  # its label says score, or it has a label and a highest value


class Stated(NamedTuple):
    text: str
    sure: Sure
    clear: bool = True  # otherwise `text` lists the candidates


class Score(NamedTuple):
    value: float
    most: float = math.nan  # the 6 of 3/6


def parse_score(cell: str) -> Score | None:
    """A cell such as `3`, `3.5`, `3,5`, `3/6`, `85%` or `Score: 3`."""
    cell = unicodedata.normalize("NFKC", cell)
    found = ALONE.fullmatch(cell) or LABELLED.fullmatch(cell)
    if found and found.groupdict().get("sign") != " ":
        most = float(found["most"] or (100 if found["percent"] else "nan"))
        return Score(float(found["value"].replace(",", ".").replace("−", "-")), most)
    try:
        return Score(number) if math.isfinite(number := float(cell)) else None
    except ValueError:
        return None


@lru_cache(4096)
def words_of(name: str) -> tuple[str, ...]:
    """`overallScore`, `Overall Score` and `overall.score` have the same words."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(4096)
def score_name(label: str) -> str:
    """One name for a label or a dotted path: `Overall Score` and `result.score` are `score`."""
    steps = ["_".join(words_of(step)) for step in label.split(".")]
    return WHOLE_ESSAY.sub("", "_".join([step for step in steps if not WRAPPER.fullmatch(step)] or steps[-1:]))


@lru_cache(4096)
def sounds_like_score(label: str) -> bool:
    return bool(SCORE_WORD.search(name := "_".join(words_of(label)))) and not NOT_A_SCORE.search(name)


def settled(values: Iterable[tuple[str, Stated]]) -> dict[str, Stated]:
    """By name. Of several that differ, none is clear."""
    found: dict[str, Stated] = {}
    for name, stated in values:
        first = found.setdefault(name, stated)
        if first.text != stated.text:
            found[name] = Stated(f"{first.text}; {stated.text}"[:100], max(first.sure, stated.sure), clear=False)
    return found


def scores_in(text: str) -> tuple[str, dict[str, Stated]]:
    """The text without those scores that are no more than "Score: 3", and all that it states."""
    shape = text.encode().translate(SHAPE)
    graded = LONE_LETTER.search(shape) or "★" in text or "⭐" in text
    signs = settled(_grades(text)) if graded else {}
    if b"0" not in shape:
        return text, signs
    labelled: list[tuple[str, Stated]] = []
    rest: list[str] = []
    kept, at = [], 0
    for found in LABELLED.finditer(text) if AFTER_LABEL.search(text.lower()) else ():
        if named := _labelled(found):
            labelled.append(named)
            rest.append(text[at : found.start()])
            kept += [rest[-1], "" if named[0] in (*PLAIN_NAMES, "result") else found[0]]
            at = found.end()
    sentences = _in_sentences("\n".join([*rest, text[at:]]))
    if any(name in (*PLAIN_NAMES, "result") for name, _ in labelled):
        sentences = {}
    elif ALONE.fullmatch(text):
        sentences = {"score": Stated(text, Sure.CALLED)}
    return "".join([*kept, text[at:]]), sentences | signs | settled(labelled)


def _grades(text: str) -> Iterator[tuple[str, Stated]]:
    for sign in SIGN.finditer(text):
        if not sign[0].isascii() or SCORING.search(text[max(0, sign.start() - 40) : sign.start()]):
            yield "grade", Stated(sign[0], Sure.LIKELY)


def _labelled(found: re.Match[str]) -> tuple[str, Stated] | None:
    name, sign = score_name(found["label"]), found["sign"].strip()
    called = name in PLAIN_NAMES or (found["sign"] != " " and (sounds_like_score(name) or bool(found["most"])))
    below = found["sign"] == "\n" and found.string[found.end() : found.end() + 1] in ("", "\n")  # as in a table
    if called or below or sign in (":", "=", "]", "]:"):
        return name, Stated(found["stated"], Sure.CALLED if called else Sure.LIKELY)
    return None


def _in_sentences(text: str) -> dict[str, Stated]:
    """Clear if there is one number besides those that are only supposed, and its sentence is about scoring."""
    numbers = [number for clause in CLAUSE_END.split(text) if DIGIT.search(clause) for number in _numbers(clause)]
    listing = [number.text for number in numbers if number.sure != Sure.CALLED][:2] == ["1", "2"]
    if not numbers or (listing and not SCORING.search(text)):
        return {}
    real = [number for number in numbers if number.clear]
    if len({number.text for number in real}) == 1 and (best := max(real)).sure:
        return {"score": best}
    return {"score": Stated("; ".join(one.text for one in numbers), max(one.sure for one in numbers), clear=False)}


def _numbers(clause: str) -> Iterator[Stated]:
    """Each number that could be a score. It is not `clear` if it is supposed."""
    if alone := ALONE.fullmatch(clause):
        yield Stated(alone["stated"], Sure.CALLED if alone["most"] else Sure.LIKELY)
        return
    scoring, real, plain = SCORING.search(clause), not SUPPOSED.search(clause), SCALE.sub("", clause)
    for found in NUMBER.finditer(plain):
        score, before = parse_score(found["stated"]), plain[max(0, found.start() - 40) : found.start()]
        fits = score and score.value <= (score.most if found["most"] else 100) and not POINTER.search(before)
        if fits and (found["bare"] is not None or (scoring and real)):
            yield Stated(found["stated"], Sure.LIKELY if scoring or found["most"] else Sure.POSSIBLE, real)
