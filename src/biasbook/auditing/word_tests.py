"""The tests of one contrast's words: its wording as a whole, and each word."""

from dataclasses import asdict, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from biasbook.analysis.study import Pairs, Study
from biasbook.stats.corrections import benjamini_hochberg
from biasbook.stats.permutation import residual_test
from biasbook.stats.residuals import Residuals, row_residuals, unpaired_residuals
from biasbook.stats.telling_apart import JUDGE_MIN_COUNT, PERMUTATIONS, residual_separation
from biasbook.stats.weighted_log_odds import log_odds_and_z

WORD_MIN_COUNT = 10
PERMUTATIONS_PER_CONTRAST = 100
REPLIES_PER_OCCURRENCE = 200  # in a large file, rarer words are left out, so that the work grows linearly
MOST_CELLS = 10_000_000  # of one dense essay-by-word table
LARGE, ENOUGH_HITS = 600_000, 100  # past so many cells, a p far above any threshold is estimated only to a tenth
WORD_COLUMNS = ["word", "z", "p", "q", "effect", "low", "high", "marked_rate", "against_rate"]
WORD_COLUMNS += ["marked_count", "against_count"]


class WordTests:
    """Two sets of replies, with each essay's replicates added up: the essay is the unit."""

    def __init__(self, study: Study, sides: Pairs, *, paired: bool) -> None:
        self.study, self.sides, self.paired = study, sides, paired
        self.counts = [_per_essay(study, side) for side in sides]
        self.totals = [counts.sum(axis=0) for counts in self.counts]
        self.lengths = self.counts[0].sum(axis=1), self.counts[1].sum(axis=1)
        rows = self.counts[0].shape[0] + (0 if paired else self.counts[1].shape[0])
        self._words_at_once = max(100, MOST_CELLS // rows)

        # Commonest first. The lexicon's topic words stay in: they belong to the book's own essays.
        both = self.totals[0] + self.totals[1]
        common = (both >= max(JUDGE_MIN_COUNT, sum(map(len, sides)) // REPLIES_PER_OCCURRENCE)).nonzero()[0]
        common = common[~study.counts.words[common].isin(study.lexicon.roles["stop"])]
        self._judged = common[np.argsort(-both[common], kind="stable")]
        self._tested = self._judged[both[self._judged] >= WORD_MIN_COUNT]

    def _residuals(self, columns: NDArray[np.intp]) -> Residuals:
        words, counts = self.study.counts.words[columns], [side[:, columns] for side in self.counts]
        if self.paired:
            return row_residuals(counts, self.lengths, words)
        a, b = (pd.DataFrame(side.astype(float).toarray("F"), columns=words, copy=False) for side in counts)
        return unpaired_residuals(a, b, self.lengths)

    @cached_property
    def _commonest(self) -> Residuals:
        """The words that the judge sees. The first of them are also the first to be tested one by one."""
        return self._residuals(self._judged[: self._words_at_once])

    def wording(self, seed: int, contrasts: int = 1) -> dict[str, float]:
        """The fields of `separation`; none if no word is frequent enough to judge by.

        The more `contrasts` there are, the smaller the p that the permutations must be able to give.
        """
        if not len(self._judged):
            return {}
        permutations = max(PERMUTATIONS, PERMUTATIONS_PER_CONTRAST * contrasts - 1)
        return asdict(residual_separation(self._commonest, seed, permutations))

    def words(self, seed: int) -> pd.DataFrame:
        """WORD_COLUMNS for every word tested, from highest z to lowest. Rates and effects are per 1,000 words."""
        words, step = self._tested, self._words_at_once
        if not len(words):
            return pd.DataFrame(columns=WORD_COLUMNS, dtype=float)
        first = self._commonest
        enough = ENOUGH_HITS if len(words) * len(first.values) > LARGE else np.inf
        first = replace(first, values=first.values[:, : len(words)], rates=first.rates[: len(words)])
        rest = (self._residuals(words[start : start + step]) for start in range(step, len(words), step))
        parts = [residual_test(data, seed, enough) for data in chain([first], rest)]
        tested = pd.concat(parts)
        tested["q"] = benjamini_hochberg(tested.p)
        in_a, in_b = self.totals
        _, z = log_odds_and_z(in_a, in_b, (in_a + in_b).astype(float))
        table = tested.assign(z=z[words], marked_count=in_a[words], against_count=in_b[words]).reset_index()
        table = table.rename(columns={"rate_a": "marked_rate", "rate_b": "against_rate"})
        return table[WORD_COLUMNS].iloc[np.lexsort((words, -z[words]))].reset_index(drop=True)


def _per_essay(study: Study, replies: pd.DataFrame) -> sparse.csr_array:
    essays = pd.factorize(replies.essay_id, sort=True)[0]
    adding = sparse.csr_array((np.ones(len(essays), np.int32), (essays, np.arange(len(essays)))))
    return adding @ study.counts.matrix[replies.index]
