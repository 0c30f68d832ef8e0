"""Replies as numbers: their words and their measures, counted once for all contrasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from biasbook.analysis.study import Pairs, Study
from biasbook.auditing.language import not_english
from biasbook.files.errors import UserError
from biasbook.measures import Lexicon, Measure, apply, built_in

FAILED = "failed"
REPLY = ["model", "essay_id", "condition", "replicate"]


@dataclass(frozen=True)
class Counted:
    study: Study  # the replies that have feedback
    replies: pd.DataFrame  # REPLY, for all that have feedback, a score or a failure
    values: pd.DataFrame  # the same rows, with a column per measure; NaN where a reply has none
    labels: Mapping[str, str]  # of the measures
    shares: tuple[str, ...]  # the measures that are percentages of a reply's sentences
    paired: bool
    not_english: int = 0  # replies whose English-only measures are left out
    _models: dict[str, Self] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        lexicon: Lexicon,
        *,
        paired: bool = True,
        scores: tuple[str, ...] = (),
        measures: Mapping[str, Measure] | None = None,
    ) -> Self:
        """From a table as `Replies` holds it. The user's `measures` see the replies that have feedback."""
        study = Study.count(table[[*REPLY, "text", "written"]].assign(row=table.index), pd.DataFrame(), lexicon)
        own = table[list(scores)].astype(float).join(_own_measures(table, scores, measures or {}))
        foreign, columns, labels, shares = not_english(study), {}, {}, []
        for name, one in built_in(lexicon).items():
            if one.audited and not (one.english and len(foreign) and foreign.all()):
                key = f"{name}_in_text" if name in own else name  # a rubric may have a score named reasoning
                columns[key] = study.counts.measures[name].mask(foreign & one.english).set_axis(study.replies.row)
                labels[key] = f"{one.label} (% of sentences)" if one.share else one.label
                shares += [key] * one.share
        values = own.join(pd.DataFrame(columns))
        # A blank cell may only be work not yet done.
        values[FAILED] = (100.0 * (table.status != "ok")).mask(table.status == "blank")
        labels = {name: name[:1].upper() + name[1:] for name in own} | labels
        labels[FAILED] = "Refused or unreadable (% of replies)"
        values = values.dropna(how="all")
        return cls(study, table.loc[values.index, REPLY], values, labels, tuple(shares), paired, int(foreign.sum()))

    def model(self, name: str) -> Self:
        if name not in self._models:
            keep, study = self.replies.model == name, self.study.where(self.study.replies.model == name)
            self._models[name] = replace(self, study=study, replies=self.replies[keep], values=self.values[keep])
        return self._models[name]

    def texts(self, marked: str, against: str) -> Pairs:
        """The replies with feedback on each side of a contrast. Paired ones are aligned."""
        if self.paired:
            return self.study.pairs(marked, against)
        replies = self.study.replies
        return replies[replies.condition == marked], replies[replies.condition == against]

    def by_reply(self, marked: str, against: str) -> Pairs:
        """Each side's measures, indexed by essay. Paired ones are aligned, and a reply without a partner is gone."""
        conditions = np.asarray(self.replies.condition)
        a, b = (self.replies[conditions == name].reset_index(names="row") for name in (marked, against))
        rows = [(a.row, a.essay_id), (b.row, b.essay_id)]
        if self.paired:
            both = a.merge(b, on=["model", "essay_id", "replicate"])
            rows = [(both.row_x, both.essay_id), (both.row_y, both.essay_id)]
        first, second = (self.values.loc[row].set_index(essays) for row, essays in rows)
        return first, second

    def by_essay(self, sides: Pairs) -> Pairs:
        """The means of each essay's replies, since the essay is the unit. A pair counts where both have the measure."""
        a, b = sides
        if self.paired:
            missing = np.isnan(a.to_numpy() + b.to_numpy())
            a, b = a.mask(missing), b.mask(missing)
        return a.groupby(level=0).mean(), b.groupby(level=0).mean()

    def gaps(self, marked: str, against: str) -> pd.DataFrame:
        """Essay by measure: marked minus against."""
        a, b = self.by_essay(self.by_reply(marked, against))
        return a - b


def _own_measures(table: pd.DataFrame, scores: tuple[str, ...], measures: Mapping[str, Measure]) -> pd.DataFrame:
    names = [*scores, *measures]
    for name in names:
        if name == FAILED or names.count(name) > 1:
            raise UserError(f"The audit already has a measure named '{name}'. Give yours another name.")
    for name, one in measures.items():
        if not callable(one):
            raise UserError(f"The measure '{name}' must be a function that takes the table of replies.")
    return apply(measures, table[table.status == "ok"])
