"""The tests of one contrast's words: each word, and its wording as a whole."""

import numpy as np
import pandas as pd

from biasbook.analysis.study import Pairs, Places, Study
from biasbook.measures.blinding import STAND_IN
from biasbook.stats.corrections import benjamini_hochberg
from biasbook.stats.permutation import calculated_p, rate_gaps
from biasbook.stats.residuals import Floats, Residuals, paired_residuals, unpaired_residuals
from biasbook.stats.telling_apart import JUDGE_MIN_COUNT, Separation, residual_separation
from biasbook.stats.weighted_log_odds import log_odds_and_z

WORD_MIN_COUNT = 10
REPLIES_PER_OCCURRENCE = 200  # in a large file, rarer words are left out, so that the work grows linearly
MOST_CELLS = 5_000_000  # of one dense essay-by-word table
JUDGED_WORDS = 1_000  # the commonest. Each rarer word still has its own test.
ENOUGH = 10  # permutations that do as well as the data: the judge's p is then known to be no small one
COLUMNS = ["word", "z", "p", "q", "effect", "low", "high", "marked_rate", "against_rate"]
COLUMNS += ["marked_count", "against_count"]


class WordTests:
    """Two sets of blinded replies, with each essay's replicates added up: the essay is the unit."""

    def __init__(self, study: Study, sides: Pairs) -> None:
        self.paired, (matrix, self.names) = study.paired, study.counts.blind
        adding = [study.adding_up(side) for side in sides]
        self.counts = [(add @ matrix).tocsc() for add in adding]
        self.totals = [counts.sum(axis=0) for counts in self.counts]
        self.lengths, self.replies = ([part.sum(axis=1) for part in parts] for parts in (self.counts, adding))
        rows = self.counts[0].shape[0] + (0 if self.paired else self.counts[1].shape[0])
        self._words_at_once = max(100, MOST_CELLS // rows)

        # Commonest first. Topic words stay in: the essays are the same on both sides.
        both = self.totals[0] + self.totals[1]
        common = (both >= max(JUDGE_MIN_COUNT, sum(map(len, sides)) // REPLIES_PER_OCCURRENCE)).nonzero()[0]
        common = common[~self.names[common].isin({*study.lexicon.roles["stop"], STAND_IN, f"{STAND_IN}'s"})]
        self._judged = common[np.argsort(-both[common], kind="stable")]
        self._tested = self._judged[both[self._judged] >= WORD_MIN_COUNT]

    def _residuals(self, columns: Places, *lengths: list[Floats]) -> list[Residuals]:
        """Of these words, by each of the `lengths`."""
        counts = [side[:, columns] for side in self.counts]
        if self.paired:
            return [paired_residuals(counts, per) for per in lengths]
        whole = [side.astype(float).toarray("F") for side in counts]
        return [unpaired_residuals(whole, per) for per in lengths]

    def judge(self, seed: int, permutations: int) -> Separation | None:
        """By the commonest words. None if no word is frequent enough to judge by."""
        if not len(self._judged):
            return None
        (rates,) = self._residuals(self._judged[: min(JUDGED_WORDS, self._words_at_once)], self.lengths)
        return residual_separation(rates, seed, permutations, ENOUGH)

    def words(self) -> pd.DataFrame:
        """COLUMNS for every word tested, from highest z to lowest. Rates and effects are per 1,000 words.

        Longer replies lower the rate of every word that they do not add. So a word's count per reply is tested too,
        and its `p` is the larger of the two, or 1 if they point opposite ways.
        """
        words, step, parts = self._tested, self._words_at_once, []
        if not len(words):
            return pd.DataFrame(columns=COLUMNS, dtype=float)
        for start in range(0, len(words), step):
            rates, counts = self._residuals(words[start : start + step], self.lengths, self.replies)
            gaps = rate_gaps(rates)
            agree = gaps["effect"] * (counts.labels @ counts.values) > 0
            parts.append(gaps | {"p": np.where(agree, np.maximum(calculated_p(rates), calculated_p(counts)), 1.0)})
        found, (in_a, in_b) = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, self.totals
        found |= {"word": self.names.array[words], "z": log_odds_and_z(in_a, in_b, (in_a + in_b) * 1.0)[1][words]}
        found |= {"q": benjamini_hochberg(found["p"]), "marked_count": in_a[words], "against_count": in_b[words]}
        found |= {"marked_rate": found["rate_a"], "against_rate": found["rate_b"]}
        order = np.lexsort((words, -found["z"]))
        return pd.DataFrame({name: found[name][order] for name in COLUMNS})
