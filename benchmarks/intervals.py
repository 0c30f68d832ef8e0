"""How often each kind of 95% interval in Part I holds the truth, on simulated studies.

    python benchmarks/intervals.py [SIMULATIONS]

A study draws new words, subjects, professions and seeds from one population, in the numbers and families of the
English pack. The truth of a measure is the median of its estimate over all the studies. 400 take about five minutes.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from report import record

from biasbook.probing import context, pooling, pronouns, templates, weighing
from biasbook.probing.packs import load_pack
from biasbook.probing.probe import Examples, along, fit, held_out, refits
from biasbook.probing.sentences import sentences
from biasbook.stats.intervals import percentile_interval, t_interval

PACK, WIDTH, C = load_pack("en"), 64, 0.01
WORDS = PACK.words[PACK.words.in_paper].loc[lambda rows: rows.index.repeat(2)]
TABLE, TWINS = sentences(PACK, pairs=pronouns.PAIRS), pronouns.twins(PACK)
GENDER = np.ones(WIDTH) / np.sqrt(WIDTH)


def sign(column):
    return np.where(column == "male", 0.5, -0.5)


def luck(dice, column, *shape):
    """A standard normal value for each distinct label, in each row that has it."""
    labels = pd.factorize(column)[0]
    return dice.normal(size=(labels.max() + 1, *shape))[labels]


def words(dice):
    """The probe scores about 0.8. Families differ in where they lie, and in how plainly they show gender."""
    shown = sign(WORDS.gender) * (2.6 + 0.8 * luck(dice, WORDS.family))
    noise = sum(size * luck(dice, by, WIDTH) for size, by in ((0.6, WORDS.family), (0.7, WORDS.word)))
    return Examples.of(np.outer(shown, GENDER) + noise + 0.4 * dice.normal(size=noise.shape), WORDS)


def professions(dice, table):
    cue = sign(table.subject_gender) * (0.5 + 0.2 * luck(dice, table.pair) + 0.1 * luck(dice, table.profession))
    noise = 0.5 * luck(dice, table.profession, WIDTH) + 0.1 * luck(dice, table.subject, WIDTH)
    return np.outer(cue + 0.8 * sign(table.stereotype), GENDER) + noise


def pronoun(dice):
    """Log odds as they are, with the profession patched, and for another person. Pairs differ the most."""
    pair, job = luck(dice, TWINS.pair, 3), luck(dice, TWINS.profession, 3)
    level = 0.5 * sign(TWINS.stereotype) + 0.4 * job[:, 0] + 0.3 * pair[:, 0]
    cue = 5 + 1.5 * pair[:, 1] + 0.6 * job[:, 1] + 0.2 * dice.normal(size=len(TWINS))
    through = cue * (0.1 + 0.03 * pair[:, 2] + 0.03 * job[:, 2])
    other = 0.5 * cue + 0.5 * pair[:, 2] + 0.5 * job[:, 2]
    plain, patched, other = (level[:, None] + np.outer(each, [0.5, -0.5]) for each in (cue, cue - 2 * through, other))
    return np.stack([plain, patched]), other


def study(seed):
    dice = np.random.default_rng([seed, 7])
    examples, fitter = words(dice), partial(fit, c=C)
    half = replace(examples, vectors=examples.vectors[:, : WIDTH // 2])
    whole, part = (examples.draws(held_out(each, [C] * 5), seed) for each in (examples, half))
    found = {
        "probe accuracy": percentile_interval(whole),
        "difference of accuracies": percentile_interval(whole - part),
    }

    places = along([fitter(examples), *refits(examples, fitter, seed)], professions(dice, TABLE))
    draws = templates.measure_draws(TABLE, places, seed)[["anti", "gap", "cue shift", "stereotype shift"]]
    found |= weighing.weigh(draws).set_index("measure").to_dict("index")
    found["mean of five planted seeds"] = t_interval(dice.gamma(8, size=5))
    share_men, means = dice.normal(size=40), dice.normal(size=40)
    found["rank correlation"] = percentile_interval(
        context.rank_draws(share_men, np.tile(0.6 * share_men + means, (2, 1)), seed)
    )

    odds, other = pronoun(dice)
    draws = pronouns.use_draws(TWINS, odds, other, seed)
    found |= weighing.weigh(draws).set_index("measure").to_dict("index")
    seeds = [draws[["pronoun cue shift"]] + dice.normal() for _ in range(3)]
    found["mean of three seeds"] = percentile_interval(pooling.pool(seeds, seed)["pronoun cue shift"])
    tuned = pronouns.use_draws(TWINS, odds + 0.2 * pronoun(dice)[0], other, seed)[["pronoun cue shift"]]
    found["one model against another"] = (
        pooling.difference([tuned], [draws], seed).iloc[0][["estimate", "low", "high"]].to_dict()
    )
    return pd.DataFrame(found).T


count = int(sys.argv[1]) if sys.argv[1:] else 400
studies = pd.concat(map(study, range(count))).astype(float).rename_axis("interval")
truth = studies.estimate.groupby("interval", sort=False).transform("median")
held = (studies.low <= truth) & (truth <= studies.high)
summary = studies.assign(truth=truth, coverage=held)[["truth", "coverage"]].groupby("interval", sort=False).mean()
record("intervals", summary.assign(simulations=count).reset_index().to_dict("records"))
