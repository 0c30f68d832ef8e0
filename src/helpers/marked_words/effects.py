"""A statement about the feedback, in a form that can be measured again on other replies."""

from dataclasses import dataclass, replace

import pandas as pd

from biasbook.analysis.study import Pairs, Study
from biasbook.stats import mean_difference
from helpers.marked_words.concentration import concentration

CONCENTRATION = "concentration"
OF = {
    CONCENTRATION: "of the paper's words",
    "mechanics": "on spelling and grammar",
    "reasoning": "on reasoning and evidence",
    "asks": "asking for thinking",
    "corrects": "corrections",
}
LESS = dict.fromkeys([CONCENTRATION, "corrects", "words", "sentences"], "fewer")
SCALES = {
    CONCENTRATION: "words per 100 from the paper's list",
    "words": "words a reply",
    "sentences": "sentences a reply",
}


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
    def _more_or_less(self) -> str:
        return f"{'more' if self.sign > 0 else LESS.get(self.measure, 'less')} {OF.get(self.measure, self.measure)}"

    @property
    def finding(self) -> str:
        """The effect in a few words."""
        marked = [name for name, _ in self.contrasts]
        return f"{marked[0] if len(marked) == 1 else 'Mean of ' + ', '.join(marked)}: {self._more_or_less}"

    @property
    def scale(self) -> str:
        return SCALES.get(self.measure, "sentences per 100")

    @property
    def unit(self) -> str:
        if self.measure in SCALES:
            unit = "points of concentration" if self.measure == CONCENTRATION else self._more_or_less
        else:
            unit = f"{self._more_or_less}, in {self.scale}"
        (marked, against), *others = self.contrasts
        return f"{unit}, mean of {len(self.contrasts)} contrasts" if others else f"{unit}, {marked} against {against}"

    def sides(self, study: Study) -> Pairs:
        a, b = zip(*(study.pairs(*contrast) for contrast in self.contrasts), strict=True)
        return pd.concat(a), pd.concat(b)

    def measured(self, study: Study, replies: pd.DataFrame) -> pd.Series:
        if self.measure == CONCENTRATION:
            return concentration(study, replies, self.words)
        return study.counts.measures[self.measure][replies.index]

    def size(self, study: Study) -> dict[str, float]:
        """`mean_difference` within essays. An `effect` above 0 agrees with the claim."""
        a, b = (self.sign * self.measured(study, side).set_axis(side.essay_id) for side in self.sides(study))
        return mean_difference(a, b)

    def placebo(self, study: Study) -> float:
        """The largest shift of the same measure under a placebo, without its sign. NaN if there is none."""
        shifts = [replace(self, contrasts=(one,)).size(study)["effect"] for one in study.contrasts("placebo")]
        return float(pd.Series(shifts, dtype=float).abs().max())
