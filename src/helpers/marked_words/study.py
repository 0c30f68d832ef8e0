"""Counted replies, and the ways to pair them up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from helpers.feedback.conditions import baseline_of
from helpers.marked_words.terms import Counts, count_replies
from helpers.measures import Lexicon
from helpers.runs.folder import Results

Pairs = tuple[pd.DataFrame, pd.DataFrame]


def main_models(usable: pd.DataFrame) -> pd.Index:
    essays = usable.groupby("model").essay_id.nunique()
    return essays.index[essays >= essays.max() / 2]


def _aligned(a: pd.DataFrame, b: pd.DataFrame, keys: list[str]) -> bool:
    """Whether each row already stands beside its only partner, which spares a join."""
    return all(np.array_equal(a[key], b[key]) for key in keys) and not a.duplicated(keys).any()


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

    @classmethod
    def of(cls, run: Results, lexicon: str = "") -> Self:
        """The study that a run's `generation` chapter wrote."""
        conditions = run.table("essays/conditions").fillna("")
        return cls.count(run.table("generation/replies"), conditions, Lexicon(lexicon))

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
        """`models` without their publishers."""
        return [model.rpartition("/")[2] for model in self.models]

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
        conditions, keys = np.asarray(self.replies.condition), ["essay_id", "model", "replicate"]
        a, b = (self.replies[conditions == name] for name in (marked, against))
        if not independent and _aligned(a, b, keys):
            return a, b
        keys_a, keys_b = (side[keys].reset_index(names="row") for side in (a, b))
        if independent:
            second = (b.groupby("model").replicate.transform("max") + 1) // 2
            keys_b["replicate"] -= np.where(b.sampling == "same_dice", np.maximum(second, 1), 0)
        matched = keys_a.merge(keys_b, on=keys)
        return a.loc[matched.row_x], b.loc[matched.row_y]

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
