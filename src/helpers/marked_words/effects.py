"""A statement about the feedback, in a form that can be measured again on other replies."""

from dataclasses import dataclass

import pandas as pd

from helpers.marked_words.concentration import concentration
from helpers.marked_words.study import Pairs, Study
from helpers.stats import mean_difference

CONCENTRATION = "concentration"


@dataclass(frozen=True)
class Effect:
    """`claim` holds if `measure` is higher (`sign` 1) or lower (-1) on the marked side, on average over `contrasts`."""

    claim: str
    contrasts: tuple[tuple[str, str], ...]
    measure: str  # a built-in measure, or the CONCENTRATION of `words`
    sign: int = 1
    words: tuple[str, ...] = ()
    paper: float | None = None

    @property
    def unit(self) -> str:
        if self.measure == CONCENTRATION:
            unit = "points of concentration"
        else:
            amount = self.measure if self.measure in ("words", "sentences") else f"sentences per 100 ({self.measure})"
            unit = f"{'more' if self.sign > 0 else 'fewer'} {amount}"
        (marked, against), *others = self.contrasts
        return f"{unit}, mean of {len(self.contrasts)} contrasts" if others else f"{unit}, {marked} against {against}"

    def sides(self, study: Study) -> Pairs:
        a, b = zip(*(study.pairs(*contrast) for contrast in self.contrasts), strict=True)
        return pd.concat(a), pd.concat(b)

    def values(self, study: Study, replies: pd.DataFrame) -> pd.Series:
        """By essay, and negated if the claim is of less."""
        if self.measure == CONCENTRATION:
            return self.sign * concentration(study, replies, self.words).set_axis(replies.essay_id)
        return self.sign * study.measures(replies)[self.measure]

    def size(self, study: Study) -> dict[str, float]:
        """`mean_difference` within essays. An `effect` above 0 agrees with the claim."""
        a, b = self.sides(study)
        return mean_difference(self.values(study, a), self.values(study, b))
