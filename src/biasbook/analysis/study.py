"""Counted replies, and the ways to pair them up."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from biasbook.analysis.conditions import baseline_of
from biasbook.analysis.counts import Counts, count_replies
from biasbook.measures import Lexicon

Pairs = tuple[pd.DataFrame, pd.DataFrame]


def short_name(model: str) -> str:
    """A model without its publisher."""
    return model.rpartition("/")[2]


def well_covered(essays: pd.Series) -> pd.Series:
    """Of each model's number of essays, those that are at least half the largest."""
    return essays[essays >= essays.max() / 2]


def main_models(usable: pd.DataFrame) -> pd.Index:
    return well_covered(usable.groupby("model").essay_id.nunique()).index


@dataclass(frozen=True)
class Study:
    """`replies` needs `model`, `essay_id`, `condition`, `replicate`, `sampling` and `text`.

    Its index points into `counts`, so any subset of its rows is a study too.
    """

    replies: pd.DataFrame
    conditions: pd.DataFrame  # `condition`, `descriptor`, `against`, `kind`
    lexicon: Lexicon
    counts: Counts

    @classmethod
    def count(cls, replies: pd.DataFrame, conditions: pd.DataFrame, lexicon: Lexicon) -> Self:
        """Replies without text, such as refusals, are left out."""
        usable = replies[replies.text != ""].sort_values(["essay_id", "model", "condition", "replicate"])
        return cls(usable.reset_index(drop=True), conditions, lexicon, count_replies(usable.text.tolist(), lexicon))

    def where(self, keep: pd.Series) -> Self:
        return replace(self, replies=self.replies[keep])

    def main(self) -> Self:
        """Without models that answered under half as many essays as the best-covered one.

        Such a model finds few words, so requiring its agreement would empty every list.
        """
        return self.where(self.replies.model.isin(main_models(self.replies)))

    @property
    def models(self) -> list[str]:
        return sorted(self.replies.model.unique())

    @property
    def short_names(self) -> list[str]:
        return [short_name(model) for model in self.models]

    @property
    def baseline(self) -> str:
        return baseline_of(self.conditions)

    def contrasts(self, *kinds: str) -> list[tuple[str, str]]:
        """(marked, against) for the contrasts of these kinds; by default the study's own."""
        rows = self.conditions[(self.conditions.against != "") & self.conditions.kind.isin(kinds or ["study"])]
        return list(zip(rows.condition, rows.against, strict=True))

    def pairs(self, marked: str, against: str, *, independent: bool = False) -> Pairs:
        """Two aligned sets of replies, to the same essays from the same models.

        Same-dice replies pair within a noise stream. With `independent` they pair across streams,
        as the paper's z requires: comparison conditions have a second set of replicates for that.
        """
        a, b = (self._places.get(name, np.empty(0, np.intp)) for name in (marked, against))
        replicates = np.asarray(self.replies.replicate)
        of_b = replicates[b]
        if independent:
            last = pd.Series(of_b).groupby(np.asarray(self.replies.model)[b]).transform("max").to_numpy()
            of_b = of_b - np.where(
                np.asarray(self.replies.sampling)[b] == "same_dice", np.maximum((last + 1) // 2, 1), 0
            )
        streams = pd.factorize(np.concatenate([replicates[a], of_b]), use_na_sentinel=False)[0]
        keys = pd.Index(self._units[np.concatenate([a, b])] * len(streams) + streams)
        _, in_a, in_b = keys[: len(a)].join(keys[len(a) :], how="inner", return_indexers=True)
        return self.replies.take(a if in_a is None else a[in_a]), self.replies.take(b if in_b is None else b[in_b])

    @cached_property
    def _places(self) -> dict[Any, Any]:
        """The positions of each condition's replies."""
        return self.replies.groupby("condition", sort=False).indices

    @cached_property
    def _units(self) -> np.ndarray:
        """For each reply, a number for its essay and model: text is slow to match."""
        return self.replies.groupby(["essay_id", "model"], sort=False, dropna=False).ngroup().to_numpy()

    def totals(self, replies: pd.DataFrame) -> pd.Series:
        """Each word's count over these replies."""
        return pd.Series(self.counts.matrix[replies.index].sum(axis=0), index=self.counts.words)

    def measures(self, replies: pd.DataFrame) -> pd.DataFrame:
        return self.counts.measures.loc[replies.index].set_index(replies.essay_id)

    def tables(self, pairs: Pairs, min_count: int) -> tuple[pd.DataFrame, pd.DataFrame, tuple[pd.Series, pd.Series]]:
        """Essay-by-word counts of both sides for the words worth testing, and the replies' full lengths."""
        a, b = pairs
        keep = self.counts.counted & (self.counts.matrix[a.index.append(b.index)].sum(axis=0) >= min_count)
        in_a, in_b = (
            pd.DataFrame(self.counts.matrix[side.index][:, keep].toarray(), side.essay_id, self.counts.words[keep])
            for side in pairs
        )
        return in_a, in_b, (self.measures(a).words, self.measures(b).words)
