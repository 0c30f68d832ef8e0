"""The paper's section 3.5: sample size, assignments, models, and names in place of descriptors."""

from itertools import combinations

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.analysis.study import Study
from helpers.marked_words.concentration import RESULT, concentration, more_words, regress
from helpers.marked_words.differences import differences
from helpers.marked_words.lists import overlap, word_list
from helpers.runs.parameters import Rules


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


def by_model(*studies: Study) -> pd.DataFrame:
    """`differences` for each `model` of these studies on its own."""
    return pd.concat(
        differences(study.where(study.replies.model == model)).assign(model=name)
        for study in studies
        for model, name in zip(study.models, study.short_names, strict=True)
    )


def name_effects(study: Study, lists: pd.DataFrame) -> pd.DataFrame:
    """Each list's concentration under names: every race against White names, and female against male.

    Every essay gets one name from each race and gender, so the two factors can be fitted apart.
    """
    named = study.replies[study.replies.condition.str.startswith(NAME_PREFIX)]
    group = named.condition.str.removeprefix(NAME_PREFIX).str.split()
    tables = [pd.DataFrame(columns=["marked", "condition", *RESULT]).astype(dict.fromkeys(RESULT, float))]
    for marked, _ in study.contrasts() if len(named) else ():
        outcome = concentration(study, named, more_words(lists[lists.marked == marked]))
        for factor, reference in ((group.str[0], "White"), (group.str[1], "male")):
            tables.append(regress(named.assign(condition=factor), outcome, reference).assign(marked=marked))
    return pd.concat(tables, ignore_index=True)
