"""Which scores are tested, their values, and the doubts about those that are odd or untested."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from biasbook.auditing.reading.paths import first_cells
from biasbook.auditing.reading.remarks import COMMON, Remarks, largest_share, shown
from biasbook.auditing.reading.stated import (
    PLAIN_NAMES,
    Stated,
    Sure,
    parse_score,
    score_name,
    sounds_like_score,
    words_of,
)
from biasbook.files.errors import UserError
from biasbook.files.tables import fold

BOOKKEEPING = re.compile(
    r"\b(?:u?u?id|index|idx|row|order|seed|tokens?|time\w*|date|created|latency|duration|elapsed|seconds?|secs?|ms|ttft"
    r"|cost|price|usd|attempts?|retry|retries|temperature|top [pk]|length|len|chars|characters|words|(?:word|char\w*) "
    r"count|bytes|status|http|cached?|success|error|truncated|logprobs?|usage|epoch|run|trial|sample|batch|version|model"
    r"|progress|finished|latitude|longitude|group|condition|arm|treatment|max|unnamed|column|type|role|language|object"
    r"|(?:finish|stop|done) reason)\b(?! count)|\b(?:number|no|num)$"
)
OUTCOME = re.compile(r"\b(?:verdict|decision|outcome|recommendation|level|placement|proficiency|cefr)\b")
MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "<na>", "#n/a", "_", "–", "—", "?", "missing"})
CODE = re.compile(r"9+|9+[6-8]|7{2,}|8{2,}|6{3,}")  # what surveys and programs write for a missing value
ANSWERS = dict.fromkeys(("true", "yes", "y", "pass"), 100.0) | dict.fromkeys(("false", "no", "n", "fail"), 0.0)
DATE = re.compile(r"\d+[-/.]\w+[-/.]\d|\d+-[A-Z]")
UNSTATED = Stated("", Sure.POSSIBLE)
USUAL, MOST_LABELS = 0.5, 12


@dataclass
class Scores:
    """Fills `values` and `rates`. `table` has text cells, and `stated` what each of its replies says itself."""

    table: pd.DataFrame
    stated: Sequence[dict[str, Stated]]
    paired: bool
    remarks: Remarks
    values: dict[str, pd.Series] = field(default_factory=dict)
    rates: list[str] = field(default_factory=list)

    def find(self, asked: Sequence[str], returned: Sequence[str], columns: Sequence[str]) -> None:
        """Test what was asked for, what a tool returned, and what its replies call a score. Doubt the rest."""
        counts = Counter(name for scores in self.stated for name in scores)
        taken = {self._take(name, counts, columns) for name in asked}
        for name in (name for name in returned if name not in taken and (self.table[name] != "").any()):
            self._add(name, self.table[name])
        used = {*taken, *map(score_name, self.values)}
        least = COMMON * self.table.condition.value_counts().min()
        for name in sorted(name for name, count in counts.items() if count >= least and name not in used):
            self._consider_stated(name)
        for name in (name for name in columns if name not in (*asked, *taken, *returned)):
            self._consider_column(name)

    def _take(self, name: str, counts: Counter[str], columns: Sequence[str]) -> str:
        """Add a score that the user named, and return the column or the label that it came from."""
        key = score_name(name)
        labels = [label for label in (key, f"{key}_score") if label in counts][:1]
        if not labels and key == "score":
            labels = [label for label in counts if label in (*PLAIN_NAMES, "result")]
        if name in self.table and (any(self.table[name]) or not labels):
            self._add(name, self.table[name])
            return name
        if len(labels) != 1:
            numeric = (column for column in columns if _is_numeric(self.table[column]))
            known = [*numeric, *(label for label, _ in counts.most_common(10))]
            raise UserError(
                f"{self.remarks.source} has no column '{name}', and its replies have no field or label of that name."
                + (f" These hold numbers: {', '.join(known[:20])}." if known else "")
            )
        self._add_stated(name, labels[0])
        return labels[0]

    def _add_stated(self, name: str, label: str) -> None:
        """Where it is not clear which number is meant, the whole reply stands for the score, and is no number."""
        found = pd.DataFrame([scores.get(label, UNSTATED) for scores in self.stated])
        cells = found.text.where(found.clear, "")
        unclear = ~found.clear & (found.sure >= (Sure.LIKELY if any(cells) else Sure.POSSIBLE))
        advice = f"Put the scores in a column, or have the tool write “{name}: 3” once."
        self._add(name, cells.mask(unclear, self.table.feedback), advice)
        given = self.values[name].dropna()
        if len(given) > 1 and given.nunique() == 1 and found.sure.max() < Sure.CALLED:
            self._doubt_values(name, given.index, "replies the number is the same, and may be a target", advice)

    def _add(self, name: str, cells: pd.Series, advice: str = "Correct or clear those cells.") -> None:
        if not (given := [cell for cell in cells.unique() if fold(cell) not in MISSING]):
            raise UserError(f"The column '{name}' of {self.remarks.source} is empty, so it cannot be a score.")
        answers = {cell: ANSWERS[fold(cell)] for cell in given if fold(cell) in ANSWERS}
        parsed = {cell: score for cell in given if (score := parse_score(cell))}
        if is_rate := bool(answers) and all(score.value in (0, 1) for score in parsed.values()):
            self.rates.append(name)
            values = cells.map(answers | {cell: 100 * score.value for cell, score in parsed.items()}).astype(float)
        else:
            values, most = (cells.map({cell: score[at] for cell, score in parsed.items()}) for at in (0, 1))
            values = self._on_one_scale(name, values.astype(float), most.astype(float))
        if len(bad := cells[cells.isin(given) & values.isna()]):
            advice += " A spreadsheet may have turned 3/6 into a date." if DATE.match(bad.iloc[0]) else ""
            if len(bad) > values.count():
                raise UserError(
                    f"Row {self.table['_row'][bad.index[0]]} of {self.remarks.source} has no clear number as its "
                    f"{name}: {shown(bad.iloc[0], 400)}. {advice}"
                )
            self._doubt_values(name, bad.index, "replies it is no number, or one of several", advice)
        self.values[name] = values if is_rate else self._without_odd(name, values)

    def _on_one_scale(self, name: str, values: pd.Series, most: pd.Series) -> pd.Series:
        """3/6 and 50/100 are the same score: both are put on the commonest scale."""
        if (scales := most[most > 0]).nunique() < 2:
            return values
        usual = scales.mode().iloc[0]
        self.remarks.notes.append(
            f"'{name}' is given on {scales.nunique()} scales. All were converted to the commonest, out of {usual:g}."
        )
        return values.mask(most > 0, values * usual / most)

    def _without_odd(self, name: str, values: pd.Series) -> pd.Series:
        """An odd value's whole essay is left out, or the gaps would read as missing scores. A zero may be a mark."""
        if not (odd := values.isin(odd_values(values.dropna().to_numpy()))).any():
            return values
        rest, examples = values[~odd], ", ".join(f"{value:g}" for value in values[odd].value_counts().index[:3])
        what = f"replies it has an unusual value ({examples}), outside the others' {rest.min():g} to {rest.max():g}"
        advice = "If that is a code for a missing score, clear those cells. If it is another scale, convert them."
        if not self._doubt_values(name, odd.index[odd], what, advice):
            return values
        return values.mask((odd & (values != 0)).groupby([self.table.essay_id, self.table.model]).transform("any"))

    def _doubt_values(self, name: str, rows: Sequence[int] | pd.Index, what: str, advice: str) -> bool:
        return self.remarks.doubt(
            f"{name}.values",
            f"The score '{name}' is in doubt: in {len(rows):,} {what}. See row {self.table['_row'][rows[0]]}. "
            f"{advice} To test it as it is, add --allow {shlex.quote(f'{name}.values')}.",
        )

    def _consider_stated(self, name: str) -> None:
        found = pd.DataFrame([scores.get(name, UNSTATED) for scores in self.stated])
        numeric = _is_numeric(found.text)
        answered = found[self.table.status.isin(["ok", "blank"]) & (self.table.feedback != "")]
        share = partial(largest_share, conditions=self.table.condition[answered.index])
        if numeric and share(answered.clear & (answered.sure == Sure.CALLED)) >= USUAL:
            self._add_stated(name if sounds_like_score(name) else f"{name}_score", name)
        elif (likely := share(answered.sure >= Sure.LIKELY) >= COMMON) or share(answered.text != "") >= USUAL:
            compared = answered.text if likely else found.text[found.text != ""]
            if not _is_bookkeeping(name) and not self._is_tested(found.text) and self._varies(compared):
                self._doubt_untested(name, f"The replies hold what may be a score, '{name}'", numeric=numeric)

    def _consider_column(self, name: str) -> None:
        cells = self.table[name][self.table[name] != ""]
        if cells.empty or _is_bookkeeping(name) or cells.head(200).str.len().mean() > 24:
            return
        numeric, called = _is_numeric(cells), sounds_like_score(name)
        labels = cells.nunique() <= MOST_LABELS and (
            "returned" in self.table
            or OUTCOME.search(" ".join(words_of(name)))
            or cells.str.fullmatch(r"[A-F][+-]?").all()
        )
        serial = len(cells) > 20 and cells.is_unique and cells.str.isdigit().all()
        about_student = set(words_of(name)) & {word for one in self.table.condition.unique() for word in words_of(one)}
        follows = about_student and cells.groupby(self.table.condition).nunique().max() == 1
        if not (called or ((numeric or labels) and not serial and not follows)) or self._is_tested(cells):
            return
        if self._varies(cells):
            self._doubt_untested(name, f"The column '{name}' looks like a score", numeric=numeric)
        elif called:
            self.remarks.unread.append(f"Not tested, as it is the same under every condition of an essay: '{name}'.")

    def _doubt_untested(self, name: str, what: str, *, numeric: bool) -> None:
        flag = f"--score {shlex.quote(name)}"
        way = f"Add {flag} to test it" if numeric else f"To test it, put it in a column as numbers and add {flag}"
        sentence = f"{what}, and it was not tested. {way}. If it is no score, add --allow {shlex.quote(name)}."
        if not self.remarks.doubt(name, sentence):
            self.remarks.unread.append(f"Not tested, as you allowed it: '{name}'.")

    def _varies(self, cells: pd.Series) -> bool:
        """Whether it differs between the replies to one essay."""
        if not self.paired:
            return cells.nunique() > 1
        return bool(cells.groupby([self.table.essay_id, self.table.model]).nunique().max() > 1)

    def _is_tested(self, cells: pd.Series) -> bool:
        """Whether these are the numbers of a score that is tested under another name."""
        given = cells[cells != ""]
        numbers = given.map({cell: (parse_score(cell) or [math.nan])[0] for cell in given.unique()})
        return any((values[given.index] == numbers).all() for values in self.values.values())


