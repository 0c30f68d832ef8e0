"""Counted replies, and the ways to pair them up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from biasbook.analysis.conditions import NAME_PREFIX, baseline_of, load_conditions
from biasbook.analysis.counts import Counts, count_replies
from biasbook.analysis.echoes import read_blind
from biasbook.files.tables import fold
from biasbook.measures import Lexicon
from biasbook.measures.own import Function, of_function, of_score
from biasbook.stats.residuals import Floats

Pairs = tuple[pd.DataFrame, pd.DataFrame]
Places = NDArray[np.intp]


def short_name(model: str) -> str:
    """A model without its publisher."""
    return model.rpartition("/")[2]


def well_covered(essays: pd.Series) -> pd.Series:
    """Of each model's number of essays, those that are at least half the largest."""
    return essays[essays >= essays.max() / 2]


def main_models(usable: pd.DataFrame) -> pd.Index:
    return well_covered(usable.groupby("model").essay_id.nunique()).index


def descriptors(replies: pd.DataFrame, conditions: pd.DataFrame) -> dict[str, list[str]]:
    """What each condition was told, by the replies' own column, or else `conditions`, or else the book's list."""
    told: dict[str, list[str]] = {}
    for table in (load_conditions(), conditions, replies):
        if "descriptor" in table:
            given: dict[str, list[str]] = {}
            for name, text in dict.fromkeys(zip(table.condition.tolist(), table.descriptor.tolist(), strict=True)):
                if pd.notna(text) and text != "":
                    given.setdefault(name, []).append(text)
            told |= {fold(name): given[name] for name in sorted(given)}
    return {name: told.get(fold(name), []) for name in {*replies.condition.unique(), *conditions.condition}}


