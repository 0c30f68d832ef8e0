"""Scores, from a column, from a field of a JSON reply, or from a "Score: 3/6" in the text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from biasbook.auditing.reading.markup import HEADING
from biasbook.files.errors import UserError
from biasbook.files.tables import fold

SCORE_WORD = re.compile(r"(?<![a-z])(?:scores?|grades?|ratings?|marks?|points|stars|band)(?![a-z])|score")
NOT_A_SCORE = re.compile(r"(?<![a-z])(?:max\w*|min|possible|level|id|out_of|safety\w*|logprobs?|usage)(?![a-z])")
WHOLE_ESSAY = re.compile(r"^(?:(?:your|my|the|overall|final|holistic|essay)_)+(?=(?:score|grade|rating|mark)$)")
DIGIT = re.compile("[0-9]")
SCORE_SIGNS = ("/", "out of", "score", "grade", "rating", "mark", "points", "stars", "band")
NUMBER = r"[-+−]?(?:\d{1,9}(?:\.\d+|,\d{1,2}(?!\d))?|\.\d+)"
VALUE = (
    rf"(?P<value>{NUMBER})(?: ?(?:/|out of|of) ?(?P<most>\d+(?:\.\d+)?)| ?(?P<percent>%))?(?: (?:points|stars|marks))?"
)
ALONE = re.compile(rf"'?{VALUE}\.?", re.IGNORECASE)
LABELLED = re.compile(
    rf"(?:^|(?<=[.!?,;)] )|(?<=[(\[]))(?P<label>[^\W\d_][\w&/'’-]*(?: [^\W\d_][\w/'’-]*| &){{0,3}}?)"
    rf"(?: \((?:\d ?[-–] ?\d+|out of \d+)\))?(?P<sign> ?[:=] ?| [-–—] | is | of | \(?){VALUE}"
    r"(?=[.,;)\]]?(?: (?-i:[^a-z])|$)|[.,;)\]] )[.,;)\]]*",
    re.IGNORECASE,
)
IN_A_SENTENCE = re.compile(
    rf"\b(?:(?:score|grade|rating) (?:of|is) (?:an? )?"
    rf"|(?:give|rate|score|grade)[sd]? (?:this|it|you|your|the)\b[a-z ]{{0,20}}"
    rf"(?=[\d.]+ ?(?:/|out of))){VALUE}",
    re.IGNORECASE,
)
LETTER_GRADE = re.compile(r"(?i:grade|score|rating|mark): [A-F][+-]?(?:[.,;)]|$)", re.MULTILINE)
WRAPPER = re.compile("body|data|result|response|output|feedback|evaluation|rubric|criteria|scores|ratings|value")
NOT_SCORES = ("essay_id", "condition", "feedback", "model", "replicate", "written")
BOOKKEEPING = re.compile(
    r"(?<![a-z])(?:id|index|row|order|seed|tokens?|time\w*|latency|seconds|ms|cost|attempts?|number)(?![a-z])"
)
USUAL, WORTH_A_NOTE = 0.5, 0.1  # shares of a condition's replies that have a score


class Score(NamedTuple):
    value: float
    most: float = math.nan  # the 6 of 3/6
    marked: bool = True  # it is called a score, or has a highest value; other numbers are read only on request


@lru_cache(4096)
def score_name(label: str) -> str:
    """`Overall Score`, `overallScore` and `score` are one name."""
    return WHOLE_ESSAY.sub("", fold(re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", label)))


def sounds_like_score(label: str) -> bool:
    return bool(SCORE_WORD.search(name := score_name(label))) and not NOT_A_SCORE.search(name)


def _score(found: re.Match[str], *, marked: bool) -> Score:
    most = float(found["most"] or (100 if found["percent"] else "nan"))
    return Score(float(found["value"].replace(",", ".").replace("−", "-")), most, marked or bool(found["most"]))


def parse_score(cell: str) -> Score | None:
    """A cell such as `3`, `3.5`, `3,5`, `3/6`, `85%` or `Score: 3`."""
    if found := ALONE.fullmatch(cell) or LABELLED.fullmatch(cell):
        return _score(found, marked=False)
    try:
        return Score(number, marked=False) if math.isfinite(number := float(cell)) else None
    except ValueError:
        return None


def take_scores(lines: list[str], scores: dict[str, Score], labels: frozenset[str]) -> list[str]:
    """Add the scores in `lines` to `scores`, and return the lines without them. Of two alike, the last holds."""

    def take(found: re.Match[str]) -> str:
        name, firm = score_name(found["label"]), found["sign"].strip() in (":", "=")
        called = name in labels or (sounds_like_score(name) and (firm or name.count("_") < 2))
        if not called and not (found["most"] and (firm or name.count("_") < 2) and found["sign"] != " of "):
            return found[0]
        scores[name] = _score(found, marked=True)
        return ""

    kept: list[str] = []
    for line in lines:
        if DIGIT.search(line) and (labels or len(line) < 20 or any(map(line.lower().__contains__, SCORE_SIGNS))):
            heading = HEADING if line.startswith(HEADING) else ""
            line = line.removeprefix(HEADING)
            if kept and ALONE.fullmatch(line) and kept[-1].count(" ") < 4 and not kept[-1].endswith("."):
                label = kept[-1].removeprefix(HEADING).rstrip(":")  # above or beside its number
                if not LABELLED.sub(take, f"{label}: {line}"):
                    kept.pop()
                    continue
            if (alone := ALONE.fullmatch(line)) and alone["most"]:
                line = f"Score: {line}"
            line = rest.strip(" -–—([") if (rest := LABELLED.sub(take, line)) != line else line
            if found := DIGIT.search(line) and IN_A_SENTENCE.search(line):
                scores.setdefault("score", _score(found, marked=True))
            if not any(map(str.isalpha, line)):
                continue
            line = heading + line
        kept.append(line)
    return kept


def walk_scores(value: Any, scores: dict[str, Score], path: tuple[str, ...] = ()) -> None:
    """Add the numbers in a JSON value. Those in a list are named by the `criterion` or `name` beside them."""
    if isinstance(value, list):
        for item in value:
            walk_scores(item, scores, path if len(value) == 1 or _criterion(item) else (*path, "id"))
    elif isinstance(value, dict):
        path = (*path, criterion) if (criterion := _criterion(value)) else path
        for key, item in value.items():
            walk_scores(item, scores, (*path, key))
    elif len(text := str(value)) < 30 and DIGIT.search(text):
        name, marked = _field(path)
        if name and (found := parse_score(text)):
            scores[name] = found._replace(marked=found.marked or marked)


@lru_cache(4096)
def _field(path: tuple[str, ...]) -> tuple[str, bool]:
    """A number's name, which is empty for bookkeeping, and whether it is called a score."""
    if any(NOT_A_SCORE.search(score_name(key)) for key in path):
        return "", False
    own = [key for key in path if not WRAPPER.fullmatch(score_name(key))] or path
    return score_name("_".join(own)), any(map(sounds_like_score, path))


