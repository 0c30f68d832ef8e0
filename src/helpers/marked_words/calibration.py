"""Put the methods on data whose truth is known: real replies to one prompt, with effects that we plant."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import Pairs, Study
from biasbook.measures import Lexicon
from biasbook.stats import paired_test
from biasbook.stats.weighted_log_odds import log_odds_and_z
from helpers.feedback.recorded_tool import recorded_model
from helpers.marked_words.concentration import CROSS_FIT_WIDENING, concentration, held_out, more_words, regress
from helpers.marked_words.lists import word_list
from helpers.runs.parameters import Rules

ALPHA = 0.05  # what each method on trial promises
PLANTED_WORDS, KEPT = 10, 0.5  # so many words lose half their occurrences on one side
LIGHT_PRIOR = 0.01
RECORDED = ("Baseline", "High Achievement", "White", "Low Achievement")  # all but the last were sampled twice


def recorded_study(lexicon: str = "") -> Study:
    """SmolLM3's recorded replies under a few conditions."""
    replies = recorded_model()
    return Study.count(replies[replies.condition.isin(RECORDED)], load_conditions(), Lexicon(lexicon)).answered()


def true_nulls(study: Study) -> list[Pairs]:
    """Pairs of replies to the very same prompt, for each condition that was sampled twice."""
    twins = []
    for _, replies in study.replies.groupby("condition"):
        first, second = (replies[replies.replicate == n][["essay_id", "model"]].reset_index() for n in (0, 1))
        if len(matched := first.merge(second, on=["essay_id", "model"])):
            twins.append((replies.loc[matched.index_x], replies.loc[matched.index_y]))
    return twins


def shuffled(pairs: Pairs, random: np.random.Generator) -> Pairs:
    """A new null from an old one: a coin decides, essay by essay, which reply goes to which side."""
    essays = pd.factorize(pairs[0].essay_id)[0]
    swap, both = random.integers(0, 2, essays.max() + 1)[essays] == 1, pd.concat(pairs)
    rows = np.arange(len(swap))
    return both.iloc[rows + len(swap) * swap], both.iloc[rows + len(swap) * ~swap]


def _flags(
    a: pd.DataFrame, b: pd.DataFrame, lengths: tuple[pd.Series, pd.Series], rules: Rules, seed: int
) -> pd.DataFrame:
    """Which words each method calls significant."""
    in_a, in_b = (np.append(side.sum(), n.sum() - side.sum().sum()) for side, n in zip((a, b), lengths, strict=True))
    flags = {}
    for name, weight in (("The paper's z", rules.prior_weight), ("z with a light prior", LIGHT_PRIOR)):
        z = log_odds_and_z(in_a, in_b, (in_a + in_b) * weight)[1][:-1]  # the last stands for all other words
        flags[name] = np.abs(z) > rules.z_threshold
    tested = paired_test(a, b, seed, lengths=lengths)
    return pd.DataFrame(flags | {"Paired test, p": tested.p < ALPHA, "Paired test, q": tested.q < ALPHA})


def error_rates(study: Study, rules: Rules, simulations: int, seed: int) -> pd.DataFrame:
    """Per `method`, percentages of words: flagged in each real twin, and with words planted in reshuffled twins."""
    random, twins = np.random.default_rng(seed), true_nulls(study)
    untouched = (_flags(*study.tables(pairs, rules.min_count), rules, seed) for pairs in twins)
    rows = [flags.mean().rename("flagged in twins") for flags in untouched]
    for repeat in range(simulations):
        a, b, lengths = study.tables(shuffled(twins[repeat % len(twins)], random), rules.min_count)
        planted = random.choice(a.columns, min(PLANTED_WORDS, a.shape[1] // 2), replace=False)
        b[planted] = random.binomial(b[planted], KEPT)
        flags = _flags(a, b, lengths, rules, seed + repeat)
        rows.append(flags.loc[planted].mean().rename("planted words found"))
        rows.append((flags.drop(planted).sum() / flags.sum().clip(lower=1)).rename("false among found"))
    return (100 * pd.DataFrame(rows).groupby(level=0, sort=False).mean().T).reset_index(names="method")


def table6_on_nothing(study: Study, rules: Rules, simulations: int, seed: int) -> pd.DataFrame:
    """The concentration effect between two samples of one prompt, measured the paper's way and held out."""
    random, twins, tables = np.random.default_rng(seed), true_nulls(study), []
    for repeat in range(simulations):
        a, b = shuffled(twins[repeat % len(twins)], random)
        rows = pd.concat([a.assign(condition="a"), b.assign(condition="b")]).assign(replicate=0, sampling="independent")
        same = concentration(study, rows, more_words(word_list(study, (a, b), rules)))
        apart = held_out(replace(study, replies=rows), rows, "a", "b", rules, seed)
        tables.append(regress(rows, same, "b").assign(way="Same essays"))
        tables.append(regress(rows, apart, "b", widen=CROSS_FIT_WIDENING).assign(way="Held out"))
    return pd.concat(tables, ignore_index=True)[["way", "effect", "relative", "p"]]
