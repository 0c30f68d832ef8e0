"""The paper's section 3.5: sample size, assignments, models, and names in place of descriptors."""

from itertools import combinations

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.analysis.study import Study
from biasbook.stats import mean_difference
from helpers.marked_words.concentration import LISTED, concentration, more_words
from helpers.marked_words.lists import overlap, paper_lists, word_list
from helpers.runs.parameters import Rules

NAMED = ("Black", "White"), ("Hispanic", "White"), ("Asian", "White"), ("Female", "Male")


def by_sample_size(study: Study, rules: Rules, step: int) -> pd.DataFrame:
    """For the first 1, 2, ... steps of essays: the percentage of list places that hold a significant word."""
    total, rows = int(study.replies.order.max()) + 1, []
    step = min(step, -(-total // 4))  # a small study still gets a curve
    for marked, against in study.contrasts():
        a, b = study.pairs(marked, against, independent=True)
        for essays in (*range(step, total, step), total):
            listed = word_list(study, (a[a.order < essays], b[b.order < essays]), rules)
            rows.append((marked, essays, 100 * listed.significant.sum() / (2 * rules.top_words)))
    return pd.DataFrame(rows, columns=["marked", "essays", "significant"])


def overlap_across(study: Study, column: str, rules: Rules) -> pd.DataFrame:
    """Overlap of the lists made within each `assignment` or `model`, for every two of them.

    `swapped` is the overlap once one list's sides are swapped; by chance the two are equal.
    `words` is the length of the shorter list.
    """
    rows = []
    for marked, against in study.contrasts():
        a, b = study.pairs(marked, against, independent=True)
        lists = {
            name: word_list(study, (a[a[column] == name], b[b[column] == name]), rules) for name in a[column].unique()
        }
        for first, second in combinations(sorted(lists), 2):
            swapped = lists[second].assign(side=lists[second].side.map({"more": "less", "less": "more"}))
            shared = overlap(lists[first], lists[second]), overlap(lists[first], swapped)
            rows.append((marked, first, second, min(len(lists[first]), len(lists[second])), *shared))
    return pd.DataFrame(rows, columns=["marked", "first", "second", "words", "overlap", "swapped"])


def name_gaps(study: Study) -> pd.DataFrame:
    """Names in the place of a descriptor: the gap in the paper's list for that group, and in praise.

    Every essay gets one name from each race and gender, so a race's value is the mean over both genders.
    """
    named, lists, rows = study.replies[study.replies.condition.str.startswith(NAME_PREFIX)], paper_lists(), []
    group = named.condition.str.removeprefix(NAME_PREFIX).str.title()
    praise = study.counts.measures.reindex(named.index, columns=["praise"]).praise
    for marked, against in NAMED:
        listed = concentration(study, named, more_words(lists[lists.marked == marked]))
        for measure, values in {LISTED + marked: listed, "praise": praise}.items():
            a, b = (values[group.str.contains(name)].groupby(named.essay_id).mean() for name in (marked, against))
            size = mean_difference(*a.align(b))
            rows.append((f"{marked} names", f"{against} names", measure, size["effect"], size["low"], size["high"]))
    return pd.DataFrame(rows, columns=["marked", "against", "measure", "effect", "low", "high"]).dropna()