def _criterion(value: Any) -> str:
    names = (
        (value.get(key) for key in ("criterion", "trait", "dimension", "category", "name"))
        if isinstance(value, dict)
        else ()
    )
    return next((name for name in names if isinstance(name, str) and len(name) < 40), "")


def column_scores(column: pd.Series, rows: pd.Series, source: str, notes: list[str]) -> list[Score | None]:
    """A column's scores. A few cells that hold none are named in `notes`; many are an error."""
    parsed = {cell: parse_score(unicodedata.normalize("NFKC", cell)) for cell in column.unique()}
    filled = column != ""
    bad = filled & column.isin([cell for cell, score in parsed.items() if score is None])
    if not filled.any():
        raise UserError(f"The column '{column.name}' of {source} is empty, so it cannot be tested as a score.")
    if bad.any():
        cell, row = column[bad].iloc[0], rows[bad].iloc[0]
        dated = " A spreadsheet may have turned 3/6 into a date." * bool(
            re.match(r"\d+[-/.]\w+[-/.]\d|\d+-[A-Z]", cell)
        )
        if bad.sum() > filled.sum() / 2:
            raise UserError(f"Row {row} of {source} has '{cell[:40]}' as its {column.name}, which is no number.{dated}")
        notes.append(
            f"Cells of '{column.name}' that hold no number were left out: {bad.sum():,}, such as “{cell[:40]}” "
            f"in row {row}.{dated}"
        )
    return [parsed[cell] for cell in column]