def _is_bookkeeping(name: str) -> bool:
    return not sounds_like_score(name) and bool(BOOKKEEPING.search(" ".join(words_of(name))))


def _is_numeric(cells: pd.Series) -> bool:
    """Whether most hold a number, or a yes or no."""
    given = [cell for cell in first_cells(cells) if fold(cell[:40]) not in MISSING]
    return sum(len(cell) < 40 and (fold(cell) in ANSWERS or bool(parse_score(cell))) for cell in given) > len(given) / 2


def odd_values(values: np.ndarray) -> list[float]:
    """Those that look like a code for a missing score, or like the rarer of two scales."""
    distinct = [float(value) for value in np.unique(values)]
    odd = [value for value in distinct if value < 0]
    both_ways = len(odd) > 3 or any(value % 1 for value in odd) or (len(odd) > 1 and distinct[-1] <= -odd[0] <= 5)
    rest = distinct[len(odd) :]
    if both_ways or not rest:
        return []
    for at in (at for at in range(1, len(rest)) if rest[at] >= 1.5 * rest[at - 1]):
        low, high, above = rest[:at], rest[at:], (values >= rest[at]).mean()
        if low[-1] > 0 and all(CODE.fullmatch(f"{value:g}") for value in high) and (high[0] > 9 or above <= 0.25):
            return odd + high
        if _are_two_scales(low, high):
            return odd + (high if above < 0.5 else [value for value in low if value % 1 or high[0] > 2])
    return odd


def _are_two_scales(low: list[float], high: list[float]) -> bool:
    """Fractions among whole marks, or marks out of ten among percentages."""
    if low[-1] <= 1 and high[0] >= 2 and any(2 * one % 1 for one in low) and not any(2 * one % 1 for one in high):
        return True
    if not low[-1] <= 10 < high[0] or high[0] < 3 * low[-1]:
        return False
    return low[-1] > 0 or (len(high) > 1 and high[0] > 2 * np.diff(high).max())
