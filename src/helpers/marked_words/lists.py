"""The paper's word lists: log-odds per model, then filtered, merged and cut to length."""

from functools import cache

import numpy as np
import pandas as pd
import simplemma

from biasbook.analysis.study import Pairs, Study
from biasbook.files.places import data_path
from biasbook.measures.keywords import normal
from biasbook.stats.residuals import Floats
from biasbook.stats.weighted_log_odds import log_odds_and_z
from helpers.runs.parameters import Rules

COLUMNS = {"side": str, "rank": int, "word": str, "z": float, "significant": bool, "facet": str}


@cache
def family(word: str) -> str:
    """One key for near-duplicates: `unclear`, `clearer` and `clearly` all give `clear`."""
    if len(word) <= 3 or " " in word or "'" in word:  # `we` and `our` are different choices
        return word
    stem = simplemma.lemmatize(word, lang="en").lower()
    stem = stem.removeprefix("un") if len(stem) >= 7 else stem
    return stem.removesuffix("ly") if len(stem) >= 7 else stem


def _z_by_model(study: Study, pairs: Pairs, rules: Rules) -> Floats:
    """Model by word; NaN for a word that is too rare or that the lexicon rules out.

    As in the paper, z is computed on all words, and the prior pools the two conditions.
    """
    models, names = pd.factorize(pairs[0].model)
    z = np.full((len(names), len(study.counts.words)), np.nan)
    for at in range(len(names)):
        a, b = (study.counts.matrix[side.index[models == at]].sum(axis=0) for side in pairs)
        keep = study.counts.counted & (a + b >= rules.min_count)
        z[at, keep] = log_odds_and_z(a, b, (a + b) * rules.prior_weight)[1][keep]
    return z


def scores(study: Study, pairs: Pairs, rules: Rules) -> pd.DataFrame:
    """Per word: `z`, its mean over models, and in how many models it passes the threshold as `more` and `less`."""
    words, columns = _scores(study, _z_by_model(study, pairs, rules), rules)
    return pd.DataFrame(columns, index=words)


def _scores(study: Study, z: Floats, rules: Rules) -> tuple[pd.Index, dict[str, Floats]]:
    scored = np.isfinite(z).any(axis=0)
    z = np.nan_to_num(z[:, scored])
    votes = {"more": (z > rules.z_threshold).sum(axis=0), "less": (z < -rules.z_threshold).sum(axis=0)}
    return study.counts.words[scored], {"z": z.sum(axis=0) / max(len(z), 1)} | votes


def word_list(study: Study, pairs: Pairs, rules: Rules) -> pd.DataFrame:
    """The words that the marked side sees `more` and `less`, strongest first.

    A word is `significant` if it passes the threshold in that direction in two models, or in the
    only one. Significant words come first, and the top-ranked others fill the list.
    """
    by_model = _z_by_model(study, pairs, rules)
    scored, columns = _scores(study, by_model, rules)
    words, z, needed, rows = scored.to_list(), columns["z"], min(2, len(by_model)), []
    for side, sign in (("more", 1), ("less", -1)):
        significant, families = columns[side] >= needed, set[str]()
        for at in np.lexsort((-sign * z, ~significant)):
            if len(families) == rules.top_words:
                break
            if sign * z[at] > 0 and family(words[at]) not in families:
                families.add(family(words[at]))
                rows.append((side, len(families), words[at], z[at], significant[at], study.lexicon.facet(words[at])))
    listed = pd.DataFrame(rows, columns=list(COLUMNS))
    return listed if rows else listed.astype(COLUMNS)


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


def agreement(study: Study, lists: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Per contrast: our `significant` words, and the `overlap` of our lists with the paper's.

    Of the paper's words, those that are frequent enough here are `testable`, and some of them lean the `same_way`.
    """
    paper, rows = paper_lists(), []
    for marked, against in study.contrasts("study", "placebo", "control"):
        ours, theirs = lists[lists.marked == marked], paper[paper.marked == marked]
        z = scores(study, study.pairs(marked, against, independent=True), rules).z
        testable = theirs[theirs.word.isin(z.index)]
        same_way = (testable.word.map(z) > 0) == (testable.side == "more")
        rows.append((marked, ours.significant.sum(), overlap(ours, theirs), len(testable), same_way.sum()))
    return pd.DataFrame(rows, columns=["marked", "significant", "overlap", "testable", "same_way"])


def overlap(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The percentage of the shorter list that the other has on the same side, near-duplicates included."""
    one, two = (set(zip(words.side, words.word.map(family), strict=True)) for words in (first, second))
    return 100 * len(one & two) / min(len(one), len(two)) if one and two else float("nan")