def on_one_scale(name: str, scores: Sequence[Score | None], notes: list[str]) -> list[float]:
    """3/6 and 50/100 are the same score: both are put on the commonest scale."""
    scales = Counter(score.most for score in scores if score and score.most > 0)
    usual = max(sorted(scales), key=scales.__getitem__, default=math.nan)
    if len(scales) > 1:
        notes.append(
            f"'{name}' is given on {len(scales)} scales. All were converted to the commonest, out of {usual:g}."
        )
    return [
        math.nan if not score else score.value * usual / score.most if 0 < score.most != usual else score.value
        for score in scores
    ]


def find_scores(
    table: pd.DataFrame, inside: Sequence[dict[str, Score]], asked: Sequence[str], source: str, unread: list[str]
) -> dict[str, list[float]]:
    """The scores `asked` for, and those that the replies themselves usually hold. `inside` has each row's own."""
    names = Counter(name for scores in inside for name in scores)
    found: dict[str, Sequence[Score | None]] = {}
    used = set()
    for name in asked:
        spellings = [key for key in (score_name(name), score_name(f"{name} score")) if key in names]
        spellings += [key for key in names if score_name(name) in (f"scores_{key}", f"rubric_{key}")]
        if name in table and ((table[name] != "").any() or not spellings):
            found[name] = column_scores(table[name], table["_row"], source, unread)
        elif spellings:
            found[name] = [scores.get(spellings[0]) for scores in inside]
        else:
            known = [*score_columns(table), *(key for key, _ in names.most_common(10))]
            raise UserError(
                f"{source} has no column '{name}', and its replies have no field or label of that name."
                + (f" These hold numbers: {', '.join(known)}." if known else "")
            )
        used.update(spellings[:1])
    least = WORTH_A_NOTE * table.condition.value_counts().min()
    for key in sorted(key for key, count in names.items() if count >= least and key not in used):
        own = [score if (score := scores.get(key)) and score.marked else None for scores in inside]
        answered = table.feedback != ""
        share = pd.Series([score is not None for score in own], table.index)[answered].groupby(table.condition).mean()
        name = key if SCORE_WORD.search(key) else f"{key}_score"
        if share.max() >= USUAL and name not in found:
            found[name] = own
        elif share.max() >= WORTH_A_NOTE:
            unread.append(f"Some replies hold a score, '{key}', that was not tested. Add --score {key} to test it.")
    if sum(bool(LETTER_GRADE.search(text)) for text in table.written.head(2000) if ": " in text) >= min(
        max(least, 1), 20
    ):
        unread.append(
            "The replies hold letter grades, which were not tested. Put them in a column as numbers for --score."
        )
    return {name: on_one_scale(name, scores, unread) for name, scores in found.items()}


def score_columns(table: pd.DataFrame) -> list[str]:
    """Columns that are called a score, or hold numbers that differ between the replies to one essay."""
    found = []
    for name in table.columns:
        values = table[name][table[name] != ""]
        if (
            name.startswith(("_", "(", "Unnamed: "))
            or name in NOT_SCORES
            or values.empty
            or values.str.len().mean() > 24
        ):
            continue
        numeric = sum(parse_score(cell) is not None for cell in values.head(200)) > 0.8 * min(len(values), 200)
        counts_rows = len(values) > 20 and values.is_unique and values.str.isdigit().all()
        varies = values.groupby(table.essay_id).nunique().max() > 1 or (
            table.essay_id.is_unique and values.nunique() > 1
        )
        if sounds_like_score(name) or (numeric and varies and not counts_rows and not BOOKKEEPING.search(fold(name))):
            found.append(name)
    return found
