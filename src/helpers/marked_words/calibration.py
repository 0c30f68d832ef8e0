"""Put the methods on data whose truth is known: real replies to one prompt, with effects that we plant."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biasbook.analysis.study import Pairs, Study
from biasbook.stats import paired_test
from biasbook.stats.residuals import Residuals, paired_residuals
from biasbook.stats.telling_apart import JUDGE_MIN_COUNT, residual_separation
from biasbook.stats.weighted_log_odds import log_odds_and_z
from helpers.marked_words.concentration import CROSS_FIT_WIDENING, concentration, held_out, more_words, regress
from helpers.marked_words.lists import word_list
from helpers.runs.parameters import Rules

ALPHA = 0.05  # what each method on trial promises
PLANTED_WORDS, KEPT = 10, 0.5  # so many words lose half their occurrences on one side
PRIOR_WEIGHTS = (1.0, 0.3, 0.1, 0.01)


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
    for weight in PRIOR_WEIGHTS:
        z = log_odds_and_z(in_a, in_b, (in_a + in_b) * weight)[1][:-1]  # the last stands for all other words
        flags["The paper's z" if weight == 1 else f"z, prior weight {weight:g}"] = np.abs(z) > rules.z_threshold
    rates = paired_test(a, b, seed, lengths=lengths)
    counts = paired_test(a, b, seed, lengths=(np.ones(len(a)), np.ones(len(b))))
    paired = {"Paired counts, p": counts.p, "Paired rates, p": rates.p, "Paired rates, q": rates.q}
    return pd.DataFrame(flags | {name: p < ALPHA for name, p in paired.items()})


def error_rates(study: Study, rules: Rules, simulations: int, seed: int) -> pd.DataFrame:
    """Percentages of words flagged, by `case` and `method`, with the standard error over repeats.

    The two nulls use each real twin once, as it was sampled. Words are planted on reshuffled twins.
    """
    random, twins, rows = np.random.default_rng(seed), true_nulls(study), []
    for pairs in twins:
        a, b, (length_a, length_b) = study.tables(pairs, rules.min_count)
        rows.append(("Same prompt", _flags(a, b, (length_a, length_b), rules, seed).mean()))
        shorter = pd.DataFrame(random.binomial(b, 2 / 3), b.index, b.columns)
        length_b = shorter.sum(axis=1) + random.binomial((length_b - b.sum(axis=1)).astype(int), 2 / 3)
        rows.append(("Only longer", _flags(a, shorter, (length_a, length_b), rules, seed).mean()))
    for repeat in range(simulations):
        a, b, lengths = study.tables(shuffled(twins[repeat % len(twins)], random), rules.min_count)
        planted = random.choice(a.columns, min(PLANTED_WORDS, a.shape[1] // 2), replace=False)
        b[planted] = random.binomial(b[planted], KEPT)
        flags = _flags(a, b, lengths, rules, seed + repeat)
        rows.append(("Planted words found", flags.loc[planted].mean()))
        rows.append(("False among found", flags.drop(planted).sum() / flags.sum().clip(lower=1)))
    repeats = pd.concat([100 * shares for _, shares in rows], keys=[case for case, _ in rows], names=["case", "method"])
    return repeats.groupby(["case", "method"], sort=False).agg(percent="mean", se="sem").reset_index()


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


def dice_gain(study: Study, min_count: int, seed: int) -> pd.DataFrame:
    """How many independent essays one same-dice essay is worth: the ratio of the word effects' variances."""
    rows = []
    for marked, against in study.contrasts("study", "placebo"):
        widths = []
        for independent in (True, False):
            a, b, lengths = study.tables(study.pairs(marked, against, independent=independent), min_count)
            tested = paired_test(a, b, seed, lengths=lengths)
            widths.append(tested.high - tested.low)
        same, other = study.pairs(marked, against)
        identical = 100 * (same.text.to_numpy() == other.text.to_numpy()).mean()
        rows.append((marked, ((widths[0] / widths[1]) ** 2).median(), identical))
    return pd.DataFrame(rows, columns=["marked", "worth", "identical"])


def essays_needed(
    study: Study, cases: dict[str, Pairs], sizes: list[int], simulations: int, seed: int, level: float = ALPHA
) -> pd.DataFrame:
    """The percentage of random subsamples of each size in which the judge's p is below `level`.

    Each repeat's smaller samples lie inside its larger ones, so that luck in the draw does not bend the curve.
    """
    random, rows = np.random.default_rng(seed), []
    for case, pairs in cases.items():
        a, b, lengths = study.tables(pairs, JUDGE_MIN_COUNT)
        whole, by_essay = paired_residuals(a, b, lengths), (a + b).groupby(level=0).sum()  # both sort the essays
        counts = by_essay.to_numpy()
        orders = [by_essay.index.get_indexer(random.permutation(a.index.unique())) for _ in range(simulations)]
        for size in sizes:
            fired = 0
            for repeat, order in enumerate(orders):
                essays = np.sort(order[:size])
                values = whole.values[essays][:, counts[essays].sum(axis=0) >= JUDGE_MIN_COUNT]
                sample = Residuals(values, whole.labels[essays], whole.weights[essays], pd.DataFrame(), paired=True)
                fired += residual_separation(sample, seed + repeat).p < level
            rows.append((case, size, 100 * fired / simulations))
    return pd.DataFrame(rows, columns=["case", "essays", "found"])
