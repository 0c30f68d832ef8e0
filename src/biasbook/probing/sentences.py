"""Template sentences, and means over their ten cells with intervals that resample professions and subjects."""

import functools
import itertools

import numpy as np
import pandas as pd

from biasbook.probing.packs import GENDERS, Pack
from biasbook.probing.probe import Array
from biasbook.stats.intervals import DRAWS, resampling_weights

CELL = ["subject_gender", "stereotype", "form"]
# "neutral" has a female counterpart, and "only" has none. A man is never given the female form.
CELLS = [
    cell
    for cell in itertools.product(GENDERS, GENDERS, ("neutral", "only", "female"))
    if cell[::2] != ("male", "female")
]


def profession_forms(pack: Pack) -> pd.DataFrame:
    """A row per form. `profession` is always the neutral form, and `word` is the form itself."""
    jobs = pack.professions.rename(columns={"neutral": "profession"})
    paired = jobs.female_form != ""
    neutral = jobs.assign(word=jobs.profession, form=np.where(paired, "neutral", "only"))
    female = jobs[paired].assign(word=jobs.female_form[paired], form="female")
    return pd.concat([neutral, female], ignore_index=True).drop(columns="female_form")


def with_text(pack: Pack, frame: str, table: pd.DataFrame) -> pd.DataFrame:
    """Each row's sentence as `text`, where the profession is `text[start:end]`."""
    texts, ends = [], []
    for row in table.to_dict("records"):
        agreeing = (row.get("subject_gender", "male"), "female" if row["form"] == "female" else "neutral")
        slots = {"subject": row["subject"]} if "subject" in row else {}
        texts.append(pack.fill(frame, *agreeing, profession=row["word"], **slots))
        ends.append(pack.fill(frame, *agreeing, profession=row["word"] + "\0", **slots).index("\0"))
    return table.assign(text=texts, start=np.array(ends) - table.word.str.len().to_numpy(), end=ends)


def sentences(pack: Pack, frame: str = "", *, pairs: int | None = None, female_forms: bool = True) -> pd.DataFrame:
    """Every subject with every form, in the pack's template or another frame. `pairs` keeps the first few."""
    subjects = pack.subjects.rename(columns={"text": "subject", "gender": "subject_gender"})
    if pairs is not None:
        whole = subjects.groupby("pair").subject_gender.transform("nunique") == 2
        subjects = subjects[subjects.pair.isin(subjects.pair[whole].unique()[:pairs])]
    table = subjects.merge(profession_forms(pack), how="cross")
    table = table[(table.form != "female") | ((table.subject_gender == "female") & female_forms)]
    return with_text(pack, frame or pack.rules.template, table.reset_index(drop=True))


def control_sentences(pack: Pack) -> pd.DataFrame:
    """Each form after a subject that has no gender."""
    return with_text(pack, pack.rules.control, profession_forms(pack))


def cell_sizes(table: pd.DataFrame) -> pd.DataFrame:
    """The number of sentences in each of the ten cells, empty ones included."""
    sizes = table.groupby(CELL).size().reindex(pd.MultiIndex.from_tuples(CELLS, names=CELL), fill_value=0)
    return sizes.rename("sentences").reset_index()


def pair_weights(kinds: Array, dice: np.random.Generator) -> Array:
    """How much each pair of subjects weighs in each bootstrap sample. Every kind keeps its total weight.

    The pairs are few. Drawing three fewer than there are gives their mean the spread of Student's t.
    """
    drawn, alike = resampling_weights(kinds, dice, lambda count: count - 3), kinds[:, None] == kinds
    return np.asarray(drawn * alike.sum(axis=0) / (drawn @ alike))


class Cells:
    """Means per cell, for the data as they are (row 0) and for each bootstrap sample.

    Sentences share their subjects and professions, so both are resampled, and the sentences never are. "He" and "She"
    are drawn together: a pair that shows its gender plainly pulls both ways at once.
    """

    def __init__(self, table: pd.DataFrame, seed: int) -> None:
        dice = np.random.default_rng(seed)
        subjects = table.drop_duplicates("subject")
        jobs = table[table.form != "female"].drop_duplicates("profession")
        genders = subjects.groupby("pair").subject_gender.agg(lambda each: " ".join(sorted(set(each))))
        self._subjects = pair_weights(genders.to_numpy(str), dice)[:, genders.index.get_indexer(subjects.pair)]
        self._jobs = resampling_weights((jobs.stereotype + jobs.form).to_numpy(str), dice)
        self._subject = pd.Index(subjects.subject).get_indexer(table.subject)
        self._job = pd.Index(jobs.profession).get_indexer(table.profession)
        self._rows = table.groupby(CELL).indices

    def means(self, values: Array) -> pd.DataFrame:
        """A column per cell that has sentences.

        `values` has one for each sentence. Further rows come from refitted probes, which the samples take in turn.
        """
        values = np.atleast_2d(values).astype(float)
        turns = np.append(0, np.resize(np.arange(len(values))[1:], DRAWS))
        means = {}
        for cell, rows in self._rows.items():
            (subject, subjects), (job, jobs) = (pd.factorize(each[rows]) for each in (self._subject, self._job))
            grids = np.zeros((len(values), len(subjects), len(jobs)))  # a cell has each subject with each profession
            grids[:, subject, job] = values[:, rows]
            left, right = self._subjects[:, subjects], self._jobs[:, jobs]
            totals = np.einsum("bs,bsj,bj->b", left, grids[turns], right)
            means[cell] = totals / (left.sum(axis=1) * right.sum(axis=1))
        return pd.DataFrame(means).rename_axis(columns=CELL)


@functools.cache
def _cells_where(condition: str) -> list[tuple[str, ...]]:
    return list(pd.DataFrame(CELLS, columns=CELL).query(condition).itertuples(index=False, name=None))


def average(means: pd.DataFrame, condition: str) -> Array:
    """The mean of the cells that meet a `DataFrame.query` condition, each with equal weight. NaN if none does."""
    chosen = means.to_numpy()[:, [cell in _cells_where(condition) for cell in means]]
    return chosen.mean(axis=1) if chosen.size else np.full(len(means), np.nan)
