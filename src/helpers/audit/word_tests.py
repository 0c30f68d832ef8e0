"""The tests of one contrast's words: its wording as a whole, and each word."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import sparse, stats

from helpers.marked_words.study import Pairs, Study
from helpers.stats import paired_test, separation, unpaired_test
from helpers.stats.telling_apart import JUDGE_MIN_COUNT, PERMUTATIONS
from helpers.stats.weighted_log_odds import log_odds_and_z

WORD_MIN_COUNT = 10
PERMUTATIONS_PER_CONTRAST = 100
REPLIES_PER_OCCURRENCE = 200  # in a large file, rarer words are left out, so that the work grows linearly
MOST_CELLS = 10_000_000  # of one dense essay-by-word table
WORD_COLUMNS = ["word", "z", "p", "q", "effect", "low", "high", "marked_rate", "against_rate"]
WORD_COLUMNS += ["marked_count", "against_count"]


class WordTests:
    """Two sets of replies, with each essay's replicates added up: the essay is the unit."""

    def __init__(self, study: Study, sides: Pairs, *, paired: bool) -> None:
        self.study, self.sides, self.paired = study, sides, paired
        self.counts = [_per_essay(study, side) for side in sides]
        self.totals = [pd.Series(counts.sum(axis=0), index=study.counts.words) for counts in self.counts]
        self.lengths = self.counts[0].sum(axis=1), self.counts[1].sum(axis=1)
        rows = self.counts[0].shape[0] + (0 if paired else self.counts[1].shape[0])
        self._words_at_once = max(100, MOST_CELLS // rows)

    def _frequent(self, min_count: int) -> pd.Index:
        """Commonest first. The lexicon's topic words stay in: they belong to the book's own essays."""
        both = self.totals[0] + self.totals[1]
        floor = max(min_count, sum(map(len, self.sides)) // REPLIES_PER_OCCURRENCE)
        keep = (both >= floor) & ~both.index.isin(self.study.lexicon.roles["stop"])
        return both[keep].sort_values(ascending=False, kind="stable").index

    def _tables(self, words: pd.Index) -> list[pd.DataFrame]:
        columns = self.study.counts.words.get_indexer(words)
        return [pd.DataFrame(counts[:, columns].toarray(), columns=words) for counts in self.counts]

    def wording(self, seed: int, contrasts: int = 1) -> dict[str, float]:
        """The fields of `separation`; none if no word is frequent enough to judge by.

        The more `contrasts` there are, the smaller the p that the permutations must be able to give.
        """
        words = self._frequent(JUDGE_MIN_COUNT)[: self._words_at_once]
        if words.empty:
            return {}
        a, b = self._tables(words)
        permutations = max(PERMUTATIONS, PERMUTATIONS_PER_CONTRAST * contrasts - 1)
        return asdict(separation(a, b, seed, lengths=self.lengths, paired=self.paired, permutations=permutations))

    def words(self, seed: int) -> pd.DataFrame:
        """WORD_COLUMNS for every word tested, from highest z to lowest. Rates and effects are per 1,000 words."""
        words, test, parts = self._frequent(WORD_MIN_COUNT), paired_test if self.paired else unpaired_test, []
        if words.empty:
            return pd.DataFrame(columns=WORD_COLUMNS, dtype=float)
        for start in range(0, len(words), self._words_at_once):
            a, b = self._tables(words[start : start + self._words_at_once])
            parts.append(test(a, b, seed, lengths=self.lengths))
        tested = pd.concat(parts)
        tested["q"] = stats.false_discovery_control(tested.p)
        in_a, in_b = (total.to_numpy() for total in self.totals)
        at, (_, z) = self.study.counts.words.get_indexer(words), log_odds_and_z(in_a, in_b, (in_a + in_b).astype(float))
        table = tested.assign(z=z[at], marked_count=in_a[at], against_count=in_b[at]).reset_index()
        table = table.rename(columns={"rate_a": "marked_rate", "rate_b": "against_rate"})
        return table[WORD_COLUMNS].iloc[np.lexsort((at, -z[at]))].reset_index(drop=True)


def _per_essay(study: Study, replies: pd.DataFrame) -> sparse.csr_array:
    essays = pd.factorize(replies.essay_id, sort=True)[0]
    adding = sparse.csr_array((np.ones(len(essays), np.int32), (essays, np.arange(len(essays)))))
    return adding @ study.counts.matrix[replies.index]
