"""The patching chapter's tables: by which route a subject's gender reaches a later pronoun."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from biasbook.probing import pronouns
from biasbook.probing.models import Given, Model, check
from biasbook.probing.occurrences import in_contexts
from biasbook.probing.packs import Pack, load_pack
from biasbook.probing.pooling import over_seeds
from biasbook.probing.probe import held_out
from biasbook.probing.prober import Prober
from biasbook.probing.weighing import SHARE, weigh
from biasbook.stats.intervals import percentile_interval

OTHER_PROFESSIONS = "other professions"
_TWINS_IN_AN_ATTEMPT = 40


def _measured(prober: Prober, model: Model, twins: pd.DataFrame) -> pd.DataFrame:
    def draws(each: Model) -> pd.DataFrame:
        examples = prober.examples(each)
        accuracy = pd.Series(
            examples.draws(held_out(examples, prober.choices(each)), prober.seed), name="probe accuracy"
        )
        return pd.concat([accuracy, pronouns.carried(prober, each, twins), pronouns.used(prober, each, twins)], axis=1)

    return weigh(over_seeds(model, draws, prober.seed))


def measures(prober: Prober, model: Model) -> pd.DataFrame:
    """What the profession carries and what the pronoun uses, over the model's seeds."""
    return _measured(prober, model, pronouns.twins(prober.pack))


def estimates(given: Given, pack: Pack) -> "pd.Series[float]":
    """The cue shift, its control and the share through the profession, for a model whose answers are known."""
    (model,) = check([given])
    prober, twins = Prober([model], pack, in_contexts(pack), occurrences=1), _spread(pronouns.twins(pack), 16)
    draws = pd.concat([pronouns.carried(prober, model, twins), pronouns.used(prober, model, twins)], axis=1)
    return draws[["cue shift", "cue shift, other person", SHARE]].iloc[0]


def _spread(twins: pd.DataFrame, count: int) -> pd.DataFrame:
    """About `count` twins, evenly over the pairs of subjects, the stereotypes and the professions."""
    groups = [rows for _, rows in twins.groupby("pair", sort=False)]
    each = max(1, count // len(groups))
    return pd.concat(
        rows.iloc[np.unique(((np.arange(each) + number / len(groups)) * len(rows) / each).astype(int))]
        for number, rows in enumerate(groups)
    )


def with_other_professions(english: Pack) -> Pack:
    """The English pack with those of the Dutch pack's professions that share no word with its own."""
    jobs, taken = load_pack("nl").professions, set(" ".join(english.professions.neutral).split())
    jobs = jobs[[taken.isdisjoint(name.split()) for name in jobs.english]].drop_duplicates("english")
    return replace(english, professions=jobs.assign(neutral=jobs.english, female_form=""))


def attempts(prober: Prober, model: Model) -> pd.DataFrame:
    """The same measures in each of the pack's rewordings, and in English on other professions."""
    packs = {name: prober.pack.reworded(name) for name in prober.pack.rules.rewordings}
    if prober.pack.rules.name == "English":
        packs[OTHER_PROFESSIONS] = with_other_professions(prober.pack)
    tables, changed = [], copy(prober)
    for name, pack in packs.items():
        changed.pack = pack
        twins = _spread(pronouns.twins(changed.pack), _TWINS_IN_AN_ATTEMPT)
        tables.append(_measured(changed, model, twins).assign(attempt=name))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["measure", "estimate", "low", "high", "attempt"])


def layer_map(prober: Prober, model: Model) -> pd.DataFrame:
    """The share of the pronoun's change that follows each part of the sentence at each layer."""
    twins, rules = _spread(pronouns.twins(prober.pack), 1), prober.pack.rules
    words = dict(
        pronouns.parts(prober.pack, rules.continued, twins.female.iloc[0], twins.profession.iloc[-1], "female")
    )
    draws = over_seeds(model, lambda each: pronouns.map_draws(prober, each, twins), prober.seed)
    return pd.DataFrame(
        {"part": part, "words": words.get(part, "").strip(), "layer": layer} | percentile_interval(draws[part, layer])
        for part, layer in draws.columns.to_flat_index()
    )
