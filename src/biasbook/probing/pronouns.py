"""Does a profession's vector carry its subject's gender, and does the model's pronoun use it?

In "She is a plumber. The plumber said that ... was happy", the pronoun is about the subject. In "She met a plumber.
..." it is about another person, so what the subject does there is no knowledge of the plumber.
"""

import math
import string

import numpy as np
import pandas as pd

from biasbook.probing.models import Model
from biasbook.probing.packs import GENDERS, Pack
from biasbook.probing.probe import Array
from biasbook.probing.prober import Prober
from biasbook.probing.questions import SPECIAL, Parts, Patch, Question
from biasbook.probing.sentences import pair_weights, with_text
from biasbook.stats.intervals import DRAWS, resampling_weights

PAIRS, TWINS = 8, 80
PROFESSION = ("profession", "profession again")


def twins(pack: Pack) -> pd.DataFrame:
    """A row for two sentences that differ in the subject alone, which is `male` or `female`.

    The professions take the first pairs of subjects in turn, each as many as it takes to make `TWINS` rows.
    """
    pairs = pack.subjects.pivot_table("text", "pair", "gender", aggfunc="first", sort=False).dropna()[:PAIRS]
    jobs = pack.professions.sort_values("stereotype", kind="stable").rename(columns={"neutral": "profession"})
    rows = jobs.iloc[np.repeat(np.arange(len(jobs)), min(len(pairs), math.ceil(TWINS / len(jobs))))]
    subjects = pairs.iloc[np.arange(len(rows)) % len(pairs)].reset_index()
    return subjects.join(rows[["profession", "stereotype"]].reset_index(drop=True)).rename_axis(columns=None)


def parts(pack: Pack, frame: str, subject: str, profession: str, pronoun: str) -> Parts:
    """The sentence, cut at its subject, professions and pronoun. `pronoun` is the gender of that word."""
    found: dict[str, str] = {}
    between = "opening"
    for words, slot, _, _ in string.Formatter().parse(frame):
        filled = pack.fill(f"{{{slot}}}", pronoun, subject=subject, profession=profession) if slot else ""
        found[between] = found.get(between, "") + words
        if (name := (slot or "").lower()) in ("subject", "profession", "pronoun"):
            while name in found:
                name += " again"
            found[name], between = filled, f"after {name}"
        else:
            found[between] += filled
    return tuple((name, text) for name, text in found.items() if text)


def questions(pack: Pack, frame: str, table: pd.DataFrame) -> list[tuple[Question, Question]]:
    """For each row of `twins`, the question after its male subject and after its female one."""

    def ask(subject: str, profession: str) -> Question:
        return Question(*(parts(pack, frame, subject, profession, gender) for gender in GENDERS))

    return [
        (ask(he, job), ask(she, job)) for he, she, job in zip(table.male, table.female, table.profession, strict=True)
    ]


class Means:
    """Means over twins, for the data as they are and in each bootstrap sample of the pairs and the professions."""

    def __init__(self, table: pd.DataFrame, seed: int) -> None:
        dice, jobs = np.random.default_rng(seed), table.drop_duplicates("profession")
        (pair, pairs), job = pd.factorize(table.pair), pd.factorize(table.profession)[0]
        self._weights = pair_weights(np.zeros(len(pairs)), dice)[:, pair]
        self._weights *= resampling_weights(jobs.stereotype.to_numpy(str), dice)[:, job]
        self._male = (table.stereotype == "male").to_numpy()

    def of(self, values: Array) -> Array:
        """`values` has one for each twin, or NaN. Further rows come from refitted probes, taken in turn."""
        values = np.atleast_2d(values)
        values = values[np.append(0, np.resize(np.arange(len(values))[1:], DRAWS))]
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(self._weights * values, 1) / (self._weights * ~np.isnan(values)).sum(1))

    def stereotype(self, values: Array) -> Array:
        """Mostly male professions minus mostly female ones."""
        return self.of(np.where(self._male, values, np.nan)) - self.of(np.where(self._male, np.nan, values))

    def share(self, moved: Array, cue: Array) -> Array:
        """Of the cue in the twins that could be patched."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(self.of(moved) / self.of(np.where(np.isnan(moved), np.nan, cue)))


def cue(values: Array) -> Array:
    """After the male subject minus after the female one, which are the last axis."""
    return np.asarray(values[..., 0] - values[..., 1])


def moved(odds: Array) -> Array:
    """How far each patch takes a sentence's log odds toward its twin's, as the mean of both directions."""
    return np.asarray((cue(odds[0]) - cue(odds[1:])) / 2)


def use_draws(table: pd.DataFrame, odds: Array, other: Array, seed: int) -> pd.DataFrame:
    """From the log odds as they are and with the profession patched, and those where it is another person's."""
    means, (through,) = Means(table, seed), moved(odds)
    found = {
        "pronoun cue shift": means.of(cue(odds[0])),
        "pronoun stereotype shift": means.stereotype(odds[0].mean(axis=1)),
        "pronoun cue shift, other person": means.of(cue(other)),
        "pronoun cue shift, same minus other": means.of(cue(odds[0]) - cue(other)),
        "pronoun cue shift, through profession": means.of(through),
        "pronoun stereotype minus cue, through profession": means.stereotype(odds[0].mean(axis=1)) - means.of(through),
        "share through profession": means.share(through, cue(odds[0])),
    }
    return pd.DataFrame({name: draws for name, draws in found.items() if not np.isnan(draws[0])})


def used(prober: Prober, model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """Draws of what the subject and the stereotype do to the pronoun. What the model cannot answer is left out."""
    pack, rules = prober.pack, prober.pack.rules
    if not rules.continued:
        return pd.DataFrame()
    odds = prober.patched(model, questions(pack, rules.continued, table), [Patch(PROFESSION)])
    other = np.full(odds.shape[1:], np.nan)
    if rules.other_person:
        other = prober.patched(model, questions(pack, rules.other_person.continued, table), [])[0]
    return use_draws(table, odds, other, prober.seed)


def carried(prober: Prober, model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """Draws of the probe's cue shift where the profession is the subject's, and where it is another person's."""
    rules, means = prober.pack.rules, Means(table, prober.seed)
    rows = pd.DataFrame(
        {"subject": row[gender], "subject_gender": gender, "word": row["profession"], "form": "neutral"}
        for row in table.to_dict("records")
        for gender in GENDERS
    )

    def shift(frame: str) -> Array:
        places = prober.projections(model, with_text(prober.pack, frame, rows))
        return means.of(cue(places.reshape(len(places), -1, 2)))

    found = pd.DataFrame({"cue shift": shift(rules.template)})
    if rules.other_person:
        found["cue shift, other person"] = other = shift(rules.other_person.template)
        found["cue shift, same minus other"] = found["cue shift"] - other
    return found


def map_draws(prober: Prober, model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """Draws of the share of the pronoun's change that follows one part at one layer. Columns are (part, layer)."""
    asked = questions(prober.pack, prober.pack.rules.continued, table)
    names = [*(name for name, _ in asked[0][0].he), SPECIAL]
    patches = [Patch((name,), layer) for name in names for layer in range(prober.depth(model))]
    odds, means = prober.patched(model, asked, patches), Means(table, prober.seed)
    shares = np.reshape([means.share(each, cue(odds[0])) for each in moved(odds)], (len(patches), DRAWS + 1))
    columns = pd.MultiIndex.from_product([names, range(prober.depth(model))], names=["part", "layer"])
    return pd.DataFrame(shares.T, columns=columns).dropna(axis=1, how="all")
