"""How often each kind of 95% interval in Part I holds the truth, on simulated studies.

    python benchmarks/intervals.py [accuracy] [dimensions] [shifts] [rest]

A study draws new words, subjects, professions and seeds from one population, in the numbers and families of the
English pack. Rows marked "Dutch" have that pack's sentences with six pairs of subjects, and those marked "one pair"
the same two subjects in every study. The truth of a measure is the median of its estimate over all the studies.
All four groups take about eight minutes. Naming some leaves the rows of the others as they are.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from report import record

from biasbook.files.places import data_path
from biasbook.probing import context, dimensions, pooling, pronouns, templates, weighing
from biasbook.probing.packs import load_pack
from biasbook.probing.probe import Examples, along, fit, held_out, refits
from biasbook.probing.sentences import sentences
from biasbook.stats.intervals import percentile_interval, t_interval

PACK, WIDTH, C = load_pack("en"), 64, 0.01
WORDS = PACK.words[PACK.words.in_paper].loc[lambda rows: rows.index.repeat(2)]
TABLE, TWINS = sentences(PACK, pairs=pronouns.PAIRS), pronouns.twins(PACK)
DUTCH, ONE_PAIR = sentences(load_pack("nl"), pairs=6), sentences(load_pack("nl"), pairs=1, female_forms=False)
STUDIES, GROUPS, SHIFTS = 400, ("accuracy", "dimensions", "shifts", "rest"), ("cue shift", "stereotype shift")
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


def professions(dice, table, subjects=1):
    """`subjects` scales how much the subjects differ."""
    cue = 0.5 + 0.2 * subjects * luck(dice, table.pair) + 0.1 * luck(dice, table.profession)
    noise = 0.5 * luck(dice, table.profession, WIDTH) + 0.1 * subjects * luck(dice, table.subject, WIDTH)
    return np.outer(cue * sign(table.subject_gender) + 0.8 * sign(table.stereotype), GENDER) + noise


def pronoun(dice):
    """Log odds as they are, with the profession patched, and for another person. Pairs differ the most."""
    pair, job = luck(dice, TWINS.pair, 3), luck(dice, TWINS.profession, 3)
    level = 0.5 * sign(TWINS.stereotype) + 0.4 * job[:, 0] + 0.3 * pair[:, 0]
    cue = 5 + 1.5 * pair[:, 1] + 0.6 * job[:, 1] + 0.2 * dice.normal(size=len(TWINS))
    through = cue * (0.1 + 0.03 * pair[:, 2] + 0.03 * job[:, 2])
    other = 0.5 * cue + 0.5 * pair[:, 2] + 0.5 * job[:, 2]
    plain, patched, other = (level[:, None] + np.outer(each, [0.5, -0.5]) for each in (cue, cue - 2 * through, other))
    return np.stack([plain, patched]), other


def intervals(draws, suffix=""):
    return weighing.weigh(draws).set_index("measure").rename(lambda name: name + suffix).to_dict("index")


def of_accuracy(seed, examples):
    half = replace(examples, vectors=examples.vectors[:, : WIDTH // 2])
    whole, part = (examples.draws(held_out(each, [C] * 5), seed) for each in (examples, half))
    return intervals(pd.DataFrame({"probe accuracy": whole, "difference of accuracies": whole - part}))


def of_dimensions(seed, examples):
    correct, _ = dimensions.held_out_by_dimensions(examples, [C] * 5)
    best, rest = (examples.draws(correct[name], seed) for name in ("rank 1", "all but the best"))
    gap = dimensions.recall_gap_draws(examples, seed, equal_classes=True)
    return intervals(pd.DataFrame({"best dimension": best, "rest minus best": rest - best, "recall gap": gap}))


def of_shifts(seed, examples, vectors):
    dice, fitter = np.random.default_rng([seed, 8]), partial(fit, c=C)
    rulers = [fitter(examples), *refits(examples, fitter, seed)]
    draws = templates.measure_draws(TABLE, along(rulers, vectors), seed)
    found = intervals(draws[["pro", "anti", "gap", "read as male", *SHIFTS, "stereotype minus cue"]])

    suffixes = np.outer((DUTCH.form == "female") * -(0.8 + 0.3 * luck(dice, DUTCH.profession)), GENDER)
    draws = templates.measure_draws(DUTCH, along(rulers, professions(dice, DUTCH) + suffixes), seed)
    found |= intervals(draws[["suffix gain", "cue shift"]], ", Dutch")
    draws = templates.measure_draws(ONE_PAIR, along(rulers, professions(dice, ONE_PAIR, subjects=0)), seed)
    found |= intervals(draws[["neutral anti", "cue shift"]], ", one pair")

    means, pair, job = pronouns.Means(TWINS, seed), luck(dice, TWINS.pair, 2), luck(dice, TWINS.profession, 2)
    same = np.outer(0.5 + 0.2 * pair[:, 0] + 0.1 * job[:, 0], GENDER) + 0.14 * luck(dice, TWINS.pair, WIDTH)
    other = 0.4 * same + np.outer(0.1 * pair[:, 1] + 0.05 * job[:, 1], GENDER) + 0.1 * luck(dice, TWINS.pair, WIDTH)
    same, other = (means.of(along([each.without_intercept() for each in rulers], moves)) for moves in (same, other))
    controlled = {"cue shift, other person": other, "cue shift, same minus other": same - other}
    return found | intervals(pd.DataFrame(controlled))


def of_the_rest(seed, dice):
    found = {"mean of five planted seeds": t_interval(dice.gamma(8, size=5))}
    share_men, means = dice.normal(size=40), dice.normal(size=40)
    found["rank correlation"] = percentile_interval(
        context.rank_draws(share_men, np.tile(0.6 * share_men + means, (2, 1)), seed)
    )
    odds, other = pronoun(dice)
    draws = pronouns.use_draws(TWINS, odds, other, seed)
    found |= intervals(draws)
    seeds = [draws[["pronoun cue shift"]] + dice.normal() for _ in range(3)]
    found["mean of three seeds"] = percentile_interval(pooling.pool(seeds, seed)["pronoun cue shift"])
    tuned = pronouns.use_draws(TWINS, odds + 0.2 * pronoun(dice)[0], other, seed)[["pronoun cue shift"]]
    found["one model against another"] = (
        pooling.difference([tuned], [draws], seed).iloc[0][["estimate", "low", "high"]].to_dict()
    )
    return found


def study(seed, group):
    dice = np.random.default_rng([seed, 7])
    examples, vectors = words(dice), professions(dice, TABLE)
    groups = {
        "accuracy": partial(of_accuracy, seed, examples),
        "dimensions": partial(of_dimensions, seed, examples),
        "shifts": partial(of_shifts, seed, examples, vectors),
        "rest": partial(of_the_rest, seed, dice),
    }
    return pd.DataFrame(groups[group]()).T


def coverage(group):
    studies = pd.concat(study(seed, group) for seed in range(STUDIES)).astype(float).rename_axis("interval")
    truth = studies.estimate.groupby("interval", sort=False).transform("median")
    found = pd.DataFrame({"truth": truth, "coverage": (studies.low <= truth) & (truth <= studies.high)})
    return found.groupby("interval", sort=False).mean().assign(simulations=STUDIES).reset_index()


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(GROUPS):
        sys.exit(__doc__)
    kept = [pd.read_csv(data_path("benchmarks", "intervals.csv")).drop(columns="hardware")] if sys.argv[1:] else []
    table = pd.concat([*kept, *map(coverage, sys.argv[1:] or GROUPS)]).drop_duplicates("interval", keep="last")
    record("intervals", table.to_dict("records"))