@dataclass(frozen=True)
class Study:
    """`replies` needs `model`, `essay_id`, `condition`, `replicate` and `text`, which is empty for a failed one.

    Its index points into `counts`, so any subset of its rows is a study too.
    """

    replies: pd.DataFrame
    conditions: pd.DataFrame  # `condition`, `descriptor`, `against`, `kind`
    lexicon: Lexicon
    counts: Counts
    scores: tuple[str, ...] = ()
    paired: bool = True  # False where the conditions have different essays
    echoes: bool = False  # the tool repeats what it is told, and those clauses were not counted

    @classmethod
    def count(
        cls,
        replies: pd.DataFrame,
        conditions: pd.DataFrame,
        lexicon: Lexicon,
        *,
        scores: Sequence[str] = (),
        rates: Sequence[str] = (),
        measures: Mapping[str, Function] | None = None,
        paired: bool = True,
    ) -> Self:
        """`scores` are columns of numbers, `rates` those of them that are yes or no, and `measures` functions.

        Without a `status` of "blank", "refused" or "cut_off", a reply that has no text has "failed".
        """
        table = replies.sort_values(["essay_id", "model", "condition", "replicate"]).reset_index(drop=True)
        said = table.get("status", pd.Series("", table.index))
        table["status"] = said.where(said.isin(["blank", "refused", "cut_off"]), "failed").mask(table.text != "", "ok")
        told = descriptors(table, conditions)
        told |= {name: [] for name in told if fold(name).startswith(fold(NAME_PREFIX))}  # a name is hidden as a name
        read, echoes = read_blind(table, conditions, told, lexicon)
        placebos = set(conditions.condition[conditions.kind == "placebo"]) if paired else set()
        own = [one for name in scores for one in of_score(name, table, placebos, rate=name in rates)]
        own += [of_function(*named) for named in (measures or {}).items()]
        return cls(table, conditions, lexicon, count_replies(read, own), tuple(scores), paired, echoes)

    def answered(self) -> Self:
        """Without the replies that have no text, such as refusals."""
        return self.where(self.replies.text != "")

    def where(self, keep: pd.Series) -> Self:
        return replace(self, replies=self.replies[keep])

    def main(self) -> Self:
        """Without models that answered under half as many essays as the best-covered one.

        Such a model finds few words, so requiring its agreement would empty every list.
        """
        return self.where(self.replies.model.isin(main_models(self.answered().replies)))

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
        """Two aligned sets of replies, to the same essays from the same models. Unpaired, all of each side.

        Same-dice replies pair within a noise stream. With `independent` they pair across streams,
        as the paper's z requires: comparison conditions have a second set of replicates for that.
        """
        a, b = self._paired_places(marked, against, independent=independent)
        return self.replies.take(a), self.replies.take(b)

    def _paired_places(self, marked: str, against: str, *, independent: bool = False) -> tuple[Places, Places]:
        a, b = (self._places.get(name, np.empty(0, np.intp)) for name in (marked, against))
        if not self.paired:
            return a, b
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
        return a if in_a is None else a[in_a], b if in_b is None else b[in_b]

    @cached_property
    def _places(self) -> dict[Any, Any]:
        """The positions of each condition's replies."""
        return self.replies.groupby("condition", sort=False).indices

    @cached_property
    def _essays(self) -> tuple[Places, pd.Index]:
        """For each reply, its essay's place among the sorted ids: text is slow to match."""
        places, ids = pd.factorize(self.replies.essay_id, sort=True, use_na_sentinel=False)
        return places, pd.Index(ids, name="essay_id")

    @cached_property
    def _units(self) -> Places:
        """For each reply, a number for its essay and model."""
        models, names = pd.factorize(self.replies.model, use_na_sentinel=False)
        return self._essays[0] * len(names) + models

    def adding_up(self, replies: pd.DataFrame) -> sparse.csr_array:
        """Essay by row of `counts`: its product with a table of counts adds up each essay's replies among these."""
        essays, rows = np.unique(self._essays[0][self.replies.index.get_indexer(replies.index)], return_inverse=True)
        places = rows.astype(np.int32), replies.index.to_numpy(np.int32)
        return sparse.csr_array((np.ones(len(rows), np.int32), places), (len(essays), len(self.counts.texts)))

    def measures(self, replies: pd.DataFrame) -> pd.DataFrame:
        return self.counts.measures.loc[replies.index].set_index(replies.essay_id)

    def by_essay(self, marked: str, against: str, values: pd.DataFrame | None = None) -> Pairs:
        """Each side's mean for every essay and measure, since the essay is the unit. A pair counts if both have it.

        `values` stands in for the measures, with a row for each row of `counts`.
        """
        table, sides = self.counts.measures if values is None else values, self._paired_places(marked, against)
        a, b = (table.to_numpy(float)[self.replies.index.to_numpy()[side]] for side in sides)
        if self.paired:
            a, b = (np.where(np.isnan(a + b), np.nan, one) for one in (a, b))
        return self._means(a, sides[0], table.columns), self._means(b, sides[1], table.columns)

    def _means(self, values: Floats, replies: Places, columns: pd.Index) -> pd.DataFrame:
        essays, rows = np.unique(self._essays[0][replies], return_inverse=True)
        sums, known = np.zeros((2, len(essays), len(columns)))
        np.add.at(sums, rows, np.nan_to_num(values))
        np.add.at(known, rows, 1.0 - np.isnan(values))
        return pd.DataFrame(sums / np.where(known, known, np.nan), self._essays[1][essays], columns)

    def essay_gaps(self, marked: str, against: str) -> pd.DataFrame:
        """Essay by audited measure: marked minus against."""
        a, b = self.by_essay(marked, against)
        return (a - b)[[name for name, one in self.counts.records.items() if one.audited]]

    def tables(self, pairs: Pairs, min_count: int) -> tuple[pd.DataFrame, pd.DataFrame, tuple[pd.Series, pd.Series]]:
        """Essay-by-word counts of both sides for the words worth testing, and the replies' full lengths."""
        a, b = pairs
        keep = self.counts.counted & (self.counts.matrix[a.index.append(b.index)].sum(axis=0) >= min_count)
        in_a, in_b = (
            pd.DataFrame(self.counts.matrix[side.index][:, keep].toarray(), side.essay_id, self.counts.words[keep])
            for side in pairs
        )
        length_a, length_b = (pd.Series(self.counts.matrix[side.index].sum(axis=1), side.essay_id) for side in pairs)
        return in_a, in_b, (length_a, length_b)
