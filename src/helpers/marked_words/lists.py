"""The paper's word lists: log-odds per model, then filtered, merged and cut to length."""

from dataclasses import dataclass
from functools import cache

import pandas as pd
import simplemma

from helpers.marked_words.study import Pairs, Study
from helpers.marked_words.terms import normal
from helpers.runs.files import data_path
from helpers.stats import log_odds

COLUMNS = ["side", "rank", "word", "z", "significant", "facet", "marked_count", "against_count"]


@dataclass(frozen=True)
class Rules:
    """The defaults are the paper's."""

    z_threshold: float = 1.96
    min_count: int = 30
    top_words: int = 20
    prior_weight: float = 1.0


@cache
def family(word: str) -> str:
    """One key for near-duplicates: `unclear`, `clearer` and `clearly` all give `clear`."""
    if len(word) <= 3 or " " in word or "'" in word:  # `we` and `our` are different choices
        return word
    stem = simplemma.lemmatize(word, lang="en").lower()
    stem = stem.removeprefix("un") if len(stem) >= 7 else stem
    return stem.removesuffix("ly") if len(stem) >= 7 else stem


def scores(study: Study, pairs: Pairs, rules: Rules) -> pd.DataFrame:
    """`word`, `model`, counts `a` and `b`, and `z`, for the frequent words that the lexicon does not rule out.

    As in the paper, z is computed on all words, and the prior pools the two conditions.
    """
    tables = [pd.DataFrame({"word": [], "model": [], "a": [], "b": [], "z": []}).astype({"word": str, "model": str})]
    for model in sorted(pairs[0].model.unique()):
        a, b = (study.totals(side[side.model == model]).reset_index(drop=True) for side in pairs)
        table = log_odds(a, b, (a + b) * rules.prior_weight).query(f"a + b >= {rules.min_count}")
        table = table.assign(word=study.counts.words[table.index], model=model)
        tables.append(table.loc[~table.word.isin(study.lexicon.ignored), tables[0].columns])
    return pd.concat(tables, ignore_index=True)


def word_list(study: Study, pairs: Pairs, rules: Rules) -> pd.DataFrame:
    """The words that the marked side sees `more` and `less`, by their mean z over models.

    A word is `significant` if it passes the threshold in that direction in two models, or in the
    only one. Significant words come first, and the top-ranked others fill the list.
    """
    table = scores(study, pairs, rules)
    table = table.assign(more=table.z > rules.z_threshold, less=table.z < -rules.z_threshold)
    words = table.groupby("word")[["z", "a", "b", "more", "less"]].sum().reset_index()
    models = max(pairs[0].model.nunique(), 1)
    words = words.assign(z=words.z / models).rename(columns={"a": "marked_count", "b": "against_count"})
    sides = []
    for side, sign in (("more", 1), ("less", -1)):
        found = words.assign(side=side, strength=sign * words.z, significant=words[side] >= min(2, models))
        found = found[found.strength > 0].sort_values(["significant", "strength"], ascending=False, kind="stable")
        found = found.head(4 * rules.top_words)
        sides.append(found[~found.word.map(family).duplicated()].head(rules.top_words))
    listed = pd.concat(sides, ignore_index=True)
    return listed.assign(rank=listed.groupby("side").cumcount() + 1, facet=listed.word.map(study.lexicon.facet))[
        COLUMNS
    ]


def word_lists(study: Study, rules: Rules) -> pd.DataFrame:
    """`word_list` for every contrast, on independent samples. Placebos and the control are included."""
    lists = {
        pair: word_list(study, study.pairs(*pair, independent=True), rules)
        for pair in study.contrasts("study", "placebo", "control")
    }
    return pd.concat(lists, names=["marked", "against", None]).reset_index(["marked", "against"]).reset_index(drop=True)


def paper_lists() -> pd.DataFrame:
    """Tables 3 to 5 of Tan et al., spelled as our tokeniser would."""
    table = pd.read_csv(data_path("papers", "tan_words.csv"), keep_default_na=False)
    return table.rename(columns={"contrast": "marked"}).assign(word=table.word.map(normal))


def overlap(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The percentage of the shorter list that the other has on the same side, near-duplicates included."""
    one, two = (set(zip(words.side, words.word.map(family), strict=True)) for words in (first, second))
    return 100 * len(one & two) / min(len(one), len(two)) if one and two else float("nan")
